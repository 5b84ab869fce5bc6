"""The folder that a studio is open on. Nothing outside it is served or written."""

import os
from dataclasses import dataclass
from pathlib import Path

from rhapsody_dataset import RhapsodyError
from rhapsody_dataset.utils.errors import describe_error
from rhapsody_dataset.utils.files import whole_text


class NotFoundError(RhapsodyError):
    """There is no such episode, file or task."""


class ConflictError(RhapsodyError):
    """What was to be changed is no longer as the page last saw it. Nothing was saved."""


@dataclass(frozen=True)
class Root:
    """A studio's folder. Anybody may have made what it holds, so every path is checked with its links followed."""

    path: Path
    """Resolved."""

    @property
    def state(self) -> Path:
        """The folder of the studio's own files: its queue, its index, uploads under way and playable copies."""
        return self.path / ".rhapsody-studio"

    def holds(self, path: Path) -> bool:
        """Whether a path leads to a place in the folder."""
        try:
            return Path(os.path.realpath(path)).is_relative_to(self.path)
        except ValueError:  # a null character
            return False

    def inside(self, path: Path | str) -> Path:
        """Return a path, taken from the folder if it is relative, or refuse one that leads out of it."""
        if not self.holds(self.path / path):
            raise RhapsodyError(f"{path} leads out of the studio's folder, so it is not used.")
        return self.path / path

    def check_links(self, folder: Path) -> None:
        """Before writing in a folder, refuse it if it, or any folder in it, links to a place outside.

        A link to a file does no harm, since files are replaced and never written through.
        """
        for parent, folders, _ in os.walk(self.inside(folder)):
            for name in folders:
                self.inside(Path(parent, name))

    def name_of(self, path: Path) -> str:
        """Return what pages call a file or a folder in this one."""
        return Path(os.path.relpath(path, self.path)).as_posix()

    def describe(self, error: Exception | str) -> str:
        """Return an error or a warning as one line, with its files named from this folder."""
        line = error if isinstance(error, str) else describe_error(error)
        return whole_text(line.replace(f"{self.path}{os.sep}", ""))
