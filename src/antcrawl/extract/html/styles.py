"""The links in a page's own CSS."""

from antcrawl.extract.css.stylesheet import collect_css
from antcrawl.extract.document import LinkCollector, Position
from antcrawl.extract.html.attributes import Attributes, label_of
from antcrawl.extract.resolver import Resolver
from antcrawl.model import links as kinds


def collect_style_element(collector: LinkCollector, resolver: Resolver, css: str, position: Position) -> None:
    collect_css(collector, resolver, css, position and (position[0], position[1] + len("<style>")), "style")


def collect_style_attributes(
    collector: LinkCollector, resolver: Resolver, tag: str, attr: Attributes, position: Position
) -> None:
    """Reads `style`, and the `background` of old pages."""
    first = len(collector.places)
    collect_css(collector, resolver, attr("style") or "", position, tag)
    collector.move_places(first, position)
    if tag in ("body", "table", "tr", "td", "th") and (raw := attr("background")) and not raw.isspace():
        collector.add(resolver, raw, kinds.ASSET, position, tag, label_of(attr), names_anchor=False)
