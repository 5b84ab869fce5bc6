"""python training/ship.py RUN: make a trained compact model the one that ships in the wheel."""

import json
import shutil
import sys
from pathlib import Path

from rhapsody_model import DEFAULT_MODEL


def ship(run: Path) -> None:
    for name in ("model.safetensors", "training.json"):
        shutil.copyfile(run / name, Path(DEFAULT_MODEL, name))
    for name in ("config.json", "processor_config.json"):
        settings = json.loads((run / name).read_text(encoding="utf-8"))
        del settings["auto_map"]  # inside the package, the code is not beside the weights
        Path(DEFAULT_MODEL, name).write_text(json.dumps(settings, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    ship(Path(sys.argv[1]))
