"""What each shot shows, from recordings of drawn people whose places are known."""

import json
import shutil
from fractions import Fraction

import cv2
import numpy as np
import pytest

from rhapsody_dataset import Word
from rhapsody_dataset.media import probe
from rhapsody_studio.clips.selection import Clip, Span
from rhapsody_studio.rendering.framing.camera_cuts import shot_numbers
from rhapsody_studio.rendering.framing.frames import Frames, output_rate
from rhapsody_studio.rendering.plan import plan_video
from rhapsody_studio.show.style import Style
from tests.helpers import ffmpeg
from tests.studio.drawn import HEIGHT, NEVER, RATE, WIDTH, Sitter, record, room, slide

LEFT, RIGHT = Sitter(110), Sitter(370, 110, 54)
BLUE_WALL = (60, 90, 160)


def speech(*turns):
    """Two words a second, for each (speaker, start, end)."""
    return tuple(
        Word("word." if at + 0.5 >= end else "word", at, at + 0.45, speaker)
        for speaker, start, end in turns
        for at in np.arange(start, end, 0.5).tolist()
    )


def plan_of(media, end=2, shape="9:16", words=None, start=0, cuts=(), **style):
    words = speech((None, start, end)) if words is None else words
    clip = Clip(start, end, 0, "A title that takes two lines of a tall video", words, cuts=cuts)
    return plan_video(clip, media, shape, Style(**style))


def starts(plan):
    return [(shot.frames.start / RATE, shot.arrangement) for shot in plan.shots]


def is_whole(part, pane):
    return pane.source.union(part) == pytest.approx(pane.source)


def straps(plan):
    return {" ".join(word.text for word in text.lines[0].words): text for text in plan.texts if text.role == "strap"}


@pytest.fixture
def film(tmp_path):
    return lambda *shots: record(tmp_path / "a.mp4", *shots)


@pytest.mark.parametrize("shape", ["9:16", "1:1"])
@pytest.mark.parametrize(
    "sitter",
    [LEFT, Sitter(400, 170, 28), Sitter(240, 80, 80), Sitter(150, skin=(105, 72, 55))],
    ids=["aside", "small and low", "large", "dark"],
)
def test_one_person_fills_the_video_with_their_eyes_in_its_upper_third(film, sitter, shape):
    plan = plan_of(film((2, room(sitter))), shape=shape)
    ((pane,),) = (shot.panes for shot in plan.shots)
    assert pane.target == plan.layout.frame
    assert is_whole(sitter.head, pane)
    assert pane.place_of(sitter.face).height >= plan.layout.height / 8
    assert pane.place_of(sitter.eyes).y <= plan.layout.height / 3 + 10


@pytest.mark.parametrize(("shape", "second_corner"), [("9:16", (0, 960)), ("1:1", (540, 0))])
def test_two_people_get_half_of_the_video_each(film, shape, second_corner):
    (shot,) = plan_of(film((2, room(LEFT, RIGHT))), shape=shape).shots
    assert [pane.area[:2] for pane in shot.panes] == [(0, 0), second_corner]
    assert is_whole(LEFT.head, shot.panes[0])
    assert is_whole(RIGHT.head, shot.panes[1])


@pytest.mark.parametrize("degrees", [-35, 35])
def test_someone_whose_head_leans_is_still_one_of_a_pair(film, degrees):
    leaning = Sitter(360, 120, 80)
    lean = cv2.getRotationMatrix2D((leaning.x, leaning.y), degrees, 1)

    def shot(seconds):
        picture = cv2.warpAffine(room(leaning)(seconds), lean, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REPLICATE)
        LEFT.draw(picture, seconds)
        return picture

    (shot,) = plan_of(film((2, shot))).shots
    assert shot.arrangement == "pair"
    assert is_whole(leaning.face, shot.panes[1])


def test_a_small_person_who_comes_late_into_a_still_picture_is_found(film):
    late, empty = Sitter(400, 170, 28), room()
    media = film((4, lambda seconds: (room(late) if seconds > 2 else empty)(seconds)))
    assert is_whole(late.head, plan_of(media, 4).shots[-1].panes[0])
    assert plan_of(media, 4).shots[-1].arrangement == "single"


def test_a_crop_leaves_out_a_neighbour_who_sits_close(film):
    first, second = Sitter(190), Sitter(290)
    top, bottom = plan_of(film((2, room(first, second)))).shots[0].panes
    assert not top.source.overlaps(second.face)
    assert not bottom.source.overlaps(first.face)


def test_a_crop_stays_inside_its_half_of_a_split_screen(film):
    left, right = room(Sitter(200, size=40)), room(RIGHT, wall=BLUE_WALL)
    media = film((2, lambda seconds: np.hstack([left(seconds)[:, :240], right(seconds)[:, 240:]])))
    assert plan_of(media).shots[0].panes[0].source.right <= 240


def test_a_wall_of_slats_is_no_split_screen(film):
    slats = np.where(np.arange(WIDTH)[:, None] % 24 < 8, 90, 130)
    (pane,) = plan_of(film((2, room(Sitter(240, 190, 40), wall=slats))), shape="1:1").shots[0].panes
    assert pane.target == pane.area


def test_a_sign_behind_two_small_people_is_no_slide(film):
    def shot(seconds):
        picture = room(Sitter(120, 200, 32), Sitter(360, 200, 32))(seconds)
        return cv2.putText(picture, "The Savings Show Live", (60, 60), cv2.FONT_HERSHEY_SIMPLEX, 0.9, (0, 0, 0), 2)

    assert starts(plan_of(film((2, shot)))) == [(0, "pair")]


def test_a_wide_video_shows_the_whole_picture(film):
    (shot,) = plan_of(film((2, room(LEFT))), shape="16:9").shots
    assert shot.panes[0].source == (0, 0, WIDTH, HEIGHT)


def test_the_crop_changes_on_the_frame_of_each_cut_and_nowhere_else(film):
    media = film((1.2, room(LEFT)), (4.6, room(LEFT, RIGHT, wall=BLUE_WALL)), (1, slide()), (0.4, room(RIGHT)))
    assert starts(plan_of(media, 7.2)) == [(0, "single"), (1.2, "pair"), (5.8, "fitted"), (6.8, "single")]


def test_a_camera_that_is_returned_to_keeps_its_crop(film):
    first, _, third = plan_of(film((1, room(LEFT)), (1, slide()), (1, room(LEFT))), 3).shots
    assert first.panes == third.panes


def test_someone_who_has_leant_forward_keeps_their_crop(film):
    first, _, third = plan_of(film((1, room(LEFT)), (1, slide()), (1, room(LEFT._replace(size=75)))), 3).shots
    assert first.panes == third.panes


def test_the_crop_holds_across_words_that_are_struck(film):
    assert len(plan_of(film((4, room(LEFT))), 4, cuts=(Span(1, 2.5),)).shots) == 1


def test_a_dissolve_between_two_people_is_not_taken_for_a_pair(film):
    before, after = room(LEFT), room(RIGHT, wall=BLUE_WALL)

    def dissolve(seconds):
        share = min(max(seconds - 2, 0), 1)
        return cv2.addWeighted(before(seconds), 1 - share, after(seconds), share, 0)

    first, second = plan_of(film((5, dissolve)), 5).shots
    assert is_whole(LEFT.head, first.panes[0])
    assert is_whole(RIGHT.head, second.panes[0])
    assert 2 <= second.frames.start / RATE <= 3


def test_someone_who_walks_is_kept_in_view_and_large(film):
    walker = Sitter(80, size=44, walks=60)
    for shot in plan_of(film((5, room(walker))), 5).shots:
        face = walker._replace(x=80 + 60 * shot.frames[len(shot.frames) // 2] / RATE).face
        assert is_whole(face, shot.panes[0])
        assert shot.panes[0].place_of(face).height >= 1920 / 8


@pytest.mark.parametrize("shot", [room(), slide(), slide(Sitter(430, 225, 30))], ids=["empty", "slide", "presenter"])
def test_slides_and_empty_rooms_are_fitted(film, shot):
    assert starts(plan_of(film((2, shot)))) == [(0, "fitted")]


@pytest.mark.parametrize(
    "other", [RIGHT._replace(talks=NEVER, sway=0), Sitter(400, 80, 24)], ids=["poster", "passer-by"]
)
def test_a_face_in_the_background_is_not_framed(film, other):
    (shot,) = plan_of(film((2, room(Sitter(110, size=70), other)))).shots
    assert shot.arrangement == "single"
    assert shot.panes[0].source.holds(110, 100)


def test_a_listener_who_barely_moves_is_still_one_of_a_pair(film):
    assert starts(plan_of(film((2, room(LEFT, RIGHT._replace(talks=NEVER, sway=0.02)))))) == [(0, "pair")]


def seats_shown(plan):
    return [(round(shot.frames.start / RATE), int(shot.panes[0].source.centre_x // 160)) for shot in plan.shots]


def panel(*talks):
    return room(*(Sitter(80 + 160 * seat, size=50, talks=times) for seat, times in enumerate(talks)))


@pytest.mark.slow
@pytest.mark.parametrize("labels", ["ABC", "AAA", [None] * 3], ids=["told apart", "one label", "no labels"])
def test_of_three_people_whoever_speaks_is_followed(film, labels):
    media = film((6, panel([(2, 4)], [(4, 6)], [(0, 2)])))
    words = speech(*((label, 2 * turn, 2 * turn + 2) for turn, label in enumerate(labels)))
    assert seats_shown(plan_of(media, 6, words=words)) == [(0, 2), (2, 0), (4, 1)]


def test_a_one_word_interjection_is_not_cut_to(film):
    media = film((5, panel([(0, 2), (2.5, 5)], [(2, 2.5)], NEVER)))
    assert seats_shown(plan_of(media, 5, words=speech(("A", 0, 2), ("B", 2, 2.5), ("A", 2.5, 5)))) == [(0, 0)]


def test_someone_who_chews_all_along_is_not_taken_for_the_speaker(film):
    media = film((4, panel([(0, 2)], [(0, 4)], [(2, 4)])))
    assert seats_shown(plan_of(media, 4, words=speech(("A", 0, 2), ("B", 2, 4)))) == [(0, 0), (2, 2)]


@pytest.mark.parametrize("position", ["top", "middle", "bottom"])
@pytest.mark.parametrize("shape", ["9:16", "1:1", "16:9"])
@pytest.mark.parametrize("sitters", [[LEFT], [LEFT, RIGHT], [Sitter(240, 140, 170)]], ids=["one", "two", "close-up"])
def test_text_keeps_off_faces_and_inside_the_safe_area(film, sitters, shape, position):
    words = speech(("Ada Lee", 0, 2))
    plan = plan_of(film((2, room(*sitters))), shape=shape, words=words, caption_position=position, caption_size="large")
    faces = [pane.place_of(sitter.face) for pane in plan.shots[0].panes for sitter in sitters]
    assert {text.role for text in plan.texts} == {"title", "strap", "caption"}
    for text in plan.texts:
        assert not any(map(text.box.overlaps, faces))
        assert plan.layout.safe.union(text.box) == pytest.approx(plan.layout.safe)


def test_each_name_goes_on_its_own_half(film):
    media = film((4, room(LEFT._replace(talks=[(2, 4)]), RIGHT._replace(talks=[(0, 2)]))))
    shown = straps(plan_of(media, 4, words=speech(("Ada Lee", 0, 2), ("Bo Chen", 2, 4))))
    assert shown["Bo Chen"].box.bottom <= 960 <= shown["Ada Lee"].box.y


def test_one_face_never_gets_two_names(film):
    media = film((4, room(LEFT)))
    assert list(straps(plan_of(media, 4, words=speech(("Ada Lee", 0, 2), ("Bo Chen", 2, 4))))) == ["Ada Lee"]


def test_a_listener_does_not_get_the_name_of_a_voice_off_screen(film):
    media = film((4, room(LEFT._replace(talks=[(2, 4)]))))
    assert list(straps(plan_of(media, 4, words=speech(("Ada Lee", 0, 2), ("Bo Chen", 2, 4))))) == ["Bo Chen"]


@pytest.mark.parametrize(
    "boxes",
    [((240, 0, 240, 270), (0, 0, 240, 270)), ((360, 100, 100, 100), (20, 90, 100, 60))],
    ids=["halves", "through the eyes"],
)
def test_crop_boxes_choose_the_order_and_never_cut_a_head(film, boxes):
    top, bottom = plan_of(film((2, room(LEFT, RIGHT))), crop_boxes=boxes).shots[0].panes
    assert is_whole(RIGHT.head, top)
    assert is_whole(LEFT.head, bottom)


@pytest.mark.parametrize(("framing", "expected"), [("auto", ["boxes", "single", "fitted"]), ("fit", ["boxes"] * 3)])
def test_crop_boxes_give_way_to_other_cameras_unless_framing_is_off(film, framing, expected):
    media = film((1, room(LEFT, RIGHT)), (1, room(Sitter(240), wall=BLUE_WALL)), (1, slide()))
    plan = plan_of(media, 3, crop_boxes=((0, 0, 230, 270), (250, 0, 230, 270)), framing=framing)
    assert [shot.arrangement for shot in plan.shots] == expected


def test_framing_can_be_turned_off(film):
    assert starts(plan_of(film((2, room(LEFT))), framing="fit")) == [(0, "fitted")]


@pytest.mark.parametrize("stored", ["rotated", "anamorphic", "grey"])
def test_a_picture_is_framed_as_a_player_shows_it(film, tmp_path, stored):
    filters = {"rotated": "transpose=clock", "anamorphic": "scale=360:270", "grey": "hue=s=0"}[stored]
    ffmpeg("-i", film((2, room(RIGHT))), "-vf", f"setsar=1,{filters}", tmp_path / "b.mp4")
    ffmpeg("-display_rotation", 90 * (stored == "rotated"), "-i", tmp_path / "b.mp4", "-c", "copy", tmp_path / "c.mp4")
    (pane,) = plan_of(tmp_path / "c.mp4").shots[0].panes
    assert pane.source.centre_x == pytest.approx(RIGHT.x, abs=10)
    assert pane.source.width / pane.source.height == pytest.approx(9 / 16)


def test_the_picture_is_not_decoded_again_when_a_clip_is_edited(film, tmp_path, monkeypatch):
    media = film((4, room(LEFT)))
    plan_of(media, 3)
    monkeypatch.delattr(Frames, "read")
    assert starts(plan_of(shutil.copy(media, tmp_path / "b.mp4"), 4, "1:1", start=0.5)) == [(0, "single")]


def test_a_plan_is_json_with_its_sources_in_fractions_of_the_picture(film):
    plan = json.loads(json.dumps(plan_of(film((1, room(RIGHT)), (1, slide()))).to_record(), allow_nan=False))
    assert [(shot["start"], shot["end"]) for shot in plan["shots"]] == [(0, 1), (1, 2)]
    close, whole = (shot["panes"][0]["source"] for shot in plan["shots"])
    assert close["x"] + close["width"] / 2 == pytest.approx(RIGHT.x / WIDTH, abs=0.02)
    assert whole == {"x": 0, "y": 0, "width": 1, "height": 1}


@pytest.mark.parametrize(
    ("source", "video"),
    [
        ("24000/1001", "24000/1001"),
        ("25", "25"),
        ("60", "60"),
        ("120", "60"),
        ("1", "24"),
        ("10", "30"),
        ("1000", "30"),
    ],
)
def test_a_video_keeps_any_usual_frame_rate(source, video):
    assert output_rate(Fraction(source)) == Fraction(video)


def test_steady_movement_is_no_cut():
    panning = np.stack([np.roll(np.arange(32) * 8, shift)[None, :] for shift in range(40)]).astype(np.uint8)
    assert shot_numbers(panning)[-1] == 0


@pytest.mark.parametrize(("held", "jump", "cuts"), [(5, 10, 0), (5, 40, 1), (20, 10, 1)], ids=["stall", "cut", "still"])
def test_movement_that_is_made_up_after_a_stall_is_no_cut(held, jump, cuts):
    levels = np.cumsum([2] * 10 + [0] * held + [jump] + [2] * 10).astype(np.uint8)
    assert shot_numbers(levels[:, None, None])[-1] == cuts


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "arrangement"),
    [("debate", "pair"), ("split_screen", "pair"), ("off_centre", "single"), ("one_head", "single")],
)
def test_real_footage_gets_one_still_crop(shared_data, name, arrangement):
    media = shared_data / "video" / f"{name}.mp4"
    plan = plan_of(media, min(5, probe(media).duration) - 0.1)
    assert [shot.arrangement for shot in plan.shots] == [arrangement]
