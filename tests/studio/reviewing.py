"""A small made-up episode with its results, which needs no model, and what a user does on its page."""

import re
from dataclasses import replace

from playwright.sync_api import expect

from rhapsody_dataset import Chapter, Episode
from rhapsody_dataset.utils.cache import content_hash
from rhapsody_dataset.utils.outputs import OutputFolder
from rhapsody_studio.clips.selection import Clip, Selection, Span
from rhapsody_studio.rendering.results import write_results
from rhapsody_studio.show.style import Style
from rhapsody_studio.text.skipped import Skipped
from tests.helpers import tone, words_of

# Each line starts at four times its index, in seconds, and a word takes 0.4 s.
LINES = [
    ("Speaker 1", "Welcome to a show about bread."),
    ("Speaker 1", "Why does a loaf go stale so fast?"),
    ("Speaker 2", "In the oven, starch swells and softens."),
    ("Speaker 2", "Later it um packs itself into crystals."),
    ("Speaker 1", "Our sponsor sells a splendid tin."),
    ("Speaker 1", "Is the fridge any help there?"),
    ("Speaker 2", "Ask Anna Kowalsky, who tested forty loaves."),
    ("Speaker 2", "The freezer wins every single time."),
    ("Speaker 1", "What about a very old starter?"),
    ("Speaker 2", "Kowalsky says that age hardly matters."),
    ("Speaker 2", "Feed it well and keep it warm."),
    ("Speaker 1", "Thanks for listening, and goodbye."),
]
DURATION_S = 48.0
DOUBTED = ("Kowalsky,", "starter?")


def made_up_selection(media, title="Bread"):
    words = tuple(
        word._replace(confidence=0.05) if word.text in DOUBTED else word
        for at, (speaker, line) in enumerate(LINES)
        for word in words_of(line, start=4.0 * at, speaker=speaker)
    )

    def clip(first_line, last_line, score, title, post=""):
        own = tuple(filter(Span(4.0 * first_line, 4.0 * (last_line + 1)).holds, words))
        return Clip(own[0].start, own[-1].end, score, title, own, post=post)

    return Selection(
        Episode(media.stem, DURATION_S, words, str(media), title, media=media, word_timed=True),
        scores=[at / 99 for at in range(100)],
        clips=[clip(1, 3, 0.8, "Stale bread", "It is not drying out."), clip(5, 7, 0.5, "The fridge")],
        source=media,
        media_hash=content_hash(media),
        names=[media.stem],
        summary="Why bread goes stale.",
        takeaways=[Chapter(28.0, "Freeze it")],
        chapters=[Chapter(0.0, "Loaf and fridge"), Chapter(32.0, "Starters")],
        skipped=[Skipped(16.0, 18.4, "advert")],
        runners_up=[clip(8, 10, 0.2, "Old starters")],
    )


def without_audio(selection):
    return replace(selection, episode=replace(selection.episode, media=None), media_hash=None)


def write_analysis(selection, folder, shapes=()):
    """Write a selection's results as `highlights` does, and return the report."""
    with OutputFolder(folder) as out:
        out.claim("highlights")
        return write_results(selection, out, Style(), shapes)


def write_show(folder):
    """Write the episode as bread.wav, with its results in bread.highlights, and return the folder."""
    folder.mkdir(exist_ok=True)
    write_analysis(made_up_selection(tone(folder / "bread.wav", DURATION_S, rate=8000)), folder / "bread.highlights")
    return folder


def word(page, text, nth=0):
    return page.locator("#transcript p span").filter(has_text=re.compile(f"^{re.escape(text)} $")).nth(nth)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def title_field(page):
    return page.get_by_role("textbox", name="Title", exact=True)


def choose(page, first, last=None):
    """Select from one word to another, by a click and a click with Shift."""
    word(page, first).click()
    if last:
        word(page, last).click(modifiers=["Shift"])


def correct(page, old, new):
    word(page, old).click()
    page.keyboard.press("Enter")
    page.get_by_label("Correction").fill(new)
    page.keyboard.press("Enter")


def marked(page, mark):
    """Return the words of the transcript that have a class, such as "struck"."""
    return "".join(page.locator(f"#transcript .{mark}").all_text_contents()).strip()


def expect_titles(page, titles, listed="clips"):
    expect(page.locator(f"#{listed} .card-title")).to_have_text(titles)
