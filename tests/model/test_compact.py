import json
import re
import shutil
from pathlib import Path

import datasets
import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

import rhapsody_model
from rhapsody_dataset import RhapsodyError
from rhapsody_dataset.rows import to_row
from rhapsody_model.loading import load_model
from rhapsody_model.models.passages import pooling_weights
from rhapsody_studio.cli import main
from tests.helpers import ROOT, SCRIPT, chatter, episode_of, run_without_our_package

CONFIG = ROOT / "training" / "configs" / "compact.yaml"
TEXT = SCRIPT.read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def score():
    model, processor = load_model()
    return lambda *rows: model(**processor(list(rows))).scores.detach()


@pytest.fixture(scope="module")
def trained(dataset_folder, tmp_path_factory):
    out = tmp_path_factory.mktemp("compact") / "run"
    assert main(["train", str(CONFIG), "--dataset", str(dataset_folder), "--output-dir", str(out)]) == 0
    return out


def test_the_shipped_model_is_small_and_has_a_card():
    folder = Path(rhapsody_model.DEFAULT_MODEL)
    assert (folder / "model.safetensors").stat().st_size < 10_000_000
    assert (folder / "README.md").read_text(encoding="utf-8").startswith("---")


def test_case_and_punctuation_change_nothing(score):
    plain = re.sub(r"[^\w\s]", "", TEXT)
    scores = [score(to_row(episode_of(text))) for text in (TEXT, plain.lower(), TEXT.upper())]
    assert scores[0].std() > 0.01
    assert torch.equal(scores[0], scores[1])
    assert torch.equal(scores[0], scores[2])


def test_the_graph_is_never_seen(score):
    assert torch.equal(
        score(to_row(episode_of(TEXT, graph=tuple(np.linspace(0, 1, 100))))), score(to_row(episode_of(TEXT)))
    )


def test_a_padded_batch_gives_what_single_rows_give(score):
    rows = [to_row(episode_of(text)) for text in (TEXT, chatter(200), "Hello.")]
    torch.testing.assert_close(score(*rows), torch.cat([score(row) for row in rows]))


def test_whisperx_rows_of_the_authors_dataset_score_the_same(score):
    row = to_row(episode_of(TEXT))
    words = [{"word": word["text"], "start": word["start"], "end": word["end"]} for word in row["transcript"]]
    theirs = {
        "transcript": json.dumps({"segments": [{"words": words}]}),
        "metadata": json.dumps({"duration": row["duration"]}),
    }
    assert torch.equal(score(theirs), score(row))


@pytest.mark.parametrize("passages", [1, 7, 100, 733])
def test_pooling_is_an_average_that_keeps_order(passages):
    weights = pooling_weights(passages)
    np.testing.assert_allclose(weights.sum(1), 1, rtol=1e-5)
    middles = (np.arange(100) + 0.5) / 100
    np.testing.assert_allclose(weights @ ((np.arange(passages) + 0.5) / passages), middles, atol=0.5 / passages)


def test_training_learns_what_is_replayed(trained, dataset_folder):
    pipeline = transformers.pipeline("podcast-highlights", model=str(trained))
    for row in datasets.load_dataset(str(dataset_folder), split="test"):
        assert pipeline(row)["highlights"][0]["index"] in row["highlights"]
    record = json.loads((trained / "training.json").read_text())
    assert set(record["episodes"]) == set(datasets.load_dataset(str(dataset_folder), split="train")["vid"])
    assert (
        str(dataset_folder.parent) not in (trained / "training.json").read_text() + (trained / "README.md").read_text()
    )


def test_a_checkpoint_scores_the_same_without_our_package(trained, dataset_folder, tmp_path):
    theirs = run_without_our_package(
        "import datasets, transformers\n"
        f"model = transformers.AutoModel.from_pretrained({str(trained)!r}, trust_remote_code=True)\n"
        f"processor = transformers.AutoProcessor.from_pretrained({str(trained)!r}, trust_remote_code=True)\n"
        f"rows = datasets.load_dataset({str(dataset_folder)!r}, split='test')\n"
        "print(json.dumps(model(**processor(rows[:2])).scores[0].tolist()))",
        tmp_path,
    )
    model, processor = load_model(str(trained))
    ours = model(**processor(datasets.load_dataset(str(dataset_folder), split="test")[0])).scores[0]
    assert theirs == pytest.approx(ours.tolist(), abs=1e-6)


def test_a_missing_head_or_a_newer_format_is_an_error(trained, tmp_path):
    folder = shutil.copytree(trained, tmp_path / "copy")
    weights = load_file(trained / "model.safetensors")
    save_file({name: value for name, value in weights.items() if name != "head.weight"}, folder / "model.safetensors")
    with pytest.raises(ValueError, match=r"lacks the weights head\.weight"):
        transformers.AutoModel.from_pretrained(folder)
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps({**config, "format_version": 2}))
    with pytest.raises(RhapsodyError, match="newer Rhapsody"):
        load_model(str(folder))


def test_a_trained_model_is_not_replaced_and_a_typo_is_not_ignored(cli, trained, dataset_folder, tmp_path):
    assert "already holds" in cli("train", CONFIG, "--dataset", dataset_folder, "--output-dir", trained)[2]
    typo = ["--set", "training.learnig_rate=1"]
    assert (
        "Did you mean learning_rate?"
        in cli("train", CONFIG, "--dataset", dataset_folder, "--output-dir", tmp_path, *typo)[2]
    )
