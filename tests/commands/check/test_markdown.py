"""Markdown files as GitHub shows them."""

import pytest

from antcrawl import check
from antcrawl.extract.dialect import github_slug as slug
from tests.support.folders import write_files


@pytest.fixture
def faults(tmp_path, monkeypatch):
    """Checks targets in a repository of these files, and gives (file, line, column, link) for each fault."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".git").mkdir()

    def run(files, *targets, **options):
        write_files(tmp_path, files)
        report = check(list(targets) or ".", no_external=True, **options)
        assert report.error is None
        links = report.links if options.get("all") else report.broken + report.unverified
        return sorted((s.page, s.line, s.column, s.raw) for link in links for s in link.sources)

    return run


def raws(found):
    return {raw for *_, raw in found}


DOCUMENT = """\
---
title: "[no](front)"
---
# Title [a](one)

Some text and
more, `[no](code)` then [b *c*](two "title") ![é](three.png)

> - nested [![badge](four.svg)](five)
>   [again](<six six>)

| x | y |
|---|---|
| [t](seven) | [t](seven) |

```md
[no](fenced)
```

    [no](indented)

<p align="center">
  <img src="eight.png"> <!-- <a href="comment"> -->
</p>

Inline <a
href="nine">x</a>, [label][Ref], a[1][2], \\[no](escaped) and a note[^1].

[ref]: ten
[unused]: never
[^1]: Word
"""
PLACES = [
    *[(4, 9, "one"), (7, 25, "two"), (7, 46, "three.png"), (9, 12, "five"), (9, 13, "four.svg"), (10, 5, "six six")],
    *[(14, 3, "seven"), (14, 16, "seven"), (23, 3, "eight.png"), (26, 8, "nine"), (27, 20, "ten"), (29, 1, "ten")],
]


@pytest.mark.parametrize(
    "saved",
    [DOCUMENT.encode(), DOCUMENT.replace("\n", "\r\n").encode("utf-8-sig"), DOCUMENT.encode("utf-16")],
    ids=["plain", "BOM and CRLF", "UTF-16"],
)
def test_links_and_their_places(faults, saved):
    assert faults({"a.md": saved}, "a.md") == [("a.md", *place) for place in PLACES]


def test_bare_urls(faults):
    text = "See https://a.test/x_y_(z). (http://b.test/p?q=1), **www.c.test/d**, <https://e.test> `http://no.test`\n"
    text += "[http://no.test/text](http://f.test)"
    expected = {"https://a.test/x_y_(z)", "http://b.test/p?q=1", "http://www.c.test/d", "https://e.test"}
    assert raws(faults({"a.md": text}, all=True)) == expected | {"http://f.test"}


@pytest.mark.parametrize(
    ("heading", "anchor"),
    [
        ("What's new in 2.0?", "whats-new-in-20"),
        ("C++ & Rust -- a_b", "c--rust----a_b"),
        ("Über 蟻 हिन्दी", "über-蟻-हिन्दी"),
        ("🐜 Ants", "-ants"),
    ],
)
def test_slug(heading, anchor):
    assert slug(heading) == anchor


def test_anchors(faults):
    page = (
        "# Use `x.y()` *now*\nTwice\n--\n## Twice\n## Twice 1\n<h2>Raw Über</h2>\n\n<a name='Own'></a>\n\n    # Code\n"
    )
    good = ["use-xy-now", "twice", "twice-1", "twice-1-1", "TWICE", "raw-über", "Own", "user-content-twice", "top"]
    links = " ".join(f"[x](b.md#{name})" for name in [*good, "twice-2", "code"])
    found = faults({"a.md": f"# Here\n{links} [x](#here) [x](#there)", "b.md": page}, "a.md")
    assert raws(found) == {"b.md#twice-2", "b.md#code", "#there"}


def test_links_within_a_repository(faults):
    good = ["../README.md#usage", "/README.md", "../src", "../src/", "/src/ant.py#L1-L2", "..#usage", "/#readme", "./"]
    good += ["../README.md?plain=1#L1", "../../../issues", "my%20notes.md", "../src/ant.py?raw=true"]
    bad = ["../readme.md", "../README", "/docs/gone/", "../#gone", "../README.md#L1", "../src/bee.py#L1"]
    files = {"README.md": "# Usage\n[x](unread)", "src/ant.py": "\n\n", "docs/my notes.md": ""}
    found = faults(files | {"docs/a.md": "\n".join(f"[x]({link})" for link in good + bad)}, "docs")
    assert raws(found) == set(bad)
    assert {page for page, *_ in found} == {"docs/a.md"}


def test_gitignore(faults):
    names = ["a.md", "build/b.md", "docs/c.md", "docs/c.tmp.md", "docs/keep.tmp.md", "docs/own/d.md", ".github/e.md"]
    files = dict.fromkeys(names, "[x](gone)")
    files |= {".gitignore": "\ufeffbuild/\r\n*.tmp.md\r\n!\r\n", "docs/.gitignore": "/own\n!keep.tmp.md"}

    def pages(*targets):
        return {page for page, *_ in faults(files, *targets)}

    assert pages() == {"a.md", "docs/c.md", "docs/keep.tmp.md", ".github/e.md"}
    assert pages("docs") == {"docs/c.md", "docs/keep.tmp.md"}
    assert pages("build", "docs/c.tmp.md") == {"build/b.md", "docs/c.tmp.md"}


def test_a_built_site_within_a_repository_keeps_its_own_root(faults):
    files = {
        "README.md": "[x](site/index.html) [x](/site/a.css)",
        "site/index.html": '<link href="/a.css"><a href="/README.md">x</a>',
        "site/a.css": "",
        "site/notes.md": "[x](../README.md)",
    }
    assert [(page, raw) for page, _, _, raw in faults(files)] == [("site/index.html", "/README.md")]


def test_ignoring(faults):
    text = """\
[x](one)

<!-- antcrawl-ignore: not built yet -->
- [x](no)
- [x](no)

[x](no) <img src="no"> <!-- antcrawl-ignore -->
[x](two) <!-- antcrawl-ignore --> [x](no) [x](three)

<!-- antcrawl-ignore-start -->
## Kept [x](no)
<!-- antcrawl-ignore-end -->

<div data-antcrawl-ignore>

[x](no)

</div>

`<!-- antcrawl-ignore-file -->` [x](four) [x](#kept-x) [x][later]

<!-- antcrawl-ignore -->
[x][hidden]

<!-- antcrawl-ignore -->
[later]: no

[hidden]: no
"""
    files = {"a.md": text, "b.md": "[x](no)\n\n<!-- antcrawl-ignore-file -->"}
    assert raws(faults(files)) == {"one", "two", "three", "four"}
