"""A site's past runs, and what changed between any two of them."""

import asyncio

import msgspec
from aiohttp import web

from antcrawl.app.sites.fault_history import CHANGES, PAGES_KEPT, KeptRun
from antcrawl.app.sites.history import PastRun
from antcrawl.app.sites.site import WatchedSite
from antcrawl.support.errors import UsageError
from antcrawl.web.parameters import Data, NotFound, choice_of, site_of, text_of, window_of

_CHARTED = 60


async def list_all(request: web.Request) -> Data:
    site, window = await site_of(request), window_of(request)
    runs, charted, kept = site.record.history, site.record.trend[-_CHARTED:], await _listed_runs(site)
    return {
        "crawl": site.describe(),
        "runs": [_describe(run, kept) for run in window.of(runs[::-1])],
        "trend": [{"at": run.at, "broken": run.broken, "cut_short": run.outcome != "finished"} for run in charted],
        "comparable": _comparable(site, kept, max(kept.values(), default=None)),
        "paging": window.describe(len(runs)),
    }


async def changes(request: web.Request) -> Data:
    """List what one run found new and fixed, against the run before it or the one that `since` names."""
    site, window = await site_of(request), window_of(request)
    subject = choice_of(request, "of", ("links", "findings"), "links")
    shown = choice_of(request, "show", ("", *CHANGES), "")
    later, earlier = _run_named(request, "run", site) or site.result, _run_named(request, "since", site)
    if later is None:
        raise NotFound("no run of this site has a result yet")
    if earlier and earlier.at > later.at:
        earlier, later = later, earlier
    kept, recorded = await _listed_runs(site), {run.at: run for run in site.record.history}
    end = kept.get(later.at)
    start = earlier.at if earlier else end and end.previous
    data: Data = {"crawl": site.describe(), "run": _describe(recorded[later.at], kept), "compared_with": start}
    data |= {"of": subject, "comparable": _comparable(site, kept, end), "refusal": None}
    if end is None or (start != end.previous and start not in kept):
        return data | {"refusal": "not-kept"}
    if start != end.previous and start and kept[start].since != end.since:
        return data | {"refusal": "other-address"}
    counts, shown, rows = await asyncio.to_thread(
        site.runner.faults.changes, start, end, subject == "links", shown, window
    )
    for row in rows:
        row["has_more_pages"] = len(row["pages"]) >= PAGES_KEPT
    urls = [row["url"] for row in rows]
    is_link = subject == "links"
    present: set[str] = set()
    if site.listing.meta:
        present = await site.query(lambda listing: set(filter(listing.link if is_link else listing.page, urls)))
    return data | {
        "show": shown,
        "counts": counts,
        "rows": [row | {"is_listed_now": row["url"] in present} for row in rows],
        "has_findings": any(run.findings for run in site.record.history),
        "paging": window.describe(counts[shown]),
    }


async def _listed_runs(site: WatchedSite) -> dict[float, KeptRun]:
    """Give the results on record whose faults are kept."""
    kept = await asyncio.to_thread(site.runner.faults.runs)
    return {run.at: kept[run.at] for run in site.record.results if run.at in kept and kept[run.at].is_listed}


def _run_named(request: web.Request, name: str, site: WatchedSite) -> PastRun | None:
    if not (text := text_of(request, name)):
        return None
    try:
        at = float(text)
    except ValueError:
        raise UsageError(f"{name}: expected the time `at` of a run, not {text!r}") from None
    if run := next((run for run in site.record.results if run.at == at), None):
        return run
    raise NotFound("the history has no such run with a result")


def _describe(run: PastRun, kept: dict[float, KeptRun]) -> Data:
    return msgspec.structs.asdict(run) | {"has_links": run.at in kept}


def _comparable(site: WatchedSite, kept: dict[float, KeptRun], like: KeptRun | None) -> list[Data]:
    """List the runs of the same address as this one, the latest first."""
    runs = (run for run in reversed(site.record.results) if like and run.at in kept)
    return [{"at": run.at, "broken": run.broken} for run in runs if like and kept[run.at].since == like.since]
