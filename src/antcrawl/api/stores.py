"""Opens the right kind of store for what the user named."""

import os
from importlib.util import find_spec
from pathlib import Path

from antcrawl.model.errors import UsageError
from antcrawl.model.settings import Settings
from antcrawl.store.protocol import Store
from antcrawl.store.sqlite import SqliteStore


def is_database_url(location: object) -> bool:
    return isinstance(location, str) and location.startswith(("mongodb://", "mongodb+srv://"))


def check_cluster_options(settings: Settings) -> None:
    for name in ("detach", "assign", "pin", "ray"):
        if getattr(settings, name) and not is_database_url(settings.store):
            raise UsageError(f"--{name} needs a store that workers can share: --store mongodb://HOST/NAME")
    if settings.workers and not settings.ray:
        raise UsageError("--workers needs --ray; without Ray, start each worker with antcrawl worker")
    if settings.detach and settings.ray:
        raise UsageError("--ray keeps its workers only while this command runs, so it cannot go with --detach")
    if settings.ray:
        require_extra("ray", "ray", "--ray")
    if settings.metrics_port:
        require_extra("prometheus_client", "cluster", "--metrics-port")


def require_extra(module: str, extra: str, purpose: str) -> None:
    if find_spec(module) is None:
        raise UsageError(f"{purpose} needs the {extra} extra: pip install '.[{extra}]' in antcrawl's folder")


def connect_store(location: str | os.PathLike[str] | None, writing: bool = False, create: bool = False) -> Store:
    """With no location, a temporary store."""
    if is_database_url(location):
        require_extra("pymongo", "cluster", "a MongoDB store")
        from antcrawl.store.mongo.store import MongoStore

        return MongoStore(str(location), writing, create)
    if isinstance(location, str) and "://" in location:
        raise UsageError(f"a store is a file or a mongodb:// URL, not a {location.partition('://')[0]}:// URL")
    return SqliteStore(None if location is None else Path(location).expanduser(), writing, create)
