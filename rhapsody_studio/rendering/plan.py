"""All that a video shows, and where and when. The renderer and the studio's preview both draw from it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from fractions import Fraction
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rhapsody_dataset import RhapsodyError, Word
from rhapsody_dataset.media import probe
from rhapsody_dataset.speaker_labels import is_placeholder
from rhapsody_studio.clips.selection import Clip, Span
from rhapsody_studio.rendering.framing.frames import Frames
from rhapsody_studio.rendering.framing.views import find_views
from rhapsody_studio.rendering.geometry import Rect
from rhapsody_studio.rendering.layout import LAYOUTS, Layout
from rhapsody_studio.rendering.placing import Sizes
from rhapsody_studio.rendering.staging import Shot, Stage
from rhapsody_studio.rendering.straps import timed_straps
from rhapsody_studio.rendering.typesetting import Text, Typesetter
from rhapsody_studio.show.style import Style

_AUDIOGRAM_RATE = Fraction(25)
_LOGO = Rect(0, 0, 150, 110)


class Audiogram(NamedTuple):
    """What a video shows where there is no picture."""

    cover: Rect | None
    wave: Rect
    color: str


@dataclass(frozen=True)
class VideoPlan:
    """One clip in one shape. Times are seconds of the clip as it plays."""

    layout: Layout
    rate: Fraction
    length: float
    pieces: list[Span]
    """What it plays of the episode."""
    source: Frames | None
    """None for an audiogram."""
    source_frames: list[range]
    """The numbers of those that it shows, for each piece."""
    background: str
    audiogram: Audiogram | None
    logo: Rect | None
    shots: list[Shot]
    texts: list[Text]

    def to_record(self) -> dict[str, Any]:
        """Return it as JSON, with each pane's source in fractions of the picture, which hold for any copy of that."""
        picture = self.source.bounds if self.source else self.layout.frame
        shots = [
            {
                "start": float(shot.frames.start / self.rate),
                "end": self.length if shot is self.shots[-1] else float(shot.frames.stop / self.rate),
                "layout": shot.arrangement,
                "panes": [pane._replace(source=pane.source.mapped(picture, Rect(0, 0, 1, 1))) for pane in shot.panes],
                "faces": shot.faces,
            }
            for shot in self.shots
        ]
        sizes = {"width": self.layout.width, "height": self.layout.height, "safe": self.layout.safe}
        times = {"rate": float(self.rate), "length": self.length, "pieces": self.pieces}
        look = {"background": self.background, "audiogram": self.audiogram, "logo": self.logo}
        return _plain({**sizes, **times, **look, "shots": shots, "texts": self.texts})


def plan_video(clip: Clip, media: Path | None, shape: str, style: Style, *, own_picture: bool = True) -> VideoPlan:
    """Frame a clip and place its text. Looking at the picture takes seconds, once for any part of a recording.

    Args:
        clip: Its times in the recording, its cuts, its title and its words.
        media: The recording, if there is one.
        shape: A key of `LAYOUTS`, such as "9:16".
        style: How the show's videos look.
        own_picture: Whether to show the recording's picture, if it has one, or else always an audiogram.
    """
    layout, described, words = LAYOUTS[shape], probe(media) if media else None, clip.own_words
    source = Frames.of(media, described.picture) if media and described and described.picture and own_picture else None
    rate = source.rate if source else _AUDIOGRAM_RATE
    source_frames = _source_frames(clip, rate, source.number_at(clip.start) if source else 0)
    numbers = np.concatenate([np.arange(frames.start, frames.stop) for frames in source_frames])

    logo = _logo_place(style, layout)
    typesetter = Typesetter(layout, style)
    captions = typesetter.captions(words, clip.length)
    title = typesetter.title(clip.title, _title_width(layout, logo)) if style.title else None
    speakers = dict.fromkeys(word.speaker for word in words if style.name_straps and not is_placeholder(word.speaker))
    straps = {name: typesetter.strap(name) for name in speakers if name}
    sizes = Sizes(_largest(captions), title.box if title else None, _largest(list(straps.values())))
    stage = Stage(layout, sizes, style.caption_position, logo)

    if source:
        views = find_views(source, numbers, words, layout, style)
        shots = stage.shots(views, source.bounds)
        if any(shot.is_crowded for shot in shots):  # fewer words at a time are better than smaller faces
            captions = typesetter.captions(words, clip.length, on_one_line=True)
            shots = stage._replace(sizes=sizes._replace(caption=_largest(captions))).shots(views, source.bounds)
    else:
        shots = [Shot(range(len(numbers)), "audiogram", [], [], stage.empty_places())]
    has_cover = bool(style.cover) or (described is not None and described.cover_index is not None)
    return VideoPlan(
        layout=layout,
        rate=rate,
        length=clip.length,
        pieces=clip.pieces,
        source=source,
        source_frames=source_frames,
        background=style.background_color,
        audiogram=None if source else _audiogram(layout, style, has_cover=has_cover),
        logo=logo,
        shots=shots,
        texts=[
            *_in_each_shot([replace(title, end=math.inf)] if title else [], shots, rate),
            *timed_straps(straps, words, shots, float(rate)),
            *_in_each_shot(captions, shots, rate),
        ],
    )


def _source_frames(clip: Clip, rate: Fraction, first: int) -> list[range]:
    """Return the numbers of the frames to show, of which there is always one."""
    kept = [range(first + frames.start, first + frames.stop) for frames in clip.frame_ranges(float(rate)) if frames]
    return kept or [range(first, first + 1)]


def _audiogram(layout: Layout, style: Style, *, has_cover: bool) -> Audiogram:
    if has_cover:
        return Audiogram(layout.cover, layout.wave, style.highlight_color)
    tall = layout.wave._replace(y=layout.cover.y, height=layout.wave.bottom - layout.cover.y)
    return Audiogram(None, tall, style.highlight_color)


def _logo_place(style: Style, layout: Layout) -> Rect | None:
    if not style.logo:
        return None
    picture = probe(style.logo).picture
    if not picture:
        raise RhapsodyError(f"The logo {style.logo} is not an image that ffmpeg can read. Use a PNG or a JPEG.")
    size = Rect(0, 0, picture.width, picture.height).fitted_in(_LOGO)
    end, side = style.logo_corner.split("-")
    area = layout.logo_area if end == "top" else layout.safe
    x = area.x if side == "left" else area.right - size.width
    return size._replace(x=x, y=area.y if end == "top" else area.bottom - size.height).on_even_pixels()


def _title_width(layout: Layout, logo: Rect | None) -> float:
    """A title at the top fits between a logo that is beside it and as much room on the other side."""
    if logo is None or not logo.y < layout.safe.y + layout.title_size or logo.bottom < layout.safe.y:
        return layout.safe.width
    return min(layout.safe.width, 2 * (abs(logo.centre_x - layout.safe.centre_x) - logo.width / 2 - layout.title_size))


def _largest(texts: Sequence[Text]) -> Rect | None:
    if not texts:
        return None
    return Rect(0, 0, max(text.box.width for text in texts), max(text.box.height for text in texts))


def _in_each_shot(texts: Sequence[Text], shots: Sequence[Shot], rate: Fraction) -> Iterator[Text]:
    """Yield titles or captions in their places: once for as long as that stays the same."""
    if not texts:
        return
    is_title = texts[0].role == "title"
    for place, group in groupby(shots, lambda shot: shot.places.title if is_title else shot.places.caption):
        together = list(group)
        first, last = float(together[0].frames.start / rate), float(together[-1].frames.stop / rate)
        for text in texts:
            if place and max(first, text.start) < min(last, text.end):
                yield text.shown(max(first, text.start), min(last, text.end), place.centre_x, place.centre_y)


def _plain(value: Any) -> Any:
    """Return records as dictionaries, at any depth."""
    if isinstance(value, Word):
        value = {"text": value.text, "start": value.start, "end": value.end}
    elif hasattr(value, "_asdict"):
        value = value._asdict()
    elif is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, dict):
        return {name: _plain(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return round(float(value), 5) if isinstance(value, float) else value
