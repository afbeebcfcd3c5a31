"""antcrawl report"""

import argparse
from collections.abc import Mapping
from typing import Any

from antcrawl.cli.output import note
from antcrawl.output.formats import REPORTS, Format
from antcrawl.output.reports.writing import ReportOutputs, formats_by_path


def report_outputs(
    arguments: argparse.Namespace, options: dict[str, Any], offered: Mapping[str, Format] = REPORTS
) -> ReportOutputs:
    precedence = arguments.ranks.get("format", 0) - arguments.ranks.get("output", 0)
    formats = formats_by_path(arguments.output or ["-"], arguments.format, precedence, offered)
    return ReportOutputs(formats, arguments.format, options)


def run(arguments: argparse.Namespace, options: dict[str, Any]) -> int:
    from antcrawl.api.reporting import stored_report  # `check` loads this module before it forks.

    outputs = report_outputs(arguments, options | {"store": arguments.store})
    report = stored_report(arguments.store, options, may_spill=True, on_report=outputs.compare)
    return outputs.finish(report, note, arguments.quiet, arguments.verbose)
