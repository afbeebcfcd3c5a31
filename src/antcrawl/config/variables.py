"""Options from the environment."""

import os

from antcrawl.config.file import check_setting
from antcrawl.config.settings import options_of

PREFIX = "ANTCRAWL_"


def settings_from_variables(command: str) -> dict[str, object]:
    """Read the `ANTCRAWL_*` variables. A repeatable option has one value on each line."""
    found: dict[str, object] = {}
    for name, option in options_of(command).items():
        variable = PREFIX + name.upper()
        if text := os.environ.get(variable):
            if option.bare is not None and text.lower() in ("1", "true", "0", "false"):
                found[name] = text.lower() in ("1", "true") or (() if option.many else None)
            else:
                found[name] = [line.strip() for line in text.splitlines() if line.strip()] if option.many else text
            if found[name] is not None:
                check_setting(name, found[name], variable)
    return found
