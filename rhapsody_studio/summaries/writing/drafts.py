"""What a language model is asked for, and what it offers. Nothing in a draft has been checked."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

Task: TypeAlias = Literal["topic", "title", "point", "subject"]
"""A chapter's topic, a clip's title, a passage's main point in a sentence, or a whole episode's subject."""


class Request(NamedTuple):
    """One line to write from some material."""

    task: Task
    material: str


class Draft(NamedTuple):
    """A line that a model offers."""

    text: str
    log_probability: float | None = None
    """Of the whole line. Only the local model tells."""


def outline(title: str, topics: Sequence[str]) -> str:
    """Return the material from which an episode's subject is written."""
    return "\n".join([*([f"Title: {title}"] if title else []), "Chapters:", *topics])
