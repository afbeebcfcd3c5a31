"""The ids that Python-Markdown, its extensions and Material's plugins give."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator

from antcrawl.model.links import Anchor, AnchorPattern
from antcrawl.sources.generators.files import setting

EMOJI = re.compile(r":[a-z][\w+-]*:")

_NUMBERED = re.compile(r"(.*)_([0-9]{1,9})")
_TAB = re.compile(r"""^[ \t]*(?:===[+!]* +"(.*)"|///+ *tab *\|(.*))$""", re.MULTILINE)
_BLOCK = re.compile(r"^[ \t]*///+ *([\w-]+)(.*)((?:\n[ \t]{4,}\w+:.*){0,20})", re.MULTILINE)
_ID_SELECTOR = re.compile(r"#([\w-]+)")
_ID_OPTION = re.compile(r"""\bid["']?: *["']?([^\s"',}]+)""")


def slugger(options: object, prefix: str = "", default: str = "") -> Callable[[str], str]:
    """The function that an extension's or a plugin's `slugify` option names. Its YAML tag is read as text."""
    named = str(setting(options, prefix + "slugify") or default)
    separator = str(setting(options, prefix + "slugify_separator" if prefix else "separator") or "-")

    def slug(heading: str) -> str:
        if "pymdownx" in named or "kwds" in named:
            is_cased = "cased" in named or not re.search("lower|fold|uslug|gfm", named)
            kept = re.sub(r"[^\w\- ]", "", unicodedata.normalize("NFC", heading).strip())
            return (kept if is_cased else kept.lower()).replace(" ", separator)
        if "unicode" not in named:
            heading = unicodedata.normalize("NFKD", heading).encode("ascii", "ignore").decode()
        words = re.sub(r"[^\w\s-]", "", heading).strip().lower()
        return re.sub(rf"[{re.escape(separator)}\s]+", lambda _: separator, words)

    return slug


def material_slug(options: object, prefix: str, text: str) -> str:
    """The slug that one of Material's plugins makes of a tag, a title or a category."""
    return slugger(options, prefix, "pymdownx lower")(text)


def unique_ids(slugs: Iterable[str], own_ids: Iterable[str]) -> Iterator[str]:
    """Number each slug that is empty or taken. One that ends in a number, as `step_1` does, counts on from it."""
    taken = {"", *own_ids}
    last: dict[str, int] = {}
    for slug in slugs:
        stem, count = (found[1], int(found[2])) if (found := _NUMBERED.fullmatch(slug)) else (slug, 0)
        name, count = slug, last.get(slug, count)
        while name in taken:
            last[slug] = count = count + 1
            name = f"{stem}_{count}"
        taken.add(name)
        yield name


def tab_anchors(prose: str, options: object) -> Iterator[Anchor]:
    """The ids of content tabs whose extension has a `slugify`."""
    slug = slugger(options)
    for quoted, in_block in _TAB.findall(prose):
        title = EMOJI.sub("", re.sub(r"<[^<>]*>|\]\([^()]*\)", "", quoted or in_block))
        name = slug(title)
        start = "*" if setting(options, "combine_header_slug") else ""
        yield AnchorPattern(start + name) if start else name
        yield AnchorPattern(f"{start}{name}_[0-9]*")


def block_anchors(prose: str) -> Iterator[Anchor]:
    """The ids of blocks such as `/// caption | #id`, of those with an `id` among their `attrs`, and of figures."""
    for kind, argument, options in _BLOCK.findall(prose):
        yield from _ID_OPTION.findall(options)
        if kind == "html" or kind.endswith("caption"):
            yield from _ID_SELECTOR.findall(argument)
        if kind.endswith("-caption"):
            yield AnchorPattern(f"__{kind}_[0-9]*")


def tag_anchors(tags: Iterable[str], options: object) -> Iterator[str]:
    """The ids of these tags in a listing."""
    separator = str(setting(options, "tags_hierarchy_separator") or "/")
    form = str(setting(options, "tags_slugify_format") or "tag:{slug}")
    for tag in tags:
        names = tag.split(separator) if setting(options, "tags_hierarchy") else [tag]
        for count in range(1, len(names) + 1):
            slug = separator.join(material_slug(options, "tags_", name) for name in names[:count])
            yield form.replace("{slug}", slug)
            if setting(options, "tags_file"):  # Before Material 9.6, this setting named the listing, and ids were bare.
                yield slug
