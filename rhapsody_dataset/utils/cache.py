"""Costly results, kept outside the user's folders and named by everything that they depend on."""

import hashlib
import json
import os
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from rhapsody_dataset.utils.files import staged, write_text

# A smaller file is quick to hash, and can be rewritten within one tick of the file system's clock.
_MIN_REMEMBERED_BYTES = 10_000_000


def cache_root() -> Path:
    """Return the folder of the cache. All of it is safe to delete."""
    return Path(os.environ.get("RHAPSODY_CACHE") or platformdirs.user_cache_dir("rhapsody"))


def cache_path(section: str, *inputs: object) -> Path:
    """Return the place for the result that these JSON-serializable inputs determine."""
    return cache_root() / section / key(inputs)


def key(value: object) -> str:
    """Return 32 hexadecimal digits that stand for a JSON-serializable value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def model_state(name: str) -> object:
    """Return what a key should hold for a model: its Hub name, or a folder's place and state."""
    if not Path(name).is_dir():
        return name
    files = sorted(path for path in Path(name).iterdir() if path.is_file())
    return [str(Path(name).resolve()), [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files]]


def file_state(path: Path) -> tuple[int, ...]:
    """Return what changes whenever a file does."""
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def content_hash(path: Path) -> str:
    """Return the SHA-256 of a file. A large one is read once in a run, for as long as it stays unchanged."""
    if path.stat().st_size < _MIN_REMEMBERED_BYTES:
        return _sha256(path)
    return _remembered_sha256(path.resolve(), file_state(path))


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@lru_cache(maxsize=256)
def _remembered_sha256(path: Path, _status: tuple[int, ...]) -> str:
    return _sha256(path)


def load(path: Path) -> Any:
    """Return a stored value, or None where it is absent or damaged and must be computed again."""
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError, RecursionError):
        return None


def store(path: Path, value: object) -> None:
    """Write a value as JSON, whole or not at all."""
    write_text(path, json.dumps(value))


def store_arrays(path: Path, arrays: dict[str, np.ndarray]) -> None:
    """Write named arrays as safetensors, whole or not at all."""
    with staged(path) as draft:
        save_file({name: np.ascontiguousarray(array) for name, array in arrays.items()}, draft)


def cached_arrays(path: Path, compute: Callable[[], dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    """Return the named arrays stored at `path`, computing and storing them if they are absent or damaged."""
    try:
        return load_file(path)
    except (FileNotFoundError, SafetensorError):
        store_arrays(path, compute())
        return load_file(path)
