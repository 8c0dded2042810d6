"""What a Tutor needs for a whole term: new models, exports, saves, small learners and arms."""

import math
import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from store_support import COURSE, DAY, advice, answers, assert_same_advice, rows_of, stored

from teachenv import InputError, Scenario, Tutor, compare_arms, fit, simulate_log
from teachenv.tutoring import roster

SAMPLES = Path(__file__).parent / "samples"
ARMS = {"default": None, "boxes": "leitner"}


def fed(log, scenario=COURSE, **settings):
    tutor = Tutor(scenario, **settings)
    tutor.observe_log(log)
    return tutor


def test_a_refit_changes_the_model_and_keeps_the_items_and_skills_that_its_log_lacked(tmp_path):
    path = tmp_path / "class.sqlite"
    log = answers(300, list("abcdefgh")).query("item < 'q4'")
    first = fed(log, store=path)
    refit = fit(first.answers(), "spaced")
    assert sorted(refit.scenario.skill_names) == ["add", "times"]

    tutor = Tutor(refit, store=path)
    assert "4 items that the scenario lacks" in tutor.notes[-1]
    assert stored(tutor) == rows_of(log)
    on_fit = fed(log, refit).predict("a", ["q0", "q3"], 31 * DAY)
    assert tutor.predict("a", ["q0", "q3"], 31 * DAY) == pytest.approx(on_fit)
    assert on_fit != pytest.approx(first.predict("a", ["q0", "q3"], 31 * DAY), abs=0.01)
    assert tutor.next("a", 31 * DAY, among="q5")["skills"].item() == ("add", "halve")
    before = tutor.predict("a", "q4", 31 * DAY)
    assert tutor.observe("a", "q7", True, 31 * DAY)
    assert tutor.predict("a", "q4", 31 * DAY) > before
    assert not first.observe("a", "q7", True, 31 * DAY)


def test_a_deck_in_another_order_and_from_another_day_knows_the_same(tmp_path):
    deck = Scenario(cards=3, card_names=list("abc"), student="fsrs", start_date="2027-01-04")
    tutor = Tutor(deck, store=tmp_path / "deck")
    for day, card in enumerate("abcaab", 1):
        tutor.observe("ann", card, day != 4, f"2027-02-0{day}T09:00")
    other = Tutor(
        deck.replace(cards=2, card_names=["c", "a"], start_date="2026-12-01"),
        store=tmp_path / "deck",
    )
    chances = [each.predict("ann", list("abc"), "2027-03-01") for each in (tutor, other)]
    assert chances[0] == pytest.approx(chances[1])
    for changes, message in [
        ({"start_date": None}, "has dates"),
        ({"card_names": list("xyz")}, "another course"),
    ]:
        with pytest.raises(InputError, match=message):
            Tutor(deck.replace(**changes), store=tmp_path / "deck")


@pytest.mark.parametrize("student", ["spaced", "das3h", "hlr", "act-r", "fsrs", "retrieval"])
def test_a_new_skill_takes_typical_values_and_changes_nothing_else(student):
    tutor = fed(answers(40), COURSE if student == "spaced" else COURSE.replace(student=student))
    before = tutor.mastery(31 * DAY, "ann")
    tutor.add_item("q8", "square")
    pd.testing.assert_frame_equal(tutor.mastery(31 * DAY, "ann")[:3], before)
    assert tutor.next("ann", 31 * DAY, among=["q8"])["skills"].item() == ("square",)
    if student == "spaced":  # Its easiness is the mean, which is also that of the first skill.
        recall = tutor.mastery(31 * DAY, "newcomer")["recall"]
        assert recall[3] == pytest.approx(recall[0])


def test_a_row_that_the_model_cannot_use_is_kept_until_one_can():
    log = answers(20).assign(skills="")
    log.loc[3, ["learner", "item", "skills"]] = "ann", "q8", "square"
    tutor = Tutor(COURSE)
    assert "none of the scenario's skills: 1." in tutor.observe_log(log)[0]
    assert stored(tutor) == rows_of(log.drop(columns="skills"))
    tutor.add_item("q9", "square")
    assert "the one time you were asked" in tutor.next("ann", 31 * DAY, among="q9")["reason"].item()


@pytest.mark.parametrize("start_date", [None, "2027-01-04"])
def test_answers_give_back_all_that_was_stored_also_through_a_file(start_date, tmp_path):
    course = COURSE.replace(start_date=start_date, introductions_are_attempts=True)
    course = course.replace(sittings=[[5, 4], [9, 4]])
    start = course.start_time
    tutor = fed(simulate_log(course, students=3), course)
    tutor.observe("0", "q5", None, start + 10 * DAY + 0.123456, seconds=4)
    tutor.observe("0", "q5", True, start + 11 * DAY, grade=4, seconds=2.5)
    tutor.observe("0", "q6", False, start + 12 * DAY, grade=1)
    table = tutor.answers()
    assert len(table) == 3 * (3 + 8) + 3
    assert tutor.answers([0, "nobody"]).iloc[-2][["skills", "grade", "seconds"]].tolist() == [
        "add~~halve",
        4,
        2.5,
    ]
    assert tutor.answers([]).dtypes.equals(table.dtypes)
    table.to_csv(tmp_path / "log.csv", index=False)
    table.to_parquet(tmp_path / "log.parquet")
    for source in (table, tmp_path / "log.csv", tmp_path / "log.parquet"):
        pd.testing.assert_frame_equal(fed(source, course).answers(), table)
        tutor.observe_log(source)
    pd.testing.assert_frame_equal(tutor.answers(), table)


def test_a_log_adds_only_the_repeats_that_the_store_lacks_whatever_their_attempts():
    tutor = Tutor(COURSE)
    for attempt in (1, 7):
        tutor.observe("ann", "q0", True, DAY, attempt)
    others = [["ann", "q1", True, DAY], ["ann", "q2", True, DAY]]
    for repeats, expected in ((1, [1, 7]), (2, [1, 7]), (3, [1, 7, 8]), (3, [1, 7, 8])):
        rows = [["ann", "q0", True, DAY]] * repeats + others
        tutor.observe_log(pd.DataFrame(rows, columns=["learner", "item", "correct", "time"]))
        assert tutor.answers().query("item == 'q0'")["attempt"].tolist() == expected


def test_a_newer_log_that_states_each_words_past_takes_the_older_ones_place():
    def lesson(word, day, seen):
        columns = "p_recall timestamp delta user_id lexeme_id history_seen history_correct"
        row = 1, 1_800_000_000 + day * DAY, DAY, "ann", word, seen, seen
        return pd.DataFrame([row], columns=columns.split()).assign(
            session_seen=1, session_correct=1
        )

    deck = Scenario(cards=2, card_names=["el", "la"], start_date="2027-01-01")
    tutor = fed(pd.concat([lesson("el", 1, 3), lesson("la", 1, 2)]), deck)
    tutor.next("ann", "2027-03-01")
    tutor.observe_log(lesson("el", 5, 4))
    assert tutor.answers()["item"].value_counts().to_dict() == {"el": 5, "la": 3}
    whole = fed(pd.concat([lesson("la", 1, 2), lesson("el", 5, 4)]), deck)
    assert_same_advice(tutor.mastery("2027-03-01"), whole.mastery("2027-03-01"))


def test_two_tutors_that_save_to_one_file_keep_each_others_answers(tmp_path):
    path = tmp_path / "class.tutor"
    log = answers(60)
    fed(log[:20]).save(path)
    first = Tutor.load(path)
    second = Tutor.load(path)
    for tutor, start in ((first, 20), (second, 30), (first, 40), (second, 50)):
        tutor.observe_log(log[start : start + 10])
        tutor.save(path)
    second.save(path)
    assert stored(Tutor.load(path)) == rows_of(log)
    with pytest.raises(InputError, match="another course"):
        Tutor(Scenario(cards=3)).save(path)
    whole = fed(log)  # It has all that the file has, so the file becomes its own.
    whole.save(path)
    whole.forget("ann")
    whole.save(path)
    assert Tutor.load(path).learners == ["bob"]


@pytest.mark.parametrize("version", ["v2", "v3"])
def test_a_save_keeps_mode_and_links_and_drops_a_forgotten_learner(version, tmp_path):
    real = Path(shutil.copy(SAMPLES / version / "tutor", tmp_path / "real"))
    real.chmod(0o640)
    link = tmp_path / "link"
    link.symlink_to(real)
    tutor = Tutor.load(link)
    tutor.observe("Zaphod", "q1", True, DAY)
    tutor.save(link)
    (tmp_path / "hard").hardlink_to(real)
    assert "Zaphod" in Tutor.load(real).learners
    tutor.forget("Zaphod")
    tutor.save(link)
    assert link.is_symlink()
    assert real.stat().st_mode & 0o777 == 0o640
    assert b"Zaphod" not in (tmp_path / "hard").read_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["hard", "link", "real"]


def test_a_save_over_an_old_file_of_another_tutor_keeps_its_answers(tmp_path):
    path = shutil.copy(SAMPLES / "v1" / "tutor", tmp_path / "tutor")
    old = Tutor.load(path)
    tutor = Tutor(old._roster.setup.scenario)
    tutor.observe("bob", "q1", True, DAY)
    with pytest.warns(UserWarning, match="keeps 1 learner whom this Tutor lacks"):
        tutor.save(path)
    assert_same_advice(Tutor.load(path).mastery(200 * DAY, "ann"), old.mastery(200 * DAY))


def test_a_released_save_becomes_a_store(tmp_path):
    old = SAMPLES / "v1" / "tutor"
    with pytest.raises(InputError, match=r"Tutor.load\(path, store="):
        Tutor(COURSE, store=old)
    for _ in range(2):
        loaded = Tutor.load(old, store=tmp_path / "store")
    scenario = loaded._roster.setup.scenario
    opened = Tutor(scenario, store=tmp_path / "store")
    assert_same_advice(opened.mastery(200 * DAY), Tutor.load(old).mastery(200 * DAY))
    refit = Tutor(scenario.replace(student="hlr"), store=tmp_path / "store")
    assert "summed up the older answers of 1 learner" in refit.notes[-1]
    assert len(refit.next("ann", 200 * DAY))
    with pytest.raises(InputError, match="no Tutor was saved to"):
        Tutor.load(tmp_path / "store")


def test_the_stored_sample_of_a_store_still_opens(tmp_path):
    """It has arms, a learner who was only advised, an added skill, a grade and a study."""
    path = shutil.copy(SAMPLES / "v3" / "store.sqlite", tmp_path)
    tutor = Tutor(COURSE, ARMS, seed=5, store=path)
    assert stored(tutor, ["ann", "bob"]) == rows_of(answers(40))
    assert not any(tutor.observe(*row) for row in answers(40).to_numpy())
    assert tutor.arms.to_dict() == {
        "ann": "default",
        "bob": "default",
        "cy": "boxes",
        "di": "default",
    }
    own = tutor.answers("cy")[["item", "skills", "phase", "seconds"]]
    assert own.to_numpy().tolist() == [["q8", "square", "study", 3], ["q8", "square", "answer", 2]]
    assert tutor.next("cy", 31 * DAY, among="q8")["text"].item() == "7 x 7"


@pytest.mark.parametrize("teacher", [None, "greedy:model=prior"])
@pytest.mark.parametrize("student", ["spaced", "das3h", "act-r", "fsrs"])
def test_learners_who_take_turns_get_the_advice_of_a_tutor_that_has_no_room(
    student, teacher, monkeypatch
):
    """The first packs and unpacks each learner, and the second works them out from the store."""
    course = COURSE.replace(student=student, introductions_are_attempts=True)
    rows = answers(16).sort_values("time").to_numpy()
    found = []
    for room in (10**9, 0):
        monkeypatch.setattr(roster, "CACHE_BYTES", room)
        tutor = Tutor(course, teacher)
        found.append(pd.concat(tutor.observe(*r) and tutor.next(r[0], r[3], 2) for r in rows))
    assert_same_advice(*found)


def test_a_learners_size_depends_on_the_cards_met_and_the_cache_is_bounded(monkeypatch):
    def bytes_for_each(cards, learners=10):
        names = np.arange(learners + 1).repeat(180)
        log = pd.DataFrame({"learner": names, "item": np.arange(len(names)) % 180, "correct": 1})
        tutor = fed(log.assign(time=60 * log["item"]), Scenario(cards=cards, student="spaced"))
        tutor.predict(0, 0, DAY)
        tracemalloc.start()
        for learner in range(1, learners + 1):
            tutor.predict(learner, 0, DAY)
        tutor.predict("one who is not stored", 0, DAY)
        list(tutor._roster._ready.values())[-1].learner.pack()
        size, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return size / learners

    small = bytes_for_each(180)
    assert bytes_for_each(4280) < 1.1 * small < 100_000
    monkeypatch.setattr(roster, "CACHE_BYTES", 2 * small)
    assert bytes_for_each(180) < 0.4 * small


def test_each_learner_keeps_an_arm_and_gets_its_teachers_advice(tmp_path):
    names = [f"learner {number}" for number in range(8)]
    log = answers(100, names)
    tutor = fed(log, teacher=ARMS, store=tmp_path / "store")
    arms = tutor.arms
    assert set(arms) == set(ARMS)
    assert (tutor.answers()["arm"] == tutor.answers()["learner"].map(arms.astype("str"))).all()
    tutor.save(tmp_path / "save")
    others = [Tutor(COURSE, ARMS, seed=1, store=tmp_path / "store"), Tutor.load(tmp_path / "save")]
    for arm, teacher in ARMS.items():
        own = arms.index[arms == arm]
        assert_same_advice(advice(tutor, own), advice(fed(log, teacher=teacher), own))
    for other in others:
        other.observe_log(log)
        assert other.arms.equals(arms)

    tutor.predict("visitor", "q0", DAY)
    tutor.next("newcomer", DAY)
    assert tutor.arms.index[len(names) :].tolist() == ["newcomer"]
    assert "spoil the comparison" in Tutor(COURSE, store=tmp_path / "store").notes[-1]
    with pytest.raises(InputError, match="has the arms default, boxes"):
        Tutor(COURSE, ["sm2", "leitner"], store=tmp_path / "store")
    for teachers in ({}, {"one": None}, {1: None, 2: None}, [None, "sm2"], ["sm2", "sm2"]):
        with pytest.raises(InputError, match="name two or more"):
            Tutor(COURSE, teachers)


def trial(learners, teachers=ARMS, seed=0):
    log = pd.DataFrame({"learner": range(learners), "item": "q0", "correct": 1, "time": 5})
    return fed(log, teacher=teachers, seed=seed)


def test_arms_are_drawn_evenly_and_anew_with_each_seed():
    teachers = ARMS | {"sm2": "sm2"}
    first, second = (trial(300, teachers, seed).arms for seed in (0, 1))
    assert stats.chisquare(pd.crosstab(first, second).to_numpy().ravel()).pvalue > 0.01


def test_arms_are_compared_by_welchs_test_on_a_page(tmp_path):
    tutor = trial(60, {"<b>new</b>": None, "boxes": "leitner"})
    is_new = tutor.arms != "boxes"
    rng = np.random.default_rng(0)
    score = pd.Series(rng.normal(60, 8, 60), is_new.index) + 10 * is_new
    score.iloc[:5] = math.nan
    scores = pd.concat([score, pd.Series({"Average": 64})]).rename_axis("Student ID")
    (row,) = compare_arms(tutor, scores.to_frame("Exam"), tmp_path / "page").itertuples()
    expected = stats.ttest_ind(score[is_new], score[~is_new], equal_var=False, nan_policy="omit")
    low, high = expected.confidence_interval()
    assert (row.p, row.p_holm) == pytest.approx((expected.pvalue, expected.pvalue))
    assert (row.difference, row.difference_ci) == pytest.approx(
        ((low + high) / 2, (high - low) / 2)
    )
    assert row.learners + row.other_learners == 55
    page = (tmp_path / "page" / "index.html").read_text()
    assert f"&lt;b&gt;new&lt;/b&gt; scores {row.difference:.3f} more than boxes." in page
    assert "<b>new" not in page
    assert "only 55 can be counted" in page
    assert "Average" in page

    gains = pd.DataFrame({"score": score, "entry test": score - 3 - rng.random(60)})
    tests = compare_arms(tutor, gains, tmp_path / "page", columns={"before": "entry test"})
    assert tests["mean"].item() == pytest.approx(3.5, abs=0.2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("learner,score\n0,12\n1,absent\n", "'absent' in data row 2"),
        ("learner,score\n0,12\n0,13\n", "another score"),
        ("learner,score\n0,12%\n1,0.5\n", "one scale"),
        ("learner,total\n0,12\n", "no column for the score"),
        ("learner,score\nann,12\n", "such as '0'"),
    ],
)
def test_bad_scores_are_refused(text, message, tmp_path):
    (tmp_path / "scores.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        compare_arms(trial(4), tmp_path / "scores.csv", tmp_path / "page")
    assert not (tmp_path / "page").exists()


def test_scores_may_come_as_a_spreadsheet_saves_them(tmp_path):
    text = "Exam, June\n\nName;Mark\n0;12,5 %\n1;40 %\n1;40 %\nName;Mark\n2;-\n3;70 %\n;\n"
    (tmp_path / "scores.csv").write_text(text, encoding="utf-16")
    clean = pd.DataFrame({"learner": [0, 1, 3], "score": [12.5, 40, 70]})
    tutor = trial(4)
    pd.testing.assert_frame_equal(
        compare_arms(tutor, tmp_path / "scores.csv"), compare_arms(tutor, clean)
    )
    with pytest.raises(InputError, match="No learner of this Tutor has an arm"):
        compare_arms(trial(4, None), clean)
