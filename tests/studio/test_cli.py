import json
import subprocess
import sys

import pytest

from rhapsody_model import loading
from tests.helpers import EXAMPLE, PLAIN, chatter, srt_of, write_episode


def test_the_example_gives_highlights_without_its_ad_intro_or_outro(cli):
    code, out, _ = cli("highlights", EXAMPLE, "--json")
    result = json.loads(out)
    assert code == 0
    assert list(result) == ["format", "id", "title", "duration", "scores", "highlights"]
    assert (result["id"], len(result["scores"])) == ("episode", 100)
    assert 3 <= len(result["highlights"]) <= 5
    offered = " ".join(highlight["text"] for highlight in result["highlights"]).lower()
    assert not any(phrase in offered for phrase in ("promo code", "brought to you", "welcome to", "subscribe"))


def test_the_table_shows_other_peoples_text_as_text(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_episode(tmp_path, "-a: b", title="[bold]Hi\x1b[2J")
    code, out, _ = cli("highlights", "-a: b.en.srt", "--top", 2)
    assert code == 0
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
    code, out, err = cli("highlights", tmp_path / name)
    assert (code, out, err.count("\n")) == (1, "", 1)
    assert f"{name} {BAD[name][1]}" in err


def test_a_folder_finishes_the_good_episodes_and_loads_the_model_once(cli, tmp_path, monkeypatch):
    loads, real = [], loading.load_model
    monkeypatch.setattr(loading, "load_model", lambda name: loads.append(name) or real(name))
    write_episode(tmp_path, "a")
    (tmp_path / "b.mp3").touch()
    write_episode(tmp_path, "c", seed=1)
    code, out, err = cli("highlights", tmp_path, "--json")
    assert (code, [json.loads(line)["id"] for line in out.splitlines()], len(loads)) == (1, ["a", "c"], 1)
    assert "b.mp3 is empty" in err
    assert out.splitlines()[1] == cli("highlights", tmp_path / "c.en.srt", "--json")[1].strip()


def test_transcribe_writes_three_files_and_never_replaces_an_edited_one(cli, tmp_path):
    write_episode(tmp_path, "a")
    command = ["transcribe", tmp_path / "a.en.srt", "--out", tmp_path / "out"]
    assert cli(*command)[0] == cli(*command)[0] == 0
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["a.srt", "a.txt", "a.vtt"]
    (tmp_path / "out" / "a.vtt").write_text("mine")
    assert cli(*command)[0] == 1
    assert (tmp_path / "out" / "a.vtt").read_text() == "mine"


def test_transcribe_json_reads_back(cli, tmp_path):
    write_episode(tmp_path, "a")
    first = cli("transcribe", tmp_path, "--json")[1]
    (tmp_path / "saved.json").write_text(first)
    assert json.loads(cli("transcribe", tmp_path / "saved.json", "--json")[1]) == {**json.loads(first), "id": "saved"}


def test_help_imports_nothing_heavy():
    code = "import sys, rhapsody_studio.cli; print({'numpy', 'torch', 'transformers', 'datasets'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
