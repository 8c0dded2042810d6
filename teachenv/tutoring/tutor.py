"""The Tutor: answers go in one at a time, and mastery, advice and plans come out."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit

from teachenv.fitting.fit import Fit, fitted_scenario
from teachenv.logs.cells import tidy_name
from teachenv.logs.log import Log
from teachenv.logs.reading import read_log
from teachenv.scenarios import files
from teachenv.scenarios.scenario import Scenario, ScenarioLike
from teachenv.support.arrays import Flags, Floats
from teachenv.support.errors import InputError, whole_number
from teachenv.support.randomness import MAX_SEED
from teachenv.support.storage import PathLike
from teachenv.teachers.specs import names_code
from teachenv.tutoring import log_answers, saving, summaries, tables
from teachenv.tutoring.arguments import (
    checked_grade,
    checked_name,
    checked_outcome,
    checked_seconds,
)
from teachenv.tutoring.clock import Clock
from teachenv.tutoring.course import Course, listed
from teachenv.tutoring.learner import Learner
from teachenv.tutoring.sitting import Sitting
from teachenv.tutoring.standing import RecordRow

MAX_CELLS = 50_000_000
#: The learners who were served last are kept ready, up to so many pairs of learner and skill.
_READY_CELLS = 500_000
_Z_95 = 1.96


class Tutor:
    """A Tutor follows real learners answer by answer, and says what each should review.

    Times are dates or, for a course without dates, seconds (not days).

    Args:
        scenario: the course: a Fit, a folder from `fit`, or any scenario with fixed items.
        teacher: as for `evaluate`, but not tuned. By default, one that paces new material.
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
        self._teacher = teacher
        self._objective = objective
        self._seed = whole_number("seed", seed, 0, MAX_SEED)
        self._course = self._course_of(scenario, added=0)
        self._clock = Clock(scenario)
        self._exam = None if exam is None else self._clock.day(exam)
        self._learners: dict[str, Learner] = {}
        #: The learners whose standing is cached, in the order in which they were last served.
        self._ready: dict[str, Learner] = {}
        self._texts: dict[str, str] = {}
        self._has_times = True
        #: What a course owner should know about the advice.
        self.notes = [f"Warning from the fit: {warning}" for warning in warnings]
        self.notes += tables.notes_on_course(self._course, self._exam)

    @property
    def learners(self) -> list[str]:
        return list(self._learners)

    def observe(
        self,
        learner: Any,
        item: Any,
        correct: Any,
        at: Any,
        attempt: int = 0,
        *,
        grade: int | None = None,
        seconds: float | None = None,
    ) -> bool:
        """Take one answer. Return False, and change nothing, if it was taken before.

        Args:
            correct: True or False, or None for practice that asked for no answer.
            attempt: tells apart answers that really are the same in every other way.
            grade: 1 (Again) for a wrong answer, and 2 (Hard), 3 (Good) or 4 (Easy) for a right one.
            seconds: the response time.
        """
        name = checked_name(learner)
        number = self._course.item(item)
        day = self._clock.day(at)
        outcome = checked_outcome(correct)
        practice = RecordRow(
            day,
            number,
            outcome,
            whole_number("attempt", attempt, 0, 2**53),
            self._course.skills_of(number),
            checked_grade(grade, outcome),
            checked_seconds(seconds),
        )
        self._learners[name] = self._learner(name, day)
        return self._learners[name].add(practice)

    def observe_log(self, log: Log | pd.DataFrame | PathLike) -> list[str]:
        """Take all of a `log`, or none if there is an error. Return notes on the rows not used."""
        log = read_log(log, allow_empty=True, require_skills=False)
        practices, notes = log_answers.by_learner(log, log.practice(), self._course, self._clock)
        self._take(practices, log)
        self._describe_as(log)
        return notes

    def add_item(self, item: Any, skills: Any = None, text: str | None = None) -> None:
        """Add an item, which is taken to be of typical difficulty.

        Args:
            skills: the names of the course's skills that it needs. A new card has none.
            text: what advice shows beside its name.
        """
        name = checked_name(item)
        course = self._course
        skill_names = [] if skills is None else listed(skills)
        problem = f"Bad skills for the new {course.scenario.protocol.item} {name!r}."
        is_card = course.scenario.protocol.items_are_skills
        if is_card and list(map(tidy_name, skill_names)) not in ([], [name]):
            raise InputError(f"{problem} A card is its own skill: give none.")
        if not is_card and not skill_names:
            raise InputError(f"{problem} Give at least one.")
        numbers = [] if is_card else course.skills(skill_names)
        if not course.has_item(name):
            self._course = self._course_of(course.extended(name, numbers), course.added + 1)
        elif not is_card and tuple(numbers) != course.skills_of(course.item(name)):
            raise InputError(f"The course already has the item {name!r}, on other skills.")
        if text is not None:
            self._texts[name] = str(text)

    def mastery(self, at: Any, learners: Iterable[Any] | None = None) -> pd.DataFrame:
        """Return each skill's recall and its 95% interval, for `learners` or by default for all."""
        names = self.learners if learners is None else list(map(checked_name, listed(learners)))
        skills = self._course.scenario.skill_names
        check_mastery_size(len(names), len(skills))
        day = self._clock.day(at)
        found = [_mastery(self._sitting(name, day)) for name in names]
        pairs = pd.MultiIndex.from_product([names, skills], names=["learner", "skill"])
        rows = np.concatenate([np.empty((0, 3)), *found])
        return pd.DataFrame(rows, pairs, ["recall", "low", "high"]).reset_index()

    def predict(self, learner: Any, items: Any, at: Any) -> Any:
        """Return an array of the learner's chances on `items`."""
        return self._sitting(learner, self._clock.day(at)).chances(self._course.items(items))

    def next(
        self,
        learner: Any,
        at: Any,
        count: int | None = None,
        among: Any = None,
        exclude: Any = None,
        *,
        repeats: bool = False,
        exam: Any = None,
    ) -> pd.DataFrame:
        """Return up to `count` items to review now, the best first. By default, a usual sitting.

        Args:
            exam: this learner's exam, in place of the Tutor's.
        """
        day = self._clock.day(at)
        exam_day = self._coming_exam(day) if exam is None else self._clock.day(exam)
        offered = self._offered(learner, among, exclude)
        sitting = self._sitting(learner, day, exam_day, offered, repeats)
        return self._tables.next_items(sitting, count)

    def due(self, learner: Any, at: Any, retention: float = 0.9) -> pd.DataFrame:
        """Return what the learner last missed, or now recalls with a chance below `retention`.

        Each such card or skill has an item, the longest overdue first, so there may be no rows.
        """
        offered = self._offered(learner, among=None, exclude=None)
        sitting = self._sitting(learner, self._clock.day(at), offered=offered)
        return self._tables.due_items(sitting, retention)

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
        """Return a row for each review from now to the exam, and a forecast of mean recall then.

        The forecasts, with the plan and with no review, are columns and also `attrs`.

        Args:
            per_day: the most reviews in a day, counting those already done today.
        """
        exam_day = self._exam if exam is None else self._clock.day(exam)
        if exam_day is None:
            raise InputError("A plan needs the time of the exam. Give one.")
        offered = self._offered(learner, among, exclude)
        sitting = self._sitting(learner, self._clock.day(at), exam_day, offered, repeats)
        return self._tables.plan(sitting, at, per_day)

    def save(self, path: PathLike) -> None:
        """Write one file at `path`. An earlier save there stays whole until the new one is."""
        teacher = self._teacher
        if isinstance(teacher, str | Path) and Path(teacher).expanduser().is_dir():
            teacher = str(Path(teacher).expanduser().absolute())
        is_named = teacher is None or (isinstance(teacher, str) and not names_code(teacher))
        record = {
            "scenario": files.format_settings(self._course.given.settings),
            "teacher": teacher if is_named else False,
            "objective": self._objective,
            "seed": self._seed,
            "added": self._course.added,
            "models": summaries.fingerprint(self._course),
            "exam": self._exam,
            "texts": self._texts,
            "has_times": self._has_times,
            "notes": self.notes,
        }
        saving.write(path, record, self._learners)

    @classmethod
    def load(cls, path: PathLike, teacher: Any = None) -> Self:
        """Read what `save` wrote at `path`. Give the `teacher` again if it is your own code."""
        record, learners = saving.read(path)
        if teacher is None:
            teacher = record["teacher"]
            if teacher is False or (teacher and names_code(teacher)):
                raise InputError(
                    f"{path} was saved with a teacher of your own, and a file never runs code. "
                    "Give it again: Tutor.load(path, teacher)."
                )
        scenario = Scenario(**files.parse_settings(record["scenario"]))
        tutor = cls(scenario, teacher, objective=record["objective"], seed=record["seed"])
        if record["added"]:
            tutor._course = tutor._course_of(scenario, record["added"])
        is_summed_up = any(learner.summary for learner in learners.values())
        if is_summed_up and not summaries.hold_for(tutor._course, record["models"]):
            raise InputError(
                f"This teacher reads answers with another model than the one saved in {path}. "
                "Give that teacher, or give the log to a new tutor."
            )
        tutor._learners = learners
        tutor._exam = record["exam"]
        tutor._texts = record["texts"]
        tutor._has_times = record["has_times"]
        tutor.notes = record["notes"]
        return tutor

    @property
    def _tables(self) -> tables.Tables:
        return tables.Tables(self._clock, self._texts, self._has_times, self.notes, self._exam)

    def _coming_exam(self, day: float) -> float | None:
        """Return the day of the Tutor's own exam, unless there is none or it is over."""
        return self._exam if self._exam is not None and self._exam > day else None

    def _course_of(self, scenario: Scenario, added: int) -> Course:
        return Course(scenario, self._teacher, self._objective, self._seed, added)

    def _take(self, practices: dict[str, list[RecordRow]], log: Log) -> None:
        """Add a log's practices to their learners' records. After an error, none is added."""
        merged = {}
        for name, own in practices.items():
            learner = self._learners.get(name) or Learner(name)
            merged[name] = log_answers.with_log(learner, own, log, self._course)
        self._learners |= merged

    def _describe_as(self, log: Log) -> None:
        self._texts |= log.texts
        self._has_times = not log.is_order_only

    def _learner(self, name: str, day: float) -> Learner:
        """Return the learner of that name, or else a new one who is not yet among `learners`."""
        learner = self._learners.get(name) or Learner(name)
        if learner.summary and day <= learner.first_open_day:
            (last,) = self._clock.times(np.array([learner.summary.last_day]))
            raise InputError(
                f"The answers of {name!r} up to {last} are summed up, and this time is not later. "
                "If it is right, give their whole history to observe_log."
            )
        return learner

    def _sitting(
        self,
        name: Any,
        day: float,
        exam: float | None = None,
        offered: Flags | None = None,
        repeats: bool = False,
    ) -> Sitting:
        """Return a learner's sitting, and drop the cache of whoever was served longest ago."""
        learner = self._learner(checked_name(name), day)
        self._ready.pop(learner.name, None)
        self._ready[learner.name] = learner
        if len(self._ready) > 1 + _READY_CELLS // self._course.scenario.skills:
            self._ready.pop(next(iter(self._ready))).forget_cache()
        return Sitting(self._course, learner, day, exam, offered, repeats)

    def _offered(self, name: Any, among: Any, exclude: Any) -> Flags | None:
        """Return whether each item may be advised to a learner, or None if all may."""
        learner = self._learners.get(checked_name(name))
        retired = list(learner.retired) if learner else []
        if among is None and exclude is None and not retired:
            return None
        offered = np.full(self._course.scenario.items, among is None)
        if among is not None:
            offered[self._course.items(among)] = True
        if exclude is not None:
            offered[self._course.items(exclude)] = False
        offered[retired] = False
        return offered


def check_mastery_size(learners: int, skills: int) -> None:
    """Refuse a table of mastery that is too large, before any work."""
    if learners * skills > MAX_CELLS:
        raise InputError(f"That is over {MAX_CELLS:,} learners x skills. Ask for fewer learners.")


def _mastery(sitting: Sitting) -> Floats:
    """Return a row for each skill: its recall, and the ends of its 95% interval."""
    belief = sitting.standing.belief
    recall = belief.recall(sitting.day)[0]
    mean, variance = belief.logits(sitting.day)
    reach = _Z_95 * np.sqrt(variance)
    low = np.minimum(expit(mean - reach)[0], recall)
    high = np.maximum(expit(mean + reach)[0], recall)
    return np.column_stack([recall, low, np.where(recall > 0, high, 0.0)])
