import pytest

from rhapsody_dataset import RhapsodyError
from tests.studio.serving import write_talk


def correct(studio, text):
    state = studio.state()
    state["edits"]["corrections"] = [{"text": text, "start": 8.0, "end": 8.4}]
    studio.ask("PUT", f"{studio.api()}/edits", state)


@pytest.mark.slow
@pytest.mark.network
def test_a_corrected_word_is_found_and_other_edits_need_no_indexing(studio):
    search = studio.studio.search
    search.update()
    studio.edit(0, title="Mine")
    assert search.update_task() is None
    correct(studio, "Kowalski")
    assert search.update_task() is not None
    search.update()
    assert "Kowalski word21" in search.search("Kowalski")[0].hit.match.text


@pytest.mark.slow
@pytest.mark.network
def test_a_correction_is_found_after_a_new_analysis_that_nobody_has_opened(studio):
    correct(studio, "Kowalski")
    write_talk(studio.folder / "talk.wav", studio.folder / "talk.highlights", start=0.05)
    studio.studio.search.update()
    assert "Kowalski word21" in studio.studio.search.search("Kowalski")[0].hit.match.text


def test_indexing_fails_where_no_results_can_be_read(studio):
    (studio.folder / "talk.highlights" / "selection.json").write_text("{")
    with pytest.raises(RhapsodyError, match="nothing to search"):
        studio.studio.search.update()
