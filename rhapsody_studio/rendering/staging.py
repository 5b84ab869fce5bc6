"""Giving each shot its crop and its places for text together, since a crop that is too close leaves text no room."""

from collections.abc import Sequence
from typing import NamedTuple

from rhapsody_studio.rendering.framing.crops import Pane
from rhapsody_studio.rendering.framing.views import Arrangement, Turn, View
from rhapsody_studio.rendering.geometry import Rect
from rhapsody_studio.rendering.layout import Layout
from rhapsody_studio.rendering.placing import Places, Scene, Sizes, find_places
from rhapsody_studio.show.style import CaptionPosition

# The picture is tried at each of these sizes in turn. The first step is large, since thin bars look like a fault.
_ZOOMS = (1.0, 0.88, 0.82, 0.76, 0.68, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1)


class Shot(NamedTuple):
    """Frames of the video over which the crop and the text hold still."""

    frames: range
    arrangement: Arrangement
    panes: list[Pane]
    faces: list[Rect]
    """All that each face covers, in the video's pixels."""
    places: Places
    turns: Sequence[Turn] | None = None
    """Who of those shown talks when. None where nobody is shown."""
    zoom: float = 1.0
    """Under 1 where the picture has made room for the text."""


class Stage(NamedTuple):
    """What every shot of a video must leave room for."""

    layout: Layout
    sizes: Sizes
    caption_position: CaptionPosition
    logo: Rect | None

    def shots(self, views: Sequence[View], picture: Rect) -> list[Shot]:
        """Return the shots of these views of a picture, in order."""
        shots = [shot for view in views for shot in self._shots_of(view, picture)]
        return sorted(shots, key=lambda shot: shot.frames.start)

    def empty_places(self) -> Places:
        """Return where the text goes when there is no face."""
        places = self._places([], [], [self.layout.frame])
        assert places, "the largest texts fit in every layout"
        return places

    def _shots_of(self, view: View, picture: Rect) -> list[Shot]:
        people = [*view.setup.subjects, *view.setup.others]
        turns = view.turns if view.setup.subjects else None
        for zoom in _ZOOMS:
            panes = view.panes(self.layout, picture, zoom)
            shown = [(pane, person) for pane in panes for person in people if pane.source.overlaps(person.face)]
            faces = [pane.place_of(person.face) for pane, person in shown]
            heads = [pane.place_of(person.head) for pane, person in shown]
            if places := self._places(faces, heads, [pane.area for pane in panes]):
                return [Shot(frames, view.arrangement, panes, faces, places, turns, zoom) for frames in view.stretches]
        panes = view.panes(self.layout, picture, 1.0)  # no size helps, so it may as well fill the video
        return [Shot(frames, view.arrangement, panes, [], self.empty_places(), []) for frames in view.stretches]

    def _places(self, faces: Sequence[Rect], heads: Sequence[Rect], areas: Sequence[Rect]) -> Places | None:
        return find_places(self.sizes, Scene(faces, heads, areas, self.logo), self.layout, self.caption_position)
