"""The templates of pull requests and issues, whose text GitHub shows at `/OWNER/REPOSITORY/pull/1`."""

import re

from antcrawl.extract.dialect import GITHUB
from antcrawl.model.faults import LinkFault
from antcrawl.sources.generators.site import Site, Target, is_internal, split_link

_FILE = re.compile(r"\.\./(?:blob|tree|raw|blame)/(?:main|master|HEAD|develop|dev|trunk)(?:/(.*))?")
_PAGE = re.compile(
    r"(?:\.\./|/[^/]+/[^/]+/)(?:actions|blame|blob|commits?|compare|discussions|issues|labels|milestones?|projects|pulls?"
    r"|raw|releases|security|tree|wiki)(?:/.*)?"
)


class RequestTemplate(Site):
    """A link may also be written for the template's own page, so any that names no page of GitHub is a file's."""

    markdown = GITHUB

    def find(self, path: str, link: str, element: str) -> Target | None:
        address, fragment = split_link(link)
        if not is_internal(link) or self.workspace.exists(place := self.path_from(path, address)):
            return None
        if file := _FILE.fullmatch(address):
            place = self.path_in(self.repository, file[1] or "")
            return Target(place, fragment) if self.workspace.exists(place) else Target(place, fault=LinkFault.NO_PAGE)
        return Target(place, fault=LinkFault.OTHER_SITE) if _PAGE.fullmatch(address) else None
