"""Recordings in which each word's speaker is known: real ones, and conversations spliced from real voices.

The "tuning" set chose every threshold. The "reporting" set has the NASA interview, whose voices are nowhere in the
other, AMI's test excerpts, and the later halves of the two monologues.
"""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import signal

from rhapsody_dataset import Word, audio
from rhapsody_dataset.audio import SAMPLE_RATE
from rhapsody_dataset.speech.choice import Asr
from rhapsody_dataset.speech.transcribe import NoSpeechError, Transcriber

# The seconds at which the other of two voices takes over. They are model-labelled: the interview's from its words
# alone, and the conversation's from its words and senko's turns.
_CHANGES = {
    "nasa_interview.mp3": (
        *(4.2, 6.2, 20.1, 32.2, 34.1, 42.7, 46.2, 55.65, 56.05, 59.9, 62.2, 71.0),
        *(74.2, 103.3, 107.2, 119.75, 120.5, 156.5, 156.95, 159.0, 171.75, 281.35),
    ),
    "conversation.mp3": (22.8, 23.9, 99.1, 109.9, 144.7, 152.0),
}
_MEETINGS = {
    "tuning": [["dev00", "dev01"], ["trn03"], ["trn04"], ["trn05"], ["trn06", "trn09"], ["trn07", "trn08"]],
    "reporting": [["tst00"], ["tst01"]],
}
_SPLICED_S = 100.0
_SPEECH_RMS = 0.05


class Recording(NamedTuple):
    """Sound with its words, each of which has its true speaker."""

    name: str
    samples: np.ndarray
    """At 16 kHz: mono, or samples × 2."""
    words: list[Word]
    """Where people talk at once, `speaker` joins them with "+", and any of them is right."""


def recordings(data: Path, split: str) -> Iterator[tuple[str, Recording]]:
    """Yield each recording of the "tuning" or the "reporting" set, after the name of its group."""
    folder = data / "audio"
    is_reporting = split == "reporting"
    interview = _interview(folder / ("nasa_interview.mp3" if is_reporting else "conversation.mp3"))
    meetings = [_meeting(folder / "ami", names) for names in _MEETINGS[split]]
    monologues = [
        _half(_heard(folder / name), later=is_reporting) for name in ("sales_episode.opus", "weekly_address.opus")
    ]
    yield "real interview", interview
    yield from (("AMI excerpts", meeting) for meeting in meetings)

    sources = [*monologues, interview, *(() if is_reporting else meetings)]
    voices = [voice for source in sources for voice in _voices(source) if sum(map(_seconds, voice)) > 14]
    chance = random.Random(split)
    for count, name in ((2, "two"), (3, "three")):
        for _ in range(6 if is_reporting else 10):
            spliced = _spliced(chance.sample(voices, count), chance)
            yield f"{name} voices, spliced", spliced
            # Voices from different recordings differ in their microphones too. This takes some of that help away.
            yield f"{name} voices, spliced, in one room", spliced._replace(samples=np.float32(_laptop(spliced.samples)))
            if count == 2:
                yield "two voices, spliced, with crosstalk", _with_crosstalk(spliced)
    for bleed_db in (-30, -12, -6):
        yield "a channel each", _on_channels(interview, bleed_db)

    music, laughter = _sound(folder / "music_only.opus"), _sound(folder / "laughter.mp3")
    yield from (("one voice", monologue) for monologue in monologues)
    for voice in voices:
        solo = _spliced([voice], chance)
        if _seconds(solo) > 50:
            yield "one voice, music or laughter", _with_music(solo, music)
            yield "one voice, music or laughter", _with_laughter(solo, laughter)
            for microphone in (_laptop, _muffled, _telephone):
                yield "one voice, changed microphone", _changed_halfway(solo, microphone)


def _sound(path: Path) -> np.ndarray:
    return np.concatenate(list(audio.stream(path)))


@cache
def _transcriber(language: str | None) -> Transcriber:
    return Transcriber(Asr(language=language))


def _heard(path: Path, language: str | None = None) -> Recording:
    """Transcribe a recording, and give all its words to one speaker."""
    try:
        words = _transcriber(language).transcribe(path).words
    except NoSpeechError:
        words = ()
    return Recording(path.stem, _sound(path), [word._replace(speaker=path.stem) for word in words])


def _interview(path: Path) -> Recording:
    heard = _heard(path)
    turns = np.searchsorted(_CHANGES[path.name], [_middle(word) for word in heard.words])
    words = [word._replace(speaker=f"{path.stem} {turn % 2}") for word, turn in zip(heard.words, turns, strict=True)]
    return heard._replace(words=words)


def _meeting(folder: Path, names: Sequence[str]) -> Recording:
    """Join excerpts of one meeting. A word at which AMI's annotators have nobody speaking is left out."""
    lines = [line.split() for path in folder.glob("*.rttm") for line in path.read_text(encoding="utf-8").splitlines()]
    excerpts = []
    for name in names:
        turns = [(float(line[3]), float(line[3]) + float(line[4]), line[7]) for line in lines if line[1] == name]
        heard = _heard(folder / f"{name}.opus", "en")
        words = [
            word._replace(speaker="+".join(sorted({who for start, end, who in turns if start <= _middle(word) <= end})))
            for word in heard.words
        ]
        excerpts.append(heard._replace(words=[word for word in words if word.speaker]))
    return _joined("+".join(names), excerpts)


def _middle(word: Word) -> float:
    return (word.start + word.end) / 2


def _seconds(recording: Recording) -> float:
    return len(recording.samples) / SAMPLE_RATE


def _moved(words: Sequence[Word], seconds: float) -> list[Word]:
    return [word._replace(start=word.start + seconds, end=word.end + seconds) for word in words]


def _part(recording: Recording, start: float, end: float) -> Recording:
    words = [word for word in recording.words if start <= _middle(word) < end]
    samples = recording.samples[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)]
    return Recording(recording.name, samples, _moved(words, -start))


def _half(recording: Recording, *, later: bool) -> Recording:
    half = _seconds(recording) / 2
    return _part(recording, half, 2 * half) if later else _part(recording, 0, half)


def _joined(name: str, parts: Sequence[Recording]) -> Recording:
    starts = np.cumsum([0, *map(_seconds, parts)]).tolist()
    words = [word for part, start in zip(parts, starts, strict=False) for word in _moved(part.words, start)]
    return Recording(name, np.concatenate([part.samples for part in parts]), words)


def _voices(recording: Recording) -> list[list[Recording]]:
    """Return each speaker's phrases, at one loudness. A phrase ends at a mark or a pause."""
    words = recording.words
    cuts = [
        at
        for at, (word, following) in enumerate(pairwise(words), 1)
        if word.text[-1] in ".,?!" or following.start - word.end > 0.3 or word.speaker != following.speaker
    ]
    by_speaker: dict[str, list[Recording]] = {}
    for first, stop in pairwise([0, *cuts, len(words)]):
        speaker = words[first].speaker or ""
        start = max(words[first].start - 0.15, (words[first - 1].end + words[first].start) / 2 if first else 0.0)
        end = min(
            words[stop - 1].end + 0.15, (words[stop - 1].end + words[stop].start) / 2 if words[stop:] else math.inf
        )
        if "+" not in speaker and end > start:
            by_speaker.setdefault(speaker, []).append(_part(recording, start, end)._replace(name=speaker))
    voices = []
    for phrases in by_speaker.values():
        gain = _SPEECH_RMS / np.concatenate([phrase.samples for phrase in phrases]).std()
        voices.append([phrase._replace(samples=gain * phrase.samples) for phrase in phrases])
    return voices


def _spliced(voices: Sequence[Sequence[Recording]], chance: random.Random) -> Recording:
    """Let the voices take turns, of 4 s at the median, with no phrase twice. Each is heard at least once."""
    starts = [chance.randrange(len(voice)) for voice in voices]
    unsaid = [[*voice[start:], *voice[:start]] for voice, start in zip(voices, starts, strict=True)]
    said: list[Recording] = []
    speaker = turns = 0
    while unsaid[speaker] and sum(map(_seconds, said)) < _SPLICED_S:
        wanted_s = min(chance.lognormvariate(math.log(4), 1.0), 25.0)
        while unsaid[speaker] and wanted_s > 0:
            said.append(unsaid[speaker].pop(0))
            wanted_s -= _seconds(said[-1])
        said.append(Recording("", np.zeros(round(chance.uniform(0, 0.3) * SAMPLE_RATE), np.float32), []))
        turns += 1
        others = [other for other, phrases in enumerate(unsaid) if phrases and (other != speaker or len(voices) == 1)]
        if not others:
            break
        speaker = turns if turns < len(voices) else chance.choice(others)
    return _joined(", ".join(voice[0].name for voice in voices), said)


def _on_channels(recording: Recording, bleed_db: float) -> Recording:
    """Put the first voice on the left and the other on the right, each heard 3 ms later on the other's side."""
    words = recording.words
    borders = [round((word.end + following.start) / 2 * SAMPLE_RATE) for word, following in pairwise(words)]
    is_first = np.repeat(
        [word.speaker == words[0].speaker for word in words], np.diff([0, *borders, len(recording.samples)])
    )
    own = np.stack([recording.samples * is_first, recording.samples * ~is_first], axis=1)
    bleed = 10 ** (bleed_db / 20) * np.roll(own[:, ::-1], 48, axis=0)
    return Recording(f"{recording.name}, bleed at {bleed_db} dB", (own + bleed) * np.float32([1.0, 0.6]), words)


def _with_crosstalk(conversation: Recording) -> Recording:
    """For 3 s in every 13, lay another part of the conversation under it, 2 dB lower."""
    seconds = np.arange(len(conversation.samples)) / SAMPLE_RATE
    other = 0.8 * np.roll(conversation.samples, 37 * SAMPLE_RATE) * (seconds % 13 < 3)
    return conversation._replace(samples=conversation.samples + other)


def _with_music(solo: Recording, music: np.ndarray) -> Recording:
    """Open with 8 s of music, which stays under the first third of the speech, 10 dB below it."""
    music = music[20 * SAMPLE_RATE :] * (_SPEECH_RMS / music.std())
    opening, under = 8 * SAMPLE_RATE, len(solo.samples) // 3
    samples = solo.samples.copy()
    samples[:under] += 0.32 * music[opening : opening + under]
    return _joined(f"{solo.name}, music", [Recording("", music[:opening], []), solo._replace(samples=samples)])


def _with_laughter(solo: Recording, laughter: np.ndarray) -> Recording:
    """Break in with somebody else's laughter, three times."""
    laugh = Recording("", laughter * (_SPEECH_RMS / laughter.std()), [])
    borders = [0.0, *(solo.words[len(solo.words) * quarter // 4].start for quarter in (1, 2, 3)), _seconds(solo)]
    parts = [part for start, end in pairwise(borders) for part in (_part(solo, start, end), laugh)]
    return _joined(f"{solo.name}, laughter", parts[:-1])


def _changed_halfway(solo: Recording, microphone: Callable[[np.ndarray], np.ndarray]) -> Recording:
    before, after = np.array_split(solo.samples, 2)
    changed = microphone(after)
    samples = np.concatenate([before, changed * (0.7 * after.std() / changed.std())], dtype=np.float32)
    return Recording(f"{solo.name}, {microphone.__name__[1:]}", samples, solo.words)


def _filtered(samples: np.ndarray, order: int, hertz: float | list[float], kind: str) -> np.ndarray:
    return signal.sosfilt(signal.butter(order, hertz, kind, fs=SAMPLE_RATE, output="sos"), samples)


def _laptop(samples: np.ndarray) -> np.ndarray:
    """Thin, a metre away in a room that rings for 0.4 s, with some hiss."""
    noise = np.random.default_rng(0)
    length = round(0.4 * SAMPLE_RATE)
    room = noise.standard_normal(length) * np.logspace(0, -3, length)
    room *= 0.5 / np.linalg.norm(room)
    room[0] = 1.0
    heard = signal.fftconvolve(_filtered(samples, 2, 200, "highpass"), room)[: len(samples)]
    return heard + 0.03 * heard.std() * noise.standard_normal(len(samples))


def _muffled(samples: np.ndarray) -> np.ndarray:
    """Heavy in the bass, as a dynamic microphone is from close by."""
    return 0.4 * samples + _filtered(samples, 1, 300, "lowpass")


def _telephone(samples: np.ndarray) -> np.ndarray:
    return _filtered(samples, 4, [300, 3400], "bandpass")
