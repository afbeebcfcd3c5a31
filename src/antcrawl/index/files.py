"""Reads a check's files from a workspace, on all cores, into rows that an `Index` takes as it would a store's.

The files are read in waves: the starts, then the files that those link to, and so on. Links to other hosts get rows
too, which stay pending unless the options refuse them. An engine requests those, and `take_over` brings its rows back.
"""

from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from contextlib import closing
from functools import cached_property
from itertools import compress, repeat
from typing import Any

from antcrawl.config.profile import Profile
from antcrawl.config.settings import Settings
from antcrawl.crawling.admission import Admission
from antcrawl.crawling.engine.extension import Entry
from antcrawl.crawling.scope import Scope
from antcrawl.crawling.workers.downloader import Downloader, crashed_result
from antcrawl.model import need
from antcrawl.model.faults import LinkFault
from antcrawl.model.links import unpack_targets
from antcrawl.model.plan import Plan
from antcrawl.model.request import Request
from antcrawl.model.result import SKIP_REASONS, Reason, Refusal
from antcrawl.model.rows import Discovery, Record
from antcrawl.model.task import FetchResult, Task
from antcrawl.model.urls import LOCAL_HOST
from antcrawl.store.protocol import Part, ReadableStore, plan_value
from antcrawl.support.cores import can_start_children, core_count, map_on_cores
from antcrawl.support.process import may_fork
from antcrawl.support.workspace import Workspace

MANY_FILES = 32  # Fewer are read sooner without forks.


class FileRows:
    """A `ReadableStore`, once `read` has ended. Each row has all its parts, whichever are asked for."""

    label = "the files"

    def __init__(
        self,
        plan: Plan,
        settings: Settings,
        workspace: Workspace,
        skips: Sequence[Callable[[str], Refusal | None]] = (),
    ) -> None:
        """`skips` are as for `Admission`."""
        self._plan, self._reading = plan, _Reading(plan, settings, workspace)
        self.processes = (settings.processes or core_count()) if can_start_children() else 1
        self._scope = Scope(settings.scope, plan)
        self._admission = Admission(plan, settings, Profile.of(plan, settings), self._scope, skips=skips)
        self._rows: dict[str, Record] = {}
        self._roots: list[str] = []
        self._values: dict[str, Any] = plan_value(plan)
        self._hops: dict[str, int] = {}  # This has an entry for each URL that a folder answers.
        self._due: dict[str, None] = {}
        self._found_outside: dict[str, list[Discovery]] = {}  # by the file that led there
        self._entered: dict[tuple[int, int], dict[str, int]] = {}  # each URL's kinds, by its pages' depth and kind
        self.done = self.broken = 0
        self.lacks_a_file = self.is_stopped = False

    @property
    def queued(self) -> int:
        return max(0, len(self._hops) - self.done)

    def read(self) -> Generator[None, None, None]:
        """Read the files, yielding after every few so that the caller can show progress or stop."""
        # A menu or a list of redirects may take long, and as the last file it would leave the other cores idle.
        for url in dict.fromkeys([*self._plan.navigation, *self._plan.starts]):
            self._add(self._admission.start(url))
        while self._due:
            wave, self._due, jobs = self._due, {}, []
            for row in map(self._rows.__getitem__, wave):
                if row.result is None or row.needs & row.result.missing:
                    jobs.append((row.url, row.needs))
                else:
                    self._enter(row, row.needs)
            left = iter(jobs)
            with closing(self._results_of(jobs)) as chunks:
                for chunk in chunks:
                    for fetched, (url, needs) in zip(chunk, left, strict=False):
                        self._take(self._rows[url], needs, fetched)
                    yield
        self._entered.clear()

    def _results_of(self, jobs: list[tuple[str, int]]) -> Generator[list[FetchResult], None, None]:
        """Where forks are cheap, leave all parsing to them unless the files are few, so that a crash costs one file."""
        parsed = [url for url, needs in jobs if needs & need.READS] if self.processes > 1 and may_fork() else []
        if at_once := len(parsed) >= MANY_FILES:
            self._reading.prepare(parsed)
        return map_on_cores(self._reading, jobs, FetchResult, self.processes, crashed=_crashed, at_once=at_once)

    def stop(self) -> None:
        """Have the caller of `read` stop. The files that are left stay pending."""
        self.is_stopped = True

    def leading_out(self) -> Iterator[Entry]:
        """Give the files that were first to link to a URL which is to be requested, each with those discoveries."""
        for url, found in self._found_outside.items():
            row = self._rows[url]
            assert row.result
            entry = Entry(self._task(row, row.needs), row.result, None, found=found)
            if row.links:
                links = unpack_targets(row.links)
                entry.targets, entry.kinds = links.targets, links.kinds
            yield entry

    def has_pending(self, needs: int = need.FETCH) -> bool:
        """Tell whether a URL with any of these needs is left to request from the network."""
        return any(row.needs & needs and row.pending for url, row in self._rows.items() if url not in self._hops)

    def has_read(self, url: str) -> bool:
        """Tell whether a URL is a file's, and nothing more could be read of it."""
        return url in self._hops and bool(self._rows[url].needs & self._rows[url].done & need.LINKS)

    def take_over(self, store: ReadableStore) -> None:
        """Take in the rows and values of an engine that was given `leading_out`."""
        for row in store.scan(["links", "places", "anchors"]):
            own = self._rows.setdefault(row.url, row)
            if row.needs & need.FETCH and not self.has_read(row.url):
                self._rows[row.url] = row
                row.needs, row.done = row.needs | own.needs, row.done | own.done | need.LINKED
        self._values = store.get_values("")

    def finished(self) -> Iterator[tuple[Task, FetchResult]]:
        """Give what was read as the engine's finished tasks. Each comes after the one that led to it."""
        for url in self._hops:
            row = self._rows[url]
            if row.result:
                task = self._task(row, row.needs & row.done)  # After a stop, a file may still lack a part.
                yield task, FetchResult(row.result, row.links, row.places, row.anchors)

    def _task(self, row: Record, needs: int) -> Task:
        return Task(row.url, LOCAL_HOST, needs, depth=row.depth, hops=self._hops[row.url])

    def _add(self, found: Discovery | None, origin: str = "") -> None:
        """Merge a discovery into its row, as a store does. `origin` is the URL of the file that led to it."""
        if found is None:
            return
        if (row := self._rows.get(url := found.url)) is None:
            row = self._rows[url] = Record(url, found.needs, 0, found.depth, 0, 0.0, found.refusal, None)
        else:
            if not row.needs & need.FETCH:
                row.refusal = found.refusal
            row.needs, row.depth = row.needs | found.needs, min(row.depth, found.depth)
        if found.host == LOCAL_HOST and row.pending:
            self._hops.setdefault(url, found.hops)
            self._due[url] = None
        elif origin and found.needs & need.FETCH and found.host != LOCAL_HOST:
            self._found_outside.setdefault(origin, []).append(found)

    def _take(self, row: Record, needs: int, fetched: FetchResult) -> None:
        result = fetched.result
        self.done += 1
        result.run = self._plan.run
        row.result, row.links, row.places, row.anchors = result, fetched.links, fetched.places, fetched.anchors
        if result.reason in SKIP_REASONS:
            row.done, row.refusal = need.EVERYTHING, Refusal(result.reason, result.message, result.cause)
            self._due.pop(row.url, None)
        else:
            self.broken += bool(result.reason) and not result.uncertain
            self.lacks_a_file |= result.reason is Reason.MISSING_FILE
            self._enter(row, needs)

    def _enter(self, row: Record, needs: int) -> None:
        """Mark these needs as done, and add rows for what the result leads to."""
        task, result = self._task(row, needs), row.result
        assert result
        # Whatever a redirect is needed for later must be passed on too.
        row.done = task.needs | need.LINKED | (0 if result.location else need.EVERYTHING & ~result.missing)
        if result.location:
            self._add(self._admission.redirect(result.location.partition("#")[0], task, result.status), row.url)
        elif task.needs & need.START and self._scope.add_root(row.url):
            self._roots.append(row.url)
        if row.links and task.needs & need.READS:
            links = unpack_targets(row.links)
            self.lacks_a_file = self.lacks_a_file or links.has_fault(LinkFault.NO_PAGE)
            entered = self._entered.setdefault((task.depth, task.needs & need.SITEMAP), {})
            known = bytes(map(entered.get, links.targets, repeat(0)))
            if new := int.from_bytes(links.kinds) & ~int.from_bytes(known):  # This compares all the kinds at once.
                for url, kind in compress(zip(links.targets, links.kinds, strict=True), new.to_bytes(len(known))):
                    entered[url] = entered.get(url, 0) | kind
                    self._add(self._admission.link(url, kind, task, result.link_signature), row.url)
        elif row.links:
            row.done &= ~need.READS
        if row.pending:
            self._due[row.url] = None
        else:
            self._due.pop(row.url, None)

    def get_value(self, key: str) -> Any:
        return self._values.get(key)

    def get_values(self, prefix: str) -> dict[str, Any]:
        return {key: value for key, value in self._values.items() if key.startswith(prefix)}

    def roots(self, skip: int = 0) -> list[str]:
        return self._roots[skip:]

    def records(self, urls: Collection[str], parts: Collection[Part] = ()) -> dict[str, Record]:
        return {url: row for url in urls if (row := self._rows.get(url))}

    def scan(self, parts: Collection[Part] = (), fetched_since: float | None = None) -> Iterator[Record]:
        rows = iter(self._rows.values())
        if fetched_since is None:
            return rows
        return (row for row in rows if row.result and row.result.fetched_at >= fetched_since)

    def body(self, digest: str) -> Iterator[bytes]:
        return iter(())


class _Reading:
    """Reads one file, in whichever process it is called."""

    def __init__(self, plan: Plan, settings: Settings, workspace: Workspace) -> None:
        self._plan, self._settings, self._workspace = plan, settings, workspace

    def __reduce__(self) -> tuple[Any, ...]:
        return _Reading, (self._plan, self._settings, self._workspace)

    @cached_property
    def _downloader(self) -> Downloader:
        return Downloader(self._plan, self._settings, workspace=self._workspace)

    def prepare(self, urls: list[str]) -> None:
        """Load what each fork would otherwise load for itself."""
        self._downloader.files.prepare(urls[:: len(urls) // MANY_FILES or 1])

    def __call__(self, job: tuple[str, int]) -> FetchResult:
        url, needs = job
        mount = self._plan.mount_of(url)
        assert mount
        return self._downloader.read_file(Request(url, needs=needs), mount)


def _crashed(_: object) -> FetchResult:
    return crashed_result("reading it crashed a process twice")
