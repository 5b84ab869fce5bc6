"""Finding faces in one frame, with the cascades that OpenCV trains and ships.

A cascade alone misses a turned head and takes a collar for a face. So what a quick search finds is looked at closely in
six views, whose votes add up, and count for less where the colour is not that of skin.
"""

import copy
from collections.abc import Iterator
from importlib import resources
from typing import NamedTuple

import cv2
import numpy as np

from rhapsody_studio.rendering.framing.frames import Frame

MIN_FACE_PIXELS = 22
"""The cascades see nothing smaller."""

_CLOSE_PIXELS = 50
_TILT_DEGREES = 20
# Skin of every tone is redder than grey. Coloured light can hide that, so it is not required.
_MIN_SKIN_REDNESS, _WEIGHT_IF_NOT_SKIN = 131, 0.4
# A profile's window has the face towards its front, by this share of its size.
_PROFILE_OFFSET = 0.08


class Face(NamedTuple):
    """A square from the forehead to the chin, and about from ear to ear, by its centre and its side in pixels."""

    x: float
    y: float
    size: float

    def is_near(self, other: "Face") -> bool:
        """Whether the two are on the same head."""
        return max(abs(self.x - other.x), abs(self.y - other.y)) < 0.6 * max(self.size, other.size)


class Verdict(NamedTuple):
    """What a close look found."""

    face: Face
    votes: float
    """A vote is one window, among neighbouring places and sizes, that a cascade accepts."""


class FaceDetector:
    """A cascade keeps state while it works, so each thread needs a detector of its own."""

    def __init__(self) -> None:
        self._frontal, self._profile = _cascade("frontalface_alt2"), _cascade("profileface")
        self._second_opinion = _cascade("frontalface_alt")
        self._tilt = 0

    def tilted(self) -> Iterator["FaceDetector"]:
        """Yield a detector for heads that lean one way, and one for the other. They share this one's cascades."""
        for degrees in (-_TILT_DEGREES, _TILT_DEGREES):
            detector = copy.copy(self)
            detector._tilt = degrees
            yield detector

    def search(self, frame: Frame, smallest: float, largest: float) -> list[Face]:
        """Return all that may be a face of a size between these two, the likeliest first."""
        upright = _turned(frame.grey, self._tilt)
        found = list(_detect(self._frontal, upright, 1.2, smallest, largest))
        if not self._tilt:  # profiles take three quarters of the time
            for mirrored in (False, True):
                found += self._profiles(upright, 1.25, smallest, largest, mirrored=mirrored)
        return [_turned_back(face, upright, self._tilt) for _, face in sorted(found, reverse=True)]

    def examine(self, frame: Frame, guess: Face) -> Verdict:
        """Look closely around a guess: twice from the front, tilted both ways, and from both sides."""
        side = 2 * _CLOSE_PIXELS
        patch = _turned(close_up(frame.grey, guess, _CLOSE_PIXELS, side), self._tilt)
        sizes = (1.1, 0.75 * _CLOSE_PIXELS, 1.4 * _CLOSE_PIXELS)
        views = [list(self._profiles(patch, *sizes, mirrored=mirrored)) for mirrored in (False, True)]
        mirrored_view = _detect(self._second_opinion, cv2.flip(patch, 1), *sizes)
        views.append([(count, face._replace(x=side - face.x)) for count, face in mirrored_view])
        for degrees in (0, -_TILT_DEGREES, _TILT_DEGREES):
            views.append(list(_detect(self._frontal, _turned(patch, degrees), *sizes)))
        best = [max(view) for view in views if view]
        if not best:
            return Verdict(guess, 0)
        votes = [count for count, _ in best]
        mean = Face(*np.average([face for _, face in best], axis=0, weights=votes))
        x, y, size = _turned_back(mean, patch, self._tilt)
        scale = guess.size / _CLOSE_PIXELS
        face = Face(guess.x + (x - side / 2) * scale, guess.y + (y - side / 2) * scale, size * scale)
        return Verdict(face, sum(votes) * (1 if _may_be_skin(frame, face) else _WEIGHT_IF_NOT_SKIN))

    def _profiles(
        self, frame: np.ndarray, step: float, smallest: float, largest: float, *, mirrored: bool
    ) -> Iterator[tuple[int, Face]]:
        """The cascade knows only heads that look to the left."""
        for votes, face in _detect(self._profile, cv2.flip(frame, 1) if mirrored else frame, step, smallest, largest):
            x = face.x - _PROFILE_OFFSET * face.size
            yield votes, face._replace(x=frame.shape[1] - x if mirrored else x)


def close_up(frame: np.ndarray, face: Face, face_pixels: int, side: int) -> np.ndarray:
    """Return a square of `side` pixels around a face, scaled so that the face has `face_pixels`."""
    around = max(2, round(face.size * side / face_pixels))
    patch = cv2.getRectSubPix(frame, (around, around), (float(face.x), float(face.y)))
    return cv2.resize(patch, (side, side), interpolation=cv2.INTER_AREA if around > side else cv2.INTER_LINEAR)


def _turn(picture: np.ndarray, degrees: float) -> np.ndarray:
    return cv2.getRotationMatrix2D((picture.shape[1] / 2, picture.shape[0] / 2), degrees, 1)


def _turned(picture: np.ndarray, degrees: float) -> np.ndarray:
    if not degrees:
        return picture
    return cv2.warpAffine(picture, _turn(picture, degrees), picture.shape[::-1], borderMode=cv2.BORDER_REPLICATE)


def _turned_back(face: Face, picture: np.ndarray, degrees: float) -> Face:
    x, y = _turn(picture, -degrees) @ (face.x, face.y, 1)
    return Face(float(x), float(y), face.size)


def _may_be_skin(frame: Frame, face: Face) -> bool:
    is_black_and_white = np.ptp(frame.redness[::4, ::4]) <= 8
    nose_and_cheeks = cv2.getRectSubPix(frame.redness, (max(2, round(face.size / 5)),) * 2, (face.x / 2, face.y / 2))
    return bool(is_black_and_white or np.median(nose_and_cheeks) >= _MIN_SKIN_REDNESS)


def _cascade(name: str) -> cv2.CascadeClassifier:
    # On Windows, OpenCV cannot open a path that is not ASCII, as it may be in a user's own folder.
    text = resources.files("cv2.data").joinpath(f"haarcascade_{name}.xml").read_text(encoding="utf-8")
    storage = cv2.FileStorage(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
    cascade = cv2.CascadeClassifier()
    cascade.read(storage.getFirstTopLevelNode())
    return cascade


def _detect(
    cascade: cv2.CascadeClassifier, frame: np.ndarray, step: float, smallest: float, largest: float
) -> Iterator[tuple[int, Face]]:
    """Yield each face with its votes. Sizes are tried at ratios of `step`."""
    low, high = round(smallest), round(largest)
    boxes, votes = cascade.detectMultiScale2(frame, step, 1, minSize=(low, low), maxSize=(high, high))
    for (x, y, side, _), count in zip(boxes, votes, strict=True):
        yield int(count), Face(float(x + side / 2), float(y + side / 2), float(side))
