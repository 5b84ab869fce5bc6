"""Making the model and the processor that a config describes."""

import inspect
from dataclasses import fields
from typing import Any

from rhapsody_dataset import RhapsodyError
from rhapsody_model.models.configuration_compact import CompactHighlightConfig
from rhapsody_model.models.modeling_compact import CompactForSegmentHighlight
from rhapsody_model.models.processing_compact import CompactHighlightProcessor
from rhapsody_model.models.processing_rows import RowProcessor
from rhapsody_model.training.recipe import Recipe, check_keys


def new_model(recipe: Recipe) -> tuple[Any, RowProcessor]:
    if recipe.kind != "compact":
        raise RhapsodyError(f"The config's kind should be compact, not {recipe.kind!r}.")
    _check_sections(recipe, CompactHighlightConfig, CompactHighlightProcessor)
    config = CompactHighlightConfig(**recipe.model)
    processor = CompactHighlightProcessor(**{**recipe.processor, "term_buckets": config.term_buckets})
    return CompactForSegmentHighlight(config), processor


def _check_sections(recipe: Recipe, config_class: Any, processor_class: Any) -> None:
    check_keys(recipe.model, [entry.name for entry in fields(config_class)], "The config's model section")
    check_keys(recipe.processor, inspect.signature(processor_class).parameters, "The config's processor section")
