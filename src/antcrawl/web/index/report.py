"""The report behind every list and count of the interface."""

from pathlib import Path

from antcrawl.config.settings import Settings
from antcrawl.model.errors import AntcrawlError
from antcrawl.report.findings import build_report
from antcrawl.report.model import Report
from antcrawl.store.protocol import Store
from antcrawl.web.config_file import report_options


def report_of(store: Store) -> Report:
    """As `antcrawl report` makes it in the working folder, but it lists the ignored links too."""
    options, notes = {}, []
    try:
        options = report_options(Path())
    except AntcrawlError as error:
        notes.append(f"no link is ignored until the config file is mended: {error}")
    report = build_report(store, Settings.of(options), may_spill=True)
    report.links += report.ignored
    report.notes += notes
    return report
