"""Train the sentence network: python training/fit_thoughts.py DATA DATASET

It learns from the passages of sentence_labels.jsonl, some with adverts spliced in, each as punctuated and as raw
captions. Run it after fit_passage.py and fit_sales_talk.py, whose outputs it reads.
"""

import argparse
import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from label_passages import SENTENCE_LABELS, read_labels
from sklearn.metrics import average_precision_score
from spliced_adverts import LabelledPassage, spliced_passages
from torch.nn import functional

from rhapsody_dataset.sentences import split_sentences, word_bounds
from rhapsody_dataset.utils.markdown import table
from rhapsody_dataset.utils.terminal import progress
from rhapsody_model.loading import load_passage_model
from rhapsody_model.models.modeling_passage import IGNORED, WordPredictions
from rhapsody_model.models.processing_passage import plain_word
from rhapsody_studio.text.annotation import punctuated
from rhapsody_studio.text.sentence_network import HEADS, WEIGHTS, SentenceNetwork
from rhapsody_studio.text.thoughts import SentenceInputs, Thoughts

from corpora import Document, evenly_timed, training_documents
from passage_targets import mask_of

_CONTEXT_WORDS = 50
_EPOCHS, _PASSAGES_IN_A_BATCH = 5, 16
_LEARNING_RATE, _WORDING_LEARNING_RATE, _WEIGHT_DECAY = 2e-3, 0.03, 0.3
_STATE_DROPOUT = 0.3
_LOSS_WEIGHTS = {"opening": 1.0, "closing": 1.0, "quotable": 1.0, "postable": 0.4, "advert": 0.5, "housekeeping": 0.5}
_VALIDATION_SHOW_ONE_IN = 4


class Example(NamedTuple):
    """A labelled passage with a little context. `targets` is sentences × `HEADS`, from 0 to 1 or `IGNORED`."""

    show: str
    is_raw: bool
    inputs: SentenceInputs
    targets: np.ndarray


def examples_of(labelled_passage: LabelledPassage, said: WordPredictions) -> Iterator[Example]:
    """Yield a passage as it was written, and with its punctuation restored."""
    passage, label, offset = labelled_passage
    labelled = np.array(label["bounds"]) - offset
    own = np.array(word_bounds(split_sentences(evenly_timed(passage).words)))
    bounds = np.unique([*own[own < labelled[0]], *labelled, *own[own > labelled[-1]]])
    raw = punctuated(evenly_timed(replace(passage, words=[plain_word(word) or word for word in passage.words])), said)
    for is_raw, thoughts in ((False, Thoughts(passage.words, bounds, said)), (True, raw.thoughts)):
        inputs = thoughts.inputs()
        inputs = inputs._replace(states=inputs.states.astype(np.float16))
        yield Example(passage.show, is_raw, inputs, targets_of(label, thoughts.bounds + offset))


def targets_of(label: dict[str, Any], bounds: np.ndarray) -> np.ndarray:
    """Return sentences × `HEADS`. The sentences may be cut elsewhere than the label's, and such a cut is a bad one."""
    labelled, firsts, stops = np.array(label["bounds"]), bounds[:-1], bounds[1:]
    opening, closing, quotable = np.zeros((3, bounds[-1] + 1))
    opening[labelled[:-1]], closing[labelled[1:]] = label["open"], label["close"]
    quotable[labelled[0] : labelled[-1]] = np.repeat(label["quote"], np.diff(labelled))

    def mean(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values[: bounds[-1]].astype(float), firsts) / (stops - firsts)

    by_head = {
        "opening": opening[firsts],
        "closing": np.where(stops < labelled[-1], closing[stops], IGNORED),  # the labeller could not see what follows
        "quotable": mean(quotable),
        "postable": mean(mask_of(label["best"], bounds[-1])) * label["grade"] / 2,
        "advert": mean(mask_of(label["advert"], bounds[-1])),
        "housekeeping": mean(mask_of(label["house"], bounds[-1])),
    }
    is_labelled = (labelled[0] <= firsts) & (stops <= labelled[-1])
    is_graded = by_head["quotable"] >= 0
    for head in ("opening", "closing", "quotable", "postable"):
        by_head[head] = np.where(is_graded, by_head[head], IGNORED)
    return np.where(is_labelled, [by_head[head] for head in HEADS], IGNORED).T.astype(np.float32)


def labelled_passages(documents: Sequence[Document]) -> Iterator[LabelledPassage]:
    """Yield each passage of sentence_labels.jsonl, with a little context."""
    labels = read_labels(SENTENCE_LABELS)
    for document in documents:
        for label in labels.get(document.key, ()):
            offset = max(0, label["bounds"][0] - _CONTEXT_WORDS)
            words = document.words[offset : label["bounds"][-1] + _CONTEXT_WORDS]
            yield LabelledPassage(replace(document, words=words), label, offset)


def read_examples(passages: Sequence[LabelledPassage]) -> list[Example]:
    """Run the passage model over each passage."""
    model, tokenizer = load_passage_model()
    return [
        example
        for passage in progress(passages, "Reading passages")
        for example in examples_of(passage, model.predict(passage.part.words, tokenizer))
    ]


def joined(examples: Sequence[Example]) -> tuple[SentenceInputs, np.ndarray]:
    """Return passages' inputs and targets end to end. Mostly, their unlabelled context keeps them apart."""
    states, features, *terms = zip(*(example.inputs for example in examples), strict=True)
    columns = {name: np.concatenate([each[name] for each in features]) for name in features[0]}
    inputs = SentenceInputs(np.concatenate(states), columns, *map(np.concatenate, terms))
    return inputs, np.concatenate([example.targets for example in examples])


def trained(examples: Sequence[Example]) -> SentenceNetwork:
    """Train a network. Its wording has a weight for each of many rare terms, which suits Adagrad."""
    torch.manual_seed(0)
    network = SentenceNetwork(examples[0].inputs.states.shape[-1], list(examples[0].inputs.features))
    dense = [weights for name, weights in network.named_parameters() if not name.startswith("wording")]
    optimizers = (
        torch.optim.AdamW(dense, _LEARNING_RATE, weight_decay=_WEIGHT_DECAY),
        torch.optim.Adagrad(network.wording.parameters(), _WORDING_LEARNING_RATE, initial_accumulator_value=1e-5),
    )
    batches = [batch for _ in range(_EPOCHS) for batch in torch.randperm(len(examples)).split(_PASSAGES_IN_A_BATCH)]
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizers[0], _LEARNING_RATE, len(batches), pct_start=0.1, anneal_strategy="linear"
    )
    loss_weights = torch.tensor([_LOSS_WEIGHTS[head] for head in HEADS])
    for batch in progress(batches, "Training"):
        inputs, known = joined([examples[at] for at in batch])
        states = functional.dropout(torch.from_numpy(inputs.states).float(), _STATE_DROPOUT)
        logits, targets = network(network.narrowing(states), inputs), torch.from_numpy(known)
        losses = functional.binary_cross_entropy_with_logits(logits, targets.clamp(min=0), reduction="none")
        network.zero_grad()
        ((losses * (targets != IGNORED)).mean(0) @ loss_weights).backward()
        for stepping in (*optimizers, schedule):
            stepping.step()
    return network.eval()


def precisions(network: SentenceNetwork, examples: Sequence[Example]) -> list[str]:
    """Return each head's average precision, and in brackets the passage model's own, where it has that head."""
    inputs, targets = joined(examples)
    logits, cells = network.logits(inputs._replace(states=network.narrowed(inputs.states))), []
    for head, grades in zip(HEADS, targets.T, strict=True):
        is_known = grades != IGNORED
        cells.append(f"{average_precision_score(grades[is_known] > 0.25, logits[head][is_known]):.3f}")
        if head in inputs.features:
            cells[-1] += f" ({average_precision_score(grades[is_known] > 0.25, inputs.features[head][is_known]):.3f})"
    return cells


def main() -> None:
    """Print how a network does on shows that it has not learnt from, and then train the one that ships on all."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("data", "dataset"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    passages = list(labelled_passages(training_documents(arguments.data, arguments.dataset)))
    real = read_examples(passages)
    examples, shows = real + read_examples(list(spliced_passages(passages))), {example.show for example in real}
    held_out = {show for show in shows if hashlib.sha256(show.encode()).digest()[0] % _VALIDATION_SHOW_ONE_IN == 0}
    network, rows = trained([example for example in examples if example.show not in held_out]), []
    for name, is_raw in (("Punctuated", False), ("Raw captions", True)):
        validation = [example for example in real if example.show in held_out and example.is_raw == is_raw]
        rows.append([name, str(len(validation)), *precisions(network, validation)])
    print(table([f"{len(held_out)} of {len(shows)} shows", "Passages", *HEADS], rows))
    trained(examples).save(WEIGHTS)


if __name__ == "__main__":
    main()
