"""A queued form whose token belongs to an earlier session."""

import itertools
from urllib.parse import parse_qsl

import pytest

import antcrawl
from antcrawl.model.stored_request import StoredRequest
from tests.support.replies import Reply, status
from tests.support.shop import items_in


def open_list(site, name, refusal, once=False):
    """Five pages by POST. A token is good for its session or, with `once`, for one request."""
    numbers, tokens = itertools.count(), {}

    def listing(request):
        sent, session = dict(parse_qsl(request.body.decode())), request.headers.get("cookie")
        if request.method == "POST" and sent[name] != tokens.get(session):
            return refusal
        session = session or f"sid={next(numbers)}"
        if once or session not in tokens:
            tokens[session] = f"{next(numbers):020}"
        page = int(sent.get("page_token", 1))
        hidden = f"<input type=hidden name={name} value={tokens[session]}>"
        form = f"<form method=post>{hidden}<input type=hidden name=page_token value={page + 1:020}></form>"
        return Reply(f"<h1>{page}</h1>" + form * (page < 5), headers={"Set-Cookie": session})

    site["/"] = listing


def spider_for(site, by_hand=False):
    spider = antcrawl.Spider(site.url, store="s")

    @spider.on()
    def listing(page):
        page.emit({"page": page.select_one("h1").text})
        if inputs := page.select("input"):
            page.follow("/", form={one.attr("name"): one.attr("value") for one in inputs}) if by_hand else page.submit()

    return spider


@pytest.mark.parametrize(
    ("name", "refusal", "once", "by_hand"),
    [
        ("csrfmiddlewaretoken", status(403), False, False),
        ("_token", status(419), False, True),
        ("authenticity_token", "<h1>Expired</h1>", True, False),
        ("secret", status(403), False, False),
    ],
)
def test_each_resumed_run_has_a_new_session(site, name, refusal, once, by_hand):
    open_list(site, name, refusal, once)
    for pages in range(1, 6):
        assert spider_for(site, by_hand).run(max_pages=pages).exit_code == 0
    assert items_in("s") == [{"page": str(page)} for page in range(1, 6)]


def test_a_form_of_the_present_session_costs_no_further_request(site):
    open_list(site, "csrf", status(403))
    assert spider_for(site).run().items == len(site.targets) == 5


def test_a_form_that_is_refused_whatever_its_token_fails_after_three_tries(site):
    tokens = itertools.count()
    form = "<h1>1</h1><form method=post action=/next><input type=hidden name=csrf value={}></form>"
    site["/"], site["/next"] = lambda _: form.format(next(tokens)), status(403)
    assert (spider_for(site).run().request_failures, len(site.requests("/next"))) == (1, 3)


def test_a_token_that_the_user_names_doubles_no_record(site):
    """Each page has a form for every page, and each reply a new token."""
    tokens = itertools.count()

    def listing(request):
        hidden = f"<input type=hidden name=k value={next(tokens)}>"
        return f"<h1>{dict(parse_qsl(request.body.decode())).get('page', 0)}</h1><form method=post>{hidden}</form>"

    def turn(page):
        page.emit({"page": page.select_one("h1").text})
        for number in (1, 2, 3):
            page.submit(fields={"page": number}, tokens="k")
        with pytest.raises(antcrawl.UsageError, match="no field"):
            page.submit(tokens=["key"])

    site["/"], spider = listing, antcrawl.Spider(site.url, store="s")
    spider.on()(turn)
    spider.run(max_pages=2)
    assert spider.run(max_pages=20).exit_code == 0
    assert sorted(item["page"] for item in items_in("s")) == list("0123")


def test_a_token_is_no_part_of_a_forms_identity():
    def key(body):
        return StoredRequest("http://a.test/", "POST", body=body, form_page="http://a.test/").key

    assert key(b"csrf=1&page_token=2") == key(b"csrf=9&page_token=2") != key(b"csrf=1&page_token=3")
