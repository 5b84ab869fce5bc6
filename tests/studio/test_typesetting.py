"""The words, sizes and places of a video's texts."""

from itertools import combinations, pairwise, product
from typing import get_args

import pytest

from rhapsody_dataset import RhapsodyError, Word
from rhapsody_studio.clips.selection import Clip, Span
from rhapsody_studio.rendering.layout import LAYOUTS
from rhapsody_studio.rendering.plan import plan_video
from rhapsody_studio.show.settings import load_settings
from rhapsody_studio.show.style import CaptionPosition, CaptionPreset, CaptionSize, Corner, Style
from tests.helpers import ffmpeg, tone

SENTENCE = "We thought that Internationalization would be the WHOLE problem, and it was not."


def plan_of(text=SENTENCE, shape="9:16", title="A title", speaker=None, cuts=(), **style):
    words = tuple(Word(word, at / 2, at / 2 + 0.4, speaker) for at, word in enumerate(text.split()))
    return plan_video(Clip(0, len(words) / 2, 0, title, words, cuts=cuts), None, shape, Style(**style))


def texts(plan, role="caption"):
    return [text for text in plan.texts if text.role == role]


def words(plan, role="caption"):
    return [word for text in texts(plan, role) for line in text.lines for word in line.words]


def said(plan, role="caption"):
    return " ".join(word.text for word in words(plan, role))


@pytest.fixture
def logo(tmp_path):
    ffmpeg("-f", "lavfi", "-i", "color=red:s=300x100", "-frames:v", 1, tmp_path / "logo.png")
    return tmp_path / "logo.png"


@pytest.mark.parametrize("preset", get_args(CaptionPreset))
def test_every_word_is_lit_once_from_when_it_is_spoken(preset):
    plan = plan_of(caption_preset=preset)
    assert said(plan) == SENTENCE
    assert [word.start for word in words(plan)] == [at / 2 for at in range(13)]
    assert all(before.end <= after.start for before, after in pairwise(words(plan)))


def test_captions_skip_struck_words_and_close_up():
    plan = plan_of("one um two", cuts=(Span(0.5, 1.0),))
    assert [(word.text, word.start) for word in words(plan)] == [("one", 0), ("two", 0.5)]


def test_the_presets_differ_in_plate_and_in_words_at_a_time():
    bold, boxed, pop = (texts(plan_of(caption_preset=preset)) for preset in ("bold", "boxed", "pop"))
    assert [bool(captions[0].plate) for captions in (bold, boxed, pop)] == [False, True, False]
    assert len(pop) > len(bold) >= len(boxed)


def test_sizes_rise_and_the_smallest_can_be_read_on_a_phone():
    sizes = [texts(plan_of(caption_preset="boxed", caption_size=size))[0].size for size in get_args(CaptionSize)]
    assert sizes == sorted(set(sizes))
    assert sizes[0] * 390 / 1080 >= 17  # a phone is 390 points wide, and its body text 17 high


def test_positions_go_from_the_bottom_up():
    bottom, middle, top = (texts(plan_of(caption_position=at))[0].box.centre_y for at in get_args(CaptionPosition))
    assert top < 640 < middle < 1280 < bottom


@pytest.mark.parametrize(("case", "expected"), [("original", "Zoë ran"), ("upper", "ZOË RAN"), ("lower", "zoë ran")])
def test_case_changes_the_captions_and_not_the_title(case, expected):
    plan = plan_of("Zoë ran", caption_case=case)
    assert said(plan) == expected
    assert said(plan, "title") == "A title"


@pytest.mark.parametrize("shape", LAYOUTS)
def test_the_largest_texts_fit_without_touching_each_other_or_the_logo(shape, logo):
    for preset, position, corner in product(*map(get_args, (CaptionPreset, CaptionPosition, Corner))):
        style = {"caption_preset": preset, "caption_position": position, "logo_corner": corner, "logo": logo}
        plan = plan_of("WWWW " * 6, shape, "Long " * 60, "Ada " * 30, caption_size="large", **style)
        boxes = [texts(plan, role)[0].box for role in ("title", "strap", "caption")]
        assert not any(one.overlaps(other) for one, other in combinations([*boxes, plan.logo], 2))
        assert all(plan.layout.safe.union(box) == pytest.approx(plan.layout.safe) for box in boxes)


def test_a_sentence_without_spaces_is_broken_into_lines():
    plan = plan_of("東京" * 30)
    assert said(plan).replace(" ", "") == "東京" * 30
    assert max(text.box.width for text in texts(plan)) <= plan.layout.safe.width


def test_a_title_that_cannot_fit_ends_in_an_ellipsis():
    assert said(plan_of(title="Long " * 60), "title").endswith("Long…")


def test_the_title_can_be_turned_off():
    words = (Word("Hello", 0, 1),)
    assert texts(plan_video(Clip(0, 1, 0, "A title", words), None, "9:16", Style(title=False)), "title") == []


@pytest.mark.parametrize(
    ("speaker", "wanted", "shown"),
    [("Ada Lee", True, "Ada Lee"), ("Ada Lee", False, ""), ("Speaker 1", True, ""), ("SPEAKER_00", True, "")],
)
def test_only_a_real_name_gets_a_strap_and_only_once(speaker, wanted, shown):
    assert said(plan_of(speaker=speaker, name_straps=wanted), "strap") == shown


def test_dark_text_gets_a_light_outline():
    assert texts(plan_of(text_color="#101010"))[0].outline.color == "#ffffff"


@pytest.mark.parametrize("corner", get_args(Corner))
def test_the_logo_keeps_its_shape_in_its_corner(logo, corner):
    place = plan_of(logo=logo, logo_corner=corner).logo
    assert (place.width, place.height) == (150, 50)
    assert f"{'top' if place.y < 960 else 'bottom'}-{'left' if place.x < 540 else 'right'}" == corner


def test_a_logo_that_is_no_image_is_refused(tmp_path):
    with pytest.raises(RhapsodyError, match="is not an image"):
        plan_of(logo=tone(tmp_path / "a.wav", 1))


def test_choices_are_read_in_any_spelling(tmp_path):
    (tmp_path / "rhapsody.toml").write_text(
        '[style]\nlogo-corner = "Bottom Left"\ncaption_case = "UPPER"\ntitle = false'
    )
    assert load_settings(tmp_path).style == Style(logo_corner="bottom-left", caption_case="upper", title=False)


def test_an_unknown_preset_is_refused_with_the_choices(tmp_path):
    (tmp_path / "rhapsody.toml").write_text('[style]\ncaption_preset = "neon"')
    with pytest.raises(RhapsodyError, match=r"style\.caption_preset .*'bold', 'boxed' or 'pop'"):
        load_settings(tmp_path)
