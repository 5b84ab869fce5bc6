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

# Round brackets also hold spoken asides, so there the sound must be nearly all that they hold.
_NOT_SPEECH = re.compile(
    rf"\[[^\[\]]{{0,30}}?\b(?:{SOUNDS})[^\[\]]{{0,30}}\]|\((?:\w+ )?(?:{SOUNDS})\w*(?: playing)?\)|[♪♫]|>>+",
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
    start: float | None
    end: float | None


def timed_words(cues: list[Cue], duration: float | None = None) -> list[Word]:
    """Give each word a time, interpolating where the file has none. `duration` bounds an unstamped ending."""
    check_word_count(" ".join(cue.text for cue in cues))
    runs = _runs(with_spaces(cues))
    if all(run.start is not None for run in runs):
        runs = _in_order(runs)
    spans = _spans(runs)
    if sum(map(_is_overlong, spans)) > max(2, len(spans) / 2):
        raise MalformedError("gives a few words minutes each. Its times may be in milliseconds: save them as seconds.")
    words: list[Word] = []
    reached = 0.0
    for span, following in zip(spans, [*spans[1:], None], strict=False):
        if span.texts:
            words += _spread(span, *_bounds(span, reached, following, duration))
            reached = words[-1].end
    if words and (last := max(word.end for word in words)) > MAX_DURATION_S:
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
        previous = runs[-1] if runs else None
        if previous and cue.start is not None and (previous.start, previous.end) == (cue.start, cue.end):
            previous.texts += texts
            previous.speakers += [cue.speaker] * len(texts)
            last_texts = previous.texts if texts else last_texts
        elif texts or (cue.start is not None and cue.end is None):
            runs.append(_Run(texts, [cue.speaker] * len(texts), cue.start, cue.end))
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
            spans[-1].texts += run.texts
            spans[-1].speakers += run.speakers
            spans[-1].end = run.end
        else:
            spans.append(run)
    return spans


def _is_overlong(span: _Run) -> bool:
    timed = span.start is not None and span.end is not None
    return timed and (span.end or 0) - (span.start or 0) > _SLACK_S + 2 * _SLOWEST_WORD_S * len(span.texts)


def _bounds(span: _Run, reached: float, following: _Run | None, duration: float | None) -> tuple[float, float]:
    """Return a span's start and end, given where the last word ended."""
    count, limit = len(span.texts), following.start if following else None
    start = max(span.start, 0.0) if span.start is not None else reached
    if span.start is None and (anchor := span.end if span.end is not None else limit) is not None:
        start = min(start, anchor) if reached else max(0.0, anchor - count * _SLOWEST_WORD_S)
    if span.end is not None and span.end >= start and not _is_overlong(span):
        # Captions stay on screen into the next one; an interjection, though, does not end a long turn.
        interjects = following and following.speakers[:1] != span.speakers[-1:] and (following.end or 1e9) < span.end
        lingers = limit is not None and start + count * _FASTEST_WORD_S <= limit < span.end and not interjects
        return start, limit if lingers and limit is not None else span.end
    if limit is not None:
        return start, max(start, min(limit, start + count * _SLOWEST_WORD_S))
    end = start + count * _USUAL_WORD_S
    return start, min(end, max(duration, start + count * _FASTEST_WORD_S)) if duration else end


def _spread(span: _Run, start: float, end: float) -> Iterator[Word]:
    # Only letters and digits weigh, so punctuation moves no word.
    edges = [0, *accumulate(2 + len(text if text.isalnum() else _NOT_LETTER.sub("", text)) for text in span.texts)]
    scale = (end - start) / edges[-1]
    times = [round((start + edge * scale) * 1000) / 1000 for edge in edges]
    return map(Word, span.texts, times, times[1:], span.speakers)
