"""A random repository whose links all work, and random moves and renamings in it. It knows what each link means."""

import posixpath
import random
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from tests.support.repositories import git

_FOLDERS = ("", "docs", "docs/guide", "docs/guide/deep", "api", "old notes")
_WORDS = ("ant", "nest", "queen", "trail", "larva", "café", "forage", "soil", "swarm", "pupa", "drone", "leaf")
_SAVED_AS = (("utf-8", "\n"), ("utf-8", "\r\n"), ("utf-8-sig", "\r\n"), ("cp1252", "\n"))
_SYNTAXES = (
    "See [{name}]({target}) now.",
    '[{name}]({target} "title")',
    '<a href="{target}">{name}</a>',
    "> - [{name}](<{target}>)",
    "[{name}]: {target}\n\nSee [{name}].",
)


@dataclass(eq=False)
class Page:
    path: str
    headings: list[str]
    saved_as: tuple[str, str]
    filler: str
    links: list["Pointer"] = field(default_factory=list)

    def saved(self):
        sections = (f"## {heading}\n\n{self.filler}" for heading in self.headings)
        links = (link.syntax.format(name=link.name, target=link.written) for link in self.links)
        encoding, line_end = self.saved_as
        return ("\n\n".join([*sections, *links]) + "\n").replace("\n", line_end).encode(encoding)


@dataclass(eq=False)
class Pointer:
    name: str  # its text, which no other link has
    page: Page
    target: Page
    heading: int | None
    is_rooted: bool
    syntax: str
    written: str = ""

    def right(self):
        """How it should be written as things are now."""
        folder = posixpath.dirname(self.page.path)
        path = "/" + self.target.path if self.is_rooted else posixpath.relpath(self.target.path, folder or ".")
        slug = "" if self.heading is None else "#" + self.target.headings[self.heading].lower().replace(" ", "-")
        return quote(path) + slug

    def mended(self):
        """As `right`, but a path that still leads to the target stays as it is."""
        path = self.written.partition("#")[0]
        reached = posixpath.normpath(posixpath.join("/top", quote(posixpath.dirname(self.page.path)), path))
        if ("/top" + path if self.is_rooted else reached) != "/top/" + quote(self.target.path):
            return self.right()
        return path + "".join(self.right().partition("#")[1:])


class Repository:
    """It is made and committed in the working folder."""

    def __init__(self, seed, pages=8):
        self._random, self._count = random.Random(seed), 0
        choose = self._random.choice
        self.pages = [
            Page(self._new_path(), [self._new_name(" "), self._new_name(" ")], choose(_SAVED_AS), self._filler())
            for _ in range(pages)
        ]
        for page in self.pages:
            for _ in range(4):
                target = choose([other for other in self.pages if other is not page])
                style = choose([None, 0, 1]), choose([True, False, False]), choose(_SYNTAXES)
                page.links.append(link := Pointer(self._new_name(" "), page, target, *style))
                link.written = link.right()
        self.links = [link for page in self.pages for link in page.links]
        git("init")
        self._write()
        self.commit()

    def change(self, moves=3, renamings=3):
        """Move some pages and rename some headings, and mend no link."""
        for page in self._random.sample(self.pages, moves):
            Path(page.path).unlink()
            keeps_name = self._random.random() < 0.5
            page.path = self._new_path(posixpath.basename(page.path) if keeps_name else None)
        for page in self._random.sample(self.pages, renamings):
            page.headings[self._random.randrange(2)] = self._new_name(" ")
        self._write()

    def commit(self):
        git("add", "-A")
        git("commit", "--allow-empty", "-m", "change")

    def broken(self):
        return [link for link in self.links if link.written != link.mended()]

    def _write(self):
        for page in self.pages:
            Path(page.path).parent.mkdir(parents=True, exist_ok=True)
            Path(page.path).write_bytes(page.saved())

    def _new_name(self, separator):
        self._count += 1
        return f"{self._random.choice(_WORDS).title()}{separator}{self._count}"

    def _new_path(self, name=None):
        return posixpath.join(self._random.choice(_FOLDERS), name or self._new_name("-").replace("é", "e") + ".md")

    def _filler(self):
        return "\n".join(" ".join(self._random.choices(_WORDS, k=8)) for _ in range(8))
