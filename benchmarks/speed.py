"""Time whole processes against their yardsticks in one run, and measure word error rate and memory.

Run it on a quiet Unix machine. The comparison needs WhisperX: uv tool install whisperx
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

import imageio_ffmpeg
from common import parser_with_data

from rhapsody_dataset import cache
from rhapsody_dataset.audio import ffmpeg_command
from rhapsody_dataset.speech.weights import converted_model
from rhapsody_dataset.transcribe import DEFAULT_MODEL
from rhapsody_dataset.transcripts import read_transcript
from rhapsody_dataset.transcripts.writing import to_srt

RHAPSODY = Path(sys.executable).with_name("rhapsody")


class Run(NamedTuple):
    seconds: float
    gigabytes: float
    output: str


def timed(*command: object, **environment: object) -> Run:
    with tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        variables = {**os.environ, **{name: str(value) for name, value in environment.items()}}
        process = subprocess.Popen(list(map(str, command)), stdout=output, env=variables)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        if status:
            raise SystemExit(f"{command} failed")
        output.seek(0)
        return Run(seconds, usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6), output.read().decode())


def uncached(*arguments: object) -> Run:
    """Run rhapsody with its models at hand and nothing else in its cache."""
    with tempfile.TemporaryDirectory() as empty:
        converted_model(DEFAULT_MODEL)
        Path(empty, "whisper").symlink_to(cache.cache_path("whisper").parent.absolute())
        return timed(RHAPSODY, *arguments, RHAPSODY_CACHE=empty)


def against_whisperx(data: Path, scratch: Path) -> str:
    episode = data / "audio" / "sales_episode.opus"
    (scratch / "ffmpeg").symlink_to(imageio_ffmpeg.get_ffmpeg_exe())
    # Its aligner opens these, and empty ones serve for timing.
    (punkt := scratch / "tokenizers" / "punkt_tab" / "english").mkdir(parents=True)
    for name in ("collocations.tab", "sent_starters.txt", "abbrev_types.txt", "ortho_context.tab"):
        (punkt / name).touch()
    ours = uncached("highlights", episode, "--json")
    theirs = timed(
        *[shutil.which("whisperx") or "whisperx", episode, "--model", converted_model(DEFAULT_MODEL)],
        *["--device", "cpu", "--compute_type", "int8", "--align_model", "facebook/wav2vec2-base-960h"],
        *["--output_dir", scratch, "--output_format", "json"],
        PATH=f"{scratch}{os.pathsep}{os.environ['PATH']}",
        NLTK_DATA=scratch,
    )
    return (
        f"ours {ours.seconds:.1f} s, WhisperX {theirs.seconds:.1f} s: {theirs.seconds / ours.seconds:.1f} times as fast"
    )


def word_error_rate(data: Path, scratch: Path) -> str:
    def plain(text: str) -> list[str]:
        return re.sub(r"[^\w\s]", "", text.lower()).split()

    said = plain((data / "audio" / "reference" / "nasa_interview.txt").read_text(encoding="utf-8"))
    words = json.loads(uncached("transcribe", data / "audio" / "nasa_interview.mp3", "--json").output)["words"]
    heard = plain(" ".join(word["text"] for word in words))
    distances = list(range(len(heard) + 1))
    for row, word in enumerate(said, 1):
        diagonal, distances[0] = distances[0], row
        for column, guess in enumerate(heard, 1):
            best = min(distances[column] + 1, distances[column - 1] + 1, diagonal + (word != guess))
            diagonal, distances[column] = distances[column], best
    return f"{distances[-1] / len(said):.3f}"


def hour_of_transcript(data: Path, scratch: Path) -> str:
    words = read_transcript(data / "transcripts" / "srt" / "syntax_300.srt").words
    (scratch / "hour.srt").write_text(to_srt([word for word in words if word.end <= 3600]), encoding="utf-8")
    ours = median(uncached("highlights", scratch / "hour.srt", "--json").seconds for _ in range(3))
    importing = median(timed(sys.executable, "-c", "from transformers import BertModel").seconds for _ in range(3))
    helping = median(timed(RHAPSODY, "--help").seconds for _ in range(3))
    return f"{ours:.1f} s, {ours / importing:.2f} times an import ({importing:.1f} s); --help {helping:.2f} s"


def three_hours(data: Path, scratch: Path) -> str:
    source = ["-v", "error", "-stream_loop", "-1", "-i", str(data / "audio" / "sales_episode.opus")]
    subprocess.run(ffmpeg_command(*source, "-t", "10800", "-ar", "16000", str(scratch / "long.flac")), check=True)
    run = uncached("highlights", scratch / "long.flac", "--json")
    return f"{run.gigabytes:.2f} GB, {run.seconds:.0f} s"


def main() -> None:
    measures = {
        measure.__name__: measure for measure in (word_error_rate, hour_of_transcript, against_whisperx, three_hours)
    }
    parser = parser_with_data(__doc__)
    parser.add_argument("--only", nargs="+", choices=measures, default=list(measures))
    arguments = parser.parse_args()
    for name in arguments.only:
        with tempfile.TemporaryDirectory() as scratch:
            print(f"{name.replace('_', ' ')}: {measures[name](arguments.data, Path(scratch))}", flush=True)


if __name__ == "__main__":
    main()
