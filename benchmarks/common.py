"""What the benchmarks share: where the data is, and how to read it. Importing this puts training/ on the path."""

import argparse
import json
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "training"))
from shows import as_episode, by_show, cached_embeddings, show_records

from rhapsody_dataset import Episode
from rhapsody_studio.clips.picker import Picker
from rhapsody_studio.episodes.analysis import Analyser
from rhapsody_studio.text.annotation import annotate

__all__ = ["as_episode", "by_show", "cached_embeddings", "given_clips", "parser_with_data", "picker_of", "show_records"]

_ANALYSER = Analyser()


def parser_with_data(description: str | None) -> argparse.ArgumentParser:
    """Return a parser whose first argument is the benchmark data."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of benchmark data (see docs/benchmarks.md)")
    return parser


def given_clips(path: Path | None) -> dict[str, list[list[float]]]:
    """Read another system's clips, in seconds, by episode. Each line of the file has `id` and `clips`."""
    lines = path.read_text(encoding="utf-8").splitlines() if path else []
    return {line["id"]: line["clips"] for line in map(json.loads, lines)}


def picker_of(episode: Episode) -> Picker:
    """Return the picker that `rhapsody highlights` would use, for an episode that is in no file."""
    return Picker(annotate(episode), _ANALYSER.replay(episode).content_scores)
