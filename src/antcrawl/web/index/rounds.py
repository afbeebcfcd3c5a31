"""Marks findings as new or fixed. A store holds only one run, so the findings of the last two are kept beside it."""

import dataclasses
import time
from pathlib import Path

import msgspec

from antcrawl.report.baseline import Baseline
from antcrawl.report.model import Report
from antcrawl.store.protocol import Store


class _Round(msgspec.Struct):
    stamp: str
    at: float
    findings: Baseline


def compare_with_previous(report: Report, store: Store, stamp: str, finished: bool, path: Path) -> float | None:
    """Mark the findings, and return the time of the run that they were compared with."""
    try:
        rounds = msgspec.json.decode(path.read_bytes(), type=list[_Round])
    except (OSError, msgspec.DecodeError):
        rounds = []
    previous = [one for one in rounds if one.stamp != stamp][-1:]
    if finished and not report.error and not any(one.stamp == stamp for one in rounds):
        findings = [dataclasses.replace(link, sources=[]) for link in report.links if link.is_finding]
        draft = path.with_suffix(".draft")
        draft.write_bytes(msgspec.json.encode([*previous, _Round(stamp, time.time(), Baseline(findings, report.root))]))
        draft.replace(path)
    if not previous:
        return None
    previous[0].findings.mark(report, store)
    return previous[0].at
