"""--login-check: before anything else is requested, a start page must show that the login works."""

import re

from antcrawl.engine.engine import Engine
from antcrawl.extract.html.tree import parse_tree
from antcrawl.extract.reader import MAX_PARSED_BYTES
from antcrawl.model.errors import LoginError
from antcrawl.model.request import MAX_REDIRECTS
from antcrawl.model.urls import WEB_SCHEMES

_MAX_STARTS_TRIED = 5


async def confirm_login(engine: Engine, pattern: re.Pattern[str]) -> None:
    """Lifts one hold from the engine, or raises `LoginError`. It asks afresh, so that a resume is covered too."""
    for start in engine.plan.web_starts()[:_MAX_STARTS_TRIED]:
        url = start
        for _ in range(MAX_REDIRECTS):
            fetched = await engine.dispatcher.ask(url, MAX_PARSED_BYTES)
            location = fetched.result.location
            if not location or not location.startswith(WEB_SCHEMES):
                break
            url = location.partition("#")[0]
        if fetched.result.status is None:
            continue  # unreachable, which the run itself will report
        tree = parse_tree(fetched.raw, fetched.result.charset)
        texts = (fetched.raw.decode("utf-8", "replace"), tree.html, tree.text)
        if not any(pattern.search(text) for text in texts):
            raise LoginError(f"{start} does not match --login-check, so the login does not work")
    engine.held_back -= 1
    engine.wake()
