"""Logs of timed sessions: their study phase, their response times and their feedback."""

import pandas as pd
import pytest
from support import shared

from teachenv import read_log


def phased(outcomes_of_studies, heading="phase", study="study"):
    count = len(outcomes_of_studies)
    return pd.DataFrame(
        {
            "item": [*range(count), 0, 1],
            "time": range(count + 2),
            heading: [study] * count + ["practice"] * 2,
            "correct": [*outcomes_of_studies, 1, 0],
        }
    )


@pytest.mark.parametrize("outcomes", [[1] * 10, [0] * 10, [None] * 10, [1] * 9 + [0]], ids=str)
@pytest.mark.parametrize(("heading", "study"), [("phase", "study"), ("Trial Type", "Study")])
def test_a_study_phase_reads_as_the_outcome_study_does(outcomes, heading, study):
    log = read_log(phased(outcomes, heading, study))
    plain = read_log(phased(["study"] * 10).drop(columns="phase"))
    pd.testing.assert_frame_equal(log.practice(), plain.practice())
    assert f"Rows whose {heading!r} is 'study' are taken to show the answer" in log.describe()


def test_questions_in_a_study_phase_stay_questions():
    log = read_log(phased([1, 0, 1, None]))
    assert log.practice()["is_study"].tolist() == [False, False, False, True, False, False]
    assert "taken for questions" in log.describe()


def test_a_log_that_is_all_study_phase_keeps_its_answers():
    log = read_log(phased(["study"] + [1] * 30).assign(phase="study"))
    assert (len(log.studied), len(log.answers)) == (1, 32)


def test_cold_starts_first_showings_are_studies():
    path = shared("people/cold_start_trials.csv.gz")
    phases = pd.read_csv(path)["phase"].value_counts()
    log = read_log(path)
    assert (len(log.studied), len(log.answers)) == (phases["study"], phases["practice"])
