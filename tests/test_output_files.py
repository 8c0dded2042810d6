"""A file is in the format that its name promises, and users' text stays text in it."""

import csv
import io

import openpyxl
import pandas as pd
import pytest

from teachenv import Scenario
from teachenv.cli import main
from teachenv.support.tables import csv_text

CARDS = ["=1+1", "#N/A", "007", "bell\x07", "1/2"]
RECOMMEND = ["recommend", "log.csv", "--scenario", "deck.toml", "--count", "5"]


@pytest.fixture(autouse=True)
def with_a_deck_and_a_log(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Scenario(cards=5, card_names=CARDS, start_date="2027-01-04").save("deck.toml")
    log = {"learner": "@ann", "item": CARDS, "time": "2027-01-05 09:00", "correct": 1}
    pd.DataFrame(log).to_csv("log.csv", index=False)


def test_an_xlsx_file_is_a_workbook_of_text_and_numbers():
    assert main([*RECOMMEND, "--out", "advice.XLSX"]) == main([*RECOMMEND, "--out", "a.csv"]) == 0
    book = openpyxl.load_workbook("advice.XLSX")
    columns = {heading.value: cells for heading, *cells in book["advice"].columns}
    assert {cell.value for cell in columns["item"]} == {"=1+1", "#N/A", "007", r"bell\x07", "1/2"}
    assert {cell.data_type for cell in (*columns["item"], *columns["learner"])} == {"s"}
    plain = pd.read_csv("a.csv")
    assert list(columns) == list(plain.columns)
    assert [cell.value for cell in columns["recall"]] == pytest.approx(plain["recall"].tolist())
    assert "2027-01-05" in book["notes"]["A2"].value


def test_a_plans_times_are_dates_in_a_workbook():
    assert main([*RECOMMEND, "--plan", "--exam", "2027-01-09", "--out", "plan.xlsx"]) == 0
    assert pd.read_excel("plan.xlsx")["time"].between("2027-01-05", "2027-01-09").all()


def test_a_tsv_file_has_tabs_and_a_name_that_promises_nothing_gets_csv():
    assert main([*RECOMMEND, "--out", "a.tsv"]) == main([*RECOMMEND, "--out", "a.out"]) == 0
    pd.testing.assert_frame_equal(pd.read_csv("a.tsv", sep="\t"), pd.read_csv("a.out"))


@pytest.mark.parametrize(
    "options",
    ["a.xls", "a.ods", "a.pdf", "a.csv.gz", "a.csv --format json", "a.xlsx --format csv"],
)
def test_a_name_that_promises_another_format_is_refused(tmp_path, capsys, options):
    assert main([*RECOMMEND, "--out", *options.split()]) == 2
    assert f"name {options.split()[0]}" in capsys.readouterr().err
    assert not list(tmp_path.glob("a.*"))


def test_so_is_such_a_name_for_the_log_of_a_study(tmp_path, capsys):
    (tmp_path / "cards.csv").write_text("front,back\ndog,Hund\ncat,Katze\n")
    assert main(["study", "cards.csv", "--log", "answers.xlsx"]) == 2
    assert "promises a .xlsx file" in capsys.readouterr().err
    assert not (tmp_path / "answers.xlsx").exists()


def test_what_only_teachenv_reads_gets_a_warning(capsys):
    with pytest.warns(UserWarning, match="written as toml, not as json"):
        Scenario().save("course.json")
    few = ["--runs", "1", "--students", "1", "--teachers", "random", "--quiet"]
    assert main(["evaluate", *few, "--out", "scores.csv"]) == 0
    assert "scores.csv will be a folder" in capsys.readouterr().err


@pytest.mark.parametrize("cells", [["=a", -1], ["=a", None], pd.Categorical(["=a", "b"])])
def test_no_formula_gets_into_a_csv_file_among_other_values(cells):
    heading, first, second = csv.reader(io.StringIO(csv_text(pd.DataFrame({"=b": cells}))))
    assert (heading, first) == (["'=b"], ["'=a"])
    assert not second[0].startswith("'")
