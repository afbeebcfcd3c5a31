"""How far a run has come."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Progress:
    done: int
    queued: int
    rate: float  # URLs a second, lately
    broken: int  # so far in this process; missing fragments are found only by the report
    elapsed: float
