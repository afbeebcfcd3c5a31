"""One HTTP request, whoever makes it: a crawl, an extension or the `Fetcher`."""

import msgspec

from antcrawl.model import need

MAX_REDIRECTS = 20  # as in browsers


class Request(msgspec.Struct, array_like=True, gc=False):
    """It crosses the pipe to a child process, so it holds only plain values. Its users copy it to change it."""

    url: str
    method: str = "GET"
    headers: dict[str, str] = {}  # names in title case; the user's credentials are added when it is sent
    body: bytes | None = None
    needs: int = need.LINKED | need.LINKS  # what to read from the reply
    priority: int = 0
    anonymous: bool = False  # send it without the user's credentials and cookies
    max_bytes: int = 0  # of a body that is handed back unparsed (`need.RAW`)
    body_file: str | None = None  # the path of a file to send in place of `body`; only the `Fetcher` reads it
