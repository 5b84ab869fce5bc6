"""Finding room for text in a shot: inside the safe area, off every face, and off hair too where that is possible."""

from collections.abc import Sequence
from typing import NamedTuple

from rhapsody_studio.rendering.geometry import Rect
from rhapsody_studio.rendering.layout import Layout
from rhapsody_studio.show.style import CaptionPosition

_GAP = 12
_STEP = 8
# A title is in its usual place if it is within this share of the video's height from it.
_NEAR = 0.06
# The middle of the safe area is often someone's chin.
_MIDDLE = 0.56


class Sizes(NamedTuple):
    """The largest box of each kind of text in a clip, or None where it has none."""

    caption: Rect | None
    title: Rect | None
    strap: Rect | None


class Scene(NamedTuple):
    """What is in a shot, in the video's pixels."""

    faces: Sequence[Rect]
    heads: Sequence[Rect]
    areas: Sequence[Rect]
    """Of each pane."""
    logo: Rect | None

    @property
    def is_stacked(self) -> bool:
        """Whether one pane is above another."""
        return len({area.y for area in self.areas}) > 1


class Places(NamedTuple):
    """Where each kind of text goes for the whole of a shot."""

    caption: Rect | None
    title: Rect | None
    straps: list[Rect]
    """One for each pane. They never show together. Empty where there is no room for them."""


def find_places(sizes: Sizes, scene: Scene, layout: Layout, position: CaptionPosition) -> Places | None:
    """Return where the texts go, or None if they cannot all keep off the faces."""
    logo = [scene.logo] if scene.logo else []
    for heads in (scene.heads, scene.faces):
        for caption in _caption_places(sizes, scene, layout, position):
            if caption is None or _is_clear(caption, [*logo, *heads]):
                places = _around(caption, sizes, scene, heads, layout)
                if places:
                    return places
    return None


def _caption_places(sizes: Sizes, scene: Scene, layout: Layout, position: CaptionPosition) -> Sequence[Rect | None]:
    """Return every place in the safe area, from the one that is asked for outwards."""
    if not sizes.caption:
        return [None]
    safe, (_, _, width, height) = layout.safe, sizes.caption
    if position == "top":
        wanted = safe.y + (sizes.title.height + _GAP if sizes.title else 0)
    elif position == "middle" and not scene.is_stacked:
        wanted = _MIDDLE * layout.height - height / 2
    else:
        wanted = min(_resting_y(layout, scene) - height / 2, safe.bottom - height)
    tops = [wanted + way * distance for distance in range(0, layout.height, _STEP) for way in (-1, 1)]
    return [
        Rect(safe.centre_x - width / 2, top, width, height) for top in tops if safe.y <= top <= safe.bottom - height
    ]


def _around(caption: Rect | None, sizes: Sizes, scene: Scene, heads: Sequence[Rect], layout: Layout) -> Places | None:
    """Place the title and the straps, given the captions."""
    safe, taken, title = layout.safe, [box for box in (scene.logo, caption) if box], None
    if sizes.title:
        title = _nearest_free(sizes.title, safe.centre_x, safe.y, safe, [*taken, *heads])
        if not title or title.y > safe.y + _NEAR * layout.height:  # it reads best beside the captions, then
            beside = caption.y - sizes.title.height / 2 if caption else _resting_y(layout, scene)
            title = _nearest_free(sizes.title, safe.centre_x, beside, safe, [*taken, *heads])
        if not title:
            return None
        taken.append(title)
    if not sizes.strap:
        return Places(caption, title, [])
    straps = [_strap(sizes.strap, area.intersection(safe), scene, taken) for area in scene.areas]
    return Places(caption, title, list(filter(None, straps))) if all(straps) else None


def _resting_y(layout: Layout, scene: Scene) -> float:
    return layout.height / 2 if scene.is_stacked else layout.safe.bottom


def _strap(size: Rect, within: Rect, scene: Scene, taken: Sequence[Rect]) -> Rect | None:
    """Put a name low in its person's pane, at the left if it can. It is brief, so it may cover hair."""
    sides = (within.x + size.width / 2, within.right - size.width / 2)
    free = (
        _nearest_free(size, x, within.bottom, within, [*taken, *heads])
        for heads in (scene.heads, scene.faces)
        for x in sides
    )
    return next(filter(None, free), None)


def _nearest_free(size: Rect, x: float, wanted_y: float, within: Rect, obstacles: Sequence[Rect]) -> Rect | None:
    """Slide a box that is centred on `x` up or down from `wanted_y`, as little as clears every obstacle."""
    highest, lowest = within.y, within.bottom - size.height
    wanted_top = min(max(wanted_y - size.height / 2, highest), lowest)
    tops = [wanted_top]
    tops += [top for other in obstacles for top in (other.y - _GAP - size.height, other.bottom + _GAP)]
    for top in sorted(tops, key=lambda top: abs(top - wanted_top)):
        box = size._replace(x=x - size.width / 2, y=top)
        if highest <= top <= lowest and _is_clear(box, obstacles):
            return box
    return None


def _is_clear(box: Rect, obstacles: Sequence[Rect]) -> bool:
    return not any(map(box.grown(_GAP - 1).overlaps, obstacles))
