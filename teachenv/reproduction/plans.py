"""docs/results/advice.md: a Tutor's plans and default teacher, on simulated `spaced` students."""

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

#: Skills, days, reviews a day, and how much a practice teaches beside the default.
COURSES = (10, 14, 1, 1.0), (40, 21, 3, 1.0), (30, 28, 2, 0.6), (30, 28, 5, 0.3)
RIVALS = {
    "weakest first": "least-recall:model=prior",
    "Leitner": "leitner",
    "round robin": "round-robin",
    "greedy": "greedy:model=prior",
}
_TEACHERS = [f"{name}:model=prior" for name in ("greedy-multi", "greedy-rested", "threshold-multi")]


class FollowedPlan(Teacher):
    """A newcomer's plan, made once and followed whatever the answers."""

    actions = "item"

    def __init__(self, scenario: Scenario, per_day: int, objective: str) -> None:
        calendar = scenario.calendar
        tutor = Tutor(scenario, objective=objective)
        start = calendar.review_days[0]
        exam = calendar.readings["acp_r"][0]
        plan = tutor.plan(0, start * SECONDS_IN_DAY, exam * SECONDS_IN_DAY, per_day)
        self.forecast: float = plan.attrs["forecast"]
        self._items = np.full(scenario.steps, -1)
        self._items[plan["day"] * per_day + plan["rank"] - 1] = plan["item"].astype(int)

    def act(self, view: View) -> Ints:
        return np.full(view.students, self._items[view.step])


def course(skills: int, days: int, per_day: int, learnability: float) -> Scenario:
    """Every skill is taught on day 0, and the tutor knows all but the learner."""
    return Scenario(
        student="spaced",
        answers="drawn",
        item_skills=[[k] for k in range(skills)],
        easiness=np.random.default_rng(1).normal(-3.9, 1, skills),
        learnability=learnability,
        difficulty=0,
        known=["easiness", "learnability", "difficulty"],
        introduction_days=0,
        sittings=[[day, per_day] for day in range(1, days)],
        exam_day=days,
    )


def parts(bench: Bench) -> Iterator[Part]:
    rows = []
    for settings in COURSES:
        scenario = course(*settings)
        plans = {o: FollowedPlan(scenario, settings[2], o) for o in (LOG_RECALL, "mean_recall")}
        (results,) = bench.run(bench.plan({**plans, **RIVALS}, scenario, 2000, 1, 500))
        against = {name: results.summary(name) for name in RIVALS}
        for objective, plan in plans.items():
            row = {
                "course": "{} skills, {} days, {} a day, learnability {:g}".format(*settings),
                "plan for": Code(objective),
                "forecast": f"{plan.forecast:.3f}",
                "outcome": interval(results.summary().loc[objective], "acp_r", ".3f"),
            }
            leads = {n: interval(each.loc[objective], "acp_r_diff") for n, each in against.items()}
            rows.append(row | {f"minus {name}": lead for name, lead in leads.items()})
    yield Table("plans", "Mean recall at the exam, when a plan is followed", rows, 2)
    scenario = Scenario.load("spaced", objective=LOG_RECALL)
    (results,) = bench.run(bench.plan([*_TEACHERS, "random"], scenario, 2000, 2))
    rows = [
        {"teacher": Code(teacher), "ACP_R": interval(row, "acp_r", ".3f")}
        | {f"{LOG_RECALL} minus that of the first": interval(row, f"{LOG_RECALL}_diff")}
        for teacher, row in results.summary(_TEACHERS[0]).iterrows()
    ]
    yield Table("rested", "What the rules of greedy-rested cost on the spaced preset", rows)
