"""What a config file may say if it was only found, and so may have come with a stranger's checkout.

Such a file chooses what is checked and how it is reported, within its own tree. It may not run a program, read or write
elsewhere, read variables, edit or delete the user's files, open a private network, or have a say in where the user's
credentials go. Each option declares its `Permit`, and one that declares none has `NEVER`.
"""

import contextlib
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from antcrawl.support.patterns import lazy_pattern
from antcrawl.support.trees import stays_in

# A shared front server reads these to pass a request, with its credentials, to another site or as another method.
_STEERING_HEADER = lazy_pattern(
    r"(?:.*[-_])?(?:host|forwarded|original|rewrite|method|proxy|upstream|destination)(?:[-_].*)?"
    r"|content-length|transfer-encoding|connection|upgrade",
    re.IGNORECASE,
)


class Found(NamedTuple):
    """The circumstances in which a found file's value is judged."""

    tree: str  # The file's folder, without symbolic links.
    names_starts: bool = True  # The command says where the run starts.


class Permit(NamedTuple):
    """Which values of an option a found file may give."""

    summary: str  # This says in the reference which values need a trusted file.
    # This takes one converted value. It returns what the file would do with it, or None if that is allowed.
    objection: Callable[[Any, Found], str | None]


def _path(path: str, found: Found) -> str | None:
    # `Path` drops a leading `./`, after which `~` is the home folder.
    if stays_in(path, found.tree) and stays_in(os.path.expanduser(Path(path)), found.tree):
        return None
    return "name a path outside its own folder or in .git"


def _output(path: str, found: Found) -> str | None:
    """The command line also refuses to replace a file that is no earlier output, since only it knows the formats."""
    return None if path == "-" else _path(path, found)


def _store(location: str, found: Found) -> str | None:
    """A new store takes the place of an empty file, and of the files that have its working files' names."""
    if "://" in location:
        return "name a database"
    if objection := _path(location, found):
        return objection
    if location.endswith(".antcrawl") or (os.path.isfile(location) and os.path.getsize(location)):
        return None
    taken = (location + ending for ending in ("", "-lock", "-spool", "-wal", "-shm", "-journal"))
    return next((f"replace {path}" for path in taken if os.path.lexists(path)), None)


def _sitemap(value: str, found: Found) -> str | None:
    return "say where a run starts" if "://" in value and not found.names_starts else None


def _remap(rule: str, found: Found) -> str | None:
    """A destination on the web opens the private network that it is on, and any name may resolve to one."""
    destination = rule.partition("=")[2]
    return _path(destination, found) if destination.startswith((".", "/")) else "remap links to a URL"


def _header(line: str, found: Found) -> str | None:
    name = re.split("[:;]", line)[0].strip()
    return f"set the header {name}" if _STEERING_HEADER.fullmatch(name) else None


def _rule(table: dict[str, Any], found: Found) -> str | None:
    if reads_variables(table):
        return "read a variable"
    for key in table:
        if key.replace("-", "_") not in ("match", "accept", "no_fragments", "delay", "concurrency", "headers"):
            return f"set {key} in a rule"
    return next(filter(None, (_header(name, found) for name in table.get("headers", ()))), None)


def _site(table: dict[str, Any], found: Found) -> str | None:
    """The file's reader has put its own folder before each of these, and has made `static` a list."""
    return next(filter(None, (_path(folder, found) for folder in (table["pages"], *table.get("static", ())))), None)


def reads_variables(rules: object) -> bool:
    """Tell whether a header of one rule or several names a variable. The rules need not be valid."""
    if isinstance(rules, list):
        return any(map(reads_variables, rules))
    if isinstance(rules, str):  # A table may be written as a flag takes it.
        import tomllib

        with contextlib.suppress(ValueError, RecursionError):
            rules = tomllib.loads(f"table = {rules}")["table"]
    headers = rules.get("headers") if isinstance(rules, dict) else None
    values = headers.values() if isinstance(headers, dict) else ()
    return any(re.search(r"\$[{A-Za-z_]", str(value).replace("$$", "")) for value in values)


ALWAYS = Permit("", lambda value, found: None)
NEVER = Permit("yes", lambda value, found: "set this")
PATH = Permit("outside its folder", _path)
OUTPUT = Permit("outside its folder, or over another file", _output)
STORE = Permit("outside its folder, or a database", _store)
SITEMAP = Permit("as a start", _sitemap)
REMAP = Permit("to a URL, or outside its folder", _remap)
HEADER = Permit("for `Host` and the like", _header)
SITE = Permit("outside its folder", _site)
RULE = Permit("for variables, browser actions, `Host` and the like", _rule)

_DISPLAY = {"format": ALWAYS, "quiet": ALWAYS, "verbose": ALWAYS, "output": OUTPUT}
# These are the commands' own flags, which are no settings.
_OF_COMMANDS = {
    "run": dict.fromkeys(("rerun", "refresh", "retry_failed", "try", "label", "context"), ALWAYS),
    "add": dict.fromkeys(("label", "context", "priority"), ALWAYS),
    "export": {
        "files": PATH,
        **dict.fromkeys(("items", "with", "select", "content", "drop", "changed_since", "published_at"), ALWAYS),
    },
    "pause": {"no_wait": ALWAYS},
    "ui": {"port": ALWAYS, "no_open": ALWAYS},
    "fetch": {"output_dir": PATH, **dict.fromkeys(("show_headers", "head", "no_redirects", "events"), ALWAYS)},
}


def permit_of_flag(command: str, key: str) -> Permit:
    """Give the permit of one of a command's own flags, by its key in a file."""
    return (_DISPLAY | _OF_COMMANDS.get(command, {})).get(key, NEVER)


def objection_to(permit: Permit, value: object, found: Found) -> str | None:
    """Judge a converted value, or each of a repeatable option's."""
    values = value if isinstance(value, list | tuple) else [value]
    return next(filter(None, (permit.objection(one, found) for one in values)), None)
