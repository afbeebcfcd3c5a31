"""A report's notes in parts, so that a front end without flags can give its own advice."""

from typing import NamedTuple


class Note(NamedTuple):
    code: str
    fact: str
    advice: str = ""  # for the command line, with the punctuation that joins it to the fact

    def __str__(self) -> str:
        return self.fact + self.advice
