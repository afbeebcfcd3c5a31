"""The one way to extend the engine."""

from collections.abc import Sequence
from dataclasses import dataclass

from antcrawl.model.result import Result
from antcrawl.model.rows import Discovery
from antcrawl.model.task import FetchResult, Task


@dataclass(slots=True)
class Entry:
    """A finished task, as a bookkeeper sees it."""

    task: Task
    result: Result
    fetched: FetchResult | None
    targets: Sequence[str] = ()  # every distinct link, or a redirect's destination
    kinds: bytes = b""
    found: Sequence[Discovery] = ()  # those of its targets that may tell the store something new
