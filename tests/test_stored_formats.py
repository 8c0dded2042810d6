"""Files of each released format version still open, and mean what they meant."""

import shutil
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from teachenv import Fit, Results, Robustness, Scenario, evaluate, train

V1 = Path(__file__).parent / "samples" / "v1"


def test_results_and_their_scenario():
    results = Results.load(V1 / "results")
    assert results.runs["acp_r"].mean() == pytest.approx(0.5013878649505247)
    again = evaluate(results.record["teachers"], Scenario.load(V1 / "results"), runs=3, students=2)
    assert again.summary()["acp_r"].tolist() == pytest.approx(results.summary()["acp_r"].tolist())


def test_a_teacher():
    runs = evaluate(V1 / "teacher", V1 / "teacher", runs=3, students=1).runs
    assert runs["acp_r"].mean() == pytest.approx(0.5622501529095175)


def test_a_checkpoint(tmp_path):
    resumed = train(shutil.copytree(V1 / "interrupted", tmp_path / "copy"), resume=True)
    ours, stored = (load_file(each / "weights.safetensors") for each in (resumed, V1 / "teacher"))
    torch.testing.assert_close(ours, stored, atol=1e-3, rtol=0)


def test_a_fit_and_a_robustness_matrix():
    fit = Fit.load(V1 / "fit")
    assert fit.record["auc"] == pytest.approx(0.8229430953243929)
    assert fit.scenario.replace(**fit.refits[0]).skills == 3
    assert Robustness.load(V1 / "robustness").matrix()["student"].tolist() == ["hlr"]
