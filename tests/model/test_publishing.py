import json
import re
import shutil
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import create_autospec

import datasets
import huggingface_hub
import pyarrow.parquet as pq
import pytest

import podcast_highlight
from rhapsody_model import DEFAULT_MODEL, publishing
from rhapsody_model.public_names import without_local_paths
from rhapsody_model.published_cards import with_own_name
from rhapsody_model.training.card import with_results
from tests.helpers import EXAMPLE, ROOT, run_without_our_package, write_episode


@pytest.mark.slow
def test_a_dataset_goes_without_audio_or_strays(succeed, audio_dataset, tmp_path):
    source = shutil.copytree(audio_dataset, tmp_path / "source")
    for stray in ("episode.opus", "data/episode.opus", ".env"):
        shutil.copyfile(EXAMPLE, source / stray)
    succeed("dataset", "push", source, "you/set", "--dry-run", tmp_path / "up")
    assert {path.suffix for path in (tmp_path / "up").rglob("*") if path.is_file()} == {".md", ".parquet"}
    assert len(datasets.load_dataset(str(tmp_path / "up"), "hubert", split="train")) == 2
    assert not any("transcript" in pq.read_schema(shard).names for shard in tmp_path.glob("up/*/*.parquet"))


@pytest.fixture(scope="module")
def private_words(tmp_path_factory):
    """A dataset in which "garden" is said, and stands in a description and a chapter's title, and nowhere else."""
    from rhapsody_dataset import build_dataset

    folder = tmp_path_factory.mktemp("words")
    (folder / "episodes").mkdir()
    chapters = [{"start_time": 0, "title": "Intro"}, {"start_time": 200, "title": "The garden"}]
    write_episode(folder / "episodes", "ep0", description="About my garden", chapters=chapters)
    build_dataset(folder / "episodes", folder / "set")
    return folder / "set"


def only_row(folder, cache):
    (row,) = datasets.load_dataset(str(folder), split="train", cache_dir=str(cache))
    return row


@pytest.mark.slow
def test_a_dataset_goes_without_its_words(succeed, private_words, tmp_path):
    whole = only_row(private_words, tmp_path / "cache")  # what `datasets` caches of it must not stand in for the copy
    succeed("dataset", "push", private_words, "you/set", "--dry-run", tmp_path / "set")
    row = only_row(tmp_path / "set", tmp_path / "cache")
    assert "garden" not in json.dumps(row)
    assert row["gt"] == whole["gt"]
    assert "`transcript`" not in (tmp_path / "set" / "README.md").read_text(encoding="utf-8")


@pytest.mark.slow
def test_the_words_go_when_asked_for(succeed, private_words, tmp_path):
    succeed("dataset", "push", private_words, "you/set", "--with-words", "--dry-run", tmp_path / "up")
    assert only_row(tmp_path / "up", tmp_path / "cache") == only_row(private_words, tmp_path / "cache")


@pytest.mark.slow
def test_a_dataset_of_release_0_1_0_goes_without_its_words_under_its_own_name(succeed, stored, tmp_path):
    succeed("dataset", "push", stored / "dataset", "you/set", "--dry-run", tmp_path / "up")
    assert not any("transcript" in pq.read_schema(shard).names for shard in tmp_path.glob("up/*/*.parquet"))
    assert re.findall(r"load_dataset\((.*?)\)", (tmp_path / "up" / "README.md").read_text("utf-8")) == ['"you/set"']


@pytest.mark.slow
def test_rows_whose_words_cannot_be_found_are_not_uploaded(refuse, hub, authors_dataset):
    assert "its words cannot be left out" in refuse("dataset", "push", authors_dataset, "you/set")
    assert not hub.mock_calls


@pytest.mark.parametrize("name", ["compact", "llama"])
def test_a_models_snippets_load_its_repository(name):
    card = with_own_name((ROOT / "hub_cards" / f"{name}.md").read_text(encoding="utf-8"), "you/model", "model")
    assert set(re.findall(r"(?:from_pretrained\(|model=)([^,)]*)", card)) == {'"you/model"'}


def test_a_card_that_is_pushed_again_changes_its_own_name_and_no_other():
    card = 'load_dataset("old/set")\nload_dataset("other/set")\nload_dataset("old/set", "dva")\n'
    assert with_own_name(card, "new/set", "dataset") == card.replace("old/", "new/")


def test_the_metric_names_its_repository_in_the_card_the_script_and_the_demo(succeed, tmp_path):
    succeed("metric", "push", "you/replays", "--dry-run", tmp_path)
    for name in ("README.md", "replays.py", "index.html"):
        assert re.findall(r"evaluate\.load\((.*?)\)", (tmp_path / name).read_text("utf-8")) == ['"you/replays"']


@pytest.mark.parametrize("repo", ["replays", "you/replays.v2", "you/measures", "you/a b"])
def test_a_name_that_would_not_load_is_refused(refuse, hub, repo):
    assert "such as you/podcast_highlight" in refuse("metric", "push", repo)
    assert not hub.mock_calls


@pytest.mark.slow
@pytest.mark.network
def test_a_model_and_the_metric_load_back_without_our_package(succeed, dataset_folder, tmp_path):
    succeed("benchmark", dataset_folder, "--system", "compact", "--out", tmp_path / "results")
    succeed("model", "push", "compact", "you/model", "--results", tmp_path / "results", "--dry-run", tmp_path / "model")
    succeed("metric", "push", "you/replays", "--dry-run", tmp_path / "replays")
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


def test_results_of_other_weights_are_refused(refuse, tmp_path):
    (tmp_path / "results.json").write_text(json.dumps({"systems": [{"system": "compact", "weights": "other"}]}))
    error = refuse("model", "push", "compact", "you/model", "--results", tmp_path, "--dry-run", tmp_path / "model")
    assert "no result for the weights" in error
    assert not (tmp_path / "model").exists()


def test_a_dry_run_can_be_repeated_and_holds_only_the_upload(succeed, tmp_path):
    for _ in range(2):
        succeed("metric", "push", "you/replays", "--dry-run", tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["README.md", "index.html", "measures.py", "replays.py"]


@pytest.mark.parametrize("name", ["README.md", "notes.txt"])
def test_a_dry_run_leaves_the_users_files_alone(refuse, tmp_path, name):
    (tmp_path / name).write_text("mine")
    assert "Give --dry-run a new folder" in refuse("metric", "push", "you/replays", "--dry-run", tmp_path)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "mine"}


def test_paths_are_cut_to_their_last_part_and_other_names_stay(tmp_path, monkeypatch):
    (tmp_path / "models" / "mine").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    given = {"a": [str(tmp_path / "gone" / "logs"), "models/mine"], "b": "you/model", "c": "", "d": 3}
    assert without_local_paths(given) == {"a": ["logs", "mine"], "b": "you/model", "c": "", "d": 3}


def test_the_shipped_card_reports_folds_that_chose_nothing_with_chapters_and_without():
    card = huggingface_hub.ModelCard.load(Path(DEFAULT_MODEL, "README.md"))
    results = [result for result in card.data.eval_results if result.metric_type == "rho"]
    assert [result.metric_name for result in results] == ["rho, chapters hidden", "rho, chapters given"]
    assert [result.dataset_args for result in results] == [{"folds": [0, 1]}] * 2


@pytest.fixture
def hub(monkeypatch):
    """The Hub's client, as a mock that checks each call against the real one's signature."""
    client = create_autospec(huggingface_hub.HfApi, instance=True)
    client.create_repo.side_effect = lambda repo, **_: SimpleNamespace(repo_id=repo)
    client.repo_info.return_value = SimpleNamespace(private=True)
    monkeypatch.setattr(publishing, "HfApi", lambda: client)
    return client


@pytest.mark.slow
def test_the_gate_is_up_before_any_file(succeed, hub, private_words):
    succeed("dataset", "push", private_words, "you/set", "--gated")
    hub.update_repo_settings.assert_called_once_with("you/set", repo_type="dataset", gated="manual")
    assert [call[0] for call in hub.mock_calls[-2:]] == ["update_repo_settings", "upload_folder"]


def test_a_private_repository_keeps_its_settings_and_the_user_is_told(cli, hub):
    code, _, err = cli("metric", "push", "you/replays", "--public")
    assert code == 0, err
    assert "you/replays stays private" in err
    hub.update_repo_settings.assert_not_called()


@pytest.mark.parametrize(("is_private", "flags", "uploads"), [(True, [], 1), (False, [], 0), (False, ["--public"], 1)])
def test_nothing_becomes_public_unasked(cli, hub, is_private, flags, uploads):
    hub.repo_info.return_value = SimpleNamespace(private=is_private)
    code, _, err = cli("metric", "push", "you/replays", *flags)
    assert code == (0 if uploads else 1), err
    assert hub.create_repo.call_args.kwargs["private"] == ("--public" not in flags)
    assert hub.upload_folder.call_count == uploads


@pytest.mark.parametrize(
    ("name", "card_class"),
    [("dataset", "DatasetCard"), ("compact", "ModelCard"), ("llama", "ModelCard"), ("metric", "SpaceCard")],
)
def test_cards_have_metadata_limits_and_licences(name, card_class):
    card = getattr(huggingface_hub, card_class).load(ROOT / "hub_cards" / f"{name}.md")
    assert card.data.license
    assert "## Limits" in card.text
    assert card_class != "ModelCard" or card.data.eval_results


@pytest.mark.parametrize(("name", "folder"), [("compact", DEFAULT_MODEL), ("metric", podcast_highlight.PATH)])
def test_the_cards_that_ship_are_those_in_hub_cards(name, folder):
    assert (ROOT / "hub_cards" / f"{name}.md").read_bytes() == Path(folder, "README.md").read_bytes()


@pytest.mark.parametrize(("included", "scope"), [(False, "7 episodes with labels"), (True, "with or without labels")])
def test_a_cards_results_say_whether_episodes_without_labels_count(included, scope):
    system = {"system": "mine", "episodes": 7, "measures": {"ap": {"mean": 0.5, "low": 0.4, "high": 0.6}}}
    results = {"dataset": "you/set", "split": "test", "include_unlabelled": included}
    assert scope in with_results("---\nlicense: mit\n---\n# Mine\n", results, [system])
