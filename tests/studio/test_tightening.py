"""What `--tighten` takes out, from the words and from the sound, and what it must leave."""

from pathlib import Path

import numpy as np
import pytest
from scipy.io import wavfile

from rhapsody_dataset import Episode, Word, audio
from rhapsody_dataset.utils.errors import SetupError
from rhapsody_studio.clips import acoustics
from rhapsody_studio.clips.acoustics import BLANK, SYMBOLS, Acoustics, Frames
from rhapsody_studio.clips.alignment import Alignment
from rhapsody_studio.clips.gaps import gap_cuts
from rhapsody_studio.clips.joins import with_joins_placed
from rhapsody_studio.clips.selection import Clip, Selection, Span
from rhapsody_studio.clips.selection_file import from_record, to_record
from rhapsody_studio.clips.tightening import tighten
from rhapsody_studio.rendering.exports.tables import to_soundbites
from tests.helpers import EXAMPLE, SCRIPT, words_of


def selection_of(words, media=None, cuts=(), word_timed=True):
    episode = Episode("ep", words[-1].end, tuple(words), media=media, word_timed=word_timed)
    clip = Clip(words[0].start, words[-1].end, 0.5, "A", tuple(words), cuts=cuts)
    return Selection(episode, [0.5] * 100, [clip], media or Path("ep.srt"))


def tightened(text):
    return tighten(selection_of(words_of(text))).clips[0].text


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("Um, so we, uh, left early.", "So we left early."),
        ("We left early, um.", "We left early."),
        ("I I I think the the shed leaks.", "I think the shed leaks."),
        ("It was the, um, the blue one.", "It was the blue one."),
        ("I was, I was going home.", "I was going home."),
        ("We were go- going home.", "We were going home."),
        ("So we we're going home.", "So we're going home."),
        ("It rained and, you know, we went home early.", "It rained and we went home early."),
        ("We had to, like, paint the whole fence.", "We had to paint the whole fence."),
    ],
)
def test_fillers_and_false_starts_go(said, kept):
    assert tightened(said) == kept


@pytest.mark.parametrize(
    "said",
    [
        "I like it, and I, like, never lie.",
        "She knew that that was wrong.",
        "It was very very cold, really, really cold.",
        "No, no, no, leave it.",
        "What it is is a shed, and he had had enough.",
        "I told you, you cannot come.",
        "I would like to, to be honest.",
        "We log in in the morning.",
        "It went on and on and on.",
        "So do I. I always have.",
        "Do you know, as you know, where the shed is?",
        "He was, like, go away right now.",
        "It grew to, like, fifty people last year.",
        "Come on Tuesday, I mean, on Wednesday.",
        "Uh oh, she said uh-huh in the ER at UM.",
        'Never say "um" on the air.',
        "Both pre- and post-war houses leak.",
    ],
)
def test_what_means_something_stays(said):
    assert tightened(said) == said


def test_another_speakers_echo_is_no_false_start():
    words = [*words_of("Was it the", speaker="A"), *words_of("the shed?", 1.2, speaker="B")]
    assert tighten(selection_of(words)).clips[0].cuts == ()


def test_the_users_own_strikes_stay_and_tightening_twice_changes_nothing():
    once = tighten(selection_of(words_of("So the the shed, um, leaks badly."), cuts=(Span(2.4, 2.8),)))
    assert once.clips[0].text == "So the shed, leaks"
    assert tighten(once).clips == once.clips


def test_a_word_is_kept_if_the_user_struck_its_repetition():
    selection = selection_of(words_of("So the the shed leaks."), cuts=(Span(0.8, 1.2),))
    assert tighten(selection).clips[0].text == "So the shed leaks."


def test_what_tightening_struck_does_not_shorten_a_soundbite():
    selection = tighten(selection_of(words_of("It rained and, you know, the, um, the shed leaked all night.")))
    played = with_joins_placed(selection.clips, selection.episode)
    assert 'startTime="0.000" duration="4.800"' in to_soundbites(selection.clips, played)


def frames_of(*parts):
    """Each part is its seconds, its level in dB, its pitch, and the letters that are heard in it."""
    levels, pitches, symbols = [], [], []
    for seconds, level, pitch, letters in parts:
        count = round(seconds * 50)
        heard = [BLANK] * count
        for at, letter in enumerate(letters):
            heard[1 + at * (count - 1) // len(letters)] = SYMBOLS.index(letter)
        levels += [level] * count
        pitches += np.resize(pitch, count).tolist()
        symbols += heard
    return Frames(
        0, np.array(levels, float), np.array(pitches, float), np.where(np.eye(len(SYMBOLS))[symbols], 0, -20.0)
    )


def quiet(seconds):
    return seconds, -70, 0, ""


def cuts_between(*parts, before="so"):
    """The cuts of what lies between a word that ends at 1 s and the next."""
    end = 1 + sum(part[0] for part in parts)
    frames = frames_of((1, -20, 120, "SO"), *parts, (1, -20, 120, "WE"))
    return list(gap_cuts(Word(before, 0, 1), Word("we", end, end + 1), frames, is_timed=True))


@pytest.mark.parametrize(("before", "cut"), [("so", (1.2, 2.8)), ("so.", (1.3, 2.7))])
def test_a_long_silence_is_cut_to_a_pause_that_is_longer_after_a_sentence(before, cut):
    assert cuts_between(quiet(2), before=before) == [cut]


def test_a_faint_breath_does_not_save_a_long_silence():
    assert cuts_between(quiet(0.8), (0.4, -42, 0, ""), quiet(0.8)) == [(1.2, 2.8)]


@pytest.mark.parametrize("letters", ["AM", ""])
def test_an_um_that_the_transcript_lacks_is_cut(letters):
    ((start, end),) = cuts_between(quiet(0.2), (0.5, -24, 110, letters), quiet(0.2))
    assert start < 1.2
    assert end > 1.7


@pytest.mark.parametrize(
    "sounds",
    [
        [quiet(0.4)],
        [(2, -32, 0, "")],
        [quiet(0.2), (0.5, -24, 110, "NO"), quiet(0.2)],
        [quiet(0.2), (1, -55, 0, "YES|IT|IS"), quiet(0.2)],
        [quiet(0.1), (0.24, -22, 130, "A")] * 4,
        [quiet(0.2), (0.2, -22, 120, "A"), (0.1, -36, 0, ""), (0.2, -22, 120, ""), quiet(0.2)],
        [quiet(0.2), (0.5, -22, 330, ""), quiet(0.2)],
        [quiet(0.2), (0.5, -22, np.linspace(90, 200, 25), ""), quiet(0.2)],
        [(0.5, -22, 120, ""), quiet(0.2)],
    ],
    ids=["a pause", "applause", "a word", "faint words", "a laugh", "uh-uh", "a note", "a whoop", "a drawl"],
)
def test_any_other_sound_between_words_stays(sounds):
    assert cuts_between(*sounds) == []


def test_a_hum_that_answers_a_question_stays():
    assert cuts_between(quiet(0.2), (0.5, -24, 110, "M"), quiet(0.2), before="right?") == []


class Heard:
    def __init__(self, *parts):
        self._frames = frames_of(*parts)

    def frames(self, span):
        return self._frames


def aligned(text, *parts):
    words, timed = Alignment(words_of(text), word_timed=False).words(Heard(*parts))
    return [(word.start, word.end) for word in words], timed


def test_words_are_timed_past_a_number_and_past_speech_that_the_transcript_lacks():
    spoken = [(0.3, -20, 120, letters) for letters in ("WE", "HAD", "TEN", "OK", "BEES")]
    times, _ = aligned("We had 10 bees.", *(part for word in spoken for part in (quiet(0.7), word)), quiet(1))
    assert [times[0], times[1], times[3]] == [(0.7, 1), (1.7, 2), (4.7, 5)]
    assert times[1][1] <= times[2][0] < times[2][1] <= times[3][0]


def test_words_that_are_not_in_the_sound_keep_their_times():
    assert aligned("Quick fox", quiet(1), (1, -20, 120, "HELLO"), quiet(1)) == ([(0, 0.4), (0.4, 0.8)], set())


def test_the_pitch_and_level_of_a_tone_are_measured_across_blocks_and_end_with_it(tmp_path):
    wave = 0.1 * np.sin(2 * np.pi * 100 * np.arange(9 * 16_000) / 16_000)
    wavfile.write(tmp_path / "a.wav", 16_000, wave.astype(np.float32))
    frames = Acoustics(tmp_path / "a.wav").frames(Span(7, 20))
    assert frames.pitches[:95] == pytest.approx(100, rel=0.05)
    assert frames.levels[:100] == pytest.approx(-23, abs=3.1)
    assert frames.levels[100:].max() < -90


# The example's first sentence, spread evenly as by a transcript's cue. It pauses from 3.25 to 3.65 s, after six words.
OPENING = " ".join(SCRIPT.read_text(encoding="utf-8").split()[1:17])
ESTIMATED = words_of(OPENING, 0.4, 0.4)


@pytest.fixture
def opening(tmp_path):
    samples = dict(audio.excerpts(audio.stream(EXAMPLE), [(0, 7 * 16_000)]))[0]
    wavfile.write(tmp_path / "opening.wav", 16_000, samples)
    return tmp_path / "opening.wav"


@pytest.mark.slow
@pytest.mark.network
def test_a_strike_in_a_transcript_of_cues_is_made_where_the_words_are_said(opening):
    selection = selection_of(ESTIMATED, opening, (Span(ESTIMATED[0].start, ESTIMATED[5].end),), word_timed=False)
    (clip,) = with_joins_placed(selection.clips, selection.episode)
    assert ESTIMATED[6].start < 3 < 3.25 < clip.start <= 3.65
    assert clip.words[0].start == pytest.approx(3.65, abs=0.06)


@pytest.mark.slow
@pytest.mark.network
def test_a_silence_in_real_speech_is_cut_and_the_clip_is_stored_with_the_same_words(opening, tmp_path):
    _, samples = wavfile.read(opening)
    wavfile.write(opening, 16_000, np.insert(samples, round(3.45 * 16_000), np.zeros(2 * 16_000)))
    selection = tighten(selection_of(words_of(OPENING, 0.4, 0.52), opening, word_timed=False))
    (clip,) = selection.clips
    assert clip.cuts == (pytest.approx((3.45, 5.45), abs=0.1),)
    assert clip.text == OPENING
    assert from_record(to_record(selection, "", ""), tmp_path).selection.clips == [clip]


@pytest.mark.slow
def test_without_the_aligner_a_strike_goes_by_the_transcript_and_says_so(opening, tmp_path, monkeypatch, caplog):
    def fail():
        raise SetupError("The aligner could not be loaded.")

    monkeypatch.setenv("RHAPSODY_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(acoustics, "_LetterModel", fail)
    monkeypatch.setattr(acoustics, "_letter_model", acoustics._letter_model.__wrapped__)
    selection = selection_of(ESTIMATED, opening, (Span(4, 4.8),))
    (clip,) = with_joins_placed(selection.clips, selection.episode)
    assert clip.cuts == (pytest.approx((4, 4.8), abs=0.2),)
    assert "may clip a word" in caplog.text
    assert len(list(tmp_path.glob("cache/acoustics/*"))) == 1  # the silence past the end, and not the speech
