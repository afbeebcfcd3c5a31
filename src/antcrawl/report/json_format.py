"""The report for programs to read: one object, a link to a line."""

import re
from collections.abc import Iterator

import msgspec

from antcrawl.report.model import Report

_ACTS_ON_TERMINALS = re.compile(r"[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]|#(?=#(?:vso)?\[)")  # see `plain`


def to_json(value: object) -> str:
    return _ACTS_ON_TERMINALS.sub(lambda match: f"\\u{ord(match[0]):04x}", msgspec.json.encode(value).decode())


def render_json(report: Report) -> Iterator[str]:
    yield to_json(report.head())[:-1] + ',"links":['
    for number, link in enumerate(report.links):
        yield (",\n" if number else "\n") + to_json(link.to_dict())
    yield "\n]}\n"
