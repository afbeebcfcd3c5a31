"""Runs the `antcrawl` command as a user would."""

import contextlib
import json
import os
import signal
import subprocess
import sys
from dataclasses import dataclass

COMMAND = [sys.executable, "-m", "antcrawl"]


@dataclass
class Finished:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out, f"nothing was printed; exit code {self.code}; {self.err}"
        return json.loads(self.out)

    def assert_refused(self, *words):
        """Bad input gets exit code 2 and one line that names the cause."""
        assert self.code == 2, self
        assert len(self.err.strip().splitlines()) == 1, self.err
        for word in words:
            assert word in self.err


@contextlib.contextmanager
def started(*args, env=None, **popen):
    """The running command, in a process group of its own that is killed on the way out. `env` adds variables."""
    popen = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | popen
    command = [*COMMAND, *map(str, args)]
    with subprocess.Popen(command, env=os.environ | (env or {}), start_new_session=True, **popen) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


def finish(process, stdin=None, timeout=60):
    out, err = ((data or b"").decode(errors="surrogateescape") for data in process.communicate(stdin, timeout))
    assert "Traceback (most recent call last)" not in err, err
    return Finished(process.returncode, out, err)


def run_cli(*args, stdin=b"", timeout=60, **options):
    """Runs to the end. A traceback fails the test."""
    with started(*args, stdin=subprocess.PIPE, **options) as process:
        return finish(process, stdin, timeout)


def press_ctrl_c(process):
    """A terminal signals the whole group, child processes included."""
    os.killpg(process.pid, signal.SIGINT)
