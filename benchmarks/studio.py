"""How long a three-hour episode takes to open, seek, search and edit, in the real studio and Chromium.

    python benchmarks/studio.py [--hours 3] [--runs 5]

The episode is the example's sound over and over, as an MP3, under its script at 170 words a minute. No model is run.
Each run starts a new server and a new browser profile, so its first opening has nothing in memory. The offline
report shares the page, so only its opening is timed.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import psutil
from playwright.sync_api import Page, sync_playwright

from rhapsody_dataset import Episode, Word
from rhapsody_dataset.ffmpeg import run_ffmpeg
from rhapsody_dataset.utils.cache import content_hash
from rhapsody_dataset.utils.outputs import OutputFolder
from rhapsody_studio.clips.selection import Clip, Selection
from rhapsody_studio.rendering.results import write_results
from rhapsody_studio.show.style import Style

_EXAMPLES = Path(__file__).parents[1] / "examples"
_WORD_S = 60 / 170
_CLIP_WORDS = 140

# Milliseconds from the start of the navigation until clips and transcript are drawn, and the recording can play.
_OPENED = """() => new Promise((resolve) => {
    const check = () => {
        const isReady = document.querySelector("#clips li") && document.querySelector("#transcript p")
            && document.querySelector("#recording").readyState >= HTMLMediaElement.HAVE_CURRENT_DATA;
        requestAnimationFrame(isReady ? () => resolve(performance.now()) : check);
    };
    check();
})"""
# From a press on the curve until the recording is there, and the page has been drawn again.
_WATCH_SEEK = """() => {
    window.sought = new Promise((resolve) => addEventListener("pointerdown", ({timeStamp}) => {
        const done = () => requestAnimationFrame(() => resolve(performance.now() - timeStamp));
        document.querySelector("#recording").addEventListener("seeked", done, {once: true});
    }, {once: true, capture: true}));
}"""
# From each of these until the frame after it has been drawn.
_ACTIONS = {
    "Searching the transcript": """const field = document.querySelector("#search");
        field.value = "the fridge"; field.dispatchEvent(new Event("input"))""",
    "Moving a clip's end": """document.querySelector("[data-nudge=end][value='1']").click()""",
}
_TIMED = """async () => {{
    const start = performance.now();
    {};
    await new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));
    return performance.now() - start;
}}"""
# The first is the one that .ci/run installs.
_CHROMIUMS = ("chromium-headless-shell", "chromium", "google-chrome")


def write_episode(folder: Path, hours: float) -> Path:
    """Write a long recording with its results, and return the report."""
    seconds, media = hours * 3600, folder / "long.mp3"
    run_ffmpeg("-i", str(_EXAMPLES / "episode.opus"), "-b:a", "128k", "short.mp3", task="Encoding", cwd=folder)
    looping = ["-stream_loop", "-1", "-i", "short.mp3", "-t", str(seconds), "-c", "copy", media.name]
    run_ffmpeg(*looping, task="Looping", cwd=folder)
    (folder / "short.mp3").unlink()
    lines = [line.split() for line in (_EXAMPLES / "episode.script.txt").read_text(encoding="utf-8").splitlines()]
    script = [(text, line[0].strip(":")) for line in lines for text in line[1:]]
    words = tuple(
        Word(text, round(at * _WORD_S, 3), round((at + 1) * _WORD_S, 3), speaker, 0.9)
        for at, (text, speaker) in enumerate(islice(cycle(script), int(seconds / _WORD_S)))
    )
    passages = [words[first : first + _CLIP_WORDS] for first in range(0, len(words), len(words) // 5)][:5]
    clips = [Clip(own[0].start, own[-1].end, 0.5, f"Clip at {own[0].start:.0f}", own) for own in passages]
    episode = Episode("long", seconds, words, str(media), media=media, word_timed=True)
    with OutputFolder(folder / "long.highlights") as results:
        results.claim("highlights")
        selection = Selection(episode, [at % 7 / 7 for at in range(100)], clips, media, content_hash(media))
        return write_results(selection, results, Style())


@contextmanager
def studio_on(folder: Path) -> Iterator[tuple[str, psutil.Process]]:
    """Run `rhapsody serve`, and give its link and its process."""
    command = [str(Path(sys.executable).with_name("rhapsody")), "serve", str(folder), "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            assert process.stdout
            yield process.stdout.readline().strip(), psutil.Process(process.pid)
        finally:
            process.terminate()


def measure(page: Page, link: str, server: psutil.Process, report: Path) -> Iterator[tuple[str, float]]:
    """Yield what was measured, with its seconds."""
    page.goto(link)
    page.wait_for_load_state("networkidle")
    cpu_before = server.cpu_times().user
    page.locator("#episodes a").click()
    page.wait_for_url("**/episodes/*")
    yield "First opening", page.evaluate(_OPENED) / 1000
    yield "The server's CPU time for it", server.cpu_times().user - cpu_before
    page.reload()
    yield "Opening again", page.evaluate(_OPENED) / 1000
    curve = page.locator("#curve")
    box = curve.bounding_box()
    assert box
    for share in (0.97, 0.11, 0.55):
        page.evaluate(_WATCH_SEEK)
        curve.click(position={"x": share * box["width"], "y": 4})
        yield "Seeking", page.evaluate("sought") / 1000
    began = time.perf_counter()
    with page.expect_response(lambda response: response.request.method == "PUT"):
        page.locator("#posted").click()
    yield "Saving a tick of Posted", time.perf_counter() - began
    for name, action in _ACTIONS.items():
        yield name, page.evaluate(_TIMED.format(action)) / 1000
    page.locator("#status[data-state=Saved]").wait_for()
    page.goto(report.as_uri())
    yield "Opening the offline report", page.evaluate(_OPENED) / 1000


def main() -> None:
    """Print a table of medians and worst cases."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, default=3)
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    program = next(filter(None, map(shutil.which, _CHROMIUMS)), None)
    if program is None:
        parser.error(f"{_CHROMIUMS[0]} is not installed")
    seconds = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        report = write_episode(Path(scratch), arguments.hours)
        browser = playwright.chromium.launch(executable_path=program)
        for _ in range(arguments.runs):
            with studio_on(Path(scratch)) as (link, server), browser.new_page() as page:
                for name, value in measure(page, link, server, report):
                    seconds[name].append(value)
    print("| | Median | Worst |\n| --- | --- | --- |")
    for name, values in seconds.items():
        print(f"| {name} | {median(values):.2f} s | {max(values):.2f} s |")


if __name__ == "__main__":
    main()
