"""From an episode's files to its scores and highlights."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from rhapsody_dataset import Episode
from rhapsody_dataset.language import require_english
from rhapsody_dataset.llm import LlmSettings
from rhapsody_dataset.sources import EpisodeFiles, load_episode
from rhapsody_dataset.transcribe import Transcriber
from rhapsody_studio.clips.picker import Highlight, check_length, pick_highlights

if TYPE_CHECKING:
    from rhapsody_model import PodcastHighlightsPipeline

FORMAT = 1


@dataclass(frozen=True)
class Analysis:
    episode: Episode
    scores: list[float]
    highlights: list[Highlight]

    def record(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "id": self.episode.id,
            "title": self.episode.title or self.episode.id,
            "duration": self.episode.duration,
            "scores": [round(score, 4) for score in self.scores],
            "highlights": [asdict(highlight) for highlight in self.highlights],
        }


class Analyser:
    """Loads each model once, and the shipped one only when an episode has passed its checks."""

    def __init__(self, model: str | None = None, asr_model: str | None = None, llm: LlmSettings | None = None) -> None:
        self._model = model
        self._llm = llm
        self._transcriber = Transcriber(asr_model, english_only=True)
        if model:  # a wrong name should fail before an hour of transcribing, not after
            _ = self._pipeline

    @cached_property
    def _pipeline(self) -> "PodcastHighlightsPipeline":
        from rhapsody_model.loading import load_pipeline

        return load_pipeline(self._model, llm=self._llm)

    def analyse(self, files: EpisodeFiles, *, top: int = 5) -> Analysis:
        if self._model:
            self._pipeline.row_maker.check(files.origin, has_media=files.media is not None)
        episode = load_episode(files, self._transcriber)
        require_english(episode.origin, episode.language)
        check_length(episode)
        scores = self._pipeline(episode)["scores"]
        return Analysis(episode, scores, pick_highlights(episode, scores, top=top))
