"""Have a language model rate likely clips, for clip_labels.jsonl.

    python training/label_clips.py DATA DATASET DIR             writes sheets, DIR/sheet-N.txt
    python training/label_clips.py DATA DATASET DIR --collect   reads the answers, DIR/answers-N.txt

Each clip is the best of its episode under weights that are drawn afresh, so the ratings cover what a picker might
offer, and not only what today's does. They are stored as ranges of words, without the words.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from label_passages import answer_files, write_labels

from rhapsody_dataset.utils.terminal import progress
from rhapsody_studio.clips.candidates import find_candidates
from rhapsody_studio.clips.estimates import RATING_FEATURES, editor_lift, rating_features
from rhapsody_studio.text.annotation import AnnotatedEpisode, annotate

from clip_ratings import clip_line, sheet
from corpora import WordRange, evenly_timed, training_documents
from passage_targets import has_validation_picks

CLIP_LABELS = Path(__file__).with_name("clip_labels.jsonl")
_CLIPS_OF_AN_EPISODE, _CLIPS_ON_A_SHEET, _REPLAY_EPISODES = 6, 70, 31
_REGIONS = 60


def likely_clips(annotated: AnnotatedEpisode, chance: np.random.Generator) -> Iterator[WordRange]:
    """Yield clips that do not overlap."""
    candidates = find_candidates(annotated, 20, 90, [(part.start, part.end) for part in annotated.skipped])
    if not candidates:
        return
    features, appeal = rating_features(annotated.thoughts, candidates), np.log(editor_lift(annotated, candidates))
    length, is_taken = np.log((candidates.end - candidates.start) / 40), np.zeros(len(candidates), bool)
    places = np.linspace(0, annotated.episode.duration, _REGIONS)
    for _ in range(_CLIPS_OF_AN_EPISODE):
        merits = sum(chance.uniform(0.4, 1.3) * -np.logaddexp(0, -features[edge]) for edge in ("opening", "closing"))
        merits += chance.uniform(0, 1.6) * appeal + chance.uniform(0, 0.6) * features["postable"]
        merits -= chance.uniform(0, 0.7) * features["unanswered"] + 3 * abs(length - chance.normal(0.08, 0.22))
        # This stands in for the replay model, which favours some regions whatever is said there.
        merits += chance.uniform(0, 1.2) * np.interp(candidates.start, places, chance.normal(size=_REGIONS))
        best = int(np.where(is_taken, -np.inf, merits).argmax())
        if not is_taken[best]:
            is_taken |= (candidates.start < candidates.end[best]) & (candidates.start[best] < candidates.end)
            first, stop = annotated.word_bounds[[candidates.first[best], candidates.last[best] + 1]].tolist()
            yield first, stop


def write_sheets(data: Path, dataset: Path, folder: Path) -> None:
    """Write clips of the editors' validation episodes and of some raw captions, and DIR/key.json: where each lies."""
    documents, chance, clips = training_documents(data, dataset), np.random.default_rng(0), []
    raw = [document for document in documents if document.source == "replay" and not document.punctuated]
    for document in progress([*filter(has_validation_picks, documents), *raw[:_REPLAY_EPISODES]], "Picking"):
        annotated = annotate(evenly_timed(document))
        words = [word.text for word in annotated.episode.words]
        for span in likely_clips(annotated, chance):
            clips.append(({"document": document.key, "words": span}, clip_line(document.show, words, *span)))
    places, lines = zip(*(clips[at] for at in chance.permutation(len(clips))), strict=True)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "key.json").write_text(json.dumps(places), encoding="utf-8")
    for number, first in enumerate(range(0, len(lines), _CLIPS_ON_A_SHEET)):
        text = sheet(lines[first : first + _CLIPS_ON_A_SHEET], first)
        (folder / f"sheet-{number}.txt").write_text(text, encoding="utf-8")


def collect(folder: Path) -> None:
    """Store the answers."""
    places = json.loads((folder / "key.json").read_bytes())
    answers = sorted(row for path in answer_files(folder) for row in np.loadtxt(path, int, ndmin=2).tolist())
    labels = [places[number] | dict(zip(RATING_FEATURES, said, strict=True)) for number, *said in answers]
    write_labels(CLIP_LABELS, labels)


def main() -> None:
    """Run the command."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("data", "dataset", "folder"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--collect", action="store_true")
    arguments = parser.parse_args()
    if arguments.collect:
        collect(arguments.folder)
    else:
        write_sheets(arguments.data, arguments.dataset, arguments.folder)


if __name__ == "__main__":
    main()
