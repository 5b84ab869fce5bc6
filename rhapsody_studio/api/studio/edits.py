"""The edits that a review page sends: checking them, and turning them into a selection."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, StrictBool, StrictFloat, TypeAdapter

from rhapsody_dataset import RhapsodyError, Word
from rhapsody_dataset.episode import MAX_WORDS
from rhapsody_dataset.speech.corrections import respell
from rhapsody_dataset.utils.validation import validated
from rhapsody_studio.api.studio.history import Record
from rhapsody_studio.clips.selection import Clip, Selection
from rhapsody_studio.clips.selection_file import MAX_CLIPS, StoredClip, StoredWord, check_clip, clip_record, read_clip

_WHAT = Path("That edit")


class _EditedClip(StoredClip):
    id: str = Field(min_length=1, max_length=64)
    start: StrictFloat
    end: StrictFloat
    dropped: StrictBool = False


class _Edits(BaseModel):
    clips: Annotated[list[_EditedClip], Field(fail_fast=True, max_length=MAX_CLIPS)]
    corrections: Annotated[list[StoredWord], Field(fail_fast=True, max_length=MAX_WORDS)] = []
    """Each replaces the episode's word that has its start and end."""
    speakers: dict[str, str] = {}
    """A name for each of some labels."""


_EDITS, _CLIP = TypeAdapter(_Edits), TypeAdapter(StoredClip)


def first_edits(selection: Selection) -> Record:
    """Return the edits that leave a selection as it is."""
    clips = [(clip, False) for clip in selection.clips] + [(clip, True) for clip in selection.dropped]
    records = [edited_clip(clip, f"clip-{at}", dropped=dropped) for at, (clip, dropped) in enumerate(clips, 1)]
    return {"clips": records, "corrections": [], "speakers": {}}


def edited_clip(clip: Clip, clip_id: str, *, dropped: bool = False) -> Record:
    """Return a clip as edits hold it."""
    return {**clip_record(clip), "id": clip_id, "dropped": dropped}


def worded(clip: Clip, edits: Record) -> Clip:
    """Return a clip of the analysis's words with the edits' corrections and names, as a page would make it."""
    texts = {(word["start"], word["end"]): word["text"] for word in edits.get("corrections", [])}
    words = (
        word if (text := texts.get((word.start, word.end))) is None else word._replace(text=text, confidence=None)
        for word in clip.words
    )
    return replace(clip, words=_named(words, edits.get("speakers", {})))


def check_edits(edits: object, duration: float, name: Path = _WHAT) -> None:
    """Refuse edits that could not be rendered, in an episode of this many seconds. `name` starts the message."""
    clips = validated(_EDITS, edits, name).clips
    try:
        for number, clip in enumerate(clips, 1):
            check_clip(clip, duration, number)
        if len({clip.id for clip in clips}) < len(clips):
            raise ValueError("has two clips with one id")
        json.dumps(edits, allow_nan=False)
    except ValueError as error:
        raise RhapsodyError(f"{name} cannot be used: it {error}.") from None


def clip_of(record: object, selection: Selection) -> Clip:
    """Read one clip of an episode from a page's record of it."""
    stored = validated(_CLIP, record, Path("That clip"))
    try:
        check_clip(stored, selection.episode.duration)
    except ValueError as error:
        raise RhapsodyError(f"That clip cannot be used: the page {error}.") from None
    return read_clip(stored, 1, selection.episode, selection.scores)


def kept_ids(edits: Record) -> list[str]:
    """Return the ids of the clips that were not dropped, in the order that `edited_selection` gives them."""
    return [clip["id"] for clip in edits["clips"] if not clip.get("dropped")]


def edited_selection(analysis: Selection, edits: Record) -> Selection:
    """Return an episode's selection as its edits leave it."""
    stored = validated(_EDITS, edits, _WHAT)
    episode = analysis.episode
    if stored.corrections or stored.speakers:
        episode = replace(episode, words=_named(_corrected(episode.words, stored.corrections), stored.speakers))

    def clips(*, dropped: bool) -> list[Clip]:
        chosen = (each for each in stored.clips if each.dropped == dropped)
        read = (read_clip(each, number, episode, analysis.scores) for number, each in enumerate(chosen, 1))
        return [replace(clip, words=_named(clip.words, stored.speakers)) for clip in read]

    kept = clips(dropped=False)
    return replace(
        analysis, episode=episode, clips=kept, dropped=clips(dropped=True), runners_up=others(analysis, edits["clips"])
    )


def others(analysis: Selection, clips: Iterable[Mapping[str, Any]]) -> list[Clip]:
    """Return the runners-up, led by any clips of the latest analysis that lie apart from all the edited `clips`."""
    spans = [(clip["start"], clip["end"]) for clip in clips]
    new = [clip for clip in analysis.clips if not any(start < clip.end and clip.start < end for start, end in spans)]
    return [*new, *analysis.runners_up]


def _corrected(words: Iterable[Word], corrections: Iterable[StoredWord]) -> list[Word]:
    by_span = {(correction.start, correction.end): correction for correction in corrections}
    result = []
    for word in words:
        if (correction := by_span.pop((word.start, word.end), None)) is None:
            result.append(word)
        elif correction.text:
            result += respell(correction.text.split(), word.start, word.end, word.speaker)
    return result


def _named(words: Iterable[Word], names: Mapping[str, str]) -> tuple[Word, ...]:
    return tuple(word._replace(speaker=name) if (name := names.get(word.speaker or "")) else word for word in words)
