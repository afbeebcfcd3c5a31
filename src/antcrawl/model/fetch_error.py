"""Why a request got no usable answer."""

from antcrawl.model.result import Cause, Reason


class FetchError(Exception):
    def __init__(
        self,
        reason: Reason,
        message: str,
        *,
        transient: bool = False,
        uncertain: bool = False,
        cause: Cause | None = None,
    ) -> None:
        super().__init__(message)
        self.reason = reason
        self.message = message
        self.transient = transient  # worth another try
        self.uncertain = uncertain  # may be a fault on our side
        self.cause = cause
