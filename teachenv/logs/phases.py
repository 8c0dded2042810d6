"""A study shows the learner the answer and asks for none. This module finds a log's studies."""

import pandas as pd

from teachenv.logs.cells import has_no_value
from teachenv.logs.rows import Rows

# Names are written as `key` writes them.
_PHASE_COLUMNS = ("phase", "trialphase", "trialtype", "stage", "task")
_STUDY = "study"
#: Learners who copy an answer from the screen, or give none, have one outcome at least this often.
_LEAST_SHARE_ALIKE = 0.9


def mark_studies(rows: Rows) -> None:
    """Add the column `is_study`, which is true where the outcome or the phase is `study`."""
    is_study = rows.left["correct"].str.lower() == _STUDY
    for name in _PHASE_COLUMNS:
        phases = rows.other(name)
        if phases.name not in rows.names.values():
            is_study |= _studies_of_phase(rows, phases, is_study)
    rows.left["is_study"] = is_study
    rows.left["correct"] = rows.left["correct"].mask(is_study, "0")


def _studies_of_phase(rows: Rows, phases: pd.Series, is_known: pd.Series) -> pd.Series:
    """Find the further studies that a column of phases shows, and say how it was read.

    Many experiments also ask questions in what they call the study phase. Those stay answers.
    """
    is_in_phase = (phases.str.lower() == _STUDY) & ~is_known
    if not is_in_phase.any() or (is_in_phase | is_known).all():
        return is_known
    outcomes = rows.left["correct"][is_in_phase]
    is_blank = has_no_value(outcomes)
    shares = outcomes[~is_blank].str.lower().value_counts(normalize=True)
    where = f"Rows whose {phases.name!r} is {_STUDY!r}"
    if shares.empty or shares.max() >= _LEAST_SHARE_ALIKE:
        rows.remarks.append(
            f"{where} are taken to show the answer, and not to ask for it. If they are questions, "
            "rename that phase."
        )
        return is_in_phase
    rows.remarks.append(
        f"{where} are taken for questions if they have an outcome, since those vary. If they "
        f"show the answer, write {_STUDY!r} as their outcome."
    )
    return is_in_phase & has_no_value(rows.left["correct"])
