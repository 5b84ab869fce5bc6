"""What reaches a terminal: the one progress bar, and other people's text made harmless."""

import io
import logging
import re
import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tqdm import tqdm

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")

_Watcher = Callable[[str, float | None], object]
_watcher: _Watcher | None = None


def printable(text: str) -> str:
    """Replace control characters with spaces, so that a file's name or a transcript cannot steer the terminal."""
    return _CONTROL.sub(" ", text)


def progress(items: Iterable[Any] | None, label: str, total: float | None = None, **layout: Any) -> "tqdm":
    """Return a bar on stderr that shows only on a terminal, and is gone when it ends.

    Args:
        items: What to count while it is iterated, or None for a bar that the caller updates.
        label: Says what is being done.
        total: How many there are, where `items` has no length.
        **layout: Further arguments of tqdm, such as `unit`.
    """
    from tqdm import tqdm

    options = {"leave": False, "disable": None, **layout}
    if _watcher is None or options["disable"]:
        return tqdm(items, printable(label), total, **options)
    report = _watcher

    class Watched(tqdm):
        def display(self, msg: str | None = None, pos: int | None = None) -> None:
            if msg == "":  # how tqdm wipes a bar that has ended
                report("", None)
            else:
                report(self.desc, min(self.n / self.total, 1.0) if self.total else None)

    return Watched(items, printable(label), total, **options | {"disable": False, "file": io.StringIO()})


def watch_progress(watcher: _Watcher) -> None:
    """From now on, give each bar's label and its share that is done, if known, to `watcher`, and draw no bar.

    The label is "" when a bar has ended.
    """
    global _watcher
    _watcher = watcher


def tell(message: str) -> None:
    """Write one harmless line to stderr, above any progress bars."""
    from tqdm import tqdm

    tqdm.write(printable(message), file=sys.stderr)
    sys.stderr.flush()


class TerminalHandler(logging.Handler):
    """Logs through `tell`."""

    def emit(self, record: logging.LogRecord) -> None:
        """Write the record's message."""
        tell(self.format(record))
