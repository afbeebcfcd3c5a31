"""Writes a URL as a string of a config's language, so that it stays text."""

import json
import re

from antcrawl.fixes.editing.saved_file import Replacement
from antcrawl.sources.generators.located import Text
from antcrawl.sources.moves.lists import is_table_of_lines
from antcrawl.sources.moves.spellings import UnspeltError

_PLAIN_IN_YAML = re.compile(r"(?=.*/|.*\.[a-z]{2})(?:\.\./|[\w/])[\w/.%#-]*")


def quote_of(text: str, model: Text | None, default: str = '"') -> str:
    """Give the quotation mark round a string of the text. It is empty for a plain one, as YAML has."""
    if model is None or model.start == model.end:
        return default
    return text[model.start] if text[model.start] in "'\"`" else ""


def string(value: str, quote: str, path: str) -> str:
    """Write a value with this quotation mark, or with double quotes if it needs them."""
    if not value.isprintable():
        raise UnspeltError
    if is_table_of_lines(path):
        return f'"{value}"' if quote or " " in value else value
    if not quote and _PLAIN_IN_YAML.fullmatch(value) and not re.search(r"\.(?:[cm]?[jt]sx?)$", path):
        return value
    if quote == "'" and not re.search(r"['\\]", value):
        return f"'{value}'"
    return json.dumps(value, ensure_ascii=False)


def replacing(text: str, old: Text, value: str) -> Replacement:
    return Replacement(old.start, old.end, string(value, quote_of(text, old), old.path))
