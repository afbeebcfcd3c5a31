"""One engine's figures, for Prometheus."""

import asyncio
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, start_http_server

from antcrawl.engine.engine import Engine
from antcrawl.engine.extension import Entry
from antcrawl.features.monitoring.heartbeat import Heartbeat
from antcrawl.model.errors import UsageError

_SAMPLE_SECONDS = 0.5


@contextmanager
def metrics_served(engine: Engine, heartbeat: Heartbeat, where: str) -> Iterator[None]:
    """`where` is `[ADDRESS:]PORT`."""
    address, _, port = where.rpartition(":")
    if not re.fullmatch(r"[0-9]{1,5}", port) or not 0 < int(port) < 65536:
        raise UsageError(f"--metrics-port: expected [ADDRESS:]PORT with a port from 1 to 65535, not {where!r}")
    registry = _registry(engine, heartbeat)
    try:
        server, _thread = start_http_server(int(port), address.strip("[]") or "127.0.0.1", registry)
    except OSError as error:
        raise UsageError(f"--metrics-port: cannot listen on {where}: {error.strerror}") from None
    try:
        yield
    finally:
        server.shutdown()
        server.server_close()


def _registry(engine: Engine, heartbeat: Heartbeat) -> CollectorRegistry:
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    fetched = Counter("antcrawl_fetched", "URLs fetched and committed", ["status"], registry=registry)
    received = Counter("antcrawl_received_bytes", "Bytes of their bodies, decoded", registry=registry)
    seconds = Histogram("antcrawl_request_seconds", "How long their requests took", registry=registry)
    frontier, extra = engine.frontier, heartbeat.extra
    readings: dict[tuple[str, str], Callable[[], float]] = {
        ("antcrawl_backlog", "URLs that this worker has yet to fetch"): lambda: extra.get("backlog", frontier.queued),
        ("antcrawl_requests_in_flight", "Requests under way"): lambda: frontier.active,
        ("antcrawl_shards", "Shards that this worker owns"): lambda: len(extra.get("shards", ())),
        ("antcrawl_coordinator", "1 if this worker is the coordinator"): lambda: engine.leads(),
    }
    gauges = {Gauge(name, text, registry=registry): read for (name, text), read in readings.items()}

    def count(entries: list[Entry]) -> None:
        for entry in entries:
            if entry.fetched is not None:
                status = entry.result.status
                fetched.labels(f"{status // 100}xx" if status else "error").inc()
                received.inc(0 if entry.fetched.unchanged else entry.result.size)
                seconds.observe(entry.result.elapsed)

    async def sample() -> None:
        # On the loop, since the server's thread must not walk the frontier while it changes.
        while True:
            for gauge, read in gauges.items():
                gauge.set(read())
            await asyncio.sleep(_SAMPLE_SECONDS)

    engine.listeners.append(count)
    engine.companions.append(sample)
    return registry
