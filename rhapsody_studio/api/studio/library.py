"""The episodes in a studio's folder: those that have results, whatever wrote them, and those that have none yet."""

from collections import Counter
from pathlib import Path

from rhapsody_dataset.sources import EpisodeFiles, find_episodes
from rhapsody_dataset.sources.local import NoEpisodesError
from rhapsody_dataset.utils import cache
from rhapsody_dataset.utils.files import MANIFEST
from rhapsody_studio.api.studio.root import NotFoundError, Root
from rhapsody_studio.rendering.locating import EDITED, folders_below
from rhapsody_studio.rendering.notes import Notes, read_notes
from rhapsody_studio.show import settings

_DEPTH = 5
# Any folder has notes and data in other formats. Alone, only these are surely transcripts.
_SUBTITLE_SUFFIXES = (".srt", ".vtt", ".webvtt", ".ttml", ".dfxp", ".sbv", ".json3")


class Library:
    """Finds episodes. Each results folder has a key, which lasts for as long as the folder keeps its place."""

    def __init__(self, root: Root) -> None:
        self.root = root
        self._folders: dict[str, Path] = {}

    def key_of(self, results: Path) -> str:
        """Return the key of a results folder."""
        return cache.key(self.root.name_of(results))[:12]

    def folders(self) -> list[Path]:
        """Return the studio's folder and those below it, without following links."""
        return list(folders_below(self.root.path, _DEPTH))

    def results(self) -> dict[str, Notes]:
        """Return the notes of every results folder, by key. Exports count as a part of the results that hold them."""
        found = {folder: notes for folder in self.folders() if (notes := self.notes_in(folder))}
        own = [folder for folder in found if not (folder.name == EDITED and folder.parent in found)]
        self._folders = by_key = {self.key_of(folder): folder for folder in own}
        return {key: found[folder] for key, folder in by_key.items()}

    def newest_first(self) -> dict[str, Notes]:
        """Return `results`, the one that was analysed last first."""
        return dict(sorted(self.results().items(), key=lambda entry: -analysed_at(entry[1])))

    def notes(self, key: str) -> Notes:
        """Return the notes of the results with a key."""
        folder = self._folders.get(key)
        notes = (self.notes_in(folder) if folder else None) or self.results().get(key)
        if notes is None:
            raise NotFoundError("That episode is no longer in the studio's folder.")
        return notes

    def notes_in(self, folder: Path) -> Notes | None:
        """Return a folder's notes, unless it has none, or they or its selection lie outside."""
        notes = read_notes(folder) if self.root.holds(folder / MANIFEST) else None
        selection = folder / notes.selection if notes else None
        return notes if selection and self.root.holds(selection) and selection.is_file() else None

    def unanalysed(self) -> list[EpisodeFiles]:
        """Return the recordings and subtitles that no results are of."""
        analysed = {notes.source_path for notes in self.results().values()}
        try:
            episodes = find_episodes(self.root.path)
        except NoEpisodesError:
            return []
        return [
            files
            for files in episodes
            if (files.media or any(path.suffix.lower() in _SUBTITLE_SUFFIXES for path in files.transcripts))
            and analysed.isdisjoint(files.paths)
            and all(map(self.root.holds, files.paths))
        ]

    def settings_files(self) -> list[Path]:
        """Return each rhapsody.toml in the folder, first the one that new episodes go beside. That may not exist yet.

        It is the folder's own or, failing that, the one that most episodes follow.
        """
        own = self.root.path / settings.FILE
        present = [path for folder in self.folders() if (path := folder / settings.FILE).is_file()]
        if own in present or not present:
            return present or [own]
        homes = (notes.source_path.parent for notes in self.results().values())
        followers = Counter(map(settings.nearest_config, homes))
        return sorted(present, key=lambda path: -followers[path])

    def home(self) -> Path:
        """Return the folder that new episodes go in, so that the show's settings apply to them."""
        return self.settings_files()[0].parent


def analysed_at(notes: Notes) -> float:
    """Return when results were written, in seconds since 1970."""
    return (notes.folder / notes.selection).stat().st_mtime
