"""The values that travel round the engine: a `Task` goes out as an `Errand` and comes back as a `Visit`."""

import msgspec

from antcrawl.model.body import Body
from antcrawl.model.result import Result

MAX_REDIRECTS = 20  # as in browsers


class Task(msgspec.Struct):
    """A pending row, as the frontier holds it."""

    url: str
    host: str
    want: int
    got: int = 0
    depth: int = 0
    hops: int = 0  # redirects that led here
    lineage: int = 0  # see `policy.traps`
    priority: int = 0
    score: float = 0.0
    sequence: int = 0  # the order of discovery
    previous: Result | None = None
    attempt: int = 0
    trail: "tuple[tuple[Task, Visit], ...]" = ()  # redirects already followed within this task

    @property
    def rank(self) -> tuple[int, float, int]:
        """Smaller goes first."""
        return (-self.priority, -self.score, self.sequence)


class ScriptRequest(msgspec.Struct, array_like=True, gc=False):
    """How a rendered page asks for something."""

    method: str = "GET"
    headers: dict[str, str] = {}
    body: bytes | None = None
    anonymous: bool = False  # the page is a stranger's, so the user's credentials and cookies stay out of it


class Errand(msgspec.Struct, array_like=True, gc=False):
    """All that a visitor, in this process or a child, needs for one request."""

    url: str
    want: int
    cookie: str = ""
    etag: str | None = None
    last_modified: str | None = None
    max_bytes: int = 0  # for a RAW errand
    script: ScriptRequest | None = None


class Visit(msgspec.Struct, array_like=True, gc=False):
    result: Result
    links: bytes | None = None  # packed; see `model.links`
    places: bytes | None = None
    anchors: bytes | None = None
    body: Body | None = None
    raw: bytes = b""  # the answer to a RAW errand, or a page on its way to the browser
    set_cookies: list[str] = []
    retry_after: float | None = None
    transient: bool = False  # the failure is worth another try
    unchanged: bool = False  # the stored links, anchors and body still hold
