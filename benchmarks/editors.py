"""Editor lift of five clips from each episode of the three reporting shows, beside TF-IDF and the replay model alone.

With --validation it uses episodes of the other six shows whose picks no encoder learnt: choose settings there.
"""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from common import given_clips, parser_with_data, picker_of
from editor_lift import Offer, hits_and_chances, lift_with_interval

from rhapsody_dataset import Episode
from rhapsody_dataset.segments import mean_scores
from rhapsody_dataset.utils.markdown import table
from rhapsody_dataset.utils.terminal import progress
from rhapsody_model.models.pick_features import moving_average
from rhapsody_model.models.processing_passage import term_ids
from rhapsody_studio.clips.candidates import Candidates
from rhapsody_studio.clips.picker import Picker, best_apart
from rhapsody_studio.text.vectors import running_sums

import pick_regressions
from corpora import REPORTING_SHOWS, editors_document, editors_episode, records
from passage_targets import has_validation_picks

_CLIPS, _BASELINE_CLIP_S, _BUCKETS = 5, 44.0, 2**18


def main() -> None:
    """Print the table."""
    parser = parser_with_data(__doc__)
    parser.add_argument("--validation", action="store_true")
    parser.add_argument("--clips", type=Path, metavar="JSONL", help="another system's: `id`, and `clips` in seconds")
    arguments = parser.parse_args()
    every = list(records(arguments.data, "editors"))
    scored, training = [], []
    for record, document in zip(every, map(editors_document, every), strict=True):
        if record["show"] in REPORTING_SHOWS:
            scored += [] if arguments.validation else [record]
        elif arguments.validation and has_validation_picks(document):
            scored.append(record)
        else:
            training.append(document)
    term_weights = pick_regressions.term_weights(training, _BUCKETS)
    given = given_clips(arguments.clips)

    offers = defaultdict(list)
    for record in progress(scored, "Picking"):
        clips = clips_by_system(editors_episode(record), term_weights)
        if arguments.clips:
            clips[arguments.clips.stem] = given[record["id"]]
        for system, spans in clips.items():
            offers[system].append(offer_of(record, spans))
    shows = sorted({record["show"] for record in scored})
    print(f"{len(scored)} episodes. Intervals are 95%, by a bootstrap over episodes.\n")
    header = ["System", "Editor lift", "Hits", "Mean length", "First clip in the first two minutes", *shows]
    print(table(header, [[system, *summary(held, shows)] for system, held in offers.items()]))


def clips_by_system(episode: Episode, term_weights: np.ndarray) -> dict[str, Any]:
    """Return each system's clips, best first. The two baselines take windows of 44 s, wherever sentences end."""
    picker = picker_of(episode)
    starts = np.array([word.start for word in episode.words])
    first = np.flatnonzero(starts + _BASELINE_CLIP_S < starts[-1])[::4]
    stop = starts.searchsorted(starts[first] + _BASELINE_CLIP_S)
    windows = Candidates(first, stop - 1, starts[first], starts[first] + _BASELINE_CLIP_S)

    weights = term_weights[term_ids([word.text for word in episode.words], _BUCKETS)].sum(1)
    odds = running_sums(np.exp(pick_regressions.WINDOW_WORDS * moving_average(weights, pick_regressions.WINDOW_WORDS)))
    replay = mean_scores(picker.content_scores, episode.duration, windows.start, windows.end)

    def best(merits: np.ndarray) -> list[tuple[float, float]]:
        return [(windows.start[at], windows.end[at]) for at, _ in best_apart(windows, merits, _CLIPS)]

    return {
        "Rhapsody": [(clip.start, clip.end) for clip in picker.best(_CLIPS)],
        "Without the replay model": [(clip.start, clip.end) for clip in Picker(picker.annotated).best(_CLIPS)],
        "TF-IDF": best(np.log(odds[stop] - odds[first])),
        "Replay alone": best(replay / replay.std()),
    }


def offer_of(record: dict[str, Any], clips: Any) -> Offer:
    """Put an episode's clips beside its editors' picks."""
    picks = np.array([(pick["start"], pick["end"]) for pick in record["picks"]])
    return Offer(record["show"], record["duration"], np.reshape(clips, (-1, 2)), picks)


def summary(offers: list[Offer], shows: list[str]) -> list[str]:
    """Return one system's cells."""
    counts, clips = hits_and_chances(offers), np.concatenate([offer.clips for offer in offers])
    early = sum(len(offer.clips) > 0 and offer.clips[0, 0] < 120 for offer in offers)
    by_show = [counts[[offer.show == show for offer in offers]].sum(0) for show in shows]
    return [
        "{:.2f} ({:.2f} to {:.2f})".format(*lift_with_interval(counts)),
        f"{counts[:, 0].sum():.0f} of {len(clips)}",
        f"{np.diff(clips).mean():.0f} s",
        str(early),
        *(f"{hits / chances:.2f}" for hits, chances in by_show),
    ]


if __name__ == "__main__":
    main()
