"""URL rules, exact copies, canonical URLs and near-duplicates."""

import random

import pytest

from antcrawl import check
from antcrawl.config.settings import Settings
from antcrawl.policy.rewriting import rewriter
from tests.support.findings import entry
from tests.support.replies import anchors


def prose(seed, words=600):
    chance = random.Random(seed)
    return " ".join("".join(chance.choices("abcdefghilmnoprstu", k=chance.randint(2, 9))) for _ in range(words))


def duplicates(crawl, site, pages, **options):
    site["/"] = anchors(*pages)
    site.routes.update(pages)
    return {
        path: page.duplicate_of.removeprefix(site.url)
        for path, page in crawl(site, concurrency=1, **options).items()
        if page.duplicate_of
    }


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("/a?utm_source=x&id=1&FBCLID=2", "/a?id=1"),
        ("/a?utm_source=x", "/a"),
        ("/a;jsessionid=A1/b;v=2?PHPSESSID=1", "/a/b;v=2"),
        ("/a?sid=0123456789abcdef0123", "/a"),
        ("/a?filter%5Bsize%5D=9&q=a+b%20c", "/a?q=a+b%20c"),
        *((same, same) for same in ("/a?sid=12", "/a?", "/a?b&&c=", "/a?next=/b?utm_source=x", "/a?autm_b=1")),
    ],
)
def test_parameters_that_a_crawl_drops(written, read):
    assert rewriter(Settings(strip_param=("filter[*",)), True)("http://h" + written) == "http://h" + read


def test_stripped_links_join_their_row(site, crawl):
    site["/"] = anchors("/a?utm_source=1", "/a;jsessionid=2", "/a")
    site.offer("/a")
    pages = crawl(site)
    assert set(pages) == {"/", "/a"}
    assert list(pages["/"].links) == [site.url + "/a"]


def test_keep_params(site, crawl):
    site["/"] = anchors("/a?utm_source=1&x=2")
    assert set(crawl(site, keep_params=True, strip_param="x")) == {"/", "/a?utm_source=1"}


def test_check_strips_only_what_it_is_told_to(site):
    site["/"] = anchors("/gone?utm_source=1&v=1", "/gone?v=2&utm_source=1")
    link = entry(check(site.url, strip_param="v"), "/gone?utm_source=1")
    assert [(source.line, source.raw) for source in link.sources] == [
        (1, "/gone?utm_source=1&v=1"),
        (2, "/gone?v=2&utm_source=1"),
    ]


def test_copies_and_near_copies(site, crawl):
    text = prose(1)
    pages = {
        "/a": f"<title>Ants</title><p>{text}",
        "/copy": f"<title>Ants</title><p>{text}",
        "/other-menu": f"<title>Ants</title><nav>{prose(2)}</nav><p>{text}<footer>12 views</footer>",
        "/print": f"<title>Ants (print)</title><p>{text} One more line.",
        "/b": f"<title>Ants</title><p>{prose(3)}",
        "/short": "<p>Gone fishing",
        "/short-copy": "<p>Gone fishing",
    }
    expected = {"/copy": "/a", "/other-menu": "/a", "/print": "/a", "/short-copy": "/short"}
    assert duplicates(crawl, site, pages) == expected


def test_near_copy_among_many_without_headings_across_a_resume(site, crawl):
    pages = {f"/{n}": prose(n) for n in range(60)} | {"/late": prose(50) + " Printed."}
    assert duplicates(crawl, site, pages, max_pages=55) == {}
    assert duplicates(crawl, site, pages) == {"/late": "/50"}


@pytest.mark.parametrize(
    "form",
    [
        "<p>Item {n}",
        "<p>Logged at 10:00:{n:02}",
        "<nav>{template}</nav><main>{own}</main>",
        '<div id="sidebar">{template}</div><div>{own}</div>',
        "<div>{template}</div><h1>Item {n}</h1>",
        "<title>Item {n} - Shop</title><div>{template}</div>{own}",
    ],
)
def test_distinct_pages_are_no_duplicates(site, crawl, form):
    pages = {f"/{n}": form.format(n=n, template=prose(-1, 3000), own=prose(n + 2, 12)) for n in range(30)}
    assert duplicates(crawl, site, pages) == {}


def test_canonical(site, crawl):
    def page(canonical, text):
        return f'<link rel="canonical" href="{canonical}"><p>{text}'

    pages = {
        "/a?view=grid": page("/a?utm_source=x", "same"),
        "/a": page("/a", "same"),
        "/careless": page("/", "own"),
        "/abroad": page("http://127.0.0.9/x", "abroad"),
        "/ping": page("/pong", "ping"),
        "/pong": page("/ping", "pong"),
    }
    assert duplicates(crawl, site, pages) == {"/a?view=grid": "/a", "/ping": "/pong"}
