"""The audit: each rule with its count and trend, and one rule with its explanation and findings."""

import asyncio
import dataclasses
import json

from aiohttp import web

from antcrawl.app.sites.config_file import config_name, ignored_links
from antcrawl.app.sites.history import TREND_RUNS
from antcrawl.app.sites.listing.queries import LinkFilter, Queries
from antcrawl.app.sites.listing.schema import KINDS
from antcrawl.app.sites.site import WatchedSite
from antcrawl.config.ignored_links import EVERY_PAGE
from antcrawl.model.finding import Severity, Subject
from antcrawl.model.result import Reason
from antcrawl.ruleset.registry import describe, describe_all
from antcrawl.web.parameters import Data, choice_of, listed_site_of, text_of, window_of
from antcrawl.web.wording import describe_gap

_SEVERITIES = list(Severity)  # These are in the order of the listing's first `KINDS`.


async def show(request: web.Request) -> Data:
    site = await listed_site_of(request)
    meta, known = site.listing.meta or {}, await asyncio.to_thread(_rules)
    found = [*await site.query(_link_rules), *meta["rules"]]
    rules = sorted(found, key=lambda one: (_SEVERITIES.index(one["severity"]), -one["count"]))
    counted = {one["code"] for one in rules}
    on = [known[code] for code in meta["rules_on"] if code in known]
    quiet = [one for one in on if (one["audit"] or not one["default"]) and one["code"] not in counted]
    past = await _past_counts(site)
    return {
        "crawl": site.describe(),
        "is_on": any(one["audit"] for one in on),
        "is_due": "audit" in site.record.edited,
        "rules": [one | _trend_of(one, past) for one in rules],
        "without_findings": [one | {"count": 0} | _trend_of(one, past) for one in quiet],
        "ignored": meta["ignored_findings"],
        "unjudged": [describe_gap(*gap) for gap in meta["audit_gaps"]],
        "indexability": await site.query(Queries.indexability),
    }


async def findings(request: web.Request) -> Data:
    """List what the rules found wrong with pages and with the site. A rule about links has its links listed."""
    code, window = text_of(request, "rule"), window_of(request)
    shows_ignored = choice_of(request, "ignored", ("true", "false"), "false") == "true"
    site = await listed_site_of(request)
    meta, rule = site.listing.meta or {}, (await asyncio.to_thread(_rules)).get(code)
    if code and not (rule or code in set(Reason)):
        describe(code)  # This raises, and names the nearest rule.
    data = {"crawl": site.describe(), "rule": code, "rules": meta["rules"], "described": rule, "findings": []}
    data["is_on"] = code in meta["rules_on"]
    if "verdict" in request.query or (rule and rule["subject"] == Subject.LINK):
        verdict = choice_of(request, "verdict", ("problems", *KINDS[: len(_SEVERITIES)]), "problems")
        links, total = await site.query(lambda listing: listing.links(LinkFilter(verdict, code), window))
        return data | {"links": links, "paging": window.describe(total)}
    rows, total = await site.query(lambda listing: listing.findings(code, "", window, shows_ignored))
    tables, urls = ignored_links(site.folder), (EVERY_PAGE, *(row["url"] for row in rows)) if shows_ignored else ()
    return data | {
        "findings": rows,
        "shows_ignored": shows_ignored,
        "ignored": meta["ignored_findings"].get(code, 0) if code else sum(meta["ignored_findings"].values()),
        "reasons": {url: tables.reason_for(url, code) for url in urls},
        "config_file": config_name(site.folder),
        "paging": window.describe(total),
    }


def _rules() -> dict[str, Data]:
    """Describe every rule. The first call imports them."""
    return {rule.code: dataclasses.asdict(rule) for rule in describe_all()}


def _link_rules(listing: Queries) -> list[Data]:
    """Count the links as their list does. One rule may find some broken, and leave others unverified."""
    known = _rules()
    return [
        known.get(row["reason"], {"code": row["reason"], "subject": Subject.LINK, "summary": row["reason"]})
        | {"severity": _SEVERITIES[row["kind"]], "verdict": KINDS[row["kind"]]}
        | {"count": row["count"], "new": row["new"]}
        for row in listing.reasons()
    ]


async def _past_counts(site: WatchedSite) -> list[Data]:
    kept = await asyncio.to_thread(site.runner.faults.runs)
    runs = ((run, kept.get(run.at)) for run in site.record.trend[-TREND_RUNS:])
    return [
        json.loads(one.rules) | {"cut_short": run.outcome != "finished"} for run, one in runs if one and one.is_listed
    ]


def _trend_of(rule: Data, past: list[Data]) -> Data:
    """Give the rule's count in each run in which it was on."""
    code, is_always_on = rule["code"], rule["severity"] != Severity.WARNING
    runs = [run for run in past if is_always_on or code in run["on"]]
    counts = [run["counts"].get(f"{rule['severity']} {code}", 0) for run in runs]
    return {"trend": counts, "cut_short": [run["cut_short"] for run in runs]}
