"""The Tutor's state: answers in any order, saves, and what it knows of a learner."""

import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from support import Levels, random_course, wait_for

from teachenv import InputError, Scenario, Teacher, Tutor, recommend, simulate_log

DAY = 86_400
SAMPLES = Path(__file__).parent / "samples"
ITEMS = random_course(np.random.default_rng(1))["item_skills"]
COURSE = Scenario(
    item_skills=ITEMS,
    student="spaced",
    answers="drawn",
    easiness=[-1, 0, -2, -1],
    learnability=0.2,
    difficulty=np.linspace(-1, 1, 16),
    introductions_are_attempts=False,
    item_names=[f"q{j}" for j in range(16)],
    known=["easiness", "learnability", "difficulty"],
)
KINDS = {
    "spaced": COURSE,
    "das3h": COURSE.replace(
        student="das3h", easiness=-1, level="normal(0, 1)", difficulty=0.5
    ).replace(win_weights=0.2, attempt_weights=0.1),
    "hlr": COURSE.replace(student="hlr", right_weight=0.2, wrong_weight=0.1, ceiling=0.9),
    "act-r": COURSE.replace(student="act-r", threshold="normal(-0.7, 0.2)"),
    "own": COURSE.replace(student=Levels, decay=0.2, rate=1, difficulty=0),
}


def answers(count=70, seed=0, learners=("ann",)):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "learner": rng.choice(learners, count),
            "item": rng.choice(COURSE.item_names, count),
            "correct": rng.random(count) < 0.6,
            "time": np.cumsum(rng.choice([60, 3600, DAY, 5 * DAY], count)),
        }
    )


def fed(log, scenario=COURSE, teacher=None):
    tutor = Tutor(scenario, teacher)
    for row in log.to_numpy():
        tutor.observe(*row)
    return tutor


def state(tutor, at=200 * DAY):
    return pd.concat([tutor.mastery(at, "ann"), tutor.next("ann", at, 5)])


def assert_same(first, second, at=200 * DAY):
    pd.testing.assert_frame_equal(state(first, at), state(second, at), rtol=1e-9)


@pytest.mark.parametrize(
    ("kind", "teacher"),
    [*((kind, None) for kind in KINDS), ("spaced", "ppo-robust"), ("das3h", "leitner")],
)
def test_answers_one_by_one_with_saves_between_give_the_advice_of_the_whole_log(
    kind, teacher, tmp_path
):
    log = answers(90, learners=("ann", "bob"))
    scenario = KINDS[kind]
    tutor = Tutor(scenario, teacher)
    for number, row in enumerate(log.to_numpy()):
        tutor.observe(*row)
        if number % 7 == 0:
            tutor.next(row[0], row[3])
        if number % 29 == 0:
            tutor.save(tmp_path / "tutor")
            tutor = Tutor.load(tmp_path / "tutor")
    whole = recommend(log, scenario, teacher, at=200 * DAY, learners=["ann"])
    pd.testing.assert_frame_equal(tutor.next("ann", 200 * DAY), whole, rtol=1e-9)


def test_intervals_hold_the_true_recall_as_often_as_they_say():
    scenario = COURSE.replace(item_skills=[[k % 4] for k in range(16)], level="normal(0, 1)")
    env = gym.make("MultiSkillReview-v0", scenario=scenario, actions="item")
    is_inside = []
    tutor = Tutor(scenario)
    rng = np.random.default_rng(0)
    for student in range(100):
        _, info = env.reset(seed=student)
        simulation = env.unwrapped.episodes.simulation
        for day in scenario.calendar.review_days:
            info = env.step(rng.choice(np.flatnonzero(info["action_mask"])))[4]
            tutor.observe(
                student, f"q{info['item']}", info["correct"], day * DAY, simulation.history.step
            )
        true = simulation.memory.recall(np.array([30.0]), simulation.history.test_difficulty)[0, 0]
        found = tutor.mastery(30 * DAY, student)
        is_inside += list((found["low"] < true) & (true < found["high"]))
    assert np.mean(is_inside) == pytest.approx(0.95, abs=0.03)


def test_a_teacher_with_a_state_is_shown_the_answers_so_far():
    class Counting(Teacher):
        actions = "item"
        has_state = True

        def reset(self, view):
            self.total = np.zeros(view.students, int)

        def act(self, view):
            self.total += view.wins.sum(axis=1) + 1
            return self.total % 16

    scenario = COURSE.replace(introduction_days=0, sittings=[[day, 1] for day in range(1, 9)])
    log = simulate_log(scenario, Counting, students=1)
    tutor = Tutor(scenario, Counting)
    for row in log.itertuples():
        assert tutor.next(0, row.time, 1)["item"].tolist() == [row.item]
        tutor.observe(0, row.item, row.correct, row.time)


def test_late_and_repeated_answers_change_nothing():
    log = answers()
    rng = np.random.default_rng(0)
    order = np.argsort(np.arange(70) + rng.uniform(0, 6, 70))
    tutor = Tutor(COURSE)
    for row in log.to_numpy()[order]:
        assert tutor.observe(*row)
        assert not tutor.observe(*row)
        tutor.next("ann", row[3])
    assert_same(tutor, fed(log))
    tutor.observe_log(log)
    tutor.observe_log(log[-5:])
    assert_same(tutor, fed(log))
    assert tutor.observe(*log.iloc[-1], attempt=1)


def test_an_answer_of_any_age_takes_its_place():
    log = answers(300)
    tutor = fed(log.drop(3))
    tutor.next("ann", 900 * DAY)
    assert tutor.observe(*log.iloc[3])
    assert_same(tutor, fed(log), at=900 * DAY)


def test_two_logs_of_the_same_months_are_both_kept():
    log = answers(402)
    tutor = Tutor(COURSE)
    tutor.observe_log(log[::2])
    tutor.observe_log(log[1::2])
    assert_same(tutor, fed(log), at=900 * DAY)
    assert not any(tutor.observe(*row) for row in log.to_numpy())


def test_an_answer_dated_far_ahead_spoils_nothing_before_it():
    log = answers()
    slip = pd.DataFrame([["ann", "q0", True, 9000 * DAY]], columns=log.columns)
    assert_same(fed(pd.concat([log[:20], slip, log[20:]])), fed(log))


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (("ann", "q16x", True, DAY), "no item 'q16x'. Did you mean"),
        (("ann", "q1", 0.5, DAY), "True, False or None"),
        (("ann", "q1", "no", DAY), "True, False or None"),
        (("ann", "q1", np.nan, DAY), "True, False or None"),
        (("ann", "q1", True, np.nan), "not within 100 years"),
        (("ann", "q1", True, 1e13), "not within 100 years"),
        (("ann", "q1", True, None), "Cannot read the time"),
        (("ann", "q1", True, "2027-01-01"), "not on its clock"),
        ((None, "q1", True, DAY), "name must be"),
        ((" ", "q1", True, DAY), "name must be"),
    ],
)
def test_a_bad_answer_is_refused_and_leaves_no_trace(answer, message):
    tutor = Tutor(COURSE)
    with pytest.raises(InputError, match=message):
        tutor.observe(*answer)
    assert tutor.learners == []


def test_every_way_of_writing_a_time_or_a_name_is_the_same_answer():
    tutor = Tutor(COURSE.replace(start_date="2027-01-04"))
    moment = pd.Timestamp("2027-01-05 09:30")
    assert tutor.observe(7, "q1", 1, moment)
    for time in ("2027-01-05T10:30+01:00", moment.to_pydatetime(), moment.to_datetime64()):
        assert not tutor.observe(" 7", "q1 ", np.True_, time)
    assert not tutor.observe(7.0, "q1", True, moment.timestamp())
    with pytest.raises(InputError, match="Cannot read the time"):
        tutor.observe(7, "q1", True, pd.NaT)


def test_a_saved_tutor_can_be_opened_with_a_teacher_of_another_model(tmp_path):
    fed(answers(300)).save(tmp_path / "tutor")
    loaded = Tutor.load(tmp_path / "tutor", "greedy:model=fsrs")
    assert_same(loaded, fed(answers(300), teacher="greedy:model=fsrs"), at=900 * DAY)


def test_new_items_and_cards_survive_a_save(tmp_path):
    tutor = fed(answers())
    before = tutor.mastery(200 * DAY)
    tutor.add_item("new", ["2"], text="What is 7 x 8?")
    for skills, message in ((None, "at least one"), ("1", "other skills")):
        with pytest.raises(InputError, match=message):
            tutor.add_item("new", skills)
    tutor.save(tmp_path / "course")
    tutor = Tutor.load(tmp_path / "course")
    pd.testing.assert_frame_equal(tutor.mastery(200 * DAY), before)
    (row,) = tutor.next("ann", 200 * DAY, among="new").itertuples()
    assert (row.skills, row.text) == (("2",), "What is 7 x 8?")
    assert row.recall == pytest.approx(before["recall"][2], abs=0.03)
    deck = Scenario(cards=16, card_names=COURSE.item_names, student="spaced", easiness=[-3] * 16)
    tutor = fed(answers(), deck)
    before = tutor.mastery(200 * DAY)
    tutor.add_item("new")
    tutor.save(tmp_path / "deck")
    tutor = Tutor.load(tmp_path / "deck")
    pd.testing.assert_frame_equal(tutor.mastery(200 * DAY)[:16], before)
    assert "new" in set(tutor.next("ann", 200 * DAY, 17)["item"])
    assert tutor.observe("ann", "new", True, 200 * DAY)
    assert tutor.predict("ann", "new", 200 * DAY) > 0.8


def test_a_file_is_never_code_nor_overwritten_nor_trusted_when_damaged(tmp_path):
    code = tmp_path / "mine.py"
    path = tmp_path / "tutor"
    code.write_text("def act(view):\n    return view.wins\n")
    tutor = fed(answers(), teacher=f"{code}:act")
    tutor.save(path)
    with pytest.raises(InputError, match="never runs code"):
        Tutor.load(path)
    assert_same(Tutor.load(path, f"{code}:act"), tutor)
    with pytest.raises(InputError, match="not a saved tutor"):
        tutor.save(code)
    whole = path.read_bytes()
    old = (SAMPLES / "v2" / "tutor").read_bytes()
    for content, message in [
        (whole[:-5000], "damaged"),
        (whole.replace(b"q12", b"q13"), "damaged"),
        (whole.replace(b'"needs_code":true', b'"needs_code":7777'), "damaged"),
        (b"", "it is empty"),
        (old[:-9], "Cannot read"),
        (old[:400] + b"\xff" + old[401:], "damaged"),
        (old.replace(b'"format_version":"2"', b'"format_version":"9"'), "upgrade teachenv"),
    ]:
        path.write_bytes(content)
        with pytest.raises(InputError, match=message):
            Tutor.load(path, "greedy")


def test_a_killed_save_leaves_the_last_one_whole(tmp_path):
    path = tmp_path / "tutor"
    tutor = fed(answers())
    tutor.save(path)
    stall = """
import sys, time, teachenv
from teachenv.tutoring.store.store import Store
tutor = teachenv.Tutor.load(sys.argv[1])
tutor.observe("bob", "q1", True, 5)
Store.set_profile = lambda *_: time.sleep(99)
tutor.save(sys.argv[1])
"""
    process = subprocess.Popen([sys.executable, "-c", stall, path])
    try:
        wait_for(lambda: any(tmp_path.glob("*-journal")))
    finally:
        process.kill()
        process.wait()
    loaded = Tutor.load(path)
    assert loaded.learners == ["ann"]
    assert_same(loaded, tutor)
    loaded.save(path)


@pytest.mark.parametrize("version", ["v1", "v2", "v3"])
def test_a_stored_tutor_still_opens(version):
    assert_same(Tutor.load(SAMPLES / version / "tutor"), fed(answers()))


@pytest.mark.parametrize("kind", ["hlr", "act-r", "das3h", "fsrs"])
def test_the_first_formats_summaries_keep_what_was_learnt(kind, tmp_path):
    """Each sample was saved with what that release then said of mastery."""
    Tutor.load(SAMPLES / "v1" / "tutors" / kind).save(tmp_path / "again")
    mastery = Tutor.load(tmp_path / "again").mastery(200 * DAY)
    expected = pd.read_csv(SAMPLES / "v1" / "tutors" / "mastery.csv").query("kind == @kind")
    columns = ["recall", "low", "high"]
    assert mastery[columns].to_numpy() == pytest.approx(expected[columns].to_numpy(), abs=1e-4)


def test_what_the_first_format_summed_up_changes_only_with_the_whole_log():
    log = answers()
    path = SAMPLES / "v1" / "tutor"
    tutor = Tutor.load(path)
    with pytest.raises(InputError, match="give their whole history"):
        tutor.observe("ann", "q1", True, 5)
    with pytest.raises(InputError, match="only 4 of the"):
        tutor.observe_log(pd.concat([answers(5, learners=["al"]), log[:4]]))
    assert tutor.learners == ["ann"]
    with pytest.raises(InputError, match="another model"):
        Tutor.load(path, "greedy:model=fsrs")
    tutor.observe_log(log)
    assert_same(tutor, fed(log))
    assert tutor.observe("ann", "q1", True, 5)
