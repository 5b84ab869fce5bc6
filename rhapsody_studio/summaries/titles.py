"""Titles and other lines in the speaker's own words: a whole sentence, as it would be quoted in print."""

import re
import textwrap
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from rhapsody_dataset.sentences import is_finished
from rhapsody_studio.summaries.writing.passages import Passage, sentence_weights
from rhapsody_studio.summaries.writing.terms import content_words

MAX_TITLE_CHARACTERS = 100
"""YouTube's limit. Past 72, a title counts as long."""

_TITLE_CHARACTERS = range(20, 73)
_POINT_CHARACTERS = range(50, 181)
_NEEDS_ITS_NEIGHBOURS = re.compile(
    r"^(?:it|that|this|these|those|they|he|she|because|which|or|then|also|to|of|for|with|like)\b"
    r"|\b(?:he|she|him|them|earlier|i said|you said)\b",
    re.IGNORECASE,
)
_UNCLEAN = re.compile(
    r"\b(?:um+|uh+|you know|i mean|kind of|sort of|yeah)\b|\b(\w+),? \1\b|--|\.\.\.|[\[\]…]|, (?:right|like)\b", re.I
)
_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y|me)\b")
_POINTING = re.compile(r"\b(?:this|that|these|those|they|it|there|here)\b", re.IGNORECASE)
_VAGUE = re.compile(r"\b(?:like|just|so|really|stuff|things?|whatever)\b", re.IGNORECASE)
# These add to, or count against, a sentence whose weight among the passage's is from 0 to 1. They are rounded from a
# regression on 1,100 model-labelled sentences of the writer's tuning shows.
_PICK_GAIN, _QUESTION_GAIN = 0.5, 0.8
_FAULT_COST, _EMPTY_COST, _LENGTH_COST_A_CHARACTER = 0.5, 1.5, 0.025
_FIRST_PERSON_COST, _POINTING_COST, _VAGUE_COST, _COMMA_COST = 0.4, 0.25, 0.2, 0.15
_MIN_CONTENT_WORDS = 3


class Quotation(NamedTuple):
    """A sentence in quotation marks, when it starts, and how well it stands alone."""

    start: float
    text: str
    merit: float


def title_of(passage: Passage, taken: Collection[str] = ()) -> str:
    """Return the short, clean sentence that best stands for a passage, other than those `taken`.

    Only where every sentence is too long for a title is one cut short, with an ellipsis.
    """
    merits = _merits(passage, _TITLE_CHARACTERS) + _QUESTION_GAIN * _asks(passage)
    titles = [passage.printed[at].removesuffix(".") for at in np.argsort(-merits, kind="stable")]
    fitting = [title for title in titles if len(title) <= MAX_TITLE_CHARACTERS and content_words(title)]
    title = next((title for title in fitting if title not in taken), titles[0])
    shortened = textwrap.shorten(title, MAX_TITLE_CHARACTERS, placeholder="…")
    return title[: MAX_TITLE_CHARACTERS - 1] + "…" if shortened == "…" else shortened


def quoted_point(passage: Passage) -> Quotation:
    """Return the sentence that best makes a passage's point. It is a question only where all are."""
    merits, asks = _merits(passage, _POINT_CHARACTERS), _asks(passage)
    best = int(np.where(asks & ~asks.all(), -np.inf, merits).argmax())
    return Quotation(passage.sentences[best].start, f"“{passage.printed[best]}”", float(merits[best]))


def _asks(passage: Passage) -> np.ndarray:
    return np.array([text.endswith("?") for text in passage.printed])


def _merits(passage: Passage, characters: range) -> np.ndarray:
    """Return (sentences,): how much each is worth quoting at this length."""
    weights = np.array(sentence_weights(passage.printed))
    ends_well = np.array([is_finished(sentence) for sentence in passage.sentences])
    is_whole = ends_well & np.append(True, ends_well[:-1])
    costs = np.array([_cost(text, characters) for text in passage.printed]) + _FAULT_COST * ~is_whole
    return weights / (weights.max() or 1.0) + _PICK_GAIN * passage.picks - costs


def _cost(text: str, characters: range) -> float:
    """Weigh the signs that a sentence is talk that needs its context, and would not be written down."""
    faults = len(_NEEDS_ITS_NEIGHBOURS.findall(text)) + len(_UNCLEAN.findall(text)) + text.count('"') % 2
    return (
        _FAULT_COST * faults
        + _FIRST_PERSON_COST * bool(_FIRST_PERSON.search(text))
        + _POINTING_COST * bool(_POINTING.search(text))
        + _VAGUE_COST * len(_VAGUE.findall(text))
        + _COMMA_COST * text.count(",")
        + _LENGTH_COST_A_CHARACTER * max(characters.start - len(text), len(text) - characters.stop, 0)
        + _EMPTY_COST * (len(content_words(text)) < _MIN_CONTENT_WORDS)
    )
