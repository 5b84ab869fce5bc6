"""The one in-memory form of an episode. Times are seconds from its start."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

MAX_DURATION_S = 24 * 3600
MAX_WORDS = 500_000
# Chinese and Japanese have no spaces, so a whole paragraph can count as one word.
MAX_WORD_CHARACTERS = 5000

DOUBTFUL = 0.6
"""A word whose confidence is below this is worth checking."""


class Word(NamedTuple):
    """A spoken word with the punctuation that follows it."""

    text: str
    start: float
    end: float
    speaker: str | None = None
    confidence: float | None = None
    """How likely the recognizer held it to be right, from 0 to 1. None where unknown, or corrected by a person."""

    @property
    def is_doubtful(self) -> bool:
        """Whether the recognizer was unsure of it."""
        return self.confidence is not None and self.confidence < DOUBTFUL

    def to_record(self) -> dict[str, Any]:
        """Return its form in JSON, which leaves out a confidence that is unknown."""
        record = self._asdict()
        if self.confidence is None:
            del record["confidence"]
        return record


class Chapter(NamedTuple):
    """A titled part of an episode, which lasts until the next one starts."""

    start: float
    title: str


@dataclass(frozen=True)
class Sentence:
    """Consecutive words of one speaker."""

    words: tuple[Word, ...]

    @property
    def start(self) -> float:
        """When its first word starts."""
        return self.words[0].start

    @property
    def end(self) -> float:
        """When its last word ends."""
        return self.words[-1].end

    @property
    def speaker(self) -> str | None:
        """Who says it, where the transcript tells."""
        return self.words[0].speaker

    @property
    def text(self) -> str:
        """Its words, with a space between each two."""
        return " ".join(word.text for word in self.words)


@dataclass(frozen=True)
class Episode:
    """Timed words, in order of their start, and whatever else is known about a recording."""

    id: str
    duration: float
    words: tuple[Word, ...]
    origin: str = ""
    """The file that messages about this episode name."""
    title: str = ""
    language: str | None = None
    media: Path | None = None
    graph: tuple[float, ...] | None = None
    """The replay graph: 100 raw values from 0 to 1."""
    graph_kind: str = "replay"
    """Or "retention", where the graph was made from the creator's audience retention."""
    chapters: tuple[Chapter, ...] = ()
    description: str = ""
    people: tuple[str, ...] = ()
    """The hosts and guests that its feed lists."""
    authors: str = ""
    """Whom its feed or its tags credit. That may be a firm."""
    channel: str | None = None
    channel_id: str | None = None
    playlist_id: str | None = None
    category: str | None = None
    view_count: int | None = None
    word_timed: bool = False
    """Whether each word's time was measured. Otherwise most are estimates between a transcript's timestamps."""
    recognizer: str | None = None
    """The speech model, where we recognized the words ourselves. None where they are a transcript's."""
    diarized: bool = False
    """Whether we told its speakers apart by the sound. Otherwise any labels are a transcript's."""


def least_confidence(confidences: Iterable[float | None]) -> float | None:
    """Return the confidence of a word that is made of several pieces: the lowest that is known."""
    return min((confidence for confidence in confidences if confidence is not None), default=None)


def clock(seconds: float) -> str:
    """Format a time as players show it: 4:05, or 1:04:05."""
    minutes, second = divmod(int(seconds), 60)
    hour, minute = divmod(minutes, 60)
    return f"{hour}:{minute:02}:{second:02}" if hour else f"{minute}:{second:02}"
