"""What the benchmarks share: where the data is, and how to read and report it."""

import argparse
import json
import lzma
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rhapsody_dataset import Chapter, Episode
from rhapsody_dataset.transcripts.cues import Cue
from rhapsody_dataset.transcripts.timing import timed_words


def parser_with_data(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of benchmark data (see docs/benchmarks.md)")
    return parser


def show_records(data: Path) -> Iterator[dict[str, Any]]:
    with lzma.open(data / "episodes.jsonl.xz", "rt", encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def as_episode(record: dict[str, Any], *, chapters: bool = False) -> Episode:
    words = timed_words([Cue(cue["text"], cue["start"], cue["end"], cue.get("speaker")) for cue in record["cues"]])
    marks = tuple(Chapter(entry["start"], entry["title"]) for entry in record.get("chapters") or ()) if chapters else ()
    return Episode(record["id"], words[-1].end, tuple(words), record["id"], language="en", chapters=marks)
