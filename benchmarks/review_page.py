"""Time the studio's review page and the report on a made-up episode of three hours and 30,000 words."""

import statistics
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests import browsing
from tests.helpers import chatter, tone, words_of
from tests.studio import reviewing
from tests.studio.serving import serving

WORDS, HOURS, RUNS = 30_000, 3, 5
# Each resolves to milliseconds, once the frame after the change has been drawn.
_DRAWN = "await new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
_OPENED = f"async () => {{ {_DRAWN}; return performance.now() }}"
_ACTIONS = {
    "seek": """document.querySelector("#curve").dispatchEvent(new KeyboardEvent("keydown", {key: "End"}));
        await new Promise((done) => recording.addEventListener("seeked", done))""",
    "search": """const field = document.querySelector("#search");
        field.value = "wooden shed"; field.dispatchEvent(new Event("input"))""",
    "edit": """document.querySelector("[data-nudge=end][value='1']").click()""",
}


def write_episode(folder: Path) -> Path:
    """Write the recording and its results, and return the report."""
    duration = HOURS * 3600
    short = reviewing.made_up_selection(tone(folder / "long.wav", duration, rate=8000))
    text = " ".join(chatter(WORDS // 8).split()[: WORDS - len(short.episode.words)])
    rest = words_of(text, reviewing.DURATION_S, (duration - reviewing.DURATION_S) / WORDS)
    voiced = (word._replace(speaker=f"Speaker {at // 90 % 2 + 1}") for at, word in enumerate(rest))
    episode = replace(short.episode, duration=duration, words=(*short.episode.words, *voiced))
    return reviewing.write_analysis(replace(short, episode=episode), folder / "long.highlights")


def measure(page: Page) -> dict[str, float]:
    """Return the milliseconds that a page took to open, from the request on, and then takes for each action."""
    times = {"open": page.evaluate(_OPENED)}
    for name, action in _ACTIONS.items():
        timed = f"const start = performance.now(); {action}; {_DRAWN}; return performance.now() - start"
        times[name] = page.evaluate(f"async () => {{ {timed} }}")
    return times


def main() -> None:
    """Print the first run's times and the medians, for the report and for the studio."""
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        report, visit = write_episode(Path(name)), browsing.Visitor(browsing.launch(playwright))
        with serving(Path(name)) as studio:
            for kind, address in {"report": report, "studio": f"{studio.episode_url()}?token={studio.token}"}.items():
                runs = []
                for _ in range(RUNS):
                    page = visit(address)
                    runs.append(measure(page))
                    page.close()
                for action, first in runs[0].items():
                    median = statistics.median(run[action] for run in runs)
                    print(f"{kind} {action}: first {first:.0f} ms, median {median:.0f} ms")


if __name__ == "__main__":
    main()
