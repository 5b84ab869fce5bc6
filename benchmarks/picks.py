"""How much people really replay the five clips that `rhapsody highlights --top 5` offers.

Takes the folder that `rhapsody dataset fetch` wrote, and the held-out replay scores from `accuracy.py --scores`: of
folds 0 and 1 to report, or with its `--inner` to choose a setting.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from common import given_clips
from folds import mean_and_margin
from scipy.stats import rankdata

from rhapsody_dataset import Episode
from rhapsody_dataset.segments import mean_scores
from rhapsody_dataset.sources import find_episodes, load_episode
from rhapsody_dataset.utils.markdown import table
from rhapsody_dataset.utils.terminal import progress
from rhapsody_studio.clips.picker import Picker
from rhapsody_studio.text.annotation import annotate

_CLIPS = 5
_OURS = "Rhapsody"


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("replay", type=Path)
    parser.add_argument("scores", type=Path, metavar="JSONL")
    parser.add_argument("--clips", type=Path, metavar="JSONL", help="another system's: `id`, and `clips` in seconds")
    arguments = parser.parse_args()
    held_out = {line["vid"]: line for line in map(json.loads, arguments.scores.read_text().splitlines())}
    given = given_clips(arguments.clips)
    lifts: dict[tuple[str, str], dict[str, list[float]]] = defaultdict(dict)
    for files in progress([files for files in find_episodes(arguments.replay) if files.stem in held_out], "Picking"):
        line, annotated = held_out[files.stem], annotate(replace(load_episode(files), chapters=()))
        clips = {
            system: [(clip.start, clip.end) for clip in Picker(annotated, scores).best(_CLIPS)]
            for system, scores in ((_OURS, line["content_scores"]), ("Without the replay model", None))
        }
        if arguments.clips:
            clips[arguments.clips.stem] = given[files.stem]
        for system, spans in clips.items():
            if measures := measured(annotated.episode, spans):
                lifts[line["source"], system][files.stem] = measures
    rows = []
    for (source, system), held in lifts.items():
        ours = lifts[source, _OURS]
        gains = [ours[episode][0] - held[episode][0] for episode in ours.keys() & held.keys()]
        means = map(mean_and_margin, np.transpose(list(held.values())))
        rows.append([source, system, len(held), *means, "" if system == _OURS else mean_and_margin(gains, signed=True)])
    print(table(["Clips of", "Picked by", "Episodes", "Lift", "Percentile", "Our lift less its, paired"], rows))


def measured(episode: Episode, clips: Sequence[Sequence[float]]) -> list[float]:
    """Return the lift and the percentile of the clips within segments 2 to 97, or nothing if none lies there."""
    spans = np.reshape(clips, (-1, 2)) / episode.duration * 100 - 2
    graph = np.array(episode.graph[2:98])
    starts, ends = spans[(spans[:, 0] >= 0) & (spans[:, 1] <= len(graph))].T
    measures = graph / graph.mean(), 100 * (rankdata(graph) - 0.5) / len(graph)
    return [mean_scores(values, len(graph), starts, ends).mean() for values in measures] if len(starts) else []


if __name__ == "__main__":
    main()
