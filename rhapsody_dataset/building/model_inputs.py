"""The optional stages of a build, which add what the paper's models read: summaries and audio features."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from safetensors.numpy import load_file

from rhapsody_dataset.building.stages import SCHEMA
from rhapsody_dataset.features.audio_features import AudioEncoder
from rhapsody_dataset.features.keywords import keyword_columns
from rhapsody_dataset.features.segment_summaries import summarize_episodes
from rhapsody_dataset.rows import Row
from rhapsody_dataset.sources import EpisodeFiles
from rhapsody_dataset.utils.errors import RhapsodyError
from rhapsody_dataset.utils.llm import LlmSettings
from rhapsody_dataset.utils.prompts import Prompt
from rhapsody_dataset.utils.runners import Runner, Skipped, Stage
from rhapsody_dataset.utils.terminal import progress


@dataclass(frozen=True)
class Entry:
    """An episode on its way into the dataset. Its bulk stays in the cache until it is written.

    Attributes:
        id: Its `vid`.
        channel: Its `cid`.
        files: What it was read from.
        row: Its row, as a Parquet file.
        values: Columns that later stages have added or changed.
        features: Its audio features, as a safetensors file with an array of 100 segments × width for each column.
    """

    id: str
    channel: str | None
    files: EpisodeFiles
    row: Path
    values: Row = field(default_factory=dict)
    features: Path | None = None

    def read(self, *columns: str) -> Row:
        """Return some columns of the cached row."""
        return pq.read_table(self.row, columns=list(columns)).to_pylist()[0]

    def added_columns(self) -> Row:
        """Return the columns that the cached row lacks, or has other values in."""
        arrays = load_file(self.features) if self.features else {}
        return {"vid": self.id, **self.values, **{name: list(array) for name, array in arrays.items()}}


def schema_of(config_name: str, *, has_prompt: bool = False) -> pa.Schema:
    """Return the columns of the config default, hubert or dva, and the user's prompt for summaries if there is one."""
    columns = [*SCHEMA]
    if has_prompt:
        columns.append(("summary_prompt", pa.struct({"system": pa.string(), "user": pa.string()})))
    if config_name != "default":
        names = [config_name, "dva_scores"] if config_name == "dva" else [config_name]
        columns += [*((name, pa.list_(pa.list_(pa.float32()))) for name in names), ("audio_model", pa.string())]
    return pa.schema(columns)


def with_summaries(entries: Sequence[Entry], settings: LlmSettings, prompt: Prompt) -> Iterator[Entry | Skipped]:
    """Yield each entry with its segment summaries, or why it has none."""
    rows = [{"vid": entry.id, **entry.read("title", "segment_texts")} for entry in entries]
    for summaries, entry in zip(summarize_episodes(rows, settings, prompt), entries, strict=True):
        if isinstance(summaries, RhapsodyError):
            yield Skipped(entry.files.stem, str(summaries))
        else:
            yield replace(entry, values={**entry.values, **summaries, "summary_prompt": asdict(prompt)})


def with_keywords(entries: Sequence[Entry]) -> Iterator[Entry | Skipped]:
    """Yield each entry with keywords as its segment summaries, unless it is in another language than English."""
    for entry in progress(entries, "Choosing keywords"):
        row = entry.read("metadata", "segment_texts")
        if row["metadata"]["language"] in (None, "en"):
            yield replace(entry, values={**entry.values, **keyword_columns(row)})
        else:
            reason = f"{entry.files.origin} is not in English, and keywords are for English alone. Use --summaries."
            yield Skipped(entry.files.stem, reason)


@dataclass(frozen=True)
class AddAudio(Stage):
    """Computes one kind of audio features for an entry."""

    encoder: AudioEncoder

    @property
    def uses_gpu(self) -> bool:
        """It always can."""
        return True

    def name(self, entry: Entry) -> str:
        """Return the episode's stem."""
        return entry.files.stem

    def run(self, entry: Entry) -> Entry | Skipped:
        """Return the entry with its features, unless it has no audio."""
        if entry.files.media is None:
            return Skipped(
                entry.files.stem, f"it has no audio, so the {self.encoder.kind} config lacks it.", failed=False
            )
        features = self.encoder.cached_features(entry.files.media, entry.read("duration")["duration"])
        return replace(entry, values={**entry.values, "audio_model": self.encoder.public_name}, features=features)


def with_audio(entries: Sequence[Entry], encoder: AudioEncoder, runner: Runner) -> Iterator[Entry | Skipped]:
    """Yield each entry with its audio features, or why it has none."""
    outcomes = runner.map(AddAudio(encoder), entries)
    yield from progress(outcomes, f"Computing {encoder.kind} features", len(entries))
