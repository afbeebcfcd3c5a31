"""What a run starts from."""

from typing import TYPE_CHECKING

import msgspec

from antcrawl.model.plan import Mount
from antcrawl.support.workspace import Workspace, WorkTree

if TYPE_CHECKING:
    from antcrawl.sources.difference import Difference


class Starts(msgspec.Struct):
    urls: list[str] = []
    mounts: list[Mount] = []
    auth: str | None = None  # taken out of a URL, so that it is never stored or shown
    folders: list[str] = []  # These were named whole, so the navigation of the sites in them is read too.
    others: list[str] = []  # These files are not read, but their sites count, as in a check of a change.
    unread: dict[str, int] = {}  # see `Plan.unread`
    notes: list[str] = []  # These tell of the named files that were left out.
    workspace: Workspace = msgspec.field(default_factory=WorkTree)  # The mounts are read from it.
    change: "Difference | None" = None  # It is set if only what this change broke is to be reported.
