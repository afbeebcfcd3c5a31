"""Stands in for `socket.getaddrinfo`, so that no test asks a real name server. It holds in this process only."""

import socket

from tests.support.listener import is_loopback

_system_lookup = socket.getaddrinfo


class StubResolver:
    """Knows loopback and the names that a test gives it. Any other name fails, and is noted in `strays`."""

    def __init__(self):
        self.asked = []
        self.strays = []
        self._answers = {"localhost": ["127.0.0.1"]}

    def add(self, name, *addresses):
        assert all(map(is_loopback, addresses)), "tests connect to loopback only"
        self._answers[name] = list(addresses)

    def fail(self, name, code=socket.EAI_NONAME):
        """EAI_NONAME says that there is no such host, EAI_AGAIN that the resolver itself is in trouble."""
        self._answers[name] = code

    def getaddrinfo(self, host, port, family=0, type=0, proto=0, flags=0):
        name = host.decode() if isinstance(host, bytes) else host
        if name is None or is_loopback(name) or flags & socket.AI_NUMERICHOST:
            return _system_lookup(host, port, family, type, proto, flags)
        self.asked.append(name)
        answer = self._answers.get(name.lower().removesuffix("."))
        if answer is None:
            self.strays.append(name)
            answer = socket.EAI_NONAME
        if isinstance(answer, int):
            raise socket.gaierror(answer, "Try again" if answer == socket.EAI_AGAIN else "Name or service not known")
        return [entry for address in answer for entry in _system_lookup(address, port, family, type, proto)]
