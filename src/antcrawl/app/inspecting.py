"""Looking at one page or one robots.txt, without crawling."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass

from antcrawl.app.run import Run
from antcrawl.engine.extension import Entry
from antcrawl.extract.resolver import serialize_fragment
from antcrawl.inputs.targets import Target, Targets, as_list
from antcrawl.model import need
from antcrawl.model.ending import Ending
from antcrawl.model.errors import AntcrawlError, UsageError
from antcrawl.model.links import unpack_links, unpack_places
from antcrawl.model.urls import origin_of, split_userinfo, typed_url
from antcrawl.report.destinations import Destinations
from antcrawl.report.sources import page_name


@dataclass(frozen=True, slots=True)
class PageLink:
    url: str
    line: int | None
    column: int | None
    element: str
    text: str


@dataclass(frozen=True, slots=True)
class RobotsAnswer:
    url: str
    allowed: bool
    rule: str | None


async def read_links(target: Target, options: Mapping[str, object]) -> list[PageLink]:
    """The links of one page, sitemap, feed or file, in the order of its source."""
    single = {"scope": "page", "robots": "off", "processes": 1, "store": None, "concurrency": 1}
    async with Run("check", target, {**options, **single}) as run:
        engine = run.engine
        if len(engine.plan.starts) > 1:
            raise UsageError(f"{target} is a folder; name one file in it")

        def stop_at_landing(entries: list[Entry]) -> None:
            if any(entry.task.needs & need.START and not entry.result.location for entry in entries):
                engine.stop(Ending.FINISHED)

        engine.listeners.append(stop_at_landing)
        engine.ledger.seed([engine.ledger.admission.start(engine.plan.starts[0], need.SITEMAP)])
        await run.execute()
        start = run.store.records(engine.plan.starts, ["links", "places"]).values()
        (end,) = Destinations(run.store, engine.plan, engine.ledger.scope).of(start, ["links", "places"])
        page, result = end.last, end.last.result
        name = page_name(engine.plan, engine.plan.starts[0])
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
        )
        for place in sorted(unpack_places(page.places), key=lambda place: place.position or (0, 0))
    ]


async def ask_robots(targets: Targets, options: Mapping[str, object]) -> list[RobotsAnswer]:
    """Whether robots.txt allows each URL."""
    typed = [typed_url(str(target)) for target in as_list(targets)]
    urls = [split_userinfo(url)[0] for url in typed]
    origins = list(dict.fromkeys(map(origin_of, urls)))
    async with Run("check", typed, {**options, "processes": 1, "store": None}) as run:
        engine = run.engine
        engine.held_back += 1  # the URLs themselves are never requested
        loading = asyncio.gather(*map(engine.dispatcher.robots.load, origins))
        loading.add_done_callback(lambda _: engine.stop(Ending.FINISHED))
        await run.execute()
        permits = dict(zip(origins, await loading, strict=True))
    for origin, permit in permits.items():
        if permit.failure and all(other.failure for other in permits.values()):
            raise AntcrawlError(f"cannot read {origin}/robots.txt: {permit.failure.message}")
    return [RobotsAnswer(url, *permits[origin_of(url)].decide(url)) for url in urls]
