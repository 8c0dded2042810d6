import re
import shlex
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd
import pytest
from support import ROOT

from teachenv import Scenario, evaluate
from teachenv.cli import main
from teachenv.evaluation.published import published_on
from teachenv.reproduction.learned import LEARNED
from teachenv.reproduction.tasks import DQN, PPO, STOCK
from teachenv.scenarios.tasks import BY_ID
from teachenv_agents.folders import TeacherRecord
from teachenv_agents.hyperparameters import hyperparameters_for
from teachenv_agents.shipped import FOLDER, seed_folders, trained_for
from teachenv_agents.training import Training

NAMES = sorted(folder.name for folder in FOLDER.iterdir())
OF_BENCHMARK = [task.teacher for task in BY_ID.values()]


@pytest.mark.parametrize("name", NAMES)
def test_the_documented_command_has_the_settings_of_the_shipped_teacher(
    name, tmp_path, monkeypatch
):
    page = (ROOT / "docs" / "comparing" / "teachers.md").read_text()
    command = re.search(rf"^\| `{name}` \| `teachenv (train.*?)` \|", page, re.MULTILINE)[1]
    monkeypatch.setattr(Training, "run", lambda *_, **__: None)
    assert main([*shlex.split(command), "--out", str(tmp_path)]) == 0
    planned = TeacherRecord.read(tmp_path)
    shipped = TeacherRecord.read(FOLDER / name)
    assert planned.settings == shipped.settings
    hyper = type(hyperparameters_for(shipped.settings))
    assert hyper.take(planned.recipe) == hyper.take(shipped.recipe)  # Older ones have fewer keys.
    assert Scenario.load(tmp_path) == Scenario.load(FOLDER / name)
    assert sum(path.stat().st_size for path in (FOLDER / name).iterdir()) < 10**6


@pytest.mark.parametrize("name", [*chain(*LEARNED.values()), *OF_BENCHMARK])
def test_the_other_seeds_differ_in_nothing_else(name):
    seeds = range(5 if name in OF_BENCHMARK else 3)
    for seed, folder in zip(seeds, seed_folders(name), strict=True):
        shipped = TeacherRecord.read(FOLDER / name)
        record = TeacherRecord.read(folder)
        assert record.settings == replace(shipped.settings, seed=seed)
        assert record.recipe == shipped.recipe
        assert Scenario.load(folder) == Scenario.load(FOLDER / name)


@pytest.mark.parametrize("id", BY_ID)
def test_the_published_learners_have_all_their_seeds_and_ppos_are_the_shipped_ones(id):
    runs, curves = published_on(id, [PPO, DQN, STOCK])
    assert runs.groupby("teacher")["seed"].nunique().to_dict() == {PPO: 5, DQN: 3, STOCK: 3}
    for seed, folder in enumerate(seed_folders(BY_ID[id].teacher)):
        published = curves[(curves["teacher"] == PPO) & (curves["seed"] == seed)]["objective"]
        shipped = pd.read_csv(folder / "curves.csv")["lead"]
        assert np.diff(published) == pytest.approx(np.diff(shipped), abs=1e-5)


@pytest.mark.parametrize(
    ("scenario", "rival", "names"),
    [
        ("standard", "greedy-multi", ["dqn", "ppo"]),
        ("standard", "greedy-multi:model=prior", ["ppo-history"]),
        ("atypical", "greedy-multi", ["dqn-atypical", "ppo-atypical", "ppo-item-atypical"]),
        ("flashcards", "greedy", ["dqn-flashcards", "ppo-flashcards"]),
    ],
)
def test_each_beats_its_rival_and_is_a_default_of_its_scenario(scenario, rival, names):
    loaded = Scenario.load(scenario)
    runs = 60 if loaded.is_deck else 600
    summary = evaluate([rival, *names], loaded, runs=runs, students=1, seed=1).summary().loc[names]
    assert (summary[f"{loaded.objective}_diff"] > summary[f"{loaded.objective}_diff_ci"]).all()
    assert summary["infeasible"].sum() == 0
    assert set(names) <= set(trained_for(loaded))
    assert trained_for(loaded.replace(miss_rate=0.1)) == []
