"""The compiled scanner against the tree, which is the reference."""

import itertools
import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

import antcrawl
from antcrawl.extract.extractor import Resource
from antcrawl.extract.html.tree import read_by_tree
from tests.support.cli import run_cli
from tests.support.conformance import conformance_path
from tests.support.markup import random_resource

pytest.importorskip("antcrawl.extract.html.scanner.core", reason="the scanner was not compiled")
from tests.support.scanning import compare

URL = "http://site.test/a/b.html"
ORDINARY = {
    "missing end tags": "<ul><li><a href=a>A</a><li><p>B<p><a href=b>B</a></ul><dl><dt id=t>T<dd>D</dl></p>",
    "a table": "<table><col><tr><td><font>A<td id=c><a href=a>A</a><tr><th>B</table>",
    "icons": '<a href=a><svg><title>Home</title><style>a{}</style><path d="M0"/><use xlink:href="s.svg#i"/></svg></a>',
    "a tracking pixel": "<html id=h><head><noscript><img src=p.gif></noscript></head><body class=c><a href=a>A</a>",
    "a card": "<div><a href=a><div><h2>Title</h2><p>Text</div></a></div>",
    "a form": "<form><select><optgroup><option id=o>A<option>B</select><input type=password></form>",
    "Windows lines": "\ufeff<title>É\r\n&eacute;</title>\r\n é <a href='é?a&copy=1'>&nbsp;é\r\né</a>",
    "old ASCII": "<meta charset=iso-8859-1><a href='?q=&eacute;' rel=nofollow><img alt=A></a>",
    "two spellings": "<a href=b.html#x>A</a><a href=#y>B</a><a href=../a/b.html#x>C</a><a href=b.html#z>D</a>",
    "an invalid link after others": "<a href=a#x rel=nofollow>A</a><a href=b>B</a><a href=a#y>C</a><a href=http://[>D</a>",
    "hidden referrers": "<meta name=referrer content=same-origin><a href=a rel='me noreferrer'>A</a><a href=b>B</a>"
    + "<a href=c referrerPolicy=no-referrer>C</a><a href=d referrerpolicy>D</a><img src=e referrerpolicy=same-origin>",
    "a link that is opened again": "<p><a href=a>A<p>B</a>",
    "an id that is copied": "<p><b id=b>A</p>B",
    "anchors that close themselves": "<h3><a name='a'/>A</h3><p>B<table><tr><td><a href=b>B</a></table><a name='c'/>",
    "a link that is split": "<a href=a name=n id=i>A<div id=d><img alt=B><span><p><img alt=C><a href=d>D</a></div></a>",
    "a link round code": "<p><a href=a>A</p><pre>\r\n</pre><pre>\n\nB</pre>C<pre>\nD",
    "four of one element": "<b><b><b><p><a href=a>A</p><b>B<p>C",
    "a link in another": "<a href=a><i>A<a href=b>B</a></i></a>",
    "misnested formatting": "<a href=a><b>A</a> <i><small>B</i></small><font><p>C</font><a href=c>C</a>",
    "a table in an old paragraph": "<p><a href=a>A<table><tr><td>B</table>C</p>",
    "a table after a paragraph": '<!DOCTYPE html PUBLIC "-//W3C//DTD HTML 4.01//EN"><p><a href=a>A<table></table>C',
    "misnested forms": "<table><form id=a><tr><td><form id=b></table></form><form id=c><div></form><a href=a>A</a>",
    "a cell that is dropped": "<td id=c><a href=a>A</td>B",
    "a template": "<a href=a>A<template id=t><template></template><a href=b>B</a></template>C",
    "a body that has begun": "<html id=h><img id=i src=i.png><body id=b><body id=c>",
    "frames": "<frameset><frame src=a><noframes><a href=b></noframes><a href=c></frameset><frame src=d>",
    "a script that writes one": "<script><!-- <script></script><a href=a> --></script><a href=b>B</a>",
    "odd links": "<base href=/c/><a href='a b'>A</a><a href='http://['>B</a><a href=../../../d#e>C</a>",
}
CHANGED_BY_THE_TREE = {
    "formatting that is split": "<b id=b>A<p>B</b>",
    "a link moved out of a table": "<table><tr><td><a href=a>A</a></td><a href=b>B</a></table>",
    "a shadow root": "<template shadowrootmode=open><a href=a>A</a></template>",
    "a merged body": "<body><body background=a.png>",
    "an ignored link": "<!-- antcrawl-ignore --><a href=a>A</a>",
}
LONG = 50_000


@pytest.mark.parametrize("kind", ["password", "PASSWORD", "pass&#119;ord"])
def test_a_page_that_is_not_read_for_links_keeps_its_facts(kind):
    head = "<BASE href=/c/><Link rel=canonical href=d><META name=robots content=noindex><SCRIPT></SCRIPT>"
    assert compare(Resource(URL, f"{head}<img src=i><INPUT name=p\ntype={kind}>".encode(), needs_links=False)) is None


@pytest.mark.parametrize("name", ORDINARY)
def test_an_ordinary_page_is_scanned(name):
    assert compare(Resource(URL, ORDINARY[name].encode())) is None


@pytest.mark.parametrize(
    ("encoding", "meta", "header"),
    [("cp1251", "windows-1251", None), ("koi8-r", "gbk", "koi8-r"), ("euc-jp", "", None), ("utf-16", "gbk", "gbk")],
)
def test_a_page_in_another_encoding_is_scanned(encoding, meta, header):
    page = f"<meta charset={meta}>" * bool(meta) + "<p>Муравьи живут в лесу <a href='?q=лес' id=лес>Лес</a>"
    assert compare(Resource(URL, page.encode(encoding), header)) is None


@pytest.mark.parametrize(
    ("page", "h1"),
    [
        ("<h1></h1><img src=a>", None),
        ("<h1 title=' '> &nbsp;<a href=a><br></a></h1><h2>A</h2>", None),
        ("<p role=heading aria-level=1></p>", None),
        ("<h1> </h1><h1>A</h1><h1>B</h1>", "A"),
        ("<h1><a href=a><img src=a alt=A></a></h1><h1>B</h1>", ""),
        ("<h1><svg/></h1>", ""),
        ("<h1 aria-label=A></h1>", ""),
        ("<h1><a href=a title=A></a></h1>", ""),
        ("<h1><site-name></site-name></h1>", ""),
    ],
)
def test_the_main_heading_is_the_first_that_holds_anything(page, h1):
    resource = Resource(URL, page.encode(), needs_facts=True)
    assert compare(resource) is None
    assert read_by_tree(resource).facts.h1 == h1


@pytest.mark.parametrize("name", CHANGED_BY_THE_TREE)
def test_a_page_that_tree_construction_changes_is_handed_over(name):
    assert compare(Resource(URL, CHANGED_BY_THE_TREE[name].encode())) is not None


@pytest.mark.parametrize(
    ("value", "said"), [("0", "compiled"), ("1", "not in use, because ANTCRAWL_NO_EXTENSIONS is set")]
)
def test_the_version_says_whether_it_is_in_use(monkeypatch, value, said):
    monkeypatch.setenv("ANTCRAWL_NO_EXTENSIONS", value)
    assert run_cli("--version").out.endswith(f"\nHTML scanner: {said}\n")


def test_it_is_not_used_once_its_source_has_changed(tmp_path):
    copy = shutil.copytree(Path(antcrawl.__file__).parent, tmp_path / "antcrawl")
    scanner = copy / "extract/html/scanner"
    (tmp_path / "page.html").write_text("<a href=missing.html>A</a>")

    def run(*arguments):
        environment = os.environ | {"PYTHONPATH": str(tmp_path), "ANTCRAWL_NO_EXTENSIONS": "0"}
        command = [sys.executable, "-m", "antcrawl", *arguments]
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False)

    with (scanner / "nesting.pxi").open("a") as source:
        source.write("# edited\n")
    assert "its source has changed since it was compiled" in run("--version").stdout
    checked = run("check", "--no-external", "page.html")
    assert checked.returncode == 1
    assert "missing.html" in checked.stdout

    for source in [*scanner.glob("*.pyx"), *scanner.glob("*.pxi")]:  # as some packagers do
        source.unlink()
    assert run("--version").stdout.endswith("HTML scanner: compiled\n")


@seed(1)
@settings(max_examples=300, deadline=None, database=None)
@given(st.randoms(use_true_random=False))
def test_they_agree_on_misnested_markup(rng):
    compare(random_resource(rng))


def test_they_agree_on_thousands_of_random_pages_of_which_many_are_scanned():
    rng = random.Random(1)
    assert [compare(random_resource(rng)) for _ in range(8000)].count(None) > 1500


def test_they_agree_on_the_html5lib_tokenizer_inputs():
    files = sorted(conformance_path("html5lib-tokenizer").glob("*.test"))
    inputs = {case["input"] for file in files for case in json.loads(file.read_bytes())["tests"]}
    settings = ["{}<a href=z id=z>z</a>", "<a href=a>{}</a>", '<a href="{0}" id="{0}">', "<title>{}</title><p id=z>"]
    pages = [setting.format(text).encode(errors="replace") for text in inputs for setting in settings]
    outcomes = [compare(Resource(URL, page, "utf-8")) for page in pages]
    assert len(inputs) > 1500
    assert outcomes.count(None) > 0.8 * len(pages)  # most of the rest hold a NUL


@pytest.mark.parametrize(
    ("start", "repeated"),
    [
        ("<div>" * 199, "</p></x></h1></li>"),
        ("<a href=a>", "&a<"),
        ("<a href=a>&#", "1111"),
        ("<!--", "->"),
        ("<script>", "</scrip<!--"),
        ("<script>", "<!--<script>>"),
        ("<p><b><i><a href=a>", "<p>x"),
        ("<template>", "<template>"),
        ("<p ", "a=b "),
        ("é", "<a href=a#b>é</a>"),
    ],
    ids=lambda text: text[:12],
)
def test_a_long_run_of_one_thing_is_scanned(start, repeated):
    assert compare(Resource(URL, (start + repeated * LONG).encode())) is None


def test_utf8_is_judged_as_python_judges_it():
    from antcrawl.extract.html.scanner.core import is_valid_utf8

    edges = b"\0A\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0\xc1\xc2\xdf\xe0\xe1\xec\xed\xee\xef\xf0\xf1\xf3\xf4\xf5\xff"
    ends = (b"", b"\x80", b"A", b"\xc0", b"\xbf\x80", b"\x80A", b"\x80\x80\x80")
    for number, (first, second, end) in enumerate(itertools.product(edges, edges, ends)):
        data = b"a" * (number % 67) + bytes([first, second]) + end + b"z" * (number % 3 * 20)
        assert is_valid_utf8(data) == (data.decode(errors="ignore").encode() == data), data
