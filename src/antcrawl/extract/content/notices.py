"""Removes what speaks to a visitor and is no part of the page: cookie notices, comment forms and jump links.

A name alone is not trusted, since a manual has sections about cookies and a baker sells them.
"""

import re
from collections.abc import Container

from turbohtml import Element

from antcrawl.extract.content.headings import HEADINGS
from antcrawl.extract.content.visible import size_of
from antcrawl.extract.html.tree import Tree

_CONSENT_WORDS = ("cookie", "consent", "gdpr", "onetrust", "didomi", "cmplz", "cc-window")
_MAYBE_NOTICE = (
    ":is(div, section, aside, form, p):is([role$=dialog], [aria-label*=cookie i], "
    + ", ".join(f"[class*={word} i], [id*={word} i]" for word in _CONSENT_WORDS)
    + ")"
)
_NOTICE_NAME = re.compile("banner|notice|notif|consent|pop-?up|dialog|modal|law|alert|warning|overlay|window", re.I)
_BANNER_NAME = re.compile(r"(?:cookie|consent|gdpr)s?[-_]*(?:banner|bar|notice|consent|pop-?up|modal|law)", re.I)
_ABOUT_CONSENT = re.compile("cookie|consent|privacy|tracking", re.I)
_CONTROL = "button, [role=button], a[href='#'], a[href^='javascript:'], a[onclick], a[class*=btn], a[class*=button]"
_ANSWER = re.compile(
    r"\W*(?:(?:(?:i )?(?:accept|agree|understand)|allow|got it|ok(?:ay)?|reject|decline|dismiss)\b|(?:alle )?akzept"
    r"|zustimm|(?:tout |j.)?accepte|acepta|accett|aceit|akkoord)",
    re.I,
)
_COMMENT_NAME = re.compile("comment(?!ar)|reply|respond", re.I)
_COMMENT_BOX = ".comment-respond, .comment-form-wrapper"
_JUMP_NAME = re.compile(r"(?<![a-z])(?:skip|jump-?link|(?:back|scroll)-?to-?top)", re.I)
_JUMP_TEXT = re.compile(
    r"\W*(?:(?:skip|jump) (?:to )?(?:the )?(?:main )?(?:content|navigation|search|menu|footer|main)|back to top)\W*",
    re.I,
)
_WIKI_LINES = "#siteSub, #jump-to-nav, div.printfooter"  # The last names the revision, so any edit would change it.
_PAGE_PARTS = "h1, main, [role=main], article, pre"
_LONGEST_FORM = 1_000  # in characters


def remove_notices(tree: Tree, spared: Container[Element] = ()) -> None:
    """Call this while the tree still has its buttons and fields, which are the evidence."""
    notices = filter(_is_cookie_notice, tree.select(_MAYBE_NOTICE))
    forms = filter(None, map(_comment_box_of, tree.select("form")))
    for element in [*notices, *forms, *filter(_is_jump_link, tree.select("a[href^='#']")), *tree.select(_WIKI_LINES)]:
        if element not in spared:
            element.extract()


def _comment_box_of(form: Element) -> Element | None:
    """Give a form for comments with its heading. Some frameworks make one form of the whole page."""
    fields = form.select("textarea")
    is_named = any(_COMMENT_NAME.search(f"{_names(form)} {_names(field)}") for field in fields)
    wrappers = f"{_COMMENT_BOX}, #respond" if fields else _COMMENT_BOX  # Any section may have that id.
    boxes = (form.closest(wrappers), form if is_named else None)
    return next((box for box in boxes if box and _is_small_part(box)), None)


def _is_jump_link(link: Element) -> bool:
    is_named = _JUMP_NAME.search(link.attr("class") or "") or _JUMP_TEXT.fullmatch(link.text)
    return bool(is_named) and size_of(link) < 50 and not _is_in_sentence(link) and not _is_heading(link)


def _is_heading(link: Element) -> bool:
    heading = link.closest(HEADINGS)
    return heading is not None and size_of(heading) == size_of(link)


def _names(element: Element) -> str:
    return " ".join(filter(None, map(element.attr, ("id", "class", "name", "role"))))


def _is_small_part(element: Element) -> bool:
    return size_of(element) < _LONGEST_FORM and element.select_one(_PAGE_PARTS) is None


def _is_cookie_notice(element: Element) -> bool:
    if element.select_one("main, [role=main], article, pre") or not _ABOUT_CONSENT.search(element.text):
        return False
    if (element.attr("role") or "").endswith("dialog"):
        return True
    if element.select_one("h1"):
        return False
    controls = element.select(_CONTROL)
    is_asking = any(_ANSWER.match(control.text) for control in controls)
    if element.closest("main, [role=main], article"):  # A policy has buttons too, and a manual has warnings.
        is_bare = not element.select_one("h2, h3, h4, table")
        is_banner = bool(controls and _BANNER_NAME.search(_names(element)))
        return is_asking + is_bare + is_banner >= 2 and _is_small_part(element)
    is_apart = element.matches("body > *") and not element.select_one("h2, h3")
    return is_asking or bool(
        _NOTICE_NAME.search(_names(element)) and (controls or is_apart) and _is_small_part(element)
    )


def _is_in_sentence(link: Element) -> bool:
    parent = link.parent
    if not isinstance(parent, Element) or parent.tag not in ("p", "li", "td", "dd"):
        return False
    return size_of(parent) > 20 + sum(map(size_of, parent.select("a")))
