"""The passage model: one small encoder that says, word by word, what a clip's editor would want to know."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from transformers import BertConfig, BertModel, PreTrainedModel
from transformers.utils import ModelOutput

from .checkpoints import WholeCheckpointMixin
from .configuration_passage import HEADS, PassageConfig
from .pick_features import pick_features
from .processing_passage import framed, term_ids, tokenize_words

IGNORED = -1
"""The label of a token that a head does not learn from."""

_WINDOWS_AT_ONCE = 8
_SURELY_TALK, _MAYBE_ADVERT = 0.8, 0.1
# A sentence's own log odds of being an advert have this share in its words', which may exceed them by only so much.
_ALONE_SHARE, _MAX_ABOVE_ALONE = 0.3, 2.0
_SENTENCE_END_THRESHOLD = 0.4
_TALK, _ADVERT = HEADS["section"].index("talk"), HEADS["section"].index("advert")


@dataclass
class PassageOutput(ModelOutput):
    """`logits` is windows × tokens × the logits of all `HEADS`, in order. `loss` is there when labels were given."""

    loss: torch.Tensor | None = None
    logits: torch.Tensor | None = None


@dataclass(frozen=True)
class WordPredictions:
    """What the passage model says of a transcript. Each field has one row for each word."""

    marks: np.ndarray
    """Words × 4: the probability that the word is followed by no mark, a comma, a full stop or a question mark."""
    cases: np.ndarray
    """Words × 3: the probability that, within a sentence, it is in lower case, capitalized or in capitals."""
    advert: np.ndarray
    """The probability that it is part of an advert."""
    housekeeping: np.ndarray
    """The probability that it is part of a greeting, an introduction, thanks, credits or the like."""
    opening: np.ndarray
    """If it starts a sentence: how well a clip would begin there, from 0 to 1."""
    closing: np.ndarray
    """If it ends a sentence: how well a clip would end there, from 0 to 1."""
    postable: np.ndarray
    """How surely it lies in a passage that is worth posting, from 0 to 1."""
    pick: np.ndarray
    """The log of how many times likelier an editor is to pick it than a typical word of the same episode."""
    states: np.ndarray
    """Words × width: the encoder's last hidden state, for another model to read."""


class PassageModel(WholeCheckpointMixin, PreTrainedModel):
    """Finds what editors would pick, what is not the show, and where sentences and thoughts start and end.

    A BERT encoder with a linear head for each of `HEADS` reads words without case or punctuation. For editors' picks,
    a linear model weighs its opinion beside the words themselves and what the episode is about.

    Example:
        >>> model = PassageModel.from_pretrained(rhapsody_model.PASSAGE_MODEL)
        >>> tokenizer = transformers.AutoTokenizer.from_pretrained(rhapsody_model.PASSAGE_MODEL)
        >>> model.predict("this episode is brought to you by acme".split(), tokenizer).advert
    """

    config_class = PassageConfig
    base_model_prefix = "encoder"
    _supports_sdpa = True
    accepts_loss_kwargs = False

    term_weights: torch.Tensor
    log_word_rates: torch.Tensor
    pick_weights: torch.Tensor

    def __init__(self, config: PassageConfig) -> None:
        super().__init__(config)
        self.encoder = BertModel(BertConfig(**(config.encoder or {})), add_pooling_layer=False)
        self.heads = nn.Linear(self.encoder.config.hidden_size, sum(map(len, HEADS.values())))
        # These three are counted or solved for, and not trained by gradient descent.
        self.register_buffer("term_weights", torch.zeros(config.term_buckets))
        self.register_buffer("log_word_rates", torch.zeros(config.term_buckets))
        self.register_buffer("pick_weights", torch.zeros(len(config.pick_features)))
        self.post_init()

    def forward(
        self, input_ids: torch.Tensor, attention_mask: torch.Tensor | None = None, labels: torch.Tensor | None = None
    ) -> PassageOutput:
        """Read windows of tokens.

        Args:
            input_ids: Windows × tokens.
            attention_mask: Windows × tokens, and 0 at padding.
            labels: Windows × tokens × the logits of all `HEADS`, or `IGNORED`. For a head with one logit it is a
                value from 0 to 1. For one with several, it is 1 at each class that the token may belong to.
        """
        logits = self.heads(self.encoder(input_ids, attention_mask).last_hidden_state).float()
        if labels is None:
            return PassageOutput(logits=logits)
        weights, targets = self.config.loss_weights or {}, by_head(labels)
        losses = [weights.get(head, 1.0) * _loss(values, targets[head]) for head, values in by_head(logits).items()]
        return PassageOutput(loss=torch.stack(losses).sum(), logits=logits)

    @torch.inference_mode()
    def read_words(self, words: Sequence[str], tokenizer: Any) -> tuple[dict[str, torch.Tensor], torch.Tensor]:
        """Run the encoder over a transcript of any length. Return each head's words × logits, and words × width."""
        ids, word_starts = tokenize_words(words, tokenizer)
        states = self._read_at(word_starts, ids, self._window_starts(len(ids), 0), tokenizer)
        logits = self._logits(states)
        # A window that holds part of an advert takes all of its words for the advert, the talk beside it too.
        # So what may not be talk is read again, in windows that are cut elsewhere, and then sentence by sentence.
        sections = logits["section"]
        is_doubtful = (sections.softmax(1)[:, _TALK] < _SURELY_TALK).numpy()
        if is_doubtful.any():
            shifted = self._window_starts(len(ids), self._stride // 2)
            again = self._logits(self._read_at(word_starts[is_doubtful], ids, shifted, tokenizer))["section"]
            sections[is_doubtful] = (sections[is_doubtful] + again) / 2
            sections[:, _ADVERT] += self._advert_corrections(logits, ids, word_starts, tokenizer)
        return logits, states

    def _logits(self, states: torch.Tensor) -> dict[str, torch.Tensor]:
        return by_head(self.heads(states).float().cpu())

    def _advert_corrections(
        self, logits: dict[str, torch.Tensor], ids: np.ndarray, word_starts: np.ndarray, tokenizer: Any
    ) -> torch.Tensor:
        """Return what to add to each word's `advert` logit, for how its sentence sounds by itself."""
        ends_sentence = logits["mark"].softmax(1)[:-1, 2:].sum(1) > _SENTENCE_END_THRESHOLD
        bounds = [0, *(np.flatnonzero(ends_sentence.numpy()) + 1).tolist(), len(word_starts)]
        in_context, token_bounds = _advert_log_odds(logits["section"]), np.append(word_starts, len(ids))
        sentences = [(a, b) for a, b in pairwise(bounds) if in_context[a:b].max().sigmoid() > _MAYBE_ADVERT]
        # In order of length, batches need less padding.
        sentences.sort(key=lambda words: token_bounds[words[1]] - token_bounds[words[0]])
        pieces = [ids[token_bounds[first] : token_bounds[stop]][: self._room] for first, stop in sentences]
        corrections = torch.zeros(len(word_starts))
        for (first, stop), read in zip(sentences, self._read(pieces, tokenizer), strict=True):
            alone, own = _advert_log_odds(self._logits(read)["section"]).mean(), in_context[first:stop]
            corrections[first:stop] = torch.minimum(own.lerp(alone, _ALONE_SHARE), alone + _MAX_ABOVE_ALONE) - own
        return corrections

    @property
    def _room(self) -> int:
        """How many of a transcript's tokens fit in a window."""
        return self.config.window_tokens - 2

    @property
    def _stride(self) -> int:
        return self._room - 2 * self.config.margin_tokens

    def _window_starts(self, token_count: int, shift: int) -> np.ndarray:
        last = max(token_count - self._room, 0)
        return np.unique([0, *range(shift, last, self._stride), last])

    def _read_at(self, places: np.ndarray, ids: np.ndarray, firsts: np.ndarray, tokenizer: Any) -> torch.Tensor:
        """Return places × width, each from the last of these windows that has a margin of context before it."""
        windows = (firsts.searchsorted(places - self.config.margin_tokens, "right") - 1).clip(min=0)
        needed, cuts = np.unique(firsts[windows], return_index=True)
        read = self._read([ids[first : first + self._room] for first in needed], tokenizer)
        offsets = np.split(places - firsts[windows], cuts[1:])
        return torch.cat([states[within] for states, within in zip(read, offsets, strict=True)])

    def _read(self, pieces: Sequence[np.ndarray], tokenizer: Any) -> Iterator[torch.Tensor]:
        """Yield tokens × width for each piece of a transcript. Each must fit in a window."""
        for at in range(0, len(pieces), _WINDOWS_AT_ONCE):
            batch = pieces[at : at + _WINDOWS_AT_ONCE]
            width = max(map(len, batch)) + 2
            ids = torch.from_numpy(np.stack([framed(piece, tokenizer, width) for piece in batch])).to(self.device)
            states = self.encoder(ids, ids != tokenizer.pad_token_id).last_hidden_state
            yield from (values[1 : len(piece) + 1] for piece, values in zip(batch, states, strict=True))

    def pick_features(self, words: Sequence[str], pick_logits: np.ndarray) -> np.ndarray:
        """Return words × `config.pick_features` for a whole episode."""
        terms = term_ids(words, self.config.term_buckets)
        features = pick_features(pick_logits, terms, _array(self.term_weights), _array(self.log_word_rates))
        return np.column_stack([features[name] for name in self.config.pick_features])

    def predict(self, words: Sequence[str], tokenizer: Any) -> WordPredictions:
        """Predict everything for the words of one episode, with or without their punctuation. Give at least one."""
        logits, states = self.read_words(words, tokenizer)
        sections = dict(zip(HEADS["section"], _array(logits["section"].softmax(1)).T, strict=True))
        return WordPredictions(
            marks=_array(logits["mark"].softmax(1)),
            cases=_array(logits["case"].softmax(1)),
            advert=sections["advert"],
            housekeeping=sections["housekeeping"],
            opening=_array(logits["opening"][:, 0].sigmoid()),
            closing=_array(logits["closing"][:, 0].sigmoid()),
            postable=_array(logits["postable"][:, 0].sigmoid()),
            pick=self.pick_features(words, _array(logits["pick"][:, 0])) @ _array(self.pick_weights),
            states=_array(states),
        )


def by_head(values: torch.Tensor) -> dict[str, torch.Tensor]:
    """Split logits or labels along their last axis, and name each part by its head."""
    return dict(zip(HEADS, values.split([len(names) for names in HEADS.values()], -1), strict=True))


def _advert_log_odds(sections: torch.Tensor) -> torch.Tensor:
    return sections.softmax(1)[:, _ADVERT].logit(1e-4)


def _loss(logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    labelled = labels[..., 0] != IGNORED
    logits, labels = logits[labelled], labels[labelled]
    if logits.shape[-1] == 1:
        losses = functional.binary_cross_entropy_with_logits(logits, labels, reduction="none")
    else:  # the probability of all the classes that the label allows
        losses = logits.logsumexp(-1) - logits.masked_fill(labels == 0, -torch.inf).logsumexp(-1)
    return losses.sum() / max(len(losses), 1)


def _array(tensor: torch.Tensor) -> np.ndarray:
    return tensor.float().cpu().numpy()


PassageModel.register_for_auto_class("AutoModel")
