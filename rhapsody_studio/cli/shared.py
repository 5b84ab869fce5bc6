"""What the commands share: common arguments, and printing."""

import argparse
import json
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeAlias

from rhapsody_dataset.speech.choice import ENGINES, Asr
from rhapsody_dataset.utils.errors import describe_error
from rhapsody_dataset.utils.terminal import printable, tell
from rhapsody_studio.rendering import SHAPES
from rhapsody_studio.summaries import WRITERS, default_writer

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


def add_asr(parser: argparse.ArgumentParser) -> None:
    """Add the options that choose a recognizer."""
    group = parser.add_argument_group(
        "recognition", "With any of these, audio is transcribed even beside a transcript."
    )
    group.add_argument("--asr", choices=ENGINES, help="default: faster-whisper; the paper uses whisperx")
    meaning = "a Whisper size, Hub name or folder (default: base.en for English, else base; for whisperx, large-v2)"
    group.add_argument("--asr-model", metavar="ID", help=meaning)
    group.add_argument("--align-model", metavar="ID", help="for whisperx (default: WAV2VEC2_ASR_LARGE_LV60K_960H)")
    group.add_argument("--language", metavar="CODE", help="the spoken language, such as en (default: detected)")


def asr_of(arguments: argparse.Namespace) -> Asr:
    """Return the recognizer that the options of `add_asr` name."""
    return Asr(arguments.asr, arguments.asr_model, arguments.align_model, arguments.language)


def add_download_limit(parser: argparse.ArgumentParser) -> None:
    """Add --max-download-mb."""
    parser.add_argument(
        "--max-download-mb", type=positive_int, default=2000, metavar="N", help="for a file (default: 2000)"
    )


def add_ray(parser: argparse.ArgumentParser) -> None:
    """Add --ray."""
    parser.add_argument("--ray", metavar="ADDRESS", help="run on this Ray cluster: HOST:PORT, or auto")


def add_sources(parser: argparse.ArgumentParser, *, transcript: bool = False, required: bool = True) -> None:
    """Add SOURCE and the options for reading it, with --transcript if `transcript`."""
    kinds = "audio, video, a timed transcript, a folder of them, or the URL of a recording, a feed or a YouTube video"
    parser.add_argument("sources", nargs="+" if required else "*", metavar="SOURCE", help=kinds)
    if transcript:
        parser.add_argument("--transcript", type=Path, metavar="FILE", help="a timed transcript for the one SOURCE")
    add_asr(parser)
    parser.add_argument(
        "--config", type=Path, metavar="FILE", help="a show's settings (default: the nearest rhapsody.toml)"
    )
    parser.add_argument("--latest", type=positive_int, default=1, metavar="N", help="episodes of a feed (default: 1)")
    add_download_limit(parser)


def add_video(parser: argparse._ActionsContainer) -> None:
    """Add --video."""
    parser.add_argument(
        "--video",
        action="append",
        default=[],
        choices=SHAPES,
        help="also make videos; may be repeated",
    )


def positive_int(text: str) -> int:
    """Parse a whole number above 0."""
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def seconds(text: str) -> float:
    """Parse a finite number of seconds above 0."""
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds above 0")
    return float(text)


def report_error(error: Exception) -> None:
    """Print an expected error as one line."""
    tell(f"error: {describe_error(error)}")


def print_json(record: object) -> None:
    """Print one line of JSON at once, for a reader at the end of a pipe."""
    print(json.dumps(record), flush=True)


def source_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the options of `add_sources` as keyword arguments for a call."""
    return {
        "transcript": getattr(arguments, "transcript", None),
        "config": arguments.config,
        "asr": asr_of(arguments),
        "latest": arguments.latest,
        "max_download_mb": arguments.max_download_mb,
    }


def print_lines(lines: Iterable[str]) -> None:
    """Print other people's text to stdout, made harmless."""
    print("\n".join(map(printable, lines)))


def add_writer(parser: argparse.ArgumentParser) -> None:
    """Add --writer."""
    meaning = "who writes titles and show notes: a small model here (the default), your language model, or quotations"
    parser.add_argument("--writer", choices=WRITERS, default=default_writer(), help=meaning)


def add_tighten(parser: argparse.ArgumentParser) -> None:
    """Add --tighten."""
    meaning = "cut fillers, false starts and long silences out of the clips"
    parser.add_argument("--tighten", action="store_true", help=meaning)
