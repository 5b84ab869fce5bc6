"""SRT and WebVTT, including YouTube's rolling captions, which show each line two or three times."""

import html
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from rhapsody_dataset.transcripts.cues import Cue, MalformedError, Parsed, parse_clock, tidy_lines
from rhapsody_dataset.transcripts.speakers import with_speakers

_STAMP = r"\d+(?::\d+){0,3}(?:[.,]\d+)?"
_TIMING = re.compile(rf"[ \t]*({_STAMP})[ \t]*(?:--?>|[–—]>|→)[ \t]*({_STAMP})(?:[ \t]+[\w-]+:\S+)*\s*$")
_BROKEN_TIMING = re.compile(r"-?\d+:[\w:.,; -]{0,40}?-->")
_CUT_TIMING = re.compile(r"[\d:.,> -]*")
# Converters leave these behind from HTML and from SubStation.
_BREAK = re.compile(r"(?i:<br ?/?>)|\\N")
_VTT_BLOCK = re.compile(r"(?:NOTE|STYLE|REGION)(?:\s|$)")
_VOICE_OR_STAMP = re.compile(rf"<v(?:\.[\w.-]+)?\s+([^<>]+)>|<({_STAMP})>", re.IGNORECASE)
_STYLING = re.compile(r"</?(?:[cibuv]|font|lang|ruby|rt|span)(?:[.\s][^<>]*)?>|\{\\[^{}]*\}", re.IGNORECASE)
_LANGUAGE = re.compile(r"^Language:\s*([A-Za-z-]+)", re.MULTILINE)


class _Block(NamedTuple):
    start: float
    end: float
    lines: list[str]


def parse(text: str) -> Parsed | None:
    """Return None where the text has no cue timings."""
    lines = tidy_lines(text)
    blocks = _blocks(lines, is_vtt=text.lstrip()[:6].upper() == "WEBVTT")
    if not blocks:
        return None
    language = _LANGUAGE.search(text[:200])
    cues = [cue for block in _unrolled(blocks) for cue in _cues(block)]
    return Parsed(with_speakers(cues), language=language[1] if language else None)


def _blocks(lines: list[str], *, is_vtt: bool) -> list[_Block]:
    timings = [
        (index, match)
        for index, line in enumerate(lines)
        if (">" in line or "→" in line) and (match := _TIMING.match(line))
    ]
    if not timings:
        if any(_is_broken(line) and above.isdigit() for above, line in pairwise(lines)):
            _check_timings(lines, set())
        return []
    _check_timings(lines, {index for index, _ in timings})
    numbered = _last_text(lines[: timings[0][0]]).isdigit()
    blocks = []
    for (index, timing), stop in zip(timings, [*(index for index, _ in timings[1:]), None], strict=True):
        body = lines[index + 1 : stop]
        body = _without_cut_cue(body) if stop is None else _without_identifier(body, numbered=numbered)
        if is_vtt:
            notes = (at for at in range(1, len(body)) if not body[at - 1].strip() and _VTT_BLOCK.match(body[at]))
            body = body[: next(notes, None)]
        spoken = [stripped for line in body for part in _BREAK.split(line) if (stripped := part.strip())]
        blocks.append(_Block(parse_clock(timing[1]), parse_clock(timing[2]), spoken))
    return blocks


def _is_broken(line: str) -> bool:
    return "-->" in line and bool(_BROKEN_TIMING.match(line))


def _check_timings(lines: list[str], sound: set[int]) -> None:
    for index, line in enumerate(lines):
        if index not in sound and _is_broken(line):
            raise MalformedError(f"has a broken cue time on line {index + 1}: {line[:60]!r}.")


def _without_cut_cue(body: list[str]) -> list[str]:
    """Drop the number and the piece of a time that end a file which was cut off."""
    text = "\n".join(body).rstrip()
    spoken, _, rest = text.rpartition("\n\n")
    return spoken.split("\n") if spoken.strip() and _CUT_TIMING.fullmatch(rest.replace("\n", " ")) else body


def _last_text(lines: list[str]) -> str:
    return next((line.strip() for line in reversed(lines) if line.strip()), "")


def _without_identifier(body: list[str], *, numbered: bool) -> list[str]:
    """Drop the next cue's number or name, which stands just above its timing."""
    if len(body) > 1 and body[-1].strip() and not body[-2].strip() and (body[-2] == "" or len(body) > 2):
        return body[:-1]
    if numbered and _last_text(body).isdigit():
        return body[: max(index for index, line in enumerate(body) if line.strip())]
    return body


def _unrolled(blocks: list[_Block]) -> list[_Block]:
    """Keep only each cue's new lines, if the file rolls. Elsewhere a repeated line was said twice."""
    shown = [[_plain(line) for line in block.lines] for block in blocks]
    repeats = [0] + [
        next((count for count in range(min(len(old), len(new), 3), 0, -1) if old[-count:] == new[:count]), 0)
        for old, new in pairwise(shown)
    ]
    scrolled = sum(0 < count < len(lines) for count, lines in zip(repeats, shown, strict=True))
    if scrolled < len(blocks) / 5 and not any(0 < block.end - block.start < 0.02 for block in blocks[1:4]):
        return blocks
    return [_Block(block.start, block.end, block.lines[count:]) for block, count in zip(blocks, repeats, strict=True)]


def _plain(line: str) -> str:
    return " ".join(_STYLING.sub("", _VOICE_OR_STAMP.sub("", line)).split()) if "<" in line else line


def _cues(block: _Block) -> Iterator[Cue]:
    """Cut a block at its lines, voice tags and inline times. Lines are kept apart since each may name a speaker."""
    start: float | None = block.start
    pieces: list[Cue] = []
    for line in block.lines:
        parts = _VOICE_OR_STAMP.split(line)
        voice = None
        for name, stamp, text in zip([None, *parts[1::3]], [None, *parts[2::3]], parts[::3], strict=True):
            if name:
                voice = html.unescape(name).strip()
            elif stamp:
                start = parse_clock(stamp)
            if words := html.unescape(_STYLING.sub("", text)).strip():
                pieces.append(Cue(words, start, None, voice))
                start = None
    if pieces:
        yield from pieces[:-1]
        yield pieces[-1]._replace(end=block.end)
