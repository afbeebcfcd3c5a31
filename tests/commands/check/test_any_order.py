"""Which tools and copies a check requests, and what it reports, depend on the site alone."""

import random

import pytest

from tests.support.replies import Reply, after
from tests.support.tangled_site import tangled_site


def outcome(site, report):
    """What was requested and reported. The probes for soft 404s have random names."""
    requested = {target for target in site.targets if "antcrawl-no-such-page" not in target}
    site.log.clear()
    links = {(link.url, link.verdict, link.reason, *sorted(one.page for one in link.sources)) for link in report.links}
    assert report.summary.complete
    return requested, links, report.summary.pages, report.notes


@pytest.mark.parametrize("seed", range(4))
def test_neither_the_order_of_answers_nor_a_resume_changes_a_check(simulation, tmp_path, seed):
    chance, site = random.Random(seed), simulation.serve()
    pages, faults = tangled_site(chance)
    site.fallback = lambda request: after(chance.random() ** 4, pages.get(request.target, Reply("", 404)))

    report = simulation.check(site.url, concurrency=1, all=True)
    assert {link.url.removeprefix(site.url) for link in report.links if link.verdict == "broken"} == faults
    assert sum(link.reason == "sampled" for link in report.links) > 60
    expected = outcome(site, report)

    assert outcome(site, simulation.check(site.url, concurrency=30, all=True)) == expected

    store = tmp_path / "check.db"
    for limit in sorted(chance.sample(range(1, report.summary.pages), 3)):
        assert not simulation.check(site.url, store=store, max_pages=limit).summary.complete
    assert outcome(site, simulation.check(site.url, store=store, max_pages=10_000, all=True)) == expected
