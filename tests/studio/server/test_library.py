"""What is in the folder shows up, opens and plays."""

import av
import numpy as np
import pytest

from rhapsody_dataset import audio
from rhapsody_studio.rendering.playable import playability, write_playable
from tests.helpers import PLAIN, ffmpeg, srt_of, tone
from tests.studio.serving import serving, write_talk

NOISE = ("-f", "lavfi", "-i", "anoisesrc=d=2:r=44100,volume='if(lt(t,1),0,1)':eval=frame")
PICTURE = ("-f", "lavfi", "-i", "testsrc=d=2:s=160x90:r=10")


def test_results_of_the_first_release_open_with_their_marks(stored):
    with serving(stored) as studio:
        assert [episode["folder"] for episode in studio.ask("GET", "/api/episodes")] == ["episodes.highlights/pilot"]
        assert studio.client.get(studio.episode_url()).status_code == 200
        assert studio.client.get(f"{studio.api()}/media").content == (stored / "episodes" / "pilot.opus").read_bytes()
        assert [clip["posted"] for clip in studio.state()["edits"]["clips"]] == [True, False]
        assert [clip["posted"] for clip in studio.edit(0, posted=False)["edits"]["clips"]] == [False, False]


def test_only_recordings_and_subtitles_with_no_results_are_offered(studio):
    (studio.folder / "new.mp3").write_text("sound")
    (studio.folder / "new.txt").write_text("words")
    (studio.folder / "alone.srt").write_text(srt_of(PLAIN))
    (studio.folder / "notes.md").write_text("notes")
    assert [entry["file"] for entry in studio.ask("GET", "/api/files")] == ["alone.srt", "new.mp3"]


def test_a_range_of_the_recording_is_served(studio):
    response = studio.client.get(f"{studio.api()}/media", headers={"Range": "bytes=1000-1999"})
    assert response.status_code == 206
    assert response.content == (studio.folder / "talk.wav").read_bytes()[1000:2000]


def test_a_recording_that_has_moved_within_the_folder_still_plays(studio):
    (studio.folder / "old").mkdir()
    moved = (studio.folder / "talk.wav").rename(studio.folder / "old" / "talk.wav")
    assert studio.client.get(f"{studio.api()}/media").content == moved.read_bytes()


def test_another_recording_in_its_place_is_not_played(studio):
    tone(studio.folder / "talk.wav", 1)
    assert studio.refusal("GET", f"{studio.api()}/media").startswith("talk.wav has changed since it was analysed")


def test_an_episode_opens_although_its_settings_are_wrong(studio):
    (studio.folder / "rhapsody.toml").write_text("colour = 1")
    response = studio.client.get(studio.episode_url())
    assert response.status_code == 200
    assert "rhapsody.toml cannot be used: it has an unknown key" in response.text


@pytest.mark.parametrize(
    ("name", "arguments", "needs_copy"),
    [
        ("constant.mp3", [*NOISE, "-b:a", "64k"], False),
        ("varying.mp3", [*NOISE, "-q:a", "4"], True),
        ("sound.m4a", NOISE, False),
        ("sound.wav", [*NOISE, "-c:a", "pcm_s24le"], False),
        ("sound.flac", NOISE, False),
        ("sound.aiff", NOISE, True),
        ("lossless.m4a", [*NOISE, "-c:a", "alac"], True),
        ("two-tracks.mka", [*NOISE, "-map", "0", "-map", "0", "-c:a", "flac"], True),
        ("common.mp4", [*PICTURE, *NOISE, "-pix_fmt", "yuv420p"], False),
        ("editor.mov", [*PICTURE, *NOISE, "-c:v", "prores"], True),
    ],
)
def test_a_copy_is_needed_where_browsers_would_not_play_or_seek_right(tmp_path, name, arguments, needs_copy):
    ffmpeg(*arguments, tmp_path / name)
    assert playability(tmp_path / name).needs_copy == needs_copy


@pytest.mark.parametrize("codec", [["-c:v", "prores"], ["-pix_fmt", "yuv420p"]])
def test_a_copy_plays_anywhere_and_keeps_the_times(tmp_path, codec):
    ffmpeg(*PICTURE, *NOISE, *codec, "-c:a", "alac", tmp_path / "source.mov")
    write_playable(tmp_path / "source.mov", tmp_path / "copy.mp4")
    onset = np.argmax(np.abs(np.concatenate(list(audio.stream(tmp_path / "copy.mp4")))) > 0.1) / audio.SAMPLE_RATE
    assert onset == pytest.approx(1, abs=0.04)
    assert not playability(tmp_path / "copy.mp4").needs_copy
    with av.open(tmp_path / "copy.mp4") as copy:
        assert [frame.time for frame in copy.decode(video=0)] == pytest.approx(np.arange(20) / 10, abs=0.04)


@pytest.mark.slow
def test_the_studio_makes_a_copy_once_and_then_plays_that(empty_studio):
    studio = empty_studio
    write_talk(tone(studio.folder / "talk.aiff", 20, rate=8000), studio.folder / "results")
    studio.finish(studio.ask("POST", f"{studio.api()}/playable"))
    url = studio.ask("POST", f"{studio.api()}/playable")["url"]
    assert studio.client.get(f"{studio.api()}/listen").headers["location"] == url
    assert studio.client.get(url).content[4:8] == b"ftyp"


def test_a_cancelled_episode_is_listed_in_the_queue_or_in_the_folder_but_not_in_both(studio):
    studio.studio.queue.close()  # so that its tasks only wait
    (studio.folder / "alone.srt").write_text(srt_of(PLAIN))
    task = studio.ask("POST", "/api/files", {"file": "alone.srt"})
    for listed in ([], ["alone.srt"]):  # Cancel, and then Dismiss
        studio.ask("DELETE", f"/api/tasks/{task['id']}")
        assert [entry["file"] for entry in studio.ask("GET", "/api/files")] == listed
