"""A check spends itself on a site's real pages, and loses none of them."""

import json

import pytest

from antcrawl import check, crawl, export
from antcrawl.crawling.real_pages import names_an_order
from antcrawl.features.real_pages.reviewing import Reviewing
from antcrawl.model.ending import Ending
from tests.support.findings import broken, entry, skipped
from tests.support.replies import Reply, anchors, moved, text

TOOL = '<meta name=robots content="noindex,nofollow">'
NOINDEX = "<meta name=robots content=noindex>"
PROSE = "<p>" + "The colony moves its brood twice a day. " * 8
FIRST = "<link rel=canonical href=/list>"
MANY = range(60)
WIKI = anchors("/?action=history", "/?action=edit")


def checked(site, pages, **options):
    site.routes.update({"/?action=history": TOOL, "/?action=edit": TOOL, **pages})
    return check(site.url, concurrency=1, **options)


def test_a_tools_links_to_further_tools_are_not_checked_unless_asked(site):
    pages = {"/": anchors("/w?t=A&action=history"), "/w?t=A&action=history": TOOL + anchors("/w?t=A&diff=1", "/gone")}
    report = checked(site, pages)
    assert (broken(report, site), report.summary.pages, site.requests("/w?t=A&diff=1")) == ({"/gone"}, 1, [])
    note = "not all links were checked on 1 page of the site's tools and copies; --follow-tools checks them"
    assert report.notes == [note]
    assert broken(check(site.url, follow_tools=True), site) == {"/w?t=A&diff=1", "/gone"}


def test_a_wikis_tool_has_its_plain_links_checked_if_a_real_page_links_to_it(site):
    pages = {
        "/": WIKI + anchors("/tools", "/?oldid=1"),
        "/tools": TOOL + anchors("/version", "/gone", "/#stale", "/tools?days=7&limit=50") + "<img src=/gone.png>",
        "/version": TOOL + anchors("/licence"),
        "/?oldid=1": TOOL + anchors("/deleted-long-ago"),
    }
    report = checked(site, pages)
    assert (broken(report, site), site.requests("/licence")) == ({"/gone", "/gone.png"}, [])
    assert [source.page for source in entry(report, "/gone").sources] == [site.url + "/tools"]


@pytest.mark.parametrize(
    "pages",
    [
        {"/": TOOL + anchors("/w?a=1&b=2"), "/w?a=1&b=2": TOOL + anchors("/gone")},
        {"/": anchors("/list"), "/list": anchors("?page=2"), "/list?page=2": FIRST + NOINDEX + anchors("/gone")},
        {"/": anchors("/list?letter=B"), "/list?letter=B": FIRST + anchors("/gone"), "/list": "A"},
        {"/": anchors("/tag"), "/tag": NOINDEX + anchors("/gone")},
        {"/": WIKI + anchors("/all"), "/all": TOOL + anchors("/real"), "/real": anchors("/gone")},
        {"/": WIKI + anchors("/v1/"), "/v1/": TOOL + anchors("a/"), "/v1/a/": TOOL + anchors("b"),
         "/v1/a/b": TOOL + PROSE + anchors("/gone")},
    ],
    ids=["staging", "pager", "canonical alone", "noindex alone", "behind a tool", "archived section"],
)  # fmt: skip
def test_no_real_page_is_lost(site, pages):
    assert broken(checked(site, pages), site) == {"/gone"}


def test_a_staging_site_still_has_tools(site):
    pages = {"/": TOOL + WIKI + anchors("/?version=1"), "/?version=1": TOOL + PROSE + anchors("/?version=0", "/gone")}
    assert (broken(checked(site, pages)), site.requests("/?version=0")) == (set(), [])


def test_a_wiki_whose_new_pages_are_hidden_is_known_by_them(site):
    pages = {
        "/": anchors(*(f"/d?id=p{n}" for n in range(5))),
        "/d?id=p0&do=media": TOOL + anchors("?id=p0&tab=2&do=media"),
    }
    for n in range(5):
        pages[f"/d?id=p{n}"] = TOOL + anchors(f"?id=p{n}&do=revisions", f"?id=p{n}&do=edit", "?id=p0&do=media", "#gone")
        pages[f"/d?id=p{n}&do=revisions"] = pages[f"/d?id=p{n}&do=edit"] = TOOL
    assert broken(checked(site, pages), site) == {f"/d?id=p{n}#gone" for n in range(5)}


def test_a_second_check_on_one_store_judges_the_site_anew(site):
    pages = {"/": WIKI + anchors("/a"), "/a": TOOL + anchors("/b"), "/b": TOOL + anchors("/gone")}
    assert broken(checked(site, pages, store="s.antcrawl")) == set()
    assert broken(checked(site, {"/": anchors("/a")}, store="s.antcrawl"), site) == {"/gone"}


def test_another_site_s_tool_is_none_of_ours(site, outside):
    outside["/?action=history"] = TOOL + "<p id=a>"
    assert checked(site, {"/": anchors(outside.url + "/?action=history#a")}).notes == []


def test_waiting_links_are_requested_though_another_site_is_given_up(simulation):
    site, other = simulation.serve(), simulation.serve("127.0.0.2")
    site["/"] = anchors("/?view=grid")
    other["/"], other.fallback = anchors(*(f"/{n}" for n in MANY)), Reply("", 503)
    other["/robots.txt"] = text("")
    report = simulation.check([site.url, other.url], max_outage=20)
    assert (report.summary.complete, broken(report, site) >= {"/?view=grid"}) == (False, True)


def posts(link, target, answer):
    pages = {"/": WIKI + anchors(*(f"/post/p{n}" for n in MANY))}
    for n in MANY:
        pages[f"/post/p{n}"] = (
            f"<main>Post {n} <a href='{link.format(n)}'>x</a></main>" if link[0] != "<" else link.format(n)
        )
        if link.startswith("/links-to"):  # Such a link waits only on a wiki's page.
            pages[f"/post/p{n}"] += anchors("?action=history", "?action=edit")
            pages |= {f"/post/p{n}?action={action}": TOOL for action in ("history", "edit")}
        pages[target.format(n)] = answer(n)
    return pages


@pytest.mark.parametrize(
    ("link", "target", "answer"),
    [
        ("/w?title=P{}&action=edit", "/w?title=P{}&action=edit", lambda n: f"{TOOL}Edit {n}"),
        ("?reply={}", "/post/p{0}?reply={0}", lambda n: f"{NOINDEX}<link rel=canonical href=/post/p{n}>"),
        ("/in?next=p{}", "/in?next=p{}", lambda n: f"<main>Log in<input type=password><input value={n}></main>"),
        ("/links-to/p{}", "/links-to/p{}", lambda n: Reply(f"{TOOL}Links to {n}", 200 if n % 2 else 404)),
        ("/links-to/p{}", "/links-to/p{}", lambda n: Reply(f"{TOOL}Nothing links to {n}", 404)),
        ("<link rel=shortlink href=/?p={}>", "/?p={}", lambda n: moved(f"/post/p{n}", 301)),
        ("<link rel=alternate type=application/rss+xml href=p{}/feed>", "/post/p{}/feed", lambda n: text(str(n))),
    ],
)
def test_many_links_of_one_dull_pattern_are_sampled(site, link, target, answer):
    report = checked(site, posts(link, target, answer), all=True)
    asked = sum(bool(site.requests(target.format(n))) for n in MANY)
    assert 5 <= asked <= 15
    assert set(skipped(report).values()) == {"sampled"}
    assert (broken(report), [link.url for link in report.links if link.warnings]) == (set(), [])


def test_every_copy_is_read_since_one_may_have_something_of_its_own(site):
    pages = posts("?tab={}", "/post/p{0}?tab={0}", lambda n: f"<main>Post {n} <a href='?tab={n}'>x</a></main>")
    pages["/post/p50?tab=50"] += "<img src=/gone.png>"
    assert broken(checked(site, pages), site) == {"/gone.png"}


def sorted_lists(items, more=lambda n: ""):
    """Twenty lists in five orders each. `items` gives what one of them shows in one order."""
    pages = {"/": anchors(*(f"/q?tag={n}" for n in range(20)))} | {f"/item/{n}": "Item" for n in range(200)}
    for n in range(20):
        orders = [f"/q?tag={n}&order={key}" for key in "abcde"]
        for at, url in enumerate([f"/q?tag={n}", *orders]):
            pages[url] = anchors(*orders, *(f"/item/{item}" for item in items(n, at))) + more(n)
    return pages


def test_the_other_orders_of_lists_are_sampled(site):
    report = checked(site, sorted_lists(lambda n, at: [n, n + 1][:: -1 if at else 1]), all=True)
    assert (report.summary.complete, set(skipped(report).values())) == (True, {"sampled"})
    assert len(skipped(report)) >= 90


@pytest.mark.parametrize("key", "abcde")
def test_each_order_is_in_the_sample(site, key):
    failing = {f"/q?tag={n}&order={key}": Reply("", 404) for n in range(20)}
    assert broken(checked(site, sorted_lists(lambda n, at: [n]) | failing), site) == set(failing)


def test_a_download_that_fails_in_one_order_is_found_for_every_list(site):
    pages = sorted_lists(lambda n, at: [n])
    for url in [url for url in pages if "order=" in url]:
        pages[url] += anchors(url + "&format=csv")
        pages[url + "&format=csv"] = Reply("", 404) if url.endswith("c") else text("a,b")
    assert broken(checked(site, pages), site) == {f"/q?tag={n}&order=c&format=csv" for n in range(20)}


@pytest.mark.parametrize("query", ["sort=price", "_sort_desc=id", "orderBy=-date", "list_order=name", "dir=desc"])
def test_an_order_is_known_by_its_usual_names(query):
    assert names_an_order(f"http://a.test/list?{query}")


@pytest.mark.parametrize("query", ["resort=alps", "border=red", "order=1042", "dir=photos"])
def test_a_parameter_that_resembles_an_order_is_none(query):
    assert not names_an_order(f"http://a.test/list?{query}")


def test_lists_whose_orders_show_other_items_are_read_in_all(site):
    pages = sorted_lists(lambda n, at: [n * 6 + at]) | {"/item/77": anchors("/gone")}
    assert broken(checked(site, pages), site) == {"/gone"}


def test_a_filter_that_names_an_order_is_read_in_one(site):
    pages = sorted_lists(lambda n, at: [n], lambda n: anchors(f"/q?tag={n}&state=shut&order=a"))
    pages |= {f"/q?tag={n}&state=shut&order=a": anchors("/gone") * (n == 7) + "Shut" for n in range(20)}
    assert broken(checked(site, pages), site) == {"/gone"}


def test_links_that_wait_when_a_check_stops_were_not_reached(site, monkeypatch):
    async def stop(self):
        self.crawl.stop(Ending.LIMIT)
        return True

    with monkeypatch.context() as patch:
        patch.setattr(Reviewing, "on_idle", stop)
        report = checked(site, {"/": anchors("/?view=grid")}, all=True, store="s.antcrawl")
    assert (report.summary.complete, list(skipped(report).values())) == (False, ["limit"])
    assert broken(check(site.url, store="s.antcrawl"), site) == {"/?view=grid"}


def test_a_small_wiki_is_checked_whole_and_an_empty_tool_is_no_fault(site):
    pages = posts("/links-to/p{}", "/links-to/p{}", lambda n: Reply(f"{TOOL}Links to {n}", 404 if n == 12 else 200))
    report = checked(site, pages | {"/": WIKI + anchors(*(f"/post/p{n}" for n in range(20)))})
    assert (broken(report), all(site.requests(f"/links-to/p{n}") for n in range(20))) == (set(), True)


def test_an_idle_wikis_list_of_changes_is_no_fault(site):
    pages = {
        "/": WIKI + anchors("/changes", "/gone"),
        "/changes": Reply('<div class="mw-changeslist-empty">No changes</div>', 404),
        "/gone": Reply('<div class="noarticletext">No such page</div>', 404),
    }
    assert broken(checked(site, pages), site) == {"/gone"}


@pytest.mark.parametrize("odd", [anchors("/gone"), Reply("", 404)])
def test_a_real_page_or_a_failure_in_the_sample_brings_back_the_rest(site, odd):
    target = "/w?title=P{}&action=edit"
    checked(site, posts(target, target, lambda n: f"{TOOL}{n}"))
    sampled = next(target.format(n) for n in MANY if site.requests(target.format(n)))
    report = checked(site, {sampled: odd}, all=True)
    assert (len(broken(report)), skipped(report)) == (1, {})
    assert all(site.requests(target.format(n)) for n in MANY)


@pytest.mark.parametrize("box", ["", "<input type=password>"])
def test_real_pages_with_queries_are_all_read(site, box):
    pages = posts("?id={}", "/post/p{0}?id={0}", lambda n: f"{box}<main>Item {n}{anchors('/gone') * (n == 50)}</main>")
    assert broken(checked(site, pages), site) == {"/gone"}


def test_real_pages_are_listed_first(site):
    pages = {"/": anchors("/a?sort=up", "/b", "/z"), "/a?sort=up": anchors("/gone"), "/z": anchors("/gone")}
    pages["/z"], pages["/a?action=edit"] = anchors("/gone", "/a?action=edit"), TOOL + anchors("/gone")
    pages["/b"] = Reply(anchors("/gone"), headers={"Link": '</x>; title="a, rel=canonical", </z>; rel="canonical"'})
    sources = entry(checked(site, pages), "/gone").sources
    assert [source.page.removeprefix(site.url) for source in sources] == ["/z", "/a?sort=up", "/b", "/a?action=edit"]


def test_a_page_with_a_query_is_listed_before_its_copies(site):
    page = "<link rel=canonical href=/?id=1>" + anchors("/gone")
    report = checked(site, {"/": anchors("/?from=list&id=1"), "/?from=list&id=1": page, "/?id=1": page})
    assert entry(report, "/gone").sources[0].page == site.url + "/?id=1"


def test_a_tab_stays_on_its_page_under_a_base_but_a_plain_link_does_not(site):
    links = '<a href="#size" data-toggle=tab>x</a><a href="#price">x</a><a href="#lost" role=tab>x</a>'
    pages = {"/": anchors("/hat"), "/hat": f'<base href="/">{links}<p id=size><p id=price>'}
    assert broken(checked(site, pages), site) == {"/#price", "/hat#lost"}


@pytest.mark.parametrize(
    "link", ['<a href="#{}" role=tab>x</a>', '<svg><use href="#{}"/></svg>', '<svg><use xlink:href="#{}"/></svg>']
)
def test_a_tab_or_an_icon_does_not_link_to_a_base_that_is_no_page(site, link):
    page = f'<base href="/static/"><p id=here>{link.format("here")}{link.format("lost")}'
    assert broken(checked(site, {"/": page}), site) == {"/#lost"}


def test_only_an_authors_red_links_are_broken(site):
    link = '<a class=new href="/w?title={}&amp;action=edit&amp;redlink=1">x</a>'
    report = checked(site, {"/": f"{link.format('Nest')}<li id=ca-talk>{link.format('Talk:Home')}"})
    assert (broken(report, site), site.targets) == ({"/w?title=Nest&action=edit&redlink=1"}, ["/"])


def test_dokuwikis_links_to_missing_pages_are_broken_but_not_in_its_breadcrumbs(site):
    link = '<a class=wikilink2 href="/doku.php?id={}">x</a>'
    trail = f"<div class=trace>{link.format('seen')}</div>"
    site["/"] = f"<meta name=generator content=DokuWiki><div class=mode_show>{trail}{link.format('nest')}</div>"
    site.fallback = TOOL + "This topic does not exist yet"
    assert broken(check(site.url), site) == {"/doku.php?id=nest"}


def test_a_streamed_404_is_broken_but_an_article_on_it_is_not(site):
    call = '$RX("B:0","NEXT_HTTP_ERROR_FALLBACK;404")'
    pages = {
        "/": anchors("/gone", "/blog"),
        "/gone": f"{NOINDEX}<script>{call}</script>",
        "/blog": f"<pre>{call}</pre>",
    }
    assert broken(checked(site, pages), site) == {"/gone"}


def test_a_soft_404_with_an_ordinary_title_is_found_beside_real_404s(site):
    site.fallback = lambda request: "<title>Shop</title>Try these" if "/item/" in request.target else Reply("", 404)
    pages = {f"/item/{n}": f"<title>Shop</title>Item {n}" for n in range(10)}
    report = checked(site, {"/": anchors("/gone", "/item/99", *pages), **pages})
    assert [link.url for link in report.links if link.warnings] == [site.url + "/item/99"]


@pytest.mark.parametrize(
    ("unknown", "warned"),
    [("This topic does not exist", ["/show?tid=99"]), ("Topic 0", []), ("We no longer meet" + " on a Monday" * 10, [])],
)
def test_a_soft_404_behind_a_query_is_found_but_a_default_record_is_none(site, unknown, warned):
    site.fallback = lambda request: "<input type=password>" + unknown if "tid=" in request.target else Reply("", 404)
    pages = {f"/show?tid={n}": f"<input type=password>Topic {n}" for n in range(10)}
    report = checked(site, {"/": anchors("/gone", "/show?tid=99", *pages), **pages})
    assert [link.url.removeprefix(site.url) for link in report.links if link.warnings] == warned


def test_the_example_domains_are_skipped(site):
    urls = ["https://example.com/a", "http://api.example.org:8080/", "https://example.net./", "https://ants.example/"]
    assert skipped(checked(site, {"/": anchors(*urls)}, all=True)) == dict.fromkeys(urls, "example")


@pytest.mark.parametrize("place", ["/sitemap_index.xml", "/wp-sitemap.xml", "/docs/sitemap.xml"])
def test_the_usual_places_of_a_sitemap_are_tried(site, place):
    site.routes.update({"/docs/": "Home", "/docs/alone": "Alone", place: text(site.url + "/docs/alone")})
    report = check(site.url + "/docs/", sitemap=True)
    assert (bool(site.requests("/docs/alone")), broken(report), report.notes) == (True, set(), [])


def test_an_exported_sitemap_lists_no_page_that_only_redirects(site, tmp_path):
    site["/"], site["/old"] = anchors("/old", "/older"), "<meta http-equiv=refresh content='0;url=/'>"
    site["/older"] = Reply("Moved", headers={"Refresh": "0; url=/"})
    crawl(site.url, store="s.antcrawl")
    export("s.antcrawl", output="sitemap.xml")
    assert (tmp_path / "sitemap.xml").read_text().count("<loc>") == 1
    export("s.antcrawl", output="pages.jsonl")
    rows = map(json.loads, (tmp_path / "pages.jsonl").read_text().splitlines())
    assert {row["final_url"] for row in rows} == {site.url + "/"}


def shelves(query, head):
    """A list whose other pages differ from it only by a query. One of them links to a product with a fault."""
    pages = {"/": anchors("/list"), "/list": anchors(*(query.format(n) for n in MANY))}
    for n in MANY:
        pages["/list" + query.format(n)] = f"{head}<main>Shelf {n}{anchors(f'/item/{n}')}</main>"
        pages[f"/item/{n}"] = f"Item {n}" + anchors("/gone") * (n == 50)
    return pages


def twins(link, target):
    """Posts that each name a twin. The first twins are still equal to their posts, and one is missing."""
    pages = {"/": anchors(*(f"/en/{n}" for n in MANY))}
    for n in MANY:
        pages[f"/en/{n}"] = pages[target.format(n)] = f"{link.format(target.format(n))}<main>Post {n}</main>"
    return pages | {target.format(50): Reply("", 404)}


def one_page(url, body):
    return {"/": WIKI + anchors(url), url: body + anchors("/gone"), "/list": "A", "/list?cat=3": "B"}


ORDINARY = {
    "pager of a category": one_page("/list?cat=3&page=2", NOINDEX + "<link rel=canonical href=/list?cat=3>"),
    "pager of a block": one_page("/list?cat=3&query-1-page=2", NOINDEX + FIRST),
    "cursor": one_page("/list?cat=3&after=x1", NOINDEX + "<link rel=canonical href=/list?cat=3>"),
    "letters": shelves("?letter={}", NOINDEX + FIRST),
    "letters that say nofollow": shelves("?letter={}", TOOL),
    "facets": shelves("?brand={}&view=grid", NOINDEX + FIRST),
    "translation": one_page("/list?lang=de", NOINDEX + FIRST + PROSE),
    "old version": one_page("/list?v=1.0", TOOL + FIRST + PROSE),
    "short private page": one_page("/thanks", TOOL + "<h1>Thank you</h1><p>Your guide is ready to download."),
    "archived table": one_page("/v1/options", TOOL + "<table>" + "<tr><td>size<td>Ants per nest" * 20 + "</table>"),
    "hreflang": twins("<link rel=alternate hreflang=de href={}>", "/de/{}"),
    "hreflang by query": twins("<link rel=alternate hreflang=de href={}>", "/en/{}?lang=de"),
    "language switch": twins("<a href={}>Deutsch</a>", "/en/{}?lang=de"),
    "canonical": twins("<link rel=canonical href={}>", "/latest/{}"),
    "next": twins("<link rel=next href={}>", "/more/{}"),
    "alternate": twins("<link rel=alternate type=application/pdf href={}>", "/print/{}.pdf"),
}  # fmt: skip


@pytest.mark.parametrize("name", ORDINARY)
def test_an_ordinary_site_that_resembles_tools_loses_no_fault(site, name):
    assert len(broken(checked(site, ORDINARY[name]))) == 1
