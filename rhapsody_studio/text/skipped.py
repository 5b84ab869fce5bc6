"""The parts of an episode that are not the show. They stay out of clips, trailers, summaries and chapter titles."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d
from scipy.special import expit, logit

from rhapsody_dataset import Episode, Sentence, Word
from rhapsody_dataset.loops import loop_spans
from rhapsody_dataset.words import normalize_word
from rhapsody_studio.text.teasers import recurs_later
from rhapsody_studio.text.thoughts import Thoughts
from rhapsody_studio.text.vectors import runs

SkipKind = Literal["advert", "intro", "outro", "teaser", "loop"]

# A word's evidence is the log of its odds, within this bound, plus a bias. A stretch is
# skipped when its words' evidence outweighs the cost of entering and leaving it.
_MAX_EVIDENCE = 3.0
_ADVERT_EDGE_COST = 25.0
_NETWORK_LOG_ODDS, _MAX_LOG_ODDS_ABOVE_PASSAGE_MODEL = 0.5, 1.0
# An advert names a sponsor or asks something of the listener. Far from such words, it takes much more evidence.
_BIAS_NEAR_SALES_TALK, _BIAS_ELSEWHERE = 1.0, -1.5
_MIN_SALES_TALK, _NEAR_SALES_TALK_WORDS = 2.1, 150
_SALES_TALK_WEIGHT, _MAX_SALES_TALK = 0.75, 5.0
_HOUSEKEEPING_BIAS, _HOUSEKEEPING_EDGE_COST = 0.3, 12.0
# The model is not told where words lie, and most episodes open with housekeeping.
_GREETING_WORDS, _GREETING_BIAS = 50, 1.5
_MAX_WORDS_WITHIN_A_BREAK, _MAX_LEAD_IN_WORDS = 150, 20

# For a teaser, the evidence is 1 for a word that recurs.
_UNREPEATED_EVIDENCE, _TEASER_EDGE_COST = -0.4, 7.0
# A teaser opens the episode, or follows close on what does.
_MAX_WORDS_BEFORE_TEASER = 60

_ADVERT_CHAPTER = re.compile(r"\W*(?:sponsors?|ads?|advert\w*|ad break)\s*(?:$|[:(|–—-]\s)|sponsored by", re.IGNORECASE)
_EDGE_CHAPTER = re.compile(r"\W*(?:(?P<intro>intro|introduction)|outro|credits)\W*$", re.IGNORECASE)
# A longer "Introduction" is the first part of the talk itself.
_MAX_EDGE_CHAPTER_S, _MAX_EDGE_CHAPTER_SHARE = 600.0, 0.15


class Skipped(NamedTuple):
    """A part of an episode that is not the show, in seconds.

    An `advert` is a sponsor's read, an inserted advert or a promotion. `intro` and `outro` are housekeeping in the
    episode's first and second half. A `teaser` is a cold open. A `loop` is a recognizer's repeated phrase.
    """

    start: float
    end: float
    kind: SkipKind


def find_skipped(
    episode: Episode,
    sentences: Sequence[Sentence],
    thoughts: Thoughts,
    phrases: Mapping[SkipKind, Sequence[str]],
) -> list[Skipped]:
    """Return the parts that are not the show, as runs of whole sentences that do not overlap, in order.

    Args:
        episode: Its creator's chapters count too, where they are named for a sponsor, the intro or the outro.
        sentences: All of the episode's.
        thoughts: What the passage model and the sentence network say of those.
        phrases: The show's own, by kind. A sentence that holds one is skipped.
    """
    lengths = np.array([len(sentence.words) for sentence in sentences])
    middles = np.array([(sentence.start + sentence.end) / 2 for sentence in sentences])
    is_advert, is_housekeeping = _adverts_and_housekeeping(thoughts, lengths)

    # Each finding replaces those before it.
    kinds = np.full(len(sentences), "", object)
    kinds[is_housekeeping] = np.where(middles < episode.duration / 2, "intro", "outro")[is_housekeeping].tolist()
    kinds[_teasers(episode.words, lengths, is_advert | is_housekeeping)] = "teaser"
    kinds[is_advert] = "advert"
    for start, end, kind in [
        *_named_chapters(episode),
        *(Skipped(*span, "loop") for span in loop_spans(episode.words)),
    ]:
        is_within = (start <= middles) & (middles < end)
        if kind in ("intro", "outro"):  # such a chapter may hold an advert or a teaser, which keeps its own kind
            is_within &= kinds == ""
        kinds[is_within] = kind
    for kind, own_phrases in phrases.items():
        kinds[_holding(own_phrases, episode.words, lengths)] = kind

    parts = []
    for kind, run in groupby(range(len(sentences)), kinds.__getitem__):
        held = [sentences[at] for at in run]
        if kind:
            parts.append(Skipped(held[0].start, held[-1].end, kind))
    return parts


def _adverts_and_housekeeping(thoughts: Thoughts, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return (sentences,) twice: true in adverts, and true in housekeeping."""
    # The sentence network knows more kinds of advert, but spreads them into scripted talk beside one. So the passage
    # model, which has read each such sentence by itself, must roughly agree.
    in_context = np.repeat(thoughts.logits["advert"], lengths) + _NETWORK_LOG_ODDS
    advert = expit(np.minimum(in_context, logit(thoughts.predictions.advert) + _MAX_LOG_ODDS_ABOVE_PASSAGE_MODEL))
    housekeeping = (np.repeat(thoughts.housekeeping, lengths) + thoughts.predictions.housekeeping) / 2
    # An outro's plea to subscribe is worded like an advert, and does not make the talk before it one.
    selling = thoughts.sales_talk * (1 - housekeeping)
    is_near_selling = maximum_filter1d(selling, 2 * _NEAR_SALES_TALK_WORDS) > _MIN_SALES_TALK
    evidence = _evidence(advert) + _SALES_TALK_WEIGHT * selling.clip(0, _MAX_SALES_TALK)
    evidence += np.where(is_near_selling, _BIAS_NEAR_SALES_TALK, _BIAS_ELSEWHERE)
    is_advert = _best_stretches(evidence, lengths, _ADVERT_EDGE_COST)

    may_be_advert = is_near_selling | np.repeat(is_advert, lengths)
    not_talk = _evidence(may_be_advert * advert + housekeeping) + _HOUSEKEEPING_BIAS
    not_talk[:_GREETING_WORDS] += _GREETING_BIAS
    is_housekeeping = _best_stretches(not_talk, lengths, _HOUSEKEEPING_EDGE_COST) & ~is_advert
    return _whole_breaks(is_advert, is_housekeeping, lengths), is_housekeeping


def _evidence(probabilities: np.ndarray) -> np.ndarray:
    return logit(probabilities.clip(max=1)).clip(-_MAX_EVIDENCE, _MAX_EVIDENCE)


def _whole_breaks(is_advert: np.ndarray, is_housekeeping: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Add to the adverts the banter between two of one break, and a few words that lead into or out of one."""
    whole = is_advert.copy()
    for first, stop in runs(~is_advert):
        if first > 0 and stop < len(lengths) and lengths[first:stop].sum() <= _MAX_WORDS_WITHIN_A_BREAK:
            whole[first:stop] = True
    for first, stop in runs(is_housekeeping):
        touches_advert = is_advert[max(first - 1, 0) : stop + 1].any()
        is_mid_episode = first > 0 and stop < len(lengths)
        if touches_advert and is_mid_episode and lengths[first:stop].sum() <= _MAX_LEAD_IN_WORDS:
            whole[first:stop] = True
    return whole


def _best_stretches(word_evidence: np.ndarray, lengths: np.ndarray, edge_cost: float) -> np.ndarray:
    """Return (sentences,), true in the stretches that together have the most evidence, less a cost for each edge.

    This is Viterbi's algorithm over two states. A stretch pays nothing for an edge that it shares with the episode.
    """
    outside = inside = 0.0
    switches = []
    for evidence in np.add.reduceat(word_evidence, lengths.cumsum() - lengths).tolist():
        leaves, enters = inside - edge_cost > outside, outside - edge_cost > inside
        switches.append((leaves, enters))
        outside, inside = max(outside, inside - edge_cost), max(inside, outside - edge_cost) + evidence
    states, is_inside = [], inside > outside
    for leaves, enters in reversed(switches):
        states.append(is_inside)
        is_inside = not enters if is_inside else leaves
    return np.array(states[::-1])


def _teasers(words: Sequence[Word], lengths: np.ndarray, is_skipped: np.ndarray) -> np.ndarray:
    """Return (sentences,), true in a cold open. It takes in the few words that lie between it and the start."""
    evidence = np.where(recurs_later(words, np.repeat(~is_skipped, lengths)), 1, _UNREPEATED_EVIDENCE)
    evidence[0] -= _TEASER_EDGE_COST  # even at the very start, a phrase or two is no teaser
    is_repeated = _best_stretches(evidence, lengths, _TEASER_EDGE_COST)
    is_teaser, passed = np.zeros(len(lengths), bool), list[int]()
    for at in range(len(lengths)):
        if is_repeated[at]:
            is_teaser[[*passed, at]], passed = True, []
        elif not is_skipped[at]:
            passed.append(at)
        if lengths[passed].sum() > _MAX_WORDS_BEFORE_TEASER:
            break
    return is_teaser


def _named_chapters(episode: Episode) -> Iterator[Skipped]:
    ends = [*(chapter.start for chapter in episode.chapters[1:]), episode.duration]
    longest_edge = min(_MAX_EDGE_CHAPTER_S, _MAX_EDGE_CHAPTER_SHARE * episode.duration)
    for chapter, end in zip(episode.chapters, ends, strict=False):
        if _ADVERT_CHAPTER.match(chapter.title):
            yield Skipped(chapter.start, end, "advert")
        elif (edge := _EDGE_CHAPTER.match(chapter.title)) and end - chapter.start < longest_edge:
            yield Skipped(chapter.start, end, "intro" if edge["intro"] else "outro")


def _holding(phrases: Sequence[str], words: Sequence[Word], lengths: np.ndarray) -> np.ndarray:
    """Return (sentences,), true of each that holds any word of one of the phrases, whatever its case and marks."""
    texts = [normalize_word(word.text) for word in words]
    in_phrase = np.zeros(len(words), bool)
    for phrase in phrases:
        wanted = [text for text in map(normalize_word, phrase.split()) if text]
        for first in (at for at, text in enumerate(texts) if text == wanted[0]):
            in_phrase[first : first + len(wanted)] |= texts[first : first + len(wanted)] == wanted
    return np.logical_or.reduceat(in_phrase, lengths.cumsum() - lengths)
