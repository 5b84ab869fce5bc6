"""From cues to words that all have times."""

import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise

from rhapsody_dataset.episode import MAX_DURATION_S, MAX_WORD_CHARACTERS, Word, clock
from rhapsody_dataset.transcripts.cues import SOUNDS, Cue, MalformedError, check_word_count
from rhapsody_dataset.transcripts.run_ons import with_spaces

_USUAL_WORD_S = 0.36
_SLOWEST_WORD_S = 1.0
_FASTEST_WORD_S = 0.12
_RESTART_S = 30.0
# A cue that outlasts its words by more than this has a mistyped end, or its times are not in seconds.
_SLACK_S = 60.0
_OPENING_SLACK_S = 4.0

# Round brackets also hold spoken asides, so there the sound must be nearly all that they hold.
_NOT_SPEECH = re.compile(
    rf"\[[^\[\]]{{0,30}}?\b(?:{SOUNDS})[^\[\]]{{0,30}}\]|\((?:\w+ )?(?:{SOUNDS})\w*(?: playing)?\)|[♪♫]|>>+"
    r"|\(Transcribed by [^()]{1,100}\)",
    re.IGNORECASE,
)
_MAY_NOT_BE_SPEECH = re.compile(r"[\[(♪♫>]")
_NOT_LETTER = re.compile(r"[\W_]+")
_OPENING_MARKS = frozenset("([{“‘¿¡$£€#")


@dataclass(slots=True)
class _Run:
    """Words that share one stretch of time."""

    texts: list[str]
    speakers: list[str | None]
    confidences: list[float | None]
    start: float | None
    end: float | None

    def extend(self, other: "_Run") -> None:
        self.texts += other.texts
        self.speakers += other.speakers
        self.confidences += other.confidences


def timed_words(cues: list[Cue], duration: float | None = None) -> list[Word]:
    """Give each word a time, interpolating where the file has none. `duration` bounds an unstamped ending."""
    check_word_count(" ".join(cue.text for cue in cues))
    runs = _runs(with_spaces(cues))
    if all(run.start is not None for run in runs):
        runs = _in_order(runs)
    spans = _spans(runs)
    if sum(map(_is_overlong, spans)) > max(2, len(spans) / 2):
        raise MalformedError("gives a few words minutes each. Its times may be in milliseconds: save them as seconds.")
    _trim_opening(spans)
    words: list[Word] = []
    reached = 0.0
    for span, following in zip(spans, [*spans[1:], None], strict=False):
        if span.texts:
            words += _spread(span, *_bounds(span, reached, following, duration))
            reached = words[-1].end
    last = max((word.end for word in words), default=0)
    if last > MAX_DURATION_S:
        raise MalformedError(f"goes on to {clock(last)}, over the limit of {MAX_DURATION_S // 3600} hours.")
    return sorted(words, key=lambda word: word.start)


def _runs(cues: list[Cue]) -> list[_Run]:
    """Split cues into words. A mark standing alone joins its neighbour, since it takes no time to say."""
    runs: list[_Run] = []
    last_texts: list[str] = []
    opening = ""
    for cue in cues:
        _check_times(cue)
        texts: list[str] = []
        text = unicodedata.normalize("NFC", cue.text)
        for token in (_NOT_SPEECH.sub(" ", text) if _MAY_NOT_BE_SPEECH.search(text) else text).split():
            if token.isalnum() or _NOT_LETTER.sub("", token) or token in "&%+=@":
                texts.append(opening + token)
                last_texts, opening = texts, ""
            elif token in _OPENING_MARKS:
                opening += token
            elif last_texts and (texts or token not in "-–—"):  # a dash that opens a cue marks a turn
                last_texts[-1] += token
            if len(opening) > MAX_WORD_CHARACTERS or (last_texts and len(last_texts[-1]) > MAX_WORD_CHARACTERS):
                raise MalformedError(f"has a word over the limit of {MAX_WORD_CHARACTERS:,} characters.")
        confidence = cue.confidence if len(texts) == 1 else None
        run = _Run(texts, [cue.speaker] * len(texts), [confidence] * len(texts), cue.start, cue.end)
        previous = runs[-1] if runs else None
        if previous and cue.start is not None and (previous.start, previous.end) == (cue.start, cue.end):
            previous.extend(run)
            last_texts = previous.texts if texts else last_texts
        elif texts or (cue.start is not None and cue.end is None):
            runs.append(run)
    return runs


def _check_times(cue: Cue) -> None:
    for time in (cue.start, cue.end):
        if time is not None and (not math.isfinite(time) or time < -1):
            raise MalformedError(f"has an impossible time ({time}) at {cue.text[:40]!r}.")
        if time is not None and time > MAX_DURATION_S:
            raise MalformedError(f"has a time of {clock(time):.20}, over the limit of {MAX_DURATION_S // 3600} hours.")


def _in_order(runs: list[_Run]) -> list[_Run]:
    """Sort runs, unless the clock starts again: sorting two joined transcripts would shuffle them together."""
    ordered = sorted(runs, key=lambda run: run.start or 0.0)
    for before, after in pairwise(runs):
        if (before.start or 0) - (after.start or 0) > _RESTART_S and before.speakers[:1] == after.speakers[:1]:
            clashes = sum(
                a.speakers[:1] == b.speakers[:1] and (a.end or 0) - (b.start or 0) > 0.1 for a, b in pairwise(ordered)
            )
            if clashes > 2:
                raise MalformedError(
                    f"goes back from {clock(before.start or 0)} to {clock(after.start or 0)}, over earlier speech. "
                    "Correct that time, or give each part as its own file."
                )
            break
    return ordered


def _spans(runs: list[_Run]) -> list[_Run]:
    """Join runs that have no known time between them."""
    spans: list[_Run] = []
    for run in runs:
        if spans and spans[-1].end is None and run.start is None:
            spans[-1].extend(run)
            spans[-1].end = run.end
        else:
            spans.append(run)
    return spans


def _trim_opening(spans: list[_Run]) -> None:
    """Whisper starts its first segment at zero, however long the music before it. Its end is right."""
    if len(spans) < 2 or spans[0].start != 0 or spans[0].end is None or spans[1].start is None:
        return
    if "".join(spans[0].texts)[:1].islower():  # a recording that opens within a sentence has no music first
        return
    count, end = len(spans[0].texts), spans[0].end
    if end > _OPENING_SLACK_S + count * _SLOWEST_WORD_S and 0 <= spans[1].start - end < _OPENING_SLACK_S:
        spans[0].start = end - count * _USUAL_WORD_S


def _is_overlong(span: _Run) -> bool:
    if span.start is None or span.end is None:
        return False
    return span.end - span.start > _SLACK_S + 2 * _SLOWEST_WORD_S * len(span.texts)


def _bounds(span: _Run, reached: float, following: _Run | None, duration: float | None) -> tuple[float, float]:
    """Return a span's start and end, given where the last word ended."""
    count = len(span.texts)
    next_start = following.start if following else None
    start = _start(span, reached, next_start)
    earliest_end = start + count * _FASTEST_WORD_S
    if span.end is not None and span.end >= start and not _is_overlong(span):
        # Captions stay on screen into the next one; an interjection, though, does not end a long turn.
        if next_start is not None and earliest_end <= next_start < span.end and not _interjects(following, span):
            return start, next_start
        return start, span.end
    if next_start is not None:
        return start, max(start, min(next_start, start + count * _SLOWEST_WORD_S))
    end = start + count * _USUAL_WORD_S
    return start, min(end, max(duration, earliest_end)) if duration else end


def _start(span: _Run, reached: float, next_start: float | None) -> float:
    if span.start is not None:
        return max(span.start, 0.0)
    latest = span.end if span.end is not None else next_start
    if latest is None:
        return reached
    return min(reached, latest) if reached else max(0.0, latest - len(span.texts) * _SLOWEST_WORD_S)


def _interjects(following: _Run | None, span: _Run) -> bool:
    if following is None or not following.end or span.end is None:
        return False
    return following.speakers[:1] != span.speakers[-1:] and following.end < span.end


def _spread(span: _Run, start: float, end: float) -> Iterator[Word]:
    # Only letters and digits weigh, so punctuation moves no word.
    edges = [0, *accumulate(2 + len(text if text.isalnum() else _NOT_LETTER.sub("", text)) for text in span.texts)]
    scale = (end - start) / edges[-1]
    times = [round((start + edge * scale) * 1000) / 1000 for edge in edges]
    return map(Word, span.texts, times, times[1:], span.speakers, span.confidences)
