"""The voice encoder: from 1.6 s of speech to a vector, near which lie the same voice's others."""

from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from rhapsody_dataset.speech.speakers.spectrogram import FRAMES_PER_S
from rhapsody_dataset.utils.machine import cores

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

WEIGHTS = Path(__file__).with_name("shipped") / "voice_encoder.onnx"
WINDOW_S = 1.6
"""How much speech it was trained to hear at once."""
WINDOW_FRAMES = round(WINDOW_S * FRAMES_PER_S)

_BATCH = 16
_MAX_WORKERS = 8


def embed(windows: Iterable[np.ndarray]) -> np.ndarray:
    """Return a unit vector for each stretch of a spectrogram, on all cores. There must be at least one.

    A stretch that is shorter than WINDOW_FRAMES is repeated, and of a longer one only the end is heard.
    """
    session, remaining, workers = _session(), iter(windows), min(cores(), _MAX_WORKERS)
    done: list[np.ndarray] = []
    running: deque[Future[np.ndarray]] = deque()

    def encode(batch: list[np.ndarray]) -> np.ndarray:
        filled = [at_standard_level(window[np.arange(-WINDOW_FRAMES, 0) % len(window)]) for window in batch]
        return unit(session.run(None, {"mels": np.stack(filled, axis=1, dtype=np.float32)})[0])

    with ThreadPoolExecutor(workers) as pool:
        while batch := list(islice(remaining, _BATCH)):
            running.append(pool.submit(encode, batch))
            if len(running) > 2 * workers:
                done.append(running.popleft().result())
        return np.concatenate([*done, *(future.result() for future in running)])


def at_standard_level(powers: np.ndarray) -> np.ndarray:
    """Scale frames to about -26 dBFS. The encoder reads powers and not their logarithms, so the level matters."""
    return powers / powers.sum(1).mean()


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale each vector to length 1."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


@cache
def _session() -> "InferenceSession":
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = False  # it would keep its largest batch's memory for the life of the process
    return onnxruntime.InferenceSession(WEIGHTS, options, providers=["CPUExecutionProvider"])
