import io
import json

import numpy as np
import pandas as pd
import pytest
from reference import introduced_student
from scipy.optimize import minimize_scalar
from support import random_course

from teachenv import InputError, Scenario, recommend, simulate_log
from teachenv.cli import main

COURSE = random_course(np.random.default_rng(1))
SCENARIO = Scenario.from_das3h(**COURSE, answers="drawn")
DAY = 86_400


@pytest.mark.parametrize(
    ("teacher", "scenario"),
    [
        ("greedy-multi:model=prior", SCENARIO),
        ("ppo-history", SCENARIO.replace(known="easiness")),
        ("least-practised-multi", SCENARIO.replace(start_date="2027-01-04")),
        ("mu-back", SCENARIO.replace(introductions_are_attempts=False)),
        ("greedy", SCENARIO.replace(ability=0.4)),
        ("ppo", SCENARIO.replace(ability=0.4)),
        ("leitner", Scenario(cards=4, steps=9)),
        ("greedy:model=prior", Scenario(cards=4, steps=9, days_per_step=0.1)),
    ],
)
def test_it_chooses_what_the_teacher_chose_in_the_simulator(teacher, scenario):
    log = simulate_log(scenario, teacher, students=3, seed=4)
    is_answer = log["item"] != "introduction"
    step = is_answer.groupby(log["learner"]).cumsum()
    for now in range(scenario.steps):
        chosen = log[is_answer & (step == now + 1)]
        advice = recommend(
            log[step <= now],
            scenario,
            teacher,
            at=chosen["time"].iloc[0],
            count=1,
            seed=4,
            learners=["0", "1", "2"],
        )
        assert advice["item"].tolist() == chosen["item"].tolist()


def test_it_never_uses_later_answers():
    log = simulate_log(SCENARIO, students=4)
    flipped = log.assign(correct=log["correct"].where(log["time"] <= 15 * DAY, 1 - log["correct"]))
    advice = [
        recommend(each, SCENARIO, at=15 * DAY)
        for each in (log, flipped, log[log["time"] <= 15 * DAY])
    ]
    assert advice[0].equals(advice[1])
    assert advice[0].equals(advice[2])
    assert not recommend(log, SCENARIO).equals(recommend(flipped, SCENARIO))


def test_recall_and_gain_are_the_models_at_the_most_probable_ability():
    log = simulate_log(SCENARIO, students=1, seed=2)
    answers = log[log["item"] != "introduction"]

    def replay(ability):
        student, cost = introduced_student(COURSE, ability, [0, 7, 14, 21]), ability**2 / 2
        for row in answers.itertuples():
            item, day = int(row.item), row.time / DAY
            chance = student.chance(day, COURSE["item_skills"][item], COURSE["difficulty"][item])
            cost -= np.log(chance if row.correct else 1 - chance)
            student.practise(day, COURSE["item_skills"][item], row.correct)
        return student, cost

    student, _ = replay(minimize_scalar(lambda ability: replay(ability)[1]).x)
    advice = recommend(log, SCENARIO, at=25 * DAY, exam=40 * DAY, count=2)
    chances = [
        student.chance(25, COURSE["item_skills"][j], COURSE["difficulty"][j])
        for j in map(int, advice["item"])
    ]
    assert advice["recall"].tolist() == pytest.approx(chances, abs=1e-6)
    skills, gain = list(map(int, advice["skills"][0])), 0
    for won, chance in ((True, chances[0]), (False, 1 - chances[0])):
        for k in skills:
            gain += chance * (
                student.chance(40, [k], 1, [(25, k, won)]) - student.chance(40, [k], 1)
            )
    assert advice["expected_gain"][0] == pytest.approx(gain / 4, abs=1e-6)


@pytest.mark.parametrize("at", [None, -DAY, 10 * DAY, 900 * DAY])
def test_a_new_learner_gets_feasible_items(at):
    empty = pd.DataFrame(columns=["learner", "item", "time", "correct"])
    advice = recommend(empty, SCENARIO, at=at)
    assert advice["rank"].tolist() == [1, 2, 3]
    latest = max(int(skill) for skills in advice["skills"] for skill in skills)
    assert latest <= {None: 0, -DAY: 0, 10 * DAY: 1}.get(at, 3)


def test_items_outside_the_course_count_by_their_skills_or_are_reported():
    def advice(*rows):
        table = pd.DataFrame(rows, columns=["learner", "item", "time", "correct", "skills"])
        return recommend(table, SCENARIO.replace(ability=0), at=20 * DAY)

    known = advice(("a", "1", 15 * DAY, 1, "1"))
    other = advice(("a", "new", 15 * DAY, 1, "1"), ("a", "odd", 16 * DAY, 1, "elsewhere"))
    assert known.equals(other)
    assert other.attrs["notes"] == ["Rows not used, on none of the scenario's skills: 1."]
    with pytest.raises(InputError, match="None of the log's items"):
        advice(("a", "odd", 16 * DAY, 1, "elsewhere"))


@pytest.mark.parametrize(
    ("scenario", "settings", "message"),
    [
        ("standard", {}, "draws new items"),
        (SCENARIO, {"exam": DAY}, "exam is not after"),
        (SCENARIO, {"at": "2027-01-01"}, "not on its clock"),
        (SCENARIO.replace(start_date="2027-01-04"), {}, "log has no dates"),
        (SCENARIO, {"count": 0}, "count must be"),
    ],
)
def test_bad_requests_name_the_fix(scenario, settings, message):
    with pytest.raises(InputError, match=message):
        recommend(simulate_log(SCENARIO, students=1), scenario, **settings)


def test_names_stay_text_in_each_output(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    item, skill, learner = "=cmd()", "[red]\x1b[2J", "@me"
    Scenario(item_skills=[[0]], item_names=[item], skill_names=[skill]).save("scenario.toml")
    (tmp_path / "log.csv").write_text(f"learner,item,time,correct\n{learner},{item},5,1\n")
    command = ["recommend", "log.csv", "--scenario", ".", "--count", "1"]
    assert main(command) == 0
    assert r"[red]\x1b[2J" in capsys.readouterr().out
    assert main([*command, "--out", "a.csv"]) == main([*command, "--out", "a.json"]) == 0
    assert pd.read_csv("a.csv").loc[0, ["learner", "item"]].tolist() == ["'@me", "'=cmd()"]
    (row,) = json.loads((tmp_path / "a.json").read_text())["recommendations"]
    assert (row["learner"], row["item"], row["skills"]) == (learner, item, [skill])
    assert main([*command, "--out", "a.csv"]) == 2
    capsys.readouterr()
    assert main([*command, "--format", "csv"]) == 0
    assert pd.read_csv(io.StringIO(capsys.readouterr().out)).equals(pd.read_csv("a.csv"))
