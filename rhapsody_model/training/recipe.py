"""A training config file."""

import inspect
import os
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter, model_validator
from transformers import LlamaConfig, TrainingArguments

from rhapsody_dataset import RhapsodyError
from rhapsody_dataset.utils.documents import errors_naming, parse_yaml
from rhapsody_dataset.utils.text_files import MAX_SMALL_BYTES, read_text
from rhapsody_dataset.utils.validation import known_keys, validated
from rhapsody_model.loading import CLASSES
from rhapsody_model.models.migration import RENAMED_SETTINGS

AUTO = "auto"
"""As `training.bf16`: use bfloat16 where the hardware computes in it."""

_CONFIG_DIR = "$CONFIG_DIR"
_PATH_KEYS = ("dataset", "output_dir", "start_from")
_SCALARS = {bool, int, float, str, NoneType}
_SCALAR_RULES = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)


class Recipe(BaseModel):
    """The keys of a config. docs/training.md describes each."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    kind: Literal["compact", "llama"]
    output_dir: str = Field(min_length=1)
    dataset: str = "rhapsody"
    start_from: str = ""
    train_split: str = "train"
    recut: float = Field(default=0.0, ge=0, lt=1)
    episodes_per_step: int = Field(default=0, ge=0)
    tune_threshold: bool = False
    merge: bool = False
    model: dict[str, Any] = {}
    processor: dict[str, Any] = {}
    training: dict[str, Any] = {}
    card: dict[str, Any] = {}

    @model_validator(mode="after")
    def _check_combinations(self) -> Self:
        if self.kind != "compact" and (self.recut or self.start_from):
            raise ValueError("has recut or start_from, which are for the compact model")
        if self.start_from and (self.model or self.processor):
            raise ValueError("has start_from, which brings its own model and processor sections. Leave those out")
        return self


_RECIPE: TypeAdapter[Recipe] = TypeAdapter(Annotated[Recipe, BeforeValidator(known_keys(Recipe.model_fields))])


def read_recipe(path: Path, overrides: Mapping[str, Any]) -> Recipe:
    """Read a config, or the packaged one named "tune".

    Args:
        path: A YAML file. In its paths, $CONFIG_DIR stands for its own folder.
        overrides: Values in place of the file's, by keys such as "dataset" or "training.max_steps".

    Raises:
        RhapsodyError: One line that names the first key that is unknown, missing or of the wrong type.
    """
    if str(path) == "tune" and not path.is_file():
        path = Path(__file__).with_name("tune.yaml")
    with errors_naming(path):
        values = parse_yaml(read_text(path, MAX_SMALL_BYTES))
    if not isinstance(values, dict):
        raise RhapsodyError(f"{path} is not a training config: it should hold keys such as kind and output_dir.")
    for key, value in overrides.items():
        _override(values, key, value, path)
    for key in _PATH_KEYS:
        if isinstance(values.get(key), str) and values[key].startswith(_CONFIG_DIR):
            values[key] = os.path.normpath(values[key].replace(_CONFIG_DIR, str(path.resolve().parent), 1))
    given = {key: value for key, value in values.items() if value is not None or key not in Recipe.model_fields}
    recipe = validated(_RECIPE, given, path)
    sections = {
        section: _checked_section(getattr(recipe, section), types, section, path)
        for section, types in _section_types(recipe.kind).items()
    }
    return recipe.model_copy(update=sections)


def _override(values: dict[str, Any], key: str, value: Any, path: Path) -> None:
    section, _, name = key.partition(".")
    if not name:
        values[key] = value
        return
    earlier = values.get(section) or {}
    if not isinstance(earlier, dict):
        raise RhapsodyError(f"{path}: {section} has no keys under it, so {key} cannot be set.")
    values[section] = {**earlier, name: value}


def _section_types(kind: str) -> dict[str, dict[str, Any]]:
    """Return the keys that each section takes, with their types, from the classes that the section is passed to."""
    model_class, processor_class = CLASSES[f"rhapsody_{kind}"]
    model = {entry.name: entry.type for entry in fields(model_class.config_class)}
    if kind == "llama":  # a backbone's own settings may stand beside ours
        model = {entry.name: entry.type for entry in fields(LlamaConfig)} | model
    # The config takes the names that are in stored checkpoints, and so in their training.json.
    model |= {old: model[new] for old, new in RENAMED_SETTINGS.items() if new in model}
    parameters = inspect.signature(processor_class).parameters
    training = {entry.name: entry.type for entry in fields(TrainingArguments) if entry.name != "output_dir"}
    return {
        "model": model,
        "processor": {name: parameter.annotation for name, parameter in parameters.items()},
        "training": {**training, "term_learning_rate": float},
    }


def _checked_section(values: dict[str, Any], types: dict[str, Any], section: str, path: Path) -> dict[str, Any]:
    """Give each plain value its declared type: YAML 1.1 reads 3e-4 as text. The rest are for their class to judge."""

    def read(key: str, value: Any, kind: Any) -> Any:
        return validated(TypeAdapter(dict[str, kind], config=_SCALAR_RULES), {key: value}, path)[key]

    read(section, values, Annotated[Any, BeforeValidator(known_keys(types))])
    checked = dict(values)
    for key, value in values.items():
        choices = get_args(types[key]) if isinstance(types[key], UnionType) else [types[key]]
        is_auto = key == "bf16" and value == AUTO
        if not is_auto and all(choice in _SCALARS for choice in choices):
            checked[key] = read(f"{section}.{key}", value, types[key])
    return checked
