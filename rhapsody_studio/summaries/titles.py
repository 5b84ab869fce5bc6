"""Titles and other lines in the speaker's own words: a whole sentence, as it would be quoted in print."""

import re
import textwrap
from collections.abc import Collection, Sequence

import numpy as np

from rhapsody_dataset import Sentence
from rhapsody_dataset.sentences import is_finished
from rhapsody_studio.summaries.writing.passages import Passage, sentence_weights
from rhapsody_studio.summaries.writing.terms import content_words, stem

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
# These count against a sentence whose weight among the passage's is from 0 to 1.
_FAULT_COST, _EMPTY_COST, _LENGTH_COST_A_CHARACTER = 0.5, 1.0, 0.025
_GIST_GAIN = 1.2
_MIN_CONTENT_WORDS = 2


def title_of(sentences: Sequence[Sentence], taken: Collection[str] = ()) -> str:
    """Return the short, clean sentence that best stands for a passage, other than those `taken`.

    Only where every sentence is too long for a title is one cut short, with an ellipsis.
    """
    passage = Passage(tuple(sentences))
    titles = [passage.printed[at].removesuffix(".") for at in _ranked(passage, _TITLE_CHARACTERS)]
    fitting = [title for title in titles if len(title) <= MAX_TITLE_CHARACTERS and content_words(title)]
    title = next((title for title in fitting if title not in taken), titles[0])
    shortened = textwrap.shorten(title, MAX_TITLE_CHARACTERS, placeholder="…")
    return title[: MAX_TITLE_CHARACTERS - 1] + "…" if shortened == "…" else shortened


def quoted_point(passage: Passage, gist: str = "") -> tuple[float, str]:
    """Return when the sentence starts that best makes a passage's point, and that sentence in quotation marks.

    A sentence counts for more as it holds the words of `gist`, a model's own statement of the point.
    """
    wanted = set(map(stem, content_words(gist)))
    shares = [
        len(wanted.intersection(map(stem, content_words(text)))) / max(len(wanted), 1) for text in passage.printed
    ]
    ranked = _ranked(passage, _POINT_CHARACTERS, _GIST_GAIN * np.array(shares))
    best = next((at for at in ranked if not passage.printed[at].endswith("?")), ranked[0])
    return passage.sentences[best].start, f"“{passage.printed[best]}”"


def _ranked(passage: Passage, characters: range, gains: np.ndarray | float = 0.0) -> list[int]:
    """Return the sentences' indices, from the one that is most worth quoting at this length."""
    weights = np.array(sentence_weights(passage.printed))
    merits = weights / (weights.max() or 1.0) + gains
    for at, (sentence, text) in enumerate(zip(passage.sentences, passage.printed, strict=True)):
        is_whole = is_finished(sentence) and (at == 0 or is_finished(passage.sentences[at - 1]))
        faults = len(_NEEDS_ITS_NEIGHBOURS.findall(text)) + len(_UNCLEAN.findall(text)) + text.count('"') % 2
        merits[at] -= _FAULT_COST * (faults if is_whole else faults + 1)
        merits[at] -= _LENGTH_COST_A_CHARACTER * max(characters.start - len(text), len(text) - characters.stop, 0)
        if len(content_words(text)) < _MIN_CONTENT_WORDS:
            merits[at] -= _EMPTY_COST
    return np.argsort(-merits, kind="stable").tolist()
