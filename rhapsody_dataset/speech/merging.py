"""Correcting words by a second hearing of the same speech, while guarding against its own faults."""

from collections.abc import Sequence
from math import prod
from statistics import fmean

import numpy as np

from rhapsody_dataset.episode import DOUBTFUL, Word
from rhapsody_dataset.speech.corrections import between_marks_of, differences, ends_sentence, is_capitalized
from rhapsody_dataset.words import normalize_word

# Hearings that share less than this are not of the same speech, or one of them has failed.
_MIN_SHARED = 0.5
# "My medical" for "biomedical" loses one word. A hearing that loses more has skipped, and one that gains more, looped.
_MAX_LOST_WORDS, _MAX_GAINED_WORDS = 2, 5
# Captions are better without these, so the second hearing adds none.
_HESITATIONS = frozenset(["um", "uh", "er", "erm", "hmm", "mm"])


def merged(first: Sequence[Word], second: Sequence[Word]) -> list[Word]:
    """Return the first hearing, with the second's words where the two differ and the second can be trusted.

    The words that they agree on keep their spelling, punctuation, times and speakers, and get the higher confidence.
    The whole starts and ends as before. A word with no confidence, such as a glossary's name, is never replaced.
    """
    second = [word for word in second if normalize_word(word.text) not in _HESITATIONS]
    heard, again = ([normalize_word(word.text) for word in words] for words in (first, second))
    disputes = differences(heard, again)
    if sum(old.stop - old.start for old, _ in disputes) > (1 - _MIN_SHARED) * len(first) + _MAX_LOST_WORDS:
        return list(first)
    result = _confirmed(first, second, disputes)
    for old, new in reversed(_joined(disputes)):
        is_at_an_end = old.start == 0 or old.stop == len(first)
        if _letters(first[old]) == _letters(second[new]) or not _is_better(first[old], second[new], is_at_an_end):
            continue
        if not first[old]:  # the words on either side make room
            if _is_repeat(again, new) or None in (first[old.start - 1].confidence, first[old.start].confidence):
                continue
            old, new = (slice(part.start - 1, part.stop + 1) for part in (old, new))
        texts = between_marks_of(result[old], [word.text for word in second[new]])
        texts[0] = _cased(texts[0], first[old.start].text, _opens_sentence(first, old), _opens_sentence(second, new))
        result[old] = _in_place_of(result[old], second[new], texts)
    return result


def _joined(disputes: list[tuple[slice, slice]]) -> list[tuple[slice, slice]]:
    """Join disputes with one word between. Half of "why don't we" for "we don't" would be "why don't we don't"."""
    joined: list[tuple[slice, slice]] = []
    for old, new in disputes:
        if joined and old.start - joined[-1][0].stop <= 1:
            earlier_old, earlier_new = joined.pop()
            old, new = slice(earlier_old.start, old.stop), slice(earlier_new.start, new.stop)
        joined.append((old, new))
    return joined


def _confirmed(first: Sequence[Word], second: Sequence[Word], disputes: list[tuple[slice, slice]]) -> list[Word]:
    """Return the first hearing's words, with the higher confidence for each that the second has too."""
    olds = [at for at in range(len(first)) if not any(old.start <= at < old.stop for old, _ in disputes)]
    news = [at for at in range(len(second)) if not any(new.start <= at < new.stop for _, new in disputes)]
    result = list(first)
    for old, new in zip(olds, news, strict=True):
        if (confidence := first[old].confidence) is not None:
            result[old] = first[old]._replace(confidence=max(confidence, second[new].confidence or 0.0))
    return result


def _is_better(old: Sequence[Word], new: Sequence[Word], is_at_an_end: bool) -> bool:
    """Whether to take the second hearing's side. At an end it may have heard a part of a word, or of a neighbour."""
    if any(word.confidence is None for word in old) or not -_MAX_LOST_WORDS <= len(new) - len(old) <= _MAX_GAINED_WORDS:
        return False
    if len(new) < len(old) and {_letters([word]) for word in new} <= {_letters([word]) for word in old}:
        return False  # a larger model tidies away what people do say: "you know", or a word said twice
    if not old:
        return not is_at_an_end and fmean(_confidences(new)) >= DOUBTFUL
    is_doubtful = any(word.is_doubtful for word in old)
    if is_at_an_end and (not is_doubtful or len(new) > len(old) or _letters(new) in _letters(old)):
        return False
    # A small model spells a word that it does not know as several that it does, and is too sure of those.
    return (is_doubtful and len(new) < len(old)) or prod(_confidences(new)) >= prod(_confidences(old))


def _letters(words: Sequence[Word]) -> str:
    return normalize_word("".join(word.text for word in words))


def _is_repeat(texts: Sequence[str], part: slice) -> bool:
    """Whether the same words come just before or just after."""
    length = part.stop - part.start
    return texts[part] in (texts[max(part.start - length, 0) : part.start], texts[part.stop : part.stop + length])


def _confidences(words: Sequence[Word]) -> list[float]:
    return [word.confidence or 0.0 for word in words]


def _opens_sentence(words: Sequence[Word], part: slice) -> bool:
    return part.start == 0 or ends_sentence(words[part.start - 1].text)


def _cased(text: str, replaced: str, opens_sentence: bool, opened_sentence: bool) -> str:
    """Give a word the capital that its place asks for. `opened_sentence` is of its place in the second hearing."""
    if opens_sentence and text.islower() and not replaced.islower():
        return text.capitalize()
    if opened_sentence and is_capitalized(text) and replaced.islower():
        return text[0].lower() + text[1:]
    return text


def _in_place_of(old: Sequence[Word], new: Sequence[Word], texts: Sequence[str]) -> list[Word]:
    """Return the new words with these texts, fitted to the old ones' time. Each has the speaker of its moment."""
    if len(old) == len(new):
        times = np.array([(word.start, word.end) for word in old])
    else:
        times = np.array([(word.start, word.end) for word in new])
        times = np.interp(times, (new[0].start, new[-1].end), (old[0].start, old[-1].end)).round(3)
        times[0, 0] = old[0].start
    return [
        Word(text, start, end, _speaker_at((start + end) / 2, old), word.confidence)
        for text, word, (start, end) in zip(texts, new, times.tolist(), strict=True)
    ]


def _speaker_at(time: float, words: Sequence[Word]) -> str | None:
    return min(words, key=lambda word: max(word.start - time, time - word.end)).speaker
