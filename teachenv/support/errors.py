"""An error that the user can fix is an InputError. The common checks here word theirs alike."""

import difflib
import numbers
from collections.abc import Collection, Iterable
from typing import Any


class InputError(ValueError):
    """The input is bad. The message, all that a command prints, names the cause and the fix."""


def unknown(what: str, name: object, known: Iterable[str]) -> InputError:
    """Return the error for a `name` that is not among the `known`, suggesting the nearest."""
    choices = list(known)
    close = difflib.get_close_matches(str(name).lower(), choices, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    return InputError(f"Unknown {what} {name!r}.{hint} Choose from: {', '.join(choices)}.")


def one_of(what: str, name: object, known: Collection[str]) -> str:
    """Return `name` if it is among the `known`, and otherwise refuse it as an unknown `what`."""
    if not isinstance(name, str) or name not in known:
        raise unknown(what, name, known)
    return name


def is_number(value: object) -> bool:
    """Return whether a value is a real number. True and False do not count."""
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def number_within(what: str, value: float, least: float, most: float) -> float:
    """Return `value` if it is a number from `least` to `most`, and otherwise refuse it."""
    if not is_number(value) or not least <= value <= most:
        raise InputError(f"{what} must be a number from {least} to {most}, not {value!r}.")
    return value


def whole_number(what: str, value: Any, least: int, most: int) -> int:
    """Return `value` as an int from `least` to `most`, or refuse it. A float such as 1e6 passes."""
    if not is_number(value) or not least <= value <= most or value != int(value):
        raise InputError(f"{what} must be a whole number from {least} to {most:,}, not {value!r}.")
    return int(value)


def checked_retention(retention: float) -> float:
    """Return a desired chance of recall, or refuse what is not one."""
    if not is_number(retention) or not 0 < retention < 1:
        raise InputError(
            f"retention must be a number between 0 and 1, such as 0.9, not {retention!r}."
        )
    return retention
