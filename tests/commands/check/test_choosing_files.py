"""Which files are read, and how the report owns up to the rest."""

import os
from pathlib import Path

import pytest

from antcrawl import UsageError, check
from tests.support.cli import run_cli
from tests.support.folders import write_files
from tests.support.replies import anchors
from tests.support.repositories import check_files, git, written

FILES = dict.fromkeys(["a.md", "docs/b.md", "docs/old/c.md", "old/d.md", "node_modules/e.md"], "[x](gone)")


def pages(report):
    return {Path(source.page).stem for link in report.broken for source in link.sources}


@pytest.mark.parametrize(
    ("options", "read"),
    [
        ({"exclude_path": "old"}, "ab"),
        ({"exclude_path": "/old/"}, "abc"),
        ({"exclude_path": "./docs/old"}, "abd"),
        ({"exclude_path": ["*.md", "!b.md"]}, "b"),
        ({"exclude_path": "docs/**/c.*"}, "abd"),
        ({"include": "/docs/"}, "bc"),
        ({"include": "^old"}, "d"),
    ],
)
def test_options_narrow_the_files(options, read):
    assert pages(check_files(FILES, **options)) == set(read)


def test_excluded_paths_from_elsewhere(monkeypatch):
    assert pages(check_files(FILES, exclude_path=os.path.abspath("docs"))) == {"a", "d"}
    monkeypatch.chdir("docs")
    assert pages(check("..", exclude_path=["docs/old", "../a.md"])) == {"b", "d"}


def test_links_into_excluded_files_are_checked():
    files = {"a.md": "[x](old/b.md#gone) [x](old/b.md#b) <link rel=stylesheet href=old/c.css>"}
    files |= {"old/b.md": "# B\n[x](no)", "old/c.css": "a{background:url(no)}", "old/d.docx": ""}
    report = check_files(files, exclude_path="old")
    assert (written(report.broken), report.summary.unread) == ({"old/b.md#gone"}, {})


def test_a_folder_of_which_nothing_is_left_is_no_success():
    with pytest.raises(UsageError, match="no file is left"):
        check_files(FILES, include="nothing")


@pytest.mark.parametrize(("pattern", "read"), [("*.md", "a"), ("**/*.md", "abcd"), ("docs/[a-b].md", "b"), ("o*", "d")])
def test_globs(pattern, read):
    assert pages(check_files(FILES, pattern)) == set(read)


def test_a_glob_starts_at_the_root_of_its_site():
    files = {"public/a/b.html": anchors("/c.html", "/gone"), "public/c.html": anchors("no")}
    assert written(check_files(files, "public/*/*.html").broken) == {"/gone"}
    with pytest.raises(UsageError, match="no file matches"):
        check("*.rst")


@pytest.mark.parametrize(
    ("arguments", "listed"),
    [
        (["-"], b'a.md\n"caf\\303\\251 x.md"\nlogo.png\nsrc/deleted.py\n'),
        (["-"], "a.md\0café x.md\0".encode()),
        (["-i", "-"], "a.md\r\n\r\ncafé x.md\r\n".encode("utf-16")),
    ],
    ids=["git", "find", "PowerShell"],
)
def test_a_list_on_standard_input(arguments, listed):
    write_files(Path(), FILES | {"café x.md": "[x](gone)", "logo.png": b"\x89PNG\0"})
    report = run_cli("check", *arguments, "-f", "json", stdin=listed).json
    assert [source["page"] for link in report["links"] for source in link["sources"]] == ["a.md", "café x.md"]
    assert report["summary"]["complete"]


def test_a_hook_with_nothing_to_check_passes():
    write_files(Path(), FILES)
    git("init")
    git("add", ".")
    git("commit", "-m", "First")
    git("rm", "a.md")
    os.remove("docs/b.md")
    for options in ({"exclude_path": "old"}, {"exclude": "/old/"}, {"exclude_prefix": "/old"}):
        report = check(["a.md", "docs/b.md", "old/d.md"], **options)
        assert report.exit_code == 0
        assert report.notes == ["2 named files not read: deleted", "1 named file not read: excluded"]
    assert run_cli("check", "-").code == run_cli("check", "a.md").code == 0
    run_cli("check", "-", stdin=b"misspelt.md").assert_refused("misspelt.md")


@pytest.mark.parametrize("arguments", [["-over.md", "--strict"], ["--strict", "--", "-over.md"]])
def test_a_name_may_start_with_a_dash(arguments):
    Path("-over.md").write_text("[x](gone)")
    done = run_cli("check", *arguments)
    assert (done.code, "in -over.md:1:1" in done.out) == (1, True)


@pytest.mark.parametrize("target", [".", "docs", "docs/link.md"])
def test_a_symbolic_link_is_read_once_from_its_real_folder(target):
    write_files(Path(), {"REAL.md": "# Real\n[x](LICENSE) [x](gone)", "LICENSE": "", "docs/a.md": "[x](link.md#real)"})
    Path("docs/link.md").symlink_to("../REAL.md")
    report = check_files({}, target)
    assert [(source.page, source.raw) for link in report.broken for source in link.sources] == [("REAL.md", "gone")]


def test_unread_files_are_counted():
    files = dict.fromkeys(["a.md", "b.tex", "c.TEX", "d.docx", "e.txt", "requirements.txt", "f.py", "out/g.tex"], "")
    report = check_files(files | {".gitignore": "out"}, ".", "e.txt")
    assert (report.to_dict()["summary"]["unread"], report.exit_code) == ({".docx": 1, ".tex": 2}, 0)
    assert "Unread: 3 files that may hold links: 1 .docx, 2 .tex" in report.render()


@pytest.mark.parametrize(("suffix", "data"), [(".docx", b"PK\3\4\0\0\0\0\0\0"), (".pdf", b"%PDF-1.7 damaged")])
def test_a_named_file_that_cannot_be_read_is_not_ok(suffix, data):
    name = "b" + suffix
    report = check_files({"a.md": "", name: data}, "a.md", name)
    assert [(link.verdict, link.reason) for link in report.links] == [("unverified", "unreadable")]
    assert (report.summary.unread, report.exit_code, check(name).exit_code) == ({suffix: 1}, 3, 2)
    assert name in report.notes[0]


def test_a_path_prefix_is_the_sites_own(site, outside):
    site["/"] = anchors("/api/a", f"{outside.url}/api/b")
    assert [link.url for link in check(site.url, exclude_prefix="/api/").broken] == [f"{outside.url}/api/b"]
