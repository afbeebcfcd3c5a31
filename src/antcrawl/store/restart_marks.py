"""The values that say how far a restart has come, so that one which is stopped can be told from a finished crawl.

A restart clears every row's needs, and then finds the rows again from the starts. Until it has, most are out of view.
"""

import shlex

from antcrawl.model.plan import Plan
from antcrawl.store.protocol import Store
from antcrawl.support.errors import StoreError

# True until the starts are in, and the next run must then start over. "seeding" if a run only adds starts.
SEEDING_KEY = "restarting"
# True from a restart that reuses stored results until a run has come to its end.
REPLAYING_KEY = "replaying"


def lacks_starts(store: Store) -> bool:
    """Whether the rows may have been cleared, and the starts are not in yet."""
    return store.get_value(SEEDING_KEY) is True


def stopped_restart_error(store: Store, plan: Plan) -> StoreError:
    command = "run SPIDER" if plan.has_spider else plan.mode
    advice = f"run the same command again, or antcrawl {command} --store {shlex.quote(store.label)}"
    return StoreError(f"{store.label} is unfinished, in the middle of starting over; {advice}")


def is_replaying(store: Store) -> bool:
    return bool(store.get_value(REPLAYING_KEY))
