"""What ties a report to earlier ones: since when a link has failed, and the root of its URLs."""

import os
import time

from antcrawl.model.plan import Plan
from antcrawl.model.result import Result
from antcrawl.model.urls import origin_of


def broken_since(result: Result | None, plan: Plan) -> str | None:
    """When the link began to fail, or None if this run is the first to see it fail."""
    if result is None or not result.failing_since or result.failing_since >= max(result.fetched_at, plan.started_at):
        return None
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(result.failing_since))


def root_of(plan: Plan) -> str:
    """The part of the URLs that differs between two checkouts, or two previews, of one site."""
    if not plan.mounts:
        return origin_of(plan.starts[0]) + "/" if plan.starts else ""
    mount = plan.mounts[0]
    label = os.path.normpath(mount.label)
    if not mount.prefix.startswith("file:") or os.path.isabs(label) or label.startswith("..") or label == ".":
        return mount.prefix
    return mount.prefix.rsplit("/", label.count(os.sep) + 2)[0] + "/"  # the working folder
