"""Drafts from the small model on this machine. Each is cached, so the model loads only for new material."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from rhapsody_dataset.utils import cache
from rhapsody_dataset.utils.errors import SetupError, cause_of
from rhapsody_dataset.utils.machine import cores, release_memory
from rhapsody_dataset.utils.terminal import progress
from rhapsody_studio.summaries.writing.drafts import Draft, Request, Task
from rhapsody_studio.summaries.writing.merging import ADAPTER, TOKENIZER, merge, merged_folder
from rhapsody_studio.summaries.writing.prompts import END_OF_TURN, Prompts

_BEAMS = 4
_NEW_TOKENS: dict[Task, tuple[int, int]] = {"topic": (4, 16), "title": (6, 20), "subject": (3, 22)}
# Text that is not words can make a token of every character.
_MAX_MATERIAL_TOKENS = 600
_MAX_THREADS = 8


class LocalModel:
    """Writes by beam search, each request alone, so that its drafts depend on nothing else.

    Args:
        adapter: A folder that training/fit_writer.py saved.
    """

    def __init__(self, adapter: Path = ADAPTER) -> None:
        self._adapter, self._folder = adapter, merged_folder(adapter)
        self._loaded: tuple[Any, Prompts] | None = None

    def drafts(self, requests: Sequence[Request]) -> list[list[Draft]]:
        """Return each request's drafts, the likeliest first.

        Raises:
            SetupError: If any is new, and the model cannot be had.
        """
        stored = {request: cache.load(self._entry(request)) for request in requests}
        new = [request for request, drafts in stored.items() if not isinstance(drafts, list)]
        if new:
            self._model()  # its download has a bar of its own
        for request in progress(new, "Writing titles") if new else ():
            stored[request] = self._written(request)
            cache.store(self._entry(request), stored[request])
            release_memory()  # a search's blocks grow at every step, so the next can reuse few of them
        return [[Draft(*draft) for draft in stored[request]] for request in requests]

    def unload(self) -> None:
        """Free the model's memory until it is next needed."""
        if self._loaded:
            self._loaded = None
            release_memory()

    def _entry(self, request: Request) -> Path:
        return cache.cache_path("drafts", self._folder.name, _BEAMS, _NEW_TOKENS, request)

    def _written(self, request: Request) -> list[Draft]:
        """Search for drafts, and leave out any that was cut off."""
        generator, prompts = self._model()
        ids = prompts.material(request.material)[:_MAX_MATERIAL_TOKENS] + prompts.request(request.task)
        fewest, most = _NEW_TOKENS[request.task]
        (result,) = generator.generate_batch(
            [list(map(prompts.tokenizer.id_to_token, ids))],
            beam_size=_BEAMS,
            num_hypotheses=_BEAMS,
            min_length=fewest,
            max_length=most,
            # With a penalty, the search ends when any four drafts have, though the best one may still be going on.
            length_penalty=0,
            include_prompt_in_result=False,
            end_token=END_OF_TURN,
            return_end_token=True,
            return_scores=True,
        )
        hypotheses = zip(result.sequences, result.sequences_ids, result.scores, strict=True)
        return [
            Draft(prompts.tokenizer.decode(ids[:-1]).strip(), round(score, 4))
            for tokens, ids, score in hypotheses
            if tokens[-1:] == [END_OF_TURN]
        ]

    def _model(self) -> tuple[Any, Prompts]:
        if self._loaded is None:
            with suppress(RuntimeError, OSError, ValueError):  # not merged yet, or damaged since
                self._loaded = self._load()
        if self._loaded is None:
            try:
                merge(self._adapter)
                self._loaded = self._load()
            except (RuntimeError, OSError) as error:
                raise SetupError(f"The writer could not be loaded: {cause_of(error)}") from None
        return self._loaded

    def _load(self) -> tuple[Any, Prompts]:
        from ctranslate2 import Generator
        from tokenizers import Tokenizer

        prompts = Prompts(Tokenizer.from_buffer((self._folder / TOKENIZER).read_bytes()))
        # One worker, since each search takes 0.5 GB.
        return Generator(str(self._folder), compute_type="int8", intra_threads=min(cores(), _MAX_THREADS)), prompts
