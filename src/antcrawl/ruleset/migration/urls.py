"""The findings of a comparison, each of which puts one fact of a compared URL into words."""

from collections.abc import Iterator
from typing import ClassVar

from antcrawl.index.addresses import legible
from antcrawl.model.comparison import META_REFRESH, Change, ComparedUrl
from antcrawl.model.finding import Finding, Severity, Source, Subject
from antcrawl.ruleset.rule import Answer, Example, Rule

_HOME = "<title>Home</title><a href='/a'>Ants</a>"
_TEXT = "<p>The colony keeps its brood in a warm chamber, and moves it twice a day as the sun crosses the mound."
_PAGE = f"<title>Ants</title>{_TEXT}"


def _example(faulty: dict[str, Answer]) -> tuple[Example, ...]:
    return (Example({"/": _HOME, **faulty}, {"/a": (301, "/b"), "/b": _PAGE}, old={"/": _HOME, "/a": _PAGE}),)


class ComparisonRule(Rule):
    """A rule about a URL of two sites. It needs no index, so it is never instantiated."""

    subject = Subject.PAGE
    compares = True
    has_one_cause: ClassVar[bool] = False  # Findings with the same message are merged.

    @classmethod
    def message(cls, url: ComparedUrl) -> str | None:
        raise NotImplementedError

    @classmethod
    def findings(cls, url: ComparedUrl, root: str) -> Iterator[Finding]:
        if message := cls.message(url):
            address, cause = root + url.path[1:], message if cls.has_one_cause else ""
            places = [Source(address, None, None, "", "", "")]
            yield Finding(cls.code, cls.subject, cls.severity, address, message, sources=places, cause=cause)


def _steps(url: ComparedUrl) -> str:
    names = ("a meta refresh" if one.status == META_REFRESH else str(one.status) for one in url.redirects)
    return ", then ".join(f"{name} to {legible(one.to)}" for name, one in zip(names, url.redirects[:5], strict=False))


def _advice(url: ComparedUrl) -> str:
    return f"; {'now at' if url.sure else 'perhaps'} {legible(url.suggestion)} ({url.why})" if url.suggestion else ""


class MissingUrl(ComparisonRule):
    """`antcrawl diff` found that the old site published the URL, and that the new one has no page and no redirect for
    it. Bookmarks, search results and other sites' links now fail. Add a redirect: `-f nginx`, `-f apache` and
    `-f netlify` write them. If the page was meant to go, `--exclude` it.
    """

    code = "missing-url"
    summary = "An old URL leads nowhere on the new site"
    severity = Severity.ERROR
    examples = _example({"/b": _PAGE})

    @classmethod
    def message(cls, url: ComparedUrl) -> str | None:
        if url.change is not Change.MISSING:
            return None
        return (f"{_steps(url)}: " if url.redirects else "") + url.message + _advice(url)


class MisdirectedUrl(ComparisonRule):
    """`antcrawl diff` found that the URL redirects to the home page, which search engines take for a 404, to where
    any unknown URL is sent, to one page along with many others, or to other content while its own is elsewhere on the
    new site. Point the redirect at the page that replaces it. Or the URL has taken another old page's content, as
    when two pages are swapped; then give each its URL back.
    """

    code = "misdirected-url"
    summary = "An old URL leads to the wrong page"
    severity = Severity.ERROR
    examples = _example({"/a": (301, "/"), "/b": _PAGE})

    @classmethod
    def message(cls, url: ComparedUrl) -> str | None:
        if url.change is not Change.MISDIRECTED:
            return None
        return url.message + (f": {_steps(url)}" if url.redirects else "") + _advice(url)


class UnverifiedUrl(ComparisonRule):
    """`antcrawl diff` could not tell what has become of the URL, because a site was away, asked for a login or was read
    only in part. The comparison is incomplete. Remove the cause, and run it again.
    """

    code = "unverified-url"
    summary = "The new site gave no answer for an old URL"
    severity = Severity.UNVERIFIED
    has_one_cause = True
    examples = _example({"/a": 403})

    @classmethod
    def message(cls, url: ComparedUrl) -> str | None:
        return url.message if url.change is Change.UNVERIFIED else None


class ChainedMove(ComparisonRule):
    """`antcrawl diff` found that an old URL reaches its page through several redirects. Each costs a round trip, and
    breaks the URL when it is taken away. Point the first at the last page.
    """

    code = "chained-move"
    summary = "An old URL takes several redirects"
    examples = _example({"/a": (301, "/c"), "/c": (301, "/b"), "/b": _PAGE})

    @classmethod
    def message(cls, url: ComparedUrl) -> str | None:
        is_found = url.change is Change.MOVED and url.is_chain
        return f"a chain of {len(url.redirects)} redirects: {_steps(url)}" if is_found else None


class TemporaryMove(ComparisonRule):
    """`antcrawl diff` found that an old URL redirects with 302, 303 or 307, so search engines may go on listing it in
    place of the new one. Use 301 or 308.
    """

    code = "temporary-move"
    summary = "An old URL has only a temporary redirect"
    examples = _example({"/a": (302, "/b"), "/b": _PAGE})

    @classmethod
    def message(cls, url: ComparedUrl) -> str | None:
        return f"a temporary redirect: {_steps(url)}" if url.change is Change.MOVED and url.is_temporary else None


class _Difference(ComparisonRule):
    difference: ClassVar[str]

    @classmethod
    def message(cls, url: ComparedUrl) -> str | None:
        return url.differences.get(cls.difference)


class NewNoindex(_Difference):
    """`antcrawl diff` found a `noindex`, in the page or its headers, that the old page lacked. It is often left on from
    staging, and takes the page out of search results. Remove it before the launch.
    """

    code = "new-noindex"
    summary = "A page that could be indexed now says noindex"
    difference = "indexable"
    has_one_cause = True
    examples = _example({"/a": f"<meta name=robots content=noindex>{_PAGE}"})


class ChangedCanonical(_Difference):
    """`antcrawl diff` found that the page's canonical URL is now on another host, such as staging, or names another
    page. Search engines will list that URL in its place. Set the site's public address in its config.
    """

    code = "changed-canonical"
    summary = "A page's canonical now names another host or page"
    difference = "canonical"
    has_one_cause = True
    examples = _example({"/a": f"<link rel=canonical href=https://staging.example.com/a>{_PAGE}"})


class ChangedTitle(_Difference):
    """`antcrawl diff` found that the page has lost its title, or has quite another. The site's name and a section's
    number do not count. Restore the title, unless the change was meant.
    """

    code = "changed-title"
    summary = "A page has lost its title, or has another"
    difference = "title"
    examples = _example({"/a": _TEXT})


class LostText(_Difference):
    """`antcrawl diff` found that the page has shrunk and lacks most of its old main text, or has next to none of it. An
    import may have cut it short, or the URL may show another page. Compare the two.
    """

    code = "lost-text"
    summary = "Most of a page's text is gone"
    difference = "text"
    examples = _example({"/a": "<title>Ants</title><p>Coming soon."})
