"""A stand-in for GitHub's GraphQL API. A real GraphQL engine runs each query."""

import json
from dataclasses import dataclass, field

from graphql import GraphQLError, build_schema, graphql_sync

from tests.support.replies import Reply

SCHEMA = """
type Query {
  repository(owner: String!, name: String!): Repository
  repositoryOwner(login: String!): User
}
type User { login: String! }
type Repository {
  nameWithOwner: String!  isPrivate: Boolean!  isDisabled: Boolean!  isLocked: Boolean!  hasIssuesEnabled: Boolean!
  object(expression: String): GitObject
  issueOrPullRequest(number: Int!): Item  pullRequest(number: Int!): Item  discussion(number: Int!): Item
  release(tagName: String!): Release  latestRelease: Release
}
interface GitObject { oid: String }
type Blob implements GitObject { oid: String }
type Tree implements GitObject { oid: String }
type Commit implements GitObject { oid: String }
type Item { number: Int }
type Release { isDraft: Boolean!  releaseAssets(first: Int, name: String): Assets! }
type Assets { nodes: [Asset] }
type Asset { name: String! }
"""


@dataclass
class Repository:
    name: str
    objects: dict = field(default_factory=dict)  # the kind, by expression
    issues: tuple = ()
    pulls: tuple = ()
    releases: dict = field(default_factory=dict)  # the files, by tag; None for a draft
    private: bool = False

    def node(self):
        def item(*numbers):
            return lambda _, number: {"number": number} if number in numbers else _not_found()

        def release(_, tagName):
            files = self.releases.get(tagName)
            assets = lambda _, first, name: {"nodes": [{"name": name}] * (name in (files or ()))}  # noqa: E731
            return {"isDraft": files is None, "releaseAssets": assets} if tagName in self.releases else None

        return {
            "nameWithOwner": self.name,
            "isPrivate": self.private,
            "isDisabled": False,
            "isLocked": False,
            "hasIssuesEnabled": bool(self.issues),
            "object": lambda _, expression: (kind := self.objects.get(expression)) and {"__typename": kind},
            "issueOrPullRequest": item(*self.issues, *self.pulls),
            "pullRequest": item(*self.pulls),
            "discussion": item(),
            "release": release,
            "latestRelease": {"isDraft": False} if self.releases else None,
        }


def _not_found():
    raise GraphQLError("Could not resolve", extensions={"type": "NOT_FOUND"})


class Api:
    """The answer for `/graphql`. `repositories` is by lower-case name, former names included."""

    def __init__(self, token, repositories, points=1000):
        self.token, self.repositories, self.points = token, repositories, points
        self._schema = build_schema(SCHEMA)

    def __call__(self, request):
        if request.headers.get("authorization") != f"Bearer {self.token}":
            return Reply('{"message": "Bad credentials"}', 401, type="application/json")
        answer = {"errors": [{"type": "RATE_LIMITED", "message": "API rate limit exceeded"}]}
        if self.points:
            self.points -= 1
            root = {"repository": self._repository, "repositoryOwner": self._owner}
            answer = graphql_sync(self._schema, json.loads(request.body)["query"], root).formatted
        return Reply(json.dumps(answer), type="application/json", headers={"X-RateLimit-Remaining": str(self.points)})

    def _repository(self, _, owner, name):
        return (self.repositories.get(f"{owner}/{name}".lower()) or _not_found()).node()

    def _owner(self, _, login):
        return {"login": login} if any(name.startswith(f"{login.lower()}/") for name in self.repositories) else None
