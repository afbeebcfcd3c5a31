"""Reads a site's files as located values, each in the format that its name shows."""

import re
from collections.abc import Mapping
from functools import cache, lru_cache

from antcrawl.sources.generators.located import read_python, read_redirects, read_toml, read_yaml
from antcrawl.sources.generators.located_scripts import Scripts
from antcrawl.sources.generators.site import Site
from antcrawl.support.workspace import Workspace

_SCRIPT = re.compile(r"\.(?:[cm]?[jt]sx?|json)$")


class Reader:
    """Reads each file once. `data_of` gives None for a missing file, and raises `ValueError` for a malformed one."""

    def __init__(self, site: Site, edits: Mapping[str, str]) -> None:
        """`edits` has texts to read in place of the files' own."""
        self._site, self._edits = site, edits
        self._scripts, self.data_of = Scripts(self._text), cache(self._read)

    @staticmethod
    def of(site: Site, _: Workspace) -> "Reader":
        """Make a reader for `Workspace.once` to share."""
        return Reader(site, {})

    def _text(self, path: str) -> str:
        return self._edits[path] if path in self._edits else self._site.read(path)

    def _read(self, path: str) -> object:
        if not (text := self._text(path)):
            return None
        return self._scripts.exported(path) if _SCRIPT.search(path) else _parse(path, text)


@lru_cache(maxsize=16)  # `--fix` reads all the files again for each edit of one.
def _parse(path: str, text: str) -> object:
    if path.endswith((".yml", ".yaml", ".pages")):
        return read_yaml(path, text)
    readers = {".toml": read_toml, ".py": read_python, "_redirects": read_redirects, ".txt": read_redirects}
    return next((read(path, text) for ending, read in readers.items() if path.endswith(ending)), None)
