"""One side of a comparison: a site's index, seen by path."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property

import msgspec

from antcrawl.crawling.logins import is_sent_to_login
from antcrawl.crawling.outages import look_of
from antcrawl.index.completeness import Completeness
from antcrawl.index.destinations import Destination
from antcrawl.index.index import Index
from antcrawl.migration.paths import Paths, front_of
from antcrawl.model import need
from antcrawl.model.comparison import META_REFRESH, Change, Redirect
from antcrawl.model.fetch_error import FetchError
from antcrawl.model.request import MAX_REDIRECTS
from antcrawl.model.result import Reason, Result, Verdict
from antcrawl.model.rows import Record
from antcrawl.model.urls import WEB_SCHEMES, host_of
from antcrawl.sources.static_host import StaticHost
from antcrawl.support.text import plural

NO_SUCH_PAGE = "antcrawl-no-such-page"  # The answer for this name shows what a site does with a URL that it lacks.
_DOCUMENT = re.compile(
    r"[^?]*(?:\.(?:pdf|docx?|xlsx?|pptx?|od[tsp]|rtf|epub|csv|zip|tgz|tar\.\w+|rss|atom)|/(?:feed|rss|atom|index)\.xml)"
    r"(?:\?|$)",
    re.IGNORECASE,
)
_DOCUMENT_TYPES = ("application/pdf", "application/rss+xml", "application/atom+xml")
_TEXT_FILE = re.compile(r"[^?]*\.txt(?:\?|$)", re.IGNORECASE)
_BUILD_TEXT = re.compile(r"/robots\.txt$|/_(?:sources/|static/|next/|\w+$)|\.LICENSE\.txt$")  # Only tools read these.
_INDEX_FILE = re.compile(r"(?<=/)index\.html?$")
_PROVEN_FAULTS = (Reason.MISSING_FILE, Reason.REDIRECT_LOOP, Reason.INVALID_URL)


class Answer(msgspec.Struct, gc=False):
    """What a site says for a path, after all redirects."""

    path: str
    end: str  # This is the last path, or a whole URL outside the site.
    fault: Change | None = None  # It is MISSING or UNVERIFIED.
    message: str = ""
    status: int | None = None
    redirects: list[Redirect] = []
    names_section: bool = False  # A redirect has a fragment.
    row: Record | None = None  # It is set if the end works and is on the site.


class Side:
    def __init__(self, name: str, index: Index, paths: Paths, *, is_stored: bool, is_explored: bool = True) -> None:
        """A side that `is_stored` could not be asked for any URL. One that is not explored was asked only for some."""
        self.name, self.index, self.paths = name, index, paths
        self.is_stored, self.is_explored = is_stored, is_explored
        self.twin: Paths | None = None  # A redirect to this site stands for one to the same path here.
        self.failure: str | None = None  # This is what ended its run early.
        self._is_folder = bool(index.plan.mounts)
        self._hosts = {mount: StaticHost(mount, index.workspace) for mount in index.plan.mounts}
        for start in () if self._is_folder else index.follow(index.plan.starts[:1]):
            if start.works:
                paths.land_at(start.url)

    def path_of(self, url: str) -> str | None:
        """A folder's `a/index.html` is published as `/a/`."""
        path = self.paths.path_of(url)
        return _INDEX_FILE.sub("", path) if path and self._is_folder else path

    def rows(self) -> Iterator[tuple[str, Record]]:
        """Give the rows of the site's own pages and documents, whatever their answers, each with its path."""
        index = self.index
        for rows in index.rows():
            for row in rows:
                is_in_scope = row.needs & need.LINKS or (
                    is_document(row.url, row.current)
                    and (self._is_folder or index.scope.contains(row.url, index.plan.host_key(row.url)))
                )
                # A feed is read as a sitemap too.
                is_sitemap = row.needs & need.SITEMAP and not _has_document_format(row.url, row.current)
                is_published = is_in_scope and not is_sitemap and NO_SUCH_PAGE not in row.url
                if is_published and (path := self.path_of(row.url)):
                    yield path, row

    def answers(self, paths: Sequence[str]) -> list[Answer]:
        """Follow each path, through meta refreshes and redirects to the twin site too."""
        answers = [Answer(path, path) for path in paths]
        moving = answers
        while moving:
            ends = self._destinations(answer.end for answer in moving)
            moving = [answer for answer in moving if self._advance(answer, ends.get(answer.end))]
        return answers

    def redirect_status(self, row: Record) -> int | None:
        """A folder's rows do not tell a rule's redirect from the step from `a/` to `a/index.html`, so its rules do."""
        if not (row.current and row.current.location):
            return None
        if mount := self.index.plan.mount_of(row.url):
            return self._hosts[mount].redirect_status(row.url)
        return row.current.status

    def is_hidden(self, path: str) -> bool:
        """Whether a folder's forced rule gives a page's visitors another page, or an error."""
        if not self._is_folder:
            return False
        with suppress(FetchError):
            if not self._forced_answer(self.paths.url_of(path)):
                return False
        (answer,) = self.answers([path])
        return answer.row is None or self.path_of(answer.row.url) != path

    def _forced_answer(self, url: str) -> str | None:
        mount = self.index.plan.mount_of(url)
        return self._hosts[mount].forced_answer(url) if mount else None

    def _rewritten(self, end: Destination) -> Destination:
        """Give what a forced rewrite serves in place of a folder's page. A forced error raises `FetchError`."""
        if (to := self._forced_answer(end.url)) is None or self._forced_redirect(end.url):
            return end
        path = self.paths.path_of(to.partition("#")[0])
        if path is None or (served := self._destinations([path]).get(path)) is None:
            raise FetchError(Reason.GENERATED, f"the site's rules answer it from {to}, which was not read")
        return served

    def _forced_redirect(self, url: str) -> tuple[int, str] | None:
        """A folder's run reads each page even if a rule hides it, so the page's row does not show that rule."""
        host = self._hosts[mount] if (mount := self.index.plan.mount_of(url)) else None
        if host and (to := host.redirect_of(url)) and (status := host.redirect_status(url)):
            return status, to
        return None

    def is_home(self, path: str) -> bool:
        return front_of(path) in self._homes

    @cached_property
    def _homes(self) -> set[str]:
        (home,) = self.answers([self.paths.home])
        return {front_of(path) for path in ("/", home.path, home.end)}

    @cached_property
    def gaps(self) -> list[str]:
        """Why some of the site's pages may be unknown. It is empty if all were read."""
        index, depth = self.index, self.index.settings.depth
        completeness = Completeness(index.store, index.plan, index.scope)
        pending = failed = deepest = 0
        for rows in index.rows():
            for row in rows:
                if NO_SUCH_PAGE in row.url:
                    continue
                completeness.add(row)
                is_named_sitemap = row.needs & need.SITEMAP and row.needs & need.LINKED
                if (row.needs & need.LINKS or is_named_sitemap) and self.paths.owns(row.url):
                    pending += row.pending and row.current is None
                    failed += bool(row.current and is_outage(row.current))
                    deepest = max(deepest, row.depth)
        self._notes = [str(note) for note in completeness.notes()]
        gaps = [self.failure] if self.failure else []
        gaps += [f"the run ended before {plural(pending, 'URL')} had an answer"] if pending else []
        gaps += [f"{plural(failed, 'URL')} could not be read"] if failed else []
        if self.is_explored:
            gaps += [f"it was read only to --depth {depth}"] if depth is not None and deepest >= depth else []
            gaps += ["a spider chose its pages"] if index.plan.has_spider else []
            gaps += [self._start_fault] if self._start_fault else []
        return gaps or (["not all of it could be read"] if completeness.is_cut_short else [])

    def notes(self) -> list[str]:
        return [f"{self.name}: {note}" for note in (*self.gaps, *self._notes)]

    @cached_property
    def _start_fault(self) -> str | None:
        starts = self.index.follow(self.index.plan.starts[:100])
        if self._is_folder or any(start.works for start in starts):
            return None
        if starts and starts[0].passed and starts[0].judgement.reason is Reason.EXCLUDED:
            return f"{starts[0].first.url} redirects to {starts[0].url}, which is excluded or on the other side"
        return f"cannot read {starts[0].first.url}: {starts[0].judgement.message}" if starts else "nothing was read"

    def _destinations(self, paths: Iterable[str]) -> dict[str, Destination]:
        """A store has a page only as its site links to it, so there `/a`, `/a/` and `/a/index.html` are one."""
        found: dict[str, Destination] = {}
        wanted = set(paths)
        for spell in (str, _without_index, _with_slash, _with_index, _without_slash) if self.is_stored else (str,):
            for origin in self.paths.origins:
                by_url = {origin + self.paths.prefix + spell(path): path for path in wanted}
                rows = (row for row in self.index.store.records(by_url).values() if row.needs)
                found |= {by_url[end.first.url]: end for end in self.index.destinations.of(rows)}
                wanted -= found.keys()
        return found

    def _advance(self, answer: Answer, end: Destination | None) -> bool:
        """Take in where the answer's end leads. Return True if that is to be looked up in turn."""
        if end is None:
            answer.fault, answer.message = self._absence(answer.end)
            return False
        asked = answer.end
        shown = end.first.url  # This is the URL in the browser's address bar.
        for row in end.chain:
            if row.current and row.current.location and (status := self.redirect_status(row)):
                self._add_redirect(answer, status, shown := row.current.location)
        forced = None
        if self._is_folder and end.works and shown.partition("#")[0] == end.url:
            try:
                forced, end = self._forced_redirect(end.url), self._rewritten(end)
            except FetchError as error:
                answer.fault = Change.MISSING if error.reason in _PROVEN_FAULTS else Change.UNVERIFIED
                answer.message = error.message
                return False
        result = end.last.current
        answer.status = result.status if result and not result.location else None
        onward = result.forwards_to if result and end.works else None
        if forced and self.path_of(forced[1]) != answer.end:
            self._add_redirect(answer, *forced)
        elif onward and onward.partition("#")[0] != end.url:
            self._add_redirect(answer, META_REFRESH, onward)
        elif self.path_of(end.url) is None and not end.works:
            if end.judgement.verdict is not Verdict.SKIPPED:
                answer.fault, answer.message = _fault_of(end), end.judgement.message
                return False
        else:
            answer.fault, answer.message = self._judge(end)
            answer.row = None if answer.fault else end.last
            return False
        if not answer.end.startswith("/"):
            if is_sent_to_login(end.first.url, answer.end, [one.status for one in answer.redirects], False):
                answer.fault, answer.message = Change.UNVERIFIED, "it leads to a login"
        elif answer.end == asked:
            answer.fault, answer.message = Change.UNVERIFIED, "it redirects to the same path on another site"
        elif len(answer.redirects) > MAX_REDIRECTS:
            answer.fault, answer.message = Change.MISSING, "the redirects go round in a loop"
        else:
            return True
        return False

    def _add_redirect(self, answer: Answer, status: int, location: str) -> None:
        """A redirect that changes only the scheme or the host does not count."""
        url, _, fragment = location.partition("#")
        answer.names_section |= bool(fragment)
        to = self.path_of(url) or (self.twin and not self.paths.owns(url) and self.twin.path_of(url)) or url
        if to != answer.end:
            answer.redirects = [*answer.redirects, Redirect(status, to)]
            answer.end = to

    def _judge(self, end: Destination) -> tuple[Change | None, str]:
        result, results = end.last.current, [(row.url, row.current) for row in end.chain if row.current]
        if end.passed and result and end.url.startswith(WEB_SCHEMES) and not self._is_folder:
            if is_sent_to_login(end.first.url, end.url, [one.status for _, one in results[:-1]], result.asks_password):
                return Change.UNVERIFIED, "it leads to a login"
            if any(look_of(url, one).is_notice for url, one in results[:-1]):
                return Change.UNVERIFIED, "it leads to a maintenance page"
        return (None, "") if end.works else (_fault_of(end), end.judgement.message)

    def _absence(self, path: str) -> tuple[Change, str]:
        """Judge a path that has no row."""
        if not self.is_stored:
            return Change.UNVERIFIED, "it was not requested"
        index, url = self.index, self.paths.url_of(path)
        if self.gaps:
            return Change.UNVERIFIED, "it is not in the store, whose run is incomplete"
        patterns = index.settings.include
        is_left_out = index.exclusions.refusal(url) or (patterns and not any(re.search(one, url) for one in patterns))
        if is_left_out or not (index.plan.mount_of(url) or index.scope.contains(url, host_of(url))):
            return Change.UNVERIFIED, "it is outside the store's scope"
        return Change.MISSING, "it is not in the store"


def is_document(url: str, result: Result | None) -> bool:
    """Plain text counts by its type only without an extension, since servers give that type to any unknown file."""
    is_bare_text = result and result.content_type == "text/plain" and "." not in url.rpartition("/")[2]
    is_text = bool(is_bare_text or _TEXT_FILE.match(url)) and not _BUILD_TEXT.search(url)
    return is_text or _has_document_format(url, result)


def _has_document_format(url: str, result: Result | None) -> bool:
    return bool(_DOCUMENT.match(url) or (result and result.content_type in _DOCUMENT_TYPES))


def is_outage(result: Result) -> bool:
    """Whether an answer says nothing of its page, because the site was away or turned the request down."""
    if result.reason is not None:
        return result.reason not in (*_PROVEN_FAULTS, Reason.HTTP_STATUS, Reason.TOO_LARGE, Reason.GENERATED)
    return (result.status or 0) >= 500 or result.status in (408, 429)


def _fault_of(end: Destination) -> Change:
    """Only an answer that says so makes a URL missing."""
    result = end.last.current
    is_gone = end.judgement.reason is Reason.HTTP_STATUS and result and (result.status in (404, 410) or result.reason)
    return Change.MISSING if is_gone or end.judgement.reason in _PROVEN_FAULTS else Change.UNVERIFIED


def _without_index(path: str) -> str:
    return _INDEX_FILE.sub("", path)


def _with_slash(path: str) -> str:
    return path if path.endswith("/") or "?" in path else path + "/"


def _with_index(path: str) -> str:
    return path if "?" in path else _with_slash(path) + "index.html"


def _without_slash(path: str) -> str:
    return path.removesuffix("/") or path
