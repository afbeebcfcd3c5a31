"""What a site's static host answers besides its files. Only what holds on each possible host is claimed."""

import os
import posixpath
import re
from functools import cached_property
from typing import NamedTuple

from antcrawl.sources.git.commands import repository_root
from antcrawl.sources.host_configs import HostConfig, host_configs
from antcrawl.support.errors import UsageError
from antcrawl.support.patterns import lazy_pattern
from antcrawl.support.workspace import Workspace

# These need no config, so a site may have them without any other sign of its host.
_RESERVED = {"/.netlify/": "Netlify", "/_vercel/": "Vercel", "/cdn-cgi/": "Cloudflare"}
_PUBLISHES_TO_GITHUB = lazy_pattern(r"actions/deploy-pages|actions-gh-pages|github-pages-deploy-action|gh-deploy")
_FUNCTION = lazy_pattern(r"(?![._])(.+)\.(?:[cm]?[jt]sx?|py|go|rb)")
_MAX_DEPTH = 20


class _Endings(NamedTuple):
    """Whether a host answers these URLs with `about.html`. None means that it may."""

    bare: bool | None  # `/about`
    slash: bool | None  # `/about/`


_CLEAN, _NO_SLASH, _UNSURE = _Endings(True, True), _Endings(True, False), _Endings(None, None)
_BY_DOMAIN = {
    ".netlify.app": _CLEAN,
    ".pages.dev": _CLEAN,
    ".github.io": _NO_SLASH,
    ".readthedocs.io": _NO_SLASH,
}


class Hosting:
    def __init__(self, folder: str, workspace: Workspace, address: str = "", is_built: bool = True) -> None:
        """`address` is the URL at which the folder is published, if that is known."""
        self._folder, self._workspace, self._is_built = folder, workspace, is_built
        self._domain = address.partition("//")[2].partition("/")[0].lower()

    def adds_html(self, has_slash: bool) -> bool | None:
        """Tell whether `/about`, or `/about/`, finds `about.html`. None means that only some hosts would."""
        if not has_slash and all(_endings_of(config, self._workspace).bare for config in self._configs):
            return True  # Nearly every host does this, so only a config puts it in doubt.
        answers = {endings.slash if has_slash else endings.bare for endings in self._endings}
        return answers.pop() if len(answers) == 1 else None

    def answerer_of(self, path: str) -> str | None:
        """Name the service or function that may answer a path for which there is no file."""
        if host := next((host for start, host in _RESERVED.items() if path.startswith(start)), None):
            return host
        is_route = not posixpath.splitext(path)[1][1:].isalpha()
        if is_route and self._workspace.exists(os.path.join(self._folder, "_worker.js")):
            return "the site's Worker"
        for host, config_path, settings in self._configs:
            project = os.path.dirname(config_path)
            if host == "vercel" and path.startswith("/api/") and self._has_function(project, path):
                return "a function in api/"
            if host == "netlify" and any(pattern.fullmatch(path) for pattern in self._edge_paths):
                return "an edge function"
            if host == "cloudflare" and self._has_function(os.path.join(project, "functions"), path):
                return "a function in functions/"
            if host == "cloudflare" and is_route and self._may_answer(project, settings.get("main", ""), path):
                return "the site's Worker"
            if host == "cloudflare" and is_route and settings.get("not_found_handling") == "single-page-application":
                return "a script in /index.html"
        return None

    def _may_answer(self, project: str, main: str, path: str) -> bool:
        """Whether a Worker may answer a path that a site lacks.

        One in a hidden folder is a framework's, which serves the sources. So does one that hands requests to the
        site's files, if it has no module of its own, no redirect, and not the path's first name.
        """
        if not main or self._is_built or main.removeprefix("./").startswith("."):
            return bool(main) and self._is_built
        script = os.path.normpath(os.path.join(project, main))
        text = self._workspace.text(script) if self._workspace.stays_in(script, repository_root(project)) else ""
        has_routes = re.search(rf"""(?i)redirect|from ["']\.|["'`]/{re.escape(path.split("/")[1])}\b""", text)
        return "ASSETS.fetch" not in text or bool(has_routes)

    def _has_function(self, folder: str, path: str) -> bool:
        """Follow a path through a folder of functions, where `[id]` is any name and `[...rest]` or `[[rest]]` many."""
        folders = [folder]
        segments = list(filter(None, path.split("/")))[:_MAX_DEPTH]
        for left, segment in zip(range(len(segments), -1, -1), [*segments, "index"], strict=True):
            entries = [(one, name) for one in folders for name in self._workspace.listing(one)]
            for stem in (found[1] for _, name in entries if (found := _FUNCTION.fullmatch(name))):
                is_last = left == 1 and stem.startswith("[")
                if stem.startswith(("[[", "[...")) or is_last or (left <= 1 and stem == segment):
                    return True
            folders = [os.path.join(one, name) for one, name in entries if name == segment or name.endswith("]")]
        return False

    @cached_property
    def _configs(self) -> list[HostConfig]:
        try:
            configs = self._workspace.once(host_configs, self._folder, self._is_built)
            return [one for one in configs if one.host not in ("", "firebase")]  # Only their rules are known.
        except UsageError:  # The reader of the redirects says what is wrong.
            return []

    @cached_property
    def _edge_paths(self) -> list[re.Pattern[str]]:
        """The paths of Netlify's edge functions. One that covers the whole site only changes its pages."""
        lists = (config.settings.get("edge_functions") for config in self._configs)
        entries = (one for found in lists if isinstance(found, list) for one in found)
        paths = [one.get("path") for one in entries if isinstance(one, dict)]
        pieces = (re.split(r"\*|:\w+", path) for path in paths if isinstance(path, str) and path != "/*")
        return [re.compile(".*".join(map(re.escape, texts))) for texts in pieces]

    @cached_property
    def _endings(self) -> list[_Endings]:
        """What each host does for which there is evidence. A site may have one for previews and another for itself."""
        found = [_endings_of(config, self._workspace) for config in self._configs]
        found += [endings for domain, endings in _BY_DOMAIN.items() if self._domain.endswith(domain)]
        top, workspace = repository_root(self._folder), self._workspace
        folder = os.path.join(top, ".github", "workflows")
        workflows = (os.path.join(folder, name) for name in workspace.listing(folder))
        is_on_github = workspace.is_file(os.path.join(self._folder, "CNAME")) or any(
            _PUBLISHES_TO_GITHUB.search(workspace.text(path)) for path in workflows if workspace.stays_in(path, top)
        )
        if is_on_github or any(name.startswith(".readthedocs.y") for name in workspace.listing(top)):
            found.append(_NO_SLASH)
        return found


def _endings_of(config: HostConfig, workspace: Workspace) -> _Endings:
    settings = config.settings
    if config.host == "vercel":
        if settings.get("cleanUrls"):
            return _CLEAN if "trailingSlash" in settings else _Endings(True, None)
        # Vercel detects a framework from package.json, and some frameworks bring routes of their own.
        may_detect = workspace.is_file(os.path.join(os.path.dirname(config.path), "package.json"))
        return _UNSURE if settings.get("framework", may_detect) else _Endings(False, False)
    return _Endings(False, False) if settings.get("html_handling") == "none" else _CLEAN
