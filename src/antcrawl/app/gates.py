"""Finds where a site with a public start asks for a login, among the few pages that are nearest to that start."""

import asyncio
import contextlib
from collections.abc import Mapping
from typing import NamedTuple

from antcrawl.app.inspecting import LoginTrial, SideRequestsOnly, judge_reply
from antcrawl.app.run import Run
from antcrawl.crawling.engine.extension import Crawl
from antcrawl.crawling.logins import looks_like_action, looks_like_login
from antcrawl.features.login.form import LoginPage
from antcrawl.model.plan import Purpose
from antcrawl.model.request import Request
from antcrawl.model.secrets import marks_in
from antcrawl.model.urls import may_share_secrets

_MOST_PAGES, _MOST_LOGIN_PAGES, _MOST_BYTES, _MOST_SECONDS = 40, 5, 1 << 20, 15.0


class Gate(NamedTuple):
    """A page that asks a guest for a login."""

    url: str
    login_url: str | None  # This is the page with the form, or None for basic authentication.
    is_closed: bool  # It is False for a page that only has the form.


async def find_gates(url: str, options: Mapping[str, object]) -> list[Gate]:
    """Read the site as a guest, and stop at the first depth that has a closed page."""
    gates: list[Gate] = []

    async def search(crawl: Crawl) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_MOST_SECONDS):
                await _search(crawl, gates)

    async with Run(Purpose.INSPECT, "check", url, {**options, "processes": 1, "store": None, "max_retries": 0}) as run:
        await run.execute([SideRequestsOnly(search)])
    return gates


async def _search(crawl: Crawl, gates: list[Gate]) -> None:
    start = crawl.plan.starts[0]

    async def visit(url: str) -> list[str]:
        reply = await crawl.fetch(Request(url, max_bytes=_MOST_BYTES, granted_marks=marks_in(url)))
        page = LoginPage(reply.url, reply.fetched.raw, reply.fetched.result.charset)
        is_own = may_share_secrets(start, reply.url)
        if gate := _gate_at(url, judge_reply(url, reply, page, has_credentials=False), page, is_own):
            gates.append(gate)
        return page.links if is_own and not gate else []

    seen, level = {start}, [start]
    while level and not any(gate.is_closed and may_share_secrets(start, gate.login_url or start) for gate in gates):
        found = dict.fromkeys(link for links in await asyncio.gather(*map(visit, level)) for link in links)
        fresh = [one for one in found if one not in seen and may_share_secrets(start, one)]
        fresh = [one for one in fresh if not looks_like_action(one) and not crawl.admission.excluded(one)]
        # Each page may link to the login page with an address of its own.
        logins = (
            []
            if any(not gate.is_closed for gate in gates)
            else [one for one in fresh if looks_like_login(one)][:_MOST_LOGIN_PAGES]
        )
        level = [*logins, *(one for one in fresh if not looks_like_login(one))][: _MOST_PAGES - len(seen)]
        seen.update(level)


def _gate_at(url: str, answer: LoginTrial, page: LoginPage, is_own: bool) -> Gate | None:
    if answer.login_url:
        return Gate(url, answer.login_url, True)
    if is_own and answer.scheme == "basic":
        return Gate(url, None, True)
    form = page.form_for({}) if is_own and answer.form else None
    # A form to sign up can have the same two fields, so an open page needs an address that says what it is for.
    if form and (answer.fault or looks_like_login(url) or looks_like_login(form.action)):
        return Gate(url, url, answer.fault is not None)
    return None
