"""From a row to the compact model's inputs."""

from collections.abc import Callable, Sequence

import numpy as np

from .cues import centre, hashed_terms, place_cues, speech_cues
from .passages import cut_passages
from .processing_rows import Features, Row, RowProcessor, duration_of, metadata_of, words_of
from .sentence_encoder import DEFAULT_ENCODER, DEFAULT_REVISION, shared_encoder


class CompactHighlightProcessor(RowProcessor):
    def __init__(
        self,
        encoder: str = DEFAULT_ENCODER,
        encoder_revision: str | None = DEFAULT_REVISION,
        passage_seconds: float = 15.0,
        term_buckets: int = 2**18,
    ) -> None:
        self.encoder = encoder
        self.encoder_revision = encoder_revision
        self.passage_seconds = passage_seconds
        self.term_buckets = term_buckets
        super().__init__()

    @property
    def columns(self) -> list[str]:
        return ["transcript", "duration", "metadata"]

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """Run the frozen encoder. It is most of the cost of `encode`."""
        return shared_encoder(self.encoder, self.encoder_revision).encode(texts).astype(np.float16)

    def encode(self, row: Row, embed: Callable[[Sequence[str]], np.ndarray] | None = None) -> Features:
        """`embed` stands in for the method of that name, so that training can cache it."""
        duration = duration_of(row)
        if duration <= 0:
            raise ValueError(f"Row {row.get('vid')!r} has no duration and no timed words.")
        passages = cut_passages(words_of(row), duration, self.passage_seconds)
        vectors = (embed or self.embed)([" ".join(words) for words in passages]).astype(np.float32)
        chapters = [entry.get("start", entry.get("start_time")) for entry in metadata_of(row).get("chapters") or ()]
        term_ids, term_values = hashed_terms(passages, self.term_buckets)
        return {
            "embeddings": centre(vectors).astype(np.float32),
            "cues": speech_cues(passages, vectors),
            "places": place_cues(len(passages), duration, chapters),
            "term_ids": term_ids,
            "term_values": term_values,
            "passage_mask": np.ones(len(passages), bool),
        }


CompactHighlightProcessor.register_for_auto_class()
