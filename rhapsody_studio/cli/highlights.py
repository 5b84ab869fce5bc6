"""rhapsody highlights"""

import argparse
import json
from pathlib import Path

from rhapsody_dataset import RhapsodyError
from rhapsody_studio.cli.llm_options import add_llm_options, llm_settings
from rhapsody_studio.cli.shared import (
    Commands,
    add_sources,
    for_each,
    gather_episodes,
    output_names,
    positive_int,
    print_json,
)


def add_parser(commands: Commands) -> None:
    summary = "find the moments of an episode that people will replay"
    parser = commands.add_parser("highlights", help=summary, description=summary)
    add_sources(parser)
    parser.add_argument("--transcript", type=Path, metavar="FILE", help="a timed transcript to use for the one SOURCE")
    parser.add_argument("--model", metavar="ID", help="a trained model's folder or Hub name (default: the shipped one)")
    parser.add_argument("--top", type=positive_int, default=5, metavar="N", help="the most highlights (default: 5)")
    parser.add_argument("--out", type=Path, metavar="DIR", help="write highlights.json here")
    parser.add_argument("--overwrite", action="store_true", help="replace files in --out that differ")
    parser.add_argument("--json", action="store_true", help="print one line of JSON for each episode")
    add_llm_options(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from rhapsody_dataset.files import write_results
    from rhapsody_dataset.sources import EpisodeFiles
    from rhapsody_studio.analysis import Analyser
    from rhapsody_studio.cli.table import print_highlights

    episodes, failures = gather_episodes(arguments.sources)
    if arguments.transcript and episodes:
        if len(episodes) > 1:
            raise RhapsodyError(f"--transcript fits one episode, but the sources hold {len(episodes)}.")
        episodes = [episodes[0].with_transcript(arguments.transcript)]
    names = output_names(episodes)
    analyser = Analyser(arguments.model, arguments.asr_model, llm_settings(arguments))

    def handle(files: EpisodeFiles) -> None:
        analysis = analyser.analyse(files, top=arguments.top)
        if arguments.out:
            folder = arguments.out / names[files] if len(episodes) > 1 else arguments.out
            text = json.dumps(analysis.record(), indent=1) + "\n"
            write_results({folder / "highlights.json": text}, overwrite=arguments.overwrite)
        if arguments.json:
            print_json(analysis.record())
        else:
            print_highlights(analysis)

    return 1 if failures + for_each(episodes, handle) else 0
