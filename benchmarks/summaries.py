"""Summaries against creators' descriptions, and chapters against creators' chapters. Titles are hidden.

None of these shows is new to what is measured. Each is left out of the weights that score it, but some of the summary's
rules follow the three shows' wording, and no show was set aside while the chapters' features and settings were chosen.
"""

from collections import defaultdict
from statistics import fmean

import numpy as np
from common import by_show, parser_with_data
from rouge_score.rouge_scorer import RougeScorer

from rhapsody_dataset.utils.markdown import table
from rhapsody_studio.summaries import extractive
from rhapsody_studio.summaries.chapter_features import chapter_features
from rhapsody_studio.summaries.chapters import first_sentences
from rhapsody_studio.summaries.episode_text import EpisodeText
from rhapsody_studio.summaries.people import people
from rhapsody_studio.summaries.summarizer import Summarizer
from rhapsody_studio.summaries.writing.writer import SUMMARY_WORDS
from rhapsody_studio.text.features import LinearModel

from fit_summaries import (
    CHAPTER_PRIORS,
    LEFT_OUT_OF_THE_FIT,
    Record,
    chapter_moments,
    chapter_starts,
    combined,
    has_chapters,
    ridge,
    text_of,
)

Shows = dict[str, list[Record]]

WORDS = 60
SCORER = RougeScorer(["rouge1", "rougeL"], use_stemmer=True)
SUMMARY_CAVEAT = (
    "Tuning shows: the summary's weights were fitted without them, but some of its rules follow their wording."
)
CHAPTER_CAVEAT = "Tuning shows: each is left out of the weights that score it, but not out of the choice of settings."


def cut(text: str, words: int = WORDS) -> str:
    """Return a text's first words."""
    return " ".join(text.split()[:words])


def summaries_of(text: EpisodeText) -> dict[str, str]:
    """Return an episode's summary by each of the quick methods."""
    return {
        "first-minute": Summarizer("first-minute")(text),
        "textrank": Summarizer("textrank")(text),
        "textrank, multiply-average": Summarizer("textrank", variant="multiply-average")(text),
        "quote": extractive.summary(text, people(text), SUMMARY_WORDS),
    }


class RougeTable:
    """ROUGE-1 and ROUGE-L F1, by method and by show."""

    def __init__(self) -> None:
        self.scores: dict[str, dict[str, list[tuple[float, float]]]] = defaultdict(lambda: defaultdict(list))

    def add(self, record: Record, summaries: dict[str, str]) -> None:
        """Score an episode's summaries. A shorter one scores better, so all are cut to 60 words or to the shortest."""
        words = min(WORDS, *(len(summary.split()) for summary in summaries.values()))
        for method, summary in summaries.items():
            scores = SCORER.score(record["description"], cut(summary, words))
            self.scores[method][record["show"]].append((scores["rouge1"].fmeasure, scores["rougeL"].fmeasure))

    def markdown(self) -> str:
        """Return the table. Its last column is the mean over shows of the gain on first-minute."""
        rows = []
        for method in self.scores:
            means = self._means(method)
            gain_1, gain_l = (means / self._means("first-minute") - 1).mean(0)
            cells = [f"{rouge_1:.3f} / {rouge_l:.3f}" for rouge_1, rouge_l in means]
            rows.append([method, *cells, f"{gain_1:+.0%} / {gain_l:+.0%}"])
        shows = [f"{show} ({len(episodes)})" for show, episodes in self.scores["first-minute"].items()]
        return table(["ROUGE-1 / ROUGE-L F1", *shows, "Gain"], rows)

    def _means(self, method: str) -> np.ndarray:
        """Return (shows, 2)."""
        return np.array([np.mean(episodes, axis=0) for episodes in self.scores[method].values()])


def score_summaries(shows: Shows, abstractive: int) -> None:
    """Print ROUGE for every episode and, with BART too, for the first `abstractive` of each show."""
    every, with_bart = RougeTable(), RougeTable()
    bart = Summarizer("abstractive", model="facebook/bart-large-cnn")
    for show in LEFT_OUT_OF_THE_FIT:
        for index, record in enumerate(shows[show]):
            text = text_of(record)
            summaries = summaries_of(text)
            every.add(record, summaries)
            if index < abstractive:
                with_bart.add(record, {**summaries, "abstractive": bart(text)})
    print(SUMMARY_CAVEAT, every.markdown(), sep="\n\n", end="\n\n")
    if abstractive:
        print(with_bart.markdown(), end="\n\n")


def f1(predicted: list[float], true: list[float], tolerance_s: float) -> float:
    """Return the F1 of starts, in seconds, of which each matches at most one other. Both lists are in order."""
    matched = next_true = 0
    for start in predicted:
        while next_true < len(true) and true[next_true] < start - tolerance_s:
            next_true += 1
        if next_true < len(true) and true[next_true] <= start + tolerance_s:
            matched += 1
            next_true += 1
    return 2 * matched / (len(predicted) + len(true))


def chapter_row(show: str, episodes: list[tuple[EpisodeText, Record]], model: LinearModel) -> list[object]:
    """Return a show's row of the chapters' table. The start at 0:00 is not counted."""
    tolerance_s = 90 if any(record["timing"] == "interpolated" for _, record in episodes) else 30
    figures = []
    for text, record in episodes:
        firsts = first_sentences(text, model.scores(chapter_features(text)))
        ours, true = text.starts[firsts[1:]].tolist(), chapter_starts(record)
        even = np.linspace(0, text.episode.duration, len(ours) + 2)[1:-1].tolist()
        figures.append([len(true), len(ours), f1(ours, true, tolerance_s), f1(even, true, tolerance_s)])
    their_count, our_count, our_f1, even_f1 = map(fmean, zip(*figures, strict=True))
    counts = f"{their_count:.0f}", f"{our_count:.0f}"
    return [
        show,
        len(episodes),
        f"{tolerance_s} s",
        *counts,
        f"{our_f1:.2f}",
        f"{even_f1:.2f}",
        f"{our_f1 / even_f1:.2f}",
    ]


def score_chapters(shows: Shows) -> None:
    """Print how near each show's chapters are to its creator's, with weights that are fitted to the other shows."""
    chaptered, moments = defaultdict(list), {}
    for show, records in shows.items():
        for record in filter(has_chapters, records):
            text = text_of(record)
            chaptered[show].append((text, record))
            moments[show] = combined([moments.get(show), chapter_moments(text, record)])
    rows = []
    for show, episodes in chaptered.items():
        others = combined(each for name, each in moments.items() if name != show)
        rows.append(chapter_row(show, episodes, ridge(others, CHAPTER_PRIORS)))
    headings = ["Show", "Episodes", "Within", "Creator's starts", "Ours", "F1", "F1, evenly spaced", "Ratio"]
    print(CHAPTER_CAVEAT, table(headings, rows), sep="\n\n")


def main() -> None:
    """Print both tables."""
    parser = parser_with_data(__doc__)
    parser.add_argument(
        "--abstractive", type=int, default=0, metavar="N", help="also run BART on N episodes of each show"
    )
    arguments = parser.parse_args()
    shows = by_show(arguments.data)
    score_summaries(shows, arguments.abstractive)
    score_chapters(shows)


if __name__ == "__main__":
    main()
