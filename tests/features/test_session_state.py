"""What a spider chose on a site is there again after a resume or a new login, or the run says that it may not be."""

import os
import re
from pathlib import Path
from urllib.parse import parse_qsl

import pytest

import antcrawl
from tests.support.cli import run_cli
from tests.support.members import Members
from tests.support.replies import Reply, anchors, moved, status
from tests.support.shop import items_in

ITEMS = [f"/item/{number}" for number in range(6)]
START = '<a href="/currency?to=eur">Euro</a><form method=post action=/currency><input name=to value=eur></form>'


class Shop:
    """It keeps the currency in a cookie of its own or, with `on_server`, under the session's id."""

    def __init__(self, site, on_server, confirm=None):
        self.site, self.on_server, self.currencies = site, on_server, {}
        self.confirm = confirm or (lambda headers: moved("/list", 303, headers))
        site["/"], site["/list"] = self.start, anchors(*ITEMS)
        site["/currency"] = site["/currency?to=eur"] = self.choose
        for target in ITEMS:
            site[target] = self.item

    def start(self, request):
        if "sid" in cookies_of(request):
            return START
        self.currencies[session := os.urandom(4).hex()] = "USD"
        return Reply(START, headers={"Set-Cookie": f"sid={session}"})

    def choose(self, request):
        if self.on_server:
            self.currencies[cookies_of(request)["sid"]] = "EUR"
        return self.confirm({} if self.on_server else {"Set-Cookie": "currency=EUR; Path=/; Max-Age=600"})

    def item(self, request):
        cookies = cookies_of(request)
        currency = cookies.get("currency") or self.currencies.get(cookies.get("sid"), "USD")
        return f"<h1>{request.target}</h1><span>{currency}</span><p>Served at 12:00:{len(self.site.log) % 60:02}"


def cookies_of(request):
    return dict(re.findall(r"(\w+)=(\w+)", request.headers.get("cookie", "")))


def spider_for(site, posts, store="s", **options):
    spider = antcrawl.Spider(site.url, store=store, concurrency=1, **options)
    spider.on()(lambda page: page.submit(label="list") if posts else page.follow_links(label="list"))
    spider.on("list")(
        lambda page: page.follow_links(label="item") if page.is_html else page.follow("/list", label="list")
    )
    spider.on("item")(lambda page: page.emit({"currency": page.select_one("span").text}))
    return spider


def currencies(store="s"):
    return [item["currency"] for item in items_in(store)]


def holds_any(secrets):
    stored = b"".join(path.read_bytes() for path in Path().glob("s*"))
    return any(secret.encode() in stored for secret in secrets)


@pytest.mark.parametrize(("posts", "on_server"), [(False, False), (False, True), (True, False)])
def test_a_chosen_currency_outlasts_every_resume(site, posts, on_server):
    shop = Shop(site, on_server)
    for pages in range(1, 10):
        assert spider_for(site, posts).run(max_pages=pages).exit_code == 0
    assert currencies() == ["EUR"] * 6
    assert sum(request.method == "POST" for request in site.log) == posts
    assert not holds_any(shop.currencies)


@pytest.mark.parametrize(("pages", "is_ajax"), [(3, False), (5, False), (2, True), (5, True)])
def test_a_posted_choice_that_the_server_kept_makes_the_run_incomplete(site, pages, is_ajax):
    Shop(site, on_server=True, confirm=is_ajax and (lambda _: Reply("{}", type="application/json")))
    assert spider_for(site, posts=True).run(max_pages=pages).exit_code == 0
    for _ in range(2):  # the store remembers it
        summary = spider_for(site, posts=True).run()
        assert (summary.exit_code, summary.complete, summary.lost_sessions) == (3, False, ["127.0.0.1"])
    assert "USD" in currencies()
    assert "earlier session" in summary.notes[-1]
    assert "earlier session" in run_cli("export", "s", "--items").err


@pytest.mark.parametrize(("posts", "pages", "code"), [(False, 3, 0), (False, 5, 3), (True, 3, 3), (True, 5, 3)])
def test_a_choice_that_comes_after_a_record_is_made_again_or_reported(site, posts, pages, code):
    Shop(site, on_server=True, confirm=lambda _: anchors(*ITEMS))
    site["/first"] = START
    spider = antcrawl.Spider(site.url, store="s", concurrency=1)
    spider.on()(lambda page: page.follow("/first", label="first"))
    spider.on("list")(lambda page: page.follow_links(label="item"))
    spider.on("item")(lambda page: page.emit({"currency": page.select_one("span").text}))

    @spider.on("first")
    def first(page):
        page.emit({"currency": "EUR"})
        page.submit(label="list") if posts else page.follow_links(label="list")

    spider.run(max_pages=pages)
    assert (spider.run().exit_code, "USD" in currencies()) == (code, bool(code))


def test_a_page_that_differs_at_every_visit_is_judged_by_its_records(site):
    shop = Shop(site, on_server=True)
    for target in ITEMS:
        site[target] = lambda request: shop.item(request) + " Also see" + " this" * len(site.log)
    spider_for(site, posts=False).run(max_pages=5)
    assert (spider_for(site, posts=False).run().exit_code, currencies()) == (0, ["EUR"] * 6)


def test_a_post_that_changed_nothing_is_no_reason_for_doubt(site):
    shop = Shop(site, on_server=True)
    site["/currency"] = moved("/list", 303)
    spider_for(site, posts=True).run(max_pages=5)
    site[ITEMS[1]] = "<span>USD</span> An edit between the runs."
    assert spider_for(site, posts=True).run().exit_code == 0
    assert (currencies(), len(shop.currencies)) == (["USD"] * 6, 2)


def test_a_site_without_cookies_gets_no_further_request(site):
    Shop(site, on_server=False, confirm=lambda _: moved("/list"))
    site["/"] = START
    spider_for(site, posts=False).run(max_pages=5)
    spider_for(site, posts=False).run()
    assert site.targets == ["/", "/currency?to=eur", "/list", *ITEMS]


@pytest.mark.parametrize(("posts", "on_server"), [(False, True), (True, False)])
def test_a_chosen_currency_outlasts_a_new_login(site, posts, on_server):
    shop, members = Shop(site, on_server), Members(site, 0, session_requests=7)
    for target in ("/", *ITEMS):
        site[target] = lambda request, page=site.routes[target]: (
            page(request) if members.admits(request) else moved("/login")
        )
    assert spider_for(site, posts, **members.options).run().exit_code == 0
    assert currencies() == ["EUR"] * 6
    assert len(members.sessions) > 1
    assert not holds_any([*members.sessions, *shop.currencies])


def test_a_cookie_that_repeats_a_token_is_not_kept(site):
    token = "a1b2c3d4e5f6a7b8c9d0"
    Shop(site, on_server=False)
    site["/"] = f"<form method=post action=/currency><input name=to value={token}><input name=pin value=4711></form>"
    site["/currency"] = lambda request: Reply(
        anchors(*ITEMS),
        headers=[
            ("Set-Cookie", f"{name}={value}")
            for name, (_, value) in zip(("who", "auth"), parse_qsl(request.body.decode()), strict=True)
        ],
    )
    spider_for(site, posts=True).run(max_pages=3)
    spider_for(site, posts=True).run()
    assert cookies_of(site.requests(ITEMS[0])[0]) == {"who": token, "auth": "4711"}
    assert cookies_of(site.requests(ITEMS[-1])[0]) == {}


async def test_a_crawlers_choice_comes_back_too(site):
    Shop(site, on_server=False)
    site["/"], seen = "<form method=post action=/currency><input name=to value=eur></form>", []
    for pages in (4, None):
        async with antcrawl.Crawler(site.url, store="s", max_pages=pages, concurrency=1) as crawler:
            async for page in crawler:
                if page.select("form"):
                    page.submit()
                seen += [span.text for span in page.select("span")]
    assert seen == ["EUR"] * 6
    await antcrawl.refresh_async("s")
    assert [cookies_of(request)["currency"] for request in site.requests(ITEMS[0])][:2] == ["EUR"] * 2


def test_a_choice_that_leads_to_many_lists_is_made_again(site):
    lists = [f"/list/{number}" for number in range(12)]
    Shop(site, on_server=True, confirm=lambda _: anchors(*lists))
    site.routes |= dict.fromkeys(lists, anchors(*ITEMS))
    spider = antcrawl.Spider(site.url, store="s", concurrency=1)
    spider.on()(lambda page: (page.emit({"currency": "EUR"}), page.follow("/currency?to=eur", label="lists")))
    spider.on("lists")(lambda page: page.follow_links(label="list"))
    spider.on("list")(lambda page: page.follow_links(label="item"))
    spider.on("item")(lambda page: page.emit({"currency": page.select_one("span").text}))
    spider.run(max_pages=14)
    assert (spider.run().exit_code, currencies()) == (0, ["EUR"] * 7)


@pytest.mark.parametrize("downloads", [False, True])
def test_downloads_and_many_like_steps_are_no_choices(site, downloads):
    def start(page):
        page.emit({"start": True})
        for number in range(12):
            page.download(f"/{number}/picture") if downloads else page.follow(f"/product/{number}", label="product")
        page.follow("/last", label="item", priority=-1)

    site["/"], site["/robots.txt"] = Reply("<p>Home", headers={"Set-Cookie": "sid=1"}), status(404)
    site.fallback = lambda request: f"<title>{request.target}</title>text"
    spider = antcrawl.Spider(site.url, store="s", concurrency=1)
    spider.on()(start)
    spider.on("product")(lambda page: page.follow("/last", label="item", priority=-1))
    spider.on("item")(lambda page: page.emit({}))
    site["/last"] = status(400)
    assert (spider.run().lost_sessions, len(items_in("s"))) == ([], 1)
    del site.routes["/last"]
    assert (spider.run().exit_code, len(items_in("s"))) == (0, 2)


@pytest.mark.parametrize("redirects", [False, True])
@pytest.mark.parametrize(
    ("controls", "code"),
    [
        ("<input name=currency value=x>", 3),
        ("<input name=q value=x><input name=currency value=x>", 3),
        ("<input name=q value=x><button name=currency value=x></button><button name=currency value=y></button>", 3),
        ("<input name=q value=x>", 0),
        ("<input name=q value=x><input name=maker><input type=submit name=go value=Search>", 0),
        ("<input name=q value=x><input type=image name=go>", 0),
    ],
)
def test_a_post_with_a_field_that_the_pager_lacks_may_be_a_choice(site, controls, code, redirects):
    Shop(site, on_server=True)
    site["/"] = Reply(f"<form method=post action=/list>{controls}</form>", headers={"Set-Cookie": "sid=1"})

    def listing(request):
        fields = dict(parse_qsl(request.body.decode() or request.target.partition("?")[2]))
        number = int(fields.get("page", 1))
        if redirects and request.method == "POST":
            return moved(f"/list?page={number}", 303)
        form = f"<form method=post action=/list><input name=q value=x><input name=page value={number + 1}></form>"
        return f"<h1>{number}</h1>" + form * (number < 4)

    site["/robots.txt"], site.fallback = status(404), listing
    del site.routes["/list"]
    spider = antcrawl.Spider(site.url, store="s", concurrency=1)
    spider.on()(lambda page: page.submit(label="list"))
    spider.on("list")(lambda page: (page.emit({}), page.select("form") and page.submit(label="list")))
    spider.run(max_pages=3)
    assert (spider.run().exit_code, len(items_in("s"))) == (code, 4)


@pytest.mark.parametrize("redirects", [False, True])
@pytest.mark.parametrize("items_after_it", [0, 1])
def test_a_lone_post_that_gives_a_record_may_be_a_choice(site, items_after_it, redirects):
    Shop(site, on_server=True, confirm=lambda _: moved("/list", 303) if redirects else "<p>Saved")
    spider = antcrawl.Spider(site.url, store="s", concurrency=1)
    spider.on("choice")(lambda page: page.emit({"currency": "EUR"}))
    spider.on("item")(lambda page: page.emit({"currency": page.select_one("span").text}))

    @spider.on()
    def start(page):
        page.follow(ITEMS[0], label="item", priority=2)
        page.submit(label="choice", priority=1)
        for target in ITEMS[1:]:
            page.follow(target, label="item")

    spider.run(max_pages=3 + items_after_it)
    assert currencies().count("EUR") == 1 + items_after_it
    assert (spider.run().exit_code, currencies().count("USD")) == (3, 6 - items_after_it)


@pytest.mark.parametrize("pages", [2, 3, 4])
def test_like_posts_that_each_give_a_record_are_no_choices(site, pages):
    Shop(site, on_server=True)
    spider = antcrawl.Spider(site.url, store="s", concurrency=1)
    spider.on()(lambda page: [page.follow(target, form={"size": "M"}, label="item") for target in ITEMS])
    spider.on("item")(lambda page: page.emit({}))
    spider.run(max_pages=pages)
    assert (spider.run().exit_code, len(items_in("s"))) == (0, 6)
