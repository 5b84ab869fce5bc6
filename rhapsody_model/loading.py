"""Opening a checkpoint with this package's own classes. The code beside a checkpoint is never run."""

from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from transformers import PreTrainedConfig
from transformers.utils.logging import disable_progress_bar

from rhapsody_dataset import RhapsodyError
from rhapsody_model.models.modeling_compact import CompactForSegmentHighlight
from rhapsody_model.models.processing_compact import CompactHighlightProcessor
from rhapsody_model.models.processing_rows import RowProcessor
from rhapsody_model.pipeline import PodcastHighlightsPipeline

DEFAULT_MODEL = str(Path(__file__).parent / "pretrained")
"""The folder of the compact model that ships with the package."""

_CLASSES: dict[str, tuple[Any, Any]] = {"rhapsody_compact": (CompactForSegmentHighlight, CompactHighlightProcessor)}


def load_model(name: str | None = None) -> tuple[Any, RowProcessor]:
    """Return the model and the processor in a folder or on the Hub, or the shipped ones."""
    name = name or DEFAULT_MODEL
    try:
        kind = PreTrainedConfig.get_config_dict(name)[0].get("model_type")
        if kind not in _CLASSES:
            raise RhapsodyError(f"{name} is not a Rhapsody model: its config.json is missing or of another kind.")
        model_class, processor_class = _CLASSES[kind]
        return model_class.from_pretrained(name), processor_class.from_pretrained(name)
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise RhapsodyError(f"The model {name} could not be loaded: {cause}") from None


def load_pipeline(name: str | None = None, **settings: Any) -> PodcastHighlightsPipeline:
    disable_progress_bar()
    model, processor = load_model(name)
    # The compact model scores an hour in milliseconds: a GPU would take longer to wake.
    device = {"device": "cpu"} if isinstance(model, CompactForSegmentHighlight) else {}
    return PodcastHighlightsPipeline(model=model, processor=processor, **device, **settings)
