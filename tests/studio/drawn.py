"""Drawn people who sway and talk, and recordings of them."""

import math
from typing import NamedTuple

import av
import cv2
import numpy as np

from rhapsody_studio.rendering.geometry import Rect

WIDTH, HEIGHT, RATE = 480, 270, 15
SKIN = (205, 160, 130)
ALWAYS, NEVER = ((0, 999),), ()


class Sitter(NamedTuple):
    x: float
    y: float = 100
    size: float = 60
    """From the forehead to the chin."""
    talks: tuple[tuple[float, float], ...] = ALWAYS
    skin: tuple[int, int, int] = SKIN
    sway: float = 0.05
    walks: float = 0
    """Pixels a second."""

    @property
    def face(self):
        return Rect(self.x - 0.38 * self.size, self.y - 0.5 * self.size, 0.76 * self.size, self.size)

    @property
    def head(self):
        return Rect(self.x - 0.45 * self.size, self.y - 0.72 * self.size, 0.9 * self.size, 1.24 * self.size)

    @property
    def eyes(self):
        return Rect(self.x - 0.3 * self.size, self.y - 0.12 * self.size, 0.6 * self.size, 0.01)

    def draw(self, picture, seconds):
        x = self.x + self.walks * seconds + self.sway * self.size * math.sin(2 * seconds)
        is_talking = any(start <= seconds < end for start, end in self.talks)
        gape = 0.02 + 0.06 * is_talking * abs(math.sin(9 * seconds))

        def oval(across, down, half_width, half_height, colour):
            centre = round(16 * (x + across * self.size)), round(16 * (self.y + down * self.size))
            axes = round(16 * half_width * self.size), round(16 * half_height * self.size)
            cv2.ellipse(picture, centre, axes, 0, 0, 360, colour, -1, cv2.LINE_AA, shift=4)

        def shade(share):
            return [share * level for level in self.skin]

        oval(0, 1.9, 1.0, 1.35, (40, 60, 100))
        oval(0, -0.25, 0.45, 0.47, (35, 25, 20))
        oval(0, 0, 0.39, 0.52, self.skin)
        for side in (-1, 1):
            oval(side * 0.18, -0.12, 0.13, 0.07, shade(0.7))
            oval(side * 0.18, -0.11, 0.07, 0.035, shade(0.2))
            oval(side * 0.18, -0.21, 0.12, 0.02, shade(0.35))
        oval(0, -0.02, 0.04, 0.13, shade(1.12))
        oval(0, 0.13, 0.09, 0.03, shade(0.6))
        oval(0, 0.26 + gape, 0.14, gape, shade(0.4))


def room(*sitters, wall=(120, 125, 130)):
    """Return a shot: a function from seconds to a picture."""

    def shot(seconds):
        picture = np.full((HEIGHT, WIDTH, 3), wall, np.uint8)
        for sitter in sitters:
            sitter.draw(picture, seconds)
        return cv2.GaussianBlur(picture, (0, 0), 0.8)

    return shot


def slide(inset=None):
    def shot(seconds):
        picture = np.full((HEIGHT, WIDTH, 3), 255, np.uint8)
        for line, text in enumerate(["Three ways to save", "Start early", "Keep going"]):
            cv2.putText(picture, text, (30, 60 + 50 * line), cv2.FONT_HERSHEY_SIMPLEX, 0.9, (0, 0, 0), 2)
        if inset:
            picture[190:, 380:] = room(inset)(seconds)[190:, 380:]
        return picture

    return shot


def record(path, *shots, rate=RATE):
    """Write (seconds, shot) pairs one after another, with no sound."""
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", rate, {"preset": "ultrafast", "crf": "16"})
        stream.height, stream.width = shots[0][1](0).shape[:2]
        number = 0
        for seconds, shot in shots:
            for _ in range(round(seconds * rate)):
                container.mux(stream.encode(av.VideoFrame.from_ndarray(shot(float(number / rate)), format="rgb24")))
                number += 1
        container.mux(stream.encode())
    return path
