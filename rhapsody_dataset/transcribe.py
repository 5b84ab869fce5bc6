"""Transcribing a recording on all cores, with a cache that lets an interrupted run resume."""

import shutil
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from tqdm import tqdm

from rhapsody_dataset import audio, cache
from rhapsody_dataset.episode import Word
from rhapsody_dataset.errors import RhapsodyError
from rhapsody_dataset.language import require_english
from rhapsody_dataset.machine import cores
from rhapsody_dataset.speech.weights import converted_model, model_identity
from rhapsody_dataset.transcripts import Transcript

if TYPE_CHECKING:
    from rhapsody_dataset.speech.vad import Chunk
    from rhapsody_dataset.speech.whisper import Recognizer

DEFAULT_MODEL = "openai/whisper-base"

# Raise it whenever the same audio and settings would give other words.
_REVISION = 1
_BATCH = 4
# About four minutes of speech decide the language, so that an advertisement in front cannot.
_LANGUAGE_BATCHES = 2
# Each worker takes about 0.2 GB. Past this many, more cores go to each worker instead.
_MAX_WORKERS = 8


class Transcriber:
    """Holds the settings, and the model once one recording has needed it."""

    def __init__(self, model: str | None = None, language: str | None = None, *, english_only: bool = False) -> None:
        """`language` is detected unless given. `english_only` refuses another one before the long work."""
        self.model = model or DEFAULT_MODEL
        self.language = language.lower() if language else None
        self.english_only = english_only
        self._workers = min(cores(), _MAX_WORKERS)

    @property
    def settings(self) -> list[object]:
        """Everything but the audio that the words depend on."""
        return [_REVISION, model_identity(self.model), self.language]

    @cached_property
    def _recognizer(self) -> "Recognizer":
        from rhapsody_dataset.speech.whisper import Recognizer

        recognizer = Recognizer(converted_model(self.model), self._workers, threads=cores() // self._workers)
        if self.language and self.language not in recognizer.languages:
            raise RhapsodyError(f"{self.model} knows no language '{self.language}'. Give a code such as en or de.")
        return recognizer

    def transcribe(self, media: Path) -> Transcript:
        entry = cache.cache_path("transcripts", cache.content_hash(media), self.settings)
        if (result := cache.load(entry.with_suffix(".json"))) is None:
            result = self._run(media, parts=entry)
            cache.store(entry.with_suffix(".json"), result)
            shutil.rmtree(entry, ignore_errors=True)
        if not result["words"]:
            raise RhapsodyError(f"{media} has no speech in it, only music, noise or silence.")
        words = sorted((Word(*word) for word in result["words"]), key=lambda word: word.start)
        return Transcript(tuple(words), result["language"], duration=result["duration"])

    def _run(self, media: Path, parts: Path) -> dict[str, object]:
        from rhapsody_dataset.speech.vad import speech_chunks

        samples = 0

        def counted(blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
            nonlocal samples
            for block in blocks:
                samples += len(block)
                yield block

        chunks = speech_chunks(counted(audio.stream(media)))
        batches = iter(lambda: list(islice(chunks, _BATCH)), [])
        opening = list(islice(batches, _LANGUAGE_BATCHES))
        language, words = self._recognize(media, opening, batches, parts) if opening else (None, [])
        return {"language": language, "duration": samples / audio.SAMPLE_RATE, "words": words}

    def _recognize(
        self, media: Path, opening: list[list["Chunk"]], rest: Iterator[list["Chunk"]], parts: Path
    ) -> tuple[str, list[Word]]:
        recognizer = self._recognizer
        encoded: dict[int, np.ndarray] = {}
        words: list[Word] = []

        def recognize(number: int, batch: list["Chunk"]) -> tuple[float, list[Word]]:
            part = parts / f"{number}.json"
            if (found := cache.load(part)) is None:
                states = encoded.pop(number) if number in encoded else recognizer.encode(batch)
                found = recognizer.words(batch, states, language)
                cache.store(part, found)
            return batch[-1].end, found

        def collect(future: Future[tuple[float, list[Word]]]) -> None:
            reached, found = future.result()
            words.extend(found)
            bar.total = max(bar.total, reached)
            bar.update(reached - bar.n)

        pool = ThreadPoolExecutor(self._workers)
        bar = _progress_bar(media)
        try:
            if (language := self.language or cache.load(parts / "language.json")) is None:
                encoded.update(enumerate(pool.map(recognizer.encode, opening)))
                votes = sum(map(recognizer.language_votes, opening, encoded.values()), Counter[str]())
                language = votes.most_common(1)[0][0]
                cache.store(parts / "language.json", language)
            if self.english_only:
                require_english(media, language)
            running: deque[Future[tuple[float, list[Word]]]] = deque()
            for number, batch in enumerate(chain(opening, rest)):
                running.append(pool.submit(recognize, number, batch))
                while running and (len(running) > 2 * self._workers or running[0].done()):
                    collect(running.popleft())
            for future in running:
                collect(future)
        finally:
            bar.close()
            pool.shutdown(cancel_futures=True)
        return language, words


def _progress_bar(media: Path) -> tqdm:
    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}, {remaining} left"
    total = audio.claimed_duration(media) or 1.0
    return tqdm(
        desc=f"Transcribing {media.name}", total=total, bar_format=layout, leave=False, disable=None, smoothing=0
    )
