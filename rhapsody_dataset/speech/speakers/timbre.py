"""Placing a change of speaker to the word, which the encoder's window is too long for.

Once the voices are known, a Gaussian over each one's cepstra tells them apart frame by frame, in this recording alone.
"""

from collections.abc import Sequence

import numpy as np
from scipy import fft

from rhapsody_dataset.episode import Word
from rhapsody_dataset.speech.speakers.encoder import WINDOW_S
from rhapsody_dataset.speech.speakers.spectrogram import FRAMES_PER_S, Spectrogram

_COEFFICIENTS = 20
_MAX_FITTED_WORDS = 1000
# A voice's covariance leans on that of all voices, as if by this many frames.
_SHARED_FRAMES = 200
# No frame counts against a voice by more than this, in nats.
_MAX_EVIDENCE = 4.0
_MIN_VARIANCE = 1e-3
_SCORE_PER_NAT = 2 / FRAMES_PER_S


def timbre_scores(words: Sequence[Word], voices: np.ndarray, spectrogram: Spectrogram) -> np.ndarray:
    """Return words × voices: how much each word sounds like the words that each voice was given.

    Args:
        words: A recording's words.
        voices: The voice of each, counting from 0 with none left out.
        spectrogram: The recording's sound.
    """

    def cepstra(word: Word) -> np.ndarray:
        powers = spectrogram.read(word.start, min(word.end, word.start + WINDOW_S))
        return fft.dct(np.log(powers), norm="ortho")[:, 1 : _COEFFICIENTS + 1]  # the first is the loudness

    means, scatters, counts = [], [], []
    for voice in range(voices.max() + 1):
        own = np.flatnonzero(voices == voice)
        frames = np.concatenate([cepstra(words[at]) for at in own[:: len(own) // _MAX_FITTED_WORDS + 1]], dtype=float)
        means.append(frames.mean(0))
        scatters.append((frames - means[-1]).T @ (frames - means[-1]))
        counts.append(len(frames))
    shared = np.sum(scatters, axis=0) / sum(counts) + _MIN_VARIANCE * np.eye(_COEFFICIENTS)
    covariances = (np.array(scatters) + _SHARED_FRAMES * shared) / (np.array(counts) + _SHARED_FRAMES)[:, None, None]
    whitening = np.linalg.inv(np.linalg.cholesky(covariances)).transpose(0, 2, 1)
    log_scales = np.linalg.slogdet(whitening)[1][:, None]
    centres = np.array(means)[:, None]

    scores = np.empty((len(words), len(means)))
    for at, word in enumerate(words):
        likelihoods = log_scales - np.square((cepstra(word) - centres) @ whitening).sum(2) / 2
        scores[at] = np.maximum(likelihoods - likelihoods.max(0), -_MAX_EVIDENCE).sum(1)
    return _SCORE_PER_NAT * scores
