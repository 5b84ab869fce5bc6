"""rhapsody transcribe"""

import argparse
from pathlib import Path

from rhapsody_dataset.utils.terminal import tell
from rhapsody_studio.cli.shared import Commands, add_sources, print_json, print_lines, source_options


def add_parser(commands: Commands) -> None:
    """Add the command and its options."""
    summary = "turn speech, or a transcript in any dialect, into SRT, VTT and text"
    parser = commands.add_parser("transcribe", help=summary, description=summary)
    add_sources(parser)
    parser.add_argument("--out", type=Path, metavar="DIR", help="write STEM.srt, STEM.vtt and STEM.txt here")
    parser.add_argument("--overwrite", action="store_true", help="replace files in --out that differ")
    parser.add_argument("--json", action="store_true", help="print one line of timed words for each episode")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    """Print each episode's words, or write them to --out."""
    from rhapsody_dataset.transcripts.writing import to_record, to_text
    from rhapsody_studio.api.transcribing import Transcribed, transcribe_all
    from rhapsody_studio.show.speakers import table_to_fill_in

    counts: list[int] = []

    def show(transcribed: Transcribed) -> None:
        episode = transcribed.episode
        if transcribed.files:
            tell(f"Wrote {transcribed.files[0]}, .vtt and .txt")
        if arguments.json:
            print_json(to_record(episode))
        elif not transcribed.files:
            heading = [f"# {episode.title or episode.id}", ""] if sum(counts) > 1 else []
            print_lines([*heading, *to_text(episode.words).split("\n")])
        if sum(counts) == 1 and (table := table_to_fill_in(episode)):
            for line in ["To name the speakers, fill this in, in rhapsody.toml:", *table]:
                tell(line)

    outcome = transcribe_all(
        arguments.sources,
        arguments.out,
        overwrite=arguments.overwrite,
        on_start=counts.append,
        on_episode=show,
        **source_options(arguments),
    )
    return 1 if outcome.failures else 0
