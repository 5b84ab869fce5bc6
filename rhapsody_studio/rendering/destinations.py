"""Which folder each episode of a batch gets for its results."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import Self

from rhapsody_dataset import RhapsodyError
from rhapsody_dataset.sources.identity import Fingerprint
from rhapsody_dataset.utils.files import numbered_names
from rhapsody_dataset.utils.outputs import OutputFolder
from rhapsody_studio.episodes.batch import Group
from rhapsody_studio.episodes.jobs import Job
from rhapsody_studio.rendering.catalogue import SUFFIX, Catalogue
from rhapsody_studio.rendering.notes import Notes, read_notes


class Destinations:
    """An episode goes back to the folder that it had, even after a move. A new one gets a folder named for it.

    The episodes of a folder or a feed go under a root that has an index: `out`, or NAME.highlights. A lone episode
    goes in `out` itself, or in NAME.highlights. Inside a `with` block, no other run can write to `out` or to a root.

    Args:
        groups: The batch's episodes.
        out: The folder that the user named, if any.
    """

    def __init__(self, groups: Sequence[Group], out: Path | None) -> None:
        several = sum(len(group.jobs) for group in groups) > 1
        self._groups = {job: group for group in groups for job in group.jobs}
        self._roots = {
            job: out or Path(f"{group.name}{SUFFIX}")
            for job, group in self._groups.items()
            if group.is_series or (several and out)
        }
        self._named = out if groups and not self._roots else None
        self._held: dict[Path, OutputFolder] = {}
        self._catalogues: dict[Path | None, Catalogue] = {}
        self._locks = ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as locks:
            for path in dict.fromkeys([self._named] if self._named else self._roots.values()):
                self._held[path] = locks.enter_context(OutputFolder(path))
            for root in {self._roots.get(job) for job in self._groups}:
                lone = [self._named] if self._named else Path().glob(f"*{SUFFIX}")
                self._catalogues[root] = Catalogue(sorted(root.iterdir() if root else lone), migrate=True)
            if self._named:
                self._held[self._named].claim("highlights")
            self._locks = locks.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._locks.close()

    @property
    def roots(self) -> list[OutputFolder]:
        """The folders that get an index."""
        return [self._held[path] for path in dict.fromkeys(self._roots.values())]

    def is_in_index(self, job: Job) -> bool:
        """Whether the episode's results go under a root."""
        return job in self._roots

    def in_place_of(self, job: Job) -> list[Notes]:
        """Return the results of whatever lay where the job's episode does."""
        return self._catalogues[self._roots.get(job)].in_place_of(job)

    @contextmanager
    def folder_for(self, job: Job, fingerprint: Fingerprint | None = None) -> Iterator[OutputFolder]:
        """Hold an episode's folder. A remote one needs no fingerprint, so that it can be downloaded into the folder."""
        catalogue = self._catalogues[self._roots.get(job)]
        own = catalogue.follow(job, fingerprint)
        with ExitStack() as lock:
            if self._named:
                folder = self._held[self._named]
            else:
                folder = lock.enter_context(OutputFolder(own or self._free_folder(job)))
            notes = read_notes(folder.path)
            # What was saved over the old name may go where the user says. `rewrite_results` keeps the old results.
            if notes and not own and not (self._named and job.files and notes.known().is_at(job.files)):
                raise RhapsodyError(f"{folder.path} holds the results of another episode. Choose another --out.")
            folder.claim("highlights")
            yield folder
        catalogue.refresh(folder.path)

    def _free_folder(self, job: Job) -> Path:
        root = self._roots.get(job)
        stem = job.stem if root else self._groups[job].name
        names = numbered_names(stem)
        folders = (root / name if root else Path(f"{name}{SUFFIX}") for name in names)
        # A download may be there from a run that failed, under the title that the feed gave it then.
        downloads = (folder for key in job.keys for folder in root.glob(f"*-{key}")) if root else ()
        return next(folder for folder in chain(downloads, folders) if self._is_free(folder))

    def _is_free(self, folder: Path) -> bool:
        return folder not in self._held and not folder.is_file() and OutputFolder(folder).recall("id") is None
