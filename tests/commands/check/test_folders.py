"""A built site on disk, checked as a static host would serve it."""

import os
from pathlib import Path

import pytest

from antcrawl import check
from antcrawl.index.files import FileRows
from tests.support.cli import run_cli
from tests.support.findings import broken, entry, findings
from tests.support.folders import write_files
from tests.support.replies import anchors, moved

FILES = {
    "about.html": '<h1 id="team">',
    "guide/index.html": '<h1 id="intro">',
    "v1.2.html": "",
    "img/two words.png": b"\x89PNG",
    "img/ü.png": b"\x89PNG",
    "img/100%.png": b"\x89PNG",
    "img/c#.png": b"\x89PNG",
    ".well-known/security.txt": "",
    "LICENSE": "",
}


def build(files):
    return write_files(Path("public").absolute(), files).as_uri()


def faulty_hrefs(report):
    assert report.error is None, report.error
    return {source.raw for link in report.broken for source in link.sources}


@pytest.mark.parametrize(
    "href",
    [
        "about.html", "/about.html", "about", "/about#team", "about.html?v=2#team", "guide", "guide/", "/guide/#intro",
        "guide#intro", "guide/index.html", "v1.2", "/", ".", "?q", "img/two words.png", "img/two%20words.png",
        "img/ü.png", "img/100%25.png", "img/c%23.png", "img\\ü.png", "/.well-known/security.txt", "LICENSE",
        "/../about.html",
    ],
)  # fmt: skip
def test_link_that_a_static_host_serves(href):
    build(FILES | {"index.html": anchors(href, "void")})
    assert faulty_hrefs(check("public")) == {"void"}


@pytest.mark.parametrize(
    "href",
    [
        "absent.html", "About.html", "GUIDE/", "img/Two words.png", "img/", "about.html/", "about.html/x",
        "img/c#.png", "nul%00.html", pytest.param("n" * 300, id="overlong name"),
    ],
)  # fmt: skip
def test_link_that_a_static_host_does_not_serve(href):
    build(FILES | {"index.html": anchors(href)})
    report = check("public")
    assert [(link.reason, link.sources[0].raw) for link in report.broken] == [("missing-file", href)]


def test_wrong_case_names_the_real_file():
    build(FILES | {"index.html": anchors("ABOUT.html")})
    assert "about.html" in check("public").broken[0].message


def test_fragments_and_stylesheets():
    root = build(
        FILES
        | {
            "index.html": anchors("about#crew", "guide/#intro") + "<link rel=stylesheet href=/css/a.css>",
            "css/a.css": "a{background:url(../img/ü.png)}\nb{background:url(/img/void.png)}",
        }
    )
    report = check("public")
    assert findings(report, root) == {"/about#crew": "missing-fragment", "/img/void.png": "missing-file"}
    assert [(source.page, source.line) for source in entry(report, "void.png").sources] == [("public/css/a.css", 2)]


def test_pages_that_nothing_links_to_are_checked_too():
    root = build({"a.html": anchors("x"), "deep/er/b.htm": anchors("/y"), "notes.txt": anchors("z")})
    report = check("public")
    assert (broken(report, root), report.summary.pages) == ({"/x", "/y"}, 2)


def test_file_reached_under_several_urls_is_one_page():
    root = build({"index.html": anchors("a", "a/", "a/index.html", "a/?x", "/"), "a/index.html": anchors("void")})
    report = check("public")
    assert broken(report, root) == {"/a/void"}
    assert [source.page for source in report.broken[0].sources] == ["public/a/index.html"]
    assert report.summary.pages == 2


@pytest.mark.parametrize("target", ["public", "public/", "./public", "{cwd}/public"])
def test_sources_are_paths_as_the_user_would_type_them(tmp_path, target):
    build({"blog/my post.html": "\n" + anchors("void")})
    target = target.format(cwd=tmp_path)
    (source,) = check(target).broken[0].sources
    assert (Path(source.page), source.line) == (Path(target, "blog/my post.html"), 2)


@pytest.mark.parametrize("name", ["my site", "c# 100%", "站点", "example.test"])
def test_folder_with_an_awkward_name(name):
    write_files(Path(name), {"index.html": anchors("/a.html", "void"), "a.html": ""})
    assert faulty_hrefs(check(Path(name))) == {"void"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_page_without_a_declared_encoding(encoding):
    build(FILES | {"index.html": anchors("img/ü.png", "void").replace("\n", "\r\n").encode(encoding)})
    assert [(link.sources[0].raw, link.sources[0].line) for link in check("public").broken] == [("void", 2)]


def test_single_file_is_checked_alone():
    root = build(FILES | {"page.html": anchors("about#team", "about#crew", "void", "b.html"), "b.html": anchors("x")})
    report = check("public/page.html")
    assert broken(report, root) == {"/about#crew", "/void"}
    assert report.broken[0].sources[0].page == "public/page.html"


@pytest.mark.parametrize("base", ["https://docs.test/manual/", "https://docs.test/manual"])
def test_base_url(base):
    hrefs = ["https://docs.test/manual/about#team", "/manual/guide/", "//docs.test/manual/void", "/manual/guide/void"]
    build(FILES | {"index.html": anchors(*hrefs)})
    report = check("public", base_url=base, processes=1)
    assert findings(report, "https://docs.test/manual") == {"/void": "missing-file", "/guide/void": "missing-file"}
    assert report.broken[0].sources[0].page == "public/index.html"


def test_links_beyond_the_base_url_are_checked_on_the_web(site):
    build({"index.html": anchors("/shop", "/about.html", "about.html"), "about.html": ""})
    site["/shop"] = anchors("/deeper")
    assert broken(check("public", base_url=f"{site.url}/manual/", allow_private=True), site) == {"/about.html"}
    assert set(site.targets) == {"/shop", "/about.html"}


def test_exclude_and_no_external(outside):
    root = build({"index.html": anchors("drafts/x", "void", outside.url)})
    assert broken(check("public", exclude=["/drafts/"], no_external=True, allow_private=True), root) == {"/void"}
    assert outside.connections == 0


@pytest.mark.parametrize("base_url", [None, "https://docs.test/"])
@pytest.mark.parametrize(
    "href",
    [
        "../public-not/s.html",
        "%2e%2e/public-not/s.html",
        "..%2Fpublic-not%2Fs.html",
        "{uri}",
        "/{path}",
        "door/s.html",
        "s.html",
    ],
)
def test_no_link_reads_outside_the_folder(site, tmp_path, href, base_url):
    secret = write_files(tmp_path, {"public-not/s.html": anchors(f"{site.url}/leak")}) / "public-not/s.html"
    href = href.format(uri=secret.as_uri(), path=str(secret).replace("/", "%2F"))
    build({"index.html": anchors(href)})
    Path("public/door").symlink_to(secret.parent)
    Path("public/s.html").symlink_to(secret)
    report = check("public", all=True, allow_private=True, base_url=base_url, processes=1)
    (verdict,) = {link.verdict for link in report.links if link.sources}
    assert verdict in ("broken", "skipped")
    assert site.connections == 0


@pytest.mark.timeout(30)
def test_symbolic_links_and_pipes_inside_the_folder():
    build({"index.html": anchors("latest/a.html", "dangling.html", "pipe.html"), "v2/a.html": ""})
    Path("public/latest").symlink_to("v2")
    Path("public/v2/loop").symlink_to("..")
    Path("public/dangling.html").symlink_to("nothing")
    os.mkfifo("public/pipe.html")
    assert faulty_hrefs(check("public")) == {"dangling.html", "pipe.html"}


def test_two_folders_keep_their_own_roots():
    write_files(Path(), {"one/index.html": anchors("/a.html"), "one/a.html": "", "two/index.html": anchors("/a.html")})
    assert [link.sources[0].page for link in check(["one", "two"]).broken] == ["two/index.html"]


def test_text_report_gives_path_and_line():
    build({"index.html": "\n\n" + anchors("void")})
    done = run_cli("check", "public")
    assert done.code == 1
    assert "public/index.html:3" in done.out


def test_folder_without_pages_is_no_success():
    build({"logo.png": b"\x89PNG"})
    done = run_cli("check", "public")
    assert done.code == 2
    assert "public" in done.err


@pytest.mark.parametrize("base_url", [None, "https://ants.test/"])
def test_outside_links_give_the_same_report_and_requests_without_the_files_in_a_store(
    tmp_path, outside, monkeypatch, base_url
):
    home = "https://ants.test/" if base_url else outside.url
    outside["/"], outside["/page"] = "", "<p id=here>"
    for name in ("b.html", "sub/", "gone.html", "logo.png"):
        outside[f"/to/{name}"] = moved(home + name)
    names = ("page#here", "page#lost", "void", "to/b.html#b", "to/b.html#no", "to/sub/", "to/gone.html", "to/logo.png")
    pages = {
        "index.html": anchors("b.html", "lost.html", "mailto:a@ants.test", *(outside.url + name for name in names)),
        "b.html": f'<p id=b><a rel=noreferrer href="{outside.url}secret">a</a>',
    }
    write_files(tmp_path / "site", pages | {"sub/index.html": anchors("../b.html"), "logo.png": b"\x89PNG"})

    def outcome(**options):
        outside.log.clear()
        report = check(tmp_path / "site", base_url=base_url, all=True, allow_private=True, processes=1, **options)
        requests = {(one.target, one.headers.get("referer")) for one in outside.log}
        return sorted((link.to_dict() for link in report.links), key=str), report.summary, report.notes, requests

    stored = outcome(store=tmp_path / "site.antcrawl")
    monkeypatch.setattr(FileRows, "finished", None)
    assert outcome() == stored
    assert (stored[1].broken >= 5, stored[1].complete) == (True, True)
