"""A scenario with further items and skills, which take typical values."""

from collections.abc import Mapping, Sequence
from typing import Any

from teachenv.fitting.matching import numbers_of
from teachenv.logs.cells import tidy_name
from teachenv.scenarios.distributions import Fixed
from teachenv.scenarios.scenario import Scenario


def skills_by_item(scenario: Scenario) -> dict[str, list[str]]:
    """Return the names of each item's skills, in a scenario with fixed items."""
    q_matrix = scenario.curriculum.fixed_q_matrix
    assert q_matrix is not None
    return {
        item: [scenario.skill_names[skill] for skill in skills if skill >= 0]
        for item, skills in zip(scenario.item_names, q_matrix[0].tolist(), strict=True)
    }


def lacking(scenario: Scenario, items: Mapping[str, Sequence[str]]) -> dict[str, Sequence[str]]:
    """Return those of some items that a scenario lacks, with their skills."""
    own = set(scenario.item_names)
    others = [item for item in items if item not in own]
    spellings = numbers_of(scenario.item_names) if others else {}
    return {item: items[item] for item in others if tidy_name(item) not in spellings}


def extended(scenario: Scenario, items: Mapping[str, Sequence[str]]) -> Scenario:
    """Return a scenario with these further items last, and any skills of theirs that it lacks."""
    if not items:
        return scenario
    changes: dict[str, Any]
    if scenario.protocol.items_are_skills:
        new_skills = len(items)
        changes = {
            "cards": scenario.items + len(items),
            "card_names": [*scenario.item_names, *items],
        }
    else:
        changes = _course_keys(scenario, items)
        new_skills = len(changes["skill_names"]) - scenario.skills
    population = scenario.population
    for name, parameter in population.parameters.items():
        if not isinstance(parameter, Fixed):
            continue
        if parameter.values.ndim > len(population.model.parameter_shape(name)):  # One for each.
            count = len(items) if population.scopes[name] == "item" else new_skills
            changes[name] = [*parameter.values, *[parameter.values.mean(axis=0)] * count]
    return scenario.replace(**changes)


def _course_keys(scenario: Scenario, items: Mapping[str, Sequence[str]]) -> dict[str, Any]:
    """Return the keys of a course's curriculum and calendar, once it has these further items."""
    skill_names = list(scenario.skill_names)
    numbers = numbers_of(skill_names)
    rows = []
    for skills in items.values():
        for skill in skills:
            if skill not in numbers:
                numbers[skill] = numbers.setdefault(tidy_name(skill), len(skill_names))
                if numbers[skill] == len(skill_names):
                    skill_names.append(skill)
        rows.append(sorted({numbers[skill] for skill in skills}))
    # A new skill is open from the start, which also leaves the rest of the calendar as it is.
    days = scenario.calendar.introduction_days
    return {
        "item_skills": [*scenario.settings["item_skills"], *rows],
        "item_names": [*scenario.item_names, *items],
        "skills": len(skill_names),
        "skill_names": skill_names,
        "introduction_days": [*days, *[days.min()] * (len(skill_names) - scenario.skills)],
    }
