"""The local writer's weights: the base model and the shipped adapter, merged once into 8-bit CTranslate2.

`python -m` of this module does the merging, so that torch's copies of the weights end with that process.
"""

import json
import logging
import math
import shutil
import sys
from pathlib import Path
from typing import Any

from rhapsody_dataset.utils import cache
from rhapsody_dataset.utils.errors import SetupError
from rhapsody_dataset.utils.files import staged
from rhapsody_dataset.utils.hub import PINNED_REVISIONS, load_from_hub
from rhapsody_dataset.utils.processes import run_child

logger = logging.getLogger(__name__)

ADAPTER = Path(__file__).with_name("adapter")
TOKENIZER = "tokenizer.json"

_ADAPTER_WEIGHTS = "adapter_model.safetensors"
_WANTED = ["config.json", "model.safetensors", "tokenizer*.json", "special_tokens_map.json"]


def base_model(adapter: Path) -> str:
    """Return the Hub name, or the folder, of the model that an adapter was trained on."""
    return str(_config(adapter)["base_model_name_or_path"])


def merged_folder(adapter: Path) -> Path:
    """Return where the merged model is, or will be. Its name stands for the weights."""
    name = base_model(adapter)
    weights = cache.content_hash(adapter / _ADAPTER_WEIGHTS)
    return cache.cache_path("writer", cache.model_state(name), PINNED_REVISIONS.get(name), weights)


def merge(adapter: Path) -> None:
    """Download the base model if need be, and make `merged_folder` anew.

    Raises:
        SetupError: If the base model cannot be had or converted.
    """
    from huggingface_hub import snapshot_download

    name, folder = base_model(adapter), merged_folder(adapter)
    logger.info("Preparing the writer from %s. This happens once.", name)
    base = name if Path(name).is_dir() else load_from_hub(snapshot_download, name, "writer", allow_patterns=_WANTED)
    with staged(folder) as draft:
        result = run_child([sys.executable, "-m", __name__, str(base), str(adapter), str(draft)])
        if result.returncode:
            cause = result.stderr.strip().rpartition("\n")[2] or f"its process ended with status {result.returncode}"
            raise SetupError(f"The writer {name} could not be prepared: {cause}")
        shutil.rmtree(folder, ignore_errors=True)


def _config(adapter: Path) -> dict[str, Any]:
    return dict(json.loads((adapter / "adapter_config.json").read_bytes()))


def _convert(base: Path, adapter: Path, destination: Path) -> None:
    import torch
    from ctranslate2.converters import TransformersConverter
    from safetensors.torch import load_file

    config, lora = _config(adapter), load_file(adapter / _ADAPTER_WEIGHTS)
    scale = config["lora_alpha"] / (math.sqrt(config["r"]) if config.get("use_rslora") else config["r"])

    class Merging(TransformersConverter):
        def load_model(self, *arguments: Any, **options: Any) -> Any:
            model = super().load_model(*arguments, **options)
            for name, module in model.named_modules():
                down, up = (lora.get(f"base_model.model.{name}.lora_{part}.weight") for part in "AB")
                if down is not None and up is not None:
                    module.weight += scale * up.float() @ down.float()
            return model

    with torch.no_grad():
        Merging(str(base), copy_files=[TOKENIZER], load_as_float16=True).convert(str(destination), quantization="int8")


if __name__ == "__main__":
    _convert(*map(Path, sys.argv[1:]))
