"""The report behind every list and count of the interface."""

import dataclasses
import json
import sqlite3
from itertools import groupby, islice
from pathlib import Path

import msgspec

from antcrawl.config.ignored_links import IgnoredLinks
from antcrawl.config.settings import Settings
from antcrawl.model.errors import AntcrawlError
from antcrawl.report.data import Link
from antcrawl.report.findings import build_report
from antcrawl.report.model import Report
from antcrawl.report.rules.ignored import skip_ignored
from antcrawl.report.sources import Sources
from antcrawl.store.protocol import Store
from antcrawl.web.config_file import report_options
from antcrawl.web.index.rounds import PAGES_KEPT


class Reporter:
    """Makes the report as `antcrawl report` does in the working folder, but it lists the ignored links too."""

    def __init__(self) -> None:
        options, self._notes = {}, []
        try:
            options = report_options(Path())
        except AntcrawlError as error:
            self._notes.append(f"no link is ignored until the config file is mended: {error}")
        self._ignored = IgnoredLinks(Settings.of(options).ignore_link)
        self.settings = Settings.of(options | {"ignore_link": None})

    def build(self, store: Store, sources: Sources | None = None) -> Report:
        """No link is ignored yet."""
        return build_report(store, self.settings, may_spill=True, sources=sources)

    def ignore_links(self, report: Report) -> None:
        skip_ignored(report, self._ignored, keep_listed=True)
        report.notes += self._notes


def save_report(db: sqlite3.Connection, report: Report) -> None:
    """With no more places than a comparison of runs needs."""
    short = dataclasses.replace(report, links=list(map(_with_few_places, report.links)))
    db.execute("DELETE FROM report")
    db.execute("INSERT INTO report VALUES (?)", [json.dumps(msgspec.to_builtins(short))])


def load_report(db: sqlite3.Connection) -> Report:
    return msgspec.convert(json.loads(db.execute("SELECT value FROM report").fetchone()[0]), Report)


def _with_few_places(link: Link) -> Link:
    firsts = (next(places) for _, places in groupby(link.sources, lambda source: source.page))
    return dataclasses.replace(link, sources=list(islice(firsts, PAGES_KEPT)))
