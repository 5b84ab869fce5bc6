"""What a writer is shown of a stretch of talk: its sentences as they would be printed, and fewer if it is long."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import log
from typing import Self

import numpy as np

from rhapsody_dataset import Sentence
from rhapsody_studio.summaries.quoting import tidied
from rhapsody_studio.summaries.writing.terms import content_words, stem
from rhapsody_studio.text.annotation import AnnotatedEpisode
from rhapsody_studio.text.keyphrases import rarity

EXCERPT_WORDS = 210
# A subject is mostly announced, or asked about, where it starts.
_OPENING_WORDS = 70
_MIN_SENTENCE_WORDS = 4
_COMMON_NATS = 6.0


@dataclass(frozen=True, eq=False)
class Passage:
    """A clip's or a chapter's sentences, in order."""

    sentences: tuple[Sentence, ...]
    picks: np.ndarray | float = 0.0
    """(sentences,): the log of how many times likelier an editor is to pick each than a typical one."""

    @classmethod
    def of(cls, annotated: AnnotatedEpisode, sentences: Sequence[Sentence]) -> Self:
        """Return some of an episode's sentences, with what the passage model says of them."""
        return cls(tuple(sentences), annotated.picks(sentences))

    @cached_property
    def printed(self) -> list[str]:
        """Each sentence without its lead-in, fillers and false starts."""
        return [tidied(sentence) for sentence in self.sentences]

    def excerpt(self, max_words: int = EXCERPT_WORDS) -> str:
        """Return the opening, and then the sentences that most use the passage's own recurring words, in order."""
        lengths = [len(text.split()) for text in self.printed]
        if sum(lengths) <= max_words:
            return " ".join(self.printed)
        usable = [at for at, length in enumerate(lengths) if length >= _MIN_SENTENCE_WORDS]
        opening = [at for at in usable if sum(lengths[:at]) < _OPENING_WORDS]
        weights = sentence_weights(self.printed)
        chosen, room = [], max_words
        for at in dict.fromkeys([*opening, *sorted(usable, key=lambda at: -weights[at])]):
            if lengths[at] <= room:
                chosen.append(at)
                room -= lengths[at]
        return " ".join(self.printed[at] for at in sorted(chosen)) or " ".join(
            " ".join(self.printed).split()[:max_words]
        )


def sentence_weights(texts: Sequence[str]) -> list[float]:
    """Return how much each sentence holds, for its length, of the uncommon words that the others repeat."""
    rarities = [{stem(word): rarity(word) for word in content_words(text)} for text in texts]
    sentences_with = Counter(term for terms in rarities for term in terms)
    return [
        sum(max(nats - _COMMON_NATS, 0) * log(sentences_with[term]) for term, nats in terms.items())
        / (len(text.split()) + 1) ** 0.6
        for text, terms in zip(texts, rarities, strict=True)
    ]
