"""The Whisper model for each language, loaded when it is first needed."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rhapsody_dataset.speech.choice import MULTILINGUAL_MODEL, default_model
from rhapsody_dataset.speech.vad import Chunk
from rhapsody_dataset.utils.errors import SetupError

if TYPE_CHECKING:
    from rhapsody_dataset.speech.whisper import Recognizer


class Recognizers:
    """The model that a user chose, or else the default one for English and another for the rest.

    Args:
        model: The user's choice, if any.
        workers: How many chunks each model works on at a time.
        names: Spellings to expect.
    """

    def __init__(self, model: str | None, workers: int, names: Sequence[str] = ()) -> None:
        self._model, self._workers, self._names = model, workers, names
        self._loaded: dict[str, Recognizer] = {}

    def language_of(self, chunks: Sequence[Chunk]) -> str:
        """Return the code of the language of most of this speech."""
        return self._load(self._model or MULTILINGUAL_MODEL).language_of(chunks)

    def for_language(self, language: str) -> "Recognizer":
        """Return the recognizer of a language. Raise SetupError if it has none."""
        model = self._model or default_model(language)
        recognizer = self._load(model)
        if language not in recognizer.languages:
            raise SetupError(f"{model} knows no language '{language}'. Give a code such as en or de.")
        return recognizer

    def unload(self) -> None:
        """Free the models' memory until one is next needed."""
        while self._loaded:
            self._loaded.popitem()[1].close()

    def _load(self, model: str) -> "Recognizer":
        if model not in self._loaded:
            from rhapsody_dataset.speech.whisper import Recognizer

            self._loaded[model] = Recognizer(model, self._workers, self._names)
        return self._loaded[model]
