"""A cookie as a browser or another client saved it."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class SavedCookie:
    domain: str
    host_only: bool
    path: str
    secure: bool
    expires: float | None
    name: str
    value: str = field(repr=False)
