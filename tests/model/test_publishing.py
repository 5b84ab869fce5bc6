import json
import shutil
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import create_autospec

import datasets
import huggingface_hub
import pytest

import podcast_highlight
from rhapsody_model import DEFAULT_MODEL, publishing
from tests.helpers import EXAMPLE, ROOT, run_without_our_package


def test_a_dataset_goes_without_audio_or_strays(cli, audio_dataset, tmp_path):
    source = shutil.copytree(audio_dataset, tmp_path / "source")
    for stray in ("episode.opus", "data/episode.opus", ".env"):
        shutil.copyfile(EXAMPLE, source / stray)
    assert cli("dataset", "push", source, "you/set", "--dry-run", tmp_path / "up")[0] == 0
    assert {path.suffix for path in (tmp_path / "up").rglob("*") if path.is_file()} == {".md", ".parquet"}
    assert len(datasets.load_dataset(str(tmp_path / "up"), "hubert", split="train")) == 2


def test_a_model_and_the_metric_load_back_without_our_package(cli, dataset_folder, tmp_path):
    assert cli("benchmark", dataset_folder, "--system", "compact", "--out", tmp_path / "results")[0] == 0
    assert (
        cli(
            "model", "push", "compact", "you/model", "--results", tmp_path / "results", "--dry-run", tmp_path / "model"
        )[0]
        == 0
    )
    assert cli("metric", "push", "you/replays", "--dry-run", tmp_path / "replays")[0] == 0
    rho = run_without_our_package(
        "import datasets, evaluate\nfrom transformers import AutoModel, AutoProcessor\n"
        "model, processor = (a.from_pretrained('model', trust_remote_code=True) for a in (AutoModel, AutoProcessor))\n"
        f"rows = datasets.load_dataset({str(dataset_folder)!r}, split='test')[:]\n"
        "print(evaluate.load('./replays').compute(scores=model(**processor(rows)).scores, graphs=rows['gt'])['rho'])",
        tmp_path,
    )
    stated = {
        result.metric_type: result.metric_value
        for result in huggingface_hub.ModelCard.load(tmp_path / "model" / "README.md").data.eval_results
    }
    assert stated["rho"] == pytest.approx(rho, abs=1e-3)


def test_results_of_other_weights_are_refused(cli, tmp_path):
    (tmp_path / "results.json").write_text(json.dumps({"systems": [{"system": "compact", "weights": "other"}]}))
    code, _, err = cli("model", "push", "compact", "you/model", "--results", tmp_path, "--dry-run", tmp_path / "model")
    assert (code, "no result for the weights" in err, (tmp_path / "model").exists()) == (1, True, False)


@pytest.mark.parametrize(("is_private", "flags", "uploads"), [(True, [], 1), (False, [], 0), (False, ["--public"], 1)])
def test_nothing_becomes_public_unasked(cli, monkeypatch, is_private, flags, uploads):
    hub = create_autospec(huggingface_hub.HfApi, instance=True)
    hub.repo_info.return_value = SimpleNamespace(private=is_private)
    monkeypatch.setattr(publishing, "HfApi", lambda: hub)
    assert cli("metric", "push", "you/replays", *flags)[0] == 1 - uploads
    assert (hub.create_repo.call_args.kwargs["private"], hub.upload_folder.call_count) == (not flags, uploads)


@pytest.mark.parametrize(
    ("name", "kind"),
    [("dataset", "DatasetCard"), ("compact", "ModelCard"), ("llama", "ModelCard"), ("metric", "SpaceCard")],
)
def test_cards_have_metadata_limits_and_licences(name, kind):
    card = getattr(huggingface_hub, kind).load(ROOT / "hub_cards" / f"{name}.md")
    assert card.data.license
    assert "## Limits" in card.text
    assert kind != "ModelCard" or card.data.eval_results


@pytest.mark.parametrize(("name", "folder"), [("compact", DEFAULT_MODEL), ("metric", podcast_highlight.PATH)])
def test_the_cards_that_ship_are_those_in_hub_cards(name, folder):
    assert (ROOT / "hub_cards" / f"{name}.md").read_bytes() == Path(folder, "README.md").read_bytes()
