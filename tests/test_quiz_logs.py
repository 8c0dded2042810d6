"""Quiz exports, gradebooks, marks, and logs of events."""

import csv
import io
import random

import pandas as pd
import pytest
from support import shared

from teachenv import InputError, read_log

NINE = pd.Timestamp("2026-02-16 09:00", tz="UTC").timestamp()
DAY = 86_400

# Ann gets the first question right and the second wrong. A day later, Bo skips the first and
# gets the second right.
EXPORTS = {
    "canvas": (
        'name,id,sis_id,section,submitted,attempt,"71: Sum of\n2, 2?",1.0,70: Read this,0.0,'
        "72: Half of 8?,4.0,n correct,n incorrect,score\n"
        "Ann,ann,x1,A,2026-02-16 09:00:00 UTC,1,4,1.0,,0.0,2,1.0,1,1,2.0\n"
        "Ann,bo,x2,A,2026-02-17 09:00:00 UTC,1,,0.0,,0.0,4,4.0,1,1,4.0\n"
    ),
    "canvas new": (
        "Name,ID,SISID,Submitted,ElapsedTime,Attempt,ItemID,ItemType,71,EarnedPoints,Status,"
        "ItemID,ItemType,72,EarnedPoints,Status,NumberOfCorrect,PointsPossible,OverallScore\n"
        "Ann,ann,x1,2026-02-16 09:00:00 UTC,1:00,1,5,choice,4,1,Graded,6,choice,2,1,Graded,1,5,2\n"
        "Ann,bo,x2,2026-02-17 09:00:00 UTC,1:00,1,5,choice,,0,Graded,6,choice,4,4,Graded,1,5,4\n"
    ),
    "moodle": (
        'Surname,"First name",Username,Status,Started,Completed,Duration,Grade/5.00,'
        '"Q. 1 /1.00","Q. 2 /4.00","Q. 3 /1.00"\n'
        'Marks,Ann,ann,Finished,"16 February 2026  8:50 AM","16 February 2026  9:00 AM",'
        '"10 mins","Not yet graded",1.00,-0.50,"Requires grading"\n'
        'Sum,Bo,bo,"In progress","17 February 2026  9:00 AM",-,-,-,-,4.00,-\n'
        '"Overall average",,,,,,,3.00,1.00,1.75,-\n'
    ),
    "moodle abroad": (
        "Nom;Username;Commencé le;Terminé;Note/5,00;F 1 /1,00;F 2 /4,00\n"
        "A;ann;16.02.2026 08:50;16.02.2026 09:00;2,00;1,00;1,00\n"
        "B;bo;17.02.2026 08:50;17.02.2026 09:00;4,00;-;4,00\n"
        "Moyenne globale;;;;3,00;0,50;2,50\n"
    ),
    "google-forms": (
        "Timestamp,Total score,Your name,Your name [Score],Your name [Feedback],Word,Word [Score],"
        "Word [Feedback],Word,Word [Score],Word [Feedback]\n"
        "2026/02/16 11:00:00 AM GMT+2,2.00 / 5,ann,-- / 0,,4,1.00 / 1,,2,1.00 / 4,\n"
        "2026/02/17 11:00:00 AM GMT+2,4.00 / 5,bo,0.00 / 0,,,0.00 / 1,,4,4.00 / 4,\n"
    ),
    "google-forms abroad": (
        "Zeitstempel,Username,Summe?,Summe? [Punktzahl],Summe? [Feedback],Rest?,Rest? [Punktzahl],"
        "Rest? [Feedback]\n"
        "2026/02/16 9:00:00 AM GMT,ann,4,1.00 / 1,,2,1.00 / 4,\n"
        "2026/02/17 9:00:00 AM GMT,bo,,0.00 / 1,,4,4.00 / 4,\n"
    ),
    "microsoft-forms": (
        "ID,Start time,Completion time,Email,Name,Total points,Quiz feedback,Full name,"
        "Points - Full name,Sum?,Points - Sum?,Feedback - Sum?,Half?,Points - Half?\n"
        "1,2/16/26 8:50:00,2/16/26 9:00:00,anonymous,,2,,ann,,4,1,,2,1\n"
        "2,2/17/26 8:50:00,2/17/26 9:00:00,anonymous,,4,,bo,,,0,,4,4\n"
    ),
    "gradebook": (
        "Class 7b,,,,\nName,Date,Q1,Q2,Total\n"
        "ann,2026-02-16 09:00,1,0,1\nbo,2026-02-17 09:00,,1,1\nClass average,,1,0.5,1\n"
    ),
    "gradebook with headings": (
        "Student,Year,Date,Time,Sums (1),Halves /4,Total /5\n"
        "ann,7,2026-02-16,09:00,1,1,2\nbo,7,2026-02-17,09:00,abs,2,2\n"
    ),
    "gradebook with rows": (
        "Pupil,Date,Sums,Halves,Total\nMax,,1,4,5\n"
        "ann,2026-02-16 09:00,1,1,2\nbo,2026-02-17 09:00,-,4,4\n"
    ),
    "gradebook with pairs": (
        ",Datum,Aufgabe 1 - 2 pts,q2_score,q2_max\n"
        "ann,16.02.2026 09:00,1,1,4\nbo,17.02.2026 09:00,,4,4\n"
    ),
    "gradebook of words": (
        "student,date,dog,cat\nann,2026-02-16 09:00,TRUE,1/4\nbo,2026-02-17 09:00,,75%\n"
    ),
}


@pytest.fixture
def read(tmp_path):
    def read_text(text, **settings):
        (tmp_path / "log.csv").write_bytes(text.encode())
        return read_log(tmp_path / "log.csv", **settings)

    return read_text


def answers(log, *columns):
    assert log.rows == len(log.answers) + log.merged + sum(log.dropped.values())
    return list(log.answers[list(columns)].itertuples(index=False, name=None))


@pytest.mark.parametrize("name", EXPORTS)
def test_a_column_for_each_question(read, name):
    log = read(EXPORTS[name])
    assert log.format == name.split()[0]
    assert answers(log, "learner", "time", "correct") == [
        ("ann", NINE, True),
        ("ann", NINE, False),
        ("bo", NINE + DAY, True),
    ]
    first, second, again = log.answers["item"]
    assert first != second == again
    assert "Not taken" not in log.describe()


@pytest.mark.parametrize("name", ["canvas", "canvas new", "google-forms", "moodle"])
def test_an_export_that_pandas_has_read(read, name):
    frame = pd.read_csv(io.StringIO(EXPORTS[name].replace("4.0,n", "1.0,n")))
    log = read_log(frame)
    expected = read(EXPORTS[name].replace("4.0,n", "1.0,n"))
    assert answers(log, "learner", "correct") == answers(expected, "learner", "correct")
    assert log.source_rows.tolist() == [0, 0, 1]


def test_items_are_named_as_the_platform_names_them(read):
    assert read(EXPORTS["canvas"]).texts == {"71": "Sum of\n2, 2?", "72": "Half of 8?"}
    assert set(read(EXPORTS["moodle"]).answers["item"]) == {"Q. 1", "Q. 2"}
    assert "best mark" in read(EXPORTS["microsoft-forms"]).describe()


@pytest.mark.parametrize("edit", [(",4.0,n", ",four,n"), ("72: Half", "Half"), (",bo,", ",,")])
def test_an_edited_export_loses_no_answer(read, edit):
    log = read(EXPORTS["canvas"].replace(*edit))
    assert answers(log, "correct") == [(True,), (False,), (True,)]
    assert log.answers["learner"][0] == "ann"


def test_a_gradebook_without_dates_has_only_an_order(read):
    log = read("Name,Homework,Q1,Q2\nMax,1,1,0\nMin,0,0,1\nAverage,.5,.5,.5\n")
    assert answers(log, "learner", "item", "correct") == [
        ("Max", "Q1", True),
        ("Max", "Q2", False),
        ("Min", "Q1", False),
        ("Min", "Q2", True),
    ]
    assert log.is_order_only
    assert "Not taken for questions: Homework" in log.describe()


def test_rows_may_give_each_questions_full_mark_date_and_skill(read):
    log = read(
        "Student,ID,Quiz 1 (8801),Quiz 2 (8802),Current Score\n"
        "    Points Possible,,4.00,10.00,(read only)\n"
        "Date,,2026-02-16 09:00,2026-02-17 09:00,\nTopic,,sums,halves,\nAnn,5,3.00,3.00,43\n"
    )
    assert answers(log, "learner", "item", "time", "correct", "skills") == [
        ("5", "Quiz 1 (8801)", NINE, True, ("sums",)),
        ("5", "Quiz 2 (8802)", NINE + DAY, False, ("halves",)),
    ]


def test_each_quiz_has_questions_of_its_own(read):
    log = read(
        "who,quiz,when,Q1\nann,A,1,1\nann,B,2,0\n", columns={"learner": "who", "time": "when"}
    )
    assert answers(log, "learner", "item", "time") == [("ann", "A / Q1", 1), ("ann", "B / Q1", 2)]


def test_random_gradebooks_read_back(tmp_path):
    rng = random.Random(0)
    for delimiter in ",;\t" * 2:
        full_marks = {f'Q{n} "a",\nb;': rng.choice([1, 2, 5]) for n in range(rng.randint(2, 4))}
        rows = [["Name", "Date", *(f"{item} /{full}" for item, full in full_marks.items())]]
        expected = []
        for learner in "abc":
            earned = {item: rng.choice(["", *range(full + 1)]) for item, full in full_marks.items()}
            rows.append([learner, "2026-02-16", *earned.values()])
            expected += [
                (learner, item.replace("\n", " "), 2 * mark >= full_marks[item])
                for item, mark in earned.items()
                if mark != ""
            ]
        with (tmp_path / "marks.csv").open("w", newline="") as file:
            csv.writer(file, delimiter=delimiter).writerows(rows)
        assert answers(read_log(tmp_path / "marks.csv"), "learner", "item", "correct") == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "Name,Q1,Q2\nann,1,0\nbo,3,1\n",
            "'Q1' has '3' in data row 2, which is more than the full",
        ),
        ("Name,Q1 /2,Q2 /2\nann,1,12\n", "'12' in data row 1, which is more than the full"),
        ("Name,Q1,Q2\nann,T,B\n", "'B' in data row 1, which is not a mark"),
        ("Name,Date,Q1,Q2\nann,2026-02-16,1,1\nbo,soon,1,1\n", "'soon' in data row 2"),
        ("Timestamp,Score,Sum?,Half?\n2026-02-16,1 / 2,four,two\n", "must hold their marks"),
        ("Name,Completed,Response 1,Response 2\nann,2026-02-16,1,0\n", "must hold their marks"),
        ("user,thing,time,right,hinted\nann,q,1,1,0\n", "--item-column"),
        ("item,time,score\nq,1,5 of 2\n", "not an outcome"),
        ("item,time,points\nq,1,1\n", "--correct-column"),
    ],
)
def test_doubtful_marks_name_their_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("score", ["3.00 of 4", "1 / 4", "-- / 4"]),
        ("Mark", ["2 out of 4 points", '"-0,5/4"', "0/0"]),
        ("score,max_score", ["1,1", "1,4", ",4"]),
        ("points,Points Possible", ["30,40", "1,4", "0,0"]),
        ("score,total", ["2,4", "1,4", ",4"]),
        ("score_raw,score_max", ["2,4", "1,4", ",4"]),
        ("Grade/10.00", ["5", "1", "-"]),
        ("Score (%)", ["75", "1", ""]),
    ],
)
def test_marks_are_out_of_their_full_mark(read, heading, cells):
    rows = [f"ann,q,{time},{cell}" for time, cell in enumerate(cells)]
    log = read("\n".join([f"learner,item,time,{heading}", *rows]))
    assert answers(log, "correct") == [(True,), (False,)]


def test_a_scaled_score_is_not_divided_again():
    frame = pd.DataFrame({"item": "q", "time": range(10), "score": 0.8, "max_score": 20})
    assert read_log(frame).answers["correct"].all()


def test_only_answered_statements_are_answers(read):
    verbs = "http://adlnet.gov/expapi/verbs/"
    log = read(
        "actor.mbox,verb.id,object.id,timestamp,result.success,result.score.scaled,result.duration\n"
        f"ann,{verbs}attempted,q,2026-02-16T08:59:00Z,false,0,\n"
        f"ann,{verbs}answered,q,2026-02-16T09:00:00Z,true,1,PT4.5S\n"
        f"ann,{verbs}answered,r,2026-02-17T09:00:00Z,,0.25,PT1M\n"
        f"ann,{verbs}passed,quiz,2026-02-17T09:00:01Z,true,0.6,PT9M\n"
    )
    assert answers(log, "learner", "item", "correct", "seconds") == [
        ("ann", "q", True, 4.5),
        ("ann", "r", False, 60),
    ]
    assert log.dropped == {"verb is not answered": 2}


@pytest.mark.parametrize(
    ("column", "words", "kept"),
    [
        ("Verb", ["Experienced", "Answered", "failed"], [1]),
        ("verb", ["launched", "passed", "failed"], [1, 2]),
        ("verb", ["went", "answered", "saw"], [0, 1, 2]),
        ("event_type", ["page_view", "answer", "hint"], [1, 2]),
        ("action", ["start", "open", "close"], [0, 1, 2]),
    ],
)
def test_a_column_of_events_says_which_rows_are_answers(column, words, kept):
    frame = pd.DataFrame({"item": "q", "time": range(3), "success": [0, 1, 0], column: words})
    assert read_log(frame).source_rows.tolist() == kept


@pytest.mark.parametrize("columns", [{}, {"time": "time_elapsed"}])
def test_jspsych_counts_milliseconds(read, columns):
    text = (
        "rt,stimulus,trial_type,trial_index,time_elapsed,subject,correct\n"
        "900,Welcome,instructions,0,1000,k3x,\n"
        "80,dog,html-keyboard-response,1,40500,k3x,true\n"
        "null,cat,html-keyboard-response,2,45000,k3x,false\n"
    )
    log = read(text, columns=columns)
    assert answers(log, "learner", "item", "time") == [("k3x", "dog", 40.5), ("k3x", "cat", 45)]
    assert log.answers["seconds"][0] == 0.08
    assert not log.remarks
    assert "several runs" in read(text + "70,cow,x,2,9000,k3x,true\n").describe()


@pytest.mark.parametrize(("subjects", "learners"), [(["s1", "s2"], 2), (["Maths", "Art"], 1)])
def test_a_subject_is_a_learner_only_if_it_is_numbered(subjects, learners):
    frame = pd.DataFrame({"subject": subjects, "item": "q", "time": [1, 2], "correct": 1})
    assert read_log(frame).answers["learner"].nunique() == learners


@pytest.mark.parametrize(
    ("name", "count", "right", "learners"),
    [
        ("canvas_student_analysis", 6, 4, 2),
        ("moodle_grades", 3, 2, 2),
        ("marks_out_of", 4, 2, 2),
        ("xapi_verbs", 2, 2, 1),
        ("jspsych_trials", 3, 2, 1),
    ],
)
def test_the_shared_cases(name, count, right, learners):
    table = read_log(shared(f"cases/{name}.csv")).answers
    assert (len(table), table["correct"].sum()) == (count, right)
    assert table["learner"].nunique() == learners
