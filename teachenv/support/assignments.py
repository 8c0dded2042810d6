"""KEY=VALUE as typed on a command line or in a teacher's spec."""

import tomllib
from contextlib import suppress
from typing import Any

from teachenv.support.errors import InputError


def normal_key(key: str) -> str:
    return key.strip().lower().replace("-", "_").replace(" ", "_")


def parse_value(text: str) -> Any:
    """A TOML value, where quotes and a list's outer brackets may be left out."""
    text = text.strip()
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    for candidate in (text, f"[{text}]") if "," in text else (text,):
        with suppress(tomllib.TOMLDecodeError):
            return tomllib.loads(f"value = {candidate}")["value"]
    with suppress(ValueError):
        return int(text) if text.isdecimal() else float(text)  # TOML refuses 07 and .5
    if "," in text and "(" not in text:
        return [parse_value(part) for part in text.strip("[]").split(",")]
    return text


def parse_assignments(assignments: list[str]) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for assignment in assignments:
        key, _, text = assignment.partition("=")
        if not key.strip() or not text.strip():
            raise InputError(f"Cannot read the setting {assignment!r}. Write it as KEY=VALUE.")
        settings[normal_key(key)] = parse_value(text)
    return settings
