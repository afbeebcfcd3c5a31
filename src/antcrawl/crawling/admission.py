"""What is needed of a URL that a page links to: the one place where scope, exclusions and traps meet."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property

from msgspec.structs import replace

from antcrawl.config.exclusions import Exclusions, first_match
from antcrawl.config.profile import Profile
from antcrawl.config.settings import Settings
from antcrawl.crawling.logins import looks_like_action, looks_like_logout
from antcrawl.crawling.rewriting import rewriter
from antcrawl.crawling.scope import Scope
from antcrawl.crawling.secret_marks import Hider
from antcrawl.crawling.traps.growing_urls import growth_trap, lineage_of
from antcrawl.crawling.unrequestable import OTHER_SCHEME, refuse_invalid, refuse_unrequestable
from antcrawl.extract.resolver import has_placeholder
from antcrawl.model import links as kinds
from antcrawl.model import need
from antcrawl.model.plan import Plan
from antcrawl.model.request import MAX_REDIRECTS
from antcrawl.model.result import SKIP_REASONS, Reason, Refusal
from antcrawl.model.rows import Discovery
from antcrawl.model.stored_request import FILE_LABEL, StoredRequest
from antcrawl.model.task import Task
from antcrawl.model.urls import LOCAL_HOST, WEB_SCHEMES
from antcrawl.support.patterns import lazy_pattern

_REQUEST = need.FETCH | need.ENTER
_SITEMAP_SUFFIXES = (".xml", ".xml.gz", ".rss", ".atom")
_MAX_SITEMAP_NESTING = 5
_ENDLESS_INDEX = Refusal(Reason.TRAP, "sitemap indexes that name ever more indexes")
_EXTERNAL = Refusal(Reason.EXTERNAL, "on another host")
_EXAMPLE = Refusal(Reason.EXAMPLE, "on a domain that is reserved for examples")
_EXAMPLE_HOST = lazy_pattern(r"(?:^|\.)example(?:\.com|\.net|\.org)?\.?(?::\d+)?$")  # RFC 2606
_MEDIA_FILE = lazy_pattern(
    r"(?i)[^?]*\.(?:a?png|jpe?g|gif|webp|avif|svg|bmp|ico|mp[34]|m4a|mov|og[agv]|wav|webm)(?:\?|$)"
)
_PLACEHOLDER = Refusal(Reason.PLACEHOLDER, "holds a template expression")
_ACTION = Refusal(Reason.ACTION, "looks like an action, such as logging out")
_HIDDEN_MAIL = Refusal(Reason.SCHEME, "a mail address that Cloudflare hides from robots")


class Admission:
    def __init__(
        self,
        plan: Plan,
        settings: Settings,
        profile: Profile,
        scope: Scope,
        filters: Sequence[Callable[[str], bool]] = (),
        skips: Sequence[Callable[[str], Refusal | None]] = (),
    ) -> None:
        """Each of the `filters` must also agree before a link is requested, and none of the `skips` object."""
        self.plan, self.settings, self.profile, self.scope = plan, settings, profile, scope
        self._include = [re.compile(pattern) for pattern in settings.include]
        self.excluded = Exclusions(plan, settings, scope.owns).refusal
        self._filters, self._skips = filters, skips
        self._hider = Hider.of(plan.secrets)
        self._avoids_actions = plan.has_credentials and bool(settings.login_url or not settings.follow_actions)
        # Logging out of a form login would only lead to the next login, and perhaps to a new logout link.
        self._is_action = looks_like_logout if settings.follow_actions else looks_like_action

    def start(self, url: str, extra: int = need.START | need.LINKS) -> Discovery:
        host = self.plan.host_key(url)
        if url.endswith(_SITEMAP_SUFFIXES):
            extra |= need.SITEMAP
        if refusal := self.excluded(url):
            return Discovery(url, host, need.LINKED | extra & need.START, refusal=refusal)
        return Discovery(url, host, _REQUEST | need.LINKED | extra)

    def action(self, url: str, host: str) -> Refusal | None:
        """With credentials, a URL that looks as if it changes something is not requested."""
        return _ACTION if self._avoids_actions and host != LOCAL_HOST and self._is_action(url) else None

    def obeys_robots(self, host: str, even_outside: bool = False) -> bool:
        mode = self.settings.robots
        if mode == "off" or host == LOCAL_HOST:
            return False
        return mode == "all" or even_outside or self.scope.follows_host(host)

    def link(self, url: str, kind: int, parent: Task, signature: int) -> Discovery | None:
        """None if the link is of no interest to this crawl."""
        if kind == kinds.UNUSED:
            return None
        if kind & kinds.INVALID:
            is_template = parent.host == LOCAL_HOST and has_placeholder(url)
            refusal = self.excluded(url) or (_PLACEHOLDER if is_template else refuse_invalid(url))
            return self._refuse(Discovery(url, "", need.LINKED, parent.depth + 1), refusal)
        needs = need.LINKED
        if kind & kinds.FRAGMENT and self.profile.reads_anchors:
            needs |= need.ANCHORS
        if kind & kinds.STYLESHEET:
            needs |= need.STYLE
        if parent.needs & need.SITEMAP:
            return self._listed(Discovery(url, "", needs, parent.depth), kind, parent)
        lineage = lineage_of(url, parent.key, parent.lineage, signature)
        return self._admit(Discovery(url, "", needs, parent.depth + 1, 0, lineage), kind, parent)

    def _listed(self, found: Discovery, kind: int, sitemap: Task) -> Discovery | None:
        """A URL that a sitemap lists counts as a start, so it keeps the sitemap's depth."""
        if kind & kinds.SITEMAP:
            found.needs |= need.SITEMAP
            found.lineage = sitemap.lineage + 1
            if found.lineage > _MAX_SITEMAP_NESTING:
                found.refusal = _ENDLESS_INDEX
                return found
        elif found.url.startswith(WEB_SCHEMES) and self.scope.owns(host := self.plan.host_key(found.url)):
            if self.scope.kind == "page":
                return None if self._is_left_out(found.url) else self.start(found.url, need.LINKS)
            if host != LOCAL_HOST and not self.scope.contains(found.url, host):
                return None  # a sitemap speaks for the whole site, of which the user chose a part
        return self._admit(found, kind, sitemap)

    def _is_left_out(self, url: str) -> bool:
        if self._avoids_actions and self._is_action(url):
            return True
        return bool(self._include) and not first_match(self._include, url)

    def follow(self, request: StoredRequest, parent: Task) -> Discovery | None:
        """A request that a page's handler made. It is judged as a link to a page is."""
        request = self.rewritten(request)
        found = Discovery(request.url, "", need.LINKED, parent.depth + 1, priority=request.priority)
        is_file = request.label == FILE_LABEL
        return with_request(self._admit(found, kinds.ASSET if is_file else kinds.PAGE, parent, is_file), request)

    def why_not_followed(self, request: StoredRequest, parent: Task, found: Discovery | None) -> str:
        """Name the rule for which `follow` gave `found`, which is nothing to fetch."""
        url = self.rewritten(request).url
        host = self.plan.host_key(url)
        if found and found.refusal:
            return found.refusal.reason.value
        if self.excluded(url) or (self._include and not first_match(self._include, url)):
            return Reason.EXCLUDED.value
        if self.settings.depth is not None and parent.depth >= self.settings.depth:
            return "depth"
        is_file = request.label == FILE_LABEL
        return Reason.EXCLUDED.value if is_file or self.scope.contains(url, host) else "scope"

    def rewritten(self, request: StoredRequest) -> StoredRequest:
        """As links are. A URL that the user's code wrote loses only the parameters that the user named."""
        request, rewrite = self.marked(request), self._rewriters[request.is_link]
        return replace(request, url=url) if rewrite and (url := rewrite(request.url)) != request.url else request

    def marked(self, request: StoredRequest) -> StoredRequest:
        """The user's code may write a start's secret into a URL."""
        return replace(request, url=self._hider.in_text(request.url)) if self.plan.secrets else request

    @cached_property
    def _rewriters(self) -> dict[bool, Callable[[str], str] | None]:
        return {is_link: rewriter(self.settings, is_link) for is_link in (False, True)}

    def redirect(self, url: str, parent: Task, status: int | None = None) -> Discovery | None:
        needs = parent.needs & need.PASSED_BY_REDIRECTS
        found = Discovery(url, "", needs, parent.depth, parent.hops + 1, parent.lineage)
        if found.hops > MAX_REDIRECTS:
            return self._refuse(found, Refusal(Reason.REDIRECT_LOOP, f"more than {MAX_REDIRECTS} redirects"))
        is_file = parent.request is not None and parent.request.label == FILE_LABEL
        is_page = parent.needs & need.LINKS or (self.profile.keeps_records and parent.request and not is_file)
        admitted = self._admit(found, kinds.PAGE if is_page else kinds.ASSET, parent, is_file)
        return with_request(admitted, parent.request.redirected(status, url)) if parent.request else admitted

    def _admit(self, found: Discovery, kind: int, parent: Task, is_file: bool = False) -> Discovery | None:
        """A file that a spider downloads is wanted wherever it lives."""
        url = found.url
        if not url.startswith(WEB_SCHEMES) and not (parent.host == LOCAL_HOST and self.plan.mount_of(url)):
            if not self.profile.verifies_links:
                return self._refuse(found, OTHER_SCHEME)
            why = refuse_unrequestable(url, parent.key, self.plan)
            return self._refuse(found, why if why.reason in SKIP_REASONS else self.excluded(url) or why)
        host = found.host = self.plan.host_key(url)
        if refusal := self.excluded(url):
            return self._refuse(found, refusal)
        if url.endswith("/cdn-cgi/l/email-protection"):
            return self._refuse(found, _HIDDEN_MAIL)
        is_start = bool(found.needs & need.START)
        own = is_start or self.scope.owns(host)
        if not own and self.settings.no_external and not found.needs & need.SITEMAP:
            return self._refuse(found, _EXTERNAL)
        if not (own or found.hops) and self.profile.verifies_links and _EXAMPLE_HOST.search(host):
            return self._refuse(found, _EXAMPLE)
        for skips in () if own or found.hops else self._skips:
            if refusal := skips(url):
                return self._refuse(found, refusal)
        if self._avoids_actions and (refusal := self.action(url, host)):
            return self._refuse(found, refusal)
        if not own and not self.scope.follows_host(host) and not self.profile.keeps_assets:
            found.needs &= ~need.STYLE
        if is_start or self._follows(found, kind):
            if not self.settings.no_traps and host != LOCAL_HOST and (trap := growth_trap(url, found.lineage)):
                found.refusal = Refusal(Reason.TRAP, trap)
                return found
            found.needs |= need.LINKS
        elif not (
            is_file or self.profile.verifies_links or found.needs & need.SITEMAP or self._keeps_embedded(url, kind, own)
        ):
            return None
        if self._filters and not (
            is_start or found.needs & need.SITEMAP or all(admits(url) for admits in self._filters)
        ):
            return None
        found.needs |= _REQUEST
        return found

    def _follows(self, found: Discovery, kind: int) -> bool:
        if found.needs & need.SITEMAP:
            return False
        if (followed := self.profile.followed_kinds) is not None and not kind & followed:
            return False
        if self.profile.keeps_assets and kind & kinds.ASSET and _MEDIA_FILE.match(found.url):
            return False  # A page often links to the picture that it shows, and that is still no page.
        if self.settings.depth is not None and found.depth > self.settings.depth:
            return False
        if self._include and not first_match(self._include, found.url):
            return False
        if found.host == LOCAL_HOST and self.profile.verifies_links and _names_pdf(found.url):
            mount = self.plan.mount_of(found.url)  # a built site's PDFs are its own; a repository's are often not
            if mount and not mount.is_repository and self.settings.scope != "page":
                return True
        return self.scope.contains(found.url, found.host)

    def _keeps_embedded(self, url: str, kind: int, own: bool) -> bool:
        """What a page in scope embeds belongs to it, wherever it lives."""
        if not kind & kinds.ASSET:
            return False
        return self.profile.keeps_assets or (own and self.settings.documents and _names_pdf(url))

    def _refuse(self, found: Discovery, refusal: Refusal) -> Discovery | None:
        """Give a refused link a row if the run lists such links, or if a start leads there."""
        if refusal.reason not in self.profile.kept_refusals and not found.needs & need.START:
            return None
        found.needs &= need.LINKED | need.START
        found.refusal = refusal
        return found


def with_request(found: Discovery | None, request: StoredRequest) -> Discovery | None:
    """Make it the discovery of this request for its URL, if that is to be fetched."""
    if found and found.needs & need.FETCH:
        found.url, found.request = request.key, request
    return found


def _names_pdf(url: str) -> bool:
    return url.partition("?")[0].lower().endswith(".pdf")
