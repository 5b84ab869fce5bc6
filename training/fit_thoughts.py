"""Fit the regressions that judge a clip's edges: python training/fit_thoughts.py DATA DATASET

The weights of the wording are learnt from the labelled passages that the passage model trained on. Those of the
features are learnt from its validation passages, each as punctuated and as raw captions. Run it after fit_passage.py.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple, get_args

import numpy as np
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import GroupKFold

from rhapsody_model.models.processing_passage import plain_word
from rhapsody_studio.text.annotation import annotate
from rhapsody_studio.text.features import LinearModel, as_matrix, save_models, shapes_of
from rhapsody_studio.text.thoughts import TERM_BUCKETS, WEIGHTS, Edge, Thoughts

from corpora import Document, evenly_timed, training_documents
from passage_targets import is_validation, labelled_passages

_CONTEXT_WORDS = 120
_WORDING_INVERSE_PENALTY, _FEATURES_INVERSE_PENALTY = 0.5, 0.3
_FOLDS = 5


class Passage(NamedTuple):
    """Labelled sentences. Each edge has a grade for each sentence: 1 for good, 0.5 for one that would do, or 0."""

    show: str
    thoughts: Thoughts
    grades: dict[Edge, np.ndarray]


def passages_of(document: Document, label: dict[str, Any]) -> Iterator[Passage]:
    """Yield a labelled passage. One for validation has predictions, and comes again with its punctuation restored."""
    offset = max(0, label["bounds"][0] - _CONTEXT_WORDS)
    bounds = np.array(label["bounds"]) - offset
    words = document.words[offset : label["bounds"][-1] + _CONTEXT_WORDS]
    opening, closing = np.zeros((2, len(words) + 1))
    opening[bounds[:-1]], closing[bounds[1:]] = label["open"], label["close"]

    def graded(thoughts: Thoughts) -> Passage:
        bounds = thoughts.bounds[:-1]  # the labeller could not see what follows the last sentence
        grades: dict[Edge, np.ndarray] = {"opening": opening[bounds[:-1]], "closing": closing[bounds[1:]]}
        return Passage(document.show, replace(thoughts, bounds=bounds), grades)

    if not is_validation(document):
        yield graded(Thoughts(words, bounds, predictions=None))  # type: ignore[arg-type]
        return
    raw = annotate(evenly_timed(replace(document, words=[plain_word(word) or word for word in words])))
    yield graded(Thoughts(words, bounds, raw.predictions))
    guessed = raw.word_bounds[(bounds[0] <= raw.word_bounds) & (raw.word_bounds <= bounds[-1])]
    if len(guessed) > 2:
        yield graded(replace(raw.thoughts, bounds=guessed))


def term_weights(passages: Sequence[Passage], edge: Edge) -> np.ndarray:
    """Return the weight of each bucket of terms."""
    ids, values = zip(*(terms for passage in passages for terms in passage.thoughts.terms), strict=True)
    row_starts = np.cumsum([0, *map(len, ids)], dtype=np.int32)
    terms = csr_array(
        (np.concatenate(values), np.concatenate(ids, dtype=np.int32), row_starts), (len(ids), TERM_BUCKETS)
    )
    grades = np.concatenate([passage.grades[edge] for passage in passages])
    regression = LogisticRegression(C=_WORDING_INVERSE_PENALTY, max_iter=200)
    return regression.fit(terms, grades > 0, np.where(grades > 0, grades + 0.1, 1)).coef_[0]


def fit_edge(passages: Sequence[Passage], edge: Edge, wording: np.ndarray) -> LinearModel:
    """Return the model of one edge, and print its average precision on shows that it was not fitted to."""
    features = [passage.thoughts.features(edge, wording) for passage in passages]
    matrix = np.concatenate(list(map(as_matrix, features)))
    grades = np.concatenate([passage.grades[edge] for passage in passages])
    shows = [passage.show for passage in passages for _ in pairwise(passage.thoughts.bounds)]

    def fitted(rows: np.ndarray) -> LogisticRegression:
        """Each row counts twice, so that a grade of 0.5 is once good and once bad."""
        labels = np.concatenate([grades[rows] > 0, grades[rows] == 1])
        return LogisticRegression(C=_FEATURES_INVERSE_PENALTY, max_iter=300).fit(np.tile(matrix[rows], (2, 1)), labels)

    held_out = np.zeros(len(grades))
    for training, test in GroupKFold(_FOLDS).split(matrix, groups=shows):
        held_out[test] = fitted(training).decision_function(matrix[test])
    encoder = np.concatenate([each["encoder"] for each in features])
    both, alone = (average_precision_score(grades > 0, scores) for scores in (held_out, encoder))
    print(f"{edge}: average precision {both:.3f}, and {alone:.3f} for the passage model alone")
    regression = fitted(np.arange(len(grades)))
    return LinearModel.from_coefficients(shapes_of(features[0]), regression.coef_[0], regression.intercept_[0])


def fit(documents: Sequence[Document]) -> dict[str, LinearModel]:
    """Return the four models by name."""
    labels, training, validation = labelled_passages(), list[Passage](), list[Passage]()
    for document in documents:
        for label in labels.get(document.key, []):
            (validation if is_validation(document) else training).extend(passages_of(document, label))
    models = {}
    for edge in get_args(Edge):
        wording = term_weights(training, edge)
        models[f"{edge}.wording"] = LinearModel({"terms": wording}, bias=0.0)
        models[edge] = fit_edge(validation, edge, wording)
    return models


def main() -> None:
    """Run the command."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("data", "dataset"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    save_models(WEIGHTS, fit(training_documents(arguments.data, arguments.dataset)))


if __name__ == "__main__":
    main()
