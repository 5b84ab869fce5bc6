"""Captions, titles and name straps as lines of words, measured in their fonts, so that any renderer agrees."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from rhapsody_dataset import Word
from rhapsody_dataset.transcripts.writing import CaptionLimits, split_captions
from rhapsody_studio.rendering.fonts import Fonts
from rhapsody_studio.rendering.geometry import Rect
from rhapsody_studio.rendering.layout import Layout
from rhapsody_studio.show.style import CaptionCase, CaptionPreset, CaptionSize, Style

# In ems.
_LINE_HEIGHT, _BASELINE = 1.2, 0.94
_OUTLINE = 0.085
_PLATE_SIDES, _PLATE_ENDS, _PLATE_RADIUS = 0.45, 0.2, 0.28

_HOLD_S, _PAUSE_S = 0.6, 1.0
# A word that is too wide for a line is made smaller, down to this share, before it is broken.
_MIN_SHRINK = 0.55
_TITLE_LINES = 2
_SMALLEST_TITLE = 0.75
_STRAP_SIZE = 0.85


class _Preset(NamedTuple):
    size: float
    """Against the layout's, as is `characters`."""
    characters: float
    lines: int
    has_plate: bool


_PRESETS: dict[CaptionPreset, _Preset] = {
    "bold": _Preset(size=1.0, characters=1.0, lines=2, has_plate=False),
    "boxed": _Preset(size=0.82, characters=1.25, lines=2, has_plate=True),
    "pop": _Preset(size=1.35, characters=0.42, lines=1, has_plate=False),
}
_SIZES: dict[CaptionSize, float] = {"small": 0.84, "medium": 1.0, "large": 1.2}


class Outline(NamedTuple):
    """A line around each letter, `width` pixels outside it."""

    color: str
    width: float


class Plate(NamedTuple):
    """A rounded rectangle under a text."""

    color: str
    opacity: float
    radius: float


class Line(NamedTuple):
    """Words that are centred on `x`, with their baseline at `y`. Each is lit from its start to its end."""

    x: float
    y: float
    width: float
    words: tuple[Word, ...]


@dataclass(frozen=True)
class Text:
    """Lines that show together. Times are seconds of the clip as it plays, and lengths are pixels."""

    role: Literal["title", "strap", "caption"]
    start: float
    end: float
    box: Rect
    size: float
    """The height of an em."""
    color: str
    highlight: str
    outline: Outline | None
    plate: Plate | None
    lines: tuple[Line, ...]

    def shown(self, start: float, end: float, x: float, y: float) -> "Text":
        """Return it for that time, with its box centred on that point."""
        across, down = x - self.box.centre_x, y - self.box.centre_y
        lines = tuple(line._replace(x=line.x + across, y=line.y + down) for line in self.lines)
        box = self.box._replace(x=self.box.x + across, y=self.box.y + down)
        return replace(self, start=start, end=end, box=box, lines=lines)


class Typesetter:
    """Sets a show's texts for one shape of video. They have yet to be given a place."""

    def __init__(self, layout: Layout, style: Style) -> None:
        self._layout, self._style, self._fonts = layout, style, Fonts(style.font)

    def captions(self, words: Sequence[Word], length: float, *, on_one_line: bool = False) -> list[Text]:
        """Set words, which are in the time of a clip of `length` seconds, a few at a time."""
        style, preset = self._style, _PRESETS[self._style.caption_preset]
        if on_one_line:
            preset = preset._replace(characters=preset.characters * min(1, 1.15 / preset.lines), lines=1)
        size = self._layout.caption_size * preset.size * _SIZES[style.caption_size]
        width = self._layout.safe.width / size - 2 * (_PLATE_SIDES if preset.has_plate else _OUTLINE)
        characters = round(self._layout.caption_characters * preset.characters / _SIZES[style.caption_size])
        cased = [word._replace(text=_cased(word.text, style.caption_case)) for word in words if word.text.strip()]
        groups = []
        for caption in split_captions(cased, CaptionLimits(characters, slack=1, pause_s=_PAUSE_S)):
            lines = self._wrapped(self._parts(caption.words, width, _MIN_SHRINK), width, multiple=preset.lines)
            groups += [lines[at : at + preset.lines] for at in range(0, len(lines), preset.lines)]

        plate = Plate(_opposite(style.text_color), 0.78, _PLATE_RADIUS * size) if preset.has_plate else None
        texts = []
        for number, lines in enumerate(groups, 1):
            next_start = groups[number][0][0].start if number < len(groups) else length
            start, end = lines[0][0].start, min(next_start, lines[-1][-1].end + _HOLD_S)
            ends = iter([*(word.start for line in lines for word in line), end][1:])
            lit = [[word._replace(end=next(ends)) for word in line] for line in lines]
            fitting = size * min(1, width / max(map(self._width, lit)))
            texts.append(replace(self._text("caption", lit, fitting, style.text_color, plate), start=start, end=end))
        return texts

    def title(self, title: str, pixels: float) -> Text | None:
        """Set a title no wider than `pixels`. A long one is made smaller, and then cut short."""
        words = [Word(text, 0, 0) for text in title.split()]
        if not words:
            return None
        for share in (1, (1 + _SMALLEST_TITLE) / 2, _SMALLEST_TITLE):
            size = self._layout.title_size * share
            ems = pixels / size - 2 * _PLATE_SIDES
            lines = self._wrapped(self._parts(words, ems), ems)
            if len(lines) <= _TITLE_LINES:
                break
        else:
            lines = self._shortened(words, ems, _TITLE_LINES + 1)
        color = self._style.text_color
        return self._text("title", lines, size, _opposite(color), Plate(color, 1.0, _PLATE_RADIUS * size))

    def strap(self, name: str) -> Text:
        """Set a speaker's name, on one line."""
        size, color = self._layout.title_size * _STRAP_SIZE, self._style.highlight_color
        words = [Word(text, 0, 0) for text in name.split()]
        area = self._layout.pair[0].area if self._layout.pair else self._layout.frame
        lines = self._shortened(words, area.intersection(self._layout.safe).width / size - 2 * _PLATE_SIDES, 1)
        return self._text("strap", lines, size, _opposite(color), Plate(color, 1.0, _PLATE_RADIUS * size))

    def _text(
        self,
        role: Literal["title", "strap", "caption"],
        lines: Sequence[Sequence[Word]],
        size: float,
        color: str,
        plate: Plate | None,
    ) -> Text:
        sides, ends = (_PLATE_SIDES, _PLATE_ENDS) if plate else (_OUTLINE, 0)
        set_lines = tuple(
            Line(0, (ends + number * _LINE_HEIGHT + _BASELINE) * size, self._width(line) * size, tuple(line))
            for number, line in enumerate(lines)
        )
        width = max(line.width for line in set_lines) + 2 * sides * size
        box = Rect(-width / 2, 0, width, (len(lines) * _LINE_HEIGHT + 2 * ends) * size)
        outline = None if plate else Outline(_opposite(color), _OUTLINE * size)
        return Text(role, 0, 0, box, size, color, self._style.highlight_color, outline, plate, set_lines)

    def _width(self, words: Sequence[Word]) -> float:
        return self._fonts.width(" ".join(word.text for word in words))

    def _wrapped(self, words: Sequence[Word], ems: float, multiple: int = 1) -> list[list[Word]]:
        """Break words into even lines: the fewest or, if there are more than `multiple`, a multiple of that."""
        lines = self._filled(words, ems)
        count = len(lines) if len(lines) <= multiple else math.ceil(len(lines) / multiple) * multiple
        while len(lines) > 1 and ems > 1 and len(narrower := self._filled(words, ems - 0.5)) <= count:
            lines, ems = narrower, ems - 0.5
        return lines

    def _shortened(self, words: Sequence[Word], ems: float, count: int) -> list[list[Word]]:
        """Fill at most `count` lines, and end with an ellipsis if there is more."""
        lines = self._filled(self._parts(words, ems), ems)
        if len(lines) <= count:
            return lines
        last = " ".join(word.text for word in lines[count - 1])
        while self._fonts.width(f"{last}…") > ems:
            last = last.rpartition(" ")[0] or last[:-1]
        return [*lines[: count - 1], [Word(f"{last}…", 0, 0)]]

    def _filled(self, words: Sequence[Word], ems: float) -> list[list[Word]]:
        lines: list[list[Word]] = []
        for word in words:
            if lines and self._width([*lines[-1], word]) <= ems:
                lines[-1].append(word)
            else:
                lines.append([word])
        return lines

    def _parts(self, words: Sequence[Word], ems: float, shrink: float = 1.0) -> list[Word]:
        """Break each word that is wider than a line even at `shrink` of its size, as a sentence of Chinese is."""
        return [
            part
            for word in words
            for part in (self._broken(word, ems) if shrink * self._width([word]) > ems else [word])
        ]

    def _broken(self, word: Word, ems: float) -> Iterator[Word]:
        """Divide a word into lines, and its time with it."""
        text, first, used = word.text, 0, 0.0

        def part(start: int, stop: int) -> Word:
            each = (word.end - word.start) / len(text)
            return word._replace(text=text[start:stop], start=word.start + start * each, end=word.start + stop * each)

        for at, letter in enumerate(text):
            advance = self._fonts.width(letter)
            if used + advance > ems and at > first:
                yield part(first, at)
                first, used = at, 0.0
            used += advance
        yield part(first, len(text))


def _cased(text: str, case: CaptionCase) -> str:
    text = " ".join(text.split())
    return {"original": text, "upper": text.upper(), "lower": text.lower()}[case]


def _opposite(color: str) -> str:
    """Return black or white, whichever stands out from a colour given as #rrggbb."""
    red, green, blue = bytes.fromhex(color[1:])
    return "#000000" if 0.299 * red + 0.587 * green + 0.114 * blue > 110 else "#ffffff"
