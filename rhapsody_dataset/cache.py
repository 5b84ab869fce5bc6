"""Costly results, kept outside the user's folders and named by everything that they depend on."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
from safetensors.numpy import save_file

from rhapsody_dataset.files import staged, write_text


def cache_root() -> Path:
    return Path(os.environ.get("RHAPSODY_CACHE") or platformdirs.user_cache_dir("rhapsody"))


def cache_path(kind: str, *inputs: object) -> Path:
    """Return the place for the result that these JSON-serializable inputs determine."""
    return cache_root() / kind / key(inputs)


def key(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def model_state(name: str) -> object:
    """Return what a key should hold for a model: its Hub name, or a folder's place and state."""
    if not Path(name).is_dir():
        return name
    files = sorted(path for path in Path(name).iterdir() if path.is_file())
    return [str(Path(name).resolve()), [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files]]


def content_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def load(path: Path) -> Any:
    """Return a stored value, or None where it is absent or damaged and must be computed again."""
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError, RecursionError):
        return None


def store(path: Path, value: object) -> None:
    write_text(path, json.dumps(value))


def store_arrays(path: Path, arrays: dict[str, np.ndarray]) -> None:
    with staged(path) as draft:
        save_file({name: np.ascontiguousarray(array) for name, array in arrays.items()}, draft)
