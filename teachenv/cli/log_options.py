"""Options of the commands that read a learner log."""

import argparse
from typing import Any

import teachenv

_COLUMNS = {
    "learner": "who answered",
    "item": "the question or card",
    "time": "when it was answered",
    "correct": "the outcome: 0/1, true/false, or a score from 0 to 1",
    "skills": "the item's skills",
    "grade": "a flashcard's rating: 1 (again), 2 (hard), 3 (good) or 4 (easy)",
    "seconds": "how long the answer took",
}
ENCODING = "of text files, such as windows-1251 or shift-jis (default: utf-8, else windows-1252)"
_SETTINGS = {
    "q_matrix": ("PATH", "each item's skills: item and skill pairs, a wide 0/1 table, or .npz"),
    "kc_model": ("NAME", "the KC model of a DataShop or KDD Cup export"),
    "time_unit": (
        "UNIT",
        "what numeric times count: nanoseconds, microseconds, milliseconds, seconds, minutes, "
        "hours, days, weeks, spreadsheet (serial dates), or order (no time at all)",
    ),
    "date_order": ("ORDER", "day-first, month-first or year-first, for dates such as 01/02/2024"),
    "skill_separator": ("TEXT", "what separates the skills in a cell, or none"),
    "encoding": ("NAME", ENCODING),
}


def add_log(parser: argparse.ArgumentParser) -> None:
    """Add the argument LOG to a command, with the options for reading it."""
    parser.add_argument(
        "log",
        metavar="LOG",
        help="a table of answers (CSV, TSV, gzip, Parquet or xlsx), or an export of DataShop, "
        "the KDD Cup, ASSISTments, EdNet, Duolingo, FSRS or Anki (.apkg, .colpkg, .anki2)",
    )
    group = parser.add_argument_group("reading the log")
    for role, meaning in _COLUMNS.items():
        group.add_argument(f"--{role}-column", metavar="NAME", help=meaning)
    for name, (metavar, meaning) in _SETTINGS.items():
        group.add_argument(f"--{name.replace('_', '-')}", metavar=metavar, help=meaning)


def read_log(options: argparse.Namespace, **extra: Any) -> "teachenv.Log":
    """Read the log that a command was given. `extra` has further arguments of the reader."""
    given = {role: getattr(options, f"{role}_column") for role in _COLUMNS}
    settings = {name: getattr(options, name) for name in _SETTINGS}
    settings["columns"] = {role: name for role, name in given.items() if name}
    return teachenv.read_log(options.log, **(settings | extra))
