"""A request body that goes out in pieces."""

import asyncio
import io
import stat
from collections.abc import AsyncIterator
from pathlib import Path

from antcrawl.fetcher.job import JobStopped

PIECE = 1 << 18


class Upload:
    """Each piece extends the `stall` deadline. The transport's own timeout starts only after the last piece."""

    def __init__(self, source: bytes | Path, timeout: float) -> None:
        self.stall = asyncio.timeout(timeout)
        self.sending = True
        self.fault: JobStopped | None = None
        self._source, self._timeout = source, timeout
        self.size = len(source) if isinstance(source, bytes) else _size_of(source)

    async def __aiter__(self) -> AsyncIterator[bytes]:
        """Starts afresh each time, since a request on a stale connection is sent again."""
        source, left = self._source, self.size
        try:
            with io.BytesIO(source) if isinstance(source, bytes) else source.open("rb") as file:
                while left:
                    piece = file.read(min(left, PIECE))
                    if not piece:
                        raise OSError(0, "it shrank while it was being sent")
                    left -= len(piece)
                    if self.sending and not self.stall.expired():
                        self.stall.reschedule(asyncio.get_running_loop().time() + self._timeout)
                    yield piece
        except OSError as error:
            self.fault = JobStopped(f"cannot read {source!s:.300}: {error.strerror}")
            raise


def _size_of(path: Path) -> int:
    try:
        facts = path.stat()
        if not stat.S_ISREG(facts.st_mode):
            raise JobStopped(f"cannot read {path}: it is not a regular file")
        path.open("rb").close()
    except OSError as error:
        raise JobStopped(f"cannot read {path}: {error.strerror}") from None
    return facts.st_size
