"""Every request of a spider is served for each label and context, and ends in a counted state."""

import shutil
import uuid
from decimal import Decimal
from functools import partial
from pathlib import Path

import pytest

import antcrawl
from antcrawl import Spider, UsageError
from antcrawl.crawling.engine import committer, dispatcher
from tests.support.cli import run_cli
from tests.support.crawls import STORE, all_that_is_stored
from tests.support.replies import Reply, anchors, moved, status
from tests.support.shop import items_in


def spider_with(site, start, **options):
    spider = Spider(site.url, store=STORE, max_retries=0, **options)
    spider.on()(start)
    spider.on("item")(lambda page: page.emit({"text": page.text, **page.context}))
    return spider


def texts():
    return sorted(item["text"] for item in items_in(STORE))


def test_a_page_whose_many_contexts_gather_is_handled_once_for_each(site, monkeypatch):
    def listing(page):
        at = page.context.get("at", 0)
        for number in range(at * 3, at * 3 + 6):  # Each list repeats half of the one before.
            page.follow("/brand", label="item", context={"n": number})
        if at < 9:
            page.follow(f"/list/{at + 1}", context={"at": at + 1})

    monkeypatch.setattr(committer, "_LONG_ASKS", 0)
    monkeypatch.setattr(dispatcher, "_SHORTEST_REST", 0)
    site["/robots.txt"], site.fallback = status(404), lambda request: f"<title>{request.target}</title>text"
    summary = spider_with(site, listing).run()
    assert summary.labels[1] == antcrawl.LabelCounts("item", requests=60, handled=33, repeated=27, records=33)
    assert (sorted(item["n"] for item in items_in(STORE)), len(site.requests("/brand"))) == (list(range(33)), 1)


def test_a_page_is_fetched_once_and_handled_for_each_context(site):
    site["/"], site["/p"], site["/old"] = "home", "<p>p", moved("/p")
    asked = [("/p", 1), ("/p", 2), ("/p", 1), ("/old", 3), ("/old", 4), ("/old", 2)]
    summary = spider_with(site, lambda page: [page.follow(u, label="item", context={"n": n}) for u, n in asked]).run()
    assert (sorted(item["n"] for item in items_in(STORE)), len(site.requests("/p"))) == ([1, 2, 3, 4], 1)
    assert summary.labels[1] == antcrawl.LabelCounts("item", requests=6, handled=4, repeated=2, records=4)
    assert antcrawl.status(STORE).labels == summary.labels == antcrawl.export(STORE, "a.csv", items=True).labels


@pytest.mark.parametrize(
    ("name", "values", "fetches"),
    [("Accept-Language", ["de", "fr", "de"], 2), ("X-Branch", ["berlin", "lisbon"], 2), ("X-Csrf-Token", "ab", 1)],
)
def test_other_headers_make_another_request(site, name, values, fetches):
    site["/"], site["/p"] = "home", lambda request: f"<p>{request.headers[name.lower()][:2]}"
    spider_with(site, lambda page: [page.follow("/p", label="item", headers={name: one}) for one in values]).run()
    assert texts() == sorted({one[:2] for one in values})[:fetches]
    assert "berlin" not in all_that_is_stored(STORE)


@pytest.mark.parametrize(
    ("context", "code", "records"),
    [(lambda page: {"from": page.url}, 0, 3), (lambda page: {"n": page.context.get("n", 0) + 1}, 3, 21)],
)
def test_a_circle_ends(site, context, code, records):
    site["/"], site["/b"] = anchors("/b"), anchors("/")
    summary = spider_with(site, lambda page: (page.emit(page.context), page.follow_links(context=context(page)))).run()
    assert (summary.exit_code, summary.items, site.targets) == (code, records, ["/", "/b"])
    assert summary.labels[0].ruled_out == ({"circle": 1} if code else {})


@pytest.mark.parametrize(
    ("target", "options", "why", "code"),
    [
        ("/shut", {}, "robots", 3),
        ("http://127.0.0.9/", {}, "scope", 3),
        ("/a", {"exclude": "/a"}, "excluded", 0),
        ("/a", {"depth": 0}, "depth", 0),
        ("/nothing", {}, "gone", 0),
    ],
)
def test_a_request_that_is_ruled_out_says_why(site, target, options, why, code):
    site["/"], site["/robots.txt"] = "home", Reply("User-agent: *\nDisallow: /shut", type="text/plain")
    summary = spider_with(site, lambda page: (page.emit({}), page.follow(target, label="item")), **options).run()
    assert (summary.labels[1].ruled_out, summary.exit_code) == ({why: 1}, code)
    assert antcrawl.export(STORE, "a.jsonl", items=True).exit_code == code


def test_too_few_records_make_a_run_incomplete(site):
    site["/"] = "home"
    spider = spider_with(site, lambda page: page.follow_links(".mistyped"))
    assert (spider.run().exit_code, antcrawl.export(STORE, "a.csv", items=True).exit_code) == (3, 3)
    assert not Path("a.csv").exists()
    assert spider.run(min_items=0).exit_code == 0


CUT = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nTransfer-Encoding: chunked\r\n\r\n4\r\n<p>c\r\n"


@pytest.mark.parametrize("failure", [status(500), status(403), CUT], ids=["500", "403", "cut"])
def test_a_resume_sends_a_failed_get_again_and_a_post_only_if_asked(site, failure):
    site["/"], site["/get"], site["/post"] = "home", failure, failure
    spider = spider_with(
        site, lambda page: (page.follow("/get", label="item"), page.follow("/post", label="item", json=1))
    )
    assert spider.run().labels[1].failed == 2
    site["/get"], site["/post"] = "<p>get", "<p>post"
    assert (spider.run().exit_code, "get" in texts(), "post" in texts()) == (3, True, False)
    assert (spider.run(retry_failed=True).exit_code, texts()) == (0, ["get", "post"])


def test_an_added_url_that_is_known_keeps_its_records_and_gains_others(site):
    site["/"], site["/p"] = anchors("/p"), "<p>p"
    spider = spider_with(site, lambda page: page.follow_links(label="item"))
    spider.run()
    antcrawl.add(STORE, site.url + "/p", label="item", context={"n": 1})
    for rerun in (False, True):
        spider.run(rerun=rerun)
        assert sorted(item.get("n", 0) for item in items_in(STORE)) == [0, 1]
    assert site.targets == ["/", "/p"]


def write_spider(site, name, word):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    head = f"import antcrawl\nspider = antcrawl.Spider({site.url!r})\n"
    Path(name).write_text(head + f"spider.on()(lambda page: page.emit({{'by': {word!r}}}))")
    return name


def test_spiders_of_one_name_in_several_folders_keep_apart(site, monkeypatch):
    site["/"], words = "home", ("prices", "jobs", "news")
    Path("project").mkdir()
    monkeypatch.chdir("project")
    files = [write_spider(site, f"{word}/spider.py", word) for word in words]
    for _ in range(2):
        stores = [run_cli("run", file, "-f", "json").json["store"] for file in files]
        assert [items_in(store) for store in stores] == [[{"by": word}] for word in words]
    run_cli("run", files[1], "--store", stores[0]).assert_refused(str(Path(files[0])))
    # A copy of the project keeps its stores, and so does a spider that is moved and edited.
    monkeypatch.chdir(shutil.copytree(".", "../copy"))
    Path("jobs").rename("work")
    for file, store in zip([files[0], "work/spider.py"], stores, strict=False):
        run = run_cli("run", write_spider(site, file, file), "-f", "json")
        assert (run.json["store"], "has changed" in run.out + run.err) == (store, True)


def test_a_store_knows_its_spider_and_its_code(site):
    site["/"], write = "home", partial(write_spider, site)
    stores = [run_cli("run", write(f"{name}.py", name), "-f", "json").json["store"] for name in ("prices", "jobs")]
    assert [items_in(store) for store in stores] == [[{"by": "prices"}], [{"by": "jobs"}]]
    run_cli("run", "jobs.py", "--store", stores[0]).assert_refused("made by the spider prices.py")
    assert "has changed" in run_cli("run", write("prices.py", "edited")).err
    assert "has changed" not in run_cli("run", "prices.py", "--rerun").err + run_cli("run", "prices.py").err


@pytest.mark.parametrize("is_spider", [True, False])
def test_a_parameter_is_a_session_id_only_if_a_cookie_has_its_value(site, is_spider):
    talks, login = [f"/talk?session_id={uuid.UUID(int=n)}" for n in range(3)], "0123456789abcdef"
    page = anchors(*talks, f"/a?sid={login}&x=1", f"/gone?sid={login}")
    site["/"] = Reply(page, headers={"Set-Cookie": f"forum_sid={login}"})
    site.offer(*talks, "/a?x=1")
    if is_spider:
        spider_with(site, lambda page: page.follow_links(label="item")).run()
    else:
        antcrawl.crawl(site.url, store=STORE)
        assert [source.line for link in antcrawl.read_report(STORE).broken for source in link.sources] == [5]
    assert sorted(site.targets) == sorted(["/", "/a?x=1", "/gone", *talks])


def assert_all_are_read_as_a_member(site, count, has_form, left, session_length):
    """`left[0]` counts down a session's requests, and a login sets it to `session_length()`."""

    def log_in(request):
        left[0] = session_length()
        form = "<form method=post><input name=u><input type=password name=p></form>"
        return moved("/", 303, {"Set-Cookie": "s=1"}) if request.method == "POST" else form

    site["/login"], site["/robots.txt"] = log_in, status(404)
    login = {"login_url": site.url + "/login", "login_field": {"u": "a", "p": "b"}}
    options = login if has_form else {"header": {"Cookie": "s=1"}}
    spider = spider_with(site, lambda page: page.follow_links(label="item"), login_check="Signed in", **options)
    if not has_form:
        assert "the login has ended" in spider.run().error
        left[0] = 100
    assert (spider.run().exit_code, texts()) == (0, ["Signed in"] * count)


@pytest.mark.parametrize("has_form", [True, False])
def test_pages_that_were_read_as_a_guest_are_read_again(site, has_form):
    left = [12]

    def page(request):
        left[0] -= 1
        is_in = "s=1" in request.headers.get("cookie", "") and left[0] > 0
        links = anchors(*(f"/{n}" for n in range(16))) * (request.target == "/")
        return f"<title>{request.target}</title><p>{'Signed in' if is_in else 'guest'}</p>{links}"

    site.fallback = page
    assert_all_are_read_as_a_member(site, 16, has_form, left, lambda: 12)


def test_downloads_are_kept_once_from_any_host(site, outside):
    site["/"] = f"<img src='{outside.url}/a%2F..%2Fb.png'><img src=/moved><img src='{outside.url}/a%2F..%2Fb.png'>"
    site["/moved"] = moved(outside.url + "/c")
    outside["/a%2F..%2Fb.png"], outside["/c"] = Reply(b"\x89A", type="image/png"), Reply(b"C", type="image/png")
    spider = spider_with(site, lambda page: [page.emit({"file": page.download(one)}) for one in page.select("img")])
    assert spider.run().exit_code == run_cli("export", STORE, "--files", "out").code == 0
    assert [Path("out", item["file"]).read_bytes() for item in items_in(STORE)] == [b"\x89A", b"C", b"\x89A"]
    assert len(outside.targets) == len([one for one in Path("out").rglob("*") if one.is_file()]) == 2


def test_the_files_are_those_of_the_records_that_count(site):
    def exported(folder):
        antcrawl.export(STORE, f"{folder}.jsonl", items=True, files=folder)
        return sorted(Path(folder, item["file"]).read_bytes() for item in items_in(STORE))

    def show(*names):
        site["/"] = "<title>Pictures</title>" + "".join(f"<img src=/{name}>" for name in names)

    def handler(page):
        for picture in page.select("img"):
            page.emit({"file": page.download(picture)}, key=picture.url)

    site["/a"], site["/b"] = Reply(b"A", type="image/png"), Reply(b"B", type="image/png")
    spider = spider_with(site, handler)
    show("a")
    assert spider.run().exit_code == 0
    show()
    assert [spider.run(refresh=True).exit_code for _ in range(3)] == [3] * 3 and exported("kept") == [b"A"]
    show("b")
    assert spider.run(refresh=True, min_items=2, allow_incomplete=True).exit_code == 0
    assert exported("joined") == [b"A", b"B"]


def test_a_handler_can_be_tested_with_no_network():
    spider = Spider("https://shop.example/")

    @spider.on("list")
    async def listing(page):
        page.emit({"title": page.title, **page.context}, key=7)
        page.follow_links(label="item")

    made = spider.handle("<title>É</title><a href=p>", url="https://shop.example/a/", label="list", context={"n": 1})
    assert (made.items, made.keys) == ([{"title": "É", "n": 1}], [7])
    assert [(one.url, one.label) for one in made.requests] == [("https://shop.example/a/p", "item")]
    with pytest.raises(UsageError, match="no handler"):
        spider.handle("")


def test_try_shows_one_page_and_stores_nothing(site):
    site["/old"], site["/p"], site["/empty"] = moved("/p"), "<h1>P</h1>" + anchors("/q"), "nothing"
    Path("s.py").write_text(
        f"import antcrawl\nspider = antcrawl.Spider({site.url!r})\n"
        "spider.on('item')(lambda page: (page.emit({'name': page.select_one('h1').text}), page.follow_links()))"
    )
    shown = run_cli("run", "s.py", "--try", site.url + "/old", "--label", "item").out
    assert shown.splitlines() == ["1 record", '  {"name":"P"}', "1 request", f"  GET {site.url}/q"]
    failed = run_cli("run", "s.py", "--try", site.url + "/empty", "--label", "item")
    assert (failed.code, "AttributeError" in failed.err) == (3, True)
    assert (site.targets, [path.name for path in Path().iterdir()]) == (["/old", "/p", "/empty"], ["s.py"])


@pytest.mark.parametrize(("css", "hint"), [("h1::text", "('h1').text"), ("a::attr(href)", "('a').attr('href')")])
def test_scrapys_selectors_get_a_hint(css, hint):
    spider = Spider("https://shop.example/")
    spider.on()(lambda page: page.select(css))
    with pytest.raises(UsageError) as refusal:
        spider.handle("<h1>")
    assert str(refusal.value).endswith("select_one" + hint)


def test_a_negative_decimal_stays_a_number_in_csv(site):
    site["/"] = "home"
    spider_with(site, lambda page: page.emit({"a": Decimal("-5.20"), "b": "-5+A1"})).run()
    assert run_cli("export", STORE, "--items", "-f", "csv").out.split()[-1] == "-5.20,'-5+A1"


@pytest.mark.parametrize("has_form", [True, False])
@pytest.mark.parametrize(
    "for_guests",
    [status(404), moved("/about"), Reply("<p>guest</p>", type="application/xml")],
    ids=["404", "302", "xml"],
)
def test_any_answer_that_a_guest_got_is_asked_for_again(site, for_guests, has_form):
    left = [6]

    def page(request):
        left[0] -= request.target != "/"
        if "s=1" not in request.headers.get("cookie", "") or left[0] <= 0:
            return for_guests
        links = anchors(*(f"/{n}" for n in range(8))) * (request.target == "/")
        return f"<title>{request.target}</title><p>Signed in</p>{links}"

    site["/about"], site.fallback = "<p>guest", page
    assert_all_are_read_as_a_member(site, 8, has_form, left, lambda: 100 if site.requests("/0") else 6)


@pytest.mark.parametrize("has_form", [False, True])
def test_no_guests_page_is_stored_while_the_start_is_down(site, has_form):
    state = {"is_member": True, "is_down": False, "has_failed": False}

    def log_in(request):
        state["is_member"] = True
        form = "<form method=post><input name=u><input type=password name=p></form>"
        return moved("/", 303, {"Set-Cookie": "s=1"}) if request.method == "POST" else form

    def page(request):
        if request.target == "/1" and not state["has_failed"]:
            state.update(is_member=False, is_down=True, has_failed=True)
        if request.target == "/" and state["is_down"]:
            return status(500)
        name = "Signed in" if state["is_member"] and "cookie" in request.headers else "guest"
        return f"<title>{request.target}</title><p>{name}</p>" + anchors("/0", "/1", "/2") * (request.target == "/")

    site["/login"], site["/robots.txt"], site.fallback = log_in, status(404), page
    login = {"login_url": site.url + "/login", "login_field": {"u": "a", "p": "b"}}
    options = (login if has_form else {"header": {"Cookie": "s=1"}}) | {"max_outage": 0.01, "concurrency": 1}
    spider = spider_with(site, lambda page: page.follow_links(label="item"), login_check="Signed in", **options)
    assert "none can be read" in spider.run(max_retries=0).error and texts() == ["Signed in"]
    state.update(is_member=True, is_down=False)
    assert (spider.run().exit_code, texts()) == (0, ["Signed in"] * 3)


def test_a_session_id_makes_no_second_record_or_path_in_a_rerun_or_a_later_round(site):
    def page(request):
        sid = request.headers.get("cookie", "").partition("=")[2] or uuid.uuid4().hex
        body = anchors(f"/a?sid={sid}", f"/b?sid={sid}") + f"<img src='/p.png;jsessionid={sid}?sid={sid}'>"
        return Reply(f"<title>{request.target[:2]}</title>{body}", headers={"Set-Cookie": f"forum_sid={sid}"})

    def topic(page):
        page.emit({"title": page.title, "picture": page.download(page.select_one("img"))})
        page.follow_links()

    site["/robots.txt"], site["/p.png"], site.fallback = status(404), Reply(b"P", type="image/png"), page
    spider, rounds = spider_with(site, topic, max_pages=30), []
    for options in ({}, {"rerun": True}, {"refresh": True}):
        assert spider.run(**options).exit_code == 0
        rounds.append(items_in(STORE))
    assert rounds == [rounds[0]] * 3 and len(rounds[0]) == 3
    assert rounds[0][0]["picture"].endswith("-p.png")
