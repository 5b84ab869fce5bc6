"""Comparing written words with spoken ones, whatever their case or ending."""

import re
import unicodedata
from functools import cache
from pathlib import Path

from rhapsody_studio.text.keyphrases import FUNCTION_WORDS

COMMON_WORDS = Path(__file__).parents[1] / "shipped" / "common_words.txt"
"""The words that are not names, which training/count_common_words.py lists."""

# "Node.js", "3.5", "10,000", "C++" and "don't" are one word each, and "real-time" is two.
_WORD = re.compile(r"[^\W_]+(?:(?:['.&]|(?<=\d),(?=\d{3}))[^\W_]+)*[+#]*")
_ENDING = re.compile(
    r"(?<=\w{3})(?:ations?|ating|ated|ates?|ments?|ions?|ings?|ness|ied|ies|ity|ers?|ed|es|ly|al|[esy])$"
)
_STEM_LETTERS = 6


def words_of(text: str) -> list[str]:
    """Return a text's words as they are spelt, without the punctuation between them or a possessive's ending."""
    words = _WORD.findall(unicodedata.normalize("NFC", text).replace("’", "'"))
    return [word if word.casefold() in FUNCTION_WORDS else word.removesuffix("'s") for word in words]


def content_words(text: str) -> list[str]:
    """Return, in lower case, the words that say what a text is about."""
    return [word for word in map(str.casefold, words_of(text)) if word not in FUNCTION_WORDS]


def stem(word: str) -> str:
    """Return what "hire", "hires" and "hiring" have in common."""
    return re.sub(r"(\w)\1$", r"\1", _ENDING.sub("", word.casefold()))[:_STEM_LETTERS]


def is_common(word: str) -> bool:
    """Whether a word is usually written in lower case, as "bread" is and "Berlin" is not."""
    return word.casefold() in FUNCTION_WORDS or word.casefold() in _common_words()


@cache
def _common_words() -> frozenset[str]:
    return frozenset(COMMON_WORDS.read_text(encoding="utf-8").split())
