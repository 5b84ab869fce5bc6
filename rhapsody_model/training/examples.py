"""Rows as training examples. Each is encoded once, into the cache, and read from there."""

import hashlib
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from safetensors.numpy import load_file
from torch.utils.data import Dataset
from tqdm import tqdm

from rhapsody_dataset import RhapsodyError, cache
from rhapsody_dataset.reading import labels_of
from rhapsody_dataset.segments import SEGMENTS
from rhapsody_model import models
from rhapsody_model.models.processing_compact import CompactHighlightProcessor
from rhapsody_model.models.processing_rows import Features, RowProcessor


class Examples(Dataset[Features]):
    """The processor's output for each row of a `datasets.Dataset`, with `labels` (0 or 1) and `graphs` (raw)."""

    def __init__(self, rows: Any, processor: RowProcessor) -> None:
        targets = rows.select_columns(
            [name for name in ("vid", "gt", "highlights") if name in rows.column_names]
        ).to_list()
        self.ids: list[str] = [row["vid"] for row in targets]
        self.graphs = np.array([row["gt"] for row in targets], np.float64)
        self.highlights = [labels_of(row) for row in targets]
        inputs = rows.select_columns([name for name in ("vid", *processor.columns) if name in rows.column_names])
        recipe = [processor.identity(), [cache.content_hash(path) for path in _processing_code()]]
        tables = tqdm(inputs.with_format("arrow").iter(1), "Encoding episodes", len(rows), leave=False, disable=None)
        self._files = [_encoded(table, processor, recipe) for table in tables]

    @property
    def fingerprint(self) -> str:
        return cache.key([[path.name for path in self._files], self.highlights])

    def __len__(self) -> int:
        return len(self._files)

    def __getitem__(self, index: int) -> Features:
        labels = np.zeros(SEGMENTS, np.float32)
        labels[self.highlights[index]] = 1
        return {**load_file(self._files[index]), "labels": labels, "graphs": self.graphs[index].astype(np.float32)}


def _processing_code() -> list[Path]:
    folder = Path(models.__file__).parent
    return [path for path in sorted(folder.glob("*.py")) if not path.name.startswith(("modeling", "configuration"))]


def _encoded(table: pa.Table, processor: RowProcessor, recipe: object) -> Path:
    # `take` copies the row out of its neighbours' buffers, so its bytes depend on it alone.
    content = hashlib.sha256(table.take([0]).to_batches()[0].serialize()).hexdigest()
    entry = cache.cache_path("examples", content, recipe).with_suffix(".safetensors")
    if not entry.is_file():
        row = table.to_pylist()[0]
        try:
            if isinstance(processor, CompactHighlightProcessor):
                features = processor.encode(row, partial(_embeddings, processor))
            else:
                features = processor.encode(row)
        except ValueError as error:
            raise RhapsodyError(str(error)) from None
        cache.store_arrays(entry, features)
    return entry


def _embeddings(processor: CompactHighlightProcessor, texts: Sequence[str]) -> np.ndarray:
    """Kept apart from the examples, so that trying a new cue does not run the encoder again."""
    entry = cache.cache_path("embeddings", processor.encoder, processor.encoder_revision, texts)
    if not entry.is_file():
        cache.store_arrays(entry, {"embeddings": processor.embed(texts)})
    return load_file(entry)["embeddings"]
