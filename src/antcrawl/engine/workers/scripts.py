"""Decides whether a page must go through the browser before its links and anchors can be trusted."""

from antcrawl.extract.html.wording import is_empty_shell
from antcrawl.extract.registry import Format, Role
from antcrawl.model import need
from antcrawl.model.task import FetchResult


def note_scripts(fetched: FetchResult, needs: int, form: Format, data: bytes, render: str) -> None:
    """Mark a page that is empty without its scripts. If --render applies, pass its source on in `fetched.raw`."""
    result = fetched.result
    if not result.has_scripts or form.role is not Role.PAGE or result.reason:
        return
    result.is_shell = not result.forwards_to and is_empty_shell(data, result.charset)
    if render == "always" or (render == "auto" and result.is_shell):
        if needs & (need.LINKS | need.ANCHORS):
            fetched.raw = data
        else:
            result.missing |= need.ANCHORS  # so that a later link to a fragment has it fetched again, and rendered
