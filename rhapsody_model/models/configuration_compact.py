"""Settings of the compact model."""

from typing import Any

from transformers import PreTrainedConfig

from .checkpoints import FORMAT, check_format


class CompactHighlightConfig(PreTrainedConfig):
    model_type = "rhapsody_compact"

    format_version: int = FORMAT
    embedding_size: int = 384
    term_buckets: int = 2**18
    members: int = 4
    """Small networks that are trained side by side and averaged."""
    hidden_size: int = 32
    dilations: list[int] | tuple[int, ...] = (1, 2, 4, 8)
    embedding_scale: float = 2.2
    embedding_dropout: float = 0.5
    kind_scale: float = 10.0
    """How sharply episodes are sorted into two kinds by their manner."""
    dropout: float = 0.2
    chapter_dropout: float = 0.5
    """How often training hides an episode's chapters, since most users' files have none."""
    peak_weight: float = 0.3
    """The share of the target that is the graph's values. The rest is their ranks."""
    threshold: float = 0.0
    max_predictions: int = 5

    def __post_init__(self, **kwargs: Any) -> None:
        check_format(self.format_version)
        super().__post_init__(**kwargs)


CompactHighlightConfig.register_for_auto_class()
