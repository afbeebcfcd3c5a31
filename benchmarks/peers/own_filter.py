"""The link filter of the tuned peers: what a user might write after profiling the framework's own."""

from collections.abc import Iterable
from urllib.parse import urljoin


class NewLinks:
    """Drops fragments, repeats and other sites before the framework builds a request for each link."""

    def __init__(self, start: str) -> None:
        self._start = start
        self._seen = {start}

    def among(self, page: str, hrefs: Iterable[str]) -> list[str]:
        targets = {urljoin(page, href) for href in {href.strip().partition("#")[0] for href in hrefs}}
        new = sorted(url for url in targets - self._seen if url.startswith(self._start))
        self._seen.update(new)
        return new
