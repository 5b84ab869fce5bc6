"""Hits on a terminal."""

from collections.abc import Sequence

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from rhapsody_dataset.episode import clock
from rhapsody_studio.cli.shared import printable
from rhapsody_studio.search.hits import Hit

_CONTEXT_WORDS = 18


def print_hits(hits: Sequence[Hit], prefer: str | None) -> None:
    console = Console(highlight=False)
    for rank, hit in enumerate(hits, 1):
        match = hit.sentences[hit.match]
        before = [word for sentence in hit.sentences[: hit.match] for word in sentence.text.split()]
        after = [word for sentence in hit.sentences[hit.match + 1 :] for word in sentence.text.split()]
        details = [f"in {clock(hit.sentences[0].start)}–{clock(hit.sentences[-1].end)}", match.speaker]
        details.append(prefer and f"{prefer} {hit.chances[prefer]:.2f}")
        heading = printable(f"{rank}. {hit.title} at {clock(match.start)}")
        console.print(Text.assemble((heading, "bold"), (printable(f"  ({', '.join(filter(None, details))})"), "dim")))
        words = Text.assemble(
            printable(" ".join(["…", *before[-_CONTEXT_WORDS:], ""])),
            (printable(f"»{match.text}«"), "bold cyan"),
            printable(" ".join(["", *after[:_CONTEXT_WORDS], "…"])),
        )
        console.print(Padding(words, (0, 0, 1, 3), expand=False))
