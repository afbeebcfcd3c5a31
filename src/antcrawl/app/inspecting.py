"""Looking at one page, one robots.txt or one login, without crawling."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from antcrawl.app.run import Run
from antcrawl.crawling.engine.extension import Commit, Crawl, Extension
from antcrawl.crawling.logins import is_sent_to_login
from antcrawl.crawling.start_secrets import with_known_marks
from antcrawl.extract.resolver import serialize_fragment
from antcrawl.index.addresses import page_name
from antcrawl.index.destinations import Destinations
from antcrawl.model import need
from antcrawl.model.ending import Ending
from antcrawl.model.links import unpack_links, unpack_places
from antcrawl.model.plan import Purpose
from antcrawl.model.request import Request
from antcrawl.model.result import Reason, describe_status
from antcrawl.model.secrets import marks_in
from antcrawl.model.side_response import SideResponse
from antcrawl.model.urls import origin_of, split_userinfo, typed_url
from antcrawl.sources.targets import Target, Targets, as_list
from antcrawl.support.errors import AntcrawlError, LoginError, LoginFault, UsageError

if TYPE_CHECKING:
    from antcrawl.features.login.form import LoginPage

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class PageLink:
    url: str
    line: int | None
    column: int | None
    element: str
    text: str
    part: str | None


@dataclass(frozen=True, slots=True)
class RobotsAnswer:
    url: str
    allowed: bool
    rule: str | None


class _FirstPageOnly(Extension):
    """Reads the start, as a sitemap if it is one, and ends the run before any of its links is requested."""

    async def on_start(self) -> None:
        await self.crawl.enqueue([Request(self.crawl.plan.starts[0], needs=need.SITEMAP | need.LINKED)])

    def after_commit(self, commit: Commit) -> None:
        if any(entry.task.needs & need.START and not entry.result.location for entry in commit.entries):
            self.crawl.stop(Ending.FINISHED)


class SideRequestsOnly(Extension, Generic[T]):
    """Runs one function that makes side requests, and requests nothing else."""

    answer: T

    def __init__(self, ask: Callable[[Crawl], Awaitable[T]]) -> None:
        self._ask = ask

    async def on_start(self) -> None:
        self.crawl.hold("no page is needed")

    async def run(self) -> None:
        self.answer = await self._ask(self.crawl)
        self.crawl.stop(Ending.FINISHED)


async def read_links(target: Target, options: Mapping[str, object]) -> list[PageLink]:
    """The links of one page, sitemap, feed or file, in the order of its source."""
    single = {"scope": "page", "robots": "off", "processes": 1, "store": None, "concurrency": 1}
    run = Run(Purpose.INSPECT, "check", target, {**options, **single})
    if not run.starts.urls:
        raise UsageError(f"{target} has been deleted")
    async with run:
        if len(run.plan.starts) > 1:
            raise UsageError(f"{target} is a folder; name one file in it")
        await run.execute([_FirstPageOnly()])
        start = run.store.records(run.plan.starts, ["links", "places"]).values()
        (end,) = Destinations(run.store, run.plan, run.crawl.scope).of(start, ["links", "places"])
        page, result = end.last, end.last.result
        name = page_name(run.plan, run.plan.starts[0])
        if page.links is None or page.places is None:
            if result and result.succeeded:
                raise AntcrawlError(f"{name} is {result.content_type or 'of no known type'}, not a page with links")
            raise AntcrawlError(f"cannot read {name}: {end.judgement.message}")
        if result and result.reason:
            raise AntcrawlError(f"cannot read all of {name}: {result.message}")
    targets = unpack_links(page.links).targets
    return [
        PageLink(
            targets[place.target] + (f"#{serialize_fragment(place.fragment)}" if place.fragment else ""),
            place.position[0] if place.position else None,
            place.position[1] + 1 if place.position else None,
            place.element,
            " ".join(place.text.split()),
            place.part or None,
        )
        for place in sorted(unpack_places(page.places), key=lambda place: place.position or (0, 0))
    ]


async def ask_robots(targets: Targets, options: Mapping[str, object]) -> list[RobotsAnswer]:
    """Whether robots.txt allows each URL."""
    typed = [typed_url(str(target)) for target in as_list(targets)]
    urls = [split_userinfo(url)[0] for url in typed]
    origins = list(dict.fromkeys(map(origin_of, urls)))
    robots = SideRequestsOnly(lambda crawl: asyncio.gather(*map(crawl.robots, origins)))
    async with Run(Purpose.INSPECT, "check", typed, {**options, "processes": 1, "store": None}) as run:
        await run.execute([robots])
    policies = dict(zip(origins, robots.answer, strict=True))
    for origin, policy in policies.items():
        if policy.failure and all(other.failure for other in policies.values()):
            raise AntcrawlError(f"cannot read {origin}/robots.txt: {policy.failure.message}")
    shown = with_known_marks(urls, run.plan.secrets)
    return [RobotsAnswer(name, *policies[origin_of(url)].decide(url)) for name, url in zip(shown, urls, strict=True)]


class LoginTrial(NamedTuple):
    fault: LoginFault | None  # None if the address opens
    message: str = ""
    scheme: str | None = None  # what a 401 asks for, such as "basic"
    login_url: str | None = None  # the login page that the address leads to
    reason: Reason | None = None  # why there was no answer
    status: int | None = None
    form: tuple[str, str] | None = None  # the names of the user and password fields on the page that was reached
    is_uncertain: bool = False  # The failure may be on our side.


async def try_login(url: str, options: Mapping[str, object], closed: Sequence[str] = ()) -> LoginTrial:
    """Try an address with the login in `options`, and say why it does not work. Bad options raise `UsageError`.

    A public address proves no login. If pages are named that are `closed` to guests, one of them must open.
    """
    from antcrawl.features.login.form import LoginPage  # It loads the HTML parser.
    from antcrawl.features.login.visitor import Visitor

    async def fetch(crawl: Crawl, asked: str) -> tuple[LoginTrial, LoginPage]:
        reply = await crawl.fetch(Request(asked, granted_marks=marks_in(asked)))
        page = LoginPage(reply.url, reply.fetched.raw, reply.fetched.result.charset)
        return judge_reply(asked, reply, page, crawl.plan.has_credentials), page

    async def is_shut(crawl: Crawl, asked: str) -> bool:
        if crawl.settings.login_url:  # A plain request would send the form again at each refusal.
            return await Visitor(crawl, crawl.settings, ()).opens(asked, crawl.cookies) is False
        return (await fetch(crawl, asked))[0].fault is LoginFault.REFUSED

    async def attempt(crawl: Crawl) -> LoginTrial:
        trial, page = await fetch(crawl, crawl.plan.starts[0])
        if trial.fault or not closed or (crawl.settings.login_url and page.offers_logout):
            return trial
        for asked in closed:
            if not await is_shut(crawl, asked):
                return trial
        return LoginTrial(LoginFault.REFUSED, f"{closed[0].partition('?')[0]} still asks for a login")

    single = {"robots": "off", "processes": 1, "store": None, "max_retries": 0, "login_check": None}
    try:
        async with Run(Purpose.INSPECT, "check", url, {**options, **single}) as run:
            await run.execute([start := SideRequestsOnly(attempt)])
    except LoginError as error:
        return LoginTrial(error.code, error.why or str(error))
    return start.answer


def judge_reply(asked: str, reply: SideResponse, page: "LoginPage", has_credentials: bool) -> LoginTrial:
    """Say whether a reply asks for a login, and for which kind."""
    landed, result = reply.url, reply.fetched.result
    denied = LoginFault.REFUSED if has_credentials else LoginFault.LOST
    names = page.user_and_password()
    if result.status in (401, 403):
        challenge = next((value for name, value in result.headers if name.lower() == "www-authenticate"), "")
        scheme = challenge.partition(" ")[0].lower() or None
        return LoginTrial(denied, describe_status(result.status), scheme, status=result.status, form=names)
    asks_password = any(form.passwords for form in page.forms)
    if reply.redirects and is_sent_to_login(asked, landed, [None], asks_password):
        return LoginTrial(
            denied, f"it leads to the login page {landed.partition('?')[0]}", login_url=landed, form=names
        )
    if not result.succeeded:
        message = result.message or describe_status(result.status or 0)
        return LoginTrial(
            LoginFault.UNREACHABLE, message, reason=result.reason, status=result.status, is_uncertain=result.uncertain
        )
    return LoginTrial(None, form=names)
