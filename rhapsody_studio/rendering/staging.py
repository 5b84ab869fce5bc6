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
    """Who of those shown may be named when. None where nobody is shown, so that anyone may."""
    is_crowded: bool = False
    """Whether the picture or the straps have had to make room for the rest of the text."""


class Stage(NamedTuple):
    """What every shot of a video must leave room for."""

    layout: Layout
    sizes: Sizes
    caption_position: CaptionPosition
    logo: Rect | None

    def shots(self, views: Sequence[View], picture: Rect) -> list[Shot]:
        """Return the shots of these views of a picture, in order."""
        staged = [(view, self._staged(view, picture)) for view in views]
        shots = [shot._replace(frames=frames) for view, shot in staged for frames in view.stretches]
        return sorted(shots, key=lambda shot: shot.frames.start)

    def empty_places(self) -> Places:
        """Return where the text goes when there is no face."""
        places = self._places(self.sizes, Scene([], [], [self.layout.frame], self.logo))
        assert places, "the largest texts fit in every layout"
        return places

    def _staged(self, view: View, picture: Rect) -> Shot:
        """Crop a view as closely as leaves room for the text. The shot has no frames yet."""
        people = [*view.setup.subjects, *view.setup.others]
        turns = view.turns if view.setup.subjects else None
        without_straps = None
        for zoom in _ZOOMS:
            panes = view.panes(self.layout, picture, zoom)
            shown = [(pane, person) for pane in panes for person in people if pane.source.overlaps(person.face)]
            faces = [pane.place_of(person.face) for pane, person in shown]
            heads = [pane.place_of(person.head) for pane, person in shown]
            scene = Scene(faces, heads, [pane.area for pane in panes], self.logo)
            if places := self._places(self.sizes, scene):
                return Shot(range(0), view.arrangement, panes, faces, places, turns, is_crowded=zoom < 1)
            if without_straps:  # a few seconds of a name are worth one step, and no more
                return without_straps
            if places := self._places(self.sizes._replace(strap=None), scene):
                without_straps = Shot(range(0), view.arrangement, panes, faces, places, [], is_crowded=True)
        # No size helps, so the picture may as well fill the video.
        return Shot(range(0), view.arrangement, view.panes(self.layout, picture, 1.0), [], self.empty_places(), [])

    def _places(self, sizes: Sizes, scene: Scene) -> Places | None:
        return find_places(sizes, scene, self.layout, self.caption_position)
