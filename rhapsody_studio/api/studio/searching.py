"""Search over every episode that has results.

The index is made from the words in those results, as the user has corrected them. So nothing is transcribed again, an
episode whose recording has gone is found too, and the index can always be made anew.
"""

import json
import logging
import shutil
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from rhapsody_dataset import RhapsodyError
from rhapsody_dataset.sources.local import DOCUMENT_SUFFIXES, TRANSCRIPT_SUFFIXES
from rhapsody_dataset.transcripts.writing import to_record
from rhapsody_dataset.utils import cache
from rhapsody_dataset.utils.files import write_text
from rhapsody_dataset.utils.terminal import progress
from rhapsody_studio.api.archive import Archive
from rhapsody_studio.api.studio import history
from rhapsody_studio.api.studio.editing import Editor
from rhapsody_studio.api.studio.library import Library
from rhapsody_studio.api.studio.review import Review
from rhapsody_studio.api.studio.root import Root
from rhapsody_studio.api.studio.tasks import Task
from rhapsody_studio.rendering.notes import Notes
from rhapsody_studio.show import settings

if TYPE_CHECKING:
    from rhapsody_studio.search.hits import Hit

logger = logging.getLogger(__name__)

_HITS = 20


class Found(NamedTuple):
    """A hit, with the key and the title of the results that it is in."""

    key: str
    title: str
    has_recording: bool
    names: Mapping[str, str]
    """Those that the episode's edits give its speakers."""
    hit: "Hit"


class Search:
    """The studio's own index."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._folder = library.root.state / "search"
        self._archive = Archive(self._folder / "index")

    def update_task(self) -> Task | None:
        """Return the task that brings the index up to date, or None if it is."""
        return None if self._states() == self._indexed() else Task("index", "The archive")

    def episode_count(self) -> int:
        """Return how many episodes a search covers."""
        return len(self._indexed())

    def search(self, query: str) -> list[Found]:
        """Return the passages that answer a query, best first."""
        if not self._indexed():
            return []
        results = self._library.results()
        hits = ((hit.source.stem, hit) for hit in self._archive.search(query, top=_HITS))
        root = self._library.root
        return [
            Found(
                key,
                results[key].index.title,
                _has_recording(results[key]),
                _wording_in(results[key], root).speakers,
                hit,
            )
            for key, hit in hits
            if key in results
        ]

    def update(self) -> None:
        """Index new and changed episodes, and drop those that have gone. One that fails is logged, and left out."""
        from rhapsody_studio.search.lance import DamagedIndexError

        states, indexed, transcripts = self._states(), self._indexed(), self._folder / "words"
        for path in transcripts.glob("*.json"):
            if path.stem not in states:
                path.unlink()
        write_text(transcripts / settings.FILE, "")  # the words have had their show's corrections already
        for key in progress([key for key in states if states[key] != indexed.get(key)], "Reading episodes"):
            self._write_words(key, transcripts / f"{key}.json")
        if not any(transcripts.glob("*.json")):
            shutil.rmtree(self._folder)
            if states:  # or else the index would stay out of date, and be asked for again without end
                raise RhapsodyError("No episode's results could be read, so there is nothing to search.")
            return
        try:
            self._archive.add(transcripts, strict=False)
        except DamagedIndexError:
            shutil.rmtree(self._archive.path)
            self._archive.add(transcripts, strict=False)
        cache.store(self._folder / "indexed.json", states)

    def _write_words(self, key: str, path: Path) -> None:
        try:
            review = Review(self._library, key)
            episode = review.selection.episode
            if _wording_in(review.notes, review.root).corrections_key:
                episode = Editor(review).corrected_episode()
            write_text(path, json.dumps({**to_record(episode), "id": key}))
        except RhapsodyError as error:
            logger.warning("%s", error)

    def _states(self) -> dict[str, str]:
        """Results that hold one clip of an episode, as a search or a render writes, would only repeat its hits."""
        results = sorted(self._library.results().items(), key=lambda entry: entry[1].owner == "highlights")
        latest = {notes.content or key: (key, notes) for key, notes in results}
        root = self._library.root
        return {
            key: cache.key([cache.file_state(notes.folder / notes.selection), _wording_in(notes, root).corrections_key])
            for key, notes in latest.values()
        }

    def _indexed(self) -> dict[str, str]:
        stored = cache.load(self._folder / "indexed.json")
        return stored if isinstance(stored, dict) and self._archive.path.is_dir() else {}


def _has_recording(notes: Notes) -> bool:
    """Reading each episode's selection would tell too, but takes seconds for a page of hits."""
    return notes.source_path.suffix.lower() not in (*TRANSCRIPT_SUFFIXES, *DOCUMENT_SUFFIXES)


class _Wording(NamedTuple):
    """What an episode's edits change in its transcript."""

    speakers: Mapping[str, str] = {}
    corrections_key: str = ""
    """Changes with the corrections, and is "" where there are none."""


def _wording_in(notes: Notes, root: Root) -> _Wording:
    path = notes.folder / history.FILE
    return _read_wording(path, cache.file_state(path)) if root.holds(path) and path.is_file() else _Wording()


# Each visit to the archive asks for every episode's.
@lru_cache(maxsize=4096)
def _read_wording(path: Path, _state: object) -> _Wording:
    with suppress(RhapsodyError):  # the episode's own page says what is wrong
        if stored := history.read_history(path):
            corrections = stored.edits.get("corrections")
            return _Wording(stored.edits.get("speakers", {}), cache.key(corrections) if corrections else "")
    return _Wording()


def update_index(root: Root) -> None:
    """Do an `update_task`, in a worker."""
    Search(Library(root)).update()
