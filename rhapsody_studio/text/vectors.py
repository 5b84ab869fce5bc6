"""Arithmetic on arrays and rows of vectors, for clips and chapters."""

import numpy as np


def running_sums(values: np.ndarray) -> np.ndarray:
    """Return sums whose difference at `stop` and `first` is the sum of the rows between."""
    return np.concatenate([np.zeros_like(values[:1]), values.cumsum(0)])


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale each vector, along the last axis, to length 1."""
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-6)


def log_odds(probabilities: np.ndarray) -> np.ndarray:
    """Return the log of the odds, which stays within about 5 of 0 however sure a model is."""
    return np.log((probabilities + 0.005) / (1.005 - probabilities))


def runs(is_set: np.ndarray) -> list[tuple[int, int]]:
    """Return where each run of true values starts and stops."""
    edges = np.flatnonzero(np.diff(is_set, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))
