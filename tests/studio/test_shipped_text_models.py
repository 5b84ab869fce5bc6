"""The shipped summary, chapter and criteria models score a small input as they did in release 0.1.0.

The embeddings are made up, since the int8 encoder rounds differently from one kind of processor to another. After a
deliberate new fit, replace the numbers.
"""

import numpy as np
import pytest

from rhapsody_dataset import Episode
from rhapsody_studio.criteria import proxies
from rhapsody_studio.summaries.chapters import opening_scores
from rhapsody_studio.summaries.episode_text import EpisodeText
from rhapsody_studio.summaries.extractive import sentence_scores
from tests.helpers import words_of
from tests.predictions import with_predictions

TURNS = [
    ("Ada", "Today we are talking about bees with the author of a book on hives."),
    ("Ada", "How did you get your first hive?"),
    ("Bo", "Well, I think it was the worst idea ever, because I had 2 stings by noon!"),
    ("Bo", "That's why I wear a veil."),
    ("Ada", "Okay, let's move on to the next question, about honey."),
]


def made_up_embeddings(texts):
    return np.array([np.sin(np.arange(384) * len(text)) / 192**0.5 for text in texts], np.float32)


def close_to(expected):
    return pytest.approx(expected, abs=2e-4)


@pytest.fixture
def text():
    words = []
    for speaker, said in TURNS:
        words += words_of(said, words[-1].end + 0.5 if words else 0, speaker=speaker)
    return EpisodeText(with_predictions(Episode("bees", words[-1].end, tuple(words))), made_up_embeddings)


def test_summary_scores(text):
    assert sentence_scores(text).tolist() == close_to([3.497, 2.021, 1.2792, 0.3134, 0.5427])


def test_chapter_scores(text):
    assert opening_scores(text).tolist() == close_to([0.6105, 1.7108, 2.2253, 3.1008, 3.9423])


@pytest.mark.parametrize(
    ("criterion", "expected"),
    [
        ("entertaining", [0.0218, 0.0476, 0.0673, 0.0355, 0.0118]),
        ("subjective", [0.1298, 0.0773, 0.7538, 0.1321, 0.1107]),
        ("discussion", [0.0982, 0.0561, 0.5186, 0.2634, 0.2888]),
    ],
)
def test_sentence_probabilities(text, criterion, expected):
    features = proxies.sentence_features(text.sentences, text.embeddings)
    assert proxies.sentence_probabilities(criterion, features).tolist() == close_to(expected)


@pytest.mark.parametrize(
    ("criterion", "expected"), [("entertaining", 0.7348), ("subjective", 0.1381), ("discussion", 0.793)]
)
def test_window_probability(criterion, expected):
    probabilities, word_counts = np.array([0.02, 0.3, 0.1, 0.6, 0.05]), np.array([90, 40, 70, 30, 80])
    assert proxies.window_probability(criterion, probabilities, word_counts) == close_to(expected)
