"""Starts antcrawl's own commands. No secret is among their arguments, which other users can read."""

import asyncio
import contextlib
import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import msgspec

from antcrawl.app.sites.config_file import config_flags, config_settings
from antcrawl.app.sites.logins import TIES, SiteLogin
from antcrawl.config.variables import settings_from_variables

STORE, START = "{store}", "{start}"  # These stand for the store and the site's address among a command's words.
RECHECK, BUILD_LISTING, COMPARE = "recheck", "build-listing", "compare"  # These are no commands, but can be launched.
WHOLLY, HASTILY, AFTER_RECHECK = "wholly", "hastily", "after-recheck"  # how a listing is built
POLL_SECONDS = 0.02
_STORE_VARIABLE = "ANTCRAWL_STORE"


class Launched(NamedTuple):
    """What a launched process is told, in its environment and on its standard input."""

    store: str
    login: SiteLogin
    job: object  # It is plain data, for a process that needs more.

    @classmethod
    def read(cls) -> Self:
        login, job = json.load(sys.stdin)
        return cls(os.environ[_STORE_VARIABLE], msgspec.convert(login, SiteLogin), job)

    def filled_in(self, words: Sequence[str]) -> list[str]:
        return [self.store if word == STORE else self.login.starts[0] if word == START else word for word in words]

    def with_login(self, command: str, options: dict[str, object]) -> dict[str, object]:
        """Give the command's options with the site's credentials in place of the folder's."""
        if command not in ("check", "crawl", "refresh"):
            return options
        # A command that resumes has left out the keys that stores remember, and those say whose the credentials are.
        shared = folder_options(Path.cwd(), "check" if command == "check" else "crawl")
        return self.login.applied_to({name: shared[name] for name in TIES if name in shared} | options)


def launch(
    words: Sequence[str], location: str, folder: Path, log: Path, login: SiteLogin | None = None, job: object = None
) -> subprocess.Popen[bytes]:
    """Start a command that outlives this process, and that Ctrl-C does not reach. Its errors go to `log`."""
    log.parent.mkdir(exist_ok=True)
    with log.open("wb") as errors:
        # With -P, a Python file in the folder cannot stand in for a module.
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "antcrawl.cli.launched", *words, "--quiet", *config_flags(folder)],
            cwd=folder,
            env=os.environ | {_STORE_VARIABLE: location},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            start_new_session=True,
        )
    assert process.stdin
    with contextlib.suppress(BrokenPipeError), process.stdin as told:  # If it has died already, its log says why.
        told.write(json.dumps(msgspec.to_builtins([login or SiteLogin([]), job])).encode())
    return process


async def run_to_end(words: Sequence[str], location: str, folder: Path, log: Path) -> int:
    """Launch a command and return its exit code. If this is cancelled, the command is killed."""
    with launch(words, location, folder, log) as process:
        try:
            while process.poll() is None:
                await asyncio.sleep(POLL_SECONDS)
        finally:
            process.kill()
    return process.returncode


def folder_options(folder: Path, command: str) -> dict[str, object]:
    """Give what the folder's config file and the environment say. `SiteLogin` chooses among the credentials."""
    variables = settings_from_variables(command)
    return config_settings(folder, command, variables) | variables


def complaint_in(log: Path, since: float = 0.0, only_own: bool = False) -> str | None:
    """Return the last line of a log. With `only_own`, a library's warning does not count."""
    try:
        lines = log.read_text(errors="replace").strip().splitlines() if log.stat().st_mtime >= since else []
    except OSError:
        return None
    lines = [line for line in lines if line.startswith("antcrawl: ") or not only_own]
    return lines[-1].removeprefix("antcrawl: ") if lines else None
