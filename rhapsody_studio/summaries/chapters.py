"""Chapters, where the topic changes. A linear model scores each sentence as an opening."""

import logging
from bisect import bisect_left
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np

from rhapsody_dataset import Chapter
from rhapsody_studio.summaries.chapter_features import chapter_features
from rhapsody_studio.summaries.creators_chapters import creators_chapters
from rhapsody_studio.summaries.episode_text import WEIGHTS, EpisodeText
from rhapsody_studio.summaries.writing.passages import Passage
from rhapsody_studio.summaries.writing.terms import content_words
from rhapsody_studio.text.features import load_model

logger = logging.getLogger(__name__)

# YouTube's rules.
MIN_CHAPTERS, MIN_SECONDS = 3, 10
_USUAL_CHAPTER_S = 330.0
# Past this, chapters grow longer as well as more numerous.
_LONG_EPISODE_S = 7200
_PREFERRED_GAP_S = 100.0
_MOSTLY = 0.6
_FEW_WORDS = 150


class Section(NamedTuple):
    """A chapter before it is written."""

    start: float
    title: str
    """The creator's, or what a part that is not the show is called. Otherwise it is empty."""
    passage: Passage | None
    """Its talk, without what is skipped. None where there is next to none."""


def sections(text: EpisodeText) -> list[Section]:
    """Return the creator's chapters, or else those found. The first starts at 0. Too short an episode has none."""
    own = creators_chapters(text.episode)
    if own:
        starts = [*(chapter.start for chapter in own), text.episode.duration]
        if len(own) < MIN_CHAPTERS or min(np.diff(starts)) < MIN_SECONDS:
            rule = f"{MIN_CHAPTERS} or more, of {MIN_SECONDS} s each"
            logger.info(
                "%s: its own chapters are kept, but YouTube shows them only if there are %s.", text.episode.origin, rule
            )
        middles = [(sentence.start + sentence.end) / 2 for sentence in text.sentences]
        firsts = [bisect_left(middles, chapter.start) for chapter in own]
    else:
        firsts = first_sentences(text, opening_scores(text))
        own = [Chapter(float(np.floor(text.starts[first])) if first else 0.0, "") for first in firsts]
    bounds = pairwise([*firsts, len(text.sentences)])
    return [_section(text, chapter, first, stop) for chapter, (first, stop) in zip(own, bounds, strict=True)]


def talk_of(text: EpisodeText, first: int = 0, stop: int | None = None) -> Passage | None:
    """Return the sentences from `first` up to `stop` that are the show itself, if there are any."""
    kept = tuple(compress(text.sentences[first:stop], ~text.is_skipped[first:stop]))
    return Passage.of(text.annotated, kept) if any(map(content_words, (sentence.text for sentence in kept))) else None


def _section(text: EpisodeText, chapter: Chapter, first: int, stop: int) -> Section:
    word_counts = text.word_counts[first:stop]
    if word_counts[text.is_ad[first:stop]].sum() > _MOSTLY * word_counts.sum():
        return Section(chapter.start, chapter.title or "Sponsor", None)
    talk, talk_words = talk_of(text, first, stop), word_counts[~text.is_skipped[first:stop]].sum()
    if talk is None or talk_words <= min((1 - _MOSTLY) * word_counts.sum(), _FEW_WORDS):
        edge = "Intro" if first == 0 else "Outro" if stop == len(text.sentences) else "Break"
        return Section(chapter.start, chapter.title or edge, None)
    return Section(chapter.start, chapter.title, talk)


def opening_scores(text: EpisodeText) -> np.ndarray:
    """Return (sentences,) from the shipped model: the higher, the likelier that a creator starts a chapter there."""
    return load_model(WEIGHTS, "chapters").scores(chapter_features(text))


def first_sentences(text: EpisodeText, scores: np.ndarray) -> list[int]:
    """Return the indices of the sentences that open chapters, by their (sentences,) scores, or none for under three."""
    duration = text.episode.duration
    stretch = max(1, duration / _LONG_EPISODE_S) ** 0.5
    wanted = max(MIN_CHAPTERS, round(1 + duration / _USUAL_CHAPTER_S / stretch))
    preferred_gap_s = max(MIN_SECONDS, min(_PREFERRED_GAP_S, duration / wanted / 2))
    for gap_s in (preferred_gap_s, MIN_SECONDS):
        chosen = _best_apart(text, scores, wanted, gap_s)
        if len(chosen) >= MIN_CHAPTERS:
            return sorted(chosen)
    return []


def _best_apart(text: EpisodeText, scores: np.ndarray, wanted: int, gap_s: float) -> list[int]:
    """Take the first sentence, then the best that are at least `gap_s` from each other and from both ends."""
    starts = np.floor(text.starts)
    is_free = (starts >= gap_s) & (starts <= text.episode.duration - gap_s)
    if is_free.any():  # in a short episode, a start in the very middle leaves no room for a third chapter
        is_free &= np.maximum(starts - starts[is_free].min(), starts[is_free].max() - starts) >= gap_s
    chosen = [0]
    while len(chosen) < wanted and is_free.any():
        best = int(np.where(is_free, scores, -np.inf).argmax())
        chosen.append(best)
        is_free &= np.abs(starts - starts[best]) >= gap_s
    return chosen
