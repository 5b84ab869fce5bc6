"""When a speaker's name shows: once in a clip, and never on somebody else."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from rhapsody_dataset import Word
from rhapsody_studio.rendering.framing.shots import Person
from rhapsody_studio.rendering.framing.speaking import Phrase, has_voice
from rhapsody_studio.rendering.geometry import Rect
from rhapsody_studio.rendering.staging import Shot
from rhapsody_studio.rendering.typesetting import Text

_LONGEST_S, _SHORTEST_S = 3.5, 1.2


def timed_straps(straps: Mapping[str, Text], words: Sequence[Word], shots: Sequence[Shot], rate: float) -> list[Text]:
    """Show the strap for each name when its speaker first talks for long enough to read it, and is seen to."""
    said = (list(group) for _, group in groupby(words, lambda word: word.speaker))
    speeches = [Phrase(range(round(run[0].start * rate), round(run[-1].end * rate)), run[0].speaker) for run in said]
    timed = []
    named: set[Person | None] = set()
    for name, strap in straps.items():
        for frames, person, place in _chances(name, speeches, shots, rate):
            if person is None or person not in named:  # a mouth may move while either of two voices is heard
                named.add(person)
                start, end = frames.start / rate, min(frames.start / rate + _LONGEST_S, frames.stop / rate)
                timed.append(strap.shown(start, end, place.x + strap.box.width / 2, place.centre_y))
                break
    return sorted(timed, key=lambda strap: strap.start)


def _chances(
    name: str, speeches: Sequence[Phrase], shots: Sequence[Shot], rate: float
) -> Iterator[tuple[range, Person | None, Rect]]:
    """Yield, in order, when a strap would lie on the right person or on nobody, on whom, and where."""
    for shot in shots:
        for turn, person, pane in [(shot.frames, None, 0)] if shot.turns is None else shot.turns:
            for speech in speeches:
                spans = (shot.frames, turn, speech.frames)
                frames = range(max(span.start for span in spans), min(span.stop for span in spans))
                is_long_enough = speech.speaker == name and len(frames) >= _SHORTEST_S * rate
                if is_long_enough and (person is None or has_voice(person, name, speeches)):
                    yield frames, person, shot.places.straps[pane]
