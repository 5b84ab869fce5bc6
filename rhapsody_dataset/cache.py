"""Costly results, kept outside the user's folders and named by everything that they depend on."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

import platformdirs

from rhapsody_dataset.files import write_text


def cache_path(kind: str, *inputs: object) -> Path:
    """Return the place for the result that these JSON-serializable inputs determine."""
    root = Path(os.environ.get("RHAPSODY_CACHE") or platformdirs.user_cache_dir("rhapsody"))
    return root / kind / key(inputs)


def key(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def content_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def load(path: Path) -> Any:
    """Return a stored value, or None where it is absent or damaged and must be computed again."""
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return None


def store(path: Path, value: object) -> None:
    write_text(path, json.dumps(value))
