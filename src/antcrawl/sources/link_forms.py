"""The forms in which links are written. A generator may read each form by rules of its own."""

import posixpath
import re
from enum import StrEnum
from functools import lru_cache

from antcrawl.extract.registry import Role, suffixes_of
from antcrawl.sources.link_parts import is_internal, split_link
from antcrawl.support.patterns import lazy_pattern

_SOURCES = suffixes_of(Role.SOURCE)
_OF_PAGES = ("", ".html", ".htm")
_FILE_SUFFIX = lazy_pattern(
    r"\.(?:png|jpe?g|gif|svg|webp|avif|ico|bmp|pdf|mp[34]|mov|webm|zip|t?gz|txt|[ct]sv|json\w?|ya?ml|toml|xml|ini|cfg|conf"
    r"|s?css|[cm]?[jt]sx?|py|rb|rs|go|java|kt|[ch](?:pp)?|cc|cs|php|sh|ps1|sql|tf|proto|lock|docx?|xlsx?|pptx?|drawio)"
)
_CODE_PATH = lazy_pattern(
    r"(?::[\w+]+)*:?`[^`]+`|(?:[a-z]+@)?`?\w+(?:::\w+)+(?:!|\(\))?`?|(?:fn|struct|enum|trait|macro|mod)@\w+!?"
)
_HOST_OR_MAIL = lazy_pattern(r".+@.+\.[A-Za-z]+(?<!\.html)|www\..+|.+\.(?:com|org|net|io|dev|edu|gov)")
_HEADING = lazy_pattern(r"\n#{1,6} +(.{1,300})")
_MARKUP = lazy_pattern(r"\]\([^()]*\)|<[^<>]*>|[`*[]|(?<![ #\r])[ #\r]+$")
_NUMBERING = lazy_pattern(r"^(?:\d+[-_.])+")
_WRITTEN = lazy_pattern(r"""\](?:\( ?<?|: +<?)([^\s()<>"']{1,500})""")
_IN_TAG = lazy_pattern(r"""=(?:(?<=href=)|(?<=src=)|(?<= to=))["']([^\s"'<>]{1,500})["']""")


class Form(StrEnum):
    """Each value names the links of that form in a report."""

    ROOTED_ROUTE = "routes from the root"
    ROOTED_FILE = "paths from the root"
    ROUTE = "relative routes"
    ADDED_SECTION = "links to pages that the build adds"
    OLD_ADDRESS = "old addresses"
    UNVERSIONED = "routes without a version"
    STANDING = "links that have long stood as they are"
    INCLUDED = "links that are written for a site that includes their file"
    UNFETCHED = "links that depend on files which this partial clone lacks"
    NAME = "bare names"
    DOTTED_NAME = "names with dots"
    FILE_NAME = "file names without a folder"
    PATH = "relative paths"
    QUERY = "routes with a query"
    ALIAS = "links that begin with an alias"
    CODE_PATH = "paths to items of code"
    FRAGMENT = "fragments"
    RESPELT_FRAGMENT = "fragments that spell a heading in another way"
    CAPITAL_FRAGMENT = "fragments with capitals"
    PUNCTUATED_FRAGMENT = "fragments with punctuation"


@lru_cache(maxsize=8192)
def form_of_address(link: str) -> Form | None:
    """None for a link that names another host, or only a fragment."""
    address = split_link(link)[0]
    if not address or not is_internal(link):
        return None
    if _CODE_PATH.fullmatch(address):
        return Form.CODE_PATH
    if address[0] in "@~$%{|^":
        return Form.ALIAS
    suffix = posixpath.splitext(address)[1].lower()
    is_file = suffix in _SOURCES or bool(_FILE_SUFFIX.fullmatch(suffix))
    if not is_file and "?" in link.partition("#")[0]:
        return Form.QUERY
    if address[0] == "/":
        return Form.ROOTED_FILE if is_file else Form.ROOTED_ROUTE
    if is_file:
        return Form.PATH if "/" in address else Form.FILE_NAME
    if _HOST_OR_MAIL.fullmatch(address.partition("/")[0]):  # Its author forgot the scheme.
        return None
    if "/" in address or suffix in _OF_PAGES[1:]:
        return Form.ROUTE
    return Form.DOTTED_NAME if suffix else Form.NAME


def form_of_fragment(link: str) -> Form | None:
    fragment = link.partition("#")[2]
    if not fragment or not is_internal(link):
        return None
    if re.search(r"[^\w%-]", fragment):
        return Form.PUNCTUATED_FRAGMENT
    return Form.CAPITAL_FRAGMENT if re.search("[A-Z]", re.sub("%..", "", fragment)) else Form.FRAGMENT


def name_of(address: str) -> str:
    """The last name in a path that says anything, without its suffix, number or date."""
    names = (posixpath.splitext(name)[0] for name in reversed(address.lower().split("/")))
    return _NUMBERING.sub("", next((name for name in names if name not in ("", "index", "_index", "readme")), ""))


def name_of_target(address: str) -> str:
    """As `name_of`, but a file that is no page keeps its suffix, which no generator changes."""
    name = posixpath.basename(address).lower()
    return name if _FILE_SUFFIX.fullmatch(posixpath.splitext(name)[1]) else name_of(address)


def path_of_url(raw: str) -> str:
    """A link's path as it is written, without a host or a last slash."""
    return re.sub(r"^\w+://[^/]*", "", split_link(raw)[0]).rstrip("/")


def folders_in(raw: str) -> list[str]:
    """The names of the folders on a link's path as it is written."""
    return [name for name in path_of_url(raw).split("/")[:-1] if name.strip(".")]


def words_in(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())


def letters_in(text: str) -> str:
    return "".join(words_in(text))


def written_headings(text: str) -> list[str]:
    """Find a text's headings by their look, without most of their markup."""
    return [_MARKUP.sub("", heading) for heading in _HEADING.findall("\n" + text)]


def written_links(text: str) -> list[str]:
    """Find a text's internal links by their look, without parsing it. Some may be in code or in comments."""
    found = _WRITTEN.findall(text) + (_IN_TAG.findall(text) if "<" in text else [])
    return [link for link in dict.fromkeys(found) if not link.startswith("http") and is_internal(link)]
