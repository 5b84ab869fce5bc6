"""A glossary changes its names, and nothing else."""

import pytest

from rhapsody_dataset import Word
from rhapsody_studio.show.glossary import apply_glossary
from tests.helpers import words_of

GLOSSARY = {name: [] for name in ("Wes Bos", "ReAct", "SaaS", "YouTube", "Acme Inc.", "Johnson & Johnson")}


def corrected(words):
    return " ".join(word.text for word in apply_glossary(words, GLOSSARY))


@pytest.mark.parametrize(
    "said",
    [
        "See how they react to it.",
        "We wrote it in Sass.",
        "Ask Wes Bos & friends",
        "Up 5 % YouTube says",
        "It was Acme Inc. that paid.",
        "Go West; Boss says so.",
    ],
)
def test_other_words_and_marks_stay_as_they_are(said):
    assert corrected(words_of(said)) == said


def test_a_name_may_hold_a_mark():
    assert corrected(words_of("At Johnson & johnson, yes")) == "At Johnson & Johnson, yes"


def test_captions_without_capitals_get_their_names():
    assert corrected(words_of("it is on youtube")) == "it is on YouTube"


def test_two_speakers_words_are_not_one_name():
    words = [*words_of("Go West", speaker="A"), *words_of("Boss said no", 1, speaker="B")]
    assert corrected(words) == "Go West Boss said no"


def test_a_name_is_no_longer_doubtful_and_other_words_keep_their_confidence():
    heard = [Word(text, at, at + 1, confidence=0.3) for at, text in enumerate(["Ask", "West", "Boss", "why"])]
    assert [word.confidence for word in apply_glossary(heard, GLOSSARY)] == [0.3, None, None, 0.3]
