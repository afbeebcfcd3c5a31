"""The transport for plain requests: it answers as the one for all other requests does, and reuses its connections."""

import pytest

from antcrawl.config.settings import Settings
from antcrawl.http.client import HttpClient
from antcrawl.model.fetch_error import FetchError
from antcrawl.model.plan import ALL_NETWORKS
from tests.support.replies import Reply

OK, CHUNKED = b"HTTP/1.1 200 OK\r\n", b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
REPLIES = {
    "length": OK + b"Content-Length: 2\r\nX-A: 1\r\nx-a: caf\xe9\r\nX-Empty:\r\n\r\nhi",
    "until closed": OK + b"\r\nhi",
    "HTTP/1.0": b"HTTP/1.0 200 OK\r\nContent-Length: 2\r\n\r\nhi",
    "chunks": CHUNKED + b"1\r\nh\r\n1 \r\ni\r\n0\r\nX-Late: 1\r\n\r\n",
    "no last chunk": CHUNKED + b"2\r\nhi\r\n",
    "half a chunk": CHUNKED + b"9\r\nhi",
    "short": OK + b"Content-Length: 9\r\n\r\nhi",
    "not modified": b"HTTP/1.1 304 Not Modified\r\nContent-Length: 9\r\n\r\n",
    "no content": b"HTTP/1.1 204 No Content\r\n\r\n",
    "offers an upgrade": OK + b"Upgrade: h2c\r\nConnection: Upgrade\r\nContent-Length: 2\r\n\r\nhi",
    "half a head": OK + b"X-A",
    "nothing": b"",
}
THROUGH_AIOHTTP = {"X-None": ()}


@pytest.fixture
async def client():
    opened = HttpClient(Settings(), ALL_NETWORKS)
    yield opened
    await opened.close()


async def exchange(client, url, headers=None, method="GET"):
    seen, body = [], b""
    try:
        response = await client.open(url, headers, method)
        seen = [response.status, response.header_list(), list(response.headers.items())]
        while chunk := await response.read(False):
            body += chunk
        response.close()
    except FetchError as error:
        seen += [type(error), error.reason, error.message, error.transient]
    return seen, body


@pytest.mark.parametrize("reply", REPLIES.values(), ids=REPLIES)
async def test_both_transports_read_a_reply_alike(client, site, reply):
    site["/"] = reply
    assert await exchange(client, site.url + "/") == await exchange(client, site.url + "/", THROUGH_AIOHTTP)


@pytest.mark.parametrize("headers", [None, THROUGH_AIOHTTP], ids=["direct", "aiohttp"])
@pytest.mark.parametrize(("method", "code"), [("GET", 204), ("GET", 304), ("HEAD", 200)])
async def test_a_body_where_none_belongs_is_ignored(client, site, headers, method, code):
    site["/"] = b"HTTP/1.1 %d Fine\r\nContent-Length: 2\r\n\r\nhi" % code
    seen, body = await exchange(client, site.url + "/", headers, method)
    assert (seen[0], len(seen), body) == (code, 3, b"")


async def test_both_transports_send_the_same_request(client, site):
    site["/a"], headers = "hi", {"accept": "*/*", "Referer": "http://127.0.0.1/"}
    await exchange(client, site.url + "/a?", headers)
    await exchange(client, site.url + "/a?", headers | THROUGH_AIOHTTP)
    direct, other = site.requests("/a?")
    assert (direct.target, list(direct.headers.items())) == (other.target, list(other.headers.items()))


async def test_one_connection_serves_heads_and_bodies_larger_than_its_buffer(client, site):
    site["/"] = Reply(large := bytes(3 << 20))
    bodies = [(await exchange(client, site.url + "/", method=method))[1] for method in ("GET", "HEAD", "GET")]
    assert (bodies == [large, b"", large], site.connections) == (True, 1)


async def test_a_reply_that_nobody_asked_for_is_not_taken_for_the_next(client, site):
    site["/"], site["/next"] = CHUNKED + b"2\r\nhi\r\n0\r\n\r\n" + OK + b"Content-Length: 5\r\n\r\nstray", "next"
    assert [(await exchange(client, site.url + path))[1] for path in ("/", "/next")] == [b"hi", b"next"]
