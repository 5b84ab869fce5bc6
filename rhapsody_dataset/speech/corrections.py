"""Finding where two hearings of the same speech differ, and putting other words in a word's place."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from rhapsody_dataset.episode import Word

_MARKS = re.compile(r"""(["“‘'(\[¿¡]*)(.*?)([.,;:?!…"”’')\]—-]*)""", re.DOTALL)
_ENDS_SENTENCE = re.compile(r"""[.?!…]["”’')\]]*$""")
_LETTERS = re.compile(r"[^\W\d_]*")
# The dot of "U.S." or "Dr." is part of the word.
_ABBREVIATION = re.compile(r"(?:\w\.){2,}|(?:mr|mrs|ms|dr|prof|st|vs|jr|sr|etc|inc)\.", re.IGNORECASE)


def differences(first: Sequence[str], second: Sequence[str]) -> list[tuple[slice, slice]]:
    """Return, in order, each stretch of `first` that `second` has otherwise, with that one. Either may be empty."""
    opcodes = SequenceMatcher(None, first, second, autojunk=False).get_opcodes()
    return [(slice(*bounds[:2]), slice(*bounds[2:])) for kind, *bounds in opcodes if kind != "equal"]


def split_marks(text: str) -> tuple[str, str, str]:
    """Return a word's opening punctuation, the word itself, and its closing punctuation."""
    match = _MARKS.fullmatch(text)
    assert match  # every part may be empty, or hold anything
    opening, bare, closing = match.groups()
    if closing.startswith(".") and _ABBREVIATION.fullmatch(f"{bare}."):
        return opening, f"{bare}.", closing[1:]
    return opening, bare, closing


def ends_sentence(text: str) -> bool:
    """Whether a word's punctuation ends a sentence."""
    return bool(_ENDS_SENTENCE.search(split_marks(text)[2]))


def first_letters(text: str) -> str:
    """Return the letters that a word starts with: "They" of "They're,"."""
    return _LETTERS.findall(text)[0]


def is_capitalized(text: str) -> bool:
    """Whether a word has a capital that it could do without. "I'm", "NASA", "McLean" and "B2B" have not."""
    letters = first_letters(text)
    return letters.istitle() and (len(letters) > 1 or text == "A")


def between_marks_of(words: Sequence[Word], texts: Sequence[str]) -> list[str]:
    """Return the texts with the punctuation that opens and closes `words`, in place of their own."""
    opening, closing = split_marks(words[0].text)[0], split_marks(words[-1].text)[2]
    marked = list(texts)
    marked[0] = opening + "".join(split_marks(marked[0])[1:])
    last = "".join(split_marks(marked[-1])[:2])
    marked[-1] = last + (closing.removeprefix(".") if last.endswith(".") else closing)
    return marked


def rewritten(words: Sequence[Word], texts: Sequence[str]) -> list[Word]:
    """Return the texts in the time and the voice of `words`. A recognizer's confidence says nothing of them."""
    if len(texts) == len(words):
        return [word._replace(text=text, confidence=None) for word, text in zip(words, texts, strict=True)]
    return respell(texts, words[0].start, words[-1].end, words[0].speaker)


def respell(
    texts: Sequence[str], start: float, end: float, speaker: str | None, confidence: float | None = None
) -> list[Word]:
    """Share a stretch of time among words."""
    times = [round(start + (end - start) * at / len(texts), 3) for at in range(len(texts) + 1)]
    return [Word(text, times[at], times[at + 1], speaker, confidence) for at, text in enumerate(texts)]
