"""From cuts as they were written to cuts as they are made: between the right words, where it is quietest.

A cut that strikes words is moved to where those words really are. A cut that strikes none is made as it stands.
"""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from rhapsody_dataset import Episode, Word
from rhapsody_dataset.episode import clock
from rhapsody_studio.clips.acoustics import Acoustics, Frames
from rhapsody_studio.clips.alignment import Alignment
from rhapsody_studio.clips.selection import Clip, Span
from rhapsody_studio.text.vectors import runs

logger = logging.getLogger(__name__)

MAX_PAUSE_S = 0.6
"""The longest pause that a cut leaves."""

_LEAD_IN_S, _LEAD_OUT_S = 0.1, 0.25
_SURROUNDINGS_S = 2.0
# A join moves this far for one decibel, and twice as far for four.
_ALIGNED_SLACK_S, _UNALIGNED_SLACK_S = 0.012, 0.03
# A cut that reaches further than this past its words was drawn so on purpose.
_OVERHANG_S = 0.05
# Between struck words, less sound than this is a breath. More may be a laugh, and stays.
_MAX_BREATH_S = 0.7
_MIN_PIECE_S = 0.15
_MILLISECOND = 0.001


def with_joins_placed(clips: Sequence[Clip], episode: Episode) -> list[Clip]:
    """Return the clips as they are rendered: with no struck words, and with cuts only between their pieces."""
    strikes = [_Strikes(clip, episode) for clip in clips]
    spans = [span for each in strikes for span in each.sound_needed()]
    acoustics = Acoustics(episode.media, spans) if episode.media and spans else None
    return [each.placed(acoustics) if each.clip.cuts else each.clip for each in strikes]


class _Strikes:
    """The struck words of one clip."""

    def __init__(self, clip: Clip, episode: Episode) -> None:
        self.clip, self._episode = clip, episode
        self._is_struck = np.array([clip.is_struck(word) for word in clip.words], bool)
        self._runs = runs(self._is_struck)
        beside_joins = {at for first, stop in self._runs for at in (first - 1, first, stop - 1, stop)}
        # Estimated times are replaced throughout, since true ones among them would be out of order.
        wanted = beside_joins if episode.word_timed or not self._runs else None
        self._alignment = Alignment(clip.words, episode.word_timed, wanted)

    def sound_needed(self) -> list[Span]:
        """Return the stretches of the recording that `placed` looks at."""
        return list(map(_surroundings, [*self._alignment.windows, *self._long_gaps()]))

    def placed(self, acoustics: Acoustics | None) -> Clip:
        """Return the clip as it is rendered. Without sound, neighbouring cuts are only merged."""
        clip = self.clip
        words, timed = self._alignment.words(acoustics) if acoustics else (list(clip.words), set())
        cuts = [cut for cut in clip.cuts if not any(map(cut.holds, clip.words))]
        for first, stop in self._runs:
            is_timed = first in timed and stop - 1 in timed
            if acoustics and not is_timed and not self._episode.word_timed:
                logger.warning(
                    "%s: the words at %s were not found in the sound, so the cut there goes by the transcript's times.",
                    self._episode.title or self._episode.id,
                    clock(words[first].start),
                )
            # Whatever the sound says, a cut stops short of the middle of a kept word.
            room = Span(
                _middle(words[first - 1]) + _MILLISECOND if first else clip.start,
                _middle(words[stop]) - _MILLISECOND if stop < len(words) else clip.end,
            )
            for cut in self._rough_cuts(words, first, stop, acoustics):
                if acoustics:
                    cut = _joined(cut, room, clip, acoustics, _ALIGNED_SLACK_S if is_timed else _UNALIGNED_SLACK_S)
                cuts.append(Span(max(cut.start, room.start), min(cut.end, room.end)))
        kept = tuple(word for word, is_struck in zip(words, self._is_struck, strict=True) if not is_struck)
        pieces = [
            piece
            for piece in replace(clip, cuts=tuple(cuts)).pieces
            if piece.length >= _MIN_PIECE_S or any(map(piece.holds, kept))
        ] or clip.pieces
        between = tuple(Span(before.end, after.start) for before, after in pairwise(pieces))
        return replace(clip, start=pieces[0].start, end=pieces[-1].end, words=kept, cuts=between)

    def _long_gaps(self) -> Iterator[Span]:
        """Yield the gaps in which a laugh would fit."""
        for first, stop in self._runs:
            yield from (gap for gap in self._gaps(self.clip.words, first, stop) if gap.length > _MAX_BREATH_S)

    def _gaps(self, words: Sequence[Word], first: int, stop: int) -> list[Span]:
        """Return what lies between the words of a struck run, and between it and the clip's edge if it is there."""
        opening = [Span(self.clip.start, words[0].start)] if first == 0 else []
        closing = [Span(words[-1].end, self.clip.end)] if stop == len(words) else []
        return [*opening, *(Span(before.end, after.start) for before, after in pairwise(words[first:stop])), *closing]

    def _rough_cuts(self, words: Sequence[Word], first: int, stop: int, acoustics: Acoustics | None) -> list[Span]:
        """Return one cut for a run of struck words, or more if the user left a sound between them."""
        written = self.clip.words[first:stop]
        drawn = [cut for cut in self.clip.cuts if any(map(cut.holds, written))]
        start, end = words[first].start, words[stop - 1].end
        if (earliest := min(cut.start for cut in drawn)) < written[0].start - _OVERHANG_S:
            start = min(start, max(earliest, words[first - 1].end if first else earliest))
        if (latest := max(cut.end for cut in drawn)) > written[-1].end + _OVERHANG_S:
            end = max(end, min(latest, words[stop].start if stop < len(words) else latest))
        gaps = zip(self._gaps(words, first, stop), self._gaps(self.clip.words, first, stop), strict=True)
        spared = [
            gap
            for gap, as_written in gaps
            if acoustics
            and min(gap.length, as_written.length) > _MAX_BREATH_S
            and not any(cut.start < (as_written.start + as_written.end) / 2 < cut.end for cut in drawn)
            and _seconds_of_sound(gap, acoustics) > _MAX_BREATH_S
        ]
        whole = Span(start if first else self.clip.start, end if stop < len(words) else self.clip.end)
        bounds = [whole.start, *(time for gap in spared for time in gap), whole.end]
        return [Span(*pair) for pair in zip(bounds[::2], bounds[1::2], strict=True) if pair[0] <= pair[1]]


def _middle(word: Word) -> float:
    return (word.start + word.end) / 2


def _surroundings(span: Span) -> Span:
    return Span(span.start - _SURROUNDINGS_S, span.end + _SURROUNDINGS_S)


def _seconds_of_sound(span: Span, acoustics: Acoustics) -> float:
    frames = acoustics.frames(_surroundings(span))
    is_sound = frames.levels[frames.frame_at(span.start) : frames.frame_at(span.end)] >= frames.pause_level
    return float(is_sound.mean()) * span.length


def _joined(cut: Span, room: Span, clip: Clip, acoustics: Acoustics, slack: float) -> Span:
    """Move both ends into the quiet, and keep as much of the two pauses as the longer of them had."""
    middle = (cut.start + cut.end) / 2
    opens, closes = cut.start <= clip.start, cut.end >= clip.end
    before, after = Span(cut.start, cut.start), Span(cut.end, cut.end)
    if not opens:
        frames = acoustics.frames(_surroundings(Span(room.start, cut.start)))
        before = _pause_at(cut.start, Span(room.start, middle), frames, slack)
    if not closes:
        frames = acoustics.frames(_surroundings(Span(cut.end, room.end)))
        after = _pause_at(cut.end, Span(middle, room.end), frames, slack)
    longest = _LEAD_IN_S if opens else _LEAD_OUT_S if closes else MAX_PAUSE_S
    share = min(max(before.length, after.length), longest) / (before.length + after.length or 1)
    return Span(round(before.start + share * before.length, 3), round(after.end - share * after.length, 3))


def _pause_at(time: float, bounds: Span, frames: Frames, slack: float) -> Span:
    """Return the pause at the quietest point near `time`. In running speech it has no length."""
    pause_level = frames.pause_level
    centres = np.array([frames.time(index + 0.5) for index in range(len(frames.levels))])
    times = np.append(time, centres[(bounds.start <= centres) & (centres <= bounds.end)])
    levels = np.interp(times, centres, np.maximum(frames.levels, pause_level))
    best = float(times[np.argmin(levels + np.square((times - time) / slack))])
    for first, stop in runs(frames.levels < pause_level):
        if frames.time(first) <= best <= frames.time(stop):
            start, end = max(frames.time(first), bounds.start), min(frames.time(stop), bounds.end)
            return Span(min(start, best), max(end, best))
    return Span(best, best)
