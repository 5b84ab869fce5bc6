import pytest

from rhapsody_dataset import RhapsodyError
from rhapsody_studio.api.studio.root import Root
from rhapsody_studio.api.studio.uploads import Uploads


@pytest.fixture
def drop(tmp_path):
    """Upload files together, and return the names of the episodes' files."""
    uploads = Uploads(Root(tmp_path))

    def drop(files):
        for name, text in files.items():
            with uploads.receiving("batch", name, None) as receiver:
                receiver.write(text.encode())
        return [path.relative_to(tmp_path).as_posix() for path in uploads.place_episodes("batch", tmp_path).episodes]

    return drop


def texts_in(folder):
    return {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*") if path.is_file()}


def test_files_of_one_stem_are_one_episode(drop):
    assert drop({"a.mp3": "1", "a.en.srt": "2", "b.wav": "3", "c.vtt": "4"}) == ["a.mp3", "b.wav", "c.vtt"]


def test_one_recording_and_one_transcript_are_paired_whatever_their_names(drop, tmp_path):
    assert drop({"final mix.mp3": "sound", "export.srt": "words"}) == ["final mix.mp3"]
    assert texts_in(tmp_path) == {"final mix.mp3": "sound", "final mix.srt": "words"}


def test_a_transcript_joins_the_recording_that_came_before(drop):
    drop({"a.mp3": "sound"})
    assert drop({"a.srt": "words"}) == ["a.mp3"]


@pytest.mark.parametrize("name", ["a.mp3", "a.wav"])
def test_an_episode_whose_name_is_taken_replaces_nothing(drop, tmp_path, name):
    drop({"a.mp3": "first"})
    assert drop({name: "second", "a.srt": "words"}) == [f"a-2/{name}"]
    assert texts_in(tmp_path) == {"a.mp3": "first", f"a-2/{name}": "second", "a-2/a.srt": "words"}


def test_the_same_file_again_is_not_copied(drop, tmp_path):
    assert drop({"a.mp3": "sound"}) == drop({"a.mp3": "sound"})
    assert texts_in(tmp_path) == {"a.mp3": "sound"}


@pytest.mark.parametrize(
    ("name", "kept"),
    [
        ("../../a.mp3", "_.._a.mp3"),
        ("C:\\b.mp3", "C__b.mp3"),
        (".c.mp3", "c.mp3"),
        ("con.mp3", "_con.mp3"),
        ("é #1.mp3", "é #1.mp3"),
    ],
)
def test_a_name_is_only_ever_a_files(drop, name, kept):
    assert drop({name: "sound"}) == [kept]


def test_files_that_hold_no_episode_are_not_kept(drop, tmp_path):
    with pytest.raises(RhapsodyError, match=r"cover\.png is not a recording"):
        drop({"cover.png": "picture"})
    assert texts_in(tmp_path) == {}


def test_a_file_that_is_left_out_is_named(empty_studio):
    for name in ("a.mp3", "a.mp4", "cover.png"):
        empty_studio.ask("PUT", f"/api/uploads/b?name={name}", content=b"content")
    assert empty_studio.ask("POST", "/api/uploads/b")["unused"] == ["a.mp4", "cover.png"]


def test_settings_cannot_be_uploaded(empty_studio):
    line = empty_studio.refusal("PUT", "/api/uploads/b?name=rhapsody.toml", content=b"format = 1")
    assert line == "rhapsody.toml is not a recording or a transcript, going by its name."


def test_a_file_over_the_limit_is_refused_before_it_is_sent(empty_studio):
    line = empty_studio.refusal("GET", "/api/uploads/check?name=a.mp3&size=1000001", status=413)
    assert line.startswith("a.mp3 is over the limit of 1 MB")


def test_a_stream_that_passes_the_limit_is_refused_and_leaves_nothing(empty_studio):
    pieces = iter([b"x" * 600_000] * 2)
    assert "over the limit" in empty_studio.refusal("PUT", "/api/uploads/b?name=a.mp3", status=413, content=pieces)
    assert list(empty_studio.folder.rglob("a.mp3")) == []


def test_an_upload_may_be_larger_than_any_other_request(studio):
    studio.ask("PUT", "/api/uploads/b?name=a.mp3", content=iter([bytes(1_000_000)] * 21))
    assert [path.stat().st_size for path in studio.folder.rglob("a.mp3")] == [21_000_000]
    headers = {"Content-Type": "application/json"}
    assert studio.client.post("/api/links", content=iter([bytes(1_000_000)] * 21), headers=headers).status_code == 413


def test_new_episodes_go_beside_the_shows_settings(empty_studio):
    (empty_studio.folder / "episodes").mkdir()
    (empty_studio.folder / "episodes" / "rhapsody.toml").touch()
    empty_studio.ask("PUT", "/api/uploads/b?name=a.mp3", content=b"sound")
    empty_studio.ask("POST", "/api/uploads/b")
    assert (empty_studio.folder / "episodes" / "a.mp3").read_text() == "sound"
