"""An episode as summaries, chapters and trailers all read it."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from rhapsody_studio.criteria import proxies
from rhapsody_studio.text.annotation import AnnotatedEpisode
from rhapsody_studio.text.embedding import embed
from rhapsody_studio.text.features import Features
from rhapsody_studio.text.keyphrases import Keyphrases
from rhapsody_studio.text.sentence_features import Wording, opening_features, wording

WEIGHTS = Path(__file__).parent / "shipped" / "summaries.safetensors"
"""The models "summary" and "chapters", which training/fit_summaries.py fits."""


class EpisodeText:
    """An episode's sentences, and what is known of each. Each part is worked out once, when first needed.

    Args:
        annotated: The episode, from `annotate`.
        encode: Turns texts into (texts, 384) MiniLM embeddings. The fitting scripts pass one with a cache.

    Attributes:
        sentences: All of the episode's, in order.
        word_counts: (sentences,).
        starts: (sentences,), in seconds.
        is_skipped: (sentences,), true of each that is not the show.
        is_ad, is_intro, is_teaser: (sentences,), true of those among them that are in a part of that kind.
    """

    def __init__(self, annotated: AnnotatedEpisode, encode: Callable[[Sequence[str]], np.ndarray] = embed) -> None:
        self.annotated = annotated
        self.episode = annotated.episode
        self.sentences = annotated.sentences
        self.is_skipped = annotated.is_skipped()
        self.is_ad = annotated.is_skipped("advert")
        self.is_intro = annotated.is_skipped("intro")
        self.is_teaser = annotated.is_skipped("teaser")
        self.word_counts = np.array([len(sentence.words) for sentence in self.sentences])
        self.starts = np.array([sentence.start for sentence in self.sentences])
        self._encode = encode

    @cached_property
    def embeddings(self) -> np.ndarray:
        """(sentences, 384), each of length 1."""
        return self._encode([sentence.text for sentence in self.sentences])

    @cached_property
    def wordings(self) -> list[Wording]:
        """Each sentence as the features' patterns read it."""
        return [wording(sentence) for sentence in self.sentences]

    @cached_property
    def opening_features(self) -> Features:
        """(sentences,) columns that tell whether a sentence starts something new."""
        return opening_features(self.sentences, self.wordings)

    @cached_property
    def keyphrases(self) -> Keyphrases:
        """The phrases that are said in the show itself."""
        return Keyphrases(self.sentences, self.is_skipped)

    @cached_property
    def entertainment(self) -> np.ndarray:
        """(sentences,): the probability that each gets a laugh."""
        features = proxies.sentence_features(self.sentences, self.embeddings)
        return proxies.sentence_probabilities("entertaining", features)
