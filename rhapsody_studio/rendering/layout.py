"""Where things go in each shape of video, in pixels."""

from typing import NamedTuple

from rhapsody_studio.rendering.geometry import Rect


class Seat(NamedTuple):
    """A person's place in the video."""

    area: Rect
    face_pixels: float
    """How high a face should be, where the picture allows."""
    eye_level: float
    """How far down the area the eyes should be, from 0 to 1."""


class Layout(NamedTuple):
    """One shape of video."""

    width: int
    height: int
    safe: Rect
    """What the apps leave clear of their own buttons and text."""
    logo_area: Rect
    """In whose corners the logo goes."""
    title_size: int
    """The height of an em, as is `caption_size`."""
    caption_size: int
    caption_characters: int
    """About how many are shown at a time, at that size."""
    cover: Rect
    wave: Rect
    single: Seat | None = None
    """None where the whole picture is always shown."""
    pair: tuple[Seat, ...] = ()

    @property
    def frame(self) -> Rect:
        """The whole video."""
        return Rect(0, 0, self.width, self.height)


LAYOUTS = {
    # The apps draw over the top eighth, the bottom fifth, and a column on the right.
    "9:16": Layout(
        width=1080,
        height=1920,
        safe=Rect.between(130, 240, 950, 1536),
        logo_area=Rect.between(48, 120, 1032, 1536),
        title_size=48,
        caption_size=76,
        caption_characters=30,
        cover=Rect(230, 420, 620, 620),
        wave=Rect(90, 1070, 900, 160),
        single=Seat(Rect(0, 0, 1080, 1920), face_pixels=350, eye_level=0.32),
        pair=(
            Seat(Rect(0, 0, 1080, 960), face_pixels=350, eye_level=0.42),
            Seat(Rect(0, 960, 1080, 960), face_pixels=350, eye_level=0.36),
        ),
    ),
    # Two who were stacked in a square would leave no room for text.
    "1:1": Layout(
        width=1080,
        height=1080,
        safe=Rect.between(54, 54, 1026, 1026),
        logo_area=Rect.between(36, 36, 1044, 1044),
        title_size=42,
        caption_size=62,
        caption_characters=36,
        cover=Rect(320, 210, 440, 440),
        wave=Rect(90, 670, 900, 120),
        single=Seat(Rect(0, 0, 1080, 1080), face_pixels=280, eye_level=0.31),
        pair=(
            Seat(Rect(0, 0, 540, 1080), face_pixels=240, eye_level=0.31),
            Seat(Rect(540, 0, 540, 1080), face_pixels=240, eye_level=0.31),
        ),
    ),
    "16:9": Layout(
        width=1920,
        height=1080,
        safe=Rect.between(96, 54, 1824, 1000),
        logo_area=Rect.between(36, 36, 1884, 1000),
        title_size=46,
        caption_size=64,
        caption_characters=44,
        cover=Rect(740, 190, 440, 440),
        wave=Rect(96, 650, 1728, 120),
    ),
}
