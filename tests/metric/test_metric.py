import json

import evaluate
import numpy as np
import pytest

import podcast_highlight
from podcast_highlight.measures import PAPER_MEASURES, lift, rho


@pytest.fixture(scope="module")
def metric():
    return evaluate.load(podcast_highlight.PATH)


def test_the_five_measures_of_one_episode(metric):
    assert metric.compute(predictions=[[3, 7, 9, 40]], references=[[7, 40, 41]]) == pytest.approx(
        {
            "hit_rate": 1,
            "precision": 1 / 2,
            "recall": 2 / 3,
            "f1": 4 / 7,
            "ap": (1 / 2 + 2 / 4) / 3,
            "n_pred": 4,
            "n_gt": 3,
        }
    )


def test_episodes_without_labels_are_left_out_unless_asked_for(metric):
    inputs = {"predictions": [[1], [2], []], "references": [[1], [], [5]]}
    assert metric.compute(**inputs)["ap"] == pytest.approx(1 / 2)
    assert metric.compute(**inputs, include_unlabelled=True)["ap"] == pytest.approx(1 / 3)


def test_episodes_can_be_added_in_pieces(metric):
    metric.add(prediction=np.array([1]), reference=[1])
    metric.add_batch(predictions=np.array([[2.0]]), references=[[3]])
    assert metric.compute()["hit_rate"] == 0.5


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ([3, 3], "repeated index 3"),
        ([1.7], "fractional index 1.7"),
        ([100], "100, out of range"),
        ([-1], "-1, out of range"),
        ([True], "True"),
    ],
)
@pytest.mark.parametrize("side", ["predictions", "references"])
def test_bad_indices_are_refused_by_name(metric, side, bad, cause):
    with pytest.raises(ValueError, match=rf"{side}\[1\].*{cause}"):
        metric.compute(**{"predictions": [[1], [2]], "references": [[1], [2]], side: [[1], bad]})


def test_rho_and_lift_ignore_the_edges(metric):
    graph = [1, 1, *np.linspace(0, 1, 96), 0, 0]
    top_five = 1 - 2 / 95
    assert metric.compute(scores=[list(range(100))], graphs=[graph]) == pytest.approx(
        {"rho": 1, "lift_at_5": top_five / 0.5}
    )
    assert metric.compute(predictions=[[1]], references=[[1]], scores=[list(range(100, 0, -1))], graphs=[graph])[
        "rho"
    ] == pytest.approx(-1)


def test_flat_scores_earn_nothing():
    graph = np.linspace(1, 0, 100)
    assert (rho([0.5] * 100, graph), lift([0.5] * 100, graph)) == pytest.approx((0, 1))


def test_every_case_of_the_authors_release(metric, shared_data):
    for case in map(json.loads, (shared_data / "metric_cases.jsonl").read_text().splitlines()):
        result = metric.compute(predictions=[case["predictions"]], references=[case["highlights"]])
        assert [result[name] for name in PAPER_MEASURES] == pytest.approx([case[name] for name in PAPER_MEASURES])
