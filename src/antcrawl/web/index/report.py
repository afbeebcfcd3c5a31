"""The report behind every list and count of the interface."""

from antcrawl.config.settings import Settings
from antcrawl.model.plan import Plan
from antcrawl.report.findings import build_report
from antcrawl.report.model import Report
from antcrawl.store.protocol import Store


def report_of(store: Store, plan: Plan) -> Report:
    return build_report(store, Settings.of({"ignore_warning": plan.settings.get("ignore_warning")}), may_spill=True)
