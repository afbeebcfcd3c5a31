"""Workers that share a host also share what they learn of its health."""

import itertools
import threading
import time

import pytest

import antcrawl
from tests.cluster.test_politeness import share_out
from tests.support.findings import findings
from tests.support.limited import TokenBucket
from tests.support.replies import after, status

pytestmark = pytest.mark.service


def test_rate_limit_is_kept_by_all_together(site, crew):
    bucket, lock = TokenBucket(30, 10, status(503)), threading.Lock()

    def answer(request):
        with lock:
            request.time = time.monotonic()  # in the order in which the bucket sees them
            return bucket(request) or "<p>page"

    starts, rules = share_out(site, 50, answer)
    crew.start_together(*starts, **rules)
    crew.finish()
    report = antcrawl.read_report(crew.store)
    assert (findings(report), report.summary.pages) == ({}, len(starts))
    assert bucket.refused < len(starts) / 2


def test_outage_is_waited_out_by_all(site, crew):
    count, back_at = itertools.count(), []

    def answer(request):
        if next(count) == 20:
            back_at.append(request.time + 3)
        return status(502) if back_at and request.time < back_at[0] else after(0.1)

    starts, rules = share_out(site, 30, answer)
    crew.start_together(*starts, **rules)
    crew.finish()
    report = antcrawl.read_report(crew.store)
    assert (findings(report), report.summary.pages, report.summary.complete) == ({}, len(starts), True)


def test_site_that_stays_down_is_left_by_all(site, crew):
    count = itertools.count()
    starts, rules = share_out(site, 60, lambda _: after(0.1) if next(count) < 20 else status(502))
    crew.start_together(*starts, max_outage=2, **rules)
    crew.finish()
    report = antcrawl.read_report(crew.store)
    assert (findings(report), report.exit_code) == ({}, 3)
    assert "stopped answering" in report.notes[0]
    assert len(site.log) < 100
