"""Mistakes get one clear line and exit code 2."""

import os
import re
from pathlib import Path

import pytest

from antcrawl import UsageError, check
from tests.support.cli import finish, run_cli, started
from tests.support.replies import anchors


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"exclude": ["(open"]}, "(open"),
        ({"include": ["*.html"]}, "*.html"),
        ({"login_check": "[a"}, "[a"),
        ({"scope": "planet"}, "prefix"),
        ({"robots": "maybe"}, "maybe"),
        ({"concurrency": 0}, "concurrency"),
        ({"host_concurrency": -1}, "concurrency"),
        ({"processes": -1}, "processes"),
        ({"depth": -1}, "depth"),
        ({"max_pages": "many"}, "pages"),
        ({"timeout": 0}, "timeout"),
        ({"delay": float("nan")}, "delay"),
        ({"header": ["no colon"]}, "header"),
        ({"header": ["X-A: b\r\nX-B: c"]}, "header"),
        ({"user_agent": "a\nb"}, "agent"),
        ({"auth": "ann"}, "auth"),
        ({"cookies": "absent.txt"}, "absent.txt"),
        ({"ca_file": "absent.pem"}, "absent.pem"),
        ({"ca_file": __file__}, "test_bad_input"),
        ({"proxy": "gopher://proxy.test"}, "proxy"),
        ({"exclued": ["x"]}, "exclued"),
    ],
    ids=lambda value: next(iter(value)) if isinstance(value, dict) else "",
)
def test_bad_option_is_refused_before_any_request(site, options, cause):
    with pytest.raises(UsageError, match=re.escape(cause)) as refusal:
        check(site.url, **options)
    assert "\n" not in str(refusal.value)
    assert site.connections == 0


@pytest.mark.parametrize("target", ["", [], "http://", "http://[x", "ftp://files.test/", "./absent", "/absent/a.html"])
def test_bad_target(target):
    with pytest.raises(UsageError):
        check(target)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--exclude", "(open"], "(open"),
        (["--depht", "2"], "--depht"),
        (["--depth", "two"], "two"),
        (["--format", "yaml"], "yaml"),
        (["--output", "absent/report.txt"], "absent/report.txt"),
        (["--output", "."], "."),
        (["--store", "."], "."),
    ],
)
def test_bad_flag(site, flags, cause):
    done = run_cli("check", site.url, *flags)
    done.assert_refused(cause)
    assert (done.out, site.connections) == ("", 0)


@pytest.mark.parametrize("words", [["check"], ["chekc", "."]])
def test_missing_target_or_unknown_command(words):
    run_cli(*words).assert_refused()


def test_unreachable_start(dead_url):
    run_cli("check", dead_url, "--max-retries", "0").assert_refused(dead_url, "refused")


def test_refused_run_keeps_an_earlier_report(site):
    Path("report.txt").write_text("yesterday")
    run_cli("check", site.url, "-o", "report.txt", "--cookies", "absent.txt").assert_refused("absent.txt")
    assert Path("report.txt").read_text() == "yesterday"


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_full_disk(site):
    site["/"] = "home"
    with open("/dev/full", "wb") as full:
        run_cli("check", site.url, "-q", stdout=full).assert_refused("space")


def test_reader_that_leaves_early(site):
    site["/"] = anchors("/void")
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as pipe, started("check", site.url, stdout=pipe) as process:
        done = finish(process)
    assert done.code != 0
    assert "BrokenPipe" not in done.err


@pytest.mark.parametrize("form", ["127.0.0.1:{port}", "localhost:{port}/", " http://127.0.0.1:{port}/\n"])
def test_local_start_as_people_type_it(site, form):
    site["/"] = anchors("/void")
    assert [link.status for link in check(form.format(port=site.port), processes=1).broken] == [404]
