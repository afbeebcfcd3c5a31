"""Applications whose views multiply, or count on for ever, end with no real page lost."""

from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest

from antcrawl.crawling.traps.url_patterns import Addresses, Vocabulary, far_along
from antcrawl.features import traps
from antcrawl.model.result import Novelty
from tests.support.findings import broken
from tests.support.replies import Reply, anchors, text


def checked(simulation, entrance, answer):
    """Check a site whose answers come from a function of the path and the query's pairs."""

    def fallback(request):
        parts = urlsplit(request.target)
        return answer(parts.path, parse_qsl(parts.query)) or Reply("", 404)

    site = simulation.serve()
    site["/"], site.fallback = anchors(entrance), fallback
    report = simulation.check(site.url, max_pages=1500)
    assert report.summary.complete
    return broken(report, site), " ".join(report.notes)


def link(path, pairs):
    return f'<a href="{path}?{urlencode(list(pairs))}">x</a>'


@pytest.fixture(autouse=True)
def _small_allowances(monkeypatch):
    for kind in (Novelty.FILTER, Novelty.COUNTER):
        monkeypatch.setitem(traps.ALLOWANCES, kind, (25, traps.ALLOWANCES[kind][1]))


def test_a_table_whose_views_each_have_an_export_and_a_query_of_their_own(simulation):
    def answer(path, pairs):
        chosen = dict(pairs)
        if path == "/table.json":
            return text("[]")
        if path == "/sql":
            return f"<pre>{chosen.get('q')}</pre>"
        if path == "/table":
            views = [[*pairs, (name, value)] for name in "abcd" if name not in chosen for value in "xy"]
            views += [(chosen | {"sort": name}).items() for name in "abcd"]
            query = link("/sql", [("q", " and ".join(f"{name} is {value}" for name, value in pairs))])
            rare = anchors("/gone") * (pairs == [("d", "y")])
            return "Rows" + "".join(link(path, view) for view in views) + link("/table.json", pairs) + query + rare
        return None

    faults, notes = checked(simulation, "/table", answer)
    assert faults == {"/gone"}
    assert "combinations of filters" in notes


def test_spent_filters_cost_a_list_none_of_its_pages(simulation):
    def answer(path, pairs):
        chosen = dict(pairs)
        if path == "/shop":
            page = int(chosen.pop("page", 1))
            views = [(chosen | {name: value}).items() for name in "abcde" for value in "xyz"] * (page == 1)
            if chosen == {"route": "list", "kind": "hats"}:
                views.append([*chosen.items(), ("page", page + 1)])
            return "Hats" + "".join(link(path, view) for view in views) if page < 30 else None
        return None

    faults, notes = checked(simulation, "/shop?route=list&kind=hats", answer)
    assert faults == {"/shop?route=list&kind=hats&page=30"}
    assert "combinations of filters" in notes


@pytest.mark.parametrize(
    "heading",
    [
        lambda month: "Nothing is planned",
        lambda month: f"Month {month}",
        lambda month: f"{['Tammi', 'Helmi', 'Maalis', 'Huhti', 'Touko', 'Kesä'][month % 6]}kuu {1970 + month // 6}",
    ],
    ids=["no text", "its number", "a name and a year"],
)
def test_a_calendar_with_no_date_in_its_url(simulation, heading):
    def answer(path, pairs):
        if path == "/c.ics":
            return text("BEGIN:VCALENDAR")
        if path == "/c":
            month = int(pairs[0][1])
            near = link("/c", [("m", month - 1)]) + link("/c", [("m", month + 1)]) + link("/c.ics", pairs)
            return f"<h1>{heading(month)}</h1>{near}" + anchors("/gone") * (month == 540)
        return None

    faults, notes = checked(simulation, "/c?m=500", answer)
    assert faults == {"/gone"}
    assert "an endless chain of empty pages" in notes


@pytest.mark.parametrize(
    "content",
    [
        lambda n: f"<h1>Hat {n}</h1>Made of {'abcdefghij'[n % 10] * (n // 10 + 1)}",
        lambda n: f"<h1>Photo {n}</h1><img src=/{n}.png>",
        lambda n: "".join(f"<li>{n * 10 + row}" for row in range(10)),
        lambda n: f"<a href=/post/{'abcdefghij'[n % 10] * (n // 10 + 1)}>Read</a>",
        lambda n: f"<h1>Locker {n}</h1>Free",
        lambda n: "<canvas></canvas>",
    ],
    ids=["words", "a picture", "many numbers", "a link", "only its number", "nothing"],
)
def test_a_chain_that_has_an_end_is_read_to_its_end(simulation, content):
    def answer(path, pairs):
        if path != "/item":
            return text(path)
        number = int(pairs[0][1])
        return content(number) + link(path, [("id", number + 1)]) if number < 150 else None

    assert checked(simulation, "/item?id=1", answer) == ({"/item?id=150"}, "")


@pytest.mark.parametrize(
    ("url", "recombines"),
    [
        ("/l?a=1&b=y", True),
        ("/l?a=1%2C2", True),
        ("/l?a=1&b=y&page=2", True),
        ("/l?a=1&b=y&page=3", False),
        ("/l?a=1&page=2", False),
        ("/l?a=x&b=1", False),
        ("/other?a=1&b=y", False),
    ],
)
def test_a_url_recombines_if_each_parameter_of_its_path_has_had_its_words(url, recombines):
    vocabulary = Vocabulary()
    for known in ("/l?a=1&b=x", "/l?a=2&b=y&page=2"):
        assert not vocabulary.recombines(known)
    assert vocabulary.recombines(url) is recombines


def test_pages_that_three_parameters_name_are_all_read(simulation):
    def answer(path, pairs):
        if path != "/parts":
            return None
        if len(pairs) == 3:
            return "Wipers" + anchors("/gone") * all(value == "f" for _, value in pairs)
        name = ("make", "model", "year")[len(pairs)]
        return "Choose" + "".join(link(path, [*pairs, (name, value)]) for value in "abcdef")

    assert checked(simulation, "/parts", answer) == ({"/gone"}, "")


@pytest.mark.parametrize(
    ("queries", "is_address"),
    [
        ("a=1 a=1&b=2 a=1&b=2&c=two-words", True),
        ("a=1 b=1 a=1&b=1", False),
        ("a=1&b=1 a=1&b=2 a=1&b=1,2 a=2&b=1,2", False),
        ("v=1.0&p=a v=2.0&p=b v=2.1&p=a", True),
        ("r=x r=y&id=1 r=y&post=1 r=z&a=1 r=z&a=1&b=1", True),
        ("a=1&a=2", False),
        ("a=1&sort=name", False),
    ],
)
def test_an_address_gains_single_values_in_one_order(queries, is_address):
    addresses = Addresses()
    for query in queries.split():
        verdict = addresses.is_address(f"/l?{query}")
        addresses.learn(f"/l?{query}")
    assert verdict is is_address


@pytest.mark.parametrize(
    ("page", "onward", "far"),
    [
        ("/v2/7", "/v2/6", ("/v2/90007", "/v2/90008")),
        ("/?start=10", "/?start=20", ("/?start=900010", "/?start=900020")),
        ("/0000001", "/0000002", ("/0090001", "/0090002")),
        ("/1/12", "/2/1", None),
        ("/?a=1", "/?b=2", None),
    ],
)
def test_far_along_a_chain(page, onward, far):
    assert far_along(page, onward) == far
