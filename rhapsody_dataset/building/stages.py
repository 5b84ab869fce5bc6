"""One episode to one cached row. Workers import this, so it keeps clear of `datasets`, which is slow to import."""

import gc
import multiprocessing
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache as memoized
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from rhapsody_dataset import cache
from rhapsody_dataset.errors import RhapsodyError, describe_error
from rhapsody_dataset.files import staged
from rhapsody_dataset.rows import to_row
from rhapsody_dataset.sources import EpisodeFiles, load_episode
from rhapsody_dataset.transcribe import Transcriber

_TEXT, _TIME = pa.string(), pa.float64()
SCHEMA = pa.schema(
    {
        "vid": _TEXT,
        "cid": _TEXT,
        "plid": _TEXT,
        "title": _TEXT,
        "category": _TEXT,
        "duration": _TIME,
        "metadata": pa.struct(
            {
                "format": pa.int32(),
                "language": _TEXT,
                "channel": _TEXT,
                "description": _TEXT,
                "view_count": pa.int64(),
                "chapters": pa.list_(pa.struct({"start": _TIME, "title": _TEXT})),
            }
        ),
        "gt": pa.list_(pa.float64()),
        "highlights": pa.list_(pa.int32()),
        "transcript": pa.list_(pa.struct({"text": _TEXT, "start": _TIME, "end": _TIME, "speaker": _TEXT})),
        "segment_texts": pa.list_(_TEXT),
        "segment_summaries": pa.list_(_TEXT),
        "entire_summary": _TEXT,
        "summary_model": _TEXT,
    }
)

# Below this many episodes, starting workers takes longer than they save.
_MIN_PARALLEL = 16


@dataclass(frozen=True)
class Skipped:
    """An episode that is not in the dataset."""

    name: str
    reason: str
    failed: bool = True
    """False where nothing is wrong with the episode, and it only does not belong."""


def prepare_rows(episodes: Sequence[EpisodeFiles], transcriber: Transcriber, jobs: int) -> Iterator[Path | Skipped]:
    """Yield, in order, a one-row Parquet file for each episode or the reason why it has none."""
    readable = [files for files in episodes if files.media is None]
    if jobs < 2 or len(readable) < _MIN_PARALLEL:
        yield from (prepare_row(files, transcriber) for files in episodes)
        return
    # Recordings stay in this process: transcribing one already takes every core.
    pool = ProcessPoolExecutor(
        jobs, multiprocessing.get_context("spawn"), initializer=gc.set_threshold, initargs=(10**5,)
    )
    try:
        read = pool.map(partial(prepare_row, transcriber=None), readable)
        yield from (prepare_row(files, transcriber) if files.media else next(read) for files in episodes)
    finally:
        pool.shutdown(cancel_futures=True)


def prepare_row(files: EpisodeFiles, transcriber: Transcriber | None) -> Path | Skipped:
    try:
        contents = [cache.content_hash(path) for path in (files.media, *files.transcripts, files.info) if path]
        settings = transcriber.settings if transcriber and files.media else None
        entry = cache.cache_path("rows", files.stem, contents, settings, _code_version()).with_suffix(".parquet")
        if not entry.is_file():
            table = pa.Table.from_pylist([to_row(load_episode(files, transcriber))], SCHEMA)
            with staged(entry) as draft:
                pq.write_table(table, draft, compression="zstd")
    except (RhapsodyError, OSError) as error:
        return Skipped(files.stem, describe_error(error))
    return entry


@memoized
def _code_version() -> list[str]:
    """Rows are cheap to make again, so any change to this package retires them."""
    return [cache.content_hash(path) for path in sorted(Path(__file__).parents[1].rglob("*.py"))]
