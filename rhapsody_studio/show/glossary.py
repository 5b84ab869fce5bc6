"""Correcting names in a transcript."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from rhapsody_dataset import Episode, Word
from rhapsody_dataset.speech.corrections import rewritten
from rhapsody_dataset.words import normalize_word
from rhapsody_studio.show.settings import Settings
from rhapsody_studio.text.keyphrases import FUNCTION_WORDS

_MAX_WORDS = 5
_PARTS = re.compile(r"(\W*)(.*?)((?:['’]s)?\W*)", re.DOTALL)
# Spellings that sound the same. Vowels must still agree, so that Mary never becomes Mark.
_SOUNDS = [
    (r"ph", "f"),
    (r"ck|c(?![eihy])|q", "k"),
    (r"z", "s"),
    (r"y", "i"),
    (r"(?<=s)t$|(?<=n)d$", ""),
    (r"([^aeou])\1", r"\1"),
]


class _Parts(NamedTuple):
    """A word between its punctuation. A possessive 's counts as closing."""

    opening: str
    core: str
    closing: str


def corrected(episode: Episode, settings: Settings) -> Episode:
    """Return the episode with the show's glossary applied."""
    words = apply_glossary(episode.words, settings.glossary) if settings.glossary else episode.words
    return replace(episode, words=tuple(words))


def apply_glossary(words: Sequence[Word], glossary: Mapping[str, Sequence[str]]) -> list[Word]:
    """Replace listed mishearings, and what sounds the same as a name. No other word changes.

    A name takes over their time. It has no confidence, since the glossary vouches for it.
    """
    listed = {tuple(map(normalize_word, text.split())): name for name, heard in glossary.items() for text in heard}
    # "Sentry" and "Will" are ordinary words too. "Wes Bos" and "GitHub" are not.
    distinctive = [name for name in glossary if " " in name or not (name.istitle() or name.islower() or name.isupper())]
    alike = {"".join(_sound(normalize_word(part)) for part in name.split()): name for name in distinctive}
    parts = [_parts_of(word.text) for word in words]
    letters = [normalize_word(part.core) for part in parts]
    sounds = list(map(_sound, letters))
    longest = max([_MAX_WORDS, *map(len, listed)])
    has_capitals = any(word.text[:1].isupper() for word in words)

    def could_be_a_name(first: int, stop: int) -> bool:
        """Whether the words are one phrase of one speaker, with no lone mark such as "&" at either end."""
        is_unbroken = not any(part.closing for part in parts[first : stop - 1])
        is_one_speakers = words[first].speaker == words[stop - 1].speaker
        return is_unbroken and is_one_speakers and bool(letters[first] and letters[stop - 1])

    def is_ordinary(first: int, stop: int) -> bool:
        """Whether they read as plain words: "how they react" is not ReAct, nor "linked in the notes" LinkedIn."""
        if stop - first == 1 and has_capitals and parts[first].core.islower():
            return True
        is_lower_case = not any(part.core[:1].isupper() for part in parts[first + 1 : stop])
        return is_lower_case and not FUNCTION_WORDS.isdisjoint(letters[first:stop])

    def name_at(first: int) -> tuple[str, int] | None:
        for stop in range(min(first + longest, len(words)), first, -1):
            name = listed.get(tuple(letters[first:stop]))
            if not name and (name := alike.get("".join(sounds[first:stop]))) and is_ordinary(first, stop):
                continue
            if name and could_be_a_name(first, stop):
                return name, stop
        return None

    result: list[Word] = []
    at = 0
    while at < len(words):
        name, stop = name_at(at) or ("", at + 1)
        if name:
            own = _parts_of(name)  # ".NET" and "Acme Inc." bring marks of their own
            opening = parts[at].opening.removesuffix(own.opening)
            closing = parts[stop - 1].closing.removeprefix(own.closing)
            result += rewritten(words[at:stop], f"{opening}{name}{closing}".split())
        else:
            result.append(words[at])
        at = stop
    return result


def _parts_of(text: str) -> _Parts:
    match = _PARTS.fullmatch(text)
    assert match  # every part may be empty, or hold anything
    return _Parts(*match.groups())


def _sound(letters: str) -> str:
    for spelling, sound in _SOUNDS:
        letters = re.sub(spelling, sound, letters)
    return letters
