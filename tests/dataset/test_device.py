"""Choosing the GPU or the CPU. CTranslate2 is replaced here, so no test shows that a real GPU works."""

import logging
from types import SimpleNamespace

import ctranslate2
import pytest
from faster_whisper.feature_extractor import FeatureExtractor

from rhapsody_dataset.speech import device


@pytest.fixture
def device_with(monkeypatch, tmp_path):
    def device_with(gpus, failure=None):
        def encode(spectrum):
            assert spectrum.shape == (80, 3000)
            if failure:
                raise failure

        def model(folder, device, **options):
            return SimpleNamespace(device=device, encode=encode, feature_extractor=FeatureExtractor())

        monkeypatch.setattr(ctranslate2, "get_cuda_device_count", lambda: gpus)
        monkeypatch.setattr(device, "WhisperModel", model)
        return device.load_whisper(tmp_path, workers=2, threads=1).device

    return device_with


def test_a_working_gpu_is_used(device_with):
    assert device_with(gpus=1) == "cuda"


def test_without_a_gpu_the_cpu_is_used(device_with):
    assert device_with(gpus=0) == "cpu"


def test_a_gpu_without_its_library_gives_way_to_the_cpu_with_the_cause(device_with, caplog):
    caplog.set_level(logging.INFO)
    assert device_with(gpus=1, failure=RuntimeError("Library libcublas.so.12 is not found")) == "cpu"
    assert "libcublas.so.12" in caplog.text
