"""What a producer does, in a real browser against the real server, down to the files."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from rhapsody_dataset import audio
from rhapsody_dataset.media import probe
from rhapsody_studio.show.settings import load_settings
from tests.browsing import PHONE
from tests.helpers import EXAMPLE, ffmpeg
from tests.studio.reviewing import button, choose, correct, expect_titles, marked, write_show
from tests.studio.serving import PATIENCE_S, serving, until

pytestmark = pytest.mark.slow

LONG = {"timeout": PATIENCE_S * 1000}


@pytest.fixture(scope="module")
def bread_show(tmp_path_factory):
    return write_show(tmp_path_factory.mktemp("journeys") / "show")


@pytest.fixture
def studio(bread_show, tmp_path):
    with serving(shutil.copytree(bread_show, tmp_path / "show")) as served:
        yield served


def open_episode(visit, studio):
    page = visit(studio.link)
    page.get_by_role("link", name="Bread", exact=True).click()
    expect_titles(page, ["Stale bread", "The fridge"])
    return page


def retitle(page, studio, title):
    page.get_by_label("Title", exact=True).fill(title)
    until(lambda: page.wait_for_timeout(1) or title in [clip["title"] for clip in studio.state()["edits"]["clips"]])


def export(page, name="Export clip"):
    """Export, and wait for the page to say that it is done."""
    page.evaluate("document.querySelector('#toasts').replaceChildren()")
    page.get_by_role("button", name=name).click()
    expect(page.locator("#toasts")).to_contain_text("Exported", **LONG)


def test_edits_outlast_back_reload_and_restart_and_a_second_export_replaces_the_first(visit, studio):
    clips = studio.folder / "bread.highlights" / "edited" / "clips"
    page = open_episode(visit, studio)
    choose(page, "Later", "crystals.")
    page.keyboard.press("t")
    correct(page, "packs", "folds")
    retitle(page, studio, "Crystals")
    button(page, "1:1").click()
    export(page)
    assert probe(clips / "000m12s-crystals.1x1.mp4").picture.width == 1080
    assert "Later it um folds itself into crystals." in (clips / "000m12s-crystals.srt").read_text()
    whole = audio.duration(clips / "000m12s-crystals.mp3")

    page.get_by_role("link", name="Archive").click()
    page.go_back()
    expect_titles(page, ["Crystals", "The fridge"])
    choose(page, "um")
    page.keyboard.press("Delete")
    retitle(page, studio, "Tighter")
    page.reload()
    assert marked(page, "struck") == "um"

    studio.restart()
    page.goto(f"{studio.episode_url()}?token={studio.token}")
    button(page, "Undo").click()
    expect_titles(page, ["Crystals", "The fridge"])
    button(page, "Redo").click()
    expect_titles(page, ["Tighter", "The fridge"])
    button(page, "1:1").click()
    export(page)
    endings = ["1x1.mp4", "mp3", "srt", "vtt"]
    assert sorted(path.name for path in clips.glob("000m12s*")) == [f"000m12s-tighter.{ending}" for ending in endings]
    assert "Later it folds itself into crystals." in (clips / "000m12s-tighter.srt").read_text()
    assert whole - audio.duration(clips / "000m12s-tighter.mp3") == pytest.approx(0.4, abs=0.15)


def test_an_edit_made_while_the_studio_is_stopped_is_saved_once_it_is_back(visit, studio):
    page = open_episode(visit, studio)
    studio.stop()
    page.get_by_label("Title", exact=True).fill("Meanwhile")
    expect(page.locator("#notices")).to_contain_text("not running")
    studio.start()
    visit(studio.link, beside=page)
    until(lambda: page.wait_for_timeout(1) or studio.state()["edits"]["clips"][0]["title"] == "Meanwhile")


def test_a_tab_does_not_overwrite_anothers_edit(visit, studio):
    page = open_episode(visit, studio)
    studio.edit(1, title="From the other tab")
    page.get_by_label("Posted").check()
    expect(page.locator("body")).to_contain_text("From the other tab")
    assert studio.state()["edits"]["clips"][1]["title"] == "From the other tab"


def test_posted_is_ticked_and_unticked(visit, studio):
    marks = studio.folder / "rhapsody.posted.toml"
    page = open_episode(visit, studio)
    for is_posted in (True, False):
        with page.expect_response(lambda response: response.request.method == "PUT"):
            page.get_by_label("Posted").set_checked(is_posted)
        assert ("[[posted]]" in marks.read_text()) == is_posted


def test_the_show_is_changed_by_keyboard_previewed_and_saved_with_its_comments(visit, studio, tmp_path):
    (studio.folder / "rhapsody.toml").write_text('# Ours\n[style]\ncaption_size = "small"  # for now\n')
    ffmpeg("-f", "lavfi", "-i", "color=red:s=64x64", "-frames:v", "1", tmp_path / "logo.png")
    page = visit(studio.link)
    page.get_by_role("link", name="Show").press("Enter")
    preview = page.get_by_role("img", name="A frame of a clip")
    expect(preview).to_have_js_property("naturalHeight", 1920, **LONG)
    before = preview.get_attribute("src")
    page.get_by_label("Size").press("l")
    expect(preview).not_to_have_attribute("src", before, **LONG)
    page.locator("[data-artwork=logo] input").set_input_files(tmp_path / "logo.png")
    expect(page.get_by_role("group", name="Logo")).to_contain_text("artwork/logo.png")
    button(page, "Add a term").press("Enter")
    page.keyboard.type("Kowalski")
    page.keyboard.press("Tab")
    page.keyboard.type("Kowalsky, coal ski")
    page.keyboard.press("Enter")
    expect(page.locator("#saved")).to_have_text("Everything is saved")

    settings = load_settings(studio.folder)
    assert settings.glossary == {"Kowalski": ["Kowalsky", "coal ski"]}
    assert settings.style.logo.read_bytes() == (tmp_path / "logo.png").read_bytes()
    text = (studio.folder / "rhapsody.toml").read_text()
    assert text.startswith('# Ours\n[style]\ncaption_size = "large"  # for now\n')
    page.reload()
    expect(page.get_by_label("Misheard as")).to_have_value("Kowalsky, coal ski")


def test_no_page_scrolls_sideways_on_a_phone(visit, studio):
    (studio.folder / f"{'long' * 40}.mp3").touch()
    page = visit(studio.link, viewport=PHONE)
    expect(page.locator("#found li")).to_be_visible()
    widths = {"/": page.evaluate("document.documentElement.scrollWidth")}
    for path in ("/archive", "/show"):
        page.goto(studio.url + path)
        widths[path] = page.evaluate("document.documentElement.scrollWidth")
    assert max(widths.values()) <= PHONE["width"], widths


@pytest.mark.network
def test_from_a_dropped_file_to_a_searched_moments_files(visit, tmp_path):
    (tmp_path / "show").mkdir()
    (tmp_path / "broken.mp3").write_text("<html>Not found</html>")
    shutil.copyfile(EXAMPLE, tmp_path / "ep #1 é.opus")
    with serving(tmp_path / "show") as studio:
        page = visit(studio.link)
        page.locator("#files").set_input_files([tmp_path / "broken.mp3", tmp_path / "ep #1 é.opus"])
        expect(page.locator("#queue .error")).to_have_text(re.compile("^broken.mp3 is a web page, not audio"), **LONG)
        expect(page.locator("#episodes li")).to_contain_text("ep #1 é.highlights", **LONG)

        page.get_by_role("link", name="Archive").click()
        page.get_by_role("searchbox").fill("should bread go in the fridge")
        page.keyboard.press("Enter")
        hit = page.locator(".hit").first
        expect(hit.locator("mark")).to_contain_text("fridge", **LONG)
        hit.get_by_role("button", name="Play").click()
        start = float(hit.get_by_role("link").get_attribute("href").partition("#t=")[2])
        played = "sound => sound.readyState >= sound.HAVE_FUTURE_DATA && !sound.seeking && sound.currentTime"
        assert 30 < start <= until(lambda: hit.locator("audio").evaluate(played)) + 0.01
        said = hit.locator("mark").text_content()
        hit.get_by_role("button", name="Make a clip").click()
        page.wait_for_url("**/episodes/*", **LONG)

        retitle(page, studio, "Found")
        button(page, "Audio").click()
        export(page)
        (captions,) = (studio.folder / "ep #1 é.highlights" / "edited" / "clips").glob("*-found.vtt")
        assert said.split()[-1] in captions.read_text()
        page.get_by_label("Find clips on a topic").fill("loaves for a wedding")
        page.keyboard.press("Enter")
        expect(page.locator("#on-topic li").first).to_be_visible(**LONG)

        page.go_back()
        expect(page.get_by_role("searchbox")).to_have_value("should bread go in the fridge")
        page.get_by_role("link", name="Episodes").click()
        page.get_by_role("button", name=re.compile("^Analyse .* again")).click()
        expect(page.locator("#toasts")).to_contain_text("is ready", **LONG)
        assert "Found" in [clip["title"] for clip in studio.state()["edits"]["clips"]]
        assert captions.exists()
