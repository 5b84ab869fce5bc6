"""Taking a glossary's names, and nothing else, from a decoding that was told to expect them.

A prompt sways every word that Whisper writes, and its punctuation too. So the other words come from a decoding without.
"""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import combinations

from rhapsody_dataset.episode import Word
from rhapsody_dataset.speech.corrections import between_marks_of, differences, ends_sentence, rewritten, split_marks
from rhapsody_dataset.words import normalize_word

# A name must share this much of its spelling with what it replaces. A prompt also puts names where none was said.
_MIN_SIMILARITY = 0.5
# An ordinary word that was heard this surely, as "century" in "last century", is not the name that sounds like it.
_SURE = 0.9
_POSSESSIVE = re.compile(r"['’]s$")


def with_names(words: Sequence[Word], primed: Sequence[str], names: Sequence[str]) -> list[Word]:
    """Return the words, with each name that the primed decoding heard in place of what sounds like it.

    Args:
        words: One chunk's, decoded with no prompt.
        primed: The same chunk's, decoded with the names as its prompt.
        names: As they are spelt.
    """
    named = _places_of(names, primed)
    # A name keeps its capitals here, so that it differs from the same letters in another case.
    keys = [text if at in named else normalize_word(text) for at, text in enumerate(primed)]
    result = list(words)
    for heard, expected in reversed(differences([normalize_word(word.text) for word in words], keys)):
        places = [at for at in range(expected.start, expected.stop) if at in named]
        if not places or places[-1] - places[0] >= len(places):
            continue
        texts = [primed[at] for at in places]
        replaced = _most_alike(words, heard, texts)
        opens_sentence = places[0] == 0 or ends_sentence(primed[places[0] - 1])
        if replaced and not _is_ordinary(words[replaced], texts, opens_sentence=opens_sentence):
            result[replaced] = rewritten(words[replaced], between_marks_of(words[replaced], texts))
    return result


def _places_of(names: Sequence[str], texts: Sequence[str]) -> set[int]:
    """Return the index of each word that is part of a name, spelt just so."""

    def bare(text: str) -> str:
        return _POSSESSIVE.sub("", split_marks(text)[1])

    said = list(map(bare, texts))
    places: set[int] = set()
    for name in names:
        parts = list(map(bare, name.split()))
        for first in range(len(said)):
            if said[first : first + len(parts)] == parts:
                places.update(range(first, first + len(parts)))
    return places


def _most_alike(words: Sequence[Word], within: slice, texts: Sequence[str]) -> slice | None:
    """Return the run of words whose letters are most like the texts', or None if none is like them."""
    letters = normalize_word("".join(texts))

    def similarity(run: slice) -> float:
        heard = normalize_word("".join(word.text for word in words[run]))
        return SequenceMatcher(None, heard, letters, autojunk=False).ratio()

    bounds = combinations(range(within.start, within.stop + 1), 2)
    runs = (slice(first, stop) for first, stop in bounds if stop - first <= 2 * len(texts) + 2)
    best = max(runs, key=similarity, default=None)
    return best if best and similarity(best) >= _MIN_SIMILARITY else None


def _is_ordinary(heard: Sequence[Word], texts: Sequence[str], *, opens_sentence: bool) -> bool:
    """Whether what was heard is no name. "Will" may owe its capital to a full stop that only the prompt brought."""
    if not all(word.text.islower() for word in heard):
        return False
    is_same_word = [normalize_word(word.text) for word in heard] == list(map(normalize_word, texts[:1]))
    return (opens_sentence and is_same_word) or all((word.confidence or 0) >= _SURE for word in heard)
