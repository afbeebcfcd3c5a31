"""Makes a change to a committed site, and gives what a check says of it."""

import os
from pathlib import Path

from antcrawl import check
from tests.support.folders import write_files
from tests.support.repositories import commit_files
from tests.support.small_sites import TEXT

MOVE = {"docs/hill.md": "<- docs/nest.md"}


def page(*lines, marks="---"):
    return "".join(f"{line}\n" for line in (marks, *lines, marks)) + TEXT


def mkdocs_map(*lines):
    return "site_name: Ants\nplugins:\n  - redirects:\n      redirect_maps:\n" + "".join(
        f"        {one}\n" for one in lines
    )


def change(files, then):
    """Commit the files, and then change the work tree. None deletes a file, and `<- NAME` moves that one here."""
    commit_files(files)
    for name, text in then.items():
        if text is None:
            Path(name).unlink()
            if not os.listdir(Path(name).parent):
                os.removedirs(Path(name).parent)
        elif isinstance(text, str) and text.startswith("<- "):
            os.renames(text[3:], name)
        else:
            write_files(Path(), {name: text})


def check_change(*targets, **options):
    return check(list(targets) or ".", **{"no_external": True, "processes": 1, "changed": "HEAD"} | options)


def removed(report):
    return sorted(one.url for one in report.ungrouped().findings if one.rule == "removed-url")
