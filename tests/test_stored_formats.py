"""Files of each released format version still open, and mean what they meant."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
import torch
from safetensors.torch import load_file
from support import assert_same

from teachenv import Experiment, Fit, Results, Robustness, Scenario, evaluate, run_experiment, train

V1 = Path(__file__).parent / "samples" / "v1"
V2 = V1.with_name("v2")


def test_results_and_their_scenario():
    results = Results.load(V1 / "results")
    assert results.runs["acp_r"].mean() == pytest.approx(0.5013878649505247)
    again = evaluate(results.record["teachers"], Scenario.load(V1 / "results"), runs=3, students=2)
    assert again.summary()["acp_r"].tolist() == pytest.approx(results.summary()["acp_r"].tolist())


def test_results_of_the_first_format_can_be_saved_in_the_present_one(tmp_path):
    Results.load(V1 / "results").save(tmp_path)
    assert_same(Results.load(tmp_path), Results.load(V1 / "results"))


def test_results_of_the_second_format():
    stored = Results.load(V2 / "results")
    again = evaluate(stored.record["teachers"], V2 / "results", runs=3, students=2, tuning_runs=2)
    for name in ("runs", "curves", "tuning", "skills", "tuning_skills", "schedule"):
        pd.testing.assert_frame_equal(getattr(stored, name), getattr(again, name))
    assert stored.training["steps"].max() == 2_004_480


def test_an_experiment_and_its_file(tmp_path):
    stored = Experiment.load(V2 / "experiment").summary()
    assert stored["reviews_per_week"].tolist() == [1, 2]
    copy = shutil.copytree(V2 / "experiment", tmp_path / "copy")
    pd.testing.assert_frame_equal(run_experiment(V2 / "experiment.toml", copy).summary(), stored)


def test_a_teacher():
    runs = evaluate(V1 / "teacher", V1 / "teacher", runs=3, students=1).runs
    assert runs["acp_r"].mean() == pytest.approx(0.5622501529095175)


def test_a_checkpoint(tmp_path):
    resumed = train(shutil.copytree(V1 / "interrupted", tmp_path / "copy"), resume=True)
    ours, stored = (load_file(each / "weights.safetensors") for each in (resumed, V1 / "teacher"))
    torch.testing.assert_close(ours, stored, atol=1e-3, rtol=0)


def test_a_checkpoint_with_a_replay_buffer(tmp_path):
    resumed = train(shutil.copytree(V1 / "interrupted-dqn", tmp_path / "copy"), resume=True)
    losses = pd.read_csv(resumed / "curves.csv")["loss"]
    # These are the last rounds' in the release that wrote it, where it was not interrupted.
    assert losses[-3:].tolist() == pytest.approx([0.0065338, 0.0025131, 0.0065573], rel=1e-2)


def test_a_teacher_and_a_checkpoint_on_the_outlook(tmp_path):
    resumed = train(shutil.copytree(V2 / "interrupted", tmp_path / "copy"), resume=True)
    assert pd.read_csv(resumed / "curves.csv")["steps"].tolist() == [48, 96, 144]
    runs = evaluate(V2 / "teacher", V2 / "teacher", runs=3, students=1).runs
    assert runs["acp_r"].mean() == pytest.approx(0.4042509644675237)


def test_a_fit_and_a_robustness_matrix():
    fit = Fit.load(V1 / "fit")
    assert fit.record["auc"] == pytest.approx(0.8229430953243929)
    assert fit.scenario.replace(**fit.refits[0]).skills == 3
    assert Robustness.load(V1 / "robustness").matrix()["student"].tolist() == ["hlr"]
