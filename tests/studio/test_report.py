"""The offline report: its edits, where they are kept, and what `render` makes of its Save."""

import shlex
import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import expect

import rhapsody_studio
from rhapsody_dataset.transcripts import read_transcript
from rhapsody_studio.rendering import source_link
from tests.browsing import PHONE, chromium_only, copied, downloaded, plays_sound
from tests.helpers import read_json, succeeded, tone, words_of, write_selection
from tests.studio import reviewing
from tests.studio.reviewing import button, choose, correct, expect_titles, marked, title_field, word

pytestmark = pytest.mark.slow

HOSTILE = "</script><img src=x onerror=alert(1)><!--"


@pytest.fixture(scope="module")
def analysed(tmp_path_factory):
    return reviewing.write_show(tmp_path_factory.mktemp("analysed"))


@pytest.fixture
def show(analysed, tmp_path, monkeypatch):
    """A copy of the made-up show, as the current folder."""
    monkeypatch.chdir(shutil.copytree(analysed, tmp_path / "my show"))
    return tmp_path / "my show"


@pytest.fixture
def report(show):
    return show / "bread.highlights" / "report.html"


@pytest.fixture
def page(visit, report):
    return visit(report)


@pytest.fixture
def save(tmp_path):
    """Press Save, and return the file, which is put in the test's own Downloads."""

    def save(page, *, close=True):
        saved = downloaded(page, button(page, "Save selection"), tmp_path / "Downloads")
        if close:
            button(page, "Done").click()
        return saved

    return save


def titles_in(selection):
    return [clip["title"] for clip in read_json(selection)["clips"]]


def captions_of(show, name):
    (path,) = show.glob(f"bread.highlights/edited/clips/*{name}.srt")
    return " ".join(word.text for word in read_transcript(path).words)


def marks_in(show):
    path = show / "rhapsody.posted.toml"
    return path.read_text(encoding="utf-8").count("[[posted]]") if path.exists() else 0


def test_edits_are_saved_and_render_cuts_them(page, save, cli, show):
    title_field(page).fill("A better title")
    choose(page, "In")
    button(page, "Start here").click()
    choose(page, "um")
    button(page, "Strike").click()
    correct(page, "starch", "Zoë’s Łoś")
    page.get_by_role("button", name="The fridge").click()
    button(page, "Drop").click()
    choose(page, "Feed", "warm.")
    button(page, "New clip").click()
    saved = save(page)
    assert "my show" not in saved.read_text(encoding="utf-8")

    succeeded(cli("render", saved))
    clips = read_json(show / "bread.highlights" / "edited" / "highlights.json")["highlights"]
    assert [(clip["title"], clip["start"], clip["end"]) for clip in clips] == [
        ("A better title", 8.0, 14.8),
        ("Feed it well and keep it warm.", 40.0, 42.8),
    ]
    assert clips[0]["cuts"] == [{"start": 12.8, "end": 13.2}]
    expected = "In the oven, Zoë’s Łoś swells and softens. Later it packs itself into crystals."
    assert captions_of(show, "a-better-title").removeprefix("Speaker 2: ") == expected


def test_a_save_without_edits_changes_nothing(page, save, cli, report):
    succeeded(cli("render", save(page)))
    before, after = (read_json(folder / "selection.json") for folder in (report.parent, report.parent / "edited"))
    for part in ("clips", "runners_up", "skipped", "scores", "words", "chapters", "takeaways"):
        assert before[part], part
        assert after[part] == before[part], part


def test_after_a_link_and_back_the_file_holds_what_the_page_shows(page, save, show):
    title_field(page).fill("Retitled")
    page.get_by_label("Posted").check()
    (show / "elsewhere.html").write_text("<p>Elsewhere")
    page.goto((show / "elsewhere.html").as_uri())
    page.evaluate("setTimeout(() => history.back())")
    expect(title_field(page)).to_have_value("Retitled")
    expect(page.get_by_label("Posted")).to_be_checked()
    first = read_json(save(page))["clips"][0]
    assert (first["title"], first["posted"]) == ("Retitled", True)


def test_a_second_round_after_a_reload_keeps_the_first(page, save, cli, show):
    title_field(page).fill("First round")
    correct(page, "loaf", "bun")
    succeeded(cli("render", save(page)))
    page.get_by_role("button", name="The fridge").click()
    page.reload()
    expect_titles(page, ["First round", "The fridge"])
    title_field(page).fill("Second round")
    succeeded(cli("render", save(page)))
    assert titles_in(show / "bread.highlights" / "edited" / "selection.json") == ["First round", "Second round"]
    assert "a bun go" in captions_of(show, "first-round")


def test_undo_and_redo_outlast_a_reload(page):
    title_field(page).press_sequentially("Why? ")
    button(page, "Drop").click()
    page.reload()
    expect_titles(page, ["The fridge"])
    page.keyboard.press("Control+z")
    expect(page.locator("#clips li")).to_have_count(2)
    page.keyboard.press("Control+z")
    expect_titles(page, ["Stale bread", "The fridge"])
    expect(button(page, "Undo")).to_be_disabled()
    page.keyboard.press("Control+Shift+z")
    expect(page.locator("#clips .card-title").first).to_contain_text("Why? ")


def test_a_second_tab_catches_up_and_adds_to_the_first_ones_edits(page, visit, report, save):
    other = visit(report, beside=page)
    title_field(page).fill("From the first tab")
    expect(other.get_by_text("changed elsewhere")).to_be_visible()
    expect(button(other, "Undo")).to_be_disabled()
    other.get_by_label("Posted").check()
    expect(page.get_by_label("Posted")).to_be_checked()
    assert titles_in(save(other))[0] == "From the first tab"


@pytest.mark.parametrize(("choice", "title"), [("Show those edits", "First tab"), ("Keep mine instead", "Second tab")])
def test_a_tab_that_missed_an_edit_asks_before_it_overwrites(page, visit, report, choice, title):
    asleep = (
        "for (const kind of ['storage', 'focus']) addEventListener(kind, (e) => e.stopImmediatePropagation(), true)"
    )
    page.context.add_init_script(asleep)
    other = visit(report, beside=page)
    title_field(page).fill("First tab")
    other.wait_for_function("() => Object.values(localStorage).join().includes('First tab')")
    title_field(other).fill("Second tab")
    expect(other.get_by_role("alert")).to_contain_text("changed in another tab")
    button(other, choice).click()
    for tab in (page, other):
        expect_titles(tab, [title, "The fridge"])


def test_a_report_that_is_written_anew_offers_the_unsaved_edits_of_the_old_one(page, show):
    title_field(page).fill("Not saved yet")
    again = replace(reviewing.made_up_selection(show / "bread.wav"), summary="Another summary.")
    reviewing.write_analysis(again, show / "bread.highlights")
    page.reload()
    expect_titles(page, ["Stale bread", "The fridge"])
    button(page, "Use those edits").click()
    expect_titles(page, ["Not saved yet", "The fridge"])


def test_a_browser_that_refuses_storage_still_edits_and_saves(page, save):
    page.add_init_script("Object.defineProperty(window, 'localStorage', {get() { throw new Error('refused') }})")
    page.reload()
    title_field(page).fill("Only in memory")
    assert not page.evaluate("dispatchEvent(new Event('beforeunload', {cancelable: true}))")
    assert titles_in(save(page))[0] == "Only in memory"


def test_unticking_posted_removes_the_mark(page, save, cli, show):
    page.get_by_label("Posted").check()
    succeeded(cli("render", save(page)))
    assert marks_in(show) == 1
    page.goto((show / "bread.highlights" / "edited" / "report.html").as_uri())
    page.get_by_label("Posted").uncheck()
    succeeded(cli("render", save(page)))
    assert marks_in(show) == 0


def test_a_report_that_comes_back_to_what_it_once_held_shows_that_and_not_the_edits_since(page, save, cli, show):
    succeeded(cli("render", save(page)))
    page.goto((show / "bread.highlights" / "edited" / "report.html").as_uri())
    for title in ("Another", "Stale bread"):
        title_field(page).fill(title)
        succeeded(cli("render", save(page)))
        page.reload()
        expect_titles(page, [title, "The fridge"])


def test_a_clip_that_is_posted_and_then_dropped_is_marked_and_can_be_restored(page, save, cli, show):
    page.get_by_label("Posted").check()
    button(page, "Drop").click()
    succeeded(cli("render", save(page)))
    assert marks_in(show) == 1
    page.goto((show / "bread.highlights" / "edited" / "report.html").as_uri())
    button(page, "Restore: Stale bread").click()
    expect_titles(page, ["The fridge", "Stale bread"])


def test_saved_gives_way_to_a_later_edit(page, save):
    save(page)
    expect(page.locator("#status")).to_have_text("Saved")
    title_field(page).fill("Later")
    expect(page.locator("#status")).to_have_text("Unsaved edits")


def test_the_command_names_this_download_and_its_videos_and_runs_as_it_stands(page, save, cli, show, monkeypatch):
    monkeypatch.setenv("HOME", str(show.parent))
    monkeypatch.setenv("XDG_DOWNLOAD_DIR", str(show.parent / "Downloads"))
    first = save(page)
    button(page, "Drop").click()
    page.get_by_role("button", name="The fridge").click()
    choose(page, "freezer", "wins")
    button(page, "Trim to").click()
    button(page, "1:1").click()
    second = save(page, close=False)
    command = copied(page, button(page, "Copy the command"))
    assert first != second
    assert command == f"rhapsody render {second.name} --video 1:1"
    succeeded(cli(*shlex.split(command)[1:]))
    assert [path.name for path in show.glob("*/edited/clips/*.mp4")] == ["000m28s-the-fridge.1x1.mp4"]

    page.goto((show / "bread.highlights" / "edited" / "report.html").as_uri())
    expect(page.locator("#frame-note")).to_have_text("The rendered video.")
    expect(page.locator("#cut")).to_have_js_property("videoWidth", 1080)


@pytest.mark.parametrize(
    "edit",
    [
        lambda page: title_field(page).fill("Another"),
        lambda page: correct(page, "loaf", "bun"),
        lambda page: button(page, "End a sentence earlier").click(),
    ],
    ids=["title", "word", "end"],
)
def test_a_clips_files_are_offered_only_while_they_match_it(page, edit):
    links = page.locator("#files a")
    expect(links).to_have_text(["MP3", "SRT", "VTT"])
    edit(page)
    expect(links).to_have_count(0)
    button(page, "Undo").click()
    expect(links).to_have_count(3)


@chromium_only
def test_a_phone_gives_most_of_its_screen_to_the_content_after_save_too(visit, report, save):
    page = visit(report, viewport=PHONE, color_scheme="dark", has_touch=True, is_mobile=True)
    save(page)
    assert page.locator("main").bounding_box()["height"] > 0.78 * PHONE["height"]
    expect(page.locator("body")).to_have_css("background-color", "rgb(17, 17, 22)")
    for view in ("Edit", "Notes", "Clips", "Transcript"):
        button(page, view).tap()
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"], view
    word(page, "um").tap()
    button(page, "Strike").tap()
    assert marked(page, "struck") == "um"


def test_a_report_without_audio_says_so_and_offers_nothing_to_play(visit, show, tmp_path):
    selection = reviewing.without_audio(reviewing.made_up_selection(show / "bread.wav"))
    page = visit(reviewing.write_analysis(selection, tmp_path / "out"))
    expect(page.get_by_text("No audio")).to_be_visible()
    expect(page.get_by_text("came as a transcript alone")).to_be_visible()
    expect(page.get_by_role("button", name="Play")).to_have_count(0)


@plays_sound
def test_when_the_recording_has_moved_the_page_says_so_and_cut_clips_still_play(visit, report, show):
    (show / "bread.wav").unlink()
    page = visit(report)
    expect(page.get_by_role("alert")).to_contain_text("cannot play ../bread.wav")
    button(page, "Play the clip").click()
    page.wait_for_function("() => cut.currentTime > 0.2")


def test_users_text_stays_text(visit, show, tmp_path, save):
    plain = reviewing.without_audio(reviewing.made_up_selection(show / "bread.wav", title=HOSTILE))
    words = tuple(each._replace(speaker=HOSTILE) for each in plain.episode.words)
    selection = replace(
        plain,
        episode=replace(plain.episode, id="$(ls); x", words=(*words_of(f"Café {HOSTILE}"), *words[3:])),
        clips=[replace(plain.clips[0], title=HOSTILE, post=HOSTILE)],
        summary=HOSTILE,
        chapters=[chapter._replace(title=HOSTILE) for chapter in plain.chapters],
    )
    page = visit(reviewing.write_analysis(selection, tmp_path / "out"))
    correct(page, "loaf", "<img/src=x>")
    expect(page.get_by_role("heading", level=1)).to_have_text(HOSTILE)
    expect_titles(page, [HOSTILE])
    expect(page.locator(".speaker").last).to_have_text(HOSTILE)
    expect(page.locator("img")).to_have_count(0)
    assert save(page).name.startswith("ls-x.")


def test_a_report_that_reaches_its_recording_through_a_link_plays_it(visit, tmp_path, monkeypatch):
    monkeypatch.setattr(source_link, "gives_place_away", lambda *_: True)
    selection = write_selection(tmp_path / "s.json", tone(tmp_path / "a #1.wav", 5), [], words_of("One two."))
    page = visit(rhapsody_studio.render(selection, tmp_path / "out"))
    expect(page.locator("#recording")).to_have_attribute("src", ".source/a%20%231.wav")
    expect(page.locator("#recording")).to_have_js_property("duration", 5)


def test_a_selection_of_release_0_1_0_gets_a_report_that_edits_and_renders(visit, save, cli, stored, monkeypatch):
    monkeypatch.chdir(stored)
    (old,) = stored.glob("*/pilot/selection.json")
    page = visit(rhapsody_studio.render(old).resolve())
    title_field(page).fill("Years later")
    succeeded(cli("render", save(page)))
    assert titles_in(old.parent / "edited" / "selection.json") == ["Years later", *titles_in(old)[1:]]
