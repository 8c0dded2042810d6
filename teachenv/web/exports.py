"""The CSV files of a study's data. Only participants.csv holds the links' ids."""

from collections.abc import Callable

import pandas as pd

from teachenv.support.tables import csv_text
from teachenv.web import analysis
from teachenv.web.phases import FIRST_QUIZ
from teachenv.web.records import Records

_LOG_COLUMNS = ["learner", "item", "time", "correct", "phase", "arm"]
_TRIAL_COLUMNS = [
    *_LOG_COLUMNS,
    "trial",
    "type",
    "typed",
    "shown",
    "response_seconds",
    "timed_out",
    "restarts",
    "unfair",
]
#: A spreadsheet that splits rows at semicolons would start a cell here, and run it as a formula.
_FORMULA_AFTER_SEMICOLON = r";([\s\"]*[=+@-])"


def export_files(records: Records, now: float) -> dict[str, bytes]:
    """Return every export by its file's name."""
    return {name: csv_text(table(records, now)).encode() for name, table in _TABLES.items()}


def export_file(name: str, records: Records, now: float) -> bytes | None:
    """Return the export with this file name, or None if there is none."""
    if name not in _TABLES:
        return None
    return csv_text(_TABLES[name](records, now)).encode()


def _trials(records: Records, now: float) -> pd.DataFrame:
    """Return a row for every answer."""
    answers = analysis.answered_trials(records)
    typed = answers["typed"].astype("str")
    trials = answers.assign(
        learner=answers["participant"],
        item=answers["card"],
        time=analysis.iso_times(answers["answered"]),
        shown=analysis.iso_times(answers["shown"]),
        response_seconds=answers["response_seconds"].round(3),
        typed=typed.str.replace(_FORMULA_AFTER_SEMICOLON, r";'\1", regex=True),
    )
    return trials.astype({"correct": int, "timed_out": int})[_TRIAL_COLUMNS]


def _log(records: Records, now: float) -> pd.DataFrame:
    """Return the answers that a student model can be fitted to."""
    trials = _trials(records, now)
    # The student models take an answer for practice, and nothing is learnt in the first quiz.
    is_usable = (trials["phase"] != FIRST_QUIZ) & (trials["unfair"] == "")
    return trials.loc[is_usable, _LOG_COLUMNS]


def _participants(records: Records, now: float) -> pd.DataFrame:
    return analysis.participants(records, now).reset_index(names="learner")


_TABLES: dict[str, Callable[[Records, float], pd.DataFrame]] = {
    "log.csv": _log,
    "trials.csv": _trials,
    "participants.csv": _participants,
}
