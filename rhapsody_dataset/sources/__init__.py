"""From what a user names to episodes."""

from rhapsody_dataset.sources.loading import load_episode
from rhapsody_dataset.sources.local import EpisodeFiles, find_episodes

__all__ = ["EpisodeFiles", "find_episodes", "load_episode"]
