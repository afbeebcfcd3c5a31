"""Compares the HTML scanner with the tree on random pages: python -m fuzz.scanner SECONDS [SEED]. See `run-scanner`."""

import random
import sys
import time
from collections import Counter
from pathlib import Path

from antcrawl.extract.html.scanner import core
from tests.support.markup import random_resource
from tests.support.scanning import compare

LAST_INPUT = Path(".cache/fuzz/scanner/last-input.html")


def damaged(data, rng):
    """Cut short, or with a few bytes dropped, repeated or replaced."""
    for _ in range(rng.randint(1, 3)):
        start = rng.randint(0, len(data))
        end = start + rng.randint(0, 12)
        byte = bytes([rng.choice([rng.randrange(256), *b"<>/!-=&#;\"' \r\n"])])
        middle = rng.choice([b"", byte, byte + data[start:end], data[start:end] * rng.choice([2, 3, 250])])
        data = data[:start] if rng.random() < 0.2 else data[:start] + middle + data[end:]
    return data


def main(seconds, seed=None):
    seed = random.randrange(1 << 32) if seed is None else seed
    print(f"{core.__file__}, seed {seed}; each input is written to {LAST_INPUT} first", flush=True)
    rng, outcomes, deadline = random.Random(seed), Counter(), time.monotonic() + seconds
    LAST_INPUT.parent.mkdir(parents=True, exist_ok=True)
    with LAST_INPUT.open("wb", buffering=0) as last:
        while time.monotonic() < deadline:
            resource = random_resource(rng)
            if rng.random() < 0.3:
                resource.data = damaged(resource.data, rng)
            last.seek(0)
            last.truncate(last.write(resource.data))
            outcomes[compare(resource)] += 1
    print(f"no finding in {outcomes.total():,} pages, of which {outcomes[None]:,} were scanned")
    print(f"{time.process_time():.0f} s of CPU")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
