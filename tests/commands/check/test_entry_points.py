"""The Python functions, and the flags that stand for their options."""

import asyncio
import importlib.metadata
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

import antcrawl
from tests.support.cli import run_cli
from tests.support.findings import broken
from tests.support.replies import anchors, silence

FLAGS = """
--scope --include --exclude --exclude-prefix --depth --max-pages --max-time --no-traps --no-external --no-fragments
--concurrency --host-concurrency --external-concurrency --delay --processes --timeout --max-request-time --max-retries
--robots --header --auth --cookies --auth-host --login-check --follow-actions --user-agent --proxy --insecure --ca-file
--allow-private --format --all --strict --output --store --base-url
"""


async def test_two_async_checks_run_side_by_side(site, outside):
    site["/"], outside["/"] = anchors("/ours"), anchors("/theirs")
    ours, theirs = await asyncio.gather(antcrawl.check_async(site.url, auth="a:b"), antcrawl.check_async(outside.url))
    assert (broken(ours, site), broken(theirs, outside)) == ({"/ours"}, {"/theirs"})
    assert not any("authorization" in request.headers for request in outside.log)


async def test_cancelled_check_leaves_no_task_behind(site):
    site["/"] = silence
    running = asyncio.create_task(antcrawl.check_async(site.url))
    await asyncio.to_thread(site.wait_for, "/")
    running.cancel()
    with pytest.raises(asyncio.CancelledError):
        await running
    assert asyncio.all_tasks() == {asyncio.current_task()}


async def test_check_works_where_a_loop_is_running_as_in_a_notebook(site):
    site["/"] = anchors("/void")
    assert broken(antcrawl.check(site.url), site) == {"/void"}


def test_check_works_in_a_thread_and_prints_nothing(site, capfd):
    site["/"] = anchors("/void")
    with ThreadPoolExecutor() as pool:
        assert broken(pool.submit(antcrawl.check, site.url).result(), site) == {"/void"}
    assert capfd.readouterr() == ("", "")


def test_one_pattern_needs_no_list(site):
    site["/"] = anchors("/drafts/a", "/void")
    assert broken(antcrawl.check(site.url, exclude="/drafts/"), site) == {"/void"}


def test_repeated_flags_add_up_around_the_targets(site, outside):
    site["/"], outside["/"] = anchors("/aa", "/b", "/void"), "home"
    flags = ["--exclude", "/a{1,2}$", "--exclude=/b$", "-H", "X-A: 1, 2", "--header", "X-B: 3"]
    done = run_cli("check", "-f", "json", site.url, *flags, outside.url)
    assert [link["url"] for link in done.json["links"]] == [f"{site.url}/void"]
    assert outside.requests("/")[0].headers.items() >= {"x-a": "1, 2", "x-b": "3"}.items()


def test_help_lists_every_flag():
    done = run_cli("check", "--help")
    assert done.code == 0
    assert set(FLAGS.split()) <= set(re.findall(r"--[a-z-]+", done.out))


def test_version():
    assert importlib.metadata.version("antcrawl") in run_cli("--version").out
