"""From what happened to what it means for a link."""

import re
from collections.abc import Set
from typing import NamedTuple
from urllib.parse import unquote

from antcrawl.model.result import SKIP_REASONS, Cause, Reason, Refusal, Result, Verdict
from antcrawl.policy.anchors import index_of
from antcrawl.policy.code_hosts import names_a_later_part, names_lines

NO_ROUTE = "the network is unreachable"

_WALLS = frozenset({400, 401, 403, 406, 407, 408, 451})
_PARAMETER = re.compile(r"[\w.?-]+=")


class Judgement(NamedTuple):
    verdict: Verdict
    reason: Reason | None = None
    message: str = ""
    cause: Cause | None = None  # set only where a report has to tell it apart


GOOD = Judgement(Verdict.OK)


def judge(result: Result, own_host: bool) -> Judgement:
    """For the last reply of a chain of redirects."""
    status = result.status
    if result.reason is not None:
        doubtful = result.uncertain or result.reason in (Reason.RATE_LIMITED, Reason.BLOCKED, Reason.TOO_LARGE)
        doubtful |= not own_host and result.reason in (Reason.TIMEOUT, Reason.PROTOCOL)
        return Judgement(Verdict.UNVERIFIED if doubtful else Verdict.BROKEN, result.reason, result.message)
    if status is None or 200 <= status < 300:
        return GOOD
    said = describe_status(status)
    if status == 429:
        return Judgement(Verdict.UNVERIFIED, Reason.RATE_LIMITED, f"{said}: the server asks for fewer requests")
    if status == 999:
        return Judgement(Verdict.UNVERIFIED, Reason.BLOCKED, f"{said}: the server turns robots away")
    if status < 400:
        verdict = Verdict.UNVERIFIED if status in (300, 304) else Verdict.BROKEN
        return Judgement(verdict, Reason.HTTP_STATUS, f"{said}, but no Location to go to")
    if not own_host and (status in _WALLS or status >= 500):
        return Judgement(Verdict.UNVERIFIED, Reason.HTTP_STATUS, f"{said}: it may work in a browser, or later")
    return Judgement(Verdict.BROKEN, Reason.HTTP_STATUS, said)


def judge_refusal(refusal: Refusal) -> Judgement:
    if refusal.reason is Reason.GENERATED:
        return Judgement(Verdict.UNVERIFIED, refusal.reason, refusal.message)
    return Judgement(
        Verdict.SKIPPED if refusal.reason in SKIP_REASONS else Verdict.BROKEN, refusal.reason, refusal.message
    )


def describe_status(status: int) -> str:
    from http import HTTPStatus

    try:
        return f"{status} {HTTPStatus(status).phrase}"
    except ValueError:
        return f"status {status}"


def judge_fragment(
    fragment: str, anchors: Set[str], has_scripts: bool, url: str = "", is_shell: bool = False, is_source: bool = False
) -> Judgement:
    """Finds a fragment as a browser does: as written, then percent-decoded. `is_shell` is for an unrendered one."""
    written = fragment.partition(":~:")[0]  # the rest is a text directive
    decoded = unquote(written)
    if not written or written in anchors or decoded in anchors or decoded.lower() == "top":
        return GOOD
    if (has_scripts or is_source) and not anchors.isdisjoint(
        f"user-content-{name}" for name in (written, decoded, decoded.lower())
    ):
        return GOOD
    if names_lines(url, written):
        return GOOD
    if names_a_later_part(url, written):
        return Judgement(Verdict.UNVERIFIED, Reason.SCRIPT_FRAGMENT, "the code host adds this part by script")
    if written.startswith(("/", "!")) or (has_scripts and ("/" in decoded or "?" in written)):
        return Judgement(Verdict.UNVERIFIED, Reason.SCRIPT_FRAGMENT, "the fragment is a route that a script handles")
    if has_scripts and _PARAMETER.match(written):
        return Judgement(Verdict.UNVERIFIED, Reason.SCRIPT_FRAGMENT, "the fragment holds parameters for a script")
    if is_shell:
        return Judgement(Verdict.UNVERIFIED, Reason.SCRIPT_FRAGMENT, "the page is empty until its scripts have run")
    index = index_of(frozenset(anchors))
    if index.may_be_generated(decoded):
        return Judgement(Verdict.UNVERIFIED, Reason.GENERATED, "not in the page's source, but the build may add it")
    nearest = index.nearest(decoded)
    hint = f"; did you mean #{nearest}?" if nearest else ""
    return Judgement(Verdict.BROKEN, Reason.MISSING_FRAGMENT, "no element has this id" + hint)
