"""A training config file."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import yaml

from rhapsody_dataset import RhapsodyError
from rhapsody_dataset.files import check_keys, read_text


@dataclass(frozen=True)
class Recipe:
    """The keys of a config. docs/training.md describes each."""

    kind: str
    output_dir: str
    dataset: str = "rhapsody"
    start_from: str = ""
    train_split: str = "train"
    tune_threshold: bool = False
    merge: bool = False
    model: dict[str, Any] = field(default_factory=dict)
    processor: dict[str, Any] = field(default_factory=dict)
    training: dict[str, Any] = field(default_factory=dict)
    card: dict[str, Any] = field(default_factory=dict)


def read_recipe(path: Path, overrides: Mapping[str, Any]) -> Recipe:
    """Read a config, or the packaged one named "tune". An override's key may be like "training.max_steps"."""
    if str(path) == "tune" and not path.is_file():
        path = Path(__file__).with_name("tune.yaml")
    try:
        values = yaml.safe_load(read_text(path))
    except yaml.YAMLError as error:
        raise RhapsodyError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(values, dict):
        raise RhapsodyError(f"{path} is not a training config: it should hold keys such as kind and output_dir.")
    for key, value in overrides.items():
        section, _, name = key.partition(".")
        values[section] = {**(values.get(section) or {}), name: value} if name else value
    values = {key: value for key, value in values.items() if value is not None}
    check_keys(values, [entry.name for entry in fields(Recipe)], str(path))
    for entry in fields(Recipe):
        expected = getattr(entry.type, "__origin__", entry.type)
        if entry.name in ("kind", "output_dir") and entry.name not in values:
            raise RhapsodyError(f"{path} lacks the key {entry.name}.")
        if entry.name in values and expected in (str, bool, dict) and not isinstance(values[entry.name], expected):
            raise RhapsodyError(f"{path}: {entry.name} should be a {expected.__name__}, not {values[entry.name]!r}.")
    values.update({key: _with_numbers(value) for key, value in values.items() if isinstance(value, dict)})
    return Recipe(**values)


def _with_numbers(section: dict[str, Any]) -> dict[str, Any]:
    """YAML 1.1 reads 3e-4 as text."""

    def number(value: Any) -> Any:
        is_exponent = isinstance(value, str) and value.lower().replace("e-", "", 1).replace(".", "", 1).isdigit()
        return float(value) if is_exponent and "e" in value.lower() else value

    return {key: number(value) for key, value in section.items()}
