"""A passage's words and word pairs, hashed for the linear model."""

import zlib
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np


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
