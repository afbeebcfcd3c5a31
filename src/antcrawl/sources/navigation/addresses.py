"""Where a site's config says that it is published, and which URLs below that address the sources can judge."""

import os
import posixpath
import re
from collections.abc import Iterator
from urllib.parse import urlsplit

from antcrawl.extract.resolver import Resolved
from antcrawl.model.faults import LinkFault
from antcrawl.model.urls import WEB_SCHEMES, normalize
from antcrawl.sources.generators.site import Site, resolved, split_link
from antcrawl.sources.navigation.entries import Files
from antcrawl.sources.navigation.forms import PICTURE, is_near_page, mkdocs_configs, named, static_file
from antcrawl.sources.navigation.keys import find
from antcrawl.sources.navigation.navigation import Navigation
from antcrawl.sources.navigation.reading import Reader
from antcrawl.support.workspace import Workspace

_VERSION = re.compile(
    r"(?:v|version-|release-)?\d+(?:\.[\dx]+)*[\w.-]*|stable|latest|next|dev|main|master|nightly", re.I
)

_EXAMPLE_HOST = re.compile(r"(?:.*\.)?(?:example\.(?:com|org|net)|localhost)|[\d.]+|your-.*")
_SERVES_VERSIONS = re.compile(r"\bmike\b|sphinx_multiversion|sphinx_polyversion")
_LANGUAGE = re.compile(r"[a-z]{2}(?:[-_][a-z]{2,4})?", re.IGNORECASE)
# Hosts keep these names for other applications, and for short links.
_OF_OTHERS = re.compile(
    r"api|apps?|blog|chat|cloud|community|console|contact|dashboard|demos?|discord|docs?|documentation|downloads?"
    r"|examples|forum|github|install|login|news|play(?:ground)?|pricing|reference|repl|sign-?(?:in|up)|slack|sponsors?"
    r"|status|storybook|support|try",
    re.IGNORECASE,
)
_SHARED_HOST = re.compile(
    r"https?://[^/]+\.(?:github\.io|gitlab\.io|codeberg\.page)/"
)  # Each project has a folder there.
_UNRELEASED = ("dev", "main", "master", "next", "nightly")

# By generator: the files, the key of the address, and the key of a base path that must be put after it.
_ADDRESSES: dict[str, tuple[Files, str, str]] = {
    "mkdocs": (mkdocs_configs, "**.site_url", ""),
    "docusaurus": (named("docusaurus.config.*"), "**.url", "baseUrl"),
    "vitepress": (named(".vitepress/config.*", ".vitepress/config/index.*"), "**.sitemap.hostname", ""),
    "hugo": (named("config/production/*", "hugo.*", "config.*", "config/_default/*"), "baseURL", ""),
    "jekyll": (named("_config.yml", "_config.yaml", "_config.toml"), "url", ""),
    "sphinx": (named("conf.py"), "html_baseurl", ""),
    "starlight": (named("astro.config.*"), "site", ""),
    "quarto": (named("_quarto.yml", "_quarto.yaml"), "website|book.site-url", ""),
    "zola": (named("zola.toml", "config.toml"), "base_url", ""),
    "docfx": (named("docfx.json"), "build.sitemap.baseUrl", ""),
}


def address_of(generator: str, site: Site) -> str | None:
    """Give the URL of the site's root, with a slash at its end. None if it is unknown, or is a release's."""
    address = next(_stated(generator, site), None)
    url = normalize(address.rstrip("/") + "/") if address and address.startswith(WEB_SCHEMES) else None
    if not url or _EXAMPLE_HOST.fullmatch(urlsplit(url).hostname or ""):
        return None
    if site.base is None and generator != "sphinx":  # Sphinx alone has the base path only in its address.
        return None
    if site.base and urlsplit(url).path == "/":
        url += site.base[1:]
    last = urlsplit(url).path.rstrip("/").rpartition("/")[2]
    # On Read the Docs, `latest` is built from the default branch.
    is_of_sources = not _VERSION.fullmatch(last) or last in _UNRELEASED or url.endswith("/en/latest/")
    return url if is_of_sources else None


def _stated(generator: str, site: Site) -> Iterator[str | None]:
    files, keys, base_key = _ADDRESSES.get(generator, (named(), "", ""))
    for path in files(site):
        if _SERVES_VERSIONS.search(site.read(path)):
            yield None
        try:
            matches = list(find(site.workspace.once(Reader.of, site).data_of(path), keys))
        except ValueError:  # The file is reported when its navigation is read.
            continue
        for match in (one for one in matches if not base_key or base_key in one.tables[-1]):
            base = match.beside(base_key) if base_key else ""
            yield f"{match.value.rstrip('/')}/{base.lstrip('/')}" if isinstance(base, str) else None
    for path in static_file("CNAME")(site):
        yield from (f"https://{name}" for name in site.read(path).split()[:1])


def at_own_address(navigation: Navigation, site: Site, address: str, link: str, fragment: str) -> Resolved | None:
    """Find what follows the site's address in a URL. None if the sources cannot judge it."""
    url = split_link(link)[0] or "/"
    target = site.at_url(url, fragment)
    if not target.fault:
        # With a query, the fragment may be for a script.
        return resolved(target) if os.path.isabs(target.path) and "?" not in link else None
    is_dead = target.fault is LinkFault.NO_PAGE and _is_own(site, url, bool(_SHARED_HOST.fullmatch(address)))
    return (
        resolved(target) if is_dead and not (is_near_page(site, url) or navigation.is_redirected(site, url)) else None
    )


def _is_own(site: Site, url: str, is_shared: bool) -> bool:
    """Whether only this site could answer a URL at which it has nothing."""
    names = url.strip("/").split("/")
    suffix = posixpath.splitext(names[-1])[1]
    is_page = suffix in ("", ".html") and not names[-1].isupper()
    if url == "/" or re.search(r"[{<*$]|\.\.\.", url) or not (is_page or PICTURE.fullmatch(suffix)):
        return False  # Downloads and data are often copied to the host beside the site.
    depth = max(at for at in range(len(names)) if not at or site.has_section(f"/{'/'.join(names[:at])}/"))
    if _VERSION.fullmatch(names[depth]) or _LANGUAGE.fullmatch(names[depth]):
        return False
    if depth == 0 and (len(names) > 1 or is_shared or _OF_OTHERS.fullmatch(names[0])):
        return False
    path = "/".join(names[: depth + 1])
    return not re.search(rf"/{re.escape(path)}(?![\w.-])", site.workspace.once(_build_scripts, site))


def _build_scripts(site: Site, _: Workspace) -> str:
    """Give the text of the files that may copy another program's output into the built site."""
    top = os.path.relpath(site.repository, site.folder)
    names = ("package.json", "*.config.json", "Makefile", "[Jj]ustfile", "*.sh", ".github/workflows/*")
    return "\n".join(map(site.read, named(*names, *(f"{top}/{name}" for name in names))(site)))
