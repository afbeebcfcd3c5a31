"""Hands one target to atheris: python -m fuzz NAME [libFuzzer's arguments]. See `run`."""

import sys

import atheris

with atheris.instrument_imports(include=["antcrawl"]):
    from fuzz.targets import TARGETS

atheris.Setup([sys.argv[0], *sys.argv[2:]], TARGETS[sys.argv[1]])
atheris.Fuzz()
