"""What a command does before it starts the engine, to make the most of a process that is ours alone."""

import os
from collections.abc import Mapping

from antcrawl.config.settings import Settings
from antcrawl.engine.workers.processes import fork_spares
from antcrawl.http.preload import own_process, preload_aiohttp
from antcrawl.inputs.targets import Targets, as_list


def prepare_process(targets: Targets | None, options: Mapping[str, object]) -> None:
    """Never for a user's program: it forks."""
    own_process()
    if not (named := as_list(targets)) or not all(map(os.path.exists, named)):
        preload_aiohttp()  # once, for the children too
    fork_spares(Settings.of(options))
