"""The claim under which one worker of a cluster logs in for all."""

import asyncio
from types import SimpleNamespace

from cryptography.fernet import Fernet

from antcrawl.features.login.shared import SharedSession
from antcrawl.store.sqlite.store import SqliteStore


async def test_a_worker_that_is_slow_to_make_its_key_keeps_its_claim(monkeypatch):
    store, cipher, logins, claims = SqliteStore(None), Fernet(Fernet.generate_key()), [], set()

    async def call_store(function, *arguments):
        return function(*arguments)

    async def make_key(self, record):
        while len(claims) < 3:
            claims.add(store.get_value("login")["claim"])
            await asyncio.sleep(0.005)
        return cipher

    async def log_in():
        logins.append(1)
        return []

    monkeypatch.setattr(SharedSession, "_cipher_for", make_key)
    crawl = SimpleNamespace(store=store, call_store=call_store, now=lambda: 0, settings=SimpleNamespace(lease=0.03))
    async with asyncio.timeout(10):
        await asyncio.gather(*(SharedSession(crawl).renew(log_in, forced=False) for _ in range(2)))
    store.close()
    assert logins == [1]
