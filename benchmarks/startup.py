"""How long the command takes when there is next to nothing to do."""

import statistics
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.tables import hardware, markdown_table

_COMMANDS = (["--help"], ["check", "--help"], ["check", "examples/site"])
_REPEAT = 11


def _seconds(words: list[str]) -> float:
    started = time.perf_counter()
    done = subprocess.run([Path(sys.executable).with_name("antcrawl"), *words], capture_output=True, check=False)
    if done.returncode > 1:
        raise SystemExit(done.stderr.decode())
    return time.perf_counter() - started


def main() -> int:
    rows = [
        [f"`antcrawl {' '.join(words)}`", f"{statistics.median(_seconds(words) for _ in range(_REPEAT)):.2f} s"]
        for words in _COMMANDS
    ]
    print(f"{hardware()}; median of {_REPEAT}.\n\n{markdown_table(['command', 'wall'], rows)}")
    return 0


if __name__ == "__main__":
    raise SystemExit(main())
