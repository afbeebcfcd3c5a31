"""What History says of past runs. The checks and the listings are made in this process."""

import itertools
import random
import re
from contextlib import closing
from pathlib import Path

import pytest

import antcrawl
from antcrawl.app.sites import fault_history, history
from antcrawl.app.sites.listing.build import build_listing
from antcrawl.app.sites.listing.schema import read_meta
from antcrawl.store.connect import connect_store
from tests.support.replies import anchors, moved, status
from tests.web.in_process import interface

SITE = "/crawls/s.antcrawl"
FILE = Path(".antcrawl-ui/s.antcrawl.faults")


async def catch_up(ui):
    site, draft = ui.workspace.find("s.antcrawl"), Path("draft")
    with closing(connect_store("s.antcrawl")) as store:
        build_listing(store, site.listing.path, draft, lambda step: None)
    site.listing.meta = read_meta(draft.replace(site.listing.path))
    await site.poll(builds_listing=False, now=True)
    return site.record.history[-1]


async def check(ui, url, **options):
    """Check the site in an empty store, and give the run as it is on record."""
    Path("s.antcrawl").unlink(missing_ok=True)
    await antcrawl.check_async(url, store="s.antcrawl", processes=1, host_concurrency=1, no_traps=True, **options)
    return await catch_up(ui)


async def changes(ui, run, since=None, of="links"):
    """Give the last parts of the URLs in each list that has any."""
    path = f"{SITE}/changes?run={run.at}&since={since.at if since else ''}&of={of}"
    counts = (await ui.get(path))["counts"]
    lists = {name: (await ui.get(f"{path}&show={name}"))["rows"] for name in counts if counts[name]}
    assert all(len(rows) == counts[name] for name, rows in lists.items())
    return {name: {row["url"].rpartition("/")[2] for row in rows} for name, rows in lists.items()}


async def test_any_two_runs_differ_by_what_differed_on_the_site(site):
    chance, runs = random.Random(0), []
    async with interface(".") as ui:
        for _ in range(6):
            linked, dead = (set(chance.sample("abcdefgh", count)) for count in (6, 4))
            site["/"] = anchors(*sorted(linked))
            site.routes |= {f"/{name}": status(404) if name in dead else f"<p>{name}" for name in "abcdefgh"}
            runs.append((await check(ui, site.url), linked & dead))
        for (first, then), (last, now) in itertools.combinations(runs, 2):
            expected = {"new": now - then, "fixed": then - now, "known": now & then}
            assert await changes(ui, last, first) == {name: urls for name, urls in expected.items() if urls}
        for (first, then), (last, now) in itertools.pairwise(runs):
            assert (last.broken, last.new, last.fixed) == (len(now), len(now - then), len(then - now))
            assert await changes(ui, last) == await changes(ui, first, last)


async def test_a_run_at_its_limit_calls_fixed_only_what_it_saw_mended(site):
    site["/far"], site["/near"] = anchors("/on-far", "/on-both"), anchors("/typo", "/on-both", "/still")
    more = [f"/page-{number}" for number in range(20)]
    site.routes |= {path: f"<p>{path}" for path in more}
    async with interface(".") as ui:
        site["/"] = anchors("/far", "/near")
        whole = await check(ui, site.url)
        site["/"], site["/near"] = anchors("/near", "/still", "/fresh", *more, "/far"), anchors("/still")
        limited = [await check(ui, site.url, max_pages=8) for _ in range(2)]
        assert [(run.outcome, run.new, run.fixed) for run in limited] == [("limit", 1, 1), ("limit", 0, 0)]
        assert (await ui.get(SITE))["crawl"]["cut_short"] == [False, True, True]
        assert (await ui.html(f"{SITE}/history")).count("some cut") == (await ui.html("/")).count("some cut") == 2
        unread = {"on-far", "on-both"}
        expected = {"new": {"fresh"}, "fixed": {"typo"}, "known": {"still"}, "unchecked": unread}
        assert await changes(ui, limited[0]) == await changes(ui, limited[1], whole) == expected
        site["/far"] = anchors("/on-far")
        last = await check(ui, site.url)
        assert await changes(ui, last) == {"fixed": {"on-both"}, "known": {"still", "fresh", "on-far"}}


@pytest.mark.parametrize("is_dropped", [True, False], ids=["its link is dropped", "its first page is missing"])
async def test_a_section_that_no_link_leads_to_is_listed_once_and_is_neither_fixed_nor_new(site, is_dropped):
    site["/old/1"] = anchors("/in-old", "/shared", "/still")
    before = {"/": "<title>Home</title>" + anchors("/old/", "/shared", "/still")}
    before["/old/"] = "<title>Old</title>" + anchors("/old/1")
    after = {"/": "<title>Home</title>" + anchors("/still", *([] if is_dropped else ["/old/"])), "/old/": status(404)}
    async with interface(".") as ui:
        runs = []
        for routes in (before, after, after, before):
            site.routes |= routes
            runs.append(await check(ui, site.url, warn=["missing-title"]))
        first, lost, later, back = runs
        for run, since in ((lost, None), (later, first)):
            assert (await changes(ui, run, since))["unreached"] == {"in-old", "shared"}
            assert await changes(ui, run, since, of="findings") == {"unreached": {"1"}}
        assert (await changes(ui, later)).keys() == {"known"} and lost.fixed == back.new == 0
        assert "No longer reached" in await ui.html(f"{SITE}/changes?run={lost.at}")


async def test_warnings_are_one_count_on_every_screen_and_in_the_reports(site):
    pages = [f"/{number}" for number in range(4)]
    site.routes |= {path: f'<title>{path}</title><p>{path}<img src="/ant.png">' for path in pages}
    site["/"], site["/old"], site["/ant.png"] = anchors("/old", *pages), moved("/0", 301), "<p>"
    async with interface(".") as ui:
        await check(ui, site.url, warn=["missing-alt"])
        report = antcrawl.read_report("s.antcrawl")
        assert len(report.findings) == 1
        assert re.search(r"Warnings</span><strong[^>]*>5<", await ui.html(SITE))
        assert re.search(r"Warnings <span[^>]*>5<", await ui.html(f"{SITE}/audit"))
        assert "With a warning <b>1<" in (links := await ui.html(f"{SITE}/links")) and "Warnings" not in links
        assert "Warnings</dt><dd>5<" in report.render("html") and "## Warnings (5)" in report.render("markdown")
        assert "Warnings: on 1 link" in report.render() and "Findings: 4 missing-alt" in report.render()
        refused = await ui.get(f"{SITE}/findings?rule=missing-alts")
        assert refused["status"] == 400 and "missing-alt?" in refused["error"].replace("'", "")


async def test_a_run_at_its_limit_claims_nothing_for_a_rule_that_needs_the_whole_site(site):
    more = [f"/page-{number}" for number in range(9)]
    site.routes |= {path: f"<title>{path}</title>" for path in more}
    site["/a"], site["/twin"], site["/bare"] = "<title>Ants</title>a", "<title>Ants</title>b", "<p>bare"
    site["/"], rules = (
        "<title>Home</title>" + anchors("/a", "/bare", *more, "/twin"),
        ["missing-title", "duplicate-title"],
    )
    async with interface(".") as ui:
        await check(ui, site.url, warn=rules)
        site["/bare"] = "<title>Titled</title>"
        run = await check(ui, site.url, warn=rules, max_pages=5)
        assert await changes(ui, run, of="findings") == {"fixed": {"bare"}, "unchecked": {"a", "twin"}}


async def test_what_is_ignored_changes_no_past_run_and_is_never_fixed(site):
    site["/"], site["/old"], site["/here"] = anchors("/gone", "/lost", "/old"), moved("/here", 301), "<p>here"
    async with interface(".") as ui:
        first = await check(ui, site.url)
        before = await changes(ui, first)
        Path("antcrawl.toml").write_text(
            f'[[ignore-link]]\nurl = "{site.url}/gone"\n'
            f'[[ignore-link]]\nurl = "{site.url}/old"\nrule = "permanent-redirect"\n'
        )
        await catch_up(ui)
        shown = await ui.get(f"{SITE}/history")
        assert (shown["runs"][0]["broken"], shown["crawl"]["result"]["broken"]) == (2, 1)
        assert await changes(ui, first) == before == {"known": {"gone", "lost", "old"}}
        second = await check(ui, site.url)
        assert await changes(ui, second) == {"known": {"lost"}, "ignored": {"gone", "old"}}
        Path("antcrawl.toml").write_text('ignore-warning = ["permanent-redirect"]')
        assert await changes(ui, await check(ui, site.url)) == {"known": {"gone", "lost"}, "unchecked": {"old"}}


async def test_runs_of_two_addresses_are_not_compared(site, outside):
    site["/"], outside["/"] = anchors("/gone", "/lost"), anchors("/gone", "/other")
    async with interface(".") as ui:
        first, second, third = [await check(ui, one.url) for one in (site, outside, outside)]
        assert (second.new, second.fixed, second.moved_to) == (None, None, outside.url + "/")
        assert await changes(ui, second) == await changes(ui, third) == {"known": {"gone", "other"}}
        assert (await ui.get(f"{SITE}/changes?run={third.at}&since={first.at}"))["refusal"] == "other-address"
        shown = await ui.get(f"{SITE}/history")
        assert [[run["at"] for run in shown[key]] for key in ("trend", "comparable")] == [
            [second.at, third.at],
            [third.at, second.at],
        ]
        for query, status_code in (("run=soon", 400), ("run=nan", 404), ("since=1", 404), ("show=x", 400)):
            assert (await ui.get(f"{SITE}/changes?{query}"))["status"] == status_code


@pytest.mark.parametrize(
    ("module", "name", "limit"), [(history, "_RUNS_KEPT", 3), (fault_history, "MOST_BYTES", 60_000)]
)
async def test_what_is_kept_is_bounded(site, monkeypatch, module, name, limit):
    monkeypatch.setattr(module, name, limit)
    sizes = []
    async with interface(".") as ui:
        for number in range(8):
            site["/"] = anchors(*(f"#gone-{number}-{n}" for n in range(40)))
            run = await check(ui, site.url)
            sizes.append(FILE.stat().st_size)
        assert sizes[-1] < 1.1 * sizes[-3] and (run.new, run.fixed) == (40, 40)
        runs = (await ui.get(f"{SITE}/history"))["runs"]
        assert (runs[0]["has_links"], runs[-1]["has_links"]) == (True, module is history)
        for one in runs:
            shown = await ui.get(f"{SITE}/changes?run={one['at']}")
            assert shown["counts"]["fixed"] == 40 if one["has_links"] else shown["refusal"] == "not-kept"


async def test_a_damaged_file_costs_only_the_links_that_it_held(site):
    site["/"] = anchors("/gone")
    async with interface(".") as ui:
        await check(ui, site.url)
        FILE.write_bytes(b"not a database" * 100)
        await check(ui, site.url)
        runs = (await ui.get(f"{SITE}/history"))["runs"]
        assert [(run["broken"], run["new"], run["has_links"]) for run in runs] == [(1, None, True), (1, None, False)]


async def test_the_audit_counts_and_filters_pages_as_the_report_and_the_export_do(site):
    site["/"] = "<title>Home</title>" + anchors("/hidden", "/copy", "/on", "/bare", "/gone")
    site["/hidden"], site["/bare"] = '<meta name="robots" content="noindex"><p>hidden', "<p>bare"
    site["/copy"], site["/on"] = '<link rel="canonical" href="/bare">', '<meta http-equiv="refresh" content="0;url=/">'
    async with interface(".") as ui:
        await check(ui, site.url)
        assert not (await ui.get(f"{SITE}/audit"))["is_on"]
        await check(ui, site.url, audit=True)
        site["/bare"] = "<title>Bare</title>"
        run, audit = await check(ui, site.url, audit=True), await ui.get(f"{SITE}/audit")
        found = [one.rule for one in antcrawl.read_report("s.antcrawl").ungrouped().findings]
        counts = {one["code"]: one["count"] for one in audit["rules"]}
        assert counts == {"http-status": 1} | {code: found.count(code) for code in found} and not run.partial
        assert "Without a finding" in await ui.html(f"{SITE}/audit")
        trends = {one["code"]: one["trend"] for one in audit["rules"] + audit["without_findings"]}
        assert trends["http-status"] == [1, 1, 1]
        assert trends["missing-title"] == [found.count("missing-title") + 1, found.count("missing-title")]
        expected = {"indexable": {"", "bare"}, "noindex": {"hidden"}, "canonicalized": {"copy"}, "redirect": {"on"}}
        assert audit["indexability"] == {name: len(pages) for name, pages in expected.items()}
        for name, pages in (expected | {"not-indexable": {"hidden", "copy", "on"}}).items():
            listed = (await ui.get(f"{SITE}/pages?show={name}"))["pages"]
            assert {page["url"].rpartition("/")[2] for page in listed} == pages
