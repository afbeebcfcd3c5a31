"""A scriptable HTTP/1.1 server that sends whatever bytes it is told to, and logs what it is asked.

    with Server("127.0.0.2") as site:
        site["/"] = anchors("/a")         # see replies.py for what an answer can be
        ...
        assert site.requests("/a")[0].headers["accept"]

Targets are matched byte for byte, query included. Any other target gets `fallback`, a 404.
"""

import threading
import time
from dataclasses import dataclass, field

from tests.support.listener import Listener
from tests.support.replies import Reply, settle, status


@dataclass
class Request:
    method: str
    target: str
    headers: dict  # names in lower case; repeated fields joined with ", "
    body: bytes
    time: float  # time.monotonic()
    server: Listener = field(repr=False)


def read_request(stream, server):
    """The next request on a connection, or None once the client has stopped speaking HTTP."""
    words = stream.readline().decode("latin-1").rstrip("\r\n").split(" ")
    if len(words) < 3 or not words[-1].startswith("HTTP/"):
        return None
    arrived = time.monotonic()
    headers = {}
    while line := stream.readline().rstrip(b"\r\n"):
        name, _, value = line.decode("latin-1").partition(":")
        name, value = name.lower(), value.strip(" \t")
        headers[name] = f"{headers[name]}, {value}" if name in headers else value
    if headers.get("transfer-encoding") == "chunked":
        body = b""
        while size := int(stream.readline().strip() or b"0", 16):
            body += stream.read(size + 2)[:size]
        stream.readline()
    else:
        body = stream.read(int(headers.get("content-length", 0)))
    return Request(words[0], " ".join(words[1:-1]), headers, body, arrived, server)


class Gauge:
    """Counts the requests that await their answer. Servers that share one measure their joint peak."""

    def __init__(self):
        self.now = self.peak = 0
        self._lock = threading.Lock()

    def __enter__(self):
        with self._lock:
            self.now += 1
            self.peak = max(self.peak, self.now)

    def __exit__(self, *_):
        with self._lock:
            self.now -= 1


class Script:
    """What a server answers, and the log of what it was asked."""

    def __init__(self):
        self.routes = {}
        self.fallback = status(404)
        self.log = []
        self.gauge = Gauge()

    def __setitem__(self, target, answer):
        self.routes[target] = answer

    def offer(self, *targets):
        """Serves a page without links at each target."""
        self.routes.update(dict.fromkeys(targets, "<p>here"))

    def requests(self, target):
        return [request for request in self.log if request.target == target]

    @property
    def targets(self):
        """Every target asked for, in order, apart from robots.txt and the probe for soft 404s."""
        targets = (request.target for request in self.log)
        return [target for target in targets if target != "/robots.txt" and "/antcrawl-no-such-page-" not in target]

    @property
    def peak(self):
        """The most requests that awaited their answer at one time."""
        return self.gauge.peak


class Server(Script, Listener):
    def __init__(self, address="127.0.0.1", port=0, tls=None):
        """`tls` is a server-side `ssl.SSLContext`; see `Authority.context`."""
        Script.__init__(self)
        self.tls = tls
        self._logged = threading.Condition()
        Listener.__init__(self, address, port)
        self.host = f"{self.address}:{self.port}"
        self.url = self.url_as(self.address)

    def url_as(self, name):
        """This server's origin under another host name."""
        return f"{'https' if self.tls else 'http'}://{name}:{self.port}"

    def wait_for(self, target, count=1, patience=30):
        with self._logged:
            arrived = self._logged.wait_for(lambda: len(self.requests(target)) >= count, patience)
        assert arrived, f"{target} was never requested"

    def talk(self, connection):
        if self.tls:
            connection = self.tls.wrap_socket(connection, server_side=True)
        with connection, connection.makefile("rb") as stream:
            # A TLS greeting may hold no line end, so a plain server must refuse it without waiting for one.
            if stream.peek(1)[:1] == b"\x16":
                connection.sendall(b"HTTP/1.1 400 Bad Request\r\nContent-Length: 0\r\n\r\n")
                return
            while (request := read_request(stream, self)) and self._answer(request, connection):
                pass

    def _answer(self, request, connection):
        """Returns whether the connection stays open."""
        with self._logged:
            self.log.append(request)
            self._logged.notify_all()
        # Sending is left out of the count: a client may rightly start its next request before sendall() returns.
        with self.gauge:
            answer = settle(self.routes.get(request.target, self.fallback), request)
        framed = isinstance(answer, Reply)
        if framed:
            answer = answer.pieces(request.method)
        for piece in [answer] if isinstance(answer, bytes) else answer:
            connection.sendall(piece)
        return framed and request.headers.get("connection", "").lower() != "close"
