"""The Tutor: answers go in one at a time, and mastery, advice and plans come out."""

from collections.abc import Callable, Iterable
from functools import wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

import numpy as np
import pandas as pd
from scipy.special import expit

from teachenv.fitting.fit import Fit, fitted_scenario
from teachenv.logs.log import Log
from teachenv.logs.reading import read_log
from teachenv.scenarios import files
from teachenv.scenarios.scenario import Scenario, ScenarioLike
from teachenv.support.arrays import Flags, Floats
from teachenv.support.errors import InputError, whole_number
from teachenv.support.randomness import MAX_SEED
from teachenv.support.storage import PathLike
from teachenv.support.units import SECONDS_IN_DAY
from teachenv.tutoring import arms, export, log_answers, saving, tables
from teachenv.tutoring.arguments import (
    checked_grade,
    checked_name,
    checked_outcome,
    checked_seconds,
    checked_skills,
)
from teachenv.tutoring.clock import Clock
from teachenv.tutoring.course import listed
from teachenv.tutoring.learner import Learner
from teachenv.tutoring.roster import Roster, Setup
from teachenv.tutoring.sitting import Sitting
from teachenv.tutoring.store.merging import merge_learner, merge_store
from teachenv.tutoring.store.places import read_place
from teachenv.tutoring.store.schema import Profile, SavedSettings, StoredRow

MAX_CELLS = 50_000_000
_Z_95 = 1.96
_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def _locked(
    method: "Callable[Concatenate[Tutor, _Arguments], _Result]",
) -> "Callable[Concatenate[Tutor, _Arguments], _Result]":
    """Let one thread at a time into a Tutor."""

    @wraps(method)
    def locked(self: "Tutor", /, *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        with self._roster.store.database.lock:
            return method(self, *args, **kwargs)

    return locked


class Tutor:
    """A Tutor follows real learners answer by answer, and says what each should review.

    Times are dates or, for a course without dates, seconds (not days). Threads and forks may share
    a Tutor, and any number of Tutors may share a store.

    Args:
        scenario: the course: a Fit, a folder from `fit`, or any scenario with fixed items.
        teacher: as for `evaluate`, but not tuned. By default, one that paces new material.
            A dictionary of named teachers makes them arms, of which each learner draws one.
        exam: when recall should be highest. By default the scenario's test days.
        objective: "log_recall" or "mean_recall". By default the first, unless a teacher is given,
            which then keeps to the scenario's.
        seed: picks among equally good items, and draws the arms.
        store: where the answers are kept: a file's path or a PostgreSQL URL. By default, memory.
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
        store: PathLike | None = None,
    ) -> None:
        scenario, warnings = fitted_scenario(scenario)
        seed = whole_number("seed", seed, 0, MAX_SEED)
        self._clock = Clock(scenario)
        self._exam = None if exam is None else self._clock.day(exam)
        setup = Setup(scenario, arms.read_teachers(teacher), objective, seed)
        self._roster = Roster(setup, read_place(store))
        #: The stamp of each file of which this Tutor has all the answers. See saving.py.
        self._saves: dict[Path | None, saving.Stamp | None] = {}
        #: What a course owner should know about the advice.
        self.notes = [f"Warning from the fit: {warning}" for warning in warnings]
        for course in self._roster.courses.values():
            self.notes += tables.notes_on_course(course, self._exam)
        self.notes = list(dict.fromkeys(self.notes + self._roster.notes()))

    @property
    def learners(self) -> list[str]:
        """The names of the learners in the store, in the order in which they came."""
        return [learner.name for learner in self._roster.store.learners()]

    @property
    def arms(self) -> pd.Series:
        """The arm of each learner who has one, by name. Its categories are all the arms."""
        store = self._roster.store
        with store.reading():
            assigned = {learner.name: learner.arm for learner in store.learners() if learner.arm}
            kind = pd.CategoricalDtype(store.catalogue().arms)
        return pd.Series(assigned, dtype=kind, name="arm").rename_axis("learner")

    @_locked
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
        """Store one answer for good. Return False, and change nothing, if the store has it.

        It does if an answer has the same learner, item, outcome, time and attempt.

        Args:
            correct: True or False, or None for practice that asked for no answer.
            attempt: tells apart answers that really are the same in every other way.
            grade: 1 (Again) for a wrong answer, and 2 (Hard), 3 (Good) or 4 (Easy) for a right one.
            seconds: the response time.
        """
        name = checked_name(learner)
        self._clock.day(at)  # This refuses a time that is far off.
        time = self._clock.seconds(at)
        outcome = checked_outcome(correct)
        attempt = whole_number("attempt", attempt, 0, 2**53)
        details = checked_grade(grade, outcome), checked_seconds(seconds)
        roster = self._roster
        with roster.store.writing():
            roster.catch_up()
            item = roster.course.scenario.item_names[roster.course.item(item)]
            if stored := roster.store.learner(name):
                self._check_not_summed_up(name, roster.store.profile(stored), time)
            row = StoredRow(time, item, outcome, attempt, (), *details)
            return roster.store.add(name, roster.drawn_arm(name), [row]) > 0

    @_locked
    def observe_log(self, log: Log | pd.DataFrame | PathLike) -> list[str]:
        """Store all of a `log`, or none if there is an error. Return notes on the rows not used."""
        log = read_log(log, allow_empty=True, require_skills=False)
        roster = self._roster
        roster.catch_up()
        found, notes = log_answers.by_learner(log, log.practice(), roster.course, self._clock)
        with roster.store.changing() as catalogue:
            log_answers.describe(log, catalogue)
            for name, rows in found.items():
                arrival = log_answers.arrival(rows, log, roster.course)
                merge_learner(roster.store, name, roster.drawn_arm(name), arrival)
        return notes

    @_locked
    def add_item(self, item: Any, skills: Any = None, text: str | None = None) -> None:
        """Add an item, which is taken to be of typical difficulty.

        Args:
            skills: the names of the skills that it needs. A new one is taken to be typical too.
                A card has none.
            text: what advice shows beside its name.
        """
        name = checked_name(item)
        roster = self._roster
        with roster.store.changing() as catalogue:
            roster.catch_up()
            skill_names = checked_skills(name, skills, roster.course)
            number = roster.course.find_item(name)
            if number < 0:
                catalogue.items[name] = skill_names
                roster.adopt(catalogue)
            else:
                name = roster.course.scenario.item_names[number]
            if text is not None:
                catalogue.texts[name] = str(text)

    @_locked
    def answers(self, learners: Iterable[Any] | None = None) -> pd.DataFrame:
        """Return the stored rows of `learners`, by default of all, as a table that `fit` reads."""
        roster = self._roster
        store = roster.store
        with store.reading():
            roster.catch_up()
            if learners is None:
                wanted = store.learners()
            else:
                names = dict.fromkeys(map(checked_name, listed(learners)))
                wanted = list(filter(None, map(store.learner, names)))
            return export.as_log(((each, store.rows(each)) for each in wanted), roster.course)

    @_locked
    def forget(self, learner: Any) -> bool:
        """Erase a learner from the store. Return False if it had none of that name."""
        name = checked_name(learner)
        store = self._roster.store
        with store.changing():
            was_there = store.remove_learner(name)
        self._roster.catch_up()
        store.database.wipe()
        return was_there

    @_locked
    def mastery(self, at: Any, learners: Iterable[Any] | None = None) -> pd.DataFrame:
        """Return each skill's recall and its 95% interval, for `learners` or by default for all."""
        day = self._clock.day(at)
        with self._roster.store.reading():
            self._roster.catch_up()
            names = self.learners if learners is None else list(map(checked_name, listed(learners)))
            skills = self._roster.course.scenario.skill_names
            check_mastery_size(len(names), len(skills))
            found = [_mastery(self._sitting(self._learner(name), day)) for name in names]
        pairs = pd.MultiIndex.from_product([names, skills], names=["learner", "skill"])
        rows = np.concatenate([np.empty((0, 3)), *found])
        return pd.DataFrame(rows, pairs, ["recall", "low", "high"]).reset_index()

    @_locked
    def predict(self, learner: Any, items: Any, at: Any) -> Any:
        """Return an array of the learner's chances on `items`."""
        sitting = self._sitting(self._learner(learner), self._clock.day(at))
        return sitting.chances(sitting.course.items(items))

    @_locked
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
        advised = self._learner(learner, enrols=True)
        sitting = self._sitting(advised, day, exam_day, _offered(advised, among, exclude), repeats)
        return self._tables.next_items(sitting, count)

    @_locked
    def due(self, learner: Any, at: Any, retention: float = 0.9) -> pd.DataFrame:
        """Return what the learner last missed, or now recalls with a chance below `retention`.

        Each such card or skill has an item, the longest overdue first, so there may be no rows.
        """
        advised = self._learner(learner)
        sitting = self._sitting(advised, self._clock.day(at), offered=_offered(advised))
        return self._tables.due_items(sitting, retention)

    @_locked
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
        day = self._clock.day(at)
        advised = self._learner(learner, enrols=True)
        sitting = self._sitting(advised, day, exam_day, _offered(advised, among, exclude), repeats)
        return self._tables.plan(sitting, at, per_day)

    @_locked
    def save(self, path: PathLike) -> None:
        """Write the store and the Tutor's arguments to one file at `path`.

        An earlier save there stays whole until the new one is, and other Tutors' answers are kept.
        """
        setup = self._roster.setup
        teacher, needs_code = arms.written(setup.teachers)
        settings = SavedSettings(
            scenario=files.format_settings(setup.scenario.settings),
            added=setup.added,
            teacher=teacher,
            needs_code=needs_code,
            objective=setup.objective,
            seed=setup.seed,
            exam=self._exam,
            notes=self.notes,
        )
        file = saving.place_of(path).file
        self._saves[file] = saving.write(self._roster.store, settings, path, self._saves.get(file))

    @classmethod
    def load(cls, path: PathLike, teacher: Any = None, *, store: PathLike | None = None) -> Self:
        """Read what `save` wrote at `path`. Give the `teacher` again if it is your own code.

        Its answers are added to the `store`, which by default is in memory.
        """
        saved, settings, stamp = saving.read(path)
        if teacher is None:
            teacher = settings.teacher
            if settings.needs_code or arms.needs_code(arms.read_teachers(teacher)):
                raise InputError(
                    f"{path} was saved with a teacher of your own, and a file never runs code. "
                    "Give it again: Tutor.load(path, teacher)."
                )
        scenario = Scenario(**files.parse_settings(settings.scenario))
        tutor = cls(
            scenario, teacher, objective=settings.objective, seed=settings.seed, store=store
        )
        roster = tutor._roster
        roster.count_as_added(settings.added)
        if roster.unfit_summaries(saved):
            raise InputError(
                f"This teacher reads answers with another model than the one saved in {path}. "
                "Give that teacher, or give the log to a new tutor."
            )
        merge_store(saved, roster.store)
        saved.database.close()
        tutor._saves[saving.place_of(path).file] = stamp
        tutor._exam = settings.exam
        tutor.notes = settings.notes
        return tutor

    @property
    def _tables(self) -> tables.Tables:
        catalogue = self._roster.catalogue
        return tables.Tables(
            self._clock, catalogue.texts, catalogue.has_times, self.notes, self._exam
        )

    def _coming_exam(self, day: float) -> float | None:
        """Return the day of the Tutor's own exam, unless there is none or it is over."""
        return self._exam if self._exam is not None and self._exam > day else None

    def _learner(self, name: Any, enrols: bool = False) -> Learner:
        return self._roster.learner(checked_name(name), enrols)

    def _sitting(
        self,
        learner: Learner,
        day: float,
        exam: float | None = None,
        offered: Flags | None = None,
        repeats: bool = False,
    ) -> Sitting:
        time = learner.course.scenario.start_time + SECONDS_IN_DAY * day
        self._check_not_summed_up(learner.name, learner.profile, time)
        return Sitting(learner.course, learner, day, exam, offered, repeats)

    def _check_not_summed_up(self, name: str, profile: Profile, time: float) -> None:
        if profile.summary and profile.summary.covers(time):
            (last,) = self._clock.times(self._clock.days(np.array([profile.summary.last_time])))
            raise InputError(
                f"The answers of {name!r} up to {last} are summed up, and this time is not later. "
                "If it is right, give their whole history to observe_log."
            )


def check_mastery_size(learners: int, skills: int) -> None:
    """Refuse a table of mastery that is too large, before any work."""
    if learners * skills > MAX_CELLS:
        raise InputError(f"That is over {MAX_CELLS:,} learners x skills. Ask for fewer learners.")


def _offered(learner: Learner, among: Any = None, exclude: Any = None) -> Flags | None:
    """Return whether each item may be advised to a learner, or None if all may."""
    if among is None and exclude is None and not learner.retired:
        return None
    course = learner.course
    offered = np.full(course.scenario.items, among is None)
    if among is not None:
        offered[course.items(among)] = True
    if exclude is not None:
        offered[course.items(exclude)] = False
    offered[learner.retired] = False
    return offered


def _mastery(sitting: Sitting) -> Floats:
    """Return a row for each skill: its recall, and the ends of its 95% interval."""
    belief = sitting.standing.belief
    recall = belief.recall(sitting.day)[0]
    mean, variance = belief.logits(sitting.day)
    reach = _Z_95 * np.sqrt(variance)
    low = np.minimum(expit(mean - reach)[0], recall)
    high = np.maximum(expit(mean + reach)[0], recall)
    return np.column_stack([recall, low, np.where(recall > 0, high, 0.0)])
