"""Checking a written line against the words that it was written from."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, product
from typing import NamedTuple

from rhapsody_studio.summaries.writing.numbers import with_digits
from rhapsody_studio.summaries.writing.terms import is_common, stem, words_of
from rhapsody_studio.text.keyphrases import FUNCTION_WORDS

_AMOUNTS = re.compile(r"(?:hundred|thousand|[mb]illion|trillion|dozen)s?|half|twice|percent")
_NEGATION = re.compile(r"no|not|never|cannot|nobody|nothing|none|neither|nor|without|\w+n't")
_HEDGE = re.compile(
    r"may|might|could|would|maybe|perhaps|probably|possibly|can|allegedly|reportedly|if|whether|imagine|suppose"
)
_BEFORE_A_SPEAKER = (
    r"according to|says|said|joined by|hosts?|guests?|featur(?:es|ing)|hears? from"
    r"|(?:conversation|interview|talks?|speaks?|chats?|down) with"
)
_SPEECH_VERB = (
    r"said|told|(?:say|tell|explain|argue|claim|admit|reveal|share|describe|recall|warn|believe|think|talk|speak|join|"
    r"discuss|interview|host|welcome|reflect|recount|insist|suggest|confess|chat|explore)(?:s|es|d|ed|ted|ing)?"
    r"|(?:sits?|breaks?) down|walks? (?:us|listeners)|dives?|stops? by"
)
_NOT_A_COUNT = re.compile(r"\b(?:the two|(?:first|second) half)\b", re.IGNORECASE)
_YEAR = re.compile(r"(?:1[5-9]|20)\d\d")
_QUOTED = re.compile(r"""["“„«]([^"“”»]*)(?:["”»]|$)|(?<!\w)['‘](.+?)['’](?!\w)""")
_EVERYDAY_UNITS = frozenset(map(stem, "day days week weeks year years time times people".split()))
_REPORTING = frozenset("said says told tells".split())
# In a whole episode nearly everybody who is mentioned has said something.
_MAX_REPORTING_SENTENCES = 80
_WINDOW_SENTENCES = 3
_NEGATION_REACH_WORDS = 3
_NEAR_WORDS = 2


class Support(NamedTuple):
    """The neighbouring sentences that hold most of a line."""

    first: int
    stop: int
    share: float
    """Of the line's content words."""


class Evidence:
    """What a line may draw on.

    Args:
        sentences: What was said.
        known: Other texts whose names and numbers may be used, such as the episode's title.
        speakers: Those to whom a line may credit what was said.
    """

    def __init__(self, sentences: Sequence[str], known: Iterable[str] = (), speakers: Iterable[str] = ()) -> None:
        speakers = list(speakers)
        self._printed = sentences
        self._sentences = [_tokens(sentence) for sentence in sentences]
        self._stems = [set(map(stem, tokens)) for tokens in self._sentences]
        self._texts = [*self._sentences, *map(_tokens, (*known, *speakers))]
        self._vocabulary = {token for tokens in self._texts for token in tokens}
        self._speakers = {token for name in speakers for token in _tokens(name)}

    def invention(self, line: str) -> str | None:
        """Return the first name, number, quotation or attribution in a line that the evidence lacks, if any."""
        return next(self._inventions(line), None)

    def share_said(self, line: str) -> float:
        """Return how many of a line's content words, from 0 to 1, are said anywhere."""
        return self._share(_content_stems(line), 0, len(self._sentences))

    def support(self, line: str) -> Support:
        """Return the shortest run of up to three sentences that holds most of a line's content words."""
        stems, count = _content_stems(line), len(self._sentences)
        runs = [(first, first + size) for size in range(1, _WINDOW_SENTENCES + 1) for first in range(count - size + 1)]
        return max((Support(*run, self._share(stems, *run)) for run in runs), key=lambda found: found.share)

    def widest_gap(self, line: str) -> float:
        """Return how many words apart, at most, a line's neighbouring content words are said in one sentence.

        It is infinite if two of them share no sentence: the line then makes a link that the speaker did not, as
        "Lovell's visit" does of "Lovell wants the island. That explains the visit." A list's items need no link.
        """
        items = (_ordered_stems(item) for item in re.split(r",| and | versus | vs\.? ", line))
        return max((self._gap(*pair) for stems in items for pair in pairwise(stems)), default=0)

    def turns_round(self, line: str) -> bool:
        """Whether a line denies what its support asserts, or asserts what that denies."""
        if _is_open_question(line):
            return False
        first, stop, _ = self.support(line)
        if any(map(_NEGATION.fullmatch, _tokens(line))):
            return not any(_NEGATION.fullmatch(token) for tokens in self._sentences[first:stop] for token in tokens)
        polarities = {pair for sentence in self._printed[first:stop] for pair in _polarities(sentence)}
        return any((term, True) in polarities and (term, False) not in polarities for term in _content_stems(line))

    def drops_a_hedge(self, line: str) -> bool:
        """Whether a line is sure of what its support only supposes."""
        first, stop, _ = self.support(line)
        is_hedged = any(_HEDGE.fullmatch(token) for tokens in self._sentences[first:stop] for token in tokens)
        return is_hedged and not _is_open_question(line) and not any(map(_HEDGE.fullmatch, _tokens(line)))

    def _gap(self, one: str, other: str) -> float:
        gaps = (
            abs(at - other_at)
            for tokens, stems in zip(self._sentences, self._stems, strict=True)
            if one in stems and other in stems
            for (at, first), (other_at, second) in product(enumerate(map(stem, tokens)), repeat=2)
            if (first, second) == (one, other)
        )
        return min(gaps, default=math.inf)

    def _share(self, stems: set[str], first: int, stop: int) -> float:
        return len(stems & set().union(*self._stems[first:stop])) / len(stems) if stems else 0.0

    def _inventions(self, line: str) -> Iterator[str]:
        tokens = _tokens(_NOT_A_COUNT.sub("", line))
        for name in names_in(line):
            parts = _tokens(name)
            if not all(self._is_said(part) for part in parts) or not all(map(self._is_said_in_a_row, pairwise(parts))):
                yield name
            elif _is_credited(name, line) and not self._may_credit(parts):
                yield f"{name} as a speaker"
        for at, token in enumerate(tokens):
            if _is_number(token) and not self._is_counted(token, tokens[at + 1] if at + 1 < len(tokens) else ""):
                yield token
        for double, single in _QUOTED.findall(line):
            if not self._is_said_in_a_row(_tokens(double or single)):
                yield f"“{double or single}”"

    def _is_said(self, token: str) -> bool:
        return not self._vocabulary.isdisjoint((token, f"{token}s", token.removesuffix("s")))

    def _is_said_in_a_row(self, wanted: Sequence[str]) -> bool:
        return any(f" {' '.join(wanted)} " in f" {' '.join(tokens)} " for tokens in self._texts)

    def _is_counted(self, number: str, unit: str) -> bool:
        """Whether the number is said, and of the same thing: "10 years" is not in "10 people over the years"."""
        followers = [following for tokens in self._texts for following in _after(number, tokens)]
        if _is_number(unit):
            return any(following[:1] == [unit] for following in followers)
        # "10" is not "10 million".
        followers = [following for following in followers if not (following and _AMOUNTS.fullmatch(following[0]))]
        if not unit or _YEAR.fullmatch(number) or (unit in FUNCTION_WORDS and stem(unit) not in _EVERYDAY_UNITS):
            return bool(followers)
        return any(stem(unit) in map(stem, following) for following in followers)

    def _may_credit(self, parts: Sequence[str]) -> bool:
        """Whether the person speaks here, or the talk itself reports what they said."""
        reported = (token for tokens in self._sentences for near in _after(parts[-1], tokens) for token in near)
        is_reported = len(self._sentences) <= _MAX_REPORTING_SENTENCES and not _REPORTING.isdisjoint(reported)
        return self._speakers.issuperset(parts) or is_reported


def names_in(line: str) -> list[str]:
    """Return a line's runs of capitalized words. A sentence's first counts unless it is a common word."""
    names = []
    for sentence in re.split(r"(?<=[.?!:])\s+", line):
        for at, part in enumerate(re.split(r"[,;()/\"“”–—]|['’]s\b", sentence)):
            run: list[str] = []
            for position, word in enumerate([*words_of(part), ""]):
                opens = at == position == 0 and word[1:] == word[1:].lower() and is_common(word)
                if word != word.lower() and not opens and word.partition("'")[0] != "I":
                    run.append(word)
                elif run:
                    names.append(" ".join(run))
                    run = []
    return names


def _is_credited(name: str, line: str) -> bool:
    """Whether the line makes the name the one who says something."""
    name = re.escape(name).replace("\\ ", " ")
    others = r"(?:(?:,| and| &) [A-Z][\w.'’-]*(?: [A-Z][\w.'’-]*)*)*"
    as_subject = rf"{name}{others}(?:, [^,]+,)? (?:\w+ly |also |then |is )?(?:{_SPEECH_VERB})\b|^{name}:"
    if " " in name:
        as_subject += rf"|^{name} on "
    return bool(re.search(rf"{as_subject}|(?i:{_BEFORE_A_SPEAKER}),? (?:[A-Z]\w*\.? )?{name}", line))


def _tokens(text: str) -> list[str]:
    """Return words in lower case, with one spelling for each number."""
    return with_digits(words_of(text.replace("%", " percent").casefold()))


def _is_number(token: str) -> bool:
    return bool(token[:1].isdigit() or _AMOUNTS.fullmatch(token))


def _ordered_stems(line: str) -> list[str]:
    return [stem(token) for token in _tokens(line) if token not in FUNCTION_WORDS]


def _content_stems(line: str) -> set[str]:
    return set(_ordered_stems(line))


def _after(wanted: str, tokens: Sequence[str]) -> Iterator[list[str]]:
    """Yield the few words that follow each use of a word."""
    return (list(tokens[at + 1 : at + 1 + _NEAR_WORDS]) for at, token in enumerate(tokens) if token == wanted)


def _is_open_question(line: str) -> bool:
    """Whether a line asks yes or no, and so asserts nothing. "Why did it fail?" does assert that it failed."""
    first = line.partition(" ")[0].casefold()
    return first == "whether" or (line.endswith("?") and first not in ("why", "how", "when", "who"))


def _polarities(sentence: str) -> Iterator[tuple[str, bool]]:
    """Yield each word's stem, and whether a negation stands shortly before it in its clause."""
    for clause in re.split(r"[,;:]|^No\b(?= I\b)|\b(?:but|because|not (?:just|only))\b", sentence):
        tokens = _tokens(clause)
        for at, token in enumerate(tokens):
            yield stem(token), any(map(_NEGATION.fullmatch, tokens[max(0, at - _NEGATION_REACH_WORDS) : at]))
