"""Which words go into a trailer, and how their sound is joined."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rhapsody_dataset import Episode, RhapsodyError, Word
from rhapsody_studio.clips.picker import NoClipError, pick_clips
from rhapsody_studio.clips.sound import RATE
from rhapsody_studio.selection import Clip
from rhapsody_studio.summaries import thesis
from rhapsody_studio.summaries.talk import Talk

# An encoder pads a little, and the file must stay within a minute.
MAX_SECONDS = 59.8
# Each piece has this much room at either end. Neighbours overlap in it, so the fade never touches a word.
_HANDLE_S, _OVERLAP_S = 0.3, 0.25
_HOOK_S, _BODY_S = (4.0, 12.0), (10.0, 24.0)

Piece = tuple[Word, ...]


class Trailer(NamedTuple):
    spans: list[tuple[int, int]]
    """The samples to take from the recording for each piece, with as much of its handles as holds no other word."""
    clip: Clip
    """In the trailer's own time."""
    places: list[int]
    """Where each span goes."""
    handles: list[tuple[int, int]]


def seconds_of(pieces: Sequence[Piece]) -> float:
    return sum(piece[-1].end - piece[0].start + 2 * _HANDLE_S - _OVERLAP_S for piece in pieces) + _OVERLAP_S


def from_highlights(episode: Episode, scores: Sequence[float], excluded: Sequence[tuple[float, float]]) -> list[Piece]:
    """Open on the best short line as a hook, then fill the minute with the best passages, in the episode's order."""
    taken: list[Clip] = []
    for shortest, longest in (_HOOK_S, *[_BODY_S] * 4):
        room = MAX_SECONDS - seconds_of([clip.words for clip in taken]) - 2 * _HANDLE_S
        # Something from a few seconds on would sound like a slip of the knife.
        apart = [*excluded, *((clip.start - 5, clip.end + 5) for clip in taken)]
        try:
            if room > shortest:
                taken += pick_clips(
                    episode, scores, top=1, min_seconds=shortest, max_seconds=min(longest, room), excluded=apart
                )
        except NoClipError:
            continue
    return [clip.words for clip in (*taken[:1], *sorted(taken[1:], key=lambda clip: clip.start))]


def from_sentences(talk: Talk, method: str, excluded: Sequence[tuple[float, float]]) -> list[Piece]:
    """As in the thesis: the summary's sentences in order, up to the last that ends within the minute."""
    pieces: list[Piece] = []
    last = -2
    for at in thesis.anchored(talk) if method == "anchors" else thesis.textrank(talk):
        sentence = talk.sentences[at]
        if any(start < sentence.end and sentence.start < end for start, end in excluded):
            continue
        runs_on = at == last + 1 and sentence.start - pieces[-1][-1].end < 2
        longer = [*pieces[:-1], pieces[-1] + sentence.words] if runs_on else [*pieces, sentence.words]
        if seconds_of(longer) > MAX_SECONDS:
            break
        pieces, last = longer, at
    return pieces


def lay_out(episode: Episode, pieces: Sequence[Piece]) -> Trailer:
    if not pieces:
        raise RhapsodyError(f"{episode.origin} has no whole sentences that may go into a trailer.")
    spans, places, handles, words, clock = [], [], [], list[Word](), 0.0
    for piece in pieces:
        start, end = piece[0].start, piece[-1].end
        before = max((word.end for word in episode.words if word.start < start), default=0.0)
        after = min((word.start for word in episode.words if word.start > piece[-1].start), default=episode.duration)
        lead, tail = (min(max(room, 0.0), _HANDLE_S) for room in (start - before, after - end))
        spans.append((round((start - lead) * RATE), round((end + tail) * RATE)))
        places.append(round((clock + _HANDLE_S - lead) * RATE))
        handles.append((round(lead * RATE), round(tail * RATE)))
        shift = clock + _HANDLE_S - start
        words += [word._replace(start=round(word.start + shift, 3), end=round(word.end + shift, 3)) for word in piece]
        clock += end - start + 2 * _HANDLE_S - _OVERLAP_S
    return Trailer(
        spans, Clip(0.0, clock + _OVERLAP_S, 0.0, episode.title or episode.id, tuple(words)), places, handles
    )


def mixed(trailer: Trailer, sounds: Sequence[np.ndarray]) -> np.ndarray:
    """Bring the pieces to one level, and cross-fade them."""
    mix = np.zeros((round(trailer.clip.end * RATE), 2), np.float32)
    for sound, place, (lead, tail) in zip(sounds, trailer.places, trailer.handles, strict=True):
        sound, at = sound[: len(mix) - place], np.arange(min(len(sound), len(mix) - place))
        ramp = np.minimum(at / max(lead, RATE // 100), at[::-1] / max(tail, RATE // 50)).clip(max=1)
        level = max(float(np.sqrt(np.square(sound).mean())), 1e-3)
        mix[place : place + len(sound)] += sound * (np.sin(ramp * np.pi / 2) * 0.05 / level)[:, None]
    return mix
