"""Stretches of an episode, as people write them in TOML."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from rhapsody_dataset.episode import MAX_DURATION_S
from rhapsody_dataset.transcripts.cues import parse_clock
from rhapsody_dataset.utils.files import folded
from rhapsody_dataset.utils.validation import known_keys


def _seconds(value: object) -> float:
    text = str(value).strip()
    try:
        seconds = -parse_clock(text[1:]) if text.startswith(("-", "−", "–")) else parse_clock(text)
    except ValueError:
        raise ValueError(f'is {value!r:.80}, which is not a time such as 90 or "1:30"') from None
    if not abs(seconds) <= MAX_DURATION_S:
        raise ValueError(f"is {value!r:.80}, which is not a time within {MAX_DURATION_S // 3600} hours")
    return seconds


Seconds = Annotated[float, BeforeValidator(_seconds)]
"""Written as 90, "1:30" or "1:01:30"."""


@dataclass(frozen=True)
class Range:
    """A stretch in seconds. A negative time counts back from the episode's end."""

    start: Seconds = 0.0
    end: Seconds | None = None
    """None is the episode's end."""
    episode: Annotated[str, BeforeValidator(str)] | None = None
    """An id or a file's name. None is every episode."""

    def applies_to(self, names: Iterable[str]) -> bool:
        """Whether it is of the episode that goes by any of these names."""
        return self.episode is None or folded(self.episode) in map(folded, names)

    def span(self, duration: float) -> tuple[float, float]:
        """Return its start and end in an episode of this many seconds."""
        end = duration if self.end is None else self.end
        return (self.start + duration if self.start < 0 else self.start, end + duration if end < 0 else end)


def _in_order(stretch: Range) -> Range:
    if stretch.end is not None and (stretch.start < 0) == (stretch.end < 0) and stretch.end <= stretch.start:
        raise ValueError(f"ends before it starts: from {stretch.start:g} to {stretch.end:g} s")
    return stretch


IN_ORDER = AfterValidator(_in_order)


def respelt_key(key: str) -> str:
    """Return our spelling of a key that may have capitals, dashes or British spelling."""
    return key.lower().replace("-", "_").replace("colour", "color")


def table_of(record: type) -> BeforeValidator:
    """Take a dataclass's keys in any case, with dashes or British spelling, and refuse any other key."""
    check = known_keys(entry.name for entry in fields(record))

    def respelt(values: Any) -> Any:
        return check({respelt_key(key): values[key] for key in values}) if isinstance(values, dict) else values

    return BeforeValidator(respelt)
