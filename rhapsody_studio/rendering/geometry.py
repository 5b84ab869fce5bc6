"""Rectangles, with y counted from the top."""

from typing import NamedTuple


class Rect(NamedTuple):
    """A rectangle, by its top left corner and its size."""

    x: float
    y: float
    width: float
    height: float

    @classmethod
    def between(cls, left: float, top: float, right: float, bottom: float) -> "Rect":
        """Return the one with these edges, which is empty if they cross."""
        return cls(float(left), float(top), max(0.0, float(right - left)), max(0.0, float(bottom - top)))

    @property
    def right(self) -> float:
        """Its right edge."""
        return self.x + self.width

    @property
    def bottom(self) -> float:
        """Its bottom edge."""
        return self.y + self.height

    @property
    def centre_x(self) -> float:
        """Halfway between its sides."""
        return self.x + self.width / 2

    @property
    def centre_y(self) -> float:
        """Halfway between its top and its bottom."""
        return self.y + self.height / 2

    def holds(self, x: float, y: float) -> bool:
        """Whether the point lies in it."""
        return self.x <= x <= self.right and self.y <= y <= self.bottom

    def overlaps(self, other: "Rect") -> bool:
        """Whether the two share more than an edge."""
        is_across = max(self.x, other.x) < min(self.right, other.right)
        return is_across and max(self.y, other.y) < min(self.bottom, other.bottom)

    def intersection(self, other: "Rect") -> "Rect":
        """Return what the two share."""
        return Rect.between(
            max(self.x, other.x), max(self.y, other.y), min(self.right, other.right), min(self.bottom, other.bottom)
        )

    def union(self, other: "Rect") -> "Rect":
        """Return the smallest rectangle around both."""
        return Rect.between(
            min(self.x, other.x), min(self.y, other.y), max(self.right, other.right), max(self.bottom, other.bottom)
        )

    def grown(self, margin: float) -> "Rect":
        """Return it with this much more on every side."""
        return Rect(self.x - margin, self.y - margin, self.width + 2 * margin, self.height + 2 * margin)

    def mapped(self, source: "Rect", target: "Rect") -> "Rect":
        """Return where it lands when `source` is drawn into `target`."""
        across, down = target.width / source.width, target.height / source.height
        x, y = target.x + (self.x - source.x) * across, target.y + (self.y - source.y) * down
        return Rect(x, y, self.width * across, self.height * down)

    def fitted_in(self, area: "Rect", share: float = 1.0) -> "Rect":
        """Return the largest of its shape that fits in the middle of `area`, or that `share` of the size."""
        scale = share * min(area.width / self.width, area.height / self.height)
        width, height = self.width * scale, self.height * scale
        return Rect(area.centre_x - width / 2, area.centre_y - height / 2, width, height)

    def on_even_pixels(self) -> "Rect":
        """Return it with its edges where 4:2:0 video can have them."""
        x, y, right, bottom = (2 * round(edge / 2) for edge in (self.x, self.y, self.right, self.bottom))
        return Rect(x, y, max(2, right - x), max(2, bottom - y))
