"""A spider on several workers."""

import pytest

from tests.support.cli import run_cli
from tests.support.mongo import wait_until
from tests.support.shop import SPIDER, by_name, items_in, open_shop

pytestmark = pytest.mark.service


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
