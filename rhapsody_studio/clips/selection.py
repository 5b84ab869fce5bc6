"""A selection: the clips of an episode, with all that is needed to cut them and to edit them again."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from rhapsody_dataset import Chapter, Episode, Word
from rhapsody_dataset.segments import mean_scores
from rhapsody_dataset.sources.identity import Fingerprint
from rhapsody_studio.text.skipped import Skipped

HIGHLIGHTS_FORMAT = 1


class Span(NamedTuple):
    """A stretch of an episode, in seconds from its start."""

    start: float
    end: float

    @property
    def length(self) -> float:
        """In seconds."""
        return self.end - self.start

    def holds(self, word: Word) -> bool:
        """Whether the word's middle lies in it."""
        return self.start <= (word.start + word.end) / 2 <= self.end


def as_played(words: Iterable[Word], pieces: Sequence[Span], start: float = 0.0) -> list[Word]:
    """Return words in the time of pieces that are played one after another, from `start`."""

    def played(time: float) -> float:
        return start + sum(min(max(time - piece.start, 0), piece.length) for piece in pieces)

    return [word._replace(start=played(word.start), end=played(word.end)) for word in words]


@dataclass(frozen=True)
class Clip:
    """A passage to post. Its times are seconds from the episode's start."""

    start: float
    end: float
    score: float
    """From 0 to 1: what it was chosen by, which compares across episodes. For a clip cut by hand, its mean replay."""
    title: str
    words: tuple[Word, ...]
    """The captions, in the episode's time. Struck words are among them, so that a strike can be undone."""
    posted: bool = False
    cuts: tuple[Span, ...] = ()
    """What is left out, in any order. A word is struck when its middle lies in a cut."""
    post: str = ""
    """A line of copy to post it with."""

    @cached_property
    def pieces(self) -> list[Span]:
        """What the cuts leave of it, in order."""
        pieces, start = [], self.start
        for cut in sorted(cut for cut in self.cuts if cut.length > 0):
            pieces.append(Span(start, min(cut.start, self.end)))
            start = max(start, cut.end)
        return [piece for piece in (*pieces, Span(start, self.end)) if piece.length > 0]

    @property
    def length(self) -> float:
        """How many seconds it plays for."""
        return sum(piece.length for piece in self.pieces)

    def is_struck(self, word: Word) -> bool:
        """Whether a cut takes the word out."""
        return any(cut.holds(word) for cut in self.cuts)

    @property
    def kept_words(self) -> list[Word]:
        """The words that are not struck, in the episode's time."""
        return [word for word in self.words if not self.is_struck(word)]

    @property
    def text(self) -> str:
        """Its kept words as one line."""
        return " ".join(word.text for word in self.kept_words)

    @property
    def own_words(self) -> list[Word]:
        """The captions: its kept words, in the time of the clip as it plays."""
        return as_played(self.kept_words, self.pieces)

    def frame_ranges(self, rate: float) -> list[range]:
        """Return the frames to show for each piece, where frame 0 is at `start` and `rate` of them follow a second.

        Played one after another, they stay within half a frame of the sound however many cuts there are: what is
        rounded is all the time that has been played, and all that has been left out, never one piece's length.
        """
        ranges, played = [], 0.0
        for piece in self.pieces:
            left_out = round((piece.start - self.start - played) * rate)
            ranges.append(range(round(played * rate) + left_out, round((played + piece.length) * rate) + left_out))
            played += piece.length
        return ranges


@dataclass(frozen=True)
class Selection:
    """An episode with its scores and the clips chosen from it."""

    episode: Episode
    scores: list[float]
    """The predicted replay score, from 0 to 1, of each of the 100 segments."""
    clips: list[Clip]
    """Best first."""
    source: Path
    """The episode's recording, or else its transcript."""
    media_hash: str | None = None
    """The recording's SHA-256, if there is one."""
    names: Sequence[str] = ()
    """What a show's settings may call the episode: its id, and then its files' names."""
    summary: str = ""
    chapters: Sequence[Chapter] = ()
    trailer: Sequence[tuple[Word, ...]] = ()
    """The words of each piece. A stored selection leaves it out."""
    transcript_hash: str = ""
    """The transcript's SHA-256, where there is no recording. A stored selection leaves it out."""
    skipped: Sequence[Skipped] = ()
    """The parts that are not the show, in order."""
    runners_up: Sequence[Clip] = ()
    """The next best passages, which were not offered. Best first."""
    takeaways: Sequence[Chapter] = ()
    """The episode's main points, each with the time at which it is made."""
    dropped: Sequence[Clip] = ()
    """Clips that the user took out. They are never cut, but can be restored, and may have been posted."""

    @property
    def title(self) -> str:
        """The episode's title, or else its id."""
        return self.episode.title or self.episode.id

    @cached_property
    def fingerprint(self) -> Fingerprint:
        """What tells the episode from any other."""
        return Fingerprint.of_words(self.episode.words, self.media_hash or self.transcript_hash)

    def highlights(self) -> dict[str, Any]:
        """Return what `rhapsody highlights --json` prints."""
        return {
            "format": HIGHLIGHTS_FORMAT,
            "id": self.episode.id,
            "title": self.title,
            "duration": self.episode.duration,
            "scores": [round(score, 4) for score in self.scores],
            "highlights": [
                {
                    "rank": rank,
                    "start": clip.start,
                    "end": clip.end,
                    "score": clip.score,
                    "replay": round(float(mean_scores(self.scores, self.episode.duration, clip.start, clip.end)), 4),
                    "text": clip.text,
                    "title": clip.title,
                    "post": clip.post,
                    "cuts": [cut._asdict() for cut in clip.cuts],
                }
                for rank, clip in enumerate(self.clips, 1)
            ],
            "skipped": [part._asdict() for part in self.skipped],
            "summary": self.summary,
            "takeaways": [takeaway._asdict() for takeaway in self.takeaways],
            "chapters": [chapter._asdict() for chapter in self.chapters],
        }
