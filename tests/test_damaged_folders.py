"""A damaged file costs a report only the part that needs it, and one report owns its folder."""

import shutil
import subprocess
import sys

import pytest
from bs4 import BeautifulSoup
from support import ROOT, files_in

from teachenv import InputError, Results
from teachenv.cli import main
from teachenv.report.charts import Chart

SAMPLES = ROOT / "tests" / "samples"
CELL = "current/1-standard-reviews_per_week-1"
DAMAGES = {
    "mid-line": lambda text: text[:-4],
    "line end": lambda text: b"".join(text.splitlines(True)[:-1]),
    "first line": lambda text: text.splitlines(True)[0],
    "empty": lambda text: b"",
    "garbled": lambda text: text.replace(b"0", b"x").replace(b"1", b"\x00"),
}


@pytest.fixture(autouse=True)
def undrawn(monkeypatch):
    """Drawing is most of a report's time, and is tested elsewhere."""
    monkeypatch.setattr(Chart, "render", lambda _: {"png": b"png"})


def report(folder):
    assert main(["report", str(folder)]) == 0
    return BeautifulSoup((folder / "report" / "index.html").read_bytes(), "html.parser")


@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.parametrize(
    ("folder", "file", "lost", "kept"),
    [
        ("v2/results", "curves.csv", "figures/acp.png", "tables/comparison.md"),
        ("v1/results", "curves.csv", "figures/acp.png", "tables/comparison.md"),
        ("v2/results", "skills.csv", "figures/by-skill.png", "figures/acp.png"),
        ("v2/results", "schedule.csv", "figures/schedule.png", "figures/acp.png"),
        ("v2/results", "tuning.csv", "figures/sweep-mu-back.png", "figures/acp.png"),
        ("v2/results", "tuning_skills.csv", "figures/sweep-mu-back-by-skill.png", "index.html"),
        ("v2/results", "runs.csv", "tables/comparison.md", "figures/acp.png"),
        ("v2/results", "scenario.toml", "figures/q-matrix.png", "tables/stored-scores.md"),
        ("v2/results", "results.json", "tables/comparison.md", "tables/stored-scores.md"),
        ("v1/fit", "calibration.csv", "figures/calibration.png", "tables/fit.md"),
        ("v1/fit", "scenario.toml", "figures/q-matrix.png", "figures/calibration.png"),
        ("v1/teacher", "curves.csv", "figures/training-curves.png", "index.html"),
        ("v1/robustness", "student-0/curves.csv", "", "tables/gaps.md"),
        ("v1/robustness", "student-0/runs.csv", "tables/gaps.md", "index.html"),
        ("v2/experiment", f"{CELL}/runs.csv", "", "tables/grid.md"),
    ],
)
def test_only_the_damaged_part_is_left_out(tmp_path, capsys, damage, folder, file, lost, kept):
    copy = shutil.copytree(SAMPLES / folder, tmp_path / "copy")
    (copy / file).write_bytes(DAMAGES[damage]((copy / file).read_bytes()))
    assert file in report(copy).select_one(".warning").text
    printed = capsys.readouterr().err
    assert file in printed
    assert "A fault in teachenv" not in printed
    files = files_in(copy / "report")
    assert kept in files
    assert lost not in files
    for name in files:
        assert not name.startswith("tables/") or b"Warning:" in files[name] or "standard" in name


def test_whole_folders_of_every_format_get_no_warning(tmp_path):
    for name in ("v1/results", "v1/robustness", "v1/teacher", "v2/results", "v2/experiment"):
        shutil.copytree(SAMPLES / name, tmp_path / name)
    Results.load(SAMPLES / "v1" / "results").save(tmp_path / "saved again")
    shutil.copytree(SAMPLES / "v1" / "fit", tmp_path / "fit")
    assert not [text for text in report(tmp_path).select(".warning") if "left out" in text.text]


def test_a_table_of_any_length_is_known_to_be_cut(tmp_path):
    Results.load(SAMPLES / "v2" / "results").save(tmp_path)
    file = tmp_path / "training.csv"
    file.write_bytes(DAMAGES["line end"](file.read_bytes()))
    with pytest.raises(InputError, match=r"training\.csv was cut"):
        Results.load(tmp_path)


def test_an_unfinished_training_is_drawn_with_a_warning(tmp_path):
    page = report(shutil.copytree(SAMPLES / "v1" / "interrupted", tmp_path / "copy"))
    assert "has not finished" in page.select_one(".warning").text
    assert page.img


@pytest.mark.parametrize(
    "command", [["report", str(SAMPLES / "v1" / "fit")], ["reproduce", "paper"]]
)
def test_a_second_command_keeps_out_of_a_report_that_is_being_written(tmp_path, capsys, command):
    out = tmp_path / "out"
    hold = "import sys; from teachenv.support.storage import owned\n"
    hold += "with owned(sys.argv[1]): print(flush=True); sys.stdin.read()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", hold, out], **pipes) as holder:
        holder.stdout.readline()
        assert main([*command, "--out", str(out)]) == 2
    assert "Another command is at work" in capsys.readouterr().err
    assert not out.exists()


def test_a_fault_of_ours_is_not_called_damage(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("teachenv.report.comparison_charts.by_skill", lambda results: [][0])
    page = report(shutil.copytree(SAMPLES / "v2" / "results", tmp_path / "copy"))
    warning = page.select_one(".warning").text
    assert "A fault in teachenv" in warning
    assert "damage" not in warning
    assert "Traceback" in capsys.readouterr().err
    assert (tmp_path / "copy" / "report" / "figures" / "acp.png").exists()


@pytest.mark.parametrize(
    ("folder", "file", "old", "new"),
    [
        ("v2/results", "results.json", '"baseline"', '"base"'),
        ("v2/results", "results.json", '"runs": 3', '"runs": "three"'),
        ("v2/results", "runs.csv", "knowledge", "knows"),
        ("v2/results", "curves.csv", "mu-back", "renamed"),
        ("v1/fit", "fit.json", '"baselines"', '"others"'),
        ("v1/benchmark", "runs.csv", "objective", "score"),
        ("v1/robustness", "robustness.json", '"kinds"', '"students"'),
        ("v1/demonstration", "demonstration.json", '"student"', '"pupil"'),
        ("v2/experiment", "current/experiment.json", '"folder"', '"place"'),
    ],
)
def test_an_edit_is_not_called_a_fault_of_ours(tmp_path, folder, file, old, new):
    shutil.copytree(SAMPLES / "v1" / "teacher", tmp_path / "whole")
    edited = shutil.copytree(SAMPLES / folder, tmp_path / "copy") / file
    edited.write_text(edited.read_text().replace(old, new))
    page = report(tmp_path)
    assert f"{file} was cut or edited" in page.text
    assert "A fault in teachenv" not in page.text
