"""rhapsody transcribe"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from rhapsody_studio.cli.shared import (
    Commands,
    add_sources,
    for_each,
    gather_episodes,
    output_names,
    print_json,
    printable,
)


def add_parser(commands: Commands) -> None:
    summary = "turn speech, or a transcript in any dialect, into SRT, VTT and text"
    parser = commands.add_parser("transcribe", help=summary, description=summary)
    add_sources(parser)
    parser.add_argument("--language", metavar="CODE", help="the spoken language, such as en (default: detected)")
    parser.add_argument("--out", type=Path, metavar="DIR", help="write STEM.srt, STEM.vtt and STEM.txt here")
    parser.add_argument("--overwrite", action="store_true", help="replace files in --out that differ")
    parser.add_argument("--json", action="store_true", help="print one line of timed words for each episode")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from rhapsody_dataset.files import write_results
    from rhapsody_dataset.sources import EpisodeFiles, load_episode
    from rhapsody_dataset.transcribe import Transcriber
    from rhapsody_dataset.transcripts.writing import to_record, to_srt, to_text, to_vtt

    episodes, failures = gather_episodes(arguments.sources)
    names = output_names(episodes)
    transcriber = Transcriber(arguments.asr_model, arguments.language)

    def handle(files: EpisodeFiles) -> None:
        listen = (arguments.asr_model or arguments.language) and files.media and not files.transcript_named
        episode = load_episode(replace(files, transcripts=()) if listen else files, transcriber)
        if arguments.out:
            writers = {"srt": to_srt, "vtt": to_vtt, "txt": to_text}
            texts = {arguments.out / f"{names[files]}.{kind}": write(episode.words) for kind, write in writers.items()}
            write_results(texts, overwrite=arguments.overwrite)
            print(f"Wrote {arguments.out / names[files]}.srt, .vtt and .txt", file=sys.stderr)
        if arguments.json:
            print_json(to_record(episode))
        elif not arguments.out:
            heading = [f"# {episode.title or episode.id}", ""] if len(episodes) > 1 else []
            print("\n".join(map(printable, [*heading, *to_text(episode.words).split("\n")])))

    return 1 if failures + for_each(episodes, handle) else 0
