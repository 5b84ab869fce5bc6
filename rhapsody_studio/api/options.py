"""The options of the calls. Each field is a keyword argument, and has a command-line option of the same name."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from rhapsody_dataset import RhapsodyError
from rhapsody_dataset.speech.choice import Asr
from rhapsody_dataset.utils.llm import LlmSettings
from rhapsody_studio.episodes.batch import MAX_DOWNLOAD_MB, Batch, Source
from rhapsody_studio.episodes.jobs import Job
from rhapsody_studio.rendering import SHAPES
from rhapsody_studio.show.settings import Settings
from rhapsody_studio.summaries import WRITERS, default_writer

_MAX_TOPIC_CHARACTERS = 2000

PathLike: TypeAlias = str | os.PathLike[str]
Shapes: TypeAlias = str | Sequence[str] | None
"""One shape of video or several: "9:16", "1:1" or "16:9"."""


@dataclass(frozen=True, kw_only=True)
class SourceOptions:
    """How episodes are found and read."""

    transcript: PathLike | None = None
    """A timed transcript for the one episode."""
    config: PathLike | None = None
    """A show's settings, in place of the nearest rhapsody.toml."""
    asr: Asr | None = None
    """The recognizer. With any of its fields set, audio is transcribed even beside a transcript."""
    llm: LlmSettings | None = None
    """The language model, where one is needed. No request is sent for a scoring model unless this is given."""
    latest: int = 1
    """How many episodes to take from a feed or a playlist."""
    picture: bool = False
    """Download a YouTube video's picture too, for clips that show it."""
    max_download_mb: int = MAX_DOWNLOAD_MB

    def batch(self, sources: Source | Sequence[Source], *, strict: bool = False) -> Batch:
        """Return the episodes that the sources name."""
        return Batch(
            sources,
            latest=self.latest,
            picture=self.picture,
            transcript=path_or_none(self.transcript),
            max_download_mb=self.max_download_mb,
            strict=strict,
        )

    def only_job(self, source: Source | Sequence[Source], advice: str = "") -> Job:
        """Return the one episode that a source names. `advice` ends the message if there are more."""
        jobs = self.batch(source, strict=True).jobs
        if len(jobs) != 1:
            raise RhapsodyError(f"This takes one episode, but the sources hold {len(jobs)}. {advice}".strip())
        return jobs[0]

    def settings(self, job: Job, results: Path | None = None) -> Settings:
        """Return the show's settings for an episode, whose results may go in a folder."""
        return job.settings(path_or_none(self.config), results)


@dataclass(frozen=True, kw_only=True)
class WritingOptions(SourceOptions):
    """Who writes titles and show notes."""

    writer: str = field(default_factory=default_writer)
    """By default "local", a small model on this machine. Or "llm", the endpoint in `llm`, or "quote", no model."""

    def __post_init__(self) -> None:
        check_choice("writer", self.writer, WRITERS)


@dataclass(frozen=True, kw_only=True)
class HighlightOptions(WritingOptions):
    """How clips are chosen. A field that is added here counts in whether earlier results are up to date."""

    top: int | None = None
    """How many clips to offer. By default, up to five that are good enough."""
    topic: str | None = None
    """Offer only clips about this subject."""
    min_seconds: float | None = None
    """The shortest clip, in place of the show's setting or 20."""
    max_seconds: float | None = None
    """The longest clip, in place of the show's setting or 90."""
    model: PathLike | None = None
    """The replay model: "compact" by default, "llama", or a trained model's folder or Hub name."""
    tighten: bool = False
    """Cut fillers, false starts and long silences out of the clips."""
    second_hearing: bool = True
    """Hear the clips again with a larger speech model, where the default one recognized the episode."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.top is not None and self.top < 1:
            raise RhapsodyError(f"top should be a whole number above 0, not {self.top}.")
        if self.topic is not None and not (
            any(map(str.isalnum, self.topic)) and len(self.topic) <= _MAX_TOPIC_CHARACTERS
        ):
            raise RhapsodyError(f"The topic should be some words, of at most {_MAX_TOPIC_CHARACTERS:,} characters.")
        Settings().with_lengths(self.min_seconds, self.max_seconds)  # refuses before any download

    def settings(self, job: Job, results: Path | None = None) -> Settings:
        """Return the show's settings, with the lengths that were given."""
        return super().settings(job, results).with_lengths(self.min_seconds, self.max_seconds)


def path_or_none(path: PathLike | None) -> Path | None:
    """Return an optional argument as a Path."""
    return None if path is None else Path(path)


def shapes_of(video: Shapes) -> list[str]:
    """Return a `video` argument as a list, or refuse a shape that is not one of ours."""
    shapes = [video] if isinstance(video, str) else list(dict.fromkeys(video or ()))
    for shape in shapes:
        check_choice("video", shape, SHAPES)
    return shapes


def check_choice(name: str, value: str, choices: Sequence[str]) -> None:
    """Refuse an argument that is none of the choices."""
    if value not in choices:
        raise RhapsodyError(f"{name} should be one of {', '.join(choices)}, not {value!r}.")
