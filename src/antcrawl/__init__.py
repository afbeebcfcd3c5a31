"""A fast web crawler and site link checker that never loses work.

Everything public is named here. The modules behind these names load on first use, so that start-up stays quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from antcrawl.model.version import __version__ as __version__

if TYPE_CHECKING:
    from antcrawl.api.adding import AddSummary as AddSummary
    from antcrawl.api.adding import add as add
    from antcrawl.api.checking import check as check
    from antcrawl.api.checking import check_async as check_async
    from antcrawl.api.crawler import Crawler as Crawler
    from antcrawl.api.crawling import crawl as crawl
    from antcrawl.api.crawling import crawl_async as crawl_async
    from antcrawl.api.crawling import refresh as refresh
    from antcrawl.api.crawling import refresh_async as refresh_async
    from antcrawl.api.crawling import work as work
    from antcrawl.api.diffing import diff as diff
    from antcrawl.api.diffing import diff_async as diff_async
    from antcrawl.api.exporting import ExportSummary as ExportSummary
    from antcrawl.api.exporting import export as export
    from antcrawl.api.fetching import Fetcher as Fetcher
    from antcrawl.api.fetching import FetchOptions as FetchOptions
    from antcrawl.api.fetching import fetch as fetch
    from antcrawl.api.keywords import CheckOptions as CheckOptions
    from antcrawl.api.keywords import CrawlOptions as CrawlOptions
    from antcrawl.api.keywords import DiffOptions as DiffOptions
    from antcrawl.api.keywords import FetcherOptions as FetcherOptions
    from antcrawl.api.keywords import MoveOptions as MoveOptions
    from antcrawl.api.keywords import RefreshOptions as RefreshOptions
    from antcrawl.api.keywords import ReportOptions as ReportOptions
    from antcrawl.api.keywords import WorkerOptions as WorkerOptions
    from antcrawl.api.moving import move as move
    from antcrawl.api.reporting import read_report as read_report
    from antcrawl.api.reporting import rules as rules
    from antcrawl.api.spider import Spider as Spider
    from antcrawl.api.stores import StoredCrawl as StoredCrawl
    from antcrawl.api.stores import open_store as open_store
    from antcrawl.api.stores import pause as pause
    from antcrawl.api.stores import status as status
    from antcrawl.app.crawling import CrawlSummary as CrawlSummary
    from antcrawl.app.moving import MoveSummary as MoveSummary
    from antcrawl.app.moving import Rewritten as Rewritten
    from antcrawl.app.scraping import SpiderSummary as SpiderSummary
    from antcrawl.app.status import Status as Status
    from antcrawl.app.trying import Followed as Followed
    from antcrawl.app.trying import Handled as Handled
    from antcrawl.crawling.pages.page import Page as Page
    from antcrawl.extract.element import Element as Element
    from antcrawl.features.ordering.orders import Fetched as Fetched
    from antcrawl.features.ordering.orders import Order as Order
    from antcrawl.features.refresh.changes import Changes as Changes
    from antcrawl.features.refresh.policies import KnownPage as KnownPage
    from antcrawl.features.refresh.policies import RefreshPolicy as RefreshPolicy
    from antcrawl.fetcher.job import Job as Job
    from antcrawl.fetcher.job import JobEvent as JobEvent
    from antcrawl.fetcher.states import JobResult as JobResult
    from antcrawl.fetcher.states import JobState as JobState
    from antcrawl.model.comparison import Change as Change
    from antcrawl.model.comparison import ComparedUrl as ComparedUrl
    from antcrawl.model.comparison import Redirect as Redirect
    from antcrawl.model.finding import Finding as Finding
    from antcrawl.model.finding import Fix as Fix
    from antcrawl.model.finding import Origin as Origin
    from antcrawl.model.finding import Source as Source
    from antcrawl.model.label_counts import LabelCounts as LabelCounts
    from antcrawl.model.link_graph import LinkGraph as LinkGraph
    from antcrawl.model.progress import Progress as Progress
    from antcrawl.model.report import Link as Link
    from antcrawl.model.report import Summary as Summary
    from antcrawl.model.result import Reason as Reason
    from antcrawl.model.result import Verdict as Verdict
    from antcrawl.output.comparison import Comparison as Comparison
    from antcrawl.output.report import Report as Report
    from antcrawl.ruleset.registry import RuleInfo as RuleInfo
    from antcrawl.support.errors import AntcrawlError as AntcrawlError
    from antcrawl.support.errors import LoginError as LoginError
    from antcrawl.support.errors import StoreError as StoreError
    from antcrawl.support.errors import UsageError as UsageError
else:
    # Type checkers follow the imports above, and so can flag a misspelt name. A program reads them here as a table.
    _LINES = __spec__.loader.get_data(__file__).decode().splitlines()
    _MODULES = {line.split()[3]: line.split()[1] for line in _LINES if line.startswith("    from antcrawl.")}
    __all__ = sorted(_MODULES)

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'antcrawl' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(_MODULES[name]), name)
        return value

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
