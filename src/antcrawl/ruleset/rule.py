"""What a rule is. Subclass `LinkRule`, `PageRule` or `SiteRule` in a module of a folder beside this file.

A report makes two streaming passes over the index, and each rule sees both:

    check_links(batch) ...  after_links()  [check_faults(batch)  check_pages(batch)] ...  after_pages()

`check_links` gets the links that were requested or refused, and `check_faults` those with a `LinkFault`, each once.
A link's places are quoted in the second pass, so a link that is first reported there has only those from that batch on.
A `LinkRule` should therefore judge in the first pass if it can.

A rule's docstring is what `antcrawl rules CODE` and the manual say of it: why it matters, and how to mend it.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from antcrawl.index.destinations import Destination, Judgement
from antcrawl.index.index import Index
from antcrawl.index.pages import IndexedPage, NotKeptError
from antcrawl.model.finding import Finding, Severity, Source, Subject
from antcrawl.model.report import Note
from antcrawl.model.result import Selected, Verdict

Answer = str | int | tuple[int, str]  # a page's text, a bare status, or a redirect's status and address


class Example(NamedTuple):
    """A small site that has the fault. The tests check it, and check it again with `mended` laid over it.

    Names that begin with `/` are served over HTTP, and others are files in a folder.
    """

    faulty: Mapping[str, Answer]
    mended: Mapping[str, Answer]
    options: Mapping[str, object] = {}
    is_checkout: bool = False  # The folder is the top of a Git repository.
    committed: Mapping[str, str] = {}  # Its last commit has these files.
    old: Mapping[str, Answer] = {}  # For a rule of a comparison, this is the old site.


@dataclass(slots=True, kw_only=True)
class LinkFinding(Finding):
    """A finding on a link. The report gives it its places."""

    destination: Destination
    judgement: Judgement | None = None  # It is set if the finding decides the link's verdict.
    fragment: str | None = None
    referrers: Sequence[str] = ()  # These pages may hold the link with that fragment.


class Rule:
    code: ClassVar[str]
    subject: ClassVar[Subject]
    summary: ClassVar[str]
    severity: ClassVar[Severity] = Severity.WARNING
    default: ClassVar[bool] = True  # If false, the rule needs --warn.
    in_audit: ClassVar[bool] = False  # --audit turns it on.
    compares: ClassVar[bool] = False  # It is a rule of `diff`, and not of a check.
    compares_links: ClassVar[bool] = (
        False  # Its warning on a link depends on other links, or on the page that holds it.
    )
    needs_facts: ClassVar[bool] = False  # A check keeps them, for `IndexedPage.facts`.
    needs_sitemap: ClassVar[bool] = False  # A check of a whole site reads it, as with --sitemap.
    needs_whole_site: ClassVar[bool] = False  # An unfinished check may miss its fault on a page that was read.
    selectors: ClassVar[tuple[str, ...]] = ()  # A check keeps the elements that match, for `IndexedPage.select`.
    examples: ClassVar[tuple[Example, ...]] = ()

    def __init__(self, index: Index) -> None:
        self.index = index
        self.unjudged = 0  # This counts the pages whose elements the run did not keep.

    def check_links(self, links: Sequence[Destination]) -> Iterable[Finding]:
        return ()

    def after_links(self) -> Iterable[Finding]:
        return ()

    def check_faults(self, links: Sequence[Destination]) -> Iterable[Finding]:
        return ()

    def check_pages(self, pages: Sequence[IndexedPage]) -> Iterable[Finding]:
        return ()

    def after_pages(self) -> Iterable[Finding]:
        return ()

    def notes(self) -> Iterable[Note]:
        """What the report should say of what the rule could not judge. Equal notes of several rules show once."""
        return ()


class LinkRule(Rule):
    """A rule about links. It gets them in batches, since a call for each would slow a large report."""

    subject = Subject.LINK

    def warning(self, link: Destination, message: str, *arguments: str) -> LinkFinding:
        return LinkFinding(self.code, self.subject, self.severity, link.first.url, message, arguments, destination=link)

    def failure(
        self, link: Destination, judgement: Judgement, fragment: str | None = None, referrers: Sequence[str] = ()
    ) -> LinkFinding:
        """A finding that makes the link broken or unverified. Its code is the link's fault, or else the reason."""
        url = link.first.url if fragment is None else f"{link.first.url}#{fragment}"
        severity = Severity.ERROR if judgement.verdict is Verdict.BROKEN else Severity.UNVERIFIED
        code = str(link.fault or judgement.reason)
        finding = LinkFinding(code, self.subject, severity, url, judgement.message, destination=link)
        finding.judgement, finding.fragment, finding.referrers = judgement, fragment, referrers
        return finding


class PageRule(Rule):
    """A rule about each HTML page in scope. Override `check`."""

    subject = Subject.PAGE

    def check(self, page: IndexedPage) -> Iterable[Finding]:
        raise NotImplementedError

    def check_pages(self, pages: Sequence[IndexedPage]) -> Iterator[Finding]:
        for page in pages:
            try:
                yield from self.check(page) if page.is_html else ()
            except NotKeptError:
                self.unjudged += 1

    def finding(self, page: IndexedPage, message: str, *arguments: str, at: Iterable[Selected] = ()) -> Finding:
        """A finding on the page, or `at` some of its elements. A baseline knows it by its page and `arguments`."""
        sources = [place_of(page, element) for element in at] or [place_of(page)]
        return Finding(self.code, self.subject, self.severity, page.url, message, arguments, sources)


class SiteRule(PageRule):
    """A rule about several pages together. It takes notes in `check`, and gives its findings in `after_pages`."""

    subject = Subject.SITE

    def site_finding(self, message: str, *arguments: str, at: Iterable[Source] = ()) -> Finding:
        return Finding(self.code, self.subject, self.severity, self.index.root, message, arguments, list(at))


def place_of(page: IndexedPage, element: Selected | None = None) -> Source:
    if element is None:
        return Source(page.name, None, None, "", "", "")
    line, column = element.span[:2] if element.span else (None, None)
    text = " ".join(element.text.split())[:200]
    return Source(page.name, line, column, element.tag, "", text, end=element.span and element.span[2:])
