"""A folder, together with the rules of the host that will publish it."""

import contextlib
import os
import posixpath
from urllib.parse import parse_qsl

from antcrawl.extract.resolver import join_below
from antcrawl.model.fetch_error import FetchError
from antcrawl.model.plan import Mount
from antcrawl.model.result import Reason
from antcrawl.model.urls import host_of, join, target_of
from antcrawl.sources.folder import Folder
from antcrawl.sources.hosts import Hosting
from antcrawl.sources.redirect_rules import RedirectRule, RedirectRules, load_rules
from antcrawl.support.errors import UsageError
from antcrawl.support.workspace import Workspace

_FUNCTIONS = ("/.netlify/", "/api/")


class StaticHost:
    def __init__(self, mount: Mount, workspace: Workspace) -> None:
        self._mount, self._workspace, self._folder = mount, workspace, Folder(mount, workspace)
        self._is_published = not mount.prefix.startswith("file:")
        self._hosting = Hosting(mount.folder, workspace, mount.prefix)
        rules: list[RedirectRule] = []
        self._problem = ""
        try:
            if mount.is_root:
                rules = [
                    rule for rule in load_rules(mount.folder, workspace) if rule.host in ("", host_of(mount.prefix))
                ]
        except UsageError as error:
            self._problem = f"; redirects were not followed, because {error}"
        self._rules, self._forced = RedirectRules(rules), RedirectRules(rule for rule in rules if rule.is_forced)
        self._redirects = RedirectRules(rule for rule in rules if 300 <= rule.status < 400)

    def locate(self, url: str, is_start: bool) -> tuple[str, str]:
        """As `Folder.locate`. For a redirect, no file and the destination. A start is read even if a rule hides it."""
        try:
            found = self._folder.locate(url)
            if self._mount.is_root and not is_start and _lacks_html_suffix(url, found[1]):
                self._require_clean_url(has_slash=False)
        except FetchError as error:
            if error.reason is not Reason.MISSING_FILE:
                raise
            page = self._page_without_slash(url)
            if page and self._hosting.adds_html(has_slash=True):
                return "", self._follow(self._forced, url) or page
            if destination := self._follow(self._rules, url):
                return "", destination
            if public := self._in_public_folder(url):
                return "", public
            if self._mount.is_root and (answerer := self._hosting.answerer_of(self._path_of(url))):
                message = f"no such file, but {answerer} may answer it"
                raise FetchError(Reason.GENERATED, message, uncertain=True) from None
            if page:
                self._require_clean_url(has_slash=True)
            raise FetchError(error.reason, error.message + self._problem) from None
        destination = None if is_start else self._follow(self._forced, url)
        return ("", destination) if destination else found

    def _path_of(self, url: str) -> str:
        return url[len(self._mount.prefix) - 1 :].partition("?")[0]

    def _page_without_slash(self, url: str) -> str | None:
        """For `about/`, give the URL of `about.html` if there is such a file."""
        address = url.partition("?")[0]
        if self._mount.is_root and address.endswith("/") and address != self._mount.prefix:
            with contextlib.suppress(FetchError):
                return self._folder.locate(address[:-1] + ".html")[1]
        return None

    def _require_clean_url(self, has_slash: bool) -> None:
        """Raise `FetchError` unless the host surely adds `.html` to a URL with this ending."""
        if (adds_html := self._hosting.adds_html(has_slash)) is None:
            raise FetchError(Reason.GENERATED, "only some hosts find the page without its .html", uncertain=True)
        if not adds_html:
            raise FetchError(Reason.MISSING_FILE, "no such file, and the site's host does not add .html to this URL")

    def _in_public_folder(self, url: str) -> str | None:
        """Look for the file in `public/` and `static/`.

        Beside a package.json, the pages are a bundler's input, and it serves such a folder at the root too.
        """
        if self._mount.is_root and self._workspace.is_file(os.path.join(self._mount.folder, "package.json")):
            for folder in ("public/", "static/"):
                with contextlib.suppress(FetchError):
                    return self._folder.locate(url.replace(self._mount.prefix, self._mount.prefix + folder, 1))[1]
        return None

    def redirect_of(self, url: str) -> str | None:
        """Where a rule sends the browser that asks for this URL. A rewrite sends it nowhere."""
        with contextlib.suppress(FetchError):
            if (destination := self._follow(self._redirects, url)) and self.locate(url, False) == ("", destination):
                return destination
        return None

    def redirect_status(self, url: str) -> int | None:
        """The status with which `redirect_of` is sent."""
        match = self._match(self._redirects, url)
        return match[0].status if match and self.redirect_of(url) else None

    def forced_answer(self, url: str) -> str | None:
        """The URL that a forced redirect or rewrite puts in this one's place. A forced error raises `FetchError`."""
        return self._follow(self._forced, url)

    def _follow(self, rules: RedirectRules, url: str) -> str | None:
        """Where the first rule that matches leads."""
        match = self._match(rules, url)
        return self._obey(*match) if match else None

    def _match(self, rules: RedirectRules, url: str) -> tuple[RedirectRule, str, str, str | None] | None:
        if not rules:
            return None
        prefix = self._mount.prefix
        path, _, query = url[len(prefix) - 1 :].partition("?")
        parameters = dict(parse_qsl(query, keep_blank_values=True))
        base = target_of(prefix)[:-1] if self._is_published else ""
        paths = dict.fromkeys((base + path, path))  # under a base path, a rule may be written with it or without
        for rule in rules.near(paths):
            for written in paths:
                if (to := rule.destination(written, parameters)) is not None:
                    destination = join_below(prefix, url, to) if written == path else join(url, to)
                    if destination != url:
                        return rule, path, to, destination
        return None

    def _obey(self, rule: RedirectRule, path: str, to: str, destination: str | None) -> str | None:
        if rule.status >= 400:
            if self._hosting.answerer_of(path):
                return None
            raise FetchError(Reason.MISSING_FILE, f"the site's rules answer it with {rule.status}")
        if rule.status == 200 and to.startswith(_FUNCTIONS):
            raise FetchError(Reason.GENERATED, f"no such file, but the function at {to} answers it", uncertain=True)
        is_catch_all = rule.status == 200 and to == rule.to and rule.pattern.groups and "://" not in to
        if is_catch_all and not rule.is_forced:  # as for a single-page application
            if posixpath.splitext(path)[1][1:].isalpha():
                return None  # a page is no answer for an image or a script
            raise FetchError(Reason.GENERATED, f"no such file, but scripts in {to} may know the route", uncertain=True)
        return destination


def _lacks_html_suffix(url: str, own_url: str) -> bool:
    """Tell whether a URL such as `about` was answered with `about.html`."""
    is_page = own_url != url and own_url.endswith(".html") and not own_url.endswith("/index.html")
    return is_page and not url.partition("?")[0].endswith((".html", "/"))
