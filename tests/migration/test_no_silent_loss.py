"""A comparison passes no URL of which it knows nothing, and its outputs name and keep what they should."""

from functools import partial
from pathlib import Path

import pytest

import antcrawl
from antcrawl.cli.main import main
from tests.support.folders import write_files
from tests.support.migrations import changes, new_page, old_page, prose, publish
from tests.support.replies import anchors, moved, status, text

diff = partial(antcrawl.diff, processes=1, max_retries=0, max_outage=0)
NAMES = ["ants", "bees", "wasps", "moths", "flies"]


def diff_list(urls, new, **options):
    Path("old.txt").write_text("\n".join(urls))
    return diff("old.txt", new, **options)


def rules_of(comparison):
    return [line for line in comparison.render("netlify").splitlines() if line[0] != "#"]


@pytest.mark.parametrize("count", [1, 4])
@pytest.mark.parametrize(
    "fallback",
    [
        new_page("Have a look round"),
        lambda request: new_page("Search", prose("search") + " " + request.target),
        lambda request: new_page("Search", title=f"Results for {request.target}"),
        moved("/kept/", 301),
    ],
)
def test_a_listed_url_that_gets_the_catch_all_does_not_pass(site, fallback, count):
    publish(site, new_page, {"/kept/": "Kept"})
    site.fallback, lost = fallback, {f"/{name}" for name in NAMES[:count]}
    comparison = diff_list(["/kept/", *lost], site.url)
    assert (changes(comparison).keys(), bool(comparison.exit_code)) == (lost, True)


def test_a_folders_own_catch_all_is_found_too(site):
    publish(site, new_page, {"/blog/": "Blog", "/blog/kept": "Kept"})
    site.fallback = lambda request: site.routes["/blog/"] if request.target.startswith("/blog/") else status(404)
    assert changes(diff_list(["/blog/", "/blog/kept", "/blog/lost"], site.url)) == {"/blog/lost": "missing"}


@pytest.mark.parametrize(
    ("redirects", "change"),
    [
        ({f"/{name}": "/blog/" for name in NAMES}, "unverified"),
        ({f"/{name}": "/blog/" for name in NAMES[1:]}, "moved"),
        ({f"/{name}": f"/blog/#{name}" for name in NAMES}, "moved"),
        ({f"/{name}/blog": "/blog/" for name in NAMES}, "moved"),
        ({f"/news/page/{number}": "/blog/" for number in range(9)}, "moved"),
    ],
)
def test_many_listed_urls_that_lead_to_one_page_are_in_doubt(site, redirects, change):
    publish(site, new_page, {"/blog/": "Blog"})
    site.routes.update({path: moved(to, 301) for path, to in redirects.items()})
    assert changes(diff_list(redirects, site.url)) == dict.fromkeys(redirects, f"{change} /blog/")


def test_one_of_those_whose_page_is_elsewhere_is_misdirected(site):
    publish(site, new_page, {"/blog/": "Blog", "/new/leaf-cutters": "L"})
    site.routes.update(redirects := {f"/{name}": moved("/blog/", 301) for name in [*NAMES, "leaf-cutters"]})
    found = changes(diff_list(redirects, site.url, explore=True))
    assert (found["/leaf-cutters"], found["/ants"]) == ("misdirected /blog/ >/new/leaf-cutters", "unverified /blog/")


@pytest.mark.parametrize(("options", "code"), [({}, 3), ({"robots": "off"}, 1), ({"exclude": "/shop"}, 0)])
def test_an_old_url_that_robots_txt_forbids_is_unverified_if_it_is_gone(outside, site, options, code):
    publish(outside, old_page, {"/a": "A", "/shop": "Shop"})
    outside["/robots.txt"] = text("User-agent: *\nDisallow: /shop")
    assert diff(outside.url, publish(site, old_page, {"/a": "A"}), **options).exit_code == code


@pytest.mark.parametrize(
    ("robots", "answer", "said"),
    [
        ("/cart", status(404), None),
        ("/other", moved("/login?next=/cart"), None),
        ("/other", new_page("Cart", head="<meta name=robots content=noindex>"), "kept"),
        ("/other", moved("/a", 301), "moved"),
        ("/other", moved("/", 301), "unverified"),
    ],
)
def test_an_old_url_that_robots_txt_forbids_passes_if_it_works_or_stays_private(outside, site, robots, answer, said):
    publish(outside, old_page, {"/a": "A", "/cart": "Cart"})
    publish(site, old_page, {"/a": "A"})
    outside["/robots.txt"], site["/robots.txt"] = (text(f"User-agent: *\nDisallow: {one}") for one in ("/cart", robots))
    site["/cart"], site["/login?next=/cart"] = answer, "<input type=password>"
    comparison = diff(outside.url, site.url)
    assert {url.path: url.change for url in comparison.urls}.get("/cart") == said
    assert (comparison.exit_code, len(comparison.findings)) == ((3, 1) if said == "unverified" else (0, 0))
    assert any("1 URL went uncompared" in note for note in comparison.notes) == (said is None)


def test_two_sites_that_forbid_everything_are_not_compared(outside, site):
    for one in (outside, site):
        publish(one, old_page, {"/a": "A"})
        one["/robots.txt"] = text("User-agent: *\nDisallow: /")
    assert diff(outside.url, site.url).exit_code == 3


@pytest.mark.parametrize(
    ("names", "words", "is_read", "change"),
    [
        (NAMES, None, True, "misdirected"),
        (NAMES[1:], None, True, "moved"),
        (NAMES, " ".join(map(prose, NAMES)), True, "moved"),
        (NAMES, None, False, "unverified"),
    ],
    ids=["dropped", "few", "merged", "no-text"],
)
def test_many_old_pages_that_lead_to_one_must_be_in_it(outside, site, names, words, is_read, change):
    publish(outside, old_page, {"/blog/": "Blog", **{f"/{name}": name for name in names}})
    publish(site, new_page, {"/blog/": ""})
    site.routes.update({f"/{name}": moved("/blog/", 301) for name in names} | {"/blog/": new_page("Blog", words)})
    antcrawl.crawl(outside.url, store="old", no_bodies=not is_read, processes=1)
    assert changes(diff("old", site.url)) == {f"/{name}": f"{change} /blog/" for name in names}


@pytest.mark.parametrize(
    ("now", "said"),
    [
        ({"a": "bees", "b": "ants"}, {"/a.html": "misdirected >/b.html", "/b.html": "misdirected >/a.html"}),
        ({"a": "bees", "c": "ants"}, {"/a.html": "misdirected >/c.html", "/b.html": "missing >/a.html"}),
        ({"a": "latest", "b": "bees", "c": "ants"}, {}),
    ],
    ids=["swapped", "shifted", "archived"],
)
def test_a_url_that_shows_another_old_page_is_misdirected_and_gets_no_rule(now, said):
    for side, page, names in (("old", old_page, {"a": "ants", "b": "bees"}), ("new", new_page, now)):
        write_files(Path(side), {f"{name}.html": page(one) for name, one in {"index": "Home", **names}.items()})
    comparison = diff("old", "new")
    assert {path: one for path, one in changes(comparison).items() if one != "added"} == said
    assert rules_of(comparison) == ["/b.html /a.html 301"] * ("b" not in now)


@pytest.mark.parametrize(("options", "code"), [({}, 3), ({"exclude": "post"}, 0), ({"include": "/[ab]$"}, 0)])
def test_a_listed_url_on_another_host_is_a_gap(site, options, code):
    site.offer("/docs/a", "/docs/b")
    urls = ["https://ants.test/docs/a", "https://ants.test/docs/b", "https://blog.ants.test/post"]
    assert diff_list(urls, site.url + "/docs/", **options).exit_code == code


def test_plain_text_files_are_old_urls(outside, site):
    publish(outside, old_page, {"/notes.txt": "", "/LICENSE": "", "/same.txt": ""})
    publish(site, old_page, {"/same.txt": ""})
    outside["/notes.txt"], outside["/LICENSE"] = text("Notes"), text("Free")
    outside["/same.txt"] = site["/same.txt"] = text("Same")
    assert changes(diff(outside.url, site.url)) == {"/notes.txt": "missing", "/LICENSE": "missing"}
    made = ("robots.txt", "_sources/a.rst.txt", "main.1f.js.LICENSE.txt", "index.txt")
    write_files(Path("old"), {"index.html": "<p>Home", "keys.txt": "Keys", **dict.fromkeys(made, "x")})
    write_files(Path("new"), {"index.html": "<p>Home"})
    assert changes(diff("old", "new")) == {"/keys.txt": "missing"}


def test_a_forced_error_or_rewrite_hides_a_folders_page():
    pages = {f"{name}.html": old_page(name) for name in ("index", "a", "b", "c", "d/index", "e", "f")}
    rules = "/a.html /404.html 404!\n/b.html /error.html 200!\n/c.html /gone.html 200!\n/d/* /404.html 410!\n"
    rules += "/e.html /404.html 404\n/f.html /f2.html 200!\n/secret.html /404.html 404!\n"
    write_files(Path("old"), pages)
    added = {"error.html": "<title>Not found</title>", "f2.html": pages["f.html"], "secret.html": pages["a.html"]}
    write_files(Path("new"), pages | added | {"f.html": "<p>Stub", "_redirects": rules})
    assert changes(diff("old", "new")) == dict.fromkeys(["/a.html", "/b.html", "/c.html", "/d/"], "missing")
    assert changes(diff("new", "new")) == {}


def test_a_feed_follows_its_page_and_is_not_offered_another():
    for side, page, names in (("old", old_page, "ants bees gone"), ("new", new_page, "p/ants p/bees")):
        write_files(Path(side), {"index.html": page("Home")})
        for name in names.split():
            files = {"index.html": page(name[-4:]), "feed.xml": f"<rss><link>{side}/{name}</link></rss>"}
            write_files(Path(side, name), files)
    found = changes(diff("old", "new"))
    assert (found["/ants/feed.xml"], found["/gone/feed.xml"]) == ("missing >/p/ants/feed.xml", "missing")


def test_a_document_is_not_led_to_a_namesake_that_the_old_site_had_too():
    write_files(Path("old"), {"index.html": old_page("Home"), "2019/index.html": old_page("ants")})
    write_files(Path("old"), {"2019/report.pdf": "%PDF-1 a", "reports/report.pdf": "%PDF-1 b"})
    write_files(Path("new"), {"index.html": new_page("Home"), "reports/index.html": new_page("ants")})
    write_files(Path("new"), {"reports/report.pdf": "%PDF-1 b"})
    assert changes(diff("old", "new"))["/2019/report.pdf"] == "missing"


@pytest.mark.parametrize(("to", "said"), [("b/", "moved /b/"), ("c/", "missing /c/ >/b/")])
def test_a_folders_sitemap_shows_that_a_redirect_stays_on_its_site(to, said):
    home = "https://ants.test/blog/"
    sitemap = f"<urlset><url><loc>{home}b/</loc></url><url><loc>{home}</loc></url></urlset>"
    write_files(Path("old"), {"index.html": old_page("Home"), "a/index.html": old_page("A")})
    write_files(Path("new"), {"index.html": old_page("Home"), "b/index.html": old_page("A"), "sitemap.xml": sitemap})
    write_files(Path("new"), {"a/index.html": f'<meta http-equiv="refresh" content="0; url={home}{to}">'})
    assert changes(diff("old", "new"))["/blog/a/"] == said.replace(" /", " /blog/").replace(">/", ">/blog/")


@pytest.fixture
def docs(outside):
    outside["/docs/"] = old_page("Docs") + anchors("a", "b")
    outside["/docs/a"], outside["/docs/b"] = old_page("A"), old_page("B")
    return outside


def publish_manual(site, folder="/manual/"):
    site[folder] = new_page("Docs") + anchors("a", "c")
    site[folder + "a"], site[folder + "c"] = new_page("A"), new_page("B")
    return site.url + folder


def test_rules_lead_from_the_old_folder_to_the_new(docs, site):
    comparison = diff(docs.url + "/docs/", publish_manual(site))
    assert rules_of(comparison) == ["/docs/ /manual/ 301!", "/docs/a /manual/a 301!", "/docs/b /manual/c 301!"]


def test_no_rule_hides_a_new_page_in_the_old_folder(docs, site):
    publish_manual(site, "/")
    site["/"], site["/docs/a"] = site.routes["/"] + anchors("/docs/a"), new_page("Another")
    assert rules_of(diff(docs.url + "/docs/", site.url)) == ["/docs/ / 301!", "/docs/b /c 301!"]


def test_a_folder_that_has_moved_on_its_host_is_asked_for_its_old_urls(docs):
    antcrawl.crawl(docs.url + "/docs/", store="before", processes=1)
    docs.routes.clear()
    comparison = diff("before", manual := publish_manual(docs))
    assert (comparison.changes["missing"], "/docs/b /manual/c 301" in rules_of(comparison)) == (3, True)
    moves = {"/docs/": "/manual/", "/docs/a": "/manual/a", "/docs/b": "/manual/c"}
    docs.routes.update({path: moved(to, 301) for path, to in moves.items()})
    for comparison in (diff("before", manual), diff_list([docs.url + path for path in moves], manual)):
        assert changes(comparison) == {path: f"moved {to}" for path, to in moves.items()}
    docs["/about"] = new_page("About")
    assert diff_list(["/about", *moves], manual).exit_code == 0


@pytest.mark.parametrize(
    ("edit", "code"),
    [
        (lambda data: data, 1),
        (lambda data: data.replace(b"\r\n", b"\n"), 1),
        (lambda data: data.replace(b'"/a.html",""', b'"/a.html","/mine"'), 2),
        (lambda data: b"".join(data.splitlines(True)[:-1]), 2),
        (lambda data: data + b"/more,/mine\n", 2),
        (lambda data: data.replace(b'"', b"").decode().encode("utf-16"), 2),
    ],
)
def test_a_review_is_replaced_only_if_nobody_has_edited_it(edit, code):
    write_files(Path(), {f"{name}.html": old_page(name[4:]) for name in ("old/index", "old/a", "old/b", "new/index")})
    review, command = Path("review.csv"), ["diff", "old", "new", "-o", "review.csv"]
    main(command)
    review.write_bytes(edited := edit(review.read_bytes()))
    Path("old/c.html").write_text(old_page("c"))
    assert (main(command), review.read_bytes() == edited) == (code, code == 2)


def test_a_url_is_not_suggested_the_page_that_it_already_redirects_to(outside, site):
    publish(outside, old_page, {"/a": "A", "/welcome": "Welcome"})
    publish(site, new_page, {"/a": "A"})
    site["/"], site["/welcome"] = new_page("Welcome", prose("other")) + anchors("/a"), moved("/", 301)
    outside["/welcome"] = old_page("Welcome", prose("welcome"))
    outside["/"] = old_page("Home", prose("home")) + anchors("/a", "/welcome")
    assert changes(diff(outside.url, site.url)) == {"/welcome": "misdirected /"}


@pytest.mark.parametrize("code", [403, 404, 500])
def test_errors_for_the_probes_of_many_folders_are_no_outage(site, code):
    publish(site, new_page, {f"/new/{number}": f"Page {number}" for number in range(25)})
    site.routes.update(redirects := {f"/{number}/a": moved(f"/new/{number}", 301) for number in range(25)})
    site.fallback = status(code)
    assert diff_list(redirects, site.url).exit_code == 0
    assert len({target for target in site.targets if "no-such-page" in target}) == 21
