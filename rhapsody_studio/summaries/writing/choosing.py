"""Choosing among a model's drafts the best that is well formed and keeps to its passage, or none."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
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
MARKUP_OR_ADDRESS = re.compile(r"[\x00-\x1f<>{}\[\]|*`\\@�]|://|www\.|\w\.(?:com|org|net|io|co|ly)\b|(?:^|\s)#")
_PAST_TENSES = frozenset("stole took lost won broke hid sold paid quit shot sent gave left beat caught".split())
# A line stands alone, where these have nobody to point to.
_SPEAKER = re.compile(r"\b(?:I|[Mm]y|me|[Tt]he (?:speaker|guest|host))\b")
_THIRD_PERSON = re.compile(r"\b(?:s?he|his|her|him)\b", re.IGNORECASE)


# The least share of a line's content words that its passage must hold. A large model can be left to paraphrase.
_MIN_SAID_BY_SMALL_MODEL, _MIN_SAID = 0.66, 0.25
_MIN_SAID_TOGETHER = 0.34
_MIN_BROAD = 0.75
# These add to a local draft's log probability. They are a regression on model-labelled drafts: see adapter/README.md.
_LINKED_GAIN, _CLOSE_GAIN, _NAME_COST = 0.5, 1.2, 0.7
_CLOSE_WORDS = 4
# Under these, one in four is false. A name needs more, since what is false is then about somebody.
_MIN_MERIT, _MIN_MERIT_WITH_NAME = -7.5, -5.0


class Line(NamedTuple):
    """A draft that passed."""

    text: str
    merit: float
    """The higher, the likelier that it is usable and true. It is 0 for all of a large model's."""


def best_line(task: Task, drafts: Iterable[Draft], evidence: Evidence) -> Line | None:
    """Return the draft without a fault that has most merit, if that is enough, or the first of equals."""
    finished = (draft._replace(text=_finished(task, draft.text)) for draft in drafts)
    lines = [Line(draft.text, _merit(draft, evidence)) for draft in finished if not fault(task, draft, evidence)]
    sure = [line for line in lines if line.merit >= (_MIN_MERIT_WITH_NAME if names_in(line.text) else _MIN_MERIT)]
    return max(sure, key=lambda line: line.merit, default=None)


def fault(task: Task, draft: Draft, evidence: Evidence) -> str | None:
    """Return why a draft may not be published, or None."""
    line, is_local = draft.text, draft.log_probability is not None
    if len(line.split()) not in _WORDS[task] or len(line) > _MAX_CHARACTERS[task]:
        return "its length"
    before_pronoun, *after = _THIRD_PERSON.split(line)
    if MARKUP_OR_ADDRESS.search(line) or _SPEAKER.search(line) or (after and not names_in(before_pronoun)):
        return "its form"
    if is_local and max(Counter(map(stem, content_words(line))).values(), default=0) > 1:
        return "a repeated word"
    if invention := evidence.invention(line):
        return f"{invention}, which is not said"
    if evidence.share_said(line) < (_MIN_SAID_BY_SMALL_MODEL if is_local else _MIN_SAID):
        return "too many words that are not said"
    return None if task == "subject" else _changed_meaning(task, line, evidence, is_local=is_local)


def best_subject(drafts: Iterable[Draft], title: str, topics: Sequence[str]) -> str | None:
    """Return the likeliest draft that is about a whole episode: its words are in the title or in several topics."""
    uses = Counter(term for topic in topics for term in set(map(stem, content_words(topic))))
    broad = {*map(stem, content_words(title)), *(term for term, count in uses.items() if count > 1)}
    for draft in drafts:
        line = draft._replace(text=_finished("subject", draft.text))
        is_broad = [stem(word) in broad for word in content_words(line.text)]
        if sum(is_broad) >= _MIN_BROAD * len(is_broad) and not fault("subject", line, Evidence([title, *topics])):
            return line.text
    return None


def _changed_meaning(task: Task, line: str, evidence: Evidence, *, is_local: bool) -> str | None:
    has_name = bool(names_in(line))
    # "Ada Lovell arrested" claims something, where "Ada Lovell and the tariffs" does not.
    has_verb = any(word.endswith("ed") or word in _PAST_TENSES for word in content_words(line))
    is_claim = task != "topic" or line.startswith(("Why ", "How ", "Whether ")) or (has_name and has_verb)
    if is_local and is_claim and has_name:  # over a quarter of these are false, whatever the checks below say
        return "a claim about a name"
    if (is_claim or has_name) and evidence.turns_round(line):
        return "a negation that differs"
    if is_local and has_name and evidence.widest_gap(line) == math.inf:
        return "words that are not said together"
    if is_claim and (has_name or task == "point") and evidence.support(line).share < _MIN_SAID_TOGETHER:
        return "words that are not said together"
    if is_claim and has_name and evidence.drops_a_hedge(line):
        return "a dropped hedge"
    return None


def _merit(draft: Draft, evidence: Evidence) -> float:
    if draft.log_probability is None:
        return 0.0
    merit, gap = draft.log_probability, evidence.widest_gap(draft.text)
    if gap < math.inf:
        merit += _LINKED_GAIN
    if gap <= _CLOSE_WORDS:
        merit += _CLOSE_GAIN
    return merit - _NAME_COST if names_in(draft.text) else merit


def _finished(task: Task, text: str) -> str:
    """Give a line its capital, and a point its full stop. "iPhone" keeps its spelling."""
    text = " ".join(text.split())
    if task != "point":
        text = re.sub(r"(?<!\.\w)\.$", "", text)  # "U.S." keeps its own
    elif text[-1:].isalnum():
        text += "."
    return text[:1].upper() + text[1:] if text.partition(" ")[0].islower() else text
