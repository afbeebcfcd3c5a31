"""A browser that dies is started again, and is never the reason why a page counts as read."""

import os
import signal
from pathlib import Path

import pytest

from antcrawl import check
from tests.support.browser import require_chromium
from tests.support.findings import broken

pytestmark = pytest.mark.service

PAGE = "<body><script>fetch('/menu').then(() => document.body.innerHTML = '<a href=/gone>a</a>')</script>"


def plant(site, deaths, victim):
    """Gives a program that starts Chromium. The page's first requests kill that browser, or Playwright's driver."""
    program, ids = Path("browser").absolute(), Path("ids").absolute()
    program.write_text(f'#!/bin/sh\necho $$ $PPID > "{ids}"\nexec "{require_chromium()}" "$@"\n')
    program.chmod(0o755)

    def menu(_):
        if len(site.requests("/menu")) <= deaths:
            os.kill(int(ids.read_text().split()[victim == "driver"]), signal.SIGKILL)
        return "menu"

    site["/"], site["/menu"] = PAGE, menu
    return str(program)


@pytest.mark.parametrize("victim", ["browser", "driver"])
def test_page_is_rendered_again(site, victim):
    report = check(site.url, render="always", browser=plant(site, 1, victim), timeout=5)
    assert broken(report, site) == {"/gone"}


def test_browser_that_keeps_dying_stops_the_run_with_the_page_pending(site):
    options = {"render": "always", "browser": plant(site, 3, "browser"), "store": "s.antcrawl"}
    report = check(site.url, **options)
    assert (report.exit_code, report.summary.complete, report.summary.pages) == (2, False, 0)
    assert report.error.startswith("the browser died 3 times")
    assert broken(check(site.url, **options), site) == {"/gone"}
