"""Lets an extension answer for a row in place of its request; see `Extension.answer`."""

from collections.abc import Awaitable, Callable, Sequence

from antcrawl.engine.extension import Extension, overriding
from antcrawl.engine.state import RunState
from antcrawl.frontier.frontier import Frontier
from antcrawl.model.task import FetchResult, Task


class Answers:
    def __init__(
        self,
        extensions: Sequence[Extension],
        frontier: Frontier,
        state: RunState,
        on_finished: Callable[[Task, FetchResult], None],
    ) -> None:
        self._extensions = overriding(extensions, "answer")
        self._frontier, self._state, self._on_finished = frontier, state, on_finished
        self._unanswered: set[str] = set()  # back in the frontier, to be requested

    def take(self, task: Task, now: float) -> bool:
        """Whether an extension has taken over a task from `Frontier.pop`. The task stays held, but frees its slot."""
        if not self._extensions or task.attempt or task.requeues:
            return False
        if task.url in self._unanswered:
            self._unanswered.remove(task.url)
            return False
        for extension in self._extensions:
            if answer := extension.answer(task):
                self._frontier.release(task, now)
                self._state.spawn(self._finish(task, answer))
                return True
        return False

    async def _finish(self, task: Task, answer: Awaitable[FetchResult | None]) -> None:
        if fetched := await answer:
            self._on_finished(task, fetched)
        else:
            self._unanswered.add(task.url)
            self._frontier.push(task, self._state.now())
        self._state.wake()
