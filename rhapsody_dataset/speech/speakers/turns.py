"""Where the words let a turn change: likeliest between sentences, and least likely within a phrase."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rhapsody_dataset.episode import Word
from rhapsody_dataset.speech.speakers.encoder import WINDOW_S
from rhapsody_dataset.words import normalize_word

_SENTENCE_MARKS = tuple(".?!…。？！")
_CLAUSE_MARKS = tuple(",;:-–—，、")
_CLOSERS = "\"”’')]"
_LONG_PAUSE_S, _SHORT_PAUSE_S = 0.5, 0.2
# What a change of speaker costs at each kind of place, in the units of `likeliest_speakers`.
_AT_SENTENCE, _AT_CLAUSE, _WITHIN_PHRASE = 0.2, 0.4, 1.5
_MIN_PHRASE_S, _MAX_PHRASE_S = 1.5, 4.8
_MIN_WORD_S = 0.05
_RUN_WORDS = 4


class Pieces(NamedTuple):
    """The words in runs that are about as long as the encoder's window. Each field has a value for each piece."""

    firsts: np.ndarray
    """The index of its first word."""
    seconds: np.ndarray
    """How long its words last."""
    phrases: np.ndarray
    """The number of its phrase: a few seconds that one person is likely to have said."""
    windows: np.ndarray
    """The start and end of the sound that stands for it, which lies within its phrase."""
    change_costs: np.ndarray
    """Of a change of speaker before it."""
    lengths: np.ndarray
    """How many words it has."""
    originals: np.ndarray
    """The first piece in which a run of its words was said. Mostly that is itself."""

    def by_word(self, values: np.ndarray) -> np.ndarray:
        """Repeat each piece's value for each of its words."""
        return np.repeat(values, self.lengths, axis=0)


def word_seconds(words: Sequence[Word]) -> np.ndarray:
    """Return how much each word counts for: its length, but something, and no more than a window."""
    return np.clip([word.end - word.start for word in words], _MIN_WORD_S, WINDOW_S)


def change_costs(words: Sequence[Word]) -> np.ndarray:
    """Return, for each word, the cost of a change of speaker before it."""
    return np.array([_AT_SENTENCE, *(_change_cost(word, following) for word, following in pairwise(words))])


def _change_cost(word: Word, following: Word) -> float:
    text, pause = word.text.rstrip(_CLOSERS), following.start - word.end
    if text.endswith(_SENTENCE_MARKS) or pause > _LONG_PAUSE_S:
        return _AT_SENTENCE
    return _AT_CLAUSE if text.endswith(_CLAUSE_MARKS) or pause > _SHORT_PAUSE_S else _WITHIN_PHRASE


def split_pieces(words: Sequence[Word]) -> Pieces:
    """Cut the words into phrases, and each of those into even pieces."""
    costs = change_costs(words)
    middles = np.array([(word.start + word.end) / 2 for word in words])
    firsts, phrases, windows = [], [], []
    for phrase, (first, stop) in enumerate(pairwise([*_phrase_firsts(words, costs), len(words)])):
        start, end = words[first].start, words[stop - 1].end
        count = max(1, math.ceil((end - start) / WINDOW_S))
        borders = first + np.searchsorted(middles[first:stop], np.linspace(start, end, count + 1)[1:-1])
        for piece_first, piece_stop in pairwise(sorted({first, *borders.tolist(), stop})):
            middle = (words[piece_first].start + words[piece_stop - 1].end) / 2
            window_start = max(start, min(middle - WINDOW_S / 2, end - WINDOW_S))
            firsts.append(piece_first)
            phrases.append(phrase)
            windows.append((window_start, min(window_start + WINDOW_S, end)))
    seconds = np.add.reduceat(word_seconds(words), firsts)
    lengths = np.diff([*firsts, len(words)])
    originals = _originals(words, firsts, lengths)
    return Pieces(np.array(firsts), seconds, np.array(phrases), np.array(windows), costs[firsts], lengths, originals)


def _originals(words: Sequence[Word], firsts: Sequence[int], lengths: np.ndarray) -> np.ndarray:
    texts = [normalize_word(word.text) for word in words]
    first_said: dict[str, int] = {}
    originals = []
    for piece, (first, length) in enumerate(zip(firsts, lengths, strict=True)):
        runs = (" ".join(texts[at : at + _RUN_WORDS]) for at in range(first, first + length))
        earlier = [first_said.setdefault(run, piece) for run in runs]
        originals.append(earlier[len(earlier) // 2])
    return np.array(originals)


def _phrase_firsts(words: Sequence[Word], costs: np.ndarray) -> list[int]:
    firsts = [0]
    for at in range(1, len(words)):
        so_far = words[at - 1].end - words[firsts[-1]].start
        is_full = words[at].end - words[firsts[-1]].start > _MAX_PHRASE_S
        if costs[at] == _AT_SENTENCE or (costs[at] == _AT_CLAUSE and so_far > _MIN_PHRASE_S) or is_full:
            firsts.append(at)
    return firsts


def likeliest_speakers(scores: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """Return the speaker of each step that gives the highest sum of scores, less the costs of changing (Viterbi).

    Args:
        scores: Steps × speakers. A second of clear speech favours its speaker by about 2.
        costs: Of a change before each step.
    """
    totals = scores[0].astype(float)
    leaders = np.zeros(len(scores), int)
    changed = np.zeros(scores.shape, bool)
    for step in range(1, len(scores)):
        leaders[step] = totals.argmax()
        by_changing = totals[leaders[step]] - costs[step]
        changed[step] = totals < by_changing
        totals = np.maximum(totals, by_changing) + scores[step]
    speakers = np.empty(len(scores), int)
    speaker = int(totals.argmax())
    for step in reversed(range(len(scores))):
        speakers[step] = speaker
        if changed[step, speaker]:
            speaker = leaders[step]
    return speakers
