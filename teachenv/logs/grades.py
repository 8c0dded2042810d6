"""A flashcard's grade: the button that its learner pressed, from 1 (Again) to 4 (Easy)."""

import pandas as pd

from teachenv.logs import outcomes
from teachenv.logs.cells import bad_cell, has_no_value


def read_grades(cells: pd.Series, correct: pd.Series) -> pd.Series:
    """Return each answer's grade, or NaN where it has none.

    A school's marks may also run from 1 to 4. Grades are told from them by the outcomes: every
    wrong answer is an Again, and no right one is.
    """
    filled = cells[~has_no_value(cells)]
    grades = outcomes.ratings(filled).reindex(cells.index)
    grades = grades.mask(grades == 0)
    disagrees = grades.notna() & ((grades > 1) != correct)
    if disagrees.any():
        raise bad_cell(
            cells[disagrees],
            "which does not agree with that row's outcome",
            "A wrong answer has the grade 1 (again), and a right one 2 (hard) to 4 (easy).",
        )
    return grades
