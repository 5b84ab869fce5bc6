"""Choosing among a model's drafts the best that is well formed and keeps to its passage, or none."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from rhapsody_studio.summaries.writing.checks import Evidence, names_in
from rhapsody_studio.summaries.writing.drafts import Draft, Task
from rhapsody_studio.summaries.writing.terms import content_words, stem

_WORDS: dict[Task, range] = {
    "topic": range(2, 12),
    "title": range(3, 14),
    "point": range(6, 31),
    "subject": range(1, 17),
}
_MAX_CHARACTERS: dict[Task, int] = {"topic": 70, "title": 72, "point": 200, "subject": 110}
_MARKUP_OR_ADDRESS = re.compile(r"[\x00-\x1f<>{}\[\]|*`\\@�]|://|www\.|(?:^|\s)#")
# A line stands alone, where these have nobody to point to.
_SPEAKER = re.compile(r"\b(?:I|[Mm]y|me|[Tt]he (?:speaker|guest|host))\b")
_THIRD_PERSON = re.compile(r"\b(?:s?he|his|her|him)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Strictness:
    """The least shares of a line's content words that must be said."""

    anywhere: float
    """In its passage."""
    of_a_point: float
    """In three neighbouring sentences, for a point."""
    with_a_name: float
    """In three neighbouring sentences, for a title or a point that names somebody or something."""
    lean: float
    """What saying them all is worth, in a draft's mean log probability."""


SMALL_MODEL = Strictness(anywhere=0.66, of_a_point=0.8, with_a_name=0.75, lean=0.5)
"""It goes wrong where it strays from the speaker's words."""
LARGE_MODEL = Strictness(anywhere=0.25, of_a_point=0.34, with_a_name=0.34, lean=0.0)
"""It can be left to paraphrase."""


class Line(NamedTuple):
    """A draft that passed."""

    text: str
    merit: float
    """Compares between the lines of one model and task."""


def best_line(task: Task, drafts: Iterable[Draft], evidence: Evidence, strictness: Strictness) -> Line | None:
    """Return the likeliest draft that has no fault, with a lean toward those that keep to the words said."""
    lines = [Line(_finished(task, text), log_probability) for text, log_probability in drafts]
    sound = [line for line in lines if not fault(task, line.text, evidence, strictness)]
    ranked = [Line(text, merit + strictness.lean * evidence.share_said(text)) for text, merit in sound]
    return max(ranked, key=lambda line: line.merit, default=None)


def fault(task: Task, line: str, evidence: Evidence, strictness: Strictness) -> str | None:
    """Return why a line may not be published, or None."""
    if len(line.split()) not in _WORDS[task] or len(line) > _MAX_CHARACTERS[task]:
        return "its length"
    before_pronoun, *after = _THIRD_PERSON.split(line)
    if _MARKUP_OR_ADDRESS.search(line) or _SPEAKER.search(line) or (after and not names_in(before_pronoun)):
        return "its form"
    uses = Counter(map(stem, content_words(line)))
    if max(uses.values(), default=0) > (2 if task == "point" else 1):
        return "a repeated word"
    if invention := evidence.invention(line):
        return f"{invention}, which is not said"
    if evidence.share_said(line) < strictness.anywhere:
        return "too many words that are not said"
    if task == "subject":
        return None
    if evidence.turns_round(line):
        return "a negation that differs"
    has_name, share = bool(names_in(line)), evidence.support(line).share
    if (task == "point" and share < strictness.of_a_point) or (
        has_name and task != "topic" and share < strictness.with_a_name
    ):
        return "words that are not said together"
    if has_name and task == "point" and evidence.drops_a_hedge(line):
        return "a dropped hedge"
    return None


def _finished(task: Task, text: str) -> str:
    """Give a line its capital, and a point its full stop. "iPhone" keeps its spelling."""
    text = " ".join(text.split())
    if task != "point":
        text = text.removesuffix(".")
    elif text[-1:].isalnum():
        text += "."
    return text[:1].upper() + text[1:] if text.partition(" ")[0].islower() else text
