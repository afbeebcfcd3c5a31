"""Opens the right kind of store for what the user named."""

import os
from pathlib import Path

from antcrawl.store.protocol import Store
from antcrawl.store.sqlite import SqliteStore


def connect_store(location: str | os.PathLike[str] | None, writing: bool = False, create: bool = False) -> Store:
    """With no location, a temporary store."""
    return SqliteStore(None if location is None else Path(location).expanduser(), writing, create)
