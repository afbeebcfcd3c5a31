"""The report for code scanning, in SARIF 2.1.0: a result for each fault at each place."""

import os
import re
import struct
from bisect import bisect_right
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from antcrawl.index.addresses import is_on_disk, path_of
from antcrawl.model.body import digest_of
from antcrawl.model.finding import Finding, Severity, Source
from antcrawl.model.report import Entry, Link, ReportData
from antcrawl.model.urls import mask_link_passwords
from antcrawl.model.version import __version__
from antcrawl.output.reports.wording import authored, explanation, in_part, name_at, shortfall, suggestion
from antcrawl.ruleset.registry import describe
from antcrawl.sources.git.commands import repository_root
from antcrawl.support.batches import batches, grouped
from antcrawl.support.json_text import json_rows, to_json
from antcrawl.support.saved_text import decode_saved_text
from antcrawl.support.text import printable

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = ("error", "warning", "note")
MAX_RESULTS = 25_000  # GitHub refuses a file with more.
_NOT_IN_A_URI = re.compile(r"%(?![0-9A-Fa-f]{2})|[^\w%!$&'()*+,;=:@/?.~-]", re.ASCII)
_LONGEST_LINK = 2_000  # A link's URL ends within so many characters of its start.
_WINDOW = 100  # A line's hash reads so many UTF-16 code units from its start, without spaces and tabs.
_BASE = 37
_END_OF_FILE = "\uffff"


class _Alert(NamedTuple):
    link: Entry
    rule: str
    level: str
    message: str
    place_count: int
    places: Sequence[Source] = ()  # Only these are listed.


class _Location(NamedTuple):
    """A place as code scanning wants it: a path from the repository's top, a whole region, and its line's hash."""

    uri: str
    region: dict[str, int]
    line_hash: str | None


def render_sarif(report: ReportData) -> Iterator[str]:
    faults, place_count = _within_limit(fault for link in report.entries for fault in _faults(report, link))
    rules = sorted({fault.rule for fault in faults})
    driver = {"name": "antcrawl", "version": __version__, "rules": [_rule(rule) for rule in rules]}
    invocation: dict[str, Any] = {"executionSuccessful": not report.error, "exitCode": report.exit_code}
    if problem := shortfall(report):
        level = "error" if report.error else "warning"
        invocation["toolExecutionNotifications"] = [{"level": level, "message": _message(problem)}]
    if left_out := place_count - sum(len(one.places) for one in faults):
        text = f"{left_out:,} results are left out, since GitHub takes at most {MAX_RESULTS:,}."
        invocation.setdefault("toolExecutionNotifications", []).append({"level": "warning", "message": _message(text)})
    # Fixed links are left out: a consumer that ignores `baselineState` would raise an alert for each.
    properties = {"summary": report.head()["summary"], "fixed": [link.url for link in report.fixed_entries]}
    run = {"tool": {"driver": driver}, "invocations": [invocation], "columnKind": "unicodeCodePoints"}
    log = {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run | {"properties": properties}]}
    yield to_json(log).removesuffix("}]}") + ',"results":['
    located = _locations(source for fault in faults for source in fault.places if source.is_file)
    yield from json_rows(result for fault in faults for result in _results(report, fault, located))
    yield "\n]}]}\n"


def _faults(report: ReportData, link: Entry) -> Iterator[_Alert]:
    def fault(rule: str, severity: Severity, message: str) -> _Alert:
        level = "note" if link.baseline == "known" else "error" if report.fails_on(severity) else "warning"
        return _Alert(link, rule, level, message, total)

    total = sum(1 for _ in _places(link)) if link.severity else 0
    if isinstance(link, Finding):
        yield fault(link.rule, link.severity, link.message)
        return
    if link.severity and link.severity is not Severity.WARNING:
        yield fault(str(link.reason), link.severity, "; ".join(explanation(link)) or link.verdict)
    yield from (fault(warning.code, Severity.WARNING, warning.message) for warning in link.warnings)


def _rule(code: str) -> dict[str, Any]:
    rule = describe(code)
    return {
        "id": code,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.explanation.partition("\n")[0]},
        "help": {"text": rule.explanation, "markdown": rule.explanation},
    }


def _places(link: Entry) -> Iterator[Source]:
    """Give a link's places. A start has none and stands for itself, and the pages of one template share one."""
    if not link.sources:
        yield Source(path_of(link.url) if is_on_disk(link) else link.url, None, None, "", "", "")
    for sources in authored(link):
        yield from {(one.page, one.line, one.column, one.part, one.raw): one for one in sources}.values()


def _within_limit(found: Iterable[_Alert]) -> tuple[list[_Alert], int]:
    """Cut the results to GitHub's limit, and count how many there were.

    The gravest faults stay. Each keeps its first places, so that no footer link crowds others out.
    """
    faults: list[_Alert] = []
    place_count = 0
    for some in batches(found, MAX_RESULTS // 10 + 1):
        faults += some
        place_count += sum(fault.place_count for fault in some)
        if len(faults) > MAX_RESULTS:
            faults = sorted(faults, key=lambda fault: _LEVELS.index(fault.level))[:MAX_RESULTS]
    counts = [fault.place_count for fault in faults]
    most = bisect_right(range(1, MAX_RESULTS + 1), MAX_RESULTS, key=lambda cap: sum(min(n, cap) for n in counts))
    return [fault._replace(places=list(islice(_places(fault.link), most))) for fault in faults], place_count


def _results(report: ReportData, fault: _Alert, located: dict[Source, _Location]) -> Iterator[dict[str, Any]]:
    link = fault.link
    common: dict[str, Any] = {"ruleId": fault.rule, "level": fault.level}
    common["properties"] = {"url": link.url} | ({"verdict": link.verdict} if isinstance(link, Link) else {})
    if link.baseline:
        common["baselineState"] = "new" if link.baseline == "new" else "unchanged"
    seen: Counter[str] = Counter()
    for source in fault.places:
        seen[source.page] += 1
        # The identity has no line and no root, so that moving the link or the checkout keeps its alert.
        names = (name.removeprefix(report.root) for name in (link.url, source.page))
        arguments = link.arguments if isinstance(link, Finding) else ()
        identity = digest_of(to_json([fault.rule, *names, seen[source.page], *arguments]).encode())
        location = located[source] if source.is_file else _Location(_uri_of(source.page), _region(source, []), None)
        physical = {"artifactLocation": {"uri": location.uri}, "region": location.region}
        line_hash = location.line_hash or f"{identity[:16]}:1"
        own = {
            "message": _message(f"{name_at(link, source)}: {fault.message}{in_part(source)}{suggestion(source)}"),
            "locations": [{"physicalLocation": physical}],
            "partialFingerprints": {"primaryLocationLineHash": line_hash, "antcrawl/v1": identity},
        }
        yield common | _fixes(source, location) | own


def _fixes(source: Source, location: _Location) -> dict[str, Any]:
    """Give a place's edit. A page on the web has no file to change, so its suggestion is only in the message."""
    if not (source.fix and (edit := source.fix.edit)):
        return {}
    if mask_link_passwords(edit.text) != edit.text:  # Applying it would write the mask into the file.
        return {}
    region = _region_of(edit.line, edit.column, edit.end_line, edit.end_column)
    replacement = {"deletedRegion": region, "insertedContent": {"text": edit.text}}
    change = {"artifactLocation": {"uri": location.uri}, "replacements": [replacement]}
    fix = {"description": _message(suggestion(source, "")), "artifactChanges": [change]}
    return {"fixes": [fix | {"properties": {"safe": source.fix.safe, "why": source.fix.why}}]}


def _message(text: str) -> dict[str, str]:
    """Escape text for SARIF, in which braces are placeholders and square brackets are links."""
    return {"text": re.sub(r"[\\\[\]]", r"\\\g<0>", printable(text)).replace("{", "{{").replace("}", "}}")}


def _locations(sources: Iterable[Source]) -> dict[Source, _Location]:
    """Locate places in files, reading each file once."""
    found = {}
    for page, in_page in grouped(sources, lambda source: source.page).items():
        data = _read(page)
        lines = decode_saved_text(data).split("\n")
        hashes = line_hashes(data, {source.line or 1 for source in in_page}) if data else {}
        uri = _uri_of(page)
        for source in in_page:
            found[source] = _Location(uri, _region(source, lines), hashes.get(source.line or 1))
    return found


def _uri_of(page: str) -> str:
    if "://" in page:  # Browsers leave characters in a URL that RFC 3986, and so SARIF, forbids.
        *origin, target = page.split("/", 3)
        return "/".join([*origin, _NOT_IN_A_URI.sub(lambda match: quote(match[0], safe=""), target)])
    folder = os.path.realpath(os.path.dirname(page))
    path = Path(folder, os.path.basename(page))
    root = repository_root(str(Path.cwd()))  # It holds a submodule's files too.
    if not (Path(root, ".git").exists() and path.is_relative_to(root)):
        root = repository_root(folder)
    return quote(path.relative_to(root).as_posix())


def _region(source: Source, lines: list[str]) -> dict[str, int]:
    """Give the region from the link's start to the end of its URL, if the line shows that."""
    line, column = source.line or 1, source.column or 1
    text = lines[line - 1] if line <= len(lines) else ""
    at = text.find(source.raw, column - 1, column + _LONGEST_LINK) if source.raw else -1
    end_line, end_column = source.end or (line, at + len(source.raw) + 1 if at >= 0 else column + 1)
    return _region_of(line, column, end_line, end_column)


def _region_of(line: int, column: int, end_line: int, end_column: int) -> dict[str, int]:
    return {"startLine": line, "startColumn": column, "endLine": end_line, "endColumn": end_column}


def _read(page: str) -> bytes:
    try:
        return Path(page).read_bytes() if os.path.isfile(page) else b""
    except OSError:
        return b""


def line_hashes(data: bytes, numbers: Container[int]) -> dict[int, str]:
    """Fingerprint the lines with these numbers, counted from 1, for code scanning to follow from commit to commit.

    Each must equal the one that GitHub's upload action works out, or that warns of each result.
    """
    text = re.sub(r"\r\n?", "\n", data.decode("utf-8", "replace")).replace(" ", "").replace("\t", "")
    padded = text + _END_OF_FILE + "\0" * _WINDOW
    seen: Counter[bytes] = Counter()
    hashes, start = {}, 0
    for number, line in enumerate(text.split("\n"), 1):
        window = padded[start : start + _WINDOW].encode("utf-16-le")[: 2 * _WINDOW]
        seen[window] += 1
        if number in numbers:
            hashes[number] = f"{_hash(window):x}:{seen[window]}"
        start += len(line) + 1
    return hashes


def _hash(window: bytes) -> int:
    value = 0
    for unit in struct.unpack(f"<{_WINDOW}H", window):
        value = value * _BASE + unit
    return value % 2**64
