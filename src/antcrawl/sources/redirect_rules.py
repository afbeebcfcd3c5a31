"""The redirects and rewrites of static hosts: `_redirects`, `netlify.toml`, `vercel.json` and `firebase.json`."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import unquote

import msgspec

from antcrawl.sources.host_configs import host_configs
from antcrawl.support.config_patterns import config_pattern
from antcrawl.support.errors import UsageError
from antcrawl.support.patterns import lazy_pattern
from antcrawl.support.workspace import Workspace

_STATUS = lazy_pattern(r"(\d{3})(!?)")
_NETLIFY_WILDCARD = lazy_pattern(r"(/\*$|\*|(?<=/):[A-Za-z]\w*)")
_GROUP = r"\((?:[^()\\]|\\.|\((?:[^()\\]|\\.|\([^()]*\))*\))*\)"
_VERCEL_WILDCARD = lazy_pattern(
    rf"\\(.)|(/?)(?::(\w+)({_GROUP})?|({_GROUP}))([*+?]?)|\{{((?:{_GROUP}|[^{{}}()])*+)\}}([*+?]?)|(.)"
)
_GLOB_TOKEN = lazy_pattern(r":([A-Za-z]\w*)(\*?)|\{([^{}]*)\}|/?\*\*|.")
_PLAIN_ROUTE = lazy_pattern(r"\^?((?:[\w/.~%-]|\\\W)*?)(?:/\??)?\$?")
_REFERENCE = lazy_pattern(r":([A-Za-z]\w*)[*+]?|\$(\d)")


class RedirectRule(msgspec.Struct, frozen=True):
    pattern: re.Pattern[str]  # for a path with no slash at its end
    to: str
    status: int  # 200 is a rewrite
    is_forced: bool  # it applies even if there is a file
    query: tuple[tuple[str, str], ...] = ()  # the parameters that a request must have, each with its `:name` or value
    host: str = ""
    texts: tuple[str, ...] = ()  # These stand between its wildcards, so every path that it matches holds them.
    slash: bool | None = None  # whether a path must end in a slash, or must not; None if the host takes either

    @property
    def only_path(self) -> str | None:
        """The one path that it matches, decoded; None if it has a wildcard."""
        return None if self.pattern.groups else unquote(re.sub(r"\\(.)", r"\1", self.pattern.pattern))

    @property
    def is_fallback(self) -> bool:
        """Tell whether it answers with an error, or with one page of the site for many paths."""
        has_one_page = self.pattern.groups and "://" not in self.to and not _REFERENCE.search(self.to)
        return self.status >= 400 or bool(self.status == 200 and has_one_page)

    def destination(self, path: str, parameters: dict[str, str]) -> str | None:
        """Where the rule sends a request, or None if it does not apply."""
        match = self.pattern.fullmatch(path.rstrip("/")) or self.pattern.fullmatch(unquote(path).rstrip("/"))
        match = match or self.pattern.fullmatch(path)
        if match is None or self.slash not in (None, path.endswith("/")):
            return None
        values = match.groupdict("") | {str(number): text for number, text in enumerate(match.groups(""), 1)}
        for name, wanted in self.query:
            if name not in parameters or not (wanted.startswith(":") or wanted == parameters[name]):
                return None
            values[wanted[1:]] = parameters[name]
        return _REFERENCE.sub(lambda name: values.get(name[1] or name[2], name[0]), self.to)


class RedirectRules:
    """Finds the few rules that may match a path, of the thousands that a site can have.

    A rule with wildcards is filed under the rarest of its texts, and is found by any path that holds this text.
    """

    def __init__(self, rules: Iterable[RedirectRule]) -> None:
        self._rules = list(rules)
        self._by_path: dict[str, list[int]] = {}
        self._by_text: dict[str, list[int]] = {}
        counts = Counter(text for rule in self._rules for text in rule.texts)
        for number, rule in enumerate(self._rules):
            if (path := rule.only_path) is not None:
                self._by_path.setdefault(path, []).append(number)
            else:
                rarest = min(filter(None, rule.texts), key=lambda text: (counts[text], -len(text)), default="")
                self._by_text.setdefault(rarest, []).append(number)
        self._lengths = set(map(len, self._by_text))

    def __len__(self) -> int:
        return len(self._rules)

    def near(self, paths: Iterable[str]) -> list[RedirectRule]:
        numbers: set[int] = set()
        for path in paths:
            numbers.update(self._by_path.get(unquote(path).rstrip("/"), ()))
            for form in {path, unquote(path)}:
                pieces = {form[at : at + length] for length in self._lengths for at in range(len(form) - length + 1)}
                numbers.update(number for text in pieces & self._by_text.keys() for number in self._by_text[text])
        return [self._rules[number] for number in sorted(numbers)]


def load_rules(folder: str, workspace: Workspace, is_built: bool = True) -> list[RedirectRule]:
    """The rules for a built site, in the order that they are tried. Raises `UsageError`.

    A site that is not built yet takes the rules for any folder.
    """
    rules: list[RedirectRule] = []
    configs = workspace.once(host_configs, folder, is_built)
    is_on_cloudflare = {config.host for config in configs} == {"", "cloudflare"}
    for host, path, settings in configs:
        try:
            if not host:
                rules += _redirects_file(settings["text"], is_on_cloudflare)
            elif host == "netlify":
                rules += _netlify(settings)
            elif host == "firebase":
                rules += _firebase(settings["sites"])
            elif host == "vercel":
                is_next = any(name.startswith("next.config.") for name in workspace.listing(os.path.dirname(path)))
                rules += [*_vercel(settings, is_next or "trailingSlash" in settings), *_vercel_routes(settings)]
        except KeyError as error:
            raise UsageError(f"{os.path.relpath(path)} has a rule without {error}") from None
        except (ValueError, TypeError, AttributeError, RecursionError, re.error) as error:
            raise UsageError(f"{os.path.relpath(path)} is not valid: {error}") from None
    return rules


def _redirects_file(text: str, is_on_cloudflare: bool) -> Iterator[RedirectRule]:
    """Each line is `FROM [name=value...] TO [STATUS[!]] [conditions]`. Hosts skip a line that is not."""
    for line in text.split("\n"):
        source, *words = re.sub(r"(?:^|\s)#.*", "", line).split() or [""]
        at = next((at for at, word in enumerate(words) if word.startswith(("/", "http")) or "=" not in word), None)
        if at is not None and not _STATUS.fullmatch(words[at]):
            query = {name: value for name, _, value in (word.partition("=") for word in words[:at])}
            status = _STATUS.fullmatch("".join(words[at + 1 : at + 2]))
            code = int(status[1]) if status else 301
            is_forced = bool(status and status[2]) or (is_on_cloudflare and 300 <= code < 400)
            rule = _netlify_rule(source, words[at], code, is_forced and not words[at + 2 :], query)
            yield _strict(rule, source) if is_on_cloudflare else rule


def _strict(rule: RedirectRule, source: str) -> RedirectRule:
    """Make a rule without wildcards tell `/a` from `/a/`, as Vercel and Cloudflare do."""
    return rule if rule.pattern.groups else msgspec.structs.replace(rule, slash=source.endswith("/"))


def _netlify(config: dict[str, Any]) -> Iterator[RedirectRule]:
    """A rule without `to` only says who may see the files at its path."""
    for rule in config.get("redirects", ()):
        if to := rule.get("to") or rule.get("destination"):
            is_forced = bool(rule.get("force")) and not rule.get("conditions")
            source = rule.get("origin") or rule["from"]
            yield _netlify_rule(source, to, int(rule.get("status", 301)), is_forced, rule.get("query", {}))


def _netlify_rule(source: str, to: str, status: int, is_forced: bool, query: dict[str, str]) -> RedirectRule:
    is_forced = is_forced and status not in (401, 403)  # An earlier rule lets some visitors see the file.
    host = ""
    if "://" in source:
        host, _, source = source.partition("://")[2].partition("/")
    pattern, pieces = "", _NETLIFY_WILDCARD.split(("/" + source.lstrip("/")).rstrip("/"))
    for at, piece in enumerate(pieces):
        name = "splat" if "*" in piece else piece[1:]
        group = "(?:" if f"<{name}>" in pattern else f"(?P<{name}>"
        wildcards = {"/*": f"(?:/{group}.*))?", "*": f"{group}.*)"}
        pattern += wildcards.get(piece, f"{group}[^/]+)") if at % 2 else re.escape(piece)
    texts = tuple(pieces[::2])
    return RedirectRule(config_pattern(pattern), str(to), status, is_forced, tuple(query.items()), host, texts)


def _vercel(config: dict[str, Any], mends_slashes: bool) -> Iterator[RedirectRule]:
    """`mends_slashes` says that the host or a framework adds or drops a closing slash, and then tries again."""
    for kind, status in (("redirects", 308), ("rewrites", 200)):
        for rule in filter(_is_for_any_host, config.get(kind, ())):
            source = rule["source"].removesuffix("{/}?").rstrip("/")
            texts = _VERCEL_WILDCARD.sub(lambda token: token[1] or token[9] or "\0", source).split("\0")
            pattern = _compile(_VERCEL_WILDCARD.sub(_as_regex, source), is_plain=len(texts) == 1)
            is_forced = kind == "redirects" and not _conditions(rule)
            found = RedirectRule(pattern, str(rule["destination"]), status, is_forced, texts=tuple(texts))
            yield found if mends_slashes or rule["source"].endswith("{/}?") else _strict(found, rule["source"])


def _vercel_routes(config: dict[str, Any]) -> Iterator[RedirectRule]:
    """Read `routes`, whose sources are regular expressions. They come before the files, until one may serve a file."""
    is_before_files = True
    for route in filter(_is_for_any_host, config.get("routes", ())):
        if route.get("handle") in ("hit", "error"):
            return
        location = next((to for name, to in route.get("headers", {}).items() if name.lower() == "location"), None)
        to, status = location or route.get("dest") or route.get("destination"), int(route.get("status", 200))
        is_redirect = 300 <= status < 400
        is_before_files = is_before_files and bool(is_redirect or route.get("continue"))
        if route.get("continue") or not (to or status >= 400) or "GET" not in route.get("methods", ["GET"]):
            continue
        source = route.get("source") or route["src"]
        if plain := _PLAIN_ROUTE.fullmatch(source):
            pattern = _compile(re.escape(plain[1].replace("\\", "")), is_plain=True)
        else:
            pattern = _compile(re.sub(r"\(\?<(?=\w)", "(?P<", source), is_plain=False)
        to = re.sub(r"\$(?=[A-Za-z])", ":", str(to or "/"))
        to = to if "://" in to else "/" + to.lstrip("/")
        yield RedirectRule(pattern, to, status, is_before_files and not _conditions(route))


def _firebase(sites: list[dict[str, Any]]) -> Iterator[RedirectRule]:
    """A source is a glob, which may have `:names`. No rule is forced, since it may be another site's."""
    for site in sites:
        for kind, status in (("redirects", 301), ("rewrites", 200)):
            for rule in (one for one in site.get(kind, ()) if "destination" in one):
                glob = ("/" + rule.get("source", "").lstrip("/")).rstrip("/")
                pattern = rule.get("regex") or _GLOB_TOKEN.sub(_glob_as_regex, glob)
                yield RedirectRule(_compile(pattern, pattern == re.escape(glob)), rule["destination"], status, False)


def _glob_as_regex(token: re.Match[str]) -> str:
    if token[1]:
        return f"(?P<{token[1]}>{'.*' if token[2] else '[^/]+'})"
    if token[3] is not None:
        return f"(?:{'|'.join(_GLOB_TOKEN.sub(_glob_as_regex, one) for one in token[3].split(','))})"
    return {"/**": "(?:/.*)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}.get(token[0], re.escape(token[0]))


def _conditions(rule: dict[str, Any]) -> list[dict[str, Any]]:
    return [*rule.get("has", ()), *rule.get("missing", ())]


def _is_for_any_host(rule: dict[str, Any]) -> bool:
    return not any(condition.get("type") == "host" for condition in _conditions(rule))


def _compile(pattern: str, is_plain: bool) -> re.Pattern[str]:
    """A group is what marks a pattern that matches several paths."""
    return config_pattern(pattern if is_plain else f"(?:{pattern})()")


def _as_regex(token: re.Match[str]) -> str:
    """One token of path-to-regexp, such as `/:name`, `/:name*`, `:name(\\d+)`, `(.*)` or `{/old}?`."""
    escaped, slash, name, own, unnamed, repeat, braced, braces_repeat, plain = token.groups()
    if escaped or plain:
        return re.escape(escaped or plain)
    if braced is not None:
        return f"(?:{_VERCEL_WILDCARD.sub(_as_regex, braced)}){braces_repeat}"
    one = f"(?:{(own or unnamed or '([^/]+)')[1:-1]})"
    group = f"({f'?P<{name}>' if name else ''}{one}{f'(?:/{one})*' if repeat in ('*', '+') and slash else ''})"
    return f"(?:{slash}{group})?" if repeat in ("*", "?") else slash + group


def route_rule(source: str, destination: str) -> RedirectRule:
    """A redirect in the syntax of Vercel, which Next.js and Mintlify share. Raises `re.error`."""
    return RedirectRule(config_pattern(_VERCEL_WILDCARD.sub(_as_regex, source.rstrip("/"))), destination, 308, True)
