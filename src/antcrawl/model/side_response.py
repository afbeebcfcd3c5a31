"""What comes of a side request, which is one that has no row."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from antcrawl.model.request import Request
from antcrawl.model.task import FetchResult

Veto = Callable[[Request], str | None]  # gives the reason why a request must not be sent


class SideResponse(NamedTuple):
    """The last reply to a side request. The body is in `fetched.raw`."""

    url: str  # after redirects
    fetched: FetchResult
    redirects: Sequence[str] = ()  # the URLs that led to `url`
    refused: bool = False  # `url` was not requested, and the result says why
