"""Grades, response times, and where each answer came from."""

import numpy as np
import pandas as pd
import pytest
from support import shared

from teachenv import InputError, read_log

NAN = np.nan


def table(**columns):
    return pd.DataFrame({"item": "q", "time": [1, 2, 3], "correct": [0, 1, 1]} | columns)


def same(column, expected):
    np.testing.assert_array_equal(column.to_numpy(), np.array(expected, float), strict=True)


def test_practice_has_both_columns_and_answers_only_those_of_the_source():
    log = read_log(table(correct=["study", 1, 0]))
    assert list(log.answers) == ["learner", "item", "time", "correct", "skills"]
    same(log.practice()["grade"], [NAN] * 3)
    same(log.practice()["seconds"], [NAN] * 3)
    log = read_log(table(correct=["study", 1, 0], grade=[None, 4, 1], seconds=[5, 2.5, None]))
    same(log.practice()["grade"], [NAN, 4, 1])
    same(log.practice()["seconds"], [5, 2.5, NAN])
    same(log.studied["seconds"], [5])


@pytest.mark.parametrize("marks", [[55, 80, 95], ["F", "B", "A"], [3, 3, 3], [4, 1, 2]], ids=str)
def test_a_schools_grade_is_no_rating(marks):
    log = read_log(table(grade=marks))
    assert "grade" not in log.answers
    assert "'grade' is not used" in log.describe()
    with pytest.raises(InputError, match="Column 'grade' has"):
        read_log(table(grade=marks), columns={"grade": "grade"})


def test_a_named_column_of_grades_gives_the_outcomes_too():
    source = table(button=["Again", "hard", "4"]).drop(columns="correct")
    log = read_log(source, columns={"grade": "button"})
    same(log.answers["grade"], [1, 2, 4])
    assert log.answers["correct"].tolist() == [False, True, True]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("response_seconds", [1.5, 64, None]),
        ("response_time", [1.5, 64, 0]),
        ("rt", [1500, 64_000, "null"]),
        ("Duration (ms)", [1500, 64_000, -1]),
        ("result.duration", ["PT1.5S", "PT1M4S", ""]),
        ("time taken", ["0:01.5", "00:01:04", "-"]),
        ("time taken", ["1.5 secs", "1 min 4 secs", "-"]),
        ("duration", pd.to_timedelta([1.5, 64, None], unit="s")),
    ],
)
def test_response_times(name, cells):
    same(read_log(table(**{name: cells})).answers["seconds"], [1.5, 64, NAN])


@pytest.mark.parametrize("cells", [[150, 200, 250], [1, "slow", 2]], ids=str)
def test_unclear_response_times_are_not_guessed(cells):
    assert "seconds" not in read_log(table(duration=cells)).answers
    with pytest.raises(InputError, match="Column 'duration' has"):
        read_log(table(duration=cells), columns={"seconds": "duration"})


def test_a_time_column_called_seconds_is_no_response_time():
    assert "seconds" not in read_log(table().rename(columns={"time": "seconds"})).answers


@pytest.mark.parametrize(
    ("header", "row", "grade"),
    [
        ("id,cid,ease,time", "1711735200000,c,2,200", 2),
        ("card_id,review_time,review_rating,review_duration", "c,1711735200000,4,200", 4),
        ("order_id,problem_id,correct,ms_first_response", "1,q,1,200", NAN),
        ("problemId,correct,hint,attemptCount,scaffold,startTime,timeTaken", "q,1,0,1,0,5,.2", NAN),
        ("Step Name,First Attempt,Step End Time,Step Duration (sec)", "s,correct,5,0.2", NAN),
        ("Anon Student Id,Step Name,Outcome,Time,Duration (sec)", "u,s,CORRECT,5,0.2", NAN),
        ("timestamp,question_id,user_answer,elapsed_time", "1711735200000,q,a,200", NAN),
    ],
)
def test_each_platform_has_its_own_unit(header, row, grade):
    source = pd.DataFrame([row.split(",")], columns=header.split(","))
    questions = pd.DataFrame({"question_id": ["q"], "correct_answer": "a", "tags": "1"})
    practice = read_log(source, q_matrix=questions if "user_answer" in header else None).practice()
    same(practice["seconds"], [0.2])
    same(practice["grade"], [grade])


def test_real_reviews_keep_their_grades_and_durations():
    path = shared("logs/fsrs_review_logs.csv")
    log = read_log(path)
    rows = pd.read_csv(path).iloc[log.source_rows]
    same(log.answers["grade"], rows["review_rating"])
    same(log.answers["seconds"].fillna(0), rows["review_duration"] / 1000)


@pytest.mark.parametrize("index", [range(7), [9, 9, 4, 3, 2, 1, 0], list("gfedcba")], ids=str)
def test_source_rows_are_positions_in_the_frame(index):
    rows = [
        (None, None, None),
        ("late", 9, 1),
        (None, None, None),
        ("late", 9, 1),
        ("no time", None, 1),
        ("early", 2, 0),
        ("middle", 5, 1),
    ]
    frame = pd.DataFrame(rows, columns=["item", "time", "correct"], index=index)
    log = read_log(frame)
    assert log.source_rows.tolist() == [5, 6, 1]
    assert frame["item"].iloc[log.source_rows].tolist() == log.answers["item"].tolist()
