"""Timing known words against the sound, closely enough to cut between them: CTC forced alignment.

A recognizer's bounds are most of a syllable off, and between a transcript's timestamps they are only estimates.
"""

import unicodedata
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from rhapsody_dataset import Word
from rhapsody_studio.clips.acoustics import BLANK, FIRST_LETTER, SYMBOLS, WORD_GAP, Acoustics, Frames
from rhapsody_studio.clips.selection import Span
from rhapsody_studio.text.vectors import runs

# How far from its given time a word is looked for.
_MEASURED_REACH_S, _ESTIMATED_REACH_S = 0.6, 4.0
_RUN_WORDS, _CONTEXT_WORDS = 60, 4
_MAX_WINDOW_S = 180
# Two more columns: what lies between words, which may be speech that the transcript lacks; and any letter at all.
_BETWEEN, _ANY_LETTER = len(SYMBOLS), len(SYMBOLS) + 1
_UNWRITTEN_LETTER_COST, _ANY_LETTER_COST, _MAX_COST = 3.0, 0.5, 10.0
_LETTERS_PER_DIGIT = 3
# The mean probability of their letters, under which words were not found, and keep their times.
_MIN_RUN_PROBABILITY = 0.4
# In frames. The model marks a word's first letter just after the sound starts, and its last well before that ends.
_ONSET_LAG, _MAX_ONSET, _MAX_TAIL = 1, 12, 15


class _Found(NamedTuple):
    """The frames from a word's first letter to its last, and the mean probability of its letters."""

    first: int
    stop: int
    probability: float


class Alignment:
    """Words that are to be timed. `windows` says which sound that takes, and `words` does it.

    Args:
        words: In order.
        word_timed: Whether their times were measured, and so are near.
        wanted: The places of those to time. By default, all.
    """

    def __init__(self, words: Sequence[Word], word_timed: bool, wanted: Collection[int] | None = None) -> None:
        self._words = words
        self._reach = _MEASURED_REACH_S if word_timed else _ESTIMATED_REACH_S
        is_wanted = np.array([wanted is None or at in wanted for at in range(len(words))], bool)
        self._runs = [run for run in _short_runs(is_wanted) if self._window(run).length <= _MAX_WINDOW_S]

    @property
    def windows(self) -> list[Span]:
        """The stretches of the recording that must be measured."""
        return [self._window(run) for run in self._runs]

    def words(self, acoustics: Acoustics) -> tuple[list[Word], set[int]]:
        """Return all the words, still in order, and the places of those that were found in the sound."""
        words, timed = list(self._words), set[int]()
        for run in self._runs:
            context, frames = self._context(run), acoustics.frames(self._window(run))
            found = _forced(frames.symbols, [self._words[at].text for at in context])
            if found and np.mean([each.probability for each in found]) >= _MIN_RUN_PROBABILITY:
                for at, (first, stop) in zip(context, _sounds(found, frames), strict=True):
                    if at in run:
                        words[at] = words[at]._replace(start=frames.time(first), end=frames.time(stop))
                timed.update(run)
        starts = list(accumulate((word.start for word in words), max))
        ends = (min(word.end, after) for word, after in zip(words, [*starts[1:], np.inf], strict=False))
        ordered = zip(words, starts, ends, strict=True)
        return [word._replace(start=start, end=max(start, end)) for word, start, end in ordered], timed

    def _context(self, run: range) -> range:
        return range(max(run.start - _CONTEXT_WORDS, 0), min(run.stop + _CONTEXT_WORDS, len(self._words)))

    def _window(self, run: range) -> Span:
        context = self._context(run)
        return Span(self._words[context[0]].start - self._reach, self._words[context[-1]].end + self._reach)


def _short_runs(is_wanted: np.ndarray) -> Iterator[range]:
    for first, stop in runs(is_wanted):
        yield from (range(start, min(start + _RUN_WORDS, stop)) for start in range(first, stop, _RUN_WORDS))


def _spelling(text: str) -> list[int]:
    """Return a word's columns. How a number or a sign is said is not known, so any letters may stand for it."""
    columns = []
    for character in unicodedata.normalize("NFKD", text).upper().replace("’", "'").strip("'"):
        if character in SYMBOLS[FIRST_LETTER:]:
            columns.append(SYMBOLS.index(character))
        elif character.isalnum() or character in "$£€%&+@":
            columns += [_ANY_LETTER] * _LETTERS_PER_DIGIT
    return columns or [_ANY_LETTER]


def _forced(symbols: np.ndarray, texts: Sequence[str]) -> list[_Found]:
    """Return where each word is on the likeliest path through them all, or nothing if they cannot fit."""
    columns, owners = [_BETWEEN], [-1]
    for number, text in enumerate(texts):
        letters = [column for letter in _spelling(text) for column in (BLANK, letter)][1:]
        columns += [*letters, _BETWEEN]
        owners += [*[number] * len(letters), -1]
    likeliest = symbols[:, FIRST_LETTER:].max(1)
    between = np.maximum(np.logaddexp(symbols[:, BLANK], symbols[:, WORD_GAP]), likeliest - _UNWRITTEN_LETTER_COST)
    any_letter = np.maximum(likeliest, symbols[:, WORD_GAP]) - _ANY_LETTER_COST
    scores = np.column_stack([symbols, between, any_letter]).clip(min=-_MAX_COST)
    states = _viterbi(scores, np.array(columns))
    if states is None:
        return []
    path_columns, path_owners = np.array(columns)[states], np.array(owners)[states]
    spoken = (np.flatnonzero((path_owners == number) & (path_columns != BLANK)) for number in range(len(texts)))
    return [_Found(at[0], at[-1] + 1, np.exp(scores[at, path_columns[at]]).mean()) for at in spoken]


def _viterbi(scores: np.ndarray, columns: np.ndarray) -> np.ndarray | None:
    """Return each frame's state, from the first state to the last. Only a blank may be passed over."""
    skip_cost = np.where(columns[1:-1] == BLANK, 0, np.inf)
    best = np.where(np.arange(len(columns)) == 0, 0, -np.inf)
    steps = np.zeros((len(scores), len(columns)), np.int8)
    ways = np.full((3, len(columns)), -np.inf)
    for frame, row in enumerate(scores):
        ways[0], ways[1, 1:], ways[2, 2:] = best, best[:-1], best[:-2] - skip_cost
        steps[frame], best = ways.argmax(0), ways.max(0) + row[columns]
    if best[-1] == -np.inf:
        return None
    states = [len(columns) - 1]
    for step in steps[:0:-1]:
        states.append(states[-1] - int(step[states[-1]]))
    return np.array(states[::-1])


def _sounds(found: Sequence[_Found], frames: Frames) -> Iterator[tuple[int, int]]:
    """Yield each word's frames, widened from its letters to the pause or the word on either side."""
    is_pause, has_letter = frames.levels < frames.pause_level, frames.has_letter
    is_word_gap = frames.symbols.argmax(1) == WORD_GAP
    starts = []
    for each, earliest in zip(found, [0, *(each.stop for each in found)], strict=False):
        first = max(each.first - _ONSET_LAG, earliest)
        onset = slice(max(first - _MAX_ONSET, earliest), first)
        pauses = onset.start + np.flatnonzero(is_pause[onset])
        is_own_sound = len(pauses) and not (has_letter | is_word_gap)[pauses[-1] + 1 : first].any()
        starts.append(int(pauses[-1]) + 1 if is_own_sound else first)
    for each, first, latest in zip(found, starts, [*starts[1:], len(is_pause)], strict=True):
        # A letter after a word gap starts something that the transcript lacks.
        gap = slice(each.stop, latest)
        unwritten = np.flatnonzero(has_letter[gap] & np.logical_or.accumulate(is_word_gap[gap]))
        limit = each.stop + int(unwritten[0]) - _ONSET_LAG if len(unwritten) else latest
        tail = min(each.stop + _MAX_TAIL, limit)
        # A stop consonant is silent for a moment, and then released. So a word ends with the last sound in reach,
        # unless that goes on: then it is another sound, and the word ended at the pause before it.
        ends = [each.stop + stop for _, stop in runs(~is_pause[each.stop : tail])]
        if ends and ends[-1] == tail < latest and not is_pause[tail] and is_pause[each.stop : tail].any():
            ends.pop()
        yield first, ends[-1] if ends else each.stop
