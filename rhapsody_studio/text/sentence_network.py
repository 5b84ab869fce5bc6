"""The sentence network: a few convolutions over sentences, on top of the passage model's frozen encoder.

training/fit_thoughts.py trains it, and shipped/README.md is its card.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import nn
from torch.nn import functional

from rhapsody_dataset.utils.formats import check_format
from rhapsody_studio.text.thoughts import TERM_BUCKETS, SentenceInputs

WEIGHTS = Path(__file__).parent / "shipped" / "sentence_network.safetensors"
FORMAT = 1
HEADS = ("opening", "closing", "quotable", "postable", "advert", "housekeeping")
NARROW_WIDTH = 48
"""Of a word's state as it is cached. So few numbers also keep the network from learning its labels by heart."""

_HIDDEN_WIDTH = 64
_DILATIONS = (1, 2)
_DROPOUT, _TERM_DROPOUT = 0.2, 0.3


class SentenceNetwork(nn.Module):
    """Gives each sentence a logit for each of `HEADS`, from it and the three sentences on either side.

    Args:
        state_width: The width of the passage model's encoder.
        feature_names: The keys of `SentenceInputs.features` that it reads.
    """

    def __init__(self, state_width: int, feature_names: Sequence[str]) -> None:
        super().__init__()
        self.feature_names = list(feature_names)
        self.narrowing = nn.Linear(state_width, NARROW_WIDTH, bias=False)
        self.from_states = nn.Linear(3 * NARROW_WIDTH, _HIDDEN_WIDTH)
        self.standardizing = nn.BatchNorm1d(len(feature_names), affine=False, momentum=0.01)
        self.from_features = nn.Linear(len(feature_names), _HIDDEN_WIDTH)
        self.context = nn.ModuleList(
            nn.Conv1d(_HIDDEN_WIDTH, _HIDDEN_WIDTH, 3, padding=dilation, dilation=dilation) for dilation in _DILATIONS
        )
        self.heads = nn.Linear(_HIDDEN_WIDTH, len(HEADS))
        zeros = torch.zeros(TERM_BUCKETS, len(HEADS))
        self.wording = nn.EmbeddingBag.from_pretrained(zeros, freeze=False, mode="sum")

    def forward(self, narrow_states: torch.Tensor, inputs: SentenceInputs) -> torch.Tensor:
        """Return sentences × `HEADS`. `narrow_states` are those of `inputs`, after `narrowing`."""
        features = np.stack([inputs.features[name] for name in self.feature_names], 1, dtype=np.float32)
        hidden = self.from_features(self.standardizing(torch.from_numpy(features)))
        hidden = (hidden + self.from_states(narrow_states.flatten(1))).T
        for layer in self.context:
            hidden = hidden + layer(functional.dropout(functional.gelu(hidden), _DROPOUT, self.training))
        firsts = torch.from_numpy(inputs.term_counts.cumsum() - inputs.term_counts)
        values = functional.dropout(torch.from_numpy(inputs.term_values), _TERM_DROPOUT, self.training)
        return self.heads(functional.gelu(hidden.T)) + self.wording(torch.from_numpy(inputs.term_ids), firsts, values)

    @torch.inference_mode()
    def narrowed(self, states: np.ndarray) -> np.ndarray:
        """Return … × `NARROW_WIDTH` in half precision, from … × the encoder's width."""
        return self.narrowing(torch.from_numpy(states).float()).half().numpy()

    @torch.inference_mode()
    def logits(self, inputs: SentenceInputs) -> dict[str, np.ndarray]:
        """Return (sentences,) for each head, from inputs whose states are `narrowed`."""
        return dict(zip(HEADS, self(torch.from_numpy(inputs.states).float(), inputs).double().numpy().T, strict=True))

    def save(self, path: Path) -> None:
        """Store the weights in half precision, with the names of the features."""
        weights = {name: values.half() for name, values in self.state_dict().items()}
        save_file(weights, path, metadata={"format": str(FORMAT), "features": " ".join(self.feature_names)})


@cache
def shipped_network() -> SentenceNetwork:
    """Load the package's own, once for the process."""
    with safe_open(WEIGHTS, "pt") as file:
        metadata = file.metadata()
    check_format(WEIGHTS, metadata["format"], FORMAT)
    weights = load_file(WEIGHTS)
    network = SentenceNetwork(weights["narrowing.weight"].shape[1], metadata["features"].split())
    network.load_state_dict(weights)
    return network.eval()
