"""From the outside world (media, transcripts, replay graphs) to episodes and dataset rows."""

from rhapsody_dataset.episode import Chapter, Episode, Sentence, Word
from rhapsody_dataset.errors import RhapsodyError

__all__ = ["Chapter", "Episode", "RhapsodyError", "Sentence", "Word"]
