"""Finding the results and the recording that a saved selection is of.

A selection gets sent around, so what it says of paths is only a hint. Its results are a folder of ours that holds the
same episode, and its recording is a file with the right hash. No other place is read from or written to.
"""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import platformdirs

from rhapsody_dataset import RhapsodyError
from rhapsody_dataset.media import probe
from rhapsody_dataset.sources.identity import Fingerprint
from rhapsody_dataset.transcripts import read_transcript
from rhapsody_dataset.utils import cache
from rhapsody_studio.clips.selection import Selection, Span
from rhapsody_studio.clips.selection_file import SavedSelection, read_selection
from rhapsody_studio.rendering.catalogue import SUFFIX
from rhapsody_studio.rendering.notes import Notes, last_place, read_notes, results_key
from rhapsody_studio.rendering.rewriting import holds_episode

EDITED = "edited"
"""The folder, in an episode's results, for the clips that were cut after editing."""

# The current folder may be a whole home.
_SEARCH_DEPTH, _MAX_SEARCHED_FOLDERS = 3, 5000


class Located(NamedTuple):
    """A saved selection among the user's files."""

    selection: Selection
    """With the recording's path, if that was found."""
    path: Path
    """The selection's own file."""
    results: Path | None
    """The results folder that it came from, if that was found."""
    home: Path | None
    """The folder of the recording, or else of the transcript, if that was found."""
    has_changed: bool
    """Whether it was not found, and another file is in its place."""
    unposted: Sequence[Span] = ()
    """The clips whose Posted box the user unticked in the report."""


def locate(path: Path, media: Path | None = None) -> Located:
    """Read a selection, and look for its results and its recording.

    Args:
        path: A selection's file, or a results folder. A bare name may be among the downloads, where a report saves.
        media: The recording, on the user's word.
    """
    downloaded = platformdirs.user_downloads_path() / path.name
    if len(path.parts) == 1 and not path.exists() and downloaded.is_file():
        path = downloaded
    if path.is_dir():
        own = read_notes(path)
        path /= own.selection if own else "selection.json"
    saved = read_selection(path)
    return _located(saved, path, media)._replace(unposted=saved.unposted)


def _located(saved: SavedSelection, path: Path, media: Path | None) -> Located:
    selection, notes = saved.selection, _results_of(saved, path)
    results = notes.folder if notes else None
    if media:
        if not media.is_file():
            raise RhapsodyError(f"The recording {media} is not there.")
        selection = replace(selection, media_hash=cache.content_hash(media))
        return Located(_with_source(selection, media), path, results, media.parent, has_changed=False)
    way = Path(saved.source)
    is_below = not way.anchor and ".." not in way.parts
    expected = notes.source_path if notes else path.parent / (way if is_below else way.name)
    # Without results of this episode, the user has shown no sign of owning it, and only what came with it is used.
    elsewhere = (folder / expected.name for folder in folders_below(Path())) if notes else ()
    source = next((each for each in chain([expected], elsewhere) if _is_source(each, selection, notes)), None)
    if source is None:
        return Located(_with_source(selection, expected), path, results, None, has_changed=expected.is_file())
    return Located(_with_source(selection, source), path, results, source.parent, has_changed=False)


def _with_source(selection: Selection, source: Path) -> Selection:
    episode = replace(selection.episode, media=source if selection.media_hash else None)
    return replace(selection, episode=episode, source=source)


def _results_of(saved: SavedSelection, path: Path) -> Notes | None:
    def notes_in(folder: Path) -> Notes | None:
        notes = read_notes(folder)
        return notes if notes and holds_episode(notes, saved.selection) else None

    # Opening a network path would make Windows sign in there.
    is_local = not saved.folder.startswith(("//", "\\\\"))
    for folder in [path.parent, *([Path(saved.folder)] if saved.folder and is_local else [])]:
        if notes := notes_in(folder):
            return notes
    # From the folder of the episodes, their results are usually beside it.
    beside = (folder for root in sorted(Path("..").glob(f"*{SUFFIX}")) for folder in folders_below(root))
    last = cache.load(last_place(saved.selection.episode.id, saved.selection.media_hash, saved.results_key))
    others = []
    for folder in chain(folders_below(Path()), beside, [Path(last)] if isinstance(last, str) else []):
        if notes := notes_in(folder):
            if results_key(folder) == saved.results_key:
                return notes
            others.append(notes)
    return min(others, key=lambda notes: notes.owner != "highlights", default=None)


def _is_source(path: Path, selection: Selection, notes: Notes | None) -> bool:
    """A hash alone is not enough, since anybody knows that of a common file: it must read as an episode too."""
    if not path.is_file():
        return False
    try:
        if selection.media_hash:
            return cache.content_hash(path) == selection.media_hash and bool(probe(path))
        words = read_transcript(path, duration=selection.episode.duration).words
    except (RhapsodyError, OSError):
        return False
    is_unchanged = notes is not None and cache.content_hash(path) == notes.content
    return is_unchanged or Fingerprint.of_words(words).matches(selection.fingerprint)


def folders_below(root: Path, depth: int = _SEARCH_DEPTH) -> Iterator[Path]:
    """Yield a folder and those below it, nearest first. Hidden ones and links are passed over."""

    def walk() -> Iterator[Path]:
        level = [root]
        for _ in range(depth):
            yield from level
            level = list(islice(chain.from_iterable(map(_subfolders, level)), _MAX_SEARCHED_FOLDERS))
        yield from level

    return islice(walk(), _MAX_SEARCHED_FOLDERS)


def _subfolders(folder: Path) -> list[Path]:
    try:
        with os.scandir(folder) as entries:
            shown = (entry for entry in entries if not entry.name.startswith("."))
            return sorted(folder / entry.name for entry in shown if entry.is_dir(follow_symlinks=False))
    except OSError:
        return []
