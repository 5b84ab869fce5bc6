"""Who is in each shot of a clip, and where they are over the whole of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rhapsody_studio.rendering.framing.camera_cuts import runs
from rhapsody_studio.rendering.framing.survey import Sighting, Survey
from rhapsody_studio.rendering.geometry import Rect

BYSTANDER_SIZE = 0.45
"""A face that is under this share of the largest one's size is in the background."""

# In face sizes from a face's centre.
_EYES, _FOREHEAD, _HAIR, _CHIN, _CHEEK, _EAR = -0.11, -0.5, -0.92, 0.56, 0.47, 0.6
# The outermost few of a face's places are as often a slip of the tracker.
_OUTLIER_PERCENT = 1.5
_BORDER_PERCENT = 35

# In levels of grey. A sitter who only listens still changes by more than the first.
_MIN_CHANGE, _SAME_VIEW_CHANGE, _SAME_PLACE_CHANGE = 1.5, 12, 18
_MIN_SIGHTED_SHARE = 0.2
# A slide's presenters are small, and all at one side of it. Otherwise the lettering is only names, or a sign.
_MAX_INSET_FACE, _INSET_SIDE = 1 / 7, 0.27

_MIN_HOLD_S = 1.0
# How far a face may roam, in its own sizes, before the crop has to move.
_MAX_ROAMING = 1.6
# A head that turns or leans forward can seem a quarter larger.
_SAME_SEAT, _SAME_SIZE = 0.4, 1.3


@dataclass(frozen=True, eq=False)
class Person:
    """Someone who stays in one place. Lengths are the picture's pixels."""

    seen: Sighting

    @classmethod
    def of(cls, sightings: Sequence[Sighting]) -> "Person":
        """Join sightings of the same face."""
        return cls(Sighting(*map(np.concatenate, zip(*sightings, strict=True))))

    @cached_property
    def usual(self) -> np.ndarray:
        """The median x, y and size of their face."""
        return np.median(self.seen.faces, axis=0)

    @property
    def size(self) -> float:
        """Their face's usual height."""
        return float(self.usual[2])

    @cached_property
    def eyes_y(self) -> float:
        """The line that their eyes are nearly always above."""
        return float(np.percentile(self.seen.faces[:, 1] + _EYES * self.seen.faces[:, 2], 90))

    @cached_property
    def face(self) -> Rect:
        """All that their face covers as they move."""
        return self._swept(_CHEEK, _FOREHEAD)

    @cached_property
    def head(self) -> Rect:
        """The same, with hair and ears."""
        return self._swept(_EAR, _HAIR)

    @cached_property
    def tile(self) -> Rect:
        """Their own part of a split screen, or else the whole picture."""
        x, y, width, height = self.seen.tiles.T
        widest = Rect.between(x.min(), y.min(), (x + width).max(), (y + height).max())
        # A border shows in some frames only, where a dark coat meets a dark margin.
        starts = np.percentile([x, y], 100 - _BORDER_PERCENT, axis=1, method="nearest")
        tile = Rect.between(*starts, *np.percentile([x + width, y + height], _BORDER_PERCENT, axis=1, method="nearest"))
        face, around = self.face.intersection(widest), tile.grown(self.size / 4)
        # What someone passes in front of is no border.
        return tile if around.holds(face.x, face.y) and around.holds(face.right, face.bottom) else widest

    def _swept(self, side: float, top: float) -> Rect:
        x, y, size = self.seen.faces.T
        size = (size + self.size) / 2  # a head that turns seems to grow more than it does
        left, above = np.percentile([x - side * size, y + top * size], _OUTLIER_PERCENT, axis=1)
        right, below = np.percentile([x + side * size, y + _CHIN * size], 100 - _OUTLIER_PERCENT, axis=1)
        return Rect.between(left, above, right, below)


@dataclass(frozen=True, eq=False)
class Setup:
    """One view of the same people in the same seats, with every stretch of the clip that returns to it."""

    stretches: list[range]
    """In frames of the clip."""
    subjects: list[Person]
    """Those to frame, from left to right."""
    others: list[Person]
    """Faces that only text must keep off: bystanders, photographs, and a slide's presenter."""
    is_slide: bool


class _Hold(NamedTuple):
    frames: range
    subjects: list[Person]
    others: list[Person]
    is_slide: bool
    look: np.ndarray
    """Its mean thumbnail."""


def find_setups(seen: Survey, rate: float, bounds: Rect) -> list[Setup]:
    """Divide the surveyed frames among setups. `bounds` is the whole picture."""
    groups: list[list[_Hold]] = []
    for shot in runs(seen.shots):
        for hold in _holds(seen, shot, round(_MIN_HOLD_S * rate), bounds):
            group = next((group for group in groups if _is_same_view(group[0], hold)), None)
            if group is None:
                groups.append([hold])
            else:
                group.append(hold)
    return [
        Setup(
            stretches=_joined([hold.frames for hold in group]),
            subjects=[
                Person.of([person.seen for person in seat])
                for seat in zip(*(hold.subjects for hold in group), strict=True)
            ],
            others=[person for hold in group for person in hold.others],
            is_slide=group[0].is_slide,
        )
        for group in groups
    ]


def _joined(stretches: Sequence[range]) -> list[range]:
    """Join those that touch: what parted them was a jump cut, or a picture that stalled."""
    joined: list[range] = []
    for stretch in stretches:
        start = joined.pop().start if joined and joined[-1].stop == stretch.start else stretch.start
        joined.append(range(start, stretch.stop))
    return joined


def _is_same_view(first: _Hold, second: _Hold) -> bool:
    def is_same_seat(one: Person, other: Person) -> bool:
        is_in_place = np.abs(one.usual - other.usual)[:2].max() < _SAME_SEAT * one.size
        return bool(is_in_place and 1 / _SAME_SIZE < one.size / other.size < _SAME_SIZE)

    if not first.subjects or len(first.subjects) != len(second.subjects):
        return False
    looks_alike = np.abs(first.look - second.look).mean() < _SAME_VIEW_CHANGE
    return bool(looks_alike) and all(map(is_same_seat, first.subjects, second.subjects))


def _holds(seen: Survey, shot: range, min_frames: int, bounds: Rect) -> Iterator[_Hold]:
    """Yield a shot whole, unless people come or go, as they do in a dissolve, or walk out of any one crop."""
    people, presence = [], []
    for person in _people(seen.sightings, shot):
        is_present = _presence(person, seen.thumbnails, shot, bounds)
        # What is taken for a face now and then, and is there all along, is furniture.
        if len(person.seen.frames) >= _MIN_SIGHTED_SHARE * is_present.sum():
            people.append(person)
            presence.append(is_present)
    casts = np.array(presence, bool).reshape(len(people), len(shot)).T
    for part in _without_brief(runs(casts), min_frames):
        cast = [person for person, share in zip(people, casts[part].mean(axis=0), strict=True) if share > 0.5]
        is_slide = bool(seen.is_slide[shot.start + part.start : shot.start + part.stop].mean() > 0.5)
        subjects = _subjects(cast, is_slide, bounds)
        others = [person for person in cast if person not in subjects]
        for frames in _while_in_place(subjects, shot[part.start : part.stop], min_frames):
            here = sorted((_during(person, frames) for person in subjects), key=_reading_order)
            look = seen.thumbnails[frames.start : frames.stop].mean(axis=0)
            yield _Hold(frames, here, [_during(person, frames) for person in others], is_slide and not subjects, look)


def _people(sightings: Sequence[Sighting], shot: range) -> list[Person]:
    """Join each of a shot's sightings to the person who was last seen there."""
    groups: list[list[Sighting]] = []
    for sighting in sorted(filter(None, (_part(each, shot) for each in sightings)), key=lambda each: each.frames[0]):
        x, y, size = sighting.faces[0]
        distances = [
            np.hypot(*(group[-1].faces[-1, :2] - (x, y))) / max(size, group[-1].faces[-1, 2]) for group in groups
        ]
        if distances and min(distances) < 0.8:
            groups[int(np.argmin(distances))].append(sighting)
        else:
            groups.append([sighting])
    return list(map(Person.of, groups))


def _part(sighting: Sighting, frames: range) -> Sighting | None:
    rows = (frames.start <= sighting.frames) & (sighting.frames < frames.stop)
    return Sighting(*(column[rows] for column in sighting)) if rows.any() else None


def _during(person: Person, frames: range) -> Person:
    return Person(_part(person.seen, frames) or person.seen)


def _presence(person: Person, thumbnails: np.ndarray, shot: range, bounds: Rect) -> np.ndarray:
    """Return whether they are in each frame: seen, or turned away in a place that looks as it did when they were."""
    grid = Rect(0, 0, thumbnails.shape[2], thumbnails.shape[1])
    place = person.head.grown(person.size / 2).mapped(bounds, grid).intersection(grid)
    cells = thumbnails[:, int(place.y) : int(place.bottom) + 1, int(place.x) : int(place.right) + 1].astype(np.int16)
    usual = np.median(cells[person.seen.frames], axis=0)
    looks_the_same = np.abs(cells[shot.start : shot.stop] - usual).mean(axis=(1, 2)) < _SAME_PLACE_CHANGE
    return looks_the_same | np.isin(shot, person.seen.frames)


def _without_brief(parts: Sequence[range], min_frames: int) -> list[range]:
    """Give each part that is too brief to the one before it, or the first to the one after."""
    kept: list[range] = []
    for part in parts:
        if kept and min(len(part), len(kept[-1])) < min_frames:
            kept[-1] = range(kept[-1].start, part.stop)
        else:
            kept.append(part)
    return kept


def _subjects(cast: Sequence[Person], is_slide: bool, bounds: Rect) -> list[Person]:
    alive = [person for person in cast if np.percentile(person.seen.change, 90) >= _MIN_CHANGE]
    largest = max((person.size for person in alive), default=0)
    across = [person.usual[0] / bounds.width for person in alive]
    is_aside = all(x < _INSET_SIDE for x in across) or all(x > 1 - _INSET_SIDE for x in across)
    if is_slide and is_aside and largest < _MAX_INSET_FACE * bounds.height:
        return []
    return [person for person in alive if person.size >= BYSTANDER_SIZE * largest]


def _while_in_place(people: Sequence[Person], frames: range, min_frames: int) -> list[range]:
    """Divide frames wherever someone has roamed too far."""
    start, parts = frames.start, []
    while start < frames.stop:
        stop = min((_leaves_at(person, range(start, frames.stop)) for person in people), default=frames.stop)
        stop = min(frames.stop, max(stop, start + min_frames))
        parts.append(range(start, stop))
        start = stop
    return _without_brief(parts, min_frames)


def _leaves_at(person: Person, frames: range) -> int:
    part = _part(person.seen, frames)
    if part is None:
        return frames.stop
    order = np.argsort(part.frames)
    places = part.faces[order, :2]
    roamed = (np.maximum.accumulate(places) - np.minimum.accumulate(places)).max(axis=1)
    too_far = np.flatnonzero(roamed > _MAX_ROAMING * person.size)
    return int(part.frames[order][too_far[0]]) if len(too_far) else frames.stop


def _reading_order(person: Person) -> tuple[int, float]:
    """Row by row of a grid of tiles, and then from the left."""
    return round(person.tile.y / person.tile.height), float(person.usual[0])
