"""A repository in the working folder, and what a check of it finds."""

import contextlib
import os
import subprocess
from pathlib import Path

from antcrawl import check
from tests.support.folders import write_files


def check_files(files, *targets, **options):
    Path(".git").mkdir(exist_ok=True)
    write_files(Path(), files)
    return check(list(targets) or ".", **{"no_external": True, "processes": 1} | options)


def written(links):
    """The links as their sources write them."""
    return {source.raw for link in links for source in link.sources}


def commit_files(files):
    """Write the files, delete those that are None, and commit all that has changed."""
    write_files(Path(), {name: text for name, text in files.items() if text is not None})
    for name in files:
        if files[name] is None:
            Path(name).unlink()
            with contextlib.suppress(OSError):
                os.removedirs(Path(name).parent)
    git("init")
    git("add", "-A")
    git("commit", "-m", "a")


def git(*words):
    settings = ["-c", "user.name=A", "-c", "user.email=a@a.test", "-c", "maintenance.auto=false"]
    subprocess.run(["git", *settings, *words], check=True, capture_output=True)
