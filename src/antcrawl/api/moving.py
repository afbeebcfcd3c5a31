"""Moving a file or a folder of a repository."""

import os
from typing import Unpack

from antcrawl.api.keywords import MoveOptions
from antcrawl.app.moving import MoveSummary, run_move
from antcrawl.config.file import with_config
from antcrawl.config.settings import Settings, refuse_idle_keywords


def move(old: str | os.PathLike[str], new: str | os.PathLike[str], **options: Unpack[MoveOptions]) -> MoveSummary:
    """Move a page, a picture or a folder, and mend the links, the navigation and the redirects.

    The options are those of `antcrawl mv`, with underscores. A move that cannot be proved raises `UsageError`, and one
    that fails raises `AntcrawlError`. Either way nothing has changed.
    """
    refuse_idle_keywords("move", "mv", options)
    return run_move(os.fspath(old), os.fspath(new), Settings.of(with_config("mv", options)))
