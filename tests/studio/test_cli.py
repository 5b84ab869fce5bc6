import json
import logging
import signal
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from rhapsody_model import loading
from rhapsody_studio.cli import render as render_command
from rhapsody_studio.rendering import cutting
from tests.helpers import (
    EXAMPLE,
    PLAIN,
    ROOT,
    chatter,
    refused,
    srt_of,
    succeeded,
    tone,
    write_episode,
    write_selection,
)


@pytest.mark.slow
@pytest.mark.network
def test_the_example_gives_highlights_without_its_ad_intro_or_outro(cli):
    result = json.loads(succeeded(cli("highlights", EXAMPLE, "--json", "--top", 5)))
    assert list(result) == [
        "format",
        "id",
        "title",
        "duration",
        "scores",
        "highlights",
        "skipped",
        "summary",
        "takeaways",
        "chapters",
    ]
    assert result["id"] == "episode"
    assert len(result["scores"]) == 100
    assert 3 <= len(result["highlights"]) <= 5
    offered = " ".join(highlight["text"] for highlight in result["highlights"]).lower()
    assert not any(phrase in offered for phrase in ("promo code", "brought to you", "welcome to", "subscribe"))


@pytest.mark.slow
@pytest.mark.network
def test_the_table_shows_other_peoples_text_as_text(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_episode(tmp_path, "-a: b", title="[bold]Hi\x1b[2J")
    out = succeeded(cli("highlights", "-a: b.en.srt", "--top", 2))
    assert "[bold]Hi" in out
    assert "\x1b" not in out
    assert "█" in out


BAD = {
    "empty.mp3": ("", "is empty"),
    "page.mp3": ("<html><body>Sign in</body></html>", "is a web page"),
    "untimed.txt": (chatter(30), "has no timestamps"),
    "short.srt": (srt_of(PLAIN[:3]), "is too short"),
    "dutch.srt": (srt_of(["Wij gaan morgen met de trein naar de stad."] * 30), "is not in English"),
}


@pytest.mark.parametrize("name", BAD)
def test_bad_input_gets_one_line_with_the_file_and_the_cause(cli, tmp_path, name):
    (tmp_path / name).write_text(BAD[name][0])
    assert f"{name} {BAD[name][1]}" in refused(cli("highlights", tmp_path / name))
    assert list(Path().iterdir()) == []


@pytest.mark.slow
@pytest.mark.network
def test_a_folder_finishes_the_good_episodes_and_loads_the_model_once(cli, tmp_path, monkeypatch):
    loads, real = [], loading.load_model
    monkeypatch.setattr(loading, "load_model", lambda name: loads.append(name) or real(name))
    write_episode(tmp_path, "a")
    (tmp_path / "b.mp3").touch()
    write_episode(tmp_path, "c", seed=1)
    code, out, err = cli("highlights", tmp_path, "--json")
    assert code == 1, err
    assert [json.loads(line)["id"] for line in out.splitlines()] == ["a", "c"]
    assert len(loads) == 1
    assert "b.mp3 is empty" in err
    assert out.splitlines()[1] == cli("highlights", tmp_path / "c.en.srt", "--json")[1].strip()


def test_transcribe_writes_three_files_and_never_replaces_an_edited_one(cli, tmp_path):
    write_episode(tmp_path, "a")
    command = ["transcribe", tmp_path / "a.en.srt", "--out", tmp_path / "out"]
    succeeded(cli(*command))
    succeeded(cli(*command))
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["a.srt", "a.txt", "a.vtt"]
    (tmp_path / "out" / "a.vtt").write_text("mine")
    assert "a.vtt exists" in refused(cli(*command))
    assert (tmp_path / "out" / "a.vtt").read_text() == "mine"


def test_transcribe_json_reads_back(cli, tmp_path):
    write_episode(tmp_path, "a")
    first = succeeded(cli("transcribe", tmp_path, "--json"))
    (tmp_path / "saved.json").write_text(first)
    assert json.loads(cli("transcribe", tmp_path / "saved.json", "--json")[1]) == {**json.loads(first), "id": "saved"}


@pytest.mark.slow
def test_help_imports_nothing_heavy():
    code = "import sys, rhapsody_studio.cli; print({'numpy', 'torch', 'transformers', 'datasets'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def test_version_is_the_projects(cli, capsys):
    with pytest.raises(SystemExit):
        cli("--version")
    version = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["version"]
    assert capsys.readouterr().out == f"rhapsody {version}\n"


@pytest.mark.slow
@pytest.mark.network
def test_compact_names_the_shipped_model(cli, tmp_path):
    write_episode(tmp_path, "a")
    command = ["highlights", tmp_path, "--json"]
    assert succeeded(cli(*command, "--model", "compact")) == succeeded(cli(*command))


@pytest.mark.parametrize("command", [["highlights"], ["summarize"], ["trailer", "--out", "a.mp3"]], ids=lambda c: c[0])
def test_a_language_model_that_goes_unused_is_named(cli, tmp_path, command):
    (tmp_path / "a.srt").touch()
    assert "The language model some-model is not used" in cli(*command, tmp_path, "--llm-model", "some-model")[2]


def test_escapes_in_a_files_name_do_not_reach_stderr(cli, tmp_path):
    for name in ("a\x1b[2J.srt", "b\x9b2J.srt"):
        (tmp_path / name).touch()
    err = cli("transcribe", tmp_path)[2]
    assert "[1/2] a [2J" in err
    assert not {"\x1b", "\x9b"} & set(err)


def test_escapes_in_an_unknown_argument_do_not_reach_stderr(cli, capsys):
    with pytest.raises(SystemExit):
        cli("render", "a.json", "b\x1b[2J")
    assert "b [2J" in capsys.readouterr().err


def test_escapes_in_a_log_message_do_not_reach_stderr(cli, monkeypatch):
    log = logging.getLogger("rhapsody_dataset.sources").warning
    monkeypatch.setattr(render_command, "run_render", lambda _: log("Of %s", "a\x1b]0;title\x07"))
    assert cli("render", "a.json")[2] == "Of a ]0;title \n"


def test_sigterm_unwinds_and_leaves_no_draft_or_lock(cli, tmp_path, monkeypatch):
    def terminate(*_):
        assert signal.getsignal(signal.SIGTERM) != signal.SIG_DFL  # which would end the tests
        signal.raise_signal(signal.SIGTERM)

    def run(cuts, media, folder):
        folder.make("a.mp3", None, terminate)

    monkeypatch.setattr(cutting, "_run", run)
    code, _, err = cli("render", write_selection(tmp_path / "s.json", tone(tmp_path / "a.wav", 3), [(1, 2, "A")]))
    assert code == 128 + signal.SIGTERM, err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.wav", "s.json"]
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
