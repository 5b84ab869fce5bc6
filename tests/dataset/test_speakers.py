"""Who speaks when. The example's guest and host are two voices, and its guest played slower is a third."""

import logging
from functools import cache
from itertools import islice, pairwise

import numpy as np
import pytest
from scipy import signal
from scipy.io import wavfile

from rhapsody_dataset import audio, read_transcript
from rhapsody_dataset.sources import find_episodes, load_episode, loading
from rhapsody_dataset.sources.matching import Verdict
from rhapsody_dataset.sources.zoom_tracks import participant_tracks
from rhapsody_dataset.speech.speakers.diarizer import Diarizer
from rhapsody_dataset.speech.speakers.spectrogram import Spectrogram
from rhapsody_dataset.speech.speakers.turns import likeliest_speakers
from rhapsody_dataset.transcripts.writing import to_srt, to_text, to_vtt
from tests.helpers import EXAMPLE, ffmpeg, srt_of, words_of

RATE = 16_000
TURN_S = 4
SPOKEN_S = {"A": [(27, 58), (64, 88)], "B": [(1, 13), (19, 26), (89, 114), (158, 165)], "C": [(116, 148)]}
TURN = "We walked along the river and talked about the weather."


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("RHAPSODY_CACHE", str(tmp_path / ".cache"))


@cache
def example():
    return np.concatenate(list(islice(audio.stream(EXAMPLE), 21))) / 2


@cache
def voice(name):
    speech = np.concatenate([example()[start * RATE : end * RATE] for start, end in SPOKEN_S[name]])
    return signal.resample_poly(speech, 10, 7) if name == "C" else speech


def sound_of(turns):
    """Each letter is a turn of that voice, with speech that no other turn has. A dot is silence."""
    spans = [slice(at * TURN_S * RATE, (at + 1) * TURN_S * RATE) for at in range(len(turns))]
    parts = [
        voice(name)[span] if name != "." else np.zeros(TURN_S * RATE) for name, span in zip(turns, spans, strict=True)
    ]
    return np.concatenate(parts)


def half_on_a_telephone(sound):
    before, after = np.split(sound, 2)
    band = signal.butter(4, [300, 3400], "bandpass", fs=RATE, output="sos")
    return np.concatenate([before, signal.sosfilt(band, after)])


def record(path, *tracks):
    """Each track is one channel's samples, or a list of channels."""
    inputs, maps = [], []
    for number, track in enumerate(tracks):
        wavfile.write(path.with_name(f".{number}.wav"), RATE, np.float32(track).T)
        inputs += ["-i", path.with_name(f".{number}.wav")]
        maps += ["-map", number]
    ffmpeg(*inputs, *maps, *(["-c:a", "pcm_f32le"] if path.suffix == ".mka" else []), path)
    return path


def numbers_of(words):
    """Return the number of each turn's speaker, or ? where its words differ."""
    turns = [{word.speaker for word in words[at : at + 10]} for at in range(0, len(words), 10)]
    return "".join(turn.pop().removeprefix("Speaker ") if len(turn) == 1 else "?" for turn in turns)


def heard_in(media, **options):
    turns = round(audio.duration(media) / TURN_S)
    with Diarizer(media, **options) as diarizer:
        return numbers_of(diarizer.labelled(words_of(" ".join([TURN] * turns))))


@pytest.fixture
def heard(tmp_path):
    return lambda *tracks, **options: heard_in(record(tmp_path / "a.mka", *tracks), **options)


def test_voices_are_numbered_in_order_of_first_speech(heard):
    assert heard(sound_of("BAABABBA")) == "12212112"


def test_three_voices_are_told_apart(heard):
    assert heard(sound_of("ABCABCBAC")) == "123123213"


def test_one_voice_stays_one(heard):
    assert heard(sound_of("A" * 12)) == "1" * 12


def test_one_voice_stays_one_when_it_moves_to_a_telephone(heard):
    assert heard(half_on_a_telephone(sound_of("A" * 12))) == "1" * 12


def test_one_voice_stays_one_when_a_chord_comes_and_goes_under_it(heard):
    seconds = np.arange(12 * TURN_S * RATE) / RATE
    chord = sum(np.sin(2 * np.pi * hertz * seconds) for hertz in (220, 277, 330, 660, 880)) * (seconds % 16 < 8)
    sound = sound_of("A" * 12)
    assert heard(sound + 0.3 * chord * sound.std() / chord.std()) == "1" * 12


def test_speech_that_is_played_again_adds_no_voice(tmp_path):
    words = words_of(" ".join(" ".join(f"word{turn}{at}" for at in range(10)) + "." for turn in [*range(8)] * 4))
    with Diarizer(record(tmp_path / "a.mka", np.tile(sound_of("AABAABBA"), 4))) as diarizer:
        assert numbers_of(diarizer.labelled(words)) == "11211221" * 4


def test_loudness_does_not_change_the_speakers(heard):
    assert heard(sound_of("ABAB") / 100) == "1212"


def test_a_count_of_one_joins_all_voices(heard):
    assert heard(sound_of("ABABAB"), count=1) == "111111"


def test_a_count_keeps_apart_a_voice_that_would_be_joined(heard):
    assert heard(half_on_a_telephone(sound_of("A" * 8)), count=2) == "11112222"


@pytest.mark.parametrize("text", ["Hello.", "Yes. No. Yes."])
def test_a_few_words_over_silence_have_one_speaker(tmp_path, text):
    with Diarizer(record(tmp_path / "a.mka", np.zeros(RATE // 2))) as diarizer:
        assert {word.speaker for word in diarizer.labelled(words_of(text))} == {"Speaker 1"}


def test_words_keep_all_but_their_speaker(tmp_path):
    words = [word._replace(confidence=0.5) for word in words_of(TURN)]
    with Diarizer(record(tmp_path / "a.mka", sound_of("A"))) as diarizer:
        assert [word._replace(speaker=None) for word in diarizer.labelled(words)] == words


def test_a_second_run_decodes_nothing(tmp_path, monkeypatch):
    media = record(tmp_path / "a.mka", sound_of("ABAB"))
    heard_in(media)
    monkeypatch.delattr(audio, "stereo_stream")
    assert heard_in(media) == "1212"


LEFT, RIGHT = "A.AA.A..", ".A..A.AA"
BY_SIDE = "12112122"


@pytest.mark.parametrize("bleed", [0.0, 0.1, 0.4])
def test_a_channel_for_each_speaker_decides_even_between_like_voices(heard, bleed):
    left, right = sound_of(LEFT), sound_of(RIGHT)
    assert heard([left + bleed * right, 0.3 * (right + bleed * left)]) == BY_SIDE


def test_a_track_for_each_speaker_decides(heard):
    left, right = sound_of(LEFT), sound_of(RIGHT)
    assert heard(left, [right, right]) == BY_SIDE


def test_speakers_tracks_are_used_beside_their_mix(heard):
    left, right = sound_of(LEFT), sound_of(RIGHT)
    assert heard((left + right) / 2, left, right) == BY_SIDE


def test_a_recorders_unused_channel_is_nobody(heard):
    hiss = np.random.default_rng(0).normal(0, 1e-4, len(sound_of(LEFT)))
    assert heard([sound_of(LEFT), hiss, sound_of(RIGHT), 0 * hiss]) == BY_SIDE


def test_two_voices_on_one_channel_are_told_apart(heard):
    assert heard([sound_of("A..A..A..."), sound_of(".BC.BC.BCC")]) == "1231231233"


def test_an_ordinary_stereo_mix_goes_by_the_voices(heard):
    sound = sound_of("ABBABA")
    assert heard([sound, 0.8 * np.roll(sound, 10)]) == "122121"


def test_music_on_one_side_is_no_speaker(heard):
    sound = sound_of("A" * 8)
    music = 0.05 * np.sin(np.arange(len(sound)) / 5) * (np.arange(len(sound)) < len(sound) / 3)
    assert heard([sound, music]) == "1" * 8


def test_zooms_file_for_each_participant_decides(tmp_path):
    (tmp_path / "Audio Record").mkdir()
    left, right = sound_of(LEFT), sound_of(RIGHT)
    record(tmp_path / "Audio Record" / "audioAda11234567890.m4a", left)
    record(tmp_path / "Audio Record" / "audioGrace21234567890.m4a", right)
    meeting = record(tmp_path / "audio1234567890.m4a", left + right)
    assert heard_in(meeting, tracks=participant_tracks(meeting)) == BY_SIDE


def test_a_participants_file_that_is_out_of_step_gives_way_to_the_voices(tmp_path):
    tracks = [record(tmp_path / "1.mka", sound_of("A.A.A.A.")), record(tmp_path / "2.mka", sound_of("B.B.B.B"))]
    assert heard_in(record(tmp_path / "a.mka", sound_of("ABABABAB")), tracks=tracks) == "12121212"


def test_a_damaged_participants_file_gives_way_to_the_voices(tmp_path, caplog):
    (tmp_path / "2.m4a").touch()
    tracks = [record(tmp_path / "1.mka", sound_of("A.A.")), tmp_path / "2.m4a"]
    assert heard_in(record(tmp_path / "a.mka", sound_of("ABAB")), tracks=tracks) == "1212"
    assert "2.m4a" in caplog.text


def test_a_cloud_meetings_tracks_are_its_own(tmp_path):
    names = ["Recording.m4a", "Recording_separate1.m4a", "Recording_separate2.m4a"]
    paths = [tmp_path / f"GMT2026010{day}-150000_{name}" for day in (5, 6) for name in names]
    for path in paths:
        path.touch()
    assert participant_tracks(paths[0]) == paths[1:3]


@pytest.fixture
def beside(tmp_path, monkeypatch):
    """Load a conversation that has this transcript beside it."""
    monkeypatch.setattr(loading, "check_against_audio", lambda *_: Verdict("same"))
    record(tmp_path / "a.mka", sound_of("ABABABABABAB"))

    def load(transcript, **options):
        (tmp_path / "a.srt").write_text(transcript, encoding="utf-8")
        return load_episode(find_episodes(tmp_path / "a.mka")[0], **options)

    return load


def lines(count, label=""):
    return [f"{label}{TURN.replace('river', f'river{at}')}" for at in range(count)]


def test_an_unlabelled_transcript_gets_its_recordings_speakers(beside):
    assert numbers_of(beside(srt_of(lines(12)), find_speakers=True).words) == "12" * 6


def test_a_transcripts_own_labels_stay(beside):
    assert {word.speaker for word in beside(srt_of(lines(12, "Ada: ")), find_speakers=True).words} == {"Ada"}


def test_a_transcript_of_paragraphs_gets_no_speakers(beside, caplog):
    caplog.set_level(logging.INFO)
    paragraphs = [" ".join(lines(12)[:6]), " ".join(lines(12)[6:])]
    assert {word.speaker for word in beside(srt_of(paragraphs, 24), find_speakers=True).words} == {None}
    assert "too few timestamps" in caplog.text


def test_a_transcript_that_was_not_heard_in_its_recording_gets_no_speakers(beside, monkeypatch):
    monkeypatch.setattr(loading, "check_against_audio", lambda *_: Verdict("unchecked", reason="all is music"))
    assert {word.speaker for word in beside(srt_of(lines(12)), find_speakers=True).words} == {None}


def test_our_own_labels_are_known_for_found_voices_when_read_back(tmp_path):
    words = [*words_of(TURN, speaker="Speaker 1"), *words_of("I see.", 5, speaker="Speaker 2")]
    for suffix, write in (("srt", to_srt), ("vtt", to_vtt), ("txt", to_text)):
        (tmp_path / f"a.{suffix}").write_text(write(words), encoding="utf-8")
    assert load_episode(find_episodes(tmp_path / "a.vtt")[0]).diarized


def test_a_dataset_gets_no_speakers(beside):
    assert {word.speaker for word in beside(srt_of(lines(12))).words} == {None}


@pytest.mark.slow
@pytest.mark.network
def test_a_recording_is_decoded_once_for_its_words_and_its_speakers(tmp_path, monkeypatch):
    monkeypatch.undo()  # the session's cache has the converted recognizer
    media = record(tmp_path / "a.mka", sound_of("AAA"))
    decoded, stream = [], audio.stereo_stream
    monkeypatch.setattr(audio, "stereo_stream", lambda *arguments: decoded.append(arguments) or stream(*arguments))
    assert {word.speaker for word in load_episode(find_episodes(media)[0], find_speakers=True).words} == {"Speaker 1"}
    assert len(decoded) == 1


@pytest.mark.parametrize("write", [to_srt, to_vtt, to_text])
def test_numbered_speakers_are_read_back(tmp_path, write):
    words = [
        word for at, line in enumerate(lines(4)) for word in words_of(line, 4 * at, speaker=f"Speaker {at % 2 + 1}")
    ]
    (tmp_path / "a.txt").write_text(write(words), encoding="utf-8")
    assert numbers_of(read_transcript(tmp_path / "a.txt").words) == "1212"


@pytest.mark.parametrize("write", [to_srt, to_text])
def test_a_monologue_is_written_without_its_number(write):
    assert "Speaker" not in write(words_of(TURN, speaker="Speaker 1"))


def test_a_spectrogram_is_the_same_however_its_sound_is_cut():
    sound, whole, cut = np.float32(sound_of("A")), Spectrogram(), Spectrogram()
    whole.extend(sound)
    for start, stop in pairwise([0, 7, 1000, 33_333, len(sound)]):
        cut.extend(sound[start:stop])
    assert cut.read(0, TURN_S) == pytest.approx(whole.read(0, TURN_S), rel=0.02)


@pytest.mark.parametrize(("cost", "expected"), [(0.4, [0, 1, 0]), (0.6, [0, 0, 0])])
def test_a_speaker_cuts_in_only_where_that_outweighs_two_changes(cost, expected):
    assert likeliest_speakers(np.array([[5, 0], [0, 1], [5, 0]]), np.full(3, cost)).tolist() == expected
