"""The replicas of three randomised trials, their rules and their scorecard."""

import math

import numpy as np
import pandas as pd
import pytest
from support import ROOT, shared

from teachenv import Scenario, Tutor, evaluate, simulate_log
from teachenv.cli import main
from teachenv.reproduction.trials import active_teaching, arms, scorecard
from teachenv.reproduction.trials.logged import ColdStart, SpeakSmart
from teachenv.reproduction.trials.rules import BoxLeitner, QueueLeitner, conservative_card
from teachenv.reproduction.trials.scorecard import Interval
from teachenv_baselines.slimstampen import SlimStampen


def agreement(rows, teacher_for, cards=0):
    """For each practice trial, whether a Tutor that has had those before picks its item."""
    agrees = []
    for learner, own in rows.query("phase != 'test'").groupby("learner"):
        names = own["item"].unique().astype(str).tolist()
        names += [f"never met {n}" for n in range(cards - len(names))]
        tutor = Tutor(Scenario(cards=len(names), card_names=names), teacher_for(names))
        for trial in own.itertuples():
            is_copied = trial.phase == "study" and trial.correct  # A miscopy counted as a miss.
            correct = None if is_copied else trial.correct
            if trial.phase == "practice":
                choice = tutor.next(learner, trial.time, count=1)["item"][0]
                agrees.append(choice == str(trial.item))
            tutor.observe(learner, trial.item, correct, trial.time, seconds=trial.response_seconds)
    return agrees


def test_slimstampen_with_the_items_priors_picks_what_cold_start_showed():
    trial = ColdStart(shared("people"))
    rows = trial.rows_of("item-prior").query("learner <= 3")
    rates = trial.prior_rates
    agrees = agreement(
        rows, lambda names: SlimStampen(rates.reindex(names, fill_value=0.3).to_numpy()), cards=30
    )
    assert len(agrees) > 200
    assert np.mean(agrees) >= 0.99


def test_the_queue_leitner_picks_what_speak_smart_showed():
    rows = SpeakSmart(shared("people")).rows_of("leitner").query("learner <= 2")
    assert rows.query("phase == 'practice'")["time"].diff().max() > 18.9  # There is a time-out.
    agrees = agreement(rows, lambda names: QueueLeitner())
    assert len(agrees) > 150
    assert all(agrees)


def test_the_box_leitner_follows_its_rule():
    design = active_teaching.DESIGN | {"sessions": 2}
    log = simulate_log(Scenario(**design, student="spaced", ability=-6), BoxLeitner, students=2)
    assert 0.3 < log.query("phase == 'practice'")["correct"].mean() < 0.9
    for _, own in log.groupby("learner"):
        box = {}
        due = {}
        for trial in own.itertuples():
            first_due = min(due.values(), default=math.inf)
            if first_due <= trial.time + 1e-3:
                assert due[trial.item] == pytest.approx(first_due, abs=1e-3)
                box[trial.item] = max(box[trial.item] + (1 if trial.correct else -1), 0)
            else:
                assert trial.item not in box
                box[trial.item] = 0
            due[trial.item] = trial.time + trial.response_seconds + 4 * 2 ** box[trial.item]


def plain_conservative(a, b, shown, trials, test):
    """`shown` has the times of each card's showings, and is empty for a new card."""

    def recall(card, showings, time):
        slowed = (1 - b[card]) ** (len(showings[card]) - 1)
        return math.exp(-a[card] * slowed * (time - showings[card][-1]))

    def myopic(cards, showings, time):
        met = [card for card in range(cards) if showings[card]]
        weakest = min(met, key=lambda card: recall(card, showings, time))
        return weakest if recall(weakest, showings, time) <= 0.9 or len(met) == cards else len(met)

    cards = len(a)
    while True:
        choice = myopic(cards, shown, trials[0])
        imagined = [list(times) for times in shown]
        imagined[choice].append(trials[0])
        for time in trials[1:]:
            imagined[myopic(choice + 1, imagined, time)].append(time)
        if choice < 2 or all(recall(card, imagined, test) > 0.9 for card in range(choice + 1)):
            return choice
        cards = choice


def test_the_conservative_teacher_equals_a_plain_reference():
    rng = np.random.default_rng(0)
    choices = []
    for _ in range(200):
        a = 10 ** rng.uniform(-4, -2.3, 8)
        b = rng.uniform(0.2, 0.8, 8)
        counts = np.r_[rng.integers(1, 5, 6), 0, 0]
        shown = [sorted(rng.uniform(0, 100, count)) for count in counts]
        trials = 100 + 4.0 * np.arange(rng.integers(1, 25))
        rates = a * (1 - b) ** np.maximum(counts - 1, 0)
        last_shown = np.array([max(times, default=-np.inf) for times in shown])
        choices.append(conservative_card(rates, b, last_shown, trials, 700.0))
        assert choices[-1] == plain_conservative(a, b, shown, trials, 700.0)
    assert set(choices) == set(range(7))


def test_the_session_preset_comes_within_peoples_intervals():
    people = ColdStart(shared("people")).people()["default"]
    runs = arms.with_share(evaluate("slimstampen", "session", runs=1000, students=1).runs)
    assert len(people) == 68
    for name, totals in people.items():
        assert abs(runs[name].mean() - totals.mean()) < 1.96 * totals.sem(), name


def test_the_session_preset_is_the_fit_to_cold_start():
    rows = ColdStart(shared("people")).rows_of("default")
    estimate = arms.fit_arm(rows, "retrieval", arms.THOROUGH)
    fitted = Scenario.load("session", **arms.keys_for_any_cards(estimate))
    ours, theirs = (
        evaluate("round-robin", scenario, runs=200, students=1).runs
        for scenario in ("session", fitted)
    )
    for name in ("trials", "practice_accuracy", "items_recalled"):
        assert ours[name].mean() == pytest.approx(theirs[name].mean(), rel=0.03)


@pytest.mark.parametrize("replica", [ColdStart, SpeakSmart])
def test_fitted_to_the_control_retrieval_practises_better_in_the_other_arm(replica):
    trial = replica(shared("people"))
    (simulated,) = trial.refits("retrieval", trial.arms[0], refits=1, students=100)
    assert scorecard.observed_effect(trial.people(), "practice_accuracy").sign == 1
    assert scorecard.observed_effect(simulated, "practice_accuracy").sign == 1


def test_myopic_learns_more_items_than_the_other_two_and_a_smaller_share_than_leitner():
    pool = active_teaching.pool("retrieval", 4, ("leitner", *active_teaching.MODEL_BASED))
    people = active_teaching.people(shared("people"), "myopic")
    matches = next(active_teaching.refits(people, pool, "leitner", 1))
    means = pd.DataFrame({arm: pool[arm].loc[matches["leitner"].index].mean() for arm in pool}).T
    assert means["items_recalled"].idxmax() == "myopic"
    assert means["share_recalled"]["myopic"] < means["share_recalled"]["leitner"]


def test_matching_finds_the_effect_for_people_who_are_unlike_the_pool():
    def totals(ability):
        first = pd.DataFrame({"items_met": 50 + 10 * ability, "share_recalled": ability})
        return {"first": first, "second": first.assign(items_met=50 + 30 * ability)}

    people = totals(np.linspace(0.7, 0.9, 25))
    refits = active_teaching.refits(people, totals(np.linspace(0, 1, 120)), "first", 20)
    effects = [scorecard.observed_effect(each, "items_met").mean for each in refits]
    assert np.mean(effects) == pytest.approx(20 * 0.8, abs=0.2)  # The whole pool's is 10.


@pytest.mark.parametrize(
    ("predicted", "observed", "expected"),
    [
        ((5, 1), (2, 1), "right"),
        ((-1, 0.5), (-2, 1), "right"),
        ((-1, 0.5), (2, 1), "wrong"),
        ((2, 3), (2, 1), "cannot tell"),
        ((0, 0), (2, 1), "cannot tell"),
        ((1, 0.5), (0.3, 1), "cannot tell"),
        ((3, 0.5), (0.3, 1), "wrong"),
    ],
)
def test_a_verdict_needs_an_interval_that_names_a_winner(predicted, observed, expected):
    assert scorecard.verdict(Interval(*predicted), Interval(*observed)) == expected


def test_a_predictions_interval_is_the_spread_of_its_refits():
    effects = np.random.default_rng(0).normal(2, 0.5, 2000)
    control = pd.DataFrame({"refit": range(2000), "arm": "a", "score": 10.0})
    refits = pd.concat([control.assign(arm="b", score=10 + effects), control])
    refits = refits.assign(trial="t", kind="hlr", fitted_to="a")
    found = scorecard.predicted_effects(refits, "t", {"a": None, "b": None}, "score")
    assert found["hlr", "a"] == pytest.approx((2, 1.96 * 0.5), abs=0.05)


def test_the_docs_have_peoples_effects_and_the_figure():
    page = (ROOT / "docs/results/real-data.md").read_text()
    people = SpeakSmart(shared("people")).people()
    mean, half_width = scorecard.observed_effect(people, "items_recalled")
    assert (mean, half_width) == pytest.approx((1.67, 0.93), abs=0.03)
    assert f"| speak smart: items recalled | {mean:+.1f} ± {half_width:.1f} |" in page
    assert (ROOT / "docs/figures/trials.png").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [([], "trials needs --people"), (["--people", "."], "has no cold_start_trials.csv.gz")],
)
def test_missing_data_is_named_before_any_work(tmp_path, monkeypatch, capsys, options, message):
    monkeypatch.chdir(tmp_path)
    assert main(["reproduce", "trials", *options]) == 2
    assert message in capsys.readouterr().err
