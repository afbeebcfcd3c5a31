"""Keeps the records of a form once, though it has a token whose name is not known.

Such a token cannot be told from a cursor or an encrypted id before the form is sent, so each of its values is sent.
If two forms differ only in long hidden values and give the same answer, the second one's records and requests go.
"""

from collections.abc import Awaitable, Callable, Iterator
from hashlib import blake2b

import msgspec

from antcrawl.crawling.engine.extension import Extension
from antcrawl.crawling.pages.following import hidden_values
from antcrawl.crawling.pages.page import Page
from antcrawl.extract.html.tree import parse_tree
from antcrawl.model.form_tokens import without_fields
from antcrawl.model.request import Request
from antcrawl.model.stored_request import Scraped, StoredRequest, decode_request
from antcrawl.model.task import FetchResult, Task
from antcrawl.store.spider_values import FORM_ANSWER_PREFIX


class RepeatedForms(Extension):
    """It must come after the extension that runs the user's code."""

    def __init__(self) -> None:
        self._tokens: set[tuple[str, str]] = set()  # each action and field whose value has been seen to change

    def on_response(self, task: Task, fetched: FetchResult) -> Awaitable[None] | None:
        may_repeat = task.request and task.request.opaque
        return self._drop_if_repeated(task, lambda: Page.live(task, fetched)) if may_repeat else None

    async def on_replay(self, task: Task) -> None:
        if result := task.previous:
            await self._drop_if_repeated(task, lambda: Page.of_task(task, result, None, self.crawl.store.body))

    async def _drop_if_repeated(self, task: Task, page: Callable[[], Page]) -> None:
        crawl, scraped = self.crawl, task.scraped
        if not (scraped and task.request and task.request.opaque):
            return
        # Without records, a lone request may be the next step of a cursor through pages that look alike.
        if not scraped.items and len(scraped.follows) <= 1:
            return
        if (form := await crawl.call_store(self._form_of, task.request)) is None:
            return
        body = await crawl.call_store(lambda: page().body)
        for digest in _digests(form, scraped, body):
            first = await crawl.call_store(self._claim, digest, task.request.after or task.key)
            if first and await self._differ_in_tokens(first, form):
                task.scraped, task.is_scraped_stored = Scraped(handled_at=scraped.handled_at), False
                return

    def _form_of(self, request: StoredRequest) -> StoredRequest | None:
        """Return the form itself, or the one whose redirect led to this request."""
        if not request.after:
            return request
        row = self.crawl.store.records([request.after], ["request"]).get(request.after)
        return decode_request(row.request) if row and row.request else None

    def _claim(self, digest: str, key: str) -> StoredRequest | None:
        """Return the form that gave this answer first, or None if it now belongs to the form with this key."""
        store, owner = self.crawl.store, None
        while not store.swap_value(FORM_ANSWER_PREFIX + digest, owner, key):
            if (owner := store.get_value(FORM_ANSWER_PREFIX + digest)) == key:
                break
            row = store.records([owner], ["request"]).get(owner)
            has_worked = row and row.current and (row.current.succeeded or row.current.location)
            if row and row.request and row.is_wanted and (row.pending or has_worked):
                return decode_request(row.request)
        return None

    async def _differ_in_tokens(self, first: StoredRequest, second: StoredRequest) -> bool:
        """A value that the first form's page still offers is an id, and two ids may well give equal records."""
        action, sent, other = first.url.partition("?")[0], first.fields, second.fields
        names = [name for name in first.opaque if sent.get(name) != other.get(name)]
        if unknown := [name for name in names if (action, name) not in self._tokens]:
            page = (await self.crawl.fetch(Request(first.form_page))).fetched
            offered = hidden_values(parse_tree(page.raw, page.result.charset))
            has_failed = first.form_page and not page.result.succeeded
            if has_failed or any((name, sent.get(name)) in offered for name in unknown):
                return False
            for name in unknown:
                self._tokens.add((action, name))
                advice = f"; tokens={name!r} spares those requests" if first.body else ""
                text = f"forms to {action} that differ only in the field {name!r} gave one answer, which counts once"
                self.crawl.note("repeated-form", text + advice)
        return True


def _digests(form: StoredRequest, scraped: Scraped, body: bytes) -> Iterator[str]:
    """Yield one for the page, since records may hold the time, and then one for the records.

    In this order, a row that claims the last has passed both tests, so no two rows give way to each other.
    """
    for _, value in sorted(hidden_values(parse_tree(body))):
        body = body.replace(value.encode(errors="replace"), b"")
    asked = [_without_tokens(request) for request in (form, *scraped.follows)]
    for answer in (body, scraped.items):
        yield blake2b(msgspec.msgpack.encode([asked, answer]), digest_size=16).hexdigest()


def _without_tokens(request: StoredRequest) -> list[object]:
    def is_left_out(name: str) -> bool:
        return name in request.opaque or request.is_token(name)

    path, _, query = request.url.partition("?")
    fields = [
        without_fields(one, is_left_out) if request.opaque else one for one in (query.encode(), request.body or b"")
    ]
    return [request.method, path, fields, sorted(request.headers), request.label, request.context]
