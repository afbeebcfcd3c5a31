"""What the evidence says that a link meant."""

from typing import NamedTuple

Spot = tuple[tuple[int, int], str]  # a link's position and raw


class Candidate(NamedTuple):
    """Some ways to write one target, best first. A way counts only once it is seen to lead there."""

    raws: list[str]
    is_sure: bool  # the evidence is good, and points at nothing else
    path: str | None = None  # the file that it must lead to
    needs_no_check: bool = False


class Guess(NamedTuple):
    """The file or the anchor that was meant."""

    name: str
    is_sure: bool
