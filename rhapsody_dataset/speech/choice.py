"""Which recognizer a user asked for."""

from dataclasses import dataclass

ENGINES = ("faster-whisper", "whisperx")


@dataclass(frozen=True)
class Asr:
    """None leaves each to its default."""

    engine: str | None = None
    model: str | None = None
    align_model: str | None = None
    """For WhisperX."""
    language: str | None = None
