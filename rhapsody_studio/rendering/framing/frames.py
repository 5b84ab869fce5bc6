"""A recording's picture as numbered frames at a constant rate, the same for looking at it and for rendering it."""

import math
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rhapsody_dataset import RhapsodyError
from rhapsody_dataset.ffmpeg import reading
from rhapsody_dataset.media import Picture
from rhapsody_studio.rendering.footage import Footage, find_footage, picture_start
from rhapsody_studio.rendering.geometry import Rect

# Below the first, as in a slide show, captions would lag their words. The apps play no more than the second.
_MIN_RATE, _MAX_RATE = 14, 61
# A higher rate is only the clock of a file whose frames come at any time.
_MAX_TRUE_RATE = 241


class Frame(NamedTuple):
    """One frame, as rows × columns of levels from 0 to 255."""

    grey: np.ndarray
    redness: np.ndarray
    """Its Cr plane, at half the size. Grey is 128."""


def output_rate(rate: Fraction | None) -> Fraction:
    """Return the frames a second of a video made from a picture: its own, or a multiple or a part of an extreme one."""
    if not rate or rate > _MAX_TRUE_RATE:
        return Fraction(30)
    if rate < _MIN_RATE:
        return rate * math.ceil(24 / rate)
    return rate / math.ceil(rate / _MAX_RATE)


@dataclass(frozen=True)
class Frames:
    """The frames of a recording. They go on for ever: each is held until the next, and the last for good."""

    media: Path
    picture: Picture
    rate: Fraction
    origin: float
    """When frame 0 shows, in seconds of the sound. It is chosen so that the recording's own frames fall on ours."""

    @classmethod
    def of(cls, media: Path, picture: Picture) -> "Frames":
        """Number the frames of a recording that has this picture."""
        rate = output_rate(picture.rate)
        start = picture_start(media, picture)
        return cls(media, picture, rate, start - round(start * rate) / float(rate))

    @property
    def bounds(self) -> Rect:
        """The whole picture, in square pixels, as a player shows it."""
        return Rect(0, 0, self.picture.width * self.picture.pixel_aspect, self.picture.height)

    def number_at(self, seconds: float) -> int:
        """Return the frame that is nearest to a time of the sound."""
        return max(0, round((seconds - self.origin) * self.rate))

    def source(self, numbers: range, scratch: Path) -> tuple[Footage, str]:
        """Return an input for ffmpeg, and the filters after which its frames are these and those that follow."""
        start, end = (self.origin + number / float(self.rate) for number in (numbers.start, numbers.stop))
        footage = find_footage(self.media, self.picture, start, end, scratch)
        # A picture that changes its size would have ffmpeg start the filters again, and lose their count of frames.
        footage = footage._replace(options=[*footage.options, "-reinit_filter", "0"])
        timed = f"settb=AVTB,setpts=PTS-({footage.clip_start:.6f})/TB,fps={self.rate}:start_time=0"
        return footage, f"tpad=stop=-1:stop_mode=clone,{timed}"

    def read(self, numbers: range, width: int, height: int) -> Iterator[Frame]:
        """Yield these frames at that size, which is even both ways."""
        pixels, count = width * height, 0
        with tempfile.TemporaryDirectory() as scratch:
            footage, filters = self.source(numbers, Path(scratch))
            small = f"scale={width}:{height}:flags=area:out_range=full,format=yuv420p"
            output = ["-map", f"0:{footage.stream}", "-vf", f"{filters},{small}", "-frames:v", str(len(numbers))]
            with reading(footage.path, [*output, "-f", "rawvideo"], footage.options) as pipe:
                while len(planes := np.frombuffer(pipe.read(pixels * 3 // 2), np.uint8)) == pixels * 3 // 2:
                    count += 1
                    yield Frame(planes[:pixels].reshape(height, width), planes[-pixels // 4 :].reshape(height // 2, -1))
        if count < len(numbers):
            raise RhapsodyError(f"The picture of {self.media} cannot be decoded. Is the file damaged?")
