"""The lines of --header, read as curl reads them."""

import re
from collections.abc import Iterable

from antcrawl.model.request import HeaderValue

_LINE = re.compile(r"([!#-'*+.^_`|~\w-]+) *(?::([^\x00-\x08\n-\x1f\x7f]*)|; *)| *", re.ASCII)


def read_headers(lines: Iterable[str]) -> dict[str, HeaderValue]:
    """`Name:` leaves a header out, `Name;` sends it empty, and a blank line means nothing. Raises `ValueError`."""
    listed: dict[str, list[str]] = {}
    for line in lines:
        match = _LINE.fullmatch(line)
        if match is None:  # the text is left out of the message, since it may be a secret
            raise ValueError("expected 'Name: value' on one line")
        if match[1]:
            values = listed.setdefault(match[1].title(), [])
            if match[2] is None or match[2].strip():
                values.append((match[2] or "").strip())
    if cookies := listed.get("Cookie"):  # servers read only one such line
        listed["Cookie"] = ["; ".join(cookies)]
    return {name: values[0] if len(values) == 1 else tuple(values) for name, values in listed.items()}


def header_line(name: object, value: object) -> str:
    """The line for an entry of a mapping, where an empty value is sent as such."""
    return f"{name}: {value}" if str(value).strip() else f"{name};"


def override(defaults: Iterable[str], lines: tuple[str, ...]) -> tuple[str, ...]:
    """`lines`, after those `defaults` that name other headers. Cookies add up."""
    named = read_headers(lines).keys() - {"Cookie"}
    return (*(line for line in defaults if named.isdisjoint(read_headers([line]))), *lines)
