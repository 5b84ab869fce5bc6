"""The one route to the ffmpeg program, which decodes and encodes. `media.probe` says what is in a file."""

import errno
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import IO, NamedTuple

import imageio_ffmpeg
import numpy as np

from rhapsody_dataset.episode import MAX_DURATION_S
from rhapsody_dataset.media import PROBE_LIMITS, AudioTrack, probe, unreadable
from rhapsody_dataset.utils.errors import RhapsodyError
from rhapsody_dataset.utils.processes import child, run_child

BLOCK_S = 8
"""The length of every block of decoded sound but a track's last."""

_NO_TIMESTAMP = -(2**63)
_SAMPLE_BYTES = 4


class Packet(NamedTuple):
    """One frame of an output stream. Times are seconds."""

    stream: int
    """Counted in the order of the `-map` options."""
    decoded_at: float
    shown_at: float
    duration: float
    is_keyframe: bool


def ffmpeg_command(*arguments: str) -> list[str]:
    """Return the command line that runs the packaged ffmpeg."""
    return [imageio_ffmpeg.get_ffmpeg_exe(), "-nostdin", "-hide_banner", *arguments]


def input_arguments(path: Path) -> list[str]:
    """Name a local file, so that no colon or dash in its name, and no playlist inside it, means anything else."""
    options = {"protocol_whitelist": "file", "f": probe(path).container, **PROBE_LIMITS, "i": f"file:{path.absolute()}"}
    return [word for name, value in options.items() for word in (f"-{name}", value)]


def run_ffmpeg(*arguments: str, task: str, feed: bytes | None = None, cwd: Path | None = None) -> str:
    """Run ffmpeg with `feed` as its input, and return its log. `task` starts the error's message."""
    result = run_child(ffmpeg_command("-loglevel", "level+info", "-nostats", "-y", *arguments), feed, cwd=cwd)
    errors = re.findall(r"(?m)^(?:\[[^]]*\] )*\[(?:error|fatal)\] (.*)$", result.stderr)
    for full in map(os.strerror, (errno.ENOSPC, errno.EDQUOT)):
        if any(full in error for error in errors):
            raise RhapsodyError(f"{task}: {full}.")
    if result.returncode:
        raise RhapsodyError(f"{task}: {errors[0].strip() if errors else f'ffmpeg ended with {result.returncode}.'}")
    return result.stderr


@contextmanager
def reading(path: Path, output: Sequence[str], options: Sequence[str] = ()) -> Iterator[IO[bytes]]:
    """Give what ffmpeg makes of a file, to be read to its end. `options` go before the input."""
    command = ffmpeg_command("-v", "error", *options, *input_arguments(path), *output, "-")
    # Messages go to a file: a damaged recording makes enough of them to fill a pipe and hang.
    with tempfile.TemporaryFile() as log, child(command, stdout=subprocess.PIPE, stderr=log) as process:
        assert process.stdout is not None
        yield process.stdout
        if process.wait():
            log.seek(0)
            raise unreadable(path, log.read().decode(errors="replace").strip().rpartition("\n")[2].strip(" .\r"))


def packets(path: Path, output: Sequence[str], options: Sequence[str] = ()) -> Iterator[Packet]:
    """Yield the times that ffmpeg gives to the frames of the streams that `output` maps, from its framecrc format."""
    time_bases: dict[int, Fraction] = {}
    with reading(path, [*output, "-f", "framecrc"], options) as pipe:
        for line in map(bytes.decode, pipe):
            if header := re.match(r"#tb (\d+): (\S+)", line):
                time_bases[int(header[1])] = Fraction(header[2])
            elif not line.startswith("#"):
                stream, dts, pts, duration = map(int, line.split(",")[:4])
                flags = re.search(r"F=0x(\w+)", line)  # left out for a plain keyframe
                seconds = float(time_bases[stream])
                yield Packet(
                    stream,
                    decoded_at=dts * seconds,
                    shown_at=(dts if pts == _NO_TIMESTAMP else pts) * seconds,
                    duration=duration * seconds,
                    is_keyframe=not flags or bool(int(flags[1], 16) & 1),
                )


def track_blocks(
    path: Path, track: AudioTrack, rate: int, *, downmix: bool = True, delay: float = 0.0
) -> Iterator[np.ndarray]:
    """Yield one track as float32 blocks of samples × channels, with silence in front where it starts late.

    Args:
        path: The recording.
        track: One of its tracks.
        rate: Samples a second.
        downmix: Whether to make it stereo in ffmpeg's way, or else to keep every channel.
        delay: Further seconds of silence in front.
    """
    channels = 2 if downmix else len(track.channels)
    layout = ["-ac", "2"] if downmix else ["-ch_layout", _layout(track)]
    # The resampler fills gaps in the timestamps, so our times stay those that a player shows.
    output = ["-map", f"0:{track.index}", "-af", f"aresample={rate}:async=1", *layout, "-f", "f32le"]
    frame_bytes = channels * _SAMPLE_BYTES
    block_bytes = BLOCK_S * rate * frame_bytes
    silence_bytes = round((_lead_seconds(path, track) + delay) * rate) * frame_bytes
    with reading(path, output, [] if downmix else ["-guess_layout_max", "0"]) as pipe:
        samples = 0
        while True:
            silence = bytes(min(silence_bytes, block_bytes))
            silence_bytes -= len(silence)
            data = silence + pipe.read(block_bytes - len(silence))
            if not data:
                break
            samples += len(data) // frame_bytes
            if samples > MAX_DURATION_S * rate:
                raise RhapsodyError(f"{path} is over the limit of {MAX_DURATION_S // 3600} hours.")
            yield np.frombuffer(data, np.float32).reshape(-1, channels)


def _layout(track: AudioTrack) -> str:
    return f"{len(track.channels)}C" if "NONE" in track.channels else "+".join(track.channels)


def _lead_seconds(path: Path, track: AudioTrack) -> float:
    """Return how long after the picture the sound starts. In a transport stream, ffmpeg counts from the sound.

    The resampler's `first_pts=0` would pad this, but pads again, from zero, wherever a joined file changes format.
    """
    first = packets(path, ["-map", f"0:{track.index}", "-frames:a", "1"])
    return max([0.0, *(packet.shown_at for packet in first)])
