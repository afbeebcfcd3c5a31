"""Decodes stored refusals and results, and gives each its `Cause`.

Format 1 has no column for a refusal's cause, and results from earlier releases have none either, so it is recovered
from the message. No other module may test a message. These phrases are part of the store format: to reword one, add the
new wording here and keep the old.
"""

import msgspec

from antcrawl.model.result import Cause, Reason, Refusal, Result

_decode = msgspec.msgpack.Decoder(Result).decode


def decode_refusal(reason: str, message: str) -> Refusal:
    known = Reason(reason)
    return Refusal(known, message, _cause_of(known, message))


def decode_result(packed: bytes) -> Result:
    result = _decode(packed)
    if result.reason is not None and result.cause is None:
        result.cause = _cause_of(result.reason, result.message)
    return result


def _cause_of(reason: Reason, message: str) -> Cause | None:
    if reason is Reason.ROBOTS:
        if message.startswith("robots.txt says"):  # first, because the site chooses the words that follow
            return Cause.ROBOTS_RULE
        if message.startswith("robots.txt asks for a Crawl-delay"):
            return Cause.ROBOTS_DELAY
        if message.endswith("forbids the whole host"):
            return Cause.ROBOTS_OUTAGE
    elif reason is Reason.CONNECTION and message == "the network is unreachable":
        return Cause.NO_ROUTE
    return None
