"""From a row to the compact model's inputs."""

from collections.abc import Callable, Sequence

import numpy as np

from .cues import centre, pace_cues, topic_cues, word_cues
from .passages import cut_passages
from .places import chapter_cues, chapter_marks, place_cues
from .processing_rows import Features, Row, RowProcessor, chapter_starts, duration_of, words_of
from .sentence_encoder import DEFAULT_ENCODER, DEFAULT_REVISION, shared_encoder
from .terms import hashed_terms


class CompactHighlightProcessor(RowProcessor):
    def __init__(
        self,
        encoder: str = DEFAULT_ENCODER,
        encoder_revision: str | None = DEFAULT_REVISION,
        encoder_layer: int = 4,
        passage_seconds: float = 15.0,
        term_buckets: int = 2**18,
    ) -> None:
        self.encoder = encoder
        self.encoder_revision = encoder_revision
        self.encoder_layer = encoder_layer
        self.passage_seconds = passage_seconds
        self.term_buckets = term_buckets
        super().__init__()

    @property
    def columns(self) -> list[str]:
        return ["transcript", "duration", "metadata"]

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """Run the frozen encoder, which is most of the cost of `encode`. Returns texts × 2 × width.

        The inner layer still holds how a thing is said. The last is trained to keep only what it is about.
        """
        encoder = shared_encoder(self.encoder, self.encoder_revision)
        return encoder.encode_layers(texts, [self.encoder_layer, -1]).astype(np.float16)

    def encode(self, row: Row, embed: Callable[[Sequence[str]], np.ndarray] | None = None) -> Features:
        """`embed` stands in for the method of that name, so that training can cache it."""
        duration = duration_of(row)
        if duration <= 0:
            raise ValueError(f"Row {row.get('vid')!r} has no duration and no timed words.")
        words = list(words_of(row))
        passages = cut_passages(words, duration, self.passage_seconds)
        count = len(passages)
        inner, last = (embed or self.embed)(list(map(" ".join, passages))).astype(np.float32).swapaxes(0, 1)
        centred = centre(inner)
        starts = [start for start in chapter_starts(row) if duration / count < start < duration]
        term_ids, term_values = hashed_terms(passages, self.term_buckets)
        return {
            "embeddings": (centred / (np.sqrt(np.square(centred).sum(1).mean()) + 1e-3)).astype(np.float32),
            "manner": inner.mean(0),
            "word_cues": word_cues(passages),
            "topic_cues": topic_cues(last),
            "pace_cues": pace_cues(words, duration, count),
            "places": place_cues(count),
            "chapter_cues": chapter_cues(count, duration, starts),
            "chapter_marks": chapter_marks(duration, starts),
            "term_ids": term_ids,
            "term_values": term_values,
            "passage_mask": np.ones(count, bool),
        }


CompactHighlightProcessor.register_for_auto_class()
