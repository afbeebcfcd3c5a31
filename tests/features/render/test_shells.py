"""What happens around --render without a browser."""

import sys

import pytest

from antcrawl import UsageError, check
from antcrawl.extract.html.wording import is_empty_shell
from tests.support.cli import run_cli
from tests.support.findings import outcome
from tests.support.replies import anchors

SHELL = "<noscript>Turn on <a href=/js>JavaScript</a></noscript><div id=root></div><script>start()</script>"


@pytest.mark.parametrize(
    ("page", "is_shell"),
    [
        (SHELL, True),
        ("<a href=#main>Skip</a><app-root>Loading…</app-root><script src=a.js></script>", True),
        ("<main></main><script src=a.js></script>", True),
        ("<div id=app><a href=/a>A</a></div><script src=a.js></script>", False),
        ("<p>Short.</p><script src=a.js></script>", False),
        (f"<article>{'Words. ' * 99}</article><div id=app></div><script src=a.js></script>", False),
    ],
)
def test_what_is_a_shell(page, is_shell):
    assert is_empty_shell(page.encode(), None) is is_shell


def test_shells_earn_one_hint_and_their_fragments_no_alarm(site):
    site["/"], site["/a"], site["/b"], site["/js"] = anchors("/a#part", "/b"), SHELL, SHELL, "here"
    report = check(site.url)
    assert ["--render" in note for note in report.notes] == [True]
    assert outcome(report, "/a#part") == ("unverified", "script-fragment")


def test_missing_extra_is_named(site, monkeypatch):
    monkeypatch.setitem(sys.modules, "playwright", None)
    with pytest.raises(UsageError, match="the browser extra"):
        check(site.url, render=True)
    assert site.log == []


def test_missing_browser_is_named(site, tmp_path):
    site["/"] = SHELL
    nothing = {"PATH": str(tmp_path), "PLAYWRIGHT_BROWSERS_PATH": str(tmp_path)}
    run_cli("check", "--render", site.url, env=nothing).assert_refused("needs Chromium")
    run_cli("check", "--render", "--browser", "nowhere", site.url).assert_refused("nowhere is not a program")
    run_cli("check", "--render", "--browser", "false", site.url).assert_refused("does not start as a browser")
