"""What the process of a comparison does: it runs `diff`, gives signs of life, and saves the result for review."""

import asyncio
import contextlib
import os
import shutil
import threading
from collections.abc import Mapping
from pathlib import Path

from antcrawl.app.diffing import run_diff
from antcrawl.app.sites.comparisons.keeper import Files, Job
from antcrawl.app.sites.comparisons.review import write_review
from antcrawl.app.sites.comparisons.sides import ChosenSide
from antcrawl.app.sites.launching import folder_options
from antcrawl.config import traits
from antcrawl.config.settings import options_with
from antcrawl.model.progress import Progress
from antcrawl.support.errors import AntcrawlError

_BEAT_SECONDS = 0.5


def compare(job: Job, files: Files) -> None:
    try:
        with contextlib.suppress(asyncio.CancelledError):
            asyncio.run(_compare(job, files))
    except AntcrawlError as error:
        raise AntcrawlError(str(error).replace(job.scratch + os.sep, "") if job.scratch else str(error)) from None
    finally:
        if job.scratch:
            shutil.rmtree(job.scratch, ignore_errors=True)
        files.beat.unlink(missing_ok=True)
        if not files.about.exists():
            files.delete()


async def _compare(job: Job, files: Files) -> None:
    loop, task, ended, done = asyncio.get_running_loop(), asyncio.current_task(), threading.Event(), 0
    assert task

    def note(progress: Progress) -> None:
        nonlocal done
        done = progress.done

    def beat() -> None:  # It has a thread, since the search for pages holds the loop.
        while not ended.wait(_BEAT_SECONDS):
            if not files.about.exists():
                loop.call_soon_threadsafe(task.cancel)
                return
            with contextlib.suppress(OSError):
                files.beat.write_text(str(done))

    (heart := threading.Thread(target=beat)).start()
    try:
        # The folder's `old-auth` and the like are meant for the command line's two sides, which these need not be.
        shared = {
            name: one for name, one in folder_options(Path.cwd(), "diff").items() if name[:4] not in ("old_", "new_")
        }
        shared |= {"explore": True, **({"column": [job.column]} if job.column else {})}
        own = (_own_options(job.old), _own_options(job.new))
        comparison = await run_diff(job.old.target, job.new.target, shared, on_progress=note, may_spill=True, own=own)
        if job.scratch:
            comparison.notes = [note.replace(job.scratch + os.sep, "") for note in comparison.notes]
        write_review(files.draft, comparison)
        files.draft.replace(files.result)
    finally:
        ended.set()
        heart.join()


def _own_options(side: ChosenSide) -> Mapping[str, object]:
    """Give a side's settings and credentials. No further host gets those, since it could be the other side."""
    login = side.login.applied_to(folder_options(Path.cwd(), "crawl")) if side.login else {}
    names = [name for name in options_with(traits.LOGIN) if login.get(name) and name != "auth_host"]
    return side.options | {name: login[name] for name in names}
