import io
import json

import numpy as np
import pandas as pd
import pytest
from reference import introduced_student
from support import random_course

from teachenv import InputError, Scenario, Tutor, recommend, simulate_log
from teachenv.cli import main

COURSE = random_course(np.random.default_rng(1))
SCENARIO = Scenario.from_das3h(**COURSE, answers="drawn")
SPACED = SCENARIO.replace(student="spaced", learnability=0.3, known="learnability")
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
        ("greedy-rested:model=prior", SPACED.replace(objective="log_recall")),
        ("greedy-per-cost:model=fsrs", SPACED),
        ("ppo-robust", SPACED),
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


def test_recall_and_gain_are_the_models_averaged_over_the_ability():
    log = simulate_log(SCENARIO, students=1, seed=2)
    answers = log[log["item"] != "introduction"]
    abilities = np.linspace(-4, 4, 81)
    students = [introduced_student(COURSE, ability, [0, 7, 14, 21]) for ability in abilities]
    weights = np.exp(-(abilities**2) / 2)

    def chances(day, skills, difficulty, also=()):
        return np.array([student.chance(day, skills, difficulty, also) for student in students])

    for row in answers.itertuples():
        item = int(row.item)
        day = row.time / DAY
        chance = chances(day, COURSE["item_skills"][item], COURSE["difficulty"][item])
        weights *= chance if row.correct else 1 - chance
        for student in students:
            student.practise(day, COURSE["item_skills"][item], row.correct)
    weights /= weights.sum()
    for row in recommend(log, SCENARIO, at=25 * DAY, exam=40 * DAY, count=4).itertuples():
        skills = list(map(int, row.skills))
        chance = weights @ chances(25, skills, COURSE["difficulty"][int(row.item)])
        assert row.recall == pytest.approx(chance, abs=0.015)
        gain = sum(
            share * weights @ (chances(40, [k], 1, [(25, k, won)]) - chances(40, [k], 1))
            for k in skills
            for won, share in ((True, chance), (False, 1 - chance))
        )
        assert row.expected_gain == pytest.approx(gain / 4, rel=0.1, abs=0.001)


@pytest.mark.parametrize("at", [None, -DAY, 10 * DAY, 900 * DAY])
def test_a_new_learner_gets_feasible_items(at):
    empty = pd.DataFrame(columns=["learner", "item", "time", "correct"])
    advice = recommend(empty, SCENARIO, at=at)
    assert advice["rank"].tolist() == [1, 2, 3][: len(advice)] != []
    assert advice["item"].is_unique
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
    item = "=cmd()"
    skill = "[red]\x1b[2J"
    learner = "@me"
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


def test_the_commands_for_a_plan_and_for_mastery(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    scenario = SPACED.replace(start_date="2027-01-04", skill_names=["=a", "b", "c", "d"])
    scenario.save("scenario.toml")
    simulate_log(scenario, students=2).to_csv("log.csv", index=False)
    tutor = Tutor(scenario)
    common = ["log.csv", "--scenario", ".", "--at", "2027-02-01"]
    tutor.observe_log("log.csv")
    plan = tutor.plan("1", "2027-02-01", "2027-02-04", 2, exclude="0")
    command = ["recommend", *common, "--plan", "--learners", "1", "--per-day", "2"]
    assert main(command) == 2
    assert "Give --exam" in capsys.readouterr().err
    command += ["--exam", "2027-02-04", "--exclude", "0"]
    assert main(command) == main([*command, "--out", "plan.json"]) == 0
    assert f"forecast is {plan.attrs['forecast']:.1%} with this plan" in capsys.readouterr().out
    rows = pd.DataFrame(json.loads((tmp_path / "plan.json").read_text())["recommendations"])
    assert rows["item"].tolist() == plan["item"].tolist()
    assert rows["time"].iloc[-1] == "2027-02-03 00:00:00"
    assert main(["mastery", *common, "--out", "class"]) == 0
    stored = pd.read_csv("class/mastery.csv")
    mastery = tutor.mastery("2027-02-01")
    assert stored["recall"].tolist() == pytest.approx(mastery["recall"].tolist())
    assert stored["skill"][0] == "'=a"
    weakest = mastery.loc[mastery["recall"].idxmin()]
    assert f"{weakest.skill}: {weakest.recall:.0%} ({weakest.low:.0%}" in capsys.readouterr().out
    assert (tmp_path / "class" / "mastery.png").read_bytes().startswith(b"\x89PNG")


def test_mastery_refuses_a_class_that_is_too_large(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Scenario(cards=100_000).save("scenario.toml")
    pd.DataFrame({"learner": range(501), "item": 0, "time": 5, "correct": 1}).to_csv("log.csv")
    assert main(["mastery", "log.csv", "--scenario", "."]) == 2
    assert "over 50,000,000 learners x skills" in capsys.readouterr().err
