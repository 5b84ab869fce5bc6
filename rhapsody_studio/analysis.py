"""From an episode's files to its scores and clips."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from rhapsody_dataset import Episode, audio, cache
from rhapsody_dataset.language import require_english
from rhapsody_dataset.llm import LlmSettings
from rhapsody_dataset.sentences import split_sentences
from rhapsody_dataset.sources import EpisodeFiles, load_episode
from rhapsody_dataset.speech.choice import Asr
from rhapsody_dataset.transcribe import Transcriber
from rhapsody_studio.clips.pauses import snapped_to_pauses
from rhapsody_studio.clips.picker import check_length, pick_clips
from rhapsody_studio.embedding import embedding_meanwhile
from rhapsody_studio.glossary import corrected
from rhapsody_studio.selection import Selection
from rhapsody_studio.settings import Settings
from rhapsody_studio.summaries import default, trailer
from rhapsody_studio.summaries.chapters import chapters
from rhapsody_studio.summaries.talk import Talk

if TYPE_CHECKING:
    from rhapsody_model import PodcastHighlightsPipeline


class Listener:
    """Gets an episode's words as its show's settings correct them. The recognizer loads once for each glossary."""

    def __init__(
        self, asr: Asr | None = None, *, english_only: bool = True, meanwhile: Callable[[], object] | None = None
    ) -> None:
        self._asr, self._english_only, self._meanwhile = asr, english_only, meanwhile
        self._last: tuple[list[str], Transcriber] | None = None

    def transcriber(self, settings: Settings) -> Transcriber:
        names = list(settings.glossary)
        if self._last is None or self._last[0] != names:
            self._last = (
                names,
                Transcriber(self._asr, english_only=self._english_only, names=names, meanwhile=self._meanwhile),
            )
        return self._last[1]

    def read(self, files: EpisodeFiles, settings: Settings) -> Episode:
        episode = corrected(load_episode(files, self.transcriber(settings)), settings)
        if self._english_only:
            require_english(episode.origin, episode.language)
        return episode


def ready_to_cut(episode: Episode) -> Episode:
    """Return the episode with sentences that can be cut out of its recording without splitting a word."""
    if episode.media is None or episode.word_timed:
        return episode
    return replace(episode, words=snapped_to_pauses(episode.words, audio.levels(episode.media)))


def with_overview(selection: Selection, settings: Settings) -> Selection:
    """Add what a report shows beside the clips: the summary, the chapters and, if there is audio, a trailer."""
    episode = selection.episode
    talk, never = (
        Talk(episode),
        settings.excluded(selection.names, episode.duration, posted=False),
    )
    pieces = trailer.from_highlights(episode, selection.scores, never) if episode.media else []
    return replace(selection, summary=default.summary(talk), chapters=chapters(talk), trailer=pieces)


class Analyser:
    """Loads each model once, and the shipped one only when an episode is being transcribed or has been read."""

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
        self.listener = Listener(asr, english_only=english_only, meanwhile=lambda: self._pipeline)
        if model:  # a wrong name should fail before an hour of transcribing, not after
            _ = self._pipeline

    @cached_property
    def _pipeline(self) -> "PodcastHighlightsPipeline":
        from rhapsody_model.loading import load_pipeline

        return load_pipeline(self._model, llm=self._llm)

    def scores(self, episode: Episode) -> list[float]:
        return self._pipeline(episode)["scores"]

    def analyse(self, files: EpisodeFiles, settings: Settings, *, top: int = 5) -> Selection:
        if self._model:
            self._pipeline.row_maker.check(files.origin, has_media=files.media is not None)
        episode = self.listener.read(files, settings)
        check_length(episode, settings.min_seconds)
        heard, episode = episode, ready_to_cut(episode)
        # The first scoring imports torch, which takes seconds on one core.
        with embedding_meanwhile([sentence.text for sentence in split_sentences(episode.words)]):
            scores = self.scores(heard)
        names = [episode.id, *files.names]
        excluded = settings.excluded(names, episode.duration)
        lengths = {"min_seconds": settings.min_seconds, "max_seconds": settings.max_seconds}
        clips = pick_clips(episode, scores, top=top, excluded=excluded, **lengths)
        return Selection(
            episode,
            scores,
            clips,
            files.media or files.origin,
            cache.content_hash(files.media) if files.media else None,
            names,
        )
