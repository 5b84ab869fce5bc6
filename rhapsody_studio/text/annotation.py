"""An episode with what the passage model says of it. Clips, trailers and summaries all start from this."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cache as remembered
from functools import cached_property
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import numpy as np

from rhapsody_dataset import Episode, Sentence
from rhapsody_dataset.sentences import split_sentences, word_bounds
from rhapsody_dataset.utils import cache
from rhapsody_studio.text.punctuation import restore_punctuation
from rhapsody_studio.text.skipped import SkipKind, Skipped, find_skipped
from rhapsody_studio.text.thoughts import Thoughts
from rhapsody_studio.text.vectors import running_sums

if TYPE_CHECKING:
    from rhapsody_model.models.modeling_passage import WordPredictions


@dataclass(frozen=True, eq=False)
class AnnotatedEpisode:
    """A punctuated episode, and the passage model's predictions for each of its words."""

    episode: Episode
    predictions: "WordPredictions"
    """Its `states` are as the sentence network narrows them."""
    skip_phrases: Mapping[SkipKind, Sequence[str]] = field(default_factory=dict)
    """The show's own phrases, by the kind of part that each one marks."""
    restored: Set[int] = frozenset()
    """The indices of the words that were given punctuation or capitals."""

    @cached_property
    def sentences(self) -> list[Sentence]:
        """All of the episode's, in order."""
        return split_sentences(self.episode.words)

    @cached_property
    def word_bounds(self) -> np.ndarray:
        """(sentences + 1,): the index of each sentence's first word, and then the number of words."""
        return np.array(word_bounds(self.sentences))

    @cached_property
    def thoughts(self) -> Thoughts:
        """What the sentence network says of each sentence."""
        words = self.episode.words
        turns = {at for at in range(1, len(words)) if words[at].speaker != words[at - 1].speaker}
        return Thoughts([word.text for word in words], self.word_bounds, self.predictions, self.restored, turns)

    @cached_property
    def skipped(self) -> list[Skipped]:
        """The parts that are not the show, in order. They hold whole sentences, and do not overlap."""
        return find_skipped(self.episode, self.sentences, self.thoughts, self.skip_phrases)

    def picks(self, sentences: Sequence[Sentence]) -> np.ndarray:
        """Return (sentences,): the mean `pick` of what is said during each, which may be worded otherwise."""
        middles, sums = self._middles_and_pick_sums
        firsts = middles.searchsorted([sentence.start for sentence in sentences])
        stops = middles.searchsorted([sentence.end for sentence in sentences], "right")
        return (sums[stops] - sums[firsts]) / np.maximum(stops - firsts, 1)

    @cached_property
    def _middles_and_pick_sums(self) -> tuple[np.ndarray, np.ndarray]:
        middles = np.maximum.accumulate([(word.start + word.end) / 2 for word in self.episode.words])
        return middles, running_sums(self.predictions.pick.astype(float))

    def is_skipped(self, *kinds: SkipKind) -> np.ndarray:
        """Return (sentences,), true of each that lies in a skipped part of these kinds, or else of any kind."""
        middles = np.array([(sentence.start + sentence.end) / 2 for sentence in self.sentences])
        is_skipped = np.zeros(len(middles), bool)
        for part in self.skipped:
            if not kinds or part.kind in kinds:
                is_skipped |= (part.start <= middles) & (middles <= part.end)
        return is_skipped


def annotate(episode: Episode, skip_phrases: Mapping[SkipKind, Sequence[str]] | None = None) -> AnnotatedEpisode:
    """Run the passage model over an episode, and restore punctuation and case wherever its words have none."""
    annotated = punctuated(episode, _predictions([word.text for word in episode.words]))
    return replace(annotated, skip_phrases=skip_phrases or {})


def punctuated(episode: Episode, predictions: "WordPredictions") -> AnnotatedEpisode:
    """Restore an episode's punctuation by predictions that are already made, and put the two together."""
    words = restore_punctuation(episode.words, predictions.marks, predictions.cases)
    restored = {at for at, (word, heard) in enumerate(zip(words, episode.words, strict=True)) if word != heard}
    return AnnotatedEpisode(replace(episode, words=words), predictions, restored=restored)


def _predictions(words: list[str]) -> "WordPredictions":
    """They are cached, since another topic, a summary or a trailer of the same words needs them again."""
    import torch

    from rhapsody_model.loading import PASSAGE_MODEL
    from rhapsody_model.models.modeling_passage import WordPredictions
    from rhapsody_studio.text.sentence_network import WEIGHTS, shipped_network

    def predict() -> dict[str, np.ndarray]:
        model, tokenizer = _passage_model()
        # It was trained in bfloat16, which is over twice as fast where the processor has it, and far slower elsewhere.
        with torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported()):
            predictions = model.predict(words, tokenizer)
        return vars(predictions) | {"states": shipped_network().narrowed(predictions.states)}

    models = cache.model_state(PASSAGE_MODEL), cache.content_hash(WEIGHTS), version("rhapsody-podcasts")
    entry = cache.cache_path("passages", *models, words)
    return WordPredictions(**cache.cached_arrays(entry, predict))


@remembered
def _passage_model() -> tuple[Any, Any]:
    from rhapsody_model.loading import load_passage_model

    return load_passage_model()
