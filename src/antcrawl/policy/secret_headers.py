"""Which response headers a store must not keep."""

import re
from functools import lru_cache

_SECRET = re.compile(r"cookie|token|secret|passw|session|api-?key|jwt|[cx]srf|auth(?!enticate$|or$)", re.IGNORECASE)


@lru_cache(maxsize=1024)
def is_secret_header(name: str) -> bool:
    """Match by pattern, because servers send tokens, and echo the client's, under header names of their own."""
    return _SECRET.search(name) is not None
