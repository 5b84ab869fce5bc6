import json

import pytest

import rhapsody_studio
from rhapsody_studio.api.studio.editing import Editor
from rhapsody_studio.api.studio.history import FILE
from rhapsody_studio.clips.selection import Clip
from rhapsody_studio.show.glossary import apply_glossary
from tests.helpers import read_json, tone, words_of
from tests.studio.serving import TALK, write_talk


def values(state, name):
    return [clip[name] for clip in state["edits"]["clips"]]


def page_data(studio):
    page = studio.client.get(studio.episode_url()).text
    return json.loads(page.partition('id="data">')[2].partition("</script>")[0])


def marked(studio):
    return [tuple(span) for span in studio.studio.review(studio.key()).marks().values()]


def analyse(studio, words):
    write_talk(studio.folder / "talk.wav", studio.folder / "talk.highlights", words=words)


def correct(studio, *corrections, **others):
    """Save corrections, each a text with its start and end, and any other edits."""
    state = studio.state()
    records = [dict(zip(("text", "start", "end"), each, strict=True)) for each in corrections]
    state["edits"] |= {"corrections": records, **others}
    studio.ask("PUT", f"{studio.api()}/edits", state)


def test_opening_an_episode_writes_nothing(studio):
    before = sorted((studio.folder / "talk.highlights").rglob("*"))
    assert values(page_data(studio)["studio"]["state"], "title") == ["From 2", "From 10"]
    assert sorted((studio.folder / "talk.highlights").rglob("*")) == before


def test_edits_come_back_as_they_were_sent(studio):
    word = {"text": "two words", "start": 2.0, "end": 2.4, "speaker": None}
    changes = {"title": "  Typed so far ", "words": [word, word | {"text": ""}], "score": None, "later": [1]}
    saved = studio.edit(0, **changes)["edits"]["clips"][0]
    assert {name: saved[name] for name in changes} == changes


def test_edits_and_their_undoing_outlast_a_restart(studio):
    studio.edit(0, title="First")
    studio.edit(1, dropped=True)
    studio.restart()
    assert values(studio.state(), "dropped") == [False, True]
    assert values(studio.step("undo"), "dropped") == [False, False]
    assert values(studio.step("undo"), "title") == ["From 2", "From 10"]
    assert not studio.state()["canUndo"]
    assert values(studio.step("redo"), "title") == ["First", "From 10"]


def test_a_group_of_edits_is_undone_as_one(studio):
    for title in ("A", "Ab", "Abc"):
        studio.edit(0, group="title", title=title)
    assert values(studio.step("undo"), "title")[0] == "From 2"


def test_an_edit_after_an_undo_joins_no_earlier_group(studio):
    studio.edit(0, group="title", title="A")
    studio.edit(1, dropped=True)
    studio.step("undo")
    assert not studio.edit(0, group="title", title="B")["canRedo"]
    assert values(studio.step("undo"), "title")[0] == "A"


@pytest.mark.parametrize(("method", "route"), [("PUT", "edits"), ("POST", "undo"), ("POST", "export")])
def test_a_tab_that_has_fallen_behind_is_told_and_changes_nothing(studio, method, route):
    stale = studio.state()
    newer = studio.edit(0, title="From the other tab")
    response = studio.client.request(method, f"{studio.api()}/{route}", json=stale)
    assert response.status_code == 409
    assert response.json()["state"] == newer == studio.state()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"start": 30, "end": 40}, "must lie in the episode"),
        ({"start": "soon"}, "clips[1].start should be a number"),
        ({"start": "2"}, "clips[1].start should be a number"),
        ({"id": "clip-2"}, "two clips with one id"),
        ({"cuts": [{"start": 2, "end": 6}]}, "cut down to"),
    ],
)
def test_an_edit_that_could_not_be_rendered_is_refused(studio, changes, cause):
    before, state = studio.state(), studio.state()
    state["edits"]["clips"][0] |= changes
    assert cause in studio.refusal("PUT", f"{studio.api()}/edits", state)
    assert studio.state() == before


def test_posted_is_ticked_and_unticked_at_once(studio):
    studio.edit(0, posted=True)
    assert marked(studio) == [(2, 6)]
    studio.edit(0, posted=False)
    assert marked(studio) == []


def test_a_posted_clip_keeps_its_mark_when_dropped(studio):
    studio.edit(0, posted=True, dropped=True)
    assert marked(studio) == [(2, 6)]


def test_a_mark_moves_with_its_clip(studio):
    studio.edit(0, posted=True)
    assert values(studio.edit(0, end=6.4), "posted") == [True, False]
    assert marked(studio) == [(2, 6.4)]


def test_a_clip_that_passes_over_a_posted_one_leaves_it_its_mark(studio):
    studio.edit(0, posted=True)
    studio.edit(1, start=2.4, end=6.0)
    assert values(studio.step("undo"), "posted") == [True, False]
    assert marked(studio) == [(2, 6)]


def test_a_tick_is_undone_and_redone(studio):
    studio.edit(0, posted=True)
    studio.step("undo")
    assert marked(studio) == []
    studio.step("redo")
    assert marked(studio) == [(2, 6)]


def test_a_commands_mark_shows_and_no_undo_removes_it(studio):
    stale = studio.edit(0, title="First")
    rhapsody_studio.mark_posted(studio.folder / "talk.highlights", 2)
    assert studio.client.put(f"{studio.api()}/edits", json=stale).status_code == 409
    studio.edit(0, title="Second")
    studio.step("undo")
    assert values(studio.step("undo"), "posted") == [False, True]


def test_a_new_analysis_keeps_the_edits_and_offers_its_own_clips(studio):
    studio.edit(0, title="Mine")
    write_talk(studio.folder / "talk.wav", studio.folder / "talk.highlights", spans=[(2, 4), (16, 20)])
    data = page_data(studio)
    assert values(data["studio"]["state"], "title") == ["Mine", "From 10"]
    assert [clip["title"] for clip in data["selection"]["runners_up"]] == ["From 16"]


def test_a_new_analysis_brings_the_glossary_to_edited_clips_but_not_to_corrected_words(studio):
    state = studio.state()
    words = state["edits"]["clips"][0]["words"]
    words[2]["text"] = "word6"
    state["edits"]["corrections"] = [words[2]]
    studio.ask("PUT", f"{studio.api()}/edits", state)
    (studio.folder / "rhapsody.toml").write_text('[glossary]\nKowalski = ["word6"]\n')
    write_talk(studio.folder / "talk.wav", studio.folder / "talk.highlights", talk=TALK.replace("word6", "Kowalski"))
    assert [word["text"] for word in values(studio.state(), "words")[0][:4]] == ["word5", "Kowalski", "word6", "word8"]


def test_a_correction_stays_on_its_word_when_that_is_timed_anew(studio):
    correct(studio, ("mended", 8.0, 8.4))
    write_talk(studio.folder / "talk.wav", studio.folder / "talk.highlights", start=0.05)
    assert studio.state()["edits"]["corrections"] == [{"text": "mended", "start": 8.05, "end": 8.45}]


def test_a_clip_from_the_archive_has_the_episodes_corrections_and_names(studio):
    analyse(studio, words_of(TALK, speaker="Speaker 1"))
    correct(studio, ("Ada Lee", 16.0, 16.4), ("", 16.4, 16.8), speakers={"Speaker 1": "Bo"})
    review = studio.studio.review(studio.key())
    Editor(review).add_clip(Clip(16.0, 18.0, 0.5, "Found", review.selection.episode.words[40:45]), 17.0)
    words = values(studio.state(), "words")[2]
    assert [(word["text"], word["speaker"]) for word in words[:3]] == [("Ada Lee", "Bo"), ("", "Bo"), ("word42", "Bo")]


@pytest.mark.parametrize(("moment", "count"), [(4.0, 2), (6.2, 3)])
def test_a_clip_like_one_that_is_kept_is_added_only_if_that_lacks_its_moment(studio, moment, count):
    review = studio.studio.review(studio.key())
    Editor(review).add_clip(Clip(2.0, 6.4, 0.5, "Found", review.selection.episode.words[5:16]), moment)
    assert len(studio.state()["edits"]["clips"]) == count


@pytest.mark.parametrize(("said", "late", "kept"), [("word20", 0, [12.0]), ("word20", 0.5, [12.5]), ("other", 0, [])])
def test_in_another_cut_a_correction_outside_the_clips_stays_on_its_word(studio, said, late, kept):
    correct(studio, ("mended", 8.0, 8.4))
    for start in (2, 4):
        words = words_of(TALK, start)
        words[20:25] = words_of(f"{said} word21 word22 word23 word24.", start + 8 + late, (2 - late) / 5)
        tone(studio.folder / "talk.wav", 21 + start, rate=8000)
        analyse(studio, words)
        state = studio.state()
    assert state["canUndo"]
    assert [word["start"] for word in state["edits"]["corrections"]] == kept


@pytest.mark.parametrize(
    ("typed", "glossary", "said"),
    [
        (["Kowalski", ""], {"Kowalski": ["word20 word21"]}, "Kowalski word22"),
        (["Ada Lee"], {"Ada Lee": ["word20"]}, "Ada Lee word21"),
        (["Ada van", "Lee"], {"Ada van Lee": ["word20 word21"]}, "Ada van Lee word22"),
        (["My own", ""], {"Kowalski": ["word20 word21"]}, "My own word22"),
    ],
)
def test_a_corrected_name_reads_the_same_once_the_glossary_has_joined_or_parted_it(studio, typed, glossary, said):
    correct(studio, *zip(typed, (8.0, 8.4), (8.4, 8.8), strict=False))
    analyse(studio, apply_glossary(words_of(TALK), glossary))
    episode = Editor(studio.studio.review(studio.key())).corrected_episode()
    assert f"word19. {said}" in " ".join(word.text for word in episode.words)


@pytest.mark.parametrize(
    ("before", "named", "shown"), [("HOST", "HOST", "Ada"), (None, None, "Ada"), ("A", "Bo", "Bo")]
)
def test_edited_clips_take_a_new_analysis_speakers_but_keep_the_users_names(studio, before, named, shown):
    analyse(studio, words_of(TALK, speaker=before))
    correct(studio, speakers={"A": "Bo"})
    studio.edit(0, words=[word | {"speaker": named} for word in values(studio.state(), "words")[0]])
    analyse(studio, words_of(TALK, speaker="Ada"))
    assert {word["speaker"] for word in values(studio.state(), "words")[0]} == {shown}


def test_edits_move_along_when_the_episode_gains_an_intro(studio):
    studio.edit(0, title="Mine", posted=True, cuts=[{"start": 3.2, "end": 3.6}])
    write_talk(tone(studio.folder / "talk.wav", 25, rate=8000), studio.folder / "talk.highlights", start=5)
    clip = studio.state()["edits"]["clips"][0]
    expected = {"title": "Mine", "start": 7, "end": 11, "posted": True, "cuts": [{"start": 8.2, "end": 8.6}]}
    assert {name: clip[name] for name in expected} == expected
    assert values(studio.step("undo"), "start") == [7, 15]


def test_edits_do_not_pass_to_another_episode_of_the_same_name(studio):
    studio.edit(0, title="Mine")
    results = studio.folder / "talk.highlights"
    write_talk(tone(studio.folder / "talk.wav", 21, rate=8000), results, talk=TALK.replace("word", "other"))
    assert values(studio.state(), "title") == ["From 2", "From 10"]
    assert "Mine" in (results / ".rhapsody.edits.earlier-1.json").read_text()


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: text[:100], "is broken or cut-off JSON"),
        (lambda text: text.replace('"format":1', '"format":2'), "from a newer Rhapsody"),
        (lambda text: text.replace('"position":1', '"position":9'), "refers to a step"),
    ],
)
def test_stored_edits_that_cannot_be_read_are_named_and_left(studio, spoil, cause):
    state = studio.edit(0, title="Mine")
    path = studio.folder / "talk.highlights" / FILE
    path.write_text(spoilt := spoil(path.read_text()))
    line = studio.refusal("PUT", f"{studio.api()}/edits", state)
    assert line.startswith(f"talk.highlights/{FILE}")
    assert cause in line
    assert path.read_text() == spoilt


def test_edits_that_were_rendered_from_a_report_go_on_in_the_studio(studio):
    saved = read_json(studio.folder / "talk.highlights" / "selection.json")
    saved["clips"][0]["title"] = "From the report"
    (studio.folder / "talk.highlights" / "saved.json").write_text(json.dumps(saved))
    rhapsody_studio.render(studio.folder / "talk.highlights" / "saved.json")
    assert values(studio.state(), "title") == ["From the report", "From 10"]
    assert len(studio.ask("GET", "/api/episodes")) == 1


def test_an_edited_clip_is_not_offered_its_old_files(studio):
    assert [file["name"][-4:] for file in studio.state()["files"]["clip-1"]] == [".mp3", ".srt", ".vtt"]
    files = studio.edit(0, title="Another")["files"]
    assert files["clip-1"] == []
    assert len(files["clip-2"]) == 3


def test_a_clip_is_planned_as_it_is_on_the_screen(studio):
    clip = studio.state()["edits"]["clips"][0] | {"title": "Unsaved", "cuts": [{"start": 2, "end": 3.2}]}
    plan = studio.ask("POST", f"{studio.api()}/framing", {"clip": clip, "shape": "1:1"})
    words = [word["text"] for text in plan["texts"] for line in text["lines"] for word in line["words"]]
    assert plan["length"] == pytest.approx(2.8, abs=0.05)
    assert {"Unsaved", "word8"} <= set(words)
    assert "word7" not in words


def test_an_export_that_is_tried_again_renders_the_edits_in_force(studio):
    studio.studio.queue.close()  # so that its tasks only wait
    first = studio.ask("POST", f"{studio.api()}/export", {"revision": studio.edit(0, title="Old")["revision"]})
    studio.ask("DELETE", f"/api/tasks/{first['id']}")
    studio.edit(0, title="New")
    studio.ask("POST", f"/api/tasks/{first['id']}/retry")
    assert [values(task.arguments, "title")[0] for task in studio.studio.queue.tasks()] == ["New"]


def test_the_export_that_was_asked_for_last_runs_last(studio):
    studio.studio.queue.close()  # so that its tasks only wait
    for title in ("One", "Two", "One", "One"):
        studio.ask("POST", f"{studio.api()}/export", {"revision": studio.edit(0, title=title)["revision"]})
    assert [values(task.arguments, "title")[0] for task in studio.studio.queue.tasks()] == ["One", "Two", "One"]


@pytest.mark.slow
def test_a_second_export_replaces_the_first(studio):
    def exported(state):
        studio.finish(studio.ask("POST", f"{studio.api()}/export", {"revision": state["revision"]}))
        return sorted(path.name for path in (studio.folder / "talk.highlights" / "edited" / "clips").glob("*.mp3"))

    assert exported(studio.edit(0, title="One", posted=True)) == ["000m02s-one.mp3", "000m10s-from-10.mp3"]
    studio.edit(1, dropped=True)
    assert exported(studio.edit(0, title="Two")) == ["000m02s-two.mp3"]
    captions = next(file for file in studio.state()["files"]["clip-1"] if file["name"].endswith(".srt"))
    assert "word5 word6" in studio.client.get(captions["url"]).text
