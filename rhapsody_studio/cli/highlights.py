"""rhapsody highlights"""

import argparse
from pathlib import Path

from rhapsody_dataset import RhapsodyError
from rhapsody_dataset.utils.terminal import tell
from rhapsody_studio.cli.llm_options import add_llm_options, llm_if
from rhapsody_studio.cli.shared import (
    Commands,
    add_sources,
    add_tighten,
    add_video,
    add_writer,
    positive_int,
    print_json,
    seconds,
    source_options,
)


def add_parser(commands: Commands) -> None:
    """Add the command and its options."""
    summary = "find the moments that people will replay, and cut them into clips with a report"
    parser = commands.add_parser("highlights", help=summary, description=summary)
    add_sources(parser, transcript=True)
    parser.add_argument("--model", metavar="ID", help="compact (the default), llama, or a folder or Hub name")
    parser.add_argument(
        "--top", type=positive_int, metavar="N", help="how many clips (default: up to 5 that are good enough)"
    )
    parser.add_argument("--topic", metavar="TEXT", help="offer only clips about this subject")
    parser.add_argument("--min-seconds", type=seconds, metavar="S", help="the shortest clip (default: 20)")
    parser.add_argument("--max-seconds", type=seconds, metavar="S", help="the longest clip (default: 90)")
    add_tighten(parser)
    parser.add_argument(
        "--no-second-hearing",
        dest="second_hearing",
        action="store_false",
        help="keep the first hearing of the clips, and spare a download of 1 GB",
    )
    add_writer(parser)
    add_video(parser)
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: NAME.highlights in the current folder")
    parser.add_argument("--json", action="store_true", help="print one line for each episode; write only with --out")
    add_llm_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    """Print each episode's highlights, and write them unless only JSON was asked for."""
    from rhapsody_studio.api.highlighting_all import EpisodeResult, highlights_of_all
    from rhapsody_studio.cli.table import print_highlights

    write = bool(arguments.out) or not arguments.json
    if arguments.video and not write:
        raise RhapsodyError("With --json, files are written only to --out. Give it, to get videos.")

    def show(episode: EpisodeResult) -> None:
        if arguments.json:
            print_json(episode.record)
        elif not episode.unchanged:
            print_highlights(episode.record)
        if episode.report and not episode.unchanged:
            tell(f"Open {episode.report}")

    outcome = highlights_of_all(
        arguments.sources,
        arguments.out,
        video=arguments.video,
        write=write,
        on_episode=show,
        top=arguments.top,
        topic=arguments.topic,
        min_seconds=arguments.min_seconds,
        max_seconds=arguments.max_seconds,
        model=arguments.model,
        tighten=arguments.tighten,
        second_hearing=arguments.second_hearing,
        writer=arguments.writer,
        llm=llm_if(arguments.model or arguments.writer == "llm", arguments),
        **source_options(arguments),
    )
    return 1 if outcome.failures else 0
