"""Have a language model label passages by passage_rubric.txt.

    python training/label_passages.py LABELS DATA DATASET DIR             writes sheets, DIR/sheet-N.txt
    python training/label_passages.py LABELS DATA DATASET DIR --collect   reads the answers, DIR/answers-N.txt

LABELS is `passage` for the passage model's encoder, or `sentence` for its sentence network. That one learns from the
encoder's states, so its passages are others, whose labels the encoder has not learnt by heart. The labels are stored in
training/LABELS_labels.jsonl as ranges of words, without the words.
"""

import argparse
import json
import random
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from rhapsody_dataset.sentences import split_sentences, word_bounds

from corpora import Document, evenly_timed, training_documents

LABELS = Path(__file__).with_name("passage_labels.jsonl")
SENTENCE_LABELS = LABELS.with_name("sentence_labels.jsonl")
_ROUNDS = 2
_PASSAGE_WORDS, _MIN_PASSAGE_WORDS = 400, 350
_PASSAGES_ON_A_SHEET = 30
# For each show of a source: how many passages come from the middle of episodes, and how many episodes give both edges.
_SAMPLES = {"editors": (50, 4), "advert_sentences": (5, 1), "episodes": (11, 2), "chapters": (40, 0), "replay": (50, 8)}

_FURTHER_SAMPLES = {"editors": 190, "advert_sentences": 20, "episodes": 80, "chapters": 140, "replay": 140}


class Passage(NamedTuple):
    """Whole sentences of a document. `bounds` has each one's first word, and then the word after the last."""

    document: Document
    bounds: list[int]
    heading: str = ""


def sampled(documents: list[Document], seed: int) -> list[Passage]:
    """Return some 900 passages. Where editors made picks, half of them lie around one."""
    chance, passages = random.Random(seed), []
    for (source, _), held in _by_show(documents).items():
        middles, edges = _SAMPLES[source]
        chance.shuffle(held)
        for number in range(middles):
            document = held[number % len(held)]
            first = chance.randrange(max(1, len(document.words) - _PASSAGE_WORDS))
            if document.picks and number % 2:
                first = max(0, chance.choice(document.picks)[0] - _PASSAGE_WORDS // 2)
            passages.append(_passage(document, first))
        for document in held[:edges]:
            passages += [
                _passage(document, 0, "START"),
                _passage(document, len(document.words) - _PASSAGE_WORDS, "END"),
            ]
    chance.shuffle(passages)
    return [passage for passage in passages if len(passage.bounds) > 3]


def further_passages(documents: list[Document]) -> list[Passage]:
    """Return some 2,400 passages from anywhere, which overlap neither each other nor those of `LABELS`."""
    chance, taken, passages = random.Random(0), read_labels(LABELS), list[Passage]()
    for (source, _), held in _by_show(documents).items():
        free = [
            (document, first)
            for document in held
            for first in range(0, len(document.words) - _MIN_PASSAGE_WORDS + 1, _PASSAGE_WORDS)
            if not any(
                first < label["bounds"][-1] and label["bounds"][0] < first + _PASSAGE_WORDS
                for label in taken.get(document.key, ())
            )
        ]
        passages += [_passage(*place) for place in chance.sample(free, min(len(free), _FURTHER_SAMPLES[source]))]
    chance.shuffle(passages)
    return [passage for passage in passages if len(passage.bounds) > 8]


def read_labels(path: Path) -> dict[str, list[dict[str, Any]]]:
    """Return a file's labelled passages by their document's key."""
    passages = defaultdict(list)
    for label in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
        passages[label["document"]].append(label)
    return passages


def write_labels(path: Path, labels: Iterable[dict[str, Any]]) -> None:
    """Store labels as `read_labels` reads them."""
    path.write_text("".join(json.dumps(label, separators=(",", ":")) + "\n" for label in labels), encoding="utf-8")


def _by_show(documents: list[Document]) -> dict[tuple[str, str], list[Document]]:
    shows = defaultdict(list)
    for document in documents:
        if document.punctuated and len(document.words) >= _MIN_PASSAGE_WORDS:
            shows[document.source, document.show].append(document)
    return shows


def _passage(document: Document, first: int, heading: str = "") -> Passage:
    bounds = word_bounds(split_sentences(evenly_timed(document).words))
    return Passage(document, [bound for bound in bounds if first <= bound <= first + _PASSAGE_WORDS], heading)


def write_sheets(passages: list[Passage], folder: Path) -> None:
    """Write the passages, with their sentences numbered from 1."""
    sheets: dict[int, list[str]] = defaultdict(list)
    for number, (document, bounds, heading) in enumerate(passages):
        lines = [f"{at} {' '.join(document.words[a:b])}" for at, (a, b) in enumerate(pairwise(bounds), 1)]
        sheets[number // _PASSAGES_ON_A_SHEET] += [f"## Passage {number} {heading}", *lines]
    folder.mkdir(parents=True, exist_ok=True)
    for number, lines in sheets.items():
        (folder / f"sheet-{number}.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")


def answer_files(folder: Path) -> list[Path]:
    """Return a folder's answers. With none, it stops before the stored labels are replaced by nothing."""
    if paths := sorted(folder.glob("answers-*.txt")):
        return paths
    raise SystemExit(f"{folder} holds no answers-N.txt.")


def collected(passages: list[Passage], folder: Path) -> Iterator[dict[str, Any]]:
    """Yield the labels of each passage that was answered. A sentence that is named is graded 1, or 0.5 for "~"."""
    lines = [line for path in answer_files(folder) for line in path.read_text().splitlines()]
    for line in filter(str.strip, lines):
        number, *parts = re.split(r"\s*\b(open|close|quote|best|advert|house)\b\s*", line)
        document, bounds, _ = passages[int(number)]
        answers = defaultdict(str, zip(parts[::2], parts[1::2], strict=True))
        label: dict[str, Any] = {"document": document.key, "bounds": bounds}
        for name in ("open", "close", "quote"):
            grades = {int(mark.lstrip("~")): 0.5 if mark.startswith("~") else 1 for mark in answers[name].split()}
            label[name] = [grades.get(sentence, 0) for sentence in range(1, len(bounds))]
        for name in ("best", "advert", "house"):
            runs = re.findall(r"(\d+)-(\d+)", answers[name])
            label[name] = [[bounds[int(first) - 1], bounds[min(int(last), len(bounds) - 1)]] for first, last in runs]
        label["grade"] = int(answers["best"].split()[-1]) if label["best"] else 0
        yield label


def main() -> None:
    """Run the command."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("labels", choices=["passage", "sentence"])
    for name in ("data", "dataset", "folder"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--collect", action="store_true")
    arguments = parser.parse_args()
    documents = training_documents(arguments.data, arguments.dataset)
    if arguments.labels == "passage":
        path, passages = LABELS, [passage for seed in range(_ROUNDS) for passage in sampled(documents, seed)]
    else:
        path, passages = SENTENCE_LABELS, further_passages(documents)
    if arguments.collect:
        write_labels(path, collected(passages, arguments.folder))
    else:
        write_sheets(passages, arguments.folder)


if __name__ == "__main__":
    main()
