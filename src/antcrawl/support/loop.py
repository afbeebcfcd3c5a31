"""Running an event loop. asyncio is imported late, since it takes a fifth of a small check that needs no loop."""

import sys
from collections.abc import Coroutine, Generator
from types import coroutine
from typing import Any, TypeVar, cast

T = TypeVar("T")


async def uninterrupted(work: Coroutine[Any, Any, T]) -> T:
    """Finish `work` however often the caller is cancelled meanwhile, and only then pass the cancellation on."""
    import asyncio

    task, cancelled = asyncio.create_task(work), False
    while not task.done():
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError:
            cancelled = True
    result = task.result()
    if cancelled:
        raise asyncio.CancelledError
    return result


def run_loop(main: Coroutine[Any, Any, T]) -> T:
    """`asyncio.run`, on uvloop where that exists."""
    import asyncio

    try:
        import uvloop
    except ImportError:
        return asyncio.run(main)
    with asyncio.Runner(loop_factory=uvloop.new_event_loop) as runner:
        return runner.run(main)


def run_loop_if_needed(main: Coroutine[Any, Any, T]) -> T:
    """As `run_loop`, but `main` runs without a loop until it awaits `need_loop`, which it may never do."""
    try:
        main.send(None)
    except StopIteration as end:
        return cast(T, end.value)
    return run_loop(main)


@coroutine
def need_loop() -> Generator[None, None, None]:
    """Have `run_loop_if_needed` start the loop, unless one is running."""
    if not _is_looping():
        yield


@coroutine
def next_turn() -> Generator[None, None, None]:
    """Let the loop's other tasks run, if there is a loop."""
    if _is_looping():
        yield


def _is_looping() -> bool:
    try:
        return "asyncio" in sys.modules and bool(sys.modules["asyncio"].get_running_loop())
    except RuntimeError:
        return False
