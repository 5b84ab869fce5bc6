"""The default model. It scores passages of fixed length and pools them into the 100 segments.

Two kinds of expert learn apart and are then added. Small convolutional networks read each passage's embedding and
cues among its neighbours; a linear model reads its words. Trained as one sum, the linear model would memorize the
training graphs and leave the networks nothing to learn.

A conversation and a lecture are not replayed alike, so the networks are also told an episode's kind: its place, from
-1 to 1, on the axis along which the training episodes differ most. One number is too little to memorize an episode by.
"""

import torch
from torch import nn
from torch.nn import functional
from transformers import PreTrainedModel
from transformers import initialization as init

from .checkpoints import WholeCheckpointMixin
from .configuration_compact import CompactHighlightConfig
from .cues import PACE_CUES, TOPIC_CUES, WORD_CUES
from .outputs import SegmentHighlightOutput
from .passages import SEGMENTS, pooling_weights
from .places import CHAPTER_CUES, CHAPTER_MARKS, PLACES

# Turns the sum of two experts' standard scores into a logit whose sigmoid is near the segment's expected percentile.
_LOGIT_SCALE = 1.1
_TERM_BLUR_PASSAGES = 1.7
# Adam moves every weight at one pace. These few must travel further than the rest.
_KIND_GAIN, _OFFSET_GAIN, _JUMP_GAIN = 20.0, 1.5, 3.0


class CompactForSegmentHighlight(WholeCheckpointMixin, PreTrainedModel):
    config_class = CompactHighlightConfig
    main_input_name = "embeddings"

    def __init__(self, config: CompactHighlightConfig) -> None:
        super().__init__(config)
        width = config.members * config.hidden_size
        self.read_embeddings = nn.Linear(config.embedding_size, width)
        self.read_cues = nn.Linear(WORD_CUES + TOPIC_CUES + PACE_CUES + PLACES + CHAPTER_CUES, width)
        self.kind_centre = nn.Buffer(torch.empty(config.embedding_size))
        self.kind_axis = nn.Buffer(torch.empty(config.embedding_size))
        self.kind_weights = nn.Parameter(torch.empty(width))
        self.context = nn.ModuleList(
            nn.Conv1d(width, width, 3, padding=dilation, dilation=dilation, groups=config.members)
            for dilation in config.dilations
        )
        self.head = nn.Conv1d(width, config.members, 1, groups=config.members, bias=False)
        # Listeners' habits: a row for every episode, and one that is scaled by its kind.
        self.segment_offsets = nn.Parameter(torch.empty(2, SEGMENTS))
        self.tenth_offsets = nn.Parameter(torch.empty(2, 1))
        self.chapter_weights = nn.Parameter(torch.empty(CHAPTER_MARKS))
        self.term_weights = nn.Parameter(torch.empty(config.term_buckets))
        # Used in training alone, so that words are not credited with what is only their usual place in an episode.
        self.term_places = nn.Linear(PLACES + CHAPTER_CUES, 1, bias=False)
        self.post_init()

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, nn.Linear | nn.Conv1d):
            init.kaiming_uniform_(module.weight, a=5**0.5)
            if module.bias is not None:
                init.zeros_(module.bias)
        elif module is self:
            for values in (*self.parameters(recurse=False), *self.buffers(recurse=False)):
                init.zeros_(values)

    @torch.no_grad()
    def find_kinds(self, manners: torch.Tensor) -> None:
        """Set the axis of kinds from the training episodes' `manner`, before the first step."""
        self.kind_centre.copy_(manners.mean(0))
        self.kind_axis.copy_(torch.linalg.svd(manners - manners.mean(0), full_matrices=False).Vh[0])

    def forward(
        self,
        embeddings: torch.Tensor,
        manner: torch.Tensor,
        word_cues: torch.Tensor,
        topic_cues: torch.Tensor,
        pace_cues: torch.Tensor,
        places: torch.Tensor,
        chapter_cues: torch.Tensor,
        chapter_marks: torch.Tensor,
        term_ids: torch.Tensor,
        term_values: torch.Tensor,
        passage_mask: torch.Tensor,
        graphs: torch.Tensor | None = None,
        graph_bins: torch.Tensor | None = None,
        labels: torch.Tensor | None = None,
    ) -> SegmentHighlightOutput:
        """Score the processor's output. Raw replay `graphs` reach the loss alone; `labels` are unused.

        For a piece cut from a longer episode, `graph_bins` says which of that one's segments each segment lies in.
        """
        mask = passage_mask[:, None].to(self.dtype)
        pooling = _pooling(passage_mask).to(mask)
        if self.training:
            shown = torch.rand(len(mask), 1, 1, device=mask.device) >= self.config.chapter_dropout
            chapter_cues, chapter_marks = chapter_cues * shown, chapter_marks * shown
        places = torch.cat([places, chapter_cues], -1).to(mask)
        cues = torch.cat([word_cues, topic_cues, pace_cues], -1).to(mask)
        kind = torch.tanh((manner.to(mask) - self.kind_centre) @ self.kind_axis * self.config.kind_scale)[:, None, None]
        habits = self._habits(kind)
        if graph_bins is not None:  # a piece's edges are not where its listeners began and ended
            habits = habits * graph_bins.diff().eq(1).all(1)[:, None, None]
        jumps = _JUMP_GAIN * (chapter_marks.to(mask) @ self.chapter_weights)[:, None]
        networks = _centred(self._networks(embeddings.to(mask), cues, places, kind, mask) @ pooling + habits + jumps)
        terms = (self.term_weights[term_ids.long()] * term_values.to(mask)).sum(-1)[:, None]
        terms = _centred(_blurred(terms, mask) @ pooling)
        loss = None
        if graphs is not None:
            usual = _centred(self.term_places(places).mT @ pooling)
            loss = self._loss(networks, graphs, graph_bins) + self._loss(terms + usual, graphs, graph_bins)
        return SegmentHighlightOutput(loss=loss, logits=_LOGIT_SCALE * (networks.mean(1) + terms[:, 0]))

    def _networks(
        self, embeddings: torch.Tensor, cues: torch.Tensor, places: torch.Tensor, kind: torch.Tensor, mask: torch.Tensor
    ) -> torch.Tensor:
        """Return episodes × members × passages."""

        def dropped(values: torch.Tensor, rate: float) -> torch.Tensor:
            return functional.dropout(values, rate, self.training)

        config = self.config
        hidden = self.read_embeddings(dropped(embeddings * config.embedding_scale, config.embedding_dropout))
        hidden = hidden + self.read_cues(torch.cat([dropped(cues, config.dropout / 2), places], -1))
        hidden = (hidden + _KIND_GAIN * kind * self.kind_weights).mT
        for layer in self.context:
            hidden = hidden + layer(dropped(functional.gelu(hidden), config.dropout) * mask)
        return self.head(dropped(hidden, config.dropout))

    def _habits(self, kind: torch.Tensor) -> torch.Tensor:
        """What a segment gets for its number alone. A player's number keys jump to each tenth."""
        tenths = torch.arange(SEGMENTS, device=kind.device) % 10 == 9
        always, by_kind = _OFFSET_GAIN * self.segment_offsets + _JUMP_GAIN * self.tenth_offsets * tenths
        return always + kind * by_kind

    def _loss(self, scores: torch.Tensor, graphs: torch.Tensor, bins: torch.Tensor | None) -> torch.Tensor:
        """Regress on a mix of a graph's ranks, which suit the whole curve, and its values, which stress its peaks."""
        values = torch.cat([graphs[:, 1:2], graphs[:, 1:]], 1).to(scores)
        ranks = (values[:, :, None] - values[:, None, :]).sign().sum(-1)
        target = torch.lerp(_standardized(ranks), _standardized(values), self.config.peak_weight)
        if bins is not None:
            scores = scores @ functional.normalize((bins[:, :, None] == bins[:, None]).to(scores), p=1, dim=1)
        # A graph that lies mostly on its floor says little.
        told = (values > values.amin(1, keepdim=True)).to(scores).mean(1)
        return ((scores - target[:, None]).square().mean((1, 2)) * told).mean()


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
