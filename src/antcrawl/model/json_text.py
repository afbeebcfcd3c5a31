"""JSON that is safe to print on a terminal or in a CI log."""

import re
from collections.abc import Iterable, Iterator, Sequence

import msgspec

_ACTS_ON_TERMINALS = re.compile(
    r"[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]|#(?=#(?:vso)?\[)"
)  # see `model.text`


def to_json(value: object) -> str:
    text = msgspec.json.encode(value).decode()
    if text.isascii() and "\x7f" not in text and "##" not in text:  # far quicker than the search
        return text
    return _ACTS_ON_TERMINALS.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def json_items(batches: Iterable[Sequence[object]]) -> Iterator[str]:
    """What goes between the brackets of one long array, a piece for each batch."""
    for number, batch in enumerate(batches):
        yield "," * bool(number) + to_json(batch)[1:-1]
