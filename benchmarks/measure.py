"""Runs a command and measures its whole process tree (Linux)."""

import os
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_SAMPLE_SECONDS = 0.05
_TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")
_OUTPUT_KEPT = 2000


@dataclass(frozen=True)
class Measurement:
    wall_seconds: float
    cpu_seconds: float
    peak_bytes: int
    exit_code: int
    timed_out: bool
    output: str
    """The end of standard output and error."""


class _Sampler(threading.Thread):
    """Watches a process and its descendants, and kills them at the time limit."""

    def __init__(self, root: int, time_limit: float) -> None:
        super().__init__(daemon=True)
        self.finished = threading.Event()
        self.peak_bytes = 0
        self.ticks: dict[int, int] = {}
        self.timed_out = False
        self._root = root
        self._deadline = time.monotonic() + time_limit

    def run(self) -> None:
        while not self.finished.wait(_SAMPLE_SECONDS):
            tree = _process_tree(self._root)
            resident = sum(self._sample(pid) for pid in tree)
            self.peak_bytes = max(self.peak_bytes, resident)
            if time.monotonic() > self._deadline:
                self.timed_out = True
                for pid in tree:
                    with suppress(ProcessLookupError):
                        os.kill(pid, signal.SIGKILL)

    def _sample(self, pid: int) -> int:
        """Notes one process's CPU time and high-water mark, and returns its resident bytes."""
        stat = _read(f"/proc/{pid}/stat").rpartition(b")")[2].split()
        if stat:
            self.ticks[pid] = int(stat[11]) + int(stat[12])
        status = _read(f"/proc/{pid}/status")
        # The kernel's mark catches a spike that falls between two samples.
        self.peak_bytes = max(self.peak_bytes, _bytes_of(status, b"VmHWM:"))
        return _bytes_of(status, b"VmRSS:")


def _read(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.readall()
    except (FileNotFoundError, ProcessLookupError):  # it has just exited
        return b""


def _bytes_of(status: bytes, field: bytes) -> int:
    rest = status.partition(field)[2]
    return int(rest.split(None, 1)[0]) * 1024 if rest else 0


def _process_tree(root: int) -> list[int]:
    tree = [root]
    for pid in tree:
        with suppress(FileNotFoundError, ProcessLookupError):
            for thread in os.listdir(f"/proc/{pid}/task"):
                tree.extend(map(int, _read(f"/proc/{pid}/task/{thread}/children").split()))
    return tree


def measure(command: Sequence[str | Path], *, time_limit: float, cwd: Path | None = None) -> Measurement:
    """Runs the command to its end or the limit. Memory is the highest sum of the tree's resident sets."""
    if not os.path.exists("/proc/thread-self/children"):
        raise SystemExit("this kernel does not list child processes (CONFIG_PROC_CHILDREN), so memory cannot be summed")
    with tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=cwd, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
        )
        sampler = _Sampler(process.pid, time_limit)
        sampler.start()
        try:
            _, status, usage = os.wait4(process.pid, 0)
            wall_seconds = time.perf_counter() - started
            process.returncode = os.waitstatus_to_exitcode(status)
        finally:
            sampler.finished.set()
            sampler.join()
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        output.seek(max(0, output.seek(0, os.SEEK_END) - _OUTPUT_KEPT))
        return Measurement(
            wall_seconds=wall_seconds,
            # The kernel's total is exact, but leaves out children that nobody waited for.
            cpu_seconds=max(usage.ru_utime + usage.ru_stime, sum(sampler.ticks.values()) / _TICKS_PER_SECOND),
            peak_bytes=sampler.peak_bytes,
            exit_code=process.returncode,
            timed_out=sampler.timed_out,
            output=output.read().decode(errors="replace"),
        )
