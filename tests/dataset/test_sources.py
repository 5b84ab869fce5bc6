import pytest

from rhapsody_dataset import RhapsodyError
from rhapsody_dataset.sources import find_episodes, load_episode
from tests.helpers import PLAIN, srt_of, tone, write_episode


def test_files_that_share_a_stem_are_one_episode(tmp_path):
    names = [
        "a.b.MP3",
        "a.b.de.vtt",
        "a.b.en-US.srt",
        "a.b.info.json",
        "let.it.mp3",
        "let.it.srt",
        "c.wav.srt",
        "c.wav",
    ]
    for name in [*names, "cover.jpg", "README.md", "._c.wav"]:
        (tmp_path / name).touch()
    episodes = find_episodes(tmp_path)
    assert [(files.stem, files.media.name, files.transcripts[0].name) for files in episodes] == [
        ("a.b", "a.b.MP3", "a.b.en-US.srt"),
        ("c", "c.wav", "c.wav.srt"),
        ("let.it", "let.it.mp3", "let.it.srt"),
    ]
    assert find_episodes(tmp_path / "a.b.MP3") == episodes[:1]


def test_the_info_file_gives_the_id_and_the_audio_gives_the_length(tmp_path):
    write_episode(tmp_path, "stem", id="abc", chapters=[{"start_time": 9, "title": "Two"}])
    tone(tmp_path / "stem.wav", 403, rate=8000)
    episode = load_episode(find_episodes(tmp_path)[0])
    assert (episode.id, episode.duration, episode.chapters, episode.language) == ("abc", 403, ((9, "Two"),), "en")


def test_show_notes_do_not_hide_a_transcript(tmp_path):
    (tmp_path / "a.json").write_text('{"guests": []}')
    (tmp_path / "a.srt").write_text(srt_of(PLAIN))
    assert load_episode(find_episodes(tmp_path)[0]).duration == 20


def test_a_transcript_that_runs_past_its_audio_is_refused(tmp_path):
    tone(tmp_path / "a.wav", 5)
    (tmp_path / "a.srt").write_text(srt_of(PLAIN))
    with pytest.raises(RhapsodyError, match=r"a\.srt runs past its audio.*0:20.*0:05"):
        load_episode(find_episodes(tmp_path)[0])


def test_a_clock_that_starts_at_one_hour_is_refused(tmp_path):
    (tmp_path / "a.srt").write_text(srt_of(PLAIN).replace("00:00:", "01:00:"))
    with pytest.raises(RhapsodyError, match="starts at 1:00:00"):
        load_episode(find_episodes(tmp_path)[0])


def test_a_graph_of_another_cut_is_left_out(tmp_path):
    write_episode(tmp_path, "a")
    tone(tmp_path / "a.wav", 460, rate=8000)
    assert load_episode(find_episodes(tmp_path)[0]).graph is None


def test_a_transcript_of_a_small_part_gives_way_to_the_audio(tmp_path):
    tone(tmp_path / "a.wav", 400, rate=8000)
    (tmp_path / "a.srt").write_text(srt_of(PLAIN))
    with pytest.raises(RhapsodyError, match="no speech"):
        load_episode(find_episodes(tmp_path)[0])
