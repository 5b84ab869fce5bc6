"""What `rhapsody render` does with the Posted boxes of a saved selection."""

import json

import pytest

import rhapsody_studio
from rhapsody_dataset.utils.documents import parse_toml
from rhapsody_studio.rendering import locating
from tests.helpers import read_json


@pytest.fixture
def saved(show):
    return read_json(show / "talk.highlights" / "selection.json")


def marks_after_render(show, saved):
    (show / "talk.highlights" / "saved.json").write_text(json.dumps(saved))
    rhapsody_studio.render(show / "talk.highlights" / "saved.json")
    marks = parse_toml((show / "rhapsody.posted.toml").read_text()).get("posted", [])
    return [(mark["start"], mark["end"]) for mark in marks]


def test_a_clip_that_was_ticked_and_then_dropped_is_marked(show, saved):
    saved["dropped"] = [saved["clips"].pop(0) | {"posted": True}]
    assert marks_after_render(show, saved) == [(2, 6)]


def test_a_clip_that_the_last_render_had_ticked_is_unticked(show, saved):
    for clip in saved["clips"]:
        clip["posted"] = True
    marks_after_render(show, saved)
    saved["clips"][0] |= {"posted": False, "end": 8}
    assert marks_after_render(show, saved) == [(10, 14)]


def test_a_commands_mark_goes_only_when_the_report_says_that_it_was_unticked(show, saved):
    rhapsody_studio.mark_posted(show / "talk.highlights", 1)
    assert marks_after_render(show, saved) == [(2, 6)]
    assert marks_after_render(show, saved | {"unposted": [{"start": 2, "end": 6}]}) == []


def test_a_removed_mark_leaves_the_users_comments(show, saved):
    path = rhapsody_studio.mark_posted(show / "talk.highlights", 1, 2)
    path.write_text(path.read_text().replace("start = 2.0", "start = 2.0  # on Monday\n# It did well"))
    assert marks_after_render(show, saved | {"unposted": [{"start": 2, "end": 6}]}) == [(10, 14)]
    assert "# on Monday\n# It did well\n" in path.read_text()


def test_a_bare_name_is_found_among_the_downloads(show, saved, tmp_path, monkeypatch):
    monkeypatch.setattr(locating.platformdirs, "user_downloads_path", lambda: tmp_path)
    monkeypatch.chdir(show)
    (tmp_path / "talk.selection.json").write_text(json.dumps(saved))
    report = rhapsody_studio.render("talk.selection.json")
    assert report.resolve() == show / "talk.highlights" / "edited" / "report.html"
