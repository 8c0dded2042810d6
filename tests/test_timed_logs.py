"""Logs of timed sessions: their study phase, their response times and their feedback."""

import numpy as np
import pandas as pd
import pytest
from support import shared

from teachenv import Scenario, fit, read_log, simulate_log

TIMES = {
    "quickest_seconds": 0.8,
    "hesitation_seconds": 2.0,
    "hesitation_slope": 0.6,
    "wrong_seconds": 6.0,
    "study_seconds": 3.0,
    "slowness_spread": 0.3,
    "seconds_spread": 0.25,
    "right_feedback_seconds": 1.0,
    "wrong_feedback_seconds": 3.0,
}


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


@pytest.fixture(scope="module")
def timed_log():
    student = {
        "student": "hlr",
        "bias": "normal(-10.5, 0.5)",
        "right_weight": 0.5,
        "wrong_weight": 0.3,
    }
    scenario = Scenario(cards=10, session_seconds=400, **student, **TIMES)
    return simulate_log(scenario, "random", students=40)


def fitted_times(log):
    settings = fit(log, "hlr").scenario.settings
    return {key: settings[key] for key in TIMES if key in settings}


def dated_at_the_response(log):
    return log.assign(time=log["time"] + log["response_seconds"])


def with_a_long_break(log):
    return log.assign(time=log["time"] + 120 * (log["time"] > 200))


def with_an_answer_left_for_an_hour(log):
    trials_left = log.groupby("learner").cumcount(ascending=False)
    seconds = log["response_seconds"] + 3600 * (trials_left == 1)
    return log.assign(time=log["time"] + 3600 * (trials_left == 0), response_seconds=seconds)


def in_two_blocks_whose_clocks_start_at_0(log):
    block = (log["learner"] % 2).astype(str)
    return log.assign(learner=log["learner"] // 2, item=log["item"] + "-" + block)


def test_a_fit_finds_the_times_of_a_simulated_session(timed_log):
    assert fitted_times(timed_log) == pytest.approx(TIMES, rel=0.25)


@pytest.mark.parametrize(
    "logged",
    [
        dated_at_the_response,
        with_a_long_break,
        with_an_answer_left_for_an_hour,
        in_two_blocks_whose_clocks_start_at_0,
    ],
)
def test_feedback_is_found_however_the_clock_was_logged(timed_log, logged):
    found = fitted_times(logged(timed_log))
    for key in ("right_feedback_seconds", "wrong_feedback_seconds"):
        assert found[key] == pytest.approx(TIMES[key], abs=0.25)


def test_a_clock_of_whole_minutes_gives_response_times_but_no_feedback(timed_log):
    found = fitted_times(timed_log.assign(time=np.floor(timed_log["time"] / 60) * 60))
    assert found["wrong_seconds"] == pytest.approx(TIMES["wrong_seconds"], rel=0.15)
    assert not found.keys() & {"right_feedback_seconds", "wrong_feedback_seconds", "study_seconds"}


def test_a_log_without_response_times_gets_none_of_their_keys(timed_log):
    assert fitted_times(timed_log.drop(columns="response_seconds")) == {}
