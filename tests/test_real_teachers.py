"""SlimStampen, the myopic teacher and FSRS, against plain references and a trial's own log."""

import math
import tracemalloc
import weakref
from datetime import UTC, datetime, timedelta
from functools import partial

import fsrs
import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from support import SMALL, shared

from teachenv import InputError, Policy, Scenario, Tutor, evaluate
from teachenv.students.fsrs import DEFAULT_WEIGHTS
from teachenv_baselines.myopic import Myopic
from teachenv_baselines.retention import FsrsScheduler
from teachenv_baselines.slimstampen import SlimStampen

DAY = 86_400
START = datetime(2027, 1, 4, tzinfo=UTC)
CARDS = 6
DECK = Scenario(cards=CARDS, card_names=[str(card) for card in range(CARDS)])
#: Five seconds to a step, as in the trials.
SESSION = DECK.replace(steps=40, days_per_step=5 / DAY, student="spaced")
TEACHERS = [SlimStampen, Myopic, FsrsScheduler]


def random_history(seed, gaps, length=40):
    """Rows of a card, a time, an outcome or None for a study, a grade and a response time."""
    rng = np.random.default_rng(seed)
    time = 0.0
    for number in range(length):
        time += rng.choice(gaps) * rng.uniform(0.5, 1.5)
        card = int(rng.integers(min(CARDS, 2 + number // 6)))
        correct = [True, True, True, False, None][rng.integers(5)]
        grade = int(rng.integers(2, 5)) if correct else None
        seconds = rng.uniform(0.4, 5) if rng.random() < 0.8 and number > 8 else None
        yield card, time, correct, grade, seconds


def priorities_along(teacher, history, scenario=DECK):
    """Just before each row of a history: the rows so far, the time, the priorities, the choice."""
    seen = []
    rank = teacher.priority

    def spy(view):
        seen.append(rank(view))
        return seen[-1]

    teacher.priority = spy
    tutor = Tutor(scenario, teacher)
    past = []
    for card, time, correct, grade, seconds in history:
        choice = int(tutor.next("ann", time, count=1)["item"][0])
        yield list(past), time, seen[-1][0], choice
        tutor.observe("ann", card, correct, time, grade=grade, seconds=seconds)
        past.append((card, time, correct, grade, seconds))


def allowed_choices(weakness, is_due, skipped=None):
    """The cards that a rule may pick, given how weak each card met so far is."""
    new = set(range(CARDS)) - set(weakness)
    candidates = {card: value for card, value in weakness.items() if card != skipped}
    worst = max(candidates.values(), default=None)
    if new and (worst is None or not is_due(worst)):
        return new
    return {card for card, value in candidates.items() if value == pytest.approx(worst, rel=1e-9)}


def slimstampen_strength(past, card, now, rate):
    def strength(time, rate):
        return sum((time - t) ** -(0.25 * s + rate) for t, s, _ in encounters if t < time)

    def misfit(rate):
        return sum(abs(r - 0.3 - 1 / strength(t - 0.1, rate)) for t, _, r in encounters[1:][-5:])

    slowest = 1.5 * (0.3 + math.exp(0.8))
    encounters = []
    was_timed = False
    for shown, time, correct, _, seconds in past:
        was_timed = was_timed or seconds is not None
        if shown != card:
            continue
        response = slowest
        if correct is not False:
            response = min(seconds or slowest, slowest) if was_timed else 1.9
        encounters.append((time, strength(time, rate), response))
        if len(encounters) >= 3:
            was_slow = response > 0.3 + 1 / encounters[-1][1]
            ends = [rate, rate + 0.05] if was_slow else [rate - 0.05, rate]
            for _ in range(6):
                worse = 1 if misfit(ends[1]) > misfit(ends[0]) else 0
                ends[worse] = sum(ends) / 2
            rate = sum(ends) / 2
    return strength(now, rate)


@pytest.mark.parametrize(
    ("seed", "rate", "threshold"),
    [(0, 0.3, -0.8), (1, 0.45, -1.2), (2, np.linspace(0.2, 0.5, CARDS), -0.5)],
)
def test_slimstampen_equals_a_plain_reference(seed, rate, threshold):
    rates = np.full(CARDS, rate).tolist()
    history = random_history(seed, gaps=[3, 5, 20])
    for past, now, priority, choice in priorities_along(SlimStampen(rate, threshold), history):
        met = {row[0] for row in past}
        weakness = {k: -slimstampen_strength(past, k, now + 15, rates[k]) for k in met}
        skipped = past[-1][0] if len(met) > 2 else None
        for card in met - {skipped}:
            assert priority[card] == pytest.approx(weakness[card], rel=1e-9)
        assert choice in allowed_choices(weakness, lambda w: math.log(-w) < threshold, skipped)


def myopic_means(rows):
    """The posterior means of a and b from one card's rows, point by point of the grid."""
    total = sum_of_a = sum_of_b = 0.0
    for a in [2e-7 * (0.025 / 2e-7) ** (i / 99) for i in range(100)]:
        for b in [0.0001 + 0.9998 * j / 99 for j in range(100)]:
            weight = 1.0
            for n in range(1, len(rows)):
                _, time, correct, _, _ = rows[n]
                exponent = -a * (1 - b) ** (n - 1) * (time - rows[n - 1][1])
                if correct is not None:
                    weight *= math.exp(exponent) if correct else -math.expm1(exponent)
            total += weight
            sum_of_a += weight * a
            sum_of_b += weight * b
    return sum_of_a / total, sum_of_b / total


@pytest.mark.parametrize(("seed", "gaps"), [(0, [4, 4, 60]), (1, [4, 600, DAY])])
def test_myopic_equals_a_plain_reference(seed, gaps):
    means = {}
    for past, now, priority, choice in priorities_along(Myopic(), random_history(seed, gaps, 24)):
        rows = {card: [row for row in past if row[0] == card] for card, *_ in past}
        if past and len(rows[past[-1][0]]) >= 2:
            means[past[-1][0]] = myopic_means(rows[past[-1][0]])
        usual = np.mean(list(means.values()) or [myopic_means([])], axis=0)
        weakness = {}
        for card, own in rows.items():
            a, b = means.get(card, usual)
            weakness[card] = a * (1 - b) ** (len(own) - 1) * (now - own[-1][1])
            assert priority[card] == pytest.approx(weakness[card], rel=1e-6)
        assert choice in allowed_choices(weakness, lambda w: math.exp(-w) <= 0.9)


def test_myopic_keeps_no_posterior_for_each_card():
    env = gym.make_vec("FlashcardReview-v0", 256, scenario=Scenario(cards=200, steps=10))
    policy = Policy(Myopic(), env)
    env.reset(seed=0)
    env.step(policy())  # What compiling takes is not to count.
    tracemalloc.start()
    for _ in range(9):
        env.step(policy())
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 60e6  # Posteriors for all the cards would take 4 GB.


def package(**settings):
    return fsrs.Scheduler(learning_steps=(), relearning_steps=(), enable_fuzzing=False, **settings)


def moment(seconds):
    return START + timedelta(seconds=seconds)


@pytest.mark.parametrize(("seed", "retention", "is_fitted"), [(0, 0.9, False), (1, 0.8, True)])
def test_fsrs_chooses_by_the_packages_recall(seed, retention, is_fitted):
    weights = [0.5, 3, 6, 20, *DEFAULT_WEIGHTS[4:20], 0.3] if is_fitted else DEFAULT_WEIGHTS
    scenario = DECK.replace(student="fsrs", weights=weights) if is_fitted else DECK
    scheduler = package(parameters=weights)
    cards = {}
    history = random_history(seed, gaps=[600, DAY, 4 * DAY])
    for past, now, priority, choice in priorities_along(
        FsrsScheduler(retention), history, scenario
    ):
        for card, time, _, grade, _ in past[-1:]:
            before = cards.get(card, fsrs.Card(card_id=card))
            cards[card], _ = scheduler.review_card(before, fsrs.Rating(grade or 1), moment(time))
        recall = {k: scheduler.get_card_retrievability(cards[k], moment(now)) for k in cards}
        weakness = {card: -value for card, value in recall.items()}
        for card in cards:
            assert recall[card] == 1 or priority[card] == pytest.approx(weakness[card])
        assert choice in allowed_choices(weakness, lambda w: -w < retention)


@pytest.mark.parametrize("retention", [0.8, 0.9])
@pytest.mark.parametrize("grades", [(3, 3, 1, 3), (2, 2, 4), (1, 3, 2, 3)])
def test_fsrs_has_the_packages_intervals(retention, grades):
    """The package rounds to the nearest day, which may be the last one above the retention."""
    scheduler = package(desired_retention=retention)
    card = fsrs.Card(card_id=0)
    tutor = Tutor(DECK, FsrsScheduler(retention))
    day = 0
    for grade in grades:
        tutor.observe("ann", 0, grade > 1, day * DAY, grade=grade)
        card, _ = scheduler.review_card(card, fsrs.Rating(grade), moment(day * DAY))
        due = (card.due - START).days
        for day in due - 1, due, due + 1:
            if tutor.next("ann", day * DAY, count=1)["item"][0] == "0":
                break
        else:
            pytest.fail("The card is over a day late.")
        assert day >= due


def test_fsrs_goes_round_the_cards_within_a_day():
    env = gym.make("FlashcardReview-v0", scenario=SESSION)
    shown = [card for card, _ in episode(FsrsScheduler(), env)]
    assert len(set(shown[:CARDS])) == CARDS
    assert shown[CARDS:] == shown[:-CARDS]


def test_slimstampen_picks_what_the_cold_start_trial_showed():
    trials = pd.read_csv(shared("people/cold_start_trials.csv.gz")).query("arm == 'default'")
    agrees = []
    for learner in trials["learner"].unique()[:3]:
        own = trials[trials["learner"] == learner]
        names = own["item"].unique().astype(str).tolist()
        tutor = Tutor(Scenario(cards=len(names), card_names=names), SlimStampen())
        for trial in own.query("phase != 'test'").itertuples():
            correct = None
            if trial.phase == "practice":
                correct = trial.correct
                choice = tutor.next(learner, trial.time, count=1)["item"][0]
                agrees.append(choice == str(trial.item))
            tutor.observe(learner, trial.item, correct, trial.time, seconds=trial.response_seconds)
    assert len(agrees) > 200
    assert np.mean(agrees) >= 0.99


def episode(teacher, env):
    """Each step's card and outcome."""
    policy = Policy(teacher, env)
    env.reset(seed=0)
    for _ in range(env.unwrapped.scenario.steps):
        card = policy()
        yield card, env.step(card)[-1]["correct"]


@pytest.mark.parametrize("teacher", TEACHERS)
@pytest.mark.parametrize("scenario", [SESSION, SESSION.replace(days_per_step=1)])
def test_a_tutor_chooses_as_the_simulator_does(teacher, scenario):
    """The Tutor reads the whole past at once, and the simulator a step at a time."""
    env = gym.make("FlashcardReview-v0", scenario=scenario)
    tutor = Tutor(scenario, teacher)
    met = set()
    for day, (card, correct) in zip(
        scenario.calendar.review_days, episode(teacher, env), strict=True
    ):
        choice = int(tutor.next("ann", day * DAY, count=1)["item"][0])
        assert choice == card if card in met else choice not in met
        tutor.observe("ann", card, correct, day * DAY)
        met.add(card)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    "scenario", [SESSION.replace(miss_rate=0.2), SMALL], ids=["deck", "course"]
)
def test_results_do_not_depend_on_the_batch(scenario):
    teachers = [SlimStampen(), Myopic(), FsrsScheduler()]
    together, apart = (
        evaluate(teachers, scenario, runs=3, students=2, batch_size=size).runs for size in (6, 1)
    )
    assert together.equals(apart)
    assert together["infeasible"].sum() == 0


@pytest.mark.parametrize("teacher", [SlimStampen, Myopic])
def test_each_student_may_have_a_clock_of_their_own(teacher):
    def priorities(speeds):
        env = gym.make_vec("FlashcardReview-v0", 2, scenario=SESSION)
        env.reset(seed=0)
        for step in range(20):
            env.step(np.full(2, step % 4))
        episodes = env.unwrapped.episodes
        history = episodes.simulation.history
        view = episodes.simulation.view(episodes.layout)
        for timed in history, *history.events:
            timed.day = timed.day * speeds
        return teacher().priority(view)

    own_clocks = priorities(np.array([1, 7]))
    assert np.array_equal(own_clocks, [priorities(1)[0], priorities(7)[1]])
    assert not np.array_equal(own_clocks, priorities(1))


def test_a_teacher_keeps_nothing_of_a_finished_batch():
    models = weakref.WeakSet()

    class Watched(SlimStampen):
        def new_model(self, view):
            model = super().new_model(view)
            models.add(model)
            counts.append(len(models))
            return model

    counts = []
    evaluate(Watched(), SESSION, runs=4, students=1, batch_size=1)
    assert counts == [1] * 4


def test_showings_have_the_days_and_the_studies_that_past_items_lacks():
    seen = []

    def look(view):
        seen.append((view.showings(), view.showings(2), view.past_items))
        return view.random()

    tutor = Tutor(DECK, look)
    tutor.observe("ann", 4, None, DAY, seconds=2)
    tutor.observe("ann", 4, True, 2 * DAY, grade=4)
    tutor.observe("ann", 1, False, 2.5 * DAY)
    tutor.next("ann", 3 * DAY, count=1)
    ((showings, latest, past_items),) = seen
    expected = {
        "items": [[4, 4, 1]],
        "days": [[1, 2, 2.5]],
        "correct": [[False, True, False]],
        "is_study": [[True, False, False]],
        "grades": [[np.nan, 4, np.nan]],
        "seconds": [[2, np.nan, np.nan]],
    }
    np.testing.assert_equal(showings._asdict(), expected)
    assert latest.items.tolist() == [[1]]
    assert past_items.tolist() == [[4, 1]]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (partial(SlimStampen, rate=-0.1), "rate must be"),
        (partial(SlimStampen, rate=[0.3] * CARDS), "rate must be"),
        (partial(SlimStampen, rate=np.full(2, 0.3)), "rate has 2 values, and there are 6 cards"),
        (partial(SlimStampen, threshold=math.nan), "threshold must be"),
        (partial(Myopic, retention="high"), "retention must be"),
        (partial(FsrsScheduler, retention=90), "between 0 and 1, such as 0.9, not 90"),
    ],
)
def test_bad_settings_are_refused(make, message):
    with pytest.raises(InputError, match=message):
        Tutor(DECK, make())
