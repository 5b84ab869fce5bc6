"""python hub_cards/update.py DATASET COMPACT LLAMA RESULTS: write these cards from a build, two runs and a benchmark.

COMPACT is the run that ships. The metric's card is written by hand, beside the metric.
"""

import shutil
import sys
from pathlib import Path

import podcast_highlight
from rhapsody_model import DEFAULT_MODEL
from rhapsody_model.publishing import card_with_results

HERE = Path(__file__).parent
LIMITS = "## Limits and terms\n"
SOURCES = """\
## Sources

The episodes are 266 of the Lex Fridman Podcast (from infinity2357/lexpod-transcripts) and 172 lectures and talks,
mostly MIT OpenCourseWare (from infalmo/pyrocury). Their words are mostly YouTube's automatic captions, and their labels
are its replay graphs. Neither collection states a licence. This is not the paper's dataset.

"""


def update(dataset: Path, compact: Path, llama: Path, results: Path) -> None:
    cards = {"dataset": (dataset / "README.md").read_text(encoding="utf-8")}
    cards |= {"compact": card_with_results(compact, results), "llama": card_with_results(llama, results)}
    for name, card in cards.items():
        (HERE / f"{name}.md").write_bytes(card.replace(LIMITS, SOURCES + LIMITS).encode())
    shutil.copyfile(HERE / "compact.md", Path(DEFAULT_MODEL, "README.md"))
    shutil.copyfile(Path(podcast_highlight.PATH, "README.md"), HERE / "metric.md")


if __name__ == "__main__":
    update(*map(Path, sys.argv[1:]))
