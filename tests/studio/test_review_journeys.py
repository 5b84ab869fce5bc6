"""The studio's review page, through a real browser and the real server. server/test_journeys.py goes further."""

import re
import shutil
import tomllib

import pytest
from playwright.sync_api import expect

from tests.browsing import plays_sound
from tests.helpers import ffmpeg, tone
from tests.studio import reviewing
from tests.studio.reviewing import button, choose, correct, expect_titles, marked, title_field, word
from tests.studio.serving import PATIENCE_S, serving, until

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def analysed(tmp_path_factory):
    return reviewing.write_show(tmp_path_factory.mktemp("analysed"))


@pytest.fixture
def studio(analysed, tmp_path):
    with serving(shutil.copytree(analysed, tmp_path / "show")) as studio:
        yield studio


@pytest.fixture
def page(visit, studio):
    return review(visit, studio)


def review(visit, studio, **options):
    return visit(f"{studio.episode_url()}?token={studio.token}", **options)


def expect_saved(page):
    expect(page.locator("#status")).to_have_text("Saved")


def exported(studio):
    return {path.name: path for path in (studio.folder / "bread.highlights" / "edited" / "clips").iterdir()}


def test_export_of_all_leaves_out_dropped_clips_and_takes_in_added_ones(page, studio):
    button(page, "Drop").click()
    button(page, "Add: Old starters").click()
    button(page, "Audio").click()
    button(page, "Export 2 clips").click()
    expect(page.locator(".toast")).to_contain_text("Exported 2 clips", timeout=1000 * PATIENCE_S)
    sounds = sorted(name for name in exported(studio) if name.endswith((".mp3", ".mp4")))
    assert sounds == ["000m20s-the-fridge.mp3", "000m32s-old-starters.mp3"]
    expect(page.get_by_role("link", name="SRT")).to_have_attribute("download", "000m32s-old-starters.srt")


def test_an_export_shows_its_progress_after_a_reload_and_can_be_cancelled(page, studio):
    button(page, "Export 2 clips").click()
    expect(page.get_by_role("progressbar", name="Export")).to_be_visible()
    page.reload()
    button(page, "Cancel").click()
    expect(page.locator(".toast")).to_contain_text("cancelled", timeout=1000 * PATIENCE_S)
    expect(button(page, "Export 2 clips")).to_be_enabled()


def test_after_a_link_and_back_the_page_shows_its_edits_and_undoes_them(page):
    title_field(page).fill("Retitled")
    correct(page, "sponsor", "patron")
    expect_saved(page)
    page.get_by_role("link", name="Episodes").click()
    expect(page.get_by_role("heading", name="Episodes", level=1)).to_be_visible()
    page.evaluate("setTimeout(() => history.back())")
    expect(word(page, "patron")).to_be_visible()
    for _ in range(2):
        page.keyboard.press("Control+z")
    expect_titles(page, ["Stale bread", "The fridge"])
    expect(word(page, "sponsor")).to_be_visible()
    button(page, "Redo").click()
    expect_titles(page, ["Retitled", "The fridge"])


def test_another_tab_catches_up(page, studio, visit):
    other = review(visit, studio, beside=page)
    title_field(page).fill("From the first tab")
    expect_titles(other, ["From the first tab", "The fridge"])
    expect(other.get_by_text("changed elsewhere")).to_be_visible()


@pytest.mark.parametrize(("choice", "title"), [("Show those edits", "Theirs"), ("Keep mine instead", "Mine")])
def test_an_edit_over_another_browsers_is_held_back_until_the_user_chooses(page, studio, choice, title):
    title_field(page).focus()
    page.wait_for_load_state("networkidle")
    studio.edit(0, title="Theirs")
    title_field(page).fill("Mine")
    expect(page.get_by_role("alert")).to_contain_text("your last edit is not saved")
    assert studio.state()["edits"]["clips"][0]["title"] == "Theirs"
    button(page, choice).click()
    expect_saved(page)
    expect_titles(page, [title, "The fridge"])
    assert studio.state()["edits"]["clips"][0]["title"] == title


def test_edits_of_different_clips_in_two_browsers_are_both_kept(page, studio):
    title_field(page).focus()
    page.wait_for_load_state("networkidle")
    studio.edit(1, title="Theirs")
    title_field(page).fill("Mine")
    expect(page.get_by_text("both sets of edits")).to_be_visible()
    expect_saved(page)
    assert [clip["title"] for clip in studio.state()["edits"]["clips"]] == ["Mine", "Theirs"]


def test_a_corrected_name_goes_into_the_glossary_and_is_corrected_elsewhere(page, studio):
    correct(page, "Kowalsky,", "Kowalski,")
    expect(page.locator(".toast")).to_contain_text("Always write “Kowalski” for “Kowalsky”? This episode has it in 1")
    page.keyboard.press("g")
    expect(word(page, "Kowalski")).to_be_visible()
    settings = tomllib.loads((studio.folder / "rhapsody.toml").read_text(encoding="utf-8"))
    assert settings["glossary"] == {"Kowalski": ["Kowalsky"]}


def test_a_name_that_goes_into_the_glossary_is_corrected_in_titles_and_posts(page):
    title_field(page).fill("Kowalsky’s test")
    page.get_by_label("Post copy").fill("Ask kowalsky, not the Kowalskys.")
    correct(page, "Kowalsky", "Kowalski")
    page.keyboard.press("g")
    expect_titles(page, ["Kowalski’s test", "The fridge"])
    expect(page.get_by_label("Post copy")).to_have_value("Ask Kowalski, not the Kowalskys.")


def test_a_topics_search_says_why_it_takes_a_while(page):
    asked = []
    page.route("**/topic", lambda route: asked.append(route))
    page.get_by_label("Find clips on a topic").fill("starch")
    page.keyboard.press("Enter")
    expect(page.get_by_text("The first search reads the whole episode")).to_be_visible()
    until(lambda: page.wait_for_timeout(1) or asked)[0].fulfill(json={"clips": []})
    expect(page.get_by_text("The first search reads the whole episode")).to_be_hidden()


def test_on_a_laptop_a_clips_files_and_the_hint_to_select_are_in_full_view(page):
    page.get_by_label("Post copy").fill("It is not drying out, and the fridge only makes it worse.")
    expect(page.locator("#frame-note")).to_be_empty()
    files, verdict = (page.locator(part).bounding_box() for part in ("#files", ".verdict"))
    assert files["y"] + files["height"] <= verdict["y"]
    assert page.locator("#chosen").evaluate("hint => hint.scrollWidth <= hint.clientWidth")


def test_the_preview_shows_the_renderers_plan_and_follows_a_speakers_name(page):
    page.locator(".speaker").first.click()
    page.keyboard.type("Ada Lee\n")
    choose(page, "loaf")
    expect(page.locator("#frame")).to_have_attribute("aria-label", re.compile("Ada Lee"))
    expect(page.locator("#frame-note")).to_be_empty()


def test_the_preview_draws_the_part_of_the_picture_that_the_video_will_show(visit, tmp_path):
    halves = "color=red:s=160x180:r=2:d=48[left];color=blue:s=160x180:r=2:d=48[right];[left][right]hstack"
    ffmpeg("-f", "lavfi", "-i", halves, "-f", "lavfi", "-i", "sine=440:d=48:r=8000", tmp_path / "bread.mp4")
    (tmp_path / "rhapsody.toml").write_text("[style]\ncrop_boxes = [[160, 0, 160, 180], [0, 0, 160, 180]]\n")
    reviewing.write_analysis(reviewing.made_up_selection(tmp_path / "bread.mp4"), tmp_path / "bread.highlights")
    with serving(tmp_path) as studio:
        page = review(visit, studio)
        expect(page.locator("#frame-note")).to_be_empty(timeout=1000 * PATIENCE_S)
        page.wait_for_function("""() => {
            const canvas = document.querySelector("#frame");
            const at = (share) => canvas.getContext("2d").getImageData(4, canvas.height * share, 1, 1).data;
            return at(0.3)[2] > at(0.3)[0] + 100 && at(0.9)[0] > at(0.9)[2] + 100;
        }""")


@plays_sound
def test_a_recording_that_browsers_cannot_play_is_played_from_a_copy(visit, tmp_path):
    media = tone(tmp_path / "bread.aiff", reviewing.DURATION_S, rate=8000)
    reviewing.write_analysis(reviewing.made_up_selection(media), tmp_path / "bread.highlights")
    with serving(tmp_path) as studio:
        page = review(visit, studio)
        page.wait_for_function("() => recording.duration > 47", timeout=1000 * PATIENCE_S)
        button(page, "Play the episode").click()
        page.wait_for_function("() => recording.currentTime > 4.2")
        expect(page.get_by_role("alert")).to_have_count(0)


def test_tighten_shows_the_cuts_and_the_words_that_the_studio_answers_with(page, studio):
    words = studio.state()["edits"]["clips"][0]["words"]
    tidied = [each | {"text": "Soon"} if each["text"] == "Later" else each for each in words]
    page.route(
        "**/tighten", lambda route: route.fulfill(json={"cuts": [{"start": 12.8, "end": 13.2}], "words": tidied})
    )
    button(page, "Tighten").click()
    expect(page.locator(".toast")).to_contain_text("Took out 0.4 s")
    assert marked(page, "struck") == "um"
    expect(page.locator("#clips .excerpt").first).to_contain_text("Soon it packs")


@pytest.mark.network
def test_a_clip_on_a_topic_is_found_and_added(visit, example_results, tmp_path):
    with serving(shutil.copytree(example_results.parent, tmp_path / "show")) as studio:
        page = review(visit, studio)
        count = page.locator("#clips li").count()
        page.get_by_label("Find clips on a topic").fill("the sizes of tins")
        page.keyboard.press("Enter")
        page.locator("#on-topic .keep").first.click(timeout=1000 * PATIENCE_S)
        expect_saved(page)
        assert "tins" in marked(page, "in-open")
        assert len(studio.state()["edits"]["clips"]) == count + 1
