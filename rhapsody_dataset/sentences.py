"""Sentences: from punctuation where there is some, and from pauses where there is none."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from rhapsody_dataset.episode import Sentence, Word

# A longer stretch without a full stop is taken to be unpunctuated. No clip could hold it whole anyway.
_MAX_PUNCTUATED_WORDS = 70
_MAX_PUNCTUATED_S = 30.0
_MAX_GUESSED_WORDS = 32
_MIN_GUESSED_WORDS = 4
_CLEAR_PAUSE_S = 0.7
_LONG_SILENCE_S = 4.0

_FINAL_MARK = re.compile(r"""[.?!…。？！]["”’')\]]*$""")
_ABBREVIATION = re.compile(r"(?:mr|mrs|ms|dr|prof|st|vs|jr|sr|e\.g|i\.e|[a-hj-z])\.$", re.IGNORECASE)
_INITIALS = re.compile(r"(?:\w\.){2,}$")
_OPENERS = frozenset("so but and now well yeah okay yes no what why how when if i it's there's that's let's".split())
_CANNOT_END = frozenset(
    "a an the of to in on for with and or but so is are was were be i my your our their his its that as at by "
    "from if we they he she very because um uh it's i'm you're like what how when which who have has can will "
    "would".split()
)


def split_sentences(words: Sequence[Word]) -> list[Sentence]:
    """Group every word into a sentence. A change of speaker or a long silence ends one too."""
    if not words:
        return []
    cuts = [index for index, (word, following) in enumerate(pairwise(words), 1) if _ends(word, following)]
    punctuated = sum(bool(_FINAL_MARK.search(word.text)) for word in words) >= len(words) / _MAX_PUNCTUATED_WORDS
    sentences = []
    for first, stop in pairwise([0, *cuts, len(words)]):
        run = words[first:stop]
        if punctuated and len(run) <= _MAX_PUNCTUATED_WORDS and run[-1].end - run[0].start <= _MAX_PUNCTUATED_S:
            sentences.append(Sentence(tuple(run)))
        else:
            sentences += _at_pauses(run)
    return sentences


def word_bounds(sentences: Sequence[Sentence]) -> list[int]:
    """Return the index of each sentence's first word among all their words, and then the number of words."""
    return [0, *accumulate(len(sentence.words) for sentence in sentences)]


def is_finished(sentence: Sentence) -> bool:
    """Whether punctuation, and not a guess, ends the sentence."""
    return bool(_FINAL_MARK.search(sentence.words[-1].text))


def _ends(word: Word, following: Word) -> bool:
    if word.speaker != following.speaker or following.start - word.end > _LONG_SILENCE_S:
        return True
    if not _FINAL_MARK.search(word.text) or _ABBREVIATION.match(word.text):
        return False
    if _INITIALS.match(word.text):
        return following.text.lower() in _OPENERS
    return not (word.text.endswith(("...", "…")) and following.text[0].islower())


def _at_pauses(words: Sequence[Word]) -> Iterator[Sentence]:
    """Cut at each clear pause, and at the likeliest place in what runs too long without one."""
    strengths = [0.0] + [_break_strength(word, following) for word, following in pairwise(words)]
    first = 0
    while first < len(words):
        places = range(first + _MIN_GUESSED_WORDS, min(first + _MAX_GUESSED_WORDS, len(words) - _MIN_GUESSED_WORDS) + 1)
        stop = next((place for place in places if strengths[place] >= _CLEAR_PAUSE_S), None)
        if stop is None:
            stop = len(words) if len(words) - first <= _MAX_GUESSED_WORDS else max(places, key=strengths.__getitem__)
        yield Sentence(tuple(words[first:stop]))
        first = stop


def _break_strength(word: Word, following: Word) -> float:
    """Return the pause between two words in seconds, nudged by how sentences tend to end and start."""
    # Captions hide a pause in a word that lasts too long.
    hidden = max(0.0, word.end - word.start - 0.15 - 0.07 * len(word.text))
    strength = min(following.start - word.end + hidden, 1.5)
    if word.text.endswith((",", ";", ":")):
        strength += 0.3
    if following.text.lower() in _OPENERS:
        strength += 0.3
    if word.text.lower() in _CANNOT_END:
        strength -= 0.9
    return strength
