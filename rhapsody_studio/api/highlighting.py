"""The highlights of one episode."""

import logging
import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from rhapsody_dataset import Chapter, RhapsodyError
from rhapsody_dataset.sentences import is_finished, split_sentences
from rhapsody_dataset.sources import EpisodeFiles
from rhapsody_dataset.utils import cache
from rhapsody_dataset.utils.files import staged, whole_text
from rhapsody_dataset.utils.outputs import OutputFolder
from rhapsody_studio.api.options import HighlightOptions, PathLike, Shapes, path_or_none, shapes_of
from rhapsody_studio.clips import trailer
from rhapsody_studio.clips.pauses import ready_to_cut
from rhapsody_studio.clips.picker import WEAK_SCORE, Picker, check_length
from rhapsody_studio.clips.second_hearing import heard_again
from rhapsody_studio.clips.selection import Clip, Selection, Span
from rhapsody_studio.clips.tightening import tighten
from rhapsody_studio.episodes.analysis import Analyser
from rhapsody_studio.episodes.batch import Group, Source
from rhapsody_studio.episodes.jobs import Job
from rhapsody_studio.rendering.catalogue import Catalogue, keep_marks
from rhapsody_studio.rendering.destinations import Destinations
from rhapsody_studio.rendering.rewriting import rewrite_results
from rhapsody_studio.show.posted import Mark
from rhapsody_studio.show.settings import Settings
from rhapsody_studio.summaries.episode_text import EpisodeText
from rhapsody_studio.summaries.show_notes import show_notes
from rhapsody_studio.summaries.writing.writer import Writer, Writing
from rhapsody_studio.text.annotation import annotate
from rhapsody_studio.text.embedding import embedding_meanwhile
from rhapsody_studio.text.skipped import Skipped

logger = logging.getLogger(__name__)

_DEFAULT_TOP = 5
_RUNNERS_UP = 5


@dataclass(frozen=True, repr=False)
class Highlights:
    """An episode's best passages, with its predicted replay curve. Times are seconds from its start."""

    selection: Selection
    settings: Settings
    marks: Sequence[Mark]
    """Of the clips that were posted, and so not offered again."""
    job: Job = field(compare=False)
    picker: Picker = field(compare=False)
    is_makeshift: bool = False
    """Whether quotations stand in for the writer, whose model could not be had."""

    @property
    def id(self) -> str:
        """The episode's id."""
        return self.selection.episode.id

    @property
    def title(self) -> str:
        """The episode's title, or else its id."""
        return self.selection.title

    @property
    def duration(self) -> float:
        """The episode's length."""
        return self.selection.episode.duration

    @property
    def clips(self) -> list[Clip]:
        """Best first. Each has a `start`, an `end`, a `score`, a `title`, a `post`, a `text` and timed `words`."""
        return self.selection.clips

    @property
    def scores(self) -> list[float]:
        """The predicted replay score, from 0 to 1, of each of the episode's 100 equal segments."""
        return self.selection.scores

    @property
    def runners_up(self) -> list[Clip]:
        """The next best passages, which were not offered."""
        return list(self.selection.runners_up)

    @property
    def skipped(self) -> list[Skipped]:
        """The parts that are not the show. Each has a `start`, an `end` and a `kind`, such as "advert"."""
        return list(self.selection.skipped)

    @property
    def summary(self) -> str:
        """A paragraph that says who talks about what."""
        return self.selection.summary

    @property
    def takeaways(self) -> list[Chapter]:
        """Each has a sentence as its `title`, and the `start` at which that is said."""
        return list(self.selection.takeaways)

    @property
    def chapters(self) -> list[Chapter]:
        """Each has a `start` and a `title`. They are the creator's, where there are any."""
        return list(self.selection.chapters)

    @property
    def show_notes(self) -> str:
        """The summary, the takeaways and the chapters as one text, ready to paste."""
        return show_notes(self.summary, self.takeaways, self.chapters)

    def to_dict(self) -> dict[str, Any]:
        """Return what `rhapsody highlights --json` prints."""
        return self.selection.highlights()

    def write(self, out: PathLike | None = None, *, video: Shapes = None) -> Path:
        """Cut the clips, and write them with their captions, the exports and the report. Return the report.

        Args:
            out: The folder. By default, NAME.highlights in the current one.
            video: The shapes of the videos to make as well, such as "9:16".
        """
        shapes, group = shapes_of(video), Group(self.job.stem, [self.job], is_series=False)
        with (
            Destinations([group], path_or_none(out)) as destinations,
            destinations.folder_for(self.job, self.selection.fingerprint) as folder,
        ):
            return write_highlights(_with_download_in(folder.path, self), folder, shapes)

    def __repr__(self) -> str:
        return f"<Highlights of {self.title!r}: {len(self.clips)} clips>"


def highlights(source: Source, *, top: int | None = None, **options: Any) -> Highlights:
    """Pick the passages of an episode that are most worth posting. Nothing is written until `write` is called.

    Args:
        source: A recording, a timed transcript, or the URL of a recording, a feed or a YouTube video.
        top: How many clips to return. By default, up to five that are good enough.
        **options: Other fields of `HighlightOptions`, such as `topic`, `min_seconds`, `transcript` and `model`.

    Raises:
        RhapsodyError: With the file and the cause, if the episode cannot be used.

    Example:
        >>> highlights("episode.mp3").write("out", video="9:16")
    """
    chosen = HighlightOptions(top=top, **options)
    job = chosen.only_job(source, "For a folder or a feed, call highlights_of_all.")
    return Highlighter(chosen, Catalogue.nearby()).find(job)


class Highlighter:
    """Finds the highlights of one episode after another, with each model loaded once.

    Args:
        options: How to read the episodes and choose their clips.
        catalogue: Earlier results, which lead to the posted marks of an episode that has moved.
    """

    def __init__(self, options: HighlightOptions, catalogue: Catalogue) -> None:
        self._options, self._catalogue = options, catalogue
        self.analyser = Analyser(os.fspath(options.model) if options.model else None, options.asr, options.llm)
        if options.writer != "llm":
            self.analyser.warn_of_unused_llm()
        self._writer = Writer(options.writer, options.llm)

    def find(self, job: Job, results: Path | None = None, *, needs_audio: bool = False) -> Highlights:
        """Return an episode's highlights. A remote one is downloaded into `results`, or else into the cache."""
        settings = self._options.settings(job, results)
        files = job.get(self.analyser.reader.transcriber(settings), results)
        if needs_audio and not files.media:
            raise RhapsodyError(f"{files.origin} has no audio beside it, so no video can be made.")
        scored, picker = self._scored(files, settings)
        episode = scored.episode
        marks = self._catalogue.marks_of(scored.fingerprint, job.home(results), scored.names)
        ranked = picker.best(
            (self._options.top or _DEFAULT_TOP) + _RUNNERS_UP,
            min_seconds=settings.min_seconds,
            max_seconds=settings.max_seconds,
            excluded=[*settings.excluded(scored.names, episode.duration), *(mark.span_in(episode) for mark in marks)],
            topic=self._options.topic and whole_text(self._options.topic),
        )
        offered = self._options.top or _count_good_enough(ranked[:_DEFAULT_TOP], episode.origin)
        selection = replace(scored, clips=ranked[:offered], runners_up=ranked[offered : offered + _RUNNERS_UP])
        if self._options.second_hearing:
            selection = heard_again(selection, settings.glossary)
        if self._options.tighten:
            selection = tighten(selection)
        passages = [split_sentences(clip.kept_words or clip.words) for clip in selection.clips]
        writing = self._writer.write(EpisodeText(picker.annotated), passages, hosts=settings.hosts)
        return Highlights(_written(selection, writing), settings, marks, job, picker, writing.is_makeshift)

    def _scored(self, files: EpisodeFiles, settings: Settings) -> tuple[Selection, Picker]:
        """Return the episode with its scores and no clips yet, and what picks them."""
        self.analyser.check(files)
        heard = self.analyser.reader.read(files, settings)
        check_length(heard, settings.min_seconds)
        # The first scoring imports torch, which takes seconds on one core. The other embeds what the summary will read.
        # An unfinished sentence is about to change, as its punctuation is restored.
        with embedding_meanwhile([each.text for each in split_sentences(heard.words) if is_finished(each)]):
            replay = self.analyser.replay(heard)
            annotated = ready_to_cut(annotate(heard, settings.skip))
        episode, source = annotated.episode, files.media or Path(heard.origin)
        digest = cache.content_hash(source)
        selection = Selection(
            episode,
            replay.scores,
            clips=[],
            source=source,
            media_hash=digest if files.media else None,
            transcript_hash="" if files.media else digest,
            names=[episode.id, *files.names],
            skipped=annotated.skipped,
        )
        return selection, Picker(annotated, replay.content_scores)


def _written(selection: Selection, writing: Writing) -> Selection:
    """Return a selection with its clips' titles and post copy, and its show notes."""
    clips = [
        replace(clip, title=title, post=post)
        for clip, (title, post) in zip(selection.clips, writing.clips, strict=True)
    ]
    return replace(
        selection, clips=clips, summary=writing.summary, takeaways=writing.takeaways, chapters=writing.chapters
    )


def _count_good_enough(best: Sequence[Clip], origin: str) -> int:
    """Return how many of the best clips to offer, which is at least one, and say so if that leaves any out."""
    count = max(1, sum(clip.score >= WEAK_SCORE for clip in best))
    if count < len(best):
        offer = "only the best clip" if count == 1 else f"{count} clips"
        logger.info("%s: offering %s, since the rest are weak. --top %d gives more.", origin, offer, len(best))
    return count


def write_highlights(found: Highlights, folder: OutputFolder, shapes: Sequence[str]) -> Path:
    """Write highlights into the folder that `Destinations` gave, and return the report."""
    selection, settings = found.selection, found.settings
    # Marks that were left behind by a move come along now, since the results are about to forget the old place.
    keep_marks([selection.source.parent, folder.path], selection.fingerprint, selection.names, found.marks)
    by_hand = [entry for entry in settings.posted if entry.applies_to(selection.names)]
    posted_starts = [entry.start for entry in (*found.marks, *by_hand)]
    report = rewrite_results(_with_trailer(found), folder, settings.style, shapes, posted_starts)
    folder.remember(keys=found.job.keys)
    return report


def _with_trailer(found: Highlights) -> Selection:
    """Return the selection, with a trailer if there is audio."""
    selection, episode = found.selection, found.selection.episode
    never = found.settings.excluded(selection.names, episode.duration, posted=False)
    pieces = trailer.from_highlights(found.picker, never) if episode.media else []
    # The picker has the first hearing's words, and the episode those of the second.
    heard = [tuple(filter(Span(piece[0].start, piece[-1].end).holds, episode.words)) for piece in pieces]
    return replace(selection, trailer=heard)


def _with_download_in(results: Path, found: Highlights) -> Highlights:
    """Copy a remote episode from the cache, which may be cleared, to where its report and its marks can rely on it."""
    if found.job.files:
        return found
    selection, home = found.selection, found.job.home(results)
    for path in selection.source.parent.glob("[!.]*"):
        with staged(home / path.name) as draft:
            shutil.copyfile(path, draft)
    media = home / selection.source.name
    return replace(found, selection=replace(selection, source=media, episode=replace(selection.episode, media=media)))
