"""An episode's description: composed from checked lines, or a language model's with every sentence checked."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from rhapsody_studio.summaries.writing.checks import Evidence
from rhapsody_studio.summaries.writing.choosing import MARKUP_OR_ADDRESS, Line
from rhapsody_studio.summaries.writing.terms import content_words, is_common, stem, words_of
from rhapsody_studio.text.keyphrases import listed

_WORDS_A_TOPIC = 20
_TOPICS_A_SENTENCE = 3
# A topic with "and" in it muddles a list.
_LIST_COST = 1.0
_SENTENCE_END = re.compile(
    r"(?<!\b[A-Z])(?<!\bDr)(?<!\bMr)(?<!\bMs)(?<!\bMrs)(?<!\bSen)(?<!\bProf)([.?!][\"”]?) (?=\W?[A-Z0-9])"
)


def composed(
    people: Sequence[str], subject: str | None, topics: Sequence[Line], words: int, said: Iterable[str] = ()
) -> str:
    """Say who talks about what, within `words` words, or return "" if nothing fits.

    A small model's own paragraphs invent, so it writes only the subject and the topics, and nobody is made to claim
    anything. The surest topics that do not repeat each other are given, in the episode's order. `said` are the
    episode's sentences, which tell whether a line's first word is a name.
    """
    spellings = Counter(word for sentence in said for word in words_of(sentence)[1:])
    subject = subject and _mid_sentence(subject, spellings)
    topics = [line._replace(text=_mid_sentence(line.text, spellings)) for line in topics]
    chosen = _distinct(topics, subject or "")[: max(_TOPICS_A_SENTENCE, words // _WORDS_A_TOPIC)]
    for named in (people, ()):
        for count in reversed(range(len(chosen) + 1)):
            text = _prose(named, subject, [line.text for line in topics if line in chosen[:count]])
            if 0 < len(text.split()) <= words:
                return text
    return ""


def checked(description: str, evidence: Evidence, words: int) -> str:
    """Return a description without the sentences that invent, or that run past `words` words."""
    kept: list[str] = []
    for sentence in _SENTENCE_END.sub("\\1\n", description).split("\n"):
        if evidence.invention(sentence) or MARKUP_OR_ADDRESS.search(sentence.replace("*", "")):
            # The next sentence may go on about "her", who is no longer there.
            break
        if kept and len(" ".join([*kept, sentence]).split()) > words:
            break
        kept.append(sentence)
    whole = " ".join(kept).split()
    return " ".join(whole[:words]) + ("…" if len(whole) > words else "")


def _distinct(topics: Sequence[Line], subject: str) -> list[Line]:
    """Return the topics from the surest down, without any that mostly repeats the subject or a surer one."""
    chosen: list[Line] = []
    covered = [set(map(stem, content_words(subject)))]
    for line in sorted(topics, key=lambda line: _LIST_COST * (" and " in line.text) - line.merit):
        stems = set(map(stem, content_words(line.text)))
        if not re.search(r"[,?:!]|\b[Yy]our?\b", line.text) and all(
            2 * len(stems & others) < len(stems) for others in covered
        ):
            chosen.append(line)
            covered.append(stems)
    return chosen


def _prose(people: Sequence[str], subject: str | None, topics: Sequence[str]) -> str:
    groups = [_series(topics[at : at + _TOPICS_A_SENTENCE]) for at in range(0, len(topics), _TOPICS_A_SENTENCE)]
    if not subject and not groups:
        return ""
    if len(people) > 1:
        opening = f"{listed(people)} discuss"
    else:  # one name may be the host's, while a guest does the talking
        opening = " ".join(["This episode", *(f"with {name}" for name in people), "is about" if subject else "covers"])
    sentences = [f"{opening} {subject or groups.pop(0)}"]
    it = "The episode" if len(people) > 1 else "It"
    leads = [f"{it} covers", "It also looks at"] if subject else [f"{it} also looks at", "It goes on to"]
    sentences += [f"{leads[at % 2]} {group}" for at, group in enumerate(groups)]
    return " ".join(f"{sentence.removesuffix('.')}." for sentence in sentences)


def _series(items: Sequence[str]) -> str:
    """Join phrases, with a comma before the last "and" where they are many or hold one themselves."""
    if len(items) > 2 or (len(items) == 2 and " and " in " ".join(items)):
        return f"{', '.join(items[:-1])}, and {items[-1]}"
    return listed(items)


def _mid_sentence(phrase: str, spellings: Counter[str]) -> str:
    """Take the capital off a first word that is no name, nor the start of one such as "Wall Street"."""
    first, second, *_ = [*words_of(phrase), "", ""]
    starts_a_name = (
        second[:1].isupper() and bool(content_words(first)) and not first.endswith("ing") and second[1:].islower()
    )
    small, capital = spellings[first.lower()], spellings[first]
    is_plain = (
        (is_common(first) if small == capital else small > capital)
        and first[1:] == first[1:].lower()
        and not starts_a_name
    )
    return phrase[0].lower() + phrase[1:] if is_plain else phrase
