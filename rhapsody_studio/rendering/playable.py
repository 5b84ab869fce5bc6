"""A copy of a recording that any browser plays, with the sound and the times that clips are cut by."""

import subprocess
import tempfile
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from rhapsody_dataset import RhapsodyError, audio
from rhapsody_dataset.ffmpeg import ffmpeg_command, input_arguments
from rhapsody_dataset.media import Media, probe
from rhapsody_dataset.tracks import to_mono
from rhapsody_dataset.utils.files import staged
from rhapsody_dataset.utils.processes import child
from rhapsody_dataset.utils.terminal import progress

_MEDIA_TYPES = {
    "mov": "video/mp4",
    "matroska": "video/webm",
    "ogg": "audio/ogg",
    "mp3": "audio/mpeg",
    "flac": "audio/flac",
    "wav": "audio/wav",
    "aac": "audio/aac",
}
_SOUND_CODECS = ("aac", "mp3", "opus", "vorbis", "flac", "pcm_u8", "pcm_s16le", "pcm_s24le", "pcm_f32le")
_PICTURE_CODECS = ("h264", "vp8", "vp9", "av1")
# A minute of MP3, which gets past an opening silence.
_SAMPLED_PACKETS = 2500
_RATE = 32_000
_SHORT_SIDE = 540


class Playability(NamedTuple):
    """How well browsers do with a recording as it is."""

    media_type: str
    has_picture: bool
    has_cover: bool
    has_common_picture: bool
    """Whether it is H.264 that they all decode, so that a copy can take it over."""
    needs_copy: bool
    """Whether they would refuse it, play only one speaker's track, or seek to the wrong place."""


def playability(path: Path) -> Playability:
    """Look at a recording's headers and first packets."""
    import av

    media = probe(path)
    if not media.audio_tracks:
        raise RhapsodyError(f"{path} has no audio track.")
    track = media.audio_tracks[0]
    with av.open(f"file:{path.absolute()}", "r", media.container, metadata_errors="replace") as container:
        sound = container.streams[track.index]
        is_known = media.container in _MEDIA_TYPES and sound.codec_context.codec.canonical_name in _SOUND_CODECS
        # With no index, a browser seeks by bytes, which is exact only if all packets are of one size, but for padding.
        packets = islice(container.demux(sound), _SAMPLED_PACKETS if media.container in ("mp3", "aac") else 0)
        sizes = [packet.size for packet in packets if packet.size][:-1]
        codec = None
        if media.picture:
            context = next(
                stream for stream in container.streams.video if stream.index == media.picture.index
            ).codec_context
            codec = context.codec.canonical_name if context.pix_fmt in ("yuv420p", "yuvj420p") else None
    is_one_mix = len(media.audio_tracks) == 1 and len(track.channels) <= 2
    seeks_exactly = not sizes or max(sizes) - min(sizes) <= 1
    plays = is_known and is_one_mix and seeks_exactly and (media.picture is None or codec in _PICTURE_CODECS)
    media_type = _MEDIA_TYPES.get(media.container, "application/octet-stream")
    return Playability(media_type, media.picture is not None, media.cover_index is not None, codec == "h264", not plays)


def write_playable(path: Path, destination: Path) -> None:
    """Write an MP4 of AAC and, if there is a picture, H.264. That is made smaller unless it can be taken as it is."""
    media = probe(path)
    sound = ["-f", "f32le", "-ar", str(_RATE), "-ac", "1", "-i", "pipe:0"]
    encoding = ["-map", "0:a", "-c:a", "aac", "-aac_coder", "fast", "-b:a", "80k", "-movflags", "+faststart"]
    with staged(destination) as draft, tempfile.TemporaryFile() as log:
        arguments = [*sound, *_picture_arguments(path, media), *encoding, "-map_chapters", "-1", f"file:{draft}"]
        with (
            child(ffmpeg_command("-v", "error", *arguments), stdin=subprocess.PIPE, stderr=log, bufsize=0) as process,
            progress(None, "Making a playable copy", media.duration) as bar,
        ):
            assert process.stdin
            try:
                for block in audio.stereo_stream(path, _RATE):
                    process.stdin.write(to_mono(block).tobytes())
                    bar.update(len(block) / _RATE)
            except BrokenPipeError:  # its log says why
                pass
            process.stdin.close()
            if process.wait():
                log.seek(0)
                cause = log.read().decode(errors="replace").strip().partition("\n")[0]
                raise RhapsodyError(f"No playable copy of {path} could be made: {cause}")


def _picture_arguments(path: Path, media: Media) -> list[str]:
    if media.picture is None:
        return []
    picture = [*input_arguments(path), "-map", f"1:{media.picture.index}"]
    if playability(path).has_common_picture and media.container in ("mov", "matroska", "flv"):
        return [*picture, "-c:v", "copy"]
    shrink = f"min(1,{_SHORT_SIDE}/min(iw*sar,ih))"
    filters = f"scale='2*trunc(iw*sar*{shrink}/2)':'2*trunc(ih*{shrink}/2)',setsar=1,format=yuv420p"
    return [*picture, "-vf", filters, "-c:v", "libx264", "-preset", "ultrafast", "-crf", "28", "-g", "50"]
