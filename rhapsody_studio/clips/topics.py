"""How much a passage is about a subject that the user named."""

import numpy as np

from rhapsody_dataset.words import normalize_word
from rhapsody_studio.clips.candidates import Candidates
from rhapsody_studio.text.annotation import AnnotatedEpisode
from rhapsody_studio.text.embedding import embed
from rhapsody_studio.text.keyphrases import FUNCTION_WORDS
from rhapsody_studio.text.vectors import running_sums, unit

# The encoder does not know every name, so saying the subject's own words counts beside the cosine.
_ALL_WORDS_GAIN = 0.15
_MIN_RELEVANCE = 0.33
_MAX_BELOW_BEST = 0.25


def topic_relevance(annotated: AnnotatedEpisode, candidates: Candidates, topic: str) -> np.ndarray:
    """Return (candidates,): 0.25 for the one most about the topic, down to 0, and -inf for those not about it."""
    sentences, stops = annotated.sentences, candidates.last + 1
    weights = np.sqrt(np.diff(annotated.word_bounds), dtype=np.float32)[:, None]
    sums = running_sums(embed([sentence.text for sentence in sentences]) * weights)
    subject = embed([topic])[0]
    parts = np.array_split(np.arange(len(candidates)), len(candidates) // 10_000 + 1)
    relevance = np.concatenate([unit(sums[stops[part]] - sums[candidates.first[part]]) @ subject for part in parts])

    wanted = {normalize_word(word) for word in topic.split() if word.casefold() not in FUNCTION_WORDS} - {""}
    said = [{normalize_word(word.text) for word in sentence.words} for sentence in sentences]
    for word in wanted:
        mentions = running_sums(np.array([word in words for words in said], int))
        relevance += _ALL_WORDS_GAIN / len(wanted) * (mentions[stops] > mentions[candidates.first])

    is_about = relevance >= max(_MIN_RELEVANCE, relevance.max() - _MAX_BELOW_BEST)
    return np.where(is_about, relevance - relevance.max() + _MAX_BELOW_BEST, -np.inf)
