"""Standard streams that are closed or cannot be written."""

import os
import shutil
import socket
import time
import urllib.error
import urllib.request
from pathlib import Path

import pytest

import antcrawl
from antcrawl.config.settings import COMMANDS
from tests.support.cli import finish, press_ctrl_c, run_cli, started
from tests.support.replies import anchors

STDIN, STDOUT, STDERR = 0, 1, 2
KEPT_CRAWL = Path(__file__).parents[1] / "surface/format-1/crawl.antcrawl"
# The arguments, and the exit code with every stream open.
USES = {
    "check": (["{url}", "-v", "--processes", "2"], 1),
    "diff": (["kept.antcrawl", "kept.antcrawl", "--allow-incomplete"], 0),
    "mv": (["kept.antcrawl", "moved.antcrawl", "--anyway"], 0),
    "crawl": (["{url}", "--store", "new.antcrawl"], 0),
    "run": (["absent.py"], 2),
    "refresh": (["own.antcrawl"], 0),
    "add": (["own.antcrawl", "{url}/more"], 0),
    "status": (["kept.antcrawl"], 0),
    "export": (["kept.antcrawl", "--format", "jsonl"], 0),
    "worker": (["kept.antcrawl"], 2),
    "pause": (["kept.antcrawl"], 0),
    "report": (["own.antcrawl"], 1),
    "rules": ([], 0),
    "links": (["{url}"], 0),
    "fetch": (["{url}", "--events"], 0),
    "robots": (["{url}"], 0),
    "completion": (["bash"], 0),
    "--help": ([], 0),
}
needs_full_device = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")


def closed(*descriptors):
    return {"preexec_fn": lambda: [os.close(descriptor) for descriptor in descriptors]}


@pytest.fixture
def url(site):
    site["/"] = anchors("/gone")
    return site.url


def test_every_command_is_tried():
    assert set(COMMANDS) <= {*USES, "ui"}


@pytest.mark.parametrize("descriptors", [[STDOUT], [STDIN, STDOUT, STDERR]], ids=["output", "all"])
@pytest.mark.parametrize("command", USES)
def test_a_closed_stream_leaves_the_exit_code_as_it_is(command, descriptors, url):
    words, code = USES[command]
    shutil.copy(KEPT_CRAWL, "kept.antcrawl")
    if "own.antcrawl" in words:
        antcrawl.crawl(url, store="own.antcrawl", processes=1)
    assert run_cli(command, *(word.format(url=url) for word in words), **closed(*descriptors)).code == code


def test_the_web_interface_serves_with_every_stream_closed():
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    with started("ui", "--no-open", "--port", port, **closed(STDIN, STDOUT, STDERR)) as process:
        while True:
            assert process.poll() is None
            try:
                urllib.request.urlopen(f"http://127.0.0.1:{port}/", timeout=30).close()
                break
            except urllib.error.HTTPError as refusal:  # it wants the token that it printed
                refusal.close()
                break
            except OSError:
                time.sleep(0.05)
        press_ctrl_c(process)
        assert finish(process).code in (0, 130)


def test_a_report_file_is_written_without_standard_output(url):
    done = run_cli("check", url, "-o", "links.txt", **closed(STDOUT))
    assert (done.code, "wrote links.txt" in done.err, "/gone" in Path("links.txt").read_text()) == (1, True, True)


def test_notes_never_fall_back_to_standard_output(url):
    assert run_cli("check", url, "-v", "-f", "json", **closed(STDERR)).json["summary"]["broken"] == 1
    refused = run_cli("check", "--depth", "x", **closed(STDERR))
    assert (refused.code, refused.out) == (2, "")


@pytest.mark.parametrize("words", [["crawl", "-i", "-"], ["fetch", "--input-file", "-"], ["fetch", "-d", "@-"]])
def test_reading_a_closed_standard_input_is_refused(site, words):
    run_cli(*words, site.url, **closed(STDIN)).assert_refused("standard input", "closed")
    assert site.log == []


@needs_full_device
@pytest.mark.parametrize("command", ["check", "crawl", "links", "fetch", "robots"])
def test_a_full_standard_output_is_named(command, url):
    with open("/dev/full", "wb") as full:
        run_cli(command, url, "-q", stdout=full).assert_refused("cannot write the output", "No space")


@needs_full_device
def test_a_full_standard_error_leaves_the_exit_code_as_it_is(url):
    with open("/dev/full", "wb") as full:
        assert run_cli("check", url, "-o", "links.txt", stderr=full).code == 1
        assert run_cli("check", "--depth", "x", stderr=full).code == 2
