"""Settings are typed as KEY=VALUE, both on the command line and in a teacher's spec."""

import tomllib
from contextlib import suppress
from typing import Any

from teachenv.support.errors import InputError


def normal_key(key: str) -> str:
    """Spell a key as Python does, so that "Exam-Day" and "exam day" both give "exam_day"."""
    return key.strip().lower().replace("-", "_").replace(" ", "_")


def parse_value(text: str) -> Any:
    """Read a TOML value, in which quotes and a list's outer brackets may be left out."""
    text = text.strip()
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    candidates = [text, f"[{text}]"] if "," in text else [text]
    for candidate in candidates:
        with suppress(tomllib.TOMLDecodeError):
            return tomllib.loads(f"value = {candidate}")["value"]
    with suppress(ValueError):
        return int(text) if text.isdecimal() else float(text)  # TOML refuses 07 and .5
    is_list_of_words = "," in text and "(" not in text  # Unlike "normal(0, 1)".
    if is_list_of_words:
        return [parse_value(part) for part in text.strip("[]").split(",")]
    return text


def parse_assignments(assignments: list[str]) -> dict[str, Any]:
    """Read a list of KEY=VALUE texts. Of two with the same key, the later one holds."""
    settings: dict[str, Any] = {}
    for assignment in assignments:
        key, _, text = assignment.partition("=")
        if not key.strip() or not text.strip():
            raise InputError(f"Cannot read the setting {assignment!r}. Write it as KEY=VALUE.")
        settings[normal_key(key)] = parse_value(text)
    return settings
