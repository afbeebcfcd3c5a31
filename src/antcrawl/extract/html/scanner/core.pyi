from antcrawl.extract.document import LinkCollector, Position
from antcrawl.extract.resolver import Resolver

class Columns:
    def add_to(self, collector: LinkCollector, resolver: Resolver, kind: int) -> None: ...

class Outline:
    tags: list[tuple[bytes, Position, str, bool, bool]]  # as `OutlineTag`, with the start tag for its first two fields
    def texts(self) -> tuple[bytes | None, bytes, int]: ...  # as the last fields of `outline.Outline`
    def positions_of_ids(self) -> list[Position]: ...

class Scan:
    def __init__(self, data: bytes, is_ascii: bool, needs_outline: bool = False) -> None: ...

    title: str | None
    outline: Outline | None
    ids: list[str]
    names: list[str]  # of `<a>` elements
    columns: Columns  # every `<a href>` but those below
    # Those with nofollow, noreferrer or a policy: the href, the position, the text, `rel` and `referrerpolicy`.
    unusual_links: list[tuple[str, Position, str, str | None, str | None]]
    # Those that may hold another link or a fact: the start tag; "html", "svg" or "math"; and the text of a `<style>`.
    elements: list[tuple[bytes, str, Position, str | None]]
    styled_elements: list[tuple[bytes, str, Position]]  # those whose `style` or `background` may hold a link

def read_start_tag(source: bytes) -> tuple[str, dict[str, str]]: ...
def is_valid_utf8(data: bytes) -> bool: ...
