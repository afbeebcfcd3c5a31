"""Changes links as they are read: `--remap`, and the parameters that only make one page look like many."""

import fnmatch
import os
import re
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from urllib.parse import unquote_plus

from xxhash import xxh3_64_intdigest

from antcrawl.config.settings import Settings
from antcrawl.model.urls import WEB_SCHEMES, normalize, split_userinfo, typed_url
from antcrawl.support.errors import UsageError
from antcrawl.support.patterns import lazy_pattern

TRACKING_PARAMETERS = (
    *("utm_*", "mtm_*", "pk_campaign", "pk_kwd", "gclid", "gclsrc", "gad_source", "gbraid", "wbraid", "dclid"),
    *("fbclid", "msclkid", "yclid", "twclid", "ttclid", "igshid", "srsltid", "mc_cid", "mc_eid", "mkt_tok"),
    *("_ga", "_gl", "_hsenc", "_hsmi", "__hstc", "__hssc", "__hsfp"),
)
SESSION_PARAMETERS = ("jsessionid", "phpsessid", "aspsessionid*", "cfid", "cftoken", "oscsid", "zenid")
# These names can also be ordinary ids, so they are dropped only when a cookie has the same value.
_MAYBE_SESSION = lazy_pattern(r"(?<=[?&;])(?:sid|sessid|session_?id)=([\w%.-]+)(?=$|[?&;/])", re.IGNORECASE)
_SHORTEST_ID = 8
_PATTERN_SYNTAX = lazy_pattern(r"^[(^]|\$$|\*|\\[.dw/]|\.\+|\(\?|\[\^|s\?:|\([^()]*\|")
_PATH_PARAMETER = lazy_pattern(r";([^;/]*)")


def rewriter(settings: Settings, crawling: bool) -> Callable[[str], str] | None:
    """Return the function that rewrites a link, or None if these settings change no link."""
    defaults = crawling and not settings.keep_params
    if not (defaults or settings.strip_param or settings.remap):
        return None
    return _Rewriter(settings, defaults).rewrite


def quoted_cookies(header: bytes, set_cookies: Iterable[bytes], data: bytes) -> list[int]:
    """Give a hash of each cookie's value that a page has as a parameter's. `header` is a Cookie header."""
    pairs = (*header.split(b";"), *(line.partition(b";")[0] for line in set_cookies))
    values = {pair.partition(b"=")[2].strip(b'"') for pair in pairs}
    return sorted(xxh3_64_intdigest(value) for value in values if len(value) >= _SHORTEST_ID and b"=" + value in data)


def without_session_ids(url: str, quoted: Collection[int]) -> str:
    """Drop each parameter such as `sid` whose value is among its page's `quoted_cookies`."""
    for match in reversed(list(_MAYBE_SESSION.finditer(url))) if quoted and "=" in url else ():
        if xxh3_64_intdigest(match[1].encode()) in quoted:
            before, after = url[: match.start()], url[match.end() :]
            url = before + after[1:] if after.startswith("&") else before[:-1] + after
    return url


def remappings(rules: Iterable[str]) -> list[tuple[str, str]]:
    """Parse FROM=TO rules into pairs without trailing slashes, the longest FROM first."""
    pairs = []
    for rule in rules:
        old, _, new = rule.partition("=")
        try:
            if new.startswith((".", "/", "\\")) or os.path.isdir(new):
                if not os.path.isdir(new):
                    raise UsageError(f"{new!r} is not a folder")
                new = normalize("file:///" + Path(new).resolve().as_posix().lstrip("/")) or new
            else:
                new, userinfo = split_userinfo(typed_url(new))
                if userinfo:
                    raise UsageError("a password here would be in every report; give it with --auth and --auth-host")
            pairs.append((typed_url(old).rstrip("/"), new.rstrip("/")))
        except UsageError as error:
            raise UsageError(f"--remap: {error}") from None
    return sorted(pairs, key=lambda pair: -len(pair[0]))


def refuse_idle_remaps(rules: Iterable[str]) -> None:
    """Raise if a rule can match no link. Rules in a store are not tested, so that it still opens."""
    seen: dict[str, str] = {}
    for rule in rules:
        old, _, new = rule.partition("=")
        if _PATTERN_SYNTAX.search(old) or re.search(r"\$\{?\d", new):
            problem = "FROM is the start of a URL, not a pattern, and the rest of the link is kept"
        elif old.startswith((".", "/")) and not old.startswith("//"):
            problem = "FROM must be a whole URL, since links are resolved first; for a base path, see --base-url"
        elif "#" in old:
            problem = "a #fragment is no part of what is compared"
        elif "?" in old and "=" in new:
            problem = "FROM ends at the first '=', so it cannot hold a query's value"
        elif seen.setdefault(remappings([rule])[0][0], new) != new:
            problem = "an earlier rule has the same FROM"
        else:
            continue
        raise UsageError(f"--remap {old} can never match: {problem}")


def remap_destinations(settings: Settings) -> list[str]:
    """The web URLs that --remap leads to. The user named them, so like the starts they may be on a private network."""
    return [new + "/" for _, new in remappings(settings.remap) if new.startswith(WEB_SCHEMES)]


class _Rewriter:
    def __init__(self, settings: Settings, defaults: bool) -> None:
        names = [name.strip() for listed in settings.strip_param for name in listed.split(",")]
        names += [*TRACKING_PARAMETERS, *SESSION_PARAMETERS] if defaults else []
        # Brackets are common in names, as in filter[size].
        pattern = "|".join(fnmatch.translate(name.replace("[", "[[]")) for name in names)
        self._is_dropped_name = re.compile(pattern, re.IGNORECASE).match if names else None
        self._remappings = remappings(settings.remap)

    def rewrite(self, url: str) -> str:
        for old, new in self._remappings:
            if url.startswith(old) and url[len(old) : len(old) + 1] in "/?":
                slash = "/" if new.startswith("file:") else ""  # A link to the remapped folder itself may lack it.
                url = normalize(new + (url[len(old) :] or slash)) or url
                break
        if self._is_dropped_name and ("?" in url or ";" in url) and url.startswith(WEB_SCHEMES):
            return self._strip(url)
        return url

    def _strip(self, url: str) -> str:
        """Drop the unwanted parameters. The others keep their order and spelling."""
        path, mark, query = url.partition("?")
        if ";" in path:
            path = _PATH_PARAMETER.sub(lambda pair: "" if "=" in pair[1] and self._drops(pair[1]) else pair[0], path)
        pairs = query.split("&")
        kept = [pair for pair in pairs if not (pair and self._drops(pair))]
        if len(kept) < len(pairs):
            query = "&".join(filter(None, kept))
            mark = "?" if query else ""
        return path + mark + query

    def _drops(self, pair: str) -> bool:
        return bool(self._is_dropped_name and self._is_dropped_name(unquote_plus(pair.partition("=")[0])))
