"""Settings of the paper's model: a Llama's own, and those of the head and the adapter."""

from typing import Any

from transformers import LlamaConfig

from .checkpoints import FORMAT, check_format


class LlamaHighlightConfig(LlamaConfig):
    model_type = "rhapsody_llama"

    format_version: int = FORMAT
    base_model: str | None = None
    base_revision: str | None = None
    base_quantization: dict[str, Any] | None = None
    """Arguments of `BitsAndBytesConfig`. An adapter is only right over the base as it was quantized in training."""
    lora: dict[str, Any] | None = None
    """Arguments of `LoraConfig`, or None for a model that holds all its weights."""
    segment_token_id: int = 128002
    segment_token_added: bool = False
    """The base has no embedding for the token, so the model learns and stores one."""
    audio_feature: str | None = None
    audio_size: int = 0
    audio_dropout: float = 0.1
    threshold: float = 0.3
    max_predictions: int = 20

    def __post_init__(self, **kwargs: Any) -> None:
        check_format(self.format_version)
        if self.audio_feature not in (None, "dva", "hubert") or bool(self.audio_feature) != bool(self.audio_size):
            raise ValueError("Set audio_feature to dva or hubert together with its audio_size, or leave out both.")
        super().__post_init__(**kwargs)


LlamaHighlightConfig.register_for_auto_class()
