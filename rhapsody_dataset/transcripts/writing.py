"""An episode's words as SRT, WebVTT, stamped text and JSON. Each reads back through `read_transcript`."""

import html
from collections.abc import Iterator, Sequence
from typing import Any

import pysubs2

from rhapsody_dataset.episode import Episode, Sentence, Word, clock
from rhapsody_dataset.sentences import split_sentences
from rhapsody_dataset.transcripts.json_formats import FORMAT

_LINE_CHARACTERS = 42
_CAPTION_S = 7.0
_CAPTION_PAUSE_S = 1.5
_PARAGRAPH_S = 30.0
# SRT has no escapes, and players and pysubs2 read these as styling. Look-alikes keep them on screen.
_INERT = str.maketrans({"{": "｛", "}": "｝", "\\": "＼"})
_INERT_IN_SRT = str.maketrans({"<": "‹", ">": "›"})


def captions(words: Sequence[Word]) -> Iterator[Sentence]:
    """Cut sentences into even pieces that fit on two lines."""
    for sentence in split_sentences(words):
        room = len(sentence.text) / -(-len(sentence.text) // (2 * _LINE_CHARACTERS - 12))
        piece: list[Word] = []
        for word in sentence.words:
            if piece and (
                sum(len(kept.text) + 1 for kept in piece) + len(word.text) / 2 > room + 3
                or word.end - piece[0].start > _CAPTION_S
                or word.start - piece[-1].end > _CAPTION_PAUSE_S
            ):
                yield Sentence(tuple(piece))
                piece = []
            piece.append(word)
        yield Sentence(tuple(piece))


def to_srt(words: Sequence[Word]) -> str:
    texts = []
    speaker = None
    pieces = list(captions(words))
    for piece in pieces:
        label = f"{piece.speaker}: " if piece.speaker and piece.speaker != speaker else ""
        texts.append((label + _two_lines(piece.text)).translate(_INERT_IN_SRT))
        speaker = piece.speaker
    return _subtitles(pieces, texts, "srt")


def to_vtt(words: Sequence[Word]) -> str:
    pieces = list(captions(words))
    texts = [
        (f"<v {html.escape(piece.speaker, quote=False)}>" if piece.speaker else "")
        + html.escape(_two_lines(piece.text), quote=False)
        for piece in pieces
    ]
    return _subtitles(pieces, texts, "vtt")


def _two_lines(text: str) -> str:
    spaces = [index for index, character in enumerate(text) if character == " "]
    if len(text) <= _LINE_CHARACTERS or not spaces:
        return text
    middle = min(spaces, key=lambda index: abs(index - len(text) / 2))
    return f"{text[:middle]}\n{text[middle + 1 :]}"


def _subtitles(pieces: list[Sentence], texts: list[str], kind: str) -> str:
    file = pysubs2.SSAFile()
    for piece, text in zip(pieces, texts, strict=True):
        start, end = round(piece.start * 1000), round(piece.end * 1000)
        file.append(pysubs2.SSAEvent(start, max(end, start + 30), text.translate(_INERT).replace("\n", r"\N")))
    return file.to_string(kind)


def to_text(words: Sequence[Word]) -> str:
    """Write a stamped paragraph for each turn, or each half minute of a long one."""
    paragraphs: list[list[Sentence]] = []
    for sentence in split_sentences(words):
        first = paragraphs[-1][0] if paragraphs else None
        if first is None or first.speaker != sentence.speaker or sentence.start - first.start > _PARAGRAPH_S:
            paragraphs.append([])
        paragraphs[-1].append(sentence)
    return "\n".join(
        f"[{clock(group[0].start)}] {f'{group[0].speaker}: ' if group[0].speaker else ''}"
        f"{' '.join(sentence.text for sentence in group)}\n"
        for group in paragraphs
    )


def to_record(episode: Episode) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "id": episode.id,
        "duration": episode.duration,
        "language": episode.language,
        "words": [word._asdict() for word in episode.words],
    }
