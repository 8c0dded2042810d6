import pandas as pd
import pytest
from PIL import Image
from support import SMALL

from teachenv import InputError, Robustness, evaluate, robustness, train
from teachenv.cli import main

TEACHERS = ["random", "greedy-multi:model=prior", "greedy:model=fsrs", "greedy-multi", "ppo"]
SAMPLE = {"runs": 20, "students": 2}


@pytest.fixture(scope="module")
def result():
    return robustness(TEACHERS, SMALL, kinds=["das3h", "hlr", "fsrs"], held_out=["fsrs"], **SAMPLE)


def test_gaps_are_from_the_best_history_only_teacher_of_each_column(result):
    column = result.matrix().query("student == 'hlr'").set_index("teacher")
    same = ["random", "greedy-multi:model=das3h", "greedy:model=fsrs", "greedy-multi"]
    scores = evaluate(same, SMALL.replace(student="hlr"), **SAMPLE).summary()["acp_r"]
    assert list(column.index) == TEACHERS[:4]
    assert column["gap"].tolist() == pytest.approx((scores - scores.iloc[:3].max()).tolist())


def test_worst_cases_with_and_without_the_held_out_kind(result):
    gaps = result.matrix().pivot(index="teacher", columns="student", values="gap")
    worst = result.worst_cases().loc[gaps.index]
    assert worst["gap"].tolist() == gaps.min(axis=1).tolist()
    assert worst["gap_without_held_out"].tolist() == gaps.drop(columns="fsrs").min(axis=1).tolist()
    assert result.worst_cases().index[-1] == "ppo"


def test_it_survives_its_folder(result, tmp_path):
    result.save(tmp_path)
    pd.testing.assert_frame_equal(Robustness.load(tmp_path).worst_cases(), result.worst_cases())


def test_a_trained_teacher_keeps_the_belief_it_was_trained_with(tmp_path):
    settings = {"steps": 300, "validation_runs": 4, "hyper": {"round_steps": 60}}
    teacher = train(tmp_path, SMALL, knowledge="history", mix=[{"student": "hlr"}], **settings)
    scores = [
        evaluate(teacher, SMALL.replace(student="fsrs", belief=belief), **SAMPLE).runs["acp_r"]
        for belief in (None, "das3h", "act-r")
    ]
    assert scores[0].equals(scores[1])
    assert scores[0].equals(scores[2])


def test_the_command_prints_a_table_and_draws_a_heat_map(tmp_path, capsys):
    name = tmp_path / "$a^^$.py"
    name.write_text("def pick(view): return view.random()")
    flags = (
        "--scenario flashcards --set steps=5 --kinds hlr fsrs --runs 3 --quiet --teachers greedy"
    )
    assert main(["robustness", *flags.split(), f"{name}:pick", "--out", str(tmp_path / "out")]) == 0
    assert "worst case" in capsys.readouterr().out
    assert Image.open(tmp_path / "out" / "heat_map.png").width > 500
    assert len(pd.read_csv(tmp_path / "out" / "matrix.csv")) == 4


@pytest.mark.parametrize(
    ("teachers", "settings", "message"),
    [
        (["greedy"], {}, "best history-only teacher"),
        (["random", "gredy"], {}, "Did you mean 'greedy'"),
        (["random"], {"kinds": ["hrl"]}, "Unknown student"),
        (["random"], {"kinds": ["hlr"], "held_out": ["fsrs"]}, "Unknown held-out kind"),
    ],
)
def test_bad_requests_name_the_fix(teachers, settings, message):
    with pytest.raises(InputError, match=message):
        robustness(teachers, SMALL, **settings)
