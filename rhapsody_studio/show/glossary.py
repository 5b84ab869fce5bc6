"""Correcting names in a transcript, and naming its speakers."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from rhapsody_dataset import Episode, Word
from rhapsody_dataset.utils.files import folded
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
    (r"(.)\1", r"\1"),
]


class _Parts(NamedTuple):
    """A word between its punctuation. A possessive 's counts as closing."""

    opening: str
    core: str
    closing: str


def corrected(episode: Episode, settings: Settings) -> Episode:
    """Return the episode with the show's glossary and its speakers' names applied."""
    words = apply_glossary(episode.words, settings.glossary) if settings.glossary else episode.words
    if names := {folded(label): name for label, name in settings.speakers.items()}:
        words = [word._replace(speaker=names.get(folded(word.speaker or ""), word.speaker)) for word in words]
    return replace(episode, words=tuple(words))


def apply_glossary(words: Sequence[Word], glossary: Mapping[str, Sequence[str]]) -> list[Word]:
    """Replace listed mishearings, and what sounds the same as a name. The name takes over their time."""
    listed = {tuple(map(normalize_word, text.split())): name for name, heard in glossary.items() for text in heard}
    # "Sentry" and "Will" are ordinary words too. "Wes Bos" and "GitHub" are not.
    distinctive = [name for name in glossary if " " in name or not (name.istitle() or name.islower() or name.isupper())]
    alike = {"".join(_sound(normalize_word(part)) for part in name.split()): name for name in distinctive}
    parts = [_parts_of(word.text) for word in words]
    letters = [normalize_word(part.core) for part in parts]
    sounds = list(map(_sound, letters))
    longest = max([_MAX_WORDS, *map(len, listed)])

    def name_at(first: int) -> tuple[str, int] | None:
        for stop in range(min(first + longest, len(words)), first, -1):
            # "It is linked in the notes" does not name LinkedIn.
            is_lower_case = all(part.core[:1].islower() for part in parts[first + 1 : stop])
            is_ordinary = is_lower_case and not FUNCTION_WORDS.isdisjoint(letters[first:stop])
            name = listed.get(tuple(letters[first:stop]))
            if not name and not is_ordinary:
                name = alike.get("".join(sounds[first:stop]))
            if name and not any(re.search("[.,?!]", part.closing) for part in parts[first : stop - 1]):
                return name, stop
        return None

    result: list[Word] = []
    at = 0
    while at < len(words):
        name, stop = name_at(at) or ("", at + 1)
        texts = f"{parts[at].opening}{name}{parts[stop - 1].closing}".split() if name else [words[at].text]
        if len(texts) == stop - at:
            result += [word._replace(text=text) for word, text in zip(words[at:stop], texts, strict=True)]
        else:
            result += respell(texts, words[at].start, words[stop - 1].end, words[at].speaker)
        at = stop
    return result


def respell(
    texts: Sequence[str], start: float, end: float, speaker: str | None, confidence: float | None = None
) -> list[Word]:
    """Share a stretch of time among words."""
    times = [round(start + (end - start) * at / len(texts), 3) for at in range(len(texts) + 1)]
    return [Word(text, times[at], times[at + 1], speaker, confidence) for at, text in enumerate(texts)]


def _parts_of(text: str) -> _Parts:
    match = _PARTS.fullmatch(text)
    assert match  # every part may be empty, or hold anything
    return _Parts(*match.groups())


def _sound(letters: str) -> str:
    for spelling, sound in _SOUNDS:
        letters = re.sub(spelling, sound, letters)
    return letters
