"""Runs that are cut short, and the exit codes."""

import pytest

from antcrawl import check
from tests.support.cli import finish, press_ctrl_c, run_cli, started
from tests.support.findings import broken, skipped
from tests.support.replies import Reply, anchors, silence, status

PAGES = [f"/p{n}" for n in range(20)]


def test_max_pages_is_exact_and_says_so(site):
    site["/"] = anchors(*PAGES)
    site.offer(*PAGES)
    report = check(site.url, max_pages=5, all=True)
    assert (len(site.targets), report.exit_code, report.summary.complete) == (5, 3, False)
    assert skipped(report, site) == dict.fromkeys(set(PAGES) - set(site.targets), "limit")


def test_max_pages_counts_only_fetches_in_scope(site, outside):
    site["/"], site["/a"] = anchors(*(outside.url + page for page in PAGES), "/a"), "here"
    outside.offer(*PAGES)
    report = check(site.url, max_pages=2)
    assert (report.exit_code, report.summary.complete, report.summary.ok) == (0, True, 22)


def test_broken_link_outranks_a_limit(site):
    site["/"] = anchors(*PAGES)
    report = check(site.url, max_pages=3)
    assert (report.exit_code, report.summary.complete, report.summary.broken) == (1, False, 2)


def test_fragment_of_an_unfetched_page_is_not_broken(site):
    site["/"] = anchors("/p#x")
    report = check(site.url, max_pages=1)
    assert (broken(report), report.exit_code) == (set(), 3)


def test_max_time_does_not_wait_for_or_condemn_a_request_in_flight(simulation):
    site = simulation.serve()
    site["/"], site["/p"] = anchors("/p"), silence
    report = simulation.check(site.url, max_time=1, timeout=10, max_retries=0)
    assert (broken(report), report.exit_code, report.summary.complete) == (set(), 3, False)
    assert simulation.now == pytest.approx(1, abs=0.01)


def test_report_names_the_limit(site):
    site["/"] = anchors(*PAGES)
    done = run_cli("check", site.url, "--max-pages", "1")
    assert done.code == 3
    assert "--max-pages" in done.out


def test_strict_fails_on_unverified_links(site, outside):
    site["/"], outside["/"] = anchors(outside.url), status(403)
    assert check(site.url).exit_code == 0
    assert run_cli("check", site.url, "--strict").code == 1


def test_one_dead_start_among_several_is_a_broken_link(site, dead_url):
    site["/"] = "home"
    report = check([dead_url, site.url], max_retries=0)
    assert (broken(report), report.exit_code, report.broken[0].sources) == ({f"{dead_url}/"}, 1, [])


@pytest.mark.parametrize("answer", [status(404), status(401), status(429), b""])
def test_start_that_cannot_be_read_is_no_success(site, answer):
    site["/"] = answer
    report = check(site.url, max_retries=0)
    assert report.exit_code == 2
    assert site.host in report.error


def test_excluded_start_is_no_success(site):
    site["/"] = "home"
    assert run_cli("check", site.url, "--exclude", ".").code == 2


def test_start_that_is_no_page_is_no_silent_success(site):
    site["/"] = Reply(b"\x89PNG", type="image/png")
    report = check(site.url)
    assert report.exit_code == 2 or report.notes


@pytest.mark.parametrize("flags", [["--processes", "1"], ["--processes", "2", "--format", "json"]])
def test_ctrl_c_prints_what_was_found(site, flags):
    site["/"], site["/a"], site["/held"] = anchors("/void", "/a"), anchors("/held"), silence
    with started("check", site.url, "--host-concurrency", "1", *flags) as process:
        site.wait_for("/held")
        press_ctrl_c(process)
        done = finish(process, timeout=15)
    assert done.code == 130
    assert f"{site.url}/void" in done.out
    if "json" in flags:
        assert (done.json["summary"]["complete"], done.json["summary"]["broken"]) == (False, 1)
