"""The one sentence encoder: a small frozen transformer, run as int8 ONNX."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"
# A head is only right for the weights that it was trained over. A pinned revision also loads without the network.
DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_WEIGHTS = "onnx/model_quantized.onnx"
_MAX_TOKENS = 256


class SentenceEncoder:
    """Mean-pooled unit vectors. `name` is a Hub repository or a folder with `tokenizer.json` and the ONNX file."""

    def __init__(self, name: str = DEFAULT_ENCODER, revision: str | None = DEFAULT_REVISION) -> None:
        def fetch(file: str) -> str:
            return str(Path(name, file)) if Path(name).is_dir() else hf_hub_download(name, file, revision=revision)

        self._tokenizer = Tokenizer.from_file(fetch("tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MAX_TOKENS)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(fetch(_WEIGHTS), options, providers=["CPUExecutionProvider"])
        self._inputs = [entry.name for entry in self._session.get_inputs()]
        self.width: int = len(self._encode_one("a"))

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """Return a row for each text, and zeros for an empty one."""
        # Int8 activations are scaled over the whole batch, so a text's companions would change its vector.
        # Each text runs alone instead, on a thread for each core.
        with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
            return np.array(list(pool.map(self._encode_one, texts)), np.float32).reshape(len(texts), self.width)

    def _encode_one(self, text: str) -> np.ndarray:
        if not text:
            return np.zeros(self.width, np.float32)
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vector = self._session.run(None, {name: feed[name] for name in self._inputs})[0][0].mean(0)
        return vector / np.linalg.norm(vector)


@cache
def shared_encoder(name: str = DEFAULT_ENCODER, revision: str | None = DEFAULT_REVISION) -> SentenceEncoder:
    """Load an encoder once for the process."""
    return SentenceEncoder(name, revision)
