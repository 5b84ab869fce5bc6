"""Finding the clips of an episode that is in the studio's folder or at a link. These run in a worker."""

from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from rhapsody_dataset import RhapsodyError
from rhapsody_dataset.sources import EpisodeFiles, find_episodes
from rhapsody_dataset.sources.addresses import shown
from rhapsody_dataset.utils import cache
from rhapsody_dataset.utils.files import numbered_names
from rhapsody_dataset.utils.outputs import OutputFolder
from rhapsody_studio.api.options import HighlightOptions
from rhapsody_studio.api.studio.library import Library
from rhapsody_studio.api.studio.root import Root
from rhapsody_studio.api.studio.tasks import Task
from rhapsody_studio.episodes.batch import Batch
from rhapsody_studio.episodes.jobs import Job
from rhapsody_studio.rendering.catalogue import SUFFIX
from rhapsody_studio.rendering.notes import Notes, read_notes
from rhapsody_studio.rendering.results import write_index

MAX_LATEST = 100
# A feed may gain episodes while one of its own waits its turn.
_NEWCOMERS = 20


def file_task(root: Root, path: Path, results_key: str | None = None) -> Task:
    """Return the task that analyses the episode of a file, into the results with a key if one is given."""
    files = _files_of(root, path)
    arguments = {"file": root.name_of(path), "results_key": results_key}
    return Task("episode", path.name, arguments, results_key, Job(files.stem, files.stem, files).work())


def link_task(url: str, latest: int) -> Task:
    """Return the task that lists the episodes at a URL, and queues the newest of them.

    A private feed's URL is its key, and a folder gets shared. So the cache keeps the URL, and the queue only names it.
    """
    url = url.strip()
    if not url.lower().startswith(("http://", "https://")):
        raise RhapsodyError("That is not a link. Give an address that starts with https://, of a feed or a recording.")
    if not 1 <= latest <= MAX_LATEST:
        raise RhapsodyError(f"Take from 1 to {MAX_LATEST} episodes of a feed at a time, not {latest}.")
    link = cache.key(url)
    cache.store(_link_entry(link), url)
    return Task("link", shown(url), {"link": link, "latest": latest})


def list_link(link: str, latest: int) -> list[Task]:
    """Return a task for each of a link's newest episodes."""
    tasks = []
    for job in Batch(_url_of(link), latest=latest, strict=True).jobs:
        arguments = {"link": link, "latest": latest, "keys": list(job.keys)}
        title = job.stem.removesuffix(f"-{job.keys[0]}").replace("-", " ").capitalize()
        tasks.append(Task("episode", title, arguments, work=job.work()))
    return tasks


def analyse(root: Root, arguments: dict[str, Any], writer: str) -> str:
    """Do a task of `file_task` or `list_link`, and return the key of the results."""
    library, options = Library(root), HighlightOptions(writer=writer)
    if "file" in arguments:
        return _analyse_file(library, options, root.path / arguments["file"], arguments["results_key"])
    options = replace(options, latest=arguments["latest"] + _NEWCOMERS)
    batch = options.batch(_url_of(arguments["link"]), strict=True)
    job = next((job for job in batch.jobs if not set(job.keys).isdisjoint(arguments["keys"])), None)
    if job is None:
        raise RhapsodyError("The feed no longer lists this episode.")
    batch.groups = [group := replace(batch.groups[0], jobs=[job])]
    earlier = next((notes for notes in library.results().values() if set(job.keys) & set(notes.known().keys)), None)
    if not group.is_series:
        return _run(library, options, batch, earlier.folder if earlier else _free_folder(library.home(), group.name))
    is_in_feed = earlier is not None and earlier.folder.parent.name.endswith(SUFFIX)
    out = earlier.folder.parent if earlier and is_in_feed else library.home() / f"{group.name}{SUFFIX}"
    return _run(library, options, batch, out)


def _analyse_file(library: Library, options: HighlightOptions, path: Path, results_key: str | None) -> str:
    files = _files_of(library.root, path)
    earlier = library.notes(results_key) if results_key else _own_results(library, files)
    if earlier and earlier.owner != "highlights":
        earlier = None
    # Named by its recording, an episode takes whichever of its transcripts fits, or else is transcribed.
    batch = options.batch(files.media or path, strict=True)
    key = _run(library, options, batch, earlier.folder if earlier else _free_folder(path.parent, files.stem))
    if earlier:
        _keep_in_series(library.root, earlier)
    return key


def _keep_in_series(root: Root, earlier: Notes) -> None:
    """Analysed alone, a download stays its feed's episode, and a folder's index follows its new clips."""
    if keys := earlier.known().keys:
        with OutputFolder(earlier.folder) as folder:
            folder.remember(keys=list(keys))
    if root.holds(earlier.folder.parent) and "index.html" in OutputFolder(earlier.folder.parent).names:
        with OutputFolder(earlier.folder.parent) as series:
            write_index(series)


def _run(library: Library, options: HighlightOptions, batch: Batch, out: Path) -> str:
    from rhapsody_studio.api.highlighting_all import highlights_of_batch

    library.root.check_links(out)
    (episode,) = highlights_of_batch(batch, options, out).episodes
    assert episode.report
    return library.key_of(episode.report.parent)


def _files_of(root: Root, path: Path) -> EpisodeFiles:
    (files,) = find_episodes(root.inside(path))
    for each in find_episodes(files.media)[0].paths if files.media else files.paths:
        root.inside(each)
    return files


def _own_results(library: Library, files: EpisodeFiles) -> Notes | None:
    """Return the results of what lay where these files do, or of the same file before it was moved or renamed."""
    content = cache.content_hash(files.media or files.origin)
    results = [notes for notes in library.results().values() if notes.owner == "highlights"]
    in_place = (notes for notes in results if notes.source_path in files.paths)
    moved = (notes for notes in results if notes.content == content and not notes.source_path.exists())
    return next(chain(in_place, moved), None)


def _free_folder(parent: Path, stem: str) -> Path:
    """One that a cancelled run left is free."""
    folders = (parent / f"{name}{SUFFIX}" for name in numbered_names(stem))
    return next(folder for folder in folders if _is_free(folder))


def _is_free(folder: Path) -> bool:
    if folder.is_symlink() or folder.is_file():
        return False
    holds_series = folder.is_dir() and any(map(read_notes, folder.iterdir()))
    return not holds_series and OutputFolder(folder).recall("id") is None


def _link_entry(link: str) -> Path:
    return cache.cache_path("links", link)


def _url_of(link: str) -> str:
    url = cache.load(_link_entry(link))
    if not isinstance(url, str):
        raise RhapsodyError("The link is no longer known, since the cache was cleared. Add it again.")
    return url
