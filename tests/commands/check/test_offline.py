import socket

import pytest

from antcrawl import check
from tests.support.findings import findings
from tests.support.replies import anchors

NAMES = ["one.test", "two.test", "three.test"]


def run(site, resolver, names, code, *others):
    for name in names:
        resolver.fail(name, code)
    site["/"] = anchors(*(f"http://{name}/p" for name in names), *others)
    return check(site.url, max_retries=0, processes=1)


@pytest.mark.parametrize("code", [socket.EAI_NONAME, socket.EAI_AGAIN])
def test_no_network_is_said_once_and_the_site_is_still_judged(site, resolver, code):
    report = run(site, resolver, NAMES, code, "/gone")
    assert findings(report, site, "broken") == {"/gone": "http-status"}
    assert len(report.unverified) == 3
    assert len({link.message for link in report.unverified}) == 1
    assert ["no network" in note for note in report.notes] == [True]
    assert report.render("text").count("no network") == 1
    assert set(resolver.asked) == set(NAMES)


def test_dead_names_on_a_working_network_stay_broken(site, outside, resolver):
    resolver.add("alive.test", outside.address)
    outside["/"] = "here"
    report = run(site, resolver, NAMES, socket.EAI_NONAME, outside.url_as("alive.test"))
    assert (len(report.broken), report.notes) == (3, [])


@pytest.mark.parametrize("names", [NAMES[:1], NAMES[:2], ["a.one.test", "b.one.test", "c.one.test"]])
def test_few_dead_domains_prove_nothing_about_the_network(site, resolver, names):
    report = run(site, resolver, names, socket.EAI_NONAME)
    assert (len(report.broken), report.notes) == (len(names), [])
