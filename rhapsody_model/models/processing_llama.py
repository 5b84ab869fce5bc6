"""From a row to the Llama model's inputs: the segments' tokens, each segment closed by a marker."""

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from .passages import SEGMENTS
from .processing_rows import Features, Row, RowProcessor

SEGMENT_TOKEN = "<|reserved_special_token_0|>"
MAX_LENGTH = 8192


class LlamaHighlightProcessor(RowProcessor):
    """Tokenizes an episode's 100 segments for `LlamaForSegmentHighlight`, closing each with a marker.

    Args:
        tokenizer: The base model's. `choose_marker` takes one of its tokens, or adds one to it.
        text_column: The column with 100 texts: "segment_summaries" or "segment_texts".
        max_length: The most tokens for an episode. The longest segments are cut to fit, never the episode's end.
            By default `MAX_LENGTH`, or the tokenizer's limit if that is lower.
        audio_feature: The column with 100 vectors, "dva" or "hubert", for a model that reads audio.
        audio_model: What made those vectors in training, so that a new episode's can be made alike.
        summary_model: The language model that wrote the summaries in training.
        summary_prompt: The `system` and `user` messages that it was asked with, unless they were Rhapsody's own.
    """

    def __init__(
        self,
        tokenizer: Any,
        text_column: str = "segment_summaries",
        max_length: int | None = None,
        audio_feature: str | None = None,
        audio_model: str | None = None,
        summary_model: str | None = None,
        summary_prompt: dict[str, str] | None = None,
    ) -> None:
        if max_length is None:
            max_length = min(MAX_LENGTH, tokenizer.model_max_length)
        if max_length <= 2 * SEGMENTS:
            raise ValueError(f"max_length must be over {2 * SEGMENTS}, to give each segment a token and its marker.")
        self.text_column = text_column
        self.max_length = max_length
        self.audio_feature = audio_feature
        self.audio_model = audio_model
        self.summary_model = summary_model
        self.summary_prompt = summary_prompt
        self.segment_token_id = choose_marker(tokenizer)
        super().__init__(tokenizer)

    @property
    def columns(self) -> list[str]:
        """The columns that `encode` reads."""
        return [self.text_column, self.audio_feature] if self.audio_feature else [self.text_column]

    def identity(self) -> str:
        """Return a text that differs with the settings and with the tokenizer."""
        return super().identity() + hashlib.sha256(self.tokenizer.backend_tokenizer.to_str().encode()).hexdigest()

    def encode(self, row: Row) -> Features:
        """Return `input_ids` and `attention_mask`, one value a token, and any `audio_features`, 100 × width."""
        texts = [text or "" for text in _per_segment(row, self.text_column)]
        # A special token's spelling in someone's speech is only text.
        pieces = self.tokenizer(texts, add_special_tokens=False, split_special_tokens=True, verbose=False)["input_ids"]
        openers = (self.tokenizer.bos_token_id, self.tokenizer.cls_token_id)
        ids = [token for token in openers if token not in (None, self.segment_token_id)][:1]
        budget = segment_budget([len(piece) for piece in pieces], self.max_length - len(ids) - SEGMENTS)
        for piece in pieces:
            ids += [*(token for token in piece[:budget] if token != self.segment_token_id), self.segment_token_id]
        features: Features = {"input_ids": np.array(ids, np.int64), "attention_mask": np.ones(len(ids), np.int64)}
        if self.audio_feature:
            audio = np.asarray(_per_segment(row, self.audio_feature), np.float32)
            # The authors' rows hold every layer of HuBERT. The paper uses the tenth.
            features["audio_features"] = audio[:, 9] if audio.ndim == 3 else audio
        return features


def choose_marker(tokenizer: Any) -> int:
    """Return the id of the token that closes a segment.

    It is the paper's `SEGMENT_TOKEN`, or else the tokenizer's separator or end token. A tokenizer with none of these
    is given the first, whose embedding the model must then learn.
    """
    if SEGMENT_TOKEN not in tokenizer.get_vocab():
        for token in (tokenizer.sep_token_id, tokenizer.eos_token_id):
            if token is not None:
                return token
        tokenizer.add_tokens([SEGMENT_TOKEN], special_tokens=True)
    return tokenizer.convert_tokens_to_ids(SEGMENT_TOKEN)


def segment_budget(lengths: Sequence[int], room: int) -> int:
    """Return the most tokens that any segment may keep. What short segments leave goes to the long ones."""
    for done, length in enumerate(sorted(lengths)):
        if length * (len(lengths) - done) > room:
            return room // (len(lengths) - done)
        room -= length
    return max(lengths)


def _per_segment(row: Row, column: str) -> Any:
    values = row.get(column)
    if values is None or len(values) != SEGMENTS:
        raise ValueError(f"Row {row.get('vid')!r} lacks the {SEGMENTS} values of {column} that this model reads.")
    return values


LlamaHighlightProcessor.register_for_auto_class()
