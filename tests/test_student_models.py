"""Each model of memory, through an environment, against an implementation of its own."""

import math
from datetime import UTC, datetime, timedelta
from statistics import fmean

import fsrs
import gymnasium as gym
import numpy as np
import pytest
from reference import Student
from support import SMALL, Levels, play_randomly, random_calendar, random_course

from teachenv import InputError, Policy, Scenario, StudentModel, evaluate
from teachenv.cli import main
from teachenv.evaluation.robustness import KINDS

RIGHT = [0.5, 1.5, 1.0, 2.0]
WRONG = [0.7, 0.0, -0.3, 1.0]


def hlr_exponent(skill, events, day):
    right = sum(won for _, won in events)
    half_life = 2 ** (RIGHT[skill] * right + WRONG[skill] * (len(events) - right) + 1.5)
    return 2 ** (-(day - events[-1][0]) / half_life)


def hlr_additive(skill, events, day):
    half_life = 2**3 + sum(RIGHT[skill] if won else WRONG[skill] for _, won in events)
    return 2 ** (-(day - events[-1][0]) / half_life)


def act_r(skill, events, day):
    traces = []

    def strength(now):
        return sum(max(1, 0.025 * 86400 * (now - when)) ** -decay for when, decay in traces)

    for when, _ in events:
        traces.append((when, 0.2170 * strength(when) + 0.1768))
    return 1 / (1 + math.exp(-(math.log(strength(day)) + 0.7042) / 0.2549))


def fsrs_package(skill, events, day):
    def moment(days):
        return datetime(2020, 1, 1, tzinfo=UTC) + timedelta(seconds=round(86400 * days))

    scheduler = fsrs.Scheduler(enable_fuzzing=False)
    card = fsrs.Card(card_id=1)
    for when, won in events:
        rating = fsrs.Rating.Good if won else fsrs.Rating.Again
        card, _ = scheduler.review_card(card, rating, moment(when))
    return scheduler.get_card_retrievability(card, moment(day))


HLR = {"student": "hlr", "right_weight": RIGHT, "wrong_weight": WRONG}
REFERENCES = [
    (hlr_exponent, HLR | {"bias": 1.5}),
    (hlr_additive, HLR | {"bias": 3, "rule": "additive"}),
    (act_r, {"student": "act-r", "time_scale": 0.025}),
    (fsrs_package, {"student": "fsrs"}),
]


def recall_from(reference, events, skill, day):
    past = [event for event in events[skill] if event[0] <= day]
    return reference(skill, past, day) if past else 0.0


@pytest.mark.parametrize(("reference", "settings"), REFERENCES)
@pytest.mark.parametrize("seed", range(5))
def test_a_course_equals_the_reference(reference, settings, seed):
    rng = np.random.default_rng(seed)
    item_skills = random_course(rng)["item_skills"]
    calendar = random_calendar(rng, 4)
    scenario = Scenario(item_skills=item_skills, answers="drawn", **calendar, **settings)
    infos = play_randomly(gym.make("MultiSkillReview-v0", scenario=scenario), seed)[2]
    events = [[(day, False)] for day in calendar["introduction_days"]]
    for day, info in zip(scenario.calendar.review_days, infos, strict=True):
        if info["feasible"]:
            skills = item_skills[info["item"]]
            chance = math.prod(recall_from(reference, events, k, day) for k in skills)
            assert info["p_correct"] == pytest.approx(chance, abs=1e-9)
            for k in skills:
                events[k].append((day, info["correct"]))
    recalls = [
        recall_from(reference, events, k, t) for k in range(4) for t in set(calendar["test_days"])
    ]
    assert infos[-1]["acp_r"] == pytest.approx(fmean(recalls), abs=1e-9)


@pytest.mark.parametrize(("reference", "settings"), REFERENCES)
def test_a_deck_and_its_gains_equal_the_reference(reference, settings):
    steps = 24
    events = [[] for _ in range(4)]
    readings = []

    def spy(view):
        for card in range(4):

            def to_come(also, card=card):
                past = {card: events[card] + also}
                return sum(
                    recall_from(reference, past, card, t) for t in range(view.step + 2, steps + 2)
                )

            for won in (True, False) if view.step % 6 == 0 else ():
                gain = (to_come([(view.day, won)]) - to_come([])) / steps
                assert view.model.gain(won)[0, card] == pytest.approx(gain, abs=1e-9)
        return view.random()

    spy.knowledge = "full"
    env = gym.make(
        "FlashcardReview-v0", scenario=Scenario(cards=4, steps=steps, **settings), actions="item"
    )
    policy = Policy(spy, env)
    env.reset(seed=0)
    for t in range(1, steps + 1):
        card = policy()
        info = env.step(card)[-1]
        assert info["p_correct"] == pytest.approx(recall_from(reference, events, card, t), abs=1e-9)
        events[card].append((t, info["correct"]))
        readings += [recall_from(reference, events, k, t + 1) for k in range(4)]
    final = [recall_from(reference, events, k, steps + 10) for k in range(4)]
    assert (info["mean_recall"], info["final_recall"]) == pytest.approx(
        (fmean(readings), fmean(final))
    )


def test_dash_is_das3h_with_shared_weights_and_one_skill_on_each_item():
    scenario = Scenario(
        student="dash", skills=3, items_per_skill=2, ability=0, difficulty=1, easiness=-1
    )
    course = {
        "easiness": [-1] * 3,
        "win_weights": [[0.5] * 5] * 3,
        "attempt_weights": [[1] * 5] * 3,
    }
    student = Student(course, 0)
    for skill in range(3):
        student.practise(7 * skill, [skill], False)
    infos = play_randomly(gym.make("MultiSkillReview-v0", scenario=scenario))[2]
    for day, info in zip(scenario.calendar.review_days, infos, strict=True):
        if info["feasible"]:
            student.practise(day, [info["item"] // 2], info["correct"])
    assert infos[-1]["acp_r"] == pytest.approx(fmean(map(student.acp, range(21, 57, 7))))


def test_the_half_life_never_overflows():
    scenario = Scenario(cards=1, steps=400, card_types=[[1000, 500]])
    with np.errstate(all="raise", under="ignore"):
        assert evaluate("greedy", scenario, runs=1, students=1).runs["mean_recall"].item() == 1


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("preset", ["standard", "flashcards"])
def test_reviewing_matters_in_every_preset(kind, preset):
    scenario = Scenario.load(preset, student=kind)
    scores = evaluate(["no-review", "random"], scenario, runs=50, students=1).summary()
    unreviewed, reviewed = scores[scenario.objective]
    assert unreviewed + 0.05 < reviewed
    assert 0.15 < reviewed < 0.85


def test_a_belief_of_another_kind_is_that_kinds_prior():
    teachers = ["greedy:model=prior", "greedy:model=hlr", "greedy:model=fsrs"]
    own = evaluate(teachers, SMALL.replace(student="hlr"), runs=9, students=1).summary()["acp_r"]
    misled = evaluate(teachers, SMALL.replace(student="hlr", belief="fsrs"), runs=9, students=1)
    assert own.iloc[0] == own.iloc[1] != own.iloc[2] == misled.summary()["acp_r"].iloc[0]


POWER_LAW = """
import numpy as np
import teachenv

class PowerLaw(teachenv.StudentModel):
    name = "test-power-law"
    skill_parameters = {"decay": "uniform(0.3, 0.9)"}

    def __init__(self, boost=3.0):
        self.boost = boost

    def recall(self, state, elapsed, parameters):
        return (1 + elapsed / self.boost ** state[:, 0]) ** -parameters["decay"]

    def practise(self, state, elapsed, correct, parameters):
        return state + 1
"""


def test_a_users_model_works_with_the_heuristics_in_worker_processes(tmp_path, monkeypatch):
    names = {}
    exec(POWER_LAW, names)
    scenario = SMALL.replace(student=names["PowerLaw"], boost=2)
    results = evaluate(["random", "greedy-multi"], scenario, runs=40, students=1, jobs=2)
    row = results.summary("random").loc["greedy-multi"]
    assert row["acp_r_diff"] > row["acp_r_diff_ci"]
    scenario.save(tmp_path / "scenario.toml")
    assert Scenario.load(tmp_path) == scenario
    (tmp_path / "mine.py").write_text(POWER_LAW)
    monkeypatch.chdir(tmp_path)
    flags = "--scenario flashcards --set student=mine.py:PowerLaw --teachers greedy --runs 1"
    assert main(["evaluate", *flags.split(), "--students", "1", "--quiet"]) == 0


@pytest.mark.parametrize("seed", range(3))
def test_a_users_logits_add_over_an_items_skills(seed):
    rng = np.random.default_rng(seed)
    course = random_course(rng)
    levels = [-1, 0.5, 0, -2]
    scenario = Scenario(
        student=Levels,
        item_skills=course["item_skills"],
        difficulty=course["difficulty"],
        level=levels,
        ability=0.3,
        decay=0.2,
        rate=1.5,
        introductions_are_attempts=False,
    )
    _, rewards, infos = play_randomly(gym.make("MultiSkillReview-v0", scenario=scenario), seed)
    memory = [0] * 4
    last = [0] * 4

    def chance(skills, difficulty, day):
        logit = sum(levels[k] + memory[k] * (1 + day - last[k]) ** -0.2 for k in skills)
        return 1 / (1 + math.exp(difficulty - 0.3 - logit))

    def acp_r():
        return fmean(chance([k], 0.5, day) for k in range(4) for day in range(28, 64, 7))

    unreviewed = acp_r()
    for day, info in zip(scenario.calendar.review_days, infos, strict=True):
        if info["feasible"]:
            skills, difficulty = (
                course[key][info["item"]] for key in ("item_skills", "difficulty")
            )
            assert info["p_correct"] == pytest.approx(chance(skills, difficulty, day))
            for k in skills:
                memory[k] = memory[k] + 1.5 / (1 + memory[k])
                last[k] = day
    assert (infos[-1]["acp_r"], sum(rewards)) == pytest.approx((acp_r(), acp_r() - unreviewed))


def test_each_parameter_is_drawn_for_what_it_belongs_to():
    seen = {}

    def spy(view):
        seen.update(view.observation)
        return view.random()

    spy.knowledge = "full"
    spy.observations = "dict"
    evaluate(spy, SMALL.replace(student=Levels), runs=2, students=3)
    distinct = {name: len(np.unique(seen[name])) for name in ("decay", "ability", "rate", "level")}
    assert distinct == {"decay": 2 * 4, "ability": 6, "rate": 6, "level": 6 * 4}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"logit": StudentModel.logit}, "needs logit"),
        ({"combines": "sums"}, "chances, logits"),
        ({"skill_parameters": {"difficulty": 1}}, "share a name"),
        ({"logit": lambda self, state, elapsed, parameters: elapsed}, "one finite number"),
    ],
)
def test_faults_in_a_model_whose_logits_add_are_named(changes, message):
    faulty = type("Faulty", (Levels,), changes | {"name": "test-faulty"})
    with pytest.raises(InputError, match=message):
        evaluate("random", Scenario(student=faulty), runs=1, students=1)


def test_a_scenario_file_cannot_name_code(tmp_path):
    (tmp_path / "trap.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    (tmp_path / "scenario.toml").write_text(f"student = '{tmp_path / 'trap.py'}:Model'")
    assert main(["evaluate", "--scenario", str(tmp_path)]) == 2
    assert not (tmp_path / "ran").exists()


def test_faults_in_a_users_model_are_named():
    class Certain(StudentModel):
        name = "test-certain"

        def recall(self, state, elapsed, parameters):
            return elapsed * 0 + 2

    with pytest.raises(InputError, match="needs practise"):
        Scenario(student=Certain)

    class Complete(Certain):
        def practise(self, state, elapsed, correct, parameters):
            return state

    with pytest.raises(InputError, match=r"'test-certain'.*from 0 to 1"):
        evaluate("random", Scenario(student=Complete), runs=1, students=1)
