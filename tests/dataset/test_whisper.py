"""Whisper's names, its converted weights, and what we use of faster-whisper and CTranslate2 below their public API."""

import errno
import inspect
import os
import shutil
import subprocess
import sys
from operator import attrgetter
from pathlib import Path

import ctranslate2
import faster_whisper
import numpy as np
import pytest

from rhapsody_dataset.speech import weights
from rhapsody_dataset.speech.choice import ENGLISH_MODEL, Asr
from rhapsody_dataset.speech.detector import VoiceDetector
from rhapsody_dataset.speech.transcribe import Transcriber
from rhapsody_dataset.utils import cache
from rhapsody_dataset.utils.errors import SetupError


@pytest.mark.parametrize(
    ("name", "repository"),
    [
        ("small.en", "openai/whisper-small.en"),
        ("turbo", "openai/whisper-large-v3-turbo"),
        ("large-v3-turbo", "openai/whisper-large-v3-turbo"),
        ("large", "openai/whisper-large-v3"),
        ("large-v1", "openai/whisper-large"),
        ("distil-large-v3", "Systran/faster-distil-whisper-large-v3"),
        ("someone/model", "someone/model"),
    ],
)
def test_a_short_name_means_what_it_does_in_faster_whisper(name, repository):
    assert weights.hub_name(name) == repository


def test_every_name_that_faster_whisper_knows_has_a_repository():
    assert [name for name in faster_whisper.available_models() if "/" not in weights.hub_name(name)] == []


@pytest.mark.parametrize("asr", [Asr(language="en"), Asr(model="tiny"), Asr(engine="whisperx", model="base")])
def test_other_settings_have_another_cache_key(asr):
    assert Transcriber(asr).settings != Transcriber().settings


@pytest.mark.slow
@pytest.mark.network
@pytest.mark.parametrize("file", ["model.bin", "tokenizer.json", "vocabulary.json", "config.json"])
def test_a_truncated_conversion_is_made_again(tmp_path, monkeypatch, file):
    whole = weights.converted_model(ENGLISH_MODEL)
    monkeypatch.setenv("RHAPSODY_CACHE", str(tmp_path))
    monkeypatch.setattr(weights, "_convert", lambda name, source, draft: shutil.copytree(whole, draft))
    copy = shutil.copytree(whole, cache.cache_path("whisper", ENGLISH_MODEL))
    weights.converted_model(ENGLISH_MODEL)
    os.truncate(copy / file, (copy / file).stat().st_size // 2)
    assert (weights.converted_model(ENGLISH_MODEL) / file).stat().st_size == (whole / file).stat().st_size


def test_a_full_disk_is_not_blamed_on_the_model(tmp_path, monkeypatch):
    log = f"Traceback (most recent call last):\nOSError: [Errno {errno.ENOSPC}] No space left on device\n"
    monkeypatch.setattr(weights, "run_child", lambda command: subprocess.CompletedProcess(command, 1, "", log))
    with pytest.raises(SetupError, match="No space is left"):
        weights.converted_model(str(tmp_path))


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("WhisperModel.encode", "self features"),
        ("WhisperModel.get_prompt", "self tokenizer previous_tokens without_timestamps prefix hotwords"),
        ("tokenizer.Tokenizer.split_to_word_tokens", "self tokens"),
        ("tokenizer.Tokenizer", "tokenizer multilingual task language"),
        ("transcribe.get_ctranslate2_storage", "segment"),
        ("transcribe.get_suppressed_tokens", "tokenizer suppress_tokens"),
        ("audio.pad_or_trim", "array length axis"),
    ],
)
def test_faster_whisper_still_has_the_inner_functions_that_we_call(name, parameters):
    assert list(inspect.signature(attrgetter(name)(faster_whisper)).parameters) == parameters.split()


def test_the_spectrogram_still_reads_the_filters_that_we_make_sparse():
    extractor = faster_whisper.feature_extractor.FeatureExtractor()
    sound = np.sin(np.arange(1600, dtype=np.float32))
    before = extractor(sound)
    extractor.mel_filters = extractor.mel_filters * 10
    np.testing.assert_allclose(extractor(sound), before + 0.25, atol=1e-4)  # Whisper divides the log by four


def test_the_voice_detectors_session_still_takes_our_state():
    _, probabilities = VoiceDetector().score(np.zeros(1024, np.float32))
    assert probabilities == pytest.approx([0, 0], abs=0.1)


def test_ctranslate2_still_reads_the_variable_that_sizes_its_cache():
    package = Path(ctranslate2.__file__).parent
    libraries = [path for path in package.parent.glob("ctranslate2*/**/*ctranslate2*") if path.is_file()]
    assert any(b"CT2_CPU_ALLOCATOR_CACHE_MB" in path.read_bytes() for path in libraries)


@pytest.mark.slow
def test_ctranslate2s_converter_still_runs_as_a_module_with_our_options():
    command = [sys.executable, "-m", "ctranslate2.converters.transformers", "--help"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert {"--model", "--output_dir", "--copy_files", "--quantization"} <= set(result.stdout.split()), result.stderr
