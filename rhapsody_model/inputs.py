"""Computing, for a new episode, the inputs that a model was trained on."""

from rhapsody_dataset import Episode, RhapsodyError
from rhapsody_dataset.features.audio_features import AudioEncoder
from rhapsody_dataset.features.keywords import KEYWORD_MODEL, keyword_columns
from rhapsody_dataset.features.segment_summaries import summarize_episodes
from rhapsody_dataset.rows import Row, to_row
from rhapsody_dataset.utils.llm import LlmSettings
from rhapsody_dataset.utils.prompts import Prompt
from rhapsody_model.models.processing_rows import RowProcessor


class RowMaker:
    """Turns an `Episode` into the row that a processor reads, with its summaries or audio features if it needs them.

    Args:
        processor: The model's.
        llm: The language model that writes segment summaries, for a model that was trained on such summaries.

    Attributes:
        needs_llm: Whether a language model must summarize each episode first. Keywords need none.
    """

    def __init__(self, processor: RowProcessor, llm: LlmSettings | None = None) -> None:
        self._trained_with = getattr(processor, "summary_model", None)
        messages = getattr(processor, "summary_prompt", None)
        self._prompt = Prompt(**messages) if messages else None
        reads_summaries = "segment_summaries" in processor.columns
        self._reads_keywords = reads_summaries and self._trained_with == KEYWORD_MODEL
        self.needs_llm = reads_summaries and not self._reads_keywords
        self._llm = llm or LlmSettings()
        feature = getattr(processor, "audio_feature", None)
        self._encoder = AudioEncoder(feature, processor.audio_model) if feature else None

    def check(self, origin: object, *, has_media: bool) -> None:
        """Say which setting is lacking, before any long work."""
        if self.needs_llm and not self._llm.model:
            hint = f" It was trained on those of {self._trained_with}." if self._trained_with else ""
            raise RhapsodyError(
                f"This model reads segment summaries, which a language model must write for {origin}: "
                f"give --llm-model or set RHAPSODY_LLM_MODEL.{hint}"
            )
        if self._encoder and not has_media:
            raise RhapsodyError(f"{origin} has no audio beside it, and this model reads {self._encoder.kind} features.")
        if self._encoder:
            _ = self._encoder.model  # refuses a `local:` model whose folder is unknown

    def __call__(self, episode: Episode) -> Row:
        """Return the episode's row."""
        self.check(episode.origin, has_media=episode.media is not None)
        row = to_row(episode)
        if self._encoder and episode.media:
            row |= self._encoder.episode_features(episode.media, episode.duration)
        if self._reads_keywords:
            row |= keyword_columns(row)
        if self.needs_llm:
            (summaries,) = summarize_episodes([row], self._llm, self._prompt)
            if isinstance(summaries, RhapsodyError):
                raise summaries
            row |= summaries
        return row
