"""What to expect of each candidate clip: how editors and listeners would take to it, and how well it is cut."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
from scipy.special import expit, logit

from rhapsody_dataset.segments import mean_scores
from rhapsody_studio.clips.candidates import Candidates
from rhapsody_studio.text.annotation import AnnotatedEpisode
from rhapsody_studio.text.features import Features, load_model
from rhapsody_studio.text.thoughts import Thoughts
from rhapsody_studio.text.vectors import log_odds

RATING_WEIGHTS = Path(__file__).parent / "shipped" / "ratings.safetensors"

Rating = Literal["begins", "ends", "posted"]
RATING_FEATURES: dict[Rating, tuple[str, ...]] = {
    "begins": ("opening", "postable", "quotable", "restored", "opens_on_question", "shared_at_start"),
    "ends": ("closing", "postable", "words", "questions", "unanswered"),
    "posted": ("opening", "closing", "postable", "quotable", "restored", "words"),
}
"""Which of `rating_features` each rating's logistic regression reads."""

# Poisson regressions on every 40 s of the validation episodes, and of folds 2 to 4. See docs/benchmarks.md.
_EDITOR_BIAS, _PICK_POWER, _QUOTABLE_POWER = -0.3, 0.95, 0.35
_REPLAY_SLOPE, _REPLAY_CURVE = 0.27, 0.1
# Past these, no graph was seen to say what a replay logit is worth.
_MAX_CURVED_LOGIT, _MAX_LOGIT = 2.0, 2.5
# A replay graph's first and last two segments measure habit.
_INNER_SEGMENTS = slice(2, -2)
# The standard deviation of the compact model's logits over an episode lies within these. The bounds keep a model with
# another scale from counting for everything or for nothing.
_MIN_SPREAD, _MAX_SPREAD = 0.35, 1.0
_ANSWER_WORDS, _USUAL_WORDS = 60, 120


def editor_lift(annotated: AnnotatedEpisode, candidates: Candidates) -> np.ndarray:
    """Return (candidates,): how many times likelier each is to hold an editor's pick than any passage of its episode.

    It joins the passage model's `pick`, which learnt from real editors, with the sentence network's `quotable`.
    """
    thoughts, bounds = annotated.thoughts, annotated.word_bounds
    picks = np.add.reduceat(np.exp(annotated.predictions.pick, dtype=float), bounds[:-1]) / np.diff(bounds)
    quotable = _quotable(thoughts, candidates) / np.average(thoughts.quotable, weights=np.diff(bounds))
    return np.exp(_EDITOR_BIAS) * candidates.means(picks, bounds) ** _PICK_POWER * quotable**_QUOTABLE_POWER


def replay_lift(content_scores: Sequence[float], duration: float, candidates: Candidates) -> np.ndarray:
    """Return (candidates,): how many times more each will be replayed than its episode is on average.

    Args:
        content_scores: The replay model's 100, without listeners' habits at the edges.
        duration: The episode's, in seconds.
        candidates: Its passages.
    """
    logits = logit(np.clip(content_scores, 1e-6, 1 - 1e-6))
    mean, spread = logits[_INNER_SEGMENTS].mean(), logits[_INNER_SEGMENTS].std()
    logits = (logits - mean) * np.clip(spread, _MIN_SPREAD, _MAX_SPREAD) / (spread + 1e-6)
    own = mean_scores(logits, duration, candidates.start, candidates.end)
    return np.exp(_REPLAY_SLOPE * own.clip(max=_MAX_LOGIT) + _REPLAY_CURVE * own.clip(0, _MAX_CURVED_LOGIT) ** 2)


def ratings(thoughts: Thoughts, candidates: Candidates) -> dict[Rating, np.ndarray]:
    """Return the probability that a reader would say of each that it begins well, ends well, and could be posted."""
    features = rating_features(thoughts, candidates)
    return {
        rating: expit(load_model(RATING_WEIGHTS, rating).scores({name: features[name] for name in names}))
        for rating, names in RATING_FEATURES.items()
    }


def rating_features(thoughts: Thoughts, candidates: Candidates) -> Features:
    """Return, by name, one value for each candidate.

    opening, closing    The log odds that its first sentence opens a thought, and that its last closes one.
    postable            The log odds that its words lie in a passage worth posting.
    quotable            The log of how quotable its sentences are, the best counting most.
    restored            1 if the full stop before it is the passage model's guess.
    opens_on_question   1 if its first sentence is a question.
    shared_at_start     How much its first words have in common with those before it, from 0 to 1.
    questions           The share of its words that are in questions.
    unanswered          How surely it raises a question and stops before the answer is told, from 0 to 1.
    words               The log of how many times more words it has than the usual clip.
    """
    first, last, bounds = candidates.first, candidates.last, thoughts.bounds
    return {
        "opening": log_odds(thoughts.opening[first]),
        "closing": log_odds(thoughts.closing[last]),
        "postable": log_odds(candidates.means(thoughts.postable, bounds)),
        "quotable": np.log(_quotable(thoughts, candidates)),
        "restored": thoughts.features["start_guessed"][first],
        "opens_on_question": thoughts.asks[first].astype(float),
        "shared_at_start": thoughts.features["shared_at_start"][first],
        "questions": candidates.means(thoughts.asks, bounds),
        "unanswered": _unanswered(thoughts, candidates),
        "words": np.log((bounds[last + 1] - bounds[first]) / _USUAL_WORDS),
    }


def _quotable(thoughts: Thoughts, candidates: Candidates) -> np.ndarray:
    """The root mean square, since one striking line outweighs several fair ones."""
    return np.sqrt(candidates.means(thoughts.quotable**2, thoughts.bounds).clip(min=1e-8))


def _unanswered(thoughts: Thoughts, candidates: Candidates) -> np.ndarray:
    """A question counts as far as it opens a thought, which "You know?" does not, and fades as words follow it."""
    raises_question, stops = thoughts.asks * np.sqrt(thoughts.opening), thoughts.bounds[1:]
    unanswered = np.zeros(len(candidates))
    for back in range((candidates.last - candidates.first).max() + 1):
        sentence = np.maximum(candidates.last - back, candidates.first)
        words_since = stops[candidates.last] - stops[sentence]
        unanswered = np.maximum(unanswered, raises_question[sentence] * (1 - words_since / _ANSWER_WORDS))
    return unanswered
