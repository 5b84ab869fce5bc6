"""Lists of clips for spreadsheets, Audacity and feeds."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from xml.etree import ElementTree

from rhapsody_studio.clips.disfluencies import meaningful
from rhapsody_studio.clips.selection import Clip, Span

_MAX_SOUNDBITE_TITLE = 128
_NOT_TEXT = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def plain_line(text: str) -> str:
    """Return text as one line, with nothing in it that XML or a format of lines cannot hold."""
    return " ".join(_NOT_TEXT.sub(" ", text).split())


def to_csv(clips: Sequence[Clip], played: Sequence[Clip], files: Sequence[str]) -> str:
    """Return a row for each clip, best first, with times in seconds.

    Args:
        clips: As they were edited.
        played: The same, with their joins placed.
        files: The name of each one's file.
    """
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["rank", "start", "end", "score", "title", "text", "file", "length", "post"])
    for rank, (clip, final, file) in enumerate(zip(clips, played, files, strict=True), 1):
        title, words, post = map(_inert, (clip.title, clip.text, clip.post))
        writer.writerow([rank, clip.start, clip.end, clip.score, title, words, file, round(final.length, 3), post])
    return "\ufeff" + text.getvalue()  # without the mark, Excel takes UTF-8 for its local code page


def _inert(text: str) -> str:
    """Keep a spreadsheet from running the text as a formula, even one that splits cells at semicolons."""
    return re.sub(r"(^|;)(?=[\s\"]*[=+\-@])", r"\1'", text)


def to_audacity_labels(clips: Sequence[Clip]) -> str:
    """Return a label track: start, end and title, in order of time. A clip with cuts has a label for each piece."""
    labels = [
        (piece, plain_line(clip.title) + (f" ({number}/{len(clip.pieces)})" if len(clip.pieces) > 1 else ""))
        for clip in clips
        for number, piece in enumerate(clip.pieces, 1)
    ]
    labels.sort(key=lambda label: label[0].start)
    return "".join(f"{piece.start:.6f}\t{piece.end:.6f}\t{title}\n" for piece, title in labels)


def to_soundbites(clips: Sequence[Clip], played: Sequence[Clip]) -> str:
    """Return an <item> whose tags can be pasted into the episode's own. The arguments are those of `to_csv`."""
    item = ElementTree.Element("item", {"xmlns:podcast": "https://podcastindex.org/namespace/1.0"})
    for clip, final in zip(clips, played, strict=True):
        span = _soundbite(clip, final)
        tag = ElementTree.SubElement(
            item, "podcast:soundbite", startTime=f"{span.start:.3f}", duration=f"{span.length:.3f}"
        )
        tag.text = plain_line(clip.title)[:_MAX_SOUNDBITE_TITLE]
    ElementTree.indent(item)
    return ElementTree.tostring(item, encoding="unicode") + "\n"


def _soundbite(clip: Clip, final: Clip) -> Span:
    """An app plays one stretch of the episode itself: the longest that has no struck word but fillers."""
    struck = meaningful(clip.words, {at for at, word in enumerate(clip.words) if clip.is_struck(word)})
    # The played clip has the same kept words, so a struck word is found there by how many of those it follows.
    kept_before = list(accumulate(not clip.is_struck(word) for word in clip.words))
    places = {kept_before[at] for at in struck}
    avoided = [
        cut for cut in final.cuts if sum(word.start + word.end < 2 * cut.start for word in final.words) in places
    ]
    return max(replace(final, cuts=tuple(avoided)).pieces, key=lambda piece: piece.length)
