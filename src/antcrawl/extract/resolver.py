"""Turns the text of a link into a target URL and a fragment, as a browser would."""

import re
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import quote_from_bytes

from antcrawl.model.faults import LinkFault
from antcrawl.model.plan import Mount
from antcrawl.model.urls import MAX_URL_LENGTH, WEB_SCHEMES, folder_of, join, normalize
from antcrawl.support.decoding import python_codec
from antcrawl.support.patterns import lazy_pattern

_CACHE_ENTRIES = 50_000
_EDGE_SPACE = "".join(map(chr, range(0x21)))
_OTHER_SCHEME = re.compile(r"(?!https?:)[a-z][a-z0-9+.-]*:", re.IGNORECASE)
_ANY_SCHEME = lazy_pattern(r"[a-z][a-z0-9+.-]*:", re.IGNORECASE)
# An origin or some `../`, then a path and query of characters that the URL standard leaves as they are.
_PLAIN_REFERENCE = re.compile(
    r"(?:(https?://[\w.:-]+)(?=/)|((?:\.\./)*+))([\w/.~!$&()*+,;=@%-]*(?:\?[\w/.~!$&()*+,;=@%:?-]*)?)", re.ASCII
).fullmatch
_ONLY_QUERY = ("http:?", "https:?")
_MAX_STEPS_UP = 10
_PLAIN_PATH = re.compile(r"(?:\.\./)*+((?:[\w-][\w.-]*+/?+)++)", re.ASCII).fullmatch
_PLAIN_FRAGMENT = re.compile(r"[!#-;=?-_a-~]*").fullmatch
_NON_ASCII = lazy_pattern(r"[^\x00-\x7f]+")
_STAND_IN = "https://site.invalid/"

# Jinja, Liquid, Go and Handlebars; JavaScript and shells; ERB and JSP; PHP; the variables of bundlers; JSX; and the
# blanks that a reader or a script fills in.
_EXPRESSION = lazy_pattern(
    r"\{\{|\{%|\$\{|<%|<\?(?:php|=)|%(?:[A-Z]{3,}_[A-Z_]+|VITE_\w+|sveltekit\.\w+)%"
    r"|\{(?<!.\{)\w+(?:\.\w+)+\}\Z|__(?<!.__)[A-Z_]+__\Z|://<[\w-]+>"
)


class _FolderCaches:
    """Resolved links by folder.

    Most links on a site repeat within a folder. All caches are dropped together when they grow large.
    """

    def __init__(self) -> None:
        self._by_folder: dict[tuple[str, Mount | None], dict[str, str]] = {}
        self.entries = 0

    def of(self, folder: str, mount: Mount | None) -> dict[str, str]:
        self.entries += 1
        if self.entries > _CACHE_ENTRIES:
            self._by_folder.clear()
            self.entries = 0
        return self._by_folder.setdefault((folder, mount), {})


_caches = _FolderCaches()


class Resolver:
    """Resolves against one base."""

    fault: LinkFault | None = None

    def __init__(self, base: str, encoding: str | None = None, mount: Mount | None = None) -> None:
        self.base = base.partition("#")[0]
        self._encoding = (encoding or "utf-8").lower()
        self._mount = mount if mount and base.startswith("file:") and base.startswith(mount.prefix) else None
        self._folder = folder_of(self.base)
        self._on_web = self.base.startswith(WEB_SCHEMES)
        self._origin = "/".join(self.base.split("/", 3)[:3])
        self._known = _caches.of(self._folder, self._mount)

    def rebased(self, href: str) -> "Resolver":
        """The resolver for a page with `<base href>`."""
        base = self.target(href.partition("#")[0])
        if base is None or base.startswith(("data:", "javascript:")):
            return self
        return Resolver(base, self._encoding, self._mount)

    def target(self, reference: str) -> str | None:
        """The URL for a reference that has no fragment; None if it is invalid."""
        if (url := self._known.get(reference)) is not None:
            return url
        if not reference:
            return self.base
        is_on_web = self._on_web or reference.startswith(WEB_SCHEMES)
        url = self._join_plainly(reference) if is_on_web else self._join_plain_path(reference)
        if url is None:
            url = self._parse(reference)
            depends_on_page = reference.lstrip(_EDGE_SPACE)[:1] in "?" or reference.lower().startswith(_ONLY_QUERY)
            if url is None or depends_on_page or len(reference) < 7 or ("?" in reference and not reference.isascii()):
                return url
        self._known[reference] = url
        _caches.entries += 1 + len(url) // 200
        return url

    def targets(self, references: Iterable[str]) -> list[str | None]:
        """Call `target` for each. A plain relative path, the commonest kind, is joined without a call or the cache."""
        known, target = self._known, self.target
        folders = self.plain_folders()
        return [
            folders[steps] + plain[1]
            if (plain := _PLAIN_PATH(reference)) and (steps := plain.start(1) // 3) < len(folders)
            else known.get(reference) or target(reference)
            for reference in references
        ]

    def plain_folders(self) -> tuple[str, ...]:
        """The base's folder and those above it, as far up as a plain path can simply be appended to them."""
        if self._on_web:
            return _ancestors(self._folder)
        if self._mount and self._folder.startswith(self._mount.prefix):
            return _ancestors(self._folder)[: self._folder.count("/", len(self._mount.prefix)) + 1]
        return ()

    def resolve(self, raw: str) -> tuple[str | None, str]:
        reference, hash_sign, fragment = raw.strip(_EDGE_SPACE).partition("#")
        if hash_sign and reference and reference[-1] in _EDGE_SPACE:
            reference += "#"  # a space before the fragment is inside the URL, so it must not be trimmed
        return self.target(reference), fragment

    def _join_plainly(self, reference: str) -> str | None:
        """Join a reference without the URL parser, which costs ten times as much. None if it needs the parser."""
        plain = _PLAIN_REFERENCE(reference)
        if plain is None or len(reference) > MAX_URL_LENGTH:
            return None
        origin, climb, rest = plain.groups()
        if "/." in rest or ("%" in rest and "%2e" in rest.lower()):
            return None
        if origin:
            return (origin := _normal_origin(origin)) and origin + rest
        if rest[:1] not in "/.?" or (climb and not rest):
            steps = len(climb) // 3
            return _ancestors(self._folder)[steps] + rest if steps <= _MAX_STEPS_UP else None
        return self._origin + rest if rest[0] == "/" and rest[1:2] != "/" and not climb else None

    def _join_plain_path(self, reference: str) -> str | None:
        """Do the same within a folder."""
        is_rooted = reference[0] == "/"
        if not self._mount or len(reference) > MAX_URL_LENGTH or not (plain := _PLAIN_PATH(reference, is_rooted)):
            return None
        folders, steps = (self._mount.prefix,) if is_rooted else self.plain_folders(), plain.start(1) // 3
        return folders[steps] + plain[1] if steps < len(folders) else None

    def _parse(self, reference: str) -> str | None:
        other_scheme = _OTHER_SCHEME.match(reference)
        if other_scheme and other_scheme[0].lower() == "data:" and len(reference) > 100:
            return reference[:100] + "…"  # It is never requested, and often enormous.
        if len(reference) > MAX_URL_LENGTH:
            return reference[:100] + "…" if other_scheme else None
        if not reference.isascii() and "?" in reference and not other_scheme:
            reference = self._encode_query(reference)
        url = self._join_in_folder(self._mount, reference) if self._mount else join(self.base, reference)
        if url is None:
            return reference if other_scheme and other_scheme[0].lower() != "file:" else None
        return url.partition("#")[0]

    def _join_in_folder(self, mount: Mount, reference: str) -> str | None:
        """Resolve a link in a folder. Without a published URL, `/` means the folder and `//host` means https."""
        if reference[:5].lower() == "file:":
            return None  # it would work on this machine alone
        if _ANY_SCHEME.match(reference) or not (mount.is_root or reference.startswith(("/", "\\"))):
            return join(self.base, reference)
        return join_below(mount.prefix, self.base, reference)

    def _encode_query(self, reference: str) -> str:
        """A query goes out in the page's encoding, a path always in UTF-8."""
        if self._encoding.startswith("utf-") or self._encoding == "replacement":
            return reference
        codec = python_codec(self._encoding)

        def escape(run: re.Match[str]) -> str:
            return quote_from_bytes(run[0].encode(codec, "xmlcharrefreplace"), safe="!$()*+,/:=?@[\\]^`{|}~")

        path, _, query = reference.partition("?")
        return f"{path}?{_NON_ASCII.sub(escape, query)}"


class Resolved(Resolver):
    """Gives an answer that is already known. With a `fault`, `url` may be any text that names the target."""

    def __init__(self, url: str | None, fault: LinkFault | None = None) -> None:
        self._url, self.fault = url, fault

    def resolve(self, raw: str) -> tuple[str | None, str]:
        if self.fault:
            return self._url, ""
        url, _, fragment = (self._url or "").partition("#")
        return url or None, fragment


@lru_cache(maxsize=2048)
def _ancestors(folder: str) -> tuple[str, ...]:
    """Where a run of `../` leads from a folder, by the number of steps."""
    depth = folder.count("/") - 3
    return tuple(folder.rsplit("/", min(steps, depth) + 1)[0] + "/" for steps in range(_MAX_STEPS_UP + 1))


@lru_cache(maxsize=16_384)
def _normal_origin(origin: str) -> str | None:
    url = normalize(origin)
    return url and url[:-1]


def join_below(prefix: str, base: str, reference: str) -> str | None:
    """Join a reference to a URL that starts with `prefix`, as if `prefix` were the root of a site."""
    url = join(_STAND_IN + base.removeprefix(prefix), reference)
    return prefix + url.removeprefix(_STAND_IN) if url and url.startswith(_STAND_IN) else url


def serialize_fragment(fragment: str) -> str:
    if _PLAIN_FRAGMENT(fragment):
        return fragment
    return (join(_STAND_IN, "#" + fragment) or "").partition("#")[2]


def has_placeholder(link: str) -> bool:
    """Whether a link holds a template expression, which only a generator or an application can fill in."""
    return bool(_EXPRESSION.search(link))
