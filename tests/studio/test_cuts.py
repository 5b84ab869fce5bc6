"""Cuts within a clip: how they are stored, where their joins go, and every output that must respect them."""

import csv
import json
from dataclasses import replace
from xml.etree import ElementTree

import av
import numpy as np
import pysubs2
import pytest
from scipy.io import wavfile

from rhapsody_dataset import Episode, RhapsodyError, Word, audio
from rhapsody_dataset.utils.outputs import OutputFolder
from rhapsody_studio.clips.joins import with_joins_placed
from rhapsody_studio.clips.selection import Clip, Span
from rhapsody_studio.clips.selection_file import from_record, read_selection, to_record
from rhapsody_studio.rendering import cutting
from rhapsody_studio.rendering.exports.tables import to_soundbites
from rhapsody_studio.rendering.layout import LAYOUTS
from rhapsody_studio.rendering.rewriting import rewrite_results
from rhapsody_studio.rendering.sound import RATE, spliced
from rhapsody_studio.show.style import Style
from tests.helpers import ffmpeg, read_json, succeeded, tone, words_of, write_selection

# Each word is a beep of its own pitch. There is half a second between each two.
BEEPS = [Word(text, 1.0 + at, 1.5 + at) for at, text in enumerate(["one", "two", "three", "four", "five"])]


def beeps(path, words=BEEPS, seconds=8):
    times = np.arange(seconds * 16_000) / 16_000
    sound = np.random.default_rng(0).normal(0, 1e-4, len(times))
    for number, word in enumerate(words, 1):
        sound += 0.3 * np.sin(2 * np.pi * 500 * number * times) * ((word.start <= times) & (times < word.end))
    wavfile.write(path, 16_000, sound.astype(np.float32))
    return path


def striking(words, *places, start=0.9, end=5.7):
    """A clip with a cut from each struck word's start to its end, as the page writes them."""
    return Clip(start, end, 0.5, "A", tuple(words), cuts=tuple(Span(*words[at][1:3]) for at in places))


def pieces_of(clip, media):
    (placed,) = with_joins_placed([clip], Episode("ep", 8, clip.words, media=media, word_timed=True))
    return np.array(placed.pieces)


def saved(folder, media, words=BEEPS, **clip):
    path = write_selection(folder / "s.json", media, [], words, duration=30)
    stored = read_json(path) | {"word_timed": True, "clips": [{"start": 0.9, "end": 5.7, "title": "A", **clip}]}
    path.write_text(json.dumps(stored), encoding="utf-8")
    return path


@pytest.fixture
def media(tmp_path):
    return beeps(tmp_path / "ep.wav")


def test_cuts_may_overlap_come_in_any_order_and_reach_outside_the_clip():
    clip = Clip(10, 20, 0, "", (), cuts=(Span(14, 16), Span(19, 25), Span(13, 15), Span(2, 11), Span(30, 31)))
    assert clip.pieces == [(11, 13), (16, 19)]
    assert clip.length == 5


def test_captions_leave_out_struck_words_and_close_up():
    clip = striking(BEEPS, 1, start=1, end=3.5)
    assert replace(clip, words=clip.words[:3]).own_words == [Word("one", 0, 0.5), Word("three", 1.5, 2)]


@pytest.mark.parametrize("rate", [24, 30000 / 1001, 60])
def test_the_picture_is_within_half_a_frame_of_the_sound_after_two_hundred_cuts(rate):
    clip = Clip(3.21, 300, 0, "", (), cuts=tuple(Span(4 + 1.37 * at, 4.311 + 1.37 * at) for at in range(200)))
    shown, played = 0, 0.0
    for piece, frames in zip(clip.pieces, clip.frame_ranges(rate), strict=True):
        heard_at_first_frame = piece.start + shown / rate - played
        assert clip.start + frames.start / rate == pytest.approx(heard_at_first_frame, abs=0.5 / rate)
        shown, played = shown + len(frames), played + piece.length
    assert shown == round(clip.length * rate)


def test_a_selection_keeps_its_cuts_and_its_struck_words(media, tmp_path):
    selection = read_selection(saved(tmp_path, media, cuts=[{"start": 2, "end": 2.5}], post="Hear this")).selection
    (clip,) = from_record(to_record(selection, "", ""), tmp_path).selection.clips
    assert clip.text == "one three four five"
    assert replace(clip, cuts=()).text == "one two three four five"
    assert clip.post == "Hear this"


def test_a_selection_is_stored_in_a_format_that_release_0_1_0_refuses(media, tmp_path):
    assert to_record(read_selection(saved(tmp_path, media)).selection, "", "")["format"] > 1


@pytest.mark.parametrize(
    ("cut", "cause"),
    [
        ({"start": 3, "end": 2}, r"clips\[1\]\.cuts\[1\] runs from 3.0 to 2.0"),
        ({"start": 3}, r"cuts\[1\]\.end is missing"),
        ({"start": 1, "end": 6}, "clip 1 cut down to under 0.5 s"),
    ],
)
def test_a_wrong_cut_is_named(media, tmp_path, cut, cause):
    with pytest.raises(RhapsodyError, match=cause):
        read_selection(saved(tmp_path, media, cuts=[cut]))


def test_neighbouring_strikes_are_one_cut_that_leaves_one_pause(media):
    np.testing.assert_allclose(pieces_of(striking(BEEPS, 1, 2), media), [(0.9, 1.75), (3.75, 5.7)], atol=0.02)


@pytest.mark.parametrize("error", [-0.07, 0.07])
def test_a_join_finds_the_gap_though_the_words_times_are_off(tmp_path, error):
    close = [word._replace(end=word.start + 0.94) for word in BEEPS]
    heard = [word._replace(start=word.start + error, end=word.start + 1 + error) for word in BEEPS]
    before, after = pieces_of(striking(heard, 2), beeps(tmp_path / "ep.wav", close))
    assert 2.94 <= before[1] <= 3
    assert 3.94 <= after[0] <= 4


def test_a_long_silence_beside_a_struck_word_becomes_an_ordinary_pause(tmp_path):
    words = [Word("one", 1, 2), Word("um", 6, 6.5), Word("two", 6.5, 7.5)]
    pieces = pieces_of(striking(words, 1, end=7.6), beeps(tmp_path / "ep.wav", words))
    np.testing.assert_allclose(pieces, [(0.9, 2.6), (6.5, 7.6)], atol=0.03)


def test_striking_the_first_and_last_words_trims_the_clip(media):
    np.testing.assert_allclose(pieces_of(striking(BEEPS, 0, 4), media), [(1.9, 4.75)], atol=0.02)


def test_a_cut_that_strikes_no_word_is_made_as_it_stands(media):
    clip = replace(striking(BEEPS), cuts=(Span(2.613, 2.887),))
    assert pieces_of(clip, media).tolist() == [[0.9, 2.613], [2.887, 5.7]]


def test_a_laugh_between_two_struck_words_stays_unless_it_is_cut_too(tmp_path):
    laugh = Word("", 2.7, 3.8)
    words = [*BEEPS[:2], *BEEPS[3:]]
    clip, media = striking(words, 1, 2), beeps(tmp_path / "ep.wav", [*words, laugh])
    assert any(start <= laugh.start and laugh.end <= end for start, end in pieces_of(clip, media))
    assert len(pieces_of(replace(clip, cuts=(Span(2, 4.5),)), media)) == 2


def test_with_no_recording_neighbouring_strikes_are_still_merged():
    assert pieces_of(striking(BEEPS, 1, 2), None).tolist() == [[0.9, 2], [3.5, 5.7]]


def test_a_join_between_a_crest_and_a_trough_does_not_click():
    wave = np.cos(2 * np.pi * 100 * np.arange(RATE) / RATE).astype(np.float32)[:, None].repeat(2, 1)
    joined = spliced(wave, [(0, 4800), (9840, 20_000)])
    assert len(joined) == 4800 + 10_160
    assert np.abs(np.diff(joined, axis=0)).max() < 1.5 * np.abs(np.diff(wave, axis=0)).max()


@pytest.fixture
def rendered(cli, media, tmp_path):
    """The results of a clip whose second word is struck."""
    succeeded(cli("render", saved(tmp_path, media, cuts=[{"start": 2, "end": 2.5}], post="=Hear this")))
    return tmp_path / "edited"


@pytest.mark.slow
def test_the_sound_lacks_the_struck_word_and_has_the_others_where_the_captions_do(rendered):
    sound = np.concatenate(list(audio.stream(rendered / "clips/000m00s-a.mp3")))
    halves = (sound[round(16_000 * start) :][:8000] for start in (0.1, 1.1, 2.1, 3.1))
    assert [2 * np.abs(np.fft.rfft(half)).argmax() for half in halves] == [500, 1500, 2000, 2500]
    assert len(sound) / 16_000 == pytest.approx(3.8, abs=0.03)
    (caption,) = pysubs2.load(rendered / "clips/000m00s-a.srt")
    assert caption.plaintext == "one three four five"
    assert [caption.start, caption.end] == pytest.approx([100, 3600], abs=25)


@pytest.mark.slow
def test_the_lists_of_clips_respect_cuts(rendered):
    (row,) = csv.DictReader((rendered / "highlights.csv").read_text(encoding="utf-8-sig").splitlines())
    assert row["text"] == read_json(rendered / "highlights.json")["highlights"][0]["text"] == "one three four five"
    assert float(row["length"]) == pytest.approx(3.8, abs=0.03)
    assert row["post"] == "'=Hear this"
    assert (rendered / "labels.txt").read_text() == "0.900000\t1.750000\tA (1/2)\n2.750000\t5.700000\tA (2/2)\n"


@pytest.mark.parametrize(("struck", "start", "length"), [("secret", "2.500", "3.200"), ("um", "0.900", "4.800")])
def test_a_soundbite_avoids_a_struck_word_unless_it_is_a_filler(struck, start, length):
    clip = striking([BEEPS[0], BEEPS[1]._replace(text=struck), *BEEPS[2:]], 1)
    (tag,) = ElementTree.fromstring(to_soundbites([clip], with_joins_placed([clip], Episode("ep", 8, ()))))
    assert tag.attrib == {"startTime": start, "duration": length}


@pytest.mark.slow
def test_a_clip_is_cut_again_when_a_strike_is_undone(cli, rendered, media, tmp_path):
    succeeded(cli("render", saved(tmp_path, media)))
    assert audio.duration(rendered / "clips/000m00s-a.mp3") == pytest.approx(4.8, abs=0.03)


def onsets(is_on, rate):
    return np.flatnonzero(np.diff(is_on.astype(int), prepend=0) == 1) / rate


@pytest.mark.slow
def test_picture_sound_and_captions_stay_within_a_frame_over_thirty_cuts(cli, tmp_path, monkeypatch):
    # Every twelfth frame starts a flash and a beep of four frames, which are a word. Every other word is struck.
    rate = 30000 / 1001
    words = [Word(f"w{at}.", round(12 * at / rate, 3), round((12 * at + 4) / rate, 3)) for at in range(1, 62)]
    picture = "color=s=32x18:r=30000/1001:d=25,geq=lum='if(lt(mod(N,12),4),235,16)':cb=128:cr=128"
    sound = "aevalsrc='0.3*sin(6000*t)*lt(mod(t*30000/1001,12),4)':s=16000:d=25"
    ffmpeg("-f", "lavfi", "-i", picture, "-f", "lavfi", "-i", sound, "-c:a", "pcm_s16le", tmp_path / "ep.mov")
    # Between words, cuts of odd lengths keep the pieces off the frames.
    cuts = [{"start": word.start, "end": word.end} for word in words[1::2]]
    cuts += [{"start": word.end + 0.05, "end": word.end + 0.161} for word in words[::2]]
    monkeypatch.setitem(LAYOUTS, "16:9", LAYOUTS["16:9"]._replace(width=320, height=180))
    succeeded(
        cli("render", saved(tmp_path, tmp_path / "ep.mov", words, start=0.21, end=24.7, cuts=cuts), "--video", "16:9")
    )

    clip = tmp_path / "edited/clips/000m00s-a.16x9.mp4"
    with av.open(clip) as container:
        flashes = onsets(np.array([frame.to_ndarray()[90, 2] > 125 for frame in container.decode(video=0)]), rate)
    samples = np.concatenate(list(audio.stream(clip)))
    beeped = onsets(np.abs(samples[: len(samples) // 32 * 32]).reshape(-1, 32).max(1) > 0.05, 500)
    assert len(beeped) == 31
    assert flashes == pytest.approx(beeped, abs=1 / rate)
    captions = pysubs2.load(clip.with_name("000m00s-a.srt"))
    for caption in captions:
        assert caption.start / 1000 == pytest.approx(beeped[int(caption.text[1:].partition(".")[0]) // 2], abs=0.01)
    assert len(captions) > 1


class Exports:
    """Two clips that are exported again and again. A file holds its clip's title, in place of sound or picture."""

    def __init__(self, folder):
        media = tone(folder / "ep.wav", 8, rate=8000)
        stored = write_selection(folder / "s.json", media, [(1, 3, "A"), (5, 7, "B")], words_of("One two.", 1), 8)
        selection = read_selection(stored).selection
        self.selection = replace(selection, source=media, episode=replace(selection.episode, media=media))
        self.path = folder / "out"

    def edit(self, number, **changes):
        self.selection.clips[number] = replace(self.selection.clips[number], **changes)

    def videos(self, shapes=(), only=None):
        with OutputFolder(self.path) as folder:
            rewrite_results(self.selection, folder, Style(), shapes, [], only)
        return {path.name: path.read_text() for path in self.path.glob("clips/*.mp4")}


@pytest.fixture
def exports(tmp_path, monkeypatch):
    monkeypatch.setattr(cutting, "write_sound", lambda title, _, path: path.write_text(title))
    monkeypatch.setattr(cutting, "write_video", lambda clip, *rest: rest[-1].write_text(clip.title))
    return Exports(tmp_path)


def test_one_clips_video_can_be_made_alone(exports):
    assert exports.videos(["1:1"], only=[1]) == {"000m05s-b.1x1.mp4": "B"}


def test_a_clip_that_is_trimmed_and_retitled_gets_its_video_again_in_place_of_the_old(exports):
    exports.videos(["1:1"], only=[0])
    exports.edit(0, start=2, title="C")
    assert exports.videos() == {"000m02s-c.1x1.mp4": "C"}


def test_an_outdated_video_stays_until_its_own_clip_is_exported(exports):
    exports.videos(["1:1"], only=[0])
    exports.edit(0, title="C")
    assert exports.videos(only=[1]) == exports.videos(only=[1]) == {"000m01s-a.1x1.mp4": "A"}
    assert exports.videos(only=[0]) == {"000m01s-c.1x1.mp4": "C"}


def test_only_the_files_that_match_a_clip_are_current(exports):
    exports.videos(["1:1"])
    exports.edit(0, cuts=(Span(1, 1.4),))
    assert cutting.current_files(exports.selection, OutputFolder(exports.path), Style()) == [
        [],
        [f"clips/000m05s-b.{ending}" for ending in ("mp3", "1x1.mp4", "srt", "vtt")],
    ]


def test_show_notes_are_written(exports):
    exports.selection = replace(exports.selection, summary="All about bees.")
    exports.videos()
    assert (exports.path / "show-notes.txt").read_text() == "All about bees.\n"
