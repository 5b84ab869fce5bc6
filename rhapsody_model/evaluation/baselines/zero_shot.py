"""Asking a language model which segments will be replayed, from their texts and optionally the audio."""

import base64
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rhapsody_dataset import RhapsodyError, audio
from rhapsody_dataset.ffmpeg import ffmpeg_command
from rhapsody_dataset.utils import cache
from rhapsody_dataset.utils.llm import Client, EndpointError, Messages, estimate_tokens
from rhapsody_dataset.utils.processes import child
from rhapsody_dataset.utils.prompts import Prompt
from rhapsody_model.evaluation.baselines.answers import parse_answer

_TASK = """\
You forecast how listeners treat a podcast episode. It has been cut into 100 equal segments, numbered 0 to 99, and \
you will be told what is said in each.{audio} Find the segments that people will go back and play again.

Choose a segment only where you can point to a clear reason, and leave out any that you are unsure of. It is fine \
to choose none. Put the likeliest first.

For each choice, write a line with its reason. Then end with one line that lists your choices:
Segment <number>: <why people will replay it>
Answer: <numbers, separated by commas; nothing if you chose none>"""
_AUDIO_TASK = " You will also hear the whole recording: weigh tone, emphasis and emotion along with the words."
_REQUEST = "Episode: {title}\n\n{segments}\n\nWhich segments will listeners replay most?"

_REPLY_TOKENS = 300
_AUDIO_TOKENS_PER_S = 32  # Gemini's rate


def load_prompt(path: Path | None, *, with_audio: bool) -> Prompt:
    """Return our prompt, or the one in a file. Its fields are {title} and {segments}."""
    return Prompt(_TASK.format(audio=_AUDIO_TASK if with_audio else ""), _REQUEST).replaced_from(path)


class Question(NamedTuple):
    """An episode to ask about: its 100 segments' texts, and its recording if that is sent too."""

    title: str
    texts: Sequence[str]
    seconds: float = 0.0
    media: Path | None = None


class Answer(NamedTuple):
    """What came of a question. Unless `status` is "ok", `detail` holds the reply or the error."""

    indices: list[int] | None
    """None is no answer. An empty list is the answer that nothing will be replayed."""
    status: str = "ok"
    detail: str = ""


def ask_all(client: Client, prompt: Prompt, questions: Sequence[Question]) -> Iterator[Answer]:
    """Give an estimate of the cost, then yield an answer for each question."""

    def is_new(question: Question) -> bool:
        try:
            return client.cached(_messages(prompt, question)) is None
        except RhapsodyError:  # its audio cannot be read, which `ask` reports
            return False

    def ask(question: Question) -> Answer:
        try:
            reply = client.ask(_messages(prompt, question))
        except EndpointError:
            raise
        except RhapsodyError as error:
            return Answer(None, "failed", str(error))
        if reply.status != "ok":
            return Answer(None, reply.status, reply.text)
        indices = parse_answer(reply.text)
        return Answer(None, "unreadable", reply.text) if indices is None else Answer(indices)

    new = [question for question in questions if is_new(question)]
    text_tokens = sum(estimate_tokens(prompt.system + _request(prompt, question)) for question in new)
    audio_tokens = sum(round(question.seconds * _AUDIO_TOKENS_PER_S) for question in new if question.media)
    client.announce(len(new), text_tokens + audio_tokens, len(new) * _REPLY_TOKENS)
    return client.each(ask, questions, "Asking")


def _request(prompt: Prompt, question: Question) -> str:
    lines = (f"Segment {number}: {' '.join(text.split())}" for number, text in enumerate(question.texts))
    return prompt.filled(title=" ".join(question.title.split()), segments="\n".join(lines))


def _messages(prompt: Prompt, question: Question) -> Messages:
    content: Any = _request(prompt, question)
    if question.media:
        data = base64.b64encode(_small_mp3(question.media)).decode()
        content = [
            {"type": "input_audio", "input_audio": {"data": data, "format": "mp3"}},
            {"type": "text", "text": content},
        ]
    return [{"role": "system", "content": prompt.system}, {"role": "user", "content": content}]


def _small_mp3(media: Path) -> bytes:
    """At 24 kbit/s an hour is 15 MB once in base64, small enough to go inside the request."""
    entry = cache.cache_path("speech-mp3", audio.sound_key(media))
    return cache.cached_arrays(entry, lambda: {"mp3": _encoded_mp3(media)})["mp3"].tobytes()


def _encoded_mp3(media: Path) -> np.ndarray:
    source = ["-v", "error", "-f", "f32le", "-ar", str(audio.SAMPLE_RATE), "-i", "-"]
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder, "speech.mp3")
        with child(ffmpeg_command(*source, "-b:a", "24k", f"file:{draft}"), stdin=subprocess.PIPE) as encoder:
            assert encoder.stdin is not None
            encoder.stdin.writelines(block.tobytes() for block in audio.stream(media))
            encoder.stdin.close()
            if encoder.wait():
                raise RhapsodyError(f"{media} could not be encoded as MP3.")
        return np.fromfile(draft, np.uint8)
