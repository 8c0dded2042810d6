"""Errors that the user can fix, and the wording they share."""

import difflib
import numbers
from collections.abc import Collection, Iterable
from typing import Any


class InputError(ValueError):
    """Bad input. The message names the cause and the fix; the command line prints only that."""


def unknown(what: str, name: object, known: Iterable[str]) -> InputError:
    choices = list(known)
    close = difflib.get_close_matches(str(name).lower(), choices, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    return InputError(f"Unknown {what} {name!r}.{hint} Choose from: {', '.join(choices)}.")


def one_of(what: str, name: object, known: Collection[str]) -> str:
    if not isinstance(name, str) or name not in known:
        raise unknown(what, name, known)
    return name


def is_number(value: object) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def whole_number(what: str, value: Any, least: int, most: int) -> int:
    """Also accepts a whole float, such as 1e6."""
    if not is_number(value) or not least <= value <= most or value != int(value):
        raise InputError(f"{what} must be a whole number from {least} to {most:,}, not {value!r}.")
    return int(value)
