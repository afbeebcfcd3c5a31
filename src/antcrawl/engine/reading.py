"""From a body to what a `Visit` carries: packed links, places and anchors, and the page's facts."""

from antcrawl.model import want as wants
from antcrawl.model.packing import pack
from antcrawl.model.plan import Plan
from antcrawl.model.result import Reason
from antcrawl.model.settings import Settings
from antcrawl.model.task import Errand, Visit
from antcrawl.parse.document import MAX_LINKS, Document
from antcrawl.parse.html import anchors_of, parse_tree, read_html
from antcrawl.parse.media import Format, sniff
from antcrawl.parse.resolver import Resolver
from antcrawl.parse.stylesheet import read_stylesheet

MAX_PARSED_BYTES = 32 << 20

# What reading each format can give.
OFFERS = {
    Format.HTML: wants.LINKS | wants.ANCHORS,
    Format.XHTML: wants.LINKS | wants.ANCHORS,
    Format.UNKNOWN: wants.LINKS | wants.ANCHORS | wants.STYLE,
    Format.CSS: wants.LINKS | wants.STYLE,
    Format.SVG: wants.ANCHORS,
    Format.OTHER: 0,
}


class Reader:
    def __init__(self, plan: Plan, settings: Settings) -> None:
        self._plan = plan
        self._settings = settings

    def read(
        self,
        errand: Errand,
        visit: Visit,
        form: Format,
        data: bytes | str,
        nofollow: bool = False,
        refresh: str | None = None,
    ) -> None:
        """Fill in `visit`. Text in place of bytes is HTML that is already decoded."""
        url, result = errand.url, visit.result
        mount = self._plan.mount_of(url)
        if form is Format.UNKNOWN and isinstance(data, bytes):
            form = Format.CSS if errand.want & wants.STYLE else sniff(data)
        if form is Format.CSS and isinstance(data, bytes):
            document = read_stylesheet(data, result.charset, Resolver(url, mount=mount))
        elif form is Format.SVG:
            document = Document(anchors=anchors_of(parse_tree(data, result.charset, is_xml=True)))
        elif form in (Format.HTML, Format.XHTML):
            tree = parse_tree(data, result.charset, is_xml=form is Format.XHTML)
            links = bool(errand.want & wants.LINKS)
            document = read_html(tree, url, links=links, mount=mount, nofollow=nofollow, refresh=refresh)
        else:
            result.lacks &= wants.SITEMAP
            return
        self._fill(visit, document)

    def _fill(self, visit: Visit, document: Document) -> None:
        result = visit.result
        result.is_page, result.title = document.is_page, document.title
        result.has_scripts, result.asks_password = document.has_scripts, document.asks_password
        result.forwards_to, result.canonical = document.forwards_to, document.canonical
        result.lacks &= ~wants.ANCHORS
        if document.anchors is not None:
            visit.anchors = pack(document.anchors)
        if (collected := document.collected) is None:
            return
        result.lacks &= ~(wants.LINKS | wants.STYLE)
        result.link_signature = collected.signature()
        visit.links, visit.places = pack(collected.links()), collected.packed_places()
        if collected.overflowed:
            result.reason, result.message = Reason.TOO_LARGE, f"only its first {MAX_LINKS:,} links were read"
        elif result.truncated and self._plan.mode == "check":
            result.reason, result.message = Reason.TOO_LARGE, f"only its first {result.size:,} bytes were read"
