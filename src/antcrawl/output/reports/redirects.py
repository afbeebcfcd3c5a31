"""The redirects that a new site lacks, as rules for Netlify, nginx and Apache.

An old URL is text here: each character that a server could read as syntax is escaped, and a URL that a server cannot
match exactly gets a comment in place of a rule. So does a suggestion that is not sure.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import quote, unquote, unquote_plus, unquote_to_bytes

from antcrawl.model.comparison import LOST, Change, ComparedUrl
from antcrawl.model.urls import WEB_SCHEMES, target_of
from antcrawl.output.comparison import Comparison

_LONGEST_WORD = (
    4_000  # nginx refuses a file with a longer word or comment than 4,096 bytes, and Apache with a line of 8,192.
)
_HARMLESS = "/%?&=+,@:;!()[]"  # These may stand in a destination.
_NETLIFY_PARAMETER = re.compile(r"(?!http)[\w.\[\]-]+=(?!:)[^\s#\ufffd]+")
_ESCAPE_OR_BYTE = re.compile(rb"%[0-9A-Fa-f]{2}|[^A-Za-z0-9/_=&-]")
_SPECIAL_BYTE = re.compile(rb"[^A-Za-z0-9/_-]")
_PLAIN_LOCATION = re.compile(r"(?:/(?!/)[^/\x00-\x1f\x7f\ufffd]*)+")


class _Move(NamedTuple):
    path: str
    query: str
    to: str  # It has been through `_as_text`.
    is_answered: bool  # The new site has a file or a rule for the path.
    has_views: bool  # The comparison has other URLs with this path and a query.
    has_twin: bool  # The path works with a slash at its end added or taken away.

    @property
    def is_exact(self) -> bool:
        """Whether a rule for the path, whatever its query, would match the destination or another page too."""
        return self.has_views or unquote(self.path) == unquote(self.to.partition("?")[0])


def render_netlify(comparison: Comparison) -> Iterator[str]:
    return _rules(comparison, "Put them at the top of _redirects.", _netlify)


def render_nginx(comparison: Comparison) -> Iterator[str]:
    located: set[str] = set()
    return _rules(comparison, "Include them in the server block.", lambda move: _nginx(move, located))


def render_apache(comparison: Comparison) -> Iterator[str]:
    advice = "Put them before other rewrite rules, in the virtual host or in .htaccess.\nRewriteEngine On"
    return _rules(comparison, advice, _apache)


def _rules(comparison: Comparison, advice: str, write: Callable[[_Move], str | None]) -> Iterator[str]:
    """URLs with a query go first, since the rule for a bare path takes any query."""
    yield f"# Redirects by antcrawl diff. {advice}\n"
    if not comparison.complete:
        yield "# The comparison is incomplete, so some may be lacking.\n"
    old, new = _folder_of(comparison.old_root or comparison.root), _folder_of(comparison.root)
    if old != new:
        yield _comment(f"{_as_text(old)}/ has become {_as_text(new)}/, so each old URL needs a rule.")
    viewed, twinned, taken = _neighbours(comparison, old, new)
    for has_query in (True, False):
        for url in _needing_rules(comparison, old != new):
            if ("?" in url.path) != has_query:
                continue
            source = old + url.path
            shown = _as_text(source)
            if url.suggestion is None:  # Only a review takes a suggestion away, and it leaves its reason.
                yield _comment(f"{'rejected in review' if url.why else 'no suggestion'}: {shown}")
                continue
            path, _, query = source.partition("?")
            to = _as_text(new + url.suggestion)
            is_answered = old != new or bool(url.redirects) or url.status == 200 or url.change is Change.MISDIRECTED
            move = _Move(path, query, to, is_answered, source in viewed, source in twinned)
            if not url.sure:
                yield _comment(f"unsure: {shown} -> {to}")
            elif source in taken:
                yield _comment(f"a rule would hide a new page: {shown} -> {to}")
            elif not to.startswith("//") and (rule := write(move)):
                yield rule + "\n"
            else:
                yield _comment(f"no rule can say this: {shown} -> {to}")


def _folder_of(root: str) -> str:
    return target_of(root)[:-1] if root.startswith(WEB_SCHEMES) else ""


def _needing_rules(comparison: Comparison, has_folder_moved: bool) -> Iterator[ComparedUrl]:
    """Give the lost URLs. If the folder has moved, the others need a rule too, to where the new folder has them."""
    for url in comparison.urls:
        if url.change in LOST:
            yield url
        elif has_folder_moved and url.change is not Change.ADDED:
            to = url.to if url.to and url.to.startswith("/") else url.path
            yield replace(url, suggestion=to, sure=url.change is not Change.UNVERIFIED)


def _neighbours(comparison: Comparison, old: str, new: str) -> tuple[set[str], set[str], set[str]]:
    """Give the paths whose rule must spare a URL with a query, those that must spare their twin with a slash, and
    those that are pages of the new site.
    """
    sure = {old + url.path for url in _needing_rules(comparison, old != new) if url.sure}
    viewed, twinned, taken = set[str](), set[str](), set[str]()
    for url in comparison.urls if sure else ():
        working = [new + path for path in (url.to, url.suggestion) if path] if old != new else []
        has_page = url.change not in LOST or (url.change is Change.MISDIRECTED and not url.redirects)
        working += [new + url.path] if has_page else []
        taken |= sure.intersection(working)
        for path in working:
            twinned |= sure & {path + "/", path.removesuffix("/")}
        spared = [old + url.path] if old + url.path not in sure else []
        for path in (*spared, *working, *(new + path for path in (url.to, url.suggestion) if path)):
            if "?" in path and (bare := path.partition("?")[0]) in sure:
                viewed.add(bare)
    return viewed, twinned, taken


def _comment(text: str) -> str:
    return f"# {text[:_LONGEST_WORD]}\n"


def _netlify(move: _Move) -> str | None:
    """Netlify matches the path as it is sent and the query's values decoded, and has no escape for its wildcards.

    It ignores a slash at the end, and passes the query on. A file hides a rule, unless that is forced.
    """
    words = [unquote_plus(pair) for pair in move.query.split("&")] if move.query else []
    is_loop = unquote(move.path).rstrip("/") == unquote(move.to.partition("?")[0]).rstrip("/")
    is_plain = all(word.isprintable() and _NETLIFY_PARAMETER.fullmatch(word) for word in words)
    has_twins = len({word.partition("=")[0] for word in words}) < len(words)
    hides_page = move.has_views or move.has_twin
    if is_loop or hides_page or has_twins or not is_plain or re.search(r"\*|/:|^//", move.path):
        return None
    source = " ".join([quote(move.path, f"{_HARMLESS}$'^|", errors="replace"), *words])
    return f"{source} {move.to.replace(':', '%3A')} 301{'!' if words or move.is_answered else ''}"


def _nginx(move: _Move, located: set[str]) -> str | None:
    """A location matches the decoded path, and may stand only once. Any other URL is matched as it was sent."""
    location = unquote(move.path)
    is_plain = _PLAIN_LOCATION.fullmatch(location) and location.isprintable() and "%2f" not in move.path.lower()
    if move.query or move.is_exact or not is_plain:
        test = f'"^{_sent_pattern(move.path + ("?" + move.query if move.query else ""))}$"'
        rule = f'if ($request_uri ~ {test}) {{ return 301 "{move.to}"; }}'
    elif location in located:
        return None
    else:
        located.add(location)
        test = '"' + re.sub(r'["\\]', r"\\\g<0>", location) + '"'
        rule = f'location = {test} {{ return 301 "{move.to}{"" if "?" in move.to else "$is_args$args"}"; }}'
    return rule if max(len(test.encode()), len(move.to)) < _LONGEST_WORD else None


def _apache(move: _Move) -> str | None:
    """REQUEST_URI is decoded, and the same in a virtual host and in any folder's .htaccess."""
    if re.search("(?i)%2f|%00|%(?![0-9a-f]{2})", move.path):  # Apache refuses these before any rule sees them.
        return None
    path = _SPECIAL_BYTE.sub(lambda found: b"\\x%02x" % found[0][0], re.sub(b"/+", b"/", unquote_to_bytes(move.path)))
    lines = [f"RewriteCond %{{REQUEST_URI}} ^{path.decode()}$".replace("\\x2e", "\\.")]
    if move.query or move.is_exact:
        lines.append(f"RewriteCond %{{QUERY_STRING}} ^{_sent_pattern(move.query)}$")
    to = move.to.replace("%", "\\%")
    lines.append(f"RewriteRule ^ {to} [R=301,L,NE{',QSD' if move.query and '?' not in to else ''}]")
    return "\n".join(lines) if max(map(len, lines)) < _LONGEST_WORD else None


def _as_text(target: str) -> str:
    """Percent-encode what could end a word or name a variable. The URL keeps its meaning."""
    return quote(target, _HARMLESS, errors="replace")


def _sent_pattern(text: str) -> str:
    """Make a regular expression for a URL's part as it is sent, with its escapes in either case."""

    def pattern(found: re.Match[bytes]) -> bytes:
        if len(found[0]) > 1:
            return b"(?i:\\x25%b)" % found[0][1:]
        return b"\\" + found[0] if found[0] in b".?+" else b"\\x%02x" % found[0][0]

    return _ESCAPE_OR_BYTE.sub(pattern, text.encode(errors="replace")).decode()
