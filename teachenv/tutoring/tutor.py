"""The Tutor: answers go in one at a time, and mastery, advice and plans come out."""

import math
from collections.abc import Iterable
from numbers import Real
from pathlib import Path
from typing import Any, Self
from uuid import UUID

import numpy as np
import pandas as pd

from teachenv.fitting.fit import Fit, fitted_scenario
from teachenv.logs.cells import tidy_name
from teachenv.logs.log import Log
from teachenv.logs.reading import read_log
from teachenv.scenarios import files
from teachenv.scenarios.calendar import MAX_REVIEWS
from teachenv.scenarios.scenario import Scenario, ScenarioLike
from teachenv.support.arrays import Flags, Ints
from teachenv.support.errors import InputError, whole_number
from teachenv.support.randomness import MAX_SEED
from teachenv.support.storage import PathLike
from teachenv.support.tables import small_table
from teachenv.teachers.specs import names_code
from teachenv.tutoring import advice, fallback, log_answers, saving
from teachenv.tutoring.clock import Clock
from teachenv.tutoring.course import Course, listed
from teachenv.tutoring.learner import INSTANT, RIGHT, STUDY, WRONG, Answer, Learner
from teachenv.tutoring.planning import Planner
from teachenv.tutoring.present import Present

MAX_COUNT = 1000
MAX_CELLS = 50_000_000
#: The learners who were served last are kept ready, up to so many pairs of learner and skill.
_READY_CELLS = 500_000
_OUTCOMES: dict[object, int] = {True: RIGHT, False: WRONG, None: STUDY}


class Tutor:
    """Follows real learners. Times are dates or, for a course without dates, seconds.

    Args:
        scenario: the course: a Fit, a folder from `fit`, or any scenario with fixed items.
        teacher: as for `evaluate`, but not tuned. By default greedy-rested.
        exam: when recall should be highest. By default the scenario's test days.
        objective: "log_recall" or "mean_recall". By default the first, unless a teacher is given,
            which then keeps to the scenario's.
        seed: picks among equally good items.
        learner, item: names.
        at: a time. Later answers are not used.
        among, exclude: the items to choose from, and those to leave out.
        repeats: allow an item more than once in a day's list.
    """

    def __init__(
        self,
        scenario: ScenarioLike | Fit,
        teacher: Any = None,
        exam: Any = None,
        *,
        objective: str | None = None,
        seed: int = 0,
    ) -> None:
        scenario, warnings = fitted_scenario(scenario)
        self._asked = teacher, objective, whole_number("seed", seed, 0, MAX_SEED)
        self._course = Course(scenario, *self._asked)
        self._clock = Clock(scenario)
        self._exam = None if exam is None else self._clock.day(exam)
        self._learners: dict[str, Learner] = {}
        self._ready: dict[str, Learner] = {}
        self._texts: dict[str, str] = {}
        self._has_times = True
        #: What a course owner should know about the advice.
        self.notes = [f"Warning from the fit: {warning}" for warning in warnings]
        self.notes += [fallback.NOTE] * self._course.falls_back

    @property
    def learners(self) -> list[str]:
        return list(self._learners)

    def observe(self, learner: Any, item: Any, correct: Any, at: Any, attempt: int = 0) -> bool:
        """Take one answer. Gives False, and changes nothing, if it was taken before.

        Args:
            correct: True or False, or None for practice that asked for no answer.
            attempt: tells apart answers that really are the same in every other way.
        """
        name = _name(learner)
        number = self._course.item(item)
        day = self._clock.day(at)
        if not isinstance(correct, Real | np.bool_ | None) or correct not in _OUTCOMES:
            raise InputError(f"correct must be True, False or None, not {correct!r}.")
        attempt = whole_number("attempt", attempt, 0, 2**53)
        skills = self._course.skills_of(number)
        own = self._learner(name, day)
        is_new = own.add(Answer(day, number, _OUTCOMES[correct], attempt, skills))
        self._learners[name] = own
        own.settle(self._course)
        return is_new

    def observe_log(self, log: Log | pd.DataFrame | PathLike) -> list[str]:
        """Take all of a `log`, or none if there is an error. Gives notes on the rows not used."""
        log = read_log(log, allow_empty=True, require_skills=False)
        answers, notes = self._read(log, log.practice())
        self._take(answers, log_answers.states_pasts(log, self._course))
        self._describe_as(log)
        return notes

    def add_item(self, item: Any, skills: Any = None, text: str | None = None) -> None:
        """Add an item, which is taken to be of typical difficulty.

        Args:
            skills: the names of the course's skills that it needs. A new card has none.
            text: what advice shows beside its name.
        """
        name = _name(item)
        course = self._course
        is_card = course.scenario.protocol.items_are_skills
        names = [] if skills is None else listed(skills)
        if [tidy_name(each) for each in names] not in ([], [name]) if is_card else not names:
            fix = "A card is its own skill: give none." if is_card else "Give at least one."
            raise InputError(
                f"Bad skills for the new {course.scenario.protocol.item} {name!r}. {fix}"
            )
        numbers = [] if is_card else course.skills(names)
        if not course.has_item(name):
            self._course = Course(course.extended(name, numbers), *self._asked, course.added + 1)
        elif not is_card and tuple(numbers) != course.skills_of(course.item(name)):
            raise InputError(f"The course already has the item {name!r}, on other skills.")
        self._texts |= {} if text is None else {name: str(text)}

    def mastery(self, at: Any, learners: Iterable[Any] | None = None) -> pd.DataFrame:
        """For `learners` (by default all), each skill's recall and its 95% interval."""
        names = self.learners if learners is None else list(map(_name, listed(learners)))
        skills = self._course.scenario.skill_names
        day = self._clock.day(at)
        if len(names) * len(skills) > MAX_CELLS:
            raise InputError(
                f"That is over {MAX_CELLS:,} learners x skills. Ask for fewer learners."
            )
        found = [np.empty((3, 0))]
        for name in names:
            present = self._present(name, day)
            found.append(present.estimator.mastery(present.known, present.day))
        columns = dict(zip(("recall", "low", "high"), np.hstack(found), strict=True))
        pairs = pd.MultiIndex.from_product([names, skills], names=["learner", "skill"])
        return pd.DataFrame(columns, pairs).reset_index()

    def predict(self, learner: Any, items: Any, at: Any) -> Any:
        """An array of the learner's chances on `items`."""
        present = self._present(learner, self._clock.day(at))
        numbers = self._course.items(items)
        return present.chances(numbers) if len(numbers) else np.empty(0)

    def next(
        self,
        learner: Any,
        at: Any,
        count: int | None = None,
        among: Any = None,
        exclude: Any = None,
        *,
        repeats: bool = False,
    ) -> pd.DataFrame:
        """Up to `count` items to review now, the best first. By default, a usual sitting."""
        course = self._course
        present = self._present(learner, self._clock.day(at))
        count = course.sitting if count is None else whole_number("count", count, 1, MAX_COUNT)
        items = present.sitting(self._exam, count, self._allowed(among, exclude), repeats)
        chances = present.chances(items) if len(items) else np.empty(0)
        reasons = [
            advice.reason(present, item, chance, self._has_times)
            for item, chance in zip(items.tolist(), chances.tolist(), strict=True)
        ]
        gains = advice.expected_gains(present, items, chances, self._exam)
        rank = {"rank": np.arange(1, len(items) + 1)}
        return self._table(
            learner, rank, items, recall=chances, expected_gain=gains, reason=reasons
        )

    def plan(
        self,
        learner: Any,
        at: Any,
        exam: Any = None,
        per_day: int | None = None,
        among: Any = None,
        exclude: Any = None,
        *,
        repeats: bool = False,
    ) -> pd.DataFrame:
        """A row for each review from now to the exam, and the mean recall forecast for then.

        The forecasts, with the plan and with no review, are columns and also `attrs`.

        Args:
            per_day: the most reviews in a day, counting those already done today.
        """
        present = self._present(learner, self._clock.day(at))
        exam = self._exam_day(exam)
        per_day = self._course.sitting if per_day is None else per_day
        per_day = whole_number("per_day", per_day, 0, MAX_COUNT)
        (exam,) = present.tests(exam)
        limits = np.full(math.ceil(exam - present.day - INSTANT) or 1, per_day)
        limits[0] = max(per_day - present.answers_since(self._clock.midnight(at)), 0)
        if limits.sum() > MAX_REVIEWS:
            raise InputError(f"That plan has over {MAX_REVIEWS:,} reviews. Plan a shorter time.")
        allowed = self._allowed(among, exclude)
        if self._asked[0] is None:
            reviews = Planner(present, exam, limits, allowed, repeats).reviews()
        else:
            days = (present.day + np.arange(len(limits), dtype=np.float64)).repeat(limits)
            reviews = present.schedule(exam, days, allowed, repeats)
        days, items = np.array(reviews).reshape(-1, 2).T
        scores = {
            "forecast": advice.forecast(present, reviews, exam),
            "no_review": advice.forecast(present, [], exam),
        }
        when = {
            "day": (days - present.day).round().astype(np.int64),
            "time": self._clock.times(days),
        }
        when["rank"] = np.arange(1, len(days) + 1) - days.searchsorted(days)
        columns = {name: np.full(len(days), score) for name, score in scores.items()}
        table = self._table(learner, when, items.astype(np.int64), **columns)
        table.attrs |= scores
        return table

    def save(self, path: PathLike) -> None:
        """Write one file at `path`. An earlier save there stays whole until the new one is."""
        teacher, objective, seed = self._asked
        if isinstance(teacher, str | Path) and Path(teacher).expanduser().is_dir():
            teacher = str(Path(teacher).expanduser().absolute())
        is_named = teacher is None or (isinstance(teacher, str) and not names_code(teacher))
        record = {
            "scenario": files.format_settings(self._course.given.settings),
            "teacher": teacher if is_named else False,
            "objective": objective,
            "seed": seed,
            "added": self._course.added,
            "models": saving.fingerprint(self._course),
            **{name: vars(self)[f"_{name}"] for name in ("exam", "texts", "has_times")},
            "notes": self.notes,
        }
        saving.write(path, record, self._learners)

    @classmethod
    def load(cls, path: PathLike, teacher: Any = None) -> Self:
        """Read what `save` wrote at `path`. Give the `teacher` again if it is your own code."""
        record, learners = saving.read(path)
        stored = record["teacher"]
        if teacher is None and (stored is False or (stored and names_code(stored))):
            raise InputError(
                f"{path} was saved with a teacher of your own, and a file never runs code. "
                "Give it again: Tutor.load(path, teacher)."
            )
        teacher = stored if teacher is None else teacher
        scenario = Scenario(**files.parse_settings(record["scenario"]))
        tutor = cls(scenario, teacher, objective=record["objective"], seed=record["seed"])
        if record["added"]:
            tutor._course = Course(scenario, *tutor._asked, record["added"])
        is_summed_up = any(learner.settled for learner in learners.values())
        if is_summed_up and not saving.matches(tutor._course, record["models"]):
            raise InputError(
                f"This teacher reads answers with another model than the one saved in {path}. "
                "Give that teacher, or give the log to a new tutor."
            )
        vars(tutor).update({f"_{name}": record[name] for name in ("exam", "texts", "has_times")})
        tutor._learners = learners
        tutor.notes = record["notes"]
        return tutor

    def _read(self, log: Log, rows: pd.DataFrame) -> tuple[dict[str, list[Answer]], list[str]]:
        if rows.empty:
            return {}, []
        self._clock.check(log)
        return log_answers.by_learner(log, rows, self._course, self._clock)

    def _take(self, answers: dict[str, list[Answer]], replace: bool = False) -> None:
        before = {} if replace else self._learners
        self._learners |= {
            name: log_answers.with_answers(name, before.get(name, Learner()), own, self._course)
            for name, own in answers.items()
        }

    def _describe_as(self, log: Log) -> None:
        self._texts = self._texts | log.texts
        self._has_times = not log.is_order_only

    def _learner(self, name: str, day: float) -> Learner:
        own = self._learners.get(name) or Learner()
        if day <= own.settled_day + INSTANT / 2:
            (last,) = self._clock.times(np.array([own.settled_day]))
            raise InputError(
                f"The answers of {name!r} up to {last} are summed up, and this time is not later. "
                "If it is right, give their whole history to observe_log."
            )
        return own

    def _present(self, learner: Any, day: float) -> Present:
        own = self._learner(name := _name(learner), day)
        self._ready.pop(name, None)
        self._ready[name] = own
        if len(self._ready) > 1 + _READY_CELLS // self._course.scenario.skills:
            self._ready.pop(next(iter(self._ready))).forget_cache()
        return Present(self._course, name, own, day)

    def _exam_day(self, exam: Any) -> float:
        if exam is not None:
            return self._clock.day(exam)
        if self._exam is None:
            raise InputError("A plan needs the time of the exam. Give one.")
        return self._exam

    def _allowed(self, among: Any, exclude: Any) -> Flags | None:
        if among is None and exclude is None:
            return None
        allowed = np.full(self._course.scenario.items, among is None)
        for names, value in ((among, True), (exclude, False)):
            allowed[self._course.items([] if names is None else names)] = value
        return allowed

    def _table(self, learner: Any, first: dict[str, Any], items: Ints, **last: Any) -> pd.DataFrame:
        course = self._course
        names = self._course.scenario.skill_names
        chosen = [course.scenario.item_names[item] for item in items.tolist()]
        skills = (tuple(names[k] for k in course.skills_of(item)) for item in items.tolist())
        columns = {"learner": [_name(learner)] * len(chosen), **first, "item": chosen}
        columns |= {"skills": np.fromiter(skills, object), **last}
        columns |= {"text": [self._texts.get(name, "") for name in chosen]} if self._texts else {}
        table = small_table(columns, len(chosen))
        table.attrs["notes"] = list(self.notes)
        return table


def _name(name: Any) -> str:
    if not isinstance(name, str | Real | UUID) or name != name or not tidy_name(name):
        raise InputError(f"A name must be text or a number, and not empty. This is {name!r}.")
    return tidy_name(name)
