"""One session for all the workers of a cluster. One of them logs in, and the others read its cookies from the store.

The cookies are encrypted with a key that only the login fields give, so the store alone opens nothing.
"""

import asyncio
import json
import os
import time
from base64 import urlsafe_b64encode
from collections.abc import Awaitable, Callable
from dataclasses import asdict
from typing import Any

from cryptography.fernet import Fernet, InvalidToken
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from antcrawl.crawling.engine.extension import Crawl
from antcrawl.model.cookie import SavedCookie
from antcrawl.model.events import log_event

# Its value has a "salt" and the "sealed" cookies. A worker that is logging in adds a "claim", and keeps changing it.
_KEY = "login"
_POLL_SECONDS = 0.05
_SCRYPT_COST = 1 << 16  # 64 MiB for each guess at the password

Record = dict[str, Any]


class SharedSession:
    def __init__(self, crawl: Crawl) -> None:
        self._crawl = crawl
        self._cipher: Fernet | None = None
        self._seen: str | None = None  # the sealed cookies that this worker last took or made
        self.age = 0.0  # of the session that it last took, in seconds

    async def renew(self, log_in: Callable[[], Awaitable[list[SavedCookie]]], *, forced: bool) -> list[SavedCookie]:
        """Return a newer session than the last. Unless `forced`, it may be one that another worker has opened."""
        claim, claimed_at = None, 0.0
        while True:
            record = await self._read()
            if not forced and (cookies := await self._take(record)) is not None:
                return cookies
            if record.get("claim") != claim:
                claim, claimed_at = record.get("claim"), self._crawl.now()
            is_free = claim is None or self._crawl.now() - claimed_at > self._crawl.settings.lease
            if is_free and await self._swap(record, mine := record | {"claim": os.urandom(8).hex()}):
                return await self._open(mine, log_in)
            await asyncio.sleep(_POLL_SECONDS)

    async def _open(self, record: Record, log_in: Callable[[], Awaitable[list[SavedCookie]]]) -> list[SavedCookie]:
        """Log in, and keep the claim meanwhile. On a busy machine, making the key can outlast a lease."""
        login, keying = asyncio.ensure_future(log_in()), asyncio.ensure_future(self._cipher_for(record))
        sealed = record.get("sealed")
        try:
            while (await asyncio.wait([login, keying], timeout=self._crawl.settings.lease / 3))[1]:
                if await self._swap(record, renewed := record | {"claim": os.urandom(8).hex()}):
                    record = renewed
            cookies, cipher = login.result(), keying.result()
            sealed = self._seen = cipher.encrypt(json.dumps(list(map(asdict, cookies))).encode()).decode()
            self.age = 0.0
            log_event("logged-in")
            return cookies
        finally:
            login.cancel()
            keying.cancel()
            await self._swap(record, {"salt": record["salt"], "sealed": sealed})

    async def _take(self, record: Record) -> list[SavedCookie] | None:
        sealed = record.get("sealed")
        if sealed in (None, self._seen):
            return None
        self._seen, cipher = sealed, await self._cipher_for(record)
        try:
            cookies = [SavedCookie(**fields) for fields in json.loads(cipher.decrypt(record["sealed"]))]
        except InvalidToken:  # it was opened with other fields, so these must be tried on the site
            return None
        self.age = time.time() - cipher.extract_timestamp(record["sealed"])
        return cookies

    async def _cipher_for(self, record: Record) -> Fernet:
        if self._cipher is None:
            secret = json.dumps(sorted(self._crawl.settings.login_field)).encode()
            scrypt = Scrypt(bytes.fromhex(record["salt"]), 32, _SCRYPT_COST, 8, 1)
            self._cipher = Fernet(urlsafe_b64encode(await asyncio.to_thread(scrypt.derive, secret)))
        return self._cipher

    async def _read(self) -> Record:
        while (record := await self._crawl.call_store(self._crawl.store.get_value, _KEY)) is None:
            await self._swap(None, {"salt": os.urandom(16).hex()})
        return dict(record)

    async def _swap(self, expected: Record | None, record: Record) -> bool:
        return await self._crawl.call_store(self._crawl.store.swap_value, _KEY, expected, record)
