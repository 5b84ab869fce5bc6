"""What a recording's headers say: its title, chapters, audio tracks and picture. Times are in seconds."""

import io
import re
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING

from rhapsody_dataset.episode import Chapter
from rhapsody_dataset.utils.errors import RhapsodyError

if TYPE_CHECKING:
    from av import AudioStream, VideoStream
    from av.container import InputContainer
    from av.stream import Stream

PROBE_LIMITS = {"analyzeduration": "60000000", "probesize": "200000000"}
"""How far to look, in microseconds and bytes, for a stream that is announced but starts late. ffmpeg gives it 5 s."""

# The transfer characteristics of ITU-T H.273 that are HDR, with ffmpeg's names for them.
_HDR_TRANSFERS = {16: "smpte2084", 18: "arib-std-b67"}
_TIMECODE = re.compile(r"\d\d:\d\d:\d\d[:;.]\d{2,3}")
_WEB_PAGE = re.compile(rb"<(!doctype html|html|head|body)", re.IGNORECASE)
_PLAYLIST = re.compile(rb"#EXTM3U|ffconcat version|<MPD")


@dataclass(frozen=True)
class AudioTrack:
    """One stream of sound."""

    index: int
    """Its number among all the file's streams."""
    channels: tuple[str, ...]
    """Each channel's place, such as "FL" or "LFE", or "NONE" where the file names none."""
    start: float
    """How long after the file's earliest stream it starts."""
    language: str | None
    is_default: bool
    is_alternative: bool
    """Whether it is marked as a dub, a commentary or an audio description."""


@dataclass(frozen=True)
class Picture:
    """The moving picture."""

    index: int
    """Its number among all the file's streams."""
    width: int
    """In pixels as it is shown, which is after `rotation`. So is `height`."""
    height: int
    rotation: int
    """Degrees anticlockwise, from 0 to 359, by which a player turns the stored frames."""
    rate: Fraction | None
    """Frames a second. Where that varies, the rate on which all frames lie."""
    start: float
    """How long after the file's earliest stream it starts."""
    hdr_transfer: str | None
    """ffmpeg's name for PQ ("smpte2084") or HLG ("arib-std-b67"), or None for standard range."""
    pixel_aspect: float = 1.0
    """How many times wider than high a pixel is shown."""


@dataclass(frozen=True)
class Media:
    """A recording or an image, as its headers describe it."""

    container: str
    """ffmpeg's name for its demuxer."""
    duration: float | None
    """Only a claim, good enough for a progress bar. `audio.duration` measures it."""
    title: str
    """Empty where it has none."""
    chapters: tuple[Chapter, ...]
    audio_tracks: tuple[AudioTrack, ...]
    """Those that can be decoded."""
    picture: Picture | None
    cover_index: int | None
    """The stream that holds its cover art."""
    timecode: str | None
    """Of the first frame: HH:MM:SS:FF, with a semicolon before the frames for drop-frame."""
    artist: str = ""
    """Its artist tag: a person, several, or a firm."""

    @property
    def is_transport_stream(self) -> bool:
        """Whether it is an MPEG stream, which has no index and whose timestamps may jump."""
        return self.container in ("mpegts", "mpeg")


class _File(io.FileIO):
    """Refuses a seek as C does. Demuxers seek before a short file's start, and PyAV would print the exception."""

    def seek(self, offset: int, whence: int = 0, /) -> int:
        try:
            return super().seek(offset, whence)
        except OSError:
            return -1


def probe(path: Path) -> Media:
    """Read a local file's headers. Nothing in the file can make this open another file or a URL.

    Raises:
        RhapsodyError: If it is empty, a web page, a playlist, or anything else that is not media.
    """
    import av

    with _File(str(path)) as file:
        try:
            # The file is handed over open, so every protocol can be forbidden.
            options = {"protocol_whitelist": "none", **PROBE_LIMITS}
            with av.open(file, "r", container_options=options, metadata_errors="replace") as container:
                return _describe(container)
        except (av.FFmpegError, OSError) as error:
            raise unreadable(path, error.strerror or str(error)) from None


def unreadable(path: Path, cause: str) -> RhapsodyError:
    """Return the error for a file that ffmpeg refused with `cause`, in plainer words where there are some."""
    with path.open("rb") as file:
        opening = file.read(2048)
    if not opening:
        return RhapsodyError(f"{path} is empty.")
    if _WEB_PAGE.search(opening):
        return RhapsodyError(f"{path} is a web page, not audio. Download the episode's file itself.")
    if _PLAYLIST.search(opening):
        return RhapsodyError(f"{path} is a playlist of other files, not audio. Give the recording itself.")
    return RhapsodyError(f"{path} is not audio or video that ffmpeg can read ({cause}).")


def _describe(container: "InputContainer") -> Media:
    import av
    from av.stream import Disposition

    stills = Disposition.attached_pic | Disposition.timed_thumbnails | Disposition.still_image
    videos = [stream for stream in container.streams.video if stream.codec_context]
    moving = [stream for stream in videos if not stream.disposition & stills and stream.width]
    # The images of an audiobook's chapters are marked as attached too, and are no cover.
    covers = [stream.index for stream in videos if stream.disposition & stills == Disposition.attached_pic]
    sounds = [stream for stream in container.streams.audio if stream.codec_context and stream.channels]
    title, artist = (_tag(container.metadata, name) for name in ("title", "artist"))
    if container.format.name == "ogg" and sounds:  # elsewhere a stream's title names only the track
        title, artist = title or _tag(sounds[0].metadata, "title"), artist or _tag(sounds[0].metadata, "artist")
    tag_sets = [stream.metadata for stream in (*moving, *container.streams.data)] + [container.metadata]
    timecodes = (_tag(tags, "timecode") for tags in tag_sets)
    return Media(
        container=container.format.name.partition(",")[0],
        duration=container.duration / av.time_base if container.duration else None,
        title=title,
        chapters=_chapters(container),
        audio_tracks=tuple(_audio_track(container, stream) for stream in sounds),
        picture=_picture(container, moving[0]) if moving else None,
        cover_index=covers[0] if covers else None,
        timecode=next(filter(_TIMECODE.fullmatch, timecodes), None),
        artist=artist,
    )


def _tag(metadata: Mapping[str, str], name: str) -> str:
    """Return a tag on one line. Formats differ in the case of its name."""
    return next((" ".join(value.split()) for key, value in metadata.items() if key.lower() == name), "")


def _chapters(container: "InputContainer") -> tuple[Chapter, ...]:
    chapters = [
        Chapter(max(0.0, float(chapter["start"] * chapter["time_base"])), _tag(chapter["metadata"], "title"))
        for chapter in container.chapters()
        if chapter["time_base"]
    ]
    return tuple(sorted(chapters, key=lambda chapter: chapter.start))


def _start(container: "InputContainer", stream: "Stream") -> float:
    import av

    if stream.start_time is None or stream.time_base is None:
        return 0.0
    return round(float(stream.start_time * stream.time_base) - (container.start_time or 0) / av.time_base, 5)


def _audio_track(container: "InputContainer", stream: "AudioStream") -> AudioTrack:
    from av.stream import Disposition

    alternatives = (
        Disposition.dub
        | Disposition.comment
        | Disposition.descriptions
        | Disposition.visual_impaired
        | Disposition.hearing_impaired
    )
    language = _tag(stream.metadata, "language").lower()
    return AudioTrack(
        index=stream.index,
        channels=tuple(channel.name for channel in stream.layout.channels),
        start=_start(container, stream),
        language=None if language in ("", "und") else language,
        is_default=bool(stream.disposition & Disposition.default),
        is_alternative=bool(stream.disposition & alternatives),
    )


def _picture(container: "InputContainer", stream: "VideoStream") -> Picture:
    import av

    width, height, transfer = stream.width, stream.height, stream.color_trc
    try:
        # PyAV gives the rotation only with a frame.
        rotation = next((frame.rotation % 360 for frame in container.decode(stream)), 0)
    except av.FFmpegError:  # a damaged picture must not keep the sound from being read
        rotation = 0
    pixel_aspect = float(stream.sample_aspect_ratio or 1)
    if rotation in (90, 270):
        width, height, pixel_aspect = height, width, 1 / pixel_aspect
    return Picture(
        index=stream.index,
        width=width,
        height=height,
        rotation=rotation,
        rate=stream.guessed_rate or stream.average_rate,
        start=_start(container, stream),
        hdr_transfer=_HDR_TRANSFERS.get(transfer),
        pixel_aspect=pixel_aspect,
    )
