"""Driving a real browser: Chromium, or with RHAPSODY_BROWSER=firefox the installed Firefox."""

import os
import shutil
import tempfile
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect

IS_FIREFOX = os.environ.get("RHAPSODY_BROWSER") == "firefox"
DESKTOP, PHONE = {"width": 1440, "height": 900}, {"width": 360, "height": 740}
# The shell opens a page in a fraction of the whole browser's time.
_CHROMIUMS = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
_DOWNLOADS = tempfile.TemporaryDirectory(prefix="rhapsody-downloads-")
_PATIENCE_S = 60

chromium_only = pytest.mark.skipif(IS_FIREFOX, reason="Playwright cannot emulate this in a stock Firefox")
plays_sound = pytest.mark.skipif(
    IS_FIREFOX and "PULSE_SERVER" not in os.environ, reason="Firefox needs a sound server, which PULSE_SERVER names"
)

# Nothing waits this long but a test that fails, or a busy machine.
expect.set_options(timeout=1000 * _PATIENCE_S)


def launch(playwright):
    """Start the browser. A stock Firefox is driven over WebDriver BiDi: see docs/report.md."""
    names = ["firefox", "firefox-esr"] if IS_FIREFOX else _CHROMIUMS
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not installed")
    if IS_FIREFOX:
        # Playwright waits for ever for a page that Back takes from the cache. It turns that off in Chromium too.
        settings = {"browser.sessionhistory.max_total_viewers": 0}
        return playwright.firefox.launch(
            channel="moz-firefox", executable_path=program, firefox_user_prefs=settings, downloads_path=_DOWNLOADS.name
        )
    return playwright.chromium.launch(executable_path=program)


class Visitor:
    """Opens pages, and collects what goes wrong in them."""

    def __init__(self, browser):
        self.faults = []
        self._browser, self._contexts = browser, []

    def __call__(self, address, *, beside=None, **options):
        """Open a file or a URL in a fresh profile with Playwright's `options`, or in a new tab `beside` a page."""
        if beside is None:
            self._contexts.append(self._browser.new_context(**{"viewport": DESKTOP, **options}))
        page = (beside.context if beside else self._contexts[-1]).new_page()
        page.on("pageerror", lambda error: self.faults.append(f"{error}\n{error.stack}"))
        page.on("console", self._note)
        page.goto(address.as_uri() if isinstance(address, Path) else address)
        return page

    def _note(self, message):
        # A refused request is logged too, and is the page's to deal with.
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            self.faults.append(message.text)

    def close(self):
        for context in self._contexts:
            context.close()


def copied(page, button):
    """Press a Copy button, and return what it put on the clipboard."""
    if not IS_FIREFOX:
        page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    button.click()
    expect(button).to_have_text("Copied")
    return page.evaluate("navigator.clipboard.readText()")


def downloaded(page, button, folder):
    """Press a button, and return the file that the browser downloads, which is put in `folder`."""
    folder.mkdir(exist_ok=True)
    if not IS_FIREFOX:
        with page.expect_download() as download:
            button.click()
        download.value.save_as(folder / download.value.suggested_filename)
        return folder / download.value.suggested_filename
    # Firefox does not report a download that a script starts. It writes a .part file, and then renames that.
    button.click()
    deadline = time.monotonic() + _PATIENCE_S
    while len(files := list(Path(_DOWNLOADS.name).iterdir())) != 1 or not _is_whole(files[0]):
        assert time.monotonic() < deadline, files
        page.wait_for_timeout(100)
    return Path(shutil.move(files[0], folder))


def _is_whole(download):
    return download.suffix != ".part" and download.stat().st_size > 0
