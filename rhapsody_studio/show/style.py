"""How a show's videos look: the [style] table of rhapsody.toml, which docs/video.md describes."""

import re
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, StrictBool, StrictInt, ValidationInfo

from rhapsody_dataset.utils.cache import content_hash

FramingMode = Literal["auto", "fit"]
CaptionPreset = Literal["bold", "boxed", "pop"]
CaptionSize = Literal["small", "medium", "large"]
CaptionPosition = Literal["bottom", "middle", "top"]
CaptionCase = Literal["original", "upper", "lower"]
Corner = Literal["top-left", "top-right", "bottom-left", "bottom-right"]


def _color(value: object) -> str:
    if not re.fullmatch(r"#[0-9a-fA-F]{6}", str(value)):
        raise ValueError(f'should look like "#ffd23f", not {value!r}')
    return str(value)


def _file_beside_settings(value: object, info: ValidationInfo) -> Path:
    if not isinstance(value, str):
        raise ValueError(f"should be text, not {value!r}")
    path = Path(str(info.context)).parent / value
    if not path.is_file():
        raise ValueError(f"is not a file: {str(path)!r}")
    return path


def _up_to_two_boxes(boxes: tuple[tuple[int, ...], ...]) -> tuple[tuple[int, ...], ...]:
    if len(boxes) > 2 or not all(len(box) == 4 and min(box) >= 0 and min(box[2:]) > 1 for box in boxes):
        raise ValueError("should be one or two lists of x, y, width and height in pixels")
    return boxes


def _respelt(choice: object) -> object:
    return re.sub(r"[ _]", "-", choice.strip().lower()) if isinstance(choice, str) else choice


_Color = Annotated[str, BeforeValidator(_color)]
_File = Annotated[Path, BeforeValidator(_file_beside_settings)]
_ANY_SPELLING = BeforeValidator(_respelt)


@dataclass(frozen=True)
class Style:
    """How videos look. The annotations say how each key is read from the file."""

    font: _File | None = None
    logo: _File | None = None
    cover: _File | None = None
    text_color: _Color = "#ffffff"
    highlight_color: _Color = "#ffd23f"
    background_color: _Color = "#16213e"
    crop_boxes: Annotated[tuple[tuple[StrictInt, ...], ...], AfterValidator(_up_to_two_boxes)] = ()
    """x, y, width and height, in the source's pixels, of what 9:16 shows: one part, or the top and the bottom one."""
    framing: Annotated[FramingMode, _ANY_SPELLING] = "auto"
    """Whether to crop to faces, or always to fit the whole picture."""
    caption_preset: Annotated[CaptionPreset, _ANY_SPELLING] = "bold"
    caption_size: Annotated[CaptionSize, _ANY_SPELLING] = "medium"
    caption_position: Annotated[CaptionPosition, _ANY_SPELLING] = "bottom"
    """Where captions go, unless a face is there."""
    caption_case: Annotated[CaptionCase, _ANY_SPELLING] = "original"
    title: StrictBool = True
    name_straps: StrictBool = True
    """Whether a speaker's name shows when they first speak in a clip."""
    logo_corner: Annotated[Corner, _ANY_SPELLING] = "top-right"

    def state(self) -> object:
        """Return what changes when the look does, with files named by their content."""
        return [content_hash(value) if isinstance(value, Path) else value for value in astuple(self)]
