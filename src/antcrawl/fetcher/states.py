"""The states of a job, and the transitions between them."""

from enum import StrEnum


class JobState(StrEnum):
    CREATED = "created"
    QUEUED = "queued"
    RUNNING = "running"
    COMPLETED = "completed"
    FAILED = "failed"
    CANCELLED = "cancelled"


# An end state leads nowhere, so a job ends once. Running goes back to queued for a retry, a busy host or a preemption.
TRANSITIONS: dict[JobState, frozenset[JobState]] = {
    JobState.CREATED: frozenset({JobState.QUEUED, JobState.FAILED, JobState.CANCELLED}),
    JobState.QUEUED: frozenset({JobState.RUNNING, JobState.FAILED, JobState.CANCELLED}),
    JobState.RUNNING: frozenset({JobState.QUEUED, JobState.COMPLETED, JobState.FAILED, JobState.CANCELLED}),
    JobState.COMPLETED: frozenset(),
    JobState.FAILED: frozenset(),
    JobState.CANCELLED: frozenset(),
}
ENDS = frozenset(state for state, successors in TRANSITIONS.items() if not successors)


def advance(state: JobState, successor: JobState) -> JobState:
    if successor not in TRANSITIONS[state]:
        raise RuntimeError(f"a {state} job cannot become {successor}")
    return successor
