"""From an episode's files to its words and replay scores."""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from rhapsody_dataset import Episode
from rhapsody_dataset.language import require_english
from rhapsody_dataset.sources import EpisodeFiles, load_episode
from rhapsody_dataset.sources.info import describe
from rhapsody_dataset.speech.choice import Asr
from rhapsody_dataset.speech.transcribe import Transcriber
from rhapsody_dataset.utils.errors import SetupError
from rhapsody_dataset.utils.llm import LlmSettings
from rhapsody_studio.episodes.jobs import Job
from rhapsody_studio.show.glossary import corrected
from rhapsody_studio.show.settings import Settings
from rhapsody_studio.show.speakers import episode_speakers, with_names

if TYPE_CHECKING:
    from rhapsody_model import PodcastHighlightsPipeline

logger = logging.getLogger(__name__)


class Replay(NamedTuple):
    """What the replay model predicts for each of an episode's 100 segments, from 0 to 1."""

    scores: list[float]
    content_scores: list[float]
    """Without listeners' habits at the edges."""


class EpisodeReader:
    """Gets an episode's words as its show's settings correct them."""

    def __init__(
        self, asr: Asr | None = None, *, english_only: bool = True, meanwhile: Callable[[], object] | None = None
    ) -> None:
        self._asr, self._english_only, self._meanwhile = asr, english_only, meanwhile
        self._last: tuple[list[str], Transcriber] | None = None

    def transcriber(self, settings: Settings) -> Transcriber:
        """Return the recognizer, primed with the show's glossary."""
        names = list(settings.glossary)
        if self._last is None or self._last[0] != names:
            self._last = (
                names,
                Transcriber(self._asr, english_only=self._english_only, names=names, meanwhile=self._meanwhile),
            )
        return self._last[1]

    def read(self, files: EpisodeFiles, settings: Settings) -> Episode:
        """Read or transcribe an episode, tell its speakers apart, and apply the show's glossary and names."""
        episode_id = describe(replace(files, retention=None)).id if settings.speakers else files.stem
        own = episode_speakers(settings.speakers, [episode_id, *files.names], files.origin.parent)
        transcriber = self.transcriber(settings)
        episode = load_episode(files, transcriber, find_speakers=settings.find_speakers, speaker_count=own.count)
        transcriber.unload()  # it loads in under a second, and the writer needs the room
        episode = with_names(corrected(episode, settings), settings.speakers, own)
        if self._english_only:
            require_english(episode.origin, episode.language)
        return episode

    def read_job(self, job: Job, settings: Settings) -> Episode:
        """`read` an episode, downloading it into the cache if it is remote."""
        return self.read(job.get(self.transcriber(settings)), settings)


def _refuse_to_send() -> None:
    raise SetupError(
        "This model reads summaries that a language model writes, which may cost money. "
        "To allow those requests, pass llm=LlmSettings()."
    )


class Analyser:
    """Reads and scores episodes. It loads each model once, and the shipped one only when it is first needed.

    Args:
        model: A trained model's folder or Hub name. None and "compact" are the shipped one.
        asr: The recognizer for a recording that has no transcript.
        llm: The language model, for a model that reads segment summaries. Without it no request is ever sent, whatever
            the environment names. A command passes `llm_settings(arguments)`, which gives the estimate and asks.
        english_only: Whether to refuse an episode in another language.
    """

    def __init__(
        self,
        model: str | None = None,
        asr: Asr | None = None,
        llm: LlmSettings | None = None,
        *,
        english_only: bool = True,
    ) -> None:
        self._model = model
        self._llm = llm
        self.reader = EpisodeReader(asr, english_only=english_only, meanwhile=lambda: self._pipeline)
        if model:  # a wrong name should fail before an hour of transcribing, not after
            _ = self._pipeline

    @cached_property
    def _pipeline(self) -> "PodcastHighlightsPipeline":
        from rhapsody_model.loading import load_pipeline

        return load_pipeline(self._model, llm=self._llm or LlmSettings(confirm=_refuse_to_send))

    @property
    def reads_summaries(self) -> bool:
        """Whether the model needs a language model to summarize each episode first."""
        return bool(self._model) and self._pipeline.row_maker.needs_llm

    def warn_of_unused_llm(self) -> None:
        """Say so if a language model was named that this model has no use for."""
        if self._llm and self._llm.model and not self.reads_summaries:
            logger.warning(
                "The language model %s is not used: only a --model that was trained on summaries needs one.",
                self._llm.model,
            )

    def scores(self, episode: Episode) -> list[float]:
        """Return the predicted replay score, from 0 to 1, of each of the episode's 100 segments."""
        return self.replay(episode).scores

    def replay(self, episode: Episode) -> Replay:
        """Return an episode's `scores`, with the part of them that clips are chosen by."""
        predicted = self._pipeline(episode)
        return Replay(predicted["scores"], predicted["content_scores"])

    def check(self, files: EpisodeFiles) -> None:
        """Refuse, before any long work, an episode that lacks what the model reads."""
        if self._model:
            self._pipeline.row_maker.check(files.origin, has_media=files.media is not None)
