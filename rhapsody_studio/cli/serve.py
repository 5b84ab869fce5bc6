"""rhapsody serve"""

import argparse
import gc
import importlib
import os
import sys
import time
import webbrowser
from contextlib import suppress
from pathlib import Path

from rhapsody_dataset.utils.terminal import tell
from rhapsody_studio.cli.shared import Commands, positive_int

_USUAL_PORT = 7427
_HIGHEST_PORT = 65535


def add_parser(commands: Commands) -> None:
    """Add the command and its options."""
    summary = "open the studio: add episodes, edit and export clips, and search, in a browser on this machine"
    parser = commands.add_parser("serve", help=summary, description=summary)
    meaning = "the one that holds the episodes and their results (default: the current one)"
    parser.add_argument("folder", type=Path, nargs="?", default=Path(), metavar="FOLDER", help=meaning)
    parser.add_argument("--port", type=_port, metavar="N", help=f"default: {_USUAL_PORT}, or else any that is free")
    meaning = "who writes titles and show notes: a small model here (the default), or quotations"
    parser.add_argument("--writer", choices=("local", "quote"), help=meaning)
    parser.add_argument("--no-browser", action="store_true", help="only print the link")
    parser.add_argument(
        "--max-upload-mb", type=positive_int, default=20_000, metavar="N", help="for a recording (default: 20000)"
    )
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    """Serve until Ctrl-C."""
    from rhapsody_studio.api.studio.studio import Studio
    from rhapsody_studio.server.running import running

    studio = Studio(arguments.folder, writer=arguments.writer, max_upload_mb=arguments.max_upload_mb)
    _load_ahead()
    port = _USUAL_PORT if arguments.port is None else arguments.port
    with running(studio, port, or_any=arguments.port is None) as address, suppress(KeyboardInterrupt):
        tell(f"The studio is open on {studio.root.path}. Ctrl-C stops it.")
        print(address.link, flush=True)
        if not arguments.no_browser:
            _open_in_browser(address.one_time_link)
        while True:
            time.sleep(3600)
    return 0


def _load_ahead() -> None:
    """Import what opening an episode needs, and keep the collector from going through it all again and again.

    Together these halve the time that a long episode takes to read.
    """
    for module in ("av", "bs4", "ftfy", "rhapsody_studio.rendering.plan"):
        importlib.import_module(module)
    gc.freeze()


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > _HIGHEST_PORT:
        raise argparse.ArgumentTypeError(f"{text!r} is not a port, from 0 to {_HIGHEST_PORT}")
    return int(text)


def _open_in_browser(link: str) -> None:
    """With no desktop, as over SSH, Python would start a text browser in this terminal."""
    if sys.platform in ("darwin", "win32") or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
        webbrowser.open(link)
