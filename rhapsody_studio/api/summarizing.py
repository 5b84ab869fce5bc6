"""Summaries and chapters."""

import logging
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rhapsody_dataset import Chapter, Episode, RhapsodyError
from rhapsody_dataset.utils.outputs import OutputFolder
from rhapsody_studio.api.options import PathLike, WritingOptions, check_choice
from rhapsody_studio.api.outcome import Outcome, collect
from rhapsody_studio.episodes.analysis import EpisodeReader
from rhapsody_studio.episodes.batch import Source
from rhapsody_studio.episodes.jobs import Job
from rhapsody_studio.episodes.naming import OutputNames
from rhapsody_studio.rendering.exports.chapters import chapter_files
from rhapsody_studio.summaries import METHODS, show_notes
from rhapsody_studio.summaries.episode_text import EpisodeText
from rhapsody_studio.summaries.summarizer import Summarizer
from rhapsody_studio.summaries.writing.writer import SUMMARY_WORDS, Writer
from rhapsody_studio.text.annotation import annotate

logger = logging.getLogger(__name__)

_FORMAT = 1


@dataclass(frozen=True, kw_only=True)
class SummaryOptions(WritingOptions):
    """How a summary is written. docs/summaries.md describes the methods."""

    method: str = "default"
    """Or "first-minute", "abstractive", "textrank" or "llm". "default" is the writer's, and "llm" sends requests."""
    words: int | None = None
    """The most words. For "default" and "llm", it is 80 unless given."""
    summary_model: str | None = None
    """The model of "abstractive", or the encoder of "textrank"."""
    variant: str = "sum"
    """Of "textrank". Or "multiply-average"."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("method", self.method, METHODS)
        check_choice("variant", self.variant, ("sum", "multiply-average"))
        if self.summary_model and self.method not in ("abstractive", "textrank"):
            raise RhapsodyError("--summary-model is for the methods abstractive and textrank.")


@dataclass(frozen=True)
class Summary:
    """An episode's show notes."""

    id: str
    title: str
    method: str
    text: str
    chapters: Sequence[Chapter]
    """Each has a `start` in seconds and a `title`. An episode too short for three has none."""
    files: Sequence[Path] = ()
    """What was written, if anything."""
    takeaways: Sequence[Chapter] = ()
    """Each has a sentence as its `title`, and the `start` at which that is said."""

    @property
    def show_notes(self) -> str:
        """The summary, the takeaways and the chapters as one text, ready to paste."""
        return show_notes.show_notes(self.text, self.takeaways, self.chapters)

    def to_dict(self) -> dict[str, Any]:
        """Return what `rhapsody summarize --json` prints."""
        return {
            "format": _FORMAT,
            "id": self.id,
            "method": self.method,
            "summary": self.text,
            "chapters": [chapter._asdict() for chapter in self.chapters],
            "takeaways": [takeaway._asdict() for takeaway in self.takeaways],
        }


def summarize(source: Source, **options: Any) -> Summary:
    """Write an episode's show notes: its summary, takeaways and chapters.

    Args:
        source: A recording, a timed transcript or a URL.
        **options: Fields of `SummaryOptions`, such as `writer`, `method` and `words`.

    Example:
        >>> summarize("episode.mp3", words=50).text
    """
    chosen = SummaryOptions(**options)
    job = chosen.only_job(source, "For a folder or a feed, call summarize_all.")
    return _Summaries(chosen).of(job)[0]


def summarize_all(
    sources: Source | Sequence[Source],
    out: PathLike | None = None,
    *,
    on_start: Callable[[int], object] | None = None,
    on_episode: Callable[[Summary], object] | None = None,
    **options: Any,
) -> Outcome[Summary]:
    """`summarize` every episode. One that fails is logged, and the rest go on.

    Args:
        sources: Recordings, timed transcripts, folders of them, or URLs.
        out: A folder for STEM.show-notes.txt, STEM.summary.txt, STEM.chapters.json and STEM.chapters.txt.
        on_start: Is given the number of episodes, before the first is read.
        on_episode: Is given each episode as soon as it is done, in place of `Outcome.episodes`.
        **options: Fields of `SummaryOptions`.
    """
    chosen = SummaryOptions(**options)
    batch = chosen.batch(sources)
    if on_start:
        on_start(len(batch.jobs))
    if not batch.jobs:
        return Outcome([], batch.failures)
    with ExitStack() as lock:
        folder = None if out is None else lock.enter_context(OutputFolder(Path(out)))
        summaries = _Summaries(chosen)
        if folder is None:
            return collect(batch, batch.run(lambda job: summaries.of(job)[0]), on_episode)
        names = OutputNames(folder.path, folder.recall("names"))

        def write(job: Job) -> Summary:
            summary, episode = summaries.of(job)
            stem = names.name_of(job, episode)
            folder.remember(names=names.to_record())
            texts = {
                show_notes.FILE: summary.show_notes,
                "summary.txt": summary.text + "\n",
                **chapter_files(summary.chapters),
            }
            files = [folder.path / folder.write(f"{stem}.{name}", text) for name, text in texts.items()]
            return replace(summary, files=files)

        return collect(batch, batch.run(write), on_episode)


class _Summaries:
    """Summarizes one episode after another, with each model loaded once."""

    def __init__(self, options: SummaryOptions) -> None:
        self._options, self._reader = options, EpisodeReader(options.asr)
        if options.llm and options.llm.model and "llm" not in (options.method, options.writer):
            logger.warning(
                "The language model %s is not used: only --method llm and --writer llm need one.", options.llm.model
            )
        self._writer = Writer(options.writer, options.llm, summary_by_llm=options.method == "llm")
        self._summarizer = None
        if options.method not in ("default", "llm"):
            self._summarizer = Summarizer(options.method, options.words, options.summary_model, options.variant)
            self._summarizer.prepare()

    def of(self, job: Job) -> tuple[Summary, Episode]:
        settings = self._options.settings(job)
        episode = self._reader.read_job(job, settings)
        text = EpisodeText(annotate(episode, settings.skip))
        words = None if self._summarizer else self._options.words or SUMMARY_WORDS
        writing = self._writer.write(text, hosts=settings.hosts, summary_words=words)
        summary = self._summarizer(text) if self._summarizer else writing.summary
        if not summary:
            raise RhapsodyError(f"{episode.origin} has too little speech to summarize, outside its intro and adverts.")
        if not writing.chapters:
            logger.info("%s is too short for three chapters of 10 s.", episode.origin)
        title, method = episode.title or episode.id, self._options.method
        return Summary(episode.id, title, method, summary, writing.chapters, takeaways=writing.takeaways), episode
