"""The web study's statistics, report, exports, stored format and plan."""

import random
import shutil
import sqlite3
from contextlib import closing
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from web_support import (
    Clock,
    SlidesLearner,
    answer_to,
    direct,
    exported,
    opened,
    take_part,
    write_study,
)

from teachenv import InputError, Scenario, fit, read_log
from teachenv.cli import main
from teachenv.report.web_study import study_sections
from teachenv.web import planning
from teachenv.web.analysis import compare, gains, participants
from teachenv.web.design import StudyDesign
from teachenv.web.records import read_records
from teachenv.web.schema import STORE_FILE

SAMPLE = Path(__file__).parent / "samples" / "v1" / "web-study"
HARD = {"cards": 4, "showings": 8, "set": {"right_weight": 2, "wrong_weight": 1}}


def table_of(samples):
    rows = [(arm, "", gain) for arm, values in samples.items() for gain in values]
    return pd.DataFrame(rows, columns=["arm", "type", "gain"])


def by_holm(p_values):
    ranked = sorted(p_values)
    steps = [min(1, p * (len(ranked) - rank)) for rank, p in enumerate(ranked)]
    return [max(steps[: ranked.index(p) + 1]) for p in p_values]


def tables_of(folder):
    (section,) = study_sections(folder, "")
    return section, {part.title: part for part in section.parts}


@pytest.fixture(scope="module")
def pilot(tmp_path_factory):
    """The folder of 60 simulated participants, who take five seconds for each card."""
    clock = Clock()
    rng = random.Random(0)
    file = write_study(tmp_path_factory.mktemp("pilot"), words=6, **HARD)
    with opened(file, clock) as study:
        for n in range(60):

            def reply(screen, learner=SlidesLearner(rng, 2, 1)):  # noqa: B008
                clock.now += 5
                return learner(screen)

            take_part(direct(study, f"p{n}"), reply)
    return file.parent / "out"


def test_tests_and_intervals_agree_with_scipy():
    rng = np.random.default_rng(0)
    shapes = {"a": (0.5, 20), "b": (0.7, 7), "c": (0.55, 80), "d": (1, 5)}
    samples = {arm: rng.binomial(15, p, size) / 15 for arm, (p, size) in shapes.items()}
    ours = compare(table_of(samples), list(samples))
    with pytest.warns(RuntimeWarning):  # Of the arm that does not vary.
        theirs = [stats.ttest_ind(*p, equal_var=False) for p in combinations(samples.values(), 2)]
    assert ours["p"].tolist() == pytest.approx([test.pvalue for test in theirs], rel=1e-9, abs=0)
    assert ours["p_holm"].tolist() == pytest.approx(by_holm([test.pvalue for test in theirs]))
    highs = [test.confidence_interval().high for test in theirs]
    assert (ours["difference"] + ours["difference_ci"]).tolist() == pytest.approx(highs)


def test_too_few_or_equal_gains_have_no_test():
    samples = {"a": [0.1] * 3, "b": [0.7] * 3, "one": [0.2], "none": []}
    assert compare(table_of(samples), list(samples))["p_holm"].isna().all()


def test_the_plans_power_is_how_often_scipy_finds_a_difference():
    rng = np.random.default_rng(0)
    pools = rng.binomial(15, [[0.6], [0.5], [0.5]], (3, 20_000)) / 15
    studies = [rng.choice(pool, (4000, 25)) for pool in pools]
    p = [
        stats.ttest_ind(*pair, axis=1, equal_var=False).pvalue for pair in combinations(studies, 2)
    ]
    found = np.mean([by_holm(list(family)) for family in np.transpose(p)] < np.array(0.05), axis=0)
    assert 0.4 < found[0] < 0.8
    assert planning.power(pools, 25, rng) == pytest.approx(found, abs=0.04)
    identical = planning.power(pools[[1, 1]], 25, rng)
    assert identical == pytest.approx(0.05, abs=0.015)


def test_the_plan_expects_the_gains_that_participants_make(pilot, monkeypatch):
    monkeypatch.setattr(planning, "DRAWS", 3)
    expected = planning.plan(StudyDesign(pilot.parent / "study.toml")).arms
    made = gains(read_records(pilot), "second quiz").groupby("arm")["gain"]
    assert ((made.mean() - expected["gain"]).abs() < 3 * made.sem()).all()
    assert made.std().tolist() == pytest.approx(expected["sd"].tolist(), rel=0.3)


def test_a_plan_with_one_card_and_one_showing(tmp_path, monkeypatch, capsys):
    """The showing is failed, so the half-life is 2 ** b, and the quiz comes a step later."""
    monkeypatch.setattr(planning, "DRAWS", 10)
    file = write_study(tmp_path, cards=1, showings=1, participants=60)
    plan = planning.plan(StudyDesign(file), changes={"wrong_weight": 1, "ceiling": 0.8})
    assert plan.arms["gain"].tolist() == pytest.approx([0.8 * 2**-0.5] * 2, abs=0.02)
    assert main(["serve", str(file), "--plan"]) == 0
    printed = capsys.readouterr().out
    assert "power at 30" in printed
    assert "over 1,000" in printed


def test_a_pilots_export_is_fitted_and_plans_the_study(pilot, tmp_path, monkeypatch):
    monkeypatch.setattr(planning, "DRAWS", 5)
    for name, content in tables_of(pilot)[0].data.items():
        (tmp_path / name).write_bytes(content)
    assert len(read_log(tmp_path / "trials.csv").answers) == 60 * 16
    assert len(read_log(tmp_path / "log.csv").answers) == 60 * 12
    fitted = fit(tmp_path / "log.csv", model="hlr", refits=0).scenario
    design = StudyDesign(write_study(tmp_path, words=9, **HARD))
    plan = planning.plan(design, fitted)
    made = gains(read_records(pilot), "second quiz")["gain"].mean()
    assert (plan.cards, plan.arms["gain"].mean()) == (6, pytest.approx(made, abs=0.06))
    with pytest.raises(InputError, match="knows 0 of the deck's common cards"):
        planning.plan(design, Scenario(cards=9))


def test_the_report_counts_people_and_gains_by_arm_and_type(tmp_path, monkeypatch):
    """Arm a learns every card, and arm b only the common ones. Every other knew the rare one."""
    clock = Clock()
    monkeypatch.setattr("teachenv.report.web_study.time.time", clock)
    with opened(write_study(tmp_path, arms={"a": "random", "b": "random"}), clock) as study:
        for n in range(12):
            (call := direct(study, f"p{n}"))("consent")
            arm = read_records(study.store.folder).participants["arm"][n]

            def reply(screen, arm=arm, knew=n // 2 % 2):
                is_rare = int(screen["front"][4:]) % 3 == 0
                is_first = screen["phase"] == "first quiz"
                knows = (is_rare and knew) or (not is_first and (arm == "a" or not is_rare))
                return answer_to(screen["front"]) if knows else ""

            take_part(call, reply, until=None if n < 8 else 10)
            clock.now += 1801 * (n == 9)
        section, tables = tables_of(study.store.folder)
    assert tables["Attendance"].lines[1][:5] == ["a", "6", "4", "1", "1"]
    assert "Of 12 who began, 2 dropped out" in section.warnings[0]
    a = [1, 1, 2 / 3, 2 / 3]
    b = 2 / 3
    low, high = stats.ttest_1samp(a, 0).confidence_interval()
    shown = [row["gain"] for row in tables["Gains at the second quiz"].rows]
    assert shown == [f"{np.mean(a):.3f} ± {(high - low) / 2:.3f}", f"{b:.3f} ± 0.000"]
    assert (
        tables["Tests at the second quiz"].rows[0]["p"] == f"{stats.ttest_1samp(a, b).pvalue:.4f}"
    )
    by_type = tables["Gains at the second quiz, by card type"].rows
    assert [row["gain"][:5] for row in by_type] == ["1.000", "1.000", "0.500", "0.000"]


def test_a_card_without_a_fair_chance_is_left_out_of_both_quizzes_and_the_log(tmp_path):
    """One card is known, and cut off at first. Of the other two, one is learnt."""
    with opened(write_study(tmp_path, arms=["random"])) as study:
        call = direct(study, "p")
        known = take_part(call, until=1)["front"]
        call("answer", trial=1, typed="Wor", seconds=10)
        learnt = take_part(call, until=2)["front"]
        take_part(call, lambda screen: "", until=4)
        call("answer", trial=4, typed="Wor", seconds=10)
        take_part(call, lambda s: answer_to(s["front"]) if s["front"] in (known, learnt) else "")
    (person,) = exported(tmp_path / "out", "participants.csv")
    scores = [person[key] for key in ("first_quiz", "second_quiz", "gain", "unfair")]
    assert scores == ["0.0", "0.5", "0.5", "2"]
    assert len(exported(tmp_path / "out", "log.csv")) == 3 + 3
    tables = tables_of(tmp_path / "out")[1]
    assert tables["Attendance"].rows[0]["unfair answers"] == 2
    assert tables["Gains at the second quiz"].rows[0]["gain"] == "0.500"


def test_the_report_shows_progress_and_claims_nothing_of_untested_arms(tmp_path):
    def tests_after(people):
        for n in range(people):
            take_part(direct(study, f"p{n}"), lambda s, n=n: reply(s, has_learnt=n // 3 % 2))
        return tables_of(tmp_path / "out")[1]["Tests at the second quiz"]

    def reply(screen, has_learnt):
        return answer_to(screen["front"]) if has_learnt and screen["trial"] > 3 else ""

    arms = dict.fromkeys("abc", "random")
    with opened(write_study(tmp_path, arms=arms, participants=8)) as study:
        none = tests_after(3)
        assert none.findings == ["No pair of arms can be tested yet."]
        assert [row["p"] for row in none.rows] == ["no test"] * 3
        assert "no test while one of its arms has fewer than two" in " ".join(none.notes)
        assert tests_after(5).findings[0] == "Only 1 of the 3 pairs of arms can be tested yet."
        every = tests_after(6)
        assert every.findings == ["No two arms are shown to differ at the 5% level."]
        assert "no test" not in " ".join(every.notes)
        direct(study, "last")("consent")
    progress = tables_of(tmp_path / "out")[1]["Attendance"].findings
    assert progress == ["6 of 8 participants finished (75%), 1 under way, and 1 place free."]


def test_typed_text_stays_text_in_the_export(tmp_path):
    texts = ["=1+1", " @SUM(A1)", "-2", "a;=1+1", 'x,"y"\r\n=z\0', "NA", "007", "", "ß", "\t+1"]
    with opened(write_study(tmp_path)) as study:
        take_part(direct(study, "p"), lambda screen: texts[screen["trial"] - 1])
    assert [row["typed"] for row in exported(tmp_path / "out")] == [
        "'=1+1",
        "'@SUM(A1)",
        "'-2",
        "a;'=1+1",
        'x,"y"  =z',
        "NA",
        "007",
        "",
        "ß",
        "'+1",
    ]


def test_a_store_of_the_first_format_is_reported_and_goes_on(tmp_path):
    folder = shutil.copytree(SAMPLE, tmp_path / "copy")
    people = participants(read_records(folder / "out"), now=2e9)
    assert people["status"].tolist() == ["finished"] * 4 + ["dropped out"]
    assert people["gain"].tolist()[:4] == [1, 0.5, 1, 0]
    assert main(["report", str(folder)]) == 0
    assert "Gains at the delayed test" in (folder / "report" / "index.html").read_text()
    assert len(read_log(folder / "report" / "data" / "out-log.csv").answers) == 25
    assert (folder / "out" / STORE_FILE).read_bytes() == (SAMPLE / "out" / STORE_FILE).read_bytes()
    before = exported(folder / "out")
    with opened(folder / "study.toml") as study:
        assert exported(folder / "out") == before
        assert direct(study, "p5")("resume")["trial"] == 4
        assert take_part(direct(study, "p5"))["code"] == "DONE"
        direct(study, "new")("consent")
    assert read_records(folder / "out").participants["participant"].tolist() == [*range(1, 8)]


def test_a_store_of_the_second_format_is_reported_and_goes_on(tmp_path):
    folder = shutil.copytree(SAMPLE.parents[1] / "v2" / "web-study", tmp_path / "copy")
    trials = exported(folder / "out")
    assert [row["unfair"] for row in trials if row["unfair"]] == ["cut off"]
    assert {row["response_seconds"] for row in trials} == {"2.5", "10.0"}
    assert "1 of 4 participants" in tables_of(folder / "out")[1]["Attendance"].findings[0]
    with opened(folder / "study.toml") as study:
        assert take_part(direct(study, "p3"))["address"] == "https://example.org/done?code=p3"


def test_a_later_or_damaged_store_is_refused_and_left_as_it_is(tmp_path):
    folder = shutil.copytree(SAMPLE, tmp_path / "copy")
    with closing(sqlite3.connect(file := folder / "out" / STORE_FILE)) as database:
        cut = file.read_bytes()[:5000]
        database.execute("pragma user_version = 3")
    for content, message in ((file.read_bytes(), "format_version 3"), (cut, "Restore it")):
        file.write_bytes(content)
        with pytest.raises(InputError, match=message):
            read_records(file.parent)
        with pytest.raises(InputError, match=message), opened(folder / "study.toml"):
            pass
        assert file.read_bytes() == content
