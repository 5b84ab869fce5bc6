"""A summary in the speakers' own words: the few sentences that say most as a description would.

A linear model scores the sentences. training/fit_summaries.py fits it to creators' own descriptions.
"""

import re
from collections.abc import Sequence

import numpy as np

from rhapsody_dataset.sentences import is_finished
from rhapsody_studio.summaries.episode_text import WEIGHTS, EpisodeText
from rhapsody_studio.summaries.quoting import tidied
from rhapsody_studio.summaries.summary_features import summary_features
from rhapsody_studio.summaries.writing.terms import content_words
from rhapsody_studio.text.features import load_model
from rhapsody_studio.text.keyphrases import listed
from rhapsody_studio.text.script import spoken

_MIN_QUOTE_WORDS, _MAX_QUOTE_WORDS = 7, 48
# These three are in the units of the model's scores.
_REPEAT_COST, _DANGLING_COST, _FOLLOWING_GAIN = 1.5, 0.3, 0.4
_MAX_SIMILARITY = 0.9
# A sentence far below the best would only fill the space.
_MIN_SHARE_OF_BEST = 0.45
_OPENING_SENTENCES = 40
_DANGLING = re.compile(
    r"^(?:it|that|this|these|those|they|he|she|because|which|or|then|also|especially)\b(?! (?:week|episode))"
    r"|^\w+, |\?$|\b(?:earlier|later|i (?:said|mentioned)|you (?:said|mentioned))\b|[\[\]]|--|\.\.\.",
    re.IGNORECASE,
)
# This, and the use that `quotable` makes of it, follow one show's opening: see shipped/README.md.
_SHOW_NAME = re.compile(r"(?i:welcome (?:back )?to|listening to|episode \w+ of) (?:the )?((?:[A-Z]\w* )*[A-Z]\w*)")
_OWN_NAME = re.compile(r"\b(?:I['’]m|I am) [A-Z]")


def summary(text: EpisodeText, people: Sequence[str], words: int) -> str:
    """Return who takes part, and some of the episode's sentences as quotations, within `words` words."""
    # One name before the quotations would read as their speaker's, while somebody unnamed may have said them.
    heading = f"With {listed(people)}. From the episode:" if len(people) > 1 else "From the episode:"
    quotes = [tidied(sentence) for sentence in text.sentences]
    scores = sentence_scores(text) - _DANGLING_COST * np.array([_dangling_signs(quote) for quote in quotes])
    scores[~quotable(text, quotes)] = -np.inf
    lengths = np.array([len(quote.split()) for quote in quotes])
    room = words - len(heading.split())
    if chosen := _choose(scores, lengths, text.embeddings, room):
        return " ".join([heading, *(f"“{quotes[index]}”" for index in sorted(chosen))])
    # No whole sentence fits, or none is long enough to say much.
    best = int(scores.argmax() if np.isfinite(scores).any() else (lengths * ~text.is_skipped).argmax())
    kept = quotes[best].split()[:words]
    return (
        ""
        if text.is_skipped[best] or not content_words(quotes[best])
        else f"“{' '.join(kept)}{'…' if len(kept) < lengths[best] else ''}”"
    )


def sentence_scores(text: EpisodeText) -> np.ndarray:
    """Return (sentences,) from the shipped model: the higher, the more a sentence is like a creator's description."""
    return load_model(WEIGHTS, "summary").scores(summary_features(text))


def quotable(text: EpisodeText, quotes: list[str]) -> np.ndarray:
    """Return (sentences,), true of those that a summary may hold. `quotes` are the sentences, tidied."""
    allowed = np.array([_MIN_QUOTE_WORDS <= len(quote.split()) <= _MAX_QUOTE_WORDS for quote in quotes])
    allowed &= ~text.is_skipped
    if show := _show_name(text):  # the show's standing description of itself
        allowed &= [not spoken(quote).startswith((f"{show} is ", f"this is {show}")) for quote in quotes]

    ends_well = np.array([is_finished(sentence) for sentence in text.sentences])
    follows_an_end = np.append(True, ends_well[:-1])
    has_capital = np.array([sentence.text[0].isupper() for sentence in text.sentences])
    whole = allowed & ends_well & (follows_an_end | has_capital)
    # A transcript with little punctuation has few whole sentences, and then any will do.
    return whole if whole.sum() >= allowed.sum() / 4 else allowed


def _choose(scores: np.ndarray, lengths: np.ndarray, embeddings: np.ndarray, room: int) -> list[int]:
    """Take the best sentences that fit in `room` words and do not repeat each other, best first."""
    scores, chosen = scores.copy(), list[int]()
    similarity = np.zeros(len(scores))  # to the nearest sentence that is chosen
    floor = -np.inf
    while True:
        usable = (lengths <= room) & (scores > floor) & (similarity < _MAX_SIMILARITY)
        if not usable.any():
            return chosen
        best = int(np.where(usable, scores - _REPEAT_COST * similarity**2, -np.inf).argmax())
        chosen.append(best)
        scores[best + 1 : best + 2] += _FOLLOWING_GAIN  # sentences that were said together read better together
        similarity = np.maximum(similarity, embeddings @ embeddings[best])
        room -= lengths[best]
        floor = _MIN_SHARE_OF_BEST * scores[chosen[0]]


def _show_name(text: EpisodeText) -> str:
    """Return the name that the opening gives the show, as `spoken` writes it, or "" if it gives none."""
    opening = " ".join(sentence.text for sentence in text.sentences[:_OPENING_SENTENCES])
    match = _SHOW_NAME.search(opening)
    return spoken(match[1]) if match else ""


def _dangling_signs(quote: str) -> int:
    """Count the signs that a sentence needs its neighbours, or says only what the heading has."""
    signs = len(_DANGLING.findall(quote))
    if quote.count('"') % 2:
        signs += 1
    if _OWN_NAME.search(quote):
        signs += 2
    return signs
