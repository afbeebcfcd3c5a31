"""Orders and refreshes on MongoDB."""

import pytest

import antcrawl
from tests.cluster.crew import Pace, fetchers_of, plant_tree
from tests.support.replies import anchors, status

pytestmark = pytest.mark.service


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"order": "dfs"}, "ABCDEFGH"),
        ({"order": "opic"}, "ABFGHCDE"),
        ({"order": "pagerank"}, "ABFGHCDE"),
        ({"priority": "/[FGH]=1", "ageing": 3}, "AFGBHCDE"),
    ],
    ids=["dfs", "opic", "pagerank", "ageing"],
)
def test_order(site, store, options, expected):
    site.fallback = "<p>a leaf"
    site["/A"], site["/B"], site["/F"] = anchors(*"BF"), anchors(*"CDE"), anchors(*"GH")
    antcrawl.crawl(site.url + "/A", store=store, scope="host", concurrency=1, no_traps=True, **options)
    assert "".join(site.targets).replace("/", "") == expected


def test_refresh(site, store):
    site["/"] = anchors("/a", "/b", "/c")
    site.offer("/a", "/b", "/c", "/d")
    antcrawl.crawl(site.url, store=store, order="pagerank")
    site["/a"], site["/b"] = anchors("/d"), status(404)
    changes = antcrawl.refresh(store)
    assert (changes.changed, changes.gone, changes.new) == tuple([f"{site.url}/{name}"] for name in "abd")
    site.log.clear()
    assert antcrawl.refresh(store, budget=3, policy="sample").checked == len(site.targets) == 3


@pytest.mark.parametrize("order", ["opic", "pagerank"])
def test_several_workers_share_an_ordered_crawl(site, crew, order):
    throttle, names = Pace(0.2), ("w1", "w2")
    plant_tree(site, 200, throttle)
    crew.start_together(site.url, names=names, order=order, ageing=40)
    crew.wait_until_all_fetch(names)
    throttle.release()
    crew.finish()
    assert len(fetchers_of(crew.store)) == len(set(site.targets)) == 200
