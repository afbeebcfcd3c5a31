"""Writes the files that a spider has kept with `Page.download`."""

import os
from collections.abc import Iterable
from pathlib import Path

from antcrawl.model.body import decompress
from antcrawl.store.ledger import Download
from antcrawl.store.protocol import ReadableStore
from antcrawl.support.atomic import replacing
from antcrawl.support.errors import StoreError, UsageError


def write_downloads(store: ReadableStore, downloads: Iterable[Download], folder: str | os.PathLike[str]) -> int:
    """Write each file under the path that its records hold, and count them. Nothing is deleted."""
    root, count = Path(folder).resolve(), 0
    for name, digest in downloads:
        if root not in (path := (root / name).resolve()).parents:
            raise StoreError(f"{store.label} names the file {name!r}, which would lie outside {folder}")
        if not any(store.body(digest)):
            raise StoreError(f"{store.label} has moved on by a round while it was read; try again")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path, sync=False) as file:
                file.writelines(decompress(store.body(digest), store.body))
        except OSError as error:
            raise UsageError(f"cannot write {path}: {error.strerror}") from None
        count += 1
    return count
