"""What a crawl tries again when it is run once more, so that an outage leaves no lasting hole."""

from antcrawl.engine.extension import Extension
from antcrawl.model.request import MAX_REDIRECTS
from antcrawl.model.result import Cause, Reason
from antcrawl.model.rows import Record
from antcrawl.store.protocol import Store

_STARTS_AT_ONCE = 1_000
_TRANSIENT_REASONS = (Reason.DNS, Reason.CONNECTION, Reason.TIMEOUT, Reason.RATE_LIMITED)
_TRANSIENT_STATUSES = (429, 502, 503, 504)


class RetryFailed(Extension):
    """Requeues the URLs that failed transiently. The search reads every row, so it needs nothing else to be pending."""

    count = 0

    async def on_start(self) -> None:
        self.count = await self.crawl.call_store(self._requeue)

    def _requeue(self) -> int:
        store = self.crawl.store
        urls = dict.fromkeys(unread_starts(store, self.crawl.plan.starts), 0.0)
        if not store.backlog(1):
            urls |= {record.url: 0.0 for record in store.scan() if _failed_transiently(record)}
        store.reopen(urls)
        return len(urls)


def unread_starts(store: Store, starts: list[str]) -> dict[str, str]:
    """If every start has failed: they and their redirects, each with its fault. Otherwise nothing."""
    unread: dict[str, str] = {}
    for first in range(0, len(starts), _STARTS_AT_ONCE):
        urls = starts[first : first + _STARTS_AT_ONCE]
        for _ in range(MAX_REDIRECTS + 2):
            records, onward = store.records(urls), []
            for url in urls:
                record = records.get(url)
                result = record.current if record else None
                if record and record.refusal:
                    unread[url] = record.refusal.message
                elif result is None or result.succeeded or result.is_page:
                    return {}
                elif (location := (result.location or url).partition("#")[0]) != url and location not in unread:
                    unread[url] = ""
                    onward.append(location)
                else:
                    unread[url] = "redirect loop" if result.location else result.message or f"status {result.status}"
            urls = onward
    return unread


def _failed_transiently(record: Record) -> bool:
    if record.refusal:
        return record.refusal.cause is Cause.ROBOTS_OUTAGE
    result = record.current if record.needs else None
    return result is not None and (result.reason in _TRANSIENT_REASONS or result.status in _TRANSIENT_STATUSES)
