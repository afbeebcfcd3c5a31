"""What a person sees and does while the engine runs: a line of progress, and Ctrl-C."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from antcrawl.cli.output import note
from antcrawl.crawling.engine.extension import Commit, Extension
from antcrawl.model.ending import Ending
from antcrawl.model.progress import Progress
from antcrawl.output.files import wants_colour

if TYPE_CHECKING:
    import asyncio


class Console(Extension):
    """Draws the progress, and stops the engine cleanly on Ctrl-C or SIGTERM. A second Ctrl-C stops at once."""

    def __init__(self, quiet: bool, only_while_running: bool = False) -> None:
        """With `only_while_running`, one Ctrl-C stops at once whatever follows the engine, such as a report."""
        self._only_while_running = only_while_running
        self.on_progress = self._draw if not quiet and sys.stderr.isatty() else None
        self._is_running = self._was_reading_stopped = False
        self._shown = 0
        self._handlers: dict[int, Any] = {}

    @cached_property
    def interrupted(self) -> "asyncio.Event":
        import asyncio

        return asyncio.Event()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._restore_signals()
        self.clear()

    def clear(self) -> None:
        """Take the line of progress away."""
        if self._shown:
            self._show("", 0)
            sys.stderr.write("\r")

    @contextmanager
    def reading_files(self, stop: Callable[[], None]) -> Iterator[None]:
        def interrupt() -> None:
            self._was_reading_stopped = True
            stop()

        self._on_first_signal(interrupt)
        try:
            yield
        finally:
            self._restore_signals()

    async def on_start(self) -> None:
        self._is_running = True
        self.catch_signals()
        if self._was_reading_stopped or self.interrupted.is_set():
            self._interrupt()

    async def on_stop(self, ending: Ending) -> None:
        self._is_running = False
        if self._only_while_running:
            self._restore_signals()

    def _interrupt(self) -> None:
        self.interrupted.set()
        if self._is_running:
            self.crawl.stop(Ending.INTERRUPTED)

    def catch_signals(self, stop: Callable[[], object] | None = None) -> None:
        """At the first signal, stop the engine, or else call `stop` on the running loop."""
        import asyncio

        loop = asyncio.get_running_loop()
        self._on_first_signal(lambda: loop.call_soon_threadsafe(stop or self._interrupt))

    def _on_first_signal(self, act: Callable[[], object]) -> None:
        def interrupt(*_: object) -> None:
            signal.signal(signal.SIGINT, signal.default_int_handler)
            act()

        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                self._handlers.setdefault(number, signal.signal(number, interrupt))

    def _restore_signals(self) -> None:
        if self._handlers:
            signal.signal(signal.SIGINT, signal.default_int_handler)
            signal.signal(signal.SIGTERM, self._handlers[signal.SIGTERM])

    def _draw(self, progress: Progress) -> None:
        minutes, seconds = divmod(int(progress.elapsed), 60)
        broken = f"{progress.broken:,} broken"
        counts = f"{progress.done:,} done, {progress.queued:,} queued"
        line = f"{minutes}:{seconds:02}  {counts}, {progress.rate:,.0f}/s, {broken}"
        import shutil  # It is slow to import, and only a terminal needs it.

        line = line[: shutil.get_terminal_size().columns - 1]
        painted = (
            line.replace(broken, f"\x1b[31m{broken}\x1b[0m") if progress.broken and wants_colour(sys.stderr) else line
        )
        self._show(painted, len(line))

    def _show(self, text: str, width: int) -> None:
        sys.stderr.write(f"\r{text}{' ' * (self._shown - width)}")
        sys.stderr.flush()
        self._shown = width


class RequestLog(Extension):
    """Writes a line on standard error for each URL that is requested."""

    def after_commit(self, commit: Commit) -> None:
        for entry in commit.entries:
            if entry.fetched is not None:
                result = entry.result
                outcome = result.reason or ("unchanged" if entry.fetched.unchanged else result.status)
                onward = f" -> {result.location}" if result.location else ""
                note(f"{outcome} {entry.task.key}{onward} ({result.elapsed * 1000:.0f} ms)")
