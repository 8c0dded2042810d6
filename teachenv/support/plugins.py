"""Entry points, through which teachenv finds teachers without importing their packages."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from teachenv.support.errors import InputError


@cache
def plugins(group: str) -> dict[str, EntryPoint]:
    found = {point.name: point for point in entry_points(group=f"teachenv.{group}")}
    if not found:
        raise InputError("teachenv is not installed. Run `pip install -e .` in its folder.")
    return found


def load_plugin(group: str, name: str) -> Any:
    return plugins(group)[name].load()
