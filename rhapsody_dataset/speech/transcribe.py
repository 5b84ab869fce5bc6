"""Transcribing a recording on all cores, with a cache that lets an interrupted run resume."""

import shutil
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

import numpy as np

from rhapsody_dataset import audio
from rhapsody_dataset.episode import Word
from rhapsody_dataset.language import require_english
from rhapsody_dataset.speech import whisperx
from rhapsody_dataset.speech.choice import ENGINES, Asr, default_model
from rhapsody_dataset.speech.joins import mend_joins
from rhapsody_dataset.speech.recognizers import Recognizers
from rhapsody_dataset.speech.vad import Chunk, speech_chunks
from rhapsody_dataset.speech.weights import hub_name, model_identity
from rhapsody_dataset.tracks import to_mono
from rhapsody_dataset.transcripts import Transcript
from rhapsody_dataset.utils import cache
from rhapsody_dataset.utils.errors import RhapsodyError, SetupError
from rhapsody_dataset.utils.machine import cores, release_memory
from rhapsody_dataset.utils.terminal import progress

# Raise it whenever the same audio and settings would give other words.
_REVISION = 4
_BATCH = 8
# About four minutes of speech decide the language, so that an advertisement in front cannot.
_LANGUAGE_CHUNKS = 8
# Each worker takes about 0.2 GB. Past this many, more cores go to each worker instead.
_MAX_WORKERS = 8
BAR_FORMAT = "{desc} {percentage:3.0f}%|{bar}| {elapsed}, {remaining} left"


class NoSpeechError(RhapsodyError):
    """A recording in which nobody speaks."""


class Transcriber:
    """Turns recordings into timed words. It loads the model when one first needs it, and keeps it.

    Args:
        asr: Which recognizer to use.
        english_only: Whether to refuse another language before the long work.
        names: Spellings to expect.
        meanwhile: Work for the calling thread, done while the workers recognize the last of a recording.
    """

    def __init__(
        self,
        asr: Asr | None = None,
        *,
        english_only: bool = False,
        names: Sequence[str] = (),
        meanwhile: Callable[[], object] | None = None,
    ) -> None:
        self._meanwhile = meanwhile
        self._on_sound: Callable[[np.ndarray], object] | None = None
        self.asr = asr = asr or Asr()
        self._is_whisperx = asr.engine == "whisperx"
        if asr.engine not in (None, *ENGINES):
            raise SetupError(f"The recognizer is {' or '.join(ENGINES)}, not {asr.engine!r}.")
        if asr.align_model and not self._is_whisperx:
            raise SetupError("--align-model is for --asr whisperx.")
        self._names = list(names)
        self._model = asr.model or (whisperx.MODEL if self._is_whisperx else None)
        self.language = asr.language.lower() if asr.language else None
        self.english_only = english_only

    @property
    def chosen(self) -> bool:
        """Whether the user asked for a recognizer, and so for more than a transcript that lies beside the audio."""
        return self.asr != Asr()

    @property
    def uses_gpu(self) -> bool:
        """Whether it would run on a GPU where there is one."""
        return self._is_whisperx

    @property
    def settings(self) -> list[object]:
        """Everything but the audio that the words depend on."""
        settings = [_REVISION, self._model and model_identity(self._model), self.language, self._names]
        if self._is_whisperx:
            settings += ["whisperx", self.asr.align_model]
        return settings

    def check(self) -> None:
        """Refuse now what would fail only after a download."""
        if self._is_whisperx:
            whisperx.program()

    def unload(self) -> None:
        """Free the models' memory until one is next needed."""
        self._recognizers.unload()

    @property
    def _workers(self) -> int:
        return min(cores(), _MAX_WORKERS)

    @cached_property
    def _recognizers(self) -> Recognizers:
        return Recognizers(None if self._is_whisperx else self._model, self._workers, self._names)

    @contextmanager
    def sharing_sound(self, on_sound: Callable[[np.ndarray], object]) -> Iterator[None]:
        """Meanwhile, pass on each stereo block that `transcribe` decodes: all of a recording's, or none."""
        self._on_sound = on_sound
        try:
            yield
        finally:
            self._on_sound = None

    def transcribe(self, media: Path) -> Transcript:
        """Return a recording's words, from the cache if this sound was heard before with these settings.

        Raises:
            NoSpeechError: If nobody speaks in it.
        """
        parts = cache.cache_path("transcripts", audio.sound_key(media), self.settings)
        finished = parts.with_suffix(".json")
        result = cache.load(finished)
        if result is None:
            result = self._run_whisperx(media) if self._is_whisperx else self._run(media, parts)
            cache.store(finished, result)
            shutil.rmtree(parts, ignore_errors=True)
        if not result["words"]:
            raise NoSpeechError(f"{media} has no speech in it, only music, noise or silence.")
        words = sorted((Word(*word) for word in result["words"]), key=lambda word: word.start)
        model = hub_name(self._model or default_model(result["language"]))
        return Transcript(
            tuple(words), result["language"], duration=result["duration"], word_timed=True, recognizer=model
        )

    def _run_whisperx(self, media: Path) -> dict[str, object]:
        self.check()
        return whisperx.transcribe(media, self._model or whisperx.MODEL, self.asr.align_model, self.language)

    def listen(self, samples: np.ndarray) -> list[Word]:
        """Return the words in a short excerpt of 16 kHz mono sound, without the cache."""
        chunks = list(speech_chunks([samples]))
        if not chunks:
            return []
        language = self.language or "en"
        return self._recognizers.for_language(language).words(chunks, language)

    def _run(self, media: Path, parts: Path) -> dict[str, object]:
        """Return the language, the duration and the words. The folder `parts` keeps each batch as it is finished."""
        samples = 0

        def blocks() -> Iterator[np.ndarray]:
            nonlocal samples
            for stereo in audio.stereo_stream(media, audio.SAMPLE_RATE):
                samples += len(stereo)
                if self._on_sound:
                    self._on_sound(stereo)
                yield to_mono(stereo)

        chunks = speech_chunks(blocks())
        opening = list(islice(chunks, _LANGUAGE_CHUNKS))
        language = self._language_of(media, opening, parts) if opening else None
        words = self._recognize(media, chain(opening, chunks), language, parts) if language else []
        return {"language": language, "duration": samples / audio.SAMPLE_RATE, "words": words}

    def _language_of(self, media: Path, opening: list[Chunk], parts: Path) -> str:
        language = self.language or cache.load(parts / "language.json")
        if language is None:
            language = self._recognizers.language_of(opening)
            cache.store(parts / "language.json", language)
        if self.english_only:
            require_english(media, language)
        return language

    def _recognize(self, media: Path, chunks: Iterator[Chunk], language: str, parts: Path) -> list[Word]:
        """Return the words of all chunks."""
        recognizer = self._recognizers.for_language(language)
        words: list[Word] = []
        joins = [0.0]

        def recognize(number: int, batch: list[Chunk], seconds: float) -> list[Word]:
            part = parts / f"{number}.json"
            found = cache.load(part)
            if found is None:
                found = recognizer.words(batch, language, lambda share: bar.update(share * seconds))
                cache.store(part, found)
            else:
                bar.update(seconds)
            return [Word(*word) for word in found]

        # More batches than workers, which share them by the chunk: none idles while another ends a whole batch.
        pool = ThreadPoolExecutor(self._workers + 1)
        claimed = audio.claimed_duration(media) or 1.0
        bar = progress(None, f"Transcribing {media.name}", claimed, bar_format=BAR_FORMAT, smoothing=0)
        try:
            running: deque[Future[list[Word]]] = deque()
            for number, batch in enumerate(iter(lambda: list(islice(chunks, _BATCH)), [])):
                bar.total = max(bar.total, batch[-1].end + 1)
                running.append(pool.submit(recognize, number, batch, batch[-1].end - joins[-1]))
                joins += [chunk.end for chunk in batch]
                while running and (len(running) > self._workers + 1 or running[0].done()):
                    words += running.popleft().result()
            if self._meanwhile:
                self._meanwhile()
            for future in running:
                words += future.result()
        finally:
            pool.shutdown(cancel_futures=True)
            bar.close()
        release_memory()
        return mend_joins(words, joins, recognizer.is_common)
