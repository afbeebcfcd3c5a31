"""Where on a page its links are. A store that holds the page itself does not hold that twice."""

from collections.abc import Collection

from antcrawl.config.settings import Settings
from antcrawl.extract.media import format_of
from antcrawl.extract.reader import Reader
from antcrawl.model.body import decompress
from antcrawl.model.plan import Plan
from antcrawl.model.request import Request
from antcrawl.model.result import Result
from antcrawl.model.rows import Record
from antcrawl.model.task import FetchResult
from antcrawl.store.protocol import Store


def records_with_places(store: Store, plan: Plan, urls: Collection[str]) -> dict[str, Record]:
    """Records with `links` and `places`, read again from the kept body where need be."""
    records = store.records(urls, ["links", "places"])
    reader = None
    for record in records.values():
        result = record.result
        if record.links and record.places is None and result and result.digest:
            reader = reader or Reader(plan, Settings.of(plan.settings))
            fetched = FetchResult(Result(charset=result.charset))
            data = b"".join(decompress(store.body(result.digest), store.body))
            refresh = next((value for name, value in result.headers if name.lower() == "refresh"), None)
            reader.read(
                Request(record.url, needs=record.needs), fetched, format_of(result.content_type), data, refresh=refresh
            )
            record.links, record.places = fetched.links, fetched.places
    return records
