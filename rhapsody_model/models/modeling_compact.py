"""The default model. It scores passages of fixed length and pools them into the 100 segments.

Two kinds of expert learn apart and are then added. Small convolutional networks read each passage's embedding and
cues among its neighbours; a linear model reads its words. Trained as one sum, the linear model would memorize the
training graphs and leave the networks nothing to learn.
"""

import torch
from torch import nn
from torch.nn import functional
from transformers import PreTrainedModel
from transformers import initialization as init

from .checkpoints import WholeCheckpointMixin
from .configuration_compact import CompactHighlightConfig
from .cues import CHAPTER_PLACES, CUES, PLACES
from .outputs import SegmentHighlightOutput
from .passages import SEGMENTS, pooling_weights

# Turns the sum of two experts' standard scores into a logit whose sigmoid is near the segment's expected percentile.
_LOGIT_SCALE = 1.1
_TERM_BLUR_PASSAGES = 1.7


class CompactForSegmentHighlight(WholeCheckpointMixin, PreTrainedModel):
    config_class = CompactHighlightConfig
    main_input_name = "embeddings"

    def __init__(self, config: CompactHighlightConfig) -> None:
        super().__init__(config)
        width = config.members * config.hidden_size
        self.read_embeddings = nn.Linear(config.embedding_size, width)
        self.read_cues = nn.Linear(CUES + PLACES, width)
        self.context = nn.ModuleList(
            nn.Conv1d(width, width, 3, padding=dilation, dilation=dilation, groups=config.members)
            for dilation in config.dilations
        )
        self.head = nn.Conv1d(width, config.members, 1, groups=config.members, bias=False)
        self.segment_offsets = nn.Parameter(torch.empty(config.members, SEGMENTS))
        self.term_weights = nn.Parameter(torch.empty(config.term_buckets))
        # Used in training alone, so that words are not credited with what is only their usual place in an episode.
        self.term_places = nn.Linear(PLACES, 1, bias=False)
        self.post_init()

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, nn.Linear | nn.Conv1d):
            init.kaiming_uniform_(module.weight, a=5**0.5)
            if module.bias is not None:
                init.zeros_(module.bias)
        elif module is self:
            init.zeros_(self.segment_offsets)
            init.zeros_(self.term_weights)

    def forward(
        self,
        embeddings: torch.Tensor,
        cues: torch.Tensor,
        places: torch.Tensor,
        term_ids: torch.Tensor,
        term_values: torch.Tensor,
        passage_mask: torch.Tensor,
        graphs: torch.Tensor | None = None,
        labels: torch.Tensor | None = None,
    ) -> SegmentHighlightOutput:
        """Score the processor's output. Raw replay `graphs` reach the loss alone; `labels` are unused."""
        mask = passage_mask[:, None].to(self.dtype)
        places = places.to(self.dtype)
        if self.training:
            shown = torch.rand(len(places), 1, 1, device=places.device) >= self.config.chapter_dropout
            places = torch.cat([places[..., :-CHAPTER_PLACES], places[..., -CHAPTER_PLACES:] * shown], -1)
        pooling = _pooling(passage_mask).to(mask)
        networks = self._networks(embeddings.to(self.dtype), cues.to(self.dtype), places, mask) @ pooling
        networks = _centred(networks + self.segment_offsets)
        terms = (self.term_weights[term_ids.long()] * term_values.to(self.dtype)).sum(-1)[:, None]
        terms = _centred(_blurred(terms, mask) @ pooling)
        loss = None
        if graphs is not None:
            target = self._target(graphs)[:, None]
            usual = _centred(self.term_places(places).mT @ pooling)
            loss = (networks - target).square().mean() + (terms + usual - target).square().mean()
        return SegmentHighlightOutput(loss=loss, logits=_LOGIT_SCALE * (networks.mean(1) + terms[:, 0]))

    def _networks(
        self, embeddings: torch.Tensor, cues: torch.Tensor, places: torch.Tensor, mask: torch.Tensor
    ) -> torch.Tensor:
        """Return episodes × members × passages."""

        def dropped(values: torch.Tensor, rate: float) -> torch.Tensor:
            return functional.dropout(values, rate, self.training)

        config = self.config
        hidden = self.read_embeddings(dropped(embeddings * config.embedding_scale, config.embedding_dropout))
        hidden = (hidden + self.read_cues(torch.cat([dropped(cues, config.dropout / 2), places], -1))).mT
        for layer in self.context:
            hidden = hidden + layer(dropped(functional.gelu(hidden), config.dropout) * mask)
        return self.head(dropped(hidden, config.dropout))

    def _target(self, graphs: torch.Tensor) -> torch.Tensor:
        """Mix a graph's ranks, which suit the whole curve, with its values, which stress its peaks."""
        values = torch.cat([graphs[:, 1:2], graphs[:, 1:]], 1).to(self.dtype)
        ranks = (values[:, :, None] - values[:, None, :]).sign().sum(-1)
        return torch.lerp(_standardized(ranks), _standardized(values), self.config.peak_weight)


def _pooling(passage_mask: torch.Tensor) -> torch.Tensor:
    """Return episodes × passages × segments."""
    weights = [torch.from_numpy(pooling_weights(count)).T for count in passage_mask.sum(1).tolist()]
    return nn.utils.rnn.pad_sequence(weights, batch_first=True)


def _blurred(values: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    kernel = torch.exp(-((torch.arange(-5, 6) / _TERM_BLUR_PASSAGES) ** 2) / 2).to(values)[None, None]
    return functional.conv1d(values * mask, kernel, padding=5) / functional.conv1d(mask, kernel, padding=5).clamp(
        min=1e-6
    )


def _centred(values: torch.Tensor) -> torch.Tensor:
    return values - values.mean(-1, keepdim=True)


def _standardized(values: torch.Tensor) -> torch.Tensor:
    return _centred(values) / (values.std(-1, keepdim=True) + 1e-6)


CompactForSegmentHighlight.register_for_auto_class("AutoModel")
