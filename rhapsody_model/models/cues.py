"""Cheap signs, for each passage, of what listeners come back to. Each is a standard score within its own episode."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from .passages import TimedWord, plain

_WORD_KINDS = [
    frozenset(words.split())
    for words in (
        "you your youve youre",
        "i im my me ive",
        "we were our lets us",
        "what why how who whats when",
        "yeah yes right okay sure no oh well",
        "so now next today first",
        "and but because that which",
        "it this that these they its thats",
        "was had said did went",
    )
]
_TOPIC_REACHES = (1, 2, 4, 8, 20)
_PACE_STEPS = 5
WORD_CUES = 9 + len(_WORD_KINDS)
TOPIC_CUES = len(_TOPIC_REACHES) + 12
PACE_CUES = 6


def word_cues(passages: Sequence[Sequence[str]]) -> np.ndarray:
    """Return passages × WORD_CUES: how many words there are, of which kinds, and how new to the episode."""
    # Any episode has fewer new words as it goes on. What counts is the departure from that.
    novelty = np.array(list(_vocabulary(passages)))
    trend = np.column_stack([np.ones(len(passages)), np.log1p(np.arange(len(passages)))])
    novelty -= trend @ np.linalg.lstsq(trend, novelty)[0]
    return np.hstack([_standard(np.array(list(_word_rates(passages)))), _standard(novelty, floor=0.002)])


def _word_rates(passages: Sequence[Sequence[str]]) -> Iterator[list[float]]:
    last_heard: dict[str, int] = {}
    for at, words in enumerate(passages):
        count = len(words) + 5
        fresh = sum(len(word) > 4 and at - last_heard.get(word, -99) > 20 for word in words)
        last_heard.update(dict.fromkeys(words, at))
        yield [
            np.log(count),
            sum(map(len, words)) / count,
            fresh / count,
            sum(word[0].isdigit() for word in words) / count,
            sum(a == b for a, b in pairwise(words)) / count,
            *(sum(word in kind for word in words) / count for kind in _WORD_KINDS),
        ]


def _vocabulary(passages: Sequence[Sequence[str]]) -> Iterator[np.ndarray]:
    totals = Counter(word for words in passages for word in words)
    heard: set[str] = set()
    for words in passages:
        first = sum(word not in heard for word in words)
        only = sum(totals[word] == 1 for word in words)
        symbols = sum(len(word) == 1 and word not in "ai" for word in words)
        heard.update(words)
        yield np.array([first, only, symbols, len(set(words))]) / (len(words) + 5)


def topic_cues(vectors: np.ndarray) -> np.ndarray:
    """Return passages × TOPIC_CUES: where the subject shifts, and where else in the episode it comes up."""
    shifts, echoes = np.column_stack(list(_shifts(vectors))), np.column_stack(list(_echoes(centre(vectors))))
    return np.hstack([_standard(shifts), _standard(echoes, floor=0.001)])


def _shifts(vectors: np.ndarray) -> Iterator[np.ndarray]:
    def cosine(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return (a * b).sum(-1) / (np.linalg.norm(a, axis=-1) * np.linalg.norm(b, axis=-1) + 1e-6)

    centred = centre(vectors)
    sums = np.concatenate([np.zeros_like(centred[:1]), centred.cumsum(0)])
    at = np.arange(len(vectors))

    def stretch(first: np.ndarray, stop: np.ndarray) -> np.ndarray:
        return sums[stop.clip(0, len(at))] - sums[first.clip(0, len(at))]

    for reach in _TOPIC_REACHES:
        yield cosine(stretch(at - reach, at), stretch(at, at + reach))
    yield cosine(centred, stretch(at - 6, at))
    yield cosine(centred, stretch(at + 1, at + 7))
    yield cosine(centred, stretch(at + 1, at + 30)) - cosine(centred, stretch(at - 29, at))
    yield cosine(vectors, vectors.mean(0))


def _echoes(centred: np.ndarray) -> Iterator[np.ndarray]:
    lengths = np.linalg.norm(centred, axis=1)
    units = centred / (lengths[:, None] + 1e-6)
    alike = units @ units.T
    earlier, later = np.tril(alike, -9), np.triu(alike, 9)
    yield earlier.max(1)
    yield later.max(1)
    yield np.sort(earlier + later)[:, -10:].mean(1)
    yield np.square(alike).mean(1)
    yield np.triu(np.tril(alike, 3), -3).sum(1)
    yield alike[:, :8].mean(1)
    yield alike[:, -8:].mean(1)
    yield lengths


def pace_cues(words: Sequence[TimedWord], duration: float, count: int) -> np.ndarray:
    """Return passages × PACE_CUES: speech rate and pauses.

    Letters are counted in steps of about three seconds, which captions time as well as a recognizer does.
    """
    spoken = np.array([(len(letters) + 1, start, end) for text, start, end in words if (letters := plain(text))])
    if not len(spoken):
        return np.zeros((count, PACE_CUES), np.float32)
    totals = spoken[:, 0].cumsum()
    times = np.maximum.accumulate(spoken[:, 1:].ravel())
    steps = np.linspace(0, duration, count * _PACE_STEPS + 1)
    rates = np.diff(np.interp(steps, times, np.column_stack([totals - spoken[:, 0], totals]).ravel()))
    rates = (rates / (np.median(rates[rates > 0]) if rates.any() else 1)).reshape(count, _PACE_STEPS)
    columns = [rates.mean(1), rates.std(1), rates.min(1), rates.max(1), (rates < 0.5).mean(1), (rates < 0.1).mean(1)]
    return _standard(np.column_stack(columns), floor=0.02)


def centre(vectors: np.ndarray) -> np.ndarray:
    """Take away the episode's subject, leaving what sets each passage apart. Silent passages stay zero."""
    spoken = vectors.any(1, keepdims=True)
    return (vectors - vectors.sum(0) / max(int(spoken.sum()), 1)) * spoken


def _standard(columns: np.ndarray, floor: float = 0.01) -> np.ndarray:
    """The floor keeps a cue that hardly varies in a short episode from being blown up."""
    return ((columns - columns.mean(0)) / (columns.std(0) + floor)).clip(-4, 4).astype(np.float32)
