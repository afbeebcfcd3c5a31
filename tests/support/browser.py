"""Chromium for tests, which carry `pytest.mark.service` and import the fixtures that they use:

    from tests.support.browser import page  # noqa: F401

`page` is a Playwright page with the synchronous API. While it lives, this thread has a running event loop.
"""

import contextlib
import shlex
import shutil

import pytest

NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.*",
]


def _find_chromium():
    return next(filter(None, map(shutil.which, NAMES)), None)


def require_chromium():
    """Return Chromium's path, or skip the test."""
    return _find_chromium() or pytest.skip("Chromium is not on PATH; scripts/test installs it")


def write_lean_chromium(folder):
    """Write a `chromium` whose windows load no pop-ups for their address bar, which are half of a new tab's cost.

    A second --disable-features would replace Playwright's, so this adds to that one.
    """
    if (real := _find_chromium()) and (bash := shutil.which("bash")):
        words = '"${@/#--disable-features=/--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,}"'
        (folder / "chromium").write_text(f"#!{bash}\nexec {shlex.quote(real)} {words}\n")
        (folder / "chromium").chmod(0o755)


@contextlib.contextmanager
def launched_browser():
    """A browser with a new profile, which can reach loopback only. Chromium's shell has no window to pay for."""
    path = shutil.which("chromium-headless-shell") or require_chromium()
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path, args=FLAGS) as browser:
        yield browser


@pytest.fixture
def page():
    """An error that a script of the page does not catch fails the test."""
    errors = []
    with launched_browser() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.on("pageerror", lambda error: errors.append(str(error)))
        yield page
    assert not errors, errors
