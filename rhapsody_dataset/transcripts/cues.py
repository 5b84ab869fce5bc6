"""What every reader produces: stretches of text with whichever times the file gives."""

import html
import re
import unicodedata
from dataclasses import dataclass
from typing import NamedTuple

from rhapsody_dataset.episode import MAX_WORDS, least_confidence
from rhapsody_dataset.utils.documents import DocumentError


class Cue(NamedTuple):
    """A stretch of a transcript's text, from a word to a whole turn. Times are seconds, or None where none is given."""

    text: str
    start: float | None = None
    end: float | None = None
    speaker: str | None = None
    confidence: float | None = None
    """The recognizer's, from 0 to 1. It counts only where the cue is one word."""


class Block(NamedTuple):
    """The lines that a subtitle file shows from `start` to `end`, with their markup."""

    start: float
    end: float
    lines: list[str]


@dataclass(frozen=True)
class Parsed:
    """A file's cues, in its own order, and what else it states."""

    cues: list[Cue]
    language: str | None = None
    title: str | None = None
    duration: float | None = None
    warning: str | None = None
    """What the user should know of the reading. It continues a sentence that starts with the file's name."""


class MalformedError(DocumentError):
    """A transcript that cannot be trusted. The message continues a sentence that starts with the file's name."""


class UnsupportedError(DocumentError):
    """A file that is no transcript, or one in a form that we do not read."""


SOUNDS = (
    "music|laugh|chuckl|giggl|applau|clap|cheer|inaudible|unintelligible|indistinct|cross ?talk|silence|noise|cough"
    "|sigh|blank_audio|throat|interposing|pause|sniff|gasp|jingle|beep|sound|foreign|squeak|rustl|clicking"
)
"""What captions put in brackets that is neither speech nor a speaker."""

STYLING = re.compile(r"</?(?:[cibuv]|font|lang|ruby|rt|span)(?:[.\s][^<>]*)?>|\{\\[^{}]*\}", re.IGNORECASE)
_TIMECODE = re.compile(r"(\d+[:;]\d+[:;]\d+)[:;](\d{1,3})")
_FRAME_NUMBER = re.compile(r"[:;]\d\d[:;]\d\d[:;](\d\d)\b")
_ENOUGH_TIMECODES = 20
# Zero-width marks, and the colours of a recognizer's console.
_INVISIBLE = re.compile(r"[\u200b\u200e\u200f\ufeff]|\x1b\[[\d;]*m")


def tidy_characters(text: str) -> str:
    """Return text with composed accents, and without what cannot be seen."""
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", text))


def without_styling(text: str) -> str:
    """Return a caption's text without its tags for type and colour, and with its entities resolved."""
    return html.unescape(STYLING.sub("", text))


def tidy_lines(text: str) -> list[str]:
    """Return lines with plain single spaces and composed accents. A line of only spaces stays unlike an empty one."""
    return [" ".join(line.split()) or (" " if line else "") for line in tidy_characters(text).splitlines()]


def check_word_count(text: str, tokens_per_word: int = 1) -> None:
    """Refuse too many words. Text that is not yet parsed gets room for its times, names and repeated lines."""
    most = MAX_WORDS * tokens_per_word
    if len(text) > 2 * most and len(text.split(maxsplit=most)) > most:
        raise MalformedError(f"is over the limit of {MAX_WORDS:,} words.")


def frame_rate_of(text: str) -> int:
    """Guess the rate of the H:M:S:F timecodes in a text, which state none, from the highest frame among them."""
    frames = [int(frame) for frame in _FRAME_NUMBER.findall(text)]
    rates = (24, 25, 30, 50, 60) if len(frames) >= _ENOUGH_TIMECODES else (30, 50, 60)
    return next((rate for rate in rates if rate > max(frames, default=0)), 100)


def parse_clock(stamp: str, frame_rate: int = 30) -> float:
    """Return the seconds of S, M:S or H:M:S with a decimal point or comma, or of a timecode H:M:S:F."""
    if timecode := _TIMECODE.fullmatch(stamp):
        whole, last = timecode.groups()
        # Three digits are milliseconds.
        return parse_clock(whole) + int(last) / (1000 if len(last) == 3 else frame_rate)
    seconds = 0.0
    for part in stamp.replace(",", ".").replace(";", ":").split(":"):
        seconds = seconds * 60 + float(part)
    return seconds


def join_fragments(cues: list[Cue]) -> list[Cue]:
    """Rejoin " well", "-known". Whisper starts each word with a space, so a piece without one continues the last."""
    if sum(cue.text.startswith(" ") and " " not in cue.text.strip() for cue in cues) < len(cues) / 3:
        return cues
    joined: list[Cue] = []
    for cue in cues:
        is_open = joined and len(joined[-1].text) < 1000 and not joined[-1].text.endswith(("?", "!", " "))
        if is_open and cue.text and " " not in cue.text:
            # Doubt about a full stop is no doubt about its word.
            spoken = (piece for piece in (joined[-1], cue) if any(map(str.isalnum, piece.text)))
            confidence = least_confidence(piece.confidence for piece in spoken)
            joined[-1] = joined[-1]._replace(text=joined[-1].text + cue.text, end=cue.end, confidence=confidence)
        else:
            joined.append(cue)
    return joined
