"""A selection as JSON: what a results folder holds, and what its report saves after editing."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter, model_validator

from rhapsody_dataset import Chapter, Episode, RhapsodyError, Word
from rhapsody_dataset.episode import MAX_DURATION_S, MAX_WORDS
from rhapsody_dataset.segments import SEGMENTS, mean_scores
from rhapsody_dataset.speech.corrections import respell
from rhapsody_dataset.utils.documents import errors_naming, parse_json
from rhapsody_dataset.utils.files import whole_text
from rhapsody_dataset.utils.formats import check_format
from rhapsody_dataset.utils.text_files import read_text
from rhapsody_dataset.utils.validation import validated
from rhapsody_studio.clips.selection import Clip, Selection, Span
from rhapsody_studio.text.skipped import SkipKind, Skipped

# Format 2 added cuts. A release that knows only format 1 would play the struck words, so it must refuse these files.
FORMAT = 2
MIN_CLIP_S, MAX_CLIP_S = 0.5, 1200
MAX_CLIPS = 2000
MAX_CUTS = 5000


class SavedSelection(NamedTuple):
    """A selection as it was read. Anybody may have written it, so nothing that it says of paths is used unchecked."""

    selection: Selection
    """Its `source`, and its episode's `media`, are bare names until the recording has been found."""
    source: str
    """The way to the recording from the results folder."""
    results_key: str
    """Tells that folder from others of the same episode. It is empty in what release 0.1.0 wrote."""
    folder: str
    """Where the results folder was, as only the reports of release 0.1.0 saved it."""
    unposted: Sequence[Span] = ()
    """The clips from which the user took the posted mark. It is read, and never written back."""


def to_record(selection: Selection, source: str, results_key: str) -> dict[str, Any]:
    """Return the stored form. See `SavedSelection` for the other arguments."""
    episode = selection.episode
    return {
        "format": FORMAT,
        "id": episode.id,
        "title": selection.title,
        "duration": episode.duration,
        "scores": [round(score, 4) for score in selection.scores],
        "source": source,
        "results_key": results_key,
        "media_sha256": selection.media_hash,
        "clips": [clip_record(clip) for clip in selection.clips],
        "runners_up": [clip_record(clip) for clip in selection.runners_up],
        "dropped": [clip_record(clip) for clip in selection.dropped],
        "skipped": [part._asdict() for part in selection.skipped],
        "summary": selection.summary,
        "chapters": [chapter._asdict() for chapter in selection.chapters],
        "takeaways": [takeaway._asdict() for takeaway in selection.takeaways],
        "graph": episode.graph,
        "graph_kind": episode.graph_kind,
        "language": episode.language,
        "word_timed": episode.word_timed,
        "words": [word.to_record() for word in episode.words],
    }


def clip_record(clip: Clip) -> dict[str, Any]:
    """Return a clip's stored form, which `StoredClip` checks."""
    return {
        "start": clip.start,
        "end": clip.end,
        "score": clip.score,
        "title": clip.title,
        "posted": clip.posted,
        "post": clip.post,
        "cuts": [cut._asdict() for cut in clip.cuts],
        "words": [word.to_record() for word in clip.words],
    }


def _text(value: object) -> str:
    return "" if value is None else whole_text(str(value))


def _flag(value: object) -> bool:
    if value not in (True, False, None):
        raise ValueError("should be true or false, with no quotes")
    return bool(value)


def _at_most(limit: int, what: str) -> BeforeValidator:
    def check(values: Any) -> Any:
        if isinstance(values, list) and len(values) > limit:
            raise ValueError(f"is over the limit of {limit:,} {what}")
        return values

    return BeforeValidator(check)


_Text = Annotated[str, BeforeValidator(_text)]
_Line = Annotated[str, BeforeValidator(lambda value: " ".join(_text(value).split()))]
_Flag = Annotated[bool, BeforeValidator(_flag)]
_Path = Annotated[str, BeforeValidator(lambda value: _text(value).replace("\0", ""))]
_Curve = Annotated[list[Annotated[float, Field(gt=-1e9, lt=1e9)]], Field(min_length=SEGMENTS, max_length=SEGMENTS)]


class _Record(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class StoredWord(_Record):
    """A word as a selection holds it. A correction may have left its text empty, or made it several words."""

    text: _Line
    start: float
    end: float
    speaker: _Line = ""
    confidence: float | None = Field(None, ge=0, le=1)

    @model_validator(mode="after")
    def _check_times(self) -> Self:
        if not 0 <= self.start <= self.end <= MAX_DURATION_S:
            raise ValueError(f"is the word {self.text!r:.40}, which runs from {self.start} to {self.end}")
        return self


_Words = Annotated[list[StoredWord], Field(fail_fast=True), _at_most(MAX_WORDS, "words")]


class _Span(_Record):
    start: float
    end: float

    @model_validator(mode="after")
    def _check_times(self) -> Self:
        if not 0 <= self.start <= self.end <= MAX_DURATION_S:
            raise ValueError(f"runs from {self.start} to {self.end}")
        return self


_Spans = Annotated[list[_Span], Field(fail_fast=True), _at_most(MAX_CUTS, "spans")]


class StoredClip(_Record):
    """A clip as a selection holds it. `check_clip` checks it against its episode, and `read_clip` reads it."""

    start: float
    end: float
    score: float | None = None
    title: _Line = ""
    posted: _Flag = False
    post: _Line = ""
    cuts: _Spans = []
    words: _Words | None = None


def check_clip(stored: StoredClip, duration: float, number: int = 1) -> None:
    """Raise ValueError, with words that follow a file's name, if a clip cannot be cut from an episode this long."""
    start, end = stored.start, stored.end
    if not (0 <= start <= end - MIN_CLIP_S <= duration and end - start <= MAX_CLIP_S):
        raise ValueError(
            f"has clip {number} at {start:g} to {end:g} s, "
            f"but a clip must lie in the episode and last {MIN_CLIP_S} to {MAX_CLIP_S} s"
        )
    if stored.cuts and Clip(start, end, 0, "", (), cuts=_spans(stored.cuts)).length < MIN_CLIP_S:
        raise ValueError(f"has clip {number} cut down to under {MIN_CLIP_S} s. Undo a cut, or drop the clip")


_Clips = Annotated[list[StoredClip], Field(fail_fast=True), _at_most(MAX_CLIPS, "clips")]


class _Skipped(_Record):
    start: float
    end: float
    kind: SkipKind


class _Chapter(_Record):
    start: float
    title: _Line


_Chapters = Annotated[list[_Chapter], Field(fail_fast=True)]


class _Selection(_Record):
    id: _Text
    title: _Line
    duration: float = Field(gt=0, le=MAX_DURATION_S)
    scores: _Curve
    source: _Path
    media_sha256: _Line
    clips: _Clips
    words: _Words
    runners_up: _Clips = []
    dropped: _Clips = []
    unposted: _Spans = []
    skipped: Annotated[list[_Skipped], Field(fail_fast=True)] = []
    results_key: _Text = ""
    folder: _Path = ""
    summary: _Text = ""
    chapters: _Chapters = []
    takeaways: _Chapters = []
    language: _Line = ""
    word_timed: _Flag = False
    graph: Annotated[_Curve | None, BeforeValidator(lambda graph: graph or None)] = None
    graph_kind: _Line = ""

    @model_validator(mode="after")
    def _check_clips(self) -> Self:
        for number, clip in enumerate([*self.clips, *self.runners_up], 1):
            check_clip(clip, self.duration, number)
        return self


_SELECTION = TypeAdapter(_Selection)


def read_selection(path: Path) -> SavedSelection:
    """Read a selection's file, and no other. Raise RhapsodyError, naming the key, if it cannot be used."""
    with errors_naming(path):
        values = parse_json(read_text(path))
    if not isinstance(values, dict) or "format" not in values:
        raise RhapsodyError(f"{path} is not a selection saved from a report: it has no format.")
    if "highlights" in values:
        raise RhapsodyError(f"{path} lists highlights but has no captions. Give selection.json, which is beside it.")
    return from_record(values, path)


def from_record(values: dict[str, Any], path: Path) -> SavedSelection:
    """Check and read what `to_record` gives, perhaps since edited. `path` is what messages call it."""
    check_format(path, values.get("format"), FORMAT)
    stored = validated(_SELECTION, values, path)
    name = Path(Path(stored.source).name)
    episode = Episode(
        id=stored.id,
        duration=stored.duration,
        words=_words(stored.words),
        origin=str(path),
        title=stored.title,
        media=name if stored.media_sha256 else None,
        graph=tuple(stored.graph) if stored.graph else None,
        graph_kind=stored.graph_kind or "replay",
        language=stored.language or None,
        word_timed=stored.word_timed,
    )

    def clips(listed: Iterable[StoredClip]) -> list[Clip]:
        return [read_clip(clip, number, episode, stored.scores) for number, clip in enumerate(listed, 1)]

    selection = Selection(
        episode,
        stored.scores,
        clips=clips(stored.clips),
        source=name,
        media_hash=stored.media_sha256 or None,
        names=[stored.id],
        summary=stored.summary,
        skipped=[Skipped(part.start, part.end, part.kind) for part in stored.skipped],
        runners_up=clips(stored.runners_up),
        dropped=clips(stored.dropped),
        chapters=_chapters(stored.chapters, stored.duration),
        takeaways=_chapters(stored.takeaways, stored.duration),
    )
    return SavedSelection(selection, stored.source, stored.results_key, stored.folder, _spans(stored.unposted))


def _chapters(stored: Iterable[_Chapter], duration: float) -> list[Chapter]:
    return [Chapter(min(max(0.0, each.start), duration), each.title) for each in stored]


def read_clip(stored: StoredClip, number: int, episode: Episode, scores: Sequence[float]) -> Clip:
    """Return a stored clip of an episode with these replay scores. `number` names it, if it has no title.

    Where its times were changed by hand, its captions follow them: the episode's words fill in at either end.
    """
    first, last = (stored.words[0].start, stored.words[-1].end) if stored.words else (math.inf, math.inf)
    own = list(_words(stored.words or ()))
    if own:  # a word deleted at either end gives its time to the next, and so stays out
        own[0] = own[0]._replace(start=first)
        own[-1] = own[-1]._replace(end=last)
    before = (word for word in episode.words if word.end <= first)
    after = (word for word in episode.words if word.start >= last)
    inside = (word for word in (*before, *own, *after) if stored.start <= (word.start + word.end) / 2 <= stored.end)
    score = stored.score
    if score is None:
        score = round(float(mean_scores(scores, episode.duration, stored.start, stored.end)), 4)
    title = stored.title or f"Clip {number}"
    words = tuple(dict.fromkeys(inside))
    return Clip(stored.start, stored.end, score, title, words, stored.posted, _spans(stored.cuts), stored.post)


def _spans(stored: Iterable[_Span]) -> tuple[Span, ...]:
    return tuple(Span(span.start, span.end) for span in stored)


def _words(stored: Iterable[StoredWord]) -> tuple[Word, ...]:
    """A corrected word may have become several, or none."""
    return tuple(
        word
        for each in stored
        if each.text
        for word in respell(each.text.split(), each.start, each.end, each.speaker or None, each.confidence)
    )
