"""The experiment itself: assignment, the clock, marking, resuming, and the teachers."""

import json
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from web_support import (
    SLIDES_ARMS,
    Clock,
    SlidesLearner,
    answer_to,
    direct,
    exported,
    opened,
    stored,
    take_part,
    write_study,
)

from teachenv import InputError
from teachenv.tutoring.learner import Learner
from teachenv.tutoring.store.schema import STUDIED, WRONG
from teachenv.web.judging import Reply
from teachenv.web.queries import Visitor


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def study(tmp_path, clock):
    keys = {"feedback_seconds": 3, "completion": "ONE"}
    file = write_study(
        tmp_path, **keys, delayed_test={"hours": 24, "completion": "https://a.test/"}
    )
    with opened(file, clock) as procedure:
        yield procedure


def until(study, clock, trial=None, **more):
    def wait(seconds):
        clock.now += seconds

    return take_part(direct(study, "p"), until=trial, wait=wait, **more)


def test_arms_come_in_balanced_blocks_of_random_order(tmp_path):
    with opened(write_study(tmp_path, arms=SLIDES_ARMS, participants=400)) as study:
        screens = [direct(study, f"p{n // 2}")("consent")["screen"] for n in range(802)]
        assert direct(study, "p7")("resume")["screen"] == "ready"
    assert screens == ["ready"] * 800 + ["full"] * 2
    arms = [arm for (arm,) in stored(tmp_path / "out", "select arm from participants")]
    blocks = Counter(zip(*[iter(arms)] * 4, strict=True))
    assert all(sorted(block) == sorted(SLIDES_ARMS) for block in blocks)
    assert len(blocks) > 20  # Of 24 orders.


def test_each_trial_is_stored_with_its_arm_card_text_outcome_and_times(study, clock):
    start = clock.now
    shown = []

    def reply(screen):
        clock.now += 2
        shown.append(screen["front"])
        return "no idea" if screen["phase"] == "first quiz" else f" {answer_to(shown[-1]).upper()}"

    result = until(study, clock, reply=reply)
    assert (result["scores"], result["code"]) == ([["first quiz", 0], ["second quiz", 3]], "ONE")
    assert len(set(shown[:3])) == 3
    assert set(shown[:3]) == set(shown[7:]) >= set(shown[3:7])
    ((arm,),) = stored(study.store.folder, "select arm from participants")
    rows = stored(
        study.store.folder, "select arm, phase, card, typed, correct, shown, answered from trials"
    )
    assert [row[2] for row in rows] == shown
    assert rows[0] == (arm, "first quiz", shown[0], "no idea", 0, start, start + 2)
    typed = answer_to(shown[4]).upper()
    assert rows[4] == (arm, "learning", shown[4], typed, 1, start + 11, start + 13)


def test_only_feedback_holds_an_answer_and_no_screen_holds_the_arm(study, clock):
    call = direct(study, "p")
    screens = []

    def prying(action, **message):
        for trial in range(1, 14):
            if trial != message.get("trial") and action == "answer":
                screens.extend([call("answer", trial=trial, typed=""), call("begin", trial=trial)])
        screens.extend([call("resume"), call(action, **message)])
        return screens[-1]

    take_part(prying, lambda screen: "?", wait=lambda s: setattr(clock, "now", clock.now + s))
    revealing = [screen for screen in screens if "Wort" in json.dumps(screen)]
    assert {(each["screen"], each["trial"]) for each in revealing} == {
        ("feedback", trial) for trial in (4, 5, 6, 7)
    }
    assert all(each["answer"] == answer_to(each["front"]) for each in revealing)
    assert not [word for word in ("greedy", "random", "arm") if word in json.dumps(screens)]
    assert stored(study.store.folder, "select distinct typed from trials") == [("?",)]


@pytest.mark.parametrize(("delay", "marks"), [(9.9, (1, 0)), (11.9, (1, 1)), (12.1, (0, 1))])
def test_the_server_times_an_answer_that_comes_without_a_time(study, clock, delay, marks):
    question = until(study, clock, 1)
    call = direct(study, "p")
    clock.now += 4
    assert call("resume") == call("begin", trial=1) == question | {"seconds": 6}
    clock.now += delay - 4
    call("answer", trial=1, typed=answer_to(question["front"]))
    assert stored(study.store.folder, "select correct, timed_out from trials") == [marks]


@pytest.mark.parametrize(
    ("typed", "seconds", "delay", "marks"),
    [
        ("Wort", 3, 3, ("0", "0", "0", "")),
        ("all", 3, 40, ("1", "0", "1", "")),
        ("all", 14, 14, ("1", "1", "0", "")),
        ("all", 18, 18, ("0", "1", "1", "late")),
        ("all", None, 13, ("0", "1", "0", "late")),
        ("Wort", 10, 10, ("0", "1", "0", "cut off")),
        ("other", 10, 10, ("0", "1", "0", "")),
        ("", 10, 10, ("0", "1", "0", "")),
    ],
)
def test_the_pages_time_decides_and_unfair_answers_are_marked(
    study, clock, typed, seconds, delay, marks
):
    answer = answer_to(until(study, clock, 1)["front"])
    clock.now += delay
    direct(study, "p")("answer", trial=1, typed=typed.replace("all", answer), seconds=seconds)
    (row,) = exported(study.store.folder)
    assert (row["correct"], row["timed_out"], row["restarts"], row["unfair"]) == marks
    assert float(row["response_seconds"]) == (seconds or delay)


def test_only_a_wrong_answer_from_a_countdown_gives_way_and_not_for_long(study, clock):
    call = direct(study, "p")
    first = answer_to(until(study, clock, 1)["front"])
    call("answer", trial=1, typed="", seconds=10)
    call("begin", trial=2)
    call("answer", trial=2, typed="by hand", seconds=4)
    call("begin", trial=3)
    call("answer", trial=3, typed="", seconds=10)
    for typed, seconds in (("", 10.1), ("untimed", None), ("late", 30)):
        call("answer", trial=1, typed=typed, seconds=seconds)
    assert exported(study.store.folder)[0]["response_seconds"] == "10.0"

    call("answer", trial=1, typed=first, seconds=9)
    call("answer", trial=2, typed="second", seconds=4)
    call("begin", trial=4)
    call("answer", trial=3, typed="from an earlier phase", seconds=4)
    rows = [(row["typed"], row["correct"], row["unfair"]) for row in exported(study.store.folder)]
    assert rows == [(first, "1", ""), ("by hand", "0", ""), ("", "0", "other window")]


def test_a_teacher_hears_of_an_unfair_answer_only_that_the_card_was_studied(tmp_path, monkeypatch):
    with opened(write_study(tmp_path)) as study:
        call = direct(study, "p")
        take_part(call, until=4)
        call("answer", trial=4, typed="Wor", seconds=10)
        call("begin", trial=5)
        call("answer", trial=5, typed="?", seconds=10)
        heard = []
        extend = Learner.extend
        monkeypatch.setattr(Learner, "extend", lambda *a: heard.extend(a[1]) or extend(*a))
        call("begin", trial=6)
    assert [row.outcome for row in heard] == [STUDIED, WRONG]


@pytest.mark.parametrize("arm", [*SLIDES_ARMS, "leitner", "sm2", "pimsleur"])
def test_every_teacher_goes_on_after_unfair_answers(tmp_path, arm):
    with opened(write_study(tmp_path, arms=[arm])) as study:
        call = direct(study, "p")

        def slowly(action, **message):
            return call(action, **message, **({"seconds": 10} if action == "answer" else {}))

        take_part(slowly, lambda screen: "W")
    assert [row["unfair"] for row in exported(tmp_path / "out")] == ["cut off"] * 10
    (person,) = exported(tmp_path / "out", "participants.csv")
    assert (person["status"], person["gain"]) == ("finished", "")


def test_someone_who_drops_out_frees_their_place_and_may_still_finish(tmp_path, clock):
    with opened(write_study(tmp_path, participants=3), clock) as study:
        take_part(direct(study, "finishes"))
        take_part(direct(study, "leaves"), until=5)
        direct(study, "only consents")("consent")
        clock.now += 1799
        assert direct(study, "a")("consent")["screen"] == "full"
        clock.now += 2
        screens = [direct(study, name)("consent") for name in "abc"]
        assert [screen["screen"] for screen in screens] == ["ready", "ready", "full"]
        assert screens[2]["may_reopen"]
        for name in ("leaves", "a"):
            take_part(direct(study, name))
        clock.now += 86_400
        assert direct(study, "c")("consent") == {"screen": "full", "may_reopen": False}


def test_feedback_cannot_be_cut_short_and_a_lost_one_comes_again(study, clock):
    until(study, clock, 4)
    call = direct(study, "p")
    feedback = call("answer", trial=4, typed="?")
    clock.now += 1
    assert call("begin", trial=5) == feedback | {"seconds": 2}
    clock.now += 60
    assert call("resume")["screen"] == "ready"
    assert call("answer", trial=4, typed=feedback["answer"]) == feedback | {"seconds": 0}


def test_a_later_visit_gets_the_same_question_and_is_recorded(study, clock):
    question = until(study, clock, 5)
    clock.now += 86_400
    assert direct(study, "p")("resume") == question
    until(study, clock)
    restarted = "select trial, restarts, correct from trials where clock_started > shown"
    assert stored(study.store.folder, restarted) == [(5, 1, 1)]


def test_requests_at_the_same_moment_count_once(tmp_path):
    with opened(write_study(tmp_path)) as study, ThreadPoolExecutor(4) as pool:
        call = direct(study, "p")

        def four_times(action, **message):
            return list(pool.map(lambda _: call(action, **message), range(4)))[-1]

        assert take_part(four_times)["scores"] == [["first quiz", 3], ["second quiz", 3]]
    counts = "select count(*), (select count(*) from participants) from trials"
    assert stored(tmp_path / "out", counts) == [(10, 1)]


def test_the_delayed_test_opens_when_it_is_due(study, clock):
    call = direct(study, "p")
    assert until(study, clock)["seconds"] == 86_400
    clock.now += 86_399
    assert call("begin", trial=11)["screen"] == "result"
    clock.now += 1
    assert call("resume")["phase"] == "delayed test"
    result = until(study, clock, reply=lambda screen: "")
    assert (result["scores"][-1], result["address"]) == (["delayed test", 0], "https://a.test/")


def test_another_browser_with_the_id_goes_on_but_sees_no_text_or_scores(study, clock):
    until(study, clock, 4)
    other = Visitor("p", "another browser")
    assert direct(study, "p")("answer", trial=4, typed="private")["typed"] == "private"
    assert "private" not in json.dumps([study.resume(other), study.answer(other, 4, Reply(""))])
    assert until(study, clock)["scores"]
    assert (study.resume(other)["scores"], study.resume(other)["code"]) == ([], "ONE")


def test_greedy_chooses_by_the_slides_equations(tmp_path):
    """The card that adds most to mean recall over the steps left, with each type's weights."""
    weights = {"common": [2, 1], "rare": [1, 0.3]}
    steps = 14
    file = write_study(tmp_path, arms=["greedy"], cards=6, showings=steps, card_types=weights)
    with opened(file) as study:
        for n in range(2):
            take_part(direct(study, f"p{n}"), SlidesLearner(random.Random(n), 2, 1))

    def total(exponent, last, step):
        return sum(2 ** (-(t + 1 - last) / 2**exponent) for t in range(step, steps + 1))

    def weights_of(card):
        return weights["common" if int(card[4:]) % 3 else "rare"]

    def gain(card, step):
        a, b = weights_of(card)
        exponent, last = memory[card]
        p = 2 ** (-(step - last) / 2**exponent)
        after = p * total(exponent + a, step, step) + (1 - p) * total(exponent + b, step, step)
        return after - total(exponent, last, step)

    for person in (1, 2):
        rows = stored(
            tmp_path / "out", f"select card, correct from trials where participant = {person}"
        )
        memory = {card: (0, -float("inf")) for card, _ in rows[:6]}
        assert 0 < sum(correct for _, correct in rows[6:-6]) < steps
        for step, (card, correct) in enumerate(rows[6:-6], 1):
            assert gain(card, step) == pytest.approx(max(gain(each, step) for each in memory))
            memory[card] = memory[card][0] + weights_of(card)[not correct], step


def test_a_restart_changes_no_teachers_choices(tmp_path):
    arms = ["random", "leitner", "round-robin"]
    runs = []
    for folder, stop in ((tmp_path / "a", None), (tmp_path / "b", 7)):
        folder.mkdir()
        file = write_study(folder, arms=arms, showings=8)
        for trial in (4, stop, None):
            with opened(file) as study:
                for name in arms:
                    take_part(direct(study, name), until=trial)
        runs.append(stored(folder / "out", "select arm, card from trials where phase = 'learning'"))
    assert runs[0] == runs[1]
    in_turn = [card for arm, card in runs[0] if arm == "round-robin"]
    assert len(set(in_turn)) == 3
    assert in_turn[3:] == in_turn[:5]


def test_a_teacher_that_shows_no_card_is_refused_at_the_start(tmp_path):
    file = write_study(tmp_path, arms=["greedy", "no-review"])
    with pytest.raises(InputError, match="'no-review' chose no card"), opened(file):
        pass
