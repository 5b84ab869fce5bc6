"""Reading transcripts. The content decides the dialect; the file's name does not."""

import logging
import re
from dataclasses import dataclass
from pathlib import Path

from rhapsody_dataset.episode import MAX_DURATION_S, Word
from rhapsody_dataset.transcripts import json_formats, markup, stamped, subtitles, tables, ttml
from rhapsody_dataset.transcripts.cues import MalformedError, Parsed, UnsupportedError, check_word_count
from rhapsody_dataset.transcripts.timing import timed_words
from rhapsody_dataset.utils.documents import errors_naming
from rhapsody_dataset.utils.errors import RhapsodyError
from rhapsody_dataset.utils.files import whole_text
from rhapsody_dataset.utils.text_files import is_zip, read_text, read_zipped_texts, starts_with

__all__ = ["NotATranscriptError", "Transcript", "read_transcript"]

logger = logging.getLogger(__name__)

_JSON = re.compile(r'\s*(?:\{\s*["}]|\[\s*[{\]"])')
_HTML = re.compile(
    r"\s*<(?:!doctype|!--|\?xml|html|head|body|meta|cite|time\b|div|section|article|main|h\d|p)", re.IGNORECASE
)
_XML_ROOT = re.compile(
    r"\s*+(?P<prolog>(?:<\?[^<>]*+>\s*+|<!--.*?-->\s*+|<![^<>]*+>\s*+)*+)<(?:\w+:)?(?P<name>[\w-]+)", re.DOTALL
)
_UNSUPPORTED_SIGNATURES = {
    b"%PDF": "a PDF",
    b"{\\rtf": "rich text (RTF)",
    b"\xd0\xcf\x11\xe0": "an old or locked Office document",
}
_WORD_BODY = "word/document.xml"
_WAY_ON = "Give the audio instead, or a timed transcript (SRT, VTT, Whisper JSON)."
# The share of words with a start and an end of their own, above which a transcript counts as timed by the word.
_WORD_TIMED_SHARE = 0.7


class NotATranscriptError(RhapsodyError):
    """A file with no timed speech that we can read, such as show notes or a PDF."""

    @property
    def cause(self) -> str:
        """The message without its advice to give the audio, for where the audio is at hand."""
        return str(self).removesuffix(f" {_WAY_ON}")


@dataclass(frozen=True)
class Transcript:
    """Timed words, in order of their start, and what their file says about the recording. Times are seconds."""

    words: tuple[Word, ...]
    language: str | None = None
    title: str | None = None
    duration: float | None = None
    word_timed: bool = False
    """Whether each word's time was measured."""
    stamps: tuple[float, ...] = ()
    """The starts that the file states, in order. The times of words between them are estimates."""
    recognizer: str | None = None
    """The speech model, where we recognized the words ourselves. None for a file's."""


def read_transcript(path: str | Path, *, duration: float | None = None) -> Transcript:
    """Read any supported dialect. The recording's `duration`, if known, bounds words after the last timestamp.

    Raises:
        NotATranscriptError: If the file is something else.
        RhapsodyError: If it is a transcript, but damaged or beyond a limit.
    """
    with errors_naming(path):
        try:
            parsed = _parse(Path(path))
        except UnsupportedError as error:
            raise NotATranscriptError(f"{path} {error} {_WAY_ON}") from None
        if parsed.duration is not None and not 0 <= parsed.duration <= MAX_DURATION_S:
            raise MalformedError(f"states a duration that is not between 0 and {MAX_DURATION_S // 3600} hours.")
        words = timed_words(parsed.cues, duration or parsed.duration)
    if not words:
        raise NotATranscriptError(f"{path} has no spoken words. {_WAY_ON}")
    if parsed.warning:
        logger.warning("%s %s", path, parsed.warning)
    timed_cues = sum(cue.start is not None and cue.end is not None for cue in parsed.cues)
    return Transcript(
        words=tuple(words),
        language=whole_text(parsed.language) if isinstance(parsed.language, str) else None,
        title=parsed.title,
        duration=parsed.duration,
        word_timed=timed_cues > _WORD_TIMED_SHARE * len(words),
        stamps=tuple(sorted({cue.start for cue in parsed.cues if cue.start is not None})),
    )


def _parse(path: Path) -> Parsed:
    text = _text_of(path)
    if not text.strip():
        raise UnsupportedError("is empty.")
    parsed = json_formats.parse(text, path) if _JSON.match(text) else _parse_text(text)
    if parsed is None or (parsed.cues and all(cue.start is None for cue in parsed.cues)):
        raise UnsupportedError("has no timestamps, or too few to place its words.")
    return parsed


def _text_of(path: Path) -> str:
    for signature, description in _UNSUPPORTED_SIGNATURES.items():
        if starts_with(path, signature):
            raise UnsupportedError(f"is {description}. Save it as plain text.")
    if not is_zip(path):
        return read_text(path)
    bodies = read_zipped_texts(path, _WORD_BODY)
    if _WORD_BODY not in bodies:
        raise UnsupportedError("is an archive or a document, but not a Word file (DOCX). Save it as plain text.")
    return markup.text_of_docx(bodies[_WORD_BODY])


def _parse_text(text: str) -> Parsed | None:
    check_word_count(text, tokens_per_word=8)
    if root := _XML_ROOT.match(text):
        if root["name"] == "tt":
            return ttml.parse(text)
        if root["prolog"].startswith("<?xml") and root["name"].lower() != "html":
            raise UnsupportedError(f"is XML of the type <{root['name']:.40}>, and only TTML is read.")
    if _HTML.match(text):
        return stamped.parse(markup.text_of_html(text))
    return subtitles.parse(text) or tables.parse(text) or stamped.parse(text)
