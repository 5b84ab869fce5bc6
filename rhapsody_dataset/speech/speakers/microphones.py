"""Telling speakers by their microphones, where each has a track or a channel.

A speaker's own channel is clearly the loudest whenever it is near the loudest, however much the others pick up. A mix,
a copy, a dub, music and the two sides of ordinary stereo are often level with another channel.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from rhapsody_dataset.audio import SAMPLE_RATE
from rhapsody_dataset.episode import Word
from rhapsody_dataset.speech.speakers.turns import Pieces, change_costs, likeliest_speakers, word_seconds

_FRAMES_PER_S = 25
_SILENT_POWER = 1e-10
# Levels are in decibels from a channel's own speaking level.
_CLEAR_LEAD_DB = 3.0
_MIN_SPEAKING_DB, _SILENT_DB = -15.0, -30.0
_MAX_BLEED_DB = -4.0
_MIN_CLEAR_SHARE = 0.7
_MIN_CLEAR_S = 1.5
_MAX_COUNTED_LEAD_DB = 10.0
# Two people can share a microphone or a call. A smaller part of one is taken for the same person, laughing or shouting.
_MIN_SHARER_S, _MIN_SHARER_SHARE = 10.0, 0.1
_NO_MICROPHONE = -1


class Microphones(NamedTuple):
    """Each field has a value for each word."""

    loudest: np.ndarray
    """The number of its microphone."""
    is_clear: np.ndarray
    """False where several are as loud, or all are silent."""


def frame_powers(block: np.ndarray) -> np.ndarray:
    """Turn a block of 16 kHz samples × channels into frames × channels. All but the last must be whole seconds."""
    frame = SAMPLE_RATE // _FRAMES_PER_S
    frames = block[: len(block) // frame * frame].reshape(-1, frame, block.shape[1])
    return np.nan_to_num(frames.var(1), posinf=0.0)


def find_microphones(words: Sequence[Word], pieces: Pieces, powers: Iterable[np.ndarray]) -> Microphones | None:
    """Return each word's microphone, or None unless two or more channels are each somebody's own.

    Args:
        words: A recording's words.
        pieces: The same, in pieces.
        powers: The `frame_powers` of all its blocks.
    """
    frames = np.concatenate(list(powers))
    firsts = [int(word.start * _FRAMES_PER_S) for word in words]
    by_word = np.full((len(words), frames.shape[1]), _SILENT_POWER)
    for at, (word, first) in enumerate(zip(words, firsts, strict=True)):
        if first < len(frames):
            by_word[at] += frames[first : max(first + 1, round(word.end * _FRAMES_PER_S))].mean(0)
    seconds = word_seconds(words)[:, None]
    by_piece = 10 * np.log10(np.add.reduceat(by_word * seconds, pieces.firsts) / pieces.seconds[:, None])

    channels = list(range(frames.shape[1]))
    while len(channels) > 1:
        speaking_levels = _speaking_levels(by_piece[:, channels])
        levels = by_piece[:, channels] - speaking_levels
        shared = [at for at in range(len(channels)) if not _is_own(levels, at, pieces.seconds)]
        if not shared:
            word_levels = np.maximum(10 * np.log10(by_word[:, channels]) - speaking_levels, _SILENT_DB)
            behind = np.minimum(word_levels.max(1, keepdims=True) - word_levels, _MAX_COUNTED_LEAD_DB)
            second, first = np.sort(levels, axis=1)[:, -2:].T
            is_clear = (first > _MIN_SPEAKING_DB) & (first - second >= _CLEAR_LEAD_DB)
            return Microphones(likeliest_speakers(-behind * seconds, change_costs(words)), pieces.by_word(is_clear))
        # A mix and its parts are level with each other. It is the one that is never quiet.
        del channels[max(shared, key=lambda at: np.maximum(levels[:, at], _MIN_SPEAKING_DB).clip(max=0).mean())]
    return None


def _speaking_levels(decibels: np.ndarray) -> np.ndarray:
    """Return each channel's usual level in the pieces where it is the loudest, so that gains do not count."""
    levels = np.percentile(decibels, 99, axis=0)
    for _ in range(2):
        loudest = (decibels - levels).argmax(1)
        for channel in np.unique(loudest):
            own = decibels[loudest == channel, channel]
            levels[channel] = np.median(own[own > own.max() + _SILENT_DB])
    return levels


def _is_own(levels: np.ndarray, channel: int, seconds: np.ndarray) -> bool:
    own, others = levels[:, channel], np.delete(levels, channel, axis=1).max(1)
    is_near = (own > _MIN_SPEAKING_DB) & (own - others > -_CLEAR_LEAD_DB)
    is_clear = is_near & (own - others >= _CLEAR_LEAD_DB)
    enough = max(_MIN_CLEAR_S, _MIN_CLEAR_SHARE * seconds[is_near].sum())
    return bool(seconds[is_clear].sum() >= enough and np.median(others[is_clear]) <= _MAX_BLEED_DB)


def speakers_by_microphone(microphones: Microphones, voices: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """Return each word's speaker: its microphone's, unless several voices share that or one has none.

    Args:
        microphones: Of each word.
        voices: Of each word, by its sound.
        seconds: Of each word.
    """
    places = np.where(microphones.is_clear, microphones.loudest, _NO_MICROPHONE)
    speakers = microphones.loudest.copy()
    taken = set()
    for voice in np.argsort(-np.bincount(voices, seconds), kind="stable"):
        is_voice = voices == voice
        home = max(np.unique(places), key=lambda place: seconds[is_voice & (places == place)].sum())
        at_home = is_voice & (places == home)
        if home != _NO_MICROPHONE and home not in taken:
            taken.add(home)
        elif seconds[at_home].sum() >= max(_MIN_SHARER_S, _MIN_SHARER_SHARE * seconds[places == home].sum()):
            speakers[at_home] = speakers.max() + 1
    return speakers
