import subprocess

import numpy as np
import pytest

from rhapsody_dataset.ffmpeg import ffmpeg_command, input_arguments
from rhapsody_dataset.media import probe
from rhapsody_studio.rendering.fonts import Fonts
from rhapsody_studio.rendering.sound import measure
from tests.helpers import ffmpeg, tone, words_of, write_selection

RED, BLUE = 0, 2


def frame(path, seconds):
    picture = probe(path).picture
    output = ["-ss", str(seconds), "-frames:v", "1", "-f", "rawvideo", "-pix_fmt", "rgb24", "-"]
    raw = subprocess.run(ffmpeg_command(*input_arguments(path), *output), capture_output=True).stdout
    return np.frombuffer(raw, np.uint8).reshape(picture.height, picture.width, 3).astype(int)


def lit_columns(picture):
    band = picture[850:]
    return np.flatnonzero((np.abs(band - (255, 210, 63)).sum(-1) < 60).any(0))


@pytest.fixture
def render(cli, tmp_path):
    def render(media, shape, text="One two", status=0):
        selection = write_selection(tmp_path / "s.json", media, [(1, 2.2, "{\\b1}A 'title':")], words_of(text, 1, 0.6))
        code, _, err = cli("render", selection, "--video", shape, "--out", tmp_path / "out")
        assert code == status, err
        return err if code else next(tmp_path.rglob("clips/*.mp4"))

    return render


@pytest.fixture
def two_hosts(tmp_path):
    halves = "color=red:s=320x180:d=3,drawbox=x=160:w=160:h=180:c=blue:t=fill"
    ffmpeg("-f", "lavfi", "-i", halves, "-f", "lavfi", "-i", "sine=440:d=3", tmp_path / "a.mp4")
    return tmp_path / "a.mp4"


@pytest.mark.slow
def test_an_audiogram_lights_each_word_as_it_is_spoken(render, tmp_path):
    video = render(tone(tmp_path / "a.wav", 3), "1:1", "Zoë 東京")
    first, second = (lit_columns(frame(video, time)) for time in (0.3, 0.9))
    assert len(first) > 30
    assert first.max() < second.min()
    assert measure(video)[0] == pytest.approx(-16, abs=1)


@pytest.mark.slow
def test_a_picture_is_fitted_over_a_blurred_fill(render, two_hosts):
    picture = frame(render(two_hosts, "9:16"), 0.5)
    assert picture.shape == (1920, 1080, 3)
    assert picture[960, 520].argmax() == RED
    assert picture[960, 560].argmax() == BLUE
    assert picture[60, 540, [RED, BLUE]].min() > 30  # the two colours run together


@pytest.mark.slow
def test_a_crop_box_outside_the_picture_is_refused(render, two_hosts, tmp_path):
    (tmp_path / "rhapsody.toml").write_text("[style]\ncrop_boxes = [[160, 0, 200, 180], [0, 0, 160, 180]]")
    assert "reaches outside" in render(two_hosts, "9:16", status=1)


@pytest.mark.slow
def test_crop_boxes_stack_two_hosts(render, two_hosts, tmp_path):
    (tmp_path / "rhapsody.toml").write_text("[style]\ncrop_boxes = [[160, 0, 160, 180], [0, 0, 160, 180]]")
    picture = frame(render(two_hosts, "9:16"), 0.5)
    assert picture[400, 100].argmax() == BLUE
    assert picture[1500, 1000].argmax() == RED


def test_packaged_fonts_have_accents_and_other_scripts(caplog):
    runs = list(Fonts(None).runs("Łódź Привет مرحبا हिन्दी東京서울"))
    assert len(runs) == 2
    assert caplog.text == ""
