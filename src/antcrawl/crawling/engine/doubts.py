"""Holds back the answers that an outage or a mass change may have given, so that none is stored on a guess.

An answer is *in doubt* if it is an error, a blank, a redirect to another name, the same page as another URL's, or
unlike the stored one. It is believed once a page has worked after it. Several in a row call for probes (`probes.py`),
and if the host was away, their URLs are asked for again once it is back.

An answer that would replace a quite different stored copy is then still *disputed*, until nothing else is left and the
lost pages can be counted. If they are much of what the store knew, the host is given up. Otherwise each is asked for
once more, and its second answer stands.

A task that is held back is still pending in the store.
"""

import asyncio
import time
from collections.abc import Callable, Iterable

from msgspec.structs import replace

from antcrawl.crawling.answers import is_answer
from antcrawl.crawling.engine.extension import Crawl, Hold
from antcrawl.crawling.frontier.frontier import Frontier, Host
from antcrawl.crawling.frontier.health import State
from antcrawl.crawling.frontier.watch import Believed, Doubt, Watch
from antcrawl.crawling.outages import FEW, Earlier, Kind, Look, Witness, is_much, look_of, lost_among
from antcrawl.model import need
from antcrawl.model.result import Reason, Result
from antcrawl.model.rows import Batch, Outcome
from antcrawl.model.stored_request import Scraped, has_plain_key, pack_scraped
from antcrawl.model.task import FetchResult, Task
from antcrawl.model.urls import LOCAL_HOST

MAX_HELD = 1_000
_MOST_DOUBTS_BEFORE_PROBE = 640
_MOST_RESENDS = 8  # so that a host that keeps coming and going cannot hold up a run for ever
_ALL_LOOKED_AT, _LOOKED_AT_EVERY = 100, 16  # Any of the first 100 pages may be a witness, and then one in 16.
_QUIET_SECONDS = 1.0
_COMMIT_POLL_SECONDS = 0.02
_NO_CONTENT = (Kind.BLANK, Kind.REDIRECT, Kind.FAILURE)


class Doubts:
    def __init__(
        self,
        crawl: Crawl,
        frontier: Frontier,
        earlier: Earlier,
        finish: Callable[[Task, FetchResult], None],
        give_back: Callable[[Task], None],
        may_request: Callable[[str], bool],
    ) -> None:
        self.count = 0  # of the tasks that are held back
        self._crawl, self._frontier, self._earlier = crawl, frontier, earlier
        self._finish, self._give_back, self._may_request = finish, give_back, may_request
        self._believes_changes = crawl.settings.allow_mass_change
        self._holding: dict[str, tuple[Host, Watch]] = {}
        self._first_answers: dict[str, Look] = {}  # by the row that is being asked for once more
        self._sweep_at = 0.0

    def take(self, task: Task, fetched: FetchResult, sent_at: float | None, now: float) -> Host | None:
        """Finish a task, or hold it back and return the host in doubt. `sent_at` is None if its failure is final."""
        first, url, name, previous = task.first, task.key, task.host, task.previous
        is_start = first.needs & need.START
        if name == LOCAL_HOST or not first.is_repeatable or not (is_start or self._frontier.host(first.host).on_site):
            self._finish(task, fetched)
            return None
        result = previous if previous and fetched.result.status == 304 else fetched.result
        if result is previous and self._confirms_a_page(task, result):
            self._finish(task, fetched)
            return None
        look = look_of(url, result)
        if task.trail:
            step, previous, look = self._telling_step(task, look)
            url, name, sent_at = step.key, step.host, sent_at if step is task else sent_at or now
        host = self._frontier.host(name)
        watch = host.watch = host.watch or Watch()
        if doubt := self._doubt(watch, task, fetched, url, look, previous, sent_at is None, now):
            began = (task.trail[0][1] if task.trail else fetched).result.fetched_at
            if began < watch.back_at and sent_at is not None and first.resends < _MOST_RESENDS:
                self._ask_again(doubt, now)  # it was on its way as an outage ended
            else:
                self._hold(host, watch, doubt, now)
            return host
        if look.kind is Kind.PAGE and sent_at is not None and (is_start or not task.hops):
            if has_plain_key(url) and not (task.request and task.request.headers):
                self._saw_page(watch, Witness(url, look), bool(is_start))
            watch.recent.append(Believed(first.key, look, first.depth, previous is None))
            if watch.doubts and host.health.state is State.UP:
                self._vouch(host, watch, sent_at, now)
        elif look.kind in _NO_CONTENT and previous is None:
            watch.recent.append(Believed(first.key, look, first.depth, True))
        self._finish(task, fetched)
        return None

    def witnesses(self, host: Host) -> list[Witness]:
        """The pages to ask for. The host is away only if all of them fail, so the surest come first."""
        assert host.watch
        watch, doubts = host.watch, host.watch.doubts
        doubted = [doubt.look for doubt in (*doubts[:FEW], *doubts[-FEW:])]

        def can_tell(witness: Witness | None) -> bool:
            if witness is None or witness.look is None or any(map(witness.look.is_like, doubted)):
                return False
            return self._may_request(witness.url)

        found = list(filter(can_tell, reversed(watch.witnesses)))[:2]
        if len(found) < 2:
            found += filter(can_tell, self._earlier.witnesses.get(host.name, ()))
            front = watch.front or self._earlier.fronts.get(host.name)
            found += [front] if front and can_tell(front) and len(found) <= FEW else []
        if doubts and not (found or watch.pages) and doubted[-1].kind in (Kind.REDIRECT, Kind.FAILURE):
            page = host.health.good_page
            found = [Witness(page, None)] if page and all(page != doubt.url for doubt in doubts) else []
        return found

    def host_went_down(self, host: Host, answer: Look) -> None:
        """Take back the few answers of this look that were believed before anything was amiss."""
        if host.watch and (wrong := [one for one in host.watch.recent if one.look.is_like(answer)]):
            for one in wrong:
                host.watch.recent.remove(one)
            for witness in [one for one in host.watch.witnesses if one.look and one.look.is_like(answer)]:
                host.watch.witnesses.remove(witness)
            self._crawl.spawn(self._take_back(host.name, wrong, self._crawl.hold("taking answers back")))

    def host_is_back(self, host: Host, now: float) -> None:
        """Ask again for the URLs that were in doubt."""
        if watch := host.watch:
            watch.is_in_question, watch.doubts_before_probe, watch.back_at = False, FEW, time.time()
            for doubt in self._let_go(host, watch.doubts):
                if doubt.task.first.resends < _MOST_RESENDS:
                    self._ask_again(doubt, now)
                else:
                    self._accept(host, watch, [doubt])

    def host_is_up(self, host: Host) -> None:
        """The probes have shown that the answers in doubt are their URLs' own."""
        if (watch := host.watch) and watch.doubts:
            watch.is_in_question, watch.cleared = False, watch.doubts[-1].look
            if len(watch.doubts) >= watch.doubts_before_probe:
                watch.doubts_before_probe = min(2 * watch.doubts_before_probe, _MOST_DOUBTS_BEFORE_PROBE)
            self._accept(host, watch, self._let_go(host, watch.doubts))
            watch.recent.clear()

    def abandon(self, host: Host) -> list[Doubt]:
        """Give up all that is held back for a host."""
        if (watch := host.watch) is None:
            return []
        return [doubt for held in (watch.doubts, watch.disputed) for doubt in self._let_go(host, held)]

    def sweep(self, now: float) -> bool:
        """Settle the doubts of hosts that have nothing more to say. It acts once a second, and then returns True."""
        if now < self._sweep_at:
            return False
        self._sweep_at = now + _QUIET_SECONDS
        for host, watch in list(self._holding.values()):
            is_quiet = not (host.queue or host.urgent or host.backlog)
            if is_quiet and watch.doubts and watch.doubts[-1].received_at <= now - _QUIET_SECONDS:
                self._settle(host, watch, now)
        return True

    def settle(self, now: float) -> None:
        """Decide about every doubt, with a probe where that is called for."""
        for host, watch in list(self._holding.values()):
            self._settle(host, watch, now)
            if self._frontier.sharing:  # another worker waits for the rows that have become its own
                watch.disputed.sort(key=lambda doubt: self._frontier.owns(doubt.task))
                count = sum(not self._frontier.owns(doubt.task) for doubt in watch.disputed)
                for doubt in self._let_go(host, watch.disputed, count):
                    watch.revisited -= doubt.was_page
                    discard_bodies(doubt.task, doubt.fetched)
                    self._give_back(doubt.task.first)

    def judge(self, now: float, must_make_room: bool) -> list[tuple[Host, str]]:
        """Decide about the disputed answers. Returns the hosts of which much is lost, each with what it did."""
        ready = [pair for pair in self._holding.values() if pair[1].disputed and pair[0].health.state is State.UP]
        return [(host, why) for host, watch in ready if (why := self._judge(host, watch, now, must_make_room))]

    def _confirms_a_page(self, task: Task, previous: Result) -> bool:
        """Count a page that was not modified, unless its look is needed: for a doubt, or to renew the witnesses."""
        watch = self._frontier.host(task.host).watch
        is_plain = not (task.trail or task.hops or task.resends) and previous.is_page and previous.size
        if not (watch and is_plain and watch.pages > _ALL_LOOKED_AT and watch.pages % _LOOKED_AT_EVERY):
            return False
        if watch.doubts or watch.front is None or self._first_answers:
            return False
        watch.pages += 1
        watch.revisited += not self._believes_changes
        return True

    def _telling_step(self, task: Task, last: Look) -> tuple[Task, Result | None, Look]:
        """The first redirect of a chain that may be an outage's, or else the chain's end; and its stored result."""
        for step, fetched in task.trail:
            look, previous = look_of(step.key, fetched.result), step.previous or self._earlier.starts.get(step.key)
            is_known = previous.location == fetched.result.location if previous else task.first.needs & need.START
            if look.kind is Kind.REDIRECT and (look.is_notice or last.is_notice or not is_known):
                return step, previous, replace(look, is_notice=look.is_notice or last.is_notice)
        return task, self._earlier.starts.get(task.key), last

    def _doubt(
        self,
        watch: Watch,
        task: Task,
        fetched: FetchResult,
        url: str,
        look: Look,
        previous: Result | None,
        is_final: bool,
        now: float,
    ) -> Doubt | None:
        before, was_page = None, False
        if previous and is_answer(previous.status) and not self._believes_changes:
            before = look if fetched.result.status == 304 and not task.trail else look_of(url, previous)
            was_page = before.kind is Kind.PAGE or (
                self._crawl.profile.keeps_copies and previous.succeeded and bool(task.first.needs & need.LINKS)
            )
            if first_answer := self._first_answers.get(task.first.key):
                if first_answer.is_like(look) or not self._is_changed(before, look, fetched.result):
                    del self._first_answers[task.first.key]
                    watch.lost += was_page and look.kind in _NO_CONTENT
                    return None
            elif not task.first.resends:
                watch.revisited += was_page
            if not self._is_changed(before, look, fetched.result):
                return None
        elif is_final or not self._is_odd(watch, look, fetched.result):
            return None
        return Doubt(task, fetched, url, look, before, now, was_page, is_final)

    def _is_changed(self, before: Look, look: Look, result: Result) -> bool:
        """Whether an answer differs from the stored one by more than an edit or a move does."""
        if look.kind is not Kind.PAGE or before.kind is not Kind.PAGE:
            return look.kind is not Kind.MOVE and not look.is_like(before)
        if before.is_rendered and result.has_scripts and not look.is_notice:
            return False  # what the server sends cannot be compared with what the browser made
        if look.name != before.name or 2 * look.size < before.size:
            return True
        return (not look.name or look.name in self._earlier.common_titles) and not look.is_copy_of(before)

    def _is_odd(self, watch: Watch, look: Look, result: Result) -> bool:
        """Whether an outage might give this answer, for a URL that has no earlier one."""
        if look.is_notice:
            return not self._believes_changes
        if look.kind is Kind.REDIRECT and self._crawl.settings.concurrency == 1:  # holding it would upset the order
            return bool(watch.doubts) or any(look.is_like(one.look) for one in watch.recent)
        if look.kind is Kind.BLANK and look.size:  # an API's answers are short too, but they differ
            others = [one.look for one in watch.recent] + [one.look for one in watch.doubts[-1:]]
            return any(map(look.is_copy_of, others))
        if look.kind is not Kind.PAGE:
            return look.kind in _NO_CONTENT and result.status is not None and result.reason is None
        if watch.cleared and not look.is_dead_end and look.is_like(watch.cleared):
            return False  # such as the pages of a calendar, each of which leads to the next
        if watch.doubts and look.is_like(watch.doubts[-1].look):
            return True
        for witness in watch.witnesses:
            if witness.look and look.is_like(witness.look):
                return True
        if watch.has_dead_ends or not look.is_dead_end:
            return False
        watch.has_dead_ends = True
        return watch.pages >= FEW  # the first page without a link may end a run that went from one page to the next

    def _saw_page(self, watch: Watch, witness: Witness, is_start: bool) -> None:
        watch.pages += 1
        if is_start and watch.front is None:
            watch.front = witness
        else:
            watch.witnesses.append(witness)

    def _hold(self, host: Host, watch: Watch, doubt: Doubt, now: float) -> None:
        self._holding[host.name] = host, watch
        self.count += 1
        watch.doubts.append(doubt)
        if len(watch.doubts) >= watch.doubts_before_probe:
            self._question(host, watch, now)

    def _vouch(self, host: Host, watch: Watch, sent_at: float, now: float) -> None:
        """A page has worked, so the host was up for a few doubts that came before its request. More were a blip."""
        if count := sum(doubt.received_at <= sent_at for doubt in watch.doubts):
            watch.doubts_before_probe = FEW
            if len(watch.doubts) >= FEW or any(doubt.look.is_notice for doubt in watch.doubts):
                self._question(host, watch, now)
            else:
                self._accept(host, watch, self._let_go(host, watch.doubts, count))

    def _settle(self, host: Host, watch: Watch, now: float) -> None:
        """No page will come to vouch for these doubts. A few are not worth a probe on a tiny or rate-limited site."""
        if not watch.doubts or host.health.state is not State.UP:
            return

        def is_telling(doubt: Doubt) -> bool:
            if doubt.look.is_notice:
                return True
            if doubt.is_final:  # it has had its probe, but perhaps only of a start
                return doubt.was_page and not watch.witnesses
            if doubt.before:
                return not doubt.look.is_like(doubt.before)
            is_cheap = watch.pages >= FEW and not host.throttle.interval
            return is_cheap and not (watch.cleared and doubt.look.is_like(watch.cleared))

        if len(watch.doubts) >= FEW or any(map(is_telling, watch.doubts)):
            self._question(host, watch, now)
        else:
            self._accept(host, watch, self._let_go(host, watch.doubts))

    def _question(self, host: Host, watch: Watch, now: float) -> None:
        if host.health.state is not State.UP:
            return
        witnesses = self.witnesses(host)
        if witnesses or any(doubt.look.is_notice for doubt in watch.doubts):
            watch.is_in_question = True
            host.health.suspect(witnesses[0].url if witnesses else watch.doubts[0].url)
            self._frontier.schedule(host, now)
        else:  # it has never answered otherwise, as the shell of a single-page application does not
            watch.cleared = watch.doubts[-1].look
            self._accept(host, watch, self._let_go(host, watch.doubts))

    def _accept(self, host: Host, watch: Watch, doubts: Iterable[Doubt]) -> None:
        """The host was up when it gave these answers."""
        for doubt in doubts:
            first = doubt.task.first
            if doubt.before:
                watch.disputed.append(doubt)
                self._holding[host.name] = host, watch
                self.count += 1
            else:
                watch.recent.append(Believed(first.key, doubt.look, first.depth, first.previous is None))
                self._finish(doubt.task, doubt.fetched)

    def _judge(self, host: Host, watch: Watch, now: float, must_make_room: bool) -> str | None:
        disputed, earlier = watch.disputed, self._earlier
        lost = lost_among([(doubt.before or doubt.look, doubt.look) for doubt in disputed])
        changed = [doubt for at, doubt in enumerate(disputed) if at not in lost]
        disputed[:] = [*changed, *(disputed[at] for at in sorted(lost))]
        for doubt in self._let_go(host, disputed, len(changed)):
            # An outage that met a single request leaves one redirect, or one page with another title and other links.
            before = doubt.before or doubt.look
            is_other = doubt.look.name != before.name and doubt.look.links != before.links
            self._believe(watch, doubt, now, at_once=len(changed) > FEW or not is_other)
        if changed and not must_make_room:
            return None  # their links may lead to more pages, which count too
        count, lately = sum(doubt.was_page for doubt in disputed), watch.revisited - watch.revisited_when_judged
        total, revisited = watch.lost + count, watch.revisited + earlier.confirmed
        known = max(earlier.pages.get(host.name, 0), revisited)
        if count and not must_make_room and earlier.must_find_all and known > revisited:
            total, revisited = known - max(revisited - total, watch.pages), known  # the rest lies behind the lost ones
        is_sudden = 2 * count > MAX_HELD and is_much(count, lately, is_sample=True)  # late in a very large run
        if is_sudden or (count and (is_much(total, known) or is_much(total, revisited, earlier.is_sample))):
            answer = disputed[len(disputed) // 2].look.describe()
            return f"has lost {total:,} of {max(total, revisited):,} stored pages ({answer})"
        watch.revisited_when_judged = watch.revisited
        for doubt in self._let_go(host, disputed):
            self._believe(watch, doubt, now, at_once=doubt.is_final)
        return None

    def _believe(self, watch: Watch, doubt: Doubt, now: float, at_once: bool) -> None:
        url = doubt.task.first.key
        if self._first_answers.pop(url, None) or at_once:
            watch.lost += doubt.was_page and doubt.look.kind is Kind.FAILURE
            self._finish(doubt.task, doubt.fetched)
        else:
            self._first_answers[url] = doubt.look
            self._ask_again(doubt, now)

    def _let_go(self, host: Host, held: list[Doubt], count: int | None = None) -> list[Doubt]:
        """Remove and return all, or the first few, of a host's doubts, or of its disputed answers."""
        taken, held[:count] = held[:count], []
        self.count -= len(taken)
        if host.watch and not (host.watch.doubts or host.watch.disputed):
            self._holding.pop(host.name, None)
        return taken

    def _ask_again(self, doubt: Doubt, now: float) -> None:
        discard_bodies(doubt.task, doubt.fetched)
        first = doubt.task.first
        first.resends, first.attempt = first.resends + 1, 0
        self._frontier.push(first, now)

    async def _take_back(self, host: str, wrong: list[Believed], hold: Hold) -> None:
        with hold:
            while any(one.url in self._frontier.held for one in wrong):
                await asyncio.sleep(_COMMIT_POLL_SECONDS)
            await self._crawl.call_store(self._reopen, wrong)
            self._frontier.add_backlog(host, len(wrong), reorder=True)

    def _reopen(self, wrong: list[Believed]) -> None:
        """As after a refresh, the report then leaves out the links that only these answers held."""
        store, message = self._crawl.store, "not checked: the host was away"
        nothing = FetchResult(Result(reason=Reason.CONNECTION, message=message, uncertain=True, fetched_at=time.time()))
        scraped = pack_scraped(Scraped()) if self._crawl.profile.keeps_records else None
        store.reopen({one.url: 0.0 for one in wrong}, keep=True)
        store.commit(Batch(outcomes=[Outcome(o.url, 0, o.depth, nothing, None, scraped) for o in wrong if o.is_first]))


def discard_bodies(task: Task, fetched: FetchResult | None) -> None:
    """Remove from the spool what a task has fetched on its way."""
    for one in (*(step for _, step in task.trail), fetched):
        if one and one.body:
            one.body.discard()
