"""Choosing the passages of an episode that are most worth posting."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from rhapsody_dataset import Episode, RhapsodyError
from rhapsody_studio.clips.candidates import Candidates, find_candidates
from rhapsody_studio.clips.estimates import editor_lift, ratings, replay_lift
from rhapsody_studio.clips.selection import Clip
from rhapsody_studio.clips.topics import topic_relevance
from rhapsody_studio.show.settings import MAX_SECONDS, MIN_SECONDS
from rhapsody_studio.summaries.titles import title_of
from rhapsody_studio.summaries.writing.passages import Passage
from rhapsody_studio.text.annotation import AnnotatedEpisode

WEIGHTS = {
    "editor_lift": 1.0,
    "replay_lift": 5.0,
    "well_cut": 4.0,
    "posted": 1.5,
    "not_the_show": -8.0,
    "beside_advert": -1.5,
    "shortfall": -3.5,
    "excess": -2.5,
}
"""Of each of `Picker.terms`, chosen on validation episodes and inner folds. See docs/benchmarks.md.

The first four are expected values of what is measured, so their weights are the rates at which one aim is traded for
another. Editors' picks and replays hardly go together, and a clip is offered for excelling at either.
"""

WEAK_SCORE = 0.15
"""A clip under this is offered only when a number of clips is asked for."""

# The merit that scores a half. A passage taken at random has about 6.5.
_MIDDLE_MERIT = 9.2
_USUAL_S = 40.0
_BESIDE_ADVERT_S = 15.0
_TOPIC_WEIGHT = 15.0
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

    A passage's merit is a weighted sum of what is expected of it, and its score is a sigmoid of that. No estimate is
    told where in the episode a passage lies.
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
        """Return (candidates,): the weighted sum of their `terms`."""
        return np.sum([WEIGHTS[name] * values for name, values in self.terms(candidates).items()], axis=0)

    def terms(self, candidates: Candidates) -> dict[str, np.ndarray]:
        """Return, by name, one value for each candidate.

        editor_lift         How many times likelier it is to hold an editor's pick than any passage of the episode.
        replay_lift         How many times more it will be replayed than the episode's mean.
        well_cut            The probability that it both begins and ends well.
        posted              The probability that it would be posted as it is cut.
        not_the_show        Its words' mean probability of being an advert, plus that of being housekeeping.
        beside_advert       1 if it comes close to an advert, whose first or last words may have been missed.
        shortfall, excess   The log of how many times shorter, or longer, it is than the usual clip.
        """
        annotated, thoughts = self.annotated, self.annotated.thoughts
        replay = np.ones(len(candidates))
        if self.content_scores is not None:
            replay = replay_lift(self.content_scores, annotated.episode.duration, candidates)
        rated, seconds = ratings(thoughts, candidates), candidates.end - candidates.start
        length = np.log(seconds / np.clip(_USUAL_S, seconds.min(), seconds.max()))
        beside_advert = np.zeros(len(candidates), bool)
        for advert in (part for part in annotated.skipped if part.kind == "advert"):
            beside_advert |= np.maximum(advert.start - candidates.end, candidates.start - advert.end) < _BESIDE_ADVERT_S
        return {
            "editor_lift": editor_lift(annotated, candidates),
            "replay_lift": replay,
            "well_cut": rated["begins"] * rated["ends"],
            "posted": rated["posted"],
            "not_the_show": candidates.means(thoughts.advert + thoughts.housekeeping, thoughts.bounds),
            "beside_advert": beside_advert.astype(float),
            "shortfall": (-length).clip(min=0),
            "excess": length.clip(min=0),
        }

    def _clip(self, candidates: Candidates, at: int, merit: float) -> Clip:
        sentences = self.annotated.sentences[candidates.first[at] : candidates.last[at] + 1]
        words = tuple(word for sentence in sentences for word in sentence.words)
        score = round(float(expit(merit - _MIDDLE_MERIT)), 4)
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
