"""Where a passage lies in its episode and in its chapter."""

from collections.abc import Sequence

import numpy as np

from .passages import SEGMENTS

PLACES = 5
CHAPTER_CUES = 3
_QUARTERS = 4
CHAPTER_MARKS = 3 * _QUARTERS


def place_cues(count: int) -> np.ndarray:
    """Return passages × PLACES values."""
    share = (np.arange(count) + 0.5) / count
    edges = [2 * share - 1, np.exp(-share * 30), np.exp(-share * 8), np.exp((share - 1) * 30), np.exp((share - 1) * 8)]
    return np.column_stack(edges).astype(np.float32)


def chapter_cues(count: int, duration: float, starts: Sequence[float]) -> np.ndarray:
    """Return passages × CHAPTER_CUES values. People jump to a chapter, and then drift away from it."""
    step = duration / count
    since = step * np.arange(1, count + 1)[:, None] - np.array(starts)
    since = np.where(since > 0, since, np.inf).min(1, initial=np.inf)
    cues = np.column_stack([3.0 * (since <= step), 2 * np.exp(-since / 60), 2 * np.exp(-since / 240)])
    return (cues - cues.mean(0)).astype(np.float32)


def chapter_marks(duration: float, starts: Sequence[float]) -> np.ndarray:
    """Return segments × CHAPTER_MARKS: the chapters that start in each quarter of a segment and of its neighbours.

    Passages blur where in a segment a chapter starts, which decides the segment that gets its jumps.
    """
    quarters = np.histogram(starts, SEGMENTS * _QUARTERS, (0, duration))[0].clip(max=1)
    marks = np.lib.stride_tricks.sliding_window_view(np.pad(quarters, _QUARTERS), CHAPTER_MARKS)[::_QUARTERS]
    return (marks - marks.mean(0)).astype(np.float32)
