import subprocess

import av
import numpy as np
import pytest

from rhapsody_dataset.ffmpeg import ffmpeg_command, input_arguments
from rhapsody_dataset.media import probe
from rhapsody_studio.clips.selection import Clip
from rhapsody_studio.rendering.fonts import Fonts
from rhapsody_studio.rendering.plan import plan_video
from rhapsody_studio.rendering.sound import RATE, measure
from rhapsody_studio.rendering.video import write_still, write_video
from rhapsody_studio.show.style import Style
from tests.helpers import ffmpeg, tone, words_of, write_selection
from tests.studio.drawn import SKIN, Sitter, record, room, slide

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


def around(mask):
    rows, columns = np.nonzero(mask)
    return [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]


def near(picture, colour):
    return np.abs(picture.astype(int) - colour).sum(-1) < 45


@pytest.mark.slow
def test_each_frame_is_cropped_as_its_own_shot(tmp_path):
    one, two = room(Sitter(110)), room(Sitter(110), Sitter(370), wall=(60, 90, 160))
    media = record(tmp_path / "a.mp4", (1, one), (0.4, slide()), (1, two))
    tone = np.sin(np.arange(round(1.4 * RATE), dtype=np.float32) / 10)[:, None].repeat(2, 1) / 10
    write_video(Clip(0.6, 2, 0, "", ()), media, "9:16", Style(), tone, tmp_path / "clip.mp4")
    with av.open(tmp_path / "clip.mp4") as container:
        skins = [near(frame.to_ndarray(format="rgb24")[::8, ::8], SKIN) for frame in container.decode(video=0)]
    faces = [(skin[:120, 50:85].mean() > 0.05, skin[120:, 50:85].mean() > 0.05) for skin in skins]
    assert faces == [(True, False)] * 6 + [(False, False)] * 6 + [(True, True)] * 9


@pytest.mark.slow
def test_a_still_has_its_texts_and_logo_where_the_plan_says(tmp_path):
    ffmpeg("-f", "lavfi", "-i", "color=red:s=100x100", "-frames:v", 1, tmp_path / "logo.png")
    style = Style(
        logo=tmp_path / "logo.png", logo_corner="bottom-left", text_color="#00ff00", highlight_color="#0000ff"
    )
    clip, media = Clip(0, 2, 0, "A title", words_of("HH MM", 0, 1)), record(tmp_path / "a.mp4", (2, room(Sitter(110))))
    write_still(clip, media, "1:1", style, tmp_path / "still.png", seconds=0.5)
    picture, plan = frame(tmp_path / "still.png", 0), plan_video(clip, media, "1:1", style)

    title, caption = plan.texts
    lit, unlit = near(picture, (0, 0, 255)), near(picture, (0, 255, 0))
    box, (line,) = title.box, caption.lines
    assert around(near(picture, (255, 0, 0))) == pytest.approx(
        [*plan.logo[:2], plan.logo.right, plan.logo.bottom], abs=2
    )
    assert around(unlit[: int(caption.box.y)]) == pytest.approx([box.x, box.y, box.right, box.bottom], abs=3)
    left, _, _, baseline = around(lit)
    assert baseline == pytest.approx(line.y, abs=3)
    assert left == pytest.approx(line.x - line.width / 2, abs=8)  # a letter has a margin of its own


@pytest.mark.slow
def test_a_still_without_a_recording_has_a_wave_on_the_background(tmp_path):
    write_still(Clip(0, 2, 0, "", ()), None, "1:1", Style(background_color="#204080"), tmp_path / "still.jpg")
    picture = frame(tmp_path / "still.jpg", 0)
    assert picture[20, 20] == pytest.approx([0x20, 0x40, 0x80], abs=6)
    assert near(picture, (255, 210, 63)).any(0).sum() > 400


def test_packaged_fonts_have_accents_and_other_scripts(caplog):
    runs = list(Fonts(None).runs("Łódź Привет مرحبا हिन्दी東京서울"))
    assert len(runs) == 2
    assert caplog.text == ""
