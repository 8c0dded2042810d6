"""Timed sessions: the clocks, the first study, guessing, the test, and what teachers see."""

import math

import gymnasium
import numpy as np
import pandas as pd
import pytest
from gymnasium.utils.env_checker import check_env
from scipy.integrate import quad
from scipy.special import expit
from scipy.stats import norm

import teachenv
from teachenv import InputError, Scenario, Teacher
from teachenv.beliefs.belief import Belief
from teachenv.beliefs.prior import course_prior
from teachenv.evaluation.runs import run_course
from teachenv.simulation.actions import make_actions
from teachenv.simulation.cohort import Cohort
from teachenv.simulation.simulation import Simulation
from teachenv.students.practices import Practices
from teachenv.students.retrieval import Retrieval
from teachenv.support.randomness import first_evaluation_run
from teachenv.teachers.loop import teach
from teachenv.teachers.specs import ready_teacher

DAY = 86_400
KINDS = ["retrieval", "spaced", "das3h", "hlr", "act-r", "fsrs"]
SHORT = {"cards": 5, "session_seconds": 50, "sessions": 3, "test_delay_seconds": 120}
#: Every trial takes 4 seconds.
EVEN = {
    "quickest_seconds": 4,
    "wrong_seconds": 4,
    "study_seconds": 4,
    "slowness_spread": 0,
    "seconds_spread": 0,
    "right_feedback_seconds": 0,
    "wrong_feedback_seconds": 0,
}


class PlainRetrieval(Retrieval):
    """A subclass has no compiled path."""

    name = "plain-retrieval"


def simulate(scenario, teacher="random", students=range(6)):
    chooser, actions = ready_teacher(teacher, scenario)
    cohort = Cohort(scenario, first_evaluation_run(0), students)
    return run_course(chooser, cohort, actions)[0]


def test_the_clock_follows_the_logged_trials():
    scenario = Scenario(**SHORT, student="retrieval", days_between_sessions=2)
    log = teachenv.simulate_log(scenario, students=8)
    assert log.groupby("learner").size().nunique() > 1
    for _, rows in log.groupby("learner"):
        assert ((rows["phase"] == "study") == ~rows["item"].duplicated()).all()
        session = 0
        seconds = 0.0
        for row in rows.itertuples():
            assert row.time == pytest.approx(2 * DAY * session + seconds, abs=1e-6)
            feedback = 0 if row.phase == "study" else 0.6 if row.correct else 4
            seconds += max(row.response_seconds + feedback, 0.5)
            if seconds >= 50:
                session += 1
                seconds = 0.0
        assert (session, seconds) == (3, 0)


def test_act_r_is_tested_on_the_trials_that_it_had():
    """The simulation's score is worked out again from the log, by the model's bare equations."""
    scenario = Scenario(**SHORT | {"cards": 40}, student="act-r")
    simulation = simulate(scenario, students=range(1))
    model = simulation.cohort.truth.model
    parameters = simulation.cohort.truth.by_cell()
    test_day = 2 + 170 / DAY
    recall = np.zeros(40)
    for card in range(40):
        own = {name: values[[card]] for name, values in parameters.items()}
        state = np.zeros((1, model.state_size))
        last = -np.inf
        for day, item, _, correct in simulation.history.reviews_of(0):
            if item == card:
                state = model.practise(state, np.array([day - last]), np.array([correct]), own)
                last = day
        if last > -np.inf:
            recall[card] = model.recall(state, np.array([test_day - last]), own)[0]
    assert 0 < (recall > 0).sum() < 40
    assert simulation.recall_by_skill[0] == pytest.approx(recall, abs=1e-12)


@pytest.mark.parametrize("teacher", ["greedy-per-cost", "greedy-per-cost:model=prior"])
def test_the_compiled_student_equals_the_equations(teacher):
    keys = SHORT | {"slowness_effect": -0.5, "study_gain": 2.0, "choices": 4, "easiness": -1.0}
    fast = simulate(Scenario(**keys, student="retrieval"), teacher)
    plain = simulate(Scenario(**keys, student=PlainRetrieval), teacher)
    assert fast.acp == pytest.approx(plain.acp, abs=1e-9)


@pytest.mark.parametrize("kind", KINDS)
def test_no_student_depends_on_the_others(kind):
    scenario = Scenario(**SHORT, student=kind)
    together = simulate(scenario, "greedy-per-cost:model=prior", range(4))
    alone = simulate(scenario, "greedy-per-cost:model=prior", range(2, 3))
    assert together.history.reviews_of(2) == alone.history.reviews_of(0)
    assert (together.acp[2] == alone.acp[0]).all()


def test_the_counts_are_those_of_the_log():
    scenario = Scenario.load("session", session_seconds=90)
    log = teachenv.simulate_log(scenario, "slimstampen", students=10)
    results = teachenv.evaluate(["slimstampen"], scenario, runs=2, students=10)
    run = results.runs.query("teacher == 'slimstampen'").iloc[0]
    practice = log[log["phase"] == "practice"]
    assert run["trials"] == len(log) / 10
    assert run["items_met"] == log.groupby("learner")["item"].nunique().mean()
    assert run["practice_accuracy"] == pytest.approx(
        practice.groupby("learner")["correct"].mean().mean()
    )
    assert run["items_recalled"] == pytest.approx(30 * run["final_recall"])
    assert run["items_recalled"] < run["items_met"] < 30


def test_results_are_stored_and_reported(tmp_path):
    results = teachenv.evaluate(["slimstampen", "no-review"], SHORT, runs=3, students=2)
    results.save(tmp_path / "results")
    loaded = teachenv.Results.load(tmp_path / "results")
    pd.testing.assert_frame_equal(loaded.summary(), results.summary())
    assert math.isnan(loaded.summary().loc["no-review", "practice_accuracy"])


def test_students_guess_among_the_choices_but_not_at_the_test():
    keys = {"student": "spaced", "easiness": -50.0, "first_showing": "question", "choices": 4}
    scenario = Scenario(cards=5, session_seconds=400, **keys, **EVEN)
    run = teachenv.evaluate(["random"], scenario, runs=2, students=100).runs.iloc[0]
    assert run["trials"] == 100
    assert run["practice_accuracy"] == pytest.approx(0.25, abs=0.015)
    assert run["final_recall"] < 1e-9


@pytest.mark.parametrize("correct", [True, False])
def test_a_belief_allows_for_guessing(correct):
    """The update of the ability is near that of exact integration."""
    keys = {"ability": "normal(0, 0.5)", "level": 0.0, "easiness": 0.0, "difficulty": 0.0}
    scenario = Scenario(
        cards=1, session_seconds=60, student="spaced", first_showing="question", choices=2, **keys
    )
    prior = course_prior(scenario.population, 1, 1)
    belief = Belief(prior, scenario.curriculum.fixed_q_matrix)
    assert belief.chance([0], 0.0) == pytest.approx(0.75)
    zero = np.zeros(1, np.int64)
    belief.observe(
        Practices.of(
            learner=zero,
            item=zero,
            day=np.zeros(1),
            correct=np.array([correct]),
            is_study=np.array([False]),
            row=zero,
            skill=zero,
        )
    )

    def density(ability):
        chance = 0.5 + 0.5 * expit(ability)
        return norm.pdf(ability, 0, 0.5) * (chance if correct else 1 - chance)

    exact = quad(lambda ability: ability * density(ability), -5, 5)[0] / quad(density, -5, 5)[0]
    assert belief.posterior.mean_offsets()[0][0] == pytest.approx(exact, rel=0.03)


@pytest.mark.parametrize("kind", KINDS)
def test_forecasts_and_beliefs_with_full_knowledge_come_true(kind):
    scenario = Scenario(**SHORT | {"sessions": 2}, student=kind)
    seen = []

    class Watcher(Teacher):
        knowledge = "full"
        actions = "skill"

        def act(self, view):
            cards = (3 * view.random(1)[:, 0]).astype(int)
            seen.append((view.model.retention(), view.model.gain(True), view.model.gain(False)))
            believed = view.belief.recall(view.objective_days[0])
            assert believed == pytest.approx(seen[-1][0], abs=1e-3)
            assert (believed[view.attempts == 0] == 0).all()
            assert view.belief.chance(cards, view.day) == pytest.approx(
                view.model.p_correct(cards), abs=1e-3
            )
            return cards

    cohort = Cohort(scenario, first_evaluation_run(0), range(3))
    simulation = Simulation(cohort, make_actions("skill", scenario), "dense")
    total = np.zeros(3)
    for cards, (trial, _, reward) in teach(Watcher(), simulation):
        _, win_gain, failure_gain = (each[range(3), cards] for each in seen[-1])
        gain = np.where(trial.correct, win_gain, failure_gain) * (trial.items >= 0)
        assert reward == pytest.approx(gain / 5, abs=1e-9)
        total += reward
    assert total == pytest.approx(simulation.metrics()["final_recall"])


def test_expected_seconds_are_the_mean_of_the_trials():
    scenario = Scenario.load("session", session_seconds=100, choices=3)
    expected = []

    class Watcher(Teacher):
        knowledge = "full"
        actions = "skill"

        def act(self, view):
            cards = (8 * view.random(1)[:, 0]).astype(int)
            expected.append(view.model.seconds()[range(view.students), cards])
            return cards

    events = simulate(scenario, Watcher(), range(2000)).history.events
    taken = [scenario.sessions.trial_seconds(e.seconds, e.correct, e.is_study) for e in events[:10]]
    assert np.mean(taken) == pytest.approx(np.mean(expected[:10]), rel=0.03)


@pytest.mark.parametrize("observations", ["flat", "dict", "events"])
def test_the_single_and_vector_environments_agree(observations):
    arguments = {"scenario": SHORT | {"student": "retrieval"}, "observations": observations}
    env = gymnasium.make("FlashcardReview-v0", knowledge="history", **arguments)
    check_env(env.unwrapped, skip_render_check=True)
    if observations == "dict":
        return
    envs = gymnasium.make_vec("FlashcardReview-v0", 3, knowledge="history", **arguments)
    batch, _ = envs.reset(seed=[4, 5, 6])
    single, _ = env.reset(seed=5)
    for step in range(1000):
        assert (batch[1] == single).all()
        batch, rewards, *_ = envs.step(np.full(3, step % 5))
        single, reward, terminated, *_ = env.step(step % 5)
        assert rewards[1] == reward
        if terminated:
            break
    assert 10 < step < 300


def test_any_deck_can_be_timed_and_untimed_again(tmp_path):
    deck = Scenario(cards=8, steps=30, student="spaced", wrong_seconds=7)
    timed = deck.replace(session_seconds=120, sessions=2)
    assert (timed.objective, timed.sessions.wrong_seconds) == ("final_recall", 7)
    timed.save(tmp_path / "timed.toml")
    assert Scenario.load(tmp_path / "timed.toml") == timed
    assert timed.replace(session_seconds=None, steps=30).settings["steps"] == 30
    assert "wrong_seconds" not in Scenario.load("flashcards").settings
    assert Scenario.load("session", student="hlr").student == "hlr"
    assert Scenario.load("session").name == "session"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (SHORT | {"steps": 5}, "steps and session_seconds contradict"),
        ({"cards": 5, "choices": 4}, "choices is for timed sessions"),
        ({"session_seconds": 60}, "Give cards and session_seconds"),
        (SHORT | {"miss_rate": 0.1}, "miss_rate does not apply"),
        (SHORT | {"objective": "mean_recall"}, "objective of timed sessions"),
        (SHORT | {"days_between_sessions": 1e-4}, "must end before the next"),
        (SHORT | {"sessions": 9000, "session_seconds": 600}, "The limit is 500,000"),
        (SHORT | {"choices": 1}, "Bad choices"),
    ],
)
def test_bad_keys_are_refused(keys, message):
    with pytest.raises(InputError, match=message):
        Scenario(**keys)


def test_fsrs_keeps_to_its_pace_of_new_cards():
    scenario = Scenario(cards=40, session_seconds=60, sessions=6, student="retrieval")
    for teacher, is_paced in (("fsrs:retention=0.3", False), ("fsrs:new_per_day=1.5", True)):
        log = teachenv.simulate_log(scenario, teacher, students=3).query("phase == 'study'")
        met = pd.crosstab(log["time"] // DAY, log["learner"]).cumsum()
        assert ([2, 3, 5, 6, 8, 9][: len(met)] == met.to_numpy().T).all() == is_paced
    with pytest.raises(InputError, match="new_per_day"):
        teachenv.simulate_log(scenario, "fsrs:new_per_day=0")
