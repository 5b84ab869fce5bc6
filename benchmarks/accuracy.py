"""Cross-validate the compact model, through its trainer, beside the frequency baseline.

Takes the dataset built from replay.tar.xz. With --inner it uses folds 2 to 4 alone: choose settings there.
"""

import argparse
import contextlib
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
import yaml
from transformers import set_seed

from podcast_highlight.measures import episode_measures, lift, rho, top_indices
from rhapsody_dataset.markdown import table
from rhapsody_dataset.reading import Source
from rhapsody_dataset.splits import FOLDS, fold_of
from rhapsody_model.models.cues import CHAPTER_PLACES
from rhapsody_model.training.examples import Examples
from rhapsody_model.training.kinds import new_model
from rhapsody_model.training.recipe import read_recipe
from rhapsody_model.training.run import new_trainer, training_arguments

CONFIG = Path(__file__).parents[1] / "training" / "configs" / "compact.yaml"
INNER_FOLDS = (2, 3, 4)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("--inner", action="store_true")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    recipe = read_recipe(CONFIG, {key: yaml.safe_load(value) for key, value in (s.split("=") for s in arguments.set)})
    processor = new_model(recipe)[1]
    rows = Source(arguments.dataset).rows("train+validation+test", [*processor.columns, "highlights", "title"])
    examples = Examples(rows, processor)
    folds = np.array([fold_of(episode) for episode in examples.ids])
    is_podcast = np.array([bool(title) for title in rows["title"]])  # the lectures have no titles
    used_folds = INNER_FOLDS if arguments.inner else range(FOLDS)
    used = np.isin(folds, used_folds)

    by_fold = held_out(recipe, examples, [(used & (folds != fold), folds == fold) for fold in used_folds])
    by_source = held_out(recipe, examples, [(used & side, used & ~side) for side in (is_podcast, ~is_podcast)])
    frequency = np.zeros_like(examples.graphs)
    for fold in used_folds:
        for side in (is_podcast, ~is_podcast):
            trained = np.flatnonzero(used & side & (folds != fold))
            frequency[side & (folds == fold)] = sum(
                np.bincount(examples.highlights[at], minlength=100) for at in trained
            )

    lines = []
    for source, side in (("podcasts", is_podcast), ("lectures", ~is_podcast)):
        systems = [("frequency baseline", frequency, used), ("compact", by_fold[0], used)]
        if not arguments.inner:
            systems.append(("compact, folds 0 and 1 alone", by_fold[0], ~np.isin(folds, INNER_FOLDS)))
        if source == "podcasts":
            systems.append(("compact, given chapters", by_fold[1], used))
        systems.append(("compact, trained on the other source", by_source[0], used))
        lines += [[source, name, *summary(scores, examples, side & chosen)] for name, scores, chosen in systems]
    print(table(["Source", "System", "Episodes", "rho", "lift@5", "AP at five"], lines))


def held_out(recipe, examples, splits) -> np.ndarray:
    """Return the scores of each episode from the model that did not see it: without its chapters, and with them."""
    recipe = replace(recipe, training={**recipe.training, "save_strategy": "no", "disable_tqdm": True})
    scores = np.zeros((2, *examples.graphs.shape))
    for trained, scored in splits:
        with tempfile.TemporaryDirectory() as scratch, contextlib.redirect_stdout(sys.stderr):
            arguments = training_arguments(recipe, Path(scratch), validated=False)
            set_seed(arguments.seed)
            model, processor = new_model(recipe)
            subset = torch.utils.data.Subset(examples, np.flatnonzero(trained).tolist())
            new_trainer(recipe, arguments, model, processor, train_dataset=subset).train()
        model.eval().cpu().requires_grad_(False)
        for at in np.flatnonzero(scored):
            inputs = processor.pad([{name: value for name, value in examples[at].items() if name != "graphs"}])
            scores[1, at] = model(**inputs).scores[0].numpy()
            inputs["places"][..., -CHAPTER_PLACES:] = 0
            scores[0, at] = model(**inputs).scores[0].numpy()
    return scores


def summary(scores: np.ndarray, examples: Examples, chosen: np.ndarray) -> list[str]:
    """Give each mean with the half-width of its 95% interval over episodes."""
    episodes = np.flatnonzero(chosen)
    columns = [
        [rho(scores[at], examples.graphs[at]) for at in episodes],
        [lift(scores[at], examples.graphs[at]) for at in episodes],
        [
            episode_measures(top_indices(scores[at], 5), examples.highlights[at])["ap"]
            for at in episodes
            if examples.highlights[at]
        ],
    ]
    return [str(len(episodes)), *(f"{np.mean(c):.3f} ± {1.96 * np.std(c) / len(c) ** 0.5:.3f}" for c in columns)]


if __name__ == "__main__":
    main()
