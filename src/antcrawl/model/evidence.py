"""Why a fix is suggested, and why it is not safe: the codes, and their words."""

from enum import StrEnum
from typing import Self


class _Code(StrEnum):
    """A code that comes with the words in which reports say it."""

    words: str

    def __new__(cls, code: str, words: str = "") -> Self:
        member = str.__new__(cls, code)
        member._value_, member.words = code, words
        return member


class Why(_Code):
    """The evidence for a fix."""

    GIT_MOVE = "git-move", "Git has the move"
    GIT_HEADING = "git-heading", "Git has the heading's change"
    GIT_COMMIT = "git-commit", "one commit wrote the link and added this file"
    SAME_PAGE = "same-page", "the same file is published there now"
    LETTER_CASE = "letter-case", "only the letter case differs"
    SLUG = "slug", "the anchor has the same letters"
    SCHEME = "scheme", "the scheme is missing or mistyped"
    PUNCTUATION = "punctuation", "punctuation was caught in the link"
    REDIRECT = "redirect", "it redirects there permanently"
    SAME_NAME = "same-name", "the same name is found elsewhere"
    EXTENSION = "extension", "the same name is found with another extension"
    EXTRA_PARENT = "extra-parent", "it is found with one ../ less"
    SITE_ADDRESS = "site-address", "the site publishes that file at this address"
    NEAR_NAME = "near-name", "the name is similar"

    @property
    def is_proof(self) -> bool:
        """Whether it can show that the new target is the old one. The others are only likenesses."""
        return self in _PROOFS


_BY_GIT = (Why.GIT_MOVE, Why.GIT_HEADING, Why.GIT_COMMIT)
_PROOFS = {*_BY_GIT, Why.SAME_PAGE, Why.LETTER_CASE, Why.SLUG, Why.SCHEME, Why.PUNCTUATION, Why.REDIRECT}


class Doubt(_Code):
    """What speaks against a fix. One with a proof and no doubt is safe."""

    # The link may work for its readers, or may be meant to stay as it is.
    UNKNOWN_GENERATOR = "unknown-generator", "the page is under the config of an unknown generator"
    UNKNOWN_RULES = "unknown-rules", "the page's readers may meet other rules, by which the link works"
    FIXTURE = "fixture", "the file seems to be a test's input or snapshot"
    TEMPLATE = "template", "the file seems to be a template"
    VENDORED = "vendored", "the file seems to be another project's"
    INCLUDED = "included", "the file is also read from another place, where the link may be right"
    # The new target may not be the old one.
    OTHER_LANGUAGE = "other-language", "it leads to another language"
    OTHER_VERSION = "other-version", "it leads to another version"
    OTHER_PACKAGE = "other-package", "it leads to another package"
    OTHER_KIND = "other-kind", "it turns a route into a file's path, or a page into a folder"
    OTHER_CONTENT = "other-content", "the new target may hold something else"
    AMBIGUOUS = "ambiguous", "another target fits too"
    UNCHECKED = "unchecked", "the new link was not seen to work"
    UNTESTED = "untested", "the server may send every address to that page"


def in_words(why: Why | None, doubt: Doubt | None) -> str:
    """Say why a fix is suggested. Empty for a fix from a saved report that does not tell."""
    return (why.words + (f", but {doubt.words}" if doubt else "")) if why else ""
