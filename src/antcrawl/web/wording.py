"""Messages in the interface's own terms: they name the form's controls, not the command line's flags."""

import re

from antcrawl.app.sites.form import CONTROLS, quoted
from antcrawl.config.settings import OPTIONS
from antcrawl.index.addresses import legible
from antcrawl.model.result import Reason
from antcrawl.support.text import printable

_SET_BY = {"auth": "password", "login_field": "password"}

# By a note's code: the control that changes it, and the advice.
_ADVICE = {
    "host-left": (None, "Run it again later."),
    "mass-change": (None, "Run it again once the site is mended, or accept the change."),
    "one-answer": (None, "Run it again later."),
    "cut-off": ("exclude", "To leave them out, add them to {}."),
    "unread-connection": (None, "Run it again later."),
    "unread-blocked": ("header", "Have the site let antcrawl through, or send what it expects in {}."),
    "unread-rate-limited": ("delay", "Run it again later, or raise {}."),
    "unread-robots": ("robots", "Run it again later, or set {} to “Nowhere”."),
    "robots": ("robots", "To check them, set {} to “Nowhere”."),
    "crawl": ("mode", "To check them, set {} to “Check links”."),
    "forwarding": ("url", "To check that site, make it the {}."),
    "folder": ("scope", "To read them, set {} to “Whole site”."),
    "no-sitemap": ("sitemap", "To have them judge, turn on {}."),
    "unjudged": (None, "Run it again."),
    "depth": ("depth", "To read them, raise it."),
    Reason.EXTERNAL: ("no_external", "To check them, turn off {}."),
    Reason.EXCLUDED: (None, ""),
    Reason.PRIVATE_ADDRESS: ("allow_private", "To check them, turn on {}."),
}
_FLAG = re.compile(r"(?<![^\s(])--([a-z]+(?:-[a-z]+)*)( off\b)?")
_ASIDE = re.compile(r"; [^;]*| \([^()]*\)")
_PLAIN_WORD = re.compile(r"(?!antcrawl|localhost)[a-z]+(?:,? |$)")


def sentence(text: str) -> str:
    """Begin with a capital, unless the first word is a name, a host or an address."""
    text = legible(in_form_terms(text))
    return printable(text[0].upper() + text[1:] if _PLAIN_WORD.match(text) else text)


def in_form_terms(message: str) -> str:
    """Replace each flag in a message by its control, and leave out the advice whose flags have none."""

    def option(flag: re.Match[str]) -> str:
        name = flag[1].replace("-", "_")
        return _SET_BY.get(name, name)

    def rename(flag: re.Match[str]) -> str:
        if (name := option(flag)) not in OPTIONS and name not in CONTROLS:
            return flag[0]
        if name not in CONTROLS:
            return f"the setting “{flag[1]}”{flag[2] or ''}"
        return quoted(name) + (" set to “Nowhere”" if name == "robots" and flag[2] else flag[2] or "")

    def prune(aside: re.Match[str]) -> str:
        names = {name for name in map(option, _FLAG.finditer(aside[0])) if name in OPTIONS}
        if not names or names <= CONTROLS.keys():
            return aside[0]
        offered = " or ".join(quoted(name) for name in CONTROLS if name in names)
        return offered and f"; see {offered}"

    return _FLAG.sub(rename, _ASIDE.sub(prune, message)) if "--" in message else message


def describe_gap(code: str, fact: str) -> dict[str, str | None]:
    """Say what a run did not check, and which control changes that."""
    control, advice = _ADVICE.get(code, (None, ""))
    if code in ("host-left", "mass-change"):
        fact = f"the host {fact}"
    text = f"{sentence(fact)}. {advice.format(control and quoted(control))}"
    return {"code": code, "text": text.rstrip(), "control": control}
