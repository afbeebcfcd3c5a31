"""A pseudo-terminal that records what a command draws on it."""

import contextlib
import os
import pty
import re
import termios
import threading

from tests.support.cli import started

CONTROL = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|\x1b\].*?(?:\x07|\x1b\\)")
COLOUR = re.compile(r"\x1b\[(?:\d+;)*(?:3[0-8]|4[0-8]|9[0-7]|10[0-7])(?:;\d+)*m")


class Terminal:
    def __init__(self, descriptor):
        self._bytes = b""
        self._drawn = threading.Condition()
        self.reader = threading.Thread(target=self._read, args=(descriptor,), daemon=True)
        self.reader.start()

    @property
    def raw(self):
        return self._bytes.decode(errors="replace")

    @property
    def text(self):
        return CONTROL.sub("", self.raw)

    def wait_for(self, pattern, patience=20):
        with self._drawn:
            seen = self._drawn.wait_for(lambda: re.search(pattern, self.text), patience)
        assert seen, f"{pattern!r} never appeared in {self.text[-500:]!r}"

    def _read(self, descriptor):
        # Linux reports the end of a terminal's output as an error.
        with contextlib.suppress(OSError), open(descriptor, "rb", buffering=0) as stream:
            while data := stream.read(65536):
                with self._drawn:
                    self._bytes += data
                    self._drawn.notify_all()


@contextlib.contextmanager
def on_terminal(*args, env=None, streams=("stdout", "stderr")):
    """Gives the running command and its terminal, whose record is whole once the block ends."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (40, 160))
    terminal = Terminal(ours)
    with started(*args, env={"TERM": "xterm-256color"} | (env or {}), **dict.fromkeys(streams, theirs)) as process:
        os.close(theirs)
        yield process, terminal
    terminal.reader.join(10)
