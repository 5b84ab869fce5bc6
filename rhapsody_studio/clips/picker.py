"""Choosing the passages of an episode that are most worth posting."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from rhapsody_dataset import Episode, RhapsodyError
from rhapsody_studio.clips.candidates import Candidates, candidate_features, find_candidates
from rhapsody_studio.clips.selection import Clip
from rhapsody_studio.clips.topics import topic_relevance
from rhapsody_studio.show.settings import MAX_SECONDS, MIN_SECONDS
from rhapsody_studio.summaries.titles import title_of
from rhapsody_studio.summaries.writing.passages import Passage
from rhapsody_studio.text.annotation import AnnotatedEpisode

WEIGHTS = {
    "pick": 0.23,
    "replay": 0.06,
    "replay_peak": 0.3,
    "lecture_replay": 0.65,
    "opening": 0.9,
    "closing": 0.8,
    "postable": 0.8,
    "ends_on_question": -0.4,
    "unanswered": -0.7,
    "second_subject": -0.4,
    "not_the_show": -2.0,
    "beside_advert": -0.5,
    "shortfall": -3.0,
    "excess": -1.0,
}
"""Of each of `candidate_features`, chosen on validation episodes and inner folds. See docs/benchmarks.md.

Editors' picks and replays hardly go together. Both count steeply, so a clip is offered for excelling at either. Its
edges count as logs, so that neither makes up for a start in the middle of a thought.
"""

WEAK_SCORE = 0.05
"""A clip under this is offered only when a number of clips is asked for."""

_TOPIC_WEIGHT = 8.0
# A clip right beside a chosen one is likely more of the same.
_NEIGHBOUR_COST, _NEIGHBOUR_S = 0.25, 60.0

Span = tuple[float, float]
"""A start and an end, in seconds."""


class NoClipError(RhapsodyError):
    """No passage of the length that was asked for may be offered."""


def check_length(episode: Episode, min_seconds: float = MIN_SECONDS) -> None:
    """Refuse an episode that has less speech than one clip needs."""
    spoken = episode.words[-1].end - episode.words[0].start
    if spoken < min_seconds:
        raise RhapsodyError(
            f"{episode.origin} is too short: it has {spoken:.1f} s of speech, and a clip needs {min_seconds:g} s."
        )


@dataclass(frozen=True)
class Picker:
    """Picks clips of whole sentences from one episode.

    A passage's merit is a weighted sum of what the passage model and the replay model say of it, and its score is the
    sigmoid of that. Neither model is told where in the episode a passage lies.
    """

    annotated: AnnotatedEpisode
    content_scores: Sequence[float] | None = None
    """The replay model's 100, without listeners' habits at the edges. Without them, replay counts for nothing."""

    def best(
        self,
        count: int,
        *,
        min_seconds: float = MIN_SECONDS,
        max_seconds: float = MAX_SECONDS,
        excluded: Iterable[Span] = (),
        topic: str | None = None,
    ) -> list[Clip]:
        """Return up to `count` clips that do not overlap, best first. None touches a skipped part or `excluded`.

        Raises:
            NoClipError: If there is not even one, or none about the `topic`.
        """
        origin, excluded = self.annotated.episode.origin, list(excluded)
        skipped = [(part.start, part.end) for part in self.annotated.skipped]
        candidates = find_candidates(self.annotated, min_seconds, max_seconds, [*skipped, *excluded])
        if not candidates:
            also = ", and what is posted or never clipped" if excluded else ""
            raise NoClipError(
                f"{origin} has no {min_seconds:g} to {max_seconds:g} s of steady speech in whole sentences, "
                f"outside its intro, outro and adverts{also}."
            )
        merits = self.merits(candidates)
        if topic:
            merits += _TOPIC_WEIGHT * topic_relevance(self.annotated, candidates, topic)
            if not np.isfinite(merits).any():
                raise NoClipError(f"{origin} has no passage about {topic!r} that may be clipped.")
        return [self._clip(candidates, at, merit) for at, merit in best_apart(candidates, merits, count)]

    def around(self, word: int, *, min_seconds: float, max_seconds: float, excluded: Iterable[Span] = ()) -> Clip:
        """Return the best clip that holds the word with this index. It enters no skipped part but that word's own."""
        episode = self.annotated.episode
        sentence = int(self.annotated.word_bounds.searchsorted(word, "right")) - 1
        time = (episode.words[word].start + episode.words[word].end) / 2
        skipped = [(part.start, part.end) for part in self.annotated.skipped if not part.start <= time <= part.end]
        candidates = find_candidates(self.annotated, min_seconds, max_seconds, [*skipped, *excluded])
        candidates = candidates.where((candidates.first <= sentence) & (sentence <= candidates.last))
        if not candidates:
            lengths = f"{min_seconds:g} to {max_seconds:g} s"
            raise NoClipError(
                f"That moment of {episode.origin} lies in no {lengths} of steady speech that may be clipped."
            )
        merits = self.merits(candidates)
        return self._clip(candidates, int(merits.argmax()), merits.max())

    def merits(self, candidates: Candidates) -> np.ndarray:
        """Return (candidates,): the logit of each one's score."""
        features = candidate_features(self.annotated, candidates, self.content_scores)
        return np.sum([WEIGHTS[name] * values for name, values in features.items()], axis=0)

    def _clip(self, candidates: Candidates, at: int, merit: float) -> Clip:
        sentences = self.annotated.sentences[candidates.first[at] : candidates.last[at] + 1]
        words = tuple(word for sentence in sentences for word in sentence.words)
        score = round(float(expit(merit)), 4)
        title = title_of(Passage.of(self.annotated, sentences))
        return Clip(float(candidates.start[at]), float(candidates.end[at]), score, title, words)


def best_apart(candidates: Candidates, merits: np.ndarray, count: int) -> list[tuple[int, float]]:
    """Take the best candidate that overlaps none taken before, up to `count` times. Return each index and merit."""
    merits, chosen = merits.copy(), list[tuple[int, float]]()
    while len(chosen) < count and np.isfinite(merits).any():
        best = int(merits.argmax())
        chosen.append((best, float(merits[best])))
        gaps = np.maximum(candidates.start - candidates.end[best], candidates.start[best] - candidates.end)
        shares_a_sentence = (candidates.first <= candidates.last[best]) & (candidates.last >= candidates.first[best])
        merits -= _NEIGHBOUR_COST * np.exp(-gaps.clip(min=0) / _NEIGHBOUR_S)
        merits[(gaps < 0) | shares_a_sentence] = -np.inf
    return chosen
