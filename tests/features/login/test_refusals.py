"""Credentials that the site no longer takes stop the run, and spoil no result."""

import pytest

import antcrawl
from tests.support.proxies import basic
from tests.support.replies import anchors, status

PAGES = [f"/docs/{number}" for number in range(12)]


def protect(site, refusal, public_start=False):
    def guarded(answer):
        return lambda request: answer if request.headers.get("authorization") == basic("ann:right") else status(refusal)

    site["/"] = anchors(*PAGES) if public_start else guarded(anchors(*PAGES))
    for target in PAGES:
        site[target] = guarded(f"<title>{target}</title>")


@pytest.mark.parametrize("run", [antcrawl.check, antcrawl.crawl])
@pytest.mark.parametrize(("refusal", "public_start"), [(401, False), (401, True), (403, False)])
def test_a_mistyped_password_on_resume(site, run, refusal, public_start):
    protect(site, refusal, public_start)
    run(site.url, store="s", auth="ann:right", max_pages=4)
    stopped = run(site.url, store="s", auth="ann:hush")
    assert (stopped.exit_code, "refused" in stopped.error, "hush" in stopped.error) == (2, True, False)
    assert antcrawl.read_report("s").broken == []
    assert run(site.url, store="s", auth="ann:right").exit_code == 0
    assert {link.status for link in antcrawl.read_report("s", all=True).links} == {200}


def test_a_mistyped_password_on_a_refresh(site):
    protect(site, 401)
    antcrawl.crawl(site.url, store="s", auth="ann:right")
    changes = antcrawl.refresh("s", auth="ann:typo")
    assert ("refused" in changes.error, changes.failed) == (True, [])


def test_a_part_that_wants_another_login_stops_nothing(site):
    protect(site, 401)
    site["/docs/11"], site["/admin/"] = anchors("/admin/"), status(401)
    report = antcrawl.check(site.url, auth="ann:right", all=True)
    assert (report.error, [link.url for link in report.links if link.status == 401]) == (None, [site.url + "/admin/"])
