"""Which fields of a reply a store must not keep."""

import re
from functools import lru_cache

_SECRET = re.compile(r"cookie|token|secret|passw|session|api-?key|jwt|[cx]srf|auth(?!enticate$|or$)", re.IGNORECASE)


@lru_cache(maxsize=1024)
def is_secret_header(name: str) -> bool:
    """Servers hand out fresh tokens, and echo the client's, under names of their own making."""
    return _SECRET.search(name) is not None
