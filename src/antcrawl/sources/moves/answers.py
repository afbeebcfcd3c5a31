"""Tells what a visitor to one of a site's URLs gets, by its pages, its redirects and its host's rules."""

import os
import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple
from urllib.parse import quote, unquote, urljoin, urlsplit

from antcrawl.model.faults import LinkFault
from antcrawl.model.plan import SiteRoot
from antcrawl.model.request import MAX_REDIRECTS
from antcrawl.sources.generators.registry import site_at
from antcrawl.sources.generators.site import EXTERNAL, Target, split_link, without_base
from antcrawl.sources.moves.lists import Entry, RedirectList, lists_of
from antcrawl.sources.moves.spellings import base_of
from antcrawl.sources.navigation.addresses import address_of
from antcrawl.sources.redirect_rules import RedirectRule, RedirectRules, load_rules
from antcrawl.support.errors import UsageError
from antcrawl.support.workspace import Workspace


class Outcome(Enum):
    PAGE = auto()  # It ends at one of the site's files.
    ELSEWHERE = auto()  # It is sent to another host, or a rule says that it is gone.
    UNKNOWN = auto()  # The build or the host may answer it.
    NOTHING = auto()


class Answer(NamedTuple):
    outcome: Outcome
    path: str = ""  # This is the file at which it ends.
    steps: tuple[str, ...] = ()  # These are the URLs to which it is redirected, in order.


class Published:
    """One site in one workspace. Make it through `Workspace.once`."""

    def __init__(self, root: SiteRoot, workspace: Workspace) -> None:
        """Raises `UsageError` if the site's config is malformed."""
        self.root, self.site = root, site_at(root, workspace)
        self.base = base_of(self.site)

    @cached_property
    def lists(self) -> list[RedirectList]:
        return self.site.workspace.once(lists_of, self.root.generator, self.site)

    @cached_property
    def origin(self) -> str:
        """The scheme and the host at which it is published, or nothing if they are unknown."""
        address = urlsplit(address_of(self.root.generator, self.site) or "")
        return f"{address.scheme}://{address.netloc}" if address.netloc else ""

    @property
    def has_malformed_rules(self) -> bool:
        return self._rules is None

    def redirected_urls(self) -> Iterator[tuple[str, Entry]]:
        """Yield each single URL that a list redirects."""
        entries = (entry for one in self.lists for entry in one.entries if entry.is_plain)
        return ((entry.old_url, entry) for entry in entries if entry.old_url)

    def answer(self, url: str, base: str | None = None) -> Answer:
        """Follow a URL to its end. With `base`, the URL is below that path, and not below the site's own."""
        steps: list[str] = []
        link = None
        if base and base != self.base:
            address = base[:-1] + url
            if not address.startswith(self.base):
                if not (ruled := self._by_host([address], False)):
                    return Answer(Outcome.NOTHING)
                link = ruled[1]
            url = without_base(address, self.base)
        while len(steps) < MAX_REDIRECTS:
            if link is None:
                step = self._step(url)
                if isinstance(step, Answer):
                    return step._replace(steps=tuple(steps))
                link = step
            if EXTERNAL.match(link):
                return Answer(Outcome.ELSEWHERE, steps=(*steps, link))
            url, link = without_base(split_link(urljoin(quote(url), link))[0], self.base), None
            steps.append(url)
        return Answer(Outcome.NOTHING, steps=tuple(steps))

    def new_url_of(self, url: str, path: str) -> str | None:
        """Give the URL of a file's page in the language of an old URL, or None if the file is not published."""
        urls = list(self.site.urls_of(path))
        return next((one for one in urls if one == self.site.language_prefix(url) + urls[0]), next(iter(urls), None))

    def as_linked(self, url: str) -> str:
        """Give a URL as the site's own links spell it, and so as visitors have it."""
        return re.sub(r"(?<=/)index\.html$|\.html$", "", url) if self.site.has_clean_urls else url

    def rules_for(self, url: str) -> list[tuple[RedirectRule, str]]:
        """Give the host's rules that match a URL, in their order, each with its destination."""
        return list(self._matches(self._addresses(url)))

    def _addresses(self, url: str) -> list[str]:
        """Give the paths by which a host's rule may name a URL. Most hosts show `/a.html` as `/a`."""
        urls = (url, url.removesuffix("index.html").removesuffix(".html"))
        return list(dict.fromkeys(base + one for one in urls for base in ("", self.base[:-1])))

    def _step(self, url: str) -> Answer | str:
        """Give the answer, or the link to follow."""
        site, addresses = self.site, self._addresses(url)
        target, language = self._target(url), site.language_prefix(url)
        ruled = self._by_host(addresses, True)
        if not ruled:
            if not target.fault and (site.is_inferred or site.lookup(url)):
                return Answer(Outcome.PAGE, target.path)
            for prefix in dict.fromkeys(["", language]):  # Each language is built with the generator's list.
                if entry := self._entries.get(url_key(url.removeprefix(prefix))):
                    return entry.new_url if EXTERNAL.match(entry.new_url) else quote(prefix + entry.new_url)
            ruled = self._by_host(addresses, False)
        if ruled:
            return Answer(Outcome.ELSEWHERE) if ruled[0].status >= 400 else ruled[1]
        if not target.fault:
            if language and self.rules_for(url.removeprefix(language)):  # A host's rule is for one language alone.
                return Answer(Outcome.NOTHING)
            return Answer(Outcome.PAGE, target.path) if os.path.isabs(target.path) else Answer(Outcome.ELSEWHERE)
        # Only some hosts answer `/a/` with `a.html`, so that takes a sign of one.
        needs_host = site.lookup(url.rstrip("/") + ".html") and not site.may_generate(url)
        return Answer(Outcome.UNKNOWN if target.fault is LinkFault.GENERATED and not needs_host else Outcome.NOTHING)

    def _target(self, url: str) -> Target:
        site = self.site
        if not site.is_inferred:
            return site.at_url(url)
        found = site.find(os.path.join(site.sources, "index.md"), quote(url), "a")
        return found or Target(url, fault=LinkFault.GENERATED)

    def _by_host(self, addresses: list[str], only_forced: bool) -> tuple[RedirectRule, str] | None:
        """Give the first rule that matches, unless it is one for a fallback page."""
        for rule, link in self._matches(addresses):
            if rule.is_fallback and not (rule.status == 410 or (rule.status >= 400 and rule.only_path)):
                return None
            # A rule that only adds or removes a slash matches its own destination.
            if (rule.is_forced or not only_forced) and url_key(unquote(link)) not in map(url_key, addresses):
                return rule, link
        return None

    def _matches(self, addresses: list[str]) -> Iterator[tuple[RedirectRule, str]]:
        spellings = [quote(one, safe=safe) for one in addresses for safe in ("/!$&'()*+,:;=@", "/!$&'()+,;@")]
        spellings = list(dict.fromkeys(spellings))
        for rule in self._rules.near(spellings) if self._rules else ():
            if link := next(filter(None, (rule.destination(one, {}) for one in spellings)), None):
                yield rule, link

    @cached_property
    def _entries(self) -> dict[str, Entry]:
        """The generator's own redirects. The first for a URL counts."""
        own = [entry for one in self.lists if not one.kind.is_of_host for entry in one.entries if entry.is_plain]
        return {url_key(entry.old_url): entry for entry in reversed(own) if entry.old_url}

    @cached_property
    def _rules(self) -> RedirectRules | None:
        listing = next((one.origin for one in self.lists if one.origin.endswith("_redirects")), None)
        try:
            rules = load_rules(os.path.dirname(listing) if listing else self.site.folder, self.site.workspace, False)
        except UsageError:
            return None
        return RedirectRules(rule for rule in rules if not rule.host)


def url_key(url: str) -> str:
    """Give what a folder's spellings have in common."""
    return re.sub(r"/+(?:index\.html)?$", "", url)


def page_key(url: str) -> str:
    """Give what all the spellings of one page's URL have in common."""
    return re.sub(r"(?:/index)?(?:\.html?|\.mdx?|/)?$", "", url, count=1)
