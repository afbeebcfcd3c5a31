"""The commands on a MongoDB store."""

import contextlib
import json
import random
import time
import urllib.request

import pytest
from pymongo import MongoClient

import antcrawl
from antcrawl.store.mongo.store import MongoStore
from tests.cluster.crew import Pace, fetchers_of, pages_of, plant_tree
from tests.support.cli import finish, run_cli, started
from tests.support.mongo import Mongod, free_port, wait_until
from tests.support.replies import after, anchors, status, text
from tests.support.tangled_site import tangled_site

pytestmark = pytest.mark.service


def test_check_with_a_second_worker_reports_what_one_machine_does(site, outside, crew):
    site["/"] = anchors("/a#here", "/a#gone", "/missing", f"{outside.url}/x", f"{outside.url}/y", "mailto:a@b", "/w2/")
    site["/a"], site["/w2/"] = '<p id="here">', anchors("/a#lost", "/missing")
    outside.offer("/x")
    crew.start("w2")
    words = ("check", site.url, "--format", "json", "--all")
    shared = run_cli(*words, "--store", crew.store, "--assign", f"{site.url}/w2/=w2", "--pin")
    crew.finish()
    assert fetchers_of(crew.store)[f"{site.url}/w2/"] == "w2"
    assert (shared.code, shared.json["summary"]["broken"]) == (1, 4)
    stored = run_cli("report", crew.store, "--format", "json", "--all")
    assert shared.json["links"] == stored.json["links"] == run_cli(*words).json["links"]


def test_two_workers_sample_and_judge_tools_as_one_machine_does(site, crew):
    site.routes.update(tangled_site(random.Random(0))[0])
    crew.start("w2")
    words = ("check", site.url, "--format", "json", "--all")
    shared = run_cli(*words, "--store", crew.store, "--assign", f"{site.url}/w=w2", "--pin")
    crew.finish()
    assert fetchers_of(crew.store)[f"{site.url}/wiki/Tools"] == "w2"
    assert shared.json["links"] == run_cli(*words).json["links"]


@pytest.mark.parametrize("command", ["crawl", "check"])
def test_detach_only_seeds(site, store, command):
    site.offer("/")
    seeded = run_cli(command, site.url, "--store", store, "--detach")
    assert (seeded.code, site.log) == (0, [])
    assert f"antcrawl worker {store}" in seeded.out
    assert antcrawl.work(store) == "finished"
    assert antcrawl.work(store) == "finished"
    assert site.targets == ["/"]


def test_workers_read_the_sitemap_of_a_detached_crawl(site, crew):
    site.offer("/", "/orphan")
    site["/robots.txt"], site["/map.txt"] = text(f"Sitemap: {site.url}/map.txt"), text(f"{site.url}/orphan")
    crew.start_together(site.url, names=["w1", "w2"], sitemap=True)
    crew.finish()
    assert [request.target for request in site.log] == ["/robots.txt", "/", "/map.txt", "/orphan"]


def test_status_metrics_pause_and_export(site, crew):
    throttle, port = Pace(slow=0.3), free_port()
    plant_tree(site, 400, throttle)
    crew.seed(site.url)
    crew.start("w1", flags=["--metrics-port", port, "-v"])
    crew.start("w2")
    crew.wait_until_all_fetch(["w1", "w2"])

    def both_are_described():  # a worker may have no shard for a moment, while they are shared out
        lines = run_cli("status", crew.store).out.splitlines()[-2:]
        return all(word in line for line in lines for word in ("alive", "/s", "to do", "shard", "last heartbeat"))

    wait_until(both_are_described)
    with urllib.request.urlopen(f"http://127.0.0.1:{port}/metrics") as reply:
        metrics = dict(line.rsplit(" ", 1) for line in reply.read().decode().splitlines() if line[0] != "#")
    assert float(metrics['antcrawl_fetched_total{status="2xx"}']) > 0
    assert float(metrics["antcrawl_shards"]) > 0
    run_cli("worker", crew.store, "--name", "w1", "-q").assert_refused("w1", "already running")
    with pytest.raises(antcrawl.UsageError, match="antcrawl pause"):
        crew.seed(site.url, exclude="/9")

    assert antcrawl.pause(crew.store).state == "paused"
    crew.finish()
    assert crew.events("w2", "stopped")[0]["ending"] == "paused"
    assert crew.events("w1", "fetched")[0]["status"] == 200
    throttle.release()
    assert antcrawl.crawl(store=crew.store, name="last").ending == "finished"
    pages = [json.loads(line) for line in run_cli("export", crew.store, "--format", "jsonl").out.splitlines()]
    assert len(pages) == 400
    assert {page["worker"] for page in pages} == {"w1", "w2", "last"}


def test_longest_prefix_wins_and_a_pin_waits_for_its_worker(site, crew):
    site["/"] = anchors("/a/1", "/a/b/1?x=1")
    site.offer("/a/1", "/a/b/1?x=1")
    crew.seed(site.url, assign=[f"{site.url}/a/b/1?x==late", f"{site.url}/=early"], pin=True)
    crew.start("early")
    assert wait_until(lambda: crew.events("early", "waiting"))[0]["assignees"] == ["late"]
    crew.start("late")
    crew.finish()
    assert list(fetchers_of(crew.store).values()) == ["early", "early", "late"]


def test_rule_yields_when_its_worker_is_swamped_or_never_comes(site, outside, crew):
    plant_tree(site, 300, lambda page: after(0.1, page))
    outside.offer("/")
    rules = [f"{site.url}/=w1", f"{outside.url}/=absent"]
    crew.start_together(site.url, outside.url, names=["w1", "w2"], assign=rules, concurrency=4)
    crew.finish()
    fetchers = list(fetchers_of(crew.store).values())
    assert len(fetchers) == 301
    assert fetchers.count("w2") > 30


def test_secrets_come_from_the_workers_own_environment(site, crew, mongod):
    site["/"] = lambda request: "<p>in" if "authorization" in request.headers else status(401)
    crew.seed(site.url, auth="ann:hunter2")
    run_cli("worker", crew.store, "-q").assert_refused("credentials")
    crew.start("w1", env={"ANTCRAWL_AUTH": "ann:hunter2"})
    crew.finish()
    assert pages_of(crew.store)[f"{site.url}/"][0] == 200
    database = mongod.client[crew.store.rpartition("/")[2]]
    assert "hunter2" not in str([list(database[name].find()) for name in database.list_collection_names()])


@pytest.mark.parametrize("order", ["bfs", "dfs", "opic", "pagerank"])
def test_every_order(site, store, tmp_path, order):
    plant_tree(site, 25, fan=3)
    options = {"order": order, "concurrency": 1, "priority": "/1.$=2"}
    antcrawl.crawl(site.url, store=store, **options)
    shared, site.log[:] = site.targets, []
    antcrawl.crawl(site.url, store=tmp_path / "alone.antcrawl", **options)
    assert len(shared) == 25
    assert shared == site.targets


def test_refresh(site, store):
    plant_tree(site, 20)
    antcrawl.crawl(site.url, store=store)
    site["/3"], site["/4"], site["/new"] = anchors("/new"), status(404), "<p>new"
    changes = antcrawl.refresh(store)
    assert (changes.changed, changes.gone, changes.new) == tuple([f"{site.url}/{path}"] for path in ("3", "4", "new"))
    site.log.clear()
    assert antcrawl.refresh(store, budget=5).checked == len(site.targets) == 5


def test_refresh_keeps_its_budget_when_a_worker_joins(site, crew):
    plant_tree(site, 200)
    antcrawl.crawl(site.url, store=crew.store)
    throttle, site.log[:] = Pace(slow=1), []
    plant_tree(site, 200, throttle)
    with started("refresh", crew.store, "--budget", 150, "--format", "json") as refreshing:
        wait_until(lambda: site.targets)
        crew.start("w1")
        crew.wait_until_all_fetch(["w1"])
        throttle.release()
        changes = finish(refreshing).json
    assert (changes["checked"], changes["changed"]) == (150, [])
    crew.finish()
    assert len(site.targets) == 150


def test_database_of_another_program_or_a_newer_format_is_left_alone(mongod, store):
    database = mongod.client[store.rpartition("/")[2]]
    run_cli("status", store).assert_refused("holds no crawl")
    database.invoices.insert_one({"total": 1})
    with pytest.raises(antcrawl.StoreError, match="not an antcrawl store"):
        MongoStore(store)
    assert database.list_collection_names() == ["invoices"]
    database.control.insert_one({"_id": "format", "version": 99})
    with pytest.raises(antcrawl.StoreError, match="upgrade"):
        MongoStore(store)


def test_passwords(site, mongo_folder):
    site.offer("/")
    with Mongod(mongo_folder / "guarded", "--auth") as server:
        server.client.admin.command("createUser", "root", pwd="root", roles=["root"])
        with MongoClient(server.address, username="root", password="root") as root:
            root.admin.command("createUser", "ann", pwd="p@ss/right", roles=[{"role": "readWrite", "db": "c"}])
        url = f"mongodb://ann:%s@{server.address}/c?authSource=admin"
        wrong = run_cli("crawl", site.url, "--store", url % "p%40ss-wrong")
        wrong.assert_refused("authentication failed", "ann:***@")
        with pytest.raises(antcrawl.StoreError, match="not authorized"):
            MongoStore(f"mongodb://{server.address}/c")
        right = run_cli("crawl", site.url, "--store", url % "p%40ss%2Fright", "--log-format", "json")
        assert right.code == 0
        with contextlib.closing(MongoStore(url % "p%40ss%2Fright")) as opened:
            assert "p%40ss" not in wrong.err + right.out + right.err + str(opened.get_values(""))


def test_a_worker_is_alive_and_can_be_paused_whatever_the_machines_clocks_say(site, crew, tmp_path, monkeypatch):
    plant_tree(site, 400, Pace(slow=0.3))
    crew.seed(site.url)
    (tmp_path / "sitecustomize.py").write_text("import time\nreal = time.time\ntime.time = lambda: real() - 3600\n")
    crew.start("behind", env={"PYTHONPATH": str(tmp_path)})
    crew.wait_until_all_fetch(["behind"])
    assert crew.workers()["behind"].last_heartbeat < time.time() - 3000
    monkeypatch.setattr(time, "time", lambda real=time.time: real() + 3600)
    assert crew.workers()["behind"].alive
    assert antcrawl.pause(crew.store).workers[0].ending == "paused"
    crew.finish()


def test_a_silent_worker_is_dead_though_its_clock_was_ahead(site, store):
    antcrawl.crawl(site.url, store=store, detach=True)
    with contextlib.closing(MongoStore(store)) as opened:
        beat = {"name": "ahead", "at": time.time() + 3600, "fetched": 1, "rate": 1.0, "ending": None}
        opened.set_value("worker:ahead", beat | {"store_time": opened.now() - 60})
    (worker,) = antcrawl.status(store).workers
    assert not worker.alive and 60 <= worker.heartbeat_age < 3600
