"""Naming files, and writing them so that an interruption never leaves half a result."""

import errno
import os
import re
import shutil
import unicodedata
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import count
from pathlib import Path

from rhapsody_dataset.utils.errors import RhapsodyError, SetupError

MANIFEST = ".rhapsody.json"
"""In a folder of our output: the hashes of the files that we wrote. Only those are ever replaced unasked."""

_SCRATCH = re.compile(r"\.rhapsody-[0-9a-f]{32}")


def whole_text(text: str) -> str:
    """Replace the halves of emoji that JSON can spell, and that no file or terminal takes."""
    return text.encode(errors="replace").decode()


def folded(name: str) -> str:
    """Return what two typings of one name share, whatever their case, spaces and way of storing accents."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def lasting_name(name: str) -> str:
    """Return a model's name so that it means the same from anywhere: a folder in full, and a Hub name as it is."""
    return str(Path(name).resolve()) if Path(name).is_dir() else name


@contextmanager
def staged(destination: Path) -> Iterator[Path]:
    """Give a path to write a file or a folder at, and move it to `destination` if the block succeeds."""
    with scratch_folder(destination.parent) as scratch:
        yield scratch / destination.name
        (scratch / destination.name).replace(destination)


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """Give a hidden, empty folder in `parent`. It is deleted after the block or, after a kill, by the next run there.

    Raises:
        SetupError: If the disk fills up meanwhile, whichever library was writing.
    """
    scratch = parent / f".rhapsody-{uuid.uuid4().hex}"
    try:
        parent.mkdir(parents=True, exist_ok=True)
        _clear_leftovers_once(parent.absolute())
        # The lock outlasts the folder at both ends, so a folder whose lock is free was left by a kill.
        with sole_writer(_lock_of(scratch), f"{scratch} is in use."):
            try:
                scratch.mkdir()
                yield scratch
            finally:
                shutil.rmtree(scratch, ignore_errors=True)
    except Exception as error:
        # Libraries in Rust and C++ give the system's message, but no errno.
        if any(os.strerror(code) in str(error) for code in (errno.ENOSPC, errno.EDQUOT)):
            raise SetupError(f"No space is left on the disk that holds {parent}. Free some, and run again.") from None
        raise


def clear_leftovers(folder: Path) -> None:
    """Delete the scratch folders that killed runs left in a folder. Those of live runs stay."""
    for scratch in folder.glob(".rhapsody-*"):
        if _SCRATCH.fullmatch(scratch.name):
            with suppress(RhapsodyError, OSError), sole_writer(_lock_of(scratch), f"{scratch} is in use."):
                shutil.rmtree(scratch)


# A folder of the cache may hold 100,000 entries, too many to list at every write.
_clear_leftovers_once = cache(clear_leftovers)


def _lock_of(scratch: Path) -> Path:
    return scratch.with_name(f"{scratch.name}.lock")


@contextmanager
def sole_writer(lock_file: Path, refusal: str) -> Iterator[None]:
    """Hold a lock that a kill releases, or raise RhapsodyError with `refusal` at once if another run has it."""
    import filelock

    lock = filelock.FileLock(lock_file, timeout=0)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise RhapsodyError(refusal) from None
    try:
        yield
    finally:
        # filelock does not count a lock on a deleted file. Windows refuses here, and deletes it on release.
        with suppress(OSError):
            lock_file.unlink()
        lock.release()


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 atomically."""
    with staged(path) as draft:
        draft.write_bytes(text.encode())


def relative_path(path: Path, folder: Path) -> str:
    """Return the way from a folder to a file, with forward slashes. Only one on another drive is absolute."""
    try:
        return Path(os.path.relpath(path.parent.resolve() / path.name, folder.resolve())).as_posix()
    except ValueError:
        return path.absolute().as_posix()


def gives_place_away(path: Path, folder: Path) -> bool:
    """Whether the way from a folder to a file would spell out where the file lies, such as in whose home.

    That is so if the way leads through the root, or through a folder above the user's home.
    """
    path, folder = path.parent.resolve() / path.name, folder.resolve()
    shared = next((parent for parent in (folder, *folder.parents) if path.is_relative_to(parent)), None)
    return shared is None or shared == shared.parent or shared in Path.home().resolve().parents


def slug(text: str, length: int = 48) -> str:
    """Return a file name that is safe on every system, from other people's text."""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFC", re.sub("['’]", "", text)).lower())
    return "-".join(words).encode()[:length].decode(errors="ignore").strip("-")


def numbered_names(stem: str) -> Iterator[str]:
    """Yield a name, and then NAME-2, NAME-3 and so on, for a caller that takes the first free one."""
    yield stem
    yield from (f"{stem}-{copy}" for copy in count(2))
