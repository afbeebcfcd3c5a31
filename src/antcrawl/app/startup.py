"""What a command does before it starts the engine, to make the most of a process that is ours alone."""

import os
from collections.abc import Mapping
from importlib import import_module

from antcrawl.config.settings import Settings
from antcrawl.engine.workers.processes import fork_spares
from antcrawl.http.preload import own_process
from antcrawl.inputs.targets import Targets, as_list

_FOR_THE_WEB = ("antcrawl.http.client", "antcrawl.engine.workers.response_reader")
_FEW_FILES = 10  # they are read sooner than a child could import what reads them


def prepare_process(targets: Targets | None, options: Mapping[str, object]) -> None:
    """Never for a user's program: it forks."""
    own_process()
    named, settings = as_list(targets), Settings.of(options)
    if not named or not all(map(os.path.exists, named)):
        for module in _FOR_THE_WEB:  # once, for the children too
            import_module(module)
    elif len(named) <= _FEW_FILES and all(map(os.path.isfile, named)) and settings.processes is None:
        return
    fork_spares(settings)
