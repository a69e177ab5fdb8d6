"""Refusals of bad input, as fields that each front end can word for its own users."""

import reprlib
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np


class Option(NamedTuple):
    """The mention of an argument in a message, with a value or without."""

    name: str
    value: object = None

    def __str__(self) -> str:
        return self.name if self.value is None else f"{self.name}={show(self.value)}"


# Words that suit every front end, with each mention of an argument kept apart.
type Phrase = str | tuple[str | Option, ...]

# The faults that a front end may know more about, such as the text of a cell or a flag of its own.
type Fault = Literal[
    "missing",  # A value is null, masked, NaN or infinite.
    "not_numeric",  # A value or a column is of a type that the argument does not take.
    "column_order",  # The names of the columns show that they are out of order.
    "units",  # An angle or an eps cannot be in the units of the metric.
    "sparse",  # A sparse matrix came where it is not taken.
    "other",
]


class InputError(Exception):
    """Bad input. What is raised is always an `InputValueError` or an `InputTypeError`.

    Attributes
    ----------
    argument
        The Python name of the argument at fault, such as "points" or "min_pts".
    reason
        What is wrong, as the words that follow the argument's name: "must be positive, not -1".
    way_out
        What any user can do about it, if the reason does not say.
    python_way_out
        What a Python program can do about it. Only the Python message has this.
    row, column
        Where the fault is, counted from 0, or None. `column` counts within the argument.
    column_name
        The name of that column, if it has one.
    fault
        The kind of fault.
    """

    def __init__(
        self,
        argument: str,
        reason: Phrase,
        way_out: Phrase = "",
        *,
        python_way_out: str = "",
        row: int | None = None,
        column: int | None = None,
        column_name: str | None = None,
        fault: Fault = "other",
    ) -> None:
        super().__init__(argument, reason)  # Unpickling passes these, then restores the rest.
        self.argument, self.reason, self.fault = argument, reason, fault
        self.way_out, self.python_way_out = way_out, python_way_out
        self.row, self.column, self.column_name = row, column, column_name

    def describe(self, word: Callable[[Option], str], place: str = "") -> str:
        """The message, given a way to word an argument, and the words for the row and column."""
        message = f"{word(Option(self.argument))} {_join(self.reason, word)}"
        if place:
            message += f" in {place}"
        return f"{message}; {_join(self.way_out, word)}" if self.way_out else message

    def __str__(self) -> str:
        place = [] if self.row is None else [f"row {self.row}"]
        if self.column is not None:
            name = "" if self.column_name is None else f" ({show(self.column_name)})"
            place.append(f"column {self.column}{name}")
        message = self.describe(str, ", ".join(place))
        return f"{message}; {self.python_way_out}" if self.python_way_out else message


class InputValueError(InputError, ValueError):
    """An argument of the right type has a value that cannot be used."""


class InputTypeError(InputError, TypeError):
    """An argument is of a type that cannot be used."""


def show(value: object) -> str:
    """A value as an error message quotes it."""
    return str(value) if isinstance(value, np.number) else reprlib.repr(value)


def count_of(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _join(phrase: Phrase, word: Callable[[Option], str]) -> str:
    return "".join(part if isinstance(part, str) else word(part) for part in phrase)
