"""The thesis's box plots and confusion matrices, a figure of each kind for a criterion."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from rhapsody_studio.criteria.fitting import CLASSIFIERS, MEASURES

Result = dict[str, Any]


def _label(embedding: str) -> str:
    return embedding.replace(" + ", "\n+ ").replace("$", r"\$")


def box_plots(results: Sequence[Result]) -> Figure:
    figure = Figure(figsize=(3 + 0.8 * len(results), 8), layout="constrained")
    grid = figure.subplots(len(MEASURES), len(CLASSIFIERS), sharex=True, sharey=True)
    for row, measure in zip(grid, MEASURES, strict=True):
        for axes, classifier in zip(row, CLASSIFIERS, strict=True):
            own = [result for result in results if result["classifier"] == classifier]
            axes.boxplot([result[measure] for result in own], manage_ticks=False, widths=0.5)
            axes.set_xticks(
                range(1, len(own) + 1), [_label(result["embedding"]) for result in own], rotation=45, ha="right"
            )
            axes.set(ylim=(-0.03, 1.03), title=classifier if measure == MEASURES[0] else "")
            axes.grid(axis="y", alpha=0.3)
        row[0].set_ylabel(measure.capitalize())
    figure.suptitle(f"{results[0]['criterion'].capitalize()}: scores over ten folds")
    return figure


def confusion_matrices(results: Sequence[Result]) -> Figure:
    rows = len(results) // len(CLASSIFIERS)
    figure = Figure(figsize=(8.5, 0.6 + 2.5 * rows), layout="constrained")
    for axes, result in zip(figure.subplots(rows, len(CLASSIFIERS)).flat, results, strict=True):
        counts = np.array(result["confusion"])
        shares = counts / counts.sum(1, keepdims=True)
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        for (true, predicted), count in np.ndenumerate(counts):
            axes.text(
                predicted,
                true,
                count,
                ha="center",
                va="center",
                color="white" if shares[true, predicted] > 0.6 else "black",
            )
        axes.set(
            xticks=[0, 1],
            yticks=[0, 1],
            xticklabels=["no", "yes"],
            yticklabels=["no", "yes"],
            xlabel="Predicted",
            ylabel="Labelled",
        )
        axes.set_title(f"{_label(result['embedding'])}\n{result['classifier']}", fontsize=9)
    figure.suptitle(f"{results[0]['criterion'].capitalize()}: windows over all folds")
    return figure
