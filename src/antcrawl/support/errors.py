"""Errors whose message is one line that a user can act on."""

from enum import StrEnum


class LoginFault(StrEnum):
    """Why a login does not work."""

    LOST = "lost"  # the site asks for a login, and the run has none that it takes
    UNREACHABLE = "unreachable"  # the site did not answer, or answered with an error
    NO_FORM = "no-form"  # the login page has no form that can be posted
    WRONG_FIELDS = "wrong-fields"  # the form wants other fields than those given
    INSECURE = "insecure"  # the password would go from https down to http
    REFUSED = "refused"  # the site turned the user name or password down
    NO_ACCESS = "no-access"  # the form went through, but the start still asks for a login
    CHECK_FAILED = "check-failed"  # --login-check does not match


class AntcrawlError(Exception):
    """The job could not be done."""


class UsageError(AntcrawlError, ValueError):
    """An option, a target or an input file is wrong."""


class SlowPatternError(UsageError):
    """A regular expression in a site's config takes too long to match."""


class StoreError(AntcrawlError):
    """A store cannot be opened, read or written."""


class LocalError(AntcrawlError):
    """This process cannot go on, through no fault of a site: its proxy is down, say. What is unread stays pending."""


class LoginError(AntcrawlError):
    """The site wants a login that the run does not have."""

    def __init__(self, message: str, code: LoginFault = LoginFault.LOST, why: str = "") -> None:
        super().__init__(message)
        self.code, self.why = code, why  # `why` is the part of the message that tells how the site refused.
