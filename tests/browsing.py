"""Driving a real browser: Chromium, or with RHAPSODY_BROWSER=firefox the installed Firefox."""

import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

IS_FIREFOX = os.environ.get("RHAPSODY_BROWSER") == "firefox"
DESKTOP, PHONE = {"width": 1440, "height": 900}, {"width": 360, "height": 740}
# The shell opens a page in a fraction of the whole browser's time.
_CHROMIUMS = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]

chromium_only = pytest.mark.skipif(IS_FIREFOX, reason="Playwright cannot emulate this in a stock Firefox")

# Nothing waits this long but a test that fails, or a busy machine.
expect.set_options(timeout=30_000)


def launch(playwright):
    """Start the browser. A stock Firefox is driven over WebDriver BiDi: see docs/report.md."""
    names = ["firefox", "firefox-esr"] if IS_FIREFOX else _CHROMIUMS
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not installed")
    if IS_FIREFOX:
        return playwright.firefox.launch(channel="moz-firefox", executable_path=program)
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
