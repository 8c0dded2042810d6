"""This module reads TOML files as users type them."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from teachenv.support.assignments import normal_key
from teachenv.support.errors import InputError
from teachenv.support.storage import check_version

MAX_BYTES = 64 * 2**20


def read_toml(path: Path, newest_version: int, example: str) -> dict[str, Any]:
    """Return the file's settings, without its format version. `example` is a line for messages."""
    return read_versioned_toml(path, newest_version, example)[1]


def read_versioned_toml(
    path: Path, newest_version: int, example: str
) -> tuple[int, dict[str, Any]]:
    """Return the file's format version, and its other settings."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over the {MAX_BYTES >> 20} MB limit of a TOML file.")
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text, as TOML must be. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. Write lines such as {example}, with quotes "
            "around text, a point in decimals and # before comments."
        ) from None
    if not table:
        raise InputError(f"{path} has no settings. Add some, such as {example}.")
    settings = with_normal_keys(table, str(path))
    # A file typed by hand may leave the version out; that always means the first.
    version = settings.pop("format_version", 1)
    check_version(path, version, newest_version)
    return int(version), settings


def with_normal_keys(table: Mapping[str, Any], place: str) -> dict[str, Any]:
    """Put a table's keys into one spelling. `place` names the table if a key is there twice."""
    settings: dict[str, Any] = {}
    for key, value in table.items():
        if normal_key(key) in settings:
            raise InputError(f"{place} gives {normal_key(key)} twice. Remove one.")
        settings[normal_key(key)] = value
    return settings
