"""python training/fit_summaries.py DATA: fit the default summary's and the chapters' linear models, and ship them.

The summary's weights are fitted without the shows that benchmarks/summaries.py scores it on, though some of its rules
follow those shows' wording (see rhapsody_studio/summaries/shipped/README.md). The chapters' weights are fitted to every
show that has chapters, so the benchmark fits them again for each show, without it.
"""

import sys
import tarfile
import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from shows import Record, as_episode, cached_embeddings, show_records

from rhapsody_dataset.transcripts import read_transcript
from rhapsody_studio.summaries.chapter_features import chapter_features
from rhapsody_studio.summaries.episode_text import WEIGHTS, EpisodeText
from rhapsody_studio.summaries.extractive import quotable
from rhapsody_studio.summaries.quoting import tidied
from rhapsody_studio.summaries.summary_features import summary_features
from rhapsody_studio.text.annotation import annotate
from rhapsody_studio.text.features import Features, LinearModel, Shapes, as_matrix, save_models, shapes_of
from rhapsody_studio.text.keyphrases import FUNCTION_WORDS, WORD_RATES, vocabulary_form

LEFT_OUT_OF_THE_FIT = ("AWS Bites", "Syntax", "Virtual Coffee")
# Its descriptions are lists of links.
WITHOUT_PROSE = ("Python Bytes",)
COMMON_WORDS, MIN_EPISODES_OF_A_WORD = 6000, 8
DESCRIPTION_WORDS = 100


class Priors(NamedTuple):
    """How large ridge regression expects a weight to be, as a standard deviation.

    Attributes:
        column: For a feature of one column, per standard deviation of that feature.
        embedding: For each column of an embedding.
    """

    column: float
    embedding: float


SUMMARY_PRIORS = Priors(column=0.03, embedding=0.2)
CHAPTER_PRIORS = Priors(column=0.02, embedding=0.08)


class Moments(NamedTuple):
    """All that ridge regression needs of some sentences, so that the sentences themselves need not be kept.

    Attributes:
        shapes: The features' names and shapes.
        sums: (columns + 2, columns + 2) weighted sums of products: of the features, then a constant, then the target.
    """

    shapes: Shapes
    sums: np.ndarray


def moments_of(features: Features, targets: np.ndarray, weights: np.ndarray) -> Moments:
    """Sum up sentences, given how much each counts. `targets` and `weights` are (sentences,)."""
    rows = np.column_stack([as_matrix(features), np.ones(len(targets)), targets]) * np.sqrt(weights)[:, None]
    return Moments(shapes_of(features), rows.T @ rows)


def combined(parts: Iterable[Moments | None]) -> Moments:
    """Return the moments of all these parts' sentences together."""
    given = [part for part in parts if part]
    return Moments(given[0].shapes, sum((part.sums for part in given), np.zeros(())))


def ridge(moments: Moments, priors: Priors) -> LinearModel:
    """Fit a ridge regression whose bias is not penalized."""
    products, with_target = moments.sums[:-1, :-1], moments.sums[:-1, -1]
    total_weight = products[-1, -1]
    means = products[-1, :-1] / total_weight
    variances = (np.diag(products)[:-1] / total_weight - means**2).clip(min=0.0025)
    is_embedding = np.hstack([np.full(shape, shape != ()) for shape in moments.shapes.values()])
    penalties = np.where(is_embedding, 1 / priors.embedding**2, variances / priors.column**2)
    solution = np.linalg.solve(products + np.diag(np.append(penalties, 0)), with_target)
    return LinearModel.from_coefficients(moments.shapes, solution[:-1], bias=solution[-1])


def text_of(record: Record) -> EpisodeText:
    """Return an episode's sentences, whose embeddings are cached between runs."""
    return EpisodeText(annotate(as_episode(record)), cached_embeddings)


def content_words(text: str) -> set[str]:
    """Return the words of a text that are not function words."""
    return {word for word in map(vocabulary_form, text.split()) if word and word not in FUNCTION_WORDS}


def summary_moments(text: EpisodeText, description: str) -> Moments:
    """Sum up the quotable sentences. One is good as far as it shares the description's meaning and its words."""
    description = " ".join(description.split()[:DESCRIPTION_WORDS])
    quotes = [tidied(sentence) for sentence in text.sentences]
    described = content_words(description)
    # The constant keeps a very short sentence from scoring well on one word.
    shared_words = [len(described & words) / (len(words) + 6) for words in map(content_words, quotes)]
    shared_meaning = text.embeddings @ cached_embeddings([description])[0]

    kept = quotable(text, quotes)
    targets = standardized(np.column_stack([shared_meaning, shared_words])[kept]).mean(1)
    features = {name: column[kept] for name, column in summary_features(text).items()}
    # Only the top of the ranking is ever used, and it is mostly in the first minutes.
    return moments_of(features, targets, weights=0.3 + 3 * np.exp(-text.starts[kept] / 300))


def chapter_moments(text: EpisodeText, record: Record) -> Moments:
    """Sum up the sentences. One is good as far as it starts near one of the creator's chapters."""
    blur_s = 25.0 if record["timing"] == "interpolated" else 12.0
    distances_s = np.abs(text.starts[:, None] - chapter_starts(record)).min(1)
    targets = standardized(np.exp(-((distances_s / blur_s) ** 2) / 2))
    # Episodes with vaguer times count for less.
    return moments_of(chapter_features(text), targets, weights=np.full(len(targets), (12 / blur_s) ** 2))


def standardized(values: np.ndarray) -> np.ndarray:
    """Return each column in standard deviations from its mean."""
    return (values - values.mean(0)) / (values.std(0) + 1e-6)


def chapter_starts(record: Record) -> list[float]:
    """Return the seconds at which the creator's chapters start, in order and without 0:00."""
    return sorted(chapter["start"] for chapter in record.get("chapters") or () if chapter["start"] > 0)


def has_chapters(record: Record) -> bool:
    """Whether the creator gave at least two chapters after 0:00."""
    return len(chapter_starts(record)) >= 2


def write_word_rates(archive: Path) -> None:
    """Count ordinary speech in every second episode of an archive that holds none of the ten shows."""
    counts, episodes_with = Counter[str](), Counter[str]()
    with tempfile.TemporaryDirectory() as scratch, tarfile.open(archive) as files:
        files.extractall(scratch, filter="data")
        for path in sorted(Path(scratch).rglob("*.srt"))[::2]:
            words = [vocabulary_form(word.text) for word in read_transcript(path).words]
            counts.update(words)
            episodes_with.update(set(words))
    widespread = [word for word, _ in counts.most_common() if word and episodes_with[word] >= MIN_EPISODES_OF_A_WORD]
    total = counts.total()
    lines = (f"{word}\t{1e6 * counts[word] / total:.0f}\n" for word in sorted(widespread[:COMMON_WORDS]))
    WORD_RATES.write_text("".join(lines), encoding="utf-8")


def main() -> None:
    """Fit and ship both models. The word rates are counted only if their file is absent."""
    data = Path(sys.argv[1])
    if not WORD_RATES.exists():
        write_word_rates(data / "replay.tar.xz")
    for_summary = for_chapters = None
    for record in show_records(data):
        text = text_of(record)
        if record["show"] not in (*LEFT_OUT_OF_THE_FIT, *WITHOUT_PROSE):
            for_summary = combined([for_summary, summary_moments(text, record["description"])])
        if has_chapters(record):
            for_chapters = combined([for_chapters, chapter_moments(text, record)])
    if for_summary is None or for_chapters is None:
        sys.exit(f"{data} needs both episodes with descriptions and episodes with chapters.")
    models = {"summary": ridge(for_summary, SUMMARY_PRIORS), "chapters": ridge(for_chapters, CHAPTER_PRIORS)}
    save_models(WEIGHTS, models)


if __name__ == "__main__":
    main()
