"""Keeps a move's published URLs: no page may lose its site or take another's URL, and each old URL gets a redirect."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from antcrawl.fixes.moving.move import Move, name_of
from antcrawl.fixes.moving.side import Side
from antcrawl.fixes.redirecting.adding import Added, Redirect, add_redirects
from antcrawl.sources.file_targets import is_page
from antcrawl.sources.generators.files import relative
from antcrawl.sources.moves.answers import Published, page_key, url_key
from antcrawl.sources.moves.losses import LostUrl, lost_urls
from antcrawl.support.batches import grouped
from antcrawl.support.workspace import Workspace


@dataclass
class Redirected:
    edits: dict[str, bytes] = field(default_factory=dict)
    added: list[Added] = field(default_factory=list)
    lost: list[str] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)


class Urls:
    def __init__(self, before: Side, move: Move, files: Mapping[str, str]) -> None:
        """`files` has the new path of each file that moves."""
        self._before, self._move, self._files = before, move, files

    def turned_round(self, after: Side) -> set[tuple[str, int]]:
        """Find the files and lines of the redirects that start at a page's new URL, as when it is moved back."""
        found = set()
        for old, new in self._pairs(after):
            # A chapter has only its file's path until its menu is mended, so any spelling counts.
            urls = {page_key(new.site.url_of(path)) for path in self._files.values() if new.site.owns(path)}
            for url, entry in old.redirected_urls():
                if page_key(url) in urls:
                    found.add((entry.new.path, old.site.read(entry.new.path).count("\n", 0, entry.new.at) + 1))
        return found

    def objections(self, after: Side) -> Iterator[str]:
        """Say which pages would be published no longer, or at a URL that is in use."""
        successors = self._before.successors(after, self._move)
        for root, site in self._before.sites.items():
            if site.is_editor:
                continue
            has_left = self._move.after(site.sources) != site.sources and self._move.after(site.folder) == site.folder
            if (root not in successors and any(map(site.has_url, site.pages()))) or has_left:
                yield f"the site in {name_of(root.folder)} would lose its config or its folder of pages"
                continue
            later = after.sites[successors[root]] if root in successors else site
            if not site.is_inferred and (home := site.lookup("/")) and not later.lookup("/"):
                yield f"the site would have no home page without {name_of(home)}"
            for path in filter(site.has_url, filter(site.owns, site.pages())):
                new = self._move.after(path)
                if not (site.is_inferred and new == path) and not any(
                    one.owns(new) and one.has_url(new) for one in after.sites.values()
                ):
                    yield f"{name_of(new)} would not be published, so {site.url_of(path)} would be lost"
        for old, new_site in self._pairs(after):
            yield from self._clashes(old, new_site)

    def redirect(self, after: Side, changed: set[str], refusal: Callable[[str], str | None]) -> Redirected:
        """Give the old URLs their redirects. `changed` are the files that the move has edited."""
        result, disk = Redirected(), after.disk
        changed = changed | {*self._files, *self._files.values()}
        # An inferred site may never have had the URL.
        wanted = [
            one for one in self._lost(after, disk, changed) if one.path and not (one.doubt and one.root.inference)
        ]
        for root, lost in grouped(wanted, lambda one: one.root).items():
            additions = add_redirects(
                root, disk, [Redirect(one.url, one.path or "", one.old_path) for one in lost], refusal
            )
            disk = disk.with_edits(additions.edits)
            result.edits |= additions.edits
            result.added += additions.added
            result.advice += additions.notes
        for one in self._lost(after, disk, changed | result.edits.keys()):
            if one.doubt:
                result.doubts.append(f"the move may lose {one.address}, but {one.doubt}")
            else:
                result.lost.append(one.address)
        for old, new in self._built_pages():
            result.lost.append(old)
            result.advice.append(f"redirect {old} to {new}")
        return result

    def hidden_pages(self, after: Side) -> Iterator[str]:
        """Say which moved pages a redirect would still hide."""
        for old, new in self._pairs(after):
            redirected = {url_key(url): entry for url, entry in new.redirected_urls()}
            for old_path, path in self._files.items():
                url = new.site.url_of(path)
                if new.site.owns(path) and new.site.has_url(path) and url != old.site.url_of(old_path):
                    if entry := redirected.get(url_key(url)):
                        yield f"{name_of(entry.old.path)} redirects {url} to {entry.new}; take that redirect out first"
                    elif steps := new.answer(url).steps:
                        yield f"the host redirects {url} to {steps[0]}; take that redirect out first"

    def _pairs(self, after: Side) -> Iterator[tuple[Published, Published]]:
        for old, new in self._before.successors(after, self._move).items():
            if not after.sites[new].is_editor:
                yield self._before.disk.once(Published, old), after.disk.once(Published, new)

    def _clashes(self, old: Published, new: Published) -> Iterator[str]:
        for old_path, path in self._files.items():
            if new.site.owns(path) and new.site.has_url(path):
                url = new.site.url_of(path)
                holder = old.site.lookup(url) if url not in old.site.urls_of(old_path) else None
                if (
                    holder
                    and url_key(url) in map(url_key, new.site.urls_of(self._move.after(holder)))
                    and holder != old_path
                ):
                    yield f"{name_of(path)} would be published at {url}, which is a URL of {name_of(holder)}"

    def _lost(self, after: Side, disk: Workspace, changed: set[str]) -> list[LostUrl]:
        moves = dict(self._move.pairs) | dict(self._files)  # A folder may have a page that lists it.
        return lost_urls(self._before.disk, disk, self._before.plan.sites, after.plan.sites, moves, changed)

    def _built_pages(self) -> Iterator[tuple[str, str]]:
        """Yield the old and the new URL of each page in a folder of plain HTML."""
        for old, new in self._files.items():
            mount = self._before.files.mount_of(old)
            if (
                is_page(old)
                and mount
                and mount.is_root
                and not self._before.files.site_of(old)
                and self._move.after(mount.folder) == mount.folder
            ):
                yield "/" + relative(old, mount.folder), "/" + relative(new, mount.folder)
