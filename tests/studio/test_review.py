"""What the report and the studio's review share: playing, selecting and editing words, searching, and the notes."""

import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from rhapsody_dataset import Word
from rhapsody_studio.clips.selection import Span
from tests.browsing import chromium_only, copied, plays_sound
from tests.helpers import chatter, words_of
from tests.studio import reviewing
from tests.studio.reviewing import button, choose, correct, expect_titles, marked, title_field, word

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def show(tmp_path_factory):
    return reviewing.write_show(tmp_path_factory.mktemp("show"))


@pytest.fixture
def page(visit, show):
    return visit(show / "bread.highlights" / "report.html")


@pytest.fixture
def visit_changed(visit, show, tmp_path):
    """Open the report, without audio, of the made-up selection with some fields replaced."""

    def visit_changed(words=None, **fields):
        selection = reviewing.without_audio(reviewing.made_up_selection(show / "bread.wav"))
        if words:
            fields["episode"] = replace(selection.episode, words=tuple(words), duration=words[-1].end)
        return visit(reviewing.write_analysis(replace(selection, **fields), tmp_path / "out"))

    return visit_changed


def expect_stop(page):
    expect(button(page, "Play the clip")).to_be_visible()


def test_the_curve_seeks_by_click_and_by_key(page):
    curve = page.get_by_label("Position in the episode")
    curve.click()
    assert page.evaluate("recording.currentTime") == pytest.approx(reviewing.DURATION_S / 2, abs=0.1)
    curve.press("ArrowRight")
    assert page.evaluate("recording.currentTime") == pytest.approx(reviewing.DURATION_S / 2 + 5, abs=0.1)


@plays_sound
def test_playing_skips_struck_words_and_stops_at_the_clips_end(page):
    choose(page, "softens.", "packs")
    button(page, "Trim to").click()
    choose(page, "Later", "um")
    button(page, "Strike").click()
    choose(page, "softens.")
    page.evaluate("window.jumps = []; recording.onseeking = () => jumps.push(recording.currentTime)")
    button(page, "Play the clip").click()
    expect(page.locator("#clock")).to_have_text("0:13 / 0:48")
    expect_stop(page)
    assert page.evaluate("jumps.at(-1)") == pytest.approx(13.2, abs=0.05)


@plays_sound
def test_moving_an_end_while_a_clip_plays_takes_effect(page):
    choose(page, "fast?")
    button(page, "Play the clip").click()
    expect(button(page, "Pause the clip")).to_be_visible()
    page.evaluate("for (const _ of [1, 2]) document.querySelector('[data-nudge=end][value=\"-1\"]').click()")
    expect_stop(page)
    expect(page.locator("#clock")).to_have_text("0:07 / 0:48")


@plays_sound
def test_play_after_a_pause_goes_on_from_there(page):
    button(page, "Play the clip").click()
    page.wait_for_function("() => cut.currentTime > 1")
    button(page, "Pause the clip").click()
    button(page, "Play the clip").click()
    assert page.evaluate("cut.currentTime") > 0.9


def test_dragging_over_parts_of_words_selects_them_whole(page):
    word(page, "loaf").hover()
    page.mouse.down()
    word(page, "starch").hover()
    page.mouse.up()
    expect(page.locator("#chosen")).to_have_text("9 words · 0:05")
    assert marked(page, "chosen") == "loaf go stale so fast? In the oven, starch"


def test_every_sentence_is_reached_by_keyboard(page):
    page.get_by_label("Search the transcript").focus()
    while not page.evaluate("document.activeElement.id === 'transcript'"):
        page.keyboard.press("Tab")
    page.keyboard.press("Home")
    for _, line in reviewing.LINES:
        expect(page.locator("#read-out")).to_contain_text(line)
        page.keyboard.press("ArrowDown")


def test_a_clip_is_made_struck_and_corrected_by_keyboard_alone(page):
    page.keyboard.press("/")
    page.keyboard.type("what about")
    for key in ("Enter", "Escape", "ArrowUp", "Shift+ArrowDown", "Shift+ArrowDown", "n"):
        page.keyboard.press(key)
    assert marked(page, "in-open") == "What about a very old starter? Kowalsky says that age hardly matters."
    for key in ("ArrowLeft", "Delete", "ArrowLeft", "Enter"):
        page.keyboard.press(key)
    page.keyboard.type("time\n")
    expect(page.locator("#clips .excerpt").last).to_have_text(re.compile("says that time matters.$"))
    page.keyboard.press("k")
    expect(title_field(page)).to_have_value("The fridge")


def test_some_struck_words_can_be_brought_back(page):
    choose(page, "Later", "packs")
    button(page, "Strike").click()
    choose(page, "um")
    button(page, "Unstrike").click()
    assert marked(page, "struck") == "Later it packs"
    expect(page.locator("#cut-note")).to_have_text("1.2 s cut out")


def test_a_pause_that_was_cut_is_shown_outlasts_a_strike_beside_it_and_can_be_put_back(visit_changed, show):
    clip = reviewing.made_up_selection(show / "bread.wav").clips[0]
    page = visit_changed(clips=[replace(clip, cuts=(Span(7.3, 7.9),))])
    choose(page, "fast?")
    for _ in range(2):
        page.keyboard.press("Delete")
    assert marked(page, "before-pause") == "fast?"
    expect(page.locator("#cut-note")).to_have_text("0.6 s cut out")
    page.keyboard.press("p")
    expect(page.locator("#cut-note")).to_have_text("Nothing is cut out")


def test_words_that_overlap_or_take_no_time_are_struck_alone(visit_changed):
    words = [Word("One", 0, 1), Word("two", 0.4, 1.2), Word("three", 1.2, 1.2), Word("four.", 1.2, 3)]
    page = visit_changed(words, clips=[], runners_up=[], skipped=[])
    button(page, "Add a clip").click()
    for text in ("two", "three"):
        choose(page, text)
        button(page, "Strike").click()
        assert marked(page, "struck") == text
        button(page, "Undo").click()


@pytest.mark.parametrize(
    ("last", "tool", "message"), [(None, "Trim to", "at least 0.5 s"), ("crystals.", "Strike", "at least 0.5 s")]
)
def test_an_edit_that_would_leave_nothing_to_cut_is_refused(page, last, tool, message):
    choose(page, "Why", last)
    button(page, tool).click()
    expect(page.locator(".toast")).to_contain_text(message)
    expect(button(page, "Undo")).to_be_disabled()


@chromium_only
def test_a_double_click_adds_one_clip(page):
    page.get_by_label("Position in the episode").press("Home")
    button(page, "Add a clip").dblclick()
    page.keyboard.press("n")
    expect_titles(page, ["Stale bread", "The fridge", "Welcome to a show about bread."])
    button(page, "Drop").dblclick()
    expect_titles(page, ["Stale bread", "The fridge"])


def test_a_runner_up_is_previewed_and_then_added(page):
    page.locator("#runners-up .opener").click()
    assert marked(page, "in-open").startswith("What about a very old starter?")
    expect_titles(page, ["Stale bread", "The fridge"])
    button(page, "Add to clips").click()
    expect_titles(page, ["Stale bread", "The fridge", "Old starters"])
    expect(page.get_by_text("Runners-up")).to_be_hidden()


def test_a_correction_outside_a_clip_comes_along_when_its_end_moves_there(page):
    correct(page, "splendid", "fine old")
    button(page, "End a sentence later").click()
    expect(page.locator("#clips .excerpt").first).to_contain_text("sells a fine old tin.")


@chromium_only
def test_a_double_click_types_over_a_word_and_escape_leaves_it(page):
    word(page, "loaf").dblclick()
    page.keyboard.type("bun")
    expect(page.get_by_label("Correction")).to_have_value("bun")
    page.keyboard.press("Escape")
    expect(word(page, "loaf")).to_be_visible()


def test_a_deleted_word_leaves_the_captions_and_can_be_typed_again(page):
    correct(page, "loaf", "")
    expect(page.locator("#clips .excerpt").first).to_contain_text("Why does a go stale")
    page.keyboard.press("Enter")
    page.keyboard.type("bun\n")
    expect(page.locator("#clips .excerpt").first).to_contain_text("Why does a bun go stale")


def test_doubtful_words_are_marked_until_corrected_or_confirmed(page):
    assert marked(page, "doubtful") == "Kowalsky, starter?"
    button(page, "2 doubtful").click()
    page.keyboard.press("Enter")
    page.keyboard.type("Kowalski,\n")
    for key in ("d", "Enter", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".doubtful")).to_have_count(0)
    expect(word(page, "starter?")).to_be_visible()


def test_punctuation_and_capitals_are_not_offered_to_the_glossary(page):
    correct(page, "swells", "Swells,")
    expect(word(page, "Swells,")).to_be_visible()
    expect(page.locator(".toast")).to_have_count(0)


def test_a_speaker_is_renamed_everywhere(page):
    page.locator(".speaker", has_text="Speaker 2").first.click()
    page.keyboard.type("Ada Lee\n")
    expect(page.locator(".speaker")).to_have_text(["Speaker 1", "Ada Lee"] * 3 + ["Speaker 1"])


def test_a_lone_unnamed_voice_gets_no_label(visit_changed):
    page = visit_changed(words_of(chatter(9), speaker="Speaker 1"), clips=[], runners_up=[])
    expect(page.locator(".paragraph").first).to_be_visible()
    expect(page.locator(".speaker")).to_have_count(0)


def test_the_preview_follows_a_title_a_correction_and_a_strike(page):
    button(page, "9:16").click()
    title_field(page).fill("Crumbs")
    correct(page, "crystals.", "cubes.")
    choose(page, "um")
    button(page, "Strike").click()
    choose(page, "packs")
    expect(page.locator("#frame")).to_have_accessible_name("Preview: Crumbs: Later it packs itself into cubes.")


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("in the oven starch", "In the oven, starch"),
        ("so fast in the", "so fast? In the"),
        ("  FRÍDGE,  any ", "fridge any"),
        ("reez", "freezer"),
        ("?!", ""),
    ],
)
def test_search_ignores_case_accents_and_punctuation_and_crosses_sentences(page, query, found):
    page.get_by_label("Search the transcript").fill(query)
    assert marked(page, "match") == found


def test_search_needs_no_spaces_in_scripts_that_have_none(visit_changed):
    page = visit_changed(words_of("今日は 天気が いい。 It’s 1,000 well-known U.S. loaves."), clips=[], runners_up=[])
    for query, found in [("は天気", "今日は 天気が"), ("its 1000 well known us", "It’s 1,000 well-known U.S.")]:
        page.get_by_label("Search the transcript").fill(query)
        assert marked(page, "match") == found


def test_in_three_hours_of_words_next_shows_each_match_and_the_box_stays_in_view(visit_changed):
    words = words_of(f"A needle. {chatter(3000)} Another needle. {chatter(30)}", seconds_each=0.36)
    page = visit_changed(words, clips=[], runners_up=[])
    page.get_by_label("Search the transcript").fill("needle")
    for number in (1, 2):
        button(page, "Next match").click()
        expect(page.locator("#found")).to_have_text(f"{number} of 2")
        expect(word(page, "needle.", number - 1)).to_be_in_viewport()
    expect(page.get_by_label("Search the transcript")).to_be_in_viewport()
    expect(button(page, "Next match")).to_be_in_viewport()


def test_skipped_parts_are_grey_and_named_on_the_curve_and_in_the_transcript(page):
    expect(page.locator("#skipped span[title=Advert]")).to_be_visible()
    expect(page.locator(".paragraph.skipped .badge")).to_have_text("Advert")
    expect(page.locator(".paragraph.skipped p")).to_have_text("Our sponsor sells a splendid tin.")
    color = "node => getComputedStyle(node).color"
    assert word(page, "sponsor").evaluate(color) != word(page, "Welcome").evaluate(color)


def test_the_post_the_notes_and_the_chapters_are_copied_ready_to_paste(page):
    assert copied(page, button(page, "Copy the post")) == "It is not drying out."
    button(page, "Show notes").click()
    chapters = "0:00 Loaf and fridge\n0:32 Starters\n"
    assert copied(page, button(page, "Copy the chapters")) == chapters
    notes = f"Why bread goes stale.\n\nTakeaways\n- Freeze it (0m28s)\n\nChapters\n{chapters}"
    assert copied(page, button(page, "Copy the show notes")) == notes


def test_chapters_that_are_selected_by_hand_keep_their_spaces_and_a_time_seeks(page):
    button(page, "Show notes").click()
    page.locator("#chapters ol").select_text()
    lines = page.evaluate("getSelection().toString()").strip().splitlines()
    assert [line.strip() for line in lines] == ["0:00 Loaf and fridge", "0:32 Starters"]
    page.get_by_role("link", name="0:32").click()
    assert page.evaluate("recording.currentTime") == 32
