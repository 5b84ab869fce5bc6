"""What each head of the passage model should say of each word of a document, where that is known."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from rhapsody_model.models.configuration_passage import HEADS
from rhapsody_model.models.modeling_passage import IGNORED
from rhapsody_model.models.pick_features import moving_average
from rhapsody_model.models.processing_passage import word_hashes

from corpora import Document, WordRange

Targets = dict[str, np.ndarray]
"""For some of the heads, words × that head's logits, as `PassageModel.forward` takes its labels."""

# These shows have too few picks to learn much from, so all their picks serve to validate on shows that are new.
_VALIDATION_SHOWS = ("Zeteo", "HasanAbi", "Pod Save America")
_VALIDATION_ONE_IN = 8

_PHRASE_WORDS = 10
_MIN_RECURRENCES = 4
# Near either end of an episode, and near text that recurs, unlabelled words may well be housekeeping or an advert.
_EDGE_WORDS = 500
_NEAR_RECURRING_WORDS = 300

_LAST_MARK = re.compile(r"""([.?!,;:]?)["”’')\]]*$""")
_MARK_CLASSES = {
    "": "none",
    ",": "comma",
    ";": "comma",
    ":": "comma",
    ".": "full_stop",
    "!": "full_stop",
    "?": "question_mark",
}
_ABBREVIATION = re.compile(r"(?:mrs?|ms|dr|st|vs|(?:\w\.)+\w)\.|.*\.\.\.", re.IGNORECASE)


def is_validation(document: Document) -> bool:
    """Whether the encoder learns nothing from this document, which serves to choose settings."""
    episode = document.id.rpartition("-")[0] if document.source == "chapters" else document.id
    return hashlib.sha256(episode.encode()).digest()[0] % _VALIDATION_ONE_IN == 0


def has_validation_picks(document: Document) -> bool:
    """Whether the document has picks that neither the encoder nor the linear model of words learns from."""
    return bool(document.picks) and (is_validation(document) or document.show in _VALIDATION_SHOWS)


def recurrences(documents: Sequence[Document]) -> dict[str, np.ndarray]:
    """Return, by document key, in how many of its show's documents the phrase around each word is said; or 0 if few.

    What a show says word for word in many episodes is an advert or housekeeping.
    """
    shows = defaultdict(list)
    for document in documents:
        shows[document.source, document.show].append(document)
    found = {}
    for held in shows.values():
        phrases = [_phrase_hashes(document.words) for document in held]
        known, counts = np.unique(np.concatenate([np.unique(hashes) for hashes in phrases]), return_counts=True)
        for document, hashes in zip(held, phrases, strict=True):
            said = counts[known.searchsorted(hashes)]
            said[said < _MIN_RECURRENCES] = 0
            # A lone stock phrase, or a quotation, is still the show.
            found[document.key] = said * (moving_average(said > 0, 4 * _PHRASE_WORDS) > 0.4)
    return found


def _phrase_hashes(words: Sequence[str]) -> np.ndarray:
    hashes, phrases = word_hashes(words), np.zeros(len(words), np.uint64)
    for shift in range(-_PHRASE_WORDS // 2, _PHRASE_WORDS // 2):
        phrases = phrases * np.uint64(1_000_003) + np.roll(hashes, shift)
    return phrases


def punctuation_targets(words: Sequence[str]) -> Targets:
    """Return the `mark` and `case` of punctuated words. A sentence's first word, with its capital, has no `case`."""
    marks, cases = _ignored(len(words), "mark"), _ignored(len(words), "case")
    opens_sentence = True
    for at, word in enumerate(words):
        mark = _MARK_CLASSES[match[1] if (match := _LAST_MARK.search(word)) else ""]
        if not _ABBREVIATION.fullmatch(word):
            marks[at] = _allowing("mark", mark)
        letters = "".join(filter(str.isalpha, word))
        if letters and not opens_sentence:
            is_upper = len(letters) > 1 and letters.isupper()
            cases[at] = _allowing("case", "upper" if is_upper else "capitalized" if letters[0].isupper() else "lower")
        opens_sentence = mark in ("full_stop", "question_mark")
    return {"mark": marks, "case": cases}


def section_targets(document: Document, recurring: np.ndarray) -> np.ndarray:
    """Return the `section` of each word, from the source's own labels or else from `recurrences`."""
    targets = _ignored(len(document.words), "section")
    if document.adverts is not None:
        targets[:] = _allowing("section", "talk")
        targets[:_EDGE_WORDS] = targets[-_EDGE_WORDS:] = _allowing("section", "talk", "housekeeping")
        targets[mask_of(document.housekeeping, len(targets))] = _allowing("section", "housekeeping")
        targets[mask_of(document.adverts, len(targets))] = _allowing("section", "advert")
        return targets
    if document.source != "episodes":  # several of those shows make up each advert afresh
        is_plain = moving_average(recurring, 2 * _NEAR_RECURRING_WORDS) == 0
        if document.source != "chapters":
            is_plain[:_EDGE_WORDS] = is_plain[-_EDGE_WORDS:] = False
        targets[is_plain] = _allowing("section", "talk")
    targets[recurring > 0] = _allowing("section", "advert", "housekeeping")
    return targets


def passage_targets(label: dict[str, Any], word_count: int) -> Targets:
    """Return what one line of passage_labels.jsonl says of its document's words."""
    targets = {head: _ignored(word_count, head) for head in ("section", "opening", "closing", "postable")}
    bounds = np.array(label["bounds"])
    passage = slice(bounds[0], bounds[-1])
    targets["section"][passage] = _allowing("section", "talk")
    targets["section"][mask_of(label["house"], word_count)] = _allowing("section", "housekeeping")
    targets["section"][mask_of(label["advert"], word_count)] = _allowing("section", "advert")
    targets["opening"][bounds[:-1], 0] = label["open"]
    targets["closing"][bounds[1:-1] - 1, 0] = label["close"][:-1]  # the labeller could not see what follows the last
    targets["postable"][passage] = 0
    targets["postable"][mask_of(label["best"], word_count)] = label["grade"] / 2
    return targets


def mask_of(ranges: Sequence[WordRange], word_count: int) -> np.ndarray:
    """Return whether each word lies in one of the ranges."""
    mask = np.zeros(word_count, bool)
    for first, stop in ranges:
        mask[first:stop] = True
    return mask


def _ignored(word_count: int, head: str) -> np.ndarray:
    return np.full((word_count, len(HEADS[head])), IGNORED, np.float16)


def _allowing(head: str, *classes: str) -> list[bool]:
    return [name in classes for name in HEADS[head]]
