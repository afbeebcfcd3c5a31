import json
import re
from pathlib import Path

import pytest

from antcrawl import UsageError, check, read_report
from tests.output.reports.readers import read_annotations, read_csv, read_junit, read_sarif
from tests.support.cli import run_cli
from tests.support.folders import write_files
from tests.support.replies import anchors, moved, status


@pytest.fixture
def old(tmp_path):
    """`old(target)` checks it and gives the path of that report."""

    def save(target, **options):
        (tmp_path / "old.json").write_text(check(target, **options).render("json"))
        return tmp_path / "old.json"

    return save


def states(report):
    return {link.url.rpartition("/")[2]: link.baseline for link in report.links + report.fixed if link.baseline}


@pytest.fixture
def changed(site, old):
    site["/"] = anchors("/stays", "/mended", "/dropped")
    baseline = old(site.url)
    site["/"], site["/mended"] = "\n\n" + anchors("/fresh", "/mended", "/stays"), "here"
    return check(site.url, baseline=baseline)


def test_new_known_and_fixed(changed):
    assert states(changed) == {"fresh": "new", "stays": "known", "mended": "fixed", "dropped": "fixed"}
    assert changed.exit_code == 1


def test_every_format_tells_them_apart(changed, site):
    printed = json.loads(changed.render("json"))
    assert printed["summary"].items() >= {"broken": 2, "new": 1, "known": 1, "fixed": 2}.items()
    assert [link["baseline"] for link in printed["links"] + printed["fixed"]] == ["new", "known", "fixed", "fixed"]
    assert [row["baseline"] for row in read_csv(changed.render("csv"))] == ["new", "known", "fixed", "fixed"]
    cases = read_junit(changed.render("junit"))
    assert [name for name, case in cases.items() if case.is_failure] == [f"{site.url}/fresh"]
    assert (cases[f"{site.url}/stays"].is_skipped, cases[f"{site.url}/mended"].is_passed) == (True, True)
    results = read_sarif(changed.render("sarif"))["results"]
    assert [(one["baselineState"], one["level"]) for one in results] == [("new", "error"), ("unchanged", "note")]
    assert [one[1]["title"] for one in read_annotations(changed.render("github"))] == ["New broken link", "antcrawl"]
    for name in ("text", "markdown", "html", "github"):
        assert "1 new, 1 known, 2 fixed" in changed.render(name)
        assert "/mended" in changed.render(name)


def test_baseline_can_be_renewed_in_place_or_piped(site):
    site["/"] = anchors("/void")
    assert run_cli("check", site.url, "-o", "old.json").code == 1
    site["/"], site["/other"] = anchors("/other"), anchors("/void")
    assert run_cli("check", site.url, "--baseline", "old.json", "-o", "old.json", "--store", "s").code == 0
    assert run_cli("report", "s", "--baseline", "/dev/stdin", stdin=Path("old.json").read_bytes()).code == 0


@pytest.mark.parametrize(
    ("before", "now", "state"), [(403, 404, "new"), (404, 403, "known"), (403, 403, "known"), (200, 403, "new")]
)
def test_only_getting_worse_is_new(site, outside, old, before, now, state):
    site["/"], outside["/x"] = anchors(f"{outside.url}/x"), status(before)
    baseline = old(site.url, all=True)
    outside["/x"] = status(now)
    report = check(site.url, baseline=baseline, strict=True)
    assert (states(report), report.exit_code) == ({"x": state}, int(state == "new"))


def test_known_warnings_do_not_fail(mixed, old):
    baseline = old(mixed.url)
    assert check(mixed.url, baseline=baseline, fail_on_warnings=True).exit_code == 0
    mixed["/"], mixed["/older"] = anchors("/old", "/older"), moved("/new", 308)
    assert check(mixed.url, baseline=baseline, fail_on_warnings=True).exit_code == 1


@pytest.mark.parametrize("options", [{"no_external": True, "no_fragments": True}, {"max_pages": 1}])
def test_what_was_not_checked_is_not_fixed(site, outside, old, options):
    site["/"], site["/a"] = anchors("/a"), anchors(f"{outside.url}/void", "#absent")
    assert states(check(site.url, baseline=old(site.url), **options)) == {}


def test_files_that_were_not_named_are_not_fixed(tmp_path, old):
    write_files(tmp_path, {f"docs/{name}.html": anchors(f"void-{name}") for name in "abc"})
    baseline = old("docs")
    (tmp_path / "docs/c.html").unlink()
    assert states(check("docs/a.html", baseline=baseline)) == {"void-a": "known", "void-c": "fixed"}


def test_baseline_from_another_checkout(tmp_path, monkeypatch, old):
    files = {"docs/a.html": anchors("void.html", "#absent")}
    monkeypatch.chdir(write_files(tmp_path / "laptop", files))
    baseline = old("docs")
    monkeypatch.chdir(write_files(tmp_path / "ci/build 7", files))
    assert states(check("docs", baseline=baseline)) == {"void.html": "known", "a.html#absent": "known"}


def test_baseline_from_another_preview(site, serve, old):
    preview = serve()
    site["/"] = preview["/"] = anchors("/void")
    assert states(check(preview.url, baseline=old(site.url))) == {"void": "known"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_baseline_saved_by_powershell(site, old, encoding):
    site["/"] = anchors("/void")
    baseline = old(site.url)
    baseline.write_text(baseline.read_text(), encoding, newline="\r\n")
    assert check(site.url, baseline=baseline).exit_code == 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "empty"), ("broken  x", "not a JSON report"), ('{"version": 1}', "links"), ('{"version": 9}', "newer")],
)
def test_bad_baseline_is_refused_before_any_request(site, text, cause):
    Path("old.json").write_text(text)
    with pytest.raises(UsageError, match=rf"old\.json.*{cause}"):
        check(site.url, baseline="old.json")
    assert site.requests("/") == []


def test_broken_since_the_first_of_unbroken_failures(site):
    site["/"] = anchors("/void", "/wavers")

    def since():
        return {link.url.removeprefix(site.url): link.broken_since for link in check(site.url, store="s").broken}

    assert since() == {"/void": None, "/wavers": None}
    site["/wavers"] = "here"
    first = since()["/void"]
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", first)
    site["/wavers"] = status(404)
    assert since() == {"/void": first, "/wavers": None}
    for name in ("text", "html", "markdown", "junit", "sarif", "github"):
        assert f"broken since {first[:10]}" in read_report("s").render(name)


def test_a_run_that_fails_does_not_replace_its_own_baseline(site, old):
    site["/"] = anchors("/gone")
    baseline = old(site.url)
    before = baseline.read_text()
    site["/"] = status(404)
    assert run_cli("check", site.url, "--baseline", baseline, "-o", baseline).code == 2
    assert baseline.read_text() == before


@pytest.mark.parametrize("answer", [404, 410, 500])
@pytest.mark.parametrize("entrance", ["/docs/", "/manual"])
def test_links_below_a_section_that_became_unreachable_are_not_fixed(site, old, answer, entrance):
    site["/"], site["/manual"] = anchors(entrance), moved("/docs/")
    site["/docs/"], site["/docs/a"] = anchors("/docs/a", "/void"), anchors("/deep-void", "#absent")
    baseline = old(site.url, store="s")
    site["/docs/"] = status(answer)
    assert check(site.url, baseline=baseline, store="s", max_retries=0).fixed == []


@pytest.mark.parametrize("hindrance", [{"max_pages": 1}, {}])
def test_a_link_in_a_file_that_was_not_read_is_not_fixed(hindrance):
    Path("docs").mkdir()
    Path("docs/a.md").write_text("[a](typo.md)")
    cell = {"cell_type": "markdown", "source": "[z](gone.md)"}
    Path("docs/z.ipynb").write_text(json.dumps({"nbformat": 4, "cells": [cell]}))
    Path("old.json").write_text(check("docs", processes=1).render("baseline"))
    Path("docs/a.md").write_text("mended")
    if not hindrance:
        Path("docs/z.ipynb").write_text("{")
    report = check("docs", processes=1, baseline="old.json", **hindrance)
    assert not report.summary.complete
    assert [[link.url.rpartition("/")[2] for link in links] for links in (report.fixed, report.unseen)] == [
        ["typo.md"],
        ["gone.md"],
    ]
