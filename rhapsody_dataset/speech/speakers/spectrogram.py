"""A recording's mel spectrogram, as the voice encoder reads it. It lies in a temporary file, so memory stays flat."""

import tempfile
from functools import cache

import numpy as np
from scipy import fft
from scipy.sparse import csr_array

from rhapsody_dataset.audio import SAMPLE_RATE

FRAMES_PER_S = 100
BANDS = 40

_HOP = SAMPLE_RATE // FRAMES_PER_S
_FRAME = 400
_HANN = np.hanning(_FRAME + 1)[:-1].astype(np.float32)
_MIN_POWER = 1e-12
# Logarithms fit in half precision, where the powers themselves would not.
_STORED = np.dtype(np.float16)


class Spectrogram:
    """Grows as it is given sound, by 29 MB of disk an hour. Only one thread may use it."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._carried = np.zeros(_FRAME // 2, np.float32)  # so that frame n is centred n hops in
        self._frames = 0

    def close(self) -> None:
        """Delete the file."""
        self._file.close()

    def extend(self, block: np.ndarray) -> None:
        """Add the next block of 16 kHz mono sound. All blocks come before the first `read`."""
        samples = np.concatenate([self._carried, np.nan_to_num(block, posinf=0.0, neginf=0.0)])
        count = max(0, (len(samples) - _FRAME) // _HOP + 1)
        self._carried = samples[count * _HOP :]
        if count:
            frames = np.lib.stride_tricks.sliding_window_view(samples, _FRAME)[::_HOP]
            powers = _mel_filters() @ np.square(np.abs(fft.rfft(frames * _HANN))).T
            self._file.write(np.log(powers.T + _MIN_POWER).astype(_STORED).tobytes())
            self._frames += count

    def read(self, start: float, end: float) -> np.ndarray:
        """Return the powers between two times in seconds, as frames × BANDS. There is always at least one frame."""
        first = max(0, round(start * FRAMES_PER_S))
        stop = min(max(round(end * FRAMES_PER_S), first + 1), self._frames)
        if stop <= first:
            return np.full((1, BANDS), _MIN_POWER, np.float32)
        frame_bytes = BANDS * _STORED.itemsize
        self._file.seek(first * frame_bytes)
        logarithms = np.frombuffer(self._file.read((stop - first) * frame_bytes), _STORED)
        return np.exp(logarithms.reshape(-1, BANDS), dtype=np.float32)


@cache
def _mel_filters() -> csr_array:
    """Slaney's filters, which Whisper and the encoder share. They are sparse, to keep BLAS's threads asleep."""
    from faster_whisper.feature_extractor import FeatureExtractor

    return csr_array(FeatureExtractor.get_mel_filters(SAMPLE_RATE, _FRAME, BANDS).astype(np.float32))
