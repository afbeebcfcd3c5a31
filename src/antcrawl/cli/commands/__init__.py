"""A module for each command, with `add_arguments(parser)` and `run(arguments, options)`, which returns the exit code.

They import the engine inside `run`, so that `--help` stays quick.
"""
