"""Gives lazily loaded pictures the address that a script would give them."""

import re

from turbohtml import Element

from antcrawl.extract.html.tree import Tree

_LAZY = ("data-src", "data-lazy-src", "data-original", "data-lazy", "data-original-src", "data-echo")
_LAZY_SETS = ("data-srcset", "data-lazy-srcset")
_CANDIDATE = re.compile(r"([^\s,](?:\S*[^\s,])?)(?:,|\s+(?:(\d+(?:\.\d+)?)[wx])?[^,]*|$)")
_ADDRESS = re.compile(r"(?!data:|about:).*[./]", re.DOTALL)  # Some scripts use the same attributes as switches.


def load_pictures(tree: Tree) -> None:
    for image in tree.select("img"):
        if address := _address_of(image):
            image.attrs["src"] = address


def _address_of(image: Element) -> str | None:
    lazy = [*map(image.attr, _LAZY), *(_largest(image.attr(name)) for name in _LAZY_SETS)]
    if found := _first_address(lazy):
        return found
    source = (image.attr("src") or "").strip()
    if source and not source.startswith(("data:", "about:")) and _is_candidate(source, image.attr("srcset") or ""):
        return source
    parent, after = image.parent, next((one for one in image.next_siblings if isinstance(one, Element)), None)
    others = parent.select("source") if isinstance(parent, Element) and parent.tag == "picture" else []
    sets = [_largest(one.attr(name)) for one in (image, *others) for name in (*_LAZY_SETS, "srcset")]
    twin = after.select_one("img") if after is not None and after.tag == "noscript" else None
    return _first_address([*sets, twin.attr("src") if twin else None])


def _is_candidate(source: str, srcset: str) -> bool:
    """Whether a browser may load `src`. It does not if `srcset` gives widths, or has its own picture for 1x."""
    candidates = [found for found in _CANDIDATE.finditer(srcset) if _ADDRESS.match(found[1])]
    is_replaced = any(float(found[2] or 1) == 1 or found[0].rstrip().endswith("w") for found in candidates)
    return not is_replaced or any(found[1] == source for found in candidates)


def _first_address(values: list[str | None]) -> str | None:
    return next((value.strip() for value in values if value and _ADDRESS.match(value.strip())), None)


def _largest(srcset: str | None) -> str | None:
    candidates = _CANDIDATE.findall(srcset) if srcset else []
    return max(candidates, key=lambda one: float(one[1] or 1))[0] if candidates else None
