import json
import os
import sys

import pytest

from tests.helpers import tone

PROGRAM = """\
import json, shutil, sys
from pathlib import Path
options = dict(word[2:].split("=") for word in sys.argv[2:])
assert shutil.which("ffmpeg") and Path(sys.argv[1]).is_file()
if options["model"] == "broken":
    sys.exit("ValueError: no such model")
first, last = {"word": options["model"], "start": 1, "end": 2}, {"word": options["align_model"], "start": 3, "end": 4}
words = [first, {"word": "1984"}, last]
Path(options["output_dir"], "sound.json").write_text(json.dumps({"segments": [{"start": 1, "end": 4, "words": words}]}))
"""


@pytest.mark.skipif(os.name == "nt", reason="the stand-in is a script")
def test_it_runs_with_the_papers_models_and_numerals_get_times(cli, tmp_path, monkeypatch):
    (tmp_path / "whisperx").write_text(f"#!{sys.executable}\n{PROGRAM}")
    (tmp_path / "whisperx").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    command = ["transcribe", tone(tmp_path / "-a.wav", 5), "--asr", "whisperx", "--json"]
    words = [(word["text"], word["start"], word["end"]) for word in json.loads(cli(*command)[1])["words"]]
    assert words == [("large-v2", 1, 2), ("1984", 2, 3), ("WAV2VEC2_ASR_LARGE_LV60K_960H", 3, 4)]
    assert "ValueError: no such model" in cli(*command, "--asr-model", "broken")[2]


def test_when_it_is_absent_the_message_gives_the_install_command(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    code, _, err = cli("transcribe", tone(tmp_path / "a.wav", 1), "--asr", "whisperx")
    assert (code, "uv tool install whisperx" in err) == (1, True)
