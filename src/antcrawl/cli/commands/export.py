"""antcrawl export"""

from __future__ import annotations

import argparse
import os
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from antcrawl.cli.output import Output, add_store_argument, note
from antcrawl.model.errors import UsageError
from antcrawl.model.text import plural
from antcrawl.model.urls import origin_of, typed_url

if TYPE_CHECKING:
    from antcrawl.export.sitemap import Sitemaps

_FORMATS = ("jsonl", "csv", "markdown", "warc", "sitemap")
_FORMAT_OF_ENDING = {".csv": "csv", ".warc": "warc", ".xml": "sitemap", "/": "markdown"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_store_argument(parser)
    add = parser.add_argument
    add("-f", "--format", choices=_FORMATS, help="default: as the output's name suggests, else jsonl")
    add("-o", "--output", metavar="FILE", help="write here; for markdown, a folder")
    add("--with", dest="content", action="append", metavar="FIELDS", help="add some of text,markdown,html,headers")
    add("--select", action="append", metavar="NAME=CSS", help="add the matches' texts; CSS@ATTR takes an attribute")
    add("--changed-since", metavar="TIME", help="only what is new or changed since a date, a time, or a span like 12h")
    add("--published-at", metavar="URL", help="the folder that will serve a split sitemap (default: the site's root)")


def run(arguments: argparse.Namespace, options: dict[str, object]) -> int:
    from antcrawl.app.exporting import read_moment, require_bodies, table_lines
    from antcrawl.app.stored_crawl import StoredCrawl
    from antcrawl.export.tables import chosen_fields
    from antcrawl.store.connect import connect_store

    path = None if arguments.output == "-" else arguments.output
    form = arguments.format or _format_for(path or "")
    chosen = chosen_fields(arguments.content or (), arguments.select or ())
    since = read_moment(arguments.changed_since) if arguments.changed_since is not None else None
    if chosen and form not in ("jsonl", "csv"):
        raise UsageError(f"--with and --select add fields to jsonl and csv, not to {form}")
    if path is None and (form == "markdown" or (form == "warc" and sys.stdout.isatty())):
        raise UsageError(f"--format {form} needs -o {'FOLDER' if form == 'markdown' else 'FILE'}")
    with closing(connect_store(arguments.store)) as store:
        if form in ("markdown", "warc"):
            require_bodies(store, f"--format {form}")
        elif chosen.keys() - {"headers"}:
            require_bodies(store, "--select" if arguments.select else "--with")
        crawl = StoredCrawl(store)
        if form == "markdown":
            from antcrawl.export.markdown import write_markdown

            written = write_markdown(crawl.pages(), Path(path or ""), since)
            if not arguments.quiet:
                note(f"wrote {plural(written, 'file')} in {path}")
        elif form == "warc":
            from antcrawl.export.warc import warc_pieces

            Output(path).write(warc_pieces(crawl.pages(since), compressed=not (path or "").lower().endswith(".warc")))
        elif form == "sitemap":
            from antcrawl.export.sitemap import Sitemaps

            _write_sitemaps(Sitemaps(crawl.pages(since)), path, arguments.published_at)
        else:
            _write_text(Output(path), table_lines(store, form, chosen, since))
    return 0


def _format_for(path: str) -> str:
    name = path.lower().removesuffix(".gz")
    default = "markdown" if os.path.isdir(path) else "jsonl"
    return next((form for ending, form in _FORMAT_OF_ENDING.items() if name.endswith(ending)), default)


def _write_text(output: Output, pieces: Iterable[str]) -> None:
    output.write(_gzipped(pieces) if (output.path or "").lower().endswith(".gz") else pieces)


def _gzipped(pieces: Iterable[str]) -> Iterator[bytes]:
    packer = zlib.compressobj(wbits=zlib.MAX_WBITS | 16)
    yield from (packer.compress(piece.encode("utf-8", "backslashreplace")) for piece in pieces)
    yield packer.flush()


def _write_sitemaps(sitemaps: Sitemaps, path: str | None, published_at: str | None) -> None:
    """When one file cannot hold them all, `path` becomes the index of numbered files beside it."""
    from urllib.parse import quote

    from antcrawl.export.sitemap import sitemap_index

    if path and (os.path.isdir(path) or path.endswith("/")):
        path = os.path.join(path, "sitemap.xml")
    base = typed_url(published_at).rstrip("/") if published_at else None
    output = Output(path)
    first = list(sitemaps.next_file())
    if not sitemaps.more:
        _write_text(output, first)
        return
    if path is None or (os.path.exists(path) and not os.path.isfile(path)):
        raise UsageError("these pages need several sitemap files and an index; name the index with -o FILE")
    stem = os.path.splitext(path.removesuffix(".gz"))[0]
    suffix = path.removeprefix(stem)
    parts = [f"{stem}-1{suffix}"]
    _write_text(Output(parts[0]), first)
    while sitemaps.more:
        parts.append(f"{stem}-{len(parts) + 1}{suffix}")
        _write_text(Output(parts[-1]), sitemaps.next_file())
    base = base or origin_of(sitemaps.first_url or "")
    _write_text(output, sitemap_index(f"{base}/{quote(os.path.basename(part))}" for part in parts))
