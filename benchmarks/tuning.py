"""What tuning gives a new show: a model of the lectures, tuned on a few podcasts, and the reverse.

Takes the dataset built from replay.tar.xz. It trains and tunes on folds 2 and 3, and scores folds 0 and 1, or with
--inner fold 4.
"""

import argparse
import contextlib
import copy
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from accuracy import CONFIG
from transformers import set_seed

from rhapsody_dataset.markdown import table
from rhapsody_dataset.reading import Source
from rhapsody_dataset.splits import fold_of
from rhapsody_model.training.comparison import compare
from rhapsody_model.training.examples import Examples
from rhapsody_model.training.kinds import new_model
from rhapsody_model.training.recipe import read_recipe
from rhapsody_model.training.run import new_trainer, training_arguments


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("--inner", action="store_true")
    arguments = parser.parse_args()
    base, tune = read_recipe(CONFIG, {}), read_recipe(Path("tune"), {})
    processor = new_model(base)[1]
    rows = Source(arguments.dataset).rows("train+validation+test", [*processor.columns, "highlights", "title"])
    examples, is_podcast = Examples(rows, processor), np.array([bool(title) for title in rows["title"]])
    folds = np.array([fold_of(episode) for episode in examples.ids])
    trainable, scored = np.isin(folds, (2, 3)), np.isin(folds, (4,) if arguments.inner else (0, 1))

    def trained(recipe, model, episodes, held):
        recipe = replace(recipe, training={**recipe.training, "save_strategy": "no", "disable_tqdm": True})
        with tempfile.TemporaryDirectory() as scratch, contextlib.redirect_stdout(sys.stderr):
            subset, settings = (
                torch.utils.data.Subset(examples, episodes.tolist()),
                training_arguments(recipe, Path(scratch), validated=False),
            )
            (trainer := new_trainer(recipe, settings, model, processor, train_dataset=subset)).train()
            return trainer.scores(torch.utils.data.Subset(examples, held.tolist()))

    lines = []
    for name, own in (("podcasts", is_podcast), ("lectures", ~is_podcast)):
        set_seed(0)
        model, held = new_model(base)[0], np.flatnonzero(own & scored)
        before = trained(base, model, np.flatnonzero(~own & trainable), held)
        for count in (10, 20, 50):
            after = trained(tune, copy.deepcopy(model), np.flatnonzero(own & trainable)[:count], held)
            rho = compare(before, after, examples.graphs[held])["measures"]["rho"]
            lines.append(
                [name, count, len(held), f"{rho['before']:.3f}", f"{rho['after']:.3f}", f"± {rho['margin']:.3f}"]
            )
    print(table(["New show", "Tuned on", "Held out", "rho before", "rho after", "Margin of the gain"], lines))


if __name__ == "__main__":
    main()
