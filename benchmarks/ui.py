"""Does every view of a 100,000-page store answer within 300 ms, and how long do its index, Ignore and Recheck take?"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
import urllib.request
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote, urlencode, urlsplit

from benchmarks.loopback import require_isolation
from benchmarks.scale import ANTCRAWL, run_checked
from benchmarks.synthetic import Shape, serve_web
from benchmarks.tables import hardware, markdown_table, megabytes

_LIMIT_SECONDS = 0.3
_FAULT_RATE = 0.01  # with no retries, the links to these pages fail
_REPEATS = 5
_PATIENCE = 1800


def _crawl(store: Path, shape: Shape) -> None:
    with serve_web(shape) as web:
        run_checked([*ANTCRAWL, "crawl", web.url, "--scope=any", "--max-retries=0", f"--store={store}"])


class _Client:
    def __init__(self, printed: str) -> None:
        url, _, self._token = printed.strip().partition("?token=")
        self._origin = "/".join(url.split("/")[:3])

    def get(self, path: str, form: bytes | None = None) -> bytes:
        request = urllib.request.Request(self._origin + path, form, {"Authorization": f"Bearer {self._token}"})
        with urllib.request.urlopen(request) as response:
            if response.status != 200:
                raise SystemExit(f"{path} answered {response.status}")
            return response.read()

    def data(self, path: str) -> dict:
        return json.loads(self.get("/api" + path))

    def mend(self, path: str, **fields: str) -> tuple[float, int]:
        """The time until every view agrees with the action, and how many links then fail."""
        started = time.perf_counter()
        crawl = json.loads(self.get("/api" + path, urlencode(fields).encode()))["crawl"]
        if not crawl["index"]["current"]:
            raise SystemExit(f"{path} left the index behind: {crawl['index']['error']}")
        return time.perf_counter() - started, crawl["counts"]["broken"] + crawl["counts"]["unverified"]

    def seconds(self, path: str, server: int) -> tuple[float, float]:
        """The time to the last byte, and the CPU time of the server, which other load on the machine changes less."""
        used, started = _cpu_seconds(server), time.perf_counter()
        self.get(path)
        return time.perf_counter() - started, _cpu_seconds(server) - used


def _repeat(client: _Client, path: str, server: int) -> list[tuple[float, float]]:
    time.sleep(0.45)  # so that the server first reads the store's state afresh, as it does for a person
    return [client.seconds(path, server) for _ in range(_REPEATS)]


def _cpu_seconds(pid: int) -> float:
    return sum(int(file.read_text().split()[0]) for file in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def _await_index(client: _Client, crawl: str, state: str) -> float:
    """Wait until it is `current`, with every verdict and count, or `whole`, with ranks and depths too."""
    started = time.perf_counter()
    while not (index := client.data(crawl)["crawl"]["index"])[state]:
        if index["error"] or time.perf_counter() - started > _PATIENCE:
            raise SystemExit(f"the index was not built: {index['error']}")
        time.sleep(0.2)
    return time.perf_counter() - started


def _views(client: _Client, crawl: str) -> dict[str, str]:
    def path(view: str, **query: object) -> str:
        return f"{crawl}/{view}?{urlencode(query)}"

    def last(view: str, **query: object) -> str:
        return path(view, **query, page=client.data(path(view, **query))["paging"]["pages"])

    def middle(view: str, **query: object) -> str:
        return path(view, **query, page=client.data(path(view, **query))["paging"]["pages"] // 2 + 1)

    broken = client.data(path("links", verdict="broken"))["links"][0]["url"]
    popular = client.data(path("pages", sort="-in_links"))["pages"][0]["url"]
    folder = client.data(path("map"))["tiles"][0]["url"]
    return {
        "home": "/",
        "overview": crawl,
        "links: problems": path("links"),
        "links: all, last page": last("links", verdict="all"),
        "links: search": path("links", verdict="all", q="/p/499"),
        "links: search of link texts": path("links", q="TERMS of use"),
        "links: search that all match, last page": last("links", verdict="all", q="http p"),
        "links: search that all match, middle page": middle("links", verdict="all", q="http p"),
        "links: by address, last page": last("links", verdict="all", sort="url"),
        "links: menus under a verdict and a host": path("links", verdict="ok", host=popular.split("/")[2]),
        "links: broken in a folder": path("links", verdict="broken", folder=folder),
        "links: by page, in a folder": path("links", group="page", folder=folder),
        "links: by host, last page": last("links", verdict="all", host=popular.split("/")[2]),
        "links: by page, last page": last("links", group="page"),
        "a broken link, with its lines": path("link", url=broken),
        "the most linked URL, last page of its sources": last("link", url=popular),
        **{f"pages: by {key}, last page": last("pages", sort=f"-{key}") for key in ("depth", "size", "time")},
        "pages: by importance": path("pages"),
        "pages: search that all match, last page": last("pages", q="http", sort="size"),
        "pages: search that all match, middle page": middle("pages", q="http", sort="size"),
        "pages: in a folder": path("pages", folder=folder),
        "pages: the map's other pages": path("pages", folder=folder, others="true", show="sound"),
        "a page: problems": path("page", url=popular, tab="problems"),
        "a page: source": path("page", url=popular, tab="source"),
        "a page: links out": path("page", url=popular, tab="out"),
        "a page: links in, last page": last("page", url=popular, tab="in"),
        **{f"a page: {tab}": path("page", url=popular, tab=tab) for tab in ("duplicates", "history", "headers")},
        "map": path("map"),
        "map: a folder": path("map", folder=folder),
        "history": path("history"),
        "downloads": path("downloads"),
        "settings": path("settings"),
        "page tool": "/tool",
    }


def _mend(client: _Client, crawl: str, shape: Shape) -> list[str]:
    data = client.data(f"{crawl}/links")
    most, failing = data["links"][0], data["paging"]["total"]
    fewer = client.data(f"{crawl}/links?page={data['paging']['pages'] // 2 + 1}")["links"][-1]
    ignoring, left = client.mend(f"{crawl}/ignore", url=most["url"], reason="a benchmark")
    with serve_web(replace(shape, fault_rate=0), urlsplit(most["url"]).port or 0):
        rechecking, last = client.mend(f"{crawl}/recheck", url=fewer["url"])
    completing = _await_index(client, crawl, "whole")
    if (left, last) != (failing - 1, failing - 2):
        raise SystemExit(f"{failing} failing links became {left} and then {last}")
    return [
        f"Ignoring a link on {most['pages']:,} pages took {ignoring:.1f} s.",
        f"Rechecking a mended link on {fewer['pages']:,} pages took {rechecking:.1f} s.",
        f"Ranks and depths followed {completing:.0f} s later.",
    ]


def _measure(store: Path, shape: Shape) -> bool:
    command = [*ANTCRAWL, "ui", str(store), "--port=0", "--no-open"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            client, crawl = _Client(server.stdout.readline()), f"/crawls/{quote(store.name)}"
            listed = _await_index(client, crawl, "current")
            built = listed + _await_index(client, crawl, "whole")
            counts = client.data(crawl)["crawl"]["counts"]
            views = _views(client, crawl)
            times = {name: _repeat(client, path, server.pid) for name, path in views.items()}
            mending = _mend(client, crawl, shape)
            peak = int(Path(f"/proc/{server.pid}/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024
        finally:
            server.terminate()
        building = megabytes(os.wait4(server.pid, 0)[2].ru_maxrss * 1024)  # the peak of it and its children
    figures = {}
    for name, repeats in times.items():
        walls, cpus = zip(*repeats, strict=True)
        figures[name] = (statistics.median(walls), max(walls), statistics.median(cpus))
    rows = [[name, *(f"{seconds * 1000:.0f} ms" for seconds in three)] for name, three in figures.items()]
    index_size = (store.parent / ".antcrawl-ui" / f"{store.name}.index").stat().st_size
    print(f"{hardware()}.\n\n{markdown_table(['view', 'median', f'slowest of {_REPEATS}', 'CPU'], rows)}\n")
    print(f"The store has {counts['pages']:,} pages, and {counts['broken'] + counts['unverified']:,} links that fail.")
    print(f"The first lists were there after {listed:.1f} s.")
    print(f"The whole index has {megabytes(index_size)}, and took {built:.0f} s and at most {building} of memory.")
    print(*mending, sep="\n")
    print(f"The server's peak memory was {megabytes(peak)}.")
    return max(slowest for _, slowest, _ in figures.values()) <= _LIMIT_SECONDS


def main() -> int:
    parser = argparse.ArgumentParser(prog="benchmarks/run ui")
    parser.add_argument("--pages", type=int, default=100_000)
    parser.add_argument("--dead-links", type=int, default=3, help="broken links in the footer of every page")
    parser.add_argument("--store", type=Path, help="keep the store here, and use it if it exists")
    arguments = parser.parse_args()
    require_isolation()
    size = round(arguments.pages / (1 - 1.5 * _FAULT_RATE))
    shape = Shape(hosts=20, pages=size, fault_rate=_FAULT_RATE, dead_links=arguments.dead_links)
    with tempfile.TemporaryDirectory() as folder:
        store = arguments.store or Path(folder, "web.antcrawl")
        if not store.exists():
            _crawl(store, shape)
        if arguments.store:  # a recheck changes the store
            store = Path(shutil.copy(store, folder))
        return 0 if _measure(store.resolve(), shape) else 1


if __name__ == "__main__":
    raise SystemExit(main())
