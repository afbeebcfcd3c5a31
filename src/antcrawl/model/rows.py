"""The values that go into a store and come out of it."""

from typing import Any

import msgspec

from antcrawl.model import need
from antcrawl.model.body import Body
from antcrawl.model.result import Refusal, Result
from antcrawl.model.stored_request import StoredRequest
from antcrawl.model.task import FetchResult, Lane

UNREACHED = 1 << 30  # the depth of a row that this run has not found yet


class Discovery(msgspec.Struct, gc=False):
    """A URL was found. Merging it into a row is idempotent:

    `needs` is or-ed; the smaller `depth` and `hops` and the larger `lane` and `priority` stay. `score`, `lineage`,
    `refusal` and `request` count only while the row does not yet need FETCH, and a discovery that needs FETCH lifts
    such a refusal. If the row does need FETCH, `ask` joins its further asks, and it must enter its links again.
    """

    url: str
    host: str
    needs: int
    depth: int = 0
    hops: int = 0
    lineage: int = 0
    priority: int = 0
    score: float = 0.0
    refusal: Refusal | None = None
    request: StoredRequest | None = None  # only with FETCH; `url` is then its key
    lane: Lane = Lane.CRAWL
    ask: str = ""  # In a spider's crawl, this is the encoded `Ask` of its request.


class Outcome(msgspec.Struct, gc=False):
    """A task is done. If `fetched` and `refusal` are both None, its stored result was reused without a request."""

    url: str
    done: int
    depth: int  # the row's depth at the time when its links were added
    fetched: FetchResult | None = None
    refusal: Refusal | None = None
    scraped: bytes | None = None  # packed; it replaces the stored one, and None leaves that
    asks_read: int = -1  # The row stays pending if its further asks are longer than this, unless it is -1.


class Batch(msgspec.Struct):
    """One commit. An outcome never becomes durable before the discoveries, roots and templates of its batch."""

    discoveries: list[Discovery] = []
    outcomes: list[Outcome] = []
    roots: list[str] = []  # URLs that a start redirected to, which widen the scope
    templates: list[Body] = []  # stored like bodies; the outcomes' bodies were compressed against them
    credits: dict[str, float] = {}  # added to the scores of rows, after the discoveries
    fingerprints: list[tuple[int, int, str]] = []  # index key, SimHash, URL
    values: dict[str, Any] = {}  # as by `Store.set_value`
    depth_matters: bool = False  # a row whose depth shrinks must add its links again
    new: set[str] = set()  # These rows did not need FETCH just now, so a store with one writer need not look again.


class Record(msgspec.Struct, gc=False):
    """A row and its latest result. The packed parts are there only when asked for."""

    url: str
    needs: int
    done: int
    depth: int
    priority: int
    score: float
    refusal: Refusal | None
    result: Result | None
    lane: Lane = Lane.CRAWL  # It stays after the row is done, until a restart.
    links: bytes | None = None
    places: bytes | None = None
    anchors: bytes | None = None
    scraped: bytes | None = None
    request: bytes | None = None
    asks: str | None = None

    @property
    def pending(self) -> bool:
        return need.is_pending(self.needs, self.done)

    @property
    def is_wanted(self) -> bool:
        """Whether the run requests the row, or has. It does not if it is refused or left behind by a narrower scope."""
        return bool(self.needs & need.FETCH) and self.refusal is None

    @property
    def current(self) -> Result | None:
        """The result, unless it is left over from an earlier run. It stays valid while a refresh is due."""
        stands = self.done & need.FETCH or (self.lane is Lane.REFRESH and self.needs & need.FETCH)
        return self.result if stands and self.refusal is None else None


class Counts(msgspec.Struct, frozen=True):
    fetched: int = 0  # in this run
    fetched_in_scope: int = 0
    pending: int = 0
    refused: int = 0
