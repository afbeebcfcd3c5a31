"""What a visit to one URL found, as a store keeps it."""

from enum import StrEnum
from typing import NamedTuple

import msgspec

from antcrawl.model.page_facts import PageFacts, Summary


class Verdict(StrEnum):
    OK = "ok"
    BROKEN = "broken"
    UNVERIFIED = "unverified"
    SKIPPED = "skipped"


class Reason(StrEnum):
    HTTP_STATUS = "http-status"
    MISSING_FRAGMENT = "missing-fragment"
    MISSING_FILE = "missing-file"
    INVALID_URL = "invalid-url"
    DNS = "dns"
    CONNECTION = "connection"
    TLS = "tls"
    TIMEOUT = "timeout"
    PROTOCOL = "protocol"
    REDIRECT_LOOP = "redirect-loop"
    TOO_LARGE = "too-large"
    RATE_LIMITED = "rate-limited"
    BLOCKED = "blocked"
    SCRIPT_FRAGMENT = "script-fragment"
    EXCLUDED = "excluded"
    EXTERNAL = "external"
    ROBOTS = "robots"
    SCHEME = "scheme"
    PRIVATE_ADDRESS = "private-address"
    ACTION = "action"
    TRAP = "trap"
    LIMIT = "limit"
    UNREADABLE = "unreadable"
    PLACEHOLDER = "placeholder"
    GENERATED = "generated"
    UNKNOWN_RULES = "unknown-rules"
    UNCHANGED = "unchanged"
    IGNORED = "ignored"
    SAMPLED = "sampled"
    EXAMPLE = "example"


SKIP_REASONS = frozenset(
    {
        Reason.EXCLUDED,
        Reason.EXTERNAL,
        Reason.ROBOTS,
        Reason.SCHEME,
        Reason.PRIVATE_ADDRESS,
        Reason.ACTION,
        Reason.TRAP,
        Reason.LIMIT,
        Reason.PLACEHOLDER,
        Reason.UNCHANGED,
        Reason.IGNORED,
        Reason.SAMPLED,
        Reason.EXAMPLE,
    }
)


class Cause(StrEnum):
    """Tells apart faults that share a `Reason`, so that no logic has to read a message. It is not public."""

    ROBOTS_RULE = "robots-rule"  # a Disallow line
    ROBOTS_OUTAGE = "robots-outage"  # robots.txt could not be read, which forbids its whole host for now
    ROBOTS_DELAY = "robots-delay"  # a Crawl-delay too long to wait
    NO_ROUTE = "no-route"  # the connection failed because this machine has no route to the host
    PROXY_DOWN = "proxy-down"  # this and the next four are troubles of our own, which a run never stores
    PROXY_LOST = "proxy-lost"  # a proxy went down under the request, and the pool has others
    PROXY_LOGIN = "proxy-login"
    PROXY_INVALID = "proxy-invalid"  # a variable that holds no usable URL
    NO_DESCRIPTORS = "no-descriptors"  # too many open files
    RENDER_HOOK = "render-hook"  # the user's `on_render` raised
    HEADERS_LOST = "headers-lost"  # The values of its own headers were not to be had, so it was not sent.
    OFFLINE = "offline"  # never stored: a report concludes that the whole run had no network


class Novelty(StrEnum):
    """Whether a page said anything that earlier ones had not and, if not, what kind of URL space it seems part of."""

    NEW = "new"
    CALENDAR = "calendar"
    SESSION = "session"
    FILTER = "filter"
    SEQUENCE = "sequence"
    COUNTER = "counter"  # Its only news is a number or two, as in "Week 101".


class Aside(StrEnum):
    """What a page is, if it is none of its site's real pages. See `crawling.real_pages`."""

    TOOL = "tool"  # A wiki generates it, as it does a page's history or a list of changes.
    VIEW = "view"  # It is outside a wiki, and its URL asks to edit or answer a page, or for its past.
    EMPTY = "empty"  # It is a wiki's tool that answers 404 and says that it has nothing to list.
    UNDECIDED = "undecided"  # It may be either, and its links wait until the run knows where the wikis are.


class Refusal(NamedTuple):
    """Why a URL is not requested. The message names the rule."""

    reason: Reason
    message: str = ""
    cause: Cause | None = None


class PastVisit(NamedTuple):
    at: float
    status: int | None
    changed: bool


class Selected(NamedTuple):
    """An element that a rule asked for."""

    tag: str
    attributes: dict[str, str]
    text: str
    span: tuple[int, int, int, int] | None  # the line and column where its start tag begins and ends, from 1


class Metadata(NamedTuple):
    description: str | None = None
    language: str | None = None
    author: str | None = None
    published: str | None = None  # ISO 8601: a date, or a time as exact as the page gives it
    modified: str | None = None


class Result(msgspec.Struct, omit_defaults=True, gc=False):
    """What one visit found. It is stored by field name, so a new field with a default needs no migration."""

    status: int | None = None
    reason: Reason | None = None  # set when the exchange itself failed
    message: str = ""
    cause: Cause | None = None
    uncertain: bool = False  # the failure may be on our side: a resolver, a proxy, no route
    location: str | None = None  # where a redirect leads, resolved, with its fragment
    content_type: str = ""
    charset: str | None = None
    size: int = 0
    truncated: bool = False
    fetched_at: float = 0.0
    elapsed: float = 0.0
    first_byte: float = 0.0
    headers: list[tuple[str, str]] = []
    etag: str | None = None
    last_modified: str | None = None
    certificate_expires: float | None = None
    digest: str | None = None  # It is the decoded body's, and also the key of a kept body.
    missing: int = msgspec.field(default=0, name="lacks")  # the `need` bits that only another request could serve
    is_page: bool = False  # HTML or Markdown
    title: str | None = None
    metadata: Metadata | None = None  # A crawl reads it along with the fingerprints, so that an export need not parse.
    has_scripts: bool = False
    is_shell: bool = False  # as served, it has next to nothing but scripts
    rendered_text: int | None = None  # A browser has found this much text; see `extract.html.wording`.
    is_script_answer: bool = False  # A rendered page's script got it, with headers that no other request has.
    asks_password: bool = False
    forwards_to: str | None = None  # the target of an immediate meta refresh
    canonical: str | None = None
    noindex: bool | None = None  # A meta element or a header says so. It is None for a page that an older release read.
    nofollow: bool = False  # A check sets it for a page that says both this and `noindex`.
    hides_referrer: bool | None = None  # its policy keeps it from other origins; None if the policy was not read
    links_deferred: bool = False  # a spider's page: its stored links are only those that its handler followed
    link_signature: int = 0  # equal for pages whose links are written alike
    content_digest: int = 0  # This covers the main text and links, without timestamps and tokens.
    exact_digest: int = 0  # This includes them. It is set only where no body is kept to compare.
    simhash: int | None = None
    sketch: bytes | None = None  # See `Plan.keeps_sketches`.
    outline: int = 0  # This is a digest of the main text's headings.
    novelty: Novelty | None = None  # None if the page was not examined
    aside: Aside | None = None  # A check leaves out some of such a page's links.
    wiki: list[str] = []  # A check sets it; see `crawling.real_pages.wiki_of`.
    text_digest: int = 0  # A check sets it for a page that has a query and asks for a password.
    duplicate_of: str | None = None
    warnings: list[tuple[str, str]] = []  # code and message
    selected: dict[str, list[Selected]] = {}  # by CSS selector; see `Plan.selectors`
    summary: Summary | None = None  # A crawl keeps it where the scanner gives it, so that an export need not parse.
    facts: PageFacts | None = None  # See `Plan.keeps_facts`.
    listed_translations: bytes = b""  # An audit or a crawl packs a sitemap's `ListedTranslation`s here.
    worker: str | None = None
    run: int = 1
    history: list[PastVisit] = []  # earlier visits, oldest first, bounded
    changed_at: float | None = None
    body_changed_at: float | None = None  # when a refresh last replaced the body, for an edit or not
    failing_since: float | None = None
    superseded: str | None = None  # the digest of the body that this one replaced, for `refresh` to drop
    order_history: float = 0.0  # see `features.ordering.orders.base.Fetched.history`

    @property
    def content_since(self) -> float:
        """When the present content was first seen."""
        return self.changed_at or (self.history[0].at if self.history else self.fetched_at)

    @property
    def body_since(self) -> float:
        """When the stored body was first seen."""
        return max(self.body_changed_at or 0.0, self.content_since)

    @property
    def succeeded(self) -> bool:
        """Whether it has content to show. Browsers show a 3xx that brings a page and leads nowhere."""
        if self.reason is not None or self.status is None:
            return False
        return 200 <= self.status < 300 or (self.is_page and 300 <= self.status < 400)


def describe_endless_redirects(is_loop: bool, most: int) -> str:
    return "the redirects go round in a loop" if is_loop else f"more than {most} redirects"


def describe_status(status: int) -> str:
    from http import HTTPStatus

    try:
        return f"{status} {HTTPStatus(status).phrase}"
    except ValueError:
        return f"status {status}"
