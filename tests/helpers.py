"""Small made-up episodes and recordings, and the results of commands."""

import json
import os
import random
import subprocess
import sys
from pathlib import Path

from rhapsody_dataset import Episode, Word
from rhapsody_dataset.ffmpeg import ffmpeg_command
from rhapsody_dataset.utils.cache import content_hash

ROOT = Path(__file__).parents[1]
EXAMPLE = ROOT / "examples" / "episode.opus"
SCRIPT = ROOT / "examples" / "episode.script.txt"
CONVERTED_MODELS = "RHAPSODY_TESTS_CONVERTED_MODELS"
"""The environment variable by which a run of the tests gives its workers one folder for Whisper's weights."""

PLAIN = [
    "The garden needs water when the soil is dry.",
    "We walked along the river and talked about the weather.",
    "Most trains leave from the second platform in the morning.",
    "You can paint the fence with a wide brush.",
    "My neighbour keeps the tools in a wooden shed.",
]
GRIPPING = "Suddenly the volcano exploded and everybody screamed."


def succeeded(result):
    """Return the stdout of a command that the `cli` fixture ran, or fail with its stderr."""
    code, out, err = result
    assert code == 0, err
    return out


def messages_of(result):
    """Return the stderr of a command that succeeded."""
    succeeded(result)
    return result[2]


def refused(result):
    """Return the one line with which a command failed."""
    code, _, err = result
    assert code == 1, err
    assert err.count("\n") == 1, err
    return err


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


def words_of(text, start=0.0, seconds_each=0.4, speaker=None):
    return [
        Word(token, round(start + at * seconds_each, 3), round(start + (at + 1) * seconds_each, 3), speaker)
        for at, token in enumerate(text.split())
    ]


def episode_of(text, **fields):
    words = words_of(text)
    return Episode("made-up", words[-1].end, tuple(words), "made-up.srt", **fields)


def mixed_lines(count, seed=0, lines=PLAIN):
    """Draw lines at random. No run of them comes three times in a row, which would be a recognizer's loop."""
    chance, drawn = random.Random(seed), []
    while len(drawn) < count:
        drawn += chance.choices(lines)
        if any(drawn[-3 * length :] == drawn[-length:] * 3 for length in range(1, 13)):
            drawn.pop()
    return drawn


def chatter(sentences, seed=0):
    return " ".join(mixed_lines(sentences, seed))


def stamp(seconds):
    return f"{int(seconds // 3600):02}:{int(seconds // 60 % 60):02}:{seconds % 60:06.3f}".replace(".", ",")


def srt_of(lines, seconds_each=4.0):
    return "".join(
        f"{at + 1}\n{stamp(at * seconds_each)} --> {stamp((at + 1) * seconds_each)}\n{line}\n\n"
        for at, line in enumerate(lines)
    )


def write_episode(folder, name, seed=0, seconds_each=4, **info):
    """Write an episode with a sentence to a segment. Listeners replay the eight segments about the volcano."""
    chance = random.Random(seed)
    first = chance.randrange(10, 80)
    peak = range(first, first + 8)
    lines = [GRIPPING if at in peak else chance.choice(PLAIN) for at in range(100)]
    values = [chance.uniform(0.7, 1) if at in peak else chance.uniform(0, 0.2) for at in range(100)]
    heatmap = [{"start_time": seconds_each * at, "value": value} for at, value in enumerate(values)]
    details = {"id": name, "title": "The volcano exploded", "duration": 100 * seconds_each, "heatmap": heatmap, **info}
    (folder / f"{name}.en.srt").write_text(srt_of(lines, seconds_each), encoding="utf-8")
    (folder / f"{name}.info.json").write_text(json.dumps(details), encoding="utf-8")
    return peak


def ffmpeg(*arguments):
    subprocess.run(ffmpeg_command("-v", "error", "-y", *map(str, arguments)), check=True)


def new_cache(folder):
    """Make a cache that holds nothing but the speech models, which are slow to convert, and return its path as text."""
    folder.mkdir()
    (folder / "whisper").symlink_to(os.environ[CONVERTED_MODELS])
    return str(folder)


def tone(path, seconds, *options, rate=44100):
    ffmpeg("-f", "lavfi", "-i", f"sine=440:d={seconds}:r={rate}", *options, f"file:{path}")
    return path


def run_without_our_package(code, cwd):
    """Run Python where importing any of our packages fails, and return what it prints last, as JSON."""
    names = ["rhapsody_dataset", "rhapsody_model", "rhapsody_studio", "podcast_highlight"]
    blocked = f"import sys, json; sys.modules.update(dict.fromkeys({names}))\n"
    result = subprocess.run([sys.executable, "-c", blocked + code], cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout.splitlines()[-1])


def write_selection(path, media, clips, words=(), duration=60.0):
    """Write a selection as a report saves it. `clips` are start, end and title."""
    records = [word._asdict() for word in words]
    stored = {
        "format": 1,
        "id": "ep",
        "title": "Episode",
        "duration": duration,
        "scores": [0.5] * 100,
        "words": records,
    }
    stored |= {"source": media.name, "media_sha256": content_hash(media)}
    stored["clips"] = [{"start": start, "end": end, "title": title} for start, end, title in clips]
    path.write_text(json.dumps(stored), encoding="utf-8")
    return path
