"""A Tutor's default teacher against sm2, leitner and fsrs, in simulated terms of 60 days.

Each student has one sitting a day. A real Tutor lists it, and is then told the answers. The rivals
have as many reviews, choose after every answer, and get the settings that are best for the true
kind of student, found on other students. Give the folder of the real logs (by default
../shared/logs). It takes about a quarter of an hour.
"""

import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from common import data_folder, print_markdown
from scipy import stats

import teachenv
from teachenv import Scenario, Teacher, Tutor, View
from teachenv.simulation.cohort import Cohort
from teachenv.simulation.simulation import Simulation
from teachenv.support.randomness import first_evaluation_run
from teachenv.teachers.loop import teach
from teachenv.teachers.specs import ready_teacher

DAY = 86_400
DAYS = 60
CARDS_A_DAY = 20
ITEMS_A_DAY = 10
FOLLOW_UP_DAYS = 3
#: A seed and a number of students. The default teacher's own constants were chosen on neither.
TUNING = 1, 6
REPORTED = 3, 20
UNITS = (0.25, 0.5, 1, 2, 3, 4, 6, 8, 12, 16, 32, 64)
RETENTIONS = (0.3, 0.5, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95)
RIVALS = [
    *(f"{name}:unit={unit}" for name in ("leitner", "sm2") for unit in UNITS),
    *(f"fsrs:retention={retention}" for retention in RETENTIONS),
    *(f"fsrs:retention={r},new_per_day={n}" for r in (0.5, 0.7, 0.8) for n in (3, 5, 8, 12)),
]
USUAL = ["leitner:unit=1", "sm2:unit=1", "fsrs:retention=0.9"]


class Case(NamedTuple):
    course: str
    students: str
    truth: Scenario
    #: What the Tutor is given, by name. The first is of the students' own kind.
    assumed: dict[str, Scenario]


class Outcome(NamedTuple):
    #: Each student's mean recall at the exam.
    recall: np.ndarray
    #: The share of all misses after which the card or skill was asked again within three days.
    followed_up: float
    answers: pd.DataFrame


class ThroughTutor(Teacher):
    """This asks a Tutor for each student's list at the start of a sitting, as a program would."""

    actions = "item"

    def __init__(self, scenario: Scenario) -> None:
        self.tutor = Tutor(scenario, exam=DAYS * DAY)
        self.numbers = {name: number for number, name in enumerate(scenario.item_names)}
        self.names = scenario.item_names
        self.told = 0
        self.waiting: list[tuple[int, ...]] = []

    def act(self, view: View) -> np.ndarray:
        if not self.waiting:
            self.tell(view)
            count = int((view.review_days == view.day).sum())
            lists = [self.listed(student, view.day, count) for student in range(view.students)]
            self.waiting = list(zip(*lists, strict=True))
        return np.array(self.waiting.pop(0))

    def tell(self, view: View) -> None:
        shown = view.showings(self.told)
        self.told = view.step
        for student, place in np.argwhere(shown.items >= 0).tolist():
            item = self.names[shown.items[student, place]]
            correct = bool(shown.correct[student, place])
            self.tutor.observe(student, item, correct, shown.days[student, place] * DAY)

    def listed(self, student: int, day: float, count: int) -> list[int]:
        items = [self.numbers[name] for name in self.tutor.next(student, day * DAY, count)["item"]]
        return items + [-1] * (count - len(items))


def term(teacher: Any, scenario: Scenario, seed: int, students: int) -> Outcome:
    """Take the students of a seed through the term."""
    teacher, actions = ready_teacher(teacher, scenario)
    simulation = Simulation(Cohort(scenario, first_evaluation_run(seed), range(students)), actions)
    rows = []
    for _, (event, _, _) in teach(teacher, simulation):
        for student, place in np.argwhere(event.skills >= 0).tolist():
            rows.append((student, event.skills[student, place], event.day, event.correct[student]))
    answers = pd.DataFrame(rows, columns=["student", "skill", "day", "correct"])
    waits = answers.groupby(["student", "skill"])["day"].shift(-1) - answers["day"]
    is_counted = ~answers["correct"] & (answers["day"] < DAYS - FOLLOW_UP_DAYS)
    followed_up = (waits[is_counted] <= FOLLOW_UP_DAYS).mean()
    return Outcome(simulation.metrics()[scenario.objective], followed_up, answers)


def strongest_rivals(scenario: Scenario) -> dict[str, str]:
    """Return the best rival at its usual setting, of those that follow up misses, and of all."""
    tried = {spec: term(spec, scenario, *TUNING) for spec in RIVALS}
    groups = {
        "usual": USUAL,
        "following up": [spec for spec in RIVALS if tried[spec].followed_up >= 0.9],
        "any": RIVALS,
    }
    return {
        name: max(specs, key=lambda spec: tried[spec].recall.mean(), default="")
        for name, specs in groups.items()
    }


def rows_of(case: Case) -> Iterator[dict[str, object]]:
    rivals = strongest_rivals(case.truth)
    outcomes = {spec: term(spec, case.truth, *REPORTED) for spec in set(rivals.values()) - {""}}
    for assumed, scenario in case.assumed.items():
        ours = term(ThroughTutor(scenario), case.truth, *REPORTED)
        row = {"course": case.course, "students": case.students, "Tutor assumes": assumed}
        row["recall, %"] = f"{100 * ours.recall.mean():.1f}"
        row["followed up"] = f"{ours.followed_up:.0%}"
        for group, spec in rivals.items():
            row[f"minus {group}"] = lead(ours, outcomes[spec], spec) if spec else "none does"
        yield row


def lead(ours: Outcome, rival: Outcome, spec: str) -> str:
    """Word a lead in points, with its 95% interval, and the rival with its share followed up."""
    leads = 100 * (ours.recall - rival.recall)
    reach = stats.sem(leads) * stats.t.ppf(0.975, len(leads) - 1)
    return f"{leads.mean():+.2f} ± {reach:.2f} ({spec}, {rival.followed_up:.0%})"


def with_daily_sittings(deck: Scenario) -> Scenario:
    """No key of a deck gives it sittings, so this puts the calendar in by hand."""
    deck = deck.for_term(0, DAYS, CARDS_A_DAY)
    deck.calendar = dataclasses.replace(
        deck.calendar,
        review_days=np.arange(1.0, DAYS).repeat(CARDS_A_DAY),
        readings=dict.fromkeys(deck.calendar.readings, np.array([float(DAYS)])),
    )
    return deck


def deck_cases(logs: Path) -> Iterator[Case]:
    """The kind "fitted" is `retrieval`, as fitted to one learner's Anki reviews."""
    fitted = teachenv.fit(logs / "fsrs_review_logs.csv", "retrieval").scenario
    keys = {key: fitted.settings[key] for key in fitted.population.keys if key in fitted.settings}
    per_card = {key: float(np.mean(keys[key])) for key in fitted.settings["known"]}
    half_lives = {"right_weight": "uniform(0.5, 1.5)", "wrong_weight": "uniform(0, 1)"}
    kinds = {
        "fitted": {"student": "retrieval", **keys, **per_card, "known": list(per_card)},
        "spaced": {"student": "spaced"},
        "hlr": {"student": "hlr", "bias": "normal(2, 0.5)", **half_lives},
        "fsrs": {"student": "fsrs"},
        "act-r": {"student": "act-r", "time_scale": 0.025},
    }
    for cards in (300, 4000):
        for kind, settings in kinds.items():
            truth = with_daily_sittings(Scenario(cards=cards, **settings))
            other = "hlr" if kind == "fitted" else "fitted"
            assumed = {name: Scenario(cards=cards, **kinds[name]) for name in (kind, other)}
            yield Case(f"{cards:,} cards", kind, truth, assumed)


def course_cases(logs: Path) -> Iterator[Case]:
    log = teachenv.read_log(logs / "algebra05.tsv", q_matrix=logs / "algebra05_q_mat.npz")
    fits = {
        kind: teachenv.fit(log, kind).scenario.for_term(0, DAYS, ITEMS_A_DAY)
        for kind in ("das3h", "spaced")
    }
    for kind, truth in fits.items():
        yield Case("algebra05", kind, truth, {kind: truth} | fits)


def fortnight(case: Case) -> list[dict[str, object]]:
    """Return what one learner was asked on each of the first 14 days."""
    scenario = next(iter(case.assumed.values()))
    answers = term(ThroughTutor(scenario), case.truth, REPORTED[0], students=1).answers
    was_right = answers.groupby("skill")["correct"].shift()
    answers["kind"] = was_right.map({False: "missed last time", True: "right last time"})
    answers["kind"] = answers["kind"].fillna("new")
    answers["card"] = answers["skill"].astype(str) + np.where(answers["correct"], "", "x")
    table = answers[answers["day"] <= 14].pivot_table("card", "day", "kind", " ".join, "")
    return table.reset_index().to_dict("records")


if __name__ == "__main__":
    folder = data_folder("logs")
    decks = list(deck_cases(folder))
    large = next(case for case in decks if case.course == "4,000 cards")
    print_markdown("One learner's first fortnight on 4,000 cards (x is a miss)", fortnight(large))
    cases = [*decks, *course_cases(folder)]
    print_markdown("Recall at the exam", [row for case in cases for row in rows_of(case)])
