"""The folder of a copy. It replaces and deletes only files that an export wrote and nobody has edited.

A picture cannot carry its own checksum, so the folder has a list of its files. A file's line is added before the file
is put in place, and old lines go only at the end. So the list knows every file, whenever an export is killed.
"""

import os
import sqlite3
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
import xxhash

from antcrawl.output.exports.folders import delete, writing
from antcrawl.output.exports.pruning import GoneAmong
from antcrawl.output.exports.site.names import marked
from antcrawl.support.atomic import replacing
from antcrawl.support.errors import UsageError
from antcrawl.support.text import plural

LIST_NAME = ".antcrawl-files"
_TEXT_ENDINGS = (".html", ".htm", ".xhtml", ".css", ".js", ".mjs", ".svg", ".json", ".xml", ".txt", ".md")
_VACANT, _NOT_A_FILE = "", "?"

Pieces = Callable[[], Iterable[bytes]]


class Listed(NamedTuple):
    name: str
    url: str
    checksum: str
    recipe: str  # This is a digest of all that the file was made from.


_LINE = msgspec.json.Decoder(Listed)


class SiteFolder:
    def __init__(self, folder: Path, scratch: sqlite3.Connection) -> None:
        self._folder, self._root, self._db = folder, folder.resolve(), scratch
        self._list = folder / LIST_NAME
        self.written = self.unwritten = 0
        self._spared, self._first_spared = 0, ""
        scratch.executescript("""
            CREATE TABLE listed (name, url, checksum, recipe, PRIMARY KEY (name, checksum)) WITHOUT ROWID;
            CREATE INDEX listed_by_url ON listed (url);
            CREATE TABLE settled (name PRIMARY KEY, checksum, folded) WITHOUT ROWID;
            CREATE INDEX settled_in_any_case ON settled (folded);
        """)
        if self._list.is_symlink():
            raise UsageError(f"cannot write {self._list}: it is a symbolic link")
        with writing(self._list):
            folder.mkdir(parents=True, exist_ok=True)
            with suppress(FileNotFoundError), open(self._list, encoding="utf-8-sig", errors="replace") as lines:
                for line in lines:
                    with suppress(msgspec.DecodeError):  # The file of a spoilt line counts as the user's.
                        self._db.execute("REPLACE INTO listed VALUES (?, ?, ?, ?)", _LINE.decode(line))

    def files_of(self, url: str) -> list[Listed]:
        """Give the files that earlier exports wrote for a URL, and that are still there, edited or not."""
        rows = self._db.execute("SELECT * FROM listed WHERE url = ? ORDER BY name", [url]).fetchall()
        return [one for one in map(Listed._make, rows) if self._holds(one.name)]

    def size_of(self, name: str) -> int:
        return (self._root / name).stat().st_size

    def is_foreign(self, name: str, pieces: Pieces) -> bool:
        """Tell whether a name is taken by something that no export wrote, and that differs from `pieces`."""
        if not os.path.lexists(f"{self._root}/{name}") or self._listed(name):
            return False
        if self._look_at(name) in (_VACANT, _checksum(name, pieces())):
            return False
        self._spare(name)
        return True

    def is_made_from(self, name: str, url: str, recipe: str) -> bool:
        """Tell whether a file is intact and would be made the same again. If so, it counts as part of this export."""
        checksums = [one.checksum for one in self._listed(name) if (one.url, one.recipe) == (url, recipe)]
        if not checksums or (found := self._look_at(name)) not in checksums:
            return False
        self._settle(name, found)
        return True

    def write(self, name: str, url: str, recipe: str, pieces: Pieces) -> None:
        """Write a file, unless it is there already. New content for one that the user has edited goes beside it."""
        checksum = _checksum(name, pieces())
        for place in dict.fromkeys([name, marked(name, url)]):
            found, earlier = self._look_at(place), [one.checksum for one in self._listed(place)]
            if found in (_VACANT, checksum, *earlier):
                self._put(Listed(place, url, checksum, recipe), None if found == checksum else pieces)
                return
            self._spare(place)
            self._settle(place, None)
            if checksum in earlier:  # The user's file is an edit of this very content.
                return
        self.unwritten += 1

    def prune(self, gone_among: GoneAmong, is_in_use: Callable[[str, str], bool | None]) -> int:
        """Delete the files of earlier exports that stand for nothing now, and return their number.

        `is_in_use` takes a name and a URL. It gives None if the URL has no file now, and then `gone_among` decides.
        """
        rows = self._db.execute("SELECT * FROM listed WHERE name NOT IN (SELECT name FROM settled)")
        stale = [
            (one, use)
            for one in map(Listed._make, rows)
            if not (use := is_in_use(one.name, one.url)) and self._is_intact(one) and not self._is_renamed(one.name)
        ]
        gone = gone_among({one.url for one, use in stale if use is None})
        names = [one.name for one, use in stale if use is False or one.url in gone]
        for name in names:
            delete(self._root / name, self._root)
        return len(names)

    def finish(self) -> None:
        """Write the list anew, without the lines of files that were replaced or deleted."""
        rows = self._db.execute("""
            SELECT listed.*, settled.checksum FROM listed LEFT JOIN settled USING (name)
            WHERE coalesce(settled.checksum, listed.checksum) = listed.checksum ORDER BY name
        """)
        with writing(self._list), replacing(self._list) as file:
            file.writelines(_line(Listed(*row)) for *row, is_settled in rows if is_settled or self._holds(row[0]))

    def notes(self) -> Iterator[str]:
        if self._spared:
            files = f"{plural(self._spared, 'file')} that you made or edited, such as {self._first_spared}"
            yield f"left alone {files}; new content for such a name goes beside it, as NAME~HASH"
        if self.unwritten:
            yield f"could not write {plural(self.unwritten, 'file')}, since your own files have both names"

    def _put(self, entry: Listed, pieces: Pieces | None) -> None:
        file = self._folder / entry.name
        if pieces and not file.parent.resolve().is_relative_to(self._root):
            raise UsageError(f"cannot write {file}: a symbolic link leads it out of {self._folder}")
        if pieces:
            with writing(self._list), open(self._list, "ab") as lines:
                lines.write(b"\n" + _line(entry))  # A killed export may have left half a line.
            with writing(file):
                file.parent.mkdir(parents=True, exist_ok=True)
                with replacing(file, sync=False) as draft:
                    draft.writelines(pieces())
            self.written += 1
        self._db.execute("REPLACE INTO listed VALUES (?, ?, ?, ?)", entry)
        self._settle(entry.name, entry.checksum)

    def _settle(self, name: str, checksum: str | None) -> None:
        self._db.execute("REPLACE INTO settled VALUES (?, ?, ?)", [name, checksum, name.casefold()])

    def _spare(self, name: str) -> None:
        self._spared, self._first_spared = self._spared + 1, self._first_spared or str(self._folder / name)

    def _listed(self, name: str) -> list[Listed]:
        return list(map(Listed._make, self._db.execute("SELECT * FROM listed WHERE name = ?", [name])))

    def _holds(self, name: str) -> bool:
        """Tell whether a name from the list is a file in the folder, with no `..` or symbolic link on the way."""
        path = f"{self._root}{os.sep}{name.replace('/', os.sep)}"
        return os.path.isfile(path) and os.path.realpath(path) == path

    def _is_intact(self, entry: Listed) -> bool:
        return self._holds(entry.name) and self._look_at(entry.name) == entry.checksum

    def _is_renamed(self, name: str) -> bool:
        """Tell whether this export has the file under other letter case, on a disk that ignores case."""
        twins = self._db.execute("SELECT name FROM settled WHERE folded = ?", [name.casefold()])
        paths = (self._root / twin for (twin,) in twins)
        return any(path.exists() and path.samefile(self._root / name) for path in paths)

    def _look_at(self, name: str) -> str:
        """Give a file's checksum. A symbolic link is the user's. An empty file is vacant, as a crash may leave one."""
        path = f"{self._root}/{name}"
        try:
            facts = os.lstat(path)
            if not stat.S_ISREG(facts.st_mode):
                return _NOT_A_FILE
            if not facts.st_size and not any(one.checksum == _checksum(name, ()) for one in self._listed(name)):
                return _VACANT
            with open(path, "rb") as file:
                return _checksum(name, iter(lambda: file.read(1 << 18), b""))
        except (FileNotFoundError, NotADirectoryError):
            return _VACANT
        except OSError:
            return _NOT_A_FILE


def _line(entry: Listed) -> bytes:
    return msgspec.json.encode(entry) + b"\n"


def _checksum(name: str, pieces: Iterable[bytes]) -> str:
    """Hash a file. In a text the line ends do not count, since Git and editors may change them."""
    digest, is_text = xxhash.xxh3_64(), name.endswith(_TEXT_ENDINGS)
    for piece in pieces:
        digest.update(piece.replace(b"\r", b"") if is_text else piece)
    return digest.hexdigest()
