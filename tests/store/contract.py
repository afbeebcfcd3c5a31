"""What every store must do. A store's own test module subclasses `StoreContract` and gives it one fixture:

`open_store(writing=True)` opens the same, initially empty, database each time it is called.
"""

import random
import time
from contextlib import closing

import pytest

from antcrawl.model import need
from antcrawl.model.body import PART_BYTES, Body, BodyWriter, body_from, decompress
from antcrawl.model.plan import Plan
from antcrawl.model.result import Cause, PastVisit, Reason, Refusal, Result
from antcrawl.model.rows import UNREACHED, Batch, Counts, Discovery, Outcome
from antcrawl.model.stored_request import Scraped, StoredRequest, decode_request, pack_scraped, unpack_scraped
from antcrawl.model.task import FetchResult, Lane
from antcrawl.model.templates import TemplateCompressor
from antcrawl.store.added_starts import (
    AddedStarts,
    added_urls,
    mark_all_waiting,
    mark_taken,
    save_waiting,
    waiting_starts,
)
from antcrawl.store.protocol import load_plan, plan_value

HOST = "a.test"
PAGE = need.FETCH | need.ENTER | need.LINKS | need.LINKED
EXCLUDED = Refusal(Reason.EXCLUDED, "matches a rule")
A, B, C, D = (f"http://{HOST}/{name}" for name in "abcd")


def found(url, needs=PAGE, **details):
    return Discovery(url, url.split("/")[2], needs, **details)


def fetched(url, done=need.EVERYTHING, depth=0, result=None, **parts):
    return Outcome(url, done, depth, FetchResult(result or Result(200, fetched_at=100.0), **parts))


def queue(store, count=100, skip=()):
    return [task.key for task in store.peek({HOST: count}, skip).get(HOST, [])]


def row(store, url, *parts):
    return store.records([url], parts)[url]


class StoreContract:
    @pytest.fixture
    def store(self, open_store):
        store = open_store()
        yield store
        store.close()

    def test_a_request_is_kept_whole_beside_the_plain_get_of_its_url(self, store):
        post = StoredRequest(A, "POST", {"Accept": "$x"}, b"\xff=1", "$label", b'{"$a":1}')
        store.commit(Batch([found(A), found(post.key, request=post)]))
        assert [(task.address, task.request) for task in store.peek({HOST: 9}, ())[HOST]] == [(A, None), (A, post)]
        assert decode_request(row(store, post.key, "request").request) == post
        assert row(store, post.key).request is None

    def test_a_refused_row_is_listed_as_it_was_found_until_it_is_wanted(self, store):
        waiting, other = Refusal(Reason.SAMPLED, "waits"), Refusal(Reason.TRAP, "grows")
        refused = [Discovery(url, HOST, need.LINKED, 2, 1, 7, refusal=waiting) for url in (A, B)]
        store.commit(Batch([*refused, found(C, need.LINKED, refusal=other)]))
        store.commit(Batch([found(B)]))
        assert list(store.refused(Reason.SAMPLED)) == [Discovery(A, HOST, need.LINKED, 2, 1, 7)]

    def test_the_first_discovery_that_needs_a_fetch_gives_the_request(self, store):
        def labelled(url, label):
            return found(url, request=StoredRequest(url, label=label))

        def labels():
            return {task.key: task.request and task.request.label for task in store.peek({HOST: 9}, ())[HOST]}

        store.commit(Batch([labelled(A, "1"), labelled(A, "2"), found(B), labelled(B, "2"), found(C, need.LINKED)]))
        store.commit(Batch([labelled(url, "3") for url in (A, B, C)]))
        assert labels() == {A: "1", B: None, C: "3"}
        store.restart(keep_visits=True)
        store.commit(Batch([found(A), labelled(B, "4")]))
        assert labels() == {A: None, B: "4"}

    @pytest.mark.parametrize("size", [10, 600_000])
    def test_a_pages_records_are_replaced_whole_or_left(self, store, size):
        first = Scraped([random.Random(1).randbytes(size), b"{}"], [StoredRequest(B, label="b")])
        outcome = fetched(A)
        outcome.scraped = pack_scraped(first)
        store.commit(Batch([found(A)]))
        for again in (outcome, outcome, fetched(A), Outcome(A, need.EVERYTHING, 0)):
            store.commit(Batch(outcomes=[again]))
            assert unpack_scraped(row(store, A, "scraped").scraped) == first
        store.commit(Batch(outcomes=[Outcome(A, need.EVERYTHING, 0, scraped=pack_scraped(Scraped([b"2"])))]))
        assert [unpack_scraped(one.scraped) for one in store.scan(["scraped"])] == [Scraped([b"2"])]
        assert (row(store, A).result.status, queue(store)) == (200, [])

    @pytest.mark.parametrize(
        ("message", "cause"),
        [
            ("robots.txt says Disallow: /private", Cause.ROBOTS_RULE),
            ("robots.txt says Disallow: /which forbids the whole host", Cause.ROBOTS_RULE),
            ("robots.txt answered 503 Service Unavailable, which forbids the whole host", Cause.ROBOTS_OUTAGE),
            ("robots.txt could not be read (timed out), which forbids the whole host", Cause.ROBOTS_OUTAGE),
            ("robots.txt asks for a Crawl-delay of 900 s, too long to wait", Cause.ROBOTS_DELAY),
        ],
    )
    def test_a_refusal_keeps_its_cause(self, store, message, cause):
        refusal = Refusal(Reason.ROBOTS, message, cause)
        store.commit(Batch([found(A)], [Outcome(A, need.EVERYTHING, 0, refusal=refusal)]))
        assert row(store, A).refusal == refusal

    @pytest.mark.parametrize(
        ("message", "written", "read"),
        [
            ("the network is unreachable", None, Cause.NO_ROUTE),  # as earlier releases wrote it
            ("in other words", Cause.NO_ROUTE, Cause.NO_ROUTE),
            ("the proxy failed: the network is unreachable", None, None),
        ],
    )
    def test_a_result_has_its_cause(self, store, message, written, read):
        result = Result(reason=Reason.CONNECTION, message=message, cause=written, fetched_at=100.0)
        store.commit(Batch([found(A)], [fetched(A, result=result)]))
        assert row(store, A).result.cause is read
        store.reopen({A: 0.0}, keep=False)
        assert store.peek({HOST: 1}, ())[HOST][0].previous.cause is read

    def test_its_clock_counts_seconds_since_the_epoch(self, store):
        assert time.time() - 0.01 <= store.now() <= time.time() + 0.01

    def test_a_new_store_is_empty(self, store):
        assert store.counts() == Counts()
        assert (store.roots(), store.backlog(10), store.lookup([A]), store.records([A])) == ([], {}, {}, {})
        assert (list(store.scan()), list(store.body("0")), store.similar([1]), queue(store)) == ([], [], [], [])
        assert load_plan(store) is None

    def test_empty_arguments_are_fine(self, store):
        store.commit(Batch())
        store.reopen({}, keep=False)
        store.rescore([])
        assert (store.lookup([]), store.records([]), store.similar([]), store.peek({}, ())) == ({}, {}, [], {})

    @pytest.mark.parametrize("value", [0, False, "é", 1.5, [1, "a"], {"a.b": {"$c": [None]}}, {}])
    def test_a_value_comes_back_as_it_went_in(self, store, value):
        store.set_value("key", "old")
        store.set_value("key", value)
        assert store.get_value("key") == value
        assert store.get_value("other") is None

    def test_a_value_is_swapped_only_if_it_is_as_expected(self, store):
        assert not store.swap_value("key", {"n": 0}, {"n": 1})
        assert store.swap_value("key", None, {"n": 1, "a": None})
        assert not store.swap_value("key", None, {"n": 2})
        assert not store.swap_value("key", {"n": 2}, {"n": 3})
        assert store.swap_value("key", store.get_value("key"), {"n": 4})
        assert store.get_value("key") == {"n": 4}

    def test_values_are_listed_by_a_literal_prefix(self, store):
        store.commit(Batch(values={"w.%:1": 1, "w.%:2": {"n": 2}, "wxy:3": 3, "W.%:4": 4, "aw.%:5": 5}))
        assert store.get_values("w.%:") == {"w.%:1": 1, "w.%:2": {"n": 2}}

    def test_none_deletes_a_value(self, store):
        store.commit(Batch(values={"a/1": 1, "a/2": False}))
        store.commit(Batch(values={"a/1": None, "a/3": None, "a/é": 4}))
        assert store.get_values("a/") == {"a/2": False, "a/é": 4}

    def test_added_starts_pass_from_a_reader_to_a_writer_and_back(self, store, open_store):
        starts = AddedStarts([f"{A}/{number}" for number in range(1_001)], "$label", b'{"$a":1}', 3)
        with closing(open_store(writing=False)) as reader:
            keys = save_waiting(reader, starts)
        waiting = waiting_starts(store)
        assert list(waiting) == keys
        assert [request for one in waiting.values() for request in one.requests()] == starts.requests()
        mark_taken(store, waiting)
        assert (waiting_starts(store), added_urls(store)) == ({}, starts.urls)
        mark_all_waiting(store)
        assert waiting_starts(store) == waiting

    def test_requests_and_records_outlive_closing_and_come_in_the_order_of_discovery(self, open_store):
        posts = [StoredRequest(A, "POST", body=bytes([number]) * 300_000) for number in range(3)]
        outcomes = [fetched(post.key) for post in posts[:2]]
        outcomes[0].scraped = pack_scraped(Scraped([b'{"a":1}'], posts[2:]))
        outcomes[1].scraped = pack_scraped(Scraped(traceback="$KeyError"))
        with closing(open_store()) as store:
            store.commit(Batch([found(post.key, request=post) for post in posts], outcomes[::-1]))
        with closing(open_store()) as store:
            rows = list(store.scan(["request", "scraped"]))
            assert [decode_request(one.request) for one in rows] == posts
            assert [one.scraped for one in rows] == [outcomes[0].scraped, outcomes[1].scraped, None]
            store.reopen({posts[0].key: 1.0}, keep=False)
            assert [task.request for task in store.peek({HOST: 9}, ())[HOST]] == [posts[0], posts[2]]
            store.restart(keep_visits=True)
            assert row(store, posts[0].key, "scraped").scraped == outcomes[0].scraped

    def test_a_reader_sees_commits_and_may_set_a_value(self, store, open_store):
        reader = open_store(writing=False)
        store.commit(Batch([found(A)]))
        assert reader.counts().pending == 1
        reader.set_value("pause", "now")
        reader.close()
        assert store.get_value("pause") == "now"

    def test_everything_outlives_closing(self, open_store):
        plan, body, first = Plan("crawl", [A], settings={"exclude": ["x"]}), body_from(b"kept"), open_store()
        first.commit(Batch([found(A), found(B)], [fetched(A, body=body)], [A], values=plan_value(plan)))
        first.close()
        again = open_store()
        assert (load_plan(again), again.roots(), queue(again)) == (plan, [A], [B])
        assert b"".join(decompress(again.body(body.digest))) == b"kept"
        again.close()

    def test_roots_keep_their_order_and_never_repeat(self, store):
        store.commit(Batch(roots=[B, A]))
        store.commit(Batch(roots=[A, C]))
        assert (store.roots(), store.roots(2), store.roots(3)) == ([B, A, C], [C], [])

    def test_a_discovery_becomes_a_task(self, store):
        store.commit(Batch([found(A, depth=2, hops=1, lineage=7, priority=3, score=0.5)]))
        [task] = store.peek({HOST: 5}, ())[HOST]
        assert (task.key, task.host, task.needs, task.done, task.previous) == (A, HOST, PAGE, 0, None)
        assert (task.depth, task.hops, task.lineage, task.priority, task.score) == (2, 1, 7, 3, 0.5)

    @pytest.mark.parametrize("together", [True, False])
    def test_finding_a_url_again_merges(self, store, together):
        first = found(A, depth=1, hops=3, lineage=1, priority=1, score=1.0)
        second = found(A, need.FETCH | need.ANCHORS, depth=4, hops=2, lineage=2, priority=5, score=9.0)
        for batch in [[first, second]] if together else [[first], [second]]:
            store.commit(Batch(batch))
        [task] = store.peek({HOST: 5}, ())[HOST]
        assert (task.needs, task.depth, task.hops) == (PAGE | need.ANCHORS, 1, 2)
        assert (task.priority, task.lineage, task.score) == (5, 1, 1.0)
        assert store.lookup([A, B]) == {A: (PAGE | need.ANCHORS, 1)}

    def test_wanting_a_fetch_lifts_a_refusal_and_is_never_undone(self, store):
        refused = found(A, need.LINKED, refusal=EXCLUDED)
        store.commit(Batch([refused]))
        assert (row(store, A).refusal, queue(store), store.counts()) == (EXCLUDED, [], Counts(refused=1))
        store.commit(Batch([found(A)]))
        store.commit(Batch([refused]))
        assert (row(store, A).refusal, queue(store), store.counts()) == (None, [A], Counts(pending=1))

    def test_urls_are_kept_exactly(self, store):
        urls = [A, A + "/", A + "?", A.replace("/a", "/A").replace("//A", "//a"), A + "'\"$.%", A + "x" * 30_000]
        store.commit(Batch([found(url) for url in urls]))
        assert queue(store) == urls
        assert set(store.lookup(urls)) == set(store.records(urls)) == set(urls)

    def test_the_queue_goes_by_priority_then_score_then_discovery(self, store):
        store.commit(Batch([found(D), found(B, score=2.0)]))
        store.commit(Batch([found(C, priority=1, score=-1.0), found(A)]))
        assert queue(store) == [C, B, D, A]
        assert queue(store, 2, skip={C}) == [B, D]
        tasks = store.peek({HOST: 9}, ())[HOST]
        assert tasks == sorted(tasks, key=lambda task: task.rank)
        assert len({task.rank for task in tasks}) == 4

    def test_the_backlog_counts_pending_rows_by_host(self, store):
        other = "http://b.test/"
        store.commit(Batch([found(A), found(B), found(C), found(other)], [fetched(C)]))
        assert store.backlog(10) == {HOST: 2, "b.test": 1}
        assert len(store.backlog(1)) == 1
        assert {host: len(tasks) for host, tasks in store.peek({HOST: 1, "b.test": 5}, ()).items()} == {
            HOST: 1,
            "b.test": 1,
        }

    def test_a_visit_is_kept_whole_and_parts_come_only_when_asked_for(self, store):
        result = Result(200, title="é", headers=[("A", "1"), ("A", "2")], fetched_at=5.0, content_digest=(1 << 63) - 1)
        result.history = [PastVisit(1.0, None, True)]
        store.commit(Batch([found(A)], [fetched(A, result=result, links=b"l", places=b"p", anchors=b"a")]))
        bare, whole = row(store, A), row(store, A, "links", "places", "anchors")
        assert (bare.current, bare.pending, bare.links, bare.places, bare.anchors) == (result, False, None, None, None)
        assert (whole.links, whole.places, whole.anchors) == (b"l", b"p", b"a")
        assert [(record.links, record.places) for record in store.scan(["places"])] == [(None, b"p")]

    def test_a_refused_task_is_done_without_a_result(self, store):
        store.commit(Batch([found(A)], [Outcome(A, need.EVERYTHING, 0, refusal=EXCLUDED)]))
        assert (row(store, A).refusal, row(store, A).current, store.counts()) == (EXCLUDED, None, Counts(refused=1))

    def test_wanting_more_of_a_fetched_row_makes_it_pending_with_its_result(self, store):
        store.commit(Batch([found(A)], [fetched(A, done=PAGE)]))
        assert queue(store) == []
        store.commit(Batch([found(A, need.FETCH | need.ANCHORS)]))
        [task] = store.peek({HOST: 5}, ())[HOST]
        assert (task.done, task.previous.status) == (PAGE, 200)

    def test_what_is_wanted_during_a_visit_is_not_lost(self, store):
        store.commit(Batch([found(A)]))
        store.commit(Batch([found(A, need.FETCH | need.ANCHORS)]))
        store.commit(Batch(outcomes=[fetched(A, done=PAGE)]))
        assert queue(store) == [A]

    @pytest.mark.parametrize("matters", [True, False])
    @pytest.mark.parametrize("during_the_visit", [True, False])
    def test_a_smaller_depth_replays_a_row_only_if_depth_matters(self, store, matters, during_the_visit):
        store.commit(Batch([found(A, depth=3)]))
        later = [Batch(outcomes=[fetched(A, depth=3)]), Batch([found(A, depth=1)])]
        for batch in reversed(later) if during_the_visit else later:
            batch.depth_matters = matters
            store.commit(batch)
        assert (queue(store), row(store, A).depth) == ([A] * matters, 1)
        assert row(store, A).done & need.FETCH

    def test_replays_and_unchanged_visits_keep_the_parts_but_a_new_visit_replaces_them(self, store):
        store.commit(Batch([found(A)], [fetched(A, links=b"old", anchors=b"old")]))
        store.commit(Batch(outcomes=[Outcome(A, need.EVERYTHING, 0)]))
        assert (row(store, A, "links").links, row(store, A).result.fetched_at) == (b"old", 100.0)
        store.commit(Batch(outcomes=[fetched(A, result=Result(200, fetched_at=200.0), unchanged=True)]))
        assert (row(store, A, "links").links, row(store, A).result.fetched_at) == (b"old", 200.0)
        store.commit(Batch(outcomes=[fetched(A, links=b"new")]))
        assert (row(store, A, "links").links, row(store, A, "anchors").anchors) == (b"new", None)

    def test_committing_twice_changes_only_the_credits(self, store):
        body = body_from(b"once")
        batch = Batch([found(A), found(B, score=1.0)], [fetched(A, body=body)], [A], fingerprints=[(1, 2, A)])
        batch.credits = {B: 0.5, C: 1.0}
        store.commit(batch)
        store.commit(batch)
        assert [(record.url, record.score) for record in store.scan()] == [(A, 0.0), (B, 2.0)]
        assert (store.roots(), store.similar([1]), store.counts()) == ([A], [(1, 2, A)], Counts(1, 1, 1, 0))
        assert list(store.body(body.digest)) == [body.data]

    def test_equal_bodies_are_kept_once(self, store):
        body = body_from(b"same")
        store.commit(Batch([found(A), found(B)], [fetched(A, body=body), fetched(B, body=body)]))
        assert list(store.body(body.digest)) == [body.data]

    def test_a_large_body_goes_in_and_out_in_parts(self, store, tmp_path):
        data, writer = random.Random(1).randbytes(17 * PART_BYTES + 5), BodyWriter(str(tmp_path))
        writer.write(data)
        body = writer.finish()
        store.commit(Batch([found(A)], [fetched(A, body=body)]))
        body.discard()
        assert max(map(len, store.body(body.digest))) <= PART_BYTES
        assert b"".join(decompress(store.body(body.digest))) == data

    def test_templates_are_kept_like_bodies(self, store):
        compressor = TemplateCompressor()
        body = [compressor.body_from(b"<p>page %d" % number, HOST) for number in range(20)][-1]
        batch = Batch([found(A)], [fetched(A, body=body)], templates=[body.template])
        store.commit(batch)
        store.commit(batch)
        assert list(store.body(body.template.digest)) == [body.template.data]
        assert b"".join(decompress(store.body(body.digest), store.body)) == b"<p>page 19"

    def test_dropped_bodies_are_gone(self, store):
        old, new = body_from(b"old"), body_from(b"new")
        store.commit(Batch([found(A), found(B)], [fetched(A, body=old), fetched(B, body=new)]))
        store.commit(Batch(templates=[Body("t" + old.digest, old.data)]))
        assert sorted(store.body_digests()) == sorted([old.digest, new.digest])
        store.drop_bodies([old.digest, "unknown"])
        assert (list(store.body(old.digest)), list(store.body(new.digest))) == ([], [new.data])

    def test_fingerprints_are_found_by_key(self, store):
        prints = [(1, -(1 << 63), A), (1, (1 << 63) - 1, B), (2, 5, A)]
        store.commit(Batch([found(A), found(B)], fingerprints=prints))
        assert sorted(store.similar([1, 9])) == prints[:2]

    def test_many_rows_are_looked_up_and_scanned_in_order(self, store):
        urls = [f"{A}/{number * 7919 % 2500}" for number in range(2500)]
        store.commit(Batch([found(url) for url in urls]))
        assert [record.url for record in store.scan()] == urls
        assert set(store.lookup(urls)) == set(store.records(urls)) == set(urls)

    def test_a_scan_bears_commits_while_it_runs(self, store):
        urls = [f"{A}/{number}" for number in range(1200)]
        store.commit(Batch([found(url) for url in urls]))
        scan = store.scan()
        first = next(scan)
        store.commit(Batch(outcomes=[fetched(url) for url in urls]))
        assert [first.url, *(record.url for record in scan)] == urls

    def test_a_scan_can_keep_to_recent_fetches(self, store):
        visits = [fetched(url, result=Result(200, fetched_at=at)) for url, at in ((A, 10.0), (B, 20.0), (C, 30.0))]
        store.commit(Batch([found(url) for url in (A, B, C, D)], visits))
        assert [record.url for record in store.scan(fetched_since=20.0)] == [B, C]

    def test_counts(self, store):
        rows = [found(A), found(B, need.FETCH), found(C), found(D, need.LINKED, refusal=EXCLUDED)]
        store.commit(Batch(rows, [fetched(A), fetched(B)]))
        assert store.counts() == Counts(fetched=2, fetched_in_scope=1, pending=1, refused=1)

    @pytest.mark.parametrize("keep_visits", [True, False])
    def test_a_restart_forgets_wants_and_roots_but_not_results(self, store, keep_visits):
        store.commit(Batch([found(A), found(B), found(C, need.LINKED, refusal=EXCLUDED)], [fetched(A)], [A]))
        store.restart(keep_visits)
        assert (store.roots(), queue(store), store.lookup([A])) == ([], [], {A: (0, UNREACHED)})
        assert (row(store, A).result.status, row(store, C).refusal) == (200, None)
        assert store.counts() == Counts()
        store.commit(Batch([found(A, depth=2)]))
        [task] = store.peek({HOST: 5}, ())[HOST]
        assert (task.depth, task.done, task.previous.status) == (2, need.FETCH * keep_visits, 200)

    def test_reopening_queues_wanted_rows_by_score(self, store):
        rows = [found(A), found(B), found(C), found(D, need.LINKED, refusal=EXCLUDED)]
        store.commit(Batch(rows, [fetched(A), fetched(B), fetched(C)]))
        store.reopen({A: 1.0, B: 2.0, D: 3.0, "http://a.test/unknown": 4.0}, keep=False)
        tasks = store.peek({HOST: 9}, ())[HOST]
        assert [(task.key, task.done, task.previous.status) for task in tasks] == [(B, 0, 200), (A, 0, 200)]

    @pytest.mark.parametrize("keep", [True, False])
    def test_a_reopened_row_keeps_its_result_and_goes_first_only_if_asked(self, store, keep):
        store.commit(Batch([found(A), found(B, priority=1 << 32)], [fetched(A)]))
        store.reopen({A: 0.0}, keep=keep)
        store.rescore([(A, -3, 1.0)])  # as when a crawl goes on in another order after a refresh was stopped
        assert (bool(row(store, A).current), queue(store)) == (keep, [A, B] if keep else [B, A])
        [task] = store.peek({HOST: 9}, {B})[HOST]
        assert (task.lane, task.priority) == ((Lane.REFRESH, 0) if keep else (Lane.CRAWL, -3))

    def test_a_row_that_a_refresh_finds_is_in_its_lane(self, store):
        store.commit(Batch([found(A, priority=5), found(B, need.LINKED, refusal=EXCLUDED)]))
        store.commit(Batch([found(B, lane=Lane.REFRESH), found(C, lane=Lane.REFRESH), found(C)]))
        assert [row(store, url).lane for url in (A, B, C)] == [Lane.CRAWL, Lane.REFRESH, Lane.REFRESH]
        assert queue(store) == [B, C, A]

    @pytest.mark.parametrize("cause", [Cause.ROBOTS_RULE, Cause.ROBOTS_DELAY, None])
    def test_a_refusal_keeps_its_cause_whatever_its_words(self, store, cause):
        earlier = Refusal(Reason.ROBOTS, "in other words", Cause.ROBOTS_OUTAGE)
        refusal = Refusal(Reason.ROBOTS, "this forbids the whole host", cause)
        store.commit(Batch([found(A), found(B, need.LINKED, refusal=earlier)], [Outcome(A, 0, 0, refusal=earlier)]))
        assert [row(store, url).refusal for url in (A, B)] == [earlier, earlier]
        store.commit(Batch([found(B, need.LINKED, refusal=refusal)], [Outcome(A, 0, 0, refusal=refusal)]))
        assert [row(store, url).refusal for url in (A, B)] == [refusal, refusal]

    def test_a_need_is_withdrawn_only_from_rows_that_are_done(self, store):
        store.commit(Batch([found(A), found(B), found(C)], [fetched(A), fetched(C)]))
        store.withdraw([A, B, "http://a.test/unknown"], need.LINKED)
        assert [row(store, url).needs for url in (A, B, C)] == [PAGE & ~need.LINKED, PAGE, PAGE]
        assert queue(store) == [B]
        store.commit(Batch([found(A)]))
        assert (row(store, A).needs, sorted(queue(store))) == (PAGE, [A, B])

    def test_a_row_that_is_out_of_reach_keeps_only_its_result(self, store):
        store.commit(Batch([found(A), found(B), found(C)], [fetched(A), fetched(C)]))
        store.withdraw([A, B], need.EVERYTHING)
        assert [row(store, url).needs for url in (A, B, C)] == [0, 0, PAGE]
        assert row(store, A).result and not row(store, A).current and not queue(store)
        store.commit(Batch([found(A)]))
        assert queue(store) == [A]

    def test_rescoring_reorders_the_queue(self, store):
        store.commit(Batch([found(A, priority=9), found(B), found(C)]))
        store.rescore(iter([(A, 0, -1.0), (C, 0, 1.0)]))
        assert queue(store) == [C, B, A]
