"""People's names in titles and in talk: who is credited, who is introduced, and who is spoken to."""

import re
from collections.abc import Iterator, Sequence

from rhapsody_studio.summaries.writing.terms import is_common
from rhapsody_studio.text.keyphrases import FUNCTION_WORDS

_HONORIFIC = r"(?:(?:Dr|Prof|Mr|Mrs|Ms|Sen|Rep|Gov)\.? |(?:Professor|Senator|Governor|Congress(?:wo)?man|Sir|Dame) )?"
_PART = r"[A-ZÀ-ÖØ-Þ](?:[^\W\d_]|['’-](?=[A-Z]))*[a-zß-ÿ]"
_NEXT_PART = rf" (?:[A-Z]\. |(?:van|von|de|der|da|di|la|al|bin) )*{_PART}"
_NAME = rf"{_PART}(?:{_NEXT_PART}){{0,2}}"
# "I'm Ada Lovell's sister" introduces nobody.
_THEN = r"(?=[.,!;:)|]|$| [-–—(]| (?i:and|from|of|at|with|who|here|today|to|for|about|after)\b)"
_NAMES = rf"{_HONORIFIC}{_NAME}(?:(?:,| and|, and| &) {_HONORIFIC}{_NAME})*{_THEN}"
_WE_ARE = r"\b(?:i['’]m|i am|we['’]re|we are)"
_TODAY = r"(?: today| again| now| this week| as always)?,?"

_OWN_NAME = re.compile(rf"(?i:(?:^|, |\band )(?:i['’]m|i am)) (?:Dr\.? )?({_PART}(?:{_NEXT_PART}){{1,2}}){_THEN}")
_PRESENTING = "|".join(
    [
        r"\bmy name(?: is|['’]s)",
        rf"{_WE_ARE} your (?:co-?)?hosts?",
        rf"(?:^|{_WE_ARE} (?:\w+ly |also )?|{_WE_ARE} [^,]{{1,30}}, )joined{_TODAY} by",
        rf"\b(?:joining|with) (?:me|us){_TODAY} (?:is|are)",
        rf"\b(?:my|our|today['’]s) (?:next |special )?guests?{_TODAY}(?: is| are|(?<=,))",
        r"\b(?:here['’]s|here is|enjoy) (?:my|our) (?:conversation|interview|discussion|chat) with",
    ]
)
_PRESENTED = re.compile(rf"(?i:{_PRESENTING}),? (?i:my co-?host,? )?({_NAMES})")
# One can be here with a firm too.
_COMPANY = re.compile(rf"(?i:{_WE_ARE} here{_TODAY} with),? (?i:my co-?host,? )?({_NAMES})")
_DEMONYM = re.compile(r"(?:ican|ian|ish|ese|olic|stant|ist)$")
# What is reported, imagined, or said of another episode.
_NOT_HERE = re.compile(
    r"""["“]|\b(?:said|says?|saying|goes|went|was like|told|if|imagine|pretend\w*|tomorrow|approved? this|"""
    r"(?:next|last|later this) (?:week|month|year|season|time|episode)|on \w+day)\b",
    re.IGNORECASE,
)
_LEADS_TO_A_QUOTATION = re.compile(r"[:,]$|\b(?:said|says|goes|listen\w*|clip)\b", re.IGNORECASE)
_CREDIT = re.compile(
    rf"(?i:\(w/|\b(?:ft|feat)\.|\bfeaturing|\bguests?:|^(?:an )?interview with) ?(?i:guests? )?({_NAMES})"
)

# Later on, "I'm Ada Lovell" is as likely a recording that is being played.
_OWN_NAME_SENTENCES = 20
_MAX_SURNAME_USES = 5
_MAX_MENTIONS, _MENTIONS_FOR_EACH_ADDRESS = 3, 2


def credited(title: str) -> list[str]:
    """Return those whom a title marks as guests, as in "(w/ Ada Lovell)"."""
    return [name for name in _names_after(_CREDIT, title) if " " in name]


def introduced(opening: Sequence[str], later: Sequence[str]) -> Iterator[str]:
    """Yield those whom an episode's first sentences introduce as being there."""
    for at, sentence in enumerate(opening):
        if _NOT_HERE.search(sentence) or (at and _LEADS_TO_A_QUOTATION.search(opening[at - 1])):
            continue
        if at < _OWN_NAME_SENTENCES:  # "I'm Puerto Rican" has the form of a name
            yield from (name for name in _names_after(_OWN_NAME, sentence) if not _DEMONYM.search(name))
        yield from _names_after(_PRESENTED, sentence)
        yield from (name for name in _names_after(_COMPANY, sentence) if is_addressed(name, opening, later))


def full_names(written: str) -> Iterator[str]:
    """Yield each two or three capitalized words that could be a person. A title's other words may be capitalized."""
    for run in re.findall(rf"(?<![\w'’]){_HONORIFIC}({_PART}(?:{_NEXT_PART})+)(?![\w'’])", written):
        words = run.split()
        while words and (words[0].casefold() in FUNCTION_WORDS or (len(words) > 2 and is_common(words[0]))):
            words.pop(0)
        if len(words) > 2 and words[1][-1] != "." and (len(words) > 3 or is_common(words[2])):
            words = words[:2]
        if len(words) > 1 and _could_be_a_name(words[:3]):
            yield " ".join(words[:3])


def is_talked_about(name: str, later: Sequence[str]) -> bool:
    """Whether the sentences after the opening keep using a surname, as people do of those who are not there."""
    surname = re.compile(rf"\b{re.escape(name.split()[-1])}\b")
    return " " in name and sum(bool(surname.search(sentence)) for sentence in later) > _MAX_SURNAME_USES


def is_addressed(name: str, opening: Sequence[str], later: Sequence[str]) -> bool:
    """Whether somebody greets this person, or speaks to them about as often as of them."""
    first, last = re.escape(name.split()[0]), re.escape(name.split()[-1])
    called = rf"{first}(?: {last})?"
    greeting = re.compile(
        rf"(?i:welcome(?: back)?(?: to [\w ]{{1,30}},)?"
        rf"|(?:thanks|thank you)(?: so much)? for (?:joining|coming|being)[\w ]{{0,30}},),? {called}[.,!?]"
        rf"|\b{called}[,.]? (?i:welcome|thanks? (?:you )?(?:so much )?for (?:joining|coming|being|having)|how are you)"
    )
    address = re.compile(rf"(?:^|, |^So |^And ){_HONORIFIC}{called},.*\byour?\b|\b[Yy]our?\b.*, {called}[.?,]")
    named = re.compile(rf"\b{first}\b")
    spoken = [each for each in (*opening, *later) if named.search(each) and not _NOT_HERE.search(each)]
    addresses = sum(bool(address.search(sentence)) for sentence in spoken)
    mentions = sum(bool(named.search(sentence) and not address.search(sentence)) for sentence in later)
    is_spoken_to = addresses > 0 and mentions <= _MAX_MENTIONS + _MENTIONS_FOR_EACH_ADDRESS * addresses
    return is_spoken_to or any(map(greeting.search, spoken))


def _names_after(pattern: re.Pattern[str], text: str) -> list[str]:
    return [name for names in pattern.findall(text) for name in _listed_names(names)]


def _listed_names(text: str) -> list[str]:
    """What follows a name and a comma is as likely a firm: "joined by Ada Lovell, Kyoto University"."""
    (_, first), *others = re.findall(rf"(, )?{_HONORIFIC}({_NAME})", text)
    names, is_list = [first], " and " in text or " & " in text
    for comma, name in others:
        if is_list and (" " in name or " " not in first) and not (comma and is_common(name.split()[-1])):
            names.append(name)
    return [name for name in names if _could_be_a_name(name.split())]


def _could_be_a_name(words: Sequence[str]) -> bool:
    return not all(map(is_common, words)) and FUNCTION_WORDS.isdisjoint(word.casefold() for word in words[1:])
