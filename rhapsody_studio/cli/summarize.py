"""rhapsody summarize"""

import argparse
from pathlib import Path

from rhapsody_dataset.utils.terminal import tell
from rhapsody_studio.cli.llm_options import add_llm_options, llm_if
from rhapsody_studio.cli.shared import (
    Commands,
    add_sources,
    add_writer,
    positive_int,
    print_json,
    print_lines,
    source_options,
)
from rhapsody_studio.summaries import METHODS


def add_parser(commands: Commands) -> None:
    """Add the command and its options."""
    summary = "write an episode's show notes: a summary, takeaways and chapters"
    parser = commands.add_parser("summarize", help=summary, description=summary)
    add_sources(parser, transcript=True)
    add_writer(parser)
    parser.add_argument("--method", choices=METHODS, default="default", help="of the summary (default: the writer's)")
    parser.add_argument(
        "--words", type=positive_int, metavar="N", help="the most words (default: 80, for default and llm)"
    )
    meaning = (
        "for abstractive (default: sshleifer/distilbart-cnn-12-6), or textrank's encoder (default: all-MiniLM-L6-v2)"
    )
    parser.add_argument("--summary-model", metavar="ID", help=meaning)
    parser.add_argument(
        "--variant", choices=["sum", "multiply-average"], default="sum", help="of textrank (default: sum)"
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="write them, with chapters for feeds and YouTube")
    parser.add_argument("--json", action="store_true", help="print one line for each episode")
    add_llm_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    """Print each episode's show notes, and write them to --out."""
    from rhapsody_studio.api.summarizing import Summary, summarize_all

    counts: list[int] = []

    def show(summary: Summary) -> None:
        if arguments.json:
            print_json(summary.to_dict())
        else:
            heading = [f"# {summary.title}", ""] if sum(counts) > 1 else []
            print_lines([*heading, *summary.show_notes.split("\n")])
        if summary.files:
            tell(f"Wrote {', '.join(path.name for path in summary.files)}")

    outcome = summarize_all(
        arguments.sources,
        arguments.out,
        on_start=counts.append,
        on_episode=show,
        method=arguments.method,
        words=arguments.words,
        summary_model=arguments.summary_model,
        variant=arguments.variant,
        writer=arguments.writer,
        llm=llm_if("llm" in (arguments.method, arguments.writer), arguments),
        **source_options(arguments),
    )
    return 1 if outcome.failures else 0
