"""Checks one page of outside links, spread over hosts as real ones are, with antcrawl and lychee at their defaults."""

import argparse
import asyncio
import contextlib
import json
import random
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.loopback import require_isolation
from benchmarks.measure import measure
from benchmarks.peers.tools import ANTCRAWL, LYCHEE, Command
from benchmarks.synthetic_pages import host_address
from benchmarks.tables import hardware, markdown_table

_LINKS, _HOSTS, _LATENCY, _DEAD_SHARE = 2_000, 200, 0.2, 0.05
_SITE, _POPULAR, _LIMITED, *_SILENT = map(host_address, range(6))
_POPULAR_LINKS, _LIMITED_LINKS, _LINKS_TO_A_SILENT_HOST = 800, 200, 5
_RATE = _BURST = 10  # of the limited host, whose 429 has no Retry-After
_LEAST_RATIO, _MOST_REFUSALS = 2.2, 29


def _links(port: int, seed: int) -> list[str]:
    """In random order. Each path says whether the link is dead."""
    chance = random.Random(seed)
    hosts = [_POPULAR] * _POPULAR_LINKS + [_LIMITED] * _LIMITED_LINKS + _SILENT * _LINKS_TO_A_SILENT_HOST
    others = [host_address(number) for number in range(6, _HOSTS + 1)]
    hosts += others + chance.choices(others, k=_LINKS - len(hosts) - len(others))
    chance.shuffle(hosts)
    kinds = ("gone" if chance.random() < _DEAD_SHARE and host not in _SILENT else "page" for host in hosts)
    return [f"http://{host}:{port}/{kind}/{n}" for n, (host, kind) in enumerate(zip(hosts, kinds, strict=True))]


class _Web:
    def __init__(self) -> None:
        self.links: list[str] = []
        self.requests = self.refusals = 0
        self._tokens, self._filled_at = float(_BURST), time.monotonic()

    async def talk(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        host = writer.get_extra_info("sockname")[0]
        with contextlib.closing(writer), contextlib.suppress(ConnectionError, asyncio.IncompleteReadError):
            while True:
                method, path, _ = (await reader.readuntil(b"\r\n\r\n")).decode().split(" ", 2)
                self.requests += 1
                if host in _SILENT:
                    continue
                status, body = self._answer(host, path)
                await asyncio.sleep(_LATENCY)
                head = f"HTTP/1.1 {status} X\r\nContent-Type: text/html\r\nContent-Length: {len(body)}\r\n\r\n"
                writer.write((head if method == "HEAD" else head + body).encode())

    def _answer(self, host: str, path: str) -> tuple[int, str]:
        if host == _SITE and path == "/":
            return 200, "".join(f'<a href="{link}">link</a>\n' for link in self.links)
        if host == _LIMITED:
            now = time.monotonic()
            self._tokens, self._filled_at = min(_BURST, self._tokens + (now - self._filled_at) * _RATE), now
            if self._tokens < 1:
                self.refusals += 1
                return 429, ""
            self._tokens -= 1
        return (200, "<title>A page</title><p>Some text.") if path.startswith("/page/") else (404, "")


class _Tool(NamedTuple):
    command: Callable[[str, Path], Command]
    faulted: Callable[[Any], set[str]]  # the links that its JSON report does not call good


def _faulted_by_lychee(report: Any) -> set[str]:
    return {link["url"] for key in ("error_map", "timeout_map") for links in report[key].values() for link in links}


_TOOLS = {
    "antcrawl": _Tool(
        lambda url, report: [ANTCRAWL, "check", url, "--format", "json", "-o", report],
        lambda report: {link["url"] for link in report["links"] if link["verdict"] != "ok"},
    ),
    "lychee": _Tool(
        lambda url, report: [LYCHEE, url, "--no-progress", "--format", "json", "--output", report], _faulted_by_lychee
    ),
}


class _Outcome(NamedTuple):
    seconds: float
    requests: int
    refusals: int
    wrong: int


async def _run(tool: _Tool, seed: int) -> _Outcome:
    web = _Web()
    async with await asyncio.start_server(web.talk, "0.0.0.0", 0, backlog=1024) as server:
        port = server.sockets[0].getsockname()[1]
        web.links = _links(port, seed)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "report.json")
            command = tool.command(f"http://{_SITE}:{port}/", path)
            run = await asyncio.to_thread(measure, command, time_limit=600, cwd=Path(folder))
            if run.timed_out or not path.exists():
                raise SystemExit(f"{command[0]} wrote no report\n{run.output}")
            report = json.loads(path.read_text())
    dead = {link for link in web.links if "/gone/" in link}
    silent = {link for link in web.links if link.split("/")[2].partition(":")[0] in _SILENT}
    wrong = tool.faulted(report) ^ (dead | silent)
    if "links" in report:  # antcrawl also tells a dead link from one that it could not verify
        wrong |= {link["url"] for link in report["links"] if link["verdict"] == "broken"} ^ dead
    return _Outcome(run.wall_seconds, web.requests, web.refusals, len(wrong))


async def _run_all(names: list[str], seed: int) -> dict[str, _Outcome]:
    """Side by side, each against a web of its own: nearly all of the time is spent waiting."""
    return dict(zip(names, await asyncio.gather(*(_run(_TOOLS[name], seed) for name in names)), strict=True))


def main() -> int:
    parser = argparse.ArgumentParser(prog="benchmarks/run outside")
    parser.add_argument("--tool", action="append", choices=list(_TOOLS), help="repeatable (default: both)")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    require_isolation()
    outcomes = asyncio.run(_run_all(arguments.tool or list(_TOOLS), arguments.seed))
    rows = [[name, f"{seconds:.1f} s", *(f"{n:,}" for n in counts)] for name, (seconds, *counts) in outcomes.items()]
    print(f"{hardware()}.\n\n{markdown_table(['tool', 'wall', 'requests', 'answers of 429', 'wrong verdicts'], rows)}")
    ours = outcomes.get("antcrawl")
    missed = bool(ours and (ours.wrong or ours.refusals > _MOST_REFUSALS))
    if ours and (peer := outcomes.get("lychee")):
        print(f"\nantcrawl is {peer.seconds / ours.seconds:.2f} times as fast.")
        missed |= peer.seconds / ours.seconds < _LEAST_RATIO
    if missed:
        print("antcrawl missed its targets", file=sys.stderr)
    return int(missed)


if __name__ == "__main__":
    raise SystemExit(main())
