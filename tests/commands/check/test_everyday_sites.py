"""Shops, forums, archives and manuals as they are commonly built. Each has one broken link, which a check must find."""

import pytest

from antcrawl import check
from tests.support.replies import Reply, anchors, text

NOINDEX = "<meta name=robots content=noindex>"
PRIVATE = '<meta name=robots content="noindex,nofollow">'
FORM = "<form><input name=email><button>Send</button></form>"


def page(title, *links, head="", body=""):
    return f"<title>{title}</title>{head}<nav>{anchors('/')}</nav><main><h1>{title}</h1>{body}{anchors(*links)}</main>"


def canonical(url):
    return f'<link rel=canonical href="{url}">'


def each(url, make, count=40):
    return {url.format(n): make(n) for n in range(count)}


def home(pages, *more):
    return {"/": page("Home", *pages, *more), **pages}


def moved(url):
    return Reply("", 302, headers={"Location": url})


def article(name, *links, head=""):
    return page(name, *links, *(f"/w?title={name}&action={one}" for one in ACTIONS), head=head)


ACTIONS = ("history", "edit")
FEED = "<link rel=alternate type=application/rss+xml href={}>"
WIKI = each("/wiki/Ant_{}", lambda n: article(f"Ant_{n}"), 6)
WIKI_TOOLS = {f"/w?title=Ant_{n}&action={one}": PRIVATE for n in range(6) for one in ACTIONS}
SITES = {
    "shop with colours": home(each("/p/mug-{}", lambda n: page(f"Mug {n}", f"/p/mug-{n}?colour=red")))
    | each("/p/mug-{}?colour=red", lambda n: page(f"Mug {n}", *["/gone"][: n == 33], head=canonical(f"/p/mug-{n}"))),
    "shop with an account": home({"/account": page("Account", "/account?action=edit", "/account?action=history")})
    | {
        "/account?action=edit": page("Details", head=PRIVATE, body=FORM),
        "/account?action=history": page("Orders", "/returns", head=PRIVATE),
        "/returns": page("Returns", "/gone", head=PRIVATE, body=FORM),
    },
    "shop with a campaign": home({"/sale": moved("/offers?utm_source=home&utm_medium=banner")})
    | {"/offers?utm_source=home&utm_medium=banner": page("Offers", "/gone", head=PRIVATE)},
    "forum": home({"/viewforum.php?f=2": page("Ants", *(f"/viewtopic.php?f=2&t={n}" for n in range(40)))})
    | each("/viewtopic.php?f=2&t={}", lambda n: page(f"Topic {n}", *["/gone"][: n == 31])),
    "members' forum": home({"/board?id=2": page("Members", *(f"/topic?board=2&id={n}" for n in range(40)))})
    | each("/topic?board=2&id={}", lambda n: page(f"Topic {n}", *["/gone"][: n == 31], head=PRIVATE, body=FORM)),
    "news archive": home({"/archive": page("Archive", *(f"/archive?year={1980 + n}&month=1" for n in range(40)))})
    | {
        f"/archive?year={1980 + n}&month=1": page(f"{n}", *["/gone"][: n == 29], head=NOINDEX + canonical("/archive"))
        for n in range(40)
    },
    "news with pages": home({"/news?page=0": ""})
    | each("/news?page={}", lambda n: page(f"News {n}", f"/news?page={n + 1}", head=NOINDEX + canonical("/"))),
    "manual with old versions": home(each("/v2/ch{}", lambda n: page(f"Chapter {n}", f"/v1/ch{n}")))
    | each("/v1/ch{}", lambda n: page(f"Chapter {n}", *["/gone"][: n == 35], head=PRIVATE + canonical(f"/v2/ch{n}"))),
    "catalogue with datasheets": home(each("/part/ax{}", lambda n: page(f"Part {n}", f"/sheet?part=ax{n}&type=pdf")))
    | each("/sheet?part=ax{}&type=pdf", lambda n: Reply("", 404) if n == 30 else text(f"Sheet {n}")),
    "library": home({"/subject?id=4": page("Insects", "/record?db=main&no=7")}, "/loans?action=history")
    | {
        "/loans?action=history": page("Loans", head=PRIVATE, body=FORM),
        "/record?db=main&no=7": page("The Ants", "/gone", head=PRIVATE),
    },
    "job board": home(each("/jobs/role-{}", lambda n: page(f"Role {n}", f"/apply?job=role-{n}")))
    | each("/apply?job=role-{}", lambda n: page(f"Apply for {n}", *["/gone"][: n == 27], head=PRIVATE, body=FORM)),
    "recipes": home(each("/recipe/pie-{}", lambda n: page(f"Pie {n}", f"/print/pie-{n}")))
    | each("/print/pie-{}", lambda n: Reply("", 404) if n == 34 else page(f"Pie {n}", head=PRIVATE)),
    "hotel": home(each("/room/suite-{}", lambda n: page(f"Suite {n}", f"/book?room=suite-{n}&nights=1")))
    | each("/book?room=suite-{}&nights=1", lambda n: page("Book", *["/gone"][: n == 22], head=PRIVATE, body=FORM)),
    "calendar": home({"/events": page("Events", "/events?month=0&year=1")})
    | {
        f"/events?month={n}&year=1": page(
            f"Month {n}", "/gone" if n == 9 else f"/events?month={n + 1}&year=1", head=PRIVATE + canonical("/events")
        )
        for n in range(10)
    },
    "tabs of products": home(each("/p/{}", lambda n: page(f"Mug {n}", f"/p/{n}?tab=care&open=1")))
    | each("/p/{}?tab=care&open=1", lambda n: page("Care", *["/gone"][: n == 18], head=NOINDEX + canonical(f"/p/{n}"))),
    "orders with edit forms": home(each("/order/{}", lambda n: page(f"Order {n}", f"/order/{n}?action=edit")))
    | each("/order/{}?action=edit", lambda n: page("Edit", *["/gone"][: n == 25], head=PRIVATE, body=FORM)),
    "checkout in steps": home({"/cart": page("Cart", "/pay?step=0&cart=7", head=PRIVATE)})
    | each("/pay?step={}&cart=7", lambda n: page(n, f"/pay?step={n + 1}&cart=7", head=PRIVATE, body=FORM), 4),
    "photos that name the one before": home({"/photo?id=0": page("Photo", "/photo?id=1&from=0")})
    | {f"/photo?id={n + 1}&from={n}": page(f"Photo {n}", f"/photo?id={n + 2}&from={n + 1}") for n in range(30)},
    "members' area beside a wiki": home(WIKI, "/members/")
    | WIKI_TOOLS
    | {
        "/members/": page("Members", "/rota?week=1&team=a", head=PRIVATE),
        "/rota?week=1&team=a": page("Rota", "/keys", head=PRIVATE),
        "/keys": page("Keys", "/gone", head=PRIVATE, body=FORM),
    },
    "wiki with a hidden draft": home(WIKI | {"/wiki/Plans": article("Plans", "/wiki/Draft")})
    | WIKI_TOOLS
    | {f"/w?title={name}&action={one}": PRIVATE for name in ("Plans", "Draft", "Notes") for one in ACTIONS}
    | {"/wiki/Draft": article("Draft", "/wiki/Notes", head=PRIVATE)}
    | {"/wiki/Notes": article("Notes", "/wiki/Plans#gone", head=PRIVATE)},
    "staged manual of an old version": {"/": page("Home", "/a?version=2", head=PRIVATE)}
    | {"/a?version=2": page("A", "/b?version=2", head=PRIVATE), "/b?version=2": page("B", "/gone", head=PRIVATE)},
    "podcast": home(each("/ep/{}", lambda n: page(n, f"/ep/{n}.xml", head=FEED.format(f"/ep/{n}.xml"))))
    | each("/ep/{}.xml", lambda n: Reply("", 404) if n == 11 else text(f"Feed {n}")),
}


@pytest.mark.parametrize("name", SITES)
def test_the_broken_link_is_found(site, name):
    site.routes.update(SITES[name])
    assert check(site.url, concurrency=1).summary.broken == 1


@pytest.mark.parametrize(
    ("tools", "folder", "broken"),
    [(["history"], "/o", 1), (["history", "edit"], "", 1), (["history", "edit"], "/o", 0)],
)
def test_pages_make_their_folder_a_wiki_with_their_own_history_and_edit_form(site, tools, folder, broken):
    """Only there does a tool that another tool alone links to lose its links."""
    first, second = f"{folder}/tools", f"{folder}/form"
    site.routes.update(home(each("/o/{}", lambda n: page(n, first, *(f"?action={one}" for one in tools)), 8)))
    site.routes.update({f"/o/{n}?action={one}": PRIVATE + FORM for n in range(8) for one in tools})
    site.routes.update({first: page("Tools", second, head=PRIVATE), second: page("Form", "/gone", head=PRIVATE)})
    assert check(site.url, concurrency=1).summary.broken == broken


@pytest.mark.parametrize("order", [("/mug", "/blog"), ("/blog", "/mug")])
def test_one_pages_view_is_real_if_another_page_chose_it(site, order):
    url = "/ask?about=mug&lang=en"
    site.routes.update({"/": anchors(*order), "/mug": page("Mug", url), "/blog": page("Blog", url)})
    site.routes[url] = page("Ask", "/gone", head=PRIVATE, body=FORM)
    assert check(site.url, concurrency=1).summary.broken == 1


def test_a_resumed_check_reads_the_pages_that_an_author_chose(site, tmp_path):
    url = "/join?event=4&day=2"
    site.routes.update({"/": anchors(url), url: page("Join", "/gone", head=PRIVATE, body=FORM)})
    assert not check(site.url, store=tmp_path / "check.db", max_pages=1).summary.complete
    assert not site.requests(url)
    assert check(site.url, store=tmp_path / "check.db").summary.broken == 1
    assert len(site.requests("/")) == 1
