"""A queued request that says more than its URL, and what a page's handler made of the reply.

A row's key is its URL for a plain GET. Any other request adds `#METHOD-digest`; a stored URL never has a fragment.
"""

from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from antcrawl.model.form_tokens import fields_of, is_token_name, without_fields
from antcrawl.model.packing import pack, unpack
from antcrawl.model.request import FOR_ANY_HOST
from antcrawl.model.urls import may_share_secrets

FILE_LABEL = "(file)"  # The requests of `Page.download` have it, and their context holds the file's path.
CONTEXTS_IN_A_CIRCLE = 10  # So many of a page's contexts may send a new one back to a handler that led there.


class Ask(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A label and a context with which a spider wants a page. A row is fetched once, and handled for each of these."""

    label: str | None = None
    context: str = "{}"
    line: tuple[str | None, ...] = ()  # The handlers with these labels led to it. It does not tell two asks apart.

    @property
    def identity(self) -> tuple[str | None, str]:
        return self.label, self.context


class Held(msgspec.Struct, frozen=True, gc=False):
    """Says where to get the values of the headers that a store must not keep; see `features.held_headers`."""

    names: tuple[str, ...]
    ticket: str  # It is random, and the same for all requests with the same values.
    page: str  # This is the key of the page whose handler made the request, if one did.
    key: str  # The request had this key before any redirect.


class StoredRequest(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """A request that the user's code made. Stored by field name, so a new field with a default needs no migration."""

    url: str
    method: str = "GET"
    headers: dict[str, str] = {}  # Once it is stored, those that are `held` have no values.
    body: bytes | None = None
    label: str | None = None
    context: bytes = b"{}"  # JSON
    priority: int = 0
    is_link: bool = False  # an element gave the URL, so its tracking and session parameters may be dropped
    after: str = ""  # the key of the POST that redirected here, since the answer may depend on it
    form_page: str = ""  # for a form with a token: a URL whose GET gives the token of the present session
    tokens: tuple[str, ...] = ()  # the fields that the user says are tokens, beside those of known names
    maybe_tokens: tuple[str, ...] = ()  # its other hidden fields that are long, and still as that page had them
    opaque: tuple[str, ...] = ()  # the fields that are long and hidden on its own page, and so may be unknown tokens
    held: Held | None = None
    variant: str = ""  # It tells apart the requests that differ only in their own headers.
    line: tuple[str | None, ...] = ()  # See `Ask`.
    enctype: str = ""  # A form is kept URL-encoded, so that its tokens can be read, and is sent in this encoding.
    file_fields: tuple[bytes, ...] = ()  # These are the names of such a form's file inputs.
    button_fields: tuple[str, ...] = ()  # These fields only say that a form's button was pressed.

    @property
    def ask(self) -> Ask:
        return Ask(self.label, self.context.decode(), self.line)

    def asked_as(self, ask: Ask) -> "StoredRequest":
        return replace(self, label=ask.label, context=ask.context.encode(), line=ask.line)

    @property
    def key(self) -> str:
        if self.method == "GET" and self.body is None and not self.after and not self.variant:
            return self.url
        from hashlib import blake2b  # few runs need it, and it slows start-up

        body = without_fields(self.body, self.is_token) if self.form_page and self.body else self.body
        digest = blake2b(msgspec.msgpack.encode([body, self.after]), digest_size=16).hexdigest()
        return f"{self.url}#{self.method}-{digest}{self.variant}"

    @property
    def is_repeatable(self) -> bool:
        """Whether sending it twice does no harm."""
        return self.method in ("GET", "HEAD")

    @property
    def fields(self) -> dict[str, str]:
        """Those of a form, whether it is posted or sent in the URL."""
        return fields_of(self.body or self.url.partition("?")[2].encode())

    def is_token(self, field: str) -> bool:
        return field in self.tokens or is_token_name(field)

    def redirected(self, status: int | None, url: str) -> "StoredRequest":
        """The request for where a redirect leads. The method changes as in browsers, and headers keep to their host."""
        onward = replace(self, url=url)
        if not may_share_secrets(self.url, url):
            travels = [name for name in self.headers if name in FOR_ANY_HOST or name.startswith("Content-")]
            onward = replace(onward, headers={name: self.headers[name] for name in travels}, held=None)
        if self.is_repeatable or not (status == 303 or (status in (301, 302) and self.method == "POST")):
            return onward
        headers = {name: value for name, value in onward.headers.items() if not name.startswith("Content-")}
        return replace(onward, method="GET", headers=headers, body=None, after=self.key, form_page="", enctype="")


class Handling(msgspec.Struct, array_like=True, gc=False):
    """One call of a spider's handler. The numbers say how many of its page's records and requests it made."""

    ask: Ask
    items: int = 0
    follows: int = 0
    traceback: str | None = None  # If the handler raised, it made nothing.
    circling: list[str | None] = []  # These are the labels of its requests that were dropped to end a circle.


class Scraped(msgspec.Struct, omit_defaults=True):
    """What the user's code made of a page.

    It is stored with its page, whole, in place of any earlier one. So no record can appear twice.
    """

    items: list[bytes] = []  # each is a JSON object
    follows: list[StoredRequest] = []
    traceback: str | None = None  # This is that of the first handler that raised.
    keys: list[bytes] = []  # Each item has one, as JSON or empty. Format 2 has none.
    handlings: list[Handling] = []  # A `Crawler` loop makes none, nor did format 2.
    ruled_out: list[tuple[str | None, str]] = []  # Each request that got no row has its label here, and why.
    code: str = ""  # This is the digest of the spider's code.
    handled_at: float = 0.0
    quoted_cookies: list[int] = []  # These tell the session's ids in the stored page, once its cookies are gone.

    def split(self, first: Ask) -> Iterator[tuple[Handling, "Scraped"]]:
        """Give each handling with what it made. `first` stands in where none was stored."""
        if len(self.handlings) == 1:
            yield self.handlings[0], self
            return
        item = follow = 0
        keys = self.keys or [b""] * len(self.items)
        for one in self.handlings or [Handling(first, len(self.items), len(self.follows), self.traceback)]:
            items, follows = slice(item, item := item + one.items), slice(follow, follow := follow + one.follows)
            yield one, Scraped(self.items[items], self.follows[follows], one.traceback, keys[items])

    def add(self, handling: Handling, made: "Scraped") -> None:
        self.handlings.append(handling)
        self.items += made.items
        self.keys += made.keys
        self.follows += made.follows
        self.traceback = self.traceback or handling.traceback


def asks_of(request: StoredRequest | None, further: str | None) -> list[Ask]:
    """Give a row's distinct asks: that of its request, and the `further` ones that a store keeps as JSON Lines."""
    first = request.ask if request else Ask()
    if not further:
        return [first]
    distinct = {first.identity: first}
    for ask in _ASKS.decode_lines(further):
        distinct.setdefault(ask.identity, ask)
    return list(distinct.values())


def encode_ask(ask: Ask) -> str:
    return msgspec.json.encode(ask).decode() + "\n"


def has_plain_key(key: str) -> bool:
    """Whether a row is that of a plain GET."""
    return "#" not in key


encode_request = msgspec.msgpack.Encoder().encode
decode_request = msgspec.msgpack.Decoder(StoredRequest).decode
_ASKS = msgspec.json.Decoder(Ask)
_SCRAPED = msgspec.msgpack.Decoder(tuple[Scraped])


def pack_scraped(scraped: Scraped) -> bytes:
    """Pack a page's handlings without entropy coding, whose tables would take most of the time of every reading."""
    return pack([scraped], quickly=True)


def unpack_scraped(packed: bytes | None) -> Scraped:
    return unpack(packed, _SCRAPED)[0] if packed else Scraped()
