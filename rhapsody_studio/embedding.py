"""Sentence embeddings for clips, summaries and search, which ask for the same sentences in turn."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np


def embed(texts: Sequence[str]) -> np.ndarray:
    """Return a unit vector for each text. The result is shared, so do not change it."""
    return _embedded(tuple(texts))


@lru_cache(maxsize=64)
def _embedded(texts: tuple[str, ...]) -> np.ndarray:
    # This import brings in torch, which bad input need not wait for.
    from rhapsody_model.models.sentence_encoder import shared_encoder

    return shared_encoder().encode(texts)
