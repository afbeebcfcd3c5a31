"""Work that is shared among processes gives the results of one process."""

import os
import signal
import sys

import pytest

from antcrawl.extract.markdown.outline import Outline
from antcrawl.support import cores
from tests.support.repositories import check_files

pytestmark = pytest.mark.skipif(not cores.can_start_children(), reason="children cannot be started here")


@pytest.fixture(params=["forked", "spawned"])
def children(request, monkeypatch):
    if request.param == "forked" and sys.platform != "linux":
        pytest.skip("it forks only on Linux")
    monkeypatch.setattr(cores, "may_fork", lambda: request.param == "forked")
    monkeypatch.setattr(cores, "_WORTH_A_FORK", 1e-12)
    monkeypatch.setattr(cores, "_WORTH_AN_INTERPRETER", 1e-12)


def square(job):
    number, parent, fate = job
    sum(range(10_000))
    if os.getpid() != parent and number in (9, 10, 28):
        if fate == "crash":
            os.kill(os.getpid(), signal.SIGKILL)
        if fate == "error":
            raise OSError
    return number * number, os.getpid() != parent


@pytest.mark.usefixtures("children")
def test_results_come_in_order_and_a_childs_error_is_met_again_here():
    jobs = [(number, os.getpid(), "error") for number in range(30)]
    results = [one for chunk in cores.map_on_cores(square, jobs, tuple[int, bool], 2, least_chunk=1) for one in chunk]
    assert [value for value, _ in results] == [number * number for number in range(30)]
    assert [results[number][1] for number in (0, 5, 9)] == [False, True, False]


@pytest.mark.parametrize("children", ["forked"], indirect=True)
@pytest.mark.parametrize("least_chunk", [1, 4])
def test_a_crash_costs_only_its_item(children, least_chunk):
    jobs = [(number, os.getpid(), "crash") for number in range(30)]
    chunks = cores.map_on_cores(square, jobs, tuple[int, bool], 2, least_chunk, crashed=lambda _: None, at_once=True)
    expected = [None if number in (9, 10, 28) else (number * number, True) for number in range(30)]
    assert [one for chunk in chunks for one in chunk] == expected


class PanicException(BaseException):
    pass


@pytest.mark.parametrize("children", ["forked"], indirect=True)
def test_a_parser_that_crashes_or_panics_costs_one_file(children, monkeypatch):
    read, parent = Outline.__init__, os.getpid()

    def crashing(self, source, dialect):
        if "crash" in source.text and os.getpid() != parent:
            os.kill(os.getpid(), signal.SIGKILL)
        if "panic" in source.text:
            raise PanicException
        read(self, source, dialect)

    monkeypatch.setattr(Outline, "__init__", crashing)
    monkeypatch.setattr("antcrawl.index.files.may_fork", lambda: True)
    files = {f"{number:02}.md": f"[a](gone{number}.md)" for number in range(40)}
    report = check_files(files | {"00.md": "crash", "20.md": "panic"}, processes=2)
    assert len(report.broken) == 38
    assert {link.url.rpartition("/")[2]: link.message for link in report.unverified} == {
        "00.md": "reading it crashed a process twice",
        "20.md": "antcrawl could not read it: PanicException()",
    }


@pytest.mark.usefixtures("children")
def test_without_temporary_files_the_work_is_done_here(monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "missing"))
    assert [one for chunk in cores.map_on_cores(abs, range(-99, 0), int, 2) for one in chunk] == [*range(99, 0, -1)]


SITE = {
    "mkdocs.yml": "site_name: Ants",
    "docs/style.css": "a { background: url(gone.png) }",
    "docs/page.html": '<link rel=stylesheet href="style.css"><a href="p0/#top">x</a><a href="../docs">x</a>',
    **{
        f"docs/p{n}.md": f"# Page\n[a](p{n + 1}.md#page) [b](P{n}.md) [c](#pag) <https://a.test/{n}> [d](mailto:x)"
        for n in range(40)
    },
}


def test_the_files_give_one_report_with_and_without_the_engine(monkeypatch):
    monkeypatch.setattr(cores, "_WORTH_A_FORK", 1e-12)
    for module in ("antcrawl.support.cores", "antcrawl.fixes.suggest", "antcrawl.index.files"):
        monkeypatch.setattr(f"{module}.may_fork", lambda: sys.platform == "linux")
    ways = [{"processes": 1}, {"processes": 3}, {"store": "s.antcrawl"}, {"max_pages": 999, "processes": 1}]
    first, *others = [check_files(SITE, all=True, **options) for options in ways]
    assert len(first.broken) == 83
    for report in others:
        assert (report.summary, report.links, report.notes) == (first.summary, first.links, first.notes)


@pytest.mark.skipif(sys.platform != "linux", reason="it forks only on Linux")
@pytest.mark.parametrize("trouble", [None, "error", "exit", "no file"])
def test_a_fork_gives_all_its_items_or_else_they_are_made_here(monkeypatch, tmp_path, trouble):
    parent = os.getpid()
    if trouble == "no file":
        monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "missing"))

    def produce():
        is_childs = os.getpid() != parent
        yield from [("ant" * 5_000, is_childs)] * 3
        if is_childs and trouble:
            os._exit(0) if trouble == "exit" else int("ant")
        yield "last", is_childs

    with cores.in_a_fork(produce, tuple[str, bool]) as items:
        assert list(items) == [("ant" * 5_000, not trouble)] * 3 + [("last", not trouble)]
