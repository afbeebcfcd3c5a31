"""What a store knew of its site before this run, and keeping that when a new check reaches far less of the site."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator

from antcrawl.config.profile import Profile
from antcrawl.crawling.engine.extension import Extension
from antcrawl.crawling.outages import FEW, Earlier, Kind, Witness, is_much, look_of
from antcrawl.crawling.real_pages import is_plain
from antcrawl.model import need
from antcrawl.model.plan import Plan, Purpose
from antcrawl.model.rows import Batch, Discovery, Outcome, Record
from antcrawl.model.stored_request import has_plain_key
from antcrawl.model.urls import LOCAL_HOST
from antcrawl.store.given_up import GivenUp, Trouble, given_up_in, record_given_up
from antcrawl.store.protocol import Store
from antcrawl.support.batches import batches

_ROWS_READ = 20_000  # the first, which are those nearest to the starts
_ROWS_READ_FOR_WITNESSES = 2_000  # A spider's rounds count what is lost, and a recheck reads few pages.
_PAGES_WITH_A_COMMON_TITLE = 3


def read_earlier(store: Store, plan: Plan, profile: Profile) -> Earlier:
    """Choose each host's witnesses from all over its pages, so that no deleted section holds them all.

    Call it before a restart, which clears what the rows say of the starts.
    """
    earlier, pages, titles = Earlier(), defaultdict[str, list[Witness]](list), Counter[str]()
    needs_no_counts = profile.keeps_records or plan.purpose is Purpose.RECHECK
    for row in itertools.islice(store.scan(), _ROWS_READ_FOR_WITNESSES if needs_no_counts else _ROWS_READ):
        result = row.result
        if result is None or not has_plain_key(row.url) or (host := plan.host_key(row.url)) == LOCAL_HOST:
            continue
        if row.needs & need.START:
            earlier.starts[row.url] = result
        is_known = row.is_wanted or (not row.needs and 0 < plan.known_since <= result.run)
        if is_known and _is_read_page(row) and (look := look_of(row.url, result)).kind is Kind.PAGE:
            titles[look.name] += 1
            witness = Witness(row.url, look, is_earlier=True)
            if not (row.needs & need.START and earlier.fronts.setdefault(host, witness) is witness):
                pages[host].append(witness)
    earlier.common_titles = {title for title, count in titles.items() if count >= _PAGES_WITH_A_COMMON_TITLE}
    for host, candidates in pages.items():
        chosen = [earlier.fronts[host]] if host in earlier.fronts else []
        skipped, step = len(chosen), max(1, len(candidates) // (FEW + 1))
        for one in itertools.chain(candidates[step // 2 :: step], candidates):
            if not any(one.look and other.look and one.look.is_like(other.look) for other in chosen):
                chosen.append(one)
                if len(chosen) - skipped > FEW:
                    break
        earlier.witnesses[host] = chosen[skipped:]
        earlier.pages[host] = skipped + len(candidates)
    # A worker sees only its share.
    earlier.must_find_all = 0 < plan.known_since < plan.run and not (profile.refreshes or store.shared)
    return earlier


def _is_read_page(row: Record) -> bool:
    result = row.result
    return result is not None and result.succeeded and result.is_page and not result.missing & need.LINKS


def _may_be_aside(row: Record) -> bool:
    """Whether a check may rightly not find a page again. A result of release 0.1 does not say, so its URL decides."""
    result = row.result
    return result is not None and bool(result.aside or (result.noindex is None and not is_plain(row.url)))


class UnreachedPages(Extension):
    """A new check finds its pages again from the starts, so one page without its links can hide all the others.

    If much of a host has gone out of reach, or it was given up, its pages are entered again with their stored results.
    """

    _has_looked = False

    async def on_idle(self) -> bool:
        crawl = self.crawl
        if self._has_looked or not crawl.is_leader:
            return True
        given_up = await crawl.call_store(given_up_in, crawl.store, crawl.plan.run)
        hosts = {host for host, record in given_up.items() if record.has_kept_result}
        if not crawl.queue.is_cut_short:
            hosts |= await crawl.call_store(self._give_up_where_much_is_lost)
        elif not hosts:
            return True
        self._has_looked = True
        return not await crawl.call_store(self._keep, hosts) if hosts else True

    def _give_up_where_much_is_lost(self) -> set[str]:
        store, plan = self.crawl.store, self.crawl.plan
        known, lost = Counter[str](), Counter[str]()
        for host, row in self._pages():
            if not row.needs:
                lost[host] += 1
            elif row.result and not row.result.history:  # a new page may be an old one at a new address
                lost[host] -= 1
                continue
            known[host] += 1
        hosts = {host for host, count in lost.items() if is_much(count, known[host]) and self.crawl.scope.owns(host)}
        for host in hosts:
            why = f"no longer links to {lost[host]:,} of its {known[host]:,} stored pages"
            record_given_up(store, host, GivenUp(plan.run, why, Trouble.MASS_CHANGE, has_kept_result=True))
        return hosts

    def _keep(self, hosts: set[str]) -> bool:
        """Enter these hosts' unreached pages again, and return whether there were any."""
        store, found = self.crawl.store, []
        unreached = ((host, row) for host, row in self._pages() if host in hosts and not row.needs)
        for some in batches(unreached):
            found = [Discovery(row.url, host, need.FETCH | need.ENTER | need.LINKS, 1) for host, row in some]
            store.commit(Batch(found, [Outcome(one.url, need.FETCH, one.depth) for one in found]))
        return bool(found)

    def _pages(self) -> Iterator[tuple[str, Record]]:
        """The pages of this check and of the last that was believed, each with its host."""
        plan = self.crawl.plan
        for row in self.crawl.store.scan():
            is_known = row.result and row.result.run >= plan.known_since and _is_read_page(row)
            if is_known and not _may_be_aside(row) and (host := plan.host_key(row.url)) != LOCAL_HOST:
                yield host, row
