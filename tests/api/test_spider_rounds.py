"""`run --refresh`: generated shops against a plain reference, and what a round may not do."""

import json
import random
import runpy
import sqlite3
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest

import antcrawl
from antcrawl.app.spiders import rounds
from tests.support.crawls import STORE
from tests.support.killing import run_until_write
from tests.support.replies import Reply, moved, status
from tests.support.shop import items_in

ROOT = Path(__file__).resolve().parents[2]


class Shop:
    """Categories share products. Some products are sold out and lead to a list, some have moved, and some fail."""

    def __init__(self, site, seed, size=24):
        self.site, self.chance, self.failing, self.tag = site, random.Random(seed), set(), "b"
        self.prices = dict.fromkeys(range(size), 10)
        self.lists = {name: self.chance.sample(range(size), size * 2 // 3) for name in "xyz"}
        self.moves, self.statuses = {}, Counter()
        site.fallback = self.answer

    def edit(self):
        chance, new = self.chance, max(self.prices) + 1
        self.prices[new] = 10
        for number in chance.sample(sorted(self.prices), 3):
            self.prices[number] = chance.choice([10, 11, 12])
        listed = self.lists[chance.choice("xyz")]
        listed[chance.randrange(len(listed))] = new
        sold_out, renamed = chance.sample(sorted(self.prices), 2)
        self.moves |= {f"/p/{sold_out}": f"/list/{chance.choice('xyz')}/1", f"/p/{renamed}": f"/new/{renamed}"}

    def page(self, target):
        kind, *names = target.strip("/").split("/")
        if not kind:
            return {"lists": [f"/list/{name}/0" for name in self.lists]}
        if kind != "list":
            return {"number": int(names[0]), "price": self.prices[int(names[0])]}
        listed, at = self.lists[names[0]], int(names[1])
        pages = [f"/list/{names[0]}/{other}" for other in (at - 1, at + 1) if 0 <= other * 6 < len(listed)]
        return {"lists": pages, "name": names[0], "products": [f"/p/{n}" for n in listed[at * 6 : at * 6 + 6]]}

    def answer(self, request):
        target = request.target
        if target == "/robots.txt" or target in self.failing:
            return status(404 if target == "/robots.txt" else 500)
        if target in self.moves:  # A cookie makes the engine follow a redirect at once.
            return moved(self.moves[target], 302, {"Set-Cookie": "seen=1"} if len(target) % 2 else {})
        facts = self.page(target)
        body = f"<title>{target}</title><{self.tag}>{facts.get('price')}</{self.tag}><pre>{json.dumps(facts)}</pre>"
        code = 304 if request.headers.get("if-none-match") == (etag := f'"{hash(body)}"') else 200
        self.statuses[code] += 1
        return Reply(body, code, headers={"ETag": etag})

    def reference(self):
        """Give the records, and the number of requests, of a plain recursive scraper."""
        seen, records, requests = set(), [], Counter()

        def visit(target, label, name):
            requests[label] += 1
            target = self.moves.get(target, target)
            if (target, label, name) not in seen:
                seen.add((target, label, name))
                facts = self.page(target)
                if label and "price" in facts:
                    records.append({"id": f"{name}{facts['number']}", "price": str(facts["price"])})
                for other in () if label else facts["lists"]:
                    visit(other, None, None)
                for product in () if label else facts.get("products", ()):
                    visit(product, "item", facts["name"])

        visit("/", None, None)
        return by_id(records), requests

    def spider(self, store=STORE, keyed=True):
        return spider_for(self.site.url, store, keyed)


def spider_for(url, store, keyed=True):
    spider = antcrawl.Spider(url, store=store, max_retries=0, processes=1)

    @spider.on()
    def listing(page):
        facts = json.loads(page.select_one("pre").text)
        for url in facts["lists"]:
            page.follow(url)
        for url in facts.get("products", ()):
            page.follow(url, label="item", context={"list": facts["name"]})

    @spider.on("item")
    def item(page):
        if "number" in (facts := json.loads(page.select_one("pre").text)):
            key, price = f"{page.context['list']}{facts['number']}", page.select_one("b")
            page.emit({"id": key, "price": price and price.text}, key=key if keyed else None)

    return spider


def refresh(url, store):
    spider_for(url, store).run(refresh=True)


def by_id(records):
    found = {record["id"]: record for record in records}
    assert len(found) == len(records)
    return found


def changes(store, since):
    with antcrawl.open_store(store) as crawl:
        return list(crawl.items(since))


def applied(records, changed):
    records = dict(records)
    for record in changed:
        change, before = record.pop("_change"), records.pop(record["id"], None)
        assert (before is None) == (change == "added") and (before != record or change == "removed")
        records |= {} if change == "removed" else {record["id"]: record}
    return records


def live_through_days(site, store, seed, most_writes, after_kill=lambda: None):
    shop, exports, kills = Shop(site, seed), [], 0
    spider, chance = shop.spider(store), shop.chance
    for day in range(3):
        shop.edit()
        expected, requests = shop.reference()
        shop.failing = {f"/p/{chance.choice(shop.lists['x'])}"}
        for most in (most_writes // 10, most_writes, most_writes // 2):  # The first kill falls in the round's opening.
            kills += run_until_write(chance.randrange(most), refresh, site.url, store)
            after_kill()
            assert not day or by_id(items_in(store)) == exports[-1][1]
        assert spider.run(refresh=True).exit_code == 3
        shop.failing = set()
        summary = spider.run()
        assert (summary.shortfalls, summary.exit_code, by_id(items_in(store))) == ([], 0, expected)
        assert {one.label: one.requests for one in summary.labels} == requests
        assert all(one.requests == one.handled + one.repeated for one in summary.labels)
        for at, records in exports:
            assert applied(records, changes(store, at)) == expected
        exports.append((datetime.now(UTC), expected))
    assert kills > 3 and shop.statuses[304] > shop.statuses[200] / 4


@pytest.mark.parametrize("seed", range(4))
def test_generated_shops_give_the_references_records_through_kills(site, seed):
    live_through_days(site, STORE, seed, 300)


@pytest.mark.parametrize("keyed", [True, False])
def test_a_redesign_changes_nothing_until_it_is_allowed(site, keyed):
    spider = (shop := Shop(site, 1)).spider(keyed=keyed)
    spider.run()
    before, at, shop.tag = by_id(items_in(STORE)), datetime.now(UTC), "strong"
    for options in ({}, {"allow_incomplete": True}):
        summary = spider.run(refresh=True, **options)
        assert (summary.exit_code, summary.shortfalls) == (
            3,
            ["48 of 48 records have lost their 'price', which is a mass change"],
        )
        assert (by_id(items_in(STORE)), changes(STORE, at)) == (before, [])
        assert antcrawl.export(STORE, "a.csv", items=True).exit_code == 3
    assert spider.run(allow_mass_change=True).exit_code == 0
    assert len(changes(STORE, at)) == (48 if keyed else 96)


@pytest.mark.parametrize("keyed", [True, False])
def test_an_incomplete_round_that_is_allowed_removes_nothing(site, keyed):
    spider = (shop := Shop(site, 1)).spider(keyed=keyed)
    spider.run()
    shop.failing, shop.prices[shop.lists["x"][0]] = {f"/p/{shop.lists['x'][1]}"}, 99
    assert spider.run(refresh=True, allow_incomplete=True).exit_code == 0
    assert by_id(items_in(STORE)) == shop.reference()[0]


@pytest.mark.parametrize("keyed", [True, False])
def test_changes_apply_in_order_where_the_earlier_records_had_no_keys(site, keyed):
    (shop := Shop(site, 1, size=6)).spider(keyed=False).run()
    before, at, shop.prices = by_id(items_in(STORE)), datetime.now(UTC), dict.fromkeys(shop.prices, 11)
    assert shop.spider(keyed=keyed).run(refresh=True, rerun=True).exit_code == 0
    assert applied(before, changes(STORE, at)) == shop.reference()[0]


def test_a_resume_and_a_rerun_of_the_first_round_give_exact_changes(site):
    spider = (shop := Shop(site, 1)).spider()
    shop.failing = {f"/p/{shop.lists['x'][0]}"}
    assert spider.run().exit_code == 3
    before, at, shop.failing = by_id(items_in(STORE)), datetime.now(UTC), set()
    assert spider.run().exit_code == 0
    assert applied(before, changes(STORE, at)) == shop.reference()[0] != before
    before, at, record = shop.reference()[0], datetime.now(UTC), {"id": "only"}
    spider.handlers["item"] = lambda page: page.url.endswith(f"/{shop.lists['y'][0]}") and page.emit(record, key=0)
    assert spider.run(rerun=True).exit_code == 0  # The user has changed the code, so it is no mass change.
    assert {one["id"] for one in changes(STORE, at) if one["_change"] == "removed"} == before.keys()
    assert items_in(STORE)[0] == record


def scrape_up_to_a_limit(site, store):
    shop = Shop(site, 1, size=6)
    spider, seen = shop.spider(store), []
    for price, options in enumerate([{"max_pages": 6}] * 3 + [{}, {"max_pages": 6}, {"max_pages": 6}]):
        shop.prices = dict.fromkeys(shop.prices, price)
        if not options:
            spider.run()
        summary = spider.run(refresh=True, allow_incomplete=price == 5, **options)
        assert summary.fetched_now == 6 or not options
        seen.append((summary.exit_code, max(int(item["price"]) for item in items_in(store))))
    assert seen == [(0, 0), (0, 1), (0, 2), (0, 3), (3, 3), (0, 5)]
    assert by_id(items_in(store)).keys() == shop.reference()[0].keys()


def test_a_round_ends_at_max_pages_and_removes_nothing(site):
    scrape_up_to_a_limit(site, STORE)


def test_an_added_url_does_not_hold_back_the_next_round(site):
    spider = (shop := Shop(site, 1, size=6)).spider()
    spider.run()
    antcrawl.add(STORE, site.url + "/p/0", label="item", context={"list": "added"})
    shop.prices = dict.fromkeys(shop.prices, 11)
    assert spider.run(refresh=True).changes == {"added": 1, "changed": 12, "removed": 0}


def test_the_store_does_not_grow_with_the_rounds(site, monkeypatch):
    monkeypatch.setattr(rounds, "ROUNDS_REMEMBERED", 2)
    spider, sizes = (shop := Shop(site, 1, size=6)).spider(), []
    for day in range(8):
        shop.prices = {day * 6 + number: day for number in range(6)}
        shop.lists = {"x": list(shop.prices)}
        assert spider.run(refresh=True, allow_mass_change=True).exit_code == 0
        with closing(sqlite3.connect(STORE)) as db:
            sizes.append([db.execute(f"SELECT count(*) FROM {name}").fetchone() for name in ("urls", "bodies")])
        if not day:
            at = datetime.now(UTC)
    assert sizes[-1] == sizes[-3]
    with pytest.raises(antcrawl.UsageError, match="reaches back 2 rounds"):
        changes(STORE, at)
    assert [one["_change"] for one in changes(STORE, datetime.fromtimestamp(0, UTC))] == ["added"] * 6


def scrape_pages_that_always_change(site, store, count_bodies):
    """One page fails at first in each round, and one has more records than a row of MongoDB holds."""
    chance, counts = random.Random(1), []
    spider = antcrawl.Spider(site.url, store=store, max_retries=0, processes=1)
    spider.on()(
        lambda page: (page.emit({"noise": chance.randbytes(300_000).hex()}, key=0), page.follow("/p", label="p"))
    )
    spider.on("p")(lambda page: page.emit({"text": page.text}, key=1))
    for day in range(5):
        site["/"], site["/p"] = f"<title>Home</title>day {day}", status(400)
        assert spider.run(refresh=True).exit_code == 3
        site["/p"] = f"<title>P</title>day {day}"
        assert spider.run().exit_code == 0
        counts.append(count_bodies())
    assert counts[-1] == counts[-2]
    assert items_in(store)[1] == {"text": "day 4"}


def test_the_store_keeps_no_body_that_nothing_names(site):
    def count_bodies():
        with closing(sqlite3.connect(STORE)) as db:
            return db.execute("SELECT count(*) FROM bodies").fetchone()

    scrape_pages_that_always_change(site, STORE, count_bodies)


def test_the_guides_nightly_job_keeps_a_database_in_step(site, monkeypatch):
    job = (ROOT / "examples/nightly_job.py").read_text("utf-8")
    assert job in (ROOT / "docs/guides/scrape.md").read_text("utf-8")
    monkeypatch.setenv("SHOP", site.url)
    for prices in ({"a": "1", "b": "2"}, {"a": "3", "c": "4"}, {"a": "3", "c": "4"}):
        site["/"] = "".join(f"<li data-sku={sku}><b class=price>{price}</b>" for sku, price in prices.items())
        with pytest.raises(SystemExit, match="0"):
            runpy.run_path(str(ROOT / "examples/nightly_job.py"), run_name="__main__")
        with closing(sqlite3.connect("prices.db")) as db:
            assert dict(db.execute("SELECT * FROM prices")) == prices
