"""What a shot has besides faces: the tiles of a split screen, and the lettering of a slide."""

import cv2
import numpy as np

from rhapsody_studio.rendering.framing.faces import Face
from rhapsody_studio.rendering.geometry import Rect

# A tile's border is a step of this many levels of grey, dead straight, along this share of its length.
_BORDER_LEVELS, _BORDER_SHARE = 8, 0.75
_BORDER_PIXELS = 3
# More lines than this, further apart than that many pixels, are slats, blinds or shelves.
_MAX_BORDERS, _BORDER_GAP = 8, 8

_GROUND_LEVELS, _INK_LEVELS = 6, 48
_MIN_GROUND_SHARE = 0.4
_MIN_MARKS = 12


def tile_around(frame: np.ndarray, face: Face) -> Rect:
    """Return the part of a grey frame that is this face's own picture, without other tiles or black bars."""
    left, top, right, bottom = 0, 0, frame.shape[1], frame.shape[0]
    for _ in range(2):  # a row's borders may show only within its column, and the reverse
        top, bottom = _between_borders(frame[:, left:right].T, face.y, face.x - left, face.size)
        left, right = _between_borders(frame[top:bottom], face.x, face.y - top, face.size)
    return Rect.between(left, top, right, bottom)


def _between_borders(band: np.ndarray, centre: float, row: float, size: float) -> tuple[int, int]:
    """Return the columns just inside the upright borders that are nearest to a face, or else the band's ends."""
    levels = band.astype(np.int16)
    is_step = np.abs(levels[:, 2:] - levels[:, :-2]) >= _BORDER_LEVELS
    # A shelf or a door frame that passes behind the head is no border.
    beside_face = is_step[max(0, int(row - size / 3)) : int(row + size / 3) + 1]
    borders = np.flatnonzero((is_step.mean(axis=0) >= _BORDER_SHARE) & (beside_face.mean(axis=0) >= 0.5)) + 1
    if np.sum(np.diff(borders) > _BORDER_GAP) >= _MAX_BORDERS:
        return 0, band.shape[1]
    before, after = borders[borders < centre - size / 2], borders[borders > centre + size / 2]
    return (
        int(before[-1]) + _BORDER_PIXELS if len(before) else 0,
        int(after[0]) - _BORDER_PIXELS if len(after) else band.shape[1],
    )


def is_slide(frame: np.ndarray) -> bool:
    """Whether a grey frame is mostly one flat ground, with many letters or words that stand free on it."""
    counts = np.bincount(frame[::4, ::4].ravel(), minlength=256)
    ground = int(np.convolve(counts, np.ones(_GROUND_LEVELS), "same").argmax())
    contrast = np.abs(frame.astype(np.int16) - ground)
    is_ground = contrast <= _GROUND_LEVELS
    if is_ground.mean() < _MIN_GROUND_SHARE:
        return False
    # A photograph on the ground is one large shape, however many details it has.
    _, labels, shapes, _ = cv2.connectedComponentsWithStats((contrast > 2 * _GROUND_LEVELS).astype(np.uint8))
    heights = shapes[np.unique(labels[contrast >= _INK_LEVELS]), cv2.CC_STAT_HEIGHT]
    return bool(np.sum((heights >= 6) & (heights <= min(frame.shape) / 8)) >= _MIN_MARKS)
