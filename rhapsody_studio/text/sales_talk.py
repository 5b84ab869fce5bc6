"""The wording that adverts share whatever they sell: naming a sponsor, making an offer, saying where to go.

The passage model also takes news of a product for an advert, since it sounds like one. Such news asks nothing of the
listener. training/fit_sales_talk.py fits the weights.
"""

import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from rhapsody_studio.text.features import load_model

WEIGHTS = Path(__file__).parent / "shipped" / "sales_talk.safetensors"
TERM_BUCKETS = 2**18
WINDOW_WORDS = 20

_LONGEST_PHRASE = 3
_PHRASE_MULTIPLIER = np.uint64(1_000_003)
# However a recognizer wrote an address, it is read as it was said.
_SPOKEN_MARKS = str.maketrans({".": " dot ", "/": " slash ", "%": " percent ", "$": " dollars "})


def sales_talk(words: Sequence[str], lengths: np.ndarray) -> np.ndarray:
    """Return (words,): how far the phrases around each one raise the log odds of an advert.

    It is 0 throughout a sentence that holds no such phrase. `lengths` are the sentences', in words.
    """
    terms, owners = term_ids(words)
    weights = np.bincount(owners, load_model(WEIGHTS, "sales_talk").weights["terms"][terms].sum(1), len(words))
    around = np.convolve(weights, np.ones(WINDOW_WORDS))[WINDOW_WORDS // 2 :][: len(words)]
    return around * np.repeat(np.add.reduceat(weights, lengths.cumsum() - lengths) > 0, lengths)


def term_ids(words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Return spoken parts × 3, the buckets of the phrases that each part starts, and the index of each one's word."""
    parts = {word: [zlib.crc32(part.encode()) for part in _spoken_parts(word)] for word in set(words)}
    hashes = np.array([part for word in words for part in parts[word]], np.uint64)
    phrases = [hashes]
    for ahead in range(1, _LONGEST_PHRASE):
        phrases.append(phrases[-1] * _PHRASE_MULTIPLIER + np.pad(hashes, (0, ahead))[ahead:])
    owners = np.repeat(np.arange(len(words)), [len(parts[word]) for word in words])
    return (np.column_stack(phrases) % np.uint64(TERM_BUCKETS)).astype(np.int32), owners


def _spoken_parts(word: str) -> Iterable[str]:
    for part in word.casefold().rstrip(".,?!\"”’')").translate(_SPOKEN_MARKS).split():
        letters = "".join(filter(str.isalnum, part))
        yield "0" if letters.isdigit() else letters
