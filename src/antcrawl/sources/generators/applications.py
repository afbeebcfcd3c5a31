"""An application's HTML templates and the files that are not its documentation, which belong to no site generator."""

from collections.abc import Iterable
from dataclasses import replace

from antcrawl.extract.dialect import GITHUB, Dialect
from antcrawl.model.faults import LinkFault
from antcrawl.model.links import Anchor, AnchorPattern
from antcrawl.sources.generators.files import is_within
from antcrawl.sources.generators.site import Site, Target, is_internal, split_link


class Template(Site):
    """The application decides what its paths lead to, and other templates add anchors."""

    def find(self, path: str, link: str, element: str) -> Target | None:
        address = split_link(link)[0]
        if not address or not is_internal(link):  # An expression in `<base>` must not lead a fragment elsewhere.
            return Target(path, link[1:]) if link.startswith("#") and is_internal(link) else None
        place = self.path_from(path, address)
        return None if self.workspace.is_file(place) else Target(place, fault=LinkFault.GENERATED)

    def own_anchors(self, path: str, text: str) -> Iterable[Anchor]:
        return [AnchorPattern()]


class Fixture(Template):
    """A test's input, a project's template or vendored text. Its links are meant for another place, or to be dead."""

    def dialect(self, path: str) -> Dialect:
        from antcrawl.extract.markdown.mdx import MDX

        return replace(MDX if path.endswith(".mdx") else GITHUB, outside_references=True)

    def find(self, path: str, link: str, element: str) -> Target | None:
        address = split_link(link)[0]
        if link.lower().startswith("file:"):
            return Target(self.beside(path, address[5:]), fault=LinkFault.FIXTURE)
        if not address or not is_internal(link):
            return None
        place = self.beside(path, address)
        exists = is_within(place, self.repository) and self.workspace.is_file(place)
        return Target(place, split_link(link)[1], None if exists else LinkFault.FIXTURE)
