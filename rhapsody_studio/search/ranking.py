"""From a query to ranked windows."""

from dataclasses import dataclass, replace
from functools import cache
from math import log

import numpy as np
import pyarrow as pa

from rhapsody_dataset.speaker_labels import is_placeholder
from rhapsody_studio.search import PREFERENCES
from rhapsody_studio.search.query import Query, tokens_of
from rhapsody_studio.search.store import Snapshot
from rhapsody_studio.text.embedding import embed

DEPTH = 1000
"""The most windows that a ranking holds."""

# The weights were chosen on the even-numbered meetings of benchmarks/search.py.
_MEANING_WEIGHT, _SPEAKER_WEIGHT, _EPISODE_WEIGHT = 0.35, 0.2, 0.6
_NEIGHBOUR_WEIGHTS = (0.3, 0.2, 0.1, 0.1)  # for windows 1 to 4 minutes away
_PREFERENCE_WEIGHT = 0.33
# Every query has nearest vectors. Below this cosine, a window that shares no word with it is not a hit.
_MIN_COSINE = 0.18
_MINUTES_APART = 10_000  # more than any episode lasts
_COLUMNS = ("episode", "minute", "voices", *PREFERENCES)

Columns = dict[str, np.ndarray]


@dataclass(frozen=True)
class Ranking:
    """The windows that answer a query, best first."""

    query: Query
    snapshot: Snapshot
    """The version of the index that was searched. Row ids mean nothing in another."""
    columns: Columns
    """`_rowid`, `episode`, `minute`, `voices` and each preference, with a value for each window."""
    scores: np.ndarray

    def rescored(self, scores: np.ndarray) -> "Ranking":
        """Return the same windows in the order of new scores. Ties go by episode and time."""
        order = np.lexsort((self.columns["minute"], self.columns["episode"], -scores))[:DEPTH]
        return replace(self, columns=_rows(self.columns, order), scores=scores[order])

    def preferring(self, preference: str, combine: str = "blend") -> "Ranking":
        """Move up the windows that are likely to be entertaining, subjective, a discussion or replayed.

        The thesis's "product" lets the preference outvote the topic. The "blend" lets it settle near ties.
        """
        probabilities = self.columns[preference].astype(float)
        if combine == "product":
            return self.rescored(self.scores * probabilities)
        return self.rescored(self.scores * (1 - _PREFERENCE_WEIGHT * (1 - probabilities)))


def rank(snapshot: Snapshot, query: Query, mode: str = "hybrid") -> Ranking:
    """Rank windows by their words ("bm25"), or by their words, meaning, speakers and surroundings ("hybrid")."""
    columns, scores = _by_words(snapshot, query)
    if mode == "hybrid" and tokens_of(query.text):
        columns, scores = _with_meaning(snapshot, query, columns, scores)
    return Ranking(query, snapshot, columns, scores).rescored(scores)


def _by_words(snapshot: Snapshot, query: Query) -> tuple[Columns, np.ndarray]:
    """Return the best windows by BM25. A phrase counts as one more term, with a rarity of its own."""
    matched = snapshot.with_terms(query.terms, _COLUMNS, DEPTH)
    lists = [(_columns(matched), matched["_score"].to_numpy())]
    for phrase in query.phrases if snapshot.finds_phrases else ():
        matched = snapshot.with_phrase(phrase.text, _COLUMNS, DEPTH)
        # A phrase that fills the list is a turn of speech, unless there is nothing else to go by.
        if len(matched) == 0 or (len(matched) == DEPTH and query.terms):
            continue
        rarity = log(1 + (snapshot.window_count() - len(matched) + 0.5) / (len(matched) + 0.5))
        scores = matched["_score"].to_numpy()
        lists.append((_columns(matched), phrase.weight * rarity * scores / scores.max()))
    columns, scores = _summed(lists)
    best = np.argsort(-scores, kind="stable")[:DEPTH]
    return _rows(columns, best), scores[best]


def _with_meaning(snapshot: Snapshot, query: Query, by_words: Columns, bm25: np.ndarray) -> tuple[Columns, np.ndarray]:
    nearest = snapshot.nearest(embed([query.text])[0], _COLUMNS, DEPTH)
    by_meaning, cosines = _columns(nearest), 1 - nearest["_distance"].to_numpy()
    columns, scores = _summed(
        [(by_words, (1 - _MEANING_WEIGHT) * _scaled(bm25)), (by_meaning, _MEANING_WEIGHT * _scaled(cosines))]
    )
    scores = scores + _SPEAKER_WEIGHT * _speaker_matches(query.text, columns["voices"])
    scores = _in_context(scores, columns["episode"], columns["minute"])
    related = np.isin(columns["_rowid"], np.union1d(by_words["_rowid"], by_meaning["_rowid"][cosines >= _MIN_COSINE]))
    return _rows(columns, related), scores[related]


def _columns(found: pa.Table) -> Columns:
    return {name: found[name].to_numpy() for name in ("_rowid", *_COLUMNS)}


def _rows(columns: Columns, wanted: np.ndarray) -> Columns:
    return {name: values[wanted] for name, values in columns.items()}


def _summed(lists: list[tuple[Columns, np.ndarray]]) -> tuple[Columns, np.ndarray]:
    """Join lists of scored windows, so that each window comes once, with the sum of its scores."""
    joined = {name: np.concatenate([columns[name] for columns, _ in lists]) for name in ("_rowid", *_COLUMNS)}
    _, firsts, places = np.unique(joined["_rowid"], return_index=True, return_inverse=True)
    sums = np.bincount(places, np.concatenate([scores for _, scores in lists]), len(firsts))
    return _rows(joined, firsts), sums.astype(float)


def _scaled(scores: np.ndarray) -> np.ndarray:
    """The best is 1. A window that just missed the list would be 0, so missing it costs no more than coming last."""
    floor = max(scores.min(), 0) if len(scores) == DEPTH else 0.0
    return (scores - floor).clip(min=0) / max(scores.max(initial=0) - floor, 1e-6)


def _speaker_matches(query: str, voices: np.ndarray) -> np.ndarray:
    """Return, for each window, the largest share of one of its speakers' names that is in the query."""
    asked = set(tokens_of(query))

    @cache
    def share(name: str) -> float:
        # "Speaker 1" is somebody else in each episode, and "chapter 1" is not asking for them.
        parts = set() if is_placeholder(name) and any(map(str.isdigit, name)) else set(tokens_of(name))
        return len(asked & parts) / max(len(parts), 1)

    return np.array([max(map(share, names.split("\n"))) for names in voices])


def _in_context(scores: np.ndarray, episodes: np.ndarray, minutes: np.ndarray) -> np.ndarray:
    """A topic lasts some minutes, so a window gains from its neighbours and from its episode's best."""
    episode_numbers = np.unique(episodes, return_inverse=True)[1]
    places = episode_numbers * _MINUTES_APART + minutes
    order, total = np.argsort(places), scores.copy()
    for distance, weight in enumerate(_NEIGHBOUR_WEIGHTS, 1):
        for wanted in (places - distance, places + distance):
            nearest = order[np.searchsorted(places, wanted, sorter=order).clip(max=len(places) - 1)]
            total += weight * np.where(places[nearest] == wanted, scores[nearest], 0)
    episode_best = np.zeros(len(scores))
    np.maximum.at(episode_best, episode_numbers, scores)
    return total + _EPISODE_WEIGHT * episode_best[episode_numbers]
