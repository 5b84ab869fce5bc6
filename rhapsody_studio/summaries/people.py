"""Who takes part in an episode. A name is given only where that is beyond doubt, since a wrong one does harm."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from itertools import compress

from rhapsody_dataset.speaker_labels import is_placeholder
from rhapsody_studio.summaries.episode_text import EpisodeText
from rhapsody_studio.summaries.introductions import credited, full_names, introduced, is_addressed, is_talked_about

_MAX_NAMES = 5
_MIN_SHARE = 0.04
_OPENING_S = 420.0
_DESCRIPTION_CHARACTERS = 1000
_SAME_SPELLING = 0.7
_AFTER_THE_NAME = re.compile(r"(?<=\w)( .*?),.*| \(.*")  # ", PhD" or " (host)"


def people(text: EpisodeText, hosts: Sequence[str] = ()) -> list[str]:
    """Return up to five names, or none where the episode does not tell.

    They are the transcript's labels where every main speaker's is a name. Otherwise the labels that are names are
    joined by the show's `hosts`, those whom the feed or the title credits, those who are introduced, and those whom
    the title, the description or the file's tags name and the talk addresses.
    """
    episode, labels = text.episode, _main_speakers(text)
    named = [_AFTER_THE_NAME.sub(r"\1", label) for label in labels if not is_placeholder(label)]
    if labels and len(named) == len(labels):
        return named
    is_own_talk = ~text.is_ad & ~text.is_teaser
    opening, later = (
        [sentence.text for sentence in compress(text.sentences, is_own_talk & is_in_part)]
        for is_in_part in (text.starts < _OPENING_S, text.starts >= _OPENING_S)
    )
    stated = [name for name in (*hosts, *named, *episode.people, *credited(episode.title)) if name.strip()]
    written = list(
        full_names(" | ".join([episode.authors, episode.title, episode.description[:_DESCRIPTION_CHARACTERS]]))
    )
    present = [name for name in written if not is_talked_about(name, later)]
    heard = [_as_written(name, [*stated, *present]) for name in introduced(opening, later)]
    found = _fullest([*stated, *(name for name in heard if name and not is_talked_about(name, later))])
    # Where two share a first name, it does not tell who is spoken to.
    first_names = Counter(name.split()[0] for name in {*written, *found} if " " in name)
    candidates = [name for name in present if first_names[name.split()[0]] == 1]
    return _fullest([*found, *(name for name in candidates if is_addressed(name, opening, later))])[:_MAX_NAMES]


def _main_speakers(text: EpisodeText) -> list[str]:
    """Return their labels in the order in which they are first heard. Words without one count as "" ."""
    words_said: Counter[str] = Counter()
    for sentence in compress(text.sentences, ~text.is_ad):
        words_said[sentence.speaker or ""] += len(sentence.words)
    main = [label for label, count in words_said.most_common(_MAX_NAMES) if count >= _MIN_SHARE * words_said.total()]
    return [label for label in words_said if label in main]


def _as_written(heard: str, written: Sequence[str]) -> str | None:
    """Return a name that a recognizer spelt, in the title's or the feed's spelling if that is close.

    Where only the first name agrees it may be misheard, or another person's, so it is None.
    """
    same = next((name for name in written if _is_same(heard, name)), None)
    is_doubtful = " " in heard and any(name.split()[0] == heard.split()[0] and " " in name for name in written)
    return same or (None if is_doubtful else heard)


def _is_same(name: str, other: str) -> bool:
    """Whether the first names and the surnames are each spelt alike."""
    ours, theirs = name.casefold().split(), other.casefold().split()
    return all(SequenceMatcher(None, ours[at], theirs[at]).ratio() >= _SAME_SPELLING for at in (0, -1))


def _fullest(names: Iterable[str]) -> list[str]:
    """Return each person once, in order: "Ada" gives way to "Ada Lovell", and a second spelling to the first."""
    kept: list[str] = []
    for name in names:
        shorter = next((at for at, other in enumerate(kept) if set(other.split()) < set(name.split())), None)
        if shorter is not None:
            kept[shorter] = name
        elif not any(_is_same(name, other) or set(name.split()) < set(other.split()) for other in kept):
            kept.append(name)
    return kept
