"""The shipped text classifiers, fitted to proxy labels by training/fit_criteria.py. shipped/README.md is their card.

Each scores sentences first: is there a laugh here, does a new voice start, is it an opinion? A window's probability
comes from those of its sentences. They never read speakers' labels.
"""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from rhapsody_dataset import Sentence, Word
from rhapsody_dataset.sentences import is_finished, split_sentences
from rhapsody_studio.text.features import Features, from_rows, load_model, prefixed, shifted
from rhapsody_studio.text.script import phrases
from rhapsody_studio.text.sentence_features import wording

WEIGHTS = Path(__file__).parent / "shipped" / "criteria.safetensors"
"""The models "CRITERION.sentence" and, but for "subjective", "CRITERION.window"."""
DISCUSSION_SHARE = 0.2

_LABELLED_SHARE = 0.8
_NEIGHBOURS = {"previous": -1, "own": 0, "next": 1}
_FIRST_WORDS = "yeah yes no right okay oh well so and but because i you we it thats what thank sure exactly".split()
_COUNTED = {
    "second_person": phrases("you|your|youre|youve"),
    "first_person": phrases("i|im|my|me|ive"),
    "opinions": phrases("i (?:think|feel|believe|love|hate|like|agree)|opinion|should|must"),
    "judgements": phrases(
        "good|great|best|bad|worst|terrible|awesome|amazing|wrong|stupid|crazy|weird|funny|kidding|sorry"
    ),
}


def sentences_without_speakers(words: Sequence[Word]) -> list[Sentence]:
    """Split as if the transcript named no speakers, so that it gets the same scores with them and without."""
    return split_sentences([word._replace(speaker=None) for word in words])


def sentence_features(sentences: Sequence[Sentence], embeddings: np.ndarray) -> Features:
    """Return float32 (sentences,) columns of each sentence's wording, beside its (sentences, 384) MiniLM embedding."""
    return {**from_rows(map(_wording_row, sentences), np.float32), "embedding": embeddings.astype(np.float32)}


def in_context(features: Features) -> Features:
    """Return each sentence's features as `own.NAME`, with its neighbours' as `previous.NAME` and `next.NAME`."""
    together: Features = {}
    for neighbour, step in _NEIGHBOURS.items():
        together |= prefixed(neighbour, shifted(features, step))
    return together


def sentence_probabilities(criterion: str, features: Features) -> np.ndarray:
    """Return (sentences,): the probability of the criterion's proxy label, from an episode's `sentence_features`."""
    return sigmoid(load_model(WEIGHTS, f"{criterion}.sentence").scores(in_context(features)))


def window_features(probabilities: np.ndarray, word_counts: np.ndarray) -> dict[str, float]:
    """Return one window's features, from its sentences' (sentences,) probabilities and lengths in words."""
    words = float(word_counts.sum())
    return {
        "log_sum_of_probabilities": np.log(float(probabilities.sum())),
        "log_highest_probability": np.log(float(probabilities.max())),
        "log_mean_probability": np.log(probabilities @ word_counts / words),
        "log_words": np.log(words),
        "speaker_imbalance": _speaker_imbalance(probabilities, word_counts),
    }


def window_probability(criterion: str, probabilities: np.ndarray, word_counts: np.ndarray) -> float:
    """Return the probability that a window meets a criterion. The arguments are those of `window_features`."""
    if criterion == "subjective":  # no windows are labelled, so it is the share of the words that are opinion
        return float(probabilities @ word_counts / word_counts.sum())
    features = from_rows([window_features(probabilities, word_counts)])
    return sigmoid(load_model(WEIGHTS, f"{criterion}.window").scores(features)).item()


def is_discussion(words: Sequence[Word]) -> bool:
    """Whether, by the words' labels, the second speaker has a fifth of the words."""
    words_said = sorted(Counter(word.speaker for word in words if word.speaker).values(), reverse=True)
    return len(words_said) > 1 and words_said[1] >= DISCUSSION_SHARE * len(words)


def has_speaker_labels(words: Sequence[Word]) -> bool:
    """Whether enough of the words have a speaker for `is_discussion` to go by."""
    return sum(word.speaker is not None for word in words) > _LABELLED_SHARE * len(words)


def sigmoid(logits: np.ndarray) -> np.ndarray:
    """Turn logits into probabilities, none of which is 0."""
    return 1 / (1 + np.exp(-np.clip(logits, -30, 30)))


def _wording_row(sentence: Sentence) -> dict[str, float]:
    lead_in, rest, is_question = wording(sentence)
    first_word = (lead_in + rest).partition(" ")[0]
    return {
        "log_words": np.log(len(sentence.words)) / 3,
        "short": len(sentence.words) < 4,
        "question": is_question,
        "unfinished": not is_finished(sentence),
        "exclamation": bool(re.search(r"!\W*$", sentence.text)),
        **{name: min(len(pattern.findall(rest)), 2) / 2 for name, pattern in _COUNTED.items()},
        **{f"starts_with_{word}": first_word == word for word in _FIRST_WORDS},
    }


def _speaker_imbalance(probabilities: np.ndarray, word_counts: np.ndarray) -> float:
    """Return the expected square of the difference between two speakers' shares: 1 for a monologue, 0 if even.

    Each probability is taken as that of the speaker changing where its sentence starts.
    """
    lead = 0.0  # by how many words whoever speaks now is expected to be ahead
    expected_square = 0.0
    for probability, count in zip(probabilities.tolist(), word_counts.tolist(), strict=True):
        lead *= 1 - 2 * probability
        expected_square += count * (count + 2 * lead)
        lead += count
    return expected_square / float(word_counts.sum()) ** 2
