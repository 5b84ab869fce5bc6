"""What an index knows of an episode besides its windows: where it lies, what it holds, and what scored it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa
from pydantic import BaseModel

from rhapsody_dataset import Chapter, Episode, Word
from rhapsody_dataset.sources.identity import Fingerprint
from rhapsody_studio.search.paths import actual_path
from rhapsody_studio.search.schema import WORD_COLUMNS, unpack_words
from rhapsody_studio.text.windows import STEP_S


class Details(BaseModel):
    """The fields of an `Episode` that a scoring model may read, besides its words and duration."""

    title: str = ""
    language: str | None = None
    description: str = ""
    chapters: tuple[Chapter, ...] = ()
    channel: str | None = None
    category: str | None = None

    @classmethod
    def of(cls, episode: Episode) -> "Details":
        """Take them from an episode."""
        return cls(**{name: getattr(episode, name) for name in cls.model_fields})


class Entry(BaseModel):
    """Stored as JSON in the `about` column. Paths are as `paths.stored_path` gives them.

    An entry of format 1 lacks the fields that have defaults.
    """

    identity: str
    """Its folder and stem or, for a remote episode, its first key."""
    source: str
    """The recording, or else the transcript."""
    bytes: int
    """The size of `source`."""
    names: list[str]
    """The id that its own files give it, its stem, and its files' names. `rhapsody.toml` may use any of them."""
    config: str | None
    """The settings file that was named for it, if one was."""
    state: str
    """Changes with the settings that shape its words, and with its files' names, sizes and times."""
    duration: float
    has_media: bool
    word_timed: bool
    scores: list[float]
    """The replay score of each of its 100 segments."""
    content: str = ""
    """Changes with the settings that shape its words, and with its files' bytes, wherever they lie."""
    fingerprint: str = ""
    keys: list[str] = []
    """Every key that a remote episode has been listed with."""
    details: Details = Details()
    speakers_sought: bool = False
    """False where it was indexed before speakers were told apart by the sound."""
    model_state: str = ""
    """Stands for the weights that gave `scores`."""
    criteria_state: str = ""
    """Stands for the weights that gave its windows' probabilities."""

    @property
    def is_remote(self) -> bool:
        """Whether it came from a URL. A local episode's identity is a path from the index, so it has a slash."""
        return "/" not in self.identity

    @property
    def may_gain_speakers(self) -> bool:
        """Whether it has a recording in which speakers have yet to be looked for."""
        return self.has_media and not self.speakers_sought

    @property
    def source_sha256(self) -> str:
        """The hash of `source` as it was indexed, or "" if format 1 indexed it."""
        fingerprint = Fingerprint.parse(self.fingerprint)
        return fingerprint.sha256 if fingerprint else ""

    def has_inputs_of(self, later: "Entry") -> bool:
        """Whether a model would be given the same for both, if their words are the same."""
        has_same_sound = not later.has_media or self.source_sha256 in ("", later.source_sha256)
        return has_same_sound and self.details == later.details and self.duration == later.duration

    def media(self, index: Path) -> Path | None:
        """Return the recording, if the episode has one and it is still in its place."""
        source = actual_path(self.source, index)
        return source if self.has_media and source.is_file() and source.stat().st_size == self.bytes else None

    def episode(self, rows: pa.Table, index: Path) -> Episode:
        """Return the episode as it was indexed, from its windows in order of time. No file of its own is read."""
        origin = str(actual_path(self.source, index))
        bare = Episode(self.names[0], self.duration, words_in(rows), origin, media=self.media(index))
        details: dict[str, Any] = dict(self.details)
        return replace(bare, word_timed=self.word_timed, **details)


def read_entry(stored: str) -> Entry:
    """Parse a value of the `about` column."""
    return Entry.model_validate_json(stored)


def words_in(rows: pa.Table) -> tuple[Word, ...]:
    """Return each word of an episode's windows once. They must be in order of time."""
    words: list[Word] = []
    for row in rows.select(["minute", *WORD_COLUMNS]).to_pylist():
        # A word is in two windows. The later one holds the rest of the earlier, so it takes over from its own start.
        later = unpack_words(row).words()
        while words and words[-1].start >= row["minute"] * STEP_S:
            words.pop()
        words += later
    return tuple(words)
