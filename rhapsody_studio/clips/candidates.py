"""Every run of whole sentences that could be a clip."""

from collections.abc import Iterable
from dataclasses import dataclass, fields

import numpy as np

from rhapsody_studio.text.annotation import AnnotatedEpisode
from rhapsody_studio.text.vectors import running_sums

_MIN_WORDS_PER_S = 0.8
_MAX_SILENCE_S = 8.0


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

    def means(self, values: np.ndarray, word_bounds: np.ndarray) -> np.ndarray:
        """Return each passage's mean of a value for each sentence, in which a sentence counts by its words."""
        sums = running_sums(values * np.diff(word_bounds).astype(float))
        return (sums[self.last + 1] - sums[self.first]) / (word_bounds[self.last + 1] - word_bounds[self.first])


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
