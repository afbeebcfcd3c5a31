"""Links that are neither on the web nor in a folder being checked: which cannot work, and which are merely skipped."""

import re

from antcrawl.model.plan import Mount, Plan
from antcrawl.model.result import Reason, Refusal
from antcrawl.model.urls import MAX_URL_LENGTH
from antcrawl.support.patterns import lazy_pattern
from antcrawl.support.text import shared_length

OTHER_SCHEME = Refusal(Reason.SCHEME, "not an http or https link")

_OWN_DISK = Refusal(Reason.INVALID_URL, "a path on the author's computer, which a visitor cannot open")
_OUTSIDE = Refusal(Reason.EXCLUDED, "outside the folder being checked")
_ABOVE_ROOT = Refusal(Reason.MISSING_FILE, "above the top of the repository; is there a ../ too many?")
_NO_SCHEME = Refusal(Reason.INVALID_URL, "a host and port without http:// before them")
# Notebooks and site generators give these schemes a meaning of their own.
_IN_SOURCES = {
    "attachment:": Refusal(Reason.MISSING_FILE, "the cell has no such attachment"),
    "xref:": Refusal(Reason.GENERATED, "in a part of the site that is not among these sources"),
}
_DRIVE = lazy_pattern(r"[a-z]:(?:[\\/]|%5c)", re.IGNORECASE)
_HOST_AND_PORT = lazy_pattern(r"(?:localhost|[\w-]+(?:\.[\w-]+)+):\d{2,5}(?:[/?]|$)")
_REAL_SCHEMES = frozenset({"shttp", "httpu", "httpx", "httpd"})  # one letter from http
_BRANCHES = frozenset({"main", "master", "develop", "dev", "trunk", "gh-pages", "HEAD"})
# What a code host has beside a repository's files, which are two levels down, under /blob/BRANCH/.
_REPOSITORY_PAGES = lazy_pattern(
    r"|-|actions|activity|archive|blame|blob|branches|commits?|community|compare|contribute|contributors|deployments"
    r"|discussions|edit|find|forks?|generate|graphs|issues|labels|merge_requests|milestones?|network|new|packages"
    r"|pipelines|pkgs|projects|pulls?|pulse|raw|releases|search|security|settings|stargazers|subscription|tags"
    r"|tarball|tree|watchers|wikis?|workflows|zipball"
)


def refuse_invalid(text: str) -> Refusal:
    if text[:5].lower() == "file:":
        return _OWN_DISK
    was_cut = len(text) == 2000  # `LinkCollector` keeps that much of a link that is too long
    problem = f"longer than {MAX_URL_LENGTH} characters" if was_cut else "not a valid URL"
    return Refusal(Reason.INVALID_URL, problem)


def refuse_unrequestable(url: str, page: str, plan: Plan) -> Refusal:
    scheme = url.partition(":")[0].lower()
    if scheme == "file" and page.startswith("file:"):  # a relative link: the resolver refuses a written `file:`
        checkout = next((one for one in plan.mounts if one.is_checkout and page.startswith(one.prefix)), None)
        return _ABOVE_ROOT if checkout and not _is_on_code_host(url, checkout) else _OUTSIDE
    if scheme == "file" or _DRIVE.match(url):
        return _OWN_DISK
    if (refusal := _IN_SOURCES.get(scheme + ":")) and plan.mount_of(page):
        return refusal
    if _HOST_AND_PORT.match(url):
        return _NO_SCHEME
    if meant := scheme_meant(scheme):
        return Refusal(Reason.INVALID_URL, f"no such scheme; did you mean {meant}:?")
    return OTHER_SCHEME


def _is_on_code_host(url: str, checkout: Mount) -> bool:
    """Whether a link that climbs out of a repository reaches another branch, one of its pages, or another project."""
    shared = url[: shared_length(url, checkout.prefix)].rpartition("/")[0] + "/"
    steps, name = checkout.prefix.count("/", len(shared)), re.split("[/?]", url[len(shared) :])[0]
    may_be_more = shared == "file:///"  # `..` stops at the top of the disk
    if steps == 1:
        from antcrawl.sources.git.remotes import has_branch

        if name in _BRANCHES or has_branch(checkout.folder, name):
            return True
    if steps > 2:
        return True
    return (steps == 2 or may_be_more) and bool(_REPOSITORY_PAGES.fullmatch(name))


def scheme_meant(scheme: str) -> str | None:
    """The common scheme that this one is a slip of the finger away from."""
    if scheme in ("mailto", *_REAL_SCHEMES):
        return None
    if re.fullmatch(r"(?:https?){2}|h+t+p+s*", scheme):
        return "https"
    return next((meant for meant in ("https", "http", "mailto") if _is_one_slip(scheme, meant)), None)


def _is_one_slip(typed: str, meant: str) -> bool:
    """One letter is added, dropped, changed, or swapped with the next."""
    same = shared_length(typed, meant)
    typed, meant = typed[same:], meant[same:]
    return typed[1:] in (meant, meant[1:]) or typed in (meant[1:], meant[1::-1] + meant[2:])
