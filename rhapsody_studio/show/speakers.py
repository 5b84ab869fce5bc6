"""Naming an episode's speakers from the [speakers] table of its show's settings.

"Speaker 1" is whoever speaks first, which may be the host this week and a guest in the next one's cold open. So the
voices that we find take names only from a table of their own episode.
"""

import json
import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from rhapsody_dataset import Episode
from rhapsody_dataset.episode import clock
from rhapsody_dataset.speaker_labels import is_numbered_label
from rhapsody_dataset.utils.files import folded

logger = logging.getLogger(__name__)

# A duration is written in whole seconds.
_DURATION_SLACK_S = 1.5
_SAMPLE_WORDS = 8


@dataclass(frozen=True)
class EpisodeSpeakers:
    """The table [speakers."EPISODE"]."""

    names: dict[str, str] = field(default_factory=dict)
    """The name for each label."""
    count: int | None = None
    """How many people speak."""
    duration: float | None = None
    """Of the recording that the table was written for."""


SpeakerSettings = Mapping[str, str | EpisodeSpeakers]
"""A name for each label of the show's transcripts, and a table for each episode that has one."""


def without_other_episodes(speakers: SpeakerSettings, names: Iterable[str]) -> dict[str, str | EpisodeSpeakers]:
    """Return the entries that may apply to the episode that goes by these names."""
    own = set(map(folded, names))
    return {
        key: value
        for key, value in speakers.items()
        if isinstance(value, str) or not own.isdisjoint([folded(key), folded(PurePosixPath(key).name)])
    }


def episode_speakers(speakers: SpeakerSettings, names: Iterable[str], folder: Path) -> EpisodeSpeakers:
    """Return an episode's table, or an empty one. Its key is one of the episode's names, perhaps after its folder."""
    names = list(names)
    place = folder.absolute().parts
    keys = ["/".join([*place[first:], name]) for first in range(1, len(place) + 1) for name in names]
    tables = {folded(key): value for key, value in speakers.items() if isinstance(value, EpisodeSpeakers)}
    return next((tables[key] for key in map(folded, keys) if key in tables), EpisodeSpeakers())


def with_names(episode: Episode, speakers: SpeakerSettings, own: EpisodeSpeakers) -> Episode:
    """Return the episode with names in place of its labels, and warn of names that cannot be used.

    Args:
        episode: With the labels of its transcript, or those that we gave its voices.
        speakers: The show's settings.
        own: The episode's table among them.
    """
    labels = {folded(word.speaker) for word in episode.words if word.speaker}
    names = {folded(label): name for label, name in speakers.items() if isinstance(name, str)}
    if episode.diarized:
        if not own.names and not labels.isdisjoint(names):
            logger.warning(
                '%s: its speakers stay numbered, since "Speaker 1" is not the same person in every episode. '
                "Name them in a table of its own: [speakers.%s].",
                episode.origin,
                _quoted(episode.id),
            )
        names = {}
    if own.duration is not None and abs(own.duration - episode.duration) > _DURATION_SLACK_S:
        lengths = f"{clock(own.duration)}, not of {clock(episode.duration)}"
        logger.warning("%s: its table in [speakers] names nobody, since it is of a cut of %s.", episode.origin, lengths)
    elif absent := [label for label in own.names if folded(label) not in labels]:
        # The voices may have been numbered otherwise when the table was written.
        logger.warning("%s: its table in [speakers] names nobody, since it has no %s.", episode.origin, absent[0])
    else:
        names |= {folded(label): name for label, name in own.names.items()}
    if not names:
        return episode
    words = (word._replace(speaker=names.get(folded(word.speaker or ""), word.speaker)) for word in episode.words)
    return replace(episode, words=tuple(words))


def table_to_fill_in(episode: Episode) -> list[str]:
    """Return the lines of rhapsody.toml that would name an episode's voices, or none if it has no need of them."""
    labels = list(dict.fromkeys(word.speaker or "" for word in episode.words))
    if not episode.diarized or len(labels) < 2 or not all(map(is_numbered_label, labels)):
        return []
    lines = [f"[speakers.{_quoted(episode.id)}]", f'duration = "{clock(episode.duration)}"']
    for label in labels:
        said = [word for word in episode.words if word.speaker == label][:_SAMPLE_WORDS]
        lines.append(f'"{label}" = ""  # {clock(said[0].start)} {" ".join(word.text for word in said)}')
    return lines


def _quoted(key: str) -> str:
    return json.dumps(key, ensure_ascii=False)
