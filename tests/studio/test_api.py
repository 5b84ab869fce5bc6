import re
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import rhapsody_studio
from rhapsody_dataset import RhapsodyError, audio
from rhapsody_dataset.utils import cache
from rhapsody_model import loading
from rhapsody_model.inputs import RowMaker
from tests.helpers import EXAMPLE, ROOT, ffmpeg, new_cache, read_json, succeeded, tone, write_episode
from tests.studio.shows import overlapping, source_of, spans_in


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.slow
@pytest.mark.network
def test_the_manuals_examples_do_what_it_says():
    shutil.copy(EXAMPLE, ".")
    Path("episodes").mkdir()
    for seed, name in enumerate("ab"):
        write_episode(Path("episodes"), name, seed)
    names = {}
    for example in re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "api.md").read_text(encoding="utf-8"), re.S):
        exec(example, names)
    ran = SimpleNamespace(**names)

    assert ran.report == Path("out/report.html")
    assert spans_in(Path("out")) == [(clip.start, clip.end) for clip in ran.result.clips]
    assert len(ran.result.clips) == len(list(Path("out/clips").glob("*.mp3"))) == 2
    assert len(ran.result.scores) == 100
    assert read_json(Path("out/edited/highlights.json"))["highlights"][0]["title"] == "A better title"
    assert overlapping(spans_in(Path("out"))[0], [(clip.start, clip.end) for clip in ran.fresh.clips]) == []
    assert 0 < len(ran.summary.text.split()) <= 50
    assert audio.duration(Path("trailer.mp3")) == pytest.approx(ran.trailer.duration, abs=0.1)
    assert [episode.report for episode in ran.outcome.episodes] == [Path(f"results/{n}/report.html") for n in "ab"]
    assert sorted(path.name for path in Path("notes").glob("*.summary.txt")) == ["a.summary.txt", "b.summary.txt"]
    assert {hit.id for hit in ran.hits} == {"a", "b"}


@pytest.mark.parametrize("name", rhapsody_studio.__all__)
def test_each_exported_name_can_be_called_and_says_what_it_is_for(name):
    assert callable(getattr(rhapsody_studio, name))
    assert getattr(rhapsody_studio, name).__doc__


def test_render_names_a_selection_that_is_missing():
    with pytest.raises(FileNotFoundError, match=r"absent\.json"):
        rhapsody_studio.render("absent.json")


@pytest.mark.slow
def test_importing_the_package_imports_nothing_heavy():
    code = "import sys, rhapsody_studio; print(sorted({'numpy', 'torch', 'pydantic'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True).stdout == "[]\n"


def test_a_folder_of_episodes_is_sent_to_the_call_for_many():
    for name in "ab":
        write_episode(Path(), name)
    with pytest.raises(RhapsodyError, match="call highlights_of_all"):
        rhapsody_studio.highlights(".")


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"top": 0}, "above 0"), ({"video": "4:3"}, "one of 9:16"), ({"min_seconds": 9, "max_seconds": 8}, "possible")],
)
def test_a_wrong_option_is_refused_before_any_work(options, cause):
    with pytest.raises(RhapsodyError, match=cause):
        rhapsody_studio.highlights_of_all("absent", **options)


def test_a_failure_is_returned_and_the_rest_go_on():
    Path("a.srt").touch()
    write_episode(Path(), "b")
    outcome = rhapsody_studio.transcribe_all([".", "absent"])
    assert [each.episode.id for each in outcome.episodes] == ["b"]
    assert [failure.episode for failure in outcome.failures] == [None, "a"]


@pytest.fixture
def model_that_reads_summaries(endpoint, monkeypatch):
    """Any --model is one that a language model must summarize for. The episode is a.wav."""
    processor = SimpleNamespace(columns=["segment_summaries"])

    def load_pipeline(name, llm):
        def pipeline(episode):
            pipeline.row_maker(episode)
            return {"scores": [0.5] * 100, "content_scores": [0.5] * 100}

        pipeline.processor, pipeline.row_maker = processor, RowMaker(processor, llm)
        return pipeline

    monkeypatch.setattr(loading, "load_pipeline", load_pipeline)
    write_episode(Path(), "a", seconds_each=0.5)
    tone(Path("a.wav"), 50, rate=8000)


@pytest.mark.slow
@pytest.mark.network
@pytest.mark.parametrize("call", ["highlights", "trailer"])
def test_no_call_sends_a_request_for_a_model_unless_it_is_allowed(model_that_reads_summaries, endpoint, call):
    with pytest.raises(RhapsodyError, match="may cost money"):
        getattr(rhapsody_studio, call)("a.wav", model="summarized")
    assert endpoint.requests == []


@pytest.mark.slow
@pytest.mark.network
def test_a_trailer_gives_the_estimate_and_asks(model_that_reads_summaries, endpoint, cli, monkeypatch):
    monkeypatch.setattr(sys, "stdin", SimpleNamespace(isatty=lambda: True, readline=lambda: "n\n"))
    code, _, err = cli("trailer", "a.wav", "--out", "t.mp3", "--model", "summarized")
    assert code == 0, err
    assert re.search(r"Estimate for scripted.*\nSend them\?", err)
    assert endpoint.requests == []


@pytest.fixture
def feed(server, monkeypatch, tmp_path):
    """Serves one short episode at /TOKEN/feed, for the tokens "old" and "new"."""
    monkeypatch.setenv("RHAPSODY_CACHE", new_cache(tmp_path / "cache"))
    ffmpeg("-ss", 60, "-t", 25, "-i", EXAMPLE, "-c", "copy", "cut.opus")
    for token in ("old", "new"):
        server.files[f"/{token}/a.opus"] = Path("cut.opus").read_bytes()
        server.files[f"/{token}/feed"] = (
            "<rss><channel><title>Show</title><item><title>One</title><guid>1</guid>"
            f'<pubDate>Mon, 02 Mar 2026 10:00:00 GMT</pubDate><enclosure url="/{token}/a.opus" type="audio/ogg"/>'
            "</item></channel></rss>"
        ).encode()
    return lambda token: f"{server.url}/{token}/feed"


@pytest.mark.slow
@pytest.mark.network
def test_a_feed_keeps_its_results_and_marks_under_a_new_token(feed, cli):
    options = {"top": 1, "min_seconds": 3, "max_seconds": 6}
    (first,) = rhapsody_studio.highlights_of_all(feed("old"), **options).episodes
    posted = spans_in(first.report.parent)[0]
    succeeded(cli("posted", first.report.parent, 1))
    (second,) = rhapsody_studio.highlights_of_all(feed("new"), **options).episodes
    assert second.report == first.report
    assert overlapping(posted, spans_in(second.report.parent)) == []
    assert rhapsody_studio.highlights_of_all(feed("old"), **options).episodes[0].unchanged


@pytest.mark.slow
@pytest.mark.network
def test_a_feeds_episode_is_done_again_when_its_recording_is_replaced(feed, server):
    options = {"top": 1, "min_seconds": 3, "max_seconds": 6}
    rhapsody_studio.highlights_of_all(feed("old"), **options)
    ffmpeg("-ss", 60, "-t", 15, "-i", EXAMPLE, "-c", "copy", "shorter.opus")
    server.files["/old/a.opus"] = Path("shorter.opus").read_bytes()
    (episode,) = rhapsody_studio.highlights_of_all(feed("old"), **options).episodes
    assert episode.record["duration"] == pytest.approx(15, abs=1)


@pytest.mark.slow
@pytest.mark.network
def test_a_download_is_written_with_its_results_so_that_the_cache_may_go(feed):
    rhapsody_studio.highlights(feed("old"), top=1, min_seconds=3, max_seconds=6).write("out")
    shutil.rmtree(cache.cache_root())
    assert source_of(Path("out")).read_bytes() == Path("cut.opus").read_bytes()
