"""What every highlight model returns."""

from dataclasses import dataclass

import torch
from transformers.utils import ModelOutput


@dataclass
class SegmentHighlightOutput(ModelOutput):
    """`logits` is episodes × 100. `loss` is there when the model was given its targets."""

    loss: torch.Tensor | None = None
    logits: torch.Tensor | None = None

    @property
    def scores(self) -> torch.Tensor:
        """Each segment's score from 0 to 1."""
        assert self.logits is not None
        return self.logits.float().sigmoid()
