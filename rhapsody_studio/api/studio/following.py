"""Carrying edits over to a new analysis of their episode, whose words may have other times."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby
from operator import eq
from statistics import median
from typing import TypeAlias

from rhapsody_dataset import Episode, Word
from rhapsody_dataset.words import normalize_word
from rhapsody_studio.api.studio.history import History, Record
from rhapsody_studio.show.glossary import apply_glossary

_PHRASE_WORDS = 5
# Two transcripts of one cut put a word this far apart.
_MIN_SHIFT_S = 0.25
# Between two words of one name.
_MAX_GAP_S = 0.25
# Words that are timed only by their cue move within it, once there is a recording to time them by.
_MAX_DRIFT_S = 3.0

_Shifts: TypeAlias = dict[tuple[float, float], float]
"""How far each stretch has moved, by its earlier start and end."""


def follow(history: History, episode: Episode, *, is_new_cut: bool) -> None:
    """Move every step's corrections onto the episode's words and, in a new cut of it, its clips along with theirs.

    A clip whose words the new cut lacks is dropped, and can be restored. Clips take the episode's new speakers.
    """
    shifts: _Shifts = {(0.0, episode.duration): 0.0}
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
        placed = (
            _placed(each, history.heard.get(_times(each)), shifts, episode) for each in part.get("corrections", [])
        )
        history.parts[key] = {**part, "corrections": _attached(filter(None, placed), episode)}
    history.heard = {}
    for key in {step.transcript for step in history.steps}:
        note_heard(history, history.parts[key], episode)
    # Steps share clips, and the names that count are those in force.
    step_of = {key: step for step in (*history.steps, history.steps[history.position]) for key in step.clips}
    for key, step in step_of.items():
        names = history.parts[step.transcript].get("speakers", {})
        history.parts[key] = _with_speakers(history.parts[key], names, episode)


def note_heard(history: History, edits: Record, episode: Episode) -> None:
    """Keep the words that some edits' corrections replace, by which `follow` finds them in a later analysis."""
    for correction in edits.get("corrections", []):
        at = _index_at(episode, _middle(correction))
        if _times(episode.words[at]._asdict()) == _times(correction):
            history.heard[_times(correction)] = _in_context(episode, at)


def follow_glossary(history: History, glossary: Mapping[str, Sequence[str]]) -> None:
    """Spell the names in every step's clips as a new analysis does. What the user has corrected stays."""
    corrected = {
        (word["start"], word["end"])
        for step in history.steps
        for word in history.parts[step.transcript].get("corrections", [])
    }

    def is_corrected(word: Record) -> bool:
        return not word["text"] or any(start < _middle(word) < end for start, end in corrected)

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


def _with_speakers(clip: Record, names: Mapping[str, str], episode: Episode) -> Record:
    """A label that the episode no longer has gives way to the one that it has there. A name of the user's stays."""
    lasting = {word.speaker for word in episode.words} | set(names.values())

    def spoken(word: Record) -> Record:
        if word.get("speaker") in lasting:
            return word
        label = _word_at(episode, _middle(word)).speaker
        return {**word, "speaker": names.get(label, label)} if label else word

    return {**clip, "words": list(map(spoken, clip["words"]))} if clip.get("words") else clip


def _attached(corrections: Iterable[Record], episode: Episode) -> list[Record]:
    """Put corrections on the episode's words. The glossary may have joined those words since, or parted them."""
    runs: list[list[Record]] = []
    for correction in sorted(corrections, key=_middle):
        if not runs or correction["start"] - runs[-1][-1]["end"] > _MAX_GAP_S:
            runs.append([])
        runs[-1].append(correction)
    by_word: dict[Word, list[Record]] = defaultdict(list)
    for correction in chain.from_iterable(run for run in runs if not _is_respelt(run, episode)):
        word = _word_at(episode, _middle(correction))
        if word.start <= _middle(correction) <= word.end:
            by_word[word].append(correction)
    return [
        {**own[0], "text": " ".join(_texts(own)), "start": word.start, "end": word.end} for word, own in by_word.items()
    ]


def _placed(correction: Record, heard: Sequence[str] | None, shifts: _Shifts, episode: Episode) -> Record | None:
    """Move a correction to the word that it replaced, near where the nearest stretch has gone.

    Where that word is not found, only a correction within the stretch can go by its time.
    """
    middle = _middle(correction)
    distances = {(start, end): max(start - middle, middle - end, 0) for start, end in shifts}
    nearest = min(distances, key=distances.__getitem__, default=None)
    shift = shifts[nearest] if nearest else 0.0
    if heard and (word := _word_like(heard, middle + shift, episode)):
        return {**correction, "start": word.start, "end": word.end}
    if nearest is None or distances[nearest]:
        return None
    return {**correction, "start": correction["start"] + shift, "end": correction["end"] + shift}


def _word_like(heard: Sequence[str], seconds: float, episode: Episode) -> Word | None:
    """Return the word nearest to a time that is the middle one of three, and has one of the others beside it."""
    near = range(_index_at(episode, seconds - _MAX_DRIFT_S), _index_at(episode, seconds + _MAX_DRIFT_S) + 1)
    matches = ((at, list(map(eq, heard, _in_context(episode, at)))) for at in near)
    alike = (episode.words[at] for at, (before, own, after) in matches if own and (before or after))
    return min(alike, key=lambda word: abs((word.start + word.end) / 2 - seconds), default=None)


def _in_context(episode: Episode, index: int) -> tuple[str, str, str]:
    def said(at: int) -> str:
        return normalize_word(episode.words[at].text) if 0 <= at < len(episode.words) else ""

    return said(index - 1), said(index), said(index + 1)


def _is_respelt(run: Sequence[Record], episode: Episode) -> bool:
    """Whether the episode now says what some neighbouring corrections do, in more or fewer words than they replaced."""
    first = bisect_left(episode.words, run[0]["start"], key=lambda word: (word.start + word.end) / 2)
    stop = bisect_right(episode.words, run[-1]["end"], key=lambda word: (word.start + word.end) / 2)
    said = [normalize_word(word.text) for word in episode.words[first:stop]]
    return len(said) != len(run) and said == list(map(normalize_word, _texts(run)))


def _texts(words: Sequence[Record]) -> list[str]:
    return [text for word in words for text in word["text"].split()]


def _middle(word: Record) -> float:
    return (word["start"] + word["end"]) / 2


def _times(word: Record) -> str:
    return f"{word['start']:.3f} {word['end']:.3f}"


def _word_at(episode: Episode, seconds: float) -> Word:
    return episode.words[_index_at(episode, seconds)]


def _index_at(episode: Episode, seconds: float) -> int:
    """Return that of the word that is being spoken, or was last."""
    return max(bisect_right(episode.words, seconds, key=lambda word: word.start) - 1, 0)
