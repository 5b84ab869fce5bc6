"""Only names are taken from the decoding that a glossary primed."""

import pytest

from rhapsody_dataset.speech.names import with_names
from tests.helpers import words_of

NAMES = ["NAVSEA", "Wes Bos", "Sentry", "Will"]


def heard(text, confidence=0.5):
    return [word._replace(confidence=confidence) for word in words_of(text)]


def merged(words, primed):
    return " ".join(word.text for word in with_names(words, primed.split(), NAMES))


@pytest.mark.parametrize(
    ("plain", "primed", "meant"),
    [
        ("a job with Navy Sea, and so", "a job with NAVSEA and so", "a job with NAVSEA, and so"),
        ("a job with Navasi and so on.", "A shop at NAVSEA. And on", "a job with NAVSEA and so on."),
        ("It is West Boss's idea.", "it is Wes Bos's idea", "It is Wes Bos's idea."),
        ("we use sentry for it", "we use Sentry for it", "we use Sentry for it"),
    ],
)
def test_a_name_is_taken_and_no_other_word_or_mark(plain, primed, meant):
    assert merged(heard(plain), primed) == meant


@pytest.mark.parametrize(
    "primed", ["NAVSEA, Wes Bos, Sentry. so, will you come", "so, NAVSEA you come", "So. Will you come", ""]
)
def test_a_name_that_nobody_said_is_left_out(primed):
    assert merged(heard("so, will you come"), primed) == "so, will you come"


def test_an_ordinary_word_that_was_heard_surely_stays():
    assert merged(heard("in the last century", 0.99), "in the last Sentry") == "in the last century"


def test_a_name_takes_over_the_time_of_what_it_replaces():
    words = heard("with Navy Sea today")
    first, name, last = with_names(words, ["with", "NAVSEA", "today"], NAMES)
    assert (first, last) == (words[0], words[3])
    assert name == words[1]._replace(text="NAVSEA", end=words[2].end, confidence=None)
