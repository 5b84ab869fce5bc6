import os
from pathlib import Path

import datasets
import pytest

from rhapsody_dataset import RhapsodyError
from rhapsody_dataset.features.segment_summaries import summarize_episodes
from rhapsody_dataset.utils.llm import LlmSettings
from tests.fakes import completion, summaries
from tests.helpers import write_episode

ROW = {"vid": "abc", "title": "A title", "segment_texts": [f"text {at}" for at in range(100)]}
FAULTS = {
    "skips": lambda text: text.replace("Segment 23: TEXT 23\n", ""),
    "merges": lambda text: text.replace("23: TEXT 23\nSegment 24", "23-24"),
    "renumbers": lambda text: text.replace("Segment 2", "Segment "),
    "swaps": lambda text: text.replace("23:", "x").replace("24:", "23:").replace(" x", " 24:"),
    "leaves one empty": lambda text: text.replace("TEXT 23", ""),
    "is cut off": lambda text: completion(text, "length"),
    "is empty": lambda text: "",
}


def spoil(endpoint, fault, times):
    left = [fault] * times

    def script(request):
        good = summaries(request)
        return left.pop()(good) if "Segment 23" in good and left else good

    endpoint.script = script


def test_ten_requests_carry_the_summary_forward_and_are_paid_for_once(endpoint):
    for _ in range(2):
        (result,) = summarize_episodes([ROW], LlmSettings())
    assert result == {
        "segment_summaries": [f"TEXT {at}" for at in range(100)],
        "entire_summary": "up to 99",
        "summary_model": "scripted",
    }
    assert len(endpoint.requests) == 10
    assert "So far: up to 29" in endpoint.requests[3]["messages"][1]["content"]


@pytest.mark.parametrize("fault", FAULTS)
def test_a_reply_out_of_form_is_asked_for_again(endpoint, fault):
    spoil(endpoint, FAULTS[fault], 1)
    (result,) = summarize_episodes([ROW], LlmSettings())
    assert result["segment_summaries"] == [f"TEXT {at}" for at in range(100)]
    assert len(endpoint.requests) == 11


def test_a_stubborn_fault_fails_the_episode_by_name_and_a_rerun_pays_only_for_new_tries(endpoint):
    spoil(endpoint, FAULTS["skips"], 3)
    for _ in range(2):
        (error,) = summarize_episodes([ROW], LlmSettings())
    assert isinstance(error, RhapsodyError)
    assert "abc could not be summarized" in str(error)
    assert len(endpoint.requests) == 2 + 3
    assert next(summarize_episodes([ROW], LlmSettings(attempts=4)))["entire_summary"] == "up to 99"
    assert len(endpoint.requests) == 2 + 3 + 8


@pytest.mark.parametrize("fault", ["is cut off", "is empty"])
def test_a_rerun_pays_nothing_where_a_second_try_succeeded(endpoint, fault):
    spoil(endpoint, FAULTS[fault], 2)
    list(summarize_episodes([ROW], LlmSettings()))
    endpoint.requests.clear()
    (result,) = summarize_episodes([ROW], LlmSettings())
    assert result["entire_summary"] == "up to 99"
    assert endpoint.requests == []


def test_an_episode_whose_tries_were_all_cut_off_is_finished_by_a_rerun(endpoint):
    spoil(endpoint, FAULTS["is cut off"], 3)
    assert isinstance(next(summarize_episodes([ROW], LlmSettings())), RhapsodyError)
    assert next(summarize_episodes([ROW], LlmSettings()))["entire_summary"] == "up to 99"
    assert len(endpoint.requests) == 2 + 3 + 8


@pytest.fixture
def build(cli, tmp_path):
    (folder := tmp_path / "in").mkdir()
    write_episode(folder, "ep0")

    def run(*options):
        code, _, err = cli("dataset", "build", folder, "--out", tmp_path / "out", "--summaries", *options)
        assert code == 0, err
        return err

    return run


@pytest.mark.slow
def test_an_estimate_sends_and_writes_nothing(build, endpoint, tmp_path):
    assert "10 new requests" in build("--estimate")
    assert endpoint.requests == []
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_a_build_stores_the_summaries_and_not_the_key(build, endpoint, tmp_path, monkeypatch):
    monkeypatch.setenv("RHAPSODY_LLM_API_KEY", "sk-private")
    build()
    (row,) = datasets.load_dataset(str(tmp_path / "out"), split="train")
    assert row["segment_summaries"] == [text.upper() for text in row["segment_texts"]]
    assert endpoint.requests[0]["key"] == "Bearer sk-private"
    stored = [path for root in (tmp_path, Path(os.environ["RHAPSODY_CACHE"], "replies")) for path in root.rglob("*")]
    assert not any(b"sk-private" in path.read_bytes() for path in stored if path.is_file())
    assert "0 new requests" in build()


def test_a_build_asks_in_the_wording_of_a_prompt_file(build, endpoint, tmp_path):
    (tmp_path / "prompt.yaml").write_text('system: Be brief.\nuser: "{title} after {summary}\\n{segments}"')
    build("--prompt", tmp_path / "prompt.yaml")
    system, user = (message["content"] for message in endpoint.requests[1]["messages"])
    assert system == "Be brief."
    assert user.startswith("The volcano exploded after up to 9\nSegment 10: ")


@pytest.mark.slow
def test_a_build_stores_a_prompt_files_wording(build, endpoint, tmp_path):
    (tmp_path / "prompt.yaml").write_text('system: Be brief.\nuser: "{segments}"')
    build("--prompt", tmp_path / "prompt.yaml")
    (row,) = datasets.load_dataset(str(tmp_path / "out"), split="train")
    assert row["summary_prompt"] == {"system": "Be brief.", "user": "{segments}"}


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("Summarize {title}.", ["--summaries"], "with {segments} in the user's"),
        ("{previous summary} {segments}", ["--summaries"], "has the field {previous summary}"),
        ("{segments}", [], "Add --summaries"),
    ],
)
def test_a_prompt_that_cannot_be_used_is_refused_before_any_request(cli, endpoint, tmp_path, text, options, cause):
    (tmp_path / "in").mkdir()
    write_episode(tmp_path / "in", "ep0")
    (tmp_path / "prompt.txt").write_text(text)
    code, _, err = cli("dataset", "build", tmp_path / "in", "--prompt", tmp_path / "prompt.txt", *options)
    assert code == 1, err
    assert cause in err
    assert endpoint.requests == []
