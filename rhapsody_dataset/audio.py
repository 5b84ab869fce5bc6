"""The one route to ffmpeg. Audio is streamed, and a duration is what was decoded: headers lie."""

import re
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO

import imageio_ffmpeg
import numpy as np

from rhapsody_dataset import cache
from rhapsody_dataset.episode import MAX_DURATION_S
from rhapsody_dataset.errors import RhapsodyError

SAMPLE_RATE = 16_000
_BLOCK_S = 8
_PHASE_WINDOW = SAMPLE_RATE // 2


def ffmpeg_command(*arguments: str) -> list[str]:
    return [imageio_ffmpeg.get_ffmpeg_exe(), "-nostdin", "-hide_banner", *arguments]


def input_arguments(path: Path) -> list[str]:
    """Name a local file, so that no colon or dash in its name, and no playlist inside it, means anything else."""
    return ["-protocol_whitelist", "file", "-i", f"file:{path.absolute()}"]


def stream(path: Path) -> Iterator[np.ndarray]:
    """Yield the sound as blocks of mono float32 at 16 kHz."""
    return map(_mono, stereo_stream(path, SAMPLE_RATE))


def stereo_stream(path: Path, rate: int) -> Iterator[np.ndarray]:
    """Yield the sound as blocks of samples × 2, float32."""
    if path.stat().st_size == 0:
        raise RhapsodyError(f"{path} is empty.")
    # The resampler fills gaps in the timestamps, so our times stay those that a player shows.
    output = ["-map", "0:a:0", "-af", f"aresample={rate}:async=1", "-ac", "2", "-f", "f32le", "-"]
    lead = round(_lead_seconds(path) * rate)
    silence = (bytes(8 * min(_BLOCK_S * rate, lead - at)) for at in range(0, lead, _BLOCK_S * rate))
    samples = 0
    with _decoding(path, output) as pipe:
        for data in chain(silence, iter(lambda: pipe.read(8 * _BLOCK_S * rate), b"")):
            samples += len(data) // 8
            if samples > MAX_DURATION_S * rate:
                raise RhapsodyError(f"{path} is over the limit of {MAX_DURATION_S // 3600} hours.")
            yield np.frombuffer(data, np.float32).reshape(-1, 2)
    if not samples:
        raise RhapsodyError(f"{path} has an audio track with no sound in it.")


def _lead_seconds(path: Path) -> float:
    """Return how long after the picture the sound starts.

    The resampler's `first_pts=0` would pad this, but pads again, from zero, wherever a joined file changes format.
    """
    with _decoding(path, ["-map", "0:a:0", "-frames:a", "1", "-f", "framecrc", "-"]) as pipe:
        first = re.search(rb"#tb 0: (\d+)/(\d+).*?^0, *-?\d+, *(-?\d+)", pipe.read(), re.DOTALL | re.MULTILINE)
    return max(0.0, int(first[3]) * int(first[1]) / int(first[2])) if first else 0.0


@contextmanager
def _decoding(path: Path, output: Sequence[str]) -> Iterator[IO[bytes]]:
    command = ffmpeg_command("-v", "error", *input_arguments(path), *output)
    # Messages go to a file: a damaged recording makes enough of them to fill a pipe and hang.
    with tempfile.TemporaryFile() as log, subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log) as process:
        assert process.stdout is not None
        try:
            yield process.stdout
        except BaseException:
            process.kill()
            raise
        if process.wait():
            log.seek(0)
            raise RhapsodyError(f"{path} {_cause(path, log.read().decode(errors='replace'))}")


def _cause(path: Path, log: str) -> str:
    with path.open("rb") as file:
        if re.search(rb"<(!doctype html|html|head|body)", file.read(2048), re.IGNORECASE):
            return "is a web page, not audio. Download the episode's file itself."
    if "matches no streams" in log:
        return "has no audio track."
    last_line = log.strip().rpartition("\n")[2].strip().rstrip(".")
    return f"is not audio or video that ffmpeg can read ({last_line})."


def _mono(stereo: np.ndarray) -> np.ndarray:
    """Mix down, taking the difference wherever the channels are in opposite phase and their sum would cancel."""
    left, right = stereo[:, 0], stereo[:, 1]
    mono = (left + right) / 2
    for start in range(0, len(mono), _PHASE_WINDOW):
        window = slice(start, start + _PHASE_WINDOW)
        side = (left[window] - right[window]) / 2
        if np.square(side).sum() > 4 * np.square(mono[window]).sum():
            mono[window] = side
    return mono


def duration(path: Path) -> float:
    """Decode the whole file, once, and return its length in seconds."""
    entry = cache.cache_path("durations", cache.content_hash(path))
    if (seconds := cache.load(entry)) is None:
        seconds = sum(len(block) for block in stream(path)) / SAMPLE_RATE
        cache.store(entry, seconds)
    return seconds


def claimed_duration(path: Path) -> float | None:
    """Return the header's duration, which is quick to get and good enough only for a progress bar."""
    log = subprocess.run(ffmpeg_command(*input_arguments(path)), capture_output=True, check=False).stderr
    match = re.search(rb"Duration: (\d+):(\d+):([\d.]+)", log)
    return int(match[1]) * 3600 + int(match[2]) * 60 + float(match[3]) if match else None
