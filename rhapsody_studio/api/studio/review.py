"""One episode as the studio opens it: its analysis, its recording, its show's settings and its posted marks."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache as memoized
from functools import cached_property, lru_cache, partial
from itertools import chain
from pathlib import Path

from rhapsody_dataset import RhapsodyError
from rhapsody_dataset.sources.identity import Fingerprint
from rhapsody_dataset.utils import cache
from rhapsody_studio.api.studio.library import Library, analysed_at
from rhapsody_studio.api.studio.root import Root
from rhapsody_studio.clips.selection import Selection, Span
from rhapsody_studio.clips.selection_file import read_selection
from rhapsody_studio.rendering.catalogue import keep_marks
from rhapsody_studio.rendering.locating import EDITED
from rhapsody_studio.show import posted
from rhapsody_studio.show.posted import Mark
from rhapsody_studio.show.settings import Settings, load_settings
from rhapsody_studio.show.style import Style

STYLE_FILES = ("font", "logo", "cover")
"""The keys of a style that name files."""


class _Analysis:
    """A results folder's selection, with what is slow to work out of it."""

    def __init__(self, path: Path, _state: object) -> None:
        self.selection = read_selection(path).selection
        self.span_of = memoized(partial(Mark.span_in, episode=self.selection.episode))
        words = self.selection.episode.words
        self.words_key = cache.key([(word.text, word.start, word.end, word.speaker) for word in words])


_analysis_at = lru_cache(maxsize=4)(_Analysis)


class Review:
    """An episode's results as they are now. It is quick to make, so each request makes its own.

    Args:
        library: The studio's episodes.
        key: This one's.
    """

    def __init__(self, library: Library, key: str) -> None:
        self.library, self.root, self.key = library, library.root, key
        self.notes = library.notes(key)
        self.results = self.notes.folder
        self.exports = self.results / EDITED

    @cached_property
    def state(self) -> tuple[int, ...]:
        """What changes when the episode is analysed again."""
        return cache.file_state(self.results / self.notes.selection)

    @cached_property
    def _analysis(self) -> _Analysis:
        return _analysis_at(self.results / self.notes.selection, self.state)

    @property
    def words_key(self) -> str:
        """What changes when the episode's words, their times or their speakers do."""
        return self._analysis.words_key

    @cached_property
    def fingerprint(self) -> Fingerprint:
        """What tells the episode from any other."""
        return self.notes.known().fingerprint or self._analysis.selection.fingerprint

    @cached_property
    def selection(self) -> Selection:
        """The analysis. Its episode has `media` only if the recording is in the studio's folder."""
        stored, source = self._analysis.selection, self.source or self.notes.source_path
        episode = replace(stored.episode, media=self.source if stored.media_hash else None)
        return replace(stored, episode=episode, source=source, names=[episode.id, source.stem, source.name])

    @cached_property
    def source(self) -> Path | None:
        """The recording or else the transcript, if it is in the studio's folder. A recording may have moved there."""
        expected, media_hash = self.notes.source_path, self._analysis.selection.media_hash
        if self._is_file(expected) and not (media_hash and self._is_newer_than_results(expected)):
            return expected
        if not media_hash:
            return None
        namesakes = (folder / expected.name for folder in self.library.folders())
        candidates = filter(self._is_file, chain([expected], namesakes))
        return next((path for path in candidates if lasting_hash(path) == media_hash), None)

    @property
    def why_no_recording(self) -> str:
        """One line on why nothing can be played, or "" if the recording is there."""
        expected = self.notes.source_path
        if self.selection.episode.media:
            return ""
        if not self.selection.media_hash:
            return "This episode is a transcript with no recording, so there is nothing to play or to cut."
        if not self.root.holds(expected):
            return (
                f"The recording {expected.name} is outside the studio's folder. "
                "Copy it in, or start the studio in a folder that holds it too."
            )
        if expected.is_file():
            return f"{self.root.name_of(expected)} has changed since it was analysed. Analyse it again."
        return f"The recording {self.root.name_of(expected)} is not there. Put it back."

    def recording(self) -> Path:
        """Return the recording, or say why there is none."""
        if self.selection.episode.media is None:
            raise RhapsodyError(self.why_no_recording)
        return self.selection.episode.media

    @property
    def home(self) -> Path:
        """The folder from which the show's settings are looked for."""
        return self.source.parent if self.source else self.results

    @cached_property
    def settings(self) -> Settings:
        """The show's."""
        return load_settings(self.home)

    def style(self) -> Style:
        """Return the show's style, or refuse one that would draw a file from outside the studio's folder."""
        return checked_style(self.settings.style, self.root)

    def marks(self) -> dict[Mark, Span]:
        """Return the episode's posted marks, each with the stretch that it covers in this cut."""
        found = (posted.read_marks(folder, self.fingerprint, names) for folder, names in self._mark_places())
        return {mark: Span(*self._analysis.span_of(mark)) for mark in chain.from_iterable(found)}

    def change_marks(self, add: Iterable[Span], remove: Sequence[Mark]) -> None:
        """Mark stretches as posted, and remove some of `marks`."""
        new = [Mark.of(start, end, self.selection.episode.words) for start, end in add]
        if new:
            keep_marks([self.home, self.results], self.fingerprint, self.selection.names, new)
        for folder, names in self._mark_places() if remove else ():
            posted.remove_marks(folder, self.fingerprint, names, remove.__contains__)

    def _mark_places(self) -> list[tuple[Path, Sequence[str]]]:
        """Above the episode's own folders, a mark counts only if it is tied to its fingerprint."""
        places = dict.fromkeys(self.home.parents, ()) | dict.fromkeys([self.home, self.results], self.selection.names)
        return [(folder, names) for folder, names in places.items() if self.root.holds(folder / posted.FILE)]

    def _is_file(self, path: Path) -> bool:
        return self.root.holds(path) and path.is_file()

    def _is_newer_than_results(self, path: Path) -> bool:
        """Hashing a long video takes seconds, so one that nothing has touched since its analysis is trusted."""
        status = path.stat()
        return max(status.st_mtime, status.st_ctime) >= analysed_at(self.notes)


def checked_style(style: Style, root: Root) -> Style:
    """Return a style, or refuse one that names a file outside the studio's folder."""
    for key in STYLE_FILES:
        if (path := getattr(style, key)) and not root.holds(path):
            raise RhapsodyError(
                f"The show's {key}, {path.name}, is outside the studio's folder. "
                "Choose it on the Show page, which copies it in."
            )
    return style


def lasting_hash(path: Path) -> str:
    """Return a file's SHA-256, which the cache keeps from one run to the next."""
    entry = cache.cache_path("hashes", str(path), cache.file_state(path))
    if not isinstance(digest := cache.load(entry), str):
        cache.store(entry, digest := cache.content_hash(path))
    return digest
