"""The report for code scanning, in SARIF 2.1.0: a result for each fault at each place."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from antcrawl.model.body import digest_of
from antcrawl.model.json_text import to_json
from antcrawl.model.result import Verdict
from antcrawl.model.text import printable
from antcrawl.model.version import __version__
from antcrawl.report.data import Link, ReportData, Source
from antcrawl.report.formats.wording import in_part, one_line, shortfall, sources_or_none

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_RULES = {
    "http-status": "The server answers with an error",
    "missing-fragment": "The page has no element with the link's #fragment",
    "missing-file": "The linked file does not exist",
    "invalid-url": "The link is not a valid URL",
    "dns": "The host's name does not resolve",
    "connection": "The host cannot be reached",
    "tls": "The secure connection fails",
    "timeout": "The server does not answer in time",
    "protocol": "The server's answer is not valid HTTP",
    "redirect-loop": "The redirects never end",
    "too-large": "The answer is too large to check",
    "unreadable": "The file's links cannot be read",
    "rate-limited": "The server asks for fewer requests",
    "blocked": "The server turns robots away",
    "script-fragment": "The #fragment is a route that a script handles",
}
_NOT_IN_A_URI = re.compile(r"%(?![0-9A-Fa-f]{2})|[^\w%!$&'()*+,;=:@/?.~-]", re.ASCII)


def render_sarif(report: ReportData) -> Iterator[str]:
    rules = sorted({rule for link in report.links for rule, _, _ in _faults(report, link)})
    driver = {"name": "antcrawl", "version": __version__, "rules": [_rule(rule) for rule in rules]}
    invocation: dict[str, Any] = {"executionSuccessful": not report.error, "exitCode": report.exit_code}
    if problem := shortfall(report):
        level = "error" if report.error else "warning"
        invocation["toolExecutionNotifications"] = [{"level": level, "message": _message(problem)}]
    # Fixed links are left out: a consumer that ignores `baselineState` would raise an alert for each.
    properties = {"summary": report.head()["summary"], "fixed": [link.url for link in report.fixed]}
    run = {"tool": {"driver": driver}, "invocations": [invocation], "columnKind": "unicodeCodePoints"}
    log = {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run | {"properties": properties}]}
    yield to_json(log).removesuffix("}]}") + ',"results":['
    for number, result in enumerate(result for link in report.links for result in _results(report, link)):
        yield (",\n" if number else "\n") + to_json(result)
    yield "\n]}]}\n"


def _faults(report: ReportData, link: Link) -> Iterator[tuple[str, str, str]]:
    """Rule, level and message."""
    known = link.baseline == "known"
    if link.verdict in (Verdict.BROKEN, Verdict.UNVERIFIED):
        fails = link.verdict is Verdict.BROKEN or report.strict
        yield str(link.reason), "note" if known else "error" if fails else "warning", one_line(link)
    for warning in link.warnings:
        level = "note" if known else "error" if report.fail_on_warnings else "warning"
        yield warning.code, level, f"{link.url}: {warning.message}"


def _rule(name: str) -> dict[str, Any]:
    return {"id": name, "shortDescription": {"text": _RULES.get(name, f"Link warning: {name.replace('-', ' ')}")}}


def _results(report: ReportData, link: Link) -> Iterator[dict[str, Any]]:
    for rule, level, text in _faults(report, link):
        common: dict[str, Any] = {"ruleId": rule, "level": level}
        common["properties"] = {"url": link.url, "verdict": link.verdict}
        if link.baseline:
            common["baselineState"] = "new" if link.baseline == "new" else "unchanged"
        seen: Counter[str] = Counter()
        for source in sources_or_none(link):
            page = source.page if source else link.url
            seen[page] += 1
            # Without the line or the root, so that moving the link or the checkout keeps its alert.
            identity = to_json([rule, link.url.removeprefix(report.root), page.removeprefix(report.root), seen[page]])
            yield common | {
                "message": _message(text + in_part(source)),
                "locations": [{"physicalLocation": _location(source, link)}],
                "partialFingerprints": {"antcrawl/v1": digest_of(identity.encode())},
            }


def _location(source: Source | None, link: Link) -> dict[str, Any]:
    if source and source.is_file:
        uri = Path(source.page).as_uri() if os.path.isabs(source.page) else quote(source.page.replace(os.sep, "/"))
    else:
        uri = _strict_uri(source.page if source else link.url)
    location: dict[str, Any] = {"artifactLocation": {"uri": uri}}
    if source and source.line:
        location["region"] = {"startLine": source.line, "startColumn": source.column or 1}
    return location


def _strict_uri(url: str) -> str:
    """Browsers leave characters in a URL that RFC 3986, and so SARIF, forbids."""
    *origin, target = url.split("/", 3)
    return "/".join([*origin, _NOT_IN_A_URI.sub(lambda match: quote(match[0], safe=""), target)])


def _message(text: str) -> dict[str, str]:
    """In SARIF's plain text, braces are placeholders and square brackets are links."""
    return {"text": re.sub(r"[\\\[\]]", r"\\\g<0>", printable(text)).replace("{", "{{").replace("}", "}}")}
