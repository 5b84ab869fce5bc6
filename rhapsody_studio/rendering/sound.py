"""A clip's sound: spliced, centred, faded, at podcast loudness, and checked after encoding."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from rhapsody_dataset import RhapsodyError
from rhapsody_dataset.ffmpeg import input_arguments, run_ffmpeg

RATE = 48_000
TARGET_LUFS = -16.0
MAX_TRUE_PEAK_DB = -1.0

_FADE_IN_S, _FADE_OUT_S = 0.015, 0.04
_CROSS_FADE = RATE * 16 // 1000
_TOLERANCE_LU = 0.5
_SILENCE_LUFS = -69.0
_TRIES = 8
# Stereo microphones and panned mixes keep both sides within 9 dB. A host on a channel of their own does not.
_ONE_SIDED_POWER_RATIO = 8
_MIN_ONE_SIDED_SHARE = 0.3
_BALANCE_WINDOW = RATE // 10
# Windows more than 20 dB below the loud ones are pauses, whose balance is that of the noise.
_PAUSE_POWER_RATIO = 100
_RAW = ("-f", "f32le", "-ar", str(RATE), "-ac", "2", "-i", "pipe:0")
_CODECS = {
    ".mp3": ("-b:a", "160k", "-compression_level", "7"),
    ".m4a": ("-c:a", "aac", "-b:a", "160k", "-aac_coder", "fast"),  # the slow coder is for low bit rates
    ".wav": (),
}


def write_sound(title: str, samples: np.ndarray, destination: Path) -> None:
    """Encode float32 samples × 2 at `RATE`, as the suffix says: .mp3, .m4a or .wav.

    Limiting and encoding both move the levels, so the file is measured, and made again until they are right.
    """
    task = f"{destination.name} could not be written"
    raw = _faded(centred(samples)).tobytes()
    loudness = _loudness(run_ffmpeg(*_RAW, "-af", "ebur128=framelog=quiet", "-f", "null", "-", task=task, feed=raw))
    if loudness < _SILENCE_LUFS:
        raise RhapsodyError(f"{task}: the recording is silent there. Is the transcript of this recording?")
    gain_db, ceiling_db = TARGET_LUFS - loudness, MAX_TRUE_PEAK_DB - 1.2
    options = [*_CODECS[destination.suffix.lower()], "-metadata", f"title={title.replace(chr(0), '')}"]
    for _ in range(_TRIES):
        chain = f"volume={gain_db:.2f}dB,alimiter=limit={10 ** (ceiling_db / 20):.4f}:level=false:latency=true"
        run_ffmpeg(*_RAW, "-af", chain, *options, f"file:{destination.absolute()}", task=task, feed=raw)
        loudness, peak_db = measure(destination)
        if abs(loudness - TARGET_LUFS) <= _TOLERANCE_LU and peak_db <= MAX_TRUE_PEAK_DB - 0.1:
            return
        gain_db += (TARGET_LUFS - loudness) * 1.2  # the limiter takes some of any gain back
        ceiling_db -= max(0.0, peak_db - MAX_TRUE_PEAK_DB + 0.4)
    if abs(loudness - TARGET_LUFS) > 1 or peak_db > MAX_TRUE_PEAK_DB:
        raise RhapsodyError(f"{task}: it stays at {loudness} LUFS and {peak_db} dBTP, whatever the gain.")


def measure(path: Path) -> tuple[float, float]:
    """Return a file's integrated loudness in LUFS and its true peak in dBTP."""
    meter = ["-map", "0:a:0", "-af", "ebur128=peak=true:framelog=quiet", "-f", "null", "-"]
    log = run_ffmpeg(*input_arguments(path), *meter, task=f"{path.name} could not be measured")
    return _loudness(log), float(re.findall(r"Peak:\s+(\S+) dBFS", log)[-1])


def _loudness(log: str) -> float:
    return float(re.findall(r"I:\s+(\S+) LUFS", log)[-1])


def spliced(samples: np.ndarray, pieces: Sequence[tuple[int, int]]) -> np.ndarray:
    """Join some spans of samples × 2, each given as its start and stop.

    Each cross-fade is centred on its join, and uses the sound that was cut, so the result is as long as the pieces.
    """
    pieces = [(start, min(stop, len(samples))) for start, stop in pieces if start < min(stop, len(samples))]
    joined = np.concatenate([samples[:0], *(samples[start:stop] for start, stop in pieces)])
    place = 0
    for (start, stop), (next_start, next_stop) in pairwise(pieces):
        place += stop - start
        reach = min(_CROSS_FADE, stop - start, next_stop - next_start) // 2
        # The two sounds are unrelated, so it is their powers that must sum to one.
        angles = (np.arange(2 * reach)[:, None] + 0.5) / max(2 * reach, 1) * np.pi / 2
        outgoing, incoming = (samples[at - reach : at + reach] for at in (stop, next_start))
        joined[place - reach : place + reach] = outgoing * np.cos(angles) + incoming * np.sin(angles)
    return joined


def centred(samples: np.ndarray) -> np.ndarray:
    """Put voices that were recorded left and right in the middle of samples × 2. Real stereo keeps its image."""
    samples = _in_phase(samples)
    windows = samples[: len(samples) // _BALANCE_WINDOW * _BALANCE_WINDOW].reshape(-1, _BALANCE_WINDOW, 2)
    if not len(windows):
        return samples
    power = windows.var(1)
    louder, quieter = power.max(1), power.min(1)
    is_sound = louder * _PAUSE_POWER_RATIO > np.percentile(louder, 95)
    is_one_sided = is_sound & (louder > _ONE_SIDED_POWER_RATIO * quieter)
    if is_one_sided.sum() <= _MIN_ONE_SIDED_SHARE * is_sound.sum():
        return samples
    return samples.sum(1, keepdims=True).repeat(2, axis=1)


def _in_phase(samples: np.ndarray) -> np.ndarray:
    """Turn a flipped channel back: on a phone's one speaker, the two would cancel."""
    left, right = samples.T
    if np.square(left - right).sum() > 4 * np.square(left + right).sum():
        return samples * np.array([1, -1], np.float32)
    return samples


def _faded(samples: np.ndarray) -> np.ndarray:
    seconds = np.arange(len(samples)) / RATE
    gain = np.minimum(seconds / _FADE_IN_S, seconds[::-1] / _FADE_OUT_S).clip(max=1)
    return samples * gain[:, None].astype(np.float32)
