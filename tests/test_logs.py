import argparse
import gzip
import subprocess
import sys
from datetime import UTC, date, datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import sparse
from support import ROOT, shared

from teachenv.cli import log_options
from teachenv.logs import limits
from teachenv.logs.moments import parse_moment
from teachenv.logs.reading import read_log
from teachenv.logs.tables import read_table
from teachenv.support.errors import InputError
from teachenv.support.tables import write_csv

HEADER = "learner,item,time,correct,skills\n"
MARCH = datetime(2024, 3, 29, 18, tzinfo=UTC).timestamp()
CLEAN = HEADER + "007,NA,10.5,1,a\n7,é,20,0,a;b\n007,é,5,0.5,b\n"
ANSWERS = [
    ("007", "é", 5, True, ("b",)),
    ("007", "NA", 10.5, True, ("a",)),
    ("7", "é", 20, False, ("a", "b")),
]


@pytest.fixture
def save(tmp_path):
    def write(content, name="log.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


def answers(log):
    assert log.rows == len(log.answers) + log.merged + sum(log.dropped.values())
    return list(log.answers.iloc[:, :5].itertuples(index=False, name=None))


def timed(*times, column="time", **settings):
    return read_log(pd.DataFrame({"item": "q", column: times, "correct": 1}), **settings)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("é", "e\u0301", 1),
        gzip.compress(CLEAN.encode()),
        CLEAN.replace(",", "\t"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",\r\n,,,,\r\n"),
        CLEAN.replace(",", " , "),
        "Results, term 1\nStudent,Ann,Date,today\n\n" + CLEAN,
        " User ID;Problem_ID;TIMESTAMP;Is Correct;Skill\n007;NA;10,5;TRUE;a\n"
        '7;é;20;false;"a;b"\n007;é;5;0,5;b\n',
    ],
    ids=range(12),
)
def test_files_as_people_save_them(save, content):
    log = read_log(save(content))
    assert answers(log) == ANSWERS
    assert (log.rows, log.format, log.has_dates, log.is_deck) == (3, "table", False, False)


def test_frames_and_parquet(tmp_path):
    frame = pd.DataFrame(ANSWERS, columns=["learner", "item", "time", "correct", "skills"])
    frame.to_parquet(tmp_path / "log.parquet")
    for source in (frame, frame.set_index("learner"), tmp_path / "log.parquet"):
        assert answers(read_log(source)) == ANSWERS
    log = read_log(frame)
    assert read_log(log) is log
    gaps = read_log(pd.DataFrame({"item": [7, None], "time": 1, "correct": True}))
    assert answers(gaps) == [("learner", "7", 1, True, ("7",))]


def test_workbook_with_a_cover_sheet_and_split_times(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About these results"])
    sheet = book.create_sheet()
    moment = datetime(2024, 3, 29, 18)
    for row in (["Term 1"], [], ["Item", "Date", "Time", "Correct"]):
        sheet.append(row)
    sheet.append([7, moment.date(), moment.time(), True])
    sheet["A4"].number_format = "000"
    book.save(tmp_path / "log.xlsx")
    assert answers(read_log(tmp_path / "log.xlsx")) == [("learner", "007", MARCH, True, ("007",))]


def test_written_names_read_back(tmp_path):
    names = ["=1+1", "-x", "'tis", "@a", "o'b", 'a,"b"']
    write_csv(tmp_path / "a.csv", pd.DataFrame({"item": names, "time": range(6), "correct": 1}))
    assert list(read_log(tmp_path / "a.csv").answers["item"]) == names


def test_ids_written_as_floats(save):
    log = read_log(save(HEADER + "1.0,1.0,1,1,10.0\n1.0,1.1,2,1,\n"))
    assert answers(log) == [("1", "1.0", 1, True, ("10",))]


def test_a_deck_is_a_table_too(save):
    path = save('My deck\nfront;back\n007;a, b, c\n"say ""é""";\n\'tis;"x\ny"\n')
    for is_header in (lambda cells: cells == ["front", "back"], lambda cells: False):
        assert read_table(path, is_header).to_dict("list") == {
            "front": ["007", 'say "é"', "'tis"],
            "back": ["a, b, c", "", "x\ny"],
        }


def test_only_one_answer_under_several_skills_is_merged(save):
    rows = "u,q,1,1,a\nu,q,1,1,b\nu,q,1,1,a\nu,q,1,1,b\nu,q,1,0,c\nu,r,1,1,a\nu,r,1,1,a\n"
    log = read_log(save(HEADER + rows))
    assert log.merged == 2
    assert [row[4] for row in answers(log)] == [("a", "b"), ("a", "b"), ("c",), ("a",), ("a",)]


def test_assistments(save):
    rows = "order_id,user_id,problem_id,correct,skill_id\n9,u,q,1,4\n3,u,q,0,4_6\n9,u,q,1,5\n"
    log = read_log(save(rows + "9,u,q,1,5\n11,u,r,1,\n"))
    assert answers(log) == [("u", "q", 3, False, ("4", "6")), ("u", "q", 9, True, ("4", "5"))]
    assert (log.merged, log.dropped) == (2, {"no skill": 1})


def test_dropped_rows_are_counted(save):
    path = save(HEADER + ",q,1,1,a\nu,,1,1,a\nu,q,NA,1,a\nu,q,1,,a\nu,q,1,1\n" + CLEAN)
    reasons = ["repeated header", "no learner", "no item", "no time", "no outcome", "no skill"]
    log = read_log(path)
    assert (answers(log), log.dropped) == (ANSWERS, dict.fromkeys(reasons, 1))
    assert "9 rows (table): 3 answers, 2 learners, 2 items, 2 skills" in log.describe()
    assert answers(read_log(path, require_skills=False))[-1] == ("u", "q", 1, True, ())


@pytest.mark.parametrize("header", [HEADER, "item,time,correct\n", "id,cid,ease\n"])
def test_an_empty_log_can_be_allowed(save, header):
    log = read_log(save(header), allow_empty=True)
    assert answers(log) == []
    assert list(map(str, log.answers.dtypes)) == ["str", "str", "float64", "bool", "object"]
    assert parse_moment("2024-03-29T18:00", log) == MARCH


def test_student_steps(save):
    path = save(
        "Anon Student Id\tProblem Name\tStep Name\tStep Start Time\tFirst Transaction Time\t"
        "First Attempt\tKC (Fine)\tKC (Default)\n"
        's\tP\t"x\t2024-03-29 18:00:00\t\thint\tf\tb; c~~a\n'
        's\tP\t5"\t2024-03-29 18:00:00\t2024-03-29 18:00:09.0\tcorrect\tg\ta\n'
    )
    assert answers(read_log(path)) == [
        ("s", 'P / "x', MARCH, False, ("a", "b; c")),
        ("s", 'P / 5"', MARCH + 9, True, ("a",)),
    ]
    assert list(read_log(path, kc_model="fine").answers["skills"]) == [("f",), ("g",)]
    with pytest.raises(InputError, match="Choose from: Fine, Default"):
        read_log(path, kc_model="other")


def test_transactions(save):
    path = save(
        "Anon Student Id,Time,Problem Name,Step Name,Attempt At Step,Outcome,KC (M),KC (M)\n"
        "s,1,P,x,1,HINT,a,b\ns,2,P,x,2,CORRECT,a,b\ns,3,P,y,1,UNGRADED,a,\ns,4,P,z,1,CORRECT,a,\n"
    )
    for log in (read_log(path), read_log(pd.read_csv(path))):
        assert answers(log) == [
            ("s", "P / x", 1, False, ("a", "b")),
            ("s", "P / z", 4, True, ("a",)),
        ]
        assert log.dropped == {"not a first attempt": 1, "not graded": 1}


@pytest.mark.parametrize(
    ("name", "header", "row", "outcomes"),
    [
        ("anki", "id,cid,ease,time", "{0}000,c,{1},6000", (1, 2, 0)),
        ("fsrs", "card_id,review_time,review_rating", "c,{0}000,{1}", (1, 4, 0)),
        ("duolingo", "p_recall,timestamp,user_id,lexeme_id", "{1},{0},learner,c", (0.4, 0.5)),
    ],
)
def test_flashcard_logs(save, name, header, row, outcomes):
    rows = [row.format(int(MARCH) + n, outcome) for n, outcome in enumerate(outcomes)]
    log = read_log(save("\n".join([header, *rows])))
    assert answers(log) == [("learner", "c", MARCH + n, bool(n), ("c",)) for n in (0, 1)]
    assert (log.format, log.is_deck, log.has_dates) == (name, True, True)
    assert log.dropped == ({} if name == "duolingo" else {"manual reschedule": 1})


@pytest.mark.parametrize(
    "written",
    [
        "2024-03-29T18:00:00.000Z",
        "2024-03-29 20:00+02:00",
        "2024-03-29 20:00:00 GMT+2",
        "2024/03/29 18:00",
        "29.03.2024 18:00",
        "3/29/24 6:00 PM",
        "29 March 2024 18:00",
        "Mar 29, 2024, 6:00 PM",
        "20240329180000",
        "45380,75",
        "1,711,735,200",
        MARCH,
        MARCH * 1000,
        pd.Timestamp("2024-03-29 19:00", tz="Europe/Paris"),
    ],
)
def test_dates(written):
    log = timed(written)
    assert (log.answers["time"][0], log.has_dates) == (MARCH, True)


@pytest.mark.parametrize(
    ("times", "settings", "expected"),
    [
        (["01/02/2024"], {"date_order": "day-first"}, 1706745600),
        (["01/02/2024"], {"date_order": "month-first"}, 1704153600),
        (["24-02-01"], {"date_order": "year-first"}, 1706745600),
        ([45323], {"time_unit": "spreadsheet"}, 1706745600),
        ([45323], {"time_unit": "seconds"}, 45323),
        ([0, 2e9], {"time_unit": "ms"}, 2e6),
    ],
)
def test_flags_settle_ambiguous_times(times, settings, expected):
    with pytest.raises(InputError, match="--" + next(iter(settings)).replace("_", "-")):
        timed(*times)
    assert timed(*times, **settings).answers["time"].iloc[-1] == expected


def test_typed_moments_are_on_the_logs_clock():
    dated = timed(MARCH * 1000)
    in_days = timed(2, column="day")
    for value in ("2024-03-29 19:00+01:00", datetime(2024, 3, 29, 18), MARCH * 1000):
        assert parse_moment(value, dated) == MARCH
    assert parse_moment(date(2024, 3, 29), dated) == MARCH - 18 * 3600
    assert parse_moment("45380.75", timed(45000.5)) == MARCH
    assert parse_moment("2", in_days) == in_days.answers["time"][0] == 172_800
    for value, log in [(5, dated), ("2024-03-29", in_days), ("soon", dated), ("inf", in_days)]:
        with pytest.raises(InputError, match="Give a"):
            parse_moment(value, log)


@pytest.mark.parametrize(
    ("cell", "separator", "expected"),
    [
        ("b | a", None, ("a", "b")),
        ("['a, c', 'b']", None, ("a, c", "b")),
        ("[Rule: x; y]", None, ("[Rule: x; y]",)),
        ("Find x, given y", None, ("Find x, given y",)),
        ("a,b", ",", ("a", "b")),
        ("a;b", "none", ("a;b",)),
    ],
)
def test_skill_lists(cell, separator, expected):
    frame = pd.DataFrame({"item": ["q"], "time": 1, "correct": 1, "skills": cell})
    assert read_log(frame, skill_separator=separator).answers["skills"][0] == expected


def test_q_matrices(save, tmp_path):
    path = save("item,time,correct,skill\n0,1,1,x\n0,1,1,y\n1,2,1,\n2,3,1,x\n")
    matrix = sparse.csr_array([[1, 1], [0, 1]])
    sparse.save_npz(tmp_path / "q.npz", matrix)
    pairs = save("Item;Skill\n0;0\n0;1\n1;1\n", "pairs.csv")
    wide = save("item,0,1\n0,1,1\n1,,1\n2,0,0\n", "wide.csv")
    for q_matrix in (matrix, tmp_path / "q.npz", pairs, wide, pd.read_csv(wide)):
        log = read_log(path, q_matrix=q_matrix)
        assert [row[4] for row in answers(log)] == [("0", "1"), ("1",)]
        assert log.dropped == {"item has no skill in the q-matrix": 1}
    np.savez(tmp_path / "pickled.npz", format=np.array([print], dtype=object))
    for bad in (tmp_path / "pickled.npz", save("item,a\n0,7\n", "q.csv")):
        with pytest.raises(InputError, match="Cannot read the q-matrix"):
            read_log(path, q_matrix=bad)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (HEADER, "no rows"),
        (b"\x89PNG\0\0", "not a table"),
        (b"PK\3\4 broken", "Cannot read"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:30], "Cannot read"),
        ("a,b,time\n1,2,3\n", "--item-column and --correct-column from: a, b, time"),
        ("item,time,correct,Correct\nq,1,1,0\n", "Several columns"),
        ("item,date,time,correct\nq,2024-03-29,35,1\n", "--time-column"),
        (HEADER + "u,q,1,3,a\n", "'3' in data row 1, which is not an outcome"),
        (HEADER + "u,q,today,1,a\n", "not a date"),
        (HEADER + "u,q,29 Mar 18:00,1,a\n", "not a date"),
        (HEADER + "u,q,18:00,1,a\n", "not a date"),
        (HEADER + "u,q,2024-13-01,1,a\n", "not a date"),
        (HEADER + "u,q,13/01/2024,1,a\nu,q,01/13/2024,1,a\n", "not a date"),
        (HEADER + 'u,q,"1,500",1,a\n', "decimals or thousands"),
        (HEADER + "u,q,1.71168E+12,1,a\n", "rounded"),
        (HEADER + "u,q,1,1,a,b\n", "more cells than the header"),
        (HEADER + 'u,"q,1,1,a\nu,"r,1,1,a\n', "Line 2"),
        (HEADER + 'u,q,1,1,"a,b"\nu,r,1,1,a\n', "--skill-separator"),
        (HEADER + "u,q,1,1,\n", "no skill: 1"),
    ],
)
def test_bad_input_names_the_cause(save, content, message):
    with pytest.raises(InputError, match=message):
        read_log(save(content))


@pytest.mark.parametrize(("what", "most"), [("rows", 999), ("bytes", 5000), ("cells", 999)])
def test_limits_apply_to_the_unpacked_file(save, monkeypatch, what, most):
    monkeypatch.setitem(limits.MOST, what, most)
    with pytest.raises(InputError, match=f"limit of {most:,} {what}"):
        read_log(save(gzip.compress((HEADER + "u,q,1,1,a\n" * 1000).encode())))


def test_flags(save):
    parser = argparse.ArgumentParser()
    log_options.add_log(parser)
    flags = ["--item-column", "what", "--time-column", "WHEN", "--time-unit", "hours"]
    options = parser.parse_args([str(save("what,when,correct\nq,2,0\n")), *flags])
    assert answers(log_options.read_log(options)) == [("learner", "q", 7200, False, ("q",))]
    code = "import sys, teachenv.cli.log_options; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0


@pytest.mark.parametrize(
    ("name", "rows", "kept", "learners"),
    [
        ("algebra05.tsv", 129_998, 129_998, 114),
        ("forget_se.csv", 10_873, 10_873, 186),
        ("kdd_algebra_2005_2006_master.txt", 3_967, 3_967, 575),
        ("datashop_ds96_student_step.txt", 951, 951, 7),
        ("datashop_ds96_tx.txt", 1_873, 1_012, 7),
        ("fsrs_review_logs.csv", 12_580, 12_580, 1),
    ],
)
def test_real_logs(name, rows, kept, learners):
    settings = {"require_skills": not name.startswith("kdd")}
    if name == "algebra05.tsv":
        settings["q_matrix"] = shared("logs/algebra05_q_mat.npz")
    if name == "forget_se.csv":
        settings["columns"] = {"item": "qid", "skills": "sequence_id", "time": "log_id"}
    log = read_log(shared(f"logs/{name}"), **settings)
    assert (log.rows, len(answers(log)), log.answers["learner"].nunique()) == (rows, kept, learners)
