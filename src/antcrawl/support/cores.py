"""Shares a list of jobs that never wait among child processes.

The list is cut into chunks, whose numbers wait in one pipe. Each child takes the next number when it is free, so one
that starts late holds nothing up. It writes its results to a temporary file, and so never blocks. While children work,
this process only gathers their results, so a job that crashes the interpreter ends a child and not the program.
"""

import contextlib
import gc
import os
import select
import signal
import sys
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from typing import Generic, NoReturn, TypeVar

import msgspec

from antcrawl.support.process import may_fork, own_process

T = TypeVar("T")
R = TypeVar("R")

_TICKET_BYTES, _MAX_CHUNKS = 2, 2048  # All the numbers fit into the smallest pipe.
_LENGTH_BYTES = 8
_FINISHED = b"!"  # The file of `in_a_fork` begins so once it is whole.
_POLL_SECONDS = 0.02
# These are the seconds of work that make a child worth starting. A fork's are for each MiB that it may have to copy.
_WORTH_A_FORK, _WORTH_AN_INTERPRETER = 0.004, 0.3
_BOOT = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve_spawned; serve_spawned()"


def can_start_children() -> bool:
    """Tell whether there is a way to hand a descriptor to a child, and an interpreter to start."""
    return sys.platform != "win32" and bool(sys.executable) and not getattr(sys, "frozen", False)


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_on_cores(
    work: Callable[[T], R],
    items: Sequence[T],
    result_type: type[R],
    most: int,
    least_chunk: int = 8,
    *,
    crashed: Callable[[T], R] | None = None,
    at_once: bool = False,
) -> Generator[list[R], None, None]:
    """Yield the results in order, a few at a time or none, using up to `most` children. Close it to stop them.

    `work` and the items must be picklable. The first chunks are done here, so that a forked child inherits the modules
    and tables that they load, and so that their time shows how many children the rest is worth. With `at_once`,
    children do those too. An item that crashes a child twice gets the result of `crashed`, or else is done here.
    """
    size = max(least_chunk, -(-len(items) // _MAX_CHUNKS))
    chunks = [items[at : at + size] for at in range(0, len(items), size)]
    worth = _WORTH_A_FORK * _mebibytes_used() if may_fork() else _WORTH_AN_INTERPRETER
    earlier, children = 0.0, min(most, len(chunks) // 2) if at_once else 0
    for done, chunk in enumerate(chunks):
        if children > 1:
            yield from _share(work, chunks[done:], result_type, children, crashed or work)
            return
        started = time.process_time()
        results = list(map(work, chunk))
        seconds, left = time.process_time() - started, len(chunks) - done - 1
        seconds_left, earlier = min(seconds, earlier) * left, seconds  # One may have built a table.
        children = min(most, int(seconds_left / worth) + 1, left)
        yield results


@contextlib.contextmanager
def in_a_fork(produce: Callable[[], Iterable[R]], item_type: type[R]) -> Iterator[Iterator[R]]:
    """Start `produce` in a fork, while this process does other work. Call it only if `may_fork`.

    Reading the items waits for the fork. If that did not finish, `produce` is called here, and raises what it met.
    """

    def items() -> Iterator[R]:
        if not pid or _wait(pid) or os.pread(output, 1, 0) != _FINISHED:
            yield from produce()
            return
        decode = msgspec.msgpack.Decoder(item_type).decode
        with open(output, "rb", closefd=False) as file:
            file.seek(len(_FINISHED))
            while length := int.from_bytes(file.read(_LENGTH_BYTES)):
                yield decode(file.read(length))

    with contextlib.ExitStack() as cleanup:
        pid, parent = 0, os.getpid()
        with contextlib.suppress(OSError):
            output = _temporary_file(cleanup)
            gc.freeze()
            if not (pid := os.fork()):
                _produce(produce, output, parent)
            cleanup.callback(_end, pid)
        yield items()


def _mebibytes_used() -> float:
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def _share(
    work: Callable[[T], R], chunks: list[Sequence[T]], result_type: type[R], count: int, crashed: Callable[[T], R]
) -> Generator[list[R], None, None]:
    """Yield each chunk's results. Once a child has died, the others finish, and new ones take up what is left."""
    ready: dict[int, list[R]] = {}
    due = 0
    while due < len(chunks):
        numbers = [number for number in range(due, len(chunks)) if number not in ready]
        with contextlib.ExitStack() as cleanup:
            team = _Team(result_type, cleanup)
            team.start(work, chunks, numbers, count)
            while due < len(chunks) and team.is_working:
                ready.update(team.finished())
                yield []
                while due in ready:
                    yield ready.pop(due)
                    due += 1
            if due == len(chunks):
                return
            has_crashed = team.has_crashed()
        if not has_crashed:  # A child could not start, or met an error, which is to be raised here.
            yield from (ready.get(number) or list(map(work, chunks[number])) for number in range(due, len(chunks)))
            return
        if len(chunk := chunks[due]) > 1 or count > 1:
            yield from _share(work, [[item] for item in chunk], result_type, 1, crashed)
        else:
            yield [crashed(chunk[0])]
        due += 1
        while due in ready:
            yield ready.pop(due)
            due += 1


class _Team(Generic[R]):
    """Children that work on one queue. They end with `cleanup`."""

    def __init__(self, result_type: type[R], cleanup: contextlib.ExitStack) -> None:
        self._decode = msgspec.msgpack.Decoder(tuple[int, list[result_type]]).decode  # type: ignore[valid-type]
        self._cleanup = cleanup
        self._offsets: dict[int, int] = {}  # how far each child's file has been read
        self._waits: list[Callable[[], int]] = []
        self._ended = select.poll()  # It watches a pipe that closes with the last child.
        self.is_working = False

    def start(self, work: Callable[[T], R], chunks: list[Sequence[T]], numbers: list[int], count: int) -> None:
        # Without descriptors, temporary files or processes, there are fewer children or none.
        with contextlib.suppress(OSError), contextlib.ExitStack() as theirs:
            queue, filling = os.pipe()
            theirs.callback(os.close, queue)
            with open(filling, "wb") as file:
                file.write(b"".join(number.to_bytes(_TICKET_BYTES) for number in numbers))
            watched, held = os.pipe()
            theirs.callback(os.close, held)
            self._cleanup.callback(os.close, watched)
            self._ended.register(watched, select.POLLIN)
            for _ in range(count):
                self._offsets[output := _temporary_file(self._cleanup)] = 0
                if may_fork():
                    self._fork(work, chunks, queue, output)
                else:
                    self._spawn(work, chunks, queue, output, held)
                self.is_working = True

    def finished(self) -> Iterator[tuple[int, list[R]]]:
        """Wait a moment, and yield the chunks that were finished since the last call, each with its number."""
        self.is_working = not self._ended.poll(1000 * _POLL_SECONDS)
        for output, offset in self._offsets.items():
            size = os.fstat(output).st_size
            while (start := offset + _LENGTH_BYTES) < size:
                length = int.from_bytes(os.pread(output, _LENGTH_BYTES, offset))
                if start + length > size:
                    break
                self._offsets[output] = offset = start + length
                yield self._decode(os.pread(output, length, start))

    def has_crashed(self) -> bool:
        """Tell whether a signal ended a child. Ask once they have all ended."""
        return any(wait() < 0 for wait in self._waits)

    def _fork(self, work: Callable[[T], R], chunks: list[Sequence[T]], queue: int, output: int) -> None:
        gc.freeze()  # A collection would copy the pages that the processes share.
        parent = os.getpid()
        if not (pid := os.fork()):
            _serve(work, chunks, queue, output, parent)
        self._cleanup.callback(_end, pid)
        self._waits.append(lambda: _wait(pid))

    def _spawn(self, work: Callable[[T], R], chunks: list[Sequence[T]], queue: int, output: int, held: int) -> None:
        """Start a new interpreter, which needs no `__main__` guard in the user's script and shares no thread."""
        import pickle
        import subprocess

        setup = _temporary_file(self._cleanup)
        with open(setup, "wb", closefd=False) as file:
            pickle.dump((work, chunks, queue, output, os.getpid()), file)
            file.seek(0)
        command = [sys.executable, "-c", _BOOT, *sys.path]
        silent = subprocess.DEVNULL
        process = subprocess.Popen(command, stdin=setup, stdout=silent, stderr=silent, pass_fds=[queue, output, held])
        self._cleanup.callback(process.wait)
        self._cleanup.callback(process.kill)
        self._waits.append(process.wait)


def _temporary_file(cleanup: contextlib.ExitStack) -> int:
    import tempfile

    return cleanup.enter_context(tempfile.TemporaryFile()).fileno()


def _wait(pid: int) -> int:
    try:
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    except ChildProcessError:  # With SIGCHLD ignored, how it ended is unknown.
        return 0


def _end(pid: int) -> None:
    with contextlib.suppress(ProcessLookupError, ChildProcessError):  # It may be reaped already.
        if os.waitpid(pid, os.WNOHANG) == (0, 0):
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)


def _serve(work: Callable[[T], R], chunks: list[Sequence[T]], queue: int, output: int, parent: int) -> NoReturn:
    """Work until the queue is empty or the parent has gone. The parent alone answers a Ctrl-C."""
    try:
        _leave_signals_to_parent()
        with open(output, "wb", closefd=False) as file:
            while os.getppid() == parent and (ticket := os.read(queue, _TICKET_BYTES)):
                number = int.from_bytes(ticket)
                message = msgspec.msgpack.encode((number, list(map(work, chunks[number]))))
                file.write(len(message).to_bytes(_LENGTH_BYTES) + message)
                file.flush()
    finally:
        os._exit(0)


def _produce(produce: Callable[[], Iterable[R]], output: int, parent: int) -> NoReturn:
    try:
        _leave_signals_to_parent()
        with open(output, "wb", closefd=False) as file:
            file.seek(len(_FINISHED))
            for message in map(msgspec.msgpack.encode, produce()):
                file.write(len(message).to_bytes(_LENGTH_BYTES) + message)
                if os.getppid() != parent:
                    os._exit(0)
        os.pwrite(output, _FINISHED, 0)
    finally:
        os._exit(0)


def _leave_signals_to_parent() -> None:
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


def serve_spawned() -> NoReturn:
    import pickle

    own_process()
    _serve(*pickle.load(sys.stdin.buffer))
