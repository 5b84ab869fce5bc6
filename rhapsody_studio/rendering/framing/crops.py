"""What part of the picture a shot shows, and where in the video."""

from collections.abc import Sequence
from typing import NamedTuple

from rhapsody_studio.rendering.framing.shots import Person
from rhapsody_studio.rendering.geometry import Rect
from rhapsody_studio.rendering.layout import Seat

# A small face is enlarged to its seat's size only while that stays sharp, and to this share of the video in any case.
_SHARP_SCALE = 3.0
_MIN_FACE_SHARE = 0.18
# Bars of less than this share of a pane would look like a fault, so the margin beside the ears goes first.
_MIN_BARS = 0.12


class Pane(NamedTuple):
    """A part of the picture, in its place in the video."""

    source: Rect
    """In the picture's pixels."""
    target: Rect
    """Where that is drawn, in the video's pixels."""
    area: Rect
    """Around the target. What is left of it is filled with a blurred copy."""

    def place_of(self, part: Rect) -> Rect:
        """Return where a part of the picture shows in the video. It is empty if it does not."""
        return part.intersection(self.source).mapped(self.source, self.target)


def fitted(part: Rect, area: Rect, zoom: float) -> Pane:
    """Show all of a part of the picture, at `zoom` times the size that fits."""
    return Pane(part, part.fitted_in(area, zoom).on_even_pixels(), area)


def on_person(person: Person, company: Sequence[Person], seat: Seat, video_height: float, zoom: float) -> Pane:
    """Frame someone's head and shoulders, within their tile and without their neighbours' faces.

    Args:
        person: Who.
        company: Everyone in the shot.
        seat: Where they go.
        video_height: In pixels.
        zoom: Up to 1. Less leaves more room around the face, for text.
    """
    bounds = person.tile
    for other in company:
        if other is not person and other.face.overlaps(person.tile):
            bounds = _short_of(bounds, person.head, other.head)
    face_pixels = max(min(seat.face_pixels, _SHARP_SCALE * person.size), _MIN_FACE_SHARE * video_height)
    height = seat.area.height * person.size / face_pixels
    # Where the eyes are low in the picture, only a closer crop can raise them.
    height = min(height, (bounds.bottom - person.eyes_y) / (1 - seat.eye_level))
    return _crop(person, bounds, person.tile, height, seat, zoom)


def on_box(box: Rect, people: Sequence[Person], seat: Seat, picture: Rect, zoom: float) -> Pane:
    """Show as much of a user's box as the seat's shape allows, widened wherever it would cut one of these heads."""
    for person in people:
        box = box.union(person.head.intersection(person.tile))
    box = box.intersection(picture)
    if not people:  # there may be a head that was not found, and it may be anywhere
        return fitted(box, seat.area, zoom)
    return _crop(Person.of([person.seen for person in people]), box, box, box.height, seat, zoom)


def _short_of(bounds: Rect, head: Rect, other: Rect) -> Rect:
    """Move the side of `bounds` that lies towards a neighbour's head in to that head."""
    if other.centre_x > head.right:
        return Rect.between(bounds.x, bounds.y, min(bounds.right, max(other.x, head.right)), bounds.bottom)
    if other.centre_x < head.x:
        return Rect.between(max(bounds.x, min(other.right, head.x)), bounds.y, bounds.right, bounds.bottom)
    return bounds


def _crop(person: Person, bounds: Rect, limits: Rect, height: float, seat: Seat, zoom: float) -> Pane:
    """Crop about `height` of the picture, within `bounds` if the head allows, and never beyond `limits`."""
    aspect = seat.area.width / seat.area.height
    head = person.head.intersection(limits)
    filling = min(limits.height, limits.width / aspect)
    least = max(head.height, head.width / aspect)
    if filling < least < filling / (1 - _MIN_BARS) and head.height <= filling:
        least = max(filling, person.face.intersection(limits).width / aspect)
    height = max(least, min(height, bounds.height, bounds.width / aspect)) / zoom
    width = height * aspect

    x = _within(head.centre_x - width / 2, width, bounds.x, bounds.right)
    y = _within(person.eyes_y - seat.eye_level * height, height, head.y, head.bottom)
    crop = Rect(_within(x, width, limits.x, limits.right), _within(y, height, limits.y, limits.bottom), width, height)
    if width > limits.width:
        crop = crop._replace(x=limits.centre_x - width / 2)
    if 0 < limits.y - crop.y < _MIN_BARS * height and seat.area.y == 0:
        crop = crop._replace(y=limits.y)
    source = crop.intersection(limits)
    return Pane(source, source.mapped(crop, seat.area).on_even_pixels(), seat.area)


def _within(start: float, length: float, low: float, high: float) -> float:
    """Move a stretch as little as makes it lie between `low` and `high` or, if it is longer, cover them."""
    first, last = sorted((low, high - length))
    return min(max(start, first), last)
