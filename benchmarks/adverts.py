"""How much advertising is found, how much talk goes with it, and how many of the top 15 clips hold an advert.

The first table has the six shows of adverts.jsonl.xz. None of them took part in training, but they chose the settings
of text/skipped.py. The second has episodes of the three reporting shows that label_adverts.py had labelled, and whose
errors nobody has read. There housekeeping is labelled too, and is not counted as talk.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from common import parser_with_data, picker_of
from label_adverts import LABELS

from rhapsody_dataset import Episode
from rhapsody_dataset.transcripts.cues import Cue, join_fragments
from rhapsody_dataset.transcripts.timing import timed_words
from rhapsody_dataset.utils.markdown import table

from corpora import editors_episode, records

_CLIPS, _MAX_ADVERT_S = 15, 5.0
_STEPS_PER_S = 10

Spans = Sequence[Sequence[float]]
Labelled = tuple[str, Episode, Spans, Spans]
"""A show, one of its episodes, and that one's adverts and housekeeping in seconds."""


def main() -> None:
    """Print the tables."""
    parser = parser_with_data(__doc__)
    parser.add_argument("--validation", action="store_true", help="use the labelled episodes whose errors may be read")
    arguments = parser.parse_args()
    data = arguments.data
    checked = ((show_of(record), advert_episode(record), record["adverts"], []) for record in records(data, "adverts"))
    print(summary(checked), summary(reporting_episodes(data, read=arguments.validation)), sep="\n\n")


def summary(episodes: Iterable[Labelled]) -> str:
    """Return a table with a row for each show."""
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for show, *labelled in episodes:
        tallies[show].update(tally(*labelled))
    tallies["All"] = sum(tallies.values(), Counter())
    rows = [
        [
            show,
            f"{count['advert'] / _STEPS_PER_S:.0f} s",
            f"{count['advert skipped'] / count['advert']:.1%}" if count["advert"] else "",
            f"{count['talk as advert'] / count['talk']:.1%}",
            f"{count['talk skipped'] / count['talk']:.1%}",
            f"{count['clips with advert']} of {count['clips']}",
        ]
        for show, count in tallies.items()
    ]
    header = [
        "Show",
        "Adverts",
        "Skipped",
        "Other time taken for adverts",
        "Other time skipped",
        "Clips with an advert",
    ]
    return table(header, rows)


def show_of(record: dict[str, Any]) -> str:
    """Return the show of a line of adverts.jsonl.xz, which only its id names."""
    return record["id"].removeprefix("ep-").rpartition("-")[0]


def advert_episode(record: dict[str, Any]) -> Episode:
    """Return a line of adverts.jsonl.xz as an episode."""
    cues = [Cue(word["word"], word["start"], word["end"]) for part in record["segments"] for word in part["words"]]
    words = tuple(timed_words(join_fragments(cues)))
    return Episode(record["id"], words[-1].end, words, record["id"], language="en", word_timed=True)


def reporting_episodes(data: Path, *, read: bool) -> Iterator[Labelled]:
    """Yield the episodes that have model-labelled adverts."""
    every = map(json.loads, LABELS.read_text(encoding="utf-8").splitlines())
    labels = {label["id"]: label for label in every if label["read"] == read}
    for record in (record for record in records(data, "editors") if record["id"] in labels):
        episode = editors_episode(record)
        adverts, housekeeping = (
            [(episode.words[first].start, episode.words[stop - 1].end) for first, stop in labels[record["id"]][kind]]
            for kind in ("advert", "house")
        )
        yield record["show"], episode, adverts, housekeeping


def tally(episode: Episode, adverts: Spans, housekeeping: Spans) -> dict[str, int]:
    """Count one episode's clips, and its tenths of a second."""
    picker, times = picker_of(episode), np.arange(0, episode.duration, 1 / _STEPS_PER_S)

    def within(spans: Iterable[Any]) -> np.ndarray:
        return np.any([np.zeros(len(times), bool), *((span[0] <= times) & (times < span[1]) for span in spans)], axis=0)

    is_advert, skipped, clips = within(adverts), picker.annotated.skipped, picker.best(_CLIPS)
    is_talk = ~is_advert & ~within(housekeeping)
    advert_seconds = [(within([(clip.start, clip.end)]) & is_advert).sum() / _STEPS_PER_S for clip in clips]
    return {
        "advert": is_advert.sum(),
        "talk": is_talk.sum(),
        "advert skipped": (is_advert & within(skipped)).sum(),
        "talk skipped": (is_talk & within(skipped)).sum(),
        "talk as advert": (is_talk & within(part for part in skipped if part.kind == "advert")).sum(),
        "clips": len(clips),
        "clips with advert": sum(seconds > _MAX_ADVERT_S for seconds in advert_seconds),
    }


if __name__ == "__main__":
    main()
