"""Rendering a saved selection: finding its recording, and trusting nothing that it says of paths."""

import json
import shutil
from pathlib import Path

import pytest

from rhapsody_dataset import RhapsodyError
from rhapsody_dataset.utils.cache import content_hash
from rhapsody_studio.clips.selection_file import read_selection
from tests.helpers import read_json, refused, succeeded, tone, words_of, write_selection
from tests.studio.shows import source_of

WORDS = words_of(" ".join(f"word{number}" for number in range(12)))


def edit(path, **changes):
    path.write_text(json.dumps(read_json(path) | changes), encoding="utf-8")
    return path


@pytest.fixture
def saved(cli, tmp_path, monkeypatch):
    """A selection among the downloads, with a clip ticked as posted. Its project has episodes/ep.wav and results."""
    monkeypatch.setenv("RHAPSODY_CACHE", str(tmp_path / "cache"))
    project, downloads = tmp_path / "project", tmp_path / "downloads"
    (project / "episodes").mkdir(parents=True)
    downloads.mkdir()
    media = tone(project / "episodes" / "ep.wav", 5, rate=8000)
    first = write_selection(tmp_path / "first.json", media, [(1, 2, "A")], WORDS, duration=5)
    succeeded(cli("render", first, "--media", media, "--out", project / "ep.highlights"))
    path = Path(shutil.copy(project / "ep.highlights" / "selection.json", downloads))
    monkeypatch.chdir(downloads)
    return edit(path, clips=[{"start": 2, "end": 3, "title": "B", "posted": True}])


def assert_rendered_in(project):
    assert [path.name for path in project.glob("ep.highlights/edited/clips/*.mp3")] == ["000m02s-b.mp3"]
    assert "start = 2.0" in (project / "episodes" / "rhapsody.posted.toml").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("place", [".", "episodes", "ep.highlights"])
def test_a_download_finds_its_results_from_the_project_even_after_a_move(cli, saved, tmp_path, monkeypatch, place):
    project = (tmp_path / "project").rename(tmp_path / "moved")
    monkeypatch.chdir(project / place)
    succeeded(cli("render", saved))
    assert_rendered_in(project)


@pytest.mark.slow
def test_a_download_finds_its_results_from_anywhere_on_the_machine_that_made_them(cli, saved, tmp_path):
    succeeded(cli("render", saved))
    assert_rendered_in(tmp_path / "project")


@pytest.mark.slow
def test_a_selection_that_names_its_folder_as_release_0_1_0_did_finds_it(cli, saved, tmp_path):
    shutil.rmtree(tmp_path / "cache")
    succeeded(cli("render", edit(saved, results_key=None, folder=f"{tmp_path}/project/ep.highlights/")))
    assert_rendered_in(tmp_path / "project")


@pytest.mark.slow
def test_a_recording_that_moved_within_the_project_is_found(cli, saved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path / "project")
    Path("episodes").rename("archive")
    succeeded(cli("render", saved))
    assert source_of(Path("ep.highlights/edited")) == tmp_path / "project" / "archive" / "ep.wav"


@pytest.fixture
def private(tmp_path):
    """A folder with a recording, of which the user has no results."""
    (tmp_path / "private").mkdir()
    (tmp_path / "inbox").mkdir()
    return tone(tmp_path / "private" / "ep.wav", 5, rate=8000)


HINTS = {
    "an absolute source": lambda media: {"source": str(media)},
    "a source that climbs": lambda media: {"source": "../private/ep.wav"},
    "a folder": lambda media: {"folder": str(media.parent)},
}


@pytest.mark.parametrize("hint", HINTS)
@pytest.mark.parametrize("options", [[], ["--out", "out"]], ids=["by default", "with --out"])
def test_a_strangers_selection_writes_nothing_where_it_points(cli, private, tmp_path, hint, options):
    selection = write_selection(tmp_path / "inbox" / "s.json", private, [], WORDS, duration=5)
    edit(selection, media_sha256=None, clips=[{"start": 1, "end": 2, "posted": True}], **HINTS[hint](private))
    assert "was not found" in refused(cli("posted", selection, 1))
    succeeded(cli("render", selection, *options))
    assert list(private.parent.iterdir()) == [private]


@pytest.mark.parametrize("hint", HINTS)
def test_a_strangers_selection_cuts_no_file_that_did_not_come_with_it(cli, private, tmp_path, hint):
    selection = write_selection(tmp_path / "inbox" / "s.json", private, [(1, 2, "A")], WORDS, duration=5)
    assert "Say where it is with --media" in refused(cli("render", edit(selection, **HINTS[hint](private))))


def test_a_strangers_results_folder_cannot_put_marks_beside_a_common_file(cli, private, tmp_path):
    inbox, licence = tmp_path / "inbox", private.with_name("LICENSE.txt")
    licence.write_text("The same everywhere.")
    selection = edit(write_selection(inbox / "s.json", private, [(1, 2, "A")], WORDS, duration=5), media_sha256=None)
    succeeded(cli("render", selection))
    edit(inbox / "edited" / ".rhapsody.json", source=str(licence), content=content_hash(licence))
    succeeded(cli("posted", inbox / "edited", 1))
    assert list(tmp_path.rglob("*.toml")) == [inbox / "edited" / "rhapsody.posted.toml"]


def test_a_link_that_came_with_a_selection_is_not_written_through(cli, private, tmp_path):
    selection = write_selection(tmp_path / "inbox" / "s.json", private, [(1, 2, "A")], WORDS, duration=5)
    (tmp_path / "inbox" / "edited").symlink_to(private.parent)
    assert "links to another folder" in refused(cli("render", edit(selection, media_sha256=None)))


@pytest.mark.slow
def test_results_written_outside_the_home_hold_no_path_into_it_and_still_find_the_recording(cli, tmp_path, monkeypatch):
    home, out = tmp_path / "home" / "alice", tmp_path / "drive" / "out"
    home.mkdir(parents=True)
    monkeypatch.setattr(Path, "home", lambda: home)
    media = tone(home / "ep.wav", 5, rate=8000)
    succeeded(cli("render", write_selection(home / "s.json", media, [(1, 2, "A")], WORDS, 5), "--out", out))
    files = [path for path in out.rglob("*") if path.is_file()]
    assert [path.name for path in files if b"alice" in path.read_bytes()] == []
    assert source_of(out) == media
    succeeded(cli("posted", out, 1))
    assert (home / "rhapsody.posted.toml").is_file()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"duration": "long"}, "duration should be a number, not 'long'"),
        ({"clips": [{"start": 1, "end": 2}, {"start": 1}]}, r"clips\[2\]\.end is missing"),
        ({"clips": [{"start": 4, "end": 2}]}, "clip 1 at 4 to 2 s, but a clip must lie in the episode"),
        ({"scores": [0.5]}, "scores is wrong: List should have at least 100"),
        ({"format": 3}, "from a newer Rhapsody"),
    ],
)
def test_a_wrong_selection_is_named_with_its_key(tmp_path, changes, cause):
    (tmp_path / "ep.wav").touch()
    with pytest.raises(RhapsodyError, match=rf"^.*s\.json.*{cause}.*\Z"):
        read_selection(edit(write_selection(tmp_path / "s.json", tmp_path / "ep.wav", []), **changes))
