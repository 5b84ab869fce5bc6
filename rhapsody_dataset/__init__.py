"""From the outside world (media, transcripts, replay graphs) to episodes and dataset rows.

The entry points are imported when they are first used, so importing this package stays quick.
"""

import importlib
import os
from typing import TYPE_CHECKING, Any

from rhapsody_dataset.episode import DOUBTFUL, Chapter, Episode, Sentence, Word
from rhapsody_dataset.utils.errors import RhapsodyError

if TYPE_CHECKING:
    from rhapsody_dataset.building.builder import RhapsodyBuilder
    from rhapsody_dataset.building.folder import BuildReport, build_dataset
    from rhapsody_dataset.collecting.filters import Filters
    from rhapsody_dataset.collecting.run import CollectionReport, collect
    from rhapsody_dataset.sources.loading import load_episode
    from rhapsody_dataset.sources.local import EpisodeFiles, find_episodes
    from rhapsody_dataset.speech.choice import Asr
    from rhapsody_dataset.speech.transcribe import Transcriber
    from rhapsody_dataset.transcripts import Transcript, read_transcript
    from rhapsody_dataset.upstream.fetch import FetchReport, fetch_dataset
    from rhapsody_dataset.utils.llm import LlmSettings

_MODULES = {
    "Asr": "speech.choice",
    "BuildReport": "building.folder",
    "CollectionReport": "collecting.run",
    "EpisodeFiles": "sources.local",
    "FetchReport": "upstream.fetch",
    "Filters": "collecting.filters",
    "LlmSettings": "utils.llm",
    "RhapsodyBuilder": "building.builder",
    "Transcriber": "speech.transcribe",
    "Transcript": "transcripts",
    "build_dataset": "building.folder",
    "collect": "collecting.run",
    "fetch_dataset": "upstream.fetch",
    "find_episodes": "sources.local",
    "load_episode": "sources.loading",
    "read_transcript": "transcripts",
}

__all__ = [
    "DOUBTFUL",
    "Asr",
    "BuildReport",
    "Chapter",
    "CollectionReport",
    "Episode",
    "EpisodeFiles",
    "FetchReport",
    "Filters",
    "LlmSettings",
    "RhapsodyBuilder",
    "RhapsodyError",
    "Sentence",
    "Transcriber",
    "Transcript",
    "Word",
    "build_dataset",
    "collect",
    "fetch_dataset",
    "find_episodes",
    "load_episode",
    "read_transcript",
]

# onnxruntime, huggingface_hub and datasets each report their use unless told not to, before they are first imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_UPDATE_DOWNLOAD_COUNTS", "0")


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
