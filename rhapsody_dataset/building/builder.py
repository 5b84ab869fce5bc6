"""The `datasets` builder. `datasets` no longer runs loading scripts, so it is called directly."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import datasets
import pyarrow as pa
import pyarrow.parquet as pq

from rhapsody_dataset.building.ids import with_unique_ids
from rhapsody_dataset.building.model_inputs import Entry, schema_of, with_audio, with_keywords, with_summaries
from rhapsody_dataset.building.stages import ReadRow
from rhapsody_dataset.features.audio_features import AudioEncoder
from rhapsody_dataset.features.segment_summaries import load_prompt
from rhapsody_dataset.replay import MAX_HIGHLIGHTS, THRESHOLD, highlight_indices
from rhapsody_dataset.rows import FORMAT, channel_key
from rhapsody_dataset.segments import SEGMENTS
from rhapsody_dataset.sources import EpisodeFiles, find_episodes
from rhapsody_dataset.sources.info import describe
from rhapsody_dataset.speech.choice import Asr
from rhapsody_dataset.speech.transcribe import Transcriber
from rhapsody_dataset.splits import SPLITS, split_of
from rhapsody_dataset.utils.errors import RhapsodyError, describe_error
from rhapsody_dataset.utils.llm import LlmSettings
from rhapsody_dataset.utils.prompts import Prompt
from rhapsody_dataset.utils.runners import Runner, Skipped, runner_for
from rhapsody_dataset.utils.terminal import progress


class _Planned(NamedTuple):
    id: str
    channel: str | None
    files: EpisodeFiles


_Episode = TypeVar("_Episode", _Planned, Entry)


@dataclass
class RhapsodyConfig(datasets.BuilderConfig):
    """The keyword arguments of `RhapsodyBuilder`. Its `config_name` is default, hubert or dva."""

    sources: Sequence[str | Path] = ()
    """Folders or files of episodes. Each needs an info file with a replay graph, or a retention file."""
    threshold: float = THRESHOLD
    max_highlights: int = MAX_HIGHLIGHTS
    split_by: str = "episode"
    """Or "channel", which keeps every show within one split."""
    asr: Asr | None = None
    llm: LlmSettings | None = None
    """If given, this model writes the segment summaries."""
    prompt: str | Path | None = None
    """A file with the wording that `llm` is asked in, in place of ours."""
    keywords: bool = False
    """Whether a few keywords are each segment's summary, which needs no language model."""
    audio_model: str | None = None
    """For the configs named hubert and dva, a model in place of the paper's."""
    jobs: int = 1
    """Processes that read transcripts. More than one needs the usual `if __name__ == "__main__"` guard."""
    ray: str | None = None
    """The address of a Ray cluster, to read episodes and compute audio features there."""
    earlier_build: str | Path | None = None
    """A dataset's folder. Where several episodes want one id, those that are in it keep theirs."""

    def episodes(self) -> list[EpisodeFiles]:
        """Return the files of every episode in the sources."""
        # A cluster's workers run in another folder.
        paths = (Path(source).absolute() if self.ray else Path(source) for source in self.sources)
        return [files for path in paths for files in find_episodes(path)]

    def summary_prompt(self) -> Prompt:
        """Return the wording that `llm` is asked in."""
        return load_prompt(Path(self.prompt) if self.prompt else None)

    def create_config_id(self, config_kwargs: dict[str, Any], custom_features: Any = None) -> str:
        """Name the prepared data by the files' state too, so that a changed folder is built again."""
        paths = [path for files in self.episodes() for path in files.paths]
        state = [
            (str(path.absolute()), path.stat().st_size, path.stat().st_mtime_ns) for path in paths if path.exists()
        ]
        return f"{self.name}-{hashlib.sha256(repr((self, state, self.summary_prompt())).encode()).hexdigest()[:16]}"


class RhapsodyBuilder(datasets.ArrowBasedBuilder):
    """Episodes with replay graphs, as rows of 100 segments.

    >>> builder = RhapsodyBuilder(sources=["episodes"])
    >>> builder.download_and_prepare()
    >>> rows = builder.as_dataset()
    """

    BUILDER_CONFIG_CLASS = RhapsodyConfig
    VERSION = datasets.Version(f"{FORMAT}.0.0")
    # A row holds a whole transcript, so small row groups keep streaming light.
    DEFAULT_WRITER_BATCH_SIZE = 16

    @cached_property
    def skipped(self) -> list[Skipped]:
        """After `download_and_prepare`, the episodes that were left out."""
        return []

    @property
    def _schema(self) -> pa.Schema:
        return schema_of(self.config.name, has_prompt=bool(self.config.prompt))

    def _info(self) -> datasets.DatasetInfo:
        if not 0 <= self.config.threshold < 1:
            raise RhapsodyError(f"The threshold must be at least 0 and under 1, not {self.config.threshold}.")
        if not 1 <= self.config.max_highlights <= SEGMENTS:
            raise RhapsodyError(f"The most highlights must be 1 to {SEGMENTS}, not {self.config.max_highlights}.")
        if self.config.prompt and not self.config.llm:
            raise RhapsodyError("A prompt is for a language model's summaries. Add --summaries.")
        if self.config.keywords and self.config.llm:
            raise RhapsodyError("Segment summaries are either keywords or a language model's. Ask for one of the two.")
        if self.config.name != "default":
            AudioEncoder(self.config.name)  # refuses an unknown name
        if self.config.split_by not in ("episode", "channel"):
            raise RhapsodyError(f"Split by 'episode' or 'channel', not {self.config.split_by!r}.")
        return datasets.DatasetInfo(features=datasets.Features.from_arrow_schema(self._schema))

    def _split_generators(self, dl_manager: Any) -> list[datasets.SplitGenerator]:
        self.skipped.clear()
        planned = self._kept(self._plan())
        runner = runner_for(self.config.ray, self.config.jobs)
        entries = self._kept(self._read(planned, runner))
        earlier = sorted(Path(self.config.earlier_build).glob("data/*.parquet")) if self.config.earlier_build else []
        entries = self._kept(with_unique_ids(entries, earlier))
        if self.config.llm:
            entries = self._kept(with_summaries(entries, self.config.llm, self.config.summary_prompt()))
        if self.config.keywords:
            entries = self._kept(with_keywords(entries))
        if self.config.name != "default":
            entries = self._kept(with_audio(entries, AudioEncoder(self.config.name, self.config.audio_model), runner))
        entries.sort(key=lambda entry: entry.id)
        by_split = {split: [entry for entry in entries if self._split_of(entry) == split] for split in SPLITS}
        return [datasets.SplitGenerator(split, {"entries": held}) for split, held in by_split.items() if held]

    def _plan(self) -> Iterator[_Planned | Skipped]:
        """Sort the episodes out by their info files alone, so that refusals come before long work."""
        for files in self.config.episodes():
            try:
                episode = describe(files)
            except (RhapsodyError, OSError) as error:
                yield Skipped(files.stem, describe_error(error))
                continue
            if episode.graph is None:
                lack = f"no {files.stem}.info.json or .retention.csv beside it"
                if files.info:
                    lack = "no heatmap in its info file"
                yield Skipped(files.stem, f"{files.origin} has no replay graph: {lack}.", failed=False)
            elif self.config.split_by == "channel" and channel_key(episode) is None:
                yield Skipped(files.stem, f"{files.info or files.origin} names no channel to split by.", failed=False)
            else:
                yield _Planned(episode.id, channel_key(episode), files)

    def _read(self, planned: list[_Planned], runner: Runner) -> Iterator[Entry | Skipped]:
        rows = runner.map(ReadRow(Transcriber(self.config.asr)), [episode.files for episode in planned])
        for row, episode in zip(progress(rows, "Reading episodes", len(planned)), planned, strict=True):
            yield row if isinstance(row, Skipped) else Entry(episode.id, episode.channel, episode.files, row)

    def _kept(self, outcomes: Iterable[_Episode | Skipped]) -> list[_Episode]:
        """Note what a stage skipped, and return the rest. Refuse if too few are left."""
        kept = []
        for outcome in outcomes:
            if isinstance(outcome, Skipped):
                self.skipped.append(outcome)
            else:
                kept.append(outcome)
        if not kept:
            purpose = "" if self.config.name == "default" else f" for {self.config.name} features"
            raise RhapsodyError(f"No episode in {', '.join(map(str, self.config.sources))} can be used{purpose}.")
        filled = {self._split_of(episode) for episode in kept}
        empty = [split for split in SPLITS if split not in filled]
        if empty and self.config.split_by == "channel":
            raise RhapsodyError(
                f"Splitting by channel leaves {' and '.join(empty)} empty. Add channels, or split by episode."
            )
        return kept

    def _split_of(self, episode: _Planned | Entry) -> str:
        return split_of(str(episode.channel) if self.config.split_by == "channel" else episode.id)

    def _generate_tables(self, entries: list[Entry]) -> Iterator[tuple[int, pa.Table]]:
        size, schema = self.DEFAULT_WRITER_BATCH_SIZE, self._schema
        for first in range(0, len(entries), size):
            yield first, pa.concat_tables(self._table(entry, schema) for entry in entries[first : first + size])

    def _table(self, entry: Entry, schema: pa.Schema) -> pa.Table:
        row = pq.read_table(entry.row)
        labels = highlight_indices(
            row["gt"][0].as_py(), threshold=self.config.threshold, limit=self.config.max_highlights
        )
        added = {"highlights": labels, **entry.added_columns()}
        columns = [
            pa.array([added[field.name]], field.type) if field.name in added else row[field.name].cast(field.type)
            for field in schema
        ]
        return pa.table(columns, schema=schema)
