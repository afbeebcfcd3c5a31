"""Writes an index's links, and for those that the report lists, the places, pages and folders that hold them."""

import itertools
import json
import sqlite3
from array import array
from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from antcrawl.model.batches import batches
from antcrawl.model.plan import Plan
from antcrawl.model.urls import WEB_SCHEMES
from antcrawl.report.data import Link, Source
from antcrawl.report.formats.wording import by_reach, kind_of
from antcrawl.report.model import Report
from antcrawl.report.sources import page_name
from antcrawl.web.index import schema
from antcrawl.web.index.search import words_of

_MOST_TEXTS = 1_000  # different ones of one link, for the search
_ADD_LINK = f"INSERT INTO links VALUES ({', '.join('?' * 15)})"


class LinkRows:
    """Call `add_others` with the links that the report does not list, and `add_listed` once `ids` is complete."""

    def __init__(self, db: sqlite3.Connection, plan: Plan, report: Report, ids: Mapping[str, int]) -> None:
        self._db, self._plan, self._ids = db, plan, ids
        self._listed = sorted([*by_reach(report.links), *report.fixed], key=_kind)
        self.listed_urls = {link.url for link in report.links}
        self.first_other = len(self._listed)  # the id of the first link that is not listed
        self._next_ids = itertools.count(self.first_other)
        self.broken_by_page: Counter[int] = Counter()
        self.broken_by_folder: Counter[str] = Counter()
        self._folder_ids: dict[str, int] = {}

    def folder_id(self, folder: str) -> int:
        return self._folder_ids.setdefault(folder, len(self._folder_ids))

    def add_others(self, links: Iterable[Link]) -> dict[int, int]:
        """Return the links' ids, by the ids of their URLs."""
        numbered = [(next(self._next_ids), link) for link in links]
        self._db.executemany(_ADD_LINK, [self._row(link_id, link, 0, ()) for link_id, link in numbered])
        return {self._ids[link.url]: link_id for link_id, link in numbered}

    def add_listed(self) -> None:
        plan, db, urls = self._plan, self._db, list(self._ids)
        by_name = {page_name(plan, url): at for url, at in self._ids.items()} if plan.mounts else self._ids
        for link_id, link in enumerate(self._listed):
            pages: set[int] = set()
            texts: dict[str, None] = {}
            # A footer link has a place on every page, so the places pass through in batches.
            for some in batches(one for one in link.sources if one.page in by_name):
                rows = [(link_id, by_name[one.page], *_place(one)) for one in some]
                db.executemany("INSERT INTO sources VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
                pages.update(by_name[one.page] for one in some)
                if len(texts) < _MOST_TEXTS:
                    texts.update(dict.fromkeys(one.text for one in some))
            db.execute(_ADD_LINK, self._row(link_id, link, len(pages), texts))
            if _kind(link) <= schema.WARNING:
                folders = {folder for page in pages for folder in schema.folders_above(urls[page])}
                self._add_holders(link_id, pages, folders)
                if _kind(link) == schema.BROKEN:
                    self.broken_by_page.update(pages)
                    self.broken_by_folder.update(folders)

    def _add_holders(self, link_id: int, pages: Collection[int], folders: Iterable[str]) -> None:
        db = self._db
        db.executemany("INSERT INTO holds VALUES (?, ?)", ((page, link_id) for page in pages))
        db.execute("INSERT INTO holders VALUES (?, ?)", (link_id, array("i", pages).tobytes()))
        db.executemany("INSERT INTO folder_links VALUES (?, ?)", ((self.folder_id(one), link_id) for one in folders))

    def _row(self, link_id: int, link: Link, pages: int, texts: Iterable[str]) -> tuple[object, ...]:
        url, kind = link.url, _kind(link)
        host = url.split("/", 3)[2] if url.startswith(WEB_SCHEMES) else ""
        warnings = json.dumps([{"code": one.code, "message": one.message} for one in link.warnings])
        reason = link.warnings[0].code if kind == schema.WARNING else link.reason
        verdicts = (kind, link.verdict, reason, link.status, link.message, link.redirected_to, warnings)
        url_id = self._ids.get(url, self._ids.get(url.partition("#")[0]))
        words = words_of(url, link.message, link.redirected_to, *(one.message for one in link.warnings), *texts)
        return (link_id, url, url_id, host, *verdicts, link.broken_since, link.baseline, pages, words)


def _place(source: Source) -> tuple[object, ...]:
    fix = (source.fix.raw, source.fix.safe) if source.fix else (None, None)
    return (source.line, source.column, source.element, source.raw, source.text, source.part, *fix)


def _kind(link: Link) -> int:
    return schema.FIXED if link.baseline == "fixed" else schema.KINDS.index(kind_of(link))
