"""Ways in which one URL can try to cost a crawler its run. Each gives the answer for that URL."""

import itertools
import zlib
from functools import cache, partial

import brotli
import zstandard

from tests.support.replies import Reply, drip

GIGABYTE = 1 << 30
HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"


@cache
def _compressed_gigabyte(encoding):
    block = b" " * (1 << 24)
    count = GIGABYTE // len(block)
    if encoding == "zstd":
        return zstandard.compress(block) * count
    if encoding == "br":
        stream = brotli.Compressor(quality=1)
        return b"".join(stream.process(block) for _ in range(count)) + stream.finish()
    # After a full flush every block compresses to the same bytes. The stream needs no end, since none reads that far.
    stream = zlib.compressobj(9, wbits=31 if encoding == "gzip" else 15)
    first, second = (stream.compress(block) + stream.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    return first + second * (count - 1)


def bomb(encoding, _):
    return Reply(_compressed_gigabyte(encoding), headers={"Content-Encoding": encoding})


def million_links(_):
    return Reply(b"".join(b'<a href="/many/%07d.html">one of a million</a>  \n' % n for n in range(1_000_000)))


def cookie_flood(_):
    return Reply("<p>hello", headers=[("Set-Cookie", f"c{n}={'v' * 60}") for n in range(50_000)])


# The reason that each must be reported with.
FAILING = {
    **{f"{name} bomb": (partial(bomb, name), "too-large") for name in ("gzip", "deflate", "br", "zstd")},
    "endless page": (lambda _: Reply(itertools.repeat(b"words " * 10_000)), "too-large"),
    "endless tags": (lambda _: Reply(itertools.repeat(b"<p>" * 10_000)), "too-large"),
    "million links": (million_links, "too-large"),
    "quarter of a million links": (lambda _: "".join(f"<a href=/many/{n}>" for n in range(250_000)), "too-large"),
    "byte a second": (lambda _: Reply(drip(b"x", every=1)), "timeout"),
    "header byte a second": (lambda _: drip(b"x", every=1, first=HEAD + b"X-Slow: "), "timeout"),
    "endless headers": (lambda _: itertools.chain([HEAD], itertools.repeat(b"X-More: yes\r\n" * 100)), "too-large"),
    "endless header": (lambda _: itertools.chain([HEAD + b"X: "], itertools.repeat(b"y" * 1000)), "too-large"),
    "endless interim replies": (lambda _: itertools.repeat(b"HTTP/1.1 100 Continue\r\n\r\n" * 2000), "too-large"),
    "endless blank lines": (lambda _: itertools.repeat(b"\r\n" * 2000), "too-large"),
    "cookie flood": (cookie_flood, "too-large"),
    "garbage": (bytes(range(255, -1, -1)) * 9, "protocol"),
    "garbage status line": (b"HTTP/9 \x00\x01 what\r\n\r\n", "protocol"),
    "garbage chunks": (HEAD + b"Transfer-Encoding: chunked\r\n\r\nzz\r\n<p>", "protocol"),
    "garbage gzip": (Reply(b"\x1f\x8b not gzip at all", headers={"Content-Encoding": "gzip"}), "protocol"),
    "switching protocols": (
        b"HTTP/1.1 101 Switching\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\n",
        "protocol",
    ),
    "redirect to a megabyte": (Reply("", 302, headers={"Location": "/" + "x" * 1_000_000}), "too-large"),
    "redirect to a long URL": (Reply("", 302, headers={"Location": "/" + "x" * 100_000}), "invalid-url"),
}

# Pages that are awkward but whole: the link to /after-all at their end must be found.
AWKWARD = {
    "100,000 nested elements": "<div>" * 100_000,
    "100,000 nested links": '<a href="/fine"><table><td>text' * 33_000,
    "misnested formatting": "<b><i><p></b>" * 30_000,
    "many attributes": "<p " + " ".join(f"a{n}=1" for n in range(50_000)) + ">",
    "nested quotations": '<blockquote cite="/fine">' * 100_000,
    "nested frames": "<iframe srcdoc=\"<iframe srcdoc='<p>'></iframe>\"></iframe>" * 10_000,
    "unclosed style": "<style>" + "a{b:url(" * 200_000 + "</style>",
    "many anchors": "".join(f'<p id="a{n}">' for n in range(200_000)) + '<a href="#a199999">last</a>',
}
