"""The values in which a store keeps what the user's code chose on a site; see `features.session_state`."""

from antcrawl.store.protocol import Store

SESSION_PREFIX = "session/"  # of the values that say, by domain, how to build its session again
LOST_SESSION_PREFIX = "lost_session/"  # of those that say that it gave records though that may have failed
PAGER_PREFIX = "pager/"  # of those that name a form which turns a list's pages, or a label's first POST


def lost_sessions(store: Store) -> list[str]:
    return [key.removeprefix(LOST_SESSION_PREFIX) for key in sorted(store.get_values(LOST_SESSION_PREFIX))]


def describe_lost_session(domain: str) -> str:
    return f"later records from {domain} may lack what was chosen in an earlier session, such as a currency"
