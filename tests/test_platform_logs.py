"""Each platform's own rules for what is an answer, when it was given and whether it was right."""

import io

import numpy as np
import pandas as pd
import pytest

from teachenv import InputError, Scenario, fit, read_log, recommend

NOON = pd.Timestamp("2024-07-01 12:00Z").timestamp()
STEPS = "Anon Student Id,Problem Hierarchy,Problem Name,Step Name,First Transaction Time,"
STEPS += "First Attempt,KC (Default)\n"
TRANSACTIONS = "Anon Student Id,Time,Time Zone,Problem Name,Step Name,Attempt At Step,Outcome,"
TRANSACTIONS += "KC (Default)\n"
TRACES = "p_recall timestamp delta user_id lexeme_id history_seen history_correct session_seen"


def table(text):
    return pd.read_csv(io.StringIO(text), dtype="str", keep_default_na=False)


def outcomes(log):
    assert log.rows == len(log.answers) + log.merged + sum(log.dropped.values())
    return log.answers[["item", "correct"]].to_numpy().tolist()


def course(items, skills, item_skills=None, **keys):
    item_skills = item_skills or [[k] for k in range(len(items))]
    return Scenario(
        item_names=items,
        skill_names=skills,
        item_skills=item_skills,
        start_date="2024-06-01",
        introduction_days=[0] * len(skills),
        introductions_are_attempts=False,
        **keys,
    )


def reasons(log, scenario, **settings):
    advice = recommend(log, scenario, "least-practised", count=12, **settings)
    found = advice["reason"].str.extract(r"^(.*?): .*?(?: (\d+ \w+ ago))?\. Your chance").fillna("")
    return {" ".join(row).strip() for row in found.to_numpy()}


def test_a_datashop_item_is_a_step_of_a_problem_in_a_unit():
    steps = table(STEPS + "s,Unit 1,p,x,1,correct,add\ns,Unit 2,p,x,2,hint,divide\n")
    assert outcomes(read_log(steps)) == [["Unit 1 / p / x", True], ["Unit 2 / p / x", False]]
    transactions = table(TRANSACTIONS + "s,1,,p,x,1,CORRECT,add\ns,2,,p,x,1,HINT,divide\n")
    transactions["Level (Unit)"] = ["1", "2"]
    assert outcomes(read_log(transactions)) == outcomes(read_log(steps))
    short = pd.DataFrame({"item": ["p / x"], "skill": ["a"]})
    assert len(read_log(steps, q_matrix=short).answers) == 2


@pytest.mark.parametrize("prefix", ["Unit 1 / ", ""], ids=["with the unit", "without"])
def test_practice_belongs_to_the_rows_own_skills(prefix):
    log = STEPS + "s,Unit 1,p,x,2024-06-09 12:00,correct,add\n"
    log += "s,Unit 1,p,x,2024-07-01 10:00,correct,divide\n"
    scenario = course([prefix + "p / x", prefix + "q / x"], ["add", "divide"])
    assert reasons(table(log), scenario, at="2024-07-01T12:00") == {
        "add 22 days ago",
        "divide 2 hours ago",
    }


def test_skills_of_another_model_are_not_taken_for_the_scenarios():
    names = list(map(str, range(12)))
    log = pd.DataFrame({"item": names, "time": pd.date_range("2024-06-02", periods=12)})
    log = log.assign(correct=1)
    scenario = course(names, names)
    advice = recommend(log.assign(skill_id=names[::-1]), scenario)
    assert advice.equals(recommend(log, scenario))
    assert "give items different skills" in advice.attrs["notes"][0]


def test_datashops_automatic_and_empty_models_come_last():
    log = table(TRANSACTIONS + "s,1,,p,a,1,CORRECT,\ns,2,,p,b,1,CORRECT,\n")
    log = log.assign(**{"KC (Unique-step)": ["KC1", "KC2"], "KC (Single-KC)": "Single-KC"})
    read = read_log(log.assign(**{"KC (Course)": ["add", "divide"]}))
    assert read.answers["skills"].tolist() == [("add",), ("divide",)]
    assert "Default, Unique-step, Single-KC, Course, 'KC (Course)' is used" in read.describe()


@pytest.mark.parametrize(
    ("time", "zone", "hours"),
    [
        ("2024-07-01 08:00:00", "US/Eastern", 0),
        ("2024-07-01 14:00:00.0", "Europe/Paris", 0),
        ("2024-07-01 05:00:00", "PDT", 0),
        ("2024-07-01 17:30:00", "GMT+05:30", 0),
        ("2024-07-01 12:00:00+00:00", "US/Eastern", 0),
        (int(NOON), "US/Eastern", 0),
        ("2024-11-03 01:00:00", "America/New_York", 125 * 24 - 7),
    ],
)
def test_datashop_times_are_local(time, zone, hours):
    log = read_log(table(TRANSACTIONS + f"s,{time},{zone},p,x,1,CORRECT,a\n"))
    assert log.answers["time"][0] == NOON + 3600 * hours


def test_an_unknown_zone_is_named():
    log = read_log(table(TRANSACTIONS + "s,2024-07-01 12:00,Narnia,p,x,1,CORRECT,a\n"))
    assert "unknown zone 'Narnia'" in log.describe()


def test_without_a_count_of_attempts_the_first_in_each_view_is_the_answer():
    log = table(TRANSACTIONS + "s,1,,p,x,,HINT,a\ns,2,,p,x,,CORRECT,a\ns,3,,p,x,,CORRECT,a\n")
    log = log.drop(columns="Attempt At Step").assign(**{"Problem View": [1, 1, 2]})
    assert outcomes(read_log(log)) == [["p / x", False], ["p / x", True]]


def test_study_rows_are_practice_without_an_answer():
    rows = "".join(
        f"s{s},2024-06-20 12:00,,p,x,,STUDY,a\ns{s},2024-06-21 12:00,,p,x,1,{outcome},a\n"
        for s, outcome in enumerate(["CORRECT", "INCORRECT"] * 6)
    )
    log = read_log(table(TRANSACTIONS + rows + "s0,2024-06-28 12:00,,p,x,2,STUDY,a\n"))
    found = fit(log, "hlr")
    assert len(outcomes(log)) == found.record["answers"] == found.record["held_out_answers"] == 12
    assert not found.scenario.settings["introductions_are_attempts"]
    said = reasons(log, found.scenario, at="2024-07-01T12:00", learners=["s0"])
    assert said == {"a 3 days ago"}


def test_assistments_2017_has_one_answer_for_each_visit_to_a_problem():
    log = table(
        "studentId,action_num,skill,problemId,startTime,correct,hint,hintCount,attemptCount\n"
        "5,1,area,9,1100000000,0,0,0,1\n5,2,area,9,1100000020,0,1,1,2\n"
        "5,3,area,9,1100000030,1,0,1,3\n5,4,area,8,1100000040,0,1,1,1\n"
        "5,5,area,8,1100000050,1,0,1,2\n5,6,area,9,1100090000,1,0,0,1\n"
        "5,7,noskill,7,1100090010,1,0,0,1\n"
    )
    assert outcomes(read_log(log)) == [["9", False], ["8", False], ["9", True]]


def test_assistments_2012_counts_only_full_credit_and_no_open_response():
    log = read_log(
        table(
            "problem_log_id,skill,problem_id,user_id,start_time,problem_type,original,correct\n"
            "1,a,p,u,2012-09-28 15:11:27,algebra,1,0.65\n2,a,q,u,2012-09-28 15:12:27,algebra,0,1\n"
            "3,a,r,u,2012-09-28 15:13:27,open_response,1,1\n"
        )
    )
    assert outcomes(log) == [["p", False], ["q", True]]
    assert "Scaffolding" in log.describe()


def test_an_order_is_not_a_time():
    rows = [(20_000_000 + 200_000 * n, n // 12, n % 4, n % 3 > 0, n % 2) for n in range(36)]
    log = pd.DataFrame(rows, columns=["order_id", "user_id", "problem_id", "correct", "skill_id"])
    found = fit(log)
    assert "only an order" in found.record["warnings"][0]
    assert found.scenario.settings["windows"] == [np.inf]
    assert reasons(log, found.scenario) == {"Skill 0", "Skill 1"}
    assert "only an order" in recommend(log, found.scenario).attrs["notes"][-1]
    assert "only an order" not in read_log(log, time_unit="seconds").describe()


QUESTIONS = table("question_id,correct_answer,tags\nq1,a,3;8\nq2,c,-1\nq3,d,8\n")


def test_ednet_is_marked_by_its_questions_and_its_tag_minus_one_is_none():
    log = table(
        "timestamp,solving_id,question_id,user_answer,elapsed_time\n"
        "1565000000000,1,q1,a,9\n1565000100000,2,q2,c,9\n1565000200000,3,q3,b,9\n"
    )
    read = read_log(log, q_matrix=QUESTIONS)
    assert outcomes(read) == [["q1", True], ["q3", False]]
    assert read.answers["skills"].tolist() == [("3", "8"), ("8",)]
    with pytest.raises(InputError, match=r"questions\.csv as --q-matrix"):
        read_log(log)


def test_an_ednet_answer_is_the_last_response_before_submitting():
    actions = "enter,b1, respond,q1,b respond,q3,d respond,q1,a submit,b1, enter,e1, quit,e1, "
    actions += "enter,b1, respond,q1,a enter,b1, respond,q1,c submit,b1,"
    rows = "".join(f"{1565000000000 + n},{row}\n" for n, row in enumerate(actions.split()))
    log = read_log(table("timestamp,action_type,item_id,user_answer\n" + rows), q_matrix=QUESTIONS)
    assert outcomes(log) == [["q3", True], ["q1", True], ["q1", False]]


def test_duolingo_is_fitted_from_the_past_that_each_row_states():
    rng = np.random.default_rng(0)
    n = 4000
    right = rng.integers(1, 9, n)
    wrong = rng.integers(0, 4, n)
    shown = rng.integers(1, 4, n)
    days = rng.exponential(10, n)
    share = rng.binomial(shown, 0.95 * 2 ** -(days / 2 ** (0.5 * right - 0.3 * wrong + 1))) / shown
    columns = [share, NOON + np.arange(n), days * 86400 // 1, np.arange(n) // 2, np.arange(n) % 2]
    found = fit(
        pd.DataFrame(
            dict(zip(TRACES.split(), [*columns, right + wrong, right, shown], strict=True))
        ),
        constrained=False,  # The truth here has wrong answers that harm.
    )
    assert found.record["held_out_answers"] == n
    assert found.scenario.settings["right_weight"] == pytest.approx([0.5] * 2, abs=0.07)
    assert found.scenario.settings["wrong_weight"] == pytest.approx([-0.3] * 2, abs=0.1)


def test_advice_on_duolingo_uses_that_past():
    log = pd.DataFrame([[0.5, NOON, 9e6, "u", "w", 8, 7, 2]], columns=TRACES.split())
    deck = Scenario(
        cards=1,
        card_names=["w"],
        right_weight=0.5,
        wrong_weight=-1,
        bias=0,
        start_date="2024-07-01",
    )
    advice = recommend(log, deck, at="2024-07-05T12:00", count=1)
    assert advice["recall"][0] == pytest.approx(2 ** (-4 / 2 ** (0.5 * 8 - 2)))


@pytest.mark.parametrize("kind", ["das3h", "spaced", "fsrs"])
def test_advice_ignores_that_past_for_a_kind_that_is_fitted_without_it(kind):
    deck = Scenario(cards=1, card_names=["w"], student=kind, start_date="2024-07-01")

    def recall(seen, right):
        log = pd.DataFrame([[1.0, NOON, 9e6, "u", "w", seen, right, 1]], columns=TRACES.split())
        return recommend(log, deck, at="2024-07-05T12:00", count=1)["recall"][0]

    assert recall(8, 7) == recall(1, 0)


def test_scenarios_with_names_that_logs_no_longer_give_still_match():
    def said(log, items, skills, **settings):
        read = read_log(log, require_skills=False, **settings)
        return reasons(read, course(items, skills), at="2024-07-01")

    steps = table(STEPS + "s,Unit 1,p,x,2024-06-20,correct,add\ns,Unit 1,new,x,2024-06-28,hint,b\n")
    assert said(steps, ["p / x"], ["Single-KC"]) == {"Single-KC 3 days ago"}
    log = pd.DataFrame({"item": ["q\u00a02"], "time": "2024-06-28", "correct": 1})
    assert said(log, ["q\u00a02"], ["a"]) == {"a 3 days ago"}
    assert said(log.assign(skill="a\u00a0b"), ["q"], ["a\u00a0b"]) == {"a\u00a0b 3 days ago"}
    assert said(log.assign(item="q2"), ["q2"], ["-1"], q_matrix=QUESTIONS) == {"-1 3 days ago"}
