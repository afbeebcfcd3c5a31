"""A queued URL, and what fetching it gave: a `Task` goes out as a `Request` and comes back as a `FetchResult`."""

from collections.abc import Awaitable, Callable
from enum import IntEnum

import msgspec

from antcrawl.model.body import Body
from antcrawl.model.request import Request
from antcrawl.model.result import Result
from antcrawl.model.stored_request import Scraped, StoredRequest


class Lane(IntEnum):
    """The kind of work that a task belongs to. A later lane goes first, whatever the priorities are."""

    CRAWL = 0
    REFRESH = 1  # A refresh or a recheck queued its row, whose stored result stands until a new one is in.
    SIDE = 2  # It is a side request, which has no row and for which other work waits.
    PROBE = 3  # It tests whether its host is up.


class Task(msgspec.Struct):
    """A pending row, as the frontier holds it."""

    key: str  # It names the row, and is the URL only for a plain GET.
    host: str
    needs: int
    done: int = 0
    depth: int = 0
    hops: int = 0  # redirects that led here
    lineage: int = 0  # see `crawling.traps.growing_urls`
    priority: int = 0
    score: float = 0.0
    sequence: int = 0  # the order of discovery
    lane: Lane = Lane.CRAWL
    previous: Result | None = None
    attempt: int = 0
    trail: "tuple[tuple[Task, FetchResult], ...]" = ()  # redirects already followed within this task
    last_status: int | None = None  # The try before the last one failed with this.
    requeues: int = 0  # It was put back so often for reasons of our own, which did not count as attempts.
    referrer: str | None = None  # its Referer header, once it has been sent; empty for none
    hides_referrer: bool = False  # the page that led here must not be named to another origin
    request: StoredRequest | None = None  # if it was added or followed by the user's code
    scraped: Scraped | None = None  # what that code made of the reply; None leaves what is stored
    previous_scraped: bytes | None = None  # The row held this, packed, beside `previous`. A store may leave it out.
    is_scraped_stored: bool = False  # `scraped` is what the row already holds.
    asks: str = ""  # These are the row's further asks; see `asks_of`.
    session: int = 0  # `Cookies.session`, as it was when the request was sent
    offered_in: int | None = None  # the session in which `Extension.intercept` last saw its row
    resends: int = 0  # replies that were discarded; see `Extension.intercept`
    held_headers: dict[str, str] | None = None  # These are the values that `request` lacks, which no store may keep.
    # If it is set, the request is made through it, in the engine's process. It holds one of the host's slots, so it
    # may make no side request.
    wrapper: "Callable[[Task, Request, Send], Awaitable[FetchResult]] | None" = None

    @property
    def first(self) -> "Task":
        """The task of the row whose redirects led here."""
        return self.trail[0][0] if self.trail else self

    @property
    def address(self) -> str:
        """The URL to request."""
        return self.request.url if self.request else self.key

    @property
    def is_repeatable(self) -> bool:
        return self.request is None or self.request.is_repeatable

    @property
    def is_probe(self) -> bool:
        return self.lane is Lane.PROBE

    @property
    def rank(self) -> tuple[int, int, float, int]:
        """A smaller rank goes first."""
        return (-self.lane, -self.priority, -self.score, self.sequence)


class FetchResult(msgspec.Struct, array_like=True, gc=False):
    result: Result
    links: bytes | None = None  # packed; see `model.links`
    places: bytes | None = None
    anchors: bytes | None = None
    body: Body | None = None
    raw: bytes = b""  # the answer to a RAW request, or a page on its way to the browser
    set_cookies: list[bytes] = []
    retry_after: float | None = None
    transient: bool = False  # the failure is worth another try
    unchanged: bool = False  # the stored links, anchors and body are still valid
    edited: bool | None = None  # whether its content differs from the stored copy's; None if they were not compared
    proxy_notes: tuple[str, ...] = ()  # for the user, from the process that made the request


Send = Callable[[Request], Awaitable[FetchResult]]
