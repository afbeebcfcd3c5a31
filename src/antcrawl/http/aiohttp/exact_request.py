"""A request with headers that aiohttp cannot write: a default is left out, or a value is not UTF-8."""

from collections.abc import Mapping
from typing import Any

import aiohttp
from aiohttp.connector import Connection
from multidict import CIMultiDict

from antcrawl.model.packing import clean_text
from antcrawl.model.request import HeaderValue, header_lines


def is_plain(headers: Mapping[str, HeaderValue]) -> bool:
    for value in headers.values():  # noqa: SIM110 (a generator would cost more than the test)
        if not (isinstance(value, str) and value.isascii()):
            return False
    return True


def exact_options(headers: Mapping[str, HeaderValue]) -> dict[str, Any]:
    """The keywords for a session that makes `ExactRequest`s."""
    left_out = [name for name, value in headers.items() if value == ()]
    return {"headers": CIMultiDict(header_lines(headers)), "skip_auto_headers": left_out}


class ExactRequest(aiohttp.ClientRequest):
    async def send(self, conn: Connection) -> aiohttp.ClientResponse:
        for name in self.skip_auto_headers:
            self.headers.popall(name, None)
        self._exact = list(self.headers.items())
        self.headers = CIMultiDict((name, clean_text(value)) for name, value in self._exact)
        self._body = self._body or aiohttp.BytesPayload(b"")  # with a body, the head waits for `write_bytes`
        return await super().send(conn)

    async def write_bytes(self, writer: Any, *args: Any, **keywords: Any) -> None:
        head: bytes = writer._headers_buf
        for name, value in self._exact:
            cleaned = f"\r\n{name}: {clean_text(value)}\r\n".encode()
            head = head.replace(cleaned, f"\r\n{name}: {value}\r\n".encode("utf-8", "surrogateescape"), 1)
        writer._headers_buf = head
        await super().write_bytes(writer, *args, **keywords)
