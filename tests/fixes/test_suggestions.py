import contextlib
import csv
import io
import json
import subprocess
from pathlib import Path

import pytest

from antcrawl import Fix, check, read_report
from antcrawl.app.checking import run_check
from antcrawl.cli.main import main
from antcrawl.sources.git.history import RecentPatches
from antcrawl.support.loop import run_loop
from antcrawl.support.near_names import NearNames
from tests.support.cli import run_cli
from tests.support.folders import write_files
from tests.support.replies import anchors, moved
from tests.support.repositories import check_files, commit_files, git

FILES = {
    "docs/guide/install.md": "# Install\n\n## On Linux & BSD\n\n## Step 11",
    "docs/logo.svg": "<svg/>",
    "docs/configuration.md": "",
    "docs/two words.md": "",
    "a/notes.md": "",
    "b/notes.md": "",
    "b/owners.md": "",
    "README.md": "",
}


def fixes(report):
    return {source.raw: source.fix for link in report.links for source in link.sources}


def test_each_kind_of_evidence():
    expected = {
        "install.md": ("guide/install.md", False, "same-name"),
        "./install.md?x=1#install": ("./guide/install.md?x=1#install", False, "same-name"),
        "/install.md": ("/docs/guide/install.md", False, "same-name"),
        "Guide/Install.md": ("guide/install.md", True, "letter-case"),
        "guide/install.html": ("guide/install.md", False, "extension"),
        "logo.png": ("logo.svg", False, "extension"),
        "../../README.md": ("../README.md", False, "extra-parent"),
        "Two%20Words.md": ("two%20words.md", True, "letter-case"),
        "a/notes.md": ("../a/notes.md", False, "same-name"),
        "configuraton.md": ("configuration.md", False, "near-name"),
        "OWNERS.md": ("../b/owners.md", False, "same-name"),
        "guide/install.md#On_Linux_BSD": ("guide/install.md#on-linux--bsd", True, "slug"),
        "guide/Install.md#On-Linux-BSD": ("guide/install.md#on-linux--bsd", True, "letter-case"),
        "guide/Install.md#instal": ("guide/install.md#install", False, "letter-case"),
        "guide/install.md#instal": ("guide/install.md#install", False, "near-name"),
        "guide/install.md#step-1-1": ("guide/install.md#step-11", False, "slug"),
        "install.md#zzz": ("guide/install.md#zzz", False, "same-name"),
        "ann@a.test": ("mailto:ann@a.test", True, "scheme"),
        "www.a.test/x": ("https://www.a.test/x", False, "scheme"),
        "htps://a.test/": ("https://a.test/", False, "scheme"),
        "(configuration.md)": ("configuration.md", True, "punctuation"),
        "../../sibling/configuration.md": ("configuration.md", False, "same-name"),
        "notes.md": None,
        "gone/README.md": None,
        "icon@2x.png": None,
    }
    page = "\n".join(f"[x]({raw})" for raw in expected)
    found = fixes(check_files(FILES | {"docs/index.md": page}))
    assert {raw: fix and (fix.raw, fix.safe, fix.why) for raw, fix in found.items()} == expected


def test_git_tells_renames_from_deletions():
    text = "".join(f"line {n}\n" for n in range(20))
    commit_files({"a.md": "[x](old.md) [x](x/gone.md) [x](sub/)", "old.md": text, "x/gone.md": "1", "y/gone.md": "2"})
    commit_files({"sub/one.txt": "one"})
    git("mv", "old.md", "between.md")
    git("mv", "sub", "lower")
    git("rm", "x/gone.md")
    commit_files({})
    git("mv", "between.md", "new.md")
    expected = {"old.md": Fix("new.md", True), "x/gone.md": Fix("y/gone.md", False), "sub/": Fix("lower/", True)}
    assert fixes(check_files({})) == expected


def test_git_tells_what_became_of_a_heading():
    links = "[x](b.md#first) [x](b.md#second) [x](b.md#third) [x](c.rst#old-title)"
    one, text = (
        "Ants dig where the soil is damp and the roots are few.",
        "They carry each grain of it to the heap outside.",
    )
    b = f"# First\n\n{one}\n\n# Second\n\nas it was\n\nthe same\n\n# Third\n\nthree\n"
    commit_files({"a.md": links, "b.md": b, "c.rst": f"Old title\n=========\n\n{text}\n", "d.md": "# D\n"})
    b = f"# Begin\n\n{one}\n\n# Unrelated\n\nall new\n\nthe same\n"
    commit_files({"b.md": b, "c.rst": f"Other\n=====\n\n{text}\n", "d.md": "# D\n\n# Third\n\nthree\n"})
    assert fixes(check_files({})) == {
        "b.md#first": Fix("b.md#begin", True),
        "b.md#second": Fix("b.md#unrelated", False),
        "b.md#third": Fix("d.md#third", True),
        "c.rst#old-title": Fix("c.rst#other", True),
    }


def test_a_blob_that_the_clone_lacks_hides_no_other_move():
    commit_files({"a.md": "[x](old.md) [y](lost.md)", "old.md": "Ants dig.", "lost.md": "One.\n" * 20})
    blob = subprocess.check_output(["git", "rev-parse", "HEAD:lost.md"], text=True).strip()
    commit_files({"old.md": None, "new.md": "Ants dig.", "lost.md": None, "found.md": "One.\n" * 21})
    Path(".git/objects", blob[:2], blob[2:]).unlink()
    assert fixes(check_files({}))["old.md"] == Fix("new.md", True)


def test_the_headings_of_many_files_are_followed_together(monkeypatch):
    monkeypatch.setattr("antcrawl.sources.git.history._LEAST_SHARE", 1)
    names, text = [f"d{number % 3}/p{number}.md" for number in range(10)], "\n\nAnts dig where the soil is damp, "
    commit_files({"a.md": " ".join(f"[x]({name}#first)" for name in names)})
    for title in ("First", "Second", "Begin"):
        commit_files({name: f"# {title}{text}as in {name}." for name in names} | {"d0/other.md": title})
    assert fixes(check_files({})) == {f"{name}#first": Fix(f"{name}#begin", True) for name in names}


def test_only_a_proven_target_costs_a_search_for_its_headings(monkeypatch):
    text = "\n\nAnts dig where the soil is damp and the roots are few.\n"
    routes = " ".join(f"[x](p{number}#gone)" for number in range(5))
    files = {f"p{number}.md": "" for number in range(5)} | {"home.md": "# Gone", "old.md": "# First" + text}
    commit_files(files | {"a.md": f"{routes} [x](old.md#first)"})
    commit_files({"old.md": None, "new.md": "# First" + text})
    commit_files({"new.md": "# Begin" + text})
    searched = []

    def recorded(folder, paths, is_staged):
        searched.append([Path(path).name for path in paths])
        return RecentPatches(folder, paths, is_staged)

    monkeypatch.setattr("antcrawl.fixes.fragments.RecentPatches", recorded)
    found = fixes(check_files({}))
    assert len(found) == 6
    assert found["old.md#first"] == Fix("new.md#begin", True)
    assert searched == [["new.md", "old.md"]]


@pytest.mark.parametrize(
    ("files", "page", "written", "right"),
    [
        ({"mkdocs.yml": "site_name: a", "docs/new/b.md": ""}, "docs/a.md", "[x](b.md)", "new/b.md"),
        ({"mkdocs.yml": "site_name: a", "docs/new/b.md": ""}, "docs/a.md", "[x](../b/)", "../new/b/"),
        (
            {"book.toml": "", "src/SUMMARY.md": "[a](a.md)\n[b](n/b.md)", "src/n/b.md": ""},
            "src/a.md",
            "[x](b.html)",
            "n/b.html",
        ),
        ({".vitepress/config.js": "", "new/b.md": ""}, "a.md", "[x](/old/b)", "/new/b"),
        ({"docusaurus.config.js": "", "docs/new/b.md": ""}, "docs/a.md", "[x](/docs/b)", "/docs/new/b"),
        (
            {"hugo.toml": "", "content/new/b.md": ""},
            "content/a.md",
            '[x]({{< ref "/old/b" >}})',
            '{{< ref "/new/b" >}}',
        ),
        (
            {"_config.yml": "theme: minima", "new/b.md": "---\n---"},
            "a/a.md",
            "---\n---\n[x]({% link old/b.md %})",
            "{% link new/b.md %}",
        ),
        ({"conf.py": "project = 'a'", "new/b.rst": ""}, "index.rst", ":doc:`x <old/b>`", "new/b"),
        ({"new/b.adoc": ""}, "a.adoc", ":top: .\n\nxref:{top}/old/b.adoc[x]", "{top}/new/b.adoc"),
        ({"img/new/b.png": ""}, "a.adoc", ":imagesdir: img\n\nimage::b.png[]", "new/b.png"),
        ({}, "a.adoc", "== Get Data\n\n<<Get-data>>", "_get_data"),
        ({"new/b/index.html": ""}, "index.html", "<a href=/b/>", "/new/b/"),
        ({"new/b.html": ""}, "index.html", "<base href=/new/x/><a href=b.html>", None),
    ],
)
def test_a_fix_follows_the_rules_and_style_of_its_site(files, page, written, right):
    [fix] = fixes(check_files(files | {page: written})).values()
    assert (fix and fix.raw) == right


@pytest.mark.parametrize(
    ("old", "new", "is_followed"),
    [
        ("/old", "/new", True),
        ("/en/old", "/en/new", True),
        ("/old", "/404.html", False),
        ("/old", "/page-not-found", False),
        ("/latest/a", "/3/a", False),
        ("/old", "/", False),
        ("/old", "/login", False),
        ("/old", "/en-us/old", False),
        ("/latest/old", "/3.12/old", False),
        ("/10.1000/182", "/paper", False),
    ],
)
def test_permanent_redirects(site, outside, old, new, is_followed):
    site["/"] = anchors(outside.url + old + "#part")
    outside[old], outside[new] = moved(new, 301), "<p id=part>"
    [fix] = fixes(check(site.url, diff=True)).values()
    assert fix == (Fix(f"{outside.url}{new}#part", True) if is_followed else None)


def test_a_redirect_that_ends_temporarily_or_loses_the_fragment_is_not_safe(site):
    site["/"] = anchors("/a", "/b#lost")
    site["/a"], site["/via"], site["/b"], site["/c"] = moved("/via", 301), moved("/d", 302), moved("/c", 301), "<p>"
    site["/d"] = "<p>"
    report = check(site.url)
    assert {source.fix for link in report.warned for source in link.sources} == {None, Fix("/c#lost", False)}


def test_every_format_has_the_suggestion():
    report = check_files({"a.md": "é [x](Bee.md)", "bee.md": ""}, store="s.antcrawl")
    for name in ("text", "markdown", "junit", "github", "html"):
        assert "bee.md" in report.render(name).replace("differs from bee.md", "").replace("from `bee.md", "")
        assert "(only the letter case differs)" in report.render(name)
    [source] = json.loads(report.render("json"))["links"][0]["sources"]
    assert source["fix"] == {"raw": "bee.md", "safe": True, "why": "letter-case"}
    [row] = csv.DictReader(io.StringIO(report.render("csv")))
    assert (row["fix"], row["fix_is_safe"], row["fix_why"]) == ("bee.md", "true", "letter-case")
    [fix] = json.loads(report.render("sarif"))["runs"][0]["results"][0]["fixes"]
    assert fix["properties"] == {"safe": True, "why": "letter-case"}
    region = {"startLine": 1, "startColumn": 7, "endLine": 1, "endColumn": 8}
    assert fix["artifactChanges"][0]["replacements"] == [{"deletedRegion": region, "insertedContent": {"text": "b"}}]
    assert fixes(read_report("s.antcrawl")) == fixes(report)


def test_a_saved_report_whose_fixes_do_not_say_why_is_a_baseline():
    saved = check_files({"a.md": "[x](Bee.md)", "bee.md": ""}).to_dict()
    del saved["links"][0]["sources"][0]["fix"]["why"]
    Path("old.json").write_text(json.dumps(saved))
    assert [link.baseline for link in check_files({}, baseline="old.json").links] == ["known"]
    report = check_files({"a.md": ""}, baseline="old.json")
    assert report.to_dict()["fixed"][0]["sources"][0]["fix"] == {"raw": "bee.md", "safe": True}


def test_a_slip_at_either_end_is_found_among_very_many_names():
    names = NearNames(f"{number:05}-page-{number * 7919 % 100_000:05}" for number in range(20_000))
    assert names.nearest("x0123-page-74037", 80) == names.nearest("00123-page-7403x", 80) == "00123-page-74037"


def test_a_redirect_and_its_fragment_are_mended_together(site):
    site["/"], site["/a"], site["/b"] = anchors("/a#Part"), moved("/b", 301), "<p id=part>"
    report = check(site.url, diff=True)
    assert {source.fix for link in report.links for source in link.sources} == {Fix("/b#part", True)}


def test_a_place_kept_on_disk_gets_its_fix(monkeypatch):
    monkeypatch.setattr("antcrawl.index.spool._MAX_HELD", 2)
    write_files(Path(), {"index.html": "<a href=B.html>x</a>" * 8, "b.html": ""})
    [link] = run_loop(run_check("index.html", {"processes": 1}, may_spill=True)).links
    assert not isinstance(link.sources, list)
    assert [source.fix for source in link.sources] == [Fix("b.html", True)] * 8


@pytest.mark.parametrize("has_history", [False, True])
def test_git_is_started_no_more_often_for_more_faults(monkeypatch, has_history):
    def starts_for(count):
        Path(str(count)).mkdir()
        with contextlib.chdir(str(count)), monkeypatch.context() as patch:
            save = commit_files if has_history else lambda files: write_files(Path(), files)
            texts = {number: f"\n\n{f'Line of {number}.{chr(10)}' * 9}" for number in range(count)}
            save({f"old/{n}.md": "# Was" + text for n, text in texts.items()})
            save({f"old/{n}.md": "# Is" + text for n, text in texts.items()})
            Path("old").rename("new")
            save({"a.md": "".join(f"[x](old/{n}.md#was) " for n in texts)})
            started, start = [], subprocess.Popen
            patch.setattr(subprocess, "Popen", lambda *words, **more: started.append(1) or start(*words, **more))
            assert all(link.sources[0].fix for link in check(".", processes=1).broken)
            return len(started)

    few, many = starts_for(1), starts_for(5)
    assert (many, bool(few)) == (few, has_history)


def test_ctrl_c_is_heard_while_suggestions_are_made():
    """A stand-in for Git, which is asked only then, presses it."""
    write_files(
        Path(),
        {"a.md": "[x](gone.md)", "bin/git": '#!/bin/sh\ncase "$*" in *--format=*) kill -INT $PPID; esac\nexit 1'},
    )
    write_files(Path(), {".git/HEAD": ""})
    Path("bin/git").chmod(0o755)
    done = run_cli("check", "a.md", env={"PATH": str(Path("bin").resolve())})
    assert (done.code, done.out) == (130, "")


def test_a_file_that_was_rewritten_follows_its_folder():
    commit_files({"a.md": "[x](old/README.md)", "old/README.md": "before", "old/charter.md": "the same"})
    git("mv", "old", "new")
    commit_files({"new/README.md": "something else"})
    assert fixes(check_files({})) == {"old/README.md": Fix("new/README.md", True)}


@pytest.mark.parametrize(("old", "is_safe"), [("/blog/post", False), ("/blog/index.html", True)])
def test_a_redirect_to_the_section_above_is_for_review(outside, old, is_safe):
    outside[old] = moved("/blog/", 301)
    outside.offer("/blog/")
    report = check_files({"a.md": f"[x]({outside.url}{old})"}, no_external=False, allow_private=True)
    assert list(fixes(report).values()) == [Fix(outside.url + "/blog/", is_safe)]


def test_a_relative_link_of_a_page_that_another_includes_is_for_review():
    files = {"mkdocs.yml": "site_name: a\nmarkdown_extensions: [pymdownx.snippets]", "docs/a/b.md": ""}
    files |= {"docs/a/index.md": '--8<-- "docs/part.md"', "docs/part.md": "[x](b.md)", "docs/B.md": ""}
    [fix] = fixes(check_files(files)).values()
    assert (fix.raw, fix.safe, fix.doubt) == ("B.md", False, "included")


def test_fixes_are_the_same_whether_or_not_an_output_uses_edits():
    page = "[a][ref] [b](install.md) [c](Two%20Words.md) [d](ann@a.test)\n\n[ref]: logo.png\n"
    write_files(Path(), {**FILES, "docs/page.md": page, "docs/page.html": '<a href="logo.png">é</a>'})
    run_cli("check", ".", "-o", "alone.json")
    run_cli("check", ".", "-o", "beside.json", "-o", "report.sarif")
    alone, beside = (json.loads(Path(name).read_text())["links"] for name in ("alone.json", "beside.json"))
    assert alone == beside
    assert [source["fix"]["raw"] for link in alone for source in link["sources"]].count("logo.svg") == 3


def test_a_served_page_is_suggested_for_a_link_in_other_letter_case(site):
    site.routes = {"/": '<a href="/Guide">a</a> <a href="/guide">b</a>', "/Guide": "<p>Ants"}
    (link,) = check(site.url, processes=1).broken
    assert (link.sources[0].fix.raw, link.sources[0].fix.why) == ("/Guide", "letter-case")


def test_served_pages_share_a_fix_only_where_their_link_means_the_same(site):
    link = anchors("../docs/Nest")
    site["/"] = anchors("/a/1", "/a/2", "/b/1", "/docs/nest", "/docs/based")
    site["/a/1"], site["/a/2"] = link, link + anchors("#egs") + "<p id=eggs>"
    site["/b/1"] = anchors("/docs/Nest")
    site["/docs/nest"] = anchors("#rom") + "<p id=room>"
    site["/docs/based"] = "<base href=nest>" + anchors("#rom")
    sources = [source for link in check(site.url, processes=1).broken for source in link.sources]
    assert {(one.page.removeprefix(site.url), one.fix and one.fix.raw) for one in sources} == {
        *[("/a/1", "../docs/nest"), ("/a/2", "../docs/nest"), ("/a/2", "#eggs"), ("/b/1", "/docs/nest")],
        *[("/docs/nest", "#room"), ("/docs/based", None)],
    }


def test_a_long_text_report_has_the_fixes_that_it_shows_and_counts_no_more(monkeypatch, capsys):
    monkeypatch.setattr("antcrawl.cli.main.own_process", lambda: None)
    page = "[a][a] [b](sub/One.md)\n\n" + "[a][a]\n" * 6 + "\n[a]: Guide.md\n"
    pages = {f"{n:02}.md": f"{page}\n[c](old/{n}.md)" for n in range(25)}
    write_files(Path(), pages | {f"new/{n}.md": "" for n in range(25)} | {"guide.md": "", "sub/one.md": ""})

    def text(*words):
        assert main(["check", ".", "--processes", "1", *words]) == 1
        return capsys.readouterr().out.splitlines()

    brief, whole = text(), text("-o", "-", "-o", "report.json")
    assert [(one, other) for one, other in zip(brief, whole, strict=True) if one != other] == [
        ("Fixes: at least 6 links can be rewritten by --fix", "Fixes: 50 links can be rewritten by --fix"),
        tuple(f"Fixes: {n} suggestions to review (--fix --unsafe-fixes applies them)" for n in ("at least 5", 25)),
    ]
