"""Which targets of a host's redirects can be checked, and those of a built site's `_redirects`."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from antcrawl.extract.extractor import Listed, Reference
from antcrawl.extract.resolver import Resolved, Resolver
from antcrawl.sources.generators.located import read_redirects

REDIRECT = "redirect"  # A report shows this as the link's element.

_WILDCARD = re.compile(r"[*(]|(?<![A-Za-z\d]):[A-Za-z_]|:splat|\$\w")
_FUNCTIONS = ("/.netlify/", "/api/", "/_vercel/")


def can_be_checked(rule: Mapping[str, Any], link: str) -> bool:
    """Whether a rule sends every reader to one place, which is a full URL or a path on the site's own host."""
    status = rule.get("status") or rule.get("statusCode") or 301
    if str(status)[0] != "3" or _WILDCARD.search(link) or link.startswith(_FUNCTIONS):
        return False
    is_for_another_host = "://" in str(rule.get("from") or rule.get("source")) or "host" in str(rule.get("has"))
    return "://" in link or (link.startswith("/") and not is_for_another_host)


def links_of_built_site(path: str, resolver: Resolver, text: str) -> Iterator[Listed]:
    for rule in read_redirects(path, text)["redirects"]:
        if can_be_checked(rule, link := rule["to"]):
            url, fragment = resolver.resolve(link)
            reference = Reference(link.at, str(link), REDIRECT, str(rule["from"]))
            yield Listed(reference, Resolved(f"{url}#{fragment}") if url else None)
