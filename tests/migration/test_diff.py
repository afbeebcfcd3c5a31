"""What `diff` says of each URL, for each kind of side."""

import gzip
import hashlib
import json
import shutil
from functools import partial
from pathlib import Path

import pytest

import antcrawl
from antcrawl.cli.main import main
from antcrawl.output.earlier import is_replaceable
from antcrawl.output.formats import COMPARISONS
from tests.support.folders import write_files
from tests.support.migrations import changes, new_page, old_page, prose, publish
from tests.support.replies import Reply, anchors, moved, status

QUICK = {"processes": 1, "max_retries": 0, "max_outage": 0}
diff = partial(antcrawl.diff, **QUICK)
crawl = partial(antcrawl.crawl, **QUICK)

OLD = {f"/{name.lower()}/": name for name in ("Kept", "Moved", "Lost", "Deleted", "Homeward", "Astray", "Chained")}
NEW = {"/kept/": "Kept", "/m/": "Moved", "/l/": "Lost", "/h/": "Homeward", "/a/": "Astray", "/c/": "Chained"}
NEW["/fresh/"] = "Fresh"
REDIRECTS = {"/moved/": "/m/", "/homeward/": "/", "/astray/": "/kept/", "/chained/": "/step/", "/step/": "/c/"}
LOST = {"/lost/": "missing >/l/", "/deleted/": "missing", "/l/": "added", "/h/": "added", "/a/": "added"}
ASKED = LOST | {
    "/moved/": "moved /m/",
    "/homeward/": "misdirected / >/h/",
    "/astray/": "misdirected /kept/ >/a/",
    "/chained/": "moved /c/",
    "/fresh/": "added",
}


@pytest.fixture
def old(outside):
    publish(outside, old_page, OLD)
    return outside


@pytest.fixture
def new(site):
    publish(site, new_page, NEW)
    site.routes.update({path: moved(to, 302 if path == "/step/" else 301) for path, to in REDIRECTS.items()})
    return site


def as_side(kind, site, name):
    if kind == "store":
        crawl(site.url, store=name)
    elif kind == "folder":
        files = {f"{path[1:]}index.html": page for path, page in site.routes.items() if isinstance(page, str)}
        rules = [f"{path} {to}\n" for path, to in REDIRECTS.items() if isinstance(site.routes.get(path), Reply)]
        write_files(Path(name), files | {"_redirects": "".join(rules), "404.html": "<title>No</title>"})
    return site.url if kind == "site" else name


@pytest.mark.parametrize("new_kind", ["site", "folder"])
@pytest.mark.parametrize("old_kind", ["site", "folder", "store"])
def test_each_url_gets_its_change_whatever_the_sides_are(old, new, old_kind, new_kind):
    comparison = diff(as_side(old_kind, old, "old"), as_side(new_kind, new, "new"))
    assert changes(comparison) == ASKED
    assert [url.path for url in comparison.urls if url.is_chain] == ["/chained/"]
    assert [url.path for url in comparison.urls if url.is_temporary] == ["/chained/"] * (new_kind == "site")
    assert not any(url.differences for url in comparison.urls)
    assert (comparison.complete, comparison.exit_code) == (True, 1)


def test_two_stores_compare_without_a_request_or_a_change(old, new):
    new["/"] = new.routes["/"] + anchors(*REDIRECTS)
    stores = as_side("store", old, "old"), as_side("store", new, "new")
    files = {file: file.read_bytes() for file in Path().iterdir()}
    old.log.clear(), new.log.clear()
    assert changes(diff(*stores)) == ASKED
    assert (old.log, new.log, {file: file.read_bytes() for file in Path().iterdir()}) == ([], [], files)


@pytest.mark.parametrize("name", ["1/crawl", "1/check", "2/crawl", "2/check"])
def test_a_store_of_an_earlier_release_compares_and_stays_as_it_is(name):
    store = Path(shutil.copy(Path(__file__).parents[1] / f"surface/format-{name}.antcrawl", "old.antcrawl"))
    before = hashlib.sha256(store.read_bytes()).digest()
    write_files(Path("new"), {"index.html": "<p>Only this is left."})
    assert changes(diff(store, "new"))["/chapter-a"] == "missing"
    assert diff(store, store).changes["missing"] == 0
    assert hashlib.sha256(store.read_bytes()).digest() == before


def test_a_store_without_text_suggests_by_title(old, new):
    antcrawl.check(old.url, store="old", **QUICK)
    comparison = diff("old", new.url)
    assert changes(comparison) == ASKED
    assert "stored without its text" in " ".join(comparison.notes)


SITEMAP = "<?xml version='1.0'?><urlset>{}</urlset>".format
LISTED = ["/kept/", "/moved/", "/homeward/", "/2019/lost/"]
OWN_REQUESTS = ["/robots.txt", "/antcrawl-no-such-page", "/2019/antcrawl-no-such-page"]
LISTS = {
    "old.txt": lambda urls: "\n".join(f"{url}?utm_source=x" for url in urls),
    "Pages.csv": lambda urls: "Top pages,Clicks\n" + "".join(f"{url},5\n" for url in urls),
    "paths.csv": lambda urls: "Page path;Views\n" + "".join(f"{path};5\n" for path in LISTED),
    "sitemap.xml": lambda urls: SITEMAP("".join(f"<url><loc>{url}</loc></url>" for url in urls)),
}


@pytest.mark.parametrize("name", [*LISTS, "sitemap.xml.gz", "index.xml", "served"])
def test_a_list_costs_only_its_requests_their_redirects_and_the_probes(old, new, name):
    write_files(Path(), {file: write([old.url + path for path in LISTED]) for file, write in LISTS.items()})
    Path("sitemap.xml.gz").write_bytes(gzip.compress(Path("sitemap.xml").read_bytes()))
    Path("index.xml").write_text(f"<sitemapindex><sitemap><loc>{old.url}/sitemap.xml</loc></sitemap></sitemapindex>")
    old.routes.update(
        {f"/{file}": Reply(Path(file).read_text(), type="text/xml") for file in ("index.xml", "sitemap.xml")}
    )
    comparison = diff(f"{old.url}/index.xml" if name == "served" else name, new.url)
    assert changes(comparison) == {"/moved/": "moved /m/", "/homeward/": "misdirected /", "/2019/lost/": "missing"}
    wanted = {*LISTED, "/m/", "/", *OWN_REQUESTS}
    assert {request.target for request in new.log} == wanted
    assert len(new.log) <= len(wanted) + 2  # After several errors in a row, two repeats rule out an outage.
    assert old.targets == ["/index.xml", "/sitemap.xml"] * (name == "served")


def test_a_list_gets_suggestions_by_name_from_an_explored_site(site):
    publish(site, new_page, {"/blog/ant-hills/": "A", "/x/": "Leaf cutters", "/plugins/install/": "B"})
    Path("old.txt").write_text("/2019/ant-hills.html\n/2019/leaf-cutters/\n/install/\n")
    assert changes(diff("old.txt", site.url)).keys() == {"/2019/ant-hills.html", "/2019/leaf-cutters/", "/install/"}
    assert "/" not in site.targets
    assert changes(diff("old.txt", site.url, explore=True)) == {  # A list cannot show that a page is new.
        "/2019/ant-hills.html": "missing >/blog/ant-hills/",
        "/2019/leaf-cutters/": "missing >/x/",
        "/install/": "missing ?/plugins/install/",
    }


def test_sites_in_different_folders_compare_from_those(site):
    site["/v1/"], site["/v1/a"], site["/v1/b"] = anchors("a", "b"), old_page("A"), old_page("B")
    site["/v2/"], site["/v2/a"], site["/v2/c"] = anchors("a", "c"), old_page("A"), old_page("B")
    comparison = diff(site.url + "/v1/", site.url + "/v2/")
    assert changes(comparison) == {"/b": "missing >/c", "/c": "added"}
    assert "\n/v1/b /v2/c 301!\n" in comparison.render("netlify")


REFRESH = '<meta http-equiv="refresh" content="0; url={}">'.format


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (status(410), "missing >/l/"),
        (moved("/nowhere", 301), "missing /nowhere >/l/"),
        (moved("/lost/", 301), "missing >/l/"),
        (REFRESH("/l/"), "moved /l/"),
        (moved("http://127.0.0.9:9/l/", 301), "moved http://127.0.0.9:9/l/"),
        ("<title>Formica - Page not found</title><p>Sorry.", "missing >/l/"),
        ("<title>Down for maintenance</title>", "unverified"),
        (moved("/login?next=/lost/"), "unverified /login?next=/lost/"),
        *((status(code), "unverified") for code in (401, 403, 429, 500, 503)),
        (b"", "unverified"),
    ],
)
def test_only_an_answer_that_says_so_makes_a_url_missing(outside, site, answer, said):
    publish(site, new_page, {"/l/": "Lost", "/b/": "B"})
    site["/lost/"], site["/login?next=/lost/"] = answer, "<input type=password>"
    comparison = diff(publish(outside, old_page, {"/lost/": "Lost", "/b/": "B"}), site.url)
    assert changes(comparison)["/lost/"] == said
    assert comparison.exit_code == {"missing": 1, "moved": 0, "unverified": 3}[said.split()[0]]


def test_a_site_that_answers_200_for_anything_still_lacks_its_pages(old, site):
    publish(site, new_page, {"/kept/": "Kept", "/l/": "Lost"})
    site.fallback = new_page("Have a look round")
    found = changes(diff(old.url, site.url))
    assert (found["/lost/"], found["/deleted/"], "/kept/" in found) == ("missing >/l/", "missing", False)


@pytest.mark.parametrize(
    ("fallback", "said"),
    [
        (lambda request: request.server.routes["/"], "missing"),
        (new_page("Have a look round"), "missing"),
        (lambda request: new_page("Search", prose("search") + " " + request.target), "missing"),
        (moved("/kept/", 301), "misdirected /kept/"),
        (moved("http://127.0.0.9:9/", 301), "misdirected http://127.0.0.9:9/"),
    ],
)
def test_one_url_that_is_answered_as_any_unknown_one_is_lost(outside, site, fallback, said):
    publish(outside, old_page, {"/kept/": "Kept", "/was/": "Kept", "/deleted/": "Deleted"})
    publish(site, new_page, {"/kept/": "Kept"})
    site["/was/"], site.fallback = moved("/kept/", 301), fallback
    assert changes(diff(outside.url, site.url)) == {"/deleted/": said, "/was/": "moved /kept/"}


@pytest.mark.parametrize("fallback", [new_page("Blog", prose("new posts")), new_page("", ""), moved("/login?next=x")])
def test_a_rewritten_page_is_not_taken_for_the_answer_to_unknown_urls(outside, site, fallback):
    publish(outside, old_page, {"/a": "A", "/blog/": "Blog", "/c": "Contact"})
    publish(site, new_page, {"/a": "A", "/blog/": "", "/c": ""})
    site["/blog/"], site["/c"] = new_page("Blog", prose("new posts")), new_page("Reach us", "Call")
    site["/login?next=x"], site.fallback = "<input type=password>", fallback
    assert changes(diff(outside.url, site.url)) == {}


def test_an_error_for_an_unknown_url_is_no_outage(old, site):
    publish(site, old_page, OLD)
    site.fallback = status(500)
    assert diff(old.url, site.url).exit_code == 0


def test_a_url_that_the_old_site_refuses_is_in_doubt_only_if_the_new_one_lacks_it(outside, site):
    publish(outside, old_page, {"/a": "A", "/admin": "", "/blocked": ""})
    publish(site, old_page, {"/a": "A"})
    outside["/admin"] = outside["/blocked"] = site["/admin"] = status(403)
    assert changes(diff(outside.url, site.url)) == {"/blocked": "unverified"}


def test_feeds_and_unlinked_documents_are_old_urls(outside, site):
    write_files(Path("old"), {"index.html": "<p>Home", "a/report.pdf": "%PDF-1", "feed.xml": "<rss/>", "b.png": "x"})
    write_files(Path("new"), {"index.html": "<p>Home", "files/report.pdf": "%PDF-1"})
    found = changes(comparison := diff("old", "new"))
    assert comparison.complete
    assert found.pop("/a/report.pdf") in ("missing >/files/report.pdf", "missing ?/files/report.pdf")
    assert found == {"/feed.xml": "missing", "/files/report.pdf": "added"}
    publish(outside, old_page, {"/news": ""})
    outside["/news"] = Reply("<rss><channel></channel></rss>", type="application/rss+xml")
    assert changes(diff(outside.url, publish(site, old_page, {}))) == {"/news": "missing"}


def test_a_forced_rule_hides_a_folders_page():
    pages = {f"{name}.html": old_page(name) for name in ("index", "a", "b", "c", "d", "e")}
    rules = "/a.html /gone 301!\n/b.html / 301!\n/c.html /c 301!\n/index.html / 301!\n/d.html /gone 301\n"
    write_files(Path("old"), pages | {"copy.html": old_page("a")})
    write_files(Path("new"), pages | {"_redirects": rules + "/e.html /a.html 301!\n"})
    assert changes(diff("old", "new")) == {
        "/a.html": "missing /gone",
        "/b.html": "misdirected /",
        "/c.html": "moved /c",
        "/copy.html": "missing",
        "/e.html": "missing /gone",
    }


def test_include_chooses_among_a_lists_hosts(site):
    site.offer("/a", "/b")
    Path("old.txt").write_text("https://ants.test/a\nhttps://ants.test/b\nhttps://blog.ants.test/post\n")
    assert "1 URL on other hosts went untried" in diff("old.txt", site.url).notes[0]
    assert changes(diff("old.txt", site.url, include="//blog")) == {"/post": "missing"}


@pytest.mark.parametrize("file", ["old/index.html", "new/index.html", "new/data.json", "ours.conf"])
def test_the_command_replaces_no_file_of_a_side_and_no_rules_in_comments(file):
    files = {"old/index.html": "<p>A", "new/index.html": "<p>B", "new/data.json": "[1]", "ours.conf": "# return 301 /;"}
    write_files(Path(), files)
    assert main(["diff", "old", "new", "-f", "nginx" if file == "ours.conf" else "json", "-o", file]) == 2
    assert Path(file).read_text() == files[file]


def test_a_query_that_the_new_site_ignores_is_missing(outside, site):
    publish(outside, old_page, {"/?p=7": "Seven", "/?p=8": "Eight", "/b?sort=up": "B"})
    outside["/?p=7&replytocom=1"] = old_page("Seven", head="<meta name=robots content=noindex>")
    outside["/"] = outside.routes["/"] + anchors("/?p=7&replytocom=1")
    publish(site, new_page, {"/seven/": "Seven", "/b": "B"})
    site["/?p=7"], site["/?p=8"], site["/b?sort=up"] = site.routes["/"], site.routes["/"], site.routes["/b"]
    assert changes(diff(outside.url, site.url)) == {
        "/?p=7": "missing >/seven/",
        "/?p=8": "missing",
        "/seven/": "added",
        "/b": "added",
    }


def test_a_suggestion_is_unsure_between_twins_and_never_takes_a_siblings_page(outside, site):
    shared = prose("shared", 100)
    publish(outside, old_page, {"/twin": "Twin", "/cut": "Cut", "/get": "", "/set": "", "/renamed": "Renamed"})
    publish(site, new_page, {"/x/1": "Twin", "/y/2": "Twin", "/new-cut": "", "/get": "", "/other": ""})
    outside["/get"], outside["/set"] = (old_page(name, shared + prose(name, 40)) for name in ("Get", "Set"))
    site["/get"], site["/new-cut"] = new_page("Get", shared + prose("Get", 40)), new_page("Cut", prose("anew"))
    site["/other"] = new_page("Renamed", title="Quite another name")
    comparison = diff(outside.url, site.url)
    assert {path: said for path, said in changes(comparison).items() if said != "added"} == {
        "/twin": "missing ?/x/1",
        "/cut": "missing ?/new-cut",
        "/set": "missing",
        "/renamed": "missing >/other",
    }
    for name in ("netlify", "nginx", "apache"):
        live = [line for line in comparison.render(name).splitlines() if not line.startswith("#")]
        assert "/other" in str(live) and "twin" not in str(live) and "cut" not in str(live)


CANONICAL = "<link rel=canonical href={}>".format


@pytest.mark.parametrize(
    ("answer", "differences"),
    [
        (new_page("Kept", head=CANONICAL("/kept/")), []),
        (new_page("Kept", head=CANONICAL("{old}/kept/")), []),
        (new_page("Kept", head=CANONICAL("https://staging.ants.test/kept/")), ["canonical"]),
        (new_page("Kept", head=CANONICAL("/")), ["canonical"]),
        (new_page("Kept", head="<meta name=robots content=noindex,nofollow>"), ["indexable"]),
        (Reply(new_page("Kept"), headers={"X-Robots-Tag": "noindex"}), ["indexable"]),
        (new_page("Kept").replace(" - Kept", ""), ["title"]),
        (new_page("Kept", title="Untitled"), ["title"]),
        (new_page("Kept", prose("Kept", 20)), ["text"]),
        (new_page("Kept", prose("Kept", 50) + prose("more", 200)), []),
        (new_page("Kept", prose("another page")), ["text"]),
    ],
)
def test_differences_that_matter_are_named(old, new, answer, differences):
    old["/kept/"] = old_page("Kept", head=CANONICAL("/kept/"))
    new["/kept/"] = answer.replace("{old}", old.url) if isinstance(answer, str) else answer
    assert {url.path: list(url.differences) for url in diff(old.url, new.url).urls}["/kept/"] == differences


def test_credentials_never_reach_the_other_side(old, new):
    old["/"] = old.routes["/"] + anchors("/away", "/logout", f"{new.url}/kept/") + CANONICAL(new.url)
    old["/away"], old["/?token=old-secret"] = moved(new.url + "/fresh/"), old.routes["/"]
    new["/moved/"], new["/kept/"] = moved(old.url + "/m/", 301), new_page("Kept", head=CANONICAL(old.url + "/kept/"))
    new["/robots.txt"] = Reply(f"Sitemap: {old.url}/from-new.xml", type="text/plain")
    options = {"old_header": {"X-Key": "old-secret"}, "new_header": {"X-Key": "new-secret"}, "new_auth": "new:secret"}
    comparison = diff(f"http://old:secret@{old.host}/?token=old-secret", new.url, **options)
    assert changes(comparison)["/moved/"] == "moved /m/"
    for site, key, login in ((old, "old-secret", "b2xkOnNlY3JldA=="), (new, "new-secret", "bmV3OnNlY3JldA==")):
        assert {(one.headers["x-key"], one.headers["authorization"]) for one in site.log} == {(key, f"Basic {login}")}
    assert not any("token" in target for target in new.targets) and "/m/" not in old.targets
    assert "secret" not in comparison.render("json")


def test_a_sitemap_on_the_new_site_gets_only_that_sites_credentials(old, new):
    named = "".join(f"<sitemap><loc>{site.url}/s.xml</loc></sitemap>" for site in (new, old))
    Path("index.xml").write_text(f"<sitemapindex>{named}</sitemapindex>")
    for site, path in ((old, "/lost/"), (new, "/deleted/")):
        site["/s.xml"] = Reply(SITEMAP(f"<url><loc>{old.url}{path}</loc></url>"), type="text/xml")
    comparison = diff("index.xml", new.url, old_header={"X-Key": "old"}, new_header={"X-Key": "new"})
    assert changes(comparison) == {"/lost/": "missing", "/deleted/": "missing"}
    assert [{one.headers["x-key"] for one in site.log} for site in (old, new)] == [{"old"}, {"new"}]


@pytest.mark.parametrize(("user", "options"), [("", {"old_auth": "a:b"}), ("", {"new_auth": "a:b"}), ("a:b@", {})])
def test_www_twins_are_refused_credentials(site, user, options):
    host = site.host.replace("127.0.0.1", "localhost")
    with pytest.raises(antcrawl.UsageError, match="twin share credentials"):
        diff(f"http://{user}{host}/", f"http://www.{host}/", **options)
    assert site.log == []


def test_a_side_logs_in_through_its_own_form(old, site):
    publish(site, old_page, OLD)
    form = "<form method=post><input name=user><input name=password type=password></form>"
    for path, page in list(site.routes.items()):
        site[path] = lambda request, page=page: page if "in=1" in request.headers.get("cookie", "") else moved("/login")
    site["/login"] = lambda request: moved("/", 303, {"Set-Cookie": "in=1"}) if request.body else form
    assert "pass --new-login-url, --new-cookies" in diff(old.url, site.url).error
    login = {"new_login_url": site.url + "/login", "new_login_field": {"user": "ann", "password": "secret"}}
    comparison = diff(old.url, site.url, **login)
    assert (changes(comparison), comparison.exit_code) == ({}, 0)
    assert not any("cookie" in request.headers or request.body for request in old.log)


def test_with_credentials_a_listed_action_is_not_requested(site):
    site.offer("/a")
    Path("old.txt").write_text("/a\n/logout\n")
    assert changes(diff("old.txt", site.url, new_auth="a:b")) == {"/logout": "unverified"}
    assert sorted(site.targets) == ["/a", "/antcrawl-no-such-page"]


def test_an_old_site_that_redirects_to_the_new_one_is_not_compared_with_itself(outside, new):
    outside.fallback = lambda request: moved(new.url + request.target, 301)
    comparison = diff(outside.url, new.url)
    assert (comparison.exit_code, "on the other side" in " ".join(comparison.notes)) == (3, True)


@pytest.mark.parametrize("fault", ["dead", "503", "404", "one page", "robots", "limit", "cut store", "shallow store"])
@pytest.mark.parametrize("side", ["old", "new"])
def test_an_outage_or_a_limit_makes_it_incomplete_and_nothing_missing(old, site, dead_url, side, fault):
    publish(site, old_page, OLD)
    target, options = dead_url if fault == "dead" else site.url, {"max_pages": 3} if fault == "limit" else {}
    if fault in ("503", "404", "one page"):
        site.routes.clear()
        site.fallback = "<title>Back soon</title>" if fault == "one page" else status(int(fault))
        site["/robots.txt"] = status(404)
    elif fault == "robots":
        site["/robots.txt"] = Reply("User-agent: *\nDisallow: /", type="text/plain")
    elif fault.endswith("store"):
        crawl(site.url, store=(target := "cut"), **({"max_pages": 3} if fault == "cut store" else {"depth": 0}))
    comparison = diff(*((target, old.url) if side == "old" else (old.url, target)), **options)
    assert (comparison.exit_code, comparison.changes["missing"], comparison.changes["added"]) == (3, 0, 0)
    assert comparison.notes or comparison.findings


def test_a_sitemap_adds_old_urls_and_its_outage_is_a_gap(old, site):
    publish(site, old_page, OLD)
    old["/map.xml"], old["/orphan"] = Reply(old.url + "/orphan", type="text/plain"), old_page("Orphan")
    assert changes(diff(old.url, site.url)) == {"/orphan": "missing"}
    old["/map.xml"] = status(503)
    assert diff(old.url, site.url).exit_code == 3


def test_excluded_urls_are_left_out(old, new):
    assert changes(diff(old.url, new.url, include="/(lost|deleted)/", exclude="deleted")) == {"/lost/": "missing >/l/"}


def test_the_command_writes_every_format(old, new, capfd):
    sides = as_side("folder", old, "old"), as_side("folder", new, "new")
    files = {name: f"out{one.extension}" for name, one in COMPARISONS.items()}
    assert main(["diff", *sides, *(f"--output={file}" for file in files.values())]) == 1
    assert "12 URLs: 2 kept, 2 moved, 2 missing, 2 misdirected, 4 added, 0 unverified" in capfd.readouterr().err
    for name, file in files.items():
        assert "/lost/" in Path(file).read_text() and "/l/" in Path(file).read_text()
        assert is_replaceable(file) == (name not in ("netlify", "nginx", "apache"))
    report = json.loads(Path("out.json").read_text())
    assert report == diff(*sides).to_dict()
    row = {"path": "/astray/", "change": "misdirected", "to": "/kept/", "suggestion": "/a/", "differences": []}
    assert report["urls"][2].items() >= row.items()


@pytest.mark.parametrize(
    ("sides", "options", "words"),
    [
        (("absent.csv", "public"), {}, "is not a store, a folder, a file or a URL"),
        (("public", "old.txt"), {}, "only OLD may be a list"),
        (("public", "public"), {"old_auth": "a:b"}, "--old-auth is for a live site"),
        (("public", "public"), {"auth": "a:b"}, "auth has no effect"),
        (("public/index.html", "public"), {}, "not a sitemap or a list"),
        (("cut.xml", "public"), {}, "read only in part"),
        (("docs", "public"), {}, "no page"),
    ],
)
def test_bad_input_is_refused_with_its_cause(sides, options, words):
    cut = "<urlset><url><loc>https://ants.test/a</loc></url><url><lo"
    write_files(Path(), {"public/index.html": "<html>", "old.txt": "/a", "cut.xml": cut, "docs/a.md": "# A"})
    with pytest.raises(antcrawl.UsageError, match=words):
        diff(*sides, **options)
