"""A trailer of at most a minute."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from rhapsody_dataset import RhapsodyError
from rhapsody_dataset.sources import EpisodeFiles
from rhapsody_studio.api.options import PathLike, SourceOptions, check_choice
from rhapsody_studio.clips.pauses import ready_to_cut
from rhapsody_studio.clips.picker import Picker
from rhapsody_studio.clips.trailer import from_highlights, from_sentences
from rhapsody_studio.episodes.analysis import Analyser
from rhapsody_studio.episodes.batch import Source
from rhapsody_studio.rendering import SHAPES, mixing
from rhapsody_studio.rendering.trailer import check_destination, check_suffix, write_trailer
from rhapsody_studio.show.style import Style
from rhapsody_studio.summaries import TRAILER_METHODS
from rhapsody_studio.summaries.episode_text import EpisodeText
from rhapsody_studio.text.annotation import annotate


@dataclass(frozen=True, kw_only=True)
class TrailerOptions(SourceOptions):
    """How a trailer's words are chosen. docs/summaries.md describes the methods."""

    method: str = "highlights"
    """Or "anchors" or "textrank"."""
    model: PathLike | None = None
    """The replay model: "compact" by default, "llama", or a trained model's folder or Hub name."""

    def __post_init__(self) -> None:
        check_choice("method", self.method, TRAILER_METHODS)


class Passage(NamedTuple):
    """A piece of a trailer. Its times are seconds from the episode's start."""

    start: float
    end: float
    text: str


@dataclass(frozen=True, repr=False)
class Trailer:
    """The passages of a trailer, and what it takes to cut them."""

    passages: Sequence[Passage]
    """In the order in which they are heard."""
    plan: mixing.Trailer
    files: EpisodeFiles
    style: Style

    @property
    def duration(self) -> float:
        """The trailer's length in seconds."""
        return self.plan.clip.end

    def write(self, out: PathLike, *, video: str = "1:1", overwrite: bool = False) -> Path:
        """Cut the trailer, with SRT and VTT captions beside it, and return its path.

        Args:
            out: A file that ends in .mp3, .m4a, .wav or .mp4.
            video: The shape of an .mp4.
            overwrite: Replace files that Rhapsody did not write, or that the user edited.
        """
        check_choice("video", video, SHAPES)
        check_destination(Path(out), self.files, overwrite=overwrite)
        assert self.files.media
        write_trailer(self.plan, self.files.media, Path(out), self.style, video, overwrite=overwrite)
        return Path(out)

    def __repr__(self) -> str:
        return f"<Trailer of {self.plan.clip.title!r}: {len(self.passages)} passages, {self.duration:.0f} s>"


def trailer(
    source: Source | Sequence[Source],
    out: PathLike | None = None,
    *,
    video: str = "1:1",
    overwrite: bool = False,
    **options: Any,
) -> Trailer:
    """Choose the passages of an episode's trailer.

    Args:
        source: A recording, or a URL.
        out: If given, it is checked before any long work, and written as by `Trailer.write`.
        video: The shape of an .mp4.
        overwrite: Replace files that Rhapsody did not write, or that the user edited.
        **options: Fields of `TrailerOptions`, such as `method`.

    Example:
        >>> trailer("episode.mp3").write("trailer.mp3")
    """
    chosen = TrailerOptions(**options)
    if out is not None:
        check_suffix(Path(out))
    job = chosen.only_job(source, "A trailer is of one episode.")
    settings = chosen.settings(job)
    analyser = Analyser(os.fspath(chosen.model) if chosen.model else None, chosen.asr, chosen.llm)
    analyser.warn_of_unused_llm()
    files = job.get(analyser.reader.transcriber(settings))
    if files.media is None:
        raise RhapsodyError(f"{files.origin} has no audio beside it, so no trailer can be cut.")
    if out is not None:
        check_destination(Path(out), files, overwrite=overwrite)
    if chosen.method == "highlights":
        analyser.check(files)
    heard = analyser.reader.read(files, settings)
    annotated = ready_to_cut(annotate(heard, settings.skip))
    episode = annotated.episode
    never = settings.excluded([episode.id, *files.names], episode.duration, posted=False)
    if chosen.method == "highlights":
        pieces = from_highlights(Picker(annotated, analyser.replay(heard).content_scores), never)
    else:
        pieces = from_sentences(EpisodeText(annotated), chosen.method, never)
    passages = [Passage(piece[0].start, piece[-1].end, " ".join(word.text for word in piece)) for piece in pieces]
    result = Trailer(passages, mixing.lay_out(episode, pieces), files, settings.style)
    if out is not None:
        result.write(out, video=video, overwrite=overwrite)
    return result
