"""What a `Server` can be told to answer.

An answer is one of:

- a `str`: an HTML page with status 200
- a `Reply`
- `bytes`, or an iterator of them: sent exactly as they are, after which the connection closes
- a function from a `Request` to any of these
"""

import html
import itertools
import time
from collections.abc import Iterable
from dataclasses import dataclass

HTML = "text/html; charset=utf-8"


@dataclass
class Reply:
    """A well-formed response. A body that is neither text nor bytes is iterated and sent in chunks.

    `headers` is a dict or a list of pairs, written as Latin-1 so that any byte can be sent.
    """

    body: str | bytes | Iterable[bytes] = ""
    status: int = 200
    type: str | None = HTML
    headers: dict | list | tuple = ()

    def pieces(self, method):
        body = self.body.encode() if isinstance(self.body, str) else self.body
        fields = list(self.headers.items() if isinstance(self.headers, dict) else self.headers)
        if self.type:
            fields.append(("Content-Type", self.type))
        fields.append(("Content-Length", len(body)) if isinstance(body, bytes) else ("Transfer-Encoding", "chunked"))
        lines = [f"HTTP/1.1 {self.status} Scripted", *(f"{name}: {value}" for name, value in fields), "", ""]
        head = "\r\n".join(lines).encode("latin-1")
        if method == "HEAD" or self.status in (204, 304):
            yield head
        elif isinstance(body, bytes):
            yield head + body
        else:
            yield head
            for chunk in body:
                if chunk:
                    yield b"%x\r\n%s\r\n" % (len(chunk), chunk)
            yield b"0\r\n\r\n"


def anchors(*hrefs):
    """One `<a>` a line, so that the nth link is on line n."""
    return "".join(f'<a href="{html.escape(href)}">go</a>\n' for href in hrefs)


def status(code, headers=()):
    return Reply("", code, headers=headers)


def moved(location, code=302, headers=None):
    return status(code, {"Location": location, **(headers or {})})


def text(body):
    return Reply(body, type="text/plain")


def css(body):
    return Reply(body, type="text/css")


def settle(answer, request):
    """Calls `answer` until it is no longer a function."""
    while callable(answer):
        answer = answer(request)
    return Reply(answer) if isinstance(answer, str) else answer


def sequence(*answers):
    """Gives each answer once, then repeats the last."""
    turn = itertools.count()
    return lambda _: answers[min(next(turn), len(answers) - 1)]


@dataclass
class Delayed:
    """A value and not a closure, so that a `SimulatedServer` can wait in simulated time instead."""

    seconds: float
    answer: object

    def __call__(self, _):
        time.sleep(self.seconds)
        return self.answer


def after(seconds, answer="late"):
    return Delayed(seconds, answer)


def when(event, answer="released", patience=30):
    """Holds the request until the `threading.Event` is set; hangs up if it never is."""
    return lambda _: answer if event.wait(patience) else b""


def silence(request):
    """Never answers."""
    request.server.closed.wait()
    return b""


def drip(chunk=b" ", every=0.02, first=b""):
    """A body that goes on until the client hangs up."""
    yield first
    while True:
        time.sleep(every)
        yield chunk
