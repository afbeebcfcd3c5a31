"""The messages that a run writes today must decode to the right cause. Rewording one fails here."""

from contextlib import closing

import pytest

from antcrawl import check
from antcrawl.model.result import Cause
from antcrawl.store.connect import connect_store
from tests.support.replies import Reply


@pytest.mark.parametrize(
    ("robots_txt", "cause"),
    [
        (Reply("User-agent: *\nDisallow: /"), Cause.ROBOTS_RULE),
        (Reply("User-agent: *\nCrawl-delay: 9000"), Cause.ROBOTS_DELAY),
        (Reply(status=503), Cause.ROBOTS_OUTAGE),
        (Reply("not gzip", headers={"Content-Encoding": "gzip"}), Cause.ROBOTS_OUTAGE),
    ],
)
def test_a_robots_refusal_is_read_back_with_its_cause(site, tmp_path, robots_txt, cause):
    site["/robots.txt"] = robots_txt
    check(site.url, store=tmp_path / "s", max_retries=0, processes=1)
    with closing(connect_store(tmp_path / "s")) as store:
        assert [row.refusal.cause for row in store.scan()] == [cause]
