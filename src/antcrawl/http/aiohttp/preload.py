"""A quicker import of aiohttp."""

import os
import sys


def import_without_trust_store() -> None:
    """On import aiohttp loads the trust store twice, for default contexts that we never use. Show it an empty one."""
    if "aiohttp" in sys.modules:
        return
    previous = os.environ.get("SSL_CERT_FILE")
    os.environ["SSL_CERT_FILE"] = os.devnull
    try:
        import aiohttp  # noqa: F401
    finally:
        if previous is None:
            del os.environ["SSL_CERT_FILE"]
        else:
            os.environ["SSL_CERT_FILE"] = previous
