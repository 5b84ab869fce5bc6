"""Fit the regressions that rate a clip's cut: python training/fit_ratings.py DATA DATASET

They learn from clip_labels.jsonl. Run it after fit_thoughts.py.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from label_clips import CLIP_LABELS
from label_passages import read_labels
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from rhapsody_dataset.utils.terminal import progress
from rhapsody_studio.clips.candidates import Candidates
from rhapsody_studio.clips.estimates import RATING_FEATURES, RATING_WEIGHTS, rating_features
from rhapsody_studio.text.annotation import annotate
from rhapsody_studio.text.features import Features, LinearModel, as_matrix, from_rows, save_models, shapes_of

from corpora import Document, evenly_timed, training_documents


def labelled_rows(document: Document, labels: Sequence[dict[str, Any]]) -> list[dict[str, float]]:
    """Return each clip's features and ratings, but for one whose edges are no longer those of sentences."""
    annotated = annotate(evenly_timed(document))
    labels = [label for label in labels if np.isin(label["words"], annotated.word_bounds).all()]
    if not labels:
        return []
    first, stop = annotated.word_bounds.searchsorted([label["words"] for label in labels]).T
    untimed = np.zeros(len(labels))
    features = rating_features(annotated.thoughts, Candidates(first, stop - 1, untimed, untimed))
    return [
        {name: column[at] for name, column in features.items()} | {name: label[name] for name in RATING_FEATURES}
        for at, label in enumerate(labels)
    ]


def fitted(features: Features, said: np.ndarray, shows: Sequence[str]) -> tuple[LinearModel, float]:
    """Return one rating's model, and its AUC with each show left out in turn."""
    regression, matrix = LogisticRegression(max_iter=500), as_matrix(features)
    held_out = cross_val_predict(
        regression, matrix, said, groups=shows, cv=LeaveOneGroupOut(), method="decision_function"
    )
    regression.fit(matrix, said)
    model = LinearModel.from_coefficients(shapes_of(features), regression.coef_[0], regression.intercept_[0])
    return model, roc_auc_score(said, held_out)


def main() -> None:
    """Run the command."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("data", "dataset"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    labels, rows, shows = read_labels(CLIP_LABELS), list[dict[str, float]](), list[str]()
    documents = [each for each in training_documents(arguments.data, arguments.dataset) if each.key in labels]
    for document in progress(documents, "Reading episodes"):
        rows += labelled_rows(document, labels[document.key])
        shows += [document.show] * (len(rows) - len(shows))
    columns, models = from_rows(rows), dict[str, LinearModel]()
    for rating, names in RATING_FEATURES.items():
        models[rating], auc = fitted({name: columns[name] for name in names}, columns[rating], shows)
        print(f"{rating}: {columns[rating].mean():.0%} of {len(rows)} clips; AUC {auc:.2f}")
    save_models(RATING_WEIGHTS, models)


if __name__ == "__main__":
    main()
