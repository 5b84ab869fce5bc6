"""What the commands share: common arguments, and going through episodes without letting one stop the rest."""

import argparse
import json
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from rhapsody_dataset.errors import RhapsodyError, describe_error

if TYPE_CHECKING:
    from rhapsody_dataset.sources import EpisodeFiles

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


class Stopped(BaseException):
    """The user asked to go no further."""


def add_sources(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sources", nargs="+", metavar="SOURCE", help="audio, video, a timed transcript, or a folder")
    parser.add_argument(
        "--asr-model",
        metavar="ID",
        help="a Whisper model: a size, a Hub name or a folder (default: openai/whisper-base)",
    )


def positive_int(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def printable(text: str) -> str:
    """Keep other people's text from steering the terminal."""
    return _CONTROL.sub(" ", text)


def report_error(error: Exception) -> None:
    print(f"error: {printable(describe_error(error))}", file=sys.stderr)


def print_json(record: object) -> None:
    print(json.dumps(record), flush=True)


def gather_episodes(sources: Sequence[str]) -> tuple[list["EpisodeFiles"], int]:
    """Return each episode that the sources name, once, and the number of sources that failed."""
    from rhapsody_dataset.sources import find_episodes

    episodes: dict[object, EpisodeFiles] = {}
    failures = 0
    for source in sources:
        try:
            for files in find_episodes(Path(source)):
                episodes.setdefault(files.origin.absolute(), files)
        except (RhapsodyError, OSError) as error:
            report_error(error)
            failures += 1
    return list(episodes.values()), failures


def for_each(episodes: Sequence["EpisodeFiles"], handle: Callable[["EpisodeFiles"], None]) -> int:
    """Handle every episode, and return the number that failed."""
    failures = 0
    for files in episodes:
        try:
            handle(files)
        except BrokenPipeError:
            raise
        except (RhapsodyError, OSError) as error:
            report_error(error)
            failures += 1
    if failures and len(episodes) > 1:
        print(f"{len(episodes) - failures} of {len(episodes)} episodes finished.", file=sys.stderr)
    return failures


def output_names(episodes: Sequence["EpisodeFiles"]) -> dict["EpisodeFiles", str]:
    """Name each episode's output by its stem, numbering those that would clash."""
    names: dict[EpisodeFiles, str] = {}
    taken: set[str] = set()
    for files in episodes:
        name, copy = files.stem, 1
        while name.casefold() in taken:
            copy += 1
            name = f"{files.stem}-{copy}"
        names[files] = name
        taken.add(name.casefold())
    return names
