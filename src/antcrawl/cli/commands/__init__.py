"""One module a command. Each has `add_arguments(parser)` and `run(arguments, options)`, which gives the exit code.

They import the engine inside `run`, so that `--help` stays quick.
"""
