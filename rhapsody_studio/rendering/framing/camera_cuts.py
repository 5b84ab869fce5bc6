"""Where the picture cuts from one shot to another."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

# In levels of grey, as the mean over a thumbnail.
_MIN_CHANGE = 3.0
_TIMES_THE_USUAL = 3.0
_NEIGHBOURS = 8
_MAX_HELD_CHANGE = 0.05


def shot_numbers(thumbnails: np.ndarray) -> np.ndarray:
    """Return which shot each of frames × height × width is in, from 0.

    A cut is a change that stands out from those around it, as movement does not. The largest two of those are passed
    over, since they may be cuts too. A picture that has stalled for a moment makes up all that movement at once.
    """
    changes = np.abs(np.diff(thumbnails.astype(np.int16), axis=0)).mean(axis=(1, 2))
    if not len(changes):
        return np.zeros(len(thumbnails), int)
    around = sliding_window_view(np.pad(changes, _NEIGHBOURS), 2 * _NEIGHBOURS + 1)
    usual = np.sort(np.delete(around, _NEIGHBOURS, axis=1), axis=1)[:, -3]
    is_cut = (changes >= _MIN_CHANGE) & (changes >= np.maximum(_TIMES_THE_USUAL, _frames_made_up(changes)) * usual)
    return np.concatenate([[0], np.cumsum(is_cut)])


def _frames_made_up(changes: np.ndarray) -> np.ndarray:
    """Return how many frames' movement each change may hold. What is held for long is a still, and no stall."""
    counts = np.ones(len(changes), int)
    moves = np.flatnonzero(changes > _MAX_HELD_CHANGE)
    counts[moves[1:]] = np.diff(moves)
    return np.where(counts <= _NEIGHBOURS, counts, 1)


def runs(values: np.ndarray) -> list[range]:
    """Return the stretches over which consecutive values, or rows, are equal."""
    differs = (values[1:] != values[:-1]).any(axis=tuple(range(1, values.ndim)))
    starts = [0, *(np.flatnonzero(differs) + 1).tolist()]
    return [range(start, stop) for start, stop in zip(starts, [*starts[1:], len(values)], strict=True) if stop > start]
