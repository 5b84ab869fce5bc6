"""Who is answered, and what can be reached. Every request goes to the test's own studio."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import httpx2
import psutil
import pytest

from rhapsody_dataset import RhapsodyError
from tests.helpers import read_json, refused, tone
from tests.studio.serving import serving, write_talk


@pytest.fixture
def stranger(studio):
    with httpx2.Client(base_url=studio.url, trust_env=False) as client:
        yield client


def test_it_listens_on_loopback_alone(studio):
    listening = [each.laddr for each in psutil.Process().net_connections() if each.status == psutil.CONN_LISTEN]
    assert [address.ip for address in listening if studio.url.endswith(f":{address.port}")] == ["127.0.0.1"]


def test_nothing_is_answered_without_the_token(studio, stranger):
    paths = ["/", "/show", "/?token=wrong", "/?token=é", "/api/tasks", f"{studio.api()}/media", "/no-such-page"]
    assert {path: stranger.get(path).status_code for path in paths} == dict.fromkeys(paths, 401)


def test_the_link_swaps_its_token_for_a_cookie(studio, stranger):
    response = stranger.get(f"/archive?q=bread&token={studio.token}")
    assert response.headers["location"] == f"{studio.url}/archive?q=bread"
    assert "HttpOnly" in response.headers["set-cookie"]
    assert stranger.get("/api/tasks").json() == []


def test_the_link_that_a_browser_is_started_with_works_once(studio, stranger):
    assert stranger.get(studio.one_time_link).status_code == 303
    stranger.cookies.clear()
    assert stranger.get(studio.one_time_link).status_code == 401


def test_a_token_ends_with_its_run(studio, stranger):
    stranger.get(studio.link)
    studio.restart()
    with httpx2.Client(cookies=stranger.cookies, trust_env=False) as client:
        assert client.get(f"{studio.url}/api/tasks").status_code == 401


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "studio.example"},
        {"Host": "127.0.0.1:1"},
        {"Origin": "https://site.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"},
    ],
    ids=str,
)
def test_another_host_or_origin_is_refused_even_with_the_token(studio, headers):
    assert studio.client.get("/api/tasks", headers=headers).status_code == 403


def test_another_site_may_link_to_a_page(studio):
    headers = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}
    assert studio.client.get("/", headers=headers).status_code == 200


def test_a_page_may_not_be_framed_or_load_from_elsewhere(studio):
    policy = studio.client.get("/").headers["content-security-policy"]
    assert "frame-ancestors 'none'" in policy
    assert "default-src 'self' data: blob:;" in policy


def test_a_request_of_the_wrong_form_gets_one_line(studio):
    assert studio.refusal("POST", "/api/links", {"latest": 1}) == "body.url: Field required."


@pytest.mark.parametrize(
    "name", ["report.html", ".rhapsody.json", "..%2Ftalk.wav", "%2Fetc%2Fhostname", "clips", "%00"]
)
def test_only_files_that_were_written_for_an_episode_are_served(studio, name):
    assert "no longer there" in studio.refusal("GET", f"{studio.api()}/files/{name}", status=404)


def test_a_clip_that_links_out_of_the_folder_is_not_served(studio, tmp_path):
    url = studio.state()["files"]["clip-1"][0]["url"]
    (tmp_path / "private.mp3").write_text("private")
    clip = studio.folder / "talk.highlights" / "clips" / "000m02s-from-2.mp3"
    clip.unlink()
    clip.symlink_to(tmp_path / "private.mp3")
    assert studio.client.get(url).status_code == 404


@pytest.mark.parametrize("is_linked", [False, True])
def test_a_recording_outside_the_folder_is_not_served(studio, tmp_path, is_linked):
    outside = (studio.folder / "talk.wav").rename(tmp_path / "talk.wav")
    if is_linked:
        (studio.folder / "talk.wav").symlink_to(outside)
    else:
        manifest = studio.folder / "talk.highlights" / ".rhapsody.json"
        manifest.write_text(json.dumps(read_json(manifest) | {"source": "../../talk.wav"}))
    assert "outside the studio's folder" in studio.refusal("GET", f"{studio.api()}/media")


def test_the_marks_of_a_recording_outside_the_folder_are_kept_inside(empty_studio, tmp_path):
    write_talk(tone(tmp_path / "talk.wav", 20, rate=8000), empty_studio.folder / "results")
    empty_studio.edit(0, posted=True)
    assert list(tmp_path.rglob("rhapsody.posted.toml")) == [empty_studio.folder / "results" / "rhapsody.posted.toml"]


def test_results_behind_a_link_are_not_listed(empty_studio, show):
    (empty_studio.folder / "linked").symlink_to(show)
    assert empty_studio.ask("GET", "/api/episodes") == []


def test_a_file_outside_the_folder_is_not_analysed(empty_studio, show):
    (empty_studio.folder / "linked.wav").symlink_to(show / "talk.wav")
    assert empty_studio.ask("GET", "/api/files") == []
    for name in ("linked.wav", "../show/talk.wav", str(show / "talk.wav")):
        assert "leads out of the studio's folder" in empty_studio.refusal("POST", "/api/files", {"file": name})


def test_a_path_is_not_taken_for_a_link(empty_studio, show):
    for url in (str(show / "talk.wav"), (show / "talk.wav").as_uri()):
        assert "not a link" in empty_studio.refusal("POST", "/api/links", {"url": url})


@pytest.mark.slow
def test_an_export_is_not_written_through_a_link(studio, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (studio.folder / "talk.highlights" / "edited").symlink_to(tmp_path / "elsewhere")
    task = studio.ask("POST", f"{studio.api()}/export", {"revision": studio.state()["revision"]})
    assert studio.ended(task)["error"] == "talk.highlights/edited leads out of the studio's folder, so it is not used."
    assert list((tmp_path / "elsewhere").iterdir()) == []


def test_a_logo_outside_the_folder_is_neither_served_nor_drawn(studio, tmp_path):
    (tmp_path / "private.png").write_text("private")
    (studio.folder / "rhapsody.toml").write_text('[style]\nlogo = "../private.png"\n')
    export = {"revision": studio.state()["revision"], "shapes": ["1:1"]}
    assert "outside the studio's folder" in studio.refusal("GET", f"{studio.api()}/style/logo")
    assert "outside the studio's folder" in studio.refusal("POST", f"{studio.api()}/export", export)


def test_a_state_folder_that_links_out_is_refused(show, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (show / ".rhapsody-studio").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(RhapsodyError, match="leads out"), serving(show):
        pass


def test_a_second_studio_on_a_folder_is_refused(studio, cli):
    assert "open on" in refused(cli("serve", studio.folder, "--port", 0, "--no-browser"))


def test_a_port_in_use_is_named(studio, cli, tmp_path):
    port = studio.url.rpartition(":")[2]
    assert f"Port {port} is in use" in refused(cli("serve", tmp_path, "--port", port, "--no-browser"))


def test_a_missing_folder_is_named(cli, tmp_path):
    assert "nowhere does not exist" in refused(cli("serve", tmp_path / "nowhere"))


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
def test_the_command_prints_a_link_that_works_and_ends_quietly(show):
    command = [Path(sys.executable).with_name("rhapsody"), "serve", "--port", "0", "--no-browser"]
    with subprocess.Popen(command, cwd=show, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            with httpx2.Client(follow_redirects=True, trust_env=False, timeout=None) as client:
                assert "talk.highlights" in client.get(process.stdout.readline().strip()).text
        finally:
            process.send_signal(signal.SIGTERM)
        assert process.stderr.read() == f"The studio is open on {show}. Ctrl-C stops it.\n"
        assert process.wait() == 0
