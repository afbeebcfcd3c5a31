"""The pages of the synthetic web, each computed from the seed and its number.

Page `n` lives on host `n % hosts`, at `/p/K` where `K = n // hosts`; a host's page 0 is `/`. Of a page's links:

- 40% are navigation, the same on every page of a host: its first pages, and the next host's home page;
- 40% are neighbours: the pages just after and before it on its host, wrapping round at the ends;
- 20% go to pages drawn uniformly from the whole web.

The links to the next page and to the next host make every page reachable from the first.
The text is about 200 words, drawn afresh for each page from 20,000 made-up words.
"""

import random
import struct
from dataclasses import dataclass
from hashlib import shake_128
from operator import itemgetter

MAX_HOSTS = 10_000
_PHRASES_IN_A_PAGE = 24
_DEAD_LINK = b'<a href="%b/terms-%d">Terms of use</a>\n'


@dataclass(frozen=True)
class Shape:
    hosts: int = 1
    pages: int = 10_000
    """Over all hosts."""
    links: int = 50
    latency: float = 0.0
    """Seconds before each answer."""
    fault_rate: float = 0.0
    """The share of pages whose first request fails, half with a 500 and half with a dropped connection."""
    seed: int = 0
    dead_links: int = 0
    """In a footer on every page, besides its other links. They lead to the first host, which answers 404."""

    def __post_init__(self) -> None:
        if not 1 <= self.hosts <= min(self.pages, MAX_HOSTS):
            raise ValueError(f"hosts must be from 1 to {MAX_HOSTS:,}, and no more than pages")
        if self.links < 5:
            raise ValueError("links must be at least 5")
        if not (self.latency >= 0 and 0 <= self.fault_rate <= 1):
            raise ValueError("latency must be at least 0, and the fault rate from 0 to 1")


def host_address(host: int) -> str:
    return f"127.1.{host // 250}.{host % 250 + 1}"


class Pages:
    def __init__(self, shape: Shape, port: int) -> None:
        self._shape = shape
        self._origins = [f"http://{host_address(host)}:{port}".encode() for host in range(shape.hosts)]
        self._random_links = shape.links // 5
        self._neighbours = shape.links * 2 // 5
        self._draws = struct.Struct(f"<{self._random_links}I{_PHRASES_IN_A_PAGE}H")

        chance = random.Random(shape.seed)
        words = [bytes(chance.choices(b"aaeeiioubcdfghlmnprstvw", k=chance.randint(3, 9))) for _ in range(20_000)]
        self._phrases = [b" ".join(chance.choices(words, k=8)) for _ in range(1 << 16)]

        # Links within a host differ only by position, so each is formatted once and a page joins a slice of them.
        most = -(-shape.pages // shape.hosts)
        self._paths = [b"/", *(b"/p/%d" % position for position in range(1, most))]
        self._anchors = [b'<a href="%b">Page %d</a>\n' % (path, at) for at, path in enumerate(self._paths)]
        navigation = shape.links - self._random_links - self._neighbours - 1
        sizes = {self._size_of(0), self._size_of(shape.hosts - 1)}
        self._menus = {size: self._run_of_links(0, navigation, size) for size in sizes}
        self._template = (
            b'<!doctype html>\n<html lang="en"><head><meta charset="utf-8"><title>Page %d</title></head><body>\n'
            b'<nav>%b<a href="%b/">Next site</a></nav>\n<main><h1>Page %d</h1>\n<p>%b.</p></main>\n<aside>%b'
            + b'<a href="%b%b">See also</a>\n' * self._random_links
            + b"</aside>"
            + b"".join(_DEAD_LINK % (self._origins[0], number) for number in range(shape.dead_links))
            + b"</body></html>\n"
        )

    def number_of(self, host: int, path: bytes) -> int | None:
        """The page at this path, if there is one."""
        digits = path.removeprefix(b"/p/")
        position = int(digits) if len(digits) < 10 and digits.isdigit() else 0
        if position < self._size_of(host) and self._paths[position] == path:
            return position * self._shape.hosts + host
        return None

    def render(self, number: int) -> bytes:
        hosts, pages, origins, paths = self._shape.hosts, self._shape.pages, self._origins, self._paths
        position, host = divmod(number, hosts)
        size = self._size_of(host)
        draws = self._draws.unpack(shake_128(b"%d %d" % (self._shape.seed, number)).digest(self._draws.size))
        before = self._neighbours // 2
        fields = [
            number,
            self._menus[size],
            origins[(host + 1) % hosts],
            number,
            b". ".join(itemgetter(*draws[self._random_links :])(self._phrases)),
            self._run_of_links(position - before, before, size)
            + self._run_of_links(position + 1, self._neighbours - before, size),
        ]
        for draw in draws[: self._random_links]:
            target = draw % pages
            fields += origins[target % hosts], paths[target // hosts]
        return self._template % tuple(fields)

    def _size_of(self, host: int) -> int:
        return -((host - self._shape.pages) // self._shape.hosts)

    def _run_of_links(self, first: int, count: int, size: int) -> bytes:
        if 0 <= first <= size - count:
            return b"".join(self._anchors[first : first + count])
        return b"".join([self._anchors[position % size] for position in range(first, first + count)])
