"""`predict` says what a scenario's students would answer in a log."""

import warnings
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from teachenv.beliefs.lessons import with_lessons
from teachenv.beliefs.prior import course_prior
from teachenv.beliefs.scoring import chances_along
from teachenv.fitting.free_running import simulate
from teachenv.fitting.matching import matched, places_of
from teachenv.fitting.numbered_log import NumberedLog, number
from teachenv.logs.log import OPTIONAL_COLUMNS, STUDIED, Log
from teachenv.logs.reading import read_log
from teachenv.scenarios.scenario import Scenario, ScenarioLike
from teachenv.simulation.history import INTRODUCTION
from teachenv.students.practices import LESSON
from teachenv.support.arrays import Flags, Floats, Ints
from teachenv.support.errors import InputError, one_of, whole_number
from teachenv.support.randomness import MAX_SEED
from teachenv.support.storage import PathLike
from teachenv.support.units import SECONDS_IN_DAY

#: Learners are taken in blocks of about so many rows, which bounds the memory used.
_ROWS_IN_BLOCK = 200_000


def predict(
    log: Log | pd.DataFrame | PathLike,
    scenario: ScenarioLike,
    answers: str = "logged",
    seed: int = 0,
) -> pd.DataFrame:
    """Return the log's answers, in the log's order, with a column `p_correct`.

    A DataFrame's rows keep their index, so the column can be assigned back to it. Rows that are
    not answers are left out, and `attrs["notes"]` says how many and why.

    Args:
        log: a Log, or a file or table for `read_log`.
        scenario: whose students answer. Skills and items are matched by name, and those that it
            lacks are taken to be typical of its own.
        answers: "logged" gives the chance of each answer given that learner's earlier ones.
            With "simulated" the log gives only the schedule: each learner is drawn from the
            population, and so are their answers, which replace those in `correct`. They have no
            grades or response times.
        seed: fixes those draws.
    """
    source = log
    scenario = Scenario.load(scenario)
    is_simulated = one_of("kind of answers", answers, ("logged", "simulated")) == "simulated"
    log = read_log(source, require_skills=False)
    seed = whole_number("seed", seed, 0, MAX_SEED)
    result = log.answers.assign(p_correct=np.nan)
    if len(result):
        table = _on_course(log, scenario)
        parts = [_predicted(log, rows, scenario, is_simulated, seed) for rows in _blocks(table)]
        is_answer = ~table["is_study"].to_numpy()
        result["p_correct"] = np.concatenate([chance for chance, _ in parts])[is_answer]
        result["correct"] = np.concatenate([correct for _, correct in parts])[is_answer]
    if is_simulated:  # These were of the logged answers, and simulated ones have none.
        result = result.drop(columns=OPTIONAL_COLUMNS, errors="ignore")
    if not isinstance(source, Log) and log.source_rows is not None:
        result = result.iloc[log.source_rows.argsort(kind="stable")].reset_index(drop=True)
        if isinstance(source, pd.DataFrame):
            result.index = source.index[np.sort(log.source_rows)]
    notes = _notes(log)
    from_fit = [f"Warning from the fit: {warning}" for warning in scenario.fit_warnings]
    result.attrs["notes"] = notes + from_fit
    is_surprising = log.merged or log.dropped.keys() - {STUDIED}
    if is_surprising and not isinstance(source, Log):  # A Log has told its reader already.
        warnings.warn(" ".join(notes), stacklevel=2)
    return result


def _predicted(
    log: Log, rows: pd.DataFrame, scenario: Scenario, is_simulated: bool, seed: int
) -> tuple[Floats, Flags]:
    """Return the chance and the outcome of each of some learners' rows."""
    numbered = _on_clock(number(log, rows), log, scenario)
    skills = places_of(numbered.skill_names, scenario.skill_names)
    items = rows["course_item"].to_numpy()
    if is_simulated:
        return simulate(numbered, scenario.population, skills, items, seed)
    is_lesson = (rows["item"] == INTRODUCTION).to_numpy() & numbered.is_study
    practices = with_lessons(
        replace(numbered, item=np.where(is_lesson, LESSON, items)),
        _lesson_days(log, scenario, skills),
    )
    prior = course_prior(scenario.population, scenario.skills, scenario.items, seed)
    chance = chances_along(prior, practices, skills, practices.item)
    return chance[-len(rows) :], numbered.correct


def _on_clock(numbered: NumberedLog, log: Log, scenario: Scenario) -> NumberedLog:
    """Count the days from the scenario's start, if the two have the same kind of clock."""
    rollover_hour = scenario.rollover_hour_of(log.has_dates, log.rollover_hour)
    start = scenario.start_time if log.has_dates == scenario.has_dates else numbered.start_time
    days = numbered.day + (numbered.start_time - start) / SECONDS_IN_DAY
    return replace(numbered, day=days, start_time=start, rollover_hour=rollover_hour)


def _lesson_days(log: Log, scenario: Scenario, skills: Ints) -> Floats:
    """Return the day of the lesson on each of `skills`, or NaN where none counts as practice.

    A calendar bears only on a log of its own course, which is one that a Tutor would take.
    """
    is_own_course = scenario.curriculum.fixed_q_matrix is not None
    is_own_course &= log.has_dates == scenario.has_dates and log.pasts is None
    if not is_own_course or not scenario.calendar.introductions_are_attempts:
        return np.full(len(skills), np.nan)
    return np.append(scenario.calendar.introduction_days, np.nan)[skills]


def _blocks(table: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Yield the rows, which are sorted by learner, in parts that split no learner."""
    learner = pd.factorize(table["learner"])[0]
    starts = np.unique(learner.searchsorted(learner[::_ROWS_IN_BLOCK]))
    for start, end in zip(starts, [*starts[1:], len(table)], strict=True):
        yield table.iloc[start:end]


def _on_course(log: Log, scenario: Scenario) -> pd.DataFrame:
    """Return the log's practice with the scenario's skill names, and its `course_item` or -1."""
    table = log.practice()
    items = places_of(table["item"], scenario.item_names)
    has_skills = table["skills"].astype(bool)
    # Items that are only numbered may share their names with the log's by chance.
    has_lists = any(np.ndim(each.written()) for each in scenario.population.parameters.values())
    is_named = scenario.curriculum.item_names is not None or (has_lists and (items >= 0).any())
    needs_skills = log.items_are_skills and (items >= 0).any()
    if scenario.curriculum.fixed_q_matrix is not None and (is_named or needs_skills):
        found, _ = matched(log, table, scenario)
        names = scenario.skill_names
        renamed = found["skills"].map(lambda skills: tuple(names[k] for k in skills))
        table["skills"] = renamed.reindex(table.index).fillna(table["skills"])
        items[found.index] = found["item"].clip(lower=-1)
        has_skills[found.index] = True
    if not has_skills.all():
        raise InputError(
            f"The item {table['item'][~has_skills].iloc[0]!r} has no skill in the log or in the "
            "scenario. Give it one, or read the log with read_log, which drops such rows."
        )
    return table.assign(course_item=items)


def _notes(log: Log) -> list[str]:
    notes = [f"Rows without a chance, {why}: {count:,}." for why, count in log.dropped.items()]
    if log.merged:
        notes.append(f"Rows without a chance, merged into another row's answer: {log.merged:,}.")
    return notes
