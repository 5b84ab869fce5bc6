"""The optional stages of a build, which add what the paper's models read: summaries and audio features."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from safetensors.numpy import load_file
from tqdm import tqdm

from rhapsody_dataset.building.stages import SCHEMA, Skipped
from rhapsody_dataset.errors import RhapsodyError, describe_error
from rhapsody_dataset.features import AudioEncoder, AudioModelError
from rhapsody_dataset.llm import LlmSettings
from rhapsody_dataset.rows import Row
from rhapsody_dataset.segment_summaries import summarize_episodes
from rhapsody_dataset.sources import EpisodeFiles


@dataclass(frozen=True)
class Entry:
    """An episode on its way into the dataset. Its bulk stays in the cache until it is written."""

    id: str
    split: str
    files: EpisodeFiles
    row: Path
    values: Row = field(default_factory=dict)
    features: Path | None = None

    def read(self, *columns: str) -> Row:
        return pq.read_table(self.row, columns=list(columns)).to_pylist()[0]

    def added_columns(self) -> Row:
        arrays = load_file(self.features) if self.features else {}
        return {**self.values, **{name: list(array) for name, array in arrays.items()}}


def schema_of(config_name: str) -> pa.Schema:
    if config_name == "default":
        return SCHEMA
    names = [config_name, "dva_scores"] if config_name == "dva" else [config_name]
    return pa.schema(
        [*SCHEMA, *((name, pa.list_(pa.list_(pa.float32()))) for name in names), ("audio_model", pa.string())]
    )


def with_summaries(entries: Sequence[Entry], settings: LlmSettings) -> Iterator[Entry | Skipped]:
    rows = [entry.read("vid", "title", "segment_texts") for entry in entries]
    for summaries, entry in zip(summarize_episodes(rows, settings), entries, strict=True):
        if isinstance(summaries, RhapsodyError):
            yield Skipped(entry.files.stem, str(summaries))
        else:
            yield replace(entry, values={**entry.values, **summaries})


def with_audio(entries: Sequence[Entry], encoder: AudioEncoder) -> Iterator[Entry | Skipped]:
    for entry in tqdm(entries, f"Computing {encoder.kind} features", leave=False, disable=None):
        if entry.files.media is None:
            yield Skipped(entry.files.stem, f"it has no audio, so the {encoder.kind} config lacks it.", failed=False)
            continue
        try:
            features = encoder.cached_features(entry.files.media, entry.read("duration")["duration"])
        except AudioModelError:
            raise
        except (RhapsodyError, OSError) as error:
            yield Skipped(entry.files.stem, describe_error(error))
        else:
            yield replace(entry, values={**entry.values, "audio_model": encoder.model}, features=features)
