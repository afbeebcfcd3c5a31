"""Runs the reviews. Each reads nothing but the store, so a resumed run or another leader makes the same one."""

import msgspec

from antcrawl.crawling.engine.extension import Extension
from antcrawl.crawling.real_pages import DOUBTS_KEY, REVIEW_KEY, Review
from antcrawl.features.real_pages.sampling import Sampler
from antcrawl.features.real_pages.wikis import WikiTools, find_wikis, undecided_pages
from antcrawl.model.rows import Batch
from antcrawl.store.protocol import Store
from antcrawl.support.batches import batches


class Reviewing(Extension):
    def __init__(self, store: Store, starts_over: bool) -> None:
        if starts_over:
            store.commit(Batch(values={REVIEW_KEY: None, DOUBTS_KEY: None}))

    async def on_idle(self) -> bool:
        if not self.crawl.is_leader or self.crawl.queue.is_at_limit:  # A review of half a site would sample others.
            return True
        return not await self.crawl.call_store(self._review)

    def _review(self) -> bool:
        """Return whether it has made work."""
        store = self.crawl.store
        review = Review.of(store)
        review.is_done = False
        if store.get_value(DOUBTS_KEY):
            if not review.knows_wikis:
                is_first = review.wikis is None
                review.wikis, has_hidden_pages = find_wikis(store)
                review.knows_wikis = not (is_first and has_hidden_pages)  # Those are read first, and then count.
                store.set_value(REVIEW_KEY, msgspec.to_builtins(review))
            for outcomes in batches(undecided_pages(store)):
                store.commit(Batch(outcomes=outcomes))
            if review.knows_wikis:
                store.set_value(DOUBTS_KEY, None)
            return True
        tools = WikiTools(store, review.wikis or [])
        if Sampler(store, review, tools).release():
            return True
        tools.settle()
        review.is_done = True
        store.set_value(REVIEW_KEY, msgspec.to_builtins(review))
        return False
