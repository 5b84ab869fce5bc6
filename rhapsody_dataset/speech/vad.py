"""Cutting a stream of sound into chunks of speech that fit Whisper's window. Music and silence never reach it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rhapsody_dataset.audio import SAMPLE_RATE, excerpts
from rhapsody_dataset.speech.detector import FRAME, VoiceDetector

WINDOW_S = 30
"""How much sound Whisper hears at once."""

_FRAMES_PER_S = SAMPLE_RATE / FRAME
# Speech starts above the first probability, and goes on until it falls below the second.
_ONSET, _OFFSET = 0.5, 0.3
# The detector fires this late after a soft onset.
_ONSET_LAG_FRAMES = 2
_MIN_SPEECH_FRAMES = round(0.2 * _FRAMES_PER_S)
_PAD_FRAMES = round(0.2 * _FRAMES_PER_S)
_WINDOW_FRAMES = int(WINDOW_S * _FRAMES_PER_S)
# Whisper takes as long over a short chunk as over a full one.
_EARLIEST_CUT_FRAMES = int(26 * _FRAMES_PER_S)
_PAUSE_FRAMES = 10


class _Frame(NamedTuple):
    samples: np.ndarray
    number: int
    probability: float


@dataclass(frozen=True)
class Chunk:
    """Up to 30 s of speech, with the longer silences taken out."""

    samples: np.ndarray
    """Mono, at 16 kHz."""
    frame_numbers: np.ndarray
    """Where each frame of `samples` lies in the recording."""
    probabilities: np.ndarray
    """Of speech, in each frame."""

    @property
    def speech_seconds(self) -> float:
        """How much of it is speech, and not the padding around that."""
        return float((self.probabilities > _ONSET).sum()) / _FRAMES_PER_S

    @property
    def end(self) -> float:
        """Where it ends in the recording, in seconds."""
        return float(self.frame_numbers[-1] + 1) / _FRAMES_PER_S

    def place(self, start: float, end: float) -> tuple[float, float]:
        """Turn a word's seconds in the chunk into seconds in the recording.

        Whisper's alignment leaves no gaps, so it counts a pause as part of a word. That is trimmed off here.
        """
        last_frame = len(self.frame_numbers) - 1
        first = min(int(start * _FRAMES_PER_S), last_frame)
        last = min(max(int(np.ceil(end * _FRAMES_PER_S)) - 1, first), last_frame)
        spoken = self._longest_speech(first, last)
        if spoken[0] - _ONSET_LAG_FRAMES > first:
            start = (spoken[0] - _ONSET_LAG_FRAMES) / _FRAMES_PER_S
        if spoken[-1] < last:
            end = (spoken[-1] + 1) / _FRAMES_PER_S
        removed_s = float(self.frame_numbers[spoken[0]] - spoken[0]) / _FRAMES_PER_S
        placed_start = min(float(start) + removed_s, self.end)
        placed_end = min(float(max(start, end)) + removed_s, self.end)
        return round(max(placed_start, 0.0), 3), round(placed_end, 3)

    def _longest_speech(self, first: int, last: int) -> np.ndarray:
        """Return the frames, from `first` to `last`, of the longest speech with no pause. The later wins a tie."""
        voiced = first + np.flatnonzero(self.probabilities[first : last + 1] > _OFFSET)
        if not len(voiced):
            voiced = np.arange(first, last + 1)
        runs = np.split(voiced, np.flatnonzero(np.diff(self.frame_numbers[voiced]) > _PAUSE_FRAMES) + 1)
        return max(reversed(runs), key=len)


def speech_chunks(blocks: Iterable[np.ndarray]) -> Iterator[Chunk]:
    """Yield the speech in 16 kHz mono blocks, cut at pauses. Memory does not grow with the recording."""
    held: list[_Frame] = []
    for frame in _speech_frames(blocks):
        held.append(frame)
        if len(held) == _WINDOW_FRAMES:
            cut = _quietest(np.array([kept.probability for kept in held]))
            yield _chunk(held[:cut])
            held = held[cut:]
    if any(frame.probability > _ONSET for frame in held):
        yield _chunk(held)


def chunks_of_spans(blocks: Iterable[np.ndarray], windows: Sequence[Sequence[tuple[float, float]]]) -> list[Chunk]:
    """Return a chunk for each window, where the speech is known already. What passes 30 s is left out.

    Args:
        blocks: The recording, in mono at 16 kHz.
        windows: For each, the start and end in seconds of its spans, in order.
    """
    owners = [number for number, spans in enumerate(windows) for _ in spans]
    bounds = [(int(start * _FRAMES_PER_S), int(end * _FRAMES_PER_S) + 1) for spans in windows for start, end in spans]
    sounds = dict(excerpts(blocks, [(first * FRAME, stop * FRAME) for first, stop in bounds]))
    held: list[list[_Frame]] = [[] for _ in windows]
    for at, (first, stop) in enumerate(bounds):
        sound = sounds.get(at, np.zeros(0, np.float32))  # the recording may end within a span
        frames = np.pad(sound, (0, (stop - first) * FRAME - len(sound))).reshape(-1, FRAME)
        held[owners[at]] += [_Frame(samples, number, 1.0) for number, samples in enumerate(frames, first)]
    return [_chunk(frames[:_WINDOW_FRAMES]) for frames in held]


def _chunk(frames: list[_Frame]) -> Chunk:
    samples, numbers, probabilities = zip(*frames, strict=True)
    return Chunk(np.concatenate(samples), np.array(numbers), np.array(probabilities))


def _quietest(probabilities: np.ndarray) -> int:
    """Return the middle of the longest pause near the window's end."""
    bell = np.hanning(17)
    padded = np.pad(probabilities, len(bell) // 2, constant_values=1.0)
    smoothed = np.convolve(padded, bell / bell.sum(), mode="valid")
    return _EARLIEST_CUT_FRAMES + int(np.argmin(smoothed[_EARLIEST_CUT_FRAMES:]))


def _speech_frames(blocks: Iterable[np.ndarray]) -> Iterator[_Frame]:
    """Keep the frames of each stretch of speech, with some padding on both sides."""
    waiting: list[_Frame] = []
    voiced_run = 0
    padding_left = 0
    for frame in _scored_frames(blocks):
        threshold = _OFFSET if voiced_run else _ONSET
        voiced_run = voiced_run + 1 if frame.probability > threshold else 0
        waiting.append(frame)
        if voiced_run >= _MIN_SPEECH_FRAMES or (voiced_run and padding_left):
            padding_left = _PAD_FRAMES + 1
        if padding_left:
            yield from waiting
            waiting = []
            padding_left -= 1
        else:
            del waiting[: -(_PAD_FRAMES + _MIN_SPEECH_FRAMES)]


def _scored_frames(blocks: Iterable[np.ndarray]) -> Iterator[_Frame]:
    detector = VoiceDetector()
    number = 0
    for block in blocks:
        frames, probabilities = detector.score(block)
        for samples, probability in zip(frames, probabilities.tolist(), strict=True):
            yield _Frame(samples, number, probability)
            number += 1
