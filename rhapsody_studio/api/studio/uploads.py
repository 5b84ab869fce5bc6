"""Files that a page sends. They gather in a hidden folder, and then join the episodes without replacing any file."""

import filecmp
import os
import re
import shutil
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path
from typing import BinaryIO, NamedTuple

from rhapsody_dataset import RhapsodyError
from rhapsody_dataset.sources import EpisodeFiles, find_episodes
from rhapsody_dataset.sources.local import (
    DOCUMENT_SUFFIXES,
    MEDIA_SUFFIXES,
    TRANSCRIPT_SUFFIXES,
    NoEpisodesError,
    media_named,
)
from rhapsody_dataset.utils.files import numbered_names, staged
from rhapsody_dataset.utils.text_files import MAX_TEXT_BYTES
from rhapsody_studio.api.studio.root import Root

MAX_UPLOAD_MB = 20_000

_ARTWORK_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".ttf", ".otf")
_MAX_ARTWORK_BYTES = 50_000_000
_MAX_NAME_BYTES = 200
# Its results, and everything else on the disk, need room too.
_SPARE_BYTES = 200_000_000
# What some system does not allow in a name.
_FORBIDDEN = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*]')
_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?")


class TooLargeError(RhapsodyError):
    """A file is over its limit, or the disk has no room for it."""


class Placed(NamedTuple):
    """What became of a batch."""

    episodes: list[Path]
    """Each one's recording, or else its transcript."""
    unused: list[str]
    """The names of the files that are a part of no episode, and were not kept."""


class Receiver:
    """Takes a file piece by piece, up to a limit."""

    def __init__(self, file: BinaryIO, name: str, limit: int) -> None:
        self._file, self._name, self._limit = file, name, limit

    def write(self, piece: bytes) -> None:
        """Add to the file."""
        _check_size(self._name, self._file.tell() + len(piece), self._limit)
        self._file.write(piece)


class Uploads:
    """Files arrive in batches, each under an id of the page's choosing, so that a recording meets its transcript.

    Args:
        root: The studio's folder.
        max_mb: The most that one recording may have.
    """

    def __init__(self, root: Root, max_mb: int = MAX_UPLOAD_MB) -> None:
        self._root, self._max_bytes = root, max_mb * 10**6
        self._folder = root.state / "uploads"
        self._lock = threading.Lock()

    def check(self, name: str, size: int | None) -> int:
        """Return the most bytes that a file of this name may have, or refuse it before any of it is sent."""
        suffix = Path(name).suffix.lower()
        if suffix in MEDIA_SUFFIXES:
            limit = self._max_bytes
        elif suffix in (*TRANSCRIPT_SUFFIXES, *DOCUMENT_SUFFIXES):
            limit = min(MAX_TEXT_BYTES, self._max_bytes)
        elif suffix in _ARTWORK_SUFFIXES:
            limit = min(_MAX_ARTWORK_BYTES, self._max_bytes)
        else:
            raise RhapsodyError(f"{name:.80} is not a recording or a transcript, going by its name.")
        _check_size(name, size or 0, limit)
        if (size or 0) + _SPARE_BYTES > shutil.disk_usage(self._root.path).free:
            raise TooLargeError(f"The disk has no room for {name}. Free some, and try again.")
        return limit

    @contextmanager
    def receiving(self, batch: str, name: str, size: int | None) -> Iterator[Receiver]:
        """Add a file to a batch, if the block ends well. `size` is what the sender says that it has."""
        limit = self.check(name, size)
        path = self._batch(batch) / _safe_name(name)
        if path.exists():
            raise RhapsodyError(f"Two of these files are called {path.name}. Add them one at a time.")
        with staged(path) as draft, draft.open("wb") as file:
            yield Receiver(file, name, limit)

    def place_episodes(self, batch: str, home: Path) -> Placed:
        """Move a batch into the folder of the episodes.

        An episode whose name is taken by another goes in a folder of its own. One that is there already is not copied.
        """
        folder = self._batch(batch)
        try:
            episodes = _episodes_in(folder)
            unused = set(folder.glob("[!.]*")).difference(*(files.paths for files in episodes))
            with self._lock:
                placed = [self._place(files, self._root.inside(home)) for files in episodes]
            return Placed(placed, sorted(path.name for path in unused))
        finally:
            self.discard(batch)

    def place_artwork(self, batch: str, folder: Path) -> Path:
        """Move a batch's one image or font into a folder, under a free name, and return it."""
        try:
            upload = next(self._batch(batch).glob("[!.]*"), None)
            if upload is None or upload.suffix.lower() not in _ARTWORK_SUFFIXES:
                raise RhapsodyError("Choose an image (PNG, JPEG or WebP) or a font (TTF or OTF).")
            names = numbered_names(upload.stem)
            paths = (self._root.inside(folder) / f"{name}{upload.suffix}" for name in names)
            with self._lock:
                path = next(path for path in paths if self._may_go(upload, path))
                _move(upload, path)
            return path
        finally:
            self.discard(batch)

    def discard(self, batch: str | None = None) -> None:
        """Delete what has arrived of a batch, or of all."""
        shutil.rmtree(self._batch(batch) if batch else self._folder, ignore_errors=True)

    def _batch(self, batch: str) -> Path:
        if not re.fullmatch(r"[0-9a-z-]{1,64}", batch):
            raise RhapsodyError("A batch's id should be up to 64 digits, dashes and small letters.")
        return self._folder / batch

    def _place(self, files: EpisodeFiles, home: Path) -> Path:
        folders = chain([home], (home / f"{files.stem}-{copy}" for copy in count(2)))
        folder = next(folder for folder in folders if self._fits(files, folder))
        for path in files.paths:
            _move(path, folder / path.name)
        (placed,) = find_episodes(folder / files.paths[0].name)
        return placed.media or placed.origin

    def _fits(self, files: EpisodeFiles, folder: Path) -> bool:
        """A second recording of one stem would hide the first, or be hidden by it."""
        if folder.is_symlink() or folder.is_file():
            return False
        other = media_named(folder, files.stem)
        has_rival = files.media is not None and other is not None and other.name != files.media.name
        return not has_rival and all(self._may_go(path, folder / path.name) for path in files.paths)

    def _may_go(self, upload: Path, path: Path) -> bool:
        if not os.path.lexists(path):
            return True
        return self._root.holds(path) and path.is_file() and filecmp.cmp(upload, path, shallow=False)


def _episodes_in(batch: Path) -> Sequence[EpisodeFiles]:
    """One recording and one transcript that come together belong together, whatever their names."""
    try:
        episodes = find_episodes(batch) if batch.is_dir() else []
    except NoEpisodesError:
        episodes = []
    if not episodes:
        names = [path.name for path in batch.glob("[!.]*")]
        subject = f"{names[0]} is not" if len(names) == 1 else "None of these files is"
        raise RhapsodyError(f"{subject} a recording or a timed transcript.")
    recorded = [files for files in episodes if files.media and not files.transcripts]
    written = [files for files in episodes if not files.media and len(files.paths) == len(files.transcripts) == 1]
    if len(episodes) == 2 and len(recorded) == len(written) == 1:
        transcript = written[0].transcripts[0]
        transcript.rename(transcript.with_name(f"{recorded[0].stem}{transcript.suffix}"))
        return find_episodes(batch)
    return episodes


def _move(upload: Path, path: Path) -> None:
    """What is there already is the same, or has just appeared. Either way it stays."""
    path.parent.mkdir(exist_ok=True)
    if not os.path.lexists(path):
        path.touch(exist_ok=False)
        upload.replace(path)


def _safe_name(name: str) -> str:
    safe = _FORBIDDEN.sub("_", name).lstrip(". ~")
    path = Path(f"_{safe}" if _DEVICE.fullmatch(safe) else safe)
    if not path.suffix:
        raise RhapsodyError(f"{name:.80} has nothing before its ending. Give it a name.")
    return path.stem.encode(errors="replace")[:_MAX_NAME_BYTES].decode(errors="ignore") + path.suffix


def _check_size(name: str, size: int, limit: int) -> None:
    if size > limit:
        advice = "Put it in the studio's folder instead." if Path(name).suffix.lower() in MEDIA_SUFFIXES else ""
        raise TooLargeError(f"{name} is over the limit of {limit // 10**6:,} MB. {advice}".strip())
