"""What can go from between two words: silence, a breath, and an "um" that the recognizer did not write down.

Any other sound stays, since it may be laughter, music, or speech that the transcript lacks.
"""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from rhapsody_dataset import Word
from rhapsody_studio.clips.acoustics import FIRST_LETTER, FRAMES_PER_S, SYMBOLS, Frames
from rhapsody_studio.clips.disfluencies import is_final
from rhapsody_studio.clips.joins import MAX_PAUSE_S
from rhapsody_studio.clips.selection import Span
from rhapsody_studio.text.vectors import runs

# What a long pause is cut down to within a sentence. After one, it is `MAX_PAUSE_S`.
_PAUSE_IN_SENTENCE_S = 0.4
# Every cut is a jump in the picture, so it must save this much.
_MIN_SAVING_S = 0.25
# In frames.
_MAX_TICK, _MAX_BREATH, _MIN_HUM, _MAX_HUM, _NEARBY = 2, 25, 10, 60, 100
# More sounds than this in a row are a laugh, whatever each is like.
_MAX_SOUNDS = 2
_BREATH_UNDER_SPEECH_DB, _MAX_BREATH_VOICED_SHARE = 18.0, 0.2
# Most hums trail off in a creak, which has no pitch.
_MIN_HUM_VOICED_SHARE, _MAX_HUM_DIP_DB = 0.2, 9.0
_MAX_SEMITONES_WITHIN_HUM, _MAX_SEMITONES_FROM_VOICE = 1.5, 9.0
# The model learnt from people who read books aloud, so it has no one spelling for these.
_HUM_SPELLINGS = frozenset(["A", "AH", "AM", "E", "EH", "EM", "ER", "HM", "M", "U", "UH", "UM"])


def gap_cuts(before: Word, after: Word, frames: Frames, *, is_timed: bool) -> Iterator[Span]:
    """Yield the cuts between two words. Unless both were found in the sound (`is_timed`), only silence is cut."""
    gap = slice(frames.frame_at(before.end), frames.frame_at(after.start))
    if gap.stop - gap.start < _MIN_SAVING_S * FRAMES_PER_S:
        return
    must_stay = (frames.levels[gap] >= frames.pause_level) | frames.has_letter[gap]
    is_hum = np.zeros_like(must_stay)
    sounds = runs(must_stay)
    can_judge = is_timed and sum(stop - first > _MAX_TICK for first, stop in sounds) <= _MAX_SOUNDS
    # Between a question and the asker's next words, a hum may be the answer.
    may_be_answer = "?" in before.text and before.speaker == after.speaker
    for first, stop in sounds:
        place, is_apart = slice(gap.start + first, gap.start + stop), first > 0 and stop < len(must_stay)
        if can_judge and not may_be_answer and _is_hum(frames, place, is_apart=is_apart):
            is_hum[first:stop], must_stay[first:stop] = True, False
        elif not _spelling(frames, place) and (stop - first <= _MAX_TICK or (can_judge and _is_breath(frames, place))):
            must_stay[first:stop] = False
    is_break = is_final(before.text) or before.speaker != after.speaker
    longest = (MAX_PAUSE_S if is_break else _PAUSE_IN_SENTENCE_S) * FRAMES_PER_S
    for first, stop in runs(~must_stay):
        start, end = first + longest / 2, stop - longest / 2
        if len(hum := np.flatnonzero(is_hum[first:stop])):
            # As beside a struck word, as much stays as the longer pause had. The hum's fading ends go with it.
            left, right = max(hum[0] - 1, 0), max(stop - first - hum[-1] - 2, 0)
            share = min(max(left, right), longest) / (left + right or 1)
            start, end = first + share * left, stop - share * right
        if end - start >= _MIN_SAVING_S * FRAMES_PER_S:
            yield Span(frames.time(gap.start + start), frames.time(gap.start + end))


def _spelling(frames: Frames, place: slice) -> str:
    return "".join(SYMBOLS[at] for at, _ in groupby(frames.symbols[place].argmax(1)) if at >= FIRST_LETTER)


def _is_breath(frames: Frames, place: slice) -> bool:
    return bool(
        place.stop - place.start <= _MAX_BREATH
        and np.median(frames.levels[place]) <= frames.speech_level - _BREATH_UNDER_SPEECH_DB
        and np.mean(frames.pitches[place] > 0) <= _MAX_BREATH_VOICED_SHARE
    )


def _is_hum(frames: Frames, place: slice, *, is_apart: bool) -> bool:
    """Whether a sound is an "um" or an "uh": one steady syllable at the speaker's pitch, in which no word is heard.

    One that has no letters at all must stand apart, or it may be the word beside it, drawn out.
    """
    spelling, levels = _spelling(frames, place), frames.levels[place]
    if not (spelling in _HUM_SPELLINGS if spelling else is_apart) or not _MIN_HUM <= len(levels) <= _MAX_HUM:
        return False
    nearby = np.append(frames.pitches[: place.start][-_NEARBY:], frames.pitches[place.stop :][:_NEARBY])
    voice, voiced = (pitches[pitches > 0] for pitches in (nearby, frames.pitches[place]))
    if not len(voice) or len(voiced) < _MIN_HUM_VOICED_SHARE * len(levels):
        return False
    semitones = 12 * np.log2(voiced / np.median(voice))
    crests = np.minimum(np.maximum.accumulate(levels), np.maximum.accumulate(levels[::-1])[::-1])
    return bool(
        abs(np.median(semitones)) <= _MAX_SEMITONES_FROM_VOICE
        and np.median(np.abs(semitones - np.median(semitones))) <= _MAX_SEMITONES_WITHIN_HUM
        and (crests - levels).max() <= _MAX_HUM_DIP_DB
    )
