"""The report for programs to read: one object, a link to a line."""

from collections.abc import Iterator

from antcrawl.model.json_text import to_json
from antcrawl.report.data import ReportData


def render_json(report: ReportData) -> Iterator[str]:
    yield to_json(report.head())[:-1] + ',"links":['
    for number, link in enumerate(report.links):
        yield (",\n" if number else "\n") + to_json(link.to_dict())
    yield "\n]}\n"
