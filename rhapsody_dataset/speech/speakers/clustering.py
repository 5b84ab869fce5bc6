"""How many voices there are, and which pieces are whose: too many groups at first, then those alike are joined."""

from itertools import combinations

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.optimize import nnls

from rhapsody_dataset.speech.speakers.encoder import WINDOW_FRAMES, at_standard_level, embed, unit
from rhapsody_dataset.speech.speakers.spectrogram import Spectrogram
from rhapsody_dataset.speech.speakers.turns import Pieces, likeliest_speakers
from rhapsody_dataset.utils.terminal import progress

# The thresholds were chosen on the tuning set of benchmarks/speakers.py.
_SAME_VOICE = 0.90
# The longer someone talks, the further out lie their oddest moments. So a group that is this many times smaller than
# another counts as nearer to it, by this much for each further factor of ten.
_MIN_SIZE_RATIO, _NEARER_PER_DECADE = 5.0, 0.06
# The same, once two groups' microphones and backgrounds are made alike.
_SAME_MATCHED_VOICE = 0.94
# People answer each other. Groups that hardly alternate are likelier to be one person, recorded in two ways.
_SAME_MATCHED_VOICE_APART, _MAX_CHANGES_APART = 0.84, 2
_MIN_WORTH_MATCHING = 0.7
_MATCHED_WINDOWS = 16
_BACKGROUND_PERCENTILE = 15
_MAX_CROSSTALK_SHARE = 0.7

# The vector of a shorter phrase says more about its word than about its voice.
_MIN_PHRASE_S = 1.0
# A teaser or a jingle that is played again and again would make a tight group, like a voice of its own.
_SAME_SOUND = 0.9
_MIN_VOICE_S, _MIN_VOICE_SHARE = 3.0, 0.004
_MIN_FIRST_GROUPS, _MAX_FIRST_GROUPS, _PHRASES_PER_GROUP = 4, 16, 4
# Ward's method takes memory for every pair.
_MAX_SAMPLED_PHRASES = 1200
_SCORE_PER_COSINE_SECOND = 10.0


class Voices:
    """The voices of one recording.

    Args:
        pieces: Its words.
        spectrogram: Its sound.
        count: How many people speak, if that is known.
    """

    def __init__(self, pieces: Pieces, spectrogram: Spectrogram, count: int | None = None) -> None:
        self._pieces, self._spectrogram = pieces, spectrogram
        windows = progress(pieces.windows, "Telling the voices apart")
        self._vectors = embed(spectrogram.read(*window) for window in windows)
        is_long = np.bincount(pieces.phrases, pieces.seconds)[pieces.phrases] >= _MIN_PHRASE_S
        sounds_the_same = np.einsum("pd,pd->p", self._vectors, self._vectors[pieces.originals]) >= _SAME_SOUND
        is_replay = sounds_the_same & (pieces.originals < np.arange(len(pieces.firsts)))
        self._is_telling = is_long & ~is_replay
        self._groups = np.zeros(len(pieces.firsts), int)
        self._centres = unit(self._vectors.sum(0, keepdims=True))
        if self._is_telling.any():
            self._regroup(self._first_centres(count or 1))
            while len(self._centres) > (count or 1) and (fewer := self._fewer_centres(is_forced=bool(count))):
                self._regroup(np.stack(fewer))

    def scores(self) -> np.ndarray:
        """Return pieces × voices: how much each second of a piece favours each voice."""
        return _SCORE_PER_COSINE_SECOND * (self._vectors @ self._centres.T)

    def _first_centres(self, at_least: int) -> np.ndarray:
        sums, _ = self._phrase_sums(self._is_telling)
        sums = _evenly(sums, _MAX_SAMPLED_PHRASES)
        if len(sums) == 1:
            return unit(sums)
        count = max(_MIN_FIRST_GROUPS, at_least, min(_MAX_FIRST_GROUPS, len(sums) // _PHRASES_PER_GROUP))
        groups = fcluster(linkage(unit(sums), "ward"), count, "maxclust")
        return unit(np.stack([sums[groups == group].sum(0) for group in np.unique(groups)]))

    def _regroup(self, centres: np.ndarray) -> None:
        """Give each piece to one of these centres, and move them there. One that gets too little is dropped."""
        seconds = self._pieces.seconds
        least = max(_MIN_VOICE_S, _MIN_VOICE_SHARE * seconds[self._is_telling].sum())
        self._centres = centres
        while True:
            self._groups = likeliest_speakers(self.scores() * seconds[:, None], self._pieces.change_costs)
            sizes = np.bincount(self._groups, seconds * self._is_telling, len(self._centres))
            if len(sizes) == 1 or sizes.min() >= least:
                break
            self._centres = np.delete(self._centres, sizes.argmin(), axis=0)
        self._centres = np.stack([self._centre(self._of(group)) for group in range(len(sizes))])

    def _centre(self, chosen: np.ndarray) -> np.ndarray:
        return unit(self._phrase_sums(chosen)[0].sum(0))

    def _of(self, group: int) -> np.ndarray:
        return self._is_telling & (self._groups == group)

    def _phrase_sums(self, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return, for each phrase that has chosen pieces, the sum of their vectors by the second, and their seconds."""
        seconds = self._pieces.seconds[chosen].astype(np.float32)
        firsts = np.unique(self._pieces.phrases[chosen], return_index=True)[1]
        return np.add.reduceat(self._vectors[chosen] * seconds[:, None], firsts), np.add.reduceat(seconds, firsts)

    def _fewer_centres(self, *, is_forced: bool) -> list[np.ndarray] | None:
        """Return the centres after one step towards the true voices, or None if each group is a voice of its own."""
        groups = range(len(self._centres))
        means = np.stack([_mean_voice(*self._phrase_sums(self._of(group))) for group in groups])

        def joined(pair: tuple[int, int]) -> list[np.ndarray]:
            both = self._centre(self._of(pair[0]) | self._of(pair[1]))
            return [both, *np.delete(self._centres, pair, axis=0)]

        sizes = np.bincount(self._groups, self._pieces.seconds)
        decades = np.abs(np.log10(sizes[:, None] / sizes)) - np.log10(_MIN_SIZE_RATIO)
        similarities = means @ means.T + _NEARER_PER_DECADE * decades.clip(min=0)
        alike = {(a, b): float(similarities[a, b]) for a, b in combinations(groups, 2)}
        nearest = max(alike, key=alike.__getitem__)
        if alike[nearest] >= _SAME_VOICE:
            return joined(nearest)
        for group in np.argsort(sizes, kind="stable"):
            if _is_crosstalk(means[group], means[sizes * _MAX_CROSSTALK_SHARE > sizes[group]]):
                return list(np.delete(self._centres, group, axis=0))
        margins = {pair: self._matched_margin(*pair) for pair in alike if alike[pair] >= _MIN_WORTH_MATCHING}
        if margins and max(margins.values()) >= 0:
            return joined(max(margins, key=margins.__getitem__))
        return joined(nearest) if is_forced else None

    def _matched_margin(self, first: int, second: int) -> float:
        """Return by how much two groups pass as one voice, when both are heard through the same microphone."""
        changes = np.count_nonzero(np.diff(self._groups[self._of(first) | self._of(second)]))
        means = []
        for powers in _matched(self._sound_of(first), self._sound_of(second)):
            vectors = embed(np.array_split(powers, max(1, len(powers) // WINDOW_FRAMES)))
            means.append(_mean_voice(vectors, np.ones(len(vectors))))
        return means[0] @ means[1] - (
            _SAME_MATCHED_VOICE if changes > _MAX_CHANGES_APART else _SAME_MATCHED_VOICE_APART
        )

    def _sound_of(self, group: int) -> np.ndarray:
        windows = _evenly(self._pieces.windows[self._of(group)], _MATCHED_WINDOWS)
        return np.concatenate([at_standard_level(self._spectrogram.read(*window)) for window in windows])


def _evenly(rows: np.ndarray, most: int) -> np.ndarray:
    return rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).round().astype(int)]


def _mean_voice(sums: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the mean of weighted vectors, scaled so that the product of two such is the cosine of the true means.

    A small sample's mean is lengthened by its noise, which would make every small group look like a new voice. Its
    true length is estimated from the products of different samples, in which the noise cancels.
    """
    total = sums.sum(0)
    if len(sums) == 1:
        return unit(total) / _SAME_VOICE
    squared_length = (total @ total - np.square(sums).sum()) / (weights.sum() ** 2 - np.square(weights).sum())
    return total / weights.sum() / np.sqrt(max(squared_length, 1e-9))


def _is_crosstalk(mean: np.ndarray, larger: np.ndarray) -> bool:
    """Whether a group is a blend of two larger ones: those two people, talking at once."""
    pairs = (np.stack(pair, axis=1) for pair in combinations(larger, 2))
    return any(np.linalg.norm(pair @ nnls(pair, mean)[0]) >= _SAME_VOICE for pair in pairs)


def _matched(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give two spectrograms the worse of their microphones and the louder of their backgrounds, band by band."""
    gains = np.square(np.sqrt(first).mean(0) / np.sqrt(second).mean(0))
    gains /= np.median(gains)
    first, second = first / np.maximum(gains, 1), second * np.minimum(gains, 1)
    excess = np.subtract(*(np.percentile(powers, _BACKGROUND_PERCENTILE, axis=0) for powers in (first, second)))
    return first + np.maximum(-excess, 0), second + np.maximum(excess, 0)
