"""Pages that a sitemap lists and no page links to."""

from antcrawl.config.settings import Settings
from antcrawl.model import links as kinds
from antcrawl.model import need
from antcrawl.model.links import unpack_targets
from antcrawl.model.plan import Plan
from antcrawl.model.request import MAX_REDIRECTS
from antcrawl.store.protocol import Store


def find_orphans(store: Store, plan: Plan) -> set[str]:
    """Empty if the run left pages unread, since any of those might hold the link."""
    settings = Settings.of(plan.settings)
    if not settings.sitemap or settings.scope == "page" or settings.depth is not None or store.backlog(1):
        return set()
    listed: set[str] = set()
    pages: set[str] = set()
    linked = set(plan.web_starts()) | {mount.prefix for mount in plan.mounts}
    redirects: dict[str, str] = {}
    for row in store.scan(["links"]):
        result = row.current if row.needs else None
        if result is None:
            continue
        if result.location:
            redirects[row.url] = result.location.partition("#")[0]
        elif row.links and row.needs & need.READS:
            links = unpack_targets(row.links)
            if row.needs & need.SITEMAP and not result.is_page:
                listed.update(url for url, kind in zip(links.targets, links.kinds, strict=True) if kind & kinds.PAGE)
            else:
                pages.add(row.url)
                # A page's links to itself, its canonical URL among them, do not count.
                linked.update(url for url in links.targets if url not in (row.url, result.canonical))
                if result.canonical and not _is_same_page(result.canonical, row.url):
                    linked.add(result.canonical)

    def final_url(url: str) -> str:
        for _ in range(MAX_REDIRECTS):
            if url not in redirects:
                break
            url = redirects[url]
        return url

    reached = set(map(final_url, linked))
    return {url for url in listed if final_url(url) in pages and final_url(url) not in reached}


def _is_same_page(one: str, other: str) -> bool:
    return one.removesuffix("index.html").rstrip("/") == other.removesuffix("index.html").rstrip("/")
