"""All that a video shows, and where and when. The renderer and the studio's preview both draw from it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, is_dataclass
from fractions import Fraction
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rhapsody_dataset import RhapsodyError, Word
from rhapsody_dataset.media import probe
from rhapsody_dataset.speaker_labels import is_placeholder
from rhapsody_studio.clips.selection import Clip, Span
from rhapsody_studio.rendering.framing.crops import Pane
from rhapsody_studio.rendering.framing.frames import DEFAULT_RATE, Frames
from rhapsody_studio.rendering.framing.speaking import MIN_TALKING_SPEED, mouth_speed
from rhapsody_studio.rendering.framing.views import Arrangement, Turn, View, find_views
from rhapsody_studio.rendering.geometry import Rect
from rhapsody_studio.rendering.layout import LAYOUTS, Layout
from rhapsody_studio.rendering.placing import Places, Scene, Sizes, find_places
from rhapsody_studio.rendering.typesetting import Text, Typesetter
from rhapsody_studio.show.style import Style

_LOGO = Rect(0, 0, 150, 110)
# Where faces leave no room for the text, the picture is tried at each of these sizes in turn.
_ZOOMS = (1.0, 0.88, 0.82, 0.76, 0.68, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1)
_STRAP_S, _MIN_STRAP_S = 3.5, 1.2


class Shot(NamedTuple):
    """Frames of the video over which nothing moves but the picture itself."""

    frames: range
    arrangement: Arrangement
    panes: list[Pane]
    faces: list[Rect]
    """All that each face covers, in the video's pixels."""
    places: Places
    turns: Sequence[Turn] | None
    """Who of those shown talks when. None where nobody is shown."""
    zoom: float = 1.0
    """Under 1 where the picture has made room for the text."""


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
    rate = source.rate if source else DEFAULT_RATE
    source_frames = _source_frames(clip, rate, source.number_at(clip.start) if source else 0)
    numbers = np.concatenate([np.arange(frames.start, frames.stop) for frames in source_frames])

    logo = _logo_place(style, layout)
    typesetter = Typesetter(layout, style)
    captions = typesetter.captions(words, clip.length)
    title = typesetter.title(clip.title, _title_width(layout, logo)) if style.title else None
    names = {word.speaker for word in words if style.name_straps and not is_placeholder(word.speaker)}
    straps = {name: typesetter.strap(name) for name in names if name}
    sizes = Sizes(_largest(captions), title.box if title else None, _largest(list(straps.values())))

    if source:
        audiogram = None
        views = find_views(source, numbers, words, layout, style)
        shots = _shots(views, source.bounds, sizes, logo, layout, style)
        if any(shot.zoom < 1 for shot in shots):  # fewer words at a time are better than smaller faces
            captions = typesetter.captions(words, clip.length, on_one_line=True)
            shots = _shots(views, source.bounds, sizes._replace(caption=_largest(captions)), logo, layout, style)
    else:
        has_cover = bool(style.cover) or (described is not None and described.cover_index is not None)
        cover, wave = (layout.cover, layout.wave) if has_cover else (None, _tall(layout))
        audiogram = Audiogram(cover, wave, style.highlight_color)
        shots = [Shot(range(len(numbers)), "audiogram", [], [], _places_anyhow(sizes, logo, layout, style), None)]
    texts = [
        *_in_each_shot([title.shown(0, math.inf, 0, 0)] if title else [], shots, rate),
        *_straps(straps, words, shots, float(rate)),
        *_in_each_shot(captions, shots, rate),
    ]
    return VideoPlan(
        layout,
        rate,
        clip.length,
        clip.pieces,
        source,
        source_frames,
        style.background_color,
        audiogram,
        logo,
        shots,
        texts,
    )


def _source_frames(clip: Clip, rate: Fraction, first: int) -> list[range]:
    """Return the numbers of the frames to show, of which there is always one."""
    kept = [range(first + frames.start, first + frames.stop) for frames in clip.frame_ranges(float(rate)) if frames]
    return kept or [range(first, first + 1)]


def _tall(layout: Layout) -> Rect:
    """Without a cover, the wave takes its place."""
    return layout.wave._replace(y=layout.cover.y, height=layout.cover.height)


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


def _shots(
    views: Sequence[View], picture: Rect, sizes: Sizes, logo: Rect | None, layout: Layout, style: Style
) -> list[Shot]:
    shots = [shot for view in views for shot in _shots_of(view, picture, sizes, logo, layout, style)]
    return sorted(shots, key=lambda shot: shot.frames.start)


def _shots_of(view: View, picture: Rect, sizes: Sizes, logo: Rect | None, layout: Layout, style: Style) -> list[Shot]:
    """Crop a view as closely as leaves room for the text."""
    people = [*view.setup.subjects, *view.setup.others]
    for zoom in _ZOOMS:
        panes = view.panes(layout, picture, zoom)
        shown = [(pane, person) for pane in panes for person in people if pane.source.overlaps(person.face)]
        faces = [pane.place_of(person.face) for pane, person in shown]
        heads = [pane.place_of(person.head) for pane, person in shown]
        places = find_places(
            sizes, Scene(faces, heads, [pane.area for pane in panes], logo), layout, style.caption_position
        )
        if places:
            break
    else:  # the text alone all but fills the video
        panes, places = view.panes(layout, picture, 1.0), _places_anyhow(sizes, logo, layout, style)
    turns = view.turns if view.setup.subjects else None
    return [Shot(frames, view.arrangement, panes, faces, places, turns, zoom) for frames in view.stretches]


def _places_anyhow(sizes: Sizes, logo: Rect | None, layout: Layout, style: Style) -> Places:
    places = find_places(sizes, Scene([], [], [layout.frame], logo), layout, style.caption_position)
    assert places, "every preset fits in every layout"
    return places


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


def _straps(straps: dict[str, Text], words: Sequence[Word], shots: Sequence[Shot], rate: float) -> Iterator[Text]:
    """Yield each name once: when its speaker first talks for long enough to read it, and is seen to."""
    waiting = dict(straps)
    for speaker, group in groupby(words, lambda word: word.speaker):
        said = list(group)
        chances = _chances(range(round(said[0].start * rate), round(said[-1].end * rate)), shots, rate)
        if speaker in waiting and (chance := next(chances, None)):
            frames, place = chance
            strap, start = waiting.pop(speaker), frames.start / rate
            yield strap.shown(
                start, min(start + _STRAP_S, frames.stop / rate), place.x + strap.box.width / 2, place.centre_y
            )


def _chances(speech: range, shots: Sequence[Shot], rate: float) -> Iterator[tuple[range, Rect]]:
    """Yield the parts of a speech in which a strap would name the right person, or nobody, each with its place."""
    for shot in shots:
        turns = [(shot.frames, None, 0)] if shot.turns is None else shot.turns
        for turn, person, pane in turns:
            frames = range(
                max(speech.start, shot.frames.start, turn.start), min(speech.stop, shot.frames.stop, turn.stop)
            )
            if len(frames) >= _MIN_STRAP_S * rate and (not person or mouth_speed(person, frames) >= MIN_TALKING_SPEED):
                yield frames, shot.places.straps[min(pane, len(shot.places.straps) - 1)]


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
