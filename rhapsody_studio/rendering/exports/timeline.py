"""The clips end to end, as a timeline that refers to the original recording. Every editor's format is made from it."""

import json
import math
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from rhapsody_dataset import Episode, Word
from rhapsody_dataset.media import Media, probe
from rhapsody_dataset.utils.files import gives_place_away, relative_path
from rhapsody_studio.clips.selection import Clip, Span, as_played
from rhapsody_studio.rendering.exports.tables import plain_line
from rhapsody_studio.rendering.footage import picture_start

_AUDIO_RATE = Fraction(30)
# Those that a timecode can count.
_SMPTE_RATES = (*map(Fraction, (24, 25, 30, 48, 50, 60)), *(Fraction(1000 * whole, 1001) for whole in (24, 30, 48, 60)))
_ROUNDING_FRAMES = 1e-6


class FrameCount(NamedTuple):
    """How an editor counts a recording's frames."""

    rate: Fraction = _AUDIO_RATE
    first_number: int = 0
    """The first frame's number, which its timecode gives."""
    first_time: float = 0.0
    """The first frame's time, in seconds of the sound."""
    is_drop_frame: bool = False

    def ranges(self, pieces: Sequence[Span]) -> list[range]:
        """Return the frames of a clip's pieces.

        Rounding outwards keeps its first and last words whole. A join goes to the nearest frame, since struck
        sound lies just beyond it.
        """
        bounds = [(time - self.first_time) * self.rate for piece in pieces for time in piece]
        first, last = math.floor(bounds[0] + _ROUNDING_FRAMES), math.ceil(bounds[-1] - _ROUNDING_FRAMES)
        whole = [self.first_number + max(frame, 0) for frame in (first, *map(round, bounds[1:-1]), last)]
        return list(filter(None, map(range, whole[::2], whole[1::2]))) or [range(whole[0], whole[0] + 1)]

    def span(self, frames: range) -> Span:
        """Return when some frames are, in seconds of the sound."""
        start, end = (
            self.first_time + (frame - self.first_number) / self.rate for frame in (frames.start, frames.stop)
        )
        return Span(start, end)


class Entry(NamedTuple):
    """A clip in a timeline."""

    clip: Clip
    sources: list[range]
    """The recording's frames, for each piece."""
    place: range
    """The timeline's frames that they fill."""


@dataclass(frozen=True)
class Timeline:
    """Clips one after another, cut on frames."""

    episode: Episode
    media: Media | None
    frames: FrameCount
    entries: list[Entry]

    @classmethod
    def of(cls, episode: Episode, clips: Sequence[Clip]) -> "Timeline":
        """Lay out clips whose joins have been placed."""
        media = probe(episode.media) if episode.media else None
        frames = _frame_count(episode.media, media) if episode.media and media else FrameCount()
        entries, length = [], 0
        for clip in clips:
            sources = frames.ranges(clip.pieces)
            entries.append(Entry(clip, sources, range(length, length + sum(map(len, sources)))))
            length = entries[-1].place.stop
        return cls(episode, media, frames, entries)

    @property
    def captions(self) -> list[list[Word]]:
        """Each clip's words, in the timeline's time."""
        return [
            as_played(clip.kept_words, list(map(self.frames.span, sources)), float(place.start / self.frames.rate))
            for clip, sources, place in self.entries
        ]

    def to_otio(self, folder: Path) -> str:
        """Return it as OpenTimelineIO's JSON, for a file in `folder`, with a marker over each clip."""
        reference = _node("MissingReference.1")
        if path := self.episode.media:
            (whole,) = self.frames.ranges([Span(self.frames.first_time, self.episode.duration)])
            described = {"name": plain_line(path.name), "available_range": self._range(whole)}
            reference = _node("ExternalReference.1", target_url=_url(path, folder), **described)
        items = [
            _node("Clip.1", name=plain_line(clip.title), source_range=self._range(source), media_reference=reference)
            for clip, sources, _ in self.entries
            for source in sources
        ]
        markers = [
            _node(
                "Marker.2",
                name=plain_line(clip.title),
                comment=plain_line(clip.text),
                color="GREEN",
                marked_range=self._range(place),
            )
            for clip, _, place in self.entries
        ]
        kinds = ["Video", "Audio"] if self.media and self.media.picture else ["Audio"]
        tracks = [_node("Track.1", name=kind, kind=kind, children=items) for kind in kinds]
        timeline = _node(
            "Timeline.1",
            name=plain_line(self.episode.title or self.episode.id),
            global_start_time=self._time(0),
            tracks=_node("Stack.1", children=tracks, markers=markers),
        )
        return json.dumps(timeline, indent=1) + "\n"

    def _time(self, frames: int) -> dict[str, Any]:
        return _node("RationalTime.1", rate=float(self.frames.rate), value=float(frames))

    def _range(self, frames: range) -> dict[str, Any]:
        return _node("TimeRange.1", start_time=self._time(frames.start), duration=self._time(len(frames)))


def _frame_count(path: Path, media: Media) -> FrameCount:
    """A rate that has no timecode, such as a call's 15 frames a second, is counted in the nearest that has."""
    if not media.picture:
        return FrameCount()
    own_rate = media.picture.rate or _AUDIO_RATE
    rate = min(_SMPTE_RATES, key=lambda rate: (rate % own_rate != 0, abs(rate - own_rate)))
    first_number = (
        round(frame_number(media.timecode, own_rate) * round(rate) / math.ceil(own_rate)) if media.timecode else 0
    )
    is_drop_frame = bool(media.timecode and _is_drop_frame(media.timecode, rate) and rate.denominator > 1)
    return FrameCount(rate, first_number, picture_start(path, media.picture), is_drop_frame)


def frame_number(timecode: str, rate: Fraction) -> int:
    """Count the frames up to an SMPTE timecode, which is drop-frame unless a colon comes before its frames."""
    hours, minutes, seconds, frames = map(int, re.split(r"\D", timecode))
    labels_per_second = round(rate)
    all_minutes = 60 * hours + minutes
    number = (60 * all_minutes + seconds) * labels_per_second + frames
    if _is_drop_frame(timecode, rate):
        # At 29.97, two labels are skipped in each minute but every tenth. At 59.94, four are.
        number -= labels_per_second // 15 * (all_minutes - all_minutes // 10)
    return number


def _is_drop_frame(timecode: str, rate: Fraction) -> bool:
    return timecode.count(":") == 2 and round(rate) % 30 == 0


def _url(media: Path, folder: Path) -> str:
    """Return the way from `folder` to the recording, or its name alone where that way would spell out its place.

    A timeline is sent to other people, and an editor relinks by name.
    """
    return quote(os.fsencode(media.name if gives_place_away(media, folder) else relative_path(media, folder)))


def _node(schema: str, **values: Any) -> dict[str, Any]:
    return {"OTIO_SCHEMA": schema, **values}
