"""Scenario files are TOML, with the same keys as `--set`.

A file that teachenv writes is of version 2 and ends with a marker, so that one which has lost its
last lines is refused. A file of version 1, as people type them, needs no marker.
"""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w

from teachenv.support.errors import InputError
from teachenv.support.storage import read_record
from teachenv.support.toml_files import read_versioned_toml

FORMAT_VERSION = 2
FILE_NAME = "scenario.toml"
#: The record that `fit` writes beside its scenario.
FIT_FILE = "fit.json"
FIT_VERSION = 1
_END_KEY = "end_of_file"
_END_LINE = f"{_END_KEY} = true  # Keep this line. It shows that the file has not been cut.\n"
_LONG_LINE = 100
_ONLY_NUMBERS = re.compile(r"[][\d\s,.+\-einf]*")


def read_settings(path: Path) -> dict[str, Any]:
    """Return the settings in a scenario file, and refuse a file that was cut."""
    version, settings = read_versioned_toml(path, FORMAT_VERSION, "skills = 10")
    for key, value in settings.items():
        if isinstance(value, dict):
            raise InputError(f"{path} has a section [{key}]. Remove that line and keep its keys.")
    has_end = settings.pop(_END_KEY, None) is True
    if version >= 2 and not has_end:
        raise InputError(
            f"{path} was cut: it lacks its last line, {_END_KEY} = true. Restore the file or, if "
            "nothing else is missing, add that line."
        )
    if version == 1 and path.name == FILE_NAME and path.with_name(FIT_FILE).is_file():
        settings.setdefault("fit_warnings", _warnings_of_older_fit(path, settings))
    return settings


def format_settings(settings: Mapping[str, Any]) -> str:
    """Return the text of a scenario file.

    A fit's warnings come first and long values last, so that the first screen has what people
    read and edit.
    """
    lines = {key: _line(key, value) for key, value in settings.items()}
    warnings = lines.pop("fit_warnings", "")
    short = [line for line in lines.values() if len(line) <= _LONG_LINE]
    long = sorted((line for line in lines.values() if len(line) > _LONG_LINE), key=len)
    return "".join([_line("format_version", FORMAT_VERSION), warnings, *short, *long, _END_LINE])


def parse_settings(text: str) -> dict[str, Any]:
    """Return the settings in a text that `format_settings` wrote."""
    settings = tomllib.loads(text)
    return {key: settings[key] for key in settings if key not in ("format_version", _END_KEY)}


def _line(key: str, value: Any) -> str:
    # Python writes lists of numbers as TOML does, and without a line for each.
    if isinstance(value, list):
        text = repr(value)
        if _ONLY_NUMBERS.fullmatch(text):
            return f"{key} = {text}\n"
    return tomli_w.dumps({key: value})


def _warnings_of_older_fit(path: Path, settings: Mapping[str, Any]) -> list[str]:
    """Return the warnings of a fitted file of version 1, which are kept only in the fit's record.

    Such a file has no end marker, so a cut cannot be told from an edit. Either gets a warning.
    """
    try:
        record = read_record(path.with_name(FIT_FILE), FIT_VERSION)
    except InputError as error:
        return [f"Its warnings are lost. {error}"]
    warnings = record.get("warnings")
    warnings = list(map(str, warnings)) if isinstance(warnings, list) else []
    written = ["card_names"] if "cards" in settings else ["skill_names", "item_names"]
    written += ["student", "answers"]
    known = settings.get("known")
    if isinstance(known, list):
        written += map(str, known)
    missing = [key for key in written if key not in settings]
    if missing:
        warnings.append(
            f"{FILE_NAME} has lost {', '.join(missing)}, so defaults stand in for what was "
            "fitted. Restore the file, unless you removed that yourself."
        )
    return warnings
