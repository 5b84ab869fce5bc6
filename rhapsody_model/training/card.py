"""The card that training writes beside a model, and the benchmark results that publishing adds to it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from huggingface_hub import EvalResult, ModelCard, ModelCardData

from rhapsody_dataset import RhapsodyError
from rhapsody_dataset.features.audio_features import DEFAULT_MODELS
from rhapsody_dataset.utils.errors import cause_of
from rhapsody_dataset.utils.markdown import table
from rhapsody_model.models.sentence_encoder import DEFAULT_ENCODER
from rhapsody_model.public_names import without_local_paths
from rhapsody_model.training.comparison import verdict

_METADATA = {
    "library_name": "transformers",
    "language": ["en"],
    "license": "other",
    "tags": ["podcasts", "highlight-detection"],
}
_BENCHMARK = "\n## Benchmark\n"


def card_data(metadata: Mapping[str, Any]) -> ModelCardData:
    """Return a card's metadata: ours, with a config's `card` section over it."""
    try:
        return ModelCardData(**{**_METADATA, **metadata})
    except (ValueError, TypeError) as error:
        raise RhapsodyError(f"The config's card section is not usable: {cause_of(error)}") from None


def model_card(record: dict[str, Any], config: Any, processor: Any) -> str:
    """Return the README.md of a trained model, from its `training.json`, its config and its processor."""
    recipe = record["config"]
    base_model = getattr(config, "base_model", None) or ""
    card = ModelCard.from_template(
        card_data(recipe["card"]),
        template_str=Path(__file__).with_name("card_template.md").read_text(encoding="utf-8"),
        record=record,
        recipe=recipe,
        config=config,
        processor=processor,
        encoder=without_local_paths(getattr(processor, "encoder", None)),
        verdict=verdict(record.get("comparison")),
        is_default_encoder=getattr(processor, "encoder", None) == DEFAULT_ENCODER,
        is_llama_3_2="llama-3.2" in base_model.lower(),
        reads_emotion_model=getattr(processor, "audio_model", None) == DEFAULT_MODELS["dva"],
    )
    return str(card)


def with_results(text: str, results: dict[str, Any], systems: Sequence[dict[str, Any]]) -> str:
    """Put a model's benchmark results into its card, as a table and as `model-index`.

    Args:
        text: The card. Any results that it holds are replaced.
        results: A benchmark's results.json.
        systems: The entries of its `systems` that measured this model, such as with chapters and without.
    """
    card = ModelCard(text)
    card.data["model_name"] = min((system["system"] for system in systems), key=len)
    card.data["eval_results"] = [
        EvalResult(
            task_type="podcast-highlights",
            dataset_type=results["dataset"],
            dataset_name=results["dataset"],
            dataset_split=results["split"],
            dataset_args={"folds": list(results["folds"])} if results.get("folds") else None,
            metric_type=name,
            metric_name=f"{name}, chapters {system['chapters']}" if "chapters" in system else None,
            metric_value=round(measure["mean"], 4),
        )
        for system in systems
        for name, measure in system["measures"].items()
    ]
    rows = [
        [name, *("{mean:.3f} ({low:.3f} to {high:.3f})".format(**system["measures"][name]) for system in systems)]
        for name in systems[0]["measures"]
    ]
    headings = [f"Chapters {system['chapters']}" if "chapters" in system else "Mean" for system in systems]
    figures = table(["Measure", *headings], rows)
    card.text = f"{card.text.partition(_BENCHMARK)[0]}{_BENCHMARK}\n{_scope(results, systems)}\n\n{figures}\n"
    return str(card)


def _scope(results: dict[str, Any], systems: Sequence[dict[str, Any]]) -> str:
    """Say which episodes were measured, and what the model was given."""
    place = f"the {results['split']} split of `{results['dataset']}`"
    if results.get("folds"):
        place += f", folds {' and '.join(map(str, results['folds']))}"
    counted = "episodes, with or without labels" if results.get("include_unlabelled") else "episodes with labels"
    lines = [f"From `rhapsody benchmark`, on {place}: {systems[0]['episodes']} {counted}."]
    if results.get("include_unlabelled"):
        lines.append("One without labels scores 1 for no guess, and otherwise 0.")
    for system in systems:
        if system.get("chapters") == "given":
            lines.append(f"The creator's chapters could be given for {system['episodes_with_chapters']} episodes.")
            break
    return "\n".join([*lines, "Brackets hold 95% intervals."])
