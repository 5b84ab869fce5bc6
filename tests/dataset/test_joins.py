"""Capitals and full stops where one chunk of speech meets the next."""

import pytest

from rhapsody_dataset.speech.joins import mend_joins
from tests.helpers import words_of

COMMON = {"they", "a", "i", "will", "new", "the"}


def mended(text, pause=0.3):
    """The text with its join, which a bar marks, mended."""
    before, after = text.split(" | ")
    first = words_of(before)
    words = [*first, *words_of(after, first[-1].end + pause)]
    return " ".join(word.text for word in mend_joins(words, [first[-1].end, 99], lambda word: word.lower() in COMMON))


@pytest.mark.parametrize(
    ("heard", "meant"),
    [
        ("you look back and | They say no.", "you look back and they say no."),
        ("and, you know, | They're here.", "and, you know, they're here."),
        ("it was | A mess.", "it was a mess."),
        ("where it matters most. | in your lives.", "where it matters most, in your lives."),
    ],
)
def test_a_sentence_goes_on_across_a_join(heard, meant):
    assert mended(heard) == meant


@pytest.mark.parametrize(
    "heard",
    [
        "That was it. | They left.",
        "we met in the U.S. | They say no.",
        "and then | I'm off.",
        "we moved to | Virginia that year.",
        "we moved to | New York that year.",
        "I worked at | NASA then.",
        "I asked Will and Will said to ask | Will again.",
        "we met Dr. | who was late.",
        "and so... | we left.",
        "That was it. | iPhones came next.",
    ],
)
def test_names_and_real_sentence_ends_stay(heard):
    assert mended(heard) == heard.replace(" | ", " ")


def test_a_capital_after_a_long_silence_stays():
    assert mended("and | They left.", pause=5) == "and They left."


def test_words_away_from_a_join_stay():
    assert mended("I said, They know. and | so on") == "I said, They know. and so on"
