"""This topic tries a Tutor's plans and its default teacher on simulated `spaced` students."""

from collections.abc import Iterator

import numpy as np

from teachenv.report.tables import Code, Table, interval
from teachenv.reproduction.bench import Bench, Part
from teachenv.scenarios.scenario import Scenario
from teachenv.simulation.view import View
from teachenv.students.log_recall import LOG_RECALL
from teachenv.support.arrays import Ints
from teachenv.support.units import SECONDS_IN_DAY
from teachenv.teachers.protocol import Teacher
from teachenv.tutoring.tutor import Tutor

#: Each course's skills, days, reviews a day, and learnability (how much a practice teaches).
COURSES = (40, 21, 3, 1.0), (30, 28, 5, 0.3)
RIVALS = {
    "weakest first": "least-recall:model=prior",
    "Leitner": "leitner",
    "round robin": "round-robin",
    "greedy": "greedy:model=prior",
}
_TEACHERS = [f"{name}:model=prior" for name in ("greedy-multi", "greedy-rested", "steady")]


class FollowedPlan(Teacher):
    """This teacher follows a Tutor's plan for a new learner, whatever the answers are."""

    actions = "item"

    def __init__(self, scenario: Scenario, per_day: int, objective: str) -> None:
        calendar = scenario.calendar
        tutor = Tutor(scenario, objective=objective)
        start = calendar.review_days[0]
        exam = calendar.readings["acp_r"][0]
        plan = tutor.plan(0, start * SECONDS_IN_DAY, exam * SECONDS_IN_DAY, per_day)
        #: The mean recall at the exam that the plan promises.
        self.forecast: float = plan.attrs["forecast"]
        self._items = np.full(scenario.steps, -1)
        steps = plan["day"] * per_day + plan["rank"] - 1
        self._items[steps] = plan["item"].astype(int)

    def act(self, view: View) -> Ints:
        return np.full(view.students, self._items[view.step])


def course(skills: int, days: int, per_day: int, learnability: float) -> Scenario:
    """Return a course that starts every skill on day 0. Its tutor knows all but the learner."""
    return Scenario(
        student="spaced",
        answers="drawn",
        item_skills=[[skill] for skill in range(skills)],
        easiness=np.random.default_rng(1).normal(-3.9, 1, skills),
        learnability=learnability,
        difficulty=0,
        known=["easiness", "learnability", "difficulty"],
        introduction_days=0,
        sittings=[[day, per_day] for day in range(1, days)],
        exam_day=days,
    )


def parts(bench: Bench) -> Iterator[Part]:
    rows = [row for settings in COURSES for row in _plan_rows(bench, *settings)]
    yield Table("plans", "Mean recall at the exam, when a plan is followed", rows, 2)
    yield _rested(bench)


def _plan_rows(
    bench: Bench, skills: int, days: int, per_day: int, learnability: float
) -> Iterator[dict[str, object]]:
    """Yield a row for each objective's plan on one course, with its leads over the rivals."""
    scenario = course(skills, days, per_day, learnability)
    description = f"{skills} skills, {days} days, {per_day} a day, learnability {learnability:g}"
    objectives = (LOG_RECALL, "mean_recall")
    plans = {objective: FollowedPlan(scenario, per_day, objective) for objective in objectives}
    (results,) = bench.run(bench.plan({**plans, **RIVALS}, scenario, 2000, tuning_runs=500))
    for objective, plan in plans.items():
        row: dict[str, object] = {
            "course": description,
            "plan for": Code(objective),
            "forecast": f"{plan.forecast:.3f}",
            "outcome": interval(results.summary().loc[objective], "acp_r", ".3f"),
        }
        for rival in RIVALS:
            row[f"minus {rival}"] = interval(results.summary(rival).loc[objective], "acp_r_diff")
        yield row


def _rested(bench: Bench) -> Table:
    """Tabulate steady, which is a Tutor's default teacher, and greedy-rested beside greedy."""
    scenario = Scenario.load("spaced", objective=LOG_RECALL)
    (results,) = bench.run(bench.plan(_TEACHERS, scenario, 2000, students=2))
    rows = [
        {
            "teacher": Code(teacher),
            "ACP_R": interval(row, "acp_r", ".3f"),
            f"{LOG_RECALL} minus that of the first": interval(row, f"{LOG_RECALL}_diff"),
        }
        for teacher, row in results.summary(_TEACHERS[0]).iterrows()
    ]
    return Table("rested", "What the rules of advice cost on the spaced preset", rows)
