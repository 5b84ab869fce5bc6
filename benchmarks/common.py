"""What the benchmarks share: where the data is, and how to read it."""

import argparse
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "training"))
from shows import as_episode, by_show, cached_embeddings, show_records

__all__ = ["as_episode", "by_show", "cached_embeddings", "parser_with_data", "show_records"]


def parser_with_data(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of benchmark data (see docs/benchmarks.md)")
    return parser
