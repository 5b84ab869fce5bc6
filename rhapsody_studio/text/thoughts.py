"""How well a clip would begin and end at each sentence: where thoughts start, and where they are complete.

The passage model judges a sentence by one token of it. Two small regressions weigh that beside the wording around the
cut, the shift of subject across it, and how surely a sentence ends there. training/fit_thoughts.py fits them.
"""

import zlib
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np
from scipy.special import expit

from rhapsody_dataset.words import normalize_word
from rhapsody_studio.text.features import Features, load_model
from rhapsody_studio.text.keyphrases import FUNCTION_WORDS
from rhapsody_studio.text.vectors import log_odds, running_sums

if TYPE_CHECKING:
    from rhapsody_model.models.modeling_passage import WordPredictions

WEIGHTS = Path(__file__).parent / "shipped" / "thoughts.safetensors"
TERM_BUCKETS = 2**16

Edge = Literal["opening", "closing"]

_FUNCTION_WORDS = frozenset(map(normalize_word, FUNCTION_WORDS)) | {""}
_STEM_LETTERS = 5
_SUBJECT_WORDS = 50
_FIRST_WORDS, _NEXT_WORDS = 15, 8
# How much better than their words say the cuts at a change of speaker were graded, in 1,378 validation sentences.
_TURN_LOG_ODDS = {"opening": 0.35, "closing": 0.85}


@dataclass(frozen=True, eq=False)
class Thoughts:
    """Judges the sentences of a transcript as the edges of clips."""

    words: Sequence[str]
    """With their punctuation."""
    bounds: np.ndarray
    """(sentences + 1,): the index of each sentence's first word, and then the index after the last one's last."""
    predictions: "WordPredictions"
    restored: Set[int] = frozenset()
    """The indices of the words whose punctuation is the passage model's guess."""
    turns: Set[int] = frozenset()
    """The indices of the words at which another speaker starts."""

    @cached_property
    def opening(self) -> np.ndarray:
        """(sentences,): how well a clip would begin with each, from 0 to 1."""
        return self._quality("opening")

    @cached_property
    def closing(self) -> np.ndarray:
        """(sentences,): how well a clip would end with each, from 0 to 1."""
        return self._quality("closing")

    @cached_property
    def asks(self) -> np.ndarray:
        """(sentences,), true of each question."""
        return np.array([_is_question(self.words[stop - 1]) for stop in self.bounds[1:]])

    def _quality(self, edge: Edge) -> np.ndarray:
        term_weights = load_model(WEIGHTS, f"{edge}.wording").weights["terms"]
        is_turn = np.array([cut in self.turns for cut in self._cuts(edge).tolist()])
        from_words = load_model(WEIGHTS, edge).scores(self.features(edge, term_weights))
        return expit(from_words + _TURN_LOG_ODDS[edge] * (is_turn - is_turn.mean()))

    def _cuts(self, edge: Edge) -> np.ndarray:
        """Return (sentences,): the index of the word before which a clip is cut, to open or close with each."""
        return self.bounds[:-1] if edge == "opening" else self.bounds[1:]

    def features(self, edge: Edge, term_weights: np.ndarray) -> Features:
        """Return, by name, one value for each sentence.

        encoder             The passage model's log odds for the sentence.
        encoder_nearby      Their mean over the words just inside the cut.
        wording             The sum of the weights of its `terms`.
        guessed             1 if the full stop at the cut was restored.
        guess_certainty     The log of the probability of that guess, or else 0.
        shared_subject      How much the words on the two sides of the cut have in common, from 0 to 1.
        postable            The log odds that the words inside the cut are worth posting.
        length              The log of its number of words.
        subject_words       The log of one more than the number of those that are not function words.
        """
        said, firsts, stops = self.predictions, self.bounds[:-1], self.bounds[1:]
        opens = edge == "opening"
        cuts, encoder = self._cuts(edge), log_odds(said.opening if opens else said.closing)

        def inside(values: np.ndarray, count: int) -> np.ndarray:
            low, high = (cuts, (cuts + count).clip(max=len(values))) if opens else ((cuts - count).clip(min=0), cuts)
            sums = running_sums(values.astype(float))
            return (sums[high] - sums[low]) / (high - low)

        is_guessed = np.array([cut - 1 in self.restored for cut in cuts.tolist()])
        subject_words = running_sums(np.array([bool(stem) for stem in self._stems], int))
        return {
            "encoder": inside(encoder, 1),
            "encoder_nearby": inside(encoder, 10 if opens else 6),
            "wording": np.array([term_weights[ids] @ values for ids, values in self.terms]),
            "guessed": is_guessed.astype(float),
            "guess_certainty": is_guessed * np.log(said.marks[cuts - 1, 2:].sum(1) + 0.01),
            "shared_subject": self._shared_subject[:-1] if opens else self._shared_subject[1:],
            "postable": log_odds(inside(said.postable, 30)),
            "length": np.log(stops - firsts),
            "subject_words": np.log1p(subject_words[stops] - subject_words[firsts]),
        }

    @cached_property
    def terms(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each sentence, the buckets and the values of the words with which it and its neighbours start and end."""
        hashed = []
        for first, stop in pairwise(self.bounds.tolist()):
            names, values = zip(*self._terms(first, stop), strict=True)
            hashed.append((np.array([zlib.crc32(name.encode()) % TERM_BUCKETS for name in names]), np.array(values)))
        return hashed

    def _terms(self, first: int, stop: int) -> Iterator[tuple[str, float]]:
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

    @cached_property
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
