"""Labelled passages with a written advert, or talk that sounds like one, spliced into them.

The adverts of the real passages are few, come from a handful of sponsors, and were mostly learnt by the passage model's
encoder. written_adverts.tsv has more kinds, which a language model wrote by advert_brief.txt. The talk that it wrote
keeps the sentence network from taking the model's own style for an advert.
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from rhapsody_dataset.sentences import split_sentences
from rhapsody_model.models.modeling_passage import IGNORED

from corpora import Document, evenly_timed

WRITTEN = Path(__file__).with_name("written_adverts.tsv")


class LabelledPassage(NamedTuple):
    """A part of a document, and its line of sentence_labels.jsonl, which counts words from `offset` before the part."""

    part: Document
    label: dict[str, Any]
    offset: int


def spliced_passages(passages: Sequence[LabelledPassage]) -> Iterator[LabelledPassage]:
    """Yield each written text within a passage of plain talk, and each advert again between two of written talk."""
    chance = random.Random(0)
    texts = [line.split("\t") for line in WRITTEN.read_text(encoding="utf-8").splitlines()]
    adverts, talk = ([text for text in texts if text[0] == kind] for kind in ("advert", "talk"))
    runs = [[text] for text in texts] + [[chance.choice(talk), advert, chance.choice(talk)] for advert in adverts]
    plain = [passage for passage in passages if not passage.label["advert"] and not passage.label["house"]]
    for run, host in zip(runs, chance.sample(plain, len(runs)), strict=True):
        # A break mostly comes where a thought is complete.
        odds = [0.1 + grade for grade in host.label["close"][:-1]]
        (sentence,) = chance.choices(range(1, len(odds) + 1), odds)
        for kind, text in run:
            host = spliced(host, sentence, text.split(), is_advert=kind == "advert")
        yield host


def spliced(host: LabelledPassage, sentence: int, words: list[str], *, is_advert: bool) -> LabelledPassage:
    """Put words before one of a passage's labelled sentences.

    They get no grades as parts of a clip. Graded 0, they would teach that nothing in a scripted style is worth one.
    """
    part, label, offset = host
    bounds, at, added = label["bounds"], label["bounds"][sentence], len(words)
    lengths = [len(each.words) for each in split_sentences(evenly_timed(replace(part, words=words)).words)]
    grades = [IGNORED] * len(lengths)

    def parted(ranges: Sequence[Sequence[int]]) -> list[list[int]]:
        """Return what of each range lies before the new words, and what after them."""
        before = [[first, min(stop, at)] for first, stop in ranges if first < at]
        return before + [[max(first, at) + added, stop + added] for first, stop in ranges if stop > at]

    label = {
        **label,
        **{name: [*label[name][:sentence], *grades, *label[name][sentence:]] for name in ("open", "close", "quote")},
        "bounds": [*bounds[:sentence], *accumulate(lengths, initial=at), *(old + added for old in bounds if old > at)],
        "best": parted(label["best"]),
        "advert": parted(label["advert"]) + [[at, at + added]] * is_advert,
    }
    within = [*part.words[: at - offset], *words, *part.words[at - offset :]]
    return LabelledPassage(replace(part, words=within), label, offset)
