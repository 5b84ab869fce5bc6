"""From 100 scores to passages that can be posted."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rhapsody_dataset import Episode, RhapsodyError, Sentence
from rhapsody_dataset.sentences import split_sentences
from rhapsody_studio.clips.boilerplate import boilerplate
from rhapsody_studio.clips.script import Script, Span
from rhapsody_studio.clips.standalone import boundary_strengths, closing_merit, opening_merit

MIN_SECONDS = 20.0
MAX_SECONDS = 90.0

# What a standard deviation of the replay score is worth, in the units of an opening's or a closing's merit.
_REPLAY_WEIGHT = 1.5
_MIN_WORDS_PER_S = 0.8
_MAX_SILENCE_S = 8.0


@dataclass(frozen=True)
class Highlight:
    rank: int
    start: float
    end: float
    score: float
    """The mean of the episode's scores over the passage."""
    text: str


def check_length(episode: Episode, min_seconds: float = MIN_SECONDS) -> None:
    spoken = episode.words[-1].end - episode.words[0].start
    if spoken < min_seconds:
        raise RhapsodyError(
            f"{episode.origin} is too short: it has {spoken:.1f} s of speech, and a clip needs {min_seconds:g} s."
        )


def pick_highlights(
    episode: Episode,
    scores: Sequence[float],
    *,
    top: int = 5,
    min_seconds: float = MIN_SECONDS,
    max_seconds: float = MAX_SECONDS,
) -> list[Highlight]:
    """Return up to `top` passages of whole sentences that do not overlap, highest score first."""
    sentences = split_sentences(episode.words)
    firsts, lasts = _candidates(sentences, boilerplate(episode, Script(sentences)), min_seconds, max_seconds)
    if not len(firsts):
        raise RhapsodyError(
            f"{episode.origin} has no {min_seconds:g} to {max_seconds:g} s of steady speech in whole sentences, "
            "outside its intro, outro and sponsor reads."
        )
    starts = np.array([sentence.start for sentence in sentences])[firsts]
    ends = np.array([sentence.end for sentence in sentences])[lasts]
    means = mean_scores(scores, episode.duration, starts, ends)
    merits = _REPLAY_WEIGHT * (means - means.mean()) / (np.std(scores[2:-2]) + 1e-9)
    merits += _shape_merits(sentences, firsts, lasts, ends - starts)
    chosen: list[int] = []
    while len(chosen) < top and np.isfinite(merits.max()):
        best = int(merits.argmax())
        chosen.append(best)
        merits[
            ((starts < ends[best]) & (ends > starts[best])) | ((firsts <= lasts[best]) & (lasts >= firsts[best]))
        ] = -np.inf
    return [
        Highlight(
            rank,
            float(starts[at]),
            float(ends[at]),
            round(float(means[at]), 4),
            " ".join(sentence.text for sentence in sentences[firsts[at] : lasts[at] + 1]),
        )
        for rank, at in enumerate(sorted(chosen, key=lambda at: -means[at]), 1)
    ]


def mean_scores(scores: Sequence[float], duration: float, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Average the segments' scores over each stretch of time."""
    edges = np.linspace(0, duration, len(scores) + 1)
    area = np.concatenate([[0], np.cumsum(scores)]) * duration / len(scores)
    return (np.interp(ends, edges, area) - np.interp(starts, edges, area)) / (ends - starts)


def _candidates(
    sentences: Sequence[Sentence], excluded: Sequence[Span], min_seconds: float, max_seconds: float
) -> np.ndarray:
    """Return the first and the last sentences, as two rows, of every passage that may be offered."""
    usable = [
        not any(span.start < sentence.end and sentence.start < span.end for span in excluded) for sentence in sentences
    ]

    def lasts(first: int) -> Iterator[int]:
        words = 0
        for last in range(first, len(sentences)):
            seconds = sentences[last].end - sentences[first].start
            silence = sentences[last].start - sentences[last - 1].end if last > first else 0.0
            if not usable[last] or seconds > max_seconds or silence > _MAX_SILENCE_S:
                return
            words += len(sentences[last].words)
            if seconds >= min_seconds and words >= _MIN_WORDS_PER_S * seconds:
                yield last

    return np.array([(first, last) for first in range(len(sentences)) for last in lasts(first)], int).reshape(-1, 2).T


def _shape_merits(
    sentences: Sequence[Sentence], firsts: np.ndarray, lasts: np.ndarray, seconds: np.ndarray
) -> np.ndarray:
    """Rate how each passage opens and closes, and whether it has room to get somewhere."""
    from rhapsody_model.models.sentence_encoder import (
        shared_encoder,
    )  # brings in torch, which bad input need not wait for

    breaks = boundary_strengths(sentences, shared_encoder().encode([sentence.text for sentence in sentences]))
    openings = breaks[:-1] + [opening_merit(sentences, at) for at in range(len(sentences))]
    closings = breaks[1:] + [closing_merit(sentences, at) for at in range(len(sentences))]
    ideal = np.sqrt(seconds.min() * seconds.max()) * 1.15
    return openings[firsts] + 0.8 * closings[lasts] - 1.2 * np.log(seconds / ideal) ** 2
