"""Keeping an index in step with a show's episodes, and with the models that score them."""

import json
import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from rhapsody_dataset import RhapsodyError, Word
from rhapsody_dataset.speech.choice import Asr
from rhapsody_dataset.speech.speakers.diarizer import Diarizer
from rhapsody_dataset.speech.transcribe import Transcriber
from rhapsody_dataset.transcripts import Transcript
from rhapsody_dataset.utils import cache
from rhapsody_studio.api.archive import Archive
from rhapsody_studio.criteria import proxies
from rhapsody_studio.episodes.analysis import Analyser
from rhapsody_studio.search import indexing, rows
from rhapsody_studio.search.entries import Entry
from rhapsody_studio.search.lance import connect
from rhapsody_studio.search.store import Index
from tests.helpers import messages_of, refused, succeeded, tone, words_of
from tests.studio.archives import ids, score_without_torch, talk, write

pytestmark = pytest.mark.network

REAL_SCORES = Analyser.scores
COMET, PENGUINS = "A comet passed over the town.", "Penguins huddle in the cold."


@pytest.fixture(autouse=True)
def work(monkeypatch, tmp_path):
    """What was transcribed, embedded and scored. A recording's made-up words depend on its bytes alone."""
    done = SimpleNamespace(transcribed=[], embedded=[], scored=score_without_torch(monkeypatch))
    monkeypatch.setenv("RHAPSODY_CACHE", str(tmp_path / "cache"))
    real_embed = rows.embed

    def transcribe(self, media):
        done.transcribed.append(self.asr)
        words = words_of(" ".join(talk(cache.content_hash(media), at=2, count=8)))
        return Transcript(tuple(words), "en", duration=words[-1].end, word_timed=True)

    def embed(texts):
        done.embedded.append(texts)
        return real_embed(texts)

    def forget():
        for items in (done.transcribed, done.embedded, done.scored):
            items.clear()

    monkeypatch.setattr(Transcriber, "transcribe", transcribe)
    monkeypatch.setattr(Transcriber, "check", lambda self: None)
    monkeypatch.setattr(Diarizer, "_speakers", lambda self, words: np.zeros(len(words), int))
    monkeypatch.setattr(rows, "embed", embed)
    done.forget = forget
    return done


@pytest.fixture
def show(tmp_path):
    write(tmp_path / "show" / "s1" / "ep1.srt", talk(1))
    write(tmp_path / "show" / "s1" / "ep2.srt", talk(2, COMET))
    return tmp_path / "show"


@pytest.fixture
def archive(show, tmp_path, work):
    archive = Archive(tmp_path / "index")
    archive.add(show)
    work.forget()
    return archive


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    return tone(tmp_path_factory.mktemp("sound") / "tone.wav", 5, rate=16000).read_bytes()


def recording(path, sound, mark=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(sound[:-2] + bytes([mark, mark]))
    return path


def found(archive, word):
    return ids(archive.search(word, mode="bm25"))


def assert_nothing_done(work):
    assert work.transcribed == []
    assert work.embedded == []
    assert work.scored == []


def new_weights(monkeypatch, score):
    monkeypatch.setattr(indexing, "scoring_state", lambda model: "new weights")
    return score_without_torch(monkeypatch, score)


def test_the_command_says_what_it_did(cli, archive, show):
    (show / "s1" / "ep1.srt").unlink()
    write(show / "ep3.srt", talk(3, PENGUINS))
    err = messages_of(cli("index", show, "--index", archive.path))
    assert f"Episodes: 1 indexed, 1 unchanged, 1 removed. {archive.path} holds 6 windows." in err


def test_a_second_run_does_nothing(archive, show, work):
    assert archive.add(show).unchanged == ["ep1", "ep2"]
    assert_nothing_done(work)


def test_a_file_with_only_a_new_time_is_unchanged(archive, show, work):
    os.utime(show / "s1" / "ep1.srt", (0, 0))
    assert sorted(archive.add(show).unchanged) == ["ep1", "ep2"]
    assert_nothing_done(work)


def test_a_corrected_transcript_replaces_its_own_windows(archive, show):
    write(show / "s1" / "ep1.srt", talk(1, PENGUINS)[:25])
    assert archive.add(show).indexed == ["ep1"]
    assert found(archive, "honeybees") == []
    assert found(archive, "penguins") == ["ep1"]
    assert archive.window_count() == 2 + 3


def test_an_episode_that_cannot_be_read_fails_alone(cli, archive, show):
    (show / "broken.srt").touch()
    write(show / "ep3.srt", talk(3, PENGUINS))
    code, _, err = cli("index", show, "--index", archive.path)
    assert code == 1, err
    assert "broken.srt" in err
    assert found(archive, "penguins") == ["ep3"]


def test_a_source_that_does_not_exist_is_raised_and_makes_no_index(tmp_path):
    with pytest.raises(RhapsodyError, match="does not exist"):
        Archive(tmp_path / "index").add(tmp_path / "typo")
    assert not (tmp_path / "index").exists()


def test_an_episode_is_removed_by_its_id(cli, archive):
    succeeded(cli("index", "--remove", "ep1", "--index", archive.path))
    assert list(archive.episodes()) == ["ep2"]


def test_an_unknown_id_removes_nothing(cli, archive):
    assert "has no episode 'ep9'" in refused(cli("index", "--remove", "ep1", "ep9", "--index", archive.path))
    assert list(archive.episodes()) == ["ep1", "ep2"]


def test_a_moved_folder_is_followed_with_no_work(archive, show, work):
    moved = show.rename(show.with_name("elsewhere"))
    assert archive.add(moved).moved == ["ep1", "ep2"]
    assert archive.search("comet")[0].source == moved / "s1" / "ep2.srt"
    assert_nothing_done(work)


def test_a_renamed_recording_keeps_its_id_and_shows_its_new_name(archive, show, sound, work):
    archive.add(recording(show / "take3.wav", sound))
    work.forget()
    archive.add((show / "take3.wav").rename(show / "Final.wav"))
    assert list(archive.episodes()) == ["ep1", "ep2", "take3"]
    assert {hit.id: hit.title for hit in archive.search("honeybees")}["take3"] == "Final"
    assert_nothing_done(work)


def test_an_episode_that_is_moved_and_corrected_is_listed_once(archive, show):
    (show / "s1" / "ep1.srt").unlink()
    archive.add(write(show.parent / "final.srt", talk(1, PENGUINS)))
    assert list(archive.episodes()) == ["ep1", "ep2"]
    assert found(archive, "penguins") == ["ep1"]


def test_episodes_that_swap_names_keep_their_ids(archive, show, work):
    first, second = show / "s1" / "ep1.srt", show / "s1" / "ep2.srt"
    spare = first.rename(show / "spare")
    second.rename(first)
    spare.rename(second)
    archive.add(show)
    assert archive.episodes() == {"ep1": second, "ep2": first}
    assert_nothing_done(work)


def test_a_copy_is_listed_once_when_its_original_is_gone(archive, show):
    copy = shutil.copytree(show, show.with_name("backup"))
    archive.add(copy)
    shutil.rmtree(show)
    archive.add(copy)
    assert sorted(archive.episodes().values()) == [copy / "s1" / "ep1.srt", copy / "s1" / "ep2.srt"]


def test_another_recording_of_the_same_name_and_size_never_replaces_a_shelved_one(tmp_path, sound):
    archive = Archive(tmp_path / "index")
    archive.add(recording(tmp_path / "s1" / "ep1.wav", sound))
    shutil.rmtree(tmp_path / "s1")
    archive.add(recording(tmp_path / "s2" / "ep1.wav", sound, mark=2))
    assert archive.episodes() == {"ep1": tmp_path / "s1" / "ep1.wav", "s2/ep1": tmp_path / "s2" / "ep1.wav"}


def test_a_new_episode_in_the_place_of_one_that_moved_does_not_take_its_id(archive, show):
    (show / "s1" / "ep1.srt").rename(show / "shelved.srt")
    write(show / "s1" / "ep1.srt", talk(3, PENGUINS))
    archive.add(show)
    assert found(archive, "honeybees") == ["ep1"]
    assert found(archive, "penguins") == ["s1/ep1"]


def test_an_id_from_a_new_info_file_is_taken(archive, show):
    (show / "s1" / "ep1.info.json").write_text(json.dumps({"id": "abc"}))
    archive.add(show)
    assert list(archive.episodes()) == ["abc", "ep2"]


@pytest.mark.parametrize("gone", ["disk/s0/ep0.srt", "disk/s0"])
def test_an_emptied_subfolder_drops_nothing(archive, show, gone):
    write(show / "disk" / "s0" / "ep0.srt", talk(0, PENGUINS))
    archive.add(show)
    (show / gone).rename(show.parent / "away")
    assert archive.add(show).removed == []
    assert found(archive, "penguins") == ["ep0"]


def test_an_empty_folder_drops_nothing(cli, archive, show):
    shutil.rmtree(show / "s1")
    assert cli("index", show, "--index", archive.path)[0] == 1
    assert list(archive.episodes()) == ["ep1", "ep2"]


def test_a_deleted_subfolder_drops_its_episodes(archive, show):
    write(show / "ep3.srt", talk(3))
    shutil.rmtree(show / "s1")
    assert archive.add(show).removed == ["ep1", "ep2"]


def test_an_index_among_the_episodes_is_not_one_of_them(show):
    archive = Archive(show / "index")
    archive.add(show)
    assert archive.add(show).failures == []


def test_a_folder_of_other_files_does_not_become_an_index(cli, show):
    assert "holds other files" in refused(cli("index", show, "--index", show))
    assert [path.name for path in show.iterdir()] == ["s1"]


@pytest.mark.parametrize(
    ("change", "cause"), [({"format": 3}, "newer Rhapsody"), ({"encoder": "other"}, "encoder other")]
)
@pytest.mark.parametrize("command", [["search", "bees"], ["index", "--rebuild"]])
def test_an_index_of_another_format_or_encoder_is_refused(cli, archive, command, change, cause):
    record = archive.path / "rhapsody-index.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | change))
    assert cause in refused(cli(*command, "--index", archive.path))


def test_another_recording_in_an_episodes_place_is_not_cut(tmp_path, sound):
    archive = Archive(tmp_path / "index")
    archive.add(recording(tmp_path / "ep.wav", sound))
    recording(tmp_path / "ep.wav", sound, mark=2)
    with pytest.raises(RhapsodyError, match="has moved or changed"):
        archive.cut(archive.search("honeybees")[0], tmp_path / "cut")


def test_new_weights_score_episodes_that_are_out_of_reach_from_their_stored_words(archive, show, work, monkeypatch):
    (show / "s1" / "ep1.info.json").write_text(json.dumps({"chapters": [{"start_time": 70, "title": "Bees"}]}))
    archive.add(show)
    (as_read,) = work.scored
    work.forget()
    shutil.rmtree(show)
    scored = new_weights(monkeypatch, 0.75)
    assert archive.add().rescored == ["ep1", "ep2"]
    assert archive.search("honeybees")[0].probabilities["replayed"] == 0.75
    (as_stored,) = (episode for episode in scored if episode.id == "ep1")
    assert as_stored.chapters == ((70, "Bees"),)
    assert [word.text for word in as_stored.words] == [word.text for word in as_read.words]
    assert [word.start for word in as_stored.words] == pytest.approx([word.start for word in as_read.words], abs=1e-3)
    assert work.embedded == []


def test_new_shipped_classifiers_leave_no_old_probabilities(archive, tmp_path, monkeypatch):
    (tmp_path / "new.safetensors").write_bytes(b"other weights")
    monkeypatch.setattr(indexing, "proxies", SimpleNamespace(WEIGHTS=tmp_path / "new.safetensors"))
    monkeypatch.setattr(proxies, "window_probability", lambda *_: 0.125)
    archive.add()
    assert archive.search("comet")[0].probabilities["subjective"] == 0.125


def test_an_episode_that_a_new_model_cannot_score_is_named_and_kept(cli, archive, monkeypatch):
    def refuse(_, episode):
        raise RhapsodyError("It has no audio.")

    new_weights(monkeypatch, 0.75)
    monkeypatch.setattr(Analyser, "scores", refuse)
    err = messages_of(cli("index", "--index", archive.path))
    assert "ep1 keeps its earlier scores: It has no audio." in err
    assert archive.search("honeybees")[0].probabilities["replayed"] == 0.25


def test_recognition_options_are_remembered(cli, tmp_path, sound, work):
    index = ["--index", tmp_path / "index"]
    succeeded(cli("index", recording(tmp_path / "show" / "a.wav", sound), *index, "--asr-model", "small"))
    recording(tmp_path / "show" / "b.wav", sound, mark=2)
    succeeded(cli("index", tmp_path / "show", *index))
    succeeded(cli("index", tmp_path / "show" / "b.wav", *index, "--language", "en"))
    succeeded(cli("index", tmp_path / "show" / "b.wav", *index, "--forget-asr"))
    assert work.transcribed == [Asr(model="small"), Asr(model="small"), Asr(model="small", language="en"), Asr()]


def test_a_recognizer_that_fails_is_not_remembered(cli, archive, show, sound, monkeypatch):
    def fail(self, media):
        raise RhapsodyError("No such model.")

    monkeypatch.setattr(Transcriber, "transcribe", fail)
    code, _, err = cli("index", recording(show / "a.wav", sound), "--index", archive.path, "--asr-model", "typo")
    assert code == 1, err
    assert Index(archive.path).record.asr == Asr()


def speakers_in(archive):
    return {hit.id: hit.match.speaker for hit in archive.search("honeybees", mode="bm25")}


def test_a_recording_indexed_before_speakers_gains_them_without_transcribing(tmp_path, sound, work, monkeypatch):
    archive, show = Archive(tmp_path / "index"), recording(tmp_path / "show" / "a.wav", sound).parent
    with monkeypatch.context() as earlier:
        earlier.setattr(Diarizer, "labelled", lambda self, words: words)
        earlier.setattr(indexing, "Entry", lambda speakers_sought, **fields: Entry(**fields))
        archive.add(show)
    assert speakers_in(archive) == {"a": None}
    work.forget()
    assert archive.add(show).indexed == ["a"]
    assert speakers_in(archive) == {"a": "Speaker 1"}
    assert work.transcribed == []
    assert archive.add(show).unchanged == ["a"]


def test_naming_an_episodes_speakers_reads_only_that_episode_again(tmp_path, sound, work):
    archive, show = Archive(tmp_path / "index"), recording(tmp_path / "show" / "a.wav", sound).parent
    recording(show / "b.wav", sound, mark=1)
    archive.add(show)
    (show / "rhapsody.toml").write_text('[speakers.b]\n"Speaker 1" = "Ada Lee"')
    work.forget()
    assert archive.add(show).indexed == ["b"]
    assert speakers_in(archive) == {"a": "Speaker 1", "b": "Ada Lee"}
    assert len(work.transcribed) == 1


def test_a_show_can_do_without_speakers(tmp_path, sound):
    archive, show = Archive(tmp_path / "index"), recording(tmp_path / "show" / "a.wav", sound).parent
    (show / "rhapsody.toml").write_text("find_speakers = false")
    archive.add(show)
    assert speakers_in(archive) == {"a": None}


def test_a_number_in_a_query_does_not_favour_the_speaker_who_has_it(tmp_path):
    for name, label in (("a", "Speaker 1"), ("b", "Speaker 2")):
        write(tmp_path / "show" / f"{name}.srt", [f"{label}: {line}" for line in talk(1)])
    archive = Archive(tmp_path / "index")
    archive.add(tmp_path / "show")
    first, second = archive.search("honeybees, part 2", top=2)
    assert first.score == pytest.approx(second.score)


def stored_text(index):
    snapshot = Index(index).latest()
    return (index / "rhapsody-index.json").read_text() + str(snapshot.scan(["source", "about"], "true").to_pylist())


def test_an_index_moves_with_its_episodes_and_models(tmp_path, sound, work):
    home = tmp_path / "home"
    (home / "whisper").mkdir(parents=True)
    (home / "show.toml").touch()
    recording(home / "show" / "a.wav", sound)
    Archive(home / "index").add(home / "show", asr=Asr(model=str(home / "whisper")), config=home / "show.toml")
    assert "home" not in stored_text(home / "index")
    moved = home.rename(tmp_path / "moved")
    recording(moved / "show" / "b.wav", sound, mark=2)
    assert Archive(moved / "index").add(moved / "show", config=moved / "show.toml").unchanged == ["a"]
    assert work.transcribed[-1].model == str(moved / "whisper")


@pytest.fixture
def paid_model(monkeypatch):
    """A scoring model that needs a language model, and asks for leave as the real one does. Lists its requests."""
    requests = []

    class Pipeline:
        row_maker = SimpleNamespace(needs_llm=True)

        def __init__(self, name, llm):
            self.llm = llm

        def __call__(self, episode):
            self.llm.confirm()
            requests.append(episode.id)
            return {"scores": [0.75] * 100, "content_scores": [0.75] * 100}

    monkeypatch.setitem(sys.modules, "rhapsody_model.loading", SimpleNamespace(load_pipeline=Pipeline))
    monkeypatch.setattr(Analyser, "scores", REAL_SCORES)
    monkeypatch.setenv("RHAPSODY_LLM_MODEL", "costly")
    return requests


def test_no_paid_request_is_sent_unasked(cli, archive, paid_model):
    assert "Pass --yes" in refused(cli("index", "--index", archive.path, "--model", "some/llama"))
    with pytest.raises(RhapsodyError, match="may cost money"):
        archive.add(model="some/llama")
    succeeded(cli("index", "--index", archive.path, "--model", "some/llama", "--estimate"))
    assert paid_model == []
    assert Index(archive.path).record.model is None


def test_paid_requests_are_sent_when_they_are_allowed(cli, archive, paid_model):
    succeeded(cli("index", "--index", archive.path, "--model", "some/llama", "--yes"))
    assert sorted(paid_model) == ["ep1", "ep2"]


def test_a_remembered_model_sends_nothing_unasked_either(cli, archive, paid_model, monkeypatch):
    succeeded(cli("index", "--index", archive.path, "--model", "some/llama", "--yes"))
    paid_model.clear()
    monkeypatch.setattr(indexing, "scoring_state", lambda model: "newer weights")
    assert "Pass --yes" in refused(cli("index", "--index", archive.path))
    assert paid_model == []


def publish(server, sound, token):
    server.files["/a.wav"] = sound
    server.files["/feed"] = (
        "<rss><channel><title>Show</title><item><guid>one</guid><title>One</title>"
        f'<enclosure url="/a.wav?token={token}" length="{len(sound)}" type="audio/wav"/></item></channel></rss>'
    ).encode()
    return f"{server.url}/feed?token={token}"


def test_a_private_feed_with_a_new_token_is_unchanged(server, tmp_path, sound, work):
    archive = Archive(tmp_path / "index")
    (episode_id,) = archive.add(publish(server, sound, "first-secret")).indexed
    work.forget()
    assert archive.add(publish(server, sound, "second-secret")).unchanged == [episode_id]
    assert list(archive.episodes()) == [episode_id]
    assert_nothing_done(work)


def test_a_download_is_stored_without_its_token_or_the_way_to_the_cache(server, tmp_path, sound):
    archive = Archive(tmp_path / "index")
    archive.add(publish(server, sound, "secret"))
    assert "secret" not in stored_text(archive.path)
    assert "../" not in stored_text(archive.path)
    assert archive.search("honeybees")[0].source.read_bytes() == sound


@pytest.mark.slow
def test_changed_remote_audio_is_indexed_again(server, tmp_path, sound):
    archive = Archive(tmp_path / "index")
    (episode_id,) = archive.add(publish(server, sound, "t")).indexed
    before = archive.search("honeybees")[0].text
    assert archive.add(publish(server, sound[:-2] + b"\1\1", "t")).indexed == [episode_id]
    (hit,) = archive.search("honeybees")
    assert hit.text != before


@pytest.mark.slow
def test_a_download_that_left_the_cache_is_fetched_and_not_transcribed(server, tmp_path, sound, work):
    archive = Archive(tmp_path / "index")
    archive.add(publish(server, sound, "t"))
    shutil.rmtree(tmp_path / "cache")
    work.forget()
    archive.add(publish(server, sound, "t"))
    assert archive.search("honeybees")[0].source.is_file()
    assert_nothing_done(work)


_PAUSED_WRITER = """
import sys
from rhapsody_studio.api.archive import Archive
from rhapsody_studio.episodes.analysis import Analyser
from rhapsody_studio.search import writing

def scores(_, episode):
    if episode.id == "more1":
        print("paused", flush=True)
        sys.stdin.read()
    return [0.25] * 100

Analyser.scores, writing._COMMIT_EVERY_S = scores, 0
Archive(sys.argv[1]).add(sys.argv[2])
"""


@pytest.mark.slow
def test_searches_run_while_it_is_written_and_a_kill_leaves_it_whole(cli, archive, show):
    for number in range(3):
        write(show / f"more{number}.srt", talk(10 + number, PENGUINS))
    command = [sys.executable, "-c", _PAUSED_WRITER, archive.path, show]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as writer:
        try:
            assert writer.stdout.readline() == "paused\n"
            assert found(archive, "penguins") == ["more0"]
            assert "Another run is writing" in refused(cli("index", show, "--index", archive.path))
        finally:
            writer.kill()
    assert archive.add(show).indexed == ["more1", "more2"]
    assert archive.window_count() == 5 * 3


@pytest.mark.slow
def test_an_index_from_0_1_0_is_migrated_with_its_words(stored, work):
    archive = Archive(stored / "archive")
    before = archive.search("fridge")[0]
    assert archive.add().rescored == ["pilot"]
    after = archive.search("fridge")[0]
    assert after.sentences == before.sentences
    assert after.probabilities["replayed"] == 0.25
    assert Index(archive.path).record.format == 2
    assert Index(archive.path).latest().finds_phrases
    assert work.transcribed == []


def test_an_index_from_0_1_0_transcribes_no_untouched_recording_again(stored, work):
    # Unpacking gave the recording a new time. This is the state that release 0.1.0 stores for it with a time of 0.
    os.utime(stored / "episodes" / "pilot.opus", (0, 0))
    table = connect(stored / "archive").open_table("windows")
    (about,) = filter(None, table.to_arrow()["about"].to_pylist())
    about = json.dumps(json.loads(about) | {"state": "d95af635c53578e0b56e2b53ca881f42"})
    table.update("about IS NOT NULL", {"about": about})
    archive = Archive(stored / "archive")
    archive.add(stored / "episodes")
    assert list(archive.episodes()) == ["pilot"]
    assert work.transcribed == []


def test_an_index_from_0_1_0_follows_a_renamed_recording(stored, monkeypatch):
    transcript = json.loads((stored / "transcript.json").read_text())
    words = tuple(Word(word["text"], word["start"], word["end"]) for word in transcript["words"])
    monkeypatch.setattr(Transcriber, "transcribe", lambda *_: Transcript(words, "en", duration=transcript["duration"]))
    renamed = (stored / "episodes" / "pilot.opus").rename(stored / "first.opus")
    archive = Archive(stored / "archive")
    archive.add(renamed)
    assert archive.episodes() == {"pilot": renamed}


def test_a_models_absolute_path_from_0_1_0_becomes_relative(stored):
    record = stored / "archive" / "rhapsody-index.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"model": str(stored / "checkpoint")}))
    Archive(stored / "archive").remove()
    assert json.loads(record.read_text())["model"] == "../checkpoint"


@pytest.mark.parametrize("token", ["old", "new"])
@pytest.mark.slow
def test_a_feeds_episode_from_0_1_0_is_listed_once_whatever_its_token(server, tmp_path, sound, token):
    archive, url = Archive(tmp_path / "index"), publish(server, sound, "old")
    (episode_id,) = archive.add(url).indexed
    # Release 0.1.0 stored these fields, and knew the episode by a hash of the feed's whole URL and the guid.
    fields = "state names config source bytes duration scores has_media word_timed".split()
    about = Index(archive.path).latest().entries()[episode_id].model_dump(include=set(fields))
    about |= {"identity": cache.key([url, "one"])[:10], "state": "of 0.1.0"}
    connect(archive.path).open_table("windows").update("about IS NOT NULL", {"about": json.dumps(about)})
    archive.add(publish(server, sound, token))
    assert list(archive.episodes()) == [episode_id]
