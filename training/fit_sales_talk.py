"""Fit the regression on the wording of adverts: python training/fit_sales_talk.py DATA DATASET

It may use only phrases that are far commoner in adverts than in talk, and that the adverts of several shows hold. So
it learns how they sell, and not what.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from label_passages import LABELS, read_labels
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression

from rhapsody_model.models.configuration_passage import HEADS
from rhapsody_studio.text.features import LinearModel, save_models
from rhapsody_studio.text.sales_talk import TERM_BUCKETS, WEIGHTS, WINDOW_WORDS, term_ids

from corpora import Document, training_documents
from passage_targets import is_validation, mask_of, recurrences, section_targets

_MIN_SHOWS, _MIN_RATE_RATIO = 4, 12
# What a show repeats this far from either end of an episode is an advert, and not its greeting or its credits.
_EDGE_WORDS = 700
_TALK_WINDOWS_IN_A_DOCUMENT = 60
_INVERSE_PENALTY = 0.1


def windows_of(document: Document, recurring: np.ndarray, labelled: np.ndarray) -> Iterator[tuple[list[str], bool]]:
    """Yield all the windows of a document's adverts and some of its talk, each with whether it is an advert's."""
    sections = dict(zip(HEADS["section"], (section_targets(document, recurring) == 1).T, strict=True))
    is_advert = labelled | sections["advert"] & ~sections["housekeeping"]
    is_advert[_EDGE_WORDS:-_EDGE_WORDS] |= sections["advert"][_EDGE_WORDS:-_EDGE_WORDS]
    firsts = np.arange(0, len(document.words) - WINDOW_WORDS, WINDOW_WORDS // 2)
    advert, talk = (
        firsts[mask[firsts] & mask[firsts + WINDOW_WORDS - 1]] for mask in (is_advert, sections["talk"] & ~is_advert)
    )
    # Where the source marks adverts, the talk is of the same shows and subjects, and teaches the most.
    step = 2 if document.adverts is not None else max(8, len(talk) // _TALK_WINDOWS_IN_A_DOCUMENT)
    for chosen, label in ((advert, True), (talk[::step], False)):
        yield from ((document.words[first : first + WINDOW_WORDS], label) for first in chosen)


def fit(documents: Sequence[Document]) -> LinearModel:
    """Return a weight for each bucket of phrases. A window's log odds are their sum, plus the bias."""
    recurring, passages = recurrences(documents), read_labels(LABELS)
    rows, labels, known = [], [], np.zeros(TERM_BUCKETS, bool)
    said_by: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(TERM_BUCKETS, bool))
    for document in (document for document in documents if not is_validation(document)):
        labelled = mask_of([run for label in passages[document.key] for run in label["advert"]], len(document.words))
        for words, is_advert in windows_of(document, recurring[document.key], labelled):
            terms = term_ids(words)[0]
            if is_advert:
                if known[terms[:, -1]].mean() > 0.8:  # a read that is given in every episode counts once or twice
                    continue
                known[terms[:, -1]] = said_by[document.show][terms] = True
            rows.append(terms.ravel())
            labels.append(is_advert)
    ids, row_starts = np.concatenate(rows), np.cumsum([0, *map(len, rows)], dtype=np.int32)
    counts = csr_array((np.ones(len(ids), np.float32), ids, row_starts), (len(rows), TERM_BUCKETS))
    counts.sum_duplicates()
    in_adverts, in_talk = (
        np.bincount(counts[np.equal(labels, label)].indices, minlength=TERM_BUCKETS) for label in (True, False)
    )
    rate_ratios = (in_adverts / labels.count(True)) / ((in_talk + 1) / labels.count(False))
    shared = np.flatnonzero((np.sum(list(said_by.values()), axis=0) >= _MIN_SHOWS) & (rate_ratios >= _MIN_RATE_RATIO))
    regression = LogisticRegression(C=_INVERSE_PENALTY, max_iter=300).fit(counts[:, shared], labels)
    print(f"{sum(labels)} windows of adverts from {len(said_by)} shows, {len(labels)} in all; {len(shared)} phrases")
    weights = np.zeros(TERM_BUCKETS)
    weights[shared] = regression.coef_[0]
    return LinearModel({"terms": weights}, float(regression.intercept_[0]))


def main() -> None:
    """Run the command."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("data", "dataset"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    save_models(WEIGHTS, {"sales_talk": fit(training_documents(arguments.data, arguments.dataset))})


if __name__ == "__main__":
    main()
