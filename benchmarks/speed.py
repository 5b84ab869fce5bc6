"""Time whole processes against their yardsticks in one run, and measure word error rate and memory.

Run it on a quiet Unix machine. The comparison needs WhisperX: uv tool install whisperx
The recognition and whole-run figures alone take under ten minutes on two cores:
    python benchmarks/speed.py DATA --rounds 1 --only word_error_rate against_batched against_whisperx
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import median
from typing import NamedTuple

import imageio_ffmpeg
import numpy as np
from captions import errors_of, references
from common import as_episode, parser_with_data, show_records

import rhapsody_studio
from rhapsody_dataset import Word
from rhapsody_dataset.ffmpeg import ffmpeg_command
from rhapsody_dataset.replay import highlight_indices
from rhapsody_dataset.speech.choice import ENGLISH_MODEL, MULTILINGUAL_MODEL
from rhapsody_dataset.speech.weights import converted_model
from rhapsody_dataset.transcripts import read_transcript
from rhapsody_dataset.transcripts.writing import to_srt
from rhapsody_dataset.utils import cache
from rhapsody_dataset.utils.machine import cores
from rhapsody_studio.clips import second_hearing

RHAPSODY = Path(sys.executable).with_name("rhapsody")
EXAMPLE = Path(__file__).parents[1] / "examples" / "episode.opus"
MODEL_SECTIONS = ("whisper", "writer")
"""The parts of the cache that hold converted models."""

OUR_WORDS = """
import pathlib, sys, rhapsody_dataset
print(*(word.text for word in rhapsody_dataset.Transcriber().transcribe(pathlib.Path(sys.argv[1])).words))
"""
# Both are given our int8 weights and a recording, and time every word, as we do.
FASTER_WHISPER_DEFAULTS = """
import sys, faster_whisper
segments, _ = faster_whisper.WhisperModel(sys.argv[1]).transcribe(sys.argv[2], word_timestamps=True)
print("".join(segment.text for segment in segments))
"""
FASTER_WHISPER_BATCHED = f"""
import sys, faster_whisper
model = faster_whisper.WhisperModel(sys.argv[1], device="cpu", compute_type="int8", cpu_threads={cores()})
segments, _ = faster_whisper.BatchedInferencePipeline(model).transcribe(sys.argv[2], beam_size=1, word_timestamps=True)
print("".join(segment.text for segment in segments))
"""


class Run(NamedTuple):
    """A finished process: its wall time, its peak memory and what it printed."""

    seconds: float
    gigabytes: float
    output: str


def timed(*command: object, **environment: object) -> Run:
    """Run a command with these further environment variables."""
    with tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        variables = {**os.environ, **{name: str(value) for name, value in environment.items()}}
        variables.pop("CT2_CPU_ALLOCATOR_CACHE_MB", None)  # set by our imports, and no default of a yardstick
        process = subprocess.Popen(list(map(str, command)), stdout=output, env=variables)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        if status:
            raise SystemExit(f"{command} failed")
        output.seek(0)
        return Run(seconds, usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6), output.read().decode())


def uncached(*arguments: object, program: object = RHAPSODY) -> Run:
    """Run rhapsody with its converted models at hand and nothing else in its cache."""
    with tempfile.TemporaryDirectory() as empty:
        for section in MODEL_SECTIONS:
            (models := cache.cache_root().absolute() / section).mkdir(parents=True, exist_ok=True)
            Path(empty, section).symlink_to(models)
        return timed(program, *arguments, RHAPSODY_CACHE=empty)


def our_words(recording: Path) -> Run:
    """Recognize a recording, without telling its speakers apart."""
    return uncached("-c", OUR_WORDS, recording, program=sys.executable)


def warm_up() -> None:
    """Download and convert every default model, so that no measure pays for it."""
    for model in (MULTILINGUAL_MODEL, ENGLISH_MODEL, second_hearing.MODEL):
        converted_model(model)
    timed(RHAPSODY, "highlights", EXAMPLE, "--json", "--top", 1)


def whisperx(recording: Path, scratch: Path) -> Run:
    """Run WhisperX to a bare transcript, with our weights and the smallest aligner."""
    (scratch / "ffmpeg").symlink_to(imageio_ffmpeg.get_ffmpeg_exe())
    # Its aligner opens these, and empty ones serve for timing.
    (punkt := scratch / "tokenizers" / "punkt_tab" / "english").mkdir(parents=True)
    for name in ("collocations.tab", "sent_starters.txt", "abbrev_types.txt", "ortho_context.tab"):
        (punkt / name).touch()
    return timed(
        *[shutil.which("whisperx") or "whisperx", recording, "--model", converted_model(ENGLISH_MODEL)],
        *["--language", "en", "--device", "cpu", "--compute_type", "int8"],
        *["--align_model", "facebook/wav2vec2-base-960h", "--output_dir", scratch, "--output_format", "json"],
        PATH=f"{scratch}{os.pathsep}{os.environ['PATH']}",
        NLTK_DATA=scratch,
        PYANNOTE_METRICS_ENABLED=0,
    )


def against_whisperx(data: Path, scratch: Path, rounds: int) -> str:
    """Time the whole default run on a 24-minute episode, with speakers, the second hearing and the writer."""
    episode = data / "audio" / "sales_episode.opus"
    ours, theirs = uncached("highlights", episode, "--out", scratch / "results"), whisperx(episode, scratch)
    return (
        f"WhisperX {theirs.seconds:.1f} s; to clips and a report {ours.seconds:.1f} s "
        f"({theirs.seconds / ours.seconds:.2f} times as fast), in {ours.gigabytes:.2f} GB"
    )


def against_batched(data: Path, scratch: Path, rounds: int) -> str:
    """Time a 24-minute episode to words, by turns with faster-whisper's quickest mode: batched, and greedy."""
    episode = data / "audio" / "sales_episode.opus"
    ours, with_speakers, theirs = [], [], []
    for _ in range(rounds):
        ours.append(our_words(episode).seconds)
        with_speakers.append(uncached("transcribe", episode, "--json").seconds)
        theirs.append(faster_whisper(FASTER_WHISPER_BATCHED, episode).seconds)
    return (
        f"batched and greedy {spread(theirs)}; to words {spread(ours)} "
        f"({median(theirs) / median(ours):.2f} times as fast, on {cores()} cores); "
        f"with speakers {spread(with_speakers)} ({median(with_speakers) / median(ours) - 1:+.0%})"
    )


def spread(seconds: list[float]) -> str:
    """Return the median and the range."""
    return f"{median(seconds):.1f} s ({min(seconds):.1f} to {max(seconds):.1f})"


def against_faster_whisper(data: Path, scratch: Path, rounds: int) -> str:
    """Time the same against faster-whisper's slowest mode, which is its default: unbatched, with a beam of five."""
    episode = data / "audio" / "sales_episode.opus"
    ours = our_words(episode).seconds
    theirs = faster_whisper(FASTER_WHISPER_DEFAULTS, episode).seconds
    return f"its defaults {theirs:.1f} s; to words {ours:.1f} s ({theirs / ours:.1f} times as fast)"


def faster_whisper(program: str, recording: Path) -> Run:
    """Run one of the two programs above."""
    return timed(sys.executable, "-c", program, converted_model(ENGLISH_MODEL), recording)


def word_error_rate(data: Path, scratch: Path, rounds: int) -> str:
    """Score our words and batched faster-whisper's against two official transcripts. captions.py has more models."""
    errors = Counter[str]()
    for recording, reference in references(data).items():
        errors["said"] += len(reference.split())
        errors["ours"] += errors_of(reference, our_words(recording).output.split()).words
        errors["theirs"] += errors_of(reference, faster_whisper(FASTER_WHISPER_BATCHED, recording).output.split()).words
    return (
        f"ours {errors['ours'] / errors['said']:.3f}; batched and greedy {errors['theirs'] / errors['said']:.3f}; "
        f"of {errors['said']:,} words"
    )


def _hour(data: Path, scratch: Path) -> Path:
    words = read_transcript(data / "transcripts" / "srt" / "syntax_300.srt").words
    (scratch / "hour.srt").write_text(to_srt([word for word in words if word.end <= 3600]), encoding="utf-8")
    return scratch / "hour.srt"


def hour_of_transcript(data: Path, scratch: Path, rounds: int) -> str:
    """Time an hour's transcript to highlights, with no writer, beside the import that no run can avoid."""
    hour = _hour(data, scratch)
    ours = median(uncached("highlights", hour, "--json", "--writer", "quote").seconds for _ in range(rounds))
    importing = median(timed(sys.executable, "-c", "from transformers import BertModel").seconds for _ in range(rounds))
    helping = median(timed(RHAPSODY, "--help").seconds for _ in range(rounds))
    return f"{ours:.1f} s, {ours / importing:.2f} times an import ({importing:.1f} s); --help {helping:.2f} s"


def local_writer(data: Path, scratch: Path, rounds: int) -> str:
    """Time what the local writer adds to five clips and the show notes of an hour's transcript."""
    command = ["highlights", _hour(data, scratch), "--json", "--top", 5, "--writer"]
    pairs = [(uncached(*command, "local"), uncached(*command, "quote")) for _ in range(rounds)]
    added = [local.seconds - quote.seconds for local, quote in pairs]
    return f"it adds {spread(added)}, and the run takes {max(local.gigabytes for local, _ in pairs):.2f} GB"


def four_hours(data: Path, scratch: Path, rounds: int) -> str:
    """Measure the memory that four hours of audio take to a report. They are the episode, ten times over."""
    source = ["-v", "error", "-stream_loop", "-1", "-i", str(data / "audio" / "sales_episode.opus")]
    subprocess.run(ffmpeg_command(*source, "-t", "14400", "-ar", "16000", str(scratch / "long.flac")), check=True)
    run = uncached("highlights", scratch / "long.flac", "--out", scratch / "results")
    return f"{run.gigabytes:.2f} GB, {run.seconds:.0f} s"


def outputs(data: Path, scratch: Path, rounds: int) -> str:
    """Time what writing adds. That is done inside one process, since it is small beside the noise between two."""
    episode = data / "audio" / "sales_episode.opus"
    transcribing = uncached("transcribe", episode, "--json").seconds
    result = rhapsody_studio.highlights(episode, top=5)
    writing = []
    for number in range(rounds):
        started = time.perf_counter()
        result.write(scratch / str(number))
        writing.append(time.perf_counter() - started)
    return (
        f"transcribing {transcribing:.1f} s; five clips, summary, chapters, trailer and report {spread(writing)}, "
        f"which is {median(writing) / transcribing:.1%} of that"
    )


def long_transcript(data: Path, path: Path, hours: int) -> Path:
    """Write real episodes, end to end, as one SRT file."""
    words: list[Word] = []
    for record in show_records(data):
        offset = words[-1].end if words else 0
        if record["timing"] == "cue" and offset < hours * 3600:
            for word in as_episode(record).words:
                words.append(word._replace(start=word.start + offset, end=word.end + offset))
    path.write_text(to_srt([word for word in words if word.end <= hours * 3600]), encoding="utf-8")
    return path


def ten_hour_report(data: Path, scratch: Path, rounds: int) -> str:
    """Show how time and memory grow from one hour of transcript to ten."""
    files = [long_transcript(data, scratch / f"{hours}.srt", hours) for hours in (1, 10)]
    runs = [uncached("highlights", file, "--out", file.with_suffix("")) for file in files]
    return "; ".join(
        f"{file.stem} h: {run.seconds:.0f} s, {run.gigabytes:.2f} GB" for file, run in zip(files, runs, strict=True)
    )


def five_hour_summary(data: Path, scratch: Path, rounds: int) -> str:
    """Time the summary of five hours of transcript."""
    run = uncached("summarize", long_transcript(data, scratch / "long.srt", 5), "--json")
    return f"{run.seconds:.0f} s, {run.gigabytes:.2f} GB"


def chance_baselines(data: Path, scratch: Path, rounds: int) -> str:
    """Time the two chance baselines over 2,500 made-up episodes."""
    from rhapsody_model.evaluation.baselines.chance import frequency_measures, random_measures
    from rhapsody_model.evaluation.measuring import Episodes

    graphs = np.random.default_rng(0).random((2500, 100)) ** 12
    labels = [highlight_indices(graph) for graph in graphs]
    episodes, times = Episodes(list(map(str, range(2500))), graphs, labels, np.ones(2500), [""] * 2500), []
    for measures in (random_measures, frequency_measures):
        started = time.perf_counter()
        measures(episodes, labels, trials=1000, seed=0)
        times.append(time.perf_counter() - started)
    return "1,000 trials over 2,500 episodes: random {:.1f} s, frequency {:.1f} s".format(*times)


MEASURES = (
    word_error_rate,
    hour_of_transcript,
    local_writer,
    outputs,
    ten_hour_report,
    five_hour_summary,
    chance_baselines,
    against_batched,
    against_faster_whisper,
    against_whisperx,
    four_hours,
)


def main() -> None:
    """Print a line for each measure as it finishes."""
    measures = {measure.__name__: measure for measure in MEASURES}
    parser = parser_with_data(__doc__)
    parser.add_argument("--only", nargs="+", choices=measures, default=list(measures), help="run only these")
    parser.add_argument("--rounds", type=int, default=3, help="how often to repeat what is timed more than once")
    arguments = parser.parse_args()
    warm_up()
    for name in arguments.only:
        with tempfile.TemporaryDirectory() as scratch:
            result = measures[name](arguments.data, Path(scratch), arguments.rounds)
            print(f"{name.replace('_', ' ')}: {result}", flush=True)


if __name__ == "__main__":
    main()
