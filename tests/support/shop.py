"""A shop for examples/shop_spider.py: its list goes on by POST, with a token that differs in every reply."""

import itertools
from pathlib import Path
from urllib.parse import parse_qs

import antcrawl

SPIDER = Path(__file__).parents[2] / "examples/shop_spider.py"
_ON_A_PAGE = 10


def open_shop(site, size):
    """Gives the records that a scrape must find."""
    tokens = itertools.count()

    def listing(request):
        first = int(parse_qs(request.body.decode()).get("from", ["0"])[0])
        numbers = range(first, min(first + _ON_A_PAGE, size))
        cards = "".join(f"<p class=card><a href=/item/{n}>see</a><b class=price>{n} €</b>" for n in numbers)
        fields = f"<input type=hidden name=from value={numbers.stop}><input type=hidden name=t value={next(tokens)}>"
        more = f"<form class=more method=post action=/list>{fields}</form>" if numbers.stop < size else ""
        return f"<a href=/about>about</a>{cards}{more}"

    site["/"] = site["/list"] = listing
    for number in range(size):
        site[f"/item/{number}"] = f"<h1>Item {number}</h1>"
    return by_name({"name": f"Item {number}", "price": f"{number} €"} for number in range(size))


def by_name(items):
    return sorted(items, key=lambda item: item["name"])


def items_in(store):
    with antcrawl.open_store(store) as crawl:
        return list(crawl.items())
