"""A video's texts as the subtitle script that libass burns into it."""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import pysubs2

from rhapsody_studio.rendering.fonts import Font, Fonts
from rhapsody_studio.rendering.geometry import Rect
from rhapsody_studio.rendering.plan import VideoPlan
from rhapsody_studio.rendering.typesetting import Line, Plate, Text

# libass has escapes for braces but none for a backslash, so an invisible joiner parts it from what follows.
_ESCAPES = str.maketrans({"{": r"\{", "}": r"\}", "\\": "\\\u2060"})


def write_script(plan: VideoPlan, fonts: Fonts, folder: Path) -> str:
    """Write a plan's texts and their fonts into a folder. Return the filter that, run there, draws them."""
    script = pysubs2.SSAFile()
    script.info.update(PlayResX=str(plan.layout.width), PlayResY=str(plan.layout.height), ScaledBorderAndShadow="yes")
    script.info["WrapStyle"] = "2"  # the lines are already broken
    script.info["YCbCr Matrix"] = "None"  # colours follow the video's own matrix
    script.styles["Default"] = pysubs2.SSAStyle(
        outline=0,
        shadow=0,
        alignment=pysubs2.Alignment.BOTTOM_CENTER,
        encoding=-1,  # has libass lay out right-to-left text across our changes of colour
    )
    for text in plan.texts:
        for layer, start, end, tags in _events(text, fonts):
            first, last = _milliseconds(start, plan.rate), _milliseconds(end, plan.rate)
            script.append(pysubs2.SSAEvent(first, last, tags, layer=layer))
    (folder / "captions.ass").write_text(script.to_string("ass"), encoding="utf-8", errors="replace")

    (folder / "fonts").mkdir()
    used = {font.name: font for text in plan.texts for line in text.lines for font in _fonts_of(line, fonts)}
    for number, font in enumerate(used.values()):
        (folder / "fonts" / f"{number}.otf").write_bytes(font.data)
    return "ass=captions.ass:fontsdir=fonts"


def _milliseconds(seconds: float, rate: Fraction) -> int:
    """Return a time from which the nearest frame is the first to be affected. ASS has only hundredths of a second."""
    return max(0, 10 * math.floor((round(seconds * rate) * 1000 / rate - 1) / 10))


def _fonts_of(line: Line, fonts: Fonts) -> list[Font]:
    return [font for word in line.words for font, _ in fonts.runs(f"{word.text} ")]


def _events(text: Text, fonts: Fonts) -> Iterator[tuple[int, float, float, str]]:
    """Yield the layer, the start, the end and the tagged text of each event."""
    if text.plate:
        yield 0, text.start, text.end, _plate(text.plate, text.box)
    outline = rf"\bord{text.outline.width:.1f}\3c{_colour(text.outline.color)}" if text.outline else ""
    for line in text.lines:
        bottom = line.y + text.size * max(font.descent for font in _fonts_of(line, fonts))
        changes = {time for word in line.words for time in (word.start, word.end) if text.start < time < text.end}
        for start, end in pairwise(sorted({text.start, *changes, text.end})):
            words = (
                _tagged(
                    f" {word.text}" if at else word.text,
                    text.highlight if word.start <= start < word.end else text.color,
                    text.size,
                    fonts,
                )
                for at, word in enumerate(line.words)
            )
            yield 1, start, end, rf"{{\pos({line.x:.1f},{bottom:.1f}){outline}}}{''.join(words)}"


def _plate(plate: Plate, box: Rect) -> str:
    """Return the drawing of a rounded rectangle."""
    w, h, r = round(box.width), round(box.height), round(plate.radius)
    k = round(0.45 * r)  # where a Bézier curve's handles make a quarter circle
    path = (
        f"m {r} 0 l {w - r} 0 b {w - k} 0 {w} {k} {w} {r} l {w} {h - r} b {w} {h - k} {w - k} {h} {w - r} {h} "
        f"l {r} {h} b {k} {h} 0 {h - k} 0 {h - r} l 0 {r} b 0 {k} {k} 0 {r} 0"
    )
    transparency = round(255 * (1 - plate.opacity))
    return rf"{{\an7\pos({box.x:.0f},{box.y:.0f})\c{_colour(plate.color)}\1a&H{transparency:02X}&\p1}}{path}"


def _tagged(text: str, colour: str, size: float, fonts: Fonts) -> str:
    """Return text as ASS, in fonts that have its letters, each with an em of `size` pixels."""
    runs = "".join(
        rf"{{\fn{font.name}\fs{size * (font.ascent + font.descent):.1f}}}{run.translate(_ESCAPES)}"
        for font, run in fonts.runs(text)
    )
    return rf"{{\c{_colour(colour)}}}{runs}"


def _colour(colour: str) -> str:
    """Return #rrggbb as ASS writes it."""
    return f"&H{colour[5:7]}{colour[3:5]}{colour[1:3]}&"
