"""Every run of whole sentences that could be a clip, with what is known of each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields

import numpy as np
from scipy.special import logit

from rhapsody_dataset.segments import mean_scores
from rhapsody_studio.text.annotation import AnnotatedEpisode
from rhapsody_studio.text.thoughts import Thoughts
from rhapsody_studio.text.vectors import running_sums

_USUAL_S = 40.0
_BESIDE_ADVERT_S = 15.0
_MAX_PEAK = 3.5
_MIN_WORDS_PER_S = 0.8
_MAX_SILENCE_S = 8.0
# A replay graph's first and last two segments measure habit.
_INNER_SEGMENTS = slice(2, -2)
# The standard deviation of the compact model's logits over a typical episode. Where they vary more, it is surer, and
# more often right. The bound keeps a model with another scale from counting for everything or for nothing.
_USUAL_SPREAD, _MAX_SPREAD_RATIO = 0.52, 1.5
# The mean of `postable` over a typical lecture, and over all but the driest conversations.
_LECTURE_POSTABLE, _CONVERSATION_POSTABLE = 0.12, 0.22
_ANSWER_WORDS, _INTRODUCTION_WORDS = 60, 40


@dataclass(frozen=True)
class Candidates:
    """Passages of one episode. Each field has one value for each passage."""

    first: np.ndarray
    """The index of its first sentence."""
    last: np.ndarray
    """The index of its last sentence."""
    start: np.ndarray
    """In seconds."""
    end: np.ndarray
    """In seconds."""

    def __len__(self) -> int:
        return len(self.first)

    def where(self, keep: np.ndarray) -> "Candidates":
        """Return the passages that a mask or an array of indices selects."""
        return Candidates(*(getattr(self, each.name)[keep] for each in fields(self)))


def find_candidates(
    annotated: AnnotatedEpisode, min_seconds: float, max_seconds: float, excluded: Iterable[tuple[float, float]]
) -> Candidates:
    """Return the runs of sentences of this length that hold steady speech, and touch nothing that is `excluded`."""
    starts = np.array([sentence.start for sentence in annotated.sentences])
    ends = np.array([sentence.end for sentence in annotated.sentences])
    is_excluded = np.zeros(len(starts), bool)
    for start, end in excluded:
        is_excluded |= (start < ends) & (starts < end)
    follows_silence = np.append(False, starts[1:] - ends[:-1] > _MAX_SILENCE_S)

    reach = starts.searchsorted(starts + max_seconds, "right") - np.arange(len(starts))
    first = np.repeat(np.arange(len(starts)), reach)
    last = first + np.arange(len(first)) - np.repeat(reach.cumsum() - reach, reach)
    seconds = ends[last] - starts[first]
    words = annotated.word_bounds[last + 1] - annotated.word_bounds[first]
    exclusions, silences = running_sums(is_excluded.astype(int)), running_sums(follows_silence.astype(int))
    keep = (min_seconds <= seconds) & (seconds <= max_seconds) & (words >= _MIN_WORDS_PER_S * seconds)
    keep &= (exclusions[last + 1] == exclusions[first]) & (silences[last + 1] == silences[first + 1])
    return Candidates(first, last, starts[first], ends[last]).where(keep)


def candidate_features(
    annotated: AnnotatedEpisode, candidates: Candidates, content_scores: Sequence[float] | None
) -> dict[str, np.ndarray]:
    """Return, by name, one value for each candidate.

    pick                The square of how many times likelier editors are to pick from it than from a typical one.
    replay              Its predicted replay, in usual standard deviations from the episode's mean.
    replay_peak         The square of that, where it is above 0. Real replays rise steeply at the highest peaks.
    lecture_replay      `replay` as far as the episode is like a lecture, where editors' tastes say little.
    opening, closing    The log of how well it begins and ends, which is at most 0.
    postable            How surely it is worth posting, from 0 to 1.
    ends_on_question    1 if its last sentence is a question.
    unanswered          How surely it raises a question and stops before the answer is told, from 0 to 1.
    second_subject      How surely another thought opens well inside it, from 0 to 1.
    not_the_show        The mean probability that its words are an advert or housekeeping.
    beside_advert       1 if it comes close to an advert, whose first or last words may have been missed.
    shortfall, excess   The log of how many times shorter, or longer, it is than the usual clip.

    Args:
        annotated: The episode.
        candidates: Its passages.
        content_scores: The replay model's 100, without listeners' habits at the edges. None makes `replay` 0.
    """
    predictions, bounds, thoughts = annotated.predictions, annotated.word_bounds, annotated.thoughts
    first_word, stop_word = bounds[candidates.first], bounds[candidates.last + 1]

    def mean(values: np.ndarray) -> np.ndarray:
        sums = running_sums(values.astype(float))
        return (sums[stop_word] - sums[first_word]) / (stop_word - first_word)

    replay = _replay(content_scores, annotated.episode.duration, candidates)
    like_a_lecture = np.interp(predictions.postable.mean(), [_LECTURE_POSTABLE, _CONVERSATION_POSTABLE], [1, 0])
    seconds = candidates.end - candidates.start
    length = np.log(seconds / np.clip(_USUAL_S, seconds.min(), seconds.max()))
    beside_advert = np.zeros(len(candidates), bool)
    for advert in (part for part in annotated.skipped if part.kind == "advert"):
        beside_advert |= np.maximum(advert.start - candidates.end, candidates.start - advert.end) < _BESIDE_ADVERT_S
    return {
        "pick": mean(np.exp(predictions.pick)) ** 2,
        "replay": replay,
        "replay_peak": replay.clip(0, _MAX_PEAK) ** 2,
        "lecture_replay": like_a_lecture * replay,
        "opening": np.log(thoughts.opening[candidates.first] + 0.01),
        "closing": np.log(thoughts.closing[candidates.last] + 0.01),
        "postable": mean(predictions.postable),
        "ends_on_question": thoughts.asks[candidates.last].astype(float),
        "unanswered": _unanswered(thoughts, candidates),
        "second_subject": _second_subject(thoughts, candidates),
        "not_the_show": mean(predictions.advert + predictions.housekeeping),
        "beside_advert": beside_advert.astype(float),
        "shortfall": (-length).clip(min=0),
        "excess": length.clip(min=0),
    }


def _replay(content_scores: Sequence[float] | None, duration: float, candidates: Candidates) -> np.ndarray:
    if content_scores is None:
        return np.zeros(len(candidates))
    logits = logit(np.clip(content_scores, 1e-6, 1 - 1e-6))
    mean, spread = logits[_INNER_SEGMENTS].mean(), logits[_INNER_SEGMENTS].std()
    scale = np.clip(_USUAL_SPREAD, spread / _MAX_SPREAD_RATIO, spread * _MAX_SPREAD_RATIO)
    return mean_scores(logits - mean, duration, candidates.start, candidates.end) / (scale + 1e-6)


def _unanswered(thoughts: Thoughts, candidates: Candidates) -> np.ndarray:
    """A question counts as far as it opens a thought, which "You know?" does not, and fades as words follow it."""
    raises_question, stops = thoughts.asks * np.sqrt(thoughts.opening), thoughts.bounds[1:]
    unanswered = np.zeros(len(candidates))
    for back in range((candidates.last - candidates.first).max() + 1):
        sentence = np.maximum(candidates.last - back, candidates.first)
        words_since = stops[candidates.last] - stops[sentence]
        unanswered = np.maximum(unanswered, raises_question[sentence] * (1 - words_since / _ANSWER_WORDS))
    return unanswered


def _second_subject(thoughts: Thoughts, candidates: Candidates) -> np.ndarray:
    """The best opening after the first sentences, which may all introduce one subject."""
    first_word, best = thoughts.bounds[candidates.first], np.zeros(len(candidates))
    for ahead in range(1, (candidates.last - candidates.first).max() + 1):
        sentence = np.minimum(candidates.first + ahead, candidates.last)
        is_inside = thoughts.bounds[sentence] - first_word > _INTRODUCTION_WORDS
        best = np.maximum(best, is_inside * thoughts.opening[sentence])
    return best
