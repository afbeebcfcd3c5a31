"""What is wanted of a URL, as bits. Finding a URL again only ever adds bits.

A row also keeps the bits that it `done`. It is pending while FETCH is wanted and any wanted bit is not got.
These are plain integers, not an `IntFlag`, because they are tested for every link. Stores keep them: never renumber.
"""

FETCH = 1  # request it
ENTER = 2  # enter its links in the store; clearing this from `done` replays a stored page without a request
ANCHORS = 4  # someone links to a fragment of it
LINKS = 8  # it is in scope: read its links
STYLE = 16  # read its links if it is a stylesheet
SITEMAP = 32  # read it as a sitemap
START = 64  # the user named it, or such a URL redirects to it
LINKED = 128  # a page or the user names it, as opposed to a redirect alone
RAW = 256  # never stored: hand the body back unparsed

EVERYTHING = 255
READS = LINKS | STYLE | SITEMAP
PASSED_BY_REDIRECTS = ANCHORS | STYLE | SITEMAP | START


def is_pending(wanted: int, done: int) -> bool:
    return bool(wanted & FETCH and wanted & ~done)
