"""A spider on several workers."""

import contextlib
import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

import antcrawl
from antcrawl.cli.commands.run import load_spider
from antcrawl.features.monitoring.heartbeat import WORKER_PREFIX, store_time_of
from antcrawl.store.connect import connect_store
from tests.api.test_spider_rounds import (
    applied,
    by_id,
    live_through_days,
    scrape_pages_that_always_change,
    scrape_up_to_a_limit,
)
from tests.cluster.crew import Pace, fetchers_of
from tests.features.test_form_tokens import open_pager, pager_spider
from tests.features.test_session_state import Shop, currencies, spider_for
from tests.support.cli import run_cli
from tests.support.crawls import all_that_is_stored
from tests.support.mongo import wait_until
from tests.support.replies import anchors
from tests.support.shop import SPIDER, by_name, items_in, open_shop

pytestmark = pytest.mark.service

EDITED = {"a/1": "old", "a/2": "new", "b/1": "old", "b/3": "new"}


def test_each_record_comes_once_though_the_coordinator_is_killed(site, store, crew, monkeypatch):
    expected = open_shop(site, 200)
    monkeypatch.setenv("SHOP", site.url)
    assert "--spider" in run_cli("run", SPIDER, "--store", store, "--detach", "--lease", 3, "--delay", 0.02).out
    run_cli("worker", store, "-q").assert_refused("made by a spider")
    crew.start("a", "b", "c", flags=("--spider", SPIDER))
    site.wait_for("/item/50", patience=60)
    victim = wait_until(crew.coordinator)
    crew.processes[victim].kill()
    crew.finish(*(set("abc") - {victim}))
    assert by_name(items_in(store)) == expected
    site.log.clear()
    assert run_cli("run", SPIDER, "--store", store, "--rerun", "-f", "json").json["items"] == 200
    assert site.targets == []


@pytest.mark.parametrize("seed", [9, 10])
def test_generated_shops_give_the_references_records_through_kills(site, store, mongod, seed):
    workers = mongod.client[store.rpartition("/")[2]].workers
    lapse = {"$set": {"live": False}}  # This spares the wait for a killed worker's lease.
    live_through_days(site, store, seed, 60, lambda: workers.update_many({}, lapse))


def test_changed_records_and_chunks_are_exported_from_rounds_that_two_workers_made(site, store, crew):
    Path("daily.py").write_text(
        "import antcrawl\n"
        f"spider = antcrawl.Spider('{site.url}')\n"
        "spider.on()(lambda page: page.follow_links(label='p'))\n"
        "spider.on('p')(lambda p: p.emit({'id': p.title, 'text': p.select_one('p').text}, key=p.title))\n"
    )
    assigned = ("--assign", f"{site.url}/=a", "--assign", f"{site.url}/b/=b", "--pin")
    records, chunks, since = {}, {}, datetime.fromtimestamp(0, UTC)
    for day, pages in enumerate([dict.fromkeys(["a/1", "a/2", "b/1", "b/2"], "old"), EDITED]):
        site["/"] = "<title>Home</title>" + anchors(*pages)
        site.routes |= {f"/{name}": f"<title>{name}</title><p>{name} is {text}</p>" for name, text in pages.items()}
        assert run_cli("run", "daily.py", "--store", store, "--refresh", "--detach", *assigned).code == 0
        crew.start("a", "b", flags=("--spider", Path("daily.py").resolve()))
        crew.finish()
        assert set(fetchers_of(store).values()) == {"a", "b"}
        changed = exported(store, "jsonl", items=True, changed_since=since)
        assert len(changed) == (3 if day else 4)
        records = applied(records, changed)
        assert {key: one["text"] for key, one in records.items()} == {n: f"{n} is {text}" for n, text in pages.items()}
        changed = exported(store, "chunks", changed_since=since)
        assert not day or not any("a/1 is" in one.get("text", "") for one in changed)
        chunks = {key: one for key, one in (chunks | by_id(changed)).items() if not one.get("gone")}
        assert chunks == by_id(exported(store, "chunks"))
        since = datetime.now(UTC)


def test_a_round_counts_at_once_though_a_killed_worker_still_seems_alive(site, store, closing):
    spider = antcrawl.Spider(site.url, store=store)
    spider.on()(lambda page: page.emit({"text": page.text}, key=1))
    site["/"] = "<p>old"
    spider.run()
    site["/"] = "<p>new"
    spider.run(refresh=True, detach=True)
    spider.work(store)
    opened = closing(contextlib.closing(connect_store(store, writing=True)))
    beat = max(opened.get_values(WORKER_PREFIX).values(), key=store_time_of)
    killed = {"name": "killed", "ending": None, "store_time": beat["store_time"] - 0.5}
    opened.set_value(WORKER_PREFIX + "killed", beat | killed)
    assert exported(store, "jsonl", items=True) == [{"text": "new"}]


def exported(store, form, **options):
    assert antcrawl.export(store, "out.jsonl", form, **options).exit_code == 0
    return list(map(json.loads, Path("out.jsonl").read_text().splitlines()))


def test_each_round_has_max_pages_to_itself(site, store):
    scrape_up_to_a_limit(site, store)


def test_the_store_keeps_no_blob_that_nothing_names(site, store, mongod):
    blobs = mongod.client[store.rpartition("/")[2]].blobs
    scrape_pages_that_always_change(site, store, lambda: blobs.count_documents({}))


@pytest.mark.parametrize("is_allowed", [False, True])
def test_a_worker_that_leaves_at_its_time_limit_says_that_handlers_failed(site, store, is_allowed):
    site["/"], site["/p"], site["/late"] = "home", "p", Pace(slow=3)("late")
    spider = antcrawl.Spider(site.url, store=store, allow_incomplete=is_allowed)
    spider.on()(lambda page: [page.follow(url, label="p") for url in ("/p", "/late")])
    spider.on("p")(lambda page: page.select_one("b").text)
    spider.run(detach=True)
    assert spider.work(store, max_time=1.5) == ("limit" if is_allowed else "incomplete")


def test_workers_finish_a_round_and_say_if_it_lacks_records(site, store):
    Path("daily.py").write_text(
        "import antcrawl\n"
        f"spider = antcrawl.Spider('{site.url}')\n"
        "spider.on()(lambda page: [page.follow('/p', label='p', context={'n': n}) for n in (1, 2)])\n"
        "spider.on('p')(lambda page: page.emit({'price': page.select_one('b').text}, key=page.context['n']))\n"
    )
    site["/"] = "home"
    for page, code, price in (("<b>1", 0, "1"), ("<b>2", 0, "2"), ("<i>3", 3, "2")):
        site["/p"] = page
        assert run_cli("run", "daily.py", "--store", store, "--refresh", "--detach").code == 0
        worked = run_cli("worker", store, "--spider", "daily.py")
        assert (worked.code, "a handler failed" in worked.err) == (code, bool(code))
        assert items_in(store) == [{"price": price}] * 2
        assert load_spider("daily.py").work(store) == ("incomplete" if code else "finished")
        assert len(antcrawl.status(store).workers) <= 2  # Those of earlier rounds are forgotten.
        assert "has changed" not in worked.err
    Path("daily.py").write_text(Path("daily.py").read_text() + "# edited")
    assert "daily.py has changed" in run_cli("worker", store, "--spider", "daily.py").err


def test_a_worker_gets_the_starts_token_and_another_workers_headers(site, store, crew):
    Path("keyed.py").write_text(
        "import antcrawl\n"
        f"spider = antcrawl.Spider('{site.url}/?token=Hush12')\n"
        "spider.on()(lambda page: page.follow('/b/?token=Hush12', label='b', headers={'X-Access-Key': 'Hush-key'}))\n"
        "spider.on('b')(lambda page: page.emit({'url': page.url}))\n"
    )
    site.offer("/?token=Hush12", "/b/?token=Hush12")
    assigned = ("--assign", f"{site.url}/=a", "--assign", f"{site.url}/b/=b", "--pin")
    assert run_cli("run", "keyed.py", "--store", store, "--detach", *assigned).code == 0
    crew.start("a", "b", flags=("--spider", Path("keyed.py").resolve()))
    crew.finish()
    assert site.requests("/b/?token=Hush12")[0].headers["x-access-key"] == "Hush-key"
    assert list(items_in(store)) == [{"url": f"{site.url}/b/?token=HIDDEN_TOKEN"}]
    assert list(fetchers_of(store).values()) == ["a", "b"] and "Hush" not in all_that_is_stored(store)


def test_a_chosen_currency_outlasts_a_resume(site, store):
    Shop(site, on_server=False)
    for pages in (5, 20):
        assert spider_for(site, posts=True, store=store).run(max_pages=pages).exit_code == 0
    assert currencies(store) == ["EUR"] * 6


def test_a_token_of_an_unknown_name_doubles_no_record(site, store):
    open_pager(site, redirects=True)
    assert pager_spider(site).run(store=store, max_pages=100).ending == "finished"
    assert sorted(item["page"] for item in items_in(store)) == list("0123")
