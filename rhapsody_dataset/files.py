"""Reading users' text files, and writing so that an interruption never leaves half a result."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import charset_normalizer

from rhapsody_dataset.errors import RhapsodyError

MAX_TEXT_BYTES = 200_000_000
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]


def read_text(path: Path) -> str:
    """Read a file saved as UTF-8, UTF-16 or Windows-1252."""
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise RhapsodyError(f"{path} is over the limit of {MAX_TEXT_BYTES // 10**6} MB for a text file.")
    match = charset_normalizer.from_bytes(
        path.read_bytes(), cp_isolation=_ENCODINGS, threshold=1.0, preemptive_behaviour=False
    ).best()
    if match is None:
        raise RhapsodyError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return str(match)


@contextmanager
def staged(destination: Path) -> Iterator[Path]:
    """Give a path to write a file or a folder at, and move it to `destination` if the block succeeds."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    holder = destination.parent / f".rhapsody-{uuid.uuid4().hex}"
    holder.mkdir()
    try:
        yield holder / destination.name
        (holder / destination.name).replace(destination)
    finally:
        shutil.rmtree(holder, ignore_errors=True)


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 atomically."""
    with staged(path) as draft:
        draft.write_bytes(text.encode())


def write_results(files: dict[Path, str], *, overwrite: bool = False) -> None:
    """Write every file, or none if one would replace something different: it may be the user's own work."""
    for path, text in files.items():
        if not overwrite and path.exists() and path.read_bytes() != text.encode():
            raise RhapsodyError(f"{path} exists with other content. Choose another --out, or pass --overwrite.")
    for path, text in files.items():
        write_text(path, text)
