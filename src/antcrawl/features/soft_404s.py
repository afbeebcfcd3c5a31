"""Finds pages that are gone although they answer 200, by comparing them with a URL that cannot exist.

It runs once all else is done, and probes a folder only with a reason: a page in it has a title like "Not found", an
application makes many of the site's pages in it, or it is a start's folder on a host that has answered no page in
scope with 404. The store keeps the findings.

The start of a script's URLs for its records, such as `/item.php?id=`, counts as a folder.
"""

import asyncio
import re
from collections import Counter
from collections.abc import Awaitable, Callable

import msgspec
import xxhash

from antcrawl.crawling.engine.extension import Commit, Extension, SideResponse, Veto
from antcrawl.crawling.scope import prefix_of
from antcrawl.extract.document import Document
from antcrawl.extract.extractor import Resource
from antcrawl.extract.html.wording import is_empty_shell, without_own_url, wording_of
from antcrawl.extract.registry import HTML
from antcrawl.model import need
from antcrawl.model.body import digest_of
from antcrawl.model.request import Request
from antcrawl.model.result import Reason, Result
from antcrawl.model.task import FetchResult, Task
from antcrawl.model.urls import LOCAL_HOST, folder_of, host_of, origin_of
from antcrawl.store.given_up import has_kept_result
from antcrawl.support.patterns import lazy_pattern

Render = Callable[[Task, FetchResult], Awaitable[None]]

_PROBE_NAME = "antcrawl-no-such-page-"
_PROBE_ID = "999999999"
_MAX_NOTICE_WORDS = 25
_BEFORE_ID = lazy_pattern(r"[^?]*\?(?:\w+=[^&\d]*&)*\w*[iI][dD]=(?=\d+$)")
_SOUNDS_GONE = lazy_pattern(
    r"404(?<!\w404)\b|not found|not exist|n['’]t exist|no longer|nicht gefunden|introuvable|non tro[uv]|no encontrad"
    r"|não encontrad|niet gevonden|не найден|見つかりません|不存在|未找到"
)
_FILE = lazy_pattern(r"\.(?!html?\b)\w{1,5}(?:\?|$)")
_INDEX = lazy_pattern(r"(?:index|default|home)(?:\.\w+)?/?$", re.IGNORECASE)
_MAX_FOLDERS_A_HOST, _MAX_HOSTS = 3, 1_000
_MAX_MADE_FOLDERS, _MAX_COUNTED_FOLDERS, _PAGES_FOR_A_PROBE = 5, 10_000, 10
_MAX_REDIRECTS, _MAX_BYTES = 4, 2 << 20
_MAX_SECOND_LOOKS, _MAX_SECOND_LOOKS_WITH_DELAY = 50, 3  # for each probe


class _Answer(msgspec.Struct):
    """What a folder says for a URL that cannot exist: a redirect to `url`, or a page."""

    url: str
    page: Result | None = None
    wording: int = 0
    same: list[str] = []
    alike: list[str] = []  # in title and size, so worth a second look


class Soft404Finder(Extension):
    def __init__(self, render: Render | None, sees_all_results: bool) -> None:
        """Unless every result passes through this run, as it does in a new check on its own, the store is scanned."""
        self._render, self._sees_all_results = render, sees_all_results
        self._honest: set[str] = set()  # hosts that have answered 404
        self._linked: set[str] = set()  # hosts with a page or a redirect beside their starts
        self._suspects: dict[str, set[str]] = {}  # folders, by host
        self._made: Counter[str] = Counter()  # This counts the pages in scope that have no date of a file, by folder.
        self._has_searched = False

    def after_commit(self, commit: Commit) -> None:
        for entry in commit.entries if self._sees_all_results else ():
            self._observe(entry.task.key, entry.task.host, entry.task.needs, entry.result)

    async def on_idle(self) -> bool:
        crawl = self.crawl
        if not crawl.is_leader or self._has_searched:
            return True
        if crawl.plan.known_since and not crawl.profile.refreshes and await crawl.call_store(self._keep_earlier):
            self._has_searched = True
        elif not crawl.queue.is_cut_short:
            self._has_searched = True
            if not self._sees_all_results:
                await crawl.call_store(self._observe_store)
            if folders := self._folders(await crawl.call_store(crawl.store.roots)):
                await self._search(folders)
            elif crawl.profile.refreshes:  # a recheck: what made its findings suspect is gone
                await crawl.call_store(crawl.store.set_value, "soft_404s", None)
        return True

    def _keep_earlier(self) -> bool:
        """If the check has kept its earlier result, carry that result's findings over, and return True."""
        store, plan = self.crawl.store, self.crawl.plan
        if not has_kept_result(store, plan.run):
            return False
        if (found := store.get_value("soft_404s")) and found["run"] >= plan.run - 1:
            store.set_value("soft_404s", {**found, "run": plan.run})
        return True

    def _observe_store(self) -> None:
        for row in self.crawl.store.scan():
            if row.needs and (result := row.current):
                self._observe(row.url, self.crawl.plan.host_key(row.url), row.needs, result)

    def _observe(self, url: str, host: str, needs: int, result: Result) -> None:
        if result.status in (404, 410):
            # Many hosts answer 404 for a file but never for a page, and another application may serve other folders.
            if needs & need.LINKS and not _FILE.search(url):
                self._honest.add(host)
        elif (result.is_page or result.location) and not needs & need.START and host != LOCAL_HOST:
            self._linked.add(host)
            if result.is_page and needs & need.LINKS and not (result.aside or result.last_modified):
                folder = (script := _BEFORE_ID.match(url)) and script[0] if "?" in url else _folder_of_page(url)
                if folder and (folder in self._made or len(self._made) < _MAX_COUNTED_FOLDERS):
                    self._made[folder] += 1
            if result.title and _SOUNDS_GONE.search(result.title.lower()) and len(self._suspects) < _MAX_HOSTS:
                folders = self._suspects.setdefault(host, set())
                folders.add(_folder_of_page(url))
                if len(folders) > _MAX_FOLDERS_A_HOST:  # the shortest cover the most, whatever the order
                    folders.remove(max(folders, key=lambda folder: (len(folder), folder)))

    def _folders(self, roots: list[str]) -> list[str]:
        crawl = self.crawl
        by_host = {host: set(folders) for host, folders in self._suspects.items()}
        for root in [*crawl.plan.starts, *roots][:_MAX_HOSTS] if crawl.settings.max_pages is None else ():
            host = crawl.plan.host_key(root)
            if host in self._linked and host not in self._honest and not crawl.queue.delay_of(host):
                by_host.setdefault(host, set()).add(prefix_of(root))
        ordered = (sorted(folders, key=lambda folder: (len(folder), folder)) for folders in by_host.values())
        chosen = [folder for folders in ordered for folder in folders[:_MAX_FOLDERS_A_HOST]]
        return list(dict.fromkeys([*chosen, *self._made_folders()]))

    def _made_folders(self) -> list[str]:
        """An application may answer 200 for a missing product and 404 for all else, so its largest folders count."""
        crawl, counts = self.crawl, self._made
        affordable = (
            min(_MAX_MADE_FOLDERS, counts.total() // _PAGES_FOR_A_PROBE) if crawl.settings.max_pages is None else 0
        )
        largest = sorted(counts, key=lambda folder: (-counts[folder], folder))[:affordable]
        return [folder for folder in largest if counts[folder] > 1 and not crawl.queue.delay_of(host_of(folder))]

    async def _search(self, folders: list[str]) -> None:
        crawl = self.crawl
        probed = zip(folders, await asyncio.gather(*map(self._probe, folders)), strict=True)
        answers = {folder: answer for folder, answer in probed if answer}
        if answers:
            await crawl.call_store(self._compare, answers)
        found = await asyncio.gather(*(self._confirm(folder, answer) for folder, answer in answers.items()))
        urls = sorted({url for some in found for url in some})
        await crawl.call_store(crawl.store.set_value, "soft_404s", {"run": crawl.plan.run, "urls": urls})

    async def _probe(self, folder: str) -> _Answer | None:
        # The same name each run keeps a site's log of missing pages short.
        name = _PROBE_NAME + xxhash.xxh32_hexdigest(folder.encode())

        def leaves_the_probe(request: Request) -> str | None:
            url = request.url
            return None if name in url.partition("?")[0] and host_of(url) == host_of(folder) else "not the probe"

        if is_script := "?" in folder:
            url, fetched, _, _ = await self._fetch(folder + _PROBE_ID)
        else:
            url, fetched, _, _ = await self._fetch(folder + name, _MAX_REDIRECTS, leaves_the_probe)
            if name not in url.partition("?")[0]:
                return None if name in url else _Answer(url)  # one that quotes the URL is a login or a search
        if not fetched.result.succeeded or "html" not in (fetched.result.content_type or "html"):
            return None
        page, data = fetched.result, fetched.raw
        document = HTML.extract(Resource(url, data, page.charset, needs_links=False))
        if is_script and not _says_gone(document):  # A script may show its first record for an id that it lacks.
            return None
        page.title, page.digest = without_own_url(document.title or "", url), digest_of(data)
        page.is_shell = document.has_scripts and is_empty_shell(data, page.charset)
        answer = _Answer(url, page, wording_of(data, page.charset, url))
        if self._render and document.has_scripts and (page.is_shell or self.crawl.settings.render == "always"):
            await self._render(Task(url, host_of(url), need.ANCHORS), fetched)
        is_login = document.asks_password and not is_script  # A forum has a box to log in on every page.
        # Without a browser, an application's shell is the same for its good and bad routes.
        return None if is_login or (page.is_shell and page.rendered_text is None) else answer

    async def _fetch(self, url: str, max_redirects: int = 0, veto: Veto | None = None) -> SideResponse:
        """No page links to a probe, so robots.txt is obeyed on outside hosts too."""
        request = Request(url, max_bytes=_MAX_BYTES)
        return await self.crawl.fetch(
            request, max_redirects=max_redirects, retries=False, robots_everywhere=True, veto=veto
        )

    def _compare(self, answers: dict[str, _Answer]) -> None:
        folders = tuple(answers)
        for row in self.crawl.store.scan():
            result = row.current
            if result is None or not row.url.startswith(folders) or result.reason is Reason.BLOCKED:
                continue
            for folder, answer in answers.items():
                if row.url.startswith(folder):
                    _classify(
                        row.url, result, answer, is_front=bool(row.needs & need.START) or _is_front(row.url, folder)
                    )

    async def _confirm(self, folder: str, answer: _Answer) -> list[str]:
        slow = self.crawl.queue.delay_of(host_of(folder)) or self.crawl.settings.max_pages
        urls = sorted(answer.alike)[: _MAX_SECOND_LOOKS_WITH_DELAY if slow else _MAX_SECOND_LOOKS]
        for url in urls:
            fetched = (await self._fetch(url)).fetched
            if fetched.result.succeeded and wording_of(fetched.raw, fetched.result.charset, url) == answer.wording:
                answer.same.append(url)
        return answer.same


def _classify(url: str, result: Result, answer: _Answer, is_front: bool) -> None:
    """A front page is never a soft 404, though many sites answer with it for what they lack."""
    page = answer.page
    if page is None:
        if not is_front and (result.location or "").partition("#")[0] == answer.url and not _is_front(url, answer.url):
            answer.same.append(url)
    elif is_front or not (result.succeeded and result.is_page):
        return
    elif page.rendered_text is not None:
        if result.rendered_text == page.rendered_text:
            answer.same.append(url)
    elif result.digest == page.digest:
        answer.same.append(url)
    elif abs(result.size - page.size) <= 8 * (len(url) + len(answer.url)) + page.size // 50 and (
        without_own_url(result.title or "", url) == page.title
    ):
        answer.alike.append(url)


def _is_front(url: str, front: str) -> bool:
    """Is `url` another spelling of `front`?"""
    return not front.endswith("=") and _bare(_INDEX.sub("", url.partition("?")[0])) == _bare(front)


def _says_gone(document: Document) -> bool:
    """Whether a page's title or a short text on it says so. A long paragraph may use the same words of anything."""
    from antcrawl.extract.content.own_text import NODE_BREAK, own_text

    texts = own_text(document.get_tree()).text.split(NODE_BREAK) if document.get_tree else []
    short = b"\n".join(text for text in texts if len(text.split()) <= _MAX_NOTICE_WORDS).decode(errors="replace")
    return bool(_SOUNDS_GONE.search(f"{document.title} {short}".lower()))


def _folder_of_page(url: str) -> str:
    return folder_of(_bare(url)) if url.count("/") > 3 else origin_of(url) + "/"


def _bare(url: str) -> str:
    return url.partition("?")[0].rstrip("/")
