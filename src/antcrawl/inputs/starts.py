"""What a run starts from."""

from dataclasses import dataclass, field

from antcrawl.model.plan import Mount


@dataclass
class Starts:
    urls: list[str] = field(default_factory=list)
    mounts: list[Mount] = field(default_factory=list)
    auth: str | None = None  # taken out of a URL, so that it is never stored or shown
    unread: dict[str, int] = field(default_factory=dict)  # see `Plan.unread`
    notes: list[str] = field(default_factory=list)  # on the named files that were left out
