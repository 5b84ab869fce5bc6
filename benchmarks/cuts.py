"""How exactly a struck word is cut out, and what --tighten does to real speech.

The first half of the weekly address, the conversation and AMI's training excerpts chose the settings. The rest report.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import pairwise
from pathlib import Path

import numpy as np
from common import parser_with_data

from rhapsody_dataset import Episode, Word, audio
from rhapsody_dataset.speech.transcribe import Transcriber
from rhapsody_dataset.words import normalize_word
from rhapsody_studio.clips.joins import with_joins_placed
from rhapsody_studio.clips.selection import Clip, Selection, Span
from rhapsody_studio.clips.tightening import tighten
from rhapsody_studio.rendering.sound import RATE, spliced

TIGHTENED = ("nasa_interview.mp3", "ami/dev00.opus", "ami/dev01.opus", "ami/tst00.opus", "ami/tst01.opus")
CUE_WORDS, STRIKE_EVERY = 12, 5


def matches(ours: Sequence[Word], theirs: Sequence[Word]) -> dict[int, int]:
    """Return the place in `theirs` of each of our words that it has."""
    spellings = ([normalize_word(word.text) for word in words] for words in (ours, theirs))
    blocks = SequenceMatcher(None, *spellings, autojunk=False).get_matching_blocks()
    return {at + step: other + step for at, other, size in blocks for step in range(size)}


def heard(path: Path) -> Episode:
    """Return a recording as it is recognized."""
    words = Transcriber().transcribe(path).words
    return Episode(path.name, audio.duration(path), words, media=path, word_timed=True)


def as_cues(words: Sequence[Word]) -> Iterator[Word]:
    """Yield the words as a subtitle file times them: each cue's time is shared by their lengths."""
    for first in range(0, len(words), CUE_WORDS):
        cue = words[first : first + CUE_WORDS]
        shares = np.cumsum([0, *(len(word.text) + 1 for word in cue)])
        times = (cue[0].start + (cue[-1].end - cue[0].start) * shares / shares[-1]).tolist()
        yield from (
            word._replace(start=start, end=end) for word, (start, end) in zip(cue, pairwise(times), strict=True)
        )


def measure_joins(data: Path) -> None:
    """Strike each word of the address's second half, and see how far each end of its cut is from the true gap."""
    stored = json.loads((data / "audio/reference/weekly_address.word_times.json").read_text(encoding="utf-8"))
    truth = [Word(each["word"], each["start"], each["end"]) for each in stored["words"] if each["word"][0] != "{"]
    episode = heard(data / "audio/weekly_address.opus")
    recognized = episode.words[len(episode.words) // 2 :]
    true_place = matches(recognized, truth)
    usable = [
        at
        for at, true in true_place.items()
        if (true_place.get(at - 1), true_place.get(at + 1)) == (true - 1, true + 1)
    ]
    for name, words in (("recognized", recognized), ("cues", tuple(as_cues(recognized)))):
        errors: dict[str, list[float]] = {"as written": [], "as placed": []}
        for offset in range(STRIKE_EVERY):
            struck = [at for at in usable if at % STRIKE_EVERY == offset]
            clip = Clip(words[0].start, words[-1].end, 0, "", words, cuts=tuple(Span(*words[at][1:3]) for at in struck))
            (placed,) = with_joins_placed([clip], replace(episode, word_timed=name == "recognized"))
            for key, cuts in zip(errors, (clip.cuts, placed.cuts), strict=True):
                for at in struck:
                    before, word, after = truth[true_place[at] - 1 : true_place[at] + 2]
                    cut = min(cuts, key=lambda cut: abs(cut.start + cut.end - word.start - word.end))
                    errors[key].append(max(before.end - cut.start, cut.start - word.start, 0))
                    errors[key].append(max(word.end - cut.end, cut.end - after.start, 0))
        for key, values in errors.items():
            mean, large = 1000 * np.mean(values), np.mean(np.array(values) > 0.1)
            print(f"{name}, {key}: {len(values)} ends, {mean:.0f} ms from the gap, {large:.0%} over 100 ms")


def clicks(sound: np.ndarray, joins: Sequence[int]) -> int:
    """Count the joins whose sharpest bend within 1 ms is twice that of the 10 ms on either side."""
    bends, near, around = np.abs(np.diff(sound[:, 0], 2)), RATE // 1000, RATE // 100
    return sum(
        bends[at - near : at + near].max()
        > 2 * max(bends[at - around : at - near].max(), bends[at + near : at + around].max())
        for at in joins
    )


def measure_tightening(path: Path) -> dict[str, float]:
    """Tighten a whole recording, and recognize the result again."""
    episode = heard(path)
    whole = Clip(0, episode.duration, 0, "", episode.words)
    (clip,) = with_joins_placed(tighten(Selection(episode, [], [whole], path)).clips, episode)

    def spans(rate: int) -> list[tuple[int, int]]:
        return [(round(piece.start * rate), round(piece.end * rate)) for piece in clip.pieces]

    stereo, mono = np.concatenate(list(audio.stereo_stream(path, RATE))), np.concatenate(list(audio.stream(path)))
    joins = np.cumsum([stop - start for start, stop in spans(RATE)])[:-1].tolist()
    tight = spliced(mono[:, None], spans(audio.SAMPLE_RATE))[:, 0]
    listener = Transcriber()
    again = listener.listen(tight)
    found, captions = matches(clip.words, again), clip.own_words
    # Recognition varies by itself with where its chunks fall, so the uncut sound is heard again too, from later on.
    control = matches(clip.words, listener.listen(np.concatenate([mono[-7 * audio.SAMPLE_RATE :], mono])))
    beside = {
        at
        for at, (one, other) in enumerate(pairwise(clip.words))
        if any(one.start < cut.start < other.end for cut in clip.cuts)
    }
    beside |= {at + 1 for at in beside}
    lags = [again[other].start - captions[at].start for at, other in found.items()]
    first, last = np.median(lags[:50]), np.median(lags[-50:])
    print(f"{path.name}: recognized words follow the captions by {first:.2f} s at first, and {last:.2f} s at last")
    return {
        "seconds": episode.duration,
        "seconds cut": episode.duration - clip.length,
        "words struck": len(episode.words) - len(clip.words),
        "joins": len(joins),
        "clicks": clicks(spliced(stereo, spans(RATE)), joins),
        "clicks with no fade": clicks(np.concatenate([stereo[start:stop] for start, stop in spans(RATE)]), joins),
        "words kept": len(clip.words),
        "not heard again": len(clip.words) - len(found),
        "not heard again, uncut": len(clip.words) - len(control),
        "words beside a join": len(beside),
        "of those, not heard again": len(beside - set(found)),
        "of those, not heard again, uncut": len(beside - set(control)),
    }


def main() -> None:
    """Print both sets of figures."""
    data = parser_with_data(__doc__).parse_args().data
    measure_joins(data)
    rows = [measure_tightening(data / "audio" / name) for name in TIGHTENED]
    print(f"{'':34}{'interview':>10}{'meetings':>10}")
    for key, interview in rows[0].items():
        print(f"{key:34}{interview:10.0f}{sum(row[key] for row in rows[1:]):10.0f}")


if __name__ == "__main__":
    main()
