"""python training/fit_judge.py EPISODES.jsonl.xz: fit the clip judge to clip_ratings.csv, and ship it.

The ratings are model-labelled, by clip_rubric.txt. The figures printed are for shows held out in turn.
"""

import csv
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from shows import as_episode, cached_embeddings, show_records

from rhapsody_dataset.sentences import split_sentences
from rhapsody_studio.clips.judge import QUESTIONS, WEIGHTS, Passages

RATINGS = Path(__file__).with_name("clip_ratings.csv")
# A block's scale sets how freely ridge regression may use it: the cues, then the three embeddings.
SCALES = (0.03, 0.18, 0.12, 0.45)
PENALTY = 1.0


def rated_features(episodes: Path) -> tuple[list[np.ndarray], np.ndarray, np.ndarray]:
    rated = defaultdict(list)
    with RATINGS.open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            rated[row["episode"]].append(row)
    blocks, answers, shows = [], [], []
    for record in show_records(episodes):
        if rows := rated.get(record["id"]):
            sentences = split_sentences(as_episode(record).words)
            firsts, lasts = (
                np.abs(
                    np.subtract.outer([float(row[end]) for row in rows], [getattr(s, end) for s in sentences])
                ).argmin(1)
                for end in ("start", "end")
            )
            vectors = cached_embeddings([sentence.text for sentence in sentences])
            blocks.append(Passages(sentences, vectors).features(firsts, lasts))
            answers += [[int(row[question]) for question in QUESTIONS] for row in rows]
            shows += [record["show"]] * len(rows)
    return [np.concatenate(block) for block in zip(*blocks, strict=True)], np.array(answers), np.array(shows)


def fit(blocks: list[np.ndarray], answers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    scales = np.concatenate([np.full(block.shape[1], scale) for block, scale in zip(blocks, SCALES, strict=True)])
    scales[: blocks[0].shape[1]] /= np.maximum(blocks[0].std(0), 0.05)
    features = np.hstack(blocks)
    scaled = (features - features.mean(0)) * scales
    gram = scaled.T @ scaled + PENALTY * np.eye(len(scales))
    weights = np.linalg.solve(gram, scaled.T @ (answers - answers.mean(0))) * scales[:, None]
    return weights, answers.mean(0) - features.mean(0) @ weights


def held_out(blocks: list[np.ndarray], answers: np.ndarray, shows: np.ndarray) -> np.ndarray:
    predicted = np.zeros(answers.shape)
    for show in set(shows):
        weights, bias = fit([block[shows != show] for block in blocks], answers[shows != show])
        predicted[shows == show] = np.hstack(blocks)[shows == show] @ weights + bias
    return predicted


def main() -> None:
    blocks, answers, shows = rated_features(Path(sys.argv[1]))
    for question, predicted, given in zip(QUESTIONS, held_out(blocks, answers, shows).T, answers.T, strict=True):
        print(f"{question}: correlation {np.corrcoef(predicted, given)[0, 1]:.2f} on {len(given)} clips")
    weights, bias = fit(blocks, answers)
    save_file({"weights": np.ascontiguousarray(weights, np.float32), "bias": bias.astype(np.float32)}, WEIGHTS)


if __name__ == "__main__":
    main()
