"""Tightening clips: cutting their fillers, false starts and long silences, and nothing that means something."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from rhapsody_dataset import Word
from rhapsody_studio.clips.acoustics import Acoustics, Frames
from rhapsody_studio.clips.alignment import Alignment
from rhapsody_studio.clips.disfluencies import disfluent, tidied
from rhapsody_studio.clips.gaps import gap_cuts
from rhapsody_studio.clips.selection import Clip, Selection, Span
from rhapsody_studio.clips.selection_file import MIN_CLIP_S
from rhapsody_studio.text.vectors import runs


def tighten(selection: Selection) -> Selection:
    """Return the selection with more cuts in its clips. Cuts that they have already stay.

    With a recording, the clips' words are timed again from the sound. Without one, only words are struck.
    """
    episode, clips = selection.episode, selection.clips
    if episode.media is None:
        return replace(selection, clips=[_tightened(clip, clip.words, range(len(clip.words))) for clip in clips])
    alignments = [Alignment(clip.words, episode.word_timed) for clip in clips]
    acoustics = Acoustics(episode.media, [window for each in alignments for window in each.windows])
    tightened = []
    for clip, alignment in zip(clips, alignments, strict=True):
        words, timed = alignment.words(acoustics)
        tightened.append(_tightened(clip, words, timed, acoustics.frames(Span(clip.start, clip.end))))
    return replace(selection, clips=tightened)


def _tightened(clip: Clip, words: Sequence[Word], timed: Collection[int], frames: Frames | None = None) -> Clip:
    """`words` are the clip's, with new times. Only those whose places are in `timed` may be struck."""
    words = _in_place_of(clip, words)
    by_hand = {at for at, word in enumerate(clip.words) if clip.is_struck(word)}
    cuts = [_following(cut, clip.words, words) for cut in clip.cuts]
    kept = [at for at in range(len(words)) if at not in by_hand]
    unwanted = {kept[at] for at in disfluent([words[at] for at in kept])}
    struck: set[int] = set()
    for first, stop in runs(np.array([at in unwanted for at in range(len(words))], bool)):
        places = range(first, stop)
        if all(at in timed and Span(*words[at][1:3]).length > 0 for at in places):
            strikes = [Span(word.start, word.end) for word in words[first:stop]]
            if {at for cut in strikes for at in _held(cut, words)} == set(places):
                cuts += strikes
                struck.update(places)
    for at, (before, after) in enumerate(pairwise(words)):
        if frames and not any(cut.start < after.start and before.end < cut.end for cut in cuts):
            cuts += gap_cuts(before, after, frames, is_timed=at in timed and at + 1 in timed)
    result = replace(clip, words=tuple(tidied(words, struck)), cuts=tuple(sorted(cuts)))
    return result if result.length >= MIN_CLIP_S else clip


def _in_place_of(clip: Clip, words: Sequence[Word]) -> list[Word]:
    """Fit words to the time that the clip's own took. When it is read again, the episode's fill in any other."""
    if not words:
        return []
    first, last = clip.words[0].start, clip.words[-1].end

    def inside(time: float) -> float:
        return min(max(time, first), last)

    fitted = [word._replace(start=inside(word.start), end=inside(word.end)) for word in words]
    fitted[0] = fitted[0]._replace(start=first)
    fitted[-1] = fitted[-1]._replace(end=last)
    return fitted


def _held(cut: Span, words: Sequence[Word]) -> list[int]:
    return [at for at, word in enumerate(words) if cut.holds(word)]


def _following(cut: Span, before: Sequence[Word], after: Sequence[Word]) -> Span:
    """Return a cut that strikes the same words, now that their times have changed."""
    held = _held(cut, before)
    return Span(after[held[0]].start, after[held[-1]].end) if held and held != _held(cut, after) else cut
