"""No pattern in a checkout's configs makes a check hang."""

import json

import pytest

from antcrawl import UsageError
from antcrawl.sources.generators.scripts import glob_pattern
from antcrawl.support import config_patterns
from antcrawl.support.config_patterns import config_pattern
from tests.support.repositories import check_files
from tests.support.small_sites import HUGO, MKDOCS

NAME, SLOW = "a" * 60, "(a|aa)+[bc]"
LINK = f"[x](/{NAME})"
ROUTES = json.dumps({"routes": [{"src": f"/{SLOW}", "dest": "/nest", "status": 301}]})
REDIRECTS = [{"source": f"/:x({SLOW})", "destination": "/nest"}]
SITES = {
    "routes": MKDOCS | {"vercel.json": ROUTES, "docs/a.md": LINK},
    "built": {"vercel.json": ROUTES, "index.html": f'<a href="/{NAME}">x</a>'},
    "groups": MKDOCS | {"vercel.json": json.dumps({"redirects": REDIRECTS}), "docs/a.md": LINK},
    "mintlify": {"docs.json": json.dumps({"navigation": {}, "redirects": REDIRECTS}), "a.mdx": LINK},
    "hugo": HUGO | {"hugo.toml": f"baseURL = '/'\nignoreFiles = ['{SLOW}']", f"content/{NAME}.md": "[x](/b/)"},
    "docsify": {"index.html": f"<script>$docsify = {{alias: {{'/{SLOW}': '/'}}}}</script>", "README.md": LINK},
}


@pytest.mark.parametrize("name", SITES)
def test_a_slow_pattern_is_refused(name, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(config_patterns, "MAX_PATTERN_SECONDS", 0.02)
    with pytest.raises(UsageError, match="takes too long to match"):
        check_files(SITES[name])


def test_huge_repeats_are_refused():
    with pytest.raises(UsageError, match="takes too long to match"):
        config_pattern("((a{999}){999}){999}").search("a")


def test_a_glob_with_many_stars_is_answered():
    assert not glob_pattern(["*a" * 20 + "{b,c}"]).fullmatch(NAME + "x")
