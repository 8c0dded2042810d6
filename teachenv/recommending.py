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
from teachenv.tutoring.tutor import Tutor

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
    """A row for each learner and recommended item.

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
    """For a log's learners at one moment, `now`. It holds one of them at a time."""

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
        course = self._course.scenario
        if log.answers.empty:
            log = dataclasses.replace(log, has_dates=course.has_dates)
        self._clock.check(log)
        self._describe_as(log)
        self._exam = None if exam is None else self._clock.day(parse_moment(exam, log))
        self._log = log
        self._practice = log.practice()
        self._remarks = list(log.remarks)
        times = self._practice["time"]
        if at is not None:
            self.now = parse_moment(at, log)
        elif times.empty:
            self.now = course.start_time
        else:  # One mistyped year must not move everyone's advice.
            self.now = float(times[~slips.far_off(times, log)].max())
            if later := int((times > self.now).sum()):
                self._remarks.append(
                    f"Rows not used, far later than all the others: {later:,}. "
                    "If their times are right, give --at."
                )

    def table(
        self, ask: Callable[[str], pd.DataFrame], learners: Sequence[str] | None = None
    ) -> pd.DataFrame:
        """What `ask` gives for each learner, with the time and the notes as `attrs`."""
        log = self._log
        rows = self._practice
        notes = list(self._remarks)
        answers, unmatched = self._read(log, rows[rows["time"] <= self.now])
        logged = dict.fromkeys(rows["learner"].unique())
        asked = (list(logged) or [NEW_LEARNER]) if learners is None else learners
        parts = []
        forecasts = {}
        for learner in [asked] if isinstance(asked, str) else map(str, asked):
            if (name := tidy_name(learner)) not in logged and learners is not None:
                notes.append(_newcomer(name, list(logged)))
            self._take({name: answers.get(name, [])}, replace=True)
            parts.append(ask(name).assign(learner=learner))
            if "forecast" in (about := parts[-1].attrs):  # A plan with no rows has one too.
                forecasts[learner] = about["forecast"], about["no_review"]
            about.clear()
            del self._learners[name], self._ready[name]
        filled = [part for part in parts if len(part)]
        table = pd.concat(filled, ignore_index=True) if filled else ask(NEW_LEARNER)[:0]
        notes += unmatched
        notes += [
            f"Rows not used, {why}: {n:,}." for why, n in log.dropped.items() if why != STUDIED
        ]
        warnings = [f"Warning: {warning}" for warning in log.warnings]
        notes += [n for n in self.notes if n.replace(" from the fit", "", 1) not in warnings]
        notes += warnings
        table.attrs = {"at": moment_text(self.now, log), "notes": notes}
        table.attrs |= {"forecasts": forecasts} if forecasts else {}
        return table


def _newcomer(name: str, logged: list[str]) -> str:
    spellings = {each.casefold(): each for each in logged}
    close = [
        repr(spellings[each]) for each in difflib.get_close_matches(name.casefold(), spellings)
    ]
    hint = f" Did you mean {' or '.join(close)}?" if close else ""
    return f"{name!r} is not in the log, and is advised as a new learner.{hint}"
