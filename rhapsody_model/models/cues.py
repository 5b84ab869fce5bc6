"""Cheap signs, for each passage, of what listeners come back to. Each is relative to its own episode."""

import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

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
CUES = 5 + len(_WORD_KINDS) + len(_TOPIC_REACHES) + 4
CHAPTER_PLACES = 3
PLACES = 5 + CHAPTER_PLACES


def speech_cues(passages: Sequence[Sequence[str]], vectors: np.ndarray) -> np.ndarray:
    """Return passages × CUES standard scores: pace, kinds of words, shifts of topic and novelty."""
    columns = np.column_stack([np.array(list(_word_cues(passages))), *_topic_cues(vectors)])
    # The floor keeps a cue that hardly varies in a short episode from being blown up.
    return ((columns - columns.mean(0)) / (columns.std(0) + 0.01)).clip(-4, 4).astype(np.float32)


def _word_cues(passages: Sequence[Sequence[str]]) -> Iterator[list[float]]:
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


def _topic_cues(vectors: np.ndarray) -> Iterator[np.ndarray]:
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


def centre(vectors: np.ndarray) -> np.ndarray:
    """Take away the episode's subject, leaving what sets each passage apart. Silent passages stay zero."""
    spoken = vectors.any(1, keepdims=True)
    return (vectors - vectors.sum(0) / max(int(spoken.sum()), 1)) * spoken


def place_cues(count: int, duration: float, chapter_starts: Sequence[float]) -> np.ndarray:
    """Return passages × PLACES values: where each lies in the episode and, in the last three, in its chapter."""
    share = (np.arange(count) + 0.5) / count
    times, step = share * duration, duration / count
    edges = [2 * share - 1, np.exp(-share * 30), np.exp(-share * 8), np.exp((share - 1) * 30), np.exp((share - 1) * 8)]
    chapters = np.zeros((CHAPTER_PLACES, count))
    if starts := [start for start in chapter_starts if step < start < duration]:
        # People jump to a chapter, and then drift away from it.
        since = (times[:, None] + step / 2 - np.array(starts)).clip(min=-1)
        since = np.where(since > 0, since, np.inf).min(1)
        chapters = np.array([3.0 * (since <= step), 2 * np.exp(-since / 60), 2 * np.exp(-since / 240)])
        chapters -= chapters.mean(1, keepdims=True)
    return np.column_stack([*edges, *chapters]).astype(np.float32)


def hashed_terms(passages: Sequence[Sequence[str]], buckets: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the buckets of each passage's words and word pairs, and their weights, as passages × terms, padded with 0.

    A term weighs more the fewer of the episode's passages hold it.
    """
    terms = [{*words, *map(" ".join, pairwise(words))} for words in passages]
    spread = Counter(term for held in terms for term in held)
    ids = np.zeros((len(terms), max(1, *map(len, terms))), np.int32)
    weights = np.zeros(ids.shape, np.float32)
    for at, held in enumerate(map(sorted, terms)):
        ids[at, : len(held)] = [zlib.crc32(term.encode()) % buckets for term in held]
        weights[at, : len(held)] = [spread[term] for term in held]
    rarity = np.log1p(1 / (weights / len(terms) + 0.02)) * (weights > 0)
    return ids, (rarity / (np.linalg.norm(rarity, axis=1, keepdims=True) + 1e-6)).astype(np.float32)
