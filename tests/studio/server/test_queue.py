import os
import threading
from concurrent.futures import CancelledError
from functools import partial

import psutil
import pytest

from rhapsody_dataset import RhapsodyError
from rhapsody_dataset.ffmpeg import run_ffmpeg
from rhapsody_dataset.utils import terminal
from rhapsody_studio.api.studio import tasks
from rhapsody_studio.api.studio.tasks import Task
from rhapsody_studio.api.studio.worker import Listener, Worker
from tests import fakes
from tests.helpers import EXAMPLE, read_json
from tests.studio.serving import PATIENCE_S, until


def feed_of(server, *names):
    """The first name is the newest episode's."""
    items = "".join(
        f"<item><title>{name}</title><guid>{name}</guid><pubDate>{20 - at} Jan 2024 10:00:00 GMT</pubDate>"
        f'<enclosure url="{server.url}/{name}.opus" type="audio/ogg"/></item>'
        for at, name in enumerate(names)
    )
    server.files["/feed"] = f'<rss version="2.0"><channel><title>Our show</title>{items}</channel></rss>'.encode()
    return f"{server.url}/feed?key=private-key"


@pytest.fixture
def stalled(server):
    """A link whose server takes the request, and does not answer."""
    release = threading.Event()
    server.files["/slow.mp3"] = lambda _: release.wait(PATIENCE_S)
    yield f"{server.url}/slow.mp3"
    release.set()


@pytest.fixture
def worker(tmp_path):
    worker = Worker(tmp_path)
    yield worker
    worker.close()


def test_cancelling_ends_the_worker_and_what_it_started(worker):
    class OnceFfmpegRuns(Listener):
        def is_cancelled(self):
            started[:] = process.children()
            return bool(started)

    process, started = psutil.Process(worker.call(os.getpid)), []
    endless = partial(run_ffmpeg, "-re", "-f", "lavfi", "-i", "sine", "-f", "null", "-", task="Waiting")
    with pytest.raises(CancelledError):
        worker.call(endless, listener=OnceFfmpegRuns())
    assert not process.is_running()
    assert psutil.wait_procs(started, PATIENCE_S)[1] == []


def test_a_worker_that_dies_fails_one_call_and_not_the_next(worker):
    with pytest.raises(RhapsodyError, match="ended all at once"):
        worker.call(os._exit, 1)
    assert worker.call(abs, -1) == 1


def test_a_worker_imports_nothing_from_the_folder(worker, tmp_path):
    (tmp_path / "psutil.py").write_text("raise SystemExit")
    assert worker.call(abs, -1) == 1


def test_a_watcher_hears_a_bar_move_and_end(monkeypatch):
    heard = []
    monkeypatch.setattr(terminal, "_watcher", None)
    terminal.watch_progress(lambda *report: heard.append(report))
    with terminal.progress(None, "Rendering", 4, mininterval=0) as bar:
        bar.update(1)
    assert heard == [("Rendering", 0), ("Rendering", 0.25), ("", None)]


def test_time_left_follows_the_pace_of_transcription(monkeypatch):
    task = Task("episode", "talk.mp3")
    monkeypatch.setattr(tasks.time, "monotonic", lambda: now)
    now = 100
    task.start(expected_s=1000, closing_s=7)
    task.on_progress("Transcribing talk.mp3", 0.5)  # it goes on after a restart
    now = 110
    task.on_progress("Transcribing talk.mp3", 0.6)
    assert task.stage == "Transcribing"
    assert task.seconds_left == pytest.approx(40 + 7)


def test_time_left_falls_to_that_of_the_last_stage(monkeypatch):
    task = Task("episode", "talk.mp3")
    monkeypatch.setattr(tasks.time, "monotonic", lambda: now)
    now = 100
    task.start(expected_s=1000, closing_s=7)
    task.on_progress("Rendering", 0)
    now = 110
    task.on_progress("Rendering", 0.5)
    assert task.seconds_left == pytest.approx(10)


@pytest.mark.slow
def test_a_cancelled_task_stops_and_the_next_goes_on(empty_studio, server, stalled):
    studio = empty_studio
    first, second, third = (
        studio.ask("POST", "/api/links", {"url": url})
        for url in (stalled, f"{server.url}/2.mp3", f"{server.url}/3.mp3")
    )
    until(lambda: server.requests)
    studio.ask("DELETE", f"/api/tasks/{second['id']}")
    studio.ask("DELETE", f"/api/tasks/{first['id']}")
    assert [studio.ended(task)["status"] for task in (first, second, third)] == ["cancelled", "cancelled", "failed"]
    assert {path for path, _ in server.requests} == {"/slow.mp3", "/3.mp3"}


@pytest.mark.slow
def test_a_running_task_goes_on_after_a_restart_and_its_failure_is_kept(empty_studio, server, stalled):
    studio = empty_studio
    task = studio.ask("POST", "/api/links", {"url": stalled})
    until(lambda: server.requests)
    del server.files["/slow.mp3"]
    studio.restart()
    assert "404" in studio.ended(task)["error"]
    studio.restart()
    assert [each["status"] for each in studio.ask("GET", "/api/tasks")] == ["failed"]


def test_a_private_links_key_is_neither_shown_nor_kept_in_the_folder(empty_studio, stalled):
    task = empty_studio.ask("POST", "/api/links", {"url": f"{stalled}?key=private-key"})
    assert "private-key" not in str(task) + str(read_json(empty_studio.folder / ".rhapsody-studio" / "queue.json"))


def test_one_task_serves_a_double_click(empty_studio, stalled):
    first, second = (empty_studio.ask("POST", "/api/links", {"url": stalled}) for _ in range(2))
    assert first["id"] == second["id"]


@pytest.mark.slow
@pytest.mark.network
def test_a_feeds_failed_episodes_say_why_and_the_rest_go_on(empty_studio, server):
    studio = empty_studio
    with fakes.FileServer("127.0.0.2") as private:
        server.files["/private.opus"] = fakes.redirect(f"{private.url}/private.opus")
        server.files["/good.opus"] = EXAMPLE.read_bytes()
        link = {"url": feed_of(server, "gone", "private", "good", "older"), "latest": 3}
        studio.finish(studio.ask("POST", "/api/links", link))
        ended = {
            task["title"]: studio.ended(task) for task in studio.ask("GET", "/api/tasks") if task["kind"] == "episode"
        }
        assert private.requests == []
    assert "404" in ended["Gone"]["error"]
    assert "is a private address" in ended["Private"]["error"]
    (episode,) = studio.ask("GET", "/api/episodes")
    assert episode["key"] == ended["Good"]["episode"]
    assert episode["folder"].startswith("our-show.highlights/good-")
    assert studio.client.get(f"{studio.api()}/media").content == EXAMPLE.read_bytes()
    assert studio.ask("GET", "/api/files") == []
