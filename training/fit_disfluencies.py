"""Learn which repeated words are stumbles, and write rhapsody_studio/clips/disfluencies.json.

Some shows publish what was said, and others have editors who take the stumbles out and keep what means something.
So a repetition is a stumble if it is common in the first kind and all but absent from the second: "the the" is,
and "very very" and "that that" are not.
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from rhapsody_studio.clips.disfluencies import LEARNT, repetition_at, spoken_form

from corpora import REPORTING_SHOWS, records

EDITED_SHOWS = (
    "JS Party",
    "Changelog & Friends",
    "Ship It!",
    "Founders Talk",
    "Brain Science",
    "Lenny's Podcast",
    "AWS Bites",
)
EPISODES_PER_SHOW = 40
MIN_COUNT, MIN_SHOWS = 25, 3
MAX_SURVIVING_SHARE = {"words": 0.04, "words across a comma": 0.08, "phrases": 0.08}
"""Of a repetition's rate in verbatim transcripts, how much may be left in edited ones.

Editors miss some stumbles too. The bound is lowest for single words, whose repetition is likeliest to mean something.
"""


class Counts:
    """How often each word occurs in some transcripts, and each kind of repetition that ends in it."""

    def __init__(self) -> None:
        self.words: Counter[str] = Counter()
        self.repetitions: Counter[tuple[str, str]] = Counter()
        self.shows: dict[tuple[str, str], set[str]] = {}

    def add(self, show: str, texts: list[str]) -> None:
        """Count an episode's words."""
        forms = list(map(spoken_form, texts))
        self.words.update(forms)
        for at in range(len(texts)):
            if found := repetition_at(texts, forms, at):
                for kind in found.kinds:
                    self.repetitions[kind, found.last_word] += 1
                    self.shows.setdefault((kind, found.last_word), set()).add(show)


def transcripts(data: Path) -> Iterator[tuple[str, list[str]]]:
    """Yield the show and the words of the first episodes of each show."""
    seen: Counter[str] = Counter()
    for record in chain(records(data, "episodes"), records(data, "editors")):
        seen[record["show"]] += 1
        if seen[record["show"]] <= EPISODES_PER_SHOW:
            texts = (cue["text"] if isinstance(cue, dict) else cue[2] for cue in record["cues"])
            yield record["show"], " ".join(texts).split()


def main() -> None:
    """Fit, and write the lists."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of benchmark data (see docs/benchmarks.md)")
    edited, verbatim = Counts(), Counts()
    for show, texts in transcripts(parser.parse_args().data):
        if show not in REPORTING_SHOWS:
            (edited if show in EDITED_SHOWS else verbatim).add(show, texts)
    learnt: dict[str, list[str]] = {}
    for (kind, word), count in sorted(verbatim.repetitions.items()):
        # Half a repetition is added, so that a rare word is not trusted for having none.
        edited_rate = (edited.repetitions[kind, word] + 0.5) / (edited.words[word] + 1)
        is_common = count >= MIN_COUNT and len(verbatim.shows[kind, word]) >= MIN_SHOWS
        if is_common and edited_rate <= MAX_SURVIVING_SHARE[kind] * count / verbatim.words[word]:
            learnt.setdefault(kind, []).append(word)
    LEARNT.write_text(json.dumps({kind: " ".join(words) for kind, words in learnt.items()}, indent=1) + "\n", "utf-8")


if __name__ == "__main__":
    main()
