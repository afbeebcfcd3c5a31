"""Whatever is killed, three workers end with exactly the pages of a crawl on one machine."""

import signal
from collections import Counter

import pytest

import antcrawl
from tests.cluster.crew import NAMES, Crew, Pace, fetchers_of, pages_of, plant_tree
from tests.support.mongo import Mongod, primary_of, replica_set, wait_until
from tests.support.replies import anchors, moved

pytestmark = pytest.mark.service

PAGES, LIMIT, LEASE = 600, 6, 3


class Trial:
    """Two hosts, and a start that redirects."""

    def __init__(self, site, other, folder):
        self.sites, self.folder, self.throttle = (site, other), folder, Pace(slow=0.5)
        self.starts = [f"{site.url}/start", f"{other.url}/"]
        plant_tree(site, PAGES, self.throttle)
        plant_tree(other, PAGES // 3, self.throttle)
        site["/start"], site["/5"] = moved("/"), anchors(f"{other.url}/7", "/gone", *map(str, range(151, 181)))

    def mend(self):
        """Give the dead link a page, since a 404 may cost a probe for an outage."""
        self.sites[0]["/gone"] = "<title>Back again</title>" + anchors("/")

    def begin(self, crew, lease=LEASE):
        crew.start_together(*self.starts, scope="host", host_concurrency=LIMIT, lease=lease)
        crew.wait_until_all_fetch()

    def end(self, crew, *survivors, spare=0):
        """Gives how often each URL was requested. `spare` allows for the requests that a killed worker abandons."""
        self.throttle.release()
        crew.finish(*survivors)
        assert all(site.peak <= LIMIT + spare for site in self.sites)
        requests = Counter((site.url, request.target) for site in self.sites for request in site.log)
        alone = self.folder / "alone.antcrawl"
        antcrawl.crawl(self.starts, scope="host", store=alone, processes=1)
        assert len(pages_of(alone)) == PAGES + PAGES // 3 + 2
        assert pages_of(crew.store) == pages_of(alone)
        assert antcrawl.status(crew.store).state == "finished" or survivors
        return requests


@pytest.fixture
def trial(site, outside, tmp_path):
    return Trial(site, outside, tmp_path)


def test_without_faults_nothing_is_requested_twice(trial, crew):
    trial.mend()
    trial.begin(crew, lease=30)
    assert set(trial.end(crew).values()) == {1}
    assert set(fetchers_of(crew.store).values()) == set(NAMES)


def test_workers_leave_and_join_and_still_nothing_is_lost(trial, crew):
    trial.begin(crew, lease=600)  # so that only a clean goodbye lets the others go on
    crew.processes["w2"].terminate()
    assert crew.processes["w2"].wait(60) == 130
    crew.start("w4")
    crew.wait_until_all_fetch(["w4"])
    trial.end(crew, "w1", "w3", "w4", spare=LIMIT)


@pytest.mark.parametrize("role", ["worker", "coordinator"])
def test_kill(trial, crew, role):
    trial.begin(crew)
    leader = crew.coordinator()
    victim = leader if role == "coordinator" else next(name for name in NAMES if name != leader)
    crew.processes[victim].kill()
    survivors = [name for name in NAMES if name != victim]
    requests = trial.end(crew, *survivors)
    assert sum(requests.values()) - len(requests) < 100
    assert any(crew.events(name, "leading") for name in survivors)


def test_worker_frozen_past_its_lease_wakes_up_and_overwrites_nothing(trial, crew):
    trial.throttle.slow = 1.5  # A busy machine takes long over the steps below, and the crawl must outlast them.
    trial.begin(crew)
    frozen = crew.coordinator()
    crew.processes[frozen].send_signal(signal.SIGSTOP)
    others = [name for name in NAMES if name != frozen]
    wait_until(lambda: sum(len(crew.workers()[name].shards) for name in others) == 1024)
    wait_until(lambda: any(count > 1 for site in trial.sites for count in Counter(site.targets).values()))
    fetched = antcrawl.status(crew.store).fetched
    wait_until(lambda: antcrawl.status(crew.store).fetched > fetched + 3 * LIMIT)
    before = fetchers_of(crew.store)
    assert all(site.peak <= LIMIT for site in trial.sites)
    crew.processes[frozen].send_signal(signal.SIGCONT)
    wait_until(lambda: crew.events(frozen, "lease-lost"))
    trial.end(crew, spare=LIMIT)  # It still sends the requests that it had begun when it froze.
    assert before.items() <= fetchers_of(crew.store).items()


def test_mongod_killed_and_restarted(trial, mongo_folder, closing):
    server = closing(Mongod(mongo_folder / "restarted"))
    crew = closing(Crew(server.new_store()))
    trial.begin(crew)
    server.kill()
    trial.throttle.release()
    wait_until(lambda: all(crew.events(name, "database-lost") for name in NAMES))
    server.start()
    trial.end(crew)


def test_primary_of_a_replica_set_killed(trial, mongo_folder, closing):
    members = closing(replica_set(mongo_folder, 3))
    crew = closing(Crew(f"mongodb://{','.join(member.address for member in members)}/crawl?replicaSet=set"))
    trial.begin(crew)
    wait_until(lambda: primary_of(members)).kill()
    trial.end(crew)


def test_through_mongos_with_the_documented_shard_keys(trial, mongo_folder, closing):
    (config,) = closing(replica_set(mongo_folder, 1, "--configsvr", name="config"))
    (shard,) = closing(replica_set(mongo_folder, 1, "--shardsvr", name="shard"))
    router = closing(Mongod(mongo_folder / "router", "--configdb", f"config/{config.address}", program="mongos"))
    admin = router.client.admin
    admin.command("addShard", f"shard/{shard.address}")
    admin.command("transitionFromDedicatedConfigServer")  # a second shard without another process
    for name in ("urls", "blobs", "fingerprints"):
        admin.command("shardCollection", f"crawl.{name}", key={"_id": "hashed"})
    crew = closing(Crew(f"mongodb://{router.address}/crawl"))
    trial.mend()
    trial.begin(crew, lease=30)
    assert set(trial.end(crew).values()) == {1}
    assert all(server.client.crawl.urls.count_documents({}) > PAGES // 4 for server in (config, shard))


def test_worker_told_to_stop_does_not_sit_out_an_outage(site, mongo_folder, closing):
    server = closing(Mongod(mongo_folder / "gone"))
    crew = closing(Crew(f"{server.new_store()}?serverSelectionTimeoutMS=1000"))
    plant_tree(site, PAGES, Pace(slow=0.3))
    crew.seed(site.url)
    crew.start("w1")
    crew.wait_until_all_fetch(["w1"])
    server.kill()
    wait_until(lambda: crew.events("w1", "database-lost"))
    crew.processes["w1"].terminate()
    assert crew.processes["w1"].wait(60) in (2, 130)  # 2 if it had results that it could not commit


def test_worker_with_a_dead_proxy_stops_and_another_does_its_urls(site, dead_url, crew):
    plant_tree(site, 200)
    crew.seed(site.url, *(f"{site.url}/{number}" for number in range(1, 200)), lease=600)
    crew.start("w1", flags=["--proxy", dead_url, "--max-retries", 0])
    assert crew.processes["w1"].wait(60) == 2
    assert crew.events("w1", "error")[0]["message"].startswith("the proxy failed: connection refused")
    assert antcrawl.status(crew.store).pending == 200
    crew.start("w2")  # the lease is long, so it gets the shards only if they were handed back
    crew.finish("w2")
    assert [page[0] for page in pages_of(crew.store).values()] == [200] * 200


def test_primary_without_a_majority_is_named_and_waited_for_and_a_signal_is_heard(site, mongo_folder, closing):
    members = closing(replica_set(mongo_folder, 2, name="pair"))
    primary = primary_of(members)
    (secondary,) = set(members) - {primary}
    crew = closing(Crew(f"mongodb://{primary.address}/crawl?replicaSet=pair&wTimeoutMS=500"))
    plant_tree(site, 200, pace := Pace(slow=1))
    crew.seed(site.url, lease=600)
    crew.start("w1", "w2")
    crew.wait_until_all_fetch(["w1", "w2"])
    secondary.client.admin.command("fsync", lock=True)  # it still votes, but confirms nothing
    for name in ("w1", "w2"):
        assert "no majority" in wait_until(lambda name=name: crew.events(name, "database-lost"))[0]["message"]
    crew.processes["w1"].terminate()
    assert crew.processes["w1"].wait(60) in (2, 130)
    secondary.client.admin.command("fsyncUnlock")
    primary.client.crawl.workers.update_one({"name": "w1"}, {"$set": {"live": False}})  # spares waiting for its lease
    pace.release()
    crew.finish("w2")
    assert len(pages_of(crew.store)) == 200
