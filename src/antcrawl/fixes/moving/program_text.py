"""Tells the text that a program reads, in a script, a template or a config, from that which only people read."""

import os
import re

from antcrawl.extract.dialect import blank
from antcrawl.sources.file_targets import is_source
from antcrawl.support.saved_text import is_text
from antcrawl.support.workspace import Workspace

# These are prose, changelogs, lock files, and other records that no build follows.
_NO_PROGRAM = re.compile(
    r"(?i)(?<!cmakelists)\.(?:txt|tex|pot?|log|patch|diff|svg|map|snap|ipynb|lock|lockb|sum)$|[-.]lock\.\w+$|shrinkwrap"
    r"|(?:^|/)(?:change(?:log|s)|history|news|release[-_]?notes|readme|licen[cs]e|notice|authors|todo)$"
    r"|(?:^|/)(?:change(?:log|s)|release[-_]?notes)[^/]*\.(?:json|ya?ml|toml|xml|html)$"
    r"|(?:^|/)(?:\.?change(?:logs?|s|set)(?:\.d)?|release[-_]?notes)/.*\.(?:json|ya?ml|toml)$"
)
_DOCSTRING = r'''(?:^[ \t]*r?|@\w*doc (?:~[sS])?)"""(?s:.*?)(?:"""|\Z)'''
# A long string that opens within a line is data. Unless it is matched whole, its end would open a docstring.
_STRING = r"""(?P<string>"{3}(?s:.*?)"{3}|"(?:[^"\\\n]|\\.){0,2000}+"|(?<!\w)'(?:[^'\\\n]|\\.){0,2000}+')"""
_COMMENTS = (
    r"(?:^[ \t]*#(?!\[|!\[|include|import|embed|[\w-]+ *\{)|(?<=\s)#(?=\s)|(?<![^\s;,])//(?!go:)|^[ \t]*(?:;|-- |% )).*"
    r"|(?<![^\s{])/\*(?=[\s*!])(?s:.*?)(?:\*/|\Z)|<!--(?!#)(?s:.*?)(?:-->|\Z)|\{#[\s-](?s:.*?)(?:#\}|\Z)"
    r"|\{%-? *comment\b(?s:.*?)(?:endcomment|\Z)"
)
_IN_CODE = re.compile(f"{_DOCSTRING}|{_STRING}|{_COMMENTS}", re.MULTILINE)
_HTML_PROSE = re.compile(r"""(?<=[^=-]>)[^<>{}]++(?=</?+(?!script|style)\w)|\s(?:alt|title)="[^"{}<]*+\"""")
_FIRST_BYTES = 4096


def is_program(path: str, disk: Workspace) -> bool:
    """Whether a file that is no page is code or data. A style sheet is not, since its links are read."""
    name = os.path.basename(path)
    is_inert = name.startswith(".git") or name.endswith(".css") or _NO_PROGRAM.search(name)
    return not is_inert and bool(start := disk.head(path, _FIRST_BYTES)) and is_text(start)


def program_text(name: str, text: str) -> str:
    """Give a file's text with all that only people read blanked. `name` is its path in the repository."""
    if is_source(name) or _NO_PROGRAM.search(name.replace(os.sep, "/")):
        return blank(text)
    if name.endswith((".html", ".htm")):
        text = _HTML_PROSE.sub(lambda found: blank(found[0]), text)
    return _IN_CODE.sub(lambda found: found["string"] or blank(found[0]), text)
