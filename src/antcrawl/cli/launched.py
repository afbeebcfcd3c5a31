"""The entry point of every process that `app.sites.launching` starts.

Other users can read a process's arguments, so the store, the address and the login come another way.
"""

import asyncio
import shutil
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

from antcrawl.app.sites.launching import AFTER_RECHECK, BUILD_LISTING, COMPARE, RECHECK, WHOLLY, Launched
from antcrawl.cli.layers import read_options
from antcrawl.cli.main import main, run
from antcrawl.model.ending import Ending
from antcrawl.model.urls import mask_password
from antcrawl.store.connect import connect_store
from antcrawl.support.errors import AntcrawlError
from antcrawl.support.process import own_process


def _recheck(launched: Launched, mode: str, *flags: str) -> None:
    """Do the recheck that the store asks for. Options are read as for the command that made the store."""
    from antcrawl.app.rechecking import end_recheck, run_recheck

    try:
        options = launched.with_login(mode, read_options(mode, list(flags))[1])
        ending, error = asyncio.run(run_recheck(launched.store, options))
    except AntcrawlError as failure:
        ending, error = Ending.FAILED, str(failure)
    with closing(connect_store(launched.store)) as store:
        end_recheck(store, ending, error and mask_password(error))


def _build_listing(launched: Launched, path: str, draft: str, manner: str, *_flags: str) -> None:
    """Write the draft of a listing, and log each step.

    A large listing takes about as long to copy as to update, so a thread copies it during the imports and the wait.
    """
    copying = ThreadPoolExecutor(1).submit(shutil.copyfile, path, draft)

    import sqlite3

    from antcrawl.app.rechecking import wait_for_recheck
    from antcrawl.app.sites.listing.build import build_listing

    try:
        with closing(connect_store(launched.store)) as store:
            is_due = manner != AFTER_RECHECK or wait_for_recheck(store)
            is_copied, tell = copying.exception() is None, partial(print, file=sys.stderr)
            if is_due:
                build_listing(store, Path(path), Path(draft), tell, manner != WHOLLY, is_copied)
            else:
                Path(draft).unlink(missing_ok=True)
    except (AntcrawlError, OSError, sqlite3.Error) as error:
        sys.exit(str(error))


def _compare(launched: Launched, about: str, *_flags: str) -> None:
    import sqlite3

    import msgspec

    from antcrawl.app.sites.comparisons.keeper import Files, Job
    from antcrawl.app.sites.comparisons.process import compare

    try:
        compare(msgspec.convert(launched.job, Job), Files(Path(about)))
    except (AntcrawlError, OSError, sqlite3.Error) as error:
        sys.exit(" ".join(mask_password(str(error)).split()))


def _main(words: Sequence[str]) -> int:
    launched = Launched.read()
    jobs: dict[str, Callable[..., None]] = {RECHECK: _recheck, BUILD_LISTING: _build_listing, COMPARE: _compare}
    if words[0] not in jobs:
        return main(launched.filled_in(words), launched.with_login)
    own_process()
    jobs[words[0]](launched, *words[1:])
    return 0


if __name__ == "__main__":
    run(_main)
