"""Cutting a stream of sound into chunks of speech that fit Whisper's window. Music and silence never reach it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from faster_whisper.vad import get_vad_model

from rhapsody_dataset.audio import SAMPLE_RATE

_FRAME = 512
_CONTEXT = 64
_FRAMES_PER_S = SAMPLE_RATE / _FRAME
_ONSET, _OFFSET = 0.5, 0.3
_MIN_SPEECH_FRAMES = round(0.2 * _FRAMES_PER_S)
_PAD_FRAMES = round(0.2 * _FRAMES_PER_S)
_WINDOW_FRAMES = int(30 * _FRAMES_PER_S)
# Whisper takes as long over a short chunk as over a full one.
_EARLIEST_CUT_FRAMES = int(26 * _FRAMES_PER_S)
_PAUSE_FRAMES = 10


@dataclass(frozen=True)
class Chunk:
    """Up to 30 s of speech, with the longer silences taken out."""

    samples: np.ndarray
    frames: np.ndarray
    """Where each frame of `samples` lies in the recording."""
    speech: np.ndarray
    """The probability of speech in each frame."""

    @property
    def speech_seconds(self) -> float:
        return float((self.speech > _ONSET).sum()) / _FRAMES_PER_S

    @property
    def end(self) -> float:
        return float(self.frames[-1] + 1) / _FRAMES_PER_S

    def place(self, start: float, end: float) -> tuple[float, float]:
        """Turn a word's times in the chunk into times in the recording.

        Whisper's alignment leaves no gaps, so it counts a pause as part of a word. That is trimmed off here.
        """
        last_frame = len(self.frames) - 1
        first = min(int(start * _FRAMES_PER_S), last_frame)
        last = min(max(int(np.ceil(end * _FRAMES_PER_S)) - 1, first), last_frame)
        voiced = first + np.flatnonzero(self.speech[first : last + 1] > _OFFSET)
        if not len(voiced):
            voiced = np.arange(first, last + 1)
        runs = np.split(voiced, np.flatnonzero(np.diff(self.frames[voiced]) > _PAUSE_FRAMES) + 1)
        run = max(reversed(runs), key=len)
        # The detector fires a frame or two after a soft onset.
        opens = start if run[0] - 2 <= first else (run[0] - 2) / _FRAMES_PER_S
        closes = end if run[-1] >= last else (run[-1] + 1) / _FRAMES_PER_S
        removed = float(self.frames[run[0]] - run[0]) / _FRAMES_PER_S
        opens, closes = (min(float(time) + removed, self.end) for time in (opens, max(opens, closes)))
        return round(max(opens, 0.0), 3), round(closes, 3)


def speech_chunks(blocks: Iterable[np.ndarray]) -> Iterator[Chunk]:
    """Yield the speech in 16 kHz mono blocks, cut at pauses. Memory does not grow with the recording."""
    held: list[tuple[np.ndarray, int, float]] = []
    for frame in _speech_frames(blocks):
        held.append(frame)
        if len(held) == _WINDOW_FRAMES:
            cut = _quietest(np.array([speech for _, _, speech in held]))
            yield _chunk(held[:cut])
            held = held[cut:]
    if any(speech > _ONSET for _, _, speech in held):
        yield _chunk(held)


def _chunk(frames: list[tuple[np.ndarray, int, float]]) -> Chunk:
    samples, indices, speech = zip(*frames, strict=True)
    return Chunk(np.concatenate(samples), np.array(indices), np.array(speech))


def _quietest(speech: np.ndarray) -> int:
    """Return the middle of the longest pause near the window's end."""
    bell = np.hanning(17)
    level = np.convolve(np.pad(speech, 8, constant_values=1.0), bell / bell.sum(), mode="valid")
    return _EARLIEST_CUT_FRAMES + int(np.argmin(level[_EARLIEST_CUT_FRAMES:]))


def _speech_frames(blocks: Iterable[np.ndarray]) -> Iterator[tuple[np.ndarray, int, float]]:
    """Keep the frames of each stretch of speech, with some padding on both sides."""
    waiting: list[tuple[np.ndarray, int, float]] = []
    voiced_run = 0
    padding_left = 0
    for index, (samples, speech) in enumerate(_scored_frames(blocks)):
        voiced_run = voiced_run + 1 if speech > (_OFFSET if voiced_run else _ONSET) else 0
        waiting.append((samples, index, speech))
        if voiced_run >= _MIN_SPEECH_FRAMES or (voiced_run and padding_left):
            padding_left = _PAD_FRAMES + 1
        if padding_left:
            yield from waiting
            waiting = []
            padding_left -= 1
        else:
            del waiting[: -(_PAD_FRAMES + _MIN_SPEECH_FRAMES)]


def _scored_frames(blocks: Iterable[np.ndarray]) -> Iterator[tuple[np.ndarray, float]]:
    """Run Silero's detector, carrying its state from block to block."""
    session = get_vad_model().session
    state = cell = np.zeros((1, 1, 128), np.float32)
    carried = np.zeros(_CONTEXT, np.float32)
    for block in blocks:
        samples = np.concatenate([carried, block])
        count = (len(samples) - _CONTEXT) // _FRAME
        carried = samples[count * _FRAME :]
        if count:
            windows = np.lib.stride_tricks.sliding_window_view(samples, _CONTEXT + _FRAME)[::_FRAME]
            speech, state, cell = session.run(None, {"input": np.ascontiguousarray(windows), "h": state, "c": cell})
            yield from zip(windows[:, _CONTEXT:], speech.ravel().tolist(), strict=True)
