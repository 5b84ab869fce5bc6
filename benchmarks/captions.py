"""Count the wrong words in captions, for each speech model and for the second hearing, and test the doubtful ones.

The references are small: an interview of 876 words and an address of 438. Each is heard as it is, and again under
music. Every part of them is made a clip, so that no word is wasted. What has been heard before comes from the cache.
"""

import json
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from common import parser_with_data

from rhapsody_dataset import DOUBTFUL, Asr, Episode, Transcriber, Word
from rhapsody_dataset.ffmpeg import ffmpeg_command
from rhapsody_dataset.sentences import split_sentences
from rhapsody_dataset.speech.corrections import differences
from rhapsody_dataset.words import normalize_word
from rhapsody_studio.clips.second_hearing import heard_again
from rhapsody_studio.clips.selection import Clip, Selection
from rhapsody_studio.text.keyphrases import FUNCTION_WORDS

CLIP_S = 40
MODELS = ("base", "base.en", "small", "small.en")
# Both are brought to the same loudness, and then the music is turned down by 6 dB.
UNDER_MUSIC = "[0]loudnorm[speech];[1]loudnorm,volume=-6dB[music];[speech][music]amix=duration=first,aresample=16000"

_FUNCTION_WORDS = set(map(normalize_word, FUNCTION_WORDS))


class Errors(NamedTuple):
    """How a hearing differs from its reference."""

    words: int
    content_words: int
    is_wrong: list[bool]
    """For each word that was heard."""


def references(data: Path) -> dict[Path, str]:
    """Return each recording with what is said in it."""
    folder = data / "audio"
    timed = json.loads((folder / "reference" / "weekly_address.word_times.json").read_text(encoding="utf-8"))["words"]
    return {
        folder / "nasa_interview.mp3": (folder / "reference" / "nasa_interview.txt").read_text(encoding="utf-8"),
        folder / "weekly_address.opus": " ".join(word["word"] for word in timed if word["alignedWord"] != "sp"),
    }


def under_music(recording: Path, data: Path, scratch: Path) -> Path:
    """Write the recording with music under it, in the same bytes every time."""
    mixed = scratch / f"{recording.stem}.wav"
    inputs = ["-i", str(recording), "-stream_loop", "-1", "-i", str(data / "audio" / "music_only.opus")]
    output = ["-filter_complex", UNDER_MUSIC, "-ac", "1", "-bitexact", "-map_metadata", "-1", str(mixed)]
    subprocess.run(ffmpeg_command("-v", "error", *inputs, *output), check=True)
    return mixed


def is_content(word: str) -> bool:
    """Whether a normalized word is any but the 400 or so that name nothing."""
    return word not in _FUNCTION_WORDS


def errors_of(reference: str, texts: Sequence[str]) -> Errors:
    """Count the words that are wrong, missing or added. Case, marks and spaces ("corn fields") count for nothing."""
    said = list(filter(None, map(normalize_word, reference.split())))
    heard = list(map(normalize_word, texts))
    count, content, is_wrong = 0, 0, [False] * len(heard)
    for true, false in differences(said, heard):
        if "".join(said[true]) != "".join(heard[false]):
            count += max(len(said[true]), len(heard[false]))
            content += max(sum(map(is_content, said[true])), sum(map(is_content, heard[false])))
            is_wrong[false] = [True] * len(heard[false])
    return Errors(count, content, is_wrong)


def episode_of(recording: Path, model: str) -> Episode:
    """Recognize a recording."""
    transcript = Transcriber(Asr(model=model, language="en")).transcribe(recording)
    assert transcript.duration
    return Episode(
        recording.stem, transcript.duration, transcript.words, media=recording, recognizer=transcript.recognizer
    )


def clips_of(episode: Episode) -> Iterator[Clip]:
    """Cut all of an episode into clips of whole sentences, each a little over 40 s."""
    words: tuple[Word, ...] = ()
    for sentence in split_sentences(episode.words):
        words += sentence.words
        if words[-1].end - words[0].start >= CLIP_S or words[-1] is episode.words[-1]:
            yield Clip(max(words[0].start - 0.1, 0), words[-1].end + 0.1, 0.0, "", words)
            words = ()


def after_second_hearing(episode: Episode) -> tuple[Word, ...]:
    """Return an episode's words once all its clips have been heard again."""
    assert episode.media
    return heard_again(Selection(episode, [], list(clips_of(episode)), episode.media), {}).episode.words


def row(name: str, hearings: Sequence[Sequence[Word]], texts: Sequence[str]) -> str:
    """Return a system's line of the table."""
    errors = list(map(errors_of, texts, ([word.text for word in hearing] for hearing in hearings)))
    words = [word for hearing in hearings for word in hearing]
    wrong = np.concatenate([each.is_wrong for each in errors])
    doubtful = np.array([word.is_doubtful for word in words])
    content = np.array([is_content(normalize_word(word.text)) for word in words])
    cells = [
        " + ".join(str(each.words) for each in errors),
        " + ".join(str(each.content_words) for each in errors),
        f"{doubtful.mean():.1%}",
        f"{(doubtful & wrong).sum()} of {doubtful.sum()}",
        f"{(doubtful & wrong).sum()} of {wrong.sum()}",
        f"{(doubtful & wrong & content).sum()} of {(wrong & content).sum()}",
    ]
    return f"| {name} | {' | '.join(cells)} |"


def print_table(title: str, recordings: Sequence[Path], texts: Sequence[str], models: Sequence[str]) -> None:
    """Print a row for each model, and one for the default with its second hearing."""
    print(f"\n| {title} | Errors | In content words | Below {DOUBTFUL} | Precision | Recall | Of content words |")
    print("| --- |" + " ---: |" * 6)
    for model in models:
        episodes = [episode_of(recording, model) for recording in recordings]
        print(row(model, [episode.words for episode in episodes], texts), flush=True)
        if model == "base.en":
            print(row("base.en, heard again", list(map(after_second_hearing, episodes)), texts), flush=True)


def main() -> None:
    """Print a table for the recordings as they are, and one for them under music."""
    parser = parser_with_data(__doc__)
    parser.add_argument("--models", nargs="+", default=MODELS, help="the speech models to measure")
    parser.add_argument("--no-music", action="store_true", help="leave out the second table")
    arguments = parser.parse_args()
    recordings, texts = zip(*references(arguments.data).items(), strict=True)
    for recording, text in zip(recordings, texts, strict=True):
        said = list(filter(None, map(normalize_word, text.split())))
        print(f"{recording.stem}: {len(said)} words, {sum(map(is_content, said))} of them content words")
    print_table("As recorded", recordings, texts, arguments.models)
    if not arguments.no_music:
        with tempfile.TemporaryDirectory() as scratch:
            mixed = [under_music(recording, arguments.data, Path(scratch)) for recording in recordings]
            print_table("Under music", mixed, texts, arguments.models)


if __name__ == "__main__":
    main()
