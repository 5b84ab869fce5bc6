"""Whisper's weights in CTranslate2's form: found, downloaded or converted once."""

import errno
import json
import logging
import os
import shutil
import sys
from pathlib import Path

from rhapsody_dataset.utils import cache
from rhapsody_dataset.utils.errors import SetupError
from rhapsody_dataset.utils.files import staged
from rhapsody_dataset.utils.hub import load_from_hub
from rhapsody_dataset.utils.processes import run_child

logger = logging.getLogger(__name__)

_SIZES = ("tiny", "base", "small", "medium", "large")
# Names that Whisper's own package and faster-whisper take, and that OpenAI's repositories spell otherwise.
_ALIASES = {"large": "large-v3", "large-v1": "large", "turbo": "large-v3-turbo"}
_WANTED = ["*.json", "*.txt", "model.bin", "model.safetensors", "model-*.safetensors"]
_COPIED = ("tokenizer.json", "preprocessor_config.json")


def hub_name(name: str) -> str:
    """Return the repository for a short name such as "small" or "turbo". Any other name or folder stays as it is."""
    if "/" in name or Path(name).is_dir():
        return name
    size = _ALIASES.get(name, name)
    if size.startswith(_SIZES):
        return f"openai/whisper-{size}"
    from faster_whisper.utils import _MODELS

    return _MODELS.get(name, name)


def model_identity(name: str) -> object:
    """Return what a cache key holds for a model, whichever of its names was given."""
    return cache.model_state(hub_name(name))


def converted_model(name: str) -> Path:
    """Return a CTranslate2 folder for a short name, a Hub name, or a folder in that format or in transformers'."""
    converted = cache.cache_path("whisper", model_identity(name))
    if converted.is_dir():
        if _is_whole(converted):
            return converted
        shutil.rmtree(converted, ignore_errors=True)
    source = Path(name) if Path(name).is_dir() else _download(hub_name(name))
    if (source / "model.bin").is_file():
        return source
    logger.info("Converting %s. This happens once.", name)
    try:
        with staged(converted) as draft:
            _convert(name, source, draft)
    except OSError:
        if not converted.is_dir():  # else another run finished first
            raise
    return converted


def _is_whole(folder: Path) -> bool:
    """Whether a conversion can be loaded. That is tried once, and again whenever a file's size has changed."""
    sizes = {path.name: path.stat().st_size for path in folder.iterdir()}
    checked_sizes = folder.with_suffix(".json")
    if cache.load(checked_sizes) == sizes:
        return True
    import ctranslate2

    try:
        for name in _COPIED:  # faster-whisper would go on without these, on guesses
            json.loads((folder / name).read_bytes())
        ctranslate2.models.Whisper(str(folder), compute_type="int8")
    except (FileNotFoundError, ValueError, RuntimeError):
        return False
    cache.store(checked_sizes, sizes)
    return True


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download

    return Path(load_from_hub(snapshot_download, name, "speech model", allow_patterns=_WANTED))


def _convert(name: str, source: Path, destination: Path) -> None:
    # In a process of its own, so that torch and a second copy of the weights do not stay in our memory.
    command = [sys.executable, "-m", "ctranslate2.converters.transformers", "--quantization", "int8"]
    command += [f"--model={source.absolute()}", f"--output_dir={destination}", "--copy_files", *_COPIED]
    result = run_child(command)
    if result.returncode:
        cause = result.stderr.strip().rpartition("\n")[2]
        for number in (errno.ENOSPC, errno.EDQUOT):
            if f"[Errno {number}]" in cause:
                raise OSError(number, os.strerror(number), str(cache.cache_root()))
        raise SetupError(f"{name} is not a Whisper model that can be converted: {cause}")
