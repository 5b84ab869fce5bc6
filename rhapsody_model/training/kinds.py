"""Making the model and the processor that a config describes, for either `kind`: compact or llama."""

import logging
from functools import partial
from typing import Any

from transformers import AutoTokenizer

from rhapsody_dataset import RhapsodyError
from rhapsody_dataset.features.audio_features import DEFAULT_MODELS
from rhapsody_dataset.rows import Row
from rhapsody_dataset.utils.errors import cause_of
from rhapsody_dataset.utils.files import lasting_name
from rhapsody_dataset.utils.hub import load_from_hub
from rhapsody_model.loading import load_model
from rhapsody_model.models.configuration_compact import CompactHighlightConfig
from rhapsody_model.models.modeling_compact import CompactForSegmentHighlight
from rhapsody_model.models.modeling_llama import LlamaForSegmentHighlight
from rhapsody_model.models.processing_compact import CompactHighlightProcessor
from rhapsody_model.models.processing_llama import LlamaHighlightProcessor
from rhapsody_model.models.processing_rows import RowProcessor
from rhapsody_model.public_names import audio_model_name, without_local_paths
from rhapsody_model.training.recipe import Recipe

logger = logging.getLogger(__name__)

SAMPLE_COLUMNS = ("segment_summaries", "summary_model", "summary_prompt", "audio_model")
"""What `new_model` reads of its sample, beside the audio features that the config names."""


def new_model(recipe: Recipe, sample: Row | None = None) -> tuple[Any, RowProcessor]:
    """Return the model to train, and its processor.

    Args:
        recipe: The config.
        sample: A training row. It shows which texts the dataset has, and what made its inputs.
    """
    try:
        return _compact(recipe) if recipe.kind == "compact" else _llama(recipe, sample or {})
    except (ValueError, TypeError) as error:
        raise RhapsodyError(f"The model could not be set up: {cause_of(error)}") from None


def _compact(recipe: Recipe) -> tuple[Any, RowProcessor]:
    if recipe.start_from:
        model, processor = load_model(recipe.start_from)
        if not isinstance(model, CompactForSegmentHighlight):
            raise ValueError(f"start_from takes a compact model, which {recipe.start_from} is not.")
        return model, processor
    processor_settings = dict(recipe.processor)
    if "encoder" in processor_settings:
        processor_settings["encoder"] = lasting_name(processor_settings["encoder"])
    if "term_buckets" in recipe.model:
        processor_settings.setdefault("term_buckets", recipe.model["term_buckets"])
    processor = CompactHighlightProcessor(**processor_settings)
    config = CompactHighlightConfig(**{"term_buckets": processor.term_buckets, **recipe.model})
    if config.term_buckets != processor.term_buckets:
        raise ValueError("model.term_buckets and processor.term_buckets differ. Set one of them.")
    return CompactForSegmentHighlight(config), processor


def _llama(recipe: Recipe, sample: Row) -> tuple[Any, RowProcessor]:
    if not recipe.model.get("base_model"):
        raise ValueError("the config's model section needs base_model.")
    if recipe.model.get("base_quantization") and not recipe.model.get("lora"):
        raise ValueError("quantized weights cannot be trained. Set model.lora, or leave out model.base_quantization.")
    processor_settings = {**_input_settings(recipe, sample), **recipe.processor}
    return load_from_hub(
        partial(_llama_over, model_settings=recipe.model, processor_settings=processor_settings),
        lasting_name(recipe.model["base_model"]),
        "base model",
        revision=recipe.model.get("base_revision"),
    )


def _llama_over(
    base: str,
    *,
    model_settings: dict[str, Any],
    processor_settings: dict[str, Any],
    revision: str | None,
    local_files_only: bool,
) -> tuple[Any, RowProcessor]:
    access = {"revision": revision, "local_files_only": local_files_only}
    model = LlamaForSegmentHighlight.from_base(base, **{"dtype": "float32", **model_settings}, **access)
    tokenizer = AutoTokenizer.from_pretrained(base, **{**access, "revision": model.config.base_revision})
    processor = LlamaHighlightProcessor(tokenizer, **processor_settings)
    positions = getattr(model.config.text_config, "max_position_embeddings", None) or processor.max_length
    if processor.max_length > positions:
        if processor_settings.get("max_length"):
            raise ValueError(f"processor.max_length is over the {positions} tokens that it can read.")
        processor.max_length = positions
    return model, processor


def _input_settings(recipe: Recipe, sample: Row) -> dict[str, Any]:
    """Return the processor's arguments that follow from the dataset."""
    has_summaries = bool(sample.get("segment_summaries"))
    column = recipe.processor.get("text_column", "segment_summaries" if has_summaries else "segment_texts")
    logger.info("The model reads %s.", column)
    settings = {"text_column": column}
    if column == "segment_summaries":
        settings["summary_model"] = without_local_paths(sample.get("summary_model"))
        settings["summary_prompt"] = sample.get("summary_prompt")
    if feature := recipe.model.get("audio_feature"):
        if sample.get(feature) is None:
            raise ValueError(f"the dataset has no {feature} features. Build it with --audio-features {feature}.")
        width = len(sample[feature][0])
        if width != recipe.model.get("audio_size"):
            raise ValueError(f"the dataset's {feature} features are {width} wide: set model.audio_size to that.")
        audio_model = audio_model_name(sample.get("audio_model") or DEFAULT_MODELS[feature])
        settings |= {"audio_feature": feature, "audio_model": audio_model}
    return settings
