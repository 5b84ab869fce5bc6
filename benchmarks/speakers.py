"""Who speaks when: the share of words with the right speaker, what that costs, and how memory grows.

    python benchmarks/speakers.py DATA [--split tuning] [--groups REGEX] [--senko PYTHON]
    python benchmarks/speakers.py DATA --cost
    python benchmarks/speakers.py DATA --memory

A word is right if its label is its speaker's, under the best one-to-one pairing of labels with speakers. senko is the
yardstick. It needs an environment of its own, whose python is PYTHON: `uv venv senko && uv pip install -p senko senko`.
"""

import argparse
import json
import multiprocessing
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from conversations import Recording, recordings
from scipy.io import wavfile
from scipy.optimize import linear_sum_assignment

from rhapsody_dataset import Word, audio
from rhapsody_dataset.speech.speakers.diarizer import Diarizer
from rhapsody_dataset.speech.transcribe import Transcriber

_SENKO = """
import json, sys, time, senko
diarizer = senko.Diarizer(device="cpu", warmup=False)
started = time.process_time()
results = [diarizer.diarize(path) for path in sys.argv[1:]]
print(json.dumps([time.process_time() - started, [result["raw_segments"] if result else [] for result in results]]))
"""


def words_right(truth: Sequence[Word], labels: Sequence[str | None]) -> int:
    """Count the words whose label is paired with one of their true speakers."""
    talking = [(word.speaker or "").split("+") for word in truth]
    speakers, given = sorted({speaker for each in talking for speaker in each}), list(dict.fromkeys(labels))
    shared = np.zeros((len(given), len(speakers)), int)
    for label, each in zip(labels, talking, strict=True):
        shared[given.index(label), [speakers.index(speaker) for speaker in each]] += 1
    return int(shared[linear_sum_assignment(shared, maximize=True)].sum())


def _saved(recording: Recording, path: Path, *, mono: bool = False) -> Path:
    samples = recording.samples.mean(1) if mono and recording.samples.ndim > 1 else recording.samples
    wavfile.write(path, audio.SAMPLE_RATE, (samples / max(1.0, np.abs(samples).max()) * 32767).astype(np.int16))
    return path


def _by_rhapsody(recording: Recording, folder: Path) -> list[str | None]:
    with Diarizer(_saved(recording, folder / "sound.wav")) as diarizer:
        return [word.speaker for word in diarizer.labelled([word._replace(speaker=None) for word in recording.words])]


def _by_senko(python: str, all_recordings: Sequence[Recording], folder: Path) -> list[list[str | None]]:
    """Give each word to the turn that covers most of it, or else to the nearest."""
    paths = [_saved(each, folder / f"{number}.wav", mono=True) for number, each in enumerate(all_recordings)]
    printed = subprocess.run([python, "-c", _SENKO, *paths], check=True, stdout=subprocess.PIPE, text=True).stdout
    cpu_s, all_turns = json.loads(printed.splitlines()[-1])
    hours = sum(len(each.samples) for each in all_recordings) / audio.SAMPLE_RATE / 3600
    print(f"senko took {cpu_s / hours:.0f} s of CPU for each hour.\n")

    def speaker(word: Word, turns: list[dict]) -> str | None:
        best = max(turns, key=lambda turn: min(turn["end"], word.end) - max(turn["start"], word.start), default={})
        return best.get("speaker")

    return [
        [speaker(word, turns) for word in each.words] for each, turns in zip(all_recordings, all_turns, strict=True)
    ]


def accuracy(data: Path, split: str, wanted: str, senko: str | None, folder: Path) -> None:
    """Print, for each group of recordings, the words right, the worst recording's, and how often the count is right."""
    chosen = [(group, each) for group, each in recordings(data, split) if each.words and re.search(wanted, group)]
    groups, all_recordings = zip(*chosen, strict=True)
    os.environ["RHAPSODY_CACHE"] = str(folder / "cache")  # the words may come from the cache, but not the speakers
    systems = {"Rhapsody": [_by_rhapsody(recording, folder) for recording in all_recordings]}
    if senko:
        systems["senko"] = _by_senko(senko, all_recordings, folder)
    members = defaultdict(list)
    for number, group in enumerate(groups):
        members[group].append(number)
    print("| Recordings | Words | " + " | ".join(f"{name} | Worst | Count right" for name in systems) + " |")
    print("| --- " * (2 + 3 * len(systems)) + "|")
    for group, numbers in members.items():
        truths = [all_recordings[number].words for number in numbers]
        sizes = np.array(list(map(len, truths)))
        counts = [len({who for word in truth for who in (word.speaker or "").split("+")}) for truth in truths]
        cells = [f"{group} ({len(numbers)})", f"{sizes.sum():,}"]
        for labels in systems.values():
            right = np.array([words_right(all_recordings[number].words, labels[number]) for number in numbers])
            counted = sum(len(set(labels[number])) == count for number, count in zip(numbers, counts, strict=True))
            cells += [
                f"{right.sum() / sizes.sum():.1%}",
                f"{(right / sizes).min():.1%}",
                f"{counted} of {len(numbers)}",
            ]
        print("| " + " | ".join(cells) + " |")


def _clocks() -> np.ndarray:
    """Return wall seconds, and CPU seconds with those of ffmpeg."""
    return np.array([time.perf_counter(), sum(os.times()[:4])])


def cost(data: Path, folder: Path) -> None:
    """Transcribe a monologue and a conversation, and print what speakers add."""
    os.environ["RHAPSODY_CACHE"] = str(folder / "cache")
    transcriber = Transcriber()
    transcriber.transcribe(data / "audio" / "ami" / "trn03.opus")  # which converts and loads the models
    for name in ("sales_episode.opus", "nasa_interview.mp3"):
        media, hearing = data / "audio" / name, []
        with Diarizer(media) as diarizer:

            def hear(block: np.ndarray, hearing: list[float] = hearing, diarizer: Diarizer = diarizer) -> None:
                started = time.thread_time()
                diarizer.hear(block)
                hearing.append(time.thread_time() - started)

            started = _clocks()
            with transcriber.sharing_sound(hear):
                words = transcriber.transcribe(media).words
            transcribed = _clocks()
            voices = {word.speaker for word in diarizer.labelled(words)}
            added, alone = _clocks() - transcribed + sum(hearing), transcribed - started - sum(hearing)
        for clock, kind in enumerate(("wall", "CPU")):
            share = added[clock] / alone[clock]
            print(
                f"{name}, {kind}: words {alone[clock]:.1f} s, {len(voices)} speakers {added[clock]:.1f} s: +{share:.0%}"
            )


def _peak_over(media: Path, words: Sequence[Word], hours: float, folder: Path) -> str:
    """Label a recording that is played again and again. Run it in a new process."""
    os.environ["RHAPSODY_CACHE"] = str(folder / "cache")
    blocks = list(audio.stereo_stream(media, audio.SAMPLE_RATE))[:-1]
    seconds = sum(map(len, blocks)) / audio.SAMPLE_RATE
    starts = np.arange(0, hours * 3600, seconds).tolist()
    whole = [word for word in words if word.end < seconds]
    repeated = [word._replace(start=word.start + start, end=word.end + start) for start in starts for word in whole]
    started = time.process_time()
    with Diarizer(media) as diarizer:
        for block in blocks * len(starts):
            diarizer.hear(block)
        voices = {word.speaker for word in diarizer.labelled(repeated)}
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return (
        f"{hours:g} h: {len(voices)} speakers, {time.process_time() - started:.0f} s of CPU, {peak_mb:.0f} MB at most"
    )


def memory(data: Path, folder: Path) -> None:
    """Print the peak memory of a process that does nothing but find speakers, over half an hour and over four."""
    media = data / "audio" / "nasa_interview.mp3"
    for hours in (0.5, 4):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
            # A child starts with its parent's peak, so the recognizer has a process of its own too.
            words = pool.submit(_words_of, media).result()
            print(pool.submit(_peak_over, media, words, hours, folder).result())


def _words_of(media: Path) -> Sequence[Word]:
    return Transcriber().transcribe(media).words


def main() -> None:
    """Run one of the three measures."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder of benchmark data (see docs/benchmarks.md)")
    parser.add_argument("--split", choices=["reporting", "tuning"], default="reporting")
    parser.add_argument("--groups", default="", metavar="REGEX", help="only the groups whose names match")
    parser.add_argument("--senko", metavar="PYTHON", help="run senko too, with this interpreter")
    parser.add_argument("--cost", action="store_true", help="measure time, in place of accuracy")
    parser.add_argument("--memory", action="store_true", help="measure memory, in place of accuracy")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.cost:
            cost(arguments.data, Path(folder))
        elif arguments.memory:
            memory(arguments.data, Path(folder))
        else:
            accuracy(arguments.data, arguments.split, arguments.groups, arguments.senko, Path(folder))


if __name__ == "__main__":
    main()
