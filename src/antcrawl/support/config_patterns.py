"""Regular expressions that come from a checkout's configs, which may be written so that matching never ends."""

import math
import re
import time
from functools import cached_property
from typing import Any, cast

from antcrawl.support.errors import SlowPatternError
from antcrawl.support.text import shorten

MAX_PATTERN_SECONDS = 1
_SECONDS_PER_MATCH = 0.001  # Each match adds this to what a pattern may spend, so a large site never runs out.
_MAX_REPEATS = 100_000  # The `regex` module writes counted repeats out in memory.


def config_pattern(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """As `re.compile`, but `fullmatch` and `search` raise `SlowPatternError` once the pattern has taken too long."""
    try:
        compiled = re.compile(pattern, flags)
    except (OverflowError, RecursionError) as error:
        raise re.error(str(error)) from None
    syntax = re.sub(r"\\.|\(\?", "x", pattern)
    is_quick = sum(map(syntax.count, "*+?{|")) <= 2 and not re.search(r"\)[*+{]", syntax)
    return compiled if is_quick else cast("re.Pattern[str]", _TimedPattern(compiled))


class _TimedPattern:
    def __init__(self, compiled: re.Pattern[str]) -> None:
        self.pattern, self.groups, self._flags = compiled.pattern, compiled.groups, compiled.flags
        self._seconds: float = MAX_PATTERN_SECONDS

    def fullmatch(self, text: str) -> Any:
        return self._run(self._compiled.fullmatch, text)

    def search(self, text: str) -> Any:
        return self._run(self._compiled.search, text)

    @cached_property
    def _compiled(self) -> Any:
        import regex

        counts = [max(int(count), 1) for count in re.findall(r"\)\{(\d+)", self.pattern)]
        if math.prod(counts) * max(map(int, re.findall(r"(?<!\))\{(\d+)", self.pattern)), default=1) > _MAX_REPEATS:
            raise self._refusal()
        try:
            return regex.compile(self.pattern, self._flags)
        except (regex.error, RecursionError):
            raise self._refusal() from None

    def _run(self, method: Any, text: str) -> Any:
        if self._seconds <= 0:
            raise self._refusal()
        started = time.thread_time()
        try:
            found = method(text, timeout=MAX_PATTERN_SECONDS)
        except TimeoutError:
            self._seconds = 0
            raise self._refusal() from None
        self._seconds += _SECONDS_PER_MATCH - (time.thread_time() - started)
        return found

    def _refusal(self) -> SlowPatternError:
        return SlowPatternError(f"a pattern in the site's config takes too long to match: {shorten(self.pattern, 100)}")
