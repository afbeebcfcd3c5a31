"""One login for a whole cluster."""

import os
import random

import pytest

from antcrawl.store.connect import connect_store
from tests.support.cli import finish, run_cli
from tests.support.django_shop import SPIDER, Shop
from tests.support.members import FIELDS, FLAGS, Members
from tests.support.mongo import wait_until
from tests.support.shop import by_name, items_in

pytestmark = pytest.mark.service


def test_exactly_the_records_though_the_coordinator_is_killed(store, crew, mongod, closing, tmp_path, monkeypatch):
    """Ten kills, and every other one is the coordinator's. TRIAL_SEED chooses other moments and workers."""
    shop = closing(Shop(tmp_path, 2000))
    for name, value in shop.variables.items():
        monkeypatch.setenv(name, value)
    assert run_cli("run", SPIDER, "--store", store, "--detach", "--lease", 2).code == 0
    chance, alive = random.Random(int(os.environ.get("TRIAL_SEED", 1))), ["a", "b", "c"]
    crew.start(*alive, flags=("--spider", SPIDER))
    for kills, served in enumerate(sorted(chance.sample(range(1, 1800), 10))):
        wait_until(lambda: shop.counts()["items"] >= served, 60)  # noqa: B023
        victim = chance.choice(alive)
        if kills % 2 == 0:
            victim = wait_until(
                lambda: next((n for n, w in crew.workers().items() if w.coordinator and n in alive), "")
            )
        assert crew.processes[victim].poll() is None
        crew.processes[victim].kill()
        alive[alive.index(victim)] = f"after-{kills}"
        crew.start(f"after-{kills}", flags=("--spider", SPIDER))
        if kills == 4:
            assert shop.counts()["logins"] == 1
            shop.end_sessions()
    crew.finish(*alive)
    assert by_name(items_in(store)) == by_name(shop.records)
    assert shop.counts()["logins"] in (2, 3)  # a worker may be killed between its login and sharing it
    assert "hush" not in everything_in(mongod, store) + "".join(map(crew.log, crew.processes))


def test_workers_share_each_session_and_the_store_reveals_none(site, store, crew, mongod):
    members = Members(site, 300, session_requests=150)
    crew.seed(site.url + "/home", login_url=site.url + "/login", login_field=FIELDS, delay=0.01, scope="host")
    run_cli("worker", store, "-q").assert_refused("--login-field")
    crew.start("a", "b", "c", flags=FLAGS)
    crew.wait_until_all_fetch("abc")
    crew.start("typo", flags=("--login-field", "user=ann", "--login-field", "password=typo"))
    assert finish(crew.processes["typo"]).code == 2
    crew.finish(*"abc")
    assert members.stored_titles(store) == members.titles
    assert len(members.sessions) == 3
    assert not any(secret in everything_in(mongod, store) for secret in ("hush", *members.sessions))


def test_a_login_is_taken_over_from_a_worker_that_died_in_it(site, store, crew, closing):
    members = Members(site, 3)
    crew.seed(site.url + "/home", login_url=site.url + "/login", login_field=FIELDS, lease=1, scope="host")
    (opened := connect_store(store, writing=True)).set_value("login", {"salt": "00", "claim": "dead"})
    opened.close()
    crew.start("a", flags=FLAGS)
    crew.finish()
    assert members.stored_titles(store) == members.titles


def everything_in(mongod, store):
    database = mongod.client[store.rpartition("/")[2]]
    return repr([list(database[name].find()) for name in database.list_collection_names()])
