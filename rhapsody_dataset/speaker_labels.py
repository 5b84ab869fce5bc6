"""Speakers' labels: the numbered ones that we give to voices, and telling any such placeholder from a name."""

import re

_NUMBERED = re.compile(r"Speaker \d+")
_GENERIC_WORDS = frozenset(
    "announcer audience caller ch channel co cohost female guest host id interviewee interviewer left man male member "
    "mic moderator narrator other participant person right sp speaker speakers spk spkr track unidentified unknown "
    "unnamed user uu voice woman".split()
)
# A corpus's or a service's id, such as MEE009.
_CODE = re.compile(r"[a-z]+[_-]?\d{2,}")
_WORD = re.compile(r"[^\W\d_]+")


def numbered_label(number: int) -> str:
    """Return the label of an episode's first, second, … voice, counting from 1."""
    return f"Speaker {number}"


def is_numbered_label(label: str) -> bool:
    """Whether `numbered_label` could have made it."""
    return bool(_NUMBERED.fullmatch(label))


def is_placeholder(label: str | None) -> bool:
    """Whether a label names nobody: "Speaker 1", "SPEAKER_00", "spk_0", "B", "Guest", or no label at all.

    A placeholder tells the voices of one episode apart. In the next episode it may be another person.
    """
    folded = (label or "").strip().casefold()
    return bool(_CODE.fullmatch(folded)) or all(
        word in _GENERIC_WORDS or (len(word) == 1 and word.isascii()) for word in _WORD.findall(folded)
    )
