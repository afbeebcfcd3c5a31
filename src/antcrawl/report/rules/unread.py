"""A file that was to be read, and was not, must not pass."""

import os

from antcrawl.model.plan import Plan
from antcrawl.model.result import Reason
from antcrawl.report.data import Summary
from antcrawl.report.destinations import Destination


def count_if_unread(summary: Summary, plan: Plan, start: Destination) -> None:
    reason = start.judgement.reason
    if reason in (Reason.UNREADABLE, Reason.TOO_LARGE, Reason.PROTOCOL) and plan.mount_of(start.url):
        suffix = os.path.splitext(start.url)[1].lower()
        summary.unread[suffix] = summary.unread.get(suffix, 0) + 1
        summary.complete = False
