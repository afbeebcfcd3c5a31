"""A threaded TCP listener that binds to loopback only."""

import contextlib
import ipaddress
import socket
import threading


def is_loopback(address):
    try:
        parsed = ipaddress.ip_address(address)
    except ValueError:
        return False
    return (getattr(parsed, "ipv4_mapped", None) or parsed).is_loopback


class Listener:
    """Calls `talk(connection)` in a thread for each client. `connections` counts the clients so far."""

    def __init__(self, address="127.0.0.1", port=0):
        assert is_loopback(address), f"{address} is not a loopback address"
        self._socket = socket.create_server((address, port), backlog=512)
        self.address, self.port = self._socket.getsockname()
        self.connections = 0
        self.closed = threading.Event()
        self._open = set()
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._acceptor.start()

    @property
    def clients(self):
        """How many are connected now."""
        return len(self._open)

    def talk(self, connection):
        raise NotImplementedError

    def close(self):
        """Drops every client and refuses new ones."""
        if self.closed.is_set():
            return
        self.closed.set()
        # Closing a socket does not wake accept() on every system; a last client does.
        with socket.socket() as waker:
            waker.connect_ex((self.address, self.port))
        self._acceptor.join()
        self._socket.close()
        for connection in list(self._open):
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def _accept(self):
        while True:
            try:
                connection, _ = self._socket.accept()
            except ConnectionError:
                continue
            if self.closed.is_set():
                connection.close()
                return
            self.connections += 1
            self._open.add(connection)
            threading.Thread(target=self._serve, args=(connection,), daemon=True).start()

    def _serve(self, connection):
        # Clients hang up whenever they like. The duplicate lets TLS take over a socket that close() can still reach.
        with connection, contextlib.suppress(OSError), connection.dup() as own:
            own.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.talk(own)
        self._open.discard(connection)
