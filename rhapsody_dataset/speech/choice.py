"""Which recognizer a user asked for."""

from dataclasses import dataclass

ENGINES = ("faster-whisper", "whisperx")
ENGLISH_MODEL = "openai/whisper-base.en"
MULTILINGUAL_MODEL = "openai/whisper-base"
"""Tells the language, and recognizes all but English."""


def default_model(language: str | None) -> str:
    """Return the model that recognizes a language, where the user chose none."""
    return ENGLISH_MODEL if language == "en" else MULTILINGUAL_MODEL


@dataclass(frozen=True)
class Asr:
    """The options of automatic speech recognition. None leaves each to its default."""

    engine: str | None = None
    """One of `ENGINES`."""
    model: str | None = None
    """A short name such as "small" or "turbo", a Hub name or a folder."""
    align_model: str | None = None
    """For WhisperX."""
    language: str | None = None
    """A code such as "en". By default it is detected."""
