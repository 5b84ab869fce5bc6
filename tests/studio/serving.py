"""The real studio on a free port, and small results for it that no model made."""

import time
from contextlib import ExitStack, contextmanager

import httpx2

from rhapsody_dataset import Episode
from rhapsody_dataset.utils.cache import content_hash
from rhapsody_dataset.utils.outputs import OutputFolder
from rhapsody_studio.api.studio.studio import Studio
from rhapsody_studio.clips.selection import Clip, Selection
from rhapsody_studio.rendering.rewriting import rewrite_results
from rhapsody_studio.server.running import running
from rhapsody_studio.show.style import Style
from tests.helpers import words_of

# Only a task that hangs takes this long.
PATIENCE_S = 300
TALK = " ".join(f"word{number}{'.' * (number % 5 == 4)}" for number in range(50))
"""Ten sentences of two seconds each."""


class Served:
    """A running studio. `client` is signed in, and `link` signs a browser in."""

    def __init__(self, folder, **options):
        self.folder, self._options, self._run = folder, options, ExitStack()
        self._port = 0

    def start(self):
        self.studio = Studio(self.folder, **self._options)
        address = self._run.enter_context(running(self.studio, self._port))
        self._port, self.url, self.link, self.token = address.port, address.url, address.link, address.token
        self.one_time_link = address.one_time_link
        headers = {"Authorization": f"Bearer {address.token}"}
        client = httpx2.Client(base_url=address.url, headers=headers, timeout=PATIENCE_S, trust_env=False)
        self.client = self._run.enter_context(client)

    def stop(self):
        self._run.close()

    def restart(self):
        """Start anew on the same port, with another token."""
        self.stop()
        self.start()

    def ask(self, method, path, body=None, **options):
        """Return the JSON of a request that must succeed."""
        response = self.client.request(method, path, json=body, **options)
        assert response.status_code == 200, response.text
        return response.json()

    def key(self):
        """Return that of the newest episode."""
        return self.ask("GET", "/api/episodes")[0]["key"]

    def api(self):
        return f"/api/episodes/{self.key()}"

    def episode_url(self):
        return f"{self.url}/episodes/{self.key()}"

    def state(self):
        return self.ask("GET", f"{self.api()}/edits")

    def edit(self, number, group=None, **changes):
        """Change a clip, counted from 0, as a page does. Return the new state."""
        state = self.state()
        state["edits"]["clips"][number] |= changes
        body = {"revision": state["revision"], "edits": state["edits"], "group": group}
        return self.ask("PUT", f"{self.api()}/edits", body)

    def step(self, direction):
        """Undo or redo, and return the new state."""
        return self.ask("POST", f"{self.api()}/{direction}", {"revision": self.state()["revision"]})

    def refusal(self, method, path, body=None, status=400, **options):
        """Return the line with which a request must fail."""
        response = self.client.request(method, path, json=body, **options)
        assert response.status_code == status, response.text
        return response.json()["error"]

    def ended(self, task):
        """Wait for a task, and return its last state."""
        path = f"/api/tasks/{task['id']}"
        return until(lambda: (state := self.ask("GET", path))["status"] not in ("waiting", "running") and state)

    def finish(self, task):
        """Wait for a task that must succeed, and return its last state."""
        state = self.ended(task)
        assert state["status"] == "done", state
        return state


def write_talk(source, results, spans=((2, 6), (10, 14)), talk=TALK, start=0.0, words=None):
    """Write results as `highlights` would, with a clip for each span, for a recording or for an SRT file."""
    words, digest = tuple(words or words_of(talk, start)), content_hash(source)
    media = None if source.suffix == ".srt" else source
    episode = Episode(source.stem, words[-1].end, words, str(source), media=media, word_timed=True, language="en")
    clips = [
        Clip(
            float(first), float(last), 0.5, f"From {first}", tuple(word for word in words if first <= word.start < last)
        )
        for first, last in spans
    ]
    hashes = {"media_hash": digest} if media else {"transcript_hash": digest}
    with OutputFolder(results) as folder:
        folder.claim("highlights")
        rewrite_results(Selection(episode, [0.5] * 100, clips, source, **hashes), folder, Style(), [], [])
    return results


def until(check):
    """Return the first true value that `check` gives."""
    deadline = time.monotonic() + PATIENCE_S
    while not (value := check()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return value


@contextmanager
def serving(folder, **options):
    served = Served(folder, **options)
    try:
        served.start()
        yield served
    finally:
        served.stop()
