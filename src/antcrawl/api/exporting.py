"""Writing out the pages of a store, or a spider's records."""

import itertools
import os
import sys
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import TypedDict, Unpack

from antcrawl.api.stores import StoredCrawl
from antcrawl.app.spiders.rounds import Round
from antcrawl.app.status import refuse_stopped_restart
from antcrawl.config.options import nearest_hint
from antcrawl.index.index import Index
from antcrawl.model.label_counts import LabelCounts
from antcrawl.output.exports.downloads import write_downloads
from antcrawl.output.exports.export import Export
from antcrawl.output.files import Output
from antcrawl.output.formats import EXPORTS, Format, exports_taking, format_named, format_of_file
from antcrawl.store.connect import connect_store
from antcrawl.store.protocol import Store
from antcrawl.support.errors import StoreError, UsageError
from antcrawl.support.text import listed, plural

_WITH_ITEMS = {"items", "files", "changed_since", "published_at", "allow_mass_change"}


class ExportOptions(TypedDict, total=False):
    """The keywords of `export`. None means "not given"."""

    items: bool | None
    links: bool | None
    files: str | os.PathLike[str] | None
    with_: str | Iterable[str] | None
    select: str | Iterable[str] | Mapping[str, str] | None
    content: str | Iterable[str] | None
    drop: str | Iterable[str] | None
    changed_since: date | timedelta | float | str | None
    with_noindex: bool | None
    with_copies: bool | None
    chunk_size: int | None
    prune: bool | None
    allow_mass_change: bool | None
    published_at: str | None


@dataclass(frozen=True, slots=True)
class ExportSummary:
    format: str
    complete: bool  # It is false if a file that was due could not be written, or records may be missing.
    left_out: dict[str, int] = field(default_factory=dict)  # This counts URLs by the reason.
    notes: list[str] = field(default_factory=list)
    error: str | None = None  # This says why nothing was written.
    labels: list[LabelCounts] = field(default_factory=list)  # These say how a spider's requests ended.

    @property
    def exit_code(self) -> int:
        return 0 if self.complete else 3


def export(
    store: str | os.PathLike[str],
    output: str | os.PathLike[str],
    format: str | None = None,
    **options: Unpack[ExportOptions],
) -> ExportSummary:
    """Write the pages of a store to a file or a folder, or to standard output for "-". The crawl may still be running.

    Without `format`, the output's name decides. The options are those of `antcrawl export`, and `with_` is `--with`.
    """
    known = list(ExportOptions.__annotations__)
    for name in options.keys() - known:
        raise UsageError(f"unknown option {name!r}{nearest_hint(name, known)}")
    given = {
        name.rstrip("_"): value
        for name, value in options.items()
        if value is not False and value not in (None, [], (), {})
    }
    path = None if output == "-" else os.fspath(output)
    chosen = format_named("export", format) if format else _format_for(path or "")
    _refuse_unsuited(chosen, path, given)
    with closing(connect_store(store)) as opened:
        if next(opened.scan(), None) is None:  # The export would replace an earlier one with nothing.
            raise StoreError(f"{opened.label} holds no crawl yet")
        crawl = StoredCrawl(opened)
        given["format"] = format
        job = Export(
            chosen,
            path,
            given,
            Index(opened),
            opened,
            crawl.pages,
            crawl.get,
            lambda: crawl.status().state == "finished",
        )
        if chosen.needs == "bodies":
            job.require_bodies(f"--format {chosen.name}")
        if "items" in given or "files" in given:
            with closing(Round(opened)) as present:
                return _write_scraped(job, opened, present)
        chosen.write(job)
    return ExportSummary(chosen.name, job.is_complete, dict(job.omissions.counts), [*job.notes, *job.omissions.notes()])


def _format_for(path: str) -> Format:
    name, default = path.lower().removesuffix(".gz"), next(iter(EXPORTS.values()))
    ending = os.path.splitext(name)[1]
    chosen = format_of_file(EXPORTS, name) if ending else default
    if path.endswith("/") or (os.path.isdir(path) and chosen in (None, default)):
        return EXPORTS["markdown"]
    if chosen is None:
        Output(path)  # If the name is a store's, that error matters more.
        raise UsageError(f"cannot tell a format from the ending {ending}; choose one with --format")
    return chosen


def _refuse_unsuited(chosen: Format, path: str | None, given: Mapping[str, object]) -> None:
    if "items" in given and given.keys() - _WITH_ITEMS:
        raise UsageError("--items writes records as they are; it takes only -f, -o, --changed-since and --files")
    if "files" in given and "items" not in given and (path or given.keys() - {"files", "allow_mass_change"}):
        raise UsageError("--files goes alone, or with --items")
    if chosen.needs == "items" and "items" not in given:
        raise UsageError(f"{chosen.name} is for a spider's records; add --items, or choose another --format")
    for name in given:
        if (takers := exports_taking(name)) and chosen.name not in takers:
            raise UsageError(f"--{name.replace('_', '-')} is for --format {listed(takers)}, not {chosen.name}")
    if path is None and (chosen.writes == "folder" or (chosen.writes == "binary" and sys.stdout.isatty())):
        raise UsageError(f"--format {chosen.name} needs -o {'FOLDER' if chosen.writes == 'folder' else 'FILE'}")


def _write_scraped(job: Export, store: Store, present: Round) -> ExportSummary:
    if not present.has_earlier:
        refuse_stopped_restart(store)
    if "items" in job.options:
        records = present.changes(job.since.timestamp()) if job.since else present.records()
        first = list(itertools.islice(records, 1))
        if not (first or job.since or present.is_allowed):
            error = f"wrote nothing, since there are no records and {'; '.join(present.shortfalls)}"
            labels = present.tally.labels
            return ExportSummary(job.format.name, False, notes=list(map(str, labels)), error=error, labels=labels)
        job.items = itertools.chain(first, records)
        job.format.write(job)
    else:
        present.judge()
    if folder := job.options.get("files"):
        job.notes.append(f"{plural(write_downloads(store, present.downloads(), folder), 'file')} in {folder}")
    job.notes += [*map(str, present.tally.labels), *present.notes()]
    if present.shortfalls:
        job.notes.append(f"records may be missing: {'; '.join(present.shortfalls)}")
    is_complete = job.is_complete and present.is_allowed
    return ExportSummary(job.format.name, is_complete, notes=job.notes, labels=present.tally.labels)
