"""The highlights of folders and feeds, doing only the episodes that are new or have changed."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from rhapsody_dataset import RhapsodyError
from rhapsody_dataset.sources.identity import Fingerprint
from rhapsody_dataset.speech.choice import Asr
from rhapsody_dataset.utils import cache
from rhapsody_studio.api.highlighting import Highlighter, write_highlights
from rhapsody_studio.api.options import HighlightOptions, PathLike, Shapes, SourceOptions, path_or_none, shapes_of
from rhapsody_studio.api.outcome import Outcome, collect
from rhapsody_studio.episodes.batch import Batch, Source
from rhapsody_studio.episodes.jobs import Job
from rhapsody_studio.episodes.versions import code_state, passage_model_state, scoring_state
from rhapsody_studio.rendering.catalogue import Catalogue
from rhapsody_studio.rendering.destinations import Destinations
from rhapsody_studio.rendering.exports.editors import has_adapters
from rhapsody_studio.rendering.notes import Notes
from rhapsody_studio.rendering.results import write_index
from rhapsody_studio.show.posted import Mark
from rhapsody_studio.show.settings import Settings

logger = logging.getLogger(__name__)

# The parts of the studio whose code and weights decide what a results folder holds.
_PARTS = ("clips", "summaries", "criteria", "text", "rendering")


@dataclass(frozen=True)
class EpisodeResult:
    """One episode of `highlights_of_all`."""

    record: dict[str, Any]
    """What `rhapsody highlights --json` prints."""
    report: Path | None = None
    """None if nothing was written."""
    unchanged: bool = False
    """Whether its results were up to date already."""


def highlights_of_all(
    sources: Source | Sequence[Source],
    out: PathLike | None = None,
    *,
    video: Shapes = None,
    write: bool = True,
    on_episode: Callable[[EpisodeResult], object] | None = None,
    **options: Any,
) -> Outcome[EpisodeResult]:
    """Find and write the highlights of every episode, with an index for each folder or feed.

    An episode of a folder or a feed is passed over while its files, its settings, its marks, the options and the
    models are as they were. One that fails is logged, and the rest go on.

    Args:
        sources: Recordings, timed transcripts, folders of them, or URLs.
        out: The folder for the results. By default, NAME.highlights in the current one.
        video: The shapes of the videos to make as well, such as "9:16".
        write: Whether to write anything.
        on_episode: Is given each episode as soon as it is done, in place of `Outcome.episodes`.
        **options: Fields of `HighlightOptions`, such as `top` and `latest`.

    Example:
        >>> [episode.report for episode in highlights_of_all("episodes", "out").episodes]
    """
    shapes, chosen = shapes_of(video), HighlightOptions(**options)
    chosen = replace(chosen, picture=chosen.picture or bool(shapes))
    batch = chosen.batch(sources)
    if not write:
        highlighter = Highlighter(chosen, Catalogue.nearby())
        return collect(batch, batch.run(lambda job: EpisodeResult(highlighter.find(job).to_dict())), on_episode)
    return highlights_of_batch(batch, chosen, path_or_none(out), shapes, on_episode)


def highlights_of_batch(
    batch: Batch,
    options: HighlightOptions,
    out: Path | None,
    shapes: Sequence[str] = (),
    on_episode: Callable[[EpisodeResult], object] | None = None,
) -> Outcome[EpisodeResult]:
    """Do what `highlights_of_all` does, for episodes that are listed already."""
    with Destinations(batch.groups, out) as destinations:
        try:
            run = _Run(batch, options, list(shapes), destinations, Catalogue.nearby(out))
            return collect(batch, run.results(), on_episode)
        finally:
            for index in filter(None, map(write_index, destinations.roots)):
                logger.info("The best of all episodes: %s", index)


class _Run:
    """One pass over a batch, whose destinations are held."""

    def __init__(
        self, batch: Batch, options: HighlightOptions, shapes: list[str], destinations: Destinations, nearby: Catalogue
    ) -> None:
        self._batch, self._options, self._shapes = batch, options, shapes
        self._destinations, self._nearby = destinations, nearby
        self._highlighter = Highlighter(options, nearby)
        self._recipe = _recipe(options, uses_llm=options.writer == "llm" or self._highlighter.analyser.reads_summaries)

    def results(self) -> Iterator[EpisodeResult]:
        jobs = self._batch.jobs
        current = {job: self._current_results(job) for job in jobs}
        unchanged = list(filter(None, current.values()))
        if unchanged:
            logger.info("Done already, and unchanged: %d of %d episodes.", len(unchanged), len(jobs))
        for notes in unchanged:
            yield EpisodeResult(notes.highlights, notes.folder / notes.index.report, unchanged=True)
        yield from self._batch.run(self._make, [job for job in jobs if not current[job]])

    def _make(self, job: Job) -> EpisodeResult:
        state = job.state()  # taken first, so that a file that changes meanwhile is done again
        with ExitStack() as stack:
            if job.files:
                is_alone = len(self._batch.jobs) == 1 and not self._destinations.is_in_index(job)
                found = self._highlighter.find(job, needs_audio=bool(self._shapes) and is_alone)
                folder = stack.enter_context(self._destinations.folder_for(job, found.selection.fingerprint))
            else:
                folder = stack.enter_context(self._destinations.folder_for(job))
                found = self._highlighter.find(job, folder.path)
            shapes = self._shapes if found.selection.episode.media else []
            if shapes != self._shapes:
                logger.warning("%s has no audio beside it, so it gets no video.", found.selection.source)
            if self._destinations.is_in_index(job):
                folder.remember(in_index=True)
            report = write_highlights(found, folder, shapes)
            inputs = self._inputs(job, state, found.settings, found.id, found.marks)
            # Makeshift results are never up to date, so the next run tries the writer again.
            folder.remember(inputs=None if found.is_makeshift else inputs, shapes=self._shapes)
        return EpisodeResult(found.to_dict(), report)

    def _current_results(self, job: Job) -> Notes | None:
        if not self._destinations.is_in_index(job) or self._options.transcript:
            return None
        try:
            return next((notes for notes in self._destinations.in_place_of(job) if self._is_current(job, notes)), None)
        except (RhapsodyError, OSError):  # it is reported when its turn comes
            return None

    def _is_current(self, job: Job, notes: Notes) -> bool:
        fingerprint, home = Fingerprint.parse(notes.fingerprint), job.home(notes.folder)
        if fingerprint is None or not set(self._shapes) <= set(notes.shapes) or not notes.is_whole():
            return False
        marks = self._nearby.marks_of(fingerprint, home, _names(job, notes.id))
        inputs = self._inputs(job, job.state(), self._options.settings(job, notes.folder), notes.id, marks)
        return inputs == notes.inputs and notes.source_path.exists() and not job.has_changed(home)

    def _inputs(self, job: Job, state: object, settings: Settings, episode_id: str, marks: Sequence[Mark]) -> str:
        """Name all that an episode's results depend on."""
        spans = sorted(repr((mark.start, mark.end)) for mark in marks)
        return cache.key([self._recipe, state, settings.state(_names(job, episode_id)), spans])


def _names(job: Job, episode_id: str) -> list[str]:
    return [episode_id, *(job.files.names if job.files else job.keys)]


def _recipe(options: HighlightOptions, *, uses_llm: bool) -> object:
    """Name the options and the models. What the source options change shows in each episode's files and settings."""
    own = {entry.name for entry in fields(options)} - {entry.name for entry in fields(SourceOptions)} - {"model"}
    asr_model = options.asr.model if options.asr else None
    return [
        {name: repr(getattr(options, name)) for name in own},
        scoring_state(os.fspath(options.model) if options.model else None),
        passage_model_state(),
        code_state(*_PARTS),
        has_adapters(),
        repr(options.asr or Asr()),
        cache.model_state(asr_model) if asr_model else None,
        options.llm.model if options.llm and uses_llm else None,
    ]
