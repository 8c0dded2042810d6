"""`compare_arms` asks whether one of a Tutor's teachers helped, with the web study's tests."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from teachenv.logs.exam_scores import read_exam_scores
from teachenv.logs.tables import Source
from teachenv.report.charts import Chart
from teachenv.report.page import Section, report_folder, write_report
from teachenv.report.study_gains import Measure, gain_chart, gain_tables
from teachenv.report.tables import Code, Table
from teachenv.support.errors import InputError
from teachenv.support.storage import PathLike
from teachenv.support.tables import csv_text
from teachenv.support.terminal import counted
from teachenv.tutoring.tutor import Tutor
from teachenv.web import analysis

_SCORE = Measure("at the exam", "Scores are on the exam's own scale.", "score", "learner", False)
_GAIN = _SCORE._replace(note="A gain is the exam's score minus the score before.", word="gain")
_ASSIGNMENT_NOTE = (
    "Each learner counts for the arm that they drew, however little of its advice they followed."
)


def compare_arms(
    tutor: Tutor,
    scores: Source,
    out: PathLike | None = None,
    *,
    columns: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """Test each pair of a Tutor's arms against each other, on their learners' exam scores.

    There is a row for each pair. `attrs["notes"]` says which learners could not be counted.

    Args:
        tutor: any Tutor on the class's store.
        scores: a file or a DataFrame, with a learner and a score in each row. If it also has a
            score from before the course, gains are compared.
        out: a folder for the comparison's page.
        columns: the column for any of learner, score and before, if it has an unusual name.
    """
    if not isinstance(tutor, Tutor):
        raise InputError("Give the class's Tutor first, and then the scores.")
    assigned = tutor.arms
    arms = list(assigned.cat.categories)
    if assigned.empty:
        raise InputError(
            "No learner of this Tutor has an arm. Name its teachers before the course begins, as "
            "in Tutor(scenario, {'default': None, 'boxes': 'leitner'}, store=...)."
        )
    marks = read_exam_scores(scores, columns)
    people = assigned.astype("str").to_frame().join(marks)
    if "before" in people:
        people = people.rename(columns={"score": "after"})
        people["gain"] = people["after"] - people["before"]
    measure = _GAIN if "before" in people else _SCORE
    gains = people.rename(columns={"score": "gain"}).dropna(subset="gain").assign(type="")
    if gains.empty:
        raise InputError(
            f"No learner who has an arm has a {measure.word}. The scores must name them as the "
            f"Tutor does, such as {assigned.index[0]!r}."
        )

    warnings = _warnings(people.index, gains.index, marks.index, measure)
    if out is not None:
        parts: list[Table | Chart] = list(gain_tables(gains, arms, measure))
        parts.append(gain_chart(gains, arms, measure))
        parts.append(_attendance(people, gains, arms, measure))
        data = {"learners.csv": csv_text(people.reset_index()).encode()}
        section = Section("A Tutor's arms", "", parts, warnings=warnings, data=data)
        with report_folder(Path(out)) as folder:
            write_report("Did it help?", [section], folder)

    tests = analysis.compare(gains, arms).drop(columns="type")
    by_arm = gains.groupby("arm")["gain"]
    for side, prefix in (("arm", ""), ("other", "other_")):
        tests[f"{prefix}learners"] = by_arm.size().reindex(tests[side], fill_value=0).to_numpy()
        tests[f"{prefix}mean"] = by_arm.mean().reindex(tests[side]).to_numpy()
    tests.attrs["notes"] = warnings
    return tests


def _warnings(
    assigned: pd.Index, scored: pd.Index, listed: pd.Index, measure: Measure
) -> list[str]:
    """Say who has an arm and no score, and who has a score and no arm."""
    warnings = []
    if len(scored) < len(assigned):
        warnings.append(
            f"Of {counted(len(assigned), 'learner')} with an arm, only {len(scored):,} can be "
            f"counted. The others have no {measure.word}, and an arm that loses its weakest "
            "learners looks better than it is."
        )
    strangers = listed.difference(assigned, sort=False)
    if len(strangers):
        warnings.append(
            f"Rows not used, of learners who have no arm, such as {strangers[0]!r}: "
            f"{len(strangers):,}."
        )
    return warnings


def _attendance(
    people: pd.DataFrame, gains: pd.DataFrame, arms: list[str], measure: Measure
) -> Table:
    rows = [
        {
            "arm": Code(arm),
            "assigned": int((people["arm"] == arm).sum()),
            f"with a {measure.word}": int((gains["arm"] == arm).sum()),
        }
        for arm in arms
    ]
    return Table("attendance", "Attendance", rows, notes=[_ASSIGNMENT_NOTE])
