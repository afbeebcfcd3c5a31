"""The tables of the setting `site`, each of which says how a folder of pages is published."""

import os
import re
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import unquote

from antcrawl.config.options import nearest_hint
from antcrawl.model.layout import Layout
from antcrawl.model.plan import GENERATORS

_KEYS = ["pages", "url", "static", "slugs"]
_SLUGS = ["github", "hexo", *GENERATORS]


def read_site(table: Mapping[str, Any]) -> Layout:
    """Raises `ValueError`. The folders stay as they are written."""
    for key, value in table.items():
        if key not in _KEYS:
            raise ValueError(f"unknown key {key!r}{nearest_hint(key, _KEYS) or '; the keys are ' + ', '.join(_KEYS)}")
        values = value if key == "static" and isinstance(value, list | tuple) else [value]
        if not all(isinstance(one, str | os.PathLike) and "\0" not in str(one) for one in values):
            raise ValueError(f"expected {'a list of folders' if key == 'static' else 'text'} as {key}, not {value!r}")
    if not str(table.get("pages", "")).strip():
        raise ValueError('each site needs `pages`, the folder of its sources, such as "docs"')
    if (slugs := str(table.get("slugs", "github")).strip().lower()) not in _SLUGS:
        raise ValueError(
            f"unknown slugs {slugs!r}{nearest_hint(slugs, _SLUGS) or '; choose from ' + ', '.join(_SLUGS)}"
        )
    static = table.get("static", ())
    folders = tuple(map(_folder, static if isinstance(static, list | tuple) else [static]))
    return Layout(pages=_folder(table["pages"]), url=_path_of(str(table.get("url", "/"))), static=folders, slugs=slugs)


def with_folders(table: Mapping[str, Any], change: Callable[[str], object]) -> dict[str, Any]:
    """The table with each of its folders changed."""
    layout = read_site(table)
    return {**table, "pages": change(layout.pages), "static": list(map(change, layout.static))}


def _folder(value: object) -> str:
    return str(value).strip().replace("\\", "/")


def _path_of(url: str) -> str:
    path = re.sub(r"^https?://[^/]+", "", url.strip(), flags=re.IGNORECASE)
    if re.search(r"[?#\\]|://|(?:^|/)\.\.?(?:/|$)", path):
        raise ValueError(f'expected a path such as "/manual/", or a full address, as url, not {url!r}')
    return f"/{unquote(path).strip('/')}/".replace("//", "/")
