"""Writing out the pages of a store."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from antcrawl.app.stored_crawl import StoredCrawl
from antcrawl.export.tables import Fields, all_fields, csv_lines, json_lines
from antcrawl.model.errors import UsageError
from antcrawl.store.protocol import Store, load_plan

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def table_lines(store: Store, form: str, chosen: Fields, changed_since: datetime | None = None) -> Iterator[str]:
    """`form` is "jsonl" or "csv"."""
    from antcrawl.store.link_graph import LinkScores  # brings in NumPy

    fields = all_fields(LinkScores(store).of, chosen)
    return (csv_lines if form == "csv" else json_lines)(StoredCrawl(store).pages(changed_since), fields)


def require_bodies(store: Store, purpose: str) -> None:
    plan = load_plan(store)
    if plan and (plan.mode == "check" or plan.settings.get("no_bodies")):
        maker = "check" if plan.mode == "check" else "crawl --no-bodies"
        raise UsageError(f"{purpose} needs the pages' bodies, and {store.label} has none: it was made by {maker}")


def read_moment(text: str) -> datetime:
    """An ISO 8601 date or time, local unless it names a zone; a span back from now, such as 12h; or Unix time."""
    text = text.strip()
    try:
        if span := re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhdw])", text):
            return datetime.now(UTC) - timedelta(**{_UNITS[span[2]]: float(span[1])})
        if re.fullmatch(r"\d{9,}(\.\d+)?", text):
            return datetime.fromtimestamp(float(text), UTC)
        return datetime.fromisoformat(text).astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        examples = "2026-03-01, 2026-03-01T14:30Z or 12h"
        raise UsageError(f"--changed-since: expected a time such as {examples}, not {text!r}") from None
