"""Scenario files: TOML, with the same keys as `--set`."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w

from teachenv.support.assignments import normal_key
from teachenv.support.errors import InputError
from teachenv.support.storage import check_version

FORMAT_VERSION = 1
FILE_NAME = "scenario.toml"
MAX_BYTES = 64 * 2**20
_LONG_LINE = 100


def read_settings(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over the {MAX_BYTES >> 20} MB limit of a scenario file.")
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text, as TOML must be. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. Write lines such as skills = 10, with quotes "
            "around text, a point in decimals and # before comments."
        ) from None
    if not table:
        raise InputError(f"{path} has no settings. Add some, such as skills = 10.")
    settings: dict[str, Any] = {}
    for key, value in table.items():
        if isinstance(value, dict):
            raise InputError(f"{path} has a section [{key}]. Remove that line and keep its keys.")
        if normal_key(key) in settings:
            raise InputError(f"{path} gives {normal_key(key)} twice. Remove one.")
        settings[normal_key(key)] = value
    # A file typed by hand may leave the version out; that always means the first.
    check_version(path, settings.pop("format_version", 1), FORMAT_VERSION)
    return settings


def format_settings(settings: Mapping[str, Any]) -> str:
    """Long values come last, so that what people edit is on the first screen."""
    lines = [_line(key, value) for key, value in settings.items()]
    lines.sort(key=lambda line: len(line) if len(line) > _LONG_LINE else 0)
    return "".join([_line("format_version", FORMAT_VERSION), *lines])


def _line(key: str, value: Any) -> str:
    # Python writes lists of numbers as TOML does, and without a line for each.
    if isinstance(value, list) and re.fullmatch(r"[][\d\s,.+\-einf]*", text := repr(value)):
        return f"{key} = {text}\n"
    return tomli_w.dumps({key: value})
