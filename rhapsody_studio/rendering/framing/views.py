"""Deciding what each stretch of a clip shows: one person, a pair, whoever speaks, the user's boxes, or everything."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from rhapsody_dataset import RhapsodyError, Word
from rhapsody_studio.rendering.framing.crops import Pane, fitted, on_box, on_person
from rhapsody_studio.rendering.framing.frames import Frames
from rhapsody_studio.rendering.framing.shots import Person, Setup, find_setups
from rhapsody_studio.rendering.framing.speaking import phrases, talkers
from rhapsody_studio.rendering.framing.survey import survey
from rhapsody_studio.rendering.geometry import Rect
from rhapsody_studio.rendering.layout import Layout, Seat
from rhapsody_studio.show.style import Style

Arrangement = Literal["single", "pair", "speaker", "boxes", "fitted", "audiogram"]


class Turn(NamedTuple):
    """Frames of the clip in which one of those who are shown seems to talk."""

    frames: range
    person: Person
    pane: int


class View(NamedTuple):
    """One way of showing the picture, with every stretch of the clip that it serves."""

    arrangement: Arrangement
    stretches: list[range]
    contents: Sequence[Person | Rect]
    """For each pane, whom it is on, or what part of the picture it shows."""
    setup: Setup
    turns: list[Turn]

    def panes(self, layout: Layout, picture: Rect, zoom: float) -> list[Pane]:
        """Crop it. A `zoom` of under 1 makes the faces smaller, which leaves more room for text."""
        if self.arrangement == "fitted" or not layout.single:
            return [fitted(picture, layout.frame, zoom)]
        seats: Sequence[Seat] = layout.pair if len(self.contents) == 2 else [layout.single]
        people = self.setup.subjects
        return [
            on_person(content, people, seat, layout.height, zoom)
            if isinstance(content, Person)
            else on_box(content, _within(content, people), seat, picture, zoom)
            for content, seat in zip(self.contents, seats, strict=True)
        ]


def find_views(frames: Frames, numbers: np.ndarray, words: Sequence[Word], layout: Layout, style: Style) -> list[View]:
    """Divide a clip among views.

    Args:
        frames: The recording's.
        numbers: Those of them that the clip plays.
        words: The clip's, in its own time.
        layout: The video's shape.
        style: The show's framing and crop boxes.
    """
    rate = float(frames.rate)
    boxes = _crop_boxes(style, frames) if layout.height > layout.width else []
    spoken = phrases(words, rate, len(numbers))
    views: list[View] = []
    for setup in find_setups(survey(frames, numbers), rate, frames.bounds):
        talk = [(turn, setup.subjects[who]) for turn, who in talkers(setup, spoken, rate)] if setup.subjects else []
        views += _views(setup, talk, boxes, frames.bounds, is_automatic=style.framing == "auto" and bool(layout.single))
    return views


def _views(
    setup: Setup, talk: Sequence[tuple[range, Person]], boxes: Sequence[Rect], picture: Rect, *, is_automatic: bool
) -> Iterator[View]:
    people = setup.subjects
    # A show cuts to other cameras and to slides too, where its boxes would show half a head, or a wall.
    boxes_suit = all(_within(box, people) for box in boxes) if people else not setup.is_slide
    if boxes and (boxes_suit or not is_automatic):
        turns = [
            Turn(frames, person, pane)
            for frames, person in talk
            for pane, box in enumerate(boxes)
            if _within(box, [person])
        ]
        yield View("boxes", setup.stretches, boxes, setup, turns)
    elif not people or not is_automatic:
        yield View("fitted", setup.stretches, [picture], setup, [Turn(frames, person, 0) for frames, person in talk])
    elif len(people) <= 2:
        turns = [Turn(frames, person, people.index(person)) for frames, person in talk]
        yield View("single" if len(people) == 1 else "pair", setup.stretches, people, setup, turns)
    else:
        for person in people:
            turns = [Turn(frames, person, 0) for frames, talker in talk if talker is person]
            if turns:
                yield View("speaker", [turn.frames for turn in turns], [person], setup, turns)


def _within(box: Rect, people: Sequence[Person]) -> list[Person]:
    return [person for person in people if box.holds(*person.usual[:2])]


def _crop_boxes(style: Style, frames: Frames) -> list[Rect]:
    picture = frames.picture
    for x, y, width, height in style.crop_boxes:
        if x + width > picture.width or y + height > picture.height:
            raise RhapsodyError(
                f"The crop box {[x, y, width, height]} reaches outside {frames.media}, "
                f"which is {picture.width}x{picture.height}."
            )
    return [Rect(*box).mapped(Rect(0, 0, picture.width, picture.height), frames.bounds) for box in style.crop_boxes]
