"""A Tutor's advice, plans and mastery for the learners of a log."""

import dataclasses
import difflib
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from teachenv.fitting.fit import Fit
from teachenv.logs import slips
from teachenv.logs.cells import tidy_name
from teachenv.logs.log import STUDIED, Log
from teachenv.logs.moments import parse_moment
from teachenv.logs.reading import read_log
from teachenv.logs.times import moment_text
from teachenv.scenarios.scenario import ScenarioLike
from teachenv.support.storage import PathLike
from teachenv.tutoring import log_answers
from teachenv.tutoring.arguments import checked_name
from teachenv.tutoring.learner import Learner
from teachenv.tutoring.store.schema import StoredRow
from teachenv.tutoring.tables import EXTRA_PRACTICE, notes_on_course
from teachenv.tutoring.tutor import Tutor, check_mastery_size

NEW_LEARNER = "new learner"


def recommend(
    log: Log | pd.DataFrame | PathLike,
    scenario: ScenarioLike | Fit,
    teacher: Any = None,
    *,
    at: Any = None,
    exam: Any = None,
    count: int | None = None,
    learners: Sequence[str] | None = None,
    seed: int = 0,
    objective: str | None = None,
    among: Sequence[str] | None = None,
    exclude: Sequence[str] | None = None,
    repeats: bool = False,
) -> pd.DataFrame:
    """Return a row for each learner of a log and each item that they should review next.

    `attrs["at"]` is the advice's time, as text. `attrs["notes"]` has warnings and unused rows.

    Args:
        log, learners: the answers, and whom to advise, who need not be in the log.
        at, exam: dates, or numbers on the log's clock. Answers after `at` are not used. By default
            they are the log's last answer and the scenario's test days.
        scenario, teacher, objective, seed: as for a Tutor.
        count, among, exclude, repeats: as for `Tutor.next`.
    """
    group = ClassTutor(log, scenario, teacher, at, exam, objective=objective, seed=seed)
    return group.table(
        lambda name: group.next(name, group.now, count, among, exclude, repeats=repeats),
        learners,
    )


class ClassTutor(Tutor):
    """A Tutor for all the learners of a log at one moment, `now`. It holds one at a time."""

    def __init__(
        self,
        log: Log | pd.DataFrame | PathLike,
        scenario: ScenarioLike | Fit,
        teacher: Any = None,
        at: Any = None,
        exam: Any = None,
        **settings: Any,
    ) -> None:
        log = read_log(log, allow_empty=True, require_skills=False)
        super().__init__(scenario, teacher, **settings)
        course = self._roster.course.scenario
        if log.answers.empty:
            log = dataclasses.replace(log, has_dates=course.has_dates)
        self._clock.check(log)
        with self._roster.store.changing() as catalogue:
            log_answers.describe(log, catalogue)
        self._roster.catch_up()
        self._rows: dict[str, list[StoredRow]] = {}
        self._exam = None if exam is None else self._clock.day(parse_moment(exam, log))
        # The exam is known only now, and the notes on the course depend on it.
        without_exam = notes_on_course(self._roster.course, None)
        self.notes = [note for note in self.notes if note not in without_exam]
        self.notes += notes_on_course(self._roster.course, self._exam)
        self._log = log
        self._practice = log.practice()
        self._remarks = list(log.remarks)
        self._logged = dict.fromkeys(self._practice["learner"].unique())
        times = self._practice["time"]
        if at is not None:
            self.now = parse_moment(at, log)
        elif times.empty:
            self.now = course.start_time
        else:  # One mistyped year must not move everyone's advice.
            self.now = float(times[~slips.far_off(times, log)].max())
            later = int((times > self.now).sum())
            if later:
                self._remarks.append(
                    f"Rows not used, far later than all the others: {later:,}. "
                    "If their times are right, give --at."
                )

    def table(
        self, ask: Callable[[str], pd.DataFrame], learners: Sequence[str] | None = None
    ) -> pd.DataFrame:
        """Return what `ask` gives for each learner, with the time and the notes as `attrs`."""
        log = self._log
        rows = self._practice[self._practice["time"] <= self.now]
        self._rows, unmatched = log_answers.by_learner(log, rows, self._roster.course, self._clock)
        notes = list(self._remarks)
        advice_notes = dict.fromkeys(self.notes)
        parts = []
        forecasts = {}
        for learner in self._asked_for(learners):
            name = tidy_name(learner)
            if learners is not None and name not in self._logged:
                notes.append(_newcomer(name, list(self._logged)))
            part = ask(name).assign(learner=learner)
            if "forecast" in part.attrs:  # A plan with no rows has one too.
                forecasts[learner] = part.attrs["forecast"], part.attrs["no_review"]
            advice_notes |= dict.fromkeys(part.attrs.get("notes", []))
            part.attrs.clear()
            if len(part):
                parts.append(part)
        advice_notes.pop(EXTRA_PRACTICE, None)  # It is of one learner, whose reasons say it too.
        table = pd.concat(parts, ignore_index=True) if parts else ask(NEW_LEARNER)[:0]
        notes += unmatched + self._notes_on_log(list(advice_notes))
        table.attrs = {"at": moment_text(self.now, log), "notes": notes}
        if forecasts:
            table.attrs["forecasts"] = forecasts
        return table

    def mastery_table(self, learners: Sequence[str] | None = None) -> pd.DataFrame:
        """Return the mastery of all the learners, or of some, as `table` gives it."""
        check_mastery_size(len(self._asked_for(learners)), self._roster.course.scenario.skills)
        return self.table(lambda name: self.mastery(self.now, name), learners)

    def _coming_exam(self, day: float) -> float | None:
        """Return the exam as it was given. Advice for one moment refuses an exam that is over."""
        return self._exam

    def _learner(self, name: Any, enrols: bool = False) -> Learner:
        """Return a learner straight from the log, whose rows need not pass through a store."""
        name = checked_name(name)
        course = self._roster.course_of(name)
        arrival = log_answers.arrival(self._rows.get(name, []), self._log, course)
        learner = Learner(name, course, arrival.profile)
        learner.extend(arrival.rows, self._clock)
        return learner

    def _asked_for(self, learners: Sequence[str] | None) -> list[str]:
        if learners is None:
            return list(self._logged) or [NEW_LEARNER]
        return [learners] if isinstance(learners, str) else list(map(str, learners))

    def _notes_on_log(self, advice_notes: list[str]) -> list[str]:
        """Return notes on the rows that were dropped, and the warnings of the fit and the log."""
        dropped = [
            f"Rows not used, {why}: {count:,}."
            for why, count in self._log.dropped.items()
            if why != STUDIED
        ]
        warnings = [f"Warning: {warning}" for warning in self._log.warnings]
        # A fit to this very log repeats the log's warnings.
        others = [n for n in advice_notes if n.replace(" from the fit", "", 1) not in warnings]
        return dropped + others + warnings


def _newcomer(name: str, logged: list[str]) -> str:
    """Return the note on a learner who is not in the log, with the names that may be meant."""
    spellings = {each.casefold(): each for each in logged}
    close = [
        repr(spellings[each]) for each in difflib.get_close_matches(name.casefold(), spellings)
    ]
    hint = f" Did you mean {' or '.join(close)}?" if close else ""
    return f"{name!r} is not in the log, and is advised as a new learner.{hint}"
