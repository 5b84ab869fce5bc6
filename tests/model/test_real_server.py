"""The client against a real OpenAI-compatible server: `transformers serve` with SmolLM2."""

import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from rhapsody_dataset.utils.llm import Client, LlmSettings
from rhapsody_model.evaluation.baselines.zero_shot import Question, ask_all, load_prompt
from tests.helpers import PLAIN

pytestmark = [pytest.mark.slow, pytest.mark.network]

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture(scope="module")
def url():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [Path(sys.executable).with_name("transformers"), "serve", "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen([*command, "--device", "cpu", "--dtype", "float32"]) as server:
        try:
            while not is_listening(port):
                assert server.poll() is None, "the server ended before it listened"
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def test_a_whole_reply_arrives(url):
    reply = Client(LlmSettings(MODEL, url, max_tokens=60)).ask(
        [{"role": "user", "content": "What is the capital of France?"}]
    )
    assert "Paris" in reply.text


def test_a_reply_that_hits_the_limit_is_no_answer(url):
    client = Client(LlmSettings(MODEL, url, max_tokens=2))
    (answer,) = ask_all(client, load_prompt(None, with_audio=False), [Question("Chores", PLAIN)])
    assert answer.status == "cut off"
    assert answer.indices is None
