"""The URLs that the old site published, each with the page that it showed."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from posixpath import commonpath
from typing import NamedTuple

from antcrawl.config.exclusions import first_match
from antcrawl.config.settings import Settings
from antcrawl.migration.pages import has_content
from antcrawl.migration.paths import Paths, front_of
from antcrawl.migration.side import Side, is_outage
from antcrawl.model.indexability import NotIndexable, why_not_indexable
from antcrawl.model.result import Reason
from antcrawl.model.rows import Record
from antcrawl.support.batches import batches

_MOST_SECTIONS = 20
_UNANSWERED = "the old site gave no answer for it"
_FORBIDDEN = "the old site's robots.txt forbids it; --robots off reads it"


class OldUrl(NamedTuple):
    path: str
    end: str  # This is where its redirects ended.
    row: Record | None = None  # It is that of the page there, if the old site gave one.
    doubt: str = ""  # This says why the old site may never have had the URL.
    is_private: bool = False  # The old site answered 401 or 403, or its robots.txt forbids the URL.


class OldUrls:
    """It can be read more than once, and may give a path twice."""

    def __init__(self, paths: Paths, source: Side | list[str], settings: Settings) -> None:
        """`source` is the site, or a list of its URLs. --include and --exclude choose among them."""
        self.paths, self._source = paths, source
        self.side = source if isinstance(source, Side) else None
        self._include, self._exclude = (
            [re.compile(one) for one in some] for some in (settings.include, settings.exclude)
        )

    def __iter__(self) -> Iterator[OldUrl]:
        source = self._source
        if isinstance(source, Side):
            found = _published(source)
        else:
            found = (OldUrl(path, path) for path in map(self.paths.path_of, source) if path)
        return (one for one in found if self.admits(one.path, self.paths))

    @cached_property
    def sections(self) -> list[str]:
        """The largest folders below the home page that hold old URLs. Each may have a catch-all page of its own."""
        counts = Counter(filter(None, (self.section_of(one.path) for one in self)))
        return [folder for folder, _ in counts.most_common(_MOST_SECTIONS)]

    def section_of(self, path: str) -> str | None:
        home = self.paths.home
        name, _, rest = path.partition("?")[0].removeprefix(home).partition("/")
        return f"{home}{name}/" if rest and path.startswith(home) else None

    def is_top(self, path: str) -> bool:
        """Whether it is the folder that holds all of a list's URLs, and so that list's home page."""
        return front_of(path) == self._top

    @cached_property
    def _top(self) -> str | None:
        paths = set() if self.side else {one.path for one in self}
        return front_of(commonpath(paths)) if len(set(map(front_of, paths))) > 1 else None

    def admits(self, path: str, site: Paths) -> bool:
        """--include is for the old site's URLs, and --exclude for those of either site."""
        if self._exclude and first_match(self._exclude, site.url_of(path)):
            return False
        return not self._include or first_match(self._include, self.paths.url_of(path)) is not None


def _published(side: Side) -> Iterator[OldUrl]:
    for rows in batches(side.rows()):
        redirects = []
        for path, row in rows:
            result = row.current
            if has_content(row) and side.is_hidden(path):
                redirects.append(path)
            elif has_content(row):
                if _is_published(side, path, row):
                    yield OldUrl(path, path, row)
            elif row.refusal and row.refusal.reason is Reason.ROBOTS:
                yield OldUrl(path, path, doubt=_FORBIDDEN, is_private=True)
            elif result is None or is_outage(result):
                if row.is_wanted:
                    yield OldUrl(path, path, doubt=_UNANSWERED)
            elif result.status in (401, 403):
                yield OldUrl(path, path, doubt=_UNANSWERED, is_private=True)
            elif result.forwards_to or side.redirect_status(row):
                redirects.append(path)
        for answer in side.answers(redirects):
            if (answer.redirects or side.is_hidden(answer.path)) and not answer.fault:
                yield OldUrl(answer.path, answer.end, answer.row if answer.row and has_content(answer.row) else None)


def _is_published(side: Side, path: str, row: Record) -> bool:
    """Leave out a folder's error page, and a view such as `?replytocom=3` that asks not to be listed."""
    if "?" not in path and "404" not in path:
        return True
    assert row.current
    why = why_not_indexable(row.url, row.current, side.index.plan)
    return why is not NotIndexable.ERROR and not (
        "?" in path and why in (NotIndexable.NOINDEX, NotIndexable.CANONICALIZED)
    )
