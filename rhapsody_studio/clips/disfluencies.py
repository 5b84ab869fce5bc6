"""Which words of a transcript can go without changing what was said: fillers and false starts.

Which repetitions are stumbles was learnt from what editors take out: see training/fit_disfluencies.py.
"""

import json
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from rhapsody_dataset import Word
from rhapsody_dataset.speech.corrections import ends_sentence

LEARNT = Path(__file__).with_name("disfluencies.json")

_MAX_PHRASE_WORDS = 4
# After a longer silence, saying a thing again is a choice.
_MAX_RESTART_S = 2.0
# "UM" and "ER" are names, and so is a filler in quotation marks.
_FILLER = re.compile(r"([Uu](m+|h+m*)|[Ee]rm|er)[,.…—–-]*")
_AFTER_UH = ("huh", "oh")
_BROKEN_OFF = re.compile(r"[^\W\d]+[—–-]+,?")
_CLAUSE_MARK = re.compile(r"[,;:]$")
_QUOTED = re.compile(r"[\"“”]")
# After these, "like" quotes nobody and compares nothing. Before an amount it means "about", wherever it stands.
_BEFORE_FILLER_LIKE = frozenset("and but so because or to the a an my your our their".split())
_AMOUNT = re.compile(
    r".*\d.*|an?|half|(one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|dozen|hundred|thousand)s?"
    r"|\w+(teen|ty|illion)(-\w+)?"
)
_MIN_WORDS_AFTER_MARKER = 3


class Repetition(NamedTuple):
    """Some words that are said again at once."""

    length: int
    last_word: str
    kinds: tuple[str, ...]
    """The learnt lists that must all hold `last_word` for it to be a stumble."""


def spoken_form(text: str) -> str:
    """Return a word in lower case, without the marks around it. "We're" stays apart from "were"."""
    return re.sub(r"^\W+|\W+$", "", text.replace("’", "'").casefold())


def repetition_at(texts: Sequence[str], forms: Sequence[str], at: int) -> Repetition | None:
    """Return the shortest repetition that starts at a word, within one sentence. `forms` are from `spoken_form`."""
    for length in range(1, _MAX_PHRASE_WORDS + 1):
        again = at + length
        if again < len(forms) and forms[at] == forms[again] and forms[at:again] == forms[again : again + length]:
            if not forms[at] or any(is_final(text) or _QUOTED.search(text) for text in texts[at:again]):
                return None
            kind = "words" if length == 1 else "phrases"
            # Across a comma it is more often grammar: "I would like to, to be honest".
            kinds = (kind, "words across a comma") if length == 1 and _CLAUSE_MARK.search(texts[at]) else (kind,)
            return Repetition(length, forms[again - 1], kinds)
    return None


def disfluent(words: Sequence[Word]) -> set[int]:
    """Return the places of the words that can go. Of a repetition, the last is kept: it leads into what follows."""
    found: set[int] = set()

    def strike(step: Callable[[Sequence[Word]], Iterator[int]], reading: Sequence[Word]) -> None:
        """Each step reads what the last ones left, so "the, um, the" is a repetition."""
        for _, turn in groupby(range(len(words)), lambda at: words[at].speaker):
            left = [at for at in turn if at not in found]
            found.update(left[at] for at in step([reading[at] for at in left]))

    strike(_fillers, words)
    strike(_markers, words)
    strike(_false_starts, tidied(words, found))
    return found


def tidied(words: Sequence[Word], struck: Collection[int]) -> list[Word]:
    """Return the words, with the capitals and the marks of those around the struck ones mended."""
    texts = [word.text for word in words]
    for is_struck, group in groupby(range(len(words)), struck.__contains__):
        run = list(group)
        before, after = run[0] - 1, run[-1] + 1
        if not is_struck:
            continue
        if before < 0 or is_final(texts[before]):
            if after < len(texts) and texts[run[0]][:1].isupper() and texts[after].islower():
                texts[after] = texts[after][0].upper() + texts[after][1:]
        elif is_final(texts[run[-1]]):
            texts[before] = texts[before].rstrip(",") + "."
        elif texts[run[-1]].endswith(",") and spoken_form(texts[before]) in _stumbles()["words"]:
            texts[before] = texts[before].removesuffix(",")  # "the, um, thing"
    return [word._replace(text=text) for word, text in zip(words, texts, strict=True)]


def meaningful(words: Sequence[Word], struck: Collection[int]) -> set[int]:
    """Return those of the struck words that are no fillers or stumbles, whether or not the rest were `tidied`."""
    # Tidying takes away the comma that set an aside apart.
    restored = [
        word._replace(text=f"{word.text},")
        if at + 1 in struck and at not in struck and word.text[-1:].isalpha()
        else word
        for at, word in enumerate(words)
    ]
    return set(struck) - disfluent(words) - disfluent(restored)


def is_final(text: str) -> bool:
    """Whether a word ends a sentence, and does not just trail off."""
    return ends_sentence(text) and not text.endswith(("...", "…"))


@cache
def _stumbles() -> dict[str, frozenset[str]]:
    return {kind: frozenset(words.split()) for kind, words in json.loads(LEARNT.read_text("utf-8")).items()}


def _fillers(words: Sequence[Word]) -> Iterator[int]:
    for at, word in enumerate(words):
        following = spoken_form(words[at + 1].text) if at + 1 < len(words) else ""
        if _FILLER.fullmatch(word.text) and not (spoken_form(word.text) == "uh" and following in _AFTER_UH):
            yield at


def _markers(words: Sequence[Word]) -> Iterator[int]:
    """Yield "you know" and "like" where commas set them apart, and the sentence goes on."""
    texts = [word.text for word in words]
    for at, text in enumerate(texts):
        before = texts[at - 1] if at else "."
        if text in ("you", "You") and texts[at + 1 : at + 2] == ["know,"]:
            length, is_aside = 2, before.endswith(",") or is_final(before)
        elif text == "like,":
            has_amount = any(_AMOUNT.fullmatch(spoken_form(each)) for each in texts[at + 1 : at + 3])
            length, is_aside = 1, before.endswith(",") and spoken_form(before) in _BEFORE_FILLER_LIKE and not has_amount
        else:
            continue
        following = texts[at + length : at + length + _MIN_WORDS_AFTER_MARKER]
        if is_aside and len(following) == _MIN_WORDS_AFTER_MARKER and not any(map(is_final, following[:-1])):
            yield from range(at, at + length)


def _false_starts(words: Sequence[Word]) -> Iterator[int]:
    texts = [word.text for word in words]
    forms = list(map(spoken_form, texts))
    at = 0
    while at + 1 < len(words):
        found = repetition_at(texts, forms, at)
        if found and all(found.last_word in _stumbles()[kind] for kind in found.kinds):
            length = found.length
        else:
            length = int(_is_fragment(texts[at], forms[at], forms[at + 1]))
        if length and words[at + length].start - words[at + length - 1].end <= _MAX_RESTART_S:
            yield from range(at, at + length)
        at += length or 1


def _is_fragment(text: str, form: str, following: str) -> bool:
    """Whether a word is the start of the next: "go- going", or "we we're"."""
    if _BROKEN_OFF.fullmatch(text):
        return following.startswith(form)
    return text.isalpha() and form in _stumbles()["words"] and following.startswith(f"{form}'")
