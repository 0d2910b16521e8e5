"""Chromium for the report's tests and benchmark."""

import shutil
from contextlib import contextmanager

CHROMIUM = shutil.which("chromium")
_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def open_browser():
    """Yield a browser context with a window of 1,280 pixels."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=_FLAGS)
        permissions = ["clipboard-read", "clipboard-write"]
        context = browser.new_context(viewport={"width": 1280, "height": 900}, permissions=permissions)
        context.set_default_timeout(120_000)  # for busy CI machines
        yield context


def wait_for_layout(page):
    page.wait_for_selector("#network[aria-busy=false]")
