"""Fonts from packages, chosen letter by letter. Left to itself, libass draws nothing where a system has no font."""

import io
import logging
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial
from importlib import metadata
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from fontTools.ttLib import TTFont, TTLibError

from rhapsody_dataset import RhapsodyError

logger = logging.getLogger(__name__)

# Records of OpenType's name table.
_FULL_NAME, _POSTSCRIPT_NAME = 4, 6


class Font(NamedTuple):
    """A font file with what is needed to set text in it. Lengths are ems."""

    name: str
    """By which libass knows it."""
    advances: dict[int, float]
    """The width of each letter that it has, by code point."""
    ascent: float
    descent: float
    data: bytes


class Fonts:
    """The fonts that text is set in. The show's `own` font is tried first."""

    def __init__(self, own: Path | None) -> None:
        self._loaders: list[Callable[[], Font]] = [_fira, _noto_cjk]
        if own:
            status = own.stat()
            self._loaders.insert(0, partial(_from_file, own, (status.st_size, status.st_mtime_ns)))

    @property
    def first(self) -> Font:
        """The show's font, or else the packaged one."""
        return self._loaders[0]()

    def runs(self, text: str) -> Iterator[tuple[Font, str]]:
        """Yield pieces of the text, each with the first font that has its letters."""
        for index, letters in groupby(text, self._first_with):
            yield self._loaders[index](), "".join(letters)

    def width(self, text: str) -> float:
        """Return how many ems a line takes. Kerning and joined letters make it a little less."""
        return sum(font.advances.get(ord(letter), 1.0) for font, run in self.runs(text) for letter in run)

    def _first_with(self, letter: str) -> int:
        for index, load in enumerate(self._loaders):
            if ord(letter) in load().advances:
                return index
        _warn_once(letter)
        return 0


def main_font(own: Path | None) -> bytes:
    """Return the file of the font that most text is in, for a preview in a browser."""
    return Fonts(own).first.data


@cache
def _warn_once(letter: str) -> None:
    logger.warning("No packaged font has %r. If the video lacks it, set a font in rhapsody.toml.", letter)


def _parsed(data: bytes) -> Font:
    font = TTFont(io.BytesIO(data), fontNumber=0)
    # libass knows a font with PostScript outlines by that name, and any other by its full name.
    name = font["name"].getDebugName(_POSTSCRIPT_NAME if "CFF " in font else _FULL_NAME)
    em, metrics = font["head"].unitsPerEm, font["hmtx"].metrics
    # It sizes a font as Windows does, by these two.
    ascent, descent = (font["OS/2"].usWinAscent, font["OS/2"].usWinDescent) if "OS/2" in font else (0, 0)
    if not ascent + descent:
        ascent, descent = font["hhea"].ascent, -font["hhea"].descent
    return Font(
        name="".join(letter for letter in name if letter not in "{}\\,"),
        advances={letter: metrics[glyph][0] / em for letter, glyph in font.getBestCmap().items()},
        ascent=ascent / em,
        descent=descent / em,
        data=data,
    )


@lru_cache(maxsize=4)
def _from_file(path: Path, _state: tuple[int, int]) -> Font:
    try:
        return _parsed(path.read_bytes())
    except (TTLibError, KeyError, TypeError, AttributeError):
        raise RhapsodyError(f"{path} is not a TrueType or OpenType font.") from None


@cache
def _fira() -> Font:
    """FiraGO Bold: Latin, Greek, Cyrillic, Arabic, Hebrew, Devanagari, Thai and Georgian."""
    import pymupdf_fonts

    return _parsed(pymupdf_fonts.myfont("figbo"))


@cache
def _noto_cjk() -> Font:
    files = metadata.files("noto-cjk-sans-jp-bold") or []
    return _parsed(next(file for file in files if file.suffix == ".otf").read_binary())
