"""Renders api/keywords.py from the declared settings. scripts/generate.py writes it."""

import re
import textwrap
from collections.abc import Iterator
from pathlib import Path

from antcrawl.config import options as checks
from antcrawl.config.options import Option
from antcrawl.config.settings import DEFAULTS, OPTIONS, keywords_of

FILE = Path(__file__).resolve().parents[1] / "src" / "antcrawl" / "api" / "keywords.py"
_HEAD = '''\
"""The keywords of the public functions, for editors and type checkers. None always means "not given".

Generated from config/settings.py by scripts/generate.py. Do not edit.
"""
# ruff: noqa: E501
# fmt: off

from collections.abc import Awaitable, Callable, Mapping, Sequence, Set
from datetime import timedelta
from os import PathLike
from re import Pattern
from typing import Any, Literal, TypeAlias, TypedDict, TypeVar

from antcrawl.features.ordering.orders import Order
from antcrawl.features.refresh.policies import RefreshPolicy

_T = TypeVar("_T")
_OneOrMany: TypeAlias = _T | Sequence[_T] | Set[_T]
_Path: TypeAlias = str | PathLike[str]
'''
# What a keyword takes besides the values that its flag takes.
_ALSO = {
    "header": "Mapping[str, str]",
    "login_field": "Mapping[str, str]",
    "remap": "Mapping[str, _Path]",
    "priority": "Mapping[str, int]",
    "assign": "Mapping[str, str]",
    "order": "Order",
    "policy": "RefreshPolicy",
    "weights": "Mapping[str, float]",
}
# Each class has its docstring, its bases, and the commands that take all of its keys. It declares what no base has.
_CLASSES = {
    "FetcherOptions": ("The keywords of `Fetcher`, besides those that its signature names.", (), ("fetch",)),
    "ReportOptions": ("The keywords of `read_report`.", (), ("report",)),
    "_Run": ("What every function that crawls takes.", ("FetcherOptions",), ("check", "crawl", "refresh", "worker")),
    "_Explore": ("What a run takes that looks for all that is in scope.", ("_Run",), ("check", "crawl", "worker")),
    "_Start": ("What a run takes that is given starts.", ("_Explore",), ("check", "crawl")),
    "_Keep": ("What a run takes that keeps pages.", ("_Run",), ("crawl", "refresh", "worker")),
    "CheckOptions": ("The keywords of `check` and `check_async`.", ("_Start", "ReportOptions"), ("check",)),
    "CrawlOptions": ("The keywords of `crawl`, `crawl_async` and `Crawler`.", ("_Start", "_Keep"), ("crawl",)),
    "MoveOptions": ("The keywords of `move`.", (), ("mv",)),
    "RefreshOptions": ("The keywords of `refresh` and `refresh_async`.", ("_Keep",), ("refresh",)),
    "DiffOptions": ("The keywords of `diff` and `diff_async`.", (), ("diff",)),
    "WorkerOptions": ("The keywords of `work`.", ("_Explore", "_Keep"), ("worker",)),
}
_CONFIG = ["    config: _Path | None", '    """A config file. Keywords beat its settings."""']
_HOOK = [
    "    on_render: Callable[[Any], Awaitable[object]] | None",
    '    """Awaited with Playwright\'s page before each rendered page is read."""',
]
_NO_SETTINGS = {"ReportOptions": _CONFIG, "MoveOptions": _CONFIG, "DiffOptions": _CONFIG, "_Run": _CONFIG + _HOOK}


def _type_of_one(name: str, option: Option) -> str:
    if option.metavar == "DURATION":
        return "float | str | timedelta"
    if option.kind is dict:
        return "Mapping[str, Any]"
    if option.kind is not str:
        return option.kind.__name__
    if option.is_path:
        return "_Path"
    if option.check is checks.check_regex:
        return "str | Pattern[str]"
    if option.choices and not option.many:
        # Editors offer the literals, and `str` admits a value that is known only at run time.
        return "Literal[" + ", ".join(f'"{choice}"' for choice in option.choices) + "] | str"
    return "str | int" if name in ("accept", "metrics_port") else "str"


def _field(name: str) -> Iterator[str]:
    option, default = OPTIONS[name], getattr(DEFAULTS, name)
    one = _type_of_one(name, option)
    types = [
        f"_OneOrMany[{one}]" if option.many else one,
        "bool" if option.bare else None,
        _ALSO.get(re.sub("^(old|new)_", "", name)),
        "None",
    ]
    yield f"    {name}: {' | '.join(filter(None, types))}"
    text = option.help + (f" (default: {default})" if default and name != "user_agent" else "")
    yield from textwrap.wrap(f'"""{text}"""', 120, initial_indent="    ", subsequent_indent="    ")


def _keys_of(commands: tuple[str, ...]) -> set[str]:
    """Name the keywords that all these commands take. For a refresh and a worker, the store is an argument."""
    keys = set(OPTIONS).intersection(*map(keywords_of, commands))
    return keys if {"refresh", "worker"}.isdisjoint(commands) else keys - {"store"}


def lines() -> Iterator[str]:
    yield _HEAD
    for title, (summary, bases, commands) in _CLASSES.items():
        keys = _keys_of(commands)
        inherited = set().union(*(_keys_of(_CLASSES[base][2]) for base in bases))
        if not inherited <= keys:
            raise ValueError(f"{title} would inherit {sorted(inherited - keys)}, which it does not take")
        yield f'\nclass {title}({", ".join(bases) or "TypedDict"}, total=False):\n    """{summary}"""\n'
        yield from _NO_SETTINGS.get(title, ())
        for name in OPTIONS:
            if name in keys - inherited:
                yield from _field(name)
        yield ""


def render() -> str:
    return "\n".join(lines())
