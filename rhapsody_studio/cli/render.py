"""rhapsody render and rhapsody posted"""

import argparse
from pathlib import Path

from rhapsody_dataset.utils.terminal import tell
from rhapsody_studio.cli.shared import Commands, add_tighten, add_video, positive_int


def add_parser(commands: Commands) -> None:
    """Add both commands and their options."""
    summary = "cut the clips of a selection saved from a report, without analysing again"
    parser = commands.add_parser("render", help=summary, description=summary)
    parser.add_argument("selection", type=Path, metavar="SELECTION", help="the JSON file that the report saved")
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: edited, in the report's folder")
    parser.add_argument("--media", type=Path, metavar="FILE", help="the recording, if it has moved")
    parser.add_argument(
        "--config", type=Path, metavar="FILE", help="a show's settings (default: the nearest rhapsody.toml)"
    )
    add_video(parser)
    add_tighten(parser)
    parser.set_defaults(run=run_render)

    summary = "mark clips as posted, so that they are not offered again"
    parser = commands.add_parser("posted", help=summary, description=summary)
    parser.add_argument("selection", type=Path, metavar="RESULTS", help="an episode's results folder, or a selection")
    parser.add_argument("ranks", type=positive_int, nargs="+", metavar="N", help="the clips' numbers in the report")
    parser.set_defaults(run=run_posted)


def run_render(arguments: argparse.Namespace) -> int:
    """Cut a selection's clips."""
    from rhapsody_studio.api.rendering import render

    report = render(
        arguments.selection,
        arguments.out,
        video=arguments.video,
        media=arguments.media,
        config=arguments.config,
        tighten=arguments.tighten,
    )
    tell(f"Open {report}")
    return 0


def run_posted(arguments: argparse.Namespace) -> int:
    """Mark clips as posted."""
    from rhapsody_studio.api.rendering import mark_posted

    tell(f"Marked in {mark_posted(arguments.selection, *arguments.ranks)}")
    return 0
