"""Carrying edits over to a new analysis of their episode, whose words may have other times."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from statistics import median

from rhapsody_dataset import Episode, Word
from rhapsody_dataset.words import normalize_word
from rhapsody_studio.api.studio.history import History, Record
from rhapsody_studio.show.glossary import apply_glossary

_PHRASE_WORDS = 5
# Two transcripts of one cut put a word this far apart.
_MIN_SHIFT_S = 0.25


def follow(history: History, episode: Episode, *, is_new_cut: bool) -> None:
    """Move every step's corrections onto the episode's words and, in a new cut of it, its clips along with theirs.

    A clip whose words the new cut lacks is dropped, and can be restored.
    """
    shifts: dict[tuple[float, float], float] = {(0.0, episode.duration): 0.0}
    if is_new_cut:
        shifts, phrases = {}, _phrase_starts(episode)
        for key in {key for step in history.steps for key in step.clips}:
            clip = history.parts[key]
            shift = _shift_of(clip.get("words") or [], phrases)
            if shift is not None:
                shifts[clip["start"], clip["end"]] = shift
            history.parts[key] = _moved(clip, shift, episode.duration)
    for key in {step.transcript for step in history.steps}:
        part = history.parts[key]
        history.parts[key] = {**part, "corrections": list(_attached(part.get("corrections", []), shifts, episode))}


def follow_glossary(history: History, glossary: Mapping[str, Sequence[str]]) -> None:
    """Spell the names in every step's clips as a new analysis does. What the user has corrected stays."""
    corrected = {
        (word["start"], word["end"])
        for step in history.steps
        for word in history.parts[step.transcript].get("corrections", [])
    }

    def is_corrected(word: Record) -> bool:
        return not word["text"] or any(start < (word["start"] + word["end"]) / 2 < end for start, end in corrected)

    for key in {key for step in history.steps for key in step.clips}:
        if words := history.parts[key].get("words"):
            runs = ((is_own, list(run)) for is_own, run in groupby(words, is_corrected))
            respelt = [word for is_own, run in runs for word in (run if is_own else _with_names(run, glossary))]
            history.parts[key] = {**history.parts[key], "words": respelt}


def _with_names(records: Sequence[Record], glossary: Mapping[str, Sequence[str]]) -> list[Record]:
    record_of = {Word(**{name: each[name] for name in Word._fields if name in each}): each for each in records}
    return [record_of.get(word) or _record(word) for word in apply_glossary(list(record_of), glossary)]


def _record(word: Word) -> Record:
    return {name: value for name, value in word._asdict().items() if value is not None}


def _phrases(texts: Sequence[str]) -> Iterator[tuple[str, ...]]:
    spoken = list(map(normalize_word, texts))
    return zip(*(spoken[skipped:] for skipped in range(_PHRASE_WORDS)), strict=False)


def _phrase_starts(episode: Episode) -> dict[tuple[str, ...], float]:
    """Return when each phrase that is said only once starts."""
    starts = defaultdict(list)
    for phrase, word in zip(_phrases([word.text for word in episode.words]), episode.words, strict=False):
        starts[phrase].append(word.start)
    return {phrase: times[0] for phrase, times in starts.items() if len(times) == 1}


def _shift_of(words: Sequence[Record], phrase_starts: dict[tuple[str, ...], float]) -> float | None:
    pairs = zip(_phrases([word["text"] for word in words]), words, strict=False)
    shifts = [phrase_starts[phrase] - word["start"] for phrase, word in pairs if phrase in phrase_starts]
    if not shifts:
        return None
    return median(shifts) if abs(median(shifts)) > _MIN_SHIFT_S else 0.0


def _moved(clip: Record, shift: float | None, duration: float) -> Record:
    seconds = min(shift or 0.0, duration - clip["end"]) if shift is None else shift

    def moved(span: Record) -> Record:
        return {**span, **{edge: round(min(max(span[edge] + seconds, 0), duration), 3) for edge in ("start", "end")}}

    inner = {name: list(map(moved, clip[name])) for name in ("words", "cuts") if clip.get(name)}
    return {**moved(clip), **inner, "dropped": bool(clip.get("dropped")) or shift is None}


def _attached(
    corrections: Sequence[Record], shifts: dict[tuple[float, float], float], episode: Episode
) -> Iterator[Record]:
    """`shifts` says how far each stretch has moved. Nothing tells where a word outside them all has gone."""
    starts = [word.start for word in episode.words]
    for correction in corrections:
        middle = (correction["start"] + correction["end"]) / 2
        shift = next((shift for (start, end), shift in shifts.items() if start <= middle <= end), None)
        if shift is not None:
            word = episode.words[max(bisect_right(starts, middle + shift) - 1, 0)]
            if word.start <= middle + shift <= word.end:
                yield {**correction, "start": word.start, "end": word.end}
