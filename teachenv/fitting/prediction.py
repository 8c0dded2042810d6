"""`predict`: what a scenario's students would answer in a log."""

import numpy as np
import pandas as pd

from teachenv.fitting.answers import Answers, number
from teachenv.fitting.chances import Values, free_running, given_earlier_answers
from teachenv.fitting.matching import matched, places_of
from teachenv.fitting.replay import Replay
from teachenv.logs.log import Log
from teachenv.logs.reading import read_log
from teachenv.scenarios.card_types import Dealt
from teachenv.scenarios.distributions import Fixed
from teachenv.scenarios.population import Population
from teachenv.scenarios.scenario import Scenario, ScenarioLike
from teachenv.support.arrays import Bits, Flags, Floats, Ints
from teachenv.support.errors import InputError, one_of, whole_number
from teachenv.support.randomness import (
    MAX_SEED,
    Purpose,
    first_evaluation_run,
    student_keys,
    subkeys,
    uniforms,
)
from teachenv.support.storage import PathLike


def predict(
    log: Log | pd.DataFrame | PathLike,
    scenario: ScenarioLike,
    answers: str = "logged",
    seed: int = 0,
) -> pd.DataFrame:
    """The log's answers, in the log's order, with a column `p_correct`.

    Args:
        log: a Log, or a file or table for `read_log`. Rows that are not answers are left out.
        scenario: whose students answer. Skills and items are matched by name, and those that it
            lacks are taken to be typical of its own.
        answers: "logged" gives the chance of each answer given that learner's earlier ones.
            With "simulated" the log gives only the schedule: each learner is drawn from the
            population, and so are their answers, which replace those in `correct`.
        seed: fixes those draws.
    """
    is_read = isinstance(log, Log)
    scenario = Scenario.load(scenario)
    is_simulated = one_of("kind of answers", answers, ("logged", "simulated")) == "simulated"
    log = read_log(log, require_skills=False)
    seed = whole_number("seed", seed, 0, MAX_SEED)
    if log.answers.empty:
        return log.answers.assign(p_correct=np.empty(0))
    table, items = _on_course(log, scenario)
    numbered = number(log, table)
    skills = places_of(numbered.skill_names, scenario.skill_names)
    if is_simulated:
        chance, correct = simulate(numbered, scenario.population, skills, items, seed)
        table = table.assign(correct=correct)
    else:
        chance = _logged(numbered, scenario.population, skills, items)
    is_answer = ~table["is_study"].to_numpy()
    result = log.answers.assign(
        correct=table["correct"].to_numpy()[is_answer], p_correct=chance[is_answer]
    )
    if is_read or log.source_rows is None:
        return result
    return result.iloc[log.source_rows.argsort()].reset_index(drop=True)


def simulate(
    answers: Answers, population: Population, skills: Ints, items: Ints, seed: int
) -> tuple[Floats, Flags]:
    """(N,) chances and outcomes. What a scenario draws for each run, each learner draws anew."""
    run = first_evaluation_run(seed)
    learner = answers.learner[answers.row[answers.starts_history]]
    pair = pd.factorize(answers.learner * (answers.item.max() + 2) + answers.item)[0]
    owners = {"student": learner, "item": pair}

    def keys(scope: str, place: int) -> Bits:
        owner = owners.get(scope, np.arange(len(learner)))
        return np.asarray(subkeys(student_keys(run, range(owner.max() + 1)), place)[owner])

    values = _average(answers, population, skills, items)
    for place, (name, parameter) in enumerate(population.parameters.items()):
        if not isinstance(parameter, Fixed):
            scope = population.scopes[name]
            shape = population.model.parameter_shape(name)
            drawn = parameter.draw_one(
                keys(scope, 0 if isinstance(parameter, Dealt) else place), shape
            )
            (values.difficulty if scope == "item" else values.cells[name])[:] = drawn
    _multiply(values, population)
    draws = uniforms(run, Purpose.ANSWER, len(answers.day))[0]
    return free_running(answers, values, draws)


def _logged(answers: Answers, population: Population, skills: Ints, items: Ints) -> Floats:
    values = _average(answers, population, skills, items)
    spreads = {}
    _multiply(values, population)
    noise = np.zeros(len(items))
    for name, parameter in population.parameters.items():
        if population.scopes[name] == "item":
            noise += parameter.variance * ((items < 0) | (not isinstance(parameter, Fixed)))
        elif not isinstance(parameter, Fixed) and not population.model.parameter_shape(name):
            spreads[name] = parameter.variance**0.5
    return given_earlier_answers(Replay(answers), values, spreads, noise)


def _average(answers: Answers, population: Population, skills: Ints, items: Ints) -> Values:
    """Fixed values by name, and the mean of all that is drawn or that the scenario lacks."""
    skill_of_cell = skills[answers.skill[answers.starts_history]]
    each = {}
    for name, parameter in population.parameters.items():
        places = items if population.scopes[name] == "item" else skill_of_cell
        shape = population.model.parameter_shape(name)
        values = parameter.values if isinstance(parameter, Fixed) else np.array(parameter.mean)
        if values.ndim > len(shape):  # Place -1 takes the mean.
            values = np.concatenate([values, values.mean(axis=0, keepdims=True)])[places]
        each[name] = np.full((len(places), *shape), values)
    is_logistic = population.model.combines == "logits"
    difficulty = each.pop("difficulty") if is_logistic else np.zeros(len(items))
    return Values(population.model, each, difficulty)


def _multiply(values: Values, population: Population) -> None:
    for name, parameter in population.parameters.items():
        if parameter.times:
            values.cells[name] *= values.cells[parameter.times]


def _on_course(log: Log, scenario: Scenario) -> tuple[pd.DataFrame, Ints]:
    """The log's practice with the scenario's skill names, and (N,) its items there, or -1."""
    table = log.practice()
    items = places_of(table["item"], scenario.item_names)
    has_skills = table["skills"].astype(bool)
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
    return table, items
