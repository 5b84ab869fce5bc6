"""What each sentence would be in a clip: where thoughts start and end, what is quotable, and what is not the show.

The passage model judges a sentence by one token of it, and never sees where it ends. Here each sentence is described
as a whole for the sentence network, which reads it among its neighbours.
"""

import zlib
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import expit

from rhapsody_dataset.words import normalize_word
from rhapsody_studio.text.features import Features
from rhapsody_studio.text.keyphrases import FUNCTION_WORDS
from rhapsody_studio.text.sales_talk import sales_talk
from rhapsody_studio.text.vectors import log_odds, running_sums

if TYPE_CHECKING:
    from rhapsody_model.models.modeling_passage import WordPredictions

TERM_BUCKETS = 2**16

_FUNCTION_WORDS = frozenset(map(normalize_word, FUNCTION_WORDS)) | {""}
_STEM_LETTERS = 5
_SUBJECT_WORDS = 50
_FIRST_WORDS, _NEXT_WORDS = 15, 8
# How much better than their words say the cuts at a change of speaker were graded, in 1,378 validation sentences.
_TURN_LOG_ODDS_OPENING, _TURN_LOG_ODDS_CLOSING = 0.35, 0.85


class SentenceInputs(NamedTuple):
    """What the sentence network reads of some sentences in a row."""

    states: np.ndarray
    """Sentences × 3 × width: the passage model's state at the first word, its mean, and its state at the last."""
    features: Features
    term_ids: np.ndarray
    """The buckets of all the sentences' terms, end to end."""
    term_values: np.ndarray
    term_counts: np.ndarray
    """How many of those are each sentence's."""


@dataclass(frozen=True, eq=False)
class Thoughts:
    """Judges the sentences of a transcript as parts of clips."""

    words: Sequence[str]
    """With their punctuation."""
    bounds: np.ndarray
    """(sentences + 1,): the index of each sentence's first word, and then the number of words."""
    predictions: "WordPredictions"
    restored: Set[int] = frozenset()
    """The indices of the words whose punctuation is the passage model's guess."""
    turns: Set[int] = frozenset()
    """The indices of the words at which another speaker starts."""

    @cached_property
    def opening(self) -> np.ndarray:
        """(sentences,): how well a clip would begin with each, from 0 to 1."""
        return expit(self.logits["opening"] + _TURN_LOG_ODDS_OPENING * self._at_turns(self.bounds[:-1]))

    @cached_property
    def closing(self) -> np.ndarray:
        """(sentences,): how well a clip would end with each, from 0 to 1."""
        return expit(self.logits["closing"] + _TURN_LOG_ODDS_CLOSING * self._at_turns(self.bounds[1:]))

    @cached_property
    def quotable(self) -> np.ndarray:
        """(sentences,): how surely each would make a stranger want to hear the episode, from 0 to 1."""
        return expit(self.logits["quotable"])

    @cached_property
    def postable(self) -> np.ndarray:
        """(sentences,): how surely each lies in a passage that is worth posting, from 0 to 1."""
        return expit(self.logits["postable"])

    @cached_property
    def advert(self) -> np.ndarray:
        """(sentences,): the probability that each is part of an advert."""
        return expit(self.logits["advert"])

    @cached_property
    def housekeeping(self) -> np.ndarray:
        """(sentences,): the probability that each is part of a greeting, thanks, credits or the like."""
        return expit(self.logits["housekeeping"])

    @cached_property
    def sales_talk(self) -> np.ndarray:
        """(words,): how far the phrases around each raise the log odds of an advert."""
        return sales_talk(self.words, np.diff(self.bounds))

    @cached_property
    def asks(self) -> np.ndarray:
        """(sentences,), true of each question."""
        return np.array([_is_question(self.words[stop - 1]) for stop in self.bounds[1:]])

    @cached_property
    def logits(self) -> dict[str, np.ndarray]:
        """(sentences,) for each of the sentence network's heads."""
        from rhapsody_studio.text.sentence_network import shipped_network

        return shipped_network().logits(self.inputs())

    def _at_turns(self, cuts: np.ndarray) -> np.ndarray:
        is_turn = np.array([cut in self.turns for cut in cuts.tolist()])
        return is_turn - is_turn.mean()

    def inputs(self) -> SentenceInputs:
        """Describe the sentences for the network."""
        states, firsts, stops = self.predictions.states, self.bounds[:-1], self.bounds[1:]
        means = np.add.reduceat(states, firsts, dtype=np.float32) / (stops - firsts)[:, None]
        terms = [list(self._terms(first, stop)) for first, stop in pairwise(self.bounds.tolist())]
        return SentenceInputs(
            np.stack([states[firsts], means, states[stops - 1]], 1, dtype=np.float32),
            self.features,
            np.array([zlib.crc32(name.encode()) % TERM_BUCKETS for own in terms for name, _ in own]),
            np.array([value for own in terms for _, value in own], np.float32),
            np.array([len(own) for own in terms]),
        )

    @cached_property
    def features(self) -> Features:
        """By name, one value for each sentence.

        opening, closing            The passage model's log odds at its first word, and at its last.
        after_start, before_end     Their means over the words just inside.
        postable_after, _before     The log odds that the 30 words from its start, or to its end, are worth posting.
        advert, housekeeping        The log odds that its words are either.
        sales_talk                  How far its phrases raise the log odds of an advert.
        start_guessed, end_guessed  1 if the full stop before it, or its own, was restored.
        start_certainty, end_...    The log of the probability of that guess, or else 0.
        shared_at_start, _at_end    How much the words on the two sides have in common, from 0 to 1.
        length                      The log of its number of words.
        subject_words               The log of one more than the number of those that are not function words.
        asks                        1 for a question.
        """
        said, firsts, stops = self.predictions, self.bounds[:-1], self.bounds[1:]

        def mean(values: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
            sums, low, high = running_sums(values.astype(float)), low.clip(min=0), high.clip(max=len(values))
            return (sums[high] - sums[low]) / (high - low)

        opening, closing = log_odds(said.opening), log_odds(said.closing)
        is_guessed = np.array([cut - 1 in self.restored for cut in self.bounds.tolist()], float)
        certainty = is_guessed * np.log(said.marks[self.bounds - 1, 2:].sum(1) + 0.01)
        subject_words = running_sums(np.array([bool(stem) for stem in self._stems], int))
        shared_subject = self._shared_subject()
        return {
            "opening": opening[firsts],
            "closing": closing[stops - 1],
            "after_start": mean(opening, firsts, firsts + 10),
            "before_end": mean(closing, stops - 6, stops),
            "postable_after": log_odds(mean(said.postable, firsts, firsts + 30)),
            "postable_before": log_odds(mean(said.postable, stops - 30, stops)),
            "advert": log_odds(mean(said.advert, firsts, stops)),
            "housekeeping": log_odds(mean(said.housekeeping, firsts, stops)),
            "sales_talk": np.log1p(mean(self.sales_talk.clip(min=0), firsts, stops)),
            "start_guessed": is_guessed[:-1],
            "end_guessed": is_guessed[1:],
            "start_certainty": certainty[:-1],
            "end_certainty": certainty[1:],
            "shared_at_start": shared_subject[:-1],
            "shared_at_end": shared_subject[1:],
            "length": np.log(stops - firsts),
            "subject_words": np.log1p(subject_words[stops] - subject_words[firsts]),
            "asks": self.asks.astype(float),
        }

    def _terms(self, first: int, stop: int) -> Iterator[tuple[str, float]]:
        """The words with which a sentence and its neighbours start and end, each with a weight."""
        own, following = self._plain[first:stop], self._plain[stop : stop + _NEXT_WORDS]
        for count in (1, 2, 3):
            yield f"starts {count} {own[:count]}", 1.0
            yield f"next starts {count} {following[:count]}", 0.7
        for count in (1, 2):
            yield f"ends {count} {own[-count:]}", 0.7
        yield from ((f"holds {word}", 0.5) for word in own[:_FIRST_WORDS])
        yield from ((f"holds {pair}", 0.4) for pair in pairwise(own[: _FIRST_WORDS + 1]))
        yield from ((f"next holds {word}", 0.4) for word in following)
        yield f"follows {self._plain[max(first - 1, 0) : first]}", 0.5
        yield f"length {len(own).bit_length()}", 1.0
        yield f"asks {_is_question(self.words[stop - 1])}", 1.0
        yield f"answers {first > 0 and _is_question(self.words[first - 1])}", 1.0

    @cached_property
    def _plain(self) -> list[str]:
        spellings = {word: normalize_word(word) for word in set(self.words)}
        return [spellings[word] for word in self.words]

    @cached_property
    def _stems(self) -> list[str]:
        """The first letters of each word, or nothing for a function word."""
        return ["" if word in _FUNCTION_WORDS else word.removesuffix("s")[:_STEM_LETTERS] for word in self._plain]

    def _shared_subject(self) -> np.ndarray:
        """For each of `bounds`, the root of the cosine between the sets of stems before and after it."""
        cosines = []
        for cut in self.bounds.tolist():
            before = set(self._stems[max(cut - _SUBJECT_WORDS, 0) : cut]) - {""}
            after = set(self._stems[cut : cut + _SUBJECT_WORDS]) - {""}
            cosines.append(len(before & after) / max(len(before) * len(after), 1) ** 0.5)
        return np.sqrt(cosines)


def _is_question(last_word: str) -> bool:
    return last_word.rstrip("\"”’')").endswith("?")
