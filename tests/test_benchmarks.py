"""The benchmarks' instruments: a wrong one would make every figure wrong."""

import http.client
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import urljoin, urlsplit
from urllib.request import ProxyHandler, build_opener

import pytest

if sys.platform != "linux":
    pytest.skip("the benchmarks run on Linux", allow_module_level=True)

from benchmarks import scrape
from benchmarks.first_contact import outcomes_of_planting
from benchmarks.measure import measure
from benchmarks.planting import plant
from benchmarks.repositories import copy_checkout
from benchmarks.shop import serve_shop
from benchmarks.synthetic import Shape, serve_web
from benchmarks.synthetic_pages import Pages, host_address
from tests.support.cli import run_cli
from tests.support.folders import write_files


@pytest.mark.parametrize("shape", [Shape(pages=1), Shape(pages=500), Shape(7, 300, links=5), Shape(260, 263)])
def test_every_synthetic_page_is_distinct_and_reachable_with_no_dead_link(shape):
    pages = Pages(shape, 80)
    hosts = {host_address(host): host for host in range(shape.hosts)}
    queue, seen, texts = [0], {0}, set()
    for number in queue:
        html = pages.render(number).decode()
        texts.add(re.search("<p>(.*)</p>", html)[1])
        hrefs = re.findall('href="(.*?)"', html)
        assert len(hrefs) == shape.links
        for href in hrefs:
            url = urlsplit(urljoin(f"http://{host_address(number % shape.hosts)}/", href))
            target = pages.number_of(hosts[url.hostname], url.path.encode())
            assert target is not None
            if target not in seen:
                seen.add(target)
                queue.append(target)
    assert seen == set(range(shape.pages))
    assert len(texts) == shape.pages


def test_the_seed_decides_the_page():
    first, again, other = (Pages(Shape(pages=100, seed=seed), 80).render(5) for seed in (1, 1, 2))
    assert first == again != other


def test_a_faulty_page_fails_once_and_the_server_counts():
    def status(url):
        try:
            with build_opener(ProxyHandler({})).open(url, timeout=30) as response:
                return response.status
        except (OSError, http.client.HTTPException) as error:
            return getattr(error, "code", 0)

    with serve_web(Shape(pages=2, fault_rate=1)) as web:
        urls = [web.url, web.url + "p/1"]
        assert sorted(map(status, urls)) == [0, 500]
        assert [status(url) for url in [*urls, web.url, web.url + "p/2"]] == [200, 200, 200, 404]
        counts = web.counts()
    assert (counts.requests, counts.pages, counts.repeats) == (6, 2, 1)


def test_the_shops_spider_gives_its_records_and_a_wrong_file_is_noticed(tmp_path):
    with serve_shop(1_100) as url:
        spider = Path(scrape.__file__).with_name("spiders") / "with_antcrawl.py"
        assert run_cli("run", spider, "--store", "shop.antcrawl", env={"SHOP": url}).code == 0
    lines, file = run_cli("export", "shop.antcrawl", "--items").out.splitlines(), tmp_path / "items.jsonl"
    spoilt = [lines[1:], [*lines, lines[0]], [lines[0].replace("£", "$"), *lines[1:]]]
    for written in (lines, *spoilt):
        file.write_text("\n".join(written), "utf-8")
        assert scrape.has_exact_records(file, 1_100) == (written is lines)


def test_memory_is_summed_over_children():
    hold = "import os, time; child = os.fork(); data = b'x' * 50_000_000; time.sleep(1); child and os.wait()"
    result = measure([sys.executable, "-c", hold], time_limit=60)
    assert (result.exit_code, result.timed_out) == (0, False)
    assert result.peak_bytes > 100_000_000


def test_the_time_limit_ends_the_command():
    result = measure(["sleep", "600"], time_limit=0.1)
    assert (result.exit_code, result.timed_out) == (-9, True)


def test_planted_links_are_counted_by_their_verdicts_and_the_checkout_stays(tmp_path):
    files = {"a.md": "[a](b.md) [b](b.md#b)", "b.md": "# B", "testdata/c.md": "![](c.png) [c](https://ants.test/)"}
    outcomes = outcomes_of_planting(write_files(tmp_path, files), 10, seed=1)
    assert sorted(outcome for outcome, _ in outcomes.values()) == ["broken"] * 2 + ["not documentation"] * 2
    assert {name: (tmp_path / name).read_text() for name in files} == files


def test_links_are_planted_as_uncommitted_edits_in_a_clone_with_its_history(tmp_path):
    def git(folder, *arguments):
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@ants.test", *arguments]
        return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout

    checkout = write_files(tmp_path / "docs", {"a.md": "[a](b.md)", "b.md": "# B"})
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Start"], ["remote", "add", "origin", "../origin"]):
        git(checkout, *arguments)
    copy = copy_checkout(checkout, tmp_path / "copies")
    plant(copy, 1, seed=1)
    assert (git(copy, "log", "--format=%s"), git(copy, "remote")) == ("Start\n", "origin\n")
    assert (git(copy, "status", "--porcelain"), git(checkout, "status", "--porcelain")) == (" M a.md\n", "")
