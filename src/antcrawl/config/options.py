"""How a setting is declared, and how a value from a flag, a variable, a file or a keyword becomes its type."""

import contextlib
import os
import re
from collections.abc import Callable, Mapping, Sequence, Set
from datetime import timedelta
from typing import Any, NamedTuple

import msgspec

from antcrawl.config.headers import header_line, read_headers
from antcrawl.config.traits import IN_DIFF, SECRET, UNSAVED
from antcrawl.config.trust import NEVER, Permit
from antcrawl.support.errors import UsageError

_UNITS = {1: "s sec second", 60: "m min minute", 3600: "h hour", 86_400: "d day", 604_800: "w week"}
_SECONDS = {
    name + "s" * (len(name) > 1 and plural): size
    for size, names in _UNITS.items()
    for name in names.split()
    for plural in (False, True)
}
_LARGEST_NUMBER = 10**15  # beyond any use, and within what floats and stores hold exactly
RUST_SYNTAX = "(?V1)"  # With this flag, the regex package reads nested sets and their operators as Rust does.
_TRUE, _FALSE = ("1", "true", "yes", "on"), ("0", "false", "no", "off", "")


class OptionError(UsageError):
    """An option has a bad value. `problem` lets a caller name a config key or a form field in place of the flag."""

    def __init__(self, name: str, problem: str) -> None:
        super().__init__(name, problem)
        self.name, self.problem = name, problem

    def __str__(self) -> str:
        return f"{flag_of(self.name)}: {self.problem}"


class Group(NamedTuple):
    """A heading of the help, and the commands that take its options unless an option names others."""

    heading: str
    commands: tuple[str, ...]
    keyword_of: tuple[str, ...] = ()


class Option(msgspec.Struct, frozen=True):
    kind: type  # of the value, or of each value when `many`
    help: str
    group: str
    commands: tuple[str, ...]  # These have a flag for it.
    keyword_of: tuple[str, ...] = ()  # Their functions take it too, without a flag, as in `refresh(depth=2)`.
    metavar: str | None = None
    short: str | None = None
    many: bool = False
    bare: str | None = None  # the value that the flag has when given alone
    choices: tuple[str, ...] = ()
    least: float = 0
    traits: int = 0  # These are bits of `traits.py`.
    check: Callable[[Any], object] | None = None  # raises ValueError
    untrusted: Permit = NEVER  # what a config file that was only found may set it to
    default: Any = None

    @property
    def saved(self) -> bool:
        """Tell whether a store remembers it."""
        return not self.traits & (UNSAVED | SECRET)

    @property
    def is_path(self) -> bool:
        return self.metavar in ("FILE", "DIR", "PATH", "STORE")


def option(default: Any, kind: type, help: str, group: Group, **details: Any) -> Any:
    """Declare a field of `Settings`."""
    details = {"commands": group.commands, "keyword_of": group.keyword_of} | details
    if details.get("traits", 0) & IN_DIFF:
        details["commands"] += ("diff",)
    return Option(kind, help, group.heading, many=default == (), default=default, **details)


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def convert(name: str, declared: Option, value: object) -> object:
    """The value in the option's own type, or an `OptionError`."""
    try:
        if not declared.many:
            if value is False and declared.bare and not declared.choices:
                return None
            return convert_one(declared, value)
        if isinstance(value, Mapping) and declared.kind is not dict:
            if name.endswith("login_field") and not all(isinstance(item, str | int) for item in value.values()):
                raise ValueError("expected text as each value")
            value = [
                header_line(key, item) if name.endswith("header") else f"{key}={item}" for key, item in value.items()
            ]
        if value is False:
            return ()
        values = value if isinstance(value, Sequence | Set) and not isinstance(value, str | bytes) else [value]
        return tuple(convert_one(declared, item) for item in values)
    except ValueError as error:
        raise OptionError(name, str(error)) from None


def convert_one(declared: Option, value: object) -> object:
    converted: object
    if declared.kind is bool:
        converted = _to_bool(value)
    elif declared.kind in (int, float):
        converted = _to_number(declared, value)
    elif declared.kind is dict:
        converted = _to_table(value)
    else:
        converted = _to_text(declared, value)
    if declared.check:
        declared.check(converted)
    return converted


def _to_table(value: object) -> dict[str, Any]:
    if isinstance(value, str):  # from a flag or a variable
        import tomllib

        try:
            value = tomllib.loads(f"table = {value}")["table"]
        except (ValueError, RecursionError):
            raise ValueError("expected a TOML table, such as { key = 'value' }") from None
    if not isinstance(value, Mapping):
        raise ValueError("expected a table")
    return dict(value)


def _to_bool(value: object) -> bool:
    if str(value).strip().lower() not in _TRUE + _FALSE:
        raise ValueError(f"expected true or false, not {value!r}")
    return str(value).strip().lower() in _TRUE


def _to_seconds(value: object) -> float:
    if isinstance(value, timedelta):
        return value.total_seconds()
    text = "".join(str(value).lower().split())
    if re.fullmatch(r"-?[\d.]+(e-?\d+)?", text):
        text += "s"
    parts = re.findall(r"([^a-z]{1,40}(?:e-?\d+)?)([a-z]+)", text)
    with contextlib.suppress(ValueError, KeyError):
        if parts and "".join(map("".join, parts)) == text:
            return sum(float(number) * _SECONDS[unit] for number, unit in parts)
    raise ValueError(f"expected seconds, or a duration such as 15m, 12h or 7d, not {value!r}")


def _to_number(declared: Option, value: object) -> float:
    if declared.metavar == "DURATION":
        value = _to_seconds(value)
    try:
        number: float = declared.kind(str(value))
    except ValueError:
        raise ValueError(f"expected {'a whole' if declared.kind is int else 'a'} number, not {value!r}") from None
    if number > _LARGEST_NUMBER:
        raise ValueError(f"must be at most {_LARGEST_NUMBER:,}")
    if not number >= declared.least:  # not `<`, which would let NaN through
        raise ValueError(f"must be at least {declared.least:g}, not {value}")
    return number


def _to_text(declared: Option, value: object) -> str:
    if value is True and declared.bare is not None:
        return declared.bare
    if declared.bare and "off" in declared.choices and str(value).strip().lower() in _TRUE + _FALSE:
        return declared.bare if _to_bool(value) else "off"
    if isinstance(value, re.Pattern):
        return ("(?i)" if value.flags & re.IGNORECASE else "") + str(value.pattern)
    if isinstance(value, bool) or not isinstance(value, str | int | os.PathLike):
        raise ValueError(f"expected text, not {type(value).__name__}")
    text = os.fsdecode(value) if isinstance(value, os.PathLike) else str(value)
    if declared.choices and text not in declared.choices:
        raise ValueError(f"expected one of {', '.join(declared.choices)}, not {text!r}")
    return text


def check_regex(pattern: str) -> None:
    if posix := re.search(r"(?<!\\)\[\^?(\[:[a-z]+:\])", pattern):
        raise ValueError(f"Python's regular expressions have no {posix[1]}; write a range such as [a-z], or \\d or \\w")
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"{pattern!r} is not a valid regular expression: {error}") from None


def check_link_regex(pattern: str) -> None:
    """Check a pattern of `--exclude-link`, which the regex package reads, since it may come from `.lycheeignore`."""
    import regex

    try:
        regex.compile(pattern)
    except (regex.error, OverflowError, RecursionError, ValueError, KeyError) as error:
        shown = pattern.removeprefix(RUST_SYNTAX)
        raise ValueError(f"{shown!r} is not a valid regular expression: {getattr(error, 'msg', error)}") from None


def check_selector(selector: str) -> None:
    import turbohtml

    try:
        turbohtml.parse("").select_one(selector)
    except ValueError as error:
        raise ValueError(f"{selector!r} is not a valid CSS selector: {str(error).rpartition(': ')[2]}") from None


def check_header(header: str) -> None:
    read_headers([header])


def check_auth(auth: str) -> None:
    if ":" not in auth:
        raise ValueError("expected USER:PASSWORD")


def check_login_field(field: str) -> None:
    """The message quotes nothing, since any part may be the password."""
    if field.find("=") < 1:
        raise ValueError("expected NAME=VALUE, where NAME is that of an input of the form")


def check_one_line(text: str) -> None:
    if not text.strip() or "\n" in text:
        raise ValueError("expected one line of text")
    if odd := next((character for character in text if not character.isprintable()), None):
        raise ValueError(f"expected one line of text, without the invisible character U+{ord(odd):04X}")


def check_priority(rule: str) -> None:
    pattern, _, number = rule.rpartition("=")
    if not pattern or not re.fullmatch(r"[+-]?\d{1,9}", number.strip()):
        raise ValueError(f"expected REGEX=N with a whole number, not {rule!r}")
    check_regex(pattern)


def check_pair(rule: str) -> None:
    left, _, right = rule.partition("=")
    if not left or not right:
        raise ValueError(f"expected two values joined by '=', not {rule!r}")


def check_remap(rule: str) -> None:
    if "=" not in rule and len(rule.split()) == 2:
        raise ValueError("expected FROM=TO, joined by '=' and not by a space; FROM is a URL's start, not a pattern")
    check_pair(rule)


def nearest_hint(name: str, known: list[str]) -> str:
    import difflib

    close = difflib.get_close_matches(name, known, n=1)
    return f"; did you mean {close[0]}?" if close else ""
