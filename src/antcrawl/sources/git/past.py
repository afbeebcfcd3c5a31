"""What a repository's history says of a failing link: whether it ever had a target, and how long it has stood."""

import os
import re
from functools import cache, cached_property

from antcrawl.sources.git.commands import ask, diff_work_tree
from antcrawl.sources.git.history import commit_records, listed_files, listed_paths, read_blob
from antcrawl.sources.git.objects import Objects
from antcrawl.sources.link_forms import name_of_target
from antcrawl.support.workspace import Workspace

RECENT_COMMITS = 100

_AGES = (0, 1, 3, 10, 30, RECENT_COMMITS)  # A file's earlier texts are those of these commits.
_PATCH = ("--unified=0", "--no-ext-diff", "--no-textconv", "--no-renames", "--no-color")
_GIVES_A_URL = "^[-+ \"']*(slug|id|permalink|url|path|route|title|alias|redirect|from|source|/)"
_HIDES_A_PAGE = "^(draft|published) *[:=]"
_DELETED = ("--no-renames", "--relative", "-z", "--name-only", "--diff-filter=D")


class Past:
    """Asks Git each question when it is first needed. Without Git, it knows nothing. Paths are absolute."""

    def __init__(self, top: str, workspace: Workspace) -> None:
        self._top, self._workspace, self._objects = top, workspace, Objects(top)
        self._text_at = cache(self._read)

    @cached_property
    def is_long(self) -> bool:
        """Whether the clone is whole, and has more than the recent commits."""
        is_old = len(self._recent) > RECENT_COMMITS
        return is_old and (ask(self._top, "rev-parse", "--is-shallow-repository") or "").strip() == "false"

    def lately_lost(self, path: str) -> bool:
        """Whether a recent commit or the work tree removed a file whose path ends like this one, and none does now."""
        return _ending_of(path) in self._lost_endings

    def ever_lost(self, address: str) -> bool:
        """Whether any commit moved or deleted a file or a folder with the last name of this path or URL."""
        return name_of_target(address) in self._lost_names

    def has_stood(self, page: str, raw: str) -> bool:
        """Whether the page had this link, and not only a longer one, before the recent commits."""
        if not self.is_long or raw not in (text := self._text_at(self._recent[-1], page)):
            return False
        return bool(re.search(rf"(?<![\w/.-]){re.escape(raw)}(?![\w/-]|\.\w)", text))

    def lately_withdrawn(self, address: str) -> bool:
        """Whether a file with the last name of this path or URL has lately been removed or made a draft."""
        return name_of_target(address) in self._withdrawn_names

    def lately_unsaid(self, address: str) -> bool:
        """Whether a slug, a redirect or the like with the last name of this URL has lately been removed."""
        return name_of_target(address) in self._lost_words

    def is_unchanged(self, path: str) -> bool:
        """Whether a file is as it was before the recent commits."""
        return self.is_long and self._text_at(self._recent[-1], path) == self._workspace.text(path)

    def earlier_texts(self, path: str) -> list[str]:
        """A file as it was in a few of the recent commits."""
        commits = {self._recent[min(age, len(self._recent) - 1)] for age in _AGES if self._recent}
        return [self._text_at(commit, path) for commit in commits]

    def _read(self, commit: str, path: str) -> str:
        return read_blob(self._objects, f"{commit}:./{os.path.relpath(path, self._top).replace(os.sep, '/')}")

    @cached_property
    def _recent(self) -> list[str]:
        return (ask(self._top, "rev-list", f"-{RECENT_COMMITS + 1}", "HEAD") or "").split()

    @cached_property
    def _lost_endings(self) -> set[tuple[str, ...]]:
        top, recent = self._top, "\n".join(self._recent[:RECENT_COMMITS])
        log = ("log", "--no-show-signature", "--no-walk", "--stdin", "--format=", *_DELETED)
        committed = ask(top, *log, given=recent + "\n") if recent else ""
        staged = ask(top, "diff-index", "--cached", *_DELETED, "HEAD", "--") if recent else ""
        names = f"{committed or ''}\0{staged or ''}".split("\0")
        known = {os.path.join(top, name.strip("\n")) for name in names if name}
        known.update(self._workspace.once(listed_paths, top))
        present = listed_files(top, self._workspace)
        gone = set(map(_ending_of, known.difference(present)))
        return gone and gone.difference(map(_ending_of, present))

    @cached_property
    def _lost_words(self) -> set[str]:
        patch = diff_work_tree(self._top, *_PATCH, f"-G{_GIVES_A_URL}", *self._recent[-1:], "--") or ""
        lines = (line for line in patch.lower().split("\n") if line[:1] == "-" and re.match(_GIVES_A_URL, line))
        return {word for line in lines for word in re.findall(r"[\w-]+", line)}

    @cached_property
    def _withdrawn_names(self) -> set[str]:
        listing = ("--no-renames", "--no-textconv", "-z", "--name-only")
        filters = (("--diff-filter=D",), ("--diff-filter=M", f"-G{_HIDES_A_PAGE}"))
        answers = (diff_work_tree(self._top, *listing, *one, *self._recent[-1:], "--") or "" for one in filters)
        return {name_of_target(path) for answer in answers for path in answer.split("\0") if path}

    @cached_property
    def _lost_names(self) -> set[str]:
        paths = {path for commit in self._workspace.once(commit_records, self._top) for path in commit.removed}
        folders = {name for folder in {path.rpartition("/")[0] for path in paths} for name in folder.split("/")}
        return set(map(name_of_target, paths | folders))


def _ending_of(path: str) -> tuple[str, ...]:
    """The last two names of a path, as a page's source and its URL both have them."""
    page = re.sub(r"(?:/(?:_?index|readme))?(?:\.(?:mdx?|html))?/?$", "", path.replace(os.sep, "/").lower(), count=1)
    return tuple(page.split("/")[-2:])
