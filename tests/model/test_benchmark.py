import base64
import hashlib
import json
import shutil
import threading
from pathlib import Path

import numpy as np
import pytest

from podcast_highlight.measures import PAPER_MEASURES, episode_measures
from rhapsody_dataset import audio
from rhapsody_dataset.splits import split_of
from rhapsody_dataset.utils.files import MANIFEST
from rhapsody_dataset.utils.llm import Client, LlmSettings
from rhapsody_dataset.utils.prompts import Prompt
from rhapsody_model import DEFAULT_MODEL
from rhapsody_model.evaluation.baselines.bm25 import bm25_scores
from rhapsody_model.evaluation.baselines.chance import frequency_measures, random_measures
from rhapsody_model.evaluation.baselines.zero_shot import Question, ask_all
from rhapsody_model.evaluation.measuring import Episodes, Output, measure
from rhapsody_model.evaluation.systems import Trial
from tests.fakes import completion
from tests.helpers import write_episode


def episodes_with(*labels):
    count = len(labels)
    return Episodes(list(map(str, range(count))), np.ones((count, 100)), list(labels), np.ones(count), ["Any"] * count)


def test_random_guesses_match_their_expectation():
    measures = random_measures(episodes_with(list(range(10))), [[1, 2], [1, 2, 3, 4]], trials=50_000)
    misses = np.cumprod([90 / 100, 89 / 99, 88 / 98, 87 / 97])
    expected = {
        "precision": 0.1,
        "recall": 0.03,
        "n_pred": 3,
        "hit_rate": 1 - (misses[1] + misses[3]) / 2,
        "recall_at_5": 0.05,
    }
    assert {name: measures[name][0] for name in expected} == pytest.approx(expected, rel=0.03)


def test_frequency_guesses_the_commonest_segments_of_training():
    measures = frequency_measures(episodes_with([9, 50, 7]), [[7, 8, 9], [7, 8, 9], [7, 8, 1]])
    assert {name: measures[name][0] for name in PAPER_MEASURES} == pytest.approx(
        episode_measures([7, 8, 9], [9, 50, 7])
    )


@pytest.mark.parametrize("name", PAPER_MEASURES)
def test_without_labels_only_no_guess_is_right(name):
    measures = measure(episodes_with([], [], [4]), [Output([]), Output([1]), Output([])])
    assert measures[name].tolist() == [1, 0, 0]


@pytest.mark.parametrize("guess", [random_measures, frequency_measures])
def test_without_labels_chance_is_right_as_often_as_it_draws_no_guess(guess):
    measures = guess(episodes_with([]), [[], [1], [2], [3]], trials=20_000)
    assert measures["f1"][0] == pytest.approx(1 / 4, abs=0.01)


def test_an_untitled_episode_earns_bm25_nothing_from_highlights_at_its_opening():
    scores = bm25_scores("", ["some words"] * 100)
    assert measure(episodes_with([0, 1, 2]), [Output([], scores)])["ap_at_5"] == [0]


@pytest.mark.slow
def test_bm25_finds_a_titles_words_among_keywords_whatever_their_case(succeed, tmp_path):
    (tmp_path / "episodes").mkdir()
    write_episode(tmp_path / "episodes", "ep2", title="The Universe!")
    captions = tmp_path / "episodes" / "ep2.en.srt"
    captions.write_text(captions.read_text().replace("volcano", "universe"))  # a word that can be a keyword
    succeed("dataset", "build", tmp_path / "episodes", "--keywords", "--out", tmp_path / "rows")
    out = succeed("benchmark", tmp_path / "rows", "--system", "bm25", "--split", split_of("ep2"), "--json")
    assert json.loads(out)["measures"]["precision_at_5"]["mean"] == 1


def ask_one(**settings):
    (answer,) = ask_all(
        Client(LlmSettings(retries=1, **settings)), Prompt("Task", "{title}\n{segments}"), [Question("Title", ["text"])]
    )
    return answer


@pytest.mark.parametrize(
    ("reply", "status", "indices", "requests"),
    [
        ("Answer: 2", "ok", [2], 1),
        ("Answer:", "ok", [], 1),
        ("Hmm.", "unreadable", None, 1),
        (completion(None, refusal="No."), "refused", None, 1),
        (completion("Answer: 1", "length"), "cut off", None, 2),
        ((200, "<html>"), "failed", None, 2),
        ((500, "{}"), "failed", None, 4),
    ],
)
def test_each_outcome_is_told_apart_and_only_unfinished_ones_are_asked_again(
    endpoint, reply, status, indices, requests
):
    endpoint.script = lambda _: reply
    for answer in (ask_one(), ask_one()):
        assert answer.status == status
        assert answer.indices == indices
    assert len(endpoint.requests) == requests


def test_a_busy_server_is_asked_again(endpoint):
    endpoint.script = lambda _: (429, "{}") if len(endpoint.requests) == 1 else "Answer: 2"
    assert ask_one().indices == [2]


def test_a_server_that_never_answers_is_a_failure(endpoint):
    test_is_over = threading.Event()
    endpoint.script = lambda _: test_is_over.wait() and "Answer: 2"
    try:
        assert ask_one(timeout_s=0.05).status == "failed"
    finally:
        test_is_over.set()


def test_requests_run_concurrently(endpoint):
    together = threading.Barrier(3)
    endpoint.script = lambda _: f"Answer: {together.wait()}"
    answers = ask_all(
        Client(LlmSettings(retries=0)), Prompt("Task", "{title}\n{segments}"), [Question(title, []) for title in "abc"]
    )
    assert sorted(answer.indices for answer in answers) == [[0], [1], [2]]


def systems_in(folder):
    return {entry["system"]: entry for entry in json.loads((folder / "results.json").read_text())["systems"]}


@pytest.mark.slow
@pytest.mark.network
def test_rows_add_up_to_the_papers_tables_on_the_authors_schema(
    succeed, endpoint, authors_dataset, tiny_speech_models, tmp_path
):
    endpoint.script = lambda _: "Answer: 1" if len(endpoint.requests) != 3 else "Who knows?"
    (tmp_path / "prompt.txt").write_text("{title} {other}\n{segments}")
    common = ["benchmark", authors_dataset, "--out", tmp_path / "out", "--llm-concurrency", 1]
    succeed(*common, "--system", "random", "frequency", "bm25", "compact")
    extras = ["--prompt", tmp_path / "prompt.txt", "--emotion-model", tiny_speech_models["dva"]]
    assert "| 5 (1 unreadable) |" in succeed(*common, "--system", "zero-shot=other", *extras)
    assert endpoint.requests[0]["messages"][1]["content"].startswith("volcano exploded {other}\nSegment 0: The garden")
    systems = systems_in(tmp_path / "out")
    assert list(systems) == ["random", "frequency", "bm25", "compact", "zero-shot other"]
    assert systems["bm25"]["episodes"] == 5
    assert systems["bm25"]["measures"]["ap"] == {"mean": 1, "low": 1, "high": 1}
    tables = (tmp_path / "out" / "tables.md").read_text(encoding="utf-8")
    assert "| System | Comedy (3) | Sports (2) |" in tables
    assert "| ground truth | 0.83 (0.37) |" in tables
    assert sorted(path.stem for path in tmp_path.glob("out/*.png")) == [f"figure{number}" for number in (4, 5, 6, 8, 9)]


@pytest.mark.slow
def test_results_of_other_episodes_are_dropped_only_when_asked(succeed, refuse, benchmark, tmp_path):
    succeed(*benchmark, "random")
    assert "other episodes" in refuse(*benchmark, "frequency", "--split", "val")
    succeed(*benchmark, "frequency", "--split", "val", "--overwrite")
    assert list(systems_in(tmp_path)) == ["frequency"]


@pytest.mark.slow
def test_tables_that_the_user_edited_are_kept(succeed, benchmark, tmp_path):
    succeed(*benchmark, "random")
    (tmp_path / "tables.md").write_text("My notes")
    succeed(*benchmark, "frequency")
    assert (tmp_path / "tables.md").read_text() == "My notes"
    assert "| frequency |" in (tmp_path / "tables-2.md").read_text(encoding="utf-8")


@pytest.mark.slow
def test_somebody_elses_results_file_is_refused(refuse, benchmark, tmp_path):
    (tmp_path / "results.json").write_text("[1]")
    assert "results.json exists" in refuse(*benchmark, "random")
    assert (tmp_path / "results.json").read_text() == "[1]"


@pytest.mark.slow
def test_systems_add_up_in_a_folder_without_a_manifest_as_release_0_1_0_left_it(succeed, benchmark, tmp_path):
    succeed(*benchmark, "random")
    (tmp_path / MANIFEST).unlink()
    succeed(*benchmark, "frequency")
    assert list(systems_in(tmp_path)) == ["random", "frequency"]
    assert not list(tmp_path.glob("*-2.*"))


@pytest.mark.slow
@pytest.mark.network
def test_a_model_in_the_home_folder_is_not_called_by_the_users_name(succeed, dataset_folder, tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    model = shutil.copytree(DEFAULT_MODEL, tmp_path / "mine")
    assert json.loads(succeed("benchmark", dataset_folder, "--system", model, "--json"))["system"] == "mine"


@pytest.mark.slow
def test_folds_choose_the_episodes(dataset_folder):
    def is_reported(episode_id):
        return int(hashlib.sha256(episode_id.encode()).hexdigest(), 16) % 5 < 2

    every = Trial(str(dataset_folder), "train").episodes.ids
    assert Trial(str(dataset_folder), "train", folds=(0, 1)).episodes.ids == list(filter(is_reported, every))


@pytest.mark.slow
@pytest.mark.network
def test_hidden_chapters_score_as_none_do_and_the_result_says_so(succeed, tmp_path):
    def scored(name, chapters, *options):
        (tmp_path / name).mkdir()
        write_episode(tmp_path / name, "ep2", chapters=chapters)
        succeed("dataset", "build", tmp_path / name, "--out", tmp_path / f"{name}-rows")
        command = ["benchmark", tmp_path / f"{name}-rows", "--system", "compact", "--split", split_of("ep2"), "--json"]
        return json.loads(succeed(*command, *options))

    chapters = [{"start_time": 0, "title": "Intro"}, {"start_time": 200, "title": "Bees"}]
    given, hidden, none = scored("a", chapters), scored("b", chapters, "--hide-chapters"), scored("c", [])
    assert hidden["measures"] == none["measures"] != given["measures"]
    assert hidden["system"] == "compact, chapters hidden"
    assert given["chapters"] == "given"
    assert given["episodes_with_chapters"] == 1


@pytest.mark.slow
def test_the_audio_row_sends_the_whole_recording(succeed, endpoint, audio_dataset, audio_episodes, tmp_path):
    endpoint.script = lambda _: "Answer: 5"
    succeed("benchmark", audio_dataset, "--system", "zero-shot-audio", "--audio-dir", audio_episodes, "--out", tmp_path)
    sent = endpoint.requests[0]["messages"][1]["content"][0]["input_audio"]
    (tmp_path / "sent.mp3").write_bytes(base64.b64decode(sent["data"]))
    assert sent["format"] == "mp3"
    assert audio.duration(tmp_path / "sent.mp3") == pytest.approx(50, abs=0.2)
    assert (tmp_path / "figure9.png").exists()
