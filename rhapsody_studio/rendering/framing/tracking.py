"""Following each face through a few seconds of one shot, and measuring how its mouth moves."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from rhapsody_studio.rendering.framing.faces import MIN_FACE_PIXELS, Face, FaceDetector, Verdict, close_up
from rhapsody_studio.rendering.framing.frames import Frame
from rhapsody_studio.rendering.framing.shots import BYSTANDER_SIZE
from rhapsody_studio.rendering.geometry import Rect

_STEP_S = 0.1
_SEARCH_EVERY_S = 2.0
_STEPS_BETWEEN_LOOKS = 5
# A face is followed by its appearance alone for this many looks that do not find it.
_MAX_MISSED_LOOKS = 3
_VOTES_TO_START, _VOTES_TO_GO_ON, _MIN_MEAN_VOTES = 16, 8, 13
_MIN_LIKENESS = 0.5
# A whole head in its hair can pass for a face. The true one is about this share of its size.
_MIN_FACE_OF_HEAD, _FACE_OF_HEAD, _MAX_FACE_OF_HEAD = 0.45, 0.62, 0.78
# Small faces take most of a search's time, so they are sought only where they could matter.
_LARGE_FACE_PIXELS = 60
_MAX_GUESSES = 24
_MIN_CHANGE_LEVELS = 16

# A face is compared from step to step at one size, in the middle of a patch of twice that.
_FACE, _PATCH = 40, 80
_UPPER_FACE = np.s_[24:46, 26:54]
_AROUND_FACE = np.s_[16:64, 16:64]
_NOSE, _MOUTH = np.s_[18:27, 14:34], np.s_[30:43, 16:32]  # within _AROUND_FACE


class Track(NamedTuple):
    """One face in consecutive frames. Each array has a row for each frame."""

    first: int
    faces: np.ndarray
    """x, y and size, as in `Face`."""
    mouth: np.ndarray
    """How fast the lips and the jaw move against the nose, in face heights a second."""
    change: np.ndarray
    """By how many levels of grey that place differs from the middle frame. It is about 0 for a photograph."""


class _Step(NamedTuple):
    face: Face
    mouth: float = 0.0
    votes: float | None = None
    """None where there was no close look."""


def track_faces(frames: Sequence[Frame], rate: float, detector: FaceDetector) -> list[Track]:
    """Return the faces in frames that have no cut among them."""
    steps = max(1, round((len(frames) - 1) / (rate * _STEP_S)))
    numbers = np.unique(np.linspace(0, len(frames) - 1, steps + 1).round().astype(int))
    stepped = [frames[number] for number in numbers]
    paths: list[dict[int, _Step]] = []
    searches = list(_searches(stepped, len(frames) / rate))
    largest = min(frames[0].grey.shape)
    for at, changed in searches:
        smallest = max(_LARGE_FACE_PIXELS, _bystander_pixels(at, paths))
        _add_paths(stepped, at, detector, paths, detector.search(stepped[at], smallest, largest))
        smallest = max(MIN_FACE_PIXELS, _bystander_pixels(at, paths))
        if smallest < _LARGE_FACE_PIXELS:
            _add_paths(stepped, at, detector, paths, _small_guesses(stepped[at], changed, smallest, detector))
    # Heads that lean are sought last, and only where nobody is followed: a turned collar passes for a face as readily.
    at, _ = searches[len(searches) // 2]
    for tilted in detector.tilted():
        known = _faces_in(at, paths)
        guesses = tilted.search(stepped[at], max(_LARGE_FACE_PIXELS, _bystander_pixels(at, paths)), largest)
        apart = [guess for guess in guesses if not any(_is_on(guess, face) for face in known)]
        _add_paths(stepped, at, tilted, paths, apart)
    kept: list[dict[int, _Step]] = []
    faces = [path for path in paths if not any(_is_around(path, other) for other in paths)]
    for path in sorted(faces, key=_mean_votes, reverse=True):
        if not any(_is_part_of(path, other) for other in kept):
            kept.append(path)
    return [_for_every_frame(path, stepped, numbers) for path in kept]


def _searches(frames: Sequence[Frame], seconds: float) -> Iterator[tuple[int, Rect]]:
    """Yield evenly spread frames to search, each with the part that has changed since the last, if any has."""
    count = min(math.ceil(len(frames) / _STEPS_BETWEEN_LOOKS), max(2, math.ceil(seconds / _SEARCH_EVERY_S)))
    last: np.ndarray | None = None
    for search in range(count):
        at = int((search + 0.5) * len(frames) / count)
        smooth = cv2.blur(frames[at].grey, (3, 3))  # without the camera's noise
        is_changed = np.ones_like(smooth) if last is None else cv2.absdiff(smooth, last) > _MIN_CHANGE_LEVELS
        if is_changed.any():
            last = smooth
            yield at, Rect(*cv2.boundingRect(is_changed.astype(np.uint8)))


def _small_guesses(frame: Frame, changed: Rect, smallest: float, detector: FaceDetector) -> list[Face]:
    """Search for the small faces that reach into a part of a frame."""
    around = changed.grown(_LARGE_FACE_PIXELS)
    left, top = (int(max(0, edge)) // 2 * 2 for edge in (around.x, around.y))
    right, bottom = int(around.right), int(around.bottom)
    part = Frame(frame.grey[top:bottom, left:right], frame.redness[top // 2 : bottom // 2, left // 2 : right // 2])
    return [Face(left + x, top + y, size) for x, y, size in detector.search(part, smallest, _LARGE_FACE_PIXELS)]


def _faces_in(at: int, paths: Sequence[dict[int, _Step]]) -> list[Face]:
    return [path[at].face for path in paths if at in path]


def _bystander_pixels(at: int, paths: Sequence[dict[int, _Step]]) -> float:
    """Return the size under which a face in frame `at` would not be framed."""
    return BYSTANDER_SIZE * max((face.size for face in _faces_in(at, paths)), default=0)


def _add_paths(
    frames: Sequence[Frame], at: int, detector: FaceDetector, paths: list[dict[int, _Step]], guesses: Sequence[Face]
) -> None:
    """Add to `paths` each guess in frame `at` that is a face and that none of them has yet, followed both ways."""
    for guess in guesses[:_MAX_GUESSES]:
        known = _faces_in(at, paths)
        if any(_is_same(guess, face) for face in known):
            continue
        verdict = _settled(frames[at], guess, detector)
        if verdict.votes < _VOTES_TO_START or any(_is_same(verdict.face, face) for face in known):
            continue
        path = {at: _Step(verdict.face, votes=verdict.votes)}
        for way in (range(at + 1, len(frames)), range(at - 1, -1, -1)):
            path |= _follow(frames, way, verdict.face, detector)
        if _mean_votes(path) >= _MIN_MEAN_VOTES:
            paths.append(path)


def _is_same(one: Face, other: Face) -> bool:
    return one.is_near(other) and _MAX_FACE_OF_HEAD < one.size / other.size < 1 / _MAX_FACE_OF_HEAD


def _settled(frame: Frame, guess: Face, detector: FaceDetector) -> Verdict:
    """Look again where the first look points, since a guess that is off centre gets fewer votes than it should."""
    verdict = detector.examine(frame, guess)
    if not verdict.votes:
        return verdict
    inner = detector.examine(frame, verdict.face._replace(size=_FACE_OF_HEAD * verdict.face.size))
    if inner.votes and _is_inside(inner.face, verdict.face):
        inner = detector.examine(frame, inner.face)
        if inner.votes >= _VOTES_TO_START and _is_inside(inner.face, verdict.face):
            return inner
    return detector.examine(frame, verdict.face)


def _is_inside(face: Face, head: Face) -> bool:
    return face.is_near(head) and _MIN_FACE_OF_HEAD < face.size / head.size < _MAX_FACE_OF_HEAD


def _is_around(path: dict[int, _Step], other: dict[int, _Step]) -> bool:
    """Whether it is mostly the head around another's face."""
    return sum(_is_inside(other[at].face, path[at].face) for at in path.keys() & other.keys()) > len(path) / 2


def _follow(frames: Sequence[Frame], way: range, face: Face, detector: FaceDetector) -> dict[int, _Step]:
    """Follow a face from the frame before `way` along it, for as long as it can be told."""
    path: dict[int, _Step] = {}
    missed = 0
    for count, at in enumerate(way, 1):
        step = _step(frames[at - way.step].grey, frames[at].grey, face)
        if step is None or count % _STEPS_BETWEEN_LOOKS == 0:
            verdict = detector.examine(frames[at], step.face if step else face)
            is_seen = verdict.votes >= _VOTES_TO_GO_ON
            missed = 0 if is_seen else missed + 1
            if missed > _MAX_MISSED_LOOKS or (step is None and not is_seen):
                break
            step = (step or _Step(verdict.face))._replace(votes=verdict.votes)
            if is_seen:  # following drifts, and detections jitter
                step = step._replace(face=Face(*np.mean([step.face, verdict.face], axis=0)))
        path[at], face = step, step.face
    return path


def _step(before: np.ndarray, after: np.ndarray, face: Face) -> _Step | None:
    """Find a face again in the next frame by its eyes and nose, or return None."""
    old, new = (close_up(frame, face, _FACE, _PATCH) for frame in (before, after))
    _, likeness, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(new, old[_UPPER_FACE], cv2.TM_CCOEFF_NORMED))
    scale = face.size / _FACE
    moved = Face(face.x + (x - _UPPER_FACE[1].start) * scale, face.y + (y - _UPPER_FACE[0].start) * scale, face.size)
    if likeness < _MIN_LIKENESS or not (0 <= moved.x < after.shape[1] and 0 <= moved.y < after.shape[0]):
        return None
    return _Step(moved, _mouth_speed(old, close_up(after, moved, _FACE, _PATCH)))


def _mouth_speed(old: np.ndarray, new: np.ndarray) -> float:
    """Optical flow, unlike a difference of pixels, does not grow with a face's contrast."""
    first, second = (cv2.equalizeHist(patch[_AROUND_FACE]) for patch in (old, new))
    flow = np.zeros((*first.shape, 2), np.float32)
    down = cv2.calcOpticalFlowFarneback(first, second, flow, 0.5, 1, 5, 2, 5, 1.1, 0)[..., 1]
    nod = np.median(down[_NOSE])
    pixels = np.abs(down[_MOUTH] - nod).mean() - np.abs(down[_NOSE] - nod).mean()
    return max(0.0, float(pixels)) / _FACE / _STEP_S


def _mean_votes(path: dict[int, _Step]) -> float:
    return float(np.mean([step.votes for step in path.values() if step.votes is not None]))


def _is_part_of(path: dict[int, _Step], surer: dict[int, _Step]) -> bool:
    """Whether it is mostly on the person who has a surer face."""
    return sum(_is_on(path[at].face, surer[at].face) for at in path.keys() & surer.keys()) > len(path) / 2


def _is_on(face: Face, other: Face) -> bool:
    """Whether it is on the other's head, or on the collar or the chest below that."""
    is_below = abs(face.x - other.x) < 0.7 * other.size and 0 < face.y - other.y < 1.8 * other.size
    return is_below or face.is_near(other)


def _change(first: Frame, second: Frame, face: Face) -> float:
    """Blurring takes out the camera's noise, and the standard deviation a change of exposure."""
    one, other = (
        cv2.blur(close_up(frame.grey, face, _FACE, _PATCH)[_AROUND_FACE], (3, 3)) for frame in (first, second)
    )
    return float(np.std(one.astype(np.int16) - other))


def _for_every_frame(path: dict[int, _Step], frames: Sequence[Frame], numbers: np.ndarray) -> Track:
    order = sorted(path)
    known = numbers[order]
    middle = frames[order[len(order) // 2]]
    rows = np.array([[*path[at].face, path[at].mouth, _change(middle, frames[at], path[at].face)] for at in order])
    every = np.arange(known[0], known[-1] + 1)
    table = np.stack([np.interp(every, known, column) for column in rows.T], axis=1)
    return Track(int(known[0]), table[:, :3], table[:, 3], table[:, 4])
