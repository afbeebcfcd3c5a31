"""A reason for which the engine starts no new row and does not end."""

from collections.abc import Callable


class Hold:
    """See `Crawl.hold`."""

    def __init__(self, why: str, side_requests: bool, on_release: Callable[["Hold"], None]) -> None:
        self._why, self.side_requests, self._on_release = why, side_requests, on_release

    def release(self) -> None:
        """A second call does nothing."""
        self._on_release(self)

    def __enter__(self) -> None:
        """It holds from the moment it is made."""

    def __exit__(self, *_: object) -> None:
        self.release()

    def __repr__(self) -> str:
        return f"<Hold: {self._why}>"
