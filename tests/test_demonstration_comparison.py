"""Comparing and training teachers of driving, and what that stores."""

import json
import shutil

import pandas as pd
import pytest
from scipy import stats
from support import ROOT, files_in

from teachenv.cli import main
from teachenv.demonstration import comparison
from teachenv.demonstration.comparison import RoadResults, compare
from teachenv.demonstration.simulation import STUDENTS
from teachenv.demonstration.teachers import FIXED, road_teacher
from teachenv.report.stored import stored_sections

SAMPLE = ROOT / "tests" / "samples" / "v1" / "demonstration"
each_student = pytest.mark.parametrize("student", STUDENTS)


@each_student
def test_informed_teachers_lead_the_agnostic_one_on_unseen_roads(student):
    teachers = FIXED | {"ppo": road_teacher("ppo", student)}
    results = compare(teachers, student, 12, seed=1)
    for teacher, other in [*((t, "agnostic") for t in list(FIXED)[1:]), ("ppo", "black-box")]:
        row = results.summary(other).loc[teacher]
        assert row["mean_progress_diff"] > row["mean_progress_diff_ci"], teacher


def test_the_stored_sample_opens_and_is_repeated_at_any_batch_size(monkeypatch):
    stored = RoadResults.load(SAMPLE)
    teachers = {name: FIXED[name] for name in ("agnostic", "black-box")}
    teachers["trained"] = road_teacher(SAMPLE / "trained.safetensors", "rewards")
    monkeypatch.setattr(comparison, "_BATCH", 2)
    again = compare(teachers, "rewards", 3)
    pd.testing.assert_frame_equal(stored.runs, again.runs)
    pd.testing.assert_frame_equal(stored.curves, again.curves)


def test_the_summary_is_scipys_paired_interval():
    stored = RoadResults.load(SAMPLE)
    scores = {
        name: rows["mean_progress"].to_numpy() for name, rows in stored.runs.groupby("teacher")
    }
    for name in ("agnostic", "trained"):
        low, high = stats.ttest_rel(scores[name], scores["black-box"]).confidence_interval()
        row = stored.summary("black-box").loc[name]
        assert row["mean_progress_diff"] == pytest.approx((high + low) / 2)
        assert row["mean_progress_diff_ci"] == pytest.approx((high - low) / 2)
        assert row["mean_progress_ci"] == pytest.approx(
            stats.t.ppf(0.975, 2) * stats.sem(scores[name])
        )
        assert row["mean_progress_wins"] == (scores[name] > scores["black-box"]).sum()


def test_the_command_trains_compares_and_is_reported(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.py").write_text("def worst(seen): return seen['reward_gap'].argmax()")
    flags = "--teachers agnostic black-box own.py:worst --train 1600 --runs 4 --out out --quiet"
    assert main(["demonstrate", *flags.split()]) == 0
    scores = pd.read_csv("out/runs.csv").groupby("teacher")["mean_progress"].mean()
    assert scores["own.py:worst"] == scores["black-box"]
    assert scores["trained"] > scores["agnostic"]
    lead = f"{scores['trained'] - scores['agnostic']:+.4f} ±"
    assert lead in capsys.readouterr().out
    assert main(["report", "out"]) == 0
    assert lead in (tmp_path / "out/report/index.html").read_text()
    assert (tmp_path / "out/report/figures/road-progress.png").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--teachers blackbox", "Did you mean 'black-box'"),
        ("--student das3h", "demonstrations, rewards"),
        ("--runs 1e6", "from 1 to 100,000"),
        ("--seed -1", "seed must be"),
        ("--train 0", "train must be"),
        ("--train 1e6 --out old", "nothing is overwritten"),
        ("--teachers old/trained.safetensors", "is for the student 'rewards'"),
        ("--teachers absent.safetensors", "missing"),
        ("--teachers review.safetensors", "not a teacher of roads"),
        ("--teachers later.safetensors", "reads up to 1"),
        ("--teachers own.py:far", "The road from own.py:far must be"),
        ("--teachers own.py:three", "not a function"),
    ],
)
def test_bad_input_is_named_and_leaves_nothing(tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(SAMPLE, "old")
    shutil.copy(ROOT / "agents/weights/ppo/weights.safetensors", "review.safetensors")
    weights = (SAMPLE / "trained.safetensors").read_bytes()
    (tmp_path / "later.safetensors").write_bytes(
        weights.replace(b'version\\": 1', b'version\\": 2')
    )
    (tmp_path / "own.py").write_text("three = 3\ndef far(seen): return 40")
    before = files_in(tmp_path)
    assert main(["demonstrate", "--quiet", *arguments.split()]) == 2
    assert message in capsys.readouterr().err
    assert files_in(tmp_path) == before


def test_a_cut_table_costs_a_report_only_what_needs_it(tmp_path):
    folder = shutil.copytree(SAMPLE, tmp_path / "copy")
    lines = (folder / "curves.csv").read_bytes().splitlines(keepends=True)
    (folder / "curves.csv").write_bytes(b"".join(lines[:-1]))
    (section,), (warning,) = stored_sections(folder)
    assert "curves.csv was cut or edited" in warning
    assert [part.name for part in section.parts] == ["roads-rewards"]


@each_student
def test_the_shipped_teachers_were_trained_as_the_docs_say(student):
    from teachenv_agents import roads, tensors

    records = [json.loads(tensors.read_tensors(file)[1]) for file in roads.shipped(student)]
    assert [record["seed"] for record in records] == [0, 1, 2]
    page = (ROOT / "docs" / "environments" / "demonstration-teaching.md").read_text()
    for record in records:
        assert record["hyperparameters"] == roads.HYPERPARAMETERS
        assert f"--train {record['steps']}`" in page
