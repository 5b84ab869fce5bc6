"""A close look at stretches of a recording, 50 times a second: the level, the pitch, and which letter is being said.

It costs a fifth of the sound's length on one core, so only what is asked for is measured, in blocks that are cached.
"""

import logging
import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache as remembered
from itertools import chain
from pathlib import Path
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from rhapsody_dataset import audio
from rhapsody_dataset.speech.detector import VoiceDetector
from rhapsody_dataset.utils import cache
from rhapsody_dataset.utils.errors import SetupError
from rhapsody_dataset.utils.hub import load_from_hub
from rhapsody_dataset.utils.terminal import progress
from rhapsody_studio.clips.selection import Span

logger = logging.getLogger(__name__)

MODEL = "facebook/wav2vec2-base-960h"
FRAMES_PER_S = 50
SYMBOLS = ("<pad>", "|", "'", *ascii_uppercase)
"""The columns of `Frames.symbols`: CTC's blank, the gap between words, and then the letters."""
BLANK, WORD_GAP, FIRST_LETTER = 0, 1, 2

# Raise it whenever the same block would be measured otherwise.
_REVISION = 1
_HOP = audio.SAMPLE_RATE // FRAMES_PER_S
_BLOCK_FRAMES, _CONTEXT_FRAMES = 8 * FRAMES_PER_S, 40
_SPEECH_PROBABILITY = 0.5
_IMPOSSIBLE = -30.0
_PITCH_WINDOW = 2 * _HOP
_LOWEST_HZ, _HIGHEST_HZ = 65, 400
# A frame is voiced if it differs this little from itself one period later: YIN's measure (de Cheveigné and Kawahara).
_MAX_APERIODICITY = 0.3
# A pause lies this far under the speech. In a noisy room it need only be near the noise, but never near the speech.
_PAUSE_UNDER_SPEECH_DB, _PAUSE_OVER_NOISE_DB, _LEAST_UNDER_SPEECH_DB = 28.0, 5.0, 18.0

_Block = dict[str, np.ndarray]


class Frames(NamedTuple):
    """What was measured in consecutive frames of 20 ms."""

    first: int
    """The first one's number in the recording."""
    levels: np.ndarray
    """In dBFS."""
    pitches: np.ndarray
    """In Hz, or 0 where there is no voice."""
    symbols: np.ndarray
    """Frames × `SYMBOLS`: log probabilities."""

    @property
    def speech_level(self) -> float:
        """The level of stressed syllables."""
        return float(np.percentile(self.levels, 90))

    @property
    def has_letter(self) -> np.ndarray:
        """For each frame, whether its likeliest symbol is a letter."""
        return self.symbols.argmax(1) >= FIRST_LETTER

    @property
    def pause_level(self) -> float:
        """The level under which a frame is part of a pause. Over music, none is."""
        noise, speech = np.percentile(self.levels, 3), self.speech_level
        level = max(speech - _PAUSE_UNDER_SPEECH_DB, noise + _PAUSE_OVER_NOISE_DB)
        return float(min(level, speech - _LEAST_UNDER_SPEECH_DB))

    def frame_at(self, time: float) -> int:
        """Return the frame that starts nearest to a time of the recording, from 0 to their count."""
        return min(max(round(time * FRAMES_PER_S) - self.first, 0), len(self.levels))

    def time(self, index: float) -> float:
        """Return when a frame starts, in seconds of the recording."""
        return round(float(self.first + index) / FRAMES_PER_S, 3)


class Acoustics:
    """One recording, measured where it is asked about.

    Args:
        media: The recording.
        spans: Stretches that will be asked about. Those that are not in the cache are measured in one pass.
    """

    def __init__(self, media: Path, spans: Iterable[Span] = ()) -> None:
        self._media, self._key = media, [_REVISION, MODEL, audio.sound_key(media)]
        self._blocks: dict[int, _Block] = {}
        self._load({number for span in spans for number in _block_numbers(span)})

    def frames(self, span: Span) -> Frames:
        """Return the frames of a stretch. Past the recording's end there is silence."""
        numbers = _block_numbers(span)
        self._load(numbers)
        first, stop = _frame_numbers(span)
        wanted = slice(first - numbers[0] * _BLOCK_FRAMES, stop - numbers[0] * _BLOCK_FRAMES)
        columns = ([self._blocks[number][name] for number in numbers] for name in ("levels", "pitches", "symbols"))
        return Frames(first, *(np.concatenate(column)[wanted] for column in columns))

    def _load(self, numbers: Iterable[int]) -> None:
        entries = {number: cache.cache_path("acoustics", self._key, number) for number in numbers}
        for number in entries.keys() - self._blocks.keys():
            with suppress(FileNotFoundError, SafetensorError):
                self._blocks[number] = load_file(entries[number])
        missing = sorted(entries.keys() - self._blocks.keys())
        if not missing:
            return
        for number, samples in progress(_sounds(self._media, missing), "Timing the words", len(missing)):
            has_speech = VoiceDetector().score(samples)[1].max() >= _SPEECH_PROBABILITY
            model = _letter_model() if has_speech else None
            self._blocks[number] = _measured(samples, model)
            if model or not has_speech:
                cache.store_arrays(entries[number], self._blocks[number])


def _frame_numbers(span: Span) -> tuple[int, int]:
    first = max(math.floor(span.start * FRAMES_PER_S), 0)
    return first, max(math.ceil(span.end * FRAMES_PER_S), first + 1)


def _block_numbers(span: Span) -> range:
    first, stop = _frame_numbers(span)
    return range(first // _BLOCK_FRAMES, (stop - 1) // _BLOCK_FRAMES + 1)


def _sounds(media: Path, numbers: list[int]) -> Iterator[tuple[int, np.ndarray]]:
    """Yield each block's number and its samples, with the context on both sides."""
    length = (_BLOCK_FRAMES + 2 * _CONTEXT_FRAMES) * _HOP
    # With this in front, the first block has its context too.
    padded = chain([np.zeros(_CONTEXT_FRAMES * _HOP, np.float32)], audio.stream(media))
    spans = [(number * _BLOCK_FRAMES * _HOP, number * _BLOCK_FRAMES * _HOP + length) for number in numbers]
    past_the_end = set(numbers)
    for at, samples in audio.excerpts(padded, spans):
        past_the_end.remove(numbers[at])
        yield numbers[at], np.pad(samples, (0, length - len(samples)))
    yield from ((number, np.zeros(length, np.float32)) for number in past_the_end)


def _measured(samples: np.ndarray, model: "_LetterModel | None") -> _Block:
    """Without a model, every frame is blank."""
    levels = 10 * np.log10(samples.reshape(-1, _HOP).var(1) + 1e-10)
    blank = np.where(np.arange(len(SYMBOLS)) == BLANK, 0, _IMPOSSIBLE)
    symbols = model.symbols(samples) if model else np.tile(blank, (len(levels), 1))
    columns = {"levels": levels, "pitches": _pitches(samples), "symbols": symbols}
    return {name: column[_CONTEXT_FRAMES:][:_BLOCK_FRAMES].astype(np.float32) for name, column in columns.items()}


def _pitches(samples: np.ndarray) -> np.ndarray:
    shortest, longest = audio.SAMPLE_RATE // _HIGHEST_HZ, audio.SAMPLE_RATE // _LOWEST_HZ
    padded = np.pad(samples, (_HOP // 2, _PITCH_WINDOW + longest)).astype(np.float64)
    starts = np.arange(0, len(samples), _HOP)
    differences = np.empty((len(starts), longest))
    for lag in range(1, longest + 1):
        total = np.cumsum(np.square(padded[lag:] - padded[:-lag]))
        differences[:, lag - 1] = total[starts + _PITCH_WINDOW] - total[starts]
    aperiodicity = ((differences + 1e-12) * np.arange(1, longest + 1) / (differences + 1e-12).cumsum(1))[:, shortest:]
    best = aperiodicity.min(1, keepdims=True)
    # Twice the period fits as well as the period, so the first dip that is nearly the deepest is taken.
    is_rising = np.diff(aperiodicity, append=np.inf) >= 0
    periods = shortest + 1 + np.argmax(is_rising & (aperiodicity <= best + 0.05), axis=1)
    return np.where(best[:, 0] < _MAX_APERIODICITY, audio.SAMPLE_RATE / periods, 0)


class _LetterModel:
    def __init__(self) -> None:
        from transformers import Wav2Vec2ForCTC, Wav2Vec2Processor
        from transformers.utils.logging import disable_progress_bar

        disable_progress_bar()
        self._processor = load_from_hub(Wav2Vec2Processor.from_pretrained, MODEL, "aligner")
        # Masking is for training. With it, loading reports a weight that the checkpoint does not have.
        self._model = load_from_hub(Wav2Vec2ForCTC.from_pretrained, MODEL, "aligner", mask_time_prob=0.0).eval()

    def symbols(self, samples: np.ndarray) -> np.ndarray:
        import torch

        inputs = self._processor(audio=samples, sampling_rate=audio.SAMPLE_RATE, return_tensors="pt")
        with torch.inference_mode():
            scores = self._model(**inputs).logits[0].log_softmax(-1)
        return scores[:, self._processor.tokenizer.convert_tokens_to_ids(list(SYMBOLS))].numpy()


@remembered
def _letter_model() -> _LetterModel | None:
    try:
        return _LetterModel()
    except SetupError as error:
        logger.warning("%s Without it, cuts go by the transcript's times, and may clip a word.", error)
        return None
