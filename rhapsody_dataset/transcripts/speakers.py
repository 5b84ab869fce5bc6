"""Telling a speaker's label ("Ada: yes") from a colon in the speech ("One thing: yes")."""

import re
from collections import Counter

from rhapsody_dataset.transcripts.cues import SOUNDS, Cue

NAME = r"[^\W\d_][\w.'’-]*,?(?: [\w.'’()#/-]+){0,3}"
_LABEL = re.compile(rf"\s*+(?:>>|-)?\s*+(?:\[({NAME})\]:|({NAME}) ?:(?=\s|$)|\[(?![^\]]*\b(?i:{SOUNDS}))({NAME})\])\s*")
_PARTICLES = frozenset(["de", "del", "van", "von", "der", "den", "da", "di", "la", "le", "al", "bin", "of", "and"])
_NOT_A_NAME = re.compile(
    r"(?:note|remember|first|second|third|finally|step|tip|example|warning|ps|so|and|but|well|okay|ok|yes|no|now|like"
    r"|one|two|three|number|part|chapter|episode|rule|lesson|fact|look|listen|again|also|plus|hint|spoiler|update|i"
    r"|this|that|it|here|there|my|you|we|they|she|he|is|was|said|says|i'm|it's|that's|here's)(?![\w'’-])",
    re.IGNORECASE,
)
_ENDS_SENTENCE = re.compile(r"""[.?!…\])-]["”’']?\s*$""")


def looks_like_name(label: str) -> bool:
    """Whether every word is capitalized, as in "Ada Lee", "Ada van Dyke" or "Speaker 2"."""
    parts = label.split()
    return not parts[0][0].islower() and all(not part[0].islower() or part in _PARTICLES for part in parts)


def with_speakers(cues: list[Cue]) -> list[Cue]:
    """Move labels from the text to the speaker, and carry each speaker on until the next."""
    matches = [_LABEL.match(cue.text) if cue.speaker is None else None for cue in cues]
    labels = list(map(_label_of, matches))
    names = _names(cues, labels)
    result = []
    speaker = None
    for cue, match, label in zip(cues, matches, labels, strict=True):
        if match and label and label.casefold() in names:
            speaker = names[label.casefold()]
            cue = cue._replace(text=cue.text[match.end() :])
        speaker = cue.speaker or speaker
        result.append(cue._replace(speaker=speaker))
    return result


def _label_of(match: re.Match[str] | None) -> str | None:
    label = next(filter(None, match.groups())) if match else None
    return None if label is None or _NOT_A_NAME.match(label) else label


def _names(cues: list[Cue], labels: list[str | None]) -> dict[str, str]:
    """Return the labels that are speakers, by their case-folded form."""
    counts = Counter(label.casefold() for label in labels if label)
    first = next((index for index, cue in enumerate(cues) if cue.text.strip()), 0)
    if not counts:
        return {}
    file_has_labels = labels[first] is not None or sum(count > 1 for count in counts.values()) > 1
    names: dict[str, str] = {}
    for index, label in enumerate(labels):
        if label is None:
            continue
        count = counts[label.casefold()]
        before = cues[index - 1].text
        opens_sentence = index == first or not before.strip() or _ENDS_SENTENCE.search(before) is not None
        is_short_file = len(cues) < 10
        if not looks_like_name(label):
            is_name = file_has_labels and count > 1 and (index == first or count > 2 or is_short_file)
        elif file_has_labels:
            is_name = opens_sentence or count > 1 or is_short_file
        else:
            is_name = opens_sentence and label.isupper()
        if is_name:
            names.setdefault(label.casefold(), label)
    return names
