"""Reasons to distrust a comparison can come from its scenario, and from its teachers."""

from collections.abc import Iterable, Iterator

from teachenv.evaluation.arms import Arm
from teachenv.scenarios.scenario import Scenario
from teachenv.scenarios.term import late_skill_warnings


def scenario_warnings(scenario: Scenario) -> list[str]:
    """Return the warnings of a scenario's fit and of its calendar, worded to stand alone."""
    from_fit = [f"From the scenario's fit: {text}" for text in scenario.fit_warnings]
    return from_fit + late_skill_warnings(scenario.calendar)


def teacher_warnings(arms: Iterable[Arm], scenario: Scenario) -> list[str]:
    """Return the teachers' own warnings, and those of any other fit that they rest on."""
    warnings = [text for arm in arms for text in _warnings_of(arm, scenario.fit_warnings)]
    return list(dict.fromkeys(warnings))


def _warnings_of(arm: Arm, said: list[str]) -> Iterator[str]:
    """Give one teacher's warnings, less those that the scenario has `said` already."""
    teacher = arm.teacher
    own = getattr(teacher, "_warning", "")
    if own:
        yield own
    fits = {"was trained on": getattr(teacher, "_fit_warnings", [])}
    if isinstance(teacher.belief, Scenario):
        fits["believes in"] = teacher.belief.fit_warnings
    for relation, texts in fits.items():
        for text in texts:
            if text not in said:
                yield f"From the fit that {arm.group or arm.label} {relation}: {text}"
