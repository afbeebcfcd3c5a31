"""A site's rules as plain data. `sources/generators/layout.py` has the `Site` that follows them."""

from typing import Literal, NamedTuple

import msgspec


class Layout(msgspec.Struct, frozen=True, omit_defaults=True, kw_only=True):
    """Where a site's files are, at which URLs they are published, and how their links are read.

    A folder is absolute, or relative to the site's own. Stored plans keep the fields, so none may be renamed.
    """

    pages: str = ""  # the folder of pages
    url: str | None = "/"  # the path at which that folder is published, with both slashes; None if unknown
    more_pages: tuple[tuple[str, str], ...] = ()  # other folders of pages, each with its path
    static: tuple[str, ...] = ()  # These folders are served at the root.
    base: str | None = "/"  # The whole site, with its static files, is published below this path. None is unknown.
    adds_base: bool = False  # The generator puts `base` before a rooted link, so authors leave it out.
    shares_host: bool = False  # A rooted link into a folder that the site does not have may be another site's.

    suffixes: tuple[str, ...] = (".md", ".mdx")  # of pages
    excluded: tuple[str, ...] = ()  # Globs from `pages` for what is not published. Hidden files never are.
    partials: tuple[str, ...] = ()  # Globs for files that have no URL, and are shown within pages.
    copies_files: bool = True  # What lies among the pages and is no page is published as it is.
    generated: str = ""  # This pattern matches the URLs that the build may make without a source.

    index_names: tuple[str, ...] = ("index", "README")  # A page with such a name has its folder's URL.
    ending: Literal["/", "", ".html"] = "/"  # of any other page's URL
    names: Literal["kept", "lower", "slug"] = "kept"  # what becomes of each name in a page's path
    dropped: str = ""  # What this pattern matches in a page's path is left out of its URL: a date, or `01-`.
    slug_keys: tuple[str, ...] = ()  # These keys of the front matter replace the last name in the page's URL.
    url_keys: tuple[str, ...] = ()  # These replace all of it after `url`.
    alias_keys: tuple[str, ...] = ()  # These list other URLs of the page.
    draft_key: str = ""  # A page in which this is true is not published.

    # The default comes first, and is "" if it has no prefix. A page's language is its first folder, or as in `a.de.md`.
    locales: tuple[str, ...] = ()
    has_fallback: bool = False  # A page that is not translated is shown in the default language.
    adds_locale: bool = False  # A URL without a language leads to the reader's.

    slugs: str = "github"  # how headings get their ids: "github", or a generator's name
    source_links: bool = True  # A link to a page's source file becomes one to the page.
    relative_links: Literal["url", "either"] = "either"  # One starts from the page's URL, or may start from its file.
    bundles_images: bool = True  # What a page embeds is looked for beside its file, published or not.


class Placement(NamedTuple):
    """A folder, from its project's own, and the path at which it is published."""

    folder: str
    url: str


class Inference(msgspec.Struct, frozen=True, omit_defaults=True, kw_only=True):
    """What a project's links show of a site whose generator is not known. Stored plans keep the fields."""

    parts: tuple[str, ...]  # The links in these folders follow it. `.` stands for the project's own files alone.
    pages: tuple[Placement, ...] = ()
    static: tuple[Placement, ...] = ()
    slugs: str = "github"
