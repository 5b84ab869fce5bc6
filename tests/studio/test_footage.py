"""What a clip shows and sounds like, from recordings whose brightness tells the time."""

import subprocess
from fractions import Fraction

import av
import numpy as np
import pytest

from rhapsody_dataset import audio
from rhapsody_dataset.ffmpeg import ffmpeg_command
from rhapsody_dataset.media import probe
from rhapsody_studio.clips.selection import Clip, Span
from rhapsody_studio.rendering import video
from rhapsody_studio.rendering.layout import LAYOUTS
from rhapsody_studio.rendering.mixing import Trailer, mixed
from rhapsody_studio.rendering.sound import RATE, centred, write_sound
from rhapsody_studio.show.style import Style
from tests.helpers import ffmpeg

# Luma rises by five a second, and a beep sounds as it passes 20 s.
CLOCK = ("-f", "lavfi", "-i", "color=s=32x18:r=10:d=30,geq=lum=20+5*T:cb=128:cr=128")
BEEP = ("-f", "lavfi", "-i", "sine=d=0.2:r=16000,adelay=20000,apad=whole_dur=30")
SPARSE = ("-vf", "select='not(between(t,8.05,24.95))'", "-fps_mode", "vfr")
TONE = np.sin(np.arange(RATE, dtype=np.float32) / 10) / 10


@pytest.fixture
def cut(tmp_path, monkeypatch):
    monkeypatch.setitem(LAYOUTS, "16:9", LAYOUTS["16:9"]._replace(width=320, height=180))

    def cut(media, start):
        video.write_video(
            Clip(start, start + 1, 0, "", ()), media, "16:9", Style(), np.stack([TONE, TONE], 1), tmp_path / "clip.mp4"
        )
        return tmp_path / "clip.mp4"

    return cut


def times_shown(path):
    with av.open(path) as container:
        return [(int(frame.to_ndarray()[90, 160]) - 20) / 5 for frame in container.decode(video=0)]


def last_beep(path):
    return np.flatnonzero(abs(np.concatenate(list(audio.stream(path)))) > 0.02)[-1] / audio.SAMPLE_RATE - 0.2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("timecode.mp4", ["-timecode", "01:00:00:00"]),
        ("offset.mkv", ["-output_ts_offset", 100]),
        ("offset.ts", ["-c:v", "libx264", "-g", 130, "-output_ts_offset", 5000]),
        ("wrapping.ts", ["-c:v", "libx264", "-output_ts_offset", 95430]),
        ("late-sound.ts", ["-c:v", "libx264", "-af", "atrim=start=15"]),
        ("late-picture.ts", ["-c:v", "libx264", "-vf", "trim=start=15"]),
        ("disc.mpg", ["-c:v", "mpeg2video", "-r", 25, "-bf", 2, "-q:v", 1]),
    ],
)
def test_the_picture_is_in_step_with_the_sound(tmp_path, cut, name, options):
    ffmpeg(*CLOCK, *BEEP, *options, tmp_path / name)
    shown = times_shown(cut(tmp_path / name, last_beep(tmp_path / name)))
    assert shown == pytest.approx(20 + np.arange(len(shown)) / len(shown), abs=0.45)


@pytest.mark.slow
@pytest.mark.parametrize("second_starts", [0, 500])
def test_the_picture_is_in_step_after_a_jump_in_a_joined_stream(tmp_path, cut, second_starts):
    ffmpeg(*CLOCK, *BEEP, "-t", 25, "-vf", "negate", "-c:v", "libx264", tmp_path / "1.ts")
    ffmpeg(*CLOCK, *BEEP, "-c:v", "libx264", "-output_ts_offset", second_starts, tmp_path / "2.ts")
    (tmp_path / "a.ts").write_bytes((tmp_path / "1.ts").read_bytes() + (tmp_path / "2.ts").read_bytes())
    assert times_shown(cut(tmp_path / "a.ts", last_beep(tmp_path / "a.ts")))[0] == pytest.approx(20, abs=0.45)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.flv", "a.ts"])
def test_where_frames_are_sparse_the_last_one_is_held(tmp_path, cut, name):
    ffmpeg(*CLOCK, *BEEP, *SPARSE, "-c:v", "libx264", "-c:a", "aac", "-force_key_frames", 25, tmp_path / name)
    assert times_shown(cut(tmp_path / name, 20)) == pytest.approx([8] * 30, abs=0.45)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["a.mp4", "a.ts"])
def test_a_picture_that_ended_before_the_clip_is_held(tmp_path, cut, name):
    ffmpeg(*CLOCK, *BEEP, "-vf", "trim=end=8.05", "-c:v", "libx264", tmp_path / name)
    assert times_shown(cut(tmp_path / name, 20)) == pytest.approx([8] * 30, abs=0.45)


@pytest.mark.slow
@pytest.mark.parametrize("transfer", ["arib-std-b67", "smpte2084"])
def test_hdr_is_tone_mapped_and_tagged_bt709(tmp_path, cut, transfer):
    to_hdr = (
        "format=rgb24,scale=out_color_matrix=bt709:out_range=tv,format=yuv420p,"
        "setparams=color_primaries=bt709:color_trc=bt709,zscale=t=linear:npl=203,format=gbrpf32le,"
        f"zscale=p=bt2020:t={transfer}:m=bt2020nc:r=tv:npl=203,format=yuv420p10le"
    )
    ffmpeg("-f", "lavfi", "-i", f"color=0xB06040:s=64x36:d=1,{to_hdr}", *BEEP, "-t", 1, tmp_path / "a.mov")
    clip = cut(tmp_path / "a.mov", 0)
    as_rgb = ffmpeg_command("-i", str(clip), "-frames:v", "1", "-f", "rawvideo", "-pix_fmt", "rgb24", "-")
    assert list(subprocess.run(as_rgb, capture_output=True).stdout[:3]) == pytest.approx([0xB0, 0x60, 0x40], abs=8)
    with av.open(clip) as container:
        stream = container.streams.video[0]
        assert {stream.color_trc, stream.color_primaries, stream.colorspace} == {1}  # BT.709, in ITU-T H.273


@pytest.mark.slow
@pytest.mark.parametrize("rate", ["24000/1001", "50"])
def test_the_picture_keeps_its_rate_and_stays_in_step_over_many_cuts(tmp_path, monkeypatch, rate):
    monkeypatch.setitem(LAYOUTS, "16:9", LAYOUTS["16:9"]._replace(width=320, height=180))
    counter = f"color=s=32x18:r={rate}:d=25,geq=lum=20+5*mod(N\\,40):cb=128:cr=128"
    ffmpeg("-f", "lavfi", "-i", counter, "-crf", 0, tmp_path / "a.mkv")
    cuts = tuple(Span(3.05 + 0.137 * at, 3.121 + 0.137 * at) for at in range(150))
    clip = Clip(3.01, 24, 0, "", (), cuts=cuts)
    samples = np.resize(np.stack([TONE, TONE], 1), (round(clip.length * RATE), 2))
    video.write_video(clip, tmp_path / "a.mkv", "16:9", Style(), samples, tmp_path / "clip.mp4")

    per_second, shown = float(Fraction(rate)), np.array(times_shown(tmp_path / "clip.mp4"))
    assert probe(tmp_path / "clip.mp4").picture.rate == Fraction(rate)
    assert len(shown) == round(clip.length * per_second)
    # What is heard in the middle of each frame, as a frame of the source. A middle on a join may take either side.
    joins = np.cumsum([0, *(piece.length for piece in clip.pieces[:-1])])
    middles = (np.arange(len(shown)) + 0.5) / per_second + np.array([[-1e-6], [1e-6]])
    piece = np.searchsorted(joins, middles) - 1
    expected = (np.array(clip.pieces)[piece, 0] + middles - joins[piece]) * per_second - 0.5
    errors = np.abs((shown - expected + 20) % 40 - 20).min(axis=0)
    assert errors.max() <= 1.2  # a level of grey is a fifth of a frame


@pytest.mark.slow
def test_a_picture_that_changes_its_size_stays_in_step(tmp_path, cut):
    ffmpeg(*CLOCK, *BEEP, "-t", 20.4, "-c:v", "libx264", tmp_path / "1.ts")
    ffmpeg(*CLOCK, *BEEP, "-ss", 20.4, "-s", "64x36", "-c:v", "libx264", "-output_ts_offset", 20.4, tmp_path / "2.ts")
    (tmp_path / "a.ts").write_bytes((tmp_path / "1.ts").read_bytes() + (tmp_path / "2.ts").read_bytes())
    assert times_shown(cut(tmp_path / "a.ts", 20)) == pytest.approx(20 + np.arange(30) / 30, abs=0.45)


def hosts_left_and_right(bleed):
    return np.concatenate([np.stack([TONE, bleed * TONE], 1), np.stack([bleed * TONE, TONE], 1)])


@pytest.mark.parametrize("bleed", [0, 0.2])
def test_hosts_recorded_left_and_right_are_centred_in_a_clip(tmp_path, bleed):
    write_sound("", hosts_left_and_right(bleed), tmp_path / "a.wav")
    left, right = np.concatenate(list(audio.stereo_stream(tmp_path / "a.wav", RATE))).T
    np.testing.assert_array_equal(left, right)


def test_a_trailer_centres_a_one_sided_piece_among_others():
    sounds = [np.tile(TONE[:, None], (4, 2)), hosts_left_and_right(0)[:RATE]]
    mix = mixed(Trailer([], Clip(0, 5, 0, "", ()), [0, 4 * RATE], [(0, 0), (0, 0)]), sounds)
    np.testing.assert_array_equal(mix[:, 0], mix[:, 1])


def test_real_stereo_is_left_alone():
    wide = np.random.default_rng(0).normal(0, 0.1, (RATE, 2)).astype(np.float32)
    for sound in (wide, hosts_left_and_right(0.5)):
        np.testing.assert_array_equal(centred(sound), sound)
