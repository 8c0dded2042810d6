import io
import json
import subprocess
import sys

import pandas as pd
import pytest
from support import ROOT

from teachenv import Scenario
from teachenv.cli import main
from teachenv.scenarios.tuned import GREEDY_AHEAD

FEW = ["--runs", "3", "--students", "2", "--tuning-runs", "5", "--quiet"]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_evaluate_prints_a_table_and_stores_it(tmp_path, capsys):
    teachers = ["greedy-multi", "threshold", "mu-back:mu=2"]
    assert main(["evaluate", "--set", "skills=3", "--teachers", *teachers, *FEW]) == 0
    (out,) = (tmp_path / "results").iterdir()
    runs = pd.read_csv(out / "runs.csv")
    assert runs["teacher"].unique().tolist() == teachers
    assert runs["run"].tolist() == [0, 1, 2] * 3
    assert json.loads((out / "results.json").read_text())["students"] == 2
    assert Scenario.load(out).skills == 3
    row = next(line for line in capsys.readouterr().out.splitlines() if "mu-back:mu=2" in line)
    assert f"{runs['acp_r'][6:].mean():.3f} ±" in row


def test_the_command_that_train_suggests_works(capsys):
    flags = "--set skills=3 --steps 2e2 --seed 0 1 --hyper round_steps=60 --validation-runs 4"
    assert main(["train", *flags.split()]) == 0
    printed = capsys.readouterr()
    assert "against greedy-multi" in printed.err
    assert main([*printed.out.splitlines()[-1].split()[1:], *FEW]) == 0
    assert "sd over seeds" in capsys.readouterr().out


def test_the_command_that_train_suggests_has_every_heuristic_to_beat(capsys):
    flags = "--steps 200 --hyper round_steps=60 --validation-runs 4 --quiet"
    assert main(["train", *flags.split()]) == 0
    suggested = capsys.readouterr().out.splitlines()[-1].split()[1:]
    assert GREEDY_AHEAD["Standard"] in suggested
    assert main([*suggested, *FEW]) == 0
    assert "a heuristic to beat" not in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("evaluate --teachers gredy", "Did you mean 'greedy'"),
        ("evaluate --set skils=3", "Did you mean 'skills'"),
        ("evaluate --set skills", "KEY=VALUE"),
        ("evaluate --set win_weights=nan", "finite numbers"),
        ("evaluate --set item_skills=[[0],[]]", "Item 1 has no skill"),
        ("evaluate --scenario absent.toml", "Unknown scenario"),
        ("evaluate --scenario used", "used/scenario.toml"),
        ("evaluate --teachers used", "no teacher.json"),
        ("evaluate --out used", "nothing is overwritten"),
        ("evaluate --out used/runs.csv/below", "is a file"),
        ("train --out used", "nothing is overwritten"),
        ("train --out used --resume", "no training to resume"),
        ("train --resume", "needs --out"),
        ("train --set skills=200", "Use priority actions"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(tmp_path, capsys, arguments, message):
    (tmp_path / "used").mkdir()
    (tmp_path / "used" / "runs.csv").write_text("precious")
    assert main(arguments.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert sorted(tmp_path.rglob("*")) == [tmp_path / "used", tmp_path / "used" / "runs.csv"]
    assert (tmp_path / "used" / "runs.csv").read_text() == "precious"


def test_names_stay_text_in_the_terminal(tmp_path, capsys):
    name = "[bold]a\x1b[31m.py"
    (tmp_path / name).write_text("def pick(view): return view.random()")
    assert main(["evaluate", "--teachers", f"{name}:pick", *FEW]) == 0
    printed = capsys.readouterr().out
    assert r"[bold]a\x1b[31m.py:pick" in printed
    assert "\x1b" not in printed


@pytest.mark.parametrize(
    ("arguments", "heavy"),
    [(["--help"], {"torch", "numba", "pandas"}), (["--set", "skills=3", *FEW], {"torch"})],
)
def test_heavy_libraries_are_not_imported_without_need(arguments, heavy):
    command = [sys.executable, "-X", "importtime", ROOT / "evaluate.py", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "teachenv" in imported
    assert not heavy & imported


def test_a_terminal_without_unicode_still_gets_its_table(monkeypatch):
    terminal = io.TextIOWrapper(io.BytesIO(), encoding="ascii")
    monkeypatch.setattr(sys, "stdout", terminal)
    assert main(["evaluate", "--teachers", "greedy", *FEW]) == 0
    terminal.flush()
    assert b"greedy" in terminal.buffer.getvalue()
