"""A training config file."""

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import yaml

from rhapsody_dataset import RhapsodyError
from rhapsody_dataset.files import read_text


@dataclass(frozen=True)
class Recipe:
    """The keys of a config. docs/training.md describes each."""

    kind: str
    output_dir: str
    dataset: str = "rhapsody"
    train_split: str = "train"
    tune_threshold: bool = False
    merge: bool = False
    model: dict[str, Any] = field(default_factory=dict)
    processor: dict[str, Any] = field(default_factory=dict)
    training: dict[str, Any] = field(default_factory=dict)
    card: dict[str, Any] = field(default_factory=dict)


def read_recipe(path: Path, overrides: Mapping[str, Any]) -> Recipe:
    """Read a config. An override's key may reach into a section, as "training.max_steps"."""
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


def check_keys(values: Iterable[str], known: Iterable[str], where: str) -> None:
    """Refuse a misspelt setting, which would otherwise leave its default in force without a word."""
    known = list(known)
    for key in values:
        if key not in known:
            guess = difflib.get_close_matches(str(key), known, 1)
            raise RhapsodyError(f"{where} has an unknown key {key!r}.{f' Did you mean {guess[0]}?' if guess else ''}")
