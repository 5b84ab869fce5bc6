"""The `rhapsody` command. Each command's module imports its heavy parts only when it runs, so `--help` is quick."""

import argparse
import gc
import io
import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NoReturn

import rhapsody_studio
from rhapsody_dataset.utils.errors import RhapsodyError, Stopped
from rhapsody_dataset.utils.terminal import TerminalHandler, printable, tell
from rhapsody_studio.cli import (
    benchmark,
    criteria,
    dataset,
    highlights,
    index,
    push,
    render,
    search,
    serve,
    summarize,
    trailer,
    train,
    transcribe,
)
from rhapsody_studio.cli.shared import report_error

_COMMANDS = (
    serve,
    highlights,
    render,
    summarize,
    trailer,
    transcribe,
    index,
    search,
    criteria,
    dataset,
    train,
    benchmark,
    push,
)


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(allow_abbrev=False, **settings)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {printable(message)}. See {self.prog} --help.\n")


class _ShowVersion(argparse.Action):
    """Unlike argparse's own, it looks the version up only when asked."""

    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        print(f"rhapsody {rhapsody_studio.__version__}")
        parser.exit()


class _Terminated(KeyboardInterrupt):
    """A signal asked the process to end. It unwinds as Ctrl-C does, which ends ffmpeg and deletes drafts."""

    def __init__(self, number: int) -> None:
        self.number = number


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status: 1 for bad input, or 128 and the number of a signal that ended it."""
    parser = _Parser(prog="rhapsody", description="Predict which moments of a podcast people will replay.")
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in _COMMANDS:
        command.add_parser(commands)
    # argparse takes a file named "-1BnXEwHUok.mp3", as YouTube ids often are, for an option.
    words = sys.argv[1:] if argv is None else argv
    arguments = parser.parse_args([f".{os.sep}{word}" if _is_dashed_file(word) else word for word in words])
    _set_up_output()
    gc.set_threshold(50_000)  # importing torch makes very many lasting objects, and searching them takes a second
    try:
        with _unwinding_on_termination():
            return arguments.run(arguments)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except Stopped:
        return 0
    except (RhapsodyError, OSError) as error:
        report_error(error)
        return 1
    except KeyboardInterrupt as interruption:
        tell("Interrupted. Run the same command to go on from here.")
        return 128 + (interruption.number if isinstance(interruption, _Terminated) else signal.SIGINT)


@contextmanager
def _unwinding_on_termination() -> Iterator[None]:
    def unwind(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)  # a second one ends the process at once
        raise _Terminated(number)

    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    # One that is ignored, as under nohup, or that the caller handles, stays so.
    numbers = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    if threading.current_thread() is not threading.main_thread():
        numbers = []
    for number in numbers:
        signal.signal(number, unwind)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def _is_dashed_file(word: str) -> bool:
    return word.startswith("-") and word != "--" and os.path.lexists(word)


def _set_up_output() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Redirected output on Windows is otherwise in a code page that has no sparkline.
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
        os.environ.setdefault("HF_DATASETS_DISABLE_PROGRESS_BARS", "1")
    logging.lastResort = TerminalHandler(logging.WARNING)  # for libraries that have no handler of their own
    for package in ("rhapsody_dataset", "rhapsody_model", "rhapsody_studio"):
        logger = logging.getLogger(package)
        logger.handlers = [TerminalHandler()]
        logger.setLevel(logging.INFO)
        logger.propagate = False
