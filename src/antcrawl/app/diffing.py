"""A comparison of two sites, for the command line, the library and the interface.

two sides -> compared URLs -> rules -> grouping -> a report format, or redirects
"""

import os
import re
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AsyncExitStack

from antcrawl.app.diff_sides import Kind, Runs, Source, spellings
from antcrawl.config.file import with_config
from antcrawl.config.settings import Settings
from antcrawl.crawling.engine.extension import Extension
from antcrawl.crawling.rewriting import rewriter
from antcrawl.features.given_urls import GivenUrls, WithoutStart
from antcrawl.filters.grouping import group_findings
from antcrawl.index.spool import FindingSpool
from antcrawl.migration.comparing import ComparedUrls, compare
from antcrawl.migration.old_urls import OldUrls
from antcrawl.migration.paths import Paths, Root, site_of
from antcrawl.migration.side import NO_SUCH_PAGE, Side, is_document
from antcrawl.model.comparison import LOST, Change
from antcrawl.model.progress import Progress
from antcrawl.model.report import Summary
from antcrawl.model.secrets import PARAMETER, is_secret_name
from antcrawl.model.urls import WEB_SCHEMES, host_of, origin_of, split_userinfo, target_of, typed_url
from antcrawl.output.comparison import Comparison
from antcrawl.ruleset.migration.urls import ComparisonRule
from antcrawl.ruleset.registry import chosen_rules
from antcrawl.sources.folder import url_path
from antcrawl.sources.redirect_rules import load_rules
from antcrawl.sources.targets import Target
from antcrawl.support.errors import UsageError
from antcrawl.support.text import plural
from antcrawl.support.workspace import WorkTree

_NOWHERE = Root("http://localhost", "/")  # Two folders that name no address are both read as if they were here.
_PROGRESS_SECONDS = 0.2


async def run_diff(
    old: Target,
    new: Target,
    options: Mapping[str, object],
    *,
    on_progress: Callable[[Progress], object] | None = None,
    extensions: Sequence[Extension] = (),
    may_spill: bool = False,
    own: tuple[Mapping[str, object], Mapping[str, object]] = ({}, {}),
) -> Comparison:
    """Compare two sites. With `may_spill`, many findings stay on disk, as the compared URLs always do.

    `own` are options of `crawl` for the old side alone, and for the new.
    """
    settings = Settings.of(with_config("diff", options))
    rules = [rule for rule in chosen_rules(settings, compares=True) if issubclass(rule, ComparisonRule)]
    async with AsyncExitStack() as stack:
        sides = _Sides(Source("old", old, settings, stack), Source("new", new, settings, stack), settings)
        sides.old.set_options(own[0])
        sides.new.set_options(own[1])
        runs = Runs(settings, stack, extensions, on_progress)
        old_urls = await sides.read_old(runs)
        new_side = await sides.read_new(runs, old_urls)
        urls = compare(old_urls, new_side, _ticker(on_progress))
        read = [side for side in (old_urls.side, new_side) if side]
        notes = [*sides.gaps, *runs.notes, *(note for side in read for note in side.notes())]
        has_gaps = bool(sides.gaps) or any(side.gaps for side in read)
    counts = urls.counts()
    if urls.private:
        notes.append(f"{plural(urls.private, 'URL')} went uncompared, since both sites refuse or forbid each")
    if not (has_gaps or runs.is_interrupted or counts.total() > counts[Change.ADDED]):
        raise UsageError(f"{sides.old.label} has no page to compare")
    scope = f"{sides.old.label} against {sides.new.label}"
    if old_urls.paths.prefix != new_side.paths.prefix:
        scope += f", where {old_urls.paths.root.folder} has become {new_side.paths.root.folder}"
    summary = Summary(complete=not (has_gaps or counts[Change.UNVERIFIED]), scope=scope)
    comparison = Comparison(summary, [], list(dict.fromkeys(notes)), runs.error, runs.is_interrupted, urls=urls)
    comparison.root, comparison.changes = new_side.paths.url_of("/"), {one.value: counts[one] for one in Change}
    comparison.old_root, comparison.unreached = old_urls.paths.url_of("/"), urls.unreached
    comparison.fail_on_warnings, comparison.allow_incomplete = settings.fail_on_warnings, settings.allow_incomplete
    _add_findings(comparison, urls, rules, may_spill)
    if any(counts[change] for change in LOST):
        comparison.notes += _advice(old_urls, new_side)
    return comparison


def _add_findings(report: Comparison, urls: ComparedUrls, rules: list[type[ComparisonRule]], may_spill: bool) -> None:
    spool, suggestions = FindingSpool(may_spill), Counter[bool]()
    for url in urls:
        if url.change not in (Change.KEPT, Change.ADDED) or url.differences:
            suggestions[url.sure] += url.suggestion is not None
            for rule in rules:
                for finding in rule.findings(url, report.root):
                    spool.add(finding)
    report.findings, report.rules = spool.hand_over(), [rule.code for rule in rules]
    group_findings(report)
    if suggestions.total():
        counts = f"{plural(suggestions[True], 'sure suggestion')} and {suggestions[False]:,} unsure"
        report.notes.append(f"{counts}; -f netlify, nginx or apache writes the sure ones, and -f csv lists all")


def _advice(old: OldUrls, new: Side) -> Iterable[str]:
    if new.is_stored:
        yield "a store knows only the redirects that its run met; name the new site by its URL to request each old one"
    if not new.is_explored:
        yield "the new site was not crawled; --explore reads it too, to suggest pages"
    for side in (old.side, new):
        if side and side.is_stored and not side.index.profile.keeps_bodies:
            yield f"{side.name} was stored without its text, so suggestions rest on titles and paths"


class _Sides:
    """Settles where each side is, and reads the old one and then the new one."""

    def __init__(self, old: Source, new: Source, settings: Settings) -> None:
        self.old, self.new, self._settings = old, new, settings
        self.gaps: list[str] = []  # These say why a list may lack URLs.
        if settings.base_url and Kind.FOLDER not in (old.kind, new.kind):
            raise UsageError("--base-url says where a folder will be published, but neither side is one")
        if old.kind is new.kind is Kind.SITE and old.root and new.root:
            hosts = {host_of(old.root.origin), host_of(new.root.origin)}
            has_credentials = any(one.credentials or split_userinfo(typed_url(one.target))[1] for one in (old, new))
            if has_credentials and len(hosts) > 1 and site_of(old.root.origin) == site_of(new.root.origin):
                problem = "a host and its www. twin share credentials, so one side's could reach the other"
                raise UsageError(f"{problem}; crawl the old site into a store, and compare that")

    @property
    def _shares_paths(self) -> bool:
        """Whether the new side answers for the old URLs themselves, so that no folder stands for another."""
        old, new = self.old, self.new
        if not (old.root and new.root) or old.kind is new.kind is Kind.SITE:
            return False
        is_reached = new.kind is Kind.SITE or old.root.folder.startswith(new.root.folder)
        return is_reached and site_of(old.root.origin) == site_of(new.root.origin)

    async def read_old(self, runs: Runs) -> OldUrls:
        old, new = self.old, self.new
        if old.kind is Kind.LIST:
            listed = await self._listed(runs)
        old_root = old.root = old.root or _borrowed_root(old, new.root)
        new.root = new.root or _borrowed_root(new, old_root)
        paths = Paths(old_root, old_root if self._shares_paths else new.root)
        if old.kind is Kind.LIST:
            return OldUrls(paths, listed, self._settings)
        if old.kind is Kind.STORE:
            index, failure = old.index, None
        elif old.kind is Kind.FOLDER:
            unlinked = [str(old_root) + url_path(path[1:]) for path in _redirected_paths(old.target)]
            unlinked += _documents(old.target, old_root)
            extra = [GivenUrls(lambda _: unlinked, lambda url: url, ())] if unlinked else []
            index, failure = await runs.folder(old, old_root, extra)
        else:
            index, failure = await runs.site(old, None if new.kind is Kind.FOLDER else new.root, [])
        side = Side("the old site", index, paths, is_stored=old.kind is Kind.STORE)
        side.failure = failure
        return OldUrls(paths, side, self._settings)

    async def read_new(self, runs: Runs, old: OldUrls) -> Side:
        new, old_root = self.new, old.paths.root
        assert new.root
        paths = Paths(new.root, new.root if self._shares_paths else old_root)
        explores = new.kind is not Kind.SITE or old.side is not None or self._settings.explore

        def urls(landing: str) -> Iterable[str]:
            paths.land_at(landing)
            yield from (paths.url_of(one.path) for one in old)
            yield from (paths.url_of(folder + NO_SUCH_PAGE) for folder in (paths.home, *old.sections))
            if new.kind is Kind.FOLDER:
                yield from _documents(new.target, paths.root)

        def own_url(url: str) -> str | None:
            return url if paths.owns(url) else (path := old.paths.path_of(url)) and paths.url_of(path)

        twins = spellings(old_root, new.root) if site_of(old_root.origin) != site_of(new.root.origin) else ()
        extra: list[Extension] = [GivenUrls(urls, own_url, twins)]
        if new.kind is Kind.STORE:
            index, failure = new.index, None
        elif new.kind is Kind.FOLDER:
            index, failure = await runs.folder(new, new.root, extra)
        else:
            if not explores and "?" not in new.target:  # A query may be a token that opens the site.
                extra.append(WithoutStart())
            other = None if self.old.kind is Kind.FOLDER or self._shares_paths else old_root
            index, failure = await runs.site(new, other, extra, explores)
        side = Side("the new site", index, paths, is_stored=new.kind is Kind.STORE, is_explored=explores)
        side.twin, side.failure = old.paths, failure
        return side

    async def _listed(self, runs: Runs) -> list[str]:
        """Give the list's URLs on its commonest host, and set the old root. Tracking parameters and secrets go."""
        old, new_root = self.old, self.new.root
        is_on_web = new_root is not None and new_root.origin.startswith(WEB_SCHEMES)
        urls, sitemaps = old.read_file((new_root if new_root and is_on_web else _NOWHERE).origin)
        # An index may name sitemaps on the new site, which must not get the old one's credentials.
        live = new_root if self.new.kind is Kind.SITE else None
        on_new = [url for url in sitemaps if live and url != old.target and site_of(url) == site_of(live.origin)]
        for source, some in ((old, [url for url in sitemaps if url not in on_new]), (self.new, on_new)):
            if some:
                entries, gaps = await runs.sitemaps(source, some, live)
                urls += entries
                self.gaps += gaps
        rewrite = rewriter(self._settings, crawling=True) or str
        urls = [rewrite(_without_secrets(url)) for url in urls]
        include, exclude = self._settings.include, self._settings.exclude
        wanted = [url for url in urls if not include or any(re.search(one, url) for one in include)]
        wanted = [url for url in wanted if not any(re.search(one, url) for one in exclude)]
        sites = Counter(map(site_of, wanted))
        site = max(sites, key=sites.__getitem__, default=None)
        own = [url for url in urls if site_of(url) == site]
        folder = new_root.folder if new_root else "/"
        if (live and site == site_of(live.origin)) or not any(target_of(url).startswith(folder) for url in own):
            folder = "/"
        old.root = Root(origin_of(own[0]) if own else _NOWHERE.origin, folder)
        if others := len(wanted) - sites[site or ""]:
            unused = f"{plural(others, 'URL')} on other hosts went untried; --include or --exclude chooses among them"
            self.gaps.append(f"the list is read as one of {site}, so {unused}")
        return own


def _borrowed_root(folder: Source, other: Root | None) -> Root:
    """A folder that names no address stands where the other side is, unless it holds that side's folder."""
    if other is None or not other.origin.startswith(WEB_SCHEMES):
        return _NOWHERE
    return Root(other.origin, "/") if os.path.isdir(folder.target + other.folder) else other


def _redirected_paths(folder: str) -> list[str]:
    """The paths that a folder's own rules redirect are published too, though nothing links to them."""
    rules = load_rules(os.path.realpath(folder), WorkTree())
    return [
        path
        for rule in rules
        if 300 <= rule.status < 400 and not (rule.host or rule.query) and (path := rule.only_path)
    ]


def _documents(folder: str, root: Root) -> Iterable[str]:
    """A folder's documents are published too, though nothing links to them."""
    top = os.path.realpath(folder)
    for parent, folders, files in WorkTree().walk(top):
        folders[:] = [name for name in folders if not name.startswith(".") and name != "node_modules"]
        # Some generators put a page's data for their scripts beside it, as text.
        beside_pages = {name.removesuffix(".html") + ".txt" for name in files if name.endswith(".html")}
        files = [name for name in files if name not in beside_pages]
        urls = (str(root) + url_path(os.path.relpath(os.path.join(parent, name), top)) for name in files)
        yield from (url for url in urls if is_document(url, None))


def _without_secrets(url: str) -> str:
    url = split_userinfo(url)[0]
    if "=" not in url or not any(is_secret_name(name) for name, _ in PARAMETER.findall(url)):
        return url
    address, _, query = url.partition("?")
    kept = [pair for pair in query.split("&") if not is_secret_name(pair.partition("=")[0])]
    return f"{address}?{'&'.join(kept)}".rstrip("?")


def _ticker(on_progress: Callable[[Progress], object] | None) -> Callable[[], None]:
    """Make a function that counts the steps of the comparison, and reports them now and then."""
    started = due = time.monotonic()
    done = 0

    def tick() -> None:
        nonlocal done, due
        done += 1
        if on_progress and (now := time.monotonic()) >= due:
            due = now + _PROGRESS_SECONDS
            on_progress(Progress(done, 0, done / max(now - started, _PROGRESS_SECONDS), 0, now - started))

    return tick
