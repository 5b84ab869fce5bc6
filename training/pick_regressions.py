"""The passage model's two logistic regressions on editors' picks: over words and pairs, and over all its features."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from passage_windows import unpicked_word
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression

from rhapsody_model.models.modeling_passage import PassageModel
from rhapsody_model.models.processing_passage import term_ids

from corpora import Document
from passage_targets import mask_of

WINDOW_WORDS = 30
_NEGATIVES = 20
_POSITIVE_WEIGHT = 6
_MIN_WINDOWS_WITH_A_TERM = 3
_INVERSE_PENALTY = 0.2


def log_word_rates(documents: Sequence[Document], buckets: int) -> np.ndarray:
    """Return the natural log of each bucket's share of all words."""
    counts = np.ones(buckets)
    for document in documents:
        counts += np.bincount(term_ids(document.words, buckets)[:, 0], minlength=buckets)
    return np.log(counts / counts.sum())


def term_weights(documents: Sequence[Document], buckets: int) -> np.ndarray:
    """Fit TF-IDF of words and pairs. A window's logit is the sum of the returned weights over its terms."""
    windows, labels = [], []
    for document in documents:
        terms = term_ids(document.words, buckets)
        for word, is_picked in _examples(document):
            first = max(0, min(word - WINDOW_WORDS // 2, len(terms) - WINDOW_WORDS))
            windows.append(terms[first : first + WINDOW_WORDS].ravel())
            labels.append(is_picked)
    ids = np.concatenate(windows)
    row_starts = np.arange(len(windows) + 1, dtype=np.int32) * 2 * WINDOW_WORDS
    counts = csr_array((np.ones(len(ids), np.float32), ids, row_starts), (len(windows), buckets))
    counts.sum_duplicates()
    spread = np.bincount(counts.indices, minlength=buckets)
    scales = (np.log(len(windows) / (spread + 1)) + 1) * (spread >= _MIN_WINDOWS_WITH_A_TERM)
    counts.data = np.sqrt(counts.data) * scales[counts.indices]
    length = np.sqrt(np.square(counts.data).sum() / len(windows))
    regression = LogisticRegression(
        C=_INVERSE_PENALTY, tol=1e-7, max_iter=200, class_weight={0: 1, 1: _POSITIVE_WEIGHT}
    )
    return regression.fit(counts / length, np.array(labels, int)).coef_[0] * scales / length


def pick_weights(documents: Sequence[Document], model: PassageModel, tokenizer: Any) -> np.ndarray:
    """Fit the weight of each of the model's `pick_features`, on episodes whose picks it has not learnt from."""
    rows, labels = [], list[bool]()
    for document in documents:
        logits = model.read_words(document.words, tokenizer)[0]["pick"][:, 0].numpy()
        words, picked = zip(*_examples(document), strict=True)
        rows.append(model.pick_features(document.words, logits)[list(words)])
        labels += picked
    features = np.concatenate(rows)
    spread = features.std(0)
    # The features of one quantity are much alike, and a strong penalty shares the weight among them.
    return LogisticRegression(C=0.02).fit(features / spread, labels).coef_[0] / spread


def _examples(document: Document) -> Iterator[tuple[int, bool]]:
    """Yield up to three words of each pick, each with unpicked words from about the same place in the episode."""
    chance, is_picked = np.random.default_rng(len(document.words)), mask_of(document.picks, len(document.words))
    for first, stop in document.picks:
        parts = min(3, max(1, round((stop - first) / WINDOW_WORDS)))
        for word in (int(first + (part + 0.5) * (stop - first) / parts) for part in range(parts)):
            yield word, True
            for other in (unpicked_word(document, word, chance) for _ in range(_NEGATIVES)):
                if not is_picked[max(0, other - WINDOW_WORDS // 2) : other + WINDOW_WORDS // 2].any():
                    yield other, False
