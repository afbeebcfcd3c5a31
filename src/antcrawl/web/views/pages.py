"""The pages of a site, and one page with its source, links, duplicates and history."""

from collections import Counter, defaultdict

from aiohttp import web

from antcrawl.app.sites.listing.places import with_places
from antcrawl.app.sites.listing.queries import PAGE_FILTERS, Queries
from antcrawl.app.sites.listing.schema import KINDS, PAGE_ORDERS, WARNING
from antcrawl.index.places import places_of
from antcrawl.model.links import Place, unpack_links
from antcrawl.model.plan import Plan
from antcrawl.model.result import PastVisit
from antcrawl.model.rows import Record
from antcrawl.store.protocol import Store
from antcrawl.support.paging import Window
from antcrawl.web.parameters import Data, NotFound, choice_of, list_path, listed_site_of, search_of, text_of, window_of
from antcrawl.web.views.source import source_tab

_SORTS = [sign + order for order in PAGE_ORDERS for sign in ("", "-")]
_FINDINGS_SHOWN = 200
_TABS = ("problems", "source", "out", "in", "duplicates", "history", "headers")


async def list_all(request: web.Request) -> Data:
    q, folder, window = search_of(request), text_of(request, "folder"), window_of(request)
    shown = choice_of(request, "show", PAGE_FILTERS, "all")
    order = choice_of(request, "sort", _SORTS, "-importance")
    site = await listed_site_of(request)
    others = choice_of(request, "others", ("true", "false"), "false") == "true"
    rows, total = await site.query(lambda listing: listing.pages(q, shown, folder, order, window, only_others=others))
    return {
        "crawl": site.describe(),
        "filter": {"q": q, "show": shown, "folder": folder, "sort": order, "others": others},
        "pages": rows,
        "top_importance": await site.query(Queries.top_importance),
        "paging": window.describe(total),
    }


async def show(request: web.Request) -> Data:
    url, window = text_of(request, "url"), window_of(request)
    site = await listed_site_of(request)
    record = (await site.store.read(lambda store: store.records([url], ["links"]))).get(url)
    back = list_path(site, back) if (back := text_of(request, "back")) else None
    is_unread = record is not None and record.refusal is None and record.current is None
    is_waiting = is_unread and site.has_more_to_request
    if record and record.result is None and is_waiting:
        return {"crawl": site.describe(), "page": {"url": url, "title": None, "waiting": True}, "back": back}
    if record is None or record.result is None:
        raise NotFound("this crawl has not fetched that URL")
    result, plan = record.result, site.plan
    visits = result.history or [PastVisit(result.fetched_at, result.status, False)]
    problems = await site.query(lambda listing: listing.problems_on(url))
    problems = await site.store.read(lambda store: with_places(store, plan, problems))
    problems.sort(key=lambda row: (KINDS.index(row["kind"]), row["line"] or 0, row["column"] or 0))
    faulty = {row["url"] for row in problems if "#" in row["url"]}
    targets = await site.store.read(lambda store: _out_links(store, plan, record, faulty))
    kinds = Counter(kind for kind, *_ in {(row["kind"], row["url"], row["fault"]) for row in problems})
    own_findings, _ = await site.query(lambda listing: listing.findings("", url, Window(1, _FINDINGS_SHOWN)))

    def read(listing: Queries) -> tuple[Data | None, dict[str, tuple[list[Data], int]]]:
        holders, holder_count = listing.leading_to(url, window)
        out = [listing.link(target) or {"url": target, "kind": None} for target in window.of(targets)]
        return listing.page(url), {
            "problems": (list(window.of(problems)), len(problems)),
            "out": (out, len(targets)),
            "in": ([listing.page(one) or {"url": one, "title": None} for one in holders], holder_count),
            "duplicates": listing.duplicates(url, window),
            "history": ([visit._asdict() for visit in window.of(visits[::-1])], len(visits)),
            "headers": ([{"name": n, "value": v} for n, v in window.of(result.headers)], len(result.headers)),
        }

    indexed, lists = await site.query(read)
    tab = choice_of(request, "tab", _TABS, "problems" if problems or own_findings else "out")
    facts: Data = {"url": url, "title": result.title, "status": result.status, "depth": (indexed or {}).get("depth")}
    facts |= {"time": result.elapsed, "content_type": result.content_type, "fetched_at": result.fetched_at}
    facts |= {"canonical": result.canonical, "redirected_to": result.location, "size": result.size}
    facts |= {"waiting": is_waiting, "unreached": is_unread and not is_waiting}
    data = {
        "crawl": site.describe(),
        "page": facts | (indexed or {}) if site.is_behind else (indexed or {}) | facts,
        "totals": {name: total for name, (_, total) in lists.items()},
        "findings": {kind: kinds[kind] for kind in KINDS[: WARNING + 1]},
        "page_findings": own_findings,
        "tab": tab,
        "back": back,
    }
    if tab == "source":
        return data | await source_tab(request, site, record)
    return data | {"rows": lists[tab][0], "paging": window.describe(lists[tab][1])}


def _out_links(store: Store, plan: Plan, page: Record, faulty: set[str]) -> list[str]:
    """List a page's links. Each `faulty` fragment is one, and a URL that is named only with those is left out."""
    names: dict[Place, str] = {}
    wanted = {page.url: faulty | {url.partition("#")[0] for url in faulty}} if faulty else {}
    for _, url, place in places_of(store, plan, wanted):
        names[place] = max(url, names.get(place, ""))  # The one with the fragment is the greater.
    by_target = defaultdict(set)
    for url in names.values():
        by_target[url.partition("#")[0]].add(url)
    targets = unpack_links(page.links).targets if page.links else []
    return [url for target in targets for url in sorted(by_target.get(target) or [target])]
