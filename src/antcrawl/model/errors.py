"""Errors whose message is one line that a user can act on."""


class AntcrawlError(Exception):
    """The job could not be done."""


class UsageError(AntcrawlError, ValueError):
    """An option, a target or an input file is wrong."""


class StoreError(AntcrawlError):
    """A store cannot be opened, read or written."""


class LocalError(AntcrawlError):
    """This process cannot go on, through no fault of a site: its proxy is down, say. What is unread stays pending."""


class LoginError(AntcrawlError):
    """The site wants a login that the run does not have."""
