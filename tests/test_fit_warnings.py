"""A fit's warnings follow its scenario, and a fit's files are whole or are refused."""

import pickle
import shutil
import subprocess
import sys

import pytest
from bs4 import BeautifulSoup
from support import ROOT, SMALL, SMALL_DECK, files_in

from teachenv import Fit, InputError, Scenario, Tutor, evaluate
from teachenv.cli import main
from teachenv.report.charts import Chart

FIT = ROOT / "tests" / "samples" / "v2" / "fit"
OLDER_FIT = ROOT / "tests" / "samples" / "v1" / "fit"
THIN = "The data is too thin"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Chart, "render", lambda _: {"png": b"png"})


def is_warned(scenario):
    return any(THIN in note for note in Tutor(scenario).notes)


def test_a_copied_scenario_file_has_its_fits_warnings():
    assert Scenario.load(FIT).settings["fit_warnings"] == Fit.load(FIT).record["warnings"]
    assert is_warned(shutil.copy(FIT / "scenario.toml", "copy.toml"))


@pytest.mark.parametrize("fit", [FIT, OLDER_FIT])
def test_warnings_survive_changes_pickling_and_saving(fit):
    changed = Scenario.load(fit, retention_weeks=2)
    pickle.loads(pickle.dumps(changed)).save("saved.toml")
    assert is_warned("saved.toml")
    assert not is_warned(changed.replace(fit_warnings=[]))
    assert changed.replace(fit_warnings=[]) == changed


FEW = "--runs 2 --students 1 --teachers random --quiet"


@pytest.mark.parametrize(
    "command",
    [
        f"evaluate --scenario fit {FEW}",
        f"evaluate --scenario fit/scenario.toml --set retention_weeks=2 {FEW}",
        f"robustness --scenario fit --kinds das3h hlr {FEW}",
        "experiment grid.toml --quiet",
        "train --scenario fit --steps 100 --hyper round_steps=96 --validation-runs 2 --quiet",
    ],
)
def test_a_command_and_its_report_repeat_the_warnings(tmp_path, capsys, command):
    shutil.copytree(OLDER_FIT, "fit")
    (tmp_path / "grid.toml").write_text('scenario = "fit"\nteachers = "random"\nruns = 2')
    assert main([*command.split(), "--out", "all/out"]) == 0
    assert THIN in capsys.readouterr().out
    shutil.rmtree("fit")
    shutil.copytree(FIT.with_name("results"), "all/unfitted")
    assert main(["report", "all"]) == 0
    assert THIN in capsys.readouterr().err
    page = BeautifulSoup((tmp_path / "all/report/index.html").read_text(), "html.parser")
    for entry, section in zip(page.select("nav li"), page.select("section"), strict=True):
        if "unfitted" not in entry.text:
            assert "see its warnings" in entry.text
            assert section.text.count(THIN) == 1


def test_the_report_of_a_fit_and_its_audit_print_the_warnings(capsys):
    assert main(["report", str(OLDER_FIT), "--out", "report"]) == 0
    assert THIN in capsys.readouterr().err
    assert main(["audit", "--scenario", str(OLDER_FIT), "--out", "audit"]) == 0
    assert THIN in capsys.readouterr().out


def test_warnings_follow_a_teacher_that_believes_in_the_fit():
    clean = Scenario.load(OLDER_FIT, fit_warnings=[])
    results = evaluate(f"greedy:model={OLDER_FIT}", clean, runs=2, students=1)
    assert f"believes in: {THIN}" in repr(results)


def test_warnings_follow_a_teacher_that_was_trained_on_the_fit(tmp_path, capsys):
    folder = shutil.copytree(ROOT / "agents" / "weights" / "ppo-timing", tmp_path / "mine")
    with (folder / "scenario.toml").open("a") as file:
        file.write(f'fit_warnings = "{THIN}"\n')
    assert main(["benchmark", "--teachers", "mine", "--tasks", "Timing", "--quiet"]) == 0
    assert f"mine was trained on: {THIN}" in capsys.readouterr().out


def test_an_older_copy_still_says_that_its_fit_found_no_memory(tmp_path):
    text = (OLDER_FIT / "scenario.toml").read_text() + "shows_memory = false\n"
    (tmp_path / "copy.toml").write_text(text)
    assert "Do not rely on it" in Tutor("copy.toml").notes[0]


@pytest.mark.parametrize("scenario", [SMALL, SMALL_DECK, FIT])
def test_a_file_of_ours_is_refused_wherever_it_is_cut(tmp_path, scenario):
    Scenario.load(scenario).save("whole.toml")
    text = (tmp_path / "whole.toml").read_text()
    last_line = len(text) - len(text.splitlines(True)[-1])
    line_ends = [place + 1 for place in range(last_line) if text[place] == "\n"]
    for end in [*line_ends, *range(0, last_line, 13)]:
        (tmp_path / "cut.toml").write_text(text[:end])
        with pytest.raises(InputError, match=r"cut\.toml"):
            Scenario.load("cut.toml")


def test_a_fitted_file_may_be_edited(tmp_path):
    lines = (FIT / "scenario.toml").read_text().splitlines()
    kept = [line for line in lines if not line.startswith(("miss_rate", "retention_weeks"))]
    (tmp_path / "edited.toml").write_text("\r\n".join([*kept, "exam_day = 400"]))
    assert Scenario.load("edited.toml") == Scenario.load(FIT, exam_day=400)


def test_an_older_fits_file_that_lost_its_last_line_says_so(tmp_path):
    file = shutil.copytree(OLDER_FIT, tmp_path / "fit") / "scenario.toml"
    assert not any("has lost" in note for note in Tutor("fit").notes)
    file.write_text("".join(file.read_text().splitlines(True)[:-1]))
    assert any("has lost attempt_weights" in note for note in Tutor("fit").notes)


KILLED_WHILE_SAVING = """
import os, sys, teachenv
fit = teachenv.Fit.load(sys.argv[1])
written = []
os.fsync = lambda file: os._exit(9) if len(written) == 2 else written.append(file)
fit.save("out")
"""


def test_a_fit_that_is_killed_leaves_an_existing_folder_empty(tmp_path):
    out = tmp_path / "out"
    out.mkdir(mode=0o750)
    assert subprocess.run([sys.executable, "-c", KILLED_WHILE_SAVING, OLDER_FIT]).returncode == 9
    assert not list(out.iterdir())
    Fit.load(OLDER_FIT).save(out)
    assert is_warned(out)
    assert out.stat().st_mode & 0o777 == 0o750
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


@pytest.mark.parametrize("name", [".", "link"])
def test_the_working_folder_and_a_link_stay_what_they_are(tmp_path, name):
    if name == "link":
        (tmp_path / "target").mkdir()
        (tmp_path / "link").symlink_to("target")
    Fit.load(FIT).save(name)
    assert Fit.load(name).scenario == Scenario.load(FIT)
    assert files_in(tmp_path / name).keys() == files_in(FIT).keys()
    assert (tmp_path / name).is_symlink() == (name == "link")
