"""The part of a check that reads folders and files. It needs the engine only for what is left after that."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from importlib import import_module

from antcrawl.config.settings import Settings
from antcrawl.crawling.engine.extension import Extension, overriding
from antcrawl.features.render.hint import needs_render
from antcrawl.index.files import MANY_FILES, FileRows
from antcrawl.model import need
from antcrawl.model.plan import Plan, Purpose
from antcrawl.model.progress import Progress
from antcrawl.support.loop import next_turn
from antcrawl.support.process import may_fork
from antcrawl.support.workspace import Workspace

_PROGRESS_SECONDS = 0.2
_HOOKS_FOR_FILES = ("before_commit", "after_commit", "on_idle")


async def read_files(
    plan: Plan,
    settings: Settings,
    workspace: Workspace,
    extensions: Sequence[Extension],
    on_progress: Callable[[Progress], object] | None,
    clock: Callable[[], float],
) -> FileRows | None:
    """Read a check's files. Give None if it has none, or if a browser or a limit needs them queued."""
    is_queued = settings.render != "off" or settings.max_pages is not None or settings.max_time is not None
    if not (plan.mounts and plan.purpose is Purpose.START) or is_queued or settings.detach:
        return None
    files = FileRows(plan, settings, workspace, [one.skips for one in overriding(extensions, "skips")])
    started = due = clock()
    # The findings of --changed are mostly left out, and a library's caller would have to wait for Git to end.
    is_shared = files.processes > 1 and may_fork() and len(plan.starts) >= MANY_FILES
    may_ask_git = is_shared and not (settings.changed or settings.staged)
    with ExitStack() as stack:
        for extension in overriding(extensions, "reading_files"):
            stack.enter_context(extension.reading_files(files.stop))
        for _ in stack.enter_context(closing(files.read())):
            if (now := clock()) >= due:
                due, elapsed = now + _PROGRESS_SECONDS, now - started
                if on_progress:
                    rate = files.done / max(elapsed, _PROGRESS_SECONDS)
                    on_progress(Progress(files.done, files.queued, rate, files.broken, elapsed))
            if may_ask_git and files.lacks_a_file:
                may_ask_git = False
                _prepare_suggestions(plan, workspace)
            await next_turn()
            if files.is_stopped:
                break
    return files


def _prepare_suggestions(plan: Plan, workspace: Workspace) -> None:
    """Have Git list its commits, and load the code that a missing file will need, while the forks still read."""
    if len(plan.mounts) == 1 and plan.mounts[0].is_repository:
        from antcrawl.sources.git.history import ask_for_commits

        workspace.once(ask_for_commits, plan.mounts[0].folder)
        import_module("antcrawl.filters.forms")
    import_module("antcrawl.fixes.suggest")


def needs_store(files: FileRows, settings: Settings, extensions: Sequence[Extension]) -> bool:
    """Tell whether the files' rows are to be kept or watched, or a crawl is to go on from them."""
    watchers = (one for hook in _HOOKS_FOR_FILES for one in overriding(extensions, hook) if one.needs_stored_files)
    is_watched = settings.log_format or settings.metrics_port or any(watchers)
    return bool(settings.store or settings.sitemap or is_watched or files.has_pending(need.LINKS))


def needs_engine(files: FileRows, extensions: Sequence[Extension]) -> bool:
    """Tell whether there is something to request, for files that need no store."""
    return files.has_pending() or bool(overriding(extensions, "on_idle"))


class ReadFiles(Extension):
    """Keeps the engine from reading the files again, where an outside link redirects to their own address."""

    def __init__(self, files: FileRows) -> None:
        self._files = files

    def admits(self, url: str) -> bool:
        return not self._files.has_read(url)


def notes_on(files: FileRows, plan: Plan) -> list[str]:
    hints = (needs_render(plan, row.url, row.needs, row.result) for row in files.scan() if row.result)
    return [hint] if (hint := next(filter(None, hints), None)) else []
