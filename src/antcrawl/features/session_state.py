"""Brings back what the user's code chose on a site, such as a currency, after a resume or a new login.

No secret cookie is stored, so a site's session is built again before its first request:

1. The GETs that came before the site's first record are sent again.
2. A cookie that only repeats a word of the request that set it is put back. The store holds that word anyway.
3. A page of the latest records must read as it did, since any later request may have changed the session.
4. The GETs that came after that page and gave no record are sent again. A POST never is.

If the page reads otherwise, or a POST came after it, any further record makes the crawl incomplete.
"""

import asyncio
import re
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import lru_cache
from typing import Protocol, runtime_checkable
from urllib.parse import unquote_plus

import msgspec

from antcrawl.crawling.engine.extension import Commit, Entry, Extension, Interception
from antcrawl.crawling.pages.page import Page, source_of
from antcrawl.extract.content.reading import PageBody
from antcrawl.extract.content.volatile import steady
from antcrawl.http.cookies import Cookies
from antcrawl.http.secret_headers import is_secret_header
from antcrawl.model.body import body_from, digest_of
from antcrawl.model.cookie import SavedCookie
from antcrawl.model.domains import domain_of
from antcrawl.model.form_tokens import FORM_TYPE
from antcrawl.model.request import Request
from antcrawl.model.rows import Batch, Record
from antcrawl.model.stored_request import FILE_LABEL, Scraped, StoredRequest, decode_request, unpack_scraped
from antcrawl.model.task import FetchResult, Task
from antcrawl.model.urls import target_of
from antcrawl.store.protocol import Store
from antcrawl.store.sessions import LOST_SESSION_PREFIX, PAGER_PREFIX, SESSION_PREFIX

MAX_STEPS = 8
_WITNESSES, _PAGERS_CACHED = 3, 100
_SHORT_WORD = r"(?<![\w{0}])[\w{0}]{{1,15}}(?![\w{0}])"  # a longer one may be a token
_WORDS = (re.compile(_SHORT_WORD.format("")), re.compile(_SHORT_WORD.format(".-")))


class Session(msgspec.Struct, omit_defaults=True):
    """What the store knows of one site's session."""

    has_cookies: bool = False  # without any there is no session, and nothing is stored
    has_records: bool = False
    steps: list[StoredRequest] = []
    cookies: list[SavedCookie] = []
    witnesses: list[str] = []  # the latest URLs that gave records
    is_doubtful: bool = False  # a request that is not sent again may have changed it
    needs_witness: bool = False  # No page that could show such a change has given a record since.
    # Each of these labels has had one POST so far, which gave records, and no witness has come since.
    lone_posts: set[str | None] = set()
    # These GETs came after the last witness, and gave no record. One that only led on is marked as a likely choice.
    later: list[tuple[StoredRequest, bool]] = []
    before: "Session | None" = None  # It counts if the commit that brought the witnesses never came.


@runtime_checkable
class MakesRecords(Protocol):
    """An extension that runs a spider's handlers."""

    async def made_of(self, page: Page) -> Scraped:
        """Handle a page for its row's asks, and store nothing."""


class _Pagers:
    """Knows the forms that turn a list's pages, and each label's first POST.

    Each is a value of its own, so that no worker overwrites another's.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._is_known = lru_cache(_PAGERS_CACHED)(store.get_value)

    def turns_pages(self, request: StoredRequest, scraped: Scraped) -> bool:
        if following := next((one for one in scraped.follows if _goes_on_from(request, one)), None):
            if new := [key for key in map(_pager_key, (request, following)) if not self._is_known(key)]:
                self._store.commit(Batch(values=dict.fromkeys(new, True)))
                self._is_known.cache_clear()
            return True
        return bool(self._store.get_value(_pager_key(request)))

    def is_first_of_its_label(self, request: StoredRequest) -> bool:
        """Tell whether a POST is its label's first. The answer stays the same if a kill has it sent again."""
        key, own = PAGER_PREFIX + digest_of(repr(request.label).encode()), digest_of(request.key.encode())
        if not self._is_known(key):
            self._store.commit(Batch(values={key: own}))
            self._is_known.cache_clear()
        return bool(self._is_known(key) == own)

    def posted_before(self, request: StoredRequest) -> StoredRequest:
        """Give the POST whose redirect led to a request."""
        row = self._store.records([request.after], ["request"]).get(request.after)
        if row and row.request:
            return decode_request(row.request)
        return StoredRequest(request.after.partition("#")[0], "POST")


def _goes_on_from(request: StoredRequest, following: StoredRequest) -> bool:
    """What a request has filled in, and the next form lacks, can reach that form only through the session."""
    if (following.method, following.url.partition("?")[0]) != (request.method, request.url.partition("?")[0]):
        return False
    fields, kept = request.fields, {*_field_names(following), *request.button_fields}
    return not any(fields[name] and name not in kept for name in _field_names(request))


def _field_names(request: StoredRequest) -> list[str]:
    is_form = request.headers.get("Content-Type") == FORM_TYPE
    return sorted(name for name in request.fields if not request.is_token(name)) if is_form else []


def _pager_key(request: StoredRequest) -> str:
    return PAGER_PREFIX + digest_of(repr((request.url.partition("?")[0], _field_names(request))).encode())


class SessionState(Extension):
    def __init__(self, own: Sequence[Extension]) -> None:
        """`own` are the caller's extensions."""
        self._makers = [one for one in own if isinstance(one, MakesRecords)]
        self._sessions: dict[str, Session] = {}  # by domain
        self._restorations: dict[str, tuple[int, asyncio.Event]] = {}  # the latest, with its `Cookies.session`
        self._unproven: set[str] = set()
        self._unsent: dict[str, set[str | None]] = {}  # Only an earlier session has had a POST with these labels.

    async def on_start(self) -> None:
        self._pagers = _Pagers(self.crawl.store)

    def intercept(self, task: Task, reply: FetchResult | None) -> Interception | None:
        crawl = self.crawl
        if reply or not crawl.scope.owns(task.host):
            return None
        domain = domain_of(task.host)
        login, done = self._restorations.get(domain, (None, None))
        if done is None or login != crawl.cookies.session:
            self._restorations[domain] = crawl.cookies.session, (done := asyncio.Event())
            crawl.spawn(self._restore(domain, done))
        if not done.is_set():
            return _wait_for(done)
        session = self._sessions[domain]
        session.has_cookies = session.has_cookies or bool(crawl.cookies.header_for(task.address))
        return None

    def before_commit(self, commit: Commit) -> None:
        values: dict[str, object] = {}
        before: dict[str, Session] = {}
        for entry in commit.entries:
            task = entry.task
            if not (entry.fetched and self.crawl.scope.owns(task.host)):
                continue
            if (session := self._sessions.get(domain := domain_of(task.host))) is None:
                continue
            has_state = session.has_cookies or entry.fetched.set_cookies or session.later or session.needs_witness
            if session.has_records and not has_state and task.is_repeatable and task.scraped and task.scraped.items:
                continue  # Without a cookie there is no session for it to witness.
            if domain not in before:
                before[domain] = session.before = msgspec.structs.replace(session, before=None)
            if _learn(session, entry, self._pagers, is_chosen=bool(task.request) or self.crawl.profile.keeps_records):
                values[SESSION_PREFIX + domain] = session
            unsent, sent = self._unsent.get(domain), task.request
            if unsent and sent and (sent.after or not sent.is_repeatable):
                unsent.discard(sent.label)
            if (unsent or domain in self._unproven) and task.scraped and task.scraped.items:
                values[LOST_SESSION_PREFIX + domain] = True
        if values:  # they go ahead of the batch, since MongoDB would write them after it
            self.crawl.store.commit(Batch(values=msgspec.to_builtins(values)))

    async def _restore(self, domain: str, done: asyncio.Event) -> None:
        crawl = self.crawl
        if domain not in self._sessions:
            saved = await crawl.call_store(crawl.store.get_value, SESSION_PREFIX + domain)
            known = await crawl.call_store(self._as_committed, msgspec.convert(saved or {}, Session))
            self._sessions.setdefault(domain, known)
        session = self._sessions[domain]
        if session.has_cookies:
            self._unsent[domain] = set(session.lone_posts)
            has_failed = not await self._repeat(session.steps)
            crawl.cookies.load(session.cookies)
            is_same = await self._is_as_before(session, has_failed)
            if not (await self._repeat([step for step, _ in session.later]) and is_same) or session.needs_witness:
                self._unproven.add(domain)
            else:
                self._unproven.discard(domain)
        done.set()

    def _as_committed(self, session: Session) -> Session:
        """A session is saved ahead of its pages, so a kill can leave it with witnesses that the store lacks."""
        rows = self.crawl.store.records(session.witnesses).values()
        if session.witnesses and session.before and not any(row.current for row in rows):
            session.witnesses, session.later = session.before.witnesses, [*session.before.later, *session.later]
            session.needs_witness |= session.before.needs_witness
            session.lone_posts |= session.before.lone_posts
        return session

    async def _repeat(self, steps: list[StoredRequest]) -> bool:
        """Send GETs again, and tell whether all of them worked."""
        responses = [await self.crawl.fetch(Request(step.url, headers=dict(step.headers))) for step in list(steps)]
        return all(response.refused or response.fetched.result.succeeded for response in responses)

    async def _is_as_before(self, session: Session, has_failed: bool) -> bool:
        """One page that reads as it did is enough, since the others may have been edited meanwhile."""
        crawl, witnesses = self.crawl, list(session.witnesses)

        def read(url: str) -> tuple[Record, PageBody] | None:
            row = crawl.store.records([url], ["request", "scraped"]).get(url)
            if row is None or row.current is None:
                return None
            return (row, source_of(page)) if (page := Page.stored(row, crawl.store)).body else None

        for url in reversed(witnesses):
            if stored := await crawl.call_store(read, url):
                row, before = stored
                request = decode_request(row.request) if row.request else StoredRequest(url)
                fetched = (await crawl.fetch(Request(request.url, headers=dict(request.headers)))).fetched
                if fetched.result.succeeded and (
                    _content(before) == _content(before._replace(body=fetched.raw))
                    or await self._gives_same_records(row, request, fetched.raw)
                ):
                    return True
        return not (witnesses or has_failed)

    async def _gives_same_records(self, row: Record, request: StoredRequest, data: bytes) -> bool:
        """A page may differ at every visit, as in what it recommends, while its records stay the same."""
        assert row.result
        body, task = body_from(data), Task(row.url, "", row.needs, depth=row.depth, request=request)
        page = Page.live(task, FetchResult(msgspec.structs.replace(row.result, digest=body.digest), body=body))
        return any([(await one.made_of(page)).items == unpack_scraped(row.scraped).items for one in self._makers])


async def _wait_for(done: asyncio.Event) -> None:
    await done.wait()


def _content(source: PageBody) -> bytes:
    from antcrawl.extract.content.views import Views  # It loads NumPy, and few runs need it.

    return steady("\n".join(Views(source).content).encode(errors="replace"))


def _learn(session: Session, entry: Entry, pagers: _Pagers, is_chosen: bool) -> bool:
    """Take in a finished task, and return whether the session must be stored. `is_chosen`: the user's code asked."""
    task, result = entry.task, entry.result
    assert entry.fetched
    if not (is_chosen or session.steps or session.cookies or session.is_doubtful):
        return False
    request, scraped, before = task.request or StoredRequest(task.key), task.scraped or Scraped(), copy(session)
    if entry.fetched.set_cookies:
        session.has_cookies = True
        session.cookies = _harmless_cookies(session.cookies, request, entry.fetched.set_cookies, is_chosen)
    is_whole = all(request.headers.values())  # `features.held_headers` leaves some without their values
    if scraped.items:
        session.has_records = True
        if (
            is_whole
            and request.method == "GET"
            and not request.after
            and result.digest
            and result.rendered_text is None
        ):
            session.witnesses = [*session.witnesses, task.key][-_WITNESSES:]
            if session.needs_witness or session.later or session.lone_posts:
                session.witnesses = [task.key]  # The earlier ones would not show what these chose.
            session.needs_witness, session.later, session.lone_posts = False, [], set()
    is_download = bool(scraped.handlings) and all(one.ask.label == FILE_LABEL for one in scraped.handlings)
    if is_chosen and not (task.hops or is_download) and (result.succeeded or result.location):
        if is_whole and request.method == "GET" and not session.has_records and len(session.steps) < MAX_STEPS:
            session.steps = [*session.steps, StoredRequest(request.url, headers=request.headers)]
        elif request.is_repeatable and is_whole:
            if not scraped.items:
                _keep_later(session, request, is_likely_choice=len(scraped.follows) <= 1)
        else:
            session.is_doubtful = True
            only_reads = request.is_repeatable or pagers.turns_pages(request, scraped)
            if not only_reads and session.cookies == before.cookies:
                session.needs_witness |= not _take_as_leaf(session, request, scraped, pagers)
    elif request.after and result.succeeded and session.before:  # Only now is it known what that POST led to.
        posted = pagers.posted_before(request)
        only_reads = pagers.turns_pages(posted, scraped)
        if only_reads or (session.needs_witness and _take_as_leaf(session, posted, scraped, pagers)):
            session.needs_witness &= session.before.needs_witness
    return session.has_cookies and (session != before or not session.has_records)


def _take_as_leaf(session: Session, posted: StoredRequest, scraped: Scraped, pagers: _Pagers) -> bool:
    """Tell whether a POST gave records and led nowhere. A choice is made once, so a second one clears the first."""
    if is_leaf := bool(scraped.items and not scraped.follows):
        lone, label = session.lone_posts, {posted.label}
        session.lone_posts = lone | label if pagers.is_first_of_its_label(posted) else lone - label
    return is_leaf


def _keep_later(session: Session, request: StoredRequest, is_likely_choice: bool) -> None:
    """Keep a few GETs, and likely choices before any others. If one of those must go, only a witness can tell.

    Of the others, the oldest of the commonest shape goes, since a list has many pages and a choice is made once. For
    that reason a shape that most of them share is no likely choice either, as of products that each lead to an API.
    """
    step = StoredRequest(request.url, headers=request.headers, label=request.label)
    session.later = later = [*session.later, (step, is_likely_choice)]
    if len(later) > MAX_STEPS:
        shapes = [_shape_of(step) for step, _ in later]
        kinds = [shape[:2] for shape in shapes]
        ranks = [
            (is_likely and 2 * shapes.count(shape) < len(later), -shapes.count(shape), -kinds.count(kind))
            for (_, is_likely), shape, kind in zip(later, shapes, kinds, strict=True)
        ]
        del later[ranks.index(lowest := min(ranks))]
        session.needs_witness |= lowest[0]


def _shape_of(request: StoredRequest) -> tuple[str | None, list[str], str]:
    """Give a GET's label, the names of its parameters, and its folder."""
    return request.label, sorted(request.fields), request.url.partition("?")[0].rstrip("/").rpartition("/")[0]


def _harmless_cookies(
    known: list[SavedCookie], request: StoredRequest, set_cookies: list[bytes], is_chosen: bool
) -> list[SavedCookie]:
    """Return `known` as a reply leaves it, with each new cookie whose value is a word of the request."""
    jar = Cookies(known)
    jar.update(request.url, set_cookies)
    sent = unquote_plus(f"{target_of(request.url)} {(request.body or b'').decode(errors='replace')}").lower()
    words = {word for pattern in _WORDS for word in pattern.findall(sent)} if is_chosen else ()
    lasting = (replace(cookie, expires=None) for cookie in jar.export() if (cookie.name + cookie.path).isascii())
    return [one for one in lasting if one in known or (one.value.lower() in words and not is_secret_header(one.name))]
