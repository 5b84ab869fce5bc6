"""A blind rating of 60 of our clips, a third from raw captions, among 30 random runs of whole sentences.

The first run writes DIR/clips.txt and DIR/key.json. Give clips.txt alone to a language model, save its reply as
DIR/answers.txt, and run again. The episodes are of the three reporting shows. With --validation they are of the
other six: choose settings there, though the picker's ratings were fitted to clips of those same episodes.
"""

import hashlib
import json
import random
from pathlib import Path

import numpy as np
from common import parser_with_data, picker_of

from rhapsody_dataset.utils.markdown import table
from rhapsody_studio.clips.candidates import find_candidates

from clip_ratings import clip_line, sheet
from corpora import REPORTING_SHOWS, editors_document, editors_episode, records
from passage_targets import has_validation_picks

_PUNCTUATED_EPISODES, _RAW_EPISODES, _CLIPS, _RANDOM_CLIPS = 8, 4, 5, 30


def main() -> None:
    """Write the clips, or score the answers."""
    parser = parser_with_data(__doc__)
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument("--validation", action="store_true")
    arguments = parser.parse_args()
    if not (arguments.folder / "answers.txt").exists():
        write_clips(chosen_records(arguments.data, validation=arguments.validation), arguments.folder)
        return
    answers = np.loadtxt(arguments.folder / "answers.txt", int)
    groups = np.array(json.loads((arguments.folder / "key.json").read_bytes()))[answers[:, 0]]
    rows = []
    for group in ("ours", "ours, punctuated", "ours, raw captions", "random"):
        begins, ends, post = answers[np.char.startswith(groups, group), 1:].T
        rows.append([group, len(post), begins.sum(), ends.sum(), (begins & ends).sum(), post.sum()])
    print(table(["Clips", "Rated", "Begin well", "End well", "Both", "Would be posted"], rows))


def chosen_records(data: Path, *, validation: bool) -> list[dict]:
    """Return episodes by a hash of their ids, taking each show in turn."""
    by_show: dict[tuple[bool, str], list[dict]] = {}
    for record in sorted(records(data, "editors"), key=lambda record: hashlib.sha256(record["id"].encode()).digest()):
        is_reporting = record["show"] in REPORTING_SHOWS
        if not is_reporting and has_validation_picks(editors_document(record)) if validation else is_reporting:
            by_show.setdefault((record["punctuated"], record["show"]), []).append(record)
    chosen = []
    for punctuated, count in ((True, _PUNCTUATED_EPISODES), (False, _RAW_EPISODES)):
        shows = [held for (is_punctuated, _), held in sorted(by_show.items()) if is_punctuated == punctuated]
        chosen += [held[turn] for turn in range(count) for held in shows if turn < len(held)][:count]
    return chosen


def write_clips(chosen: list[dict], folder: Path) -> None:
    """Write our clips and the random ones in a random order, and which is which."""
    chance, ours, others = random.Random(0), [], []
    for record in chosen:
        picker = picker_of(editors_episode(record))
        group = "ours, punctuated" if record["punctuated"] else "ours, raw captions"
        candidates = find_candidates(picker.annotated, 35, 55, [])
        spans = [(group, clip.start, clip.end) for clip in picker.best(_CLIPS)]
        spans += [
            ("random", candidates.start[at], candidates.end[at]) for at in chance.sample(range(len(candidates)), 3)
        ]
        words = picker.annotated.episode.words
        texts = [word.text for word in words]
        for name, start, end in spans:
            inside = [at for at, word in enumerate(words) if start <= (word.start + word.end) / 2 < end]
            line = clip_line(record["show"], texts, inside[0], inside[-1] + 1)
            (others if name == "random" else ours).append((name, line))
    clips = [*ours, *chance.sample(others, _RANDOM_CLIPS)]
    chance.shuffle(clips)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "clips.txt").write_text(sheet([line for _, line in clips]), encoding="utf-8")
    (folder / "key.json").write_text(json.dumps([name for name, _ in clips]), encoding="utf-8")


if __name__ == "__main__":
    main()
