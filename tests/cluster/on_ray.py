"""Run by test_ray.py where loopback is the only network, because Ray probes for others when it starts."""

import os
import shutil
import signal
import sys
from contextlib import suppress
from pathlib import Path

import ray

import psutil  # isort: skip  # Ray brings it, and puts it on the path

import antcrawl
from tests.cluster.crew import Pace, fetchers_of, plant_tree
from tests.cluster.kept_database import database_of
from tests.support.cli import finish, started
from tests.support.mongo import Mongod, wait_until
from tests.support.server import Server
from tests.support.shop import SPIDER, by_name, items_in, open_shop

PAGES = 400


def actors():
    found = []
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):  # it ended after it was listed
            if child.name().startswith("ray::Worker") and child.status() != psutil.STATUS_ZOMBIE:
                found.append(child)
    return found


def main(folder):
    cluster = ray.init(
        "local", num_cpus=1, include_dashboard=False, object_store_memory=100 << 20, _node_ip_address="127.0.0.1"
    )
    with Mongod(folder) as mongod, Server() as site:
        store, throttle = mongod.new_store(), Pace(slow=1)
        plant_tree(site, PAGES, throttle)
        flags = ("--store", store, "--lease", 2, "--processes", 1, "--format", "json")
        jar = folder / "cookies.txt"
        jar.write_text(f"{site.address}\tFALSE\t/\tFALSE\t0\tsession\tabc\n")
        flags += ("--cookies", jar)
        with started("crawl", site.url, "--ray", cluster.address_info["address"], "--workers", 2, *flags) as command:
            wait_until(lambda: command.poll() is not None or site.log)
            wait_until(lambda: command.poll() is not None or len(set(fetchers_of(store).values())) == 2)
            assert command.poll() is None, finish(command)
            jar.unlink()  # as on another node, the restarted workers have no such file
            first = actors()
            assert len(first) == 2
            for actor in first:
                os.kill(actor.pid, signal.SIGKILL)
            wait_until(lambda: len(set(actors()) - set(first)) == 2)
            throttle.release()
            ended = finish(command, timeout=90)
        assert (ended.code, ended.json["ending"], ended.json["fetched"]) == (0, "finished", PAGES), ended
        assert {request.headers.get("cookie") for request in site.log} == {"session=abc"}
        assert [worker.name for worker in antcrawl.status(store).workers] == ["ray-1", "ray-2"]
        scrape(folder, mongod, cluster.address_info["address"])
    ray.shutdown()


def scrape(folder, mongod, address):
    """The spider's files are gone by the time that its workers are restarted, as on another node."""
    (folder / "spider").mkdir()
    (folder / "spider/wording.py").write_text("def text_of(element):\n    return element.text\n")
    source = SPIDER.read_text().replace('page.select_one("h1").text', 'wording.text_of(page.select_one("h1"))')
    (folder / "spider/shop.py").write_text(source + "\nimport wording\n")
    with Server() as site:
        store, expected = mongod.new_store(), open_shop(site, 100)
        flags = ("--store", store, "--ray", address, "--workers", 2, "--lease", 2, "--delay", 0.03, "--processes", 1)
        with started("run", folder / "spider/shop.py", *flags, "-f", "json", env={"SHOP": site.url}) as command:
            wait_until(lambda: command.poll() is not None or site.requests("/item/20"))
            shutil.rmtree(folder / "spider")
            for actor in actors():
                os.kill(actor.pid, signal.SIGKILL)
            ended = finish(command, timeout=90)
    assert (ended.code, ended.json["items"], by_name(items_in(store))) == (0, 100, expected), ended
    database = database_of(mongod, store)
    assert "text_of" not in str([list(database[name].find()) for name in database.list_collection_names()])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
