"""The windows of words that the passage model's encoder is trained on."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from label_passages import LABELS, read_labels
from torch.utils.data import Dataset

from rhapsody_model.models.configuration_passage import HEADS
from rhapsody_model.models.modeling_passage import IGNORED
from rhapsody_model.models.processing_passage import framed, tokenize_words

from corpora import Document
from passage_targets import (
    Targets,
    has_validation_picks,
    is_validation,
    mask_of,
    passage_targets,
    punctuation_targets,
    section_targets,
)

Purpose = Literal["picks", "unpicked", "labelled_passages", "adverts", "recurring", "plain_talk"]

_USUAL_TOKENS_IN_A_WORD = 1.2
# Picks lean early. A negative from about the same place leaves the model only the words to go by.
_SAME_PLACE_SHARE = 0.1


class Window(NamedTuple):
    """Where a window lies, and why it is there. `label` is its line of passage_labels.jsonl, if it has one."""

    document: Document
    middle_word: int
    purpose: Purpose
    label: dict[str, Any] | None = None


def unpicked_word(document: Document, near: int, chance: np.random.Generator) -> int:
    """Return a word from about the same place in the episode as `near`."""
    count = len(document.words)
    word = abs(round(chance.normal(near, _SAME_PLACE_SHARE * count)))
    return max(0, min(word, 2 * (count - 1) - word))


class Windows(Dataset[dict[str, np.ndarray]]):
    """Windows drawn once, from a seed, so that a resumed run sees the same.

    Args:
        documents: What to draw from.
        recurring: From `passage_targets.recurrences`.
        counts: How many windows to draw for each purpose.
        tokenizer: The encoder's.
        window_tokens: The length of each window.
        word_dropout: The share of tokens that are masked, so that no window is learnt by heart.
    """

    def __init__(
        self,
        documents: Sequence[Document],
        recurring: Mapping[str, np.ndarray],
        counts: Mapping[Purpose, int],
        tokenizer: Any,
        window_tokens: int,
        word_dropout: float = 0.0,
    ) -> None:
        self._documents, self._tokenizer = documents, tokenizer
        self._window_tokens, self._word_dropout = window_tokens, word_dropout
        self._window_words = int((window_tokens - 2) / _USUAL_TOKENS_IN_A_WORD)
        self._chance = np.random.default_rng(0)
        self._recurring = recurring
        self._sections = {each.key: section_targets(each, recurring[each.key]) for each in documents}
        self._windows = [window for purpose, count in counts.items() for window in self._drawn(purpose, count)]

    def __len__(self) -> int:
        return len(self._windows)

    def __getitem__(self, at: int) -> dict[str, np.ndarray]:
        window, room = self._windows[at], self._window_tokens - 2
        words = window.document.words
        first = max(0, min(window.middle_word - self._window_words // 2, len(words) - self._window_words))
        span = slice(first, first + room)
        ids, word_starts = tokenize_words(words[span], self._tokenizer)
        ids, word_starts = ids[:room], word_starts[word_starts < room]
        ids[np.random.default_rng(at).random(len(ids)) < self._word_dropout] = self._tokenizer.mask_token_id

        targets, columns = self._targets(window, span), []
        for head, names in HEADS.items():
            columns.append(np.full((self._window_tokens, len(names)), IGNORED, np.float32))
            if head in targets:
                columns[-1][word_starts + 1] = targets[head][: len(word_starts)]
        input_ids = framed(ids, self._tokenizer, self._window_tokens)
        attention_mask = (input_ids != self._tokenizer.pad_token_id).astype(np.int64)
        return {"input_ids": input_ids, "attention_mask": attention_mask, "labels": np.hstack(columns)}

    def _targets(self, window: Window, span: slice) -> Targets:
        document = window.document
        targets = {"section": self._sections[document.key]}
        if window.label:
            targets |= passage_targets(window.label, len(document.words))
        if window.purpose in ("picks", "unpicked"):
            targets["pick"] = mask_of(document.picks, len(document.words))[:, None]
        targets = {head: values[span] for head, values in targets.items()}
        words = document.words[span]
        # A recognizer now and then leaves a stretch of a punctuated transcript bare.
        if document.punctuated and any(word.endswith((".", "?")) for word in words):
            targets |= punctuation_targets(words)
        return targets

    def _drawn(self, purpose: Purpose, count: int) -> Iterator[Window]:
        """Draw from the places that suit a purpose, as evenly by their weights as `count` allows."""
        places, weights = zip(*self._places(purpose), strict=True)
        edges = np.cumsum(weights) / np.sum(weights)
        for at in edges.searchsorted((np.arange(count) + 0.5) / count):
            place = places[at]
            word = place.middle_word + self._chance.integers(-self._window_words // 3, self._window_words // 3)
            if purpose == "unpicked":
                word = unpicked_word(place.document, word, self._chance)
            yield place._replace(middle_word=int(word))

    def _places(self, purpose: Purpose) -> Iterator[tuple[Window, float]]:
        step, labels = self._window_words // 2, read_labels(LABELS)
        for document in self._documents:
            words = range(step, len(document.words), step)
            if purpose in ("picks", "unpicked") and has_validation_picks(document) == is_validation(document):
                yield from ((Window(document, (first + stop) // 2, purpose), 1) for first, stop in document.picks)
            elif purpose == "labelled_passages":
                for label in labels.get(document.key, ()):
                    within = range(label["bounds"][0] + step * 2 // 3, label["bounds"][-1] - step // 2, step)
                    yield from ((Window(document, word, purpose, label), 1) for word in within)
            elif purpose == "adverts" and document.adverts:
                # One show reads the same few adverts hundreds of times.
                weight = 0.25 if document.source == "chapters" else 1
                is_advert = mask_of(document.adverts, len(document.words))
                near = (word for word in words if is_advert[word - step : word + step].any())
                yield from ((Window(document, word, purpose), weight) for word in near)
            elif purpose == "recurring":
                # An advert that was read a hundred times is no more worth learning than one that was read five.
                said = self._recurring[document.key]
                yield from ((Window(document, word, purpose), 1 / said[word]) for word in words if said[word])
            elif purpose == "plain_talk" and document.source != "editors":
                weight = 1 if document.adverts is not None else 0.1
                yield from ((Window(document, word, purpose), weight) for word in words[::2])
