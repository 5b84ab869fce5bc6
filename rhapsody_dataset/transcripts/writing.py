"""An episode's words as SRT, WebVTT, stamped text and JSON. Each reads back through `read_transcript`."""

import html
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import pysubs2

from rhapsody_dataset.episode import Episode, Sentence, Word, clock
from rhapsody_dataset.sentences import split_sentences
from rhapsody_dataset.speaker_labels import is_numbered_label
from rhapsody_dataset.transcripts.json_formats import FORMAT

_LINE_CHARACTERS = 42
_PARAGRAPH_S = 30.0
# SRT has no escapes, and players and pysubs2 read these as styling. Look-alikes keep them on screen.
_INERT = str.maketrans({"{": "｛", "}": "｝", "\\": "＼"})
_INERT_IN_SRT = str.maketrans({"<": "‹", ">": "›"})


class CaptionLimits(NamedTuple):
    """When a sentence goes on in a new caption."""

    characters: int
    """A longer sentence is cut into even parts of no more than about this."""
    slack: int
    """By how many characters a part may run over its even share."""
    pause_s: float
    """A longer silence ends a caption."""
    duration_s: float = math.inf


# Parts run over their share, and lines break only at spaces, so this leaves room on two lines.
_TWO_LINES = CaptionLimits(characters=2 * _LINE_CHARACTERS - 12, slack=3, pause_s=1.5, duration_s=7.0)


def split_captions(words: Sequence[Word], limits: CaptionLimits = _TWO_LINES) -> Iterator[Sentence]:
    """Cut each sentence into captions of even length. By default, each fits on two lines of a subtitle."""
    for sentence in split_sentences(words):
        share = len(sentence.text) / math.ceil(len(sentence.text) / limits.characters)
        caption: list[Word] = []
        for word in sentence.words:
            used = sum(len(kept.text) + 1 for kept in caption)
            if caption and (
                used + len(word.text) / 2 > share + limits.slack
                or word.end - caption[0].start > limits.duration_s
                or word.start - caption[-1].end > limits.pause_s
            ):
                yield Sentence(tuple(caption))
                caption = []
            caption.append(word)
        yield Sentence(tuple(caption))


def to_srt(words: Sequence[Word]) -> str:
    """Return SubRip subtitles, which name the speaker wherever that changes."""
    texts = []
    speaker = None
    captions = list(split_captions(_without_lone_number(words)))
    for caption in captions:
        label = f"{caption.speaker}: " if caption.speaker and caption.speaker != speaker else ""
        texts.append((label + _two_lines(caption.text)).translate(_INERT_IN_SRT))
        speaker = caption.speaker
    return _subtitles(captions, texts, "srt")


def to_vtt(words: Sequence[Word]) -> str:
    """Return WebVTT subtitles, with speakers in voice tags."""
    texts = []
    captions = list(split_captions(words))
    for caption in captions:
        voice = f"<v {html.escape(caption.speaker, quote=False)}>" if caption.speaker else ""
        texts.append(voice + html.escape(_two_lines(caption.text), quote=False))
    return _subtitles(captions, texts, "vtt")


def _without_lone_number(words: Sequence[Word]) -> Sequence[Word]:
    """Where one person speaks, "Speaker 1" tells a reader nothing."""
    labels = {word.speaker for word in words}
    if len(labels) == 1 and is_numbered_label(labels.pop() or ""):
        return [word._replace(speaker=None) for word in words]
    return words


def _two_lines(text: str) -> str:
    spaces = [index for index, character in enumerate(text) if character == " "]
    if len(text) <= _LINE_CHARACTERS or not spaces:
        return text
    middle = min(spaces, key=lambda index: abs(index - len(text) / 2))
    return f"{text[:middle]}\n{text[middle + 1 :]}"


def _subtitles(captions: list[Sentence], texts: list[str], format_name: str) -> str:
    file = pysubs2.SSAFile()
    for caption, text in zip(captions, texts, strict=True):
        start, end = round(caption.start * 1000), round(caption.end * 1000)
        file.append(pysubs2.SSAEvent(start, max(end, start + 30), text.translate(_INERT).replace("\n", r"\N")))
    return file.to_string(format_name)


def to_text(words: Sequence[Word]) -> str:
    """Write a stamped paragraph for each turn, or each half minute of a long one."""
    paragraphs: list[list[Sentence]] = []
    for sentence in split_sentences(_without_lone_number(words)):
        first = paragraphs[-1][0] if paragraphs else None
        if first is None or first.speaker != sentence.speaker or sentence.start - first.start > _PARAGRAPH_S:
            paragraphs.append([])
        paragraphs[-1].append(sentence)
    return "\n".join(map(_paragraph, paragraphs))


def _paragraph(sentences: Sequence[Sentence]) -> str:
    first = sentences[0]
    label = f"{first.speaker}: " if first.speaker else ""
    return f"[{clock(first.start)}] {label}{' '.join(sentence.text for sentence in sentences)}\n"


def to_record(episode: Episode) -> dict[str, Any]:
    """Return what `transcribe --json` prints: every word, with its times in seconds and its speaker."""
    return {
        "format": FORMAT,
        "id": episode.id,
        "duration": episode.duration,
        "language": episode.language,
        "words": [word.to_record() for word in episode.words],
    }
