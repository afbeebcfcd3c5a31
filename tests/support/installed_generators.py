"""Finds the generators that scripts/services/more_generators.sh installs. They are not put on PATH."""

from pathlib import Path

CACHE = (Path(__file__).parents[2] / ".cache").resolve()


def node_program(folder, name):
    return str(CACHE / folder / "node_modules" / ".bin" / name)


def conda_command(name, *arguments):
    """These programs need the variables that their environments set."""
    if not (CACHE / name / "bin" / name).exists():
        return [name, *arguments]
    return ["micromamba", "run", "--prefix", str(CACHE / name), name, *arguments]
