"""One way in to the methods of summarizing that the thesis compares."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from rhapsody_studio.summaries import thesis
from rhapsody_studio.summaries.episode_text import EpisodeText


@dataclass(frozen=True)
class Summarizer:
    """Summarizes episodes by one method, whose model loads once.

    Attributes:
        method: "first-minute", "abstractive" or "textrank".
        words: The length to cut the summary to.
        model: The Hub name or folder of abstractive's model, or of textrank's encoder.
        variant: How textrank weighs an edge: "sum" or "multiply-average".
    """

    method: str
    words: int | None = None
    model: str | None = None
    variant: str = "sum"

    @cached_property
    def _backend(self) -> Any:
        """The method's model or encoder, or None where it needs none."""
        if self.method == "abstractive":
            return thesis.Abstractor(self.model)
        if self.method == "textrank" and self.model:
            from rhapsody_studio.criteria.encoders import TextEncoder

            return TextEncoder(self.model)
        return None

    def prepare(self) -> None:
        """Fail now, and not after an hour of transcribing, if a model or a setting is missing."""
        _ = self._backend

    def __call__(self, text: EpisodeText) -> str:
        """Return an episode's summary as one paragraph."""
        if self.method == "abstractive":
            summary = self._backend(text)
        elif self.method == "textrank":
            summary = self._textrank(text)
        else:
            summary = thesis.first_minute(text)
        return " ".join(summary.split()[: self.words])

    def _textrank(self, text: EpisodeText) -> str:
        embeddings = None
        if self.model:
            embeddings = self._backend.sentences([sentence.text for sentence in text.sentences])
        return thesis.joined(text, thesis.textrank(text, self.variant, embeddings))
