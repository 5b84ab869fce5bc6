"""Which face is talking: the one whose mouth moves most, now and whenever the same voice is heard."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rhapsody_dataset import Word
from rhapsody_dataset.transcripts.writing import CaptionLimits, split_captions
from rhapsody_studio.rendering.framing.shots import Person, Setup

# A slower mouth, in face heights a second, is not talking.
_MIN_TALKING_SPEED = 0.02
_PHRASES = CaptionLimits(characters=1000, slack=1000, pause_s=1.0, duration_s=3.0)
# The picture changes this long before the first word, as an editor would have it.
_LEAD_S = 0.15
# What a change of picture costs, in seconds of showing a still mouth while another moves. So "Yeah" is not followed.
_SWITCH_COST_S = 0.5


class Phrase(NamedTuple):
    """A few seconds of one voice, in frames of the clip."""

    frames: range
    speaker: str | None


def phrases(words: Sequence[Word], rate: float, frame_count: int) -> list[Phrase]:
    """Divide words that are in the clip's time. Without any, the clip is divided evenly, and mouths alone decide."""
    if not words:
        step = round(_PHRASES.duration_s * rate / 2)
        return [Phrase(range(start, min(start + step, frame_count)), None) for start in range(0, frame_count, step)]
    return [
        Phrase(range(round(phrase.start * rate), round(phrase.end * rate)), phrase.speaker)
        for phrase in split_captions(words, _PHRASES)
    ]


def has_voice(person: Person, speaker: str, spoken: Sequence[Phrase]) -> bool:
    """Whether their mouth talks while that speaker is heard, and not much more while another is."""
    speeds = {
        voice: _mouth_speed(person, *(phrase.frames for phrase in spoken if phrase.speaker == voice))
        for voice in {phrase.speaker for phrase in spoken}
    }
    return speeds[speaker] >= max(_MIN_TALKING_SPEED, max(speeds.values()) / 2)


def _mouth_speed(person: Person, *stretches: range) -> float:
    """Return the mean over those of the frames in which they are seen, or else 0."""
    seen = person.seen.frames
    speeds = person.seen.mouth[np.any([(each.start <= seen) & (seen < each.stop) for each in stretches], axis=0)]
    return float(speeds.mean()) if len(speeds) else 0.0


def talkers(setup: Setup, spoken: Sequence[Phrase], rate: float) -> list[tuple[range, int]]:
    """Divide a setup's stretches into turns, each with the index of the subject who talks in it."""
    heard = [
        (stretch, Phrase(range(max(stretch.start, frames.start), min(stretch.stop, frames.stop)), speaker))
        for stretch in setup.stretches
        for frames, speaker in spoken
        if max(stretch.start, frames.start) < min(stretch.stop, frames.stop)
    ]
    scores = _scores(setup.subjects, [phrase for _, phrase in heard])
    turns = []
    for stretch in setup.stretches:
        rows = [row for row, (within, _) in enumerate(heard) if within == stretch]
        if not rows:
            turns.append((stretch, int(np.argmax([_mouth_speed(person, stretch) for person in setup.subjects]))))
            continue
        frames = [heard[row][1].frames for row in rows]
        path = _best_path(scores[rows] * np.array([[len(each) / rate] for each in frames]))
        start = stretch.start
        for before, after, talker, following in zip(frames, frames[1:], path, path[1:], strict=False):
            change = max(min(before.stop, after.start), after.start - round(_LEAD_S * rate))
            if following != talker and change > start:
                turns.append((range(start, change), talker))
                start = change
        turns.append((range(start, stretch.stop), path[-1]))
    return turns


def _scores(people: Sequence[Person], spoken: Sequence[Phrase]) -> np.ndarray:
    """Return phrases × people: how much each seems to say it, where 1 sets a moving mouth above a still one."""
    speeds = np.array([[_mouth_speed(person, phrase.frames) for person in people] for phrase in spoken])
    speeds = speeds.reshape(len(spoken), len(people))
    shares = speeds / np.maximum(speeds.max(axis=1, keepdims=True), _MIN_TALKING_SPEED)
    lengths = np.array([len(phrase.frames) for phrase in spoken])
    voices = {}
    for speaker in {phrase.speaker for phrase in spoken} - {None}:
        is_theirs = np.array([phrase.speaker == speaker for phrase in spoken])
        voices[speaker] = np.average(shares[is_theirs], axis=0, weights=lengths[is_theirs])
    if len(voices) < 2:  # one label may hide several people
        return shares
    # A mouth that moves whoever is heard, by chewing or laughing, belongs to none of the voices.
    restless = np.min(list(voices.values()), axis=0)
    by_voice = np.array([voices.get(phrase.speaker, share) for phrase, share in zip(spoken, shares, strict=True)])
    return (shares + 2 * by_voice) / 3 - restless


def _best_path(gains: np.ndarray) -> list[int]:
    """Return the column for each row that gains most in all, less the cost of each switch (Viterbi's algorithm)."""
    costs = _SWITCH_COST_S * (1 - np.eye(gains.shape[1]))
    totals, came_from = gains[0], []
    for row in gains[1:]:
        options = totals[:, None] - costs
        came_from.append(options.argmax(axis=0))
        totals = options.max(axis=0) + row
    path = [int(totals.argmax())]
    for origins in reversed(came_from):
        path.append(int(origins[path[-1]]))
    return path[::-1]
