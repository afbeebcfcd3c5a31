"""An HTTP proxy and a SOCKS5 proxy. Neither looks up a name or connects to anything but loopback.

`names` maps a host name to a loopback address. `servers` maps a (host, port) to a `Server`, which lets a test play
ports 80 and 443. `asked` lists each (host, port) that a client wanted.
"""

import base64
import select
import socket
from urllib.parse import urlsplit

from tests.support.listener import Listener, is_loopback
from tests.support.server import read_request


class Proxy(Listener):
    scheme = None

    def __init__(self, address="127.0.0.9", login=None):
        """`login` is the "user:password" that clients must give."""
        self.login = login
        self.names = {}
        self.servers = {}
        self.asked = []
        super().__init__(address)
        self.host = f"{self.address}:{self.port}"
        self.url = f"{self.scheme}://{self.host}"

    def _dial(self, host, port):
        self.asked.append((host, port))
        server = self.servers.get((host, port))
        address, port = (server.address, server.port) if server else (self.names.get(host, host), port)
        if not is_loopback(address) or ":" in address:
            return None
        upstream = socket.socket()
        if upstream.connect_ex((address, port)):
            upstream.close()
            return None
        return upstream

    @staticmethod
    def _relay(client, upstream):
        with upstream:
            while True:
                for ready in select.select([client, upstream], [], [])[0]:
                    if not (data := ready.recv(65536)):
                        return
                    (upstream if ready is client else client).sendall(data)


class HttpProxy(Proxy):
    """Forwards one request a connection, or tunnels after CONNECT. `log` holds the requests as they came."""

    scheme = "http"

    def __init__(self, *args, **kwargs):
        self.log = []
        super().__init__(*args, **kwargs)

    def talk(self, connection):
        with connection.makefile("rb") as stream:
            request = read_request(stream, self)
        if request is None:
            return
        if request.target == "*":
            connection.sendall(self._refusal(400))
            return
        self.log.append(request)
        if self.login and request.headers.get("proxy-authorization") != basic(self.login):
            connection.sendall(self._refusal(407))
            return
        tunnel = request.method == "CONNECT"
        url = urlsplit(f"//{request.target}" if tunnel else request.target)
        if (upstream := self._dial(url.hostname, url.port or 80)) is None:
            connection.sendall(self._refusal(502))
        elif tunnel:
            connection.sendall(b"HTTP/1.1 200 Connected\r\n\r\n")
            self._relay(connection, upstream)
        else:
            self._forward(request, connection, upstream)

    @staticmethod
    def _refusal(code):
        return b"HTTP/1.1 %d Refused\r\nProxy-Authenticate: Basic\r\nConnection: close\r\n\r\n" % code

    @staticmethod
    def _forward(request, client, upstream):
        fields = {name: value for name, value in request.headers.items() if not name.startswith("proxy-")}
        fields.pop("transfer-encoding", None)
        fields |= {"connection": "close"} | ({"content-length": len(request.body)} if request.body else {})
        path = "/" + "".join(request.target.split("/", 3)[3:])
        lines = [f"{request.method} {path} HTTP/1.1", *(f"{name}: {value}" for name, value in fields.items()), "", ""]
        with upstream, upstream.makefile("rb") as reply:
            upstream.sendall("\r\n".join(lines).encode("latin-1") + request.body)
            client.sendall(reply.readline() + b"Connection: close\r\n")
            while data := reply.read1():
                client.sendall(data)


class SocksProxy(Proxy):
    """RFC 1928, with the password exchange of RFC 1929."""

    scheme = "socks5"

    def talk(self, connection):
        def take(count):
            data = connection.recv(count, socket.MSG_WAITALL) if count else b""
            if len(data) < count:
                raise ConnectionError
            return data

        def counted():
            return take(take(1)[0])

        take(1)
        method = 2 if self.login else 0
        if method not in counted():
            connection.sendall(b"\x05\xff")
            return
        connection.sendall(bytes([5, method]))
        if self.login:
            take(1)
            accepted = counted() + b":" + counted() == self.login.encode()
            connection.sendall(bytes([1, not accepted]))
            if not accepted:
                return
        match take(4)[3]:
            case 1:
                host = socket.inet_ntop(socket.AF_INET, take(4))
            case 4:
                host = socket.inet_ntop(socket.AF_INET6, take(16))
            case _:
                host = counted().decode()
        upstream = self._dial(host, int.from_bytes(take(2)))
        connection.sendall(bytes([5, 0 if upstream else 5, 0, 1]) + bytes(6))
        if upstream:
            self._relay(connection, upstream)


def basic(login):
    """The Authorization value for "user:password"."""
    return "Basic " + base64.b64encode(login.encode()).decode()
