"""--ray: Ray starts the workers and restarts those that die. They still talk only to MongoDB."""

import asyncio
import contextlib
import logging
import os
import socket
from importlib import import_module
from typing import Any

from antcrawl.api.working import run_worker
from antcrawl.app.blocking import run_blocking
from antcrawl.app.run import Run
from antcrawl.config.settings import Settings
from antcrawl.model.ending import Ending
from antcrawl.model.errors import AntcrawlError, UsageError

# The rest comes from the store.
_PASSED_ON = ("store", "header", "auth", "cookies", "proxy", "processes", "log_format")
_CONNECT_SECONDS, _STOP_SECONDS = 5.0, 10.0


class _Worker:
    """The actor. Ray repeats `run` on each new incarnation."""

    _stopping = False

    def run(self, options: dict[str, Any]) -> tuple[str, str | None]:
        """The ending, and an error. That is returned, not raised: Ray would wrap it in a traceback."""

        def prepare(run: Run) -> None:
            async def obey() -> None:
                while not self._stopping:
                    await asyncio.sleep(0.1)
                run.engine.stop(Ending.INTERRUPTED)

            run.engine.companions.append(obey)

        try:
            ending = run_blocking(run_worker(options, prepare))
        except AntcrawlError as error:
            return "failed", str(error)
        return str(ending), None

    def stop(self) -> None:
        self._stopping = True


class RayWorkers:
    def __init__(self, given: Settings) -> None:
        assert given.ray
        self.endings: list[str] = []
        ray = self._ray = _connect(given.ray)
        count = given.workers or sum(node["Alive"] for node in ray.nodes())
        options = {name: value for name, value in given.changed().items() if name in _PASSED_ON}
        # No CPU is reserved: a worker mostly waits, and one that Ray could not place would never start.
        actor = ray.remote(num_cpus=0, max_restarts=-1, max_task_retries=-1, max_concurrency=2)(_Worker)
        self._actors = [actor.options(scheduling_strategy="SPREAD").remote() for _ in range(count)]
        self._runs = [
            worker.run.remote({**options, "name": f"{given.name or 'ray'}-{number}"})
            for number, worker in enumerate(self._actors, 1)
        ]

    async def are_done(self) -> bool:
        done, self._runs = self._ray.wait(self._runs, timeout=0)
        try:
            results = self._ray.get(done)
        except self._ray.exceptions.RayError as error:
            raise AntcrawlError(f"a Ray worker failed: {str(error).strip().splitlines()[-1]}") from None
        for ending, failure in results:
            if failure:
                raise AntcrawlError(failure)
            self.endings.append(ending)
            if ending == Ending.PAUSED:  # a worker that started after the pause would not know of it
                self._stop_all()
        return not self._runs

    def close(self) -> None:
        with contextlib.suppress(self._ray.exceptions.RayError):
            if self._runs:
                self._stop_all()
                self._ray.wait(self._runs, num_returns=len(self._runs), timeout=_STOP_SECONDS)
            for actor in self._actors:
                self._ray.kill(actor)
        self._ray.shutdown()

    def _stop_all(self) -> None:
        for actor in self._actors:
            actor.stop.remote()


def _connect(address: str) -> Any:
    """`local` starts a Ray of its own on this machine."""
    host, _, port = address.removeprefix("ray://").rpartition(":")
    try:
        if address not in ("auto", "local"):  # Ray itself would try for minutes
            socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()
    except (ValueError, OverflowError):
        raise UsageError(f"--ray: expected HOST:PORT, ray://HOST:PORT, auto or local, not {address!r}") from None
    except OSError as error:
        raise AntcrawlError(f"cannot reach Ray at {address}: {error.strerror or error}") from None
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    ray: Any = import_module("ray")
    try:
        ray.init(address, logging_level=logging.ERROR, **({"include_dashboard": False} if address == "local" else {}))
    except (OSError, RuntimeError, ValueError, ImportError) as error:
        raise AntcrawlError(f"cannot use Ray at {address}: {str(error).strip().splitlines()[0]}") from None
    return ray
