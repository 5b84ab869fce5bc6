"""Hearing the clips again with a larger model. Their captions are burnt in, and they are only a few minutes."""

import logging
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple

from rhapsody_dataset import Word, audio
from rhapsody_dataset.sentences import split_sentences
from rhapsody_dataset.speech.choice import ENGLISH_MODEL
from rhapsody_dataset.speech.corrections import split_marks
from rhapsody_dataset.speech.merging import merged
from rhapsody_dataset.speech.transcribe import BAR_FORMAT
from rhapsody_dataset.speech.vad import WINDOW_S, chunks_of_spans
from rhapsody_dataset.utils import cache
from rhapsody_dataset.utils.errors import SetupError
from rhapsody_dataset.utils.machine import cores
from rhapsody_dataset.utils.terminal import progress
from rhapsody_studio.clips.selection import Clip, Selection, Span
from rhapsody_studio.show.glossary import apply_glossary
from rhapsody_studio.text.keyphrases import FUNCTION_WORDS

logger = logging.getLogger(__name__)

MODEL = "openai/whisper-small.en"

# Raise it whenever the same sound would give other words.
_REVISION = 1
# Sentences with a content word below this are half of the speech, and hold nine in ten of the wrong ones.
_SURE = 0.8
# Of the pause on either side of a sentence, this much is heard with it.
_MARGIN_S = 0.25
# Each worker takes about 0.35 GB, beside the 1.5 GB that choosing the clips has left.
_MAX_WORKERS = 2
_WINDOWS_AT_A_TIME = 8


class _Passage(NamedTuple):
    """Consecutive words, and the stretch of the recording that holds them and no others."""

    words: tuple[Word, ...]
    span: Span


_Window = list[_Passage]
"""What Whisper hears at once: up to 30 s, in order."""


def heard_again(selection: Selection, glossary: Mapping[str, Sequence[str]]) -> Selection:
    """Return the selection with the words of its clips corrected, in the clips and in the episode.

    Only what the default model recognized is heard again: never a transcript, a glossary's name or a correction. The
    clips' bounds stay. If the larger model cannot be had, a warning says so and nothing changes.

    Args:
        selection: With clips whose words are the episode's.
        glossary: The show's, which applies to the new words too.
    """
    episode = selection.episode
    if episode.media is None or episode.recognizer != ENGLISH_MODEL:
        return selection
    windows = [_windows(clip) for clip in selection.clips]
    try:
        hearings = iter(_hearings(episode.media, list(chain.from_iterable(windows))))
    except SetupError as error:
        logger.warning("%s: the clips keep their first hearing. %s", episode.origin, error)
        return selection
    words, clips = episode.words, []
    for clip, own_windows in zip(selection.clips, windows, strict=True):
        captions = clip.words
        for window, hearing in zip(own_windows, hearings, strict=False):
            for passage in window:
                corrected = merged(passage.words, list(filter(passage.span.holds, hearing)))
                corrected = apply_glossary(corrected, glossary)
                captions, words = (_replaced(each, passage.words, corrected) for each in (captions, words))
        clips.append(replace(clip, words=captions))
    return replace(selection, episode=replace(episode, words=words), clips=clips)


def _replaced(words: tuple[Word, ...], old: tuple[Word, ...], new: Sequence[Word]) -> tuple[Word, ...]:
    """Return the words with `new` in place of `old`, if that is a run of them."""
    earliest = bisect_left(words, old[0].start, key=lambda word: word.start)
    first = next((at for at in range(earliest, len(words)) if words[at : at + len(old)] == old), None)
    return words if first is None else (*words[:first], *new, *words[first + len(old) :])


def _windows(clip: Clip) -> list[_Window]:
    """Return as few windows as hold each sentence with an unsure content word.

    A window costs the same however full it is, so other sentences fill them, the least sure first.
    """
    sentences = _sentences(clip)
    chosen = [sentence for sentence in sentences if any(map(_needs_hearing, sentence.words))]
    count = len(_packed(chosen))
    for sentence in sorted(set(sentences) - set(chosen), key=lambda each: (_least_confidence(each), each.span)):
        if len(_packed([*chosen, sentence])) <= count:
            chosen.append(sentence)
    return _packed(chosen)


def _needs_hearing(word: Word) -> bool:
    is_unsure = word.confidence is not None and word.confidence < _SURE
    return is_unsure and split_marks(word.text)[1].lower() not in FUNCTION_WORDS


def _least_confidence(passage: _Passage) -> float:
    return min(1.0 if word.confidence is None else word.confidence for word in passage.words)


def _sentences(clip: Clip) -> list[_Passage]:
    """Return its sentences, which share a short pause between them."""
    sentences = split_sentences(clip.words)
    middles = ((before.end + after.start) / 2 for before, after in pairwise(sentences))
    passages = []
    for sentence, (earliest, latest) in zip(sentences, pairwise([clip.start, *middles, clip.end]), strict=False):
        start, end = max(earliest, sentence.start - _MARGIN_S), min(latest, sentence.end + _MARGIN_S)
        passages.append(_Passage(sentence.words, Span(start, max(start, end))))
    return passages


def _packed(sentences: Sequence[_Passage]) -> list[_Window]:
    """Fill windows with sentences in order of time. Those that touch become one passage."""
    windows: list[_Window] = []
    for sentence in sorted(sentences, key=lambda each: each.span):
        if not windows or sum(passage.span.length for passage in windows[-1]) + sentence.span.length > WINDOW_S:
            windows.append([sentence])
        elif (last := windows[-1][-1]).span.end >= sentence.span.start:
            windows[-1][-1] = _Passage(last.words + sentence.words, Span(last.span.start, sentence.span.end))
        else:
            windows[-1].append(sentence)
    return windows


def _hearings(media: Path, windows: Sequence[_Window]) -> list[list[Word]]:
    """Return the larger model's words for each window, from the cache where it has heard that sound before."""
    sound = audio.sound_key(media)
    spans = [[passage.span for passage in window] for window in windows]
    entries = [
        cache.cache_path("second-hearings", _REVISION, MODEL, sound, each).with_suffix(".json") for each in spans
    ]
    hearings = list(map(cache.load, entries))
    missing = [at for at, hearing in enumerate(hearings) if hearing is None]
    if missing:
        for hearing, at in zip(_recognized(media, [spans[at] for at in missing]), missing, strict=True):
            cache.store(entries[at], hearing)
            hearings[at] = hearing
    return [[Word(*word) for word in hearing] for hearing in hearings]


def _recognized(media: Path, windows: Sequence[Sequence[Span]]) -> Iterator[list[Word]]:
    """Yield each window's words. The model is freed at the end, since the writer and the encoders come next."""
    from rhapsody_dataset.speech.whisper import Recognizer

    firsts = range(0, len(windows), _WINDOWS_AT_A_TIME)
    with (
        closing(Recognizer(MODEL, min(cores(), _MAX_WORKERS), low_memory=True)) as recognizer,
        # tqdm warns if shares that are rounded add up to more than the total.
        progress(None, "Hearing the clips again", len(firsts) + 1e-6, bar_format=BAR_FORMAT) as bar,
    ):
        chunks = chunks_of_spans(audio.stream(media), windows)
        for first in firsts:
            yield from recognizer.words_by_chunk(chunks[first : first + _WINDOWS_AT_A_TIME], "en", bar.update)
