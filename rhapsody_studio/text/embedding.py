"""Sentence embeddings for clips, summaries and search, which ask for the same sentences in turn."""

import importlib.util
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from types import ModuleType

import numpy as np


def _encoder_module() -> ModuleType:
    """Import the encoder's file by itself. Its package would bring in torch, and make a search ten times slower."""
    name = "rhapsody_model.models.sentence_encoder"
    if name not in sys.modules:
        package = importlib.util.find_spec("rhapsody_model")
        assert package and package.origin
        spec = importlib.util.spec_from_file_location(
            name, Path(package.origin).parent / "models" / "sentence_encoder.py"
        )
        assert spec and spec.loader
        sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])
    return sys.modules[name]


_encoder = _encoder_module()
ENCODER = f"{_encoder.DEFAULT_ENCODER}@{_encoder.DEFAULT_REVISION}"
# What the latest `embedding_meanwhile` made, by text.
_ready: dict[str, np.ndarray] = {}


def embed(texts: Sequence[str]) -> np.ndarray:
    """Return a unit vector for each text. The result is shared, so do not change it."""
    return _embedded(tuple(texts))


@contextmanager
def embedding_meanwhile(texts: Sequence[str]) -> Iterator[None]:
    """Have these texts' vectors ready by the end of the block, using the cores that it leaves idle.

    They serve any later `embed` that holds some of the texts, until the next such block.
    """
    embed([])  # loads the encoder here, since imports on two threads can lock each other out
    with ThreadPoolExecutor(1) as pool:
        vectors = pool.submit(embed, texts)
        yield
    global _ready
    _ready = dict(zip(texts, vectors.result(), strict=True))


@lru_cache(maxsize=32)
def _embedded(texts: tuple[str, ...]) -> np.ndarray:
    encoder, ready = _encoder.shared_encoder(_encoder.DEFAULT_ENCODER, _encoder.DEFAULT_REVISION), _ready
    new = [text for text in dict.fromkeys(texts) if text not in ready]
    made = dict(zip(new, encoder.encode(new), strict=True))
    vectors = [made[text] if text in made else ready[text] for text in texts]
    return np.array(vectors, np.float32).reshape(len(texts), encoder.width)
