"""From a URL on github.com to a field of a GraphQL query, and from the API's reply to what a visitor would get.

The API is believed only where it is sure. What it does not find may still work, since GitHub redirects renamed
branches and moved issues and has many pages that are neither users nor repositories. Those links are left to the page.
"""

import json
import re
from collections.abc import Callable
from typing import Any, NamedTuple
from urllib.parse import unquote

from antcrawl.model import need
from antcrawl.model.result import Reason, Result

_URL = re.compile(
    r"https://github\.com/(?P<owner>[A-Za-z0-9-]{1,39})(?:/(?P<name>[\w.-]{1,100})(?:/(?P<rest>[^?]+?))?)?/?"
    r"(?:\?(?P<query>.*))?",
    re.ASCII,
)
_NUMBERED = re.compile(r"(issues|pull|discussions)/([1-9]\d{0,8})|(pull)/([1-9]\d{0,8})/(?:files|commits)", re.ASCII)
_NUMBERED_FIELDS = {"issues": "issueOrPullRequest", "pull": "pullRequest", "discussions": "discussion"}
_COMMIT = re.compile(r"[0-9a-f]{7,40}")
_REF = re.compile(r"[\w.+-]+(?:/[\w.+-]+)*")  # none of git's other ways to name a revision, such as `main~2`
_MAX_REF_PARTS = 4
_LISTS = ("pulls", "releases", "tags", "branches")  # every repository has these pages
# GitHub shows these files as source, where only lines can be linked to. Any other may be rendered, with headings.
_CODE = re.compile(
    r"\.(?:[ch](?:c|pp)?|cs|css|go|java|[cm]?[jt]sx?|json|kt|php|py|r[bs]|scala|sh|sql|swift|toml|xml|ya?ml)$"
)

Node = dict[str, Any]


class Question(NamedTuple):
    url: str
    owner: str
    name: str | None  # of the repository
    fields: str = ""  # within the repository
    is_found: Callable[[Node], object] = lambda repository: True
    shows_source: bool = False

    def as_graphql(self) -> str:
        if self.name is None:
            return f"repositoryOwner(login: {_text(self.owner)}) {{ login }}"
        which = f"owner: {_text(self.owner)}, name: {_text(self.name)}"
        return f"repository({which}) {{ nameWithOwner isPrivate isDisabled isLocked {self.fields} }}"

    def result_from(self, node: Node | None, is_logged_in: bool) -> Result | None:
        """None if only the page can tell."""
        if not node or node.get("isDisabled") or node.get("isLocked"):
            return None
        if self.name is not None:
            if node["isPrivate"]:
                message = "404 Not Found: the repository is private, so only its members can see it"
                return None if is_logged_in else Result(404, Reason.HTTP_STATUS, message)
            written = f"{self.owner}/{self.name}"
            if node["nameWithOwner"].lower() != written.lower():
                return Result(301, location=self.url.replace(f".com/{written}", f".com/{node['nameWithOwner']}", 1))
            if not self.is_found(node):
                return None
        unread = need.READS if self.shows_source else need.READS | need.ANCHORS
        return Result(200, content_type="text/html", has_scripts=True, missing=unread)


def question_for(url: str) -> Question | None:
    """None if the API knows nothing of such a page."""
    if not (found := _URL.fullmatch(url)):
        return None
    question = Question(url, found["owner"], found["name"])
    if (rest := found["rest"]) is None or rest in _LISTS:
        return None if (found["name"] or "").endswith(".git") else question
    kind, _, tail = unquote(rest).partition("/")
    if kind in ("blob", "tree", "blame", "raw") and (fields := _object_fields(tail)):
        shows_source = kind == "blob" and bool(_CODE.search(tail) or found["query"] == "plain=1")
        kinds = (
            ("Blob", "Tree") if kind in ("blob", "tree") else ("Blob",)  # each of those two redirects to the other
        )
        return question._replace(fields=fields, is_found=_holds_a(*kinds), shows_source=shows_source)
    if kind == "commit" and _COMMIT.fullmatch(tail):
        return question._replace(fields=_object("commit", tail), is_found=_holds_a("Commit"))
    if numbered := _NUMBERED.fullmatch(rest):
        kind, number = filter(None, numbered.groups())
        fields = f"item: {_NUMBERED_FIELDS[kind]}(number: {number}) {{ __typename }}"
        return question._replace(fields=fields, is_found=lambda repository: repository["item"])
    if rest == "issues":
        return question._replace(fields="hasIssuesEnabled", is_found=lambda repository: repository["hasIssuesEnabled"])
    if kind == "releases" and (fields := _release_fields(tail)):
        return question._replace(fields=fields, is_found=_is_published)
    return None


def _object_fields(tail: str) -> str:
    """A URL does not say where the ref ends and the path begins, so each way to divide it is asked for."""
    parts = tail.split("/")
    if not all(parts):
        return ""
    most = 1 if parts[0] == "HEAD" or len(parts[0]) == 40 else min(len(parts), _MAX_REF_PARTS)
    splits = [("/".join(parts[:at]), "/".join(parts[at:])) for at in range(1, most + 1)]
    return " ".join(_object(f"at{at}", f"{ref}:{path}") for at, (ref, path) in enumerate(splits) if _REF.fullmatch(ref))


def _object(alias: str, expression: str) -> str:
    return f"{alias}: object(expression: {_text(expression)}) {{ __typename }}"


def _holds_a(*kinds: str) -> Callable[[Node], bool]:
    return lambda repository: any(isinstance(one, dict) and one["__typename"] in kinds for one in repository.values())


def _release_fields(tail: str) -> str:
    kind, _, tag = tail.partition("/")
    if tail == "latest":
        return "release: latestRelease { isDraft }"
    if kind == "tag" and tag:
        return f"release(tagName: {_text(tag)}) {{ isDraft }}"
    tag, _, file = tag.rpartition("/")
    if kind == "download" and tag:
        asset = f"releaseAssets(first: 1, name: {_text(file)}) {{ nodes {{ name }} }}"
        return f"release(tagName: {_text(tag)}) {{ isDraft {asset} }}"
    return ""


def _is_published(repository: Node) -> bool:
    """The token may see drafts, which a visitor does not."""
    release = repository["release"]
    if not release or release["isDraft"]:
        return False
    return "releaseAssets" not in release or bool(release["releaseAssets"]["nodes"])


def _text(value: str) -> str:
    """A JSON string is a GraphQL string too."""
    return json.dumps(value, ensure_ascii=False)
