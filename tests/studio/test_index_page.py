"""The index of a folder's results, and the way from it to a report and back."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect

from rhapsody_dataset.utils.outputs import OutputFolder
from rhapsody_studio.clips.selection import Span
from rhapsody_studio.rendering.results import write_index
from tests.browsing import plays_sound
from tests.helpers import succeeded, tone, write_episode
from tests.studio import reviewing
from tests.studio.reviewing import button, title_field

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    """Of two episodes. The best moment lasts a second, after its cut, and has a video."""
    folder = tmp_path_factory.mktemp("show")
    selection = reviewing.made_up_selection(tone(folder / "bread.wav", reviewing.DURATION_S, rate=8000))
    short = replace(selection.clips[0], title="Short", score=0.9, cuts=(Span(5, 15),))
    reviewing.write_analysis(selection, folder / "all" / "a #1")
    reviewing.write_analysis(replace(selection, clips=[short]), folder / "all" / "b", shapes=["1:1"])
    with OutputFolder(folder / "all") as root:
        return write_index(root)


@plays_sound
def test_one_moment_plays_at_a_time(visit, index):
    page = visit(index)
    button(page, "Play Stale bread").click()
    expect(button(page, "Pause Stale bread")).to_be_visible()
    button(page, "Play The fridge").click()
    expect(button(page, "Pause The fridge")).to_be_visible()
    assert page.locator("audio").evaluate_all("all => all.map((each) => each.paused)") == [True, True, False]


def test_a_moment_has_its_length_and_a_link_to_its_video(visit, index):
    best = visit(index).locator(".moment").first
    expect(best).to_contain_text("at 0:04 · 1 s · score 0.90")
    assert (index.parent / best.get_by_role("link", name="1:1 video").get_attribute("href")).suffix == ".mp4"
    assert (index.parent / best.get_by_role("link", name="1:1 video").get_attribute("href")).is_file()


def test_a_moment_leads_to_its_clip_in_the_report(visit, index):
    page = visit(index)
    page.locator(".moment", has_text="The fridge").get_by_role("link", name="Bread").click()
    expect(title_field(page)).to_have_value("The fridge")
    expect(page.get_by_role("link", name="All episodes")).to_have_count(0)  # these were written one by one


@pytest.mark.network
def test_the_reports_of_a_folder_link_back_to_its_index_when_edited_too(visit, cli, tmp_path):
    write_episode(tmp_path, "a")
    succeeded(cli("highlights", tmp_path, "--out", tmp_path / "out"))
    succeeded(cli("render", tmp_path / "out" / "a"))
    for report in ("report.html", "edited/report.html"):
        page = visit(tmp_path / "out" / "a" / report)
        expect(page.locator("#replayed[d]")).to_have_count(1)
        page.get_by_role("link", name="All episodes").click()
        expect(page.get_by_role("heading", name="Best moments")).to_be_visible()
