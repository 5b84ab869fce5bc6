"""From rows to scores. Importing this registers our Auto classes and the `podcast-highlights` pipeline."""

from transformers import AutoConfig, AutoModel, AutoProcessor
from transformers.pipelines import PIPELINE_REGISTRY

from rhapsody_model.loading import DEFAULT_MODEL
from rhapsody_model.models.configuration_compact import CompactHighlightConfig
from rhapsody_model.models.modeling_compact import CompactForSegmentHighlight
from rhapsody_model.models.processing_compact import CompactHighlightProcessor
from rhapsody_model.pipeline import PodcastHighlightsPipeline

__all__ = [
    "DEFAULT_MODEL",
    "CompactForSegmentHighlight",
    "CompactHighlightConfig",
    "CompactHighlightProcessor",
    "PodcastHighlightsPipeline",
]

AutoConfig.register(CompactHighlightConfig.model_type, CompactHighlightConfig)
AutoModel.register(CompactHighlightConfig, CompactForSegmentHighlight)
AutoProcessor.register(CompactHighlightConfig, CompactHighlightProcessor)
PIPELINE_REGISTRY.register_pipeline(
    "podcast-highlights", PodcastHighlightsPipeline, pt_model=AutoModel, default={"model": (DEFAULT_MODEL, None)}
)
