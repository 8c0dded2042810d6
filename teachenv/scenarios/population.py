"""This module draws a student model's parameters, and says what a tutor assumes of them."""

import inspect
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from teachenv.scenarios.calendar import Calendar
from teachenv.scenarios.card_types import Dealt, dealt_weights
from teachenv.scenarios.distributions import Distribution, Fixed, check_shape, parse_parameter
from teachenv.scenarios.sessions import Sessions
from teachenv.students.fast_paths import memory_class
from teachenv.students.model import StudentModel
from teachenv.students.offsets import Offsets, find_offsets
from teachenv.students.quirks import quirks_of
from teachenv.students.students import Students
from teachenv.support.arrays import Bits, Floats, Ints
from teachenv.support.errors import InputError, is_number, one_of
from teachenv.support.randomness import Purpose, subkeys

MAX_STUDENT_BYTES = 2**30


class Population:
    """A population is a student model, together with how each of its parameters is drawn.

    Args:
        given: the scenario's keys.
        defaults: values that take the place of the model's own defaults.
        sessions: a deck's timed sessions, which decide guessing and the first showing.
    """

    def __init__(
        self,
        model: type[StudentModel],
        given: Mapping[str, Any],
        defaults: Mapping[str, Any],
        sessions: Sessions | None = None,
    ) -> None:
        self._guess = sessions.guess if sessions else 0.0
        self._studies_first = sessions is not None and sessions.first_showing == "study"
        self._adds_logits = model.combines == "logits"
        self.quirks = quirks_of(model)
        declared = declared_parameters(model, with_optional=self.quirks.optional_level in given)
        #: What each parameter is drawn for: "skill", "student", "student and skill" or "item".
        self.scopes = {name: scope for scope in declared for name in declared[scope]}
        if len(self.scopes) < sum(map(len, declared.values())):
            raise InputError(
                f"Two parameters of {model.name} share a name. Rename one. Where logits add, "
                "`ability` belongs to the student and `difficulty` to the item."
            )
        self._defaults = {
            name: parse_parameter(name, defaults.get(name, declared[scope][name]))
            for name, scope in self.scopes.items()
        }
        self.parameters: dict[str, Distribution | Fixed | Dealt] = {
            name: parse_parameter(name, given[name]) if name in given else default
            for name, default in self._defaults.items()
        }

        self._options = _options_of(model, given)
        self.model = _built(model, self._options)
        #: The shape of one value of each parameter: (), or (n,) if it is a row of n numbers.
        self._row_shapes = {name: self.model.parameter_shape(name) for name in self.scopes}
        #: Every scenario key that belongs to this model.
        self.keys = self._keys()

        self._purposes = dict(self.quirks.purposes)
        if self.quirks.has_card_types:
            dealt = dealt_weights(given, defaults.get("card_types"))
            self.parameters |= dealt
            self._purposes |= dict.fromkeys(dealt, Purpose.CARD_ORDER)

        can_be_known = declared["skill"] | declared["item"]
        self._known = _parse_known(given.get("known", []), can_be_known)
        #: That of the one-skill item on which recall is read. Only logits depend on it.
        self.test_difficulty = self.assumed("difficulty").mean if self._adds_logits else 1.0
        if self._adds_logits and "test_difficulty" in given:
            self.test_difficulty = _parse_test_difficulty(given["test_difficulty"])
            self._options["test_difficulty"] = self.test_difficulty
        #: The share of what a tutor believes of a level that it lets go after each answer.
        self.level_drift = 0.0
        if self._adds_logits and "level_drift" in given:
            self.level_drift = _parse_level_drift(given["level_drift"])
            self._options["level_drift"] = self.level_drift

    @property
    def skill_features(self) -> dict[str, list[str]]:
        """The parameters that describe a student's skill, each with the names of its numbers."""
        left_out = {self.quirks.optional_level}
        if self._adds_logits:
            left_out |= {"ability", "difficulty"}
        return {
            name: [f"{name.removesuffix('s')}_{n}" for n in range(row[0])] if row else [name]
            for name, row in self._row_shapes.items()
            if name not in left_out
        }

    def written(self) -> dict[str, Any]:
        """Return the population's keys as a scenario's file holds them."""
        written = {}
        for name, parameter in self.parameters.items():
            key = "card_types" if isinstance(parameter, Dealt) else name
            written[key] = parameter.written()
        written |= {key: value for key, value in self._options.items() if value is not None}
        if self._known:
            written["known"] = self._known
        return written

    def rearranged(
        self, skills: list[str], items: list[str], new_skills: list[str], new_items: list[str]
    ) -> dict[str, Any]:
        """Return the keys in the order of another course's names. New items get the mean."""
        places = {name: skill for skill, name in enumerate(skills)}
        missing = [name for name in new_skills if name not in places]
        if missing:
            raise InputError(
                f"The teacher's model has no skill {missing[0]!r}. Give one fitted to this course."
            )
        written = self.written()
        for name, scope in self.scopes.items():
            values = written.get(name, 0)
            is_list = np.ndim(values) > len(self._row_shapes[name])
            if is_list and scope == "item":
                by_name = dict(zip(items, values, strict=True))
                mean = float(np.mean(values))
                written[name] = [by_name.get(item, mean) for item in new_items]
            elif is_list:
                written[name] = [values[places[skill]] for skill in new_skills]
        return written

    def bytes_per_skill(self, calendar: Calendar) -> int:
        """Return about how much room one student's memory of one skill takes on this calendar."""
        days = len(calendar.practice_days) + len(calendar.reading_days)
        return memory_class(self.model).bytes_per_skill(days)

    def check(self, skills: int, items: int, calendar: Calendar) -> None:
        """Refuse students who are too large, and parameters that do not suit the course."""
        if skills * self.bytes_per_skill(calendar) > MAX_STUDENT_BYTES:
            raise InputError(
                f"One {self.model.name} student would take over 1 GB. Use fewer skills x days of "
                "practice, or another student model."
            )
        shapes = {name: self._shape(name, skills, items) for name in self.scopes}
        for name, scope in self.scopes.items():
            check_shape(name, self.parameters[name], self._allowed_lists(name, shapes[name]))
            other = self.parameters[name].times
            if not other:
                continue
            is_alike = self.scopes.get(other) == scope and shapes[other] == shapes[name]
            if not is_alike or self.parameters[other].times:
                raise InputError(f"{name} cannot be multiplied by {other}. Remove that part.")

    def draw(self, runs: Bits, students: Bits, run: Ints, skills: int, items: int) -> Students:
        """Draw a batch of students, and the skills and items of their runs.

        Args:
            runs, students: the random key of each run, and of each student.
            run: the run that each student belongs to.
        """
        values = {}
        for number, (name, parameter) in enumerate(self.parameters.items()):
            scope = self.scopes[name]
            purpose = self._purposes.get(name)
            keys = runs if scope in ("skill", "item") else students
            if scope == "item" and isinstance(parameter, Fixed):
                keys = keys[:1]  # All runs share the one row.
            if purpose is None:
                keys = subkeys(keys, number)
                purpose = Purpose.MODEL
            values[name] = parameter.draw(keys, purpose, self._shape(name, skills, items))
        return self._students(values, (), run, skills, items)

    def average(self, truth: Students, knows_fixed_values: bool) -> Students:
        """Return the students that a tutor first believes in: the means of all that is not known.

        A tutor `knows_fixed_values` if the scenario is its own model, as a fit is.
        """
        known = tuple(name for name in self.scopes if self.is_known(name, knows_fixed_values))
        values = {}
        for name, scope in self.scopes.items():
            true = truth.item_difficulty if scope == "item" else truth.parameters[name]
            shape = true[:1].shape if scope == "item" else true.shape
            values[name] = true if name in known else np.full(shape, self.assumed(name).mean)
        items = truth.item_difficulty.shape[1]
        believed = self._students(values, known, truth.run, truth.skills, items)
        return believed._replace(rollover_hour=truth.rollover_hour)

    def is_known(self, name: str, knows_fixed_values: bool) -> bool:
        """Return whether a tutor has a parameter's true values."""
        return name in self._known or (
            knows_fixed_values and isinstance(self.parameters[name], Fixed)
        )

    def assumed(self, name: str, knows_fixed_values: bool = False) -> Distribution | Fixed | Dealt:
        """Return what a tutor takes a parameter to be drawn from.

        A fixed value is as hidden as a drawn one, so the model's default stands in for it, unless
        the tutor `knows_fixed_values`.
        """
        parameter = self.parameters[name]
        is_hidden = isinstance(parameter, Fixed) and not knows_fixed_values
        return self._defaults[name] if is_hidden else parameter

    def unknown_variances(self, knows_fixed_values: bool) -> dict[str, float]:
        """Return each parameter's variance in a tutor's eyes, which is 0 if it is known."""
        return {
            name: 0.0 if self.is_known(name, knows_fixed_values) else self.assumed(name).variance
            for name in self.scopes
        }

    @cached_property
    def offsets(self) -> Offsets:
        """The parameters that simply add to the model's logit."""
        names = [name for name, scope in self.scopes.items() if scope != "item"]
        return find_offsets(self.model, {name: self._defaults[name].mean for name in names})

    def _students(
        self, values: dict[str, Floats], known: tuple[str, ...], run: Ints, skills: int, items: int
    ) -> Students:
        """Return students with these values, multiplying those that depend on others.

        The `known` ones come from the true students, and so are multiplied already.
        """
        for name, parameter in self.parameters.items():
            if parameter.times and name not in known:
                values[name] *= values[parameter.times]
        difficulty = values.pop("difficulty") if self._adds_logits else np.zeros((1, items))
        return Students(
            self.model,
            values,
            difficulty,
            run,
            skills,
            guess=self._guess,
            studies_first=self._studies_first,
        )

    def _keys(self) -> list[str]:
        keys = [*self.scopes, *self._options, "known"]
        if self.quirks.optional_level:
            keys.append(self.quirks.optional_level)
        if self.quirks.has_card_types:
            keys.append("card_types")
        if self._adds_logits:
            keys += ["test_difficulty", "level_drift"]
        return keys

    def _shape(self, name: str, skills: int, items: int) -> tuple[int, ...]:
        """Return the shape of what is drawn of a parameter for one run or one student."""
        counts = {"skill": skills, "student": 1, "student and skill": skills, "item": items}
        return (counts[self.scopes[name]], *self._row_shapes[name])

    def _allowed_lists(self, name: str, shape: tuple[int, ...]) -> dict[tuple[int, ...], str]:
        """Return the shapes in which a parameter's values may be listed, each with its meaning."""
        row = self._row_shapes[name]
        if row:
            return {row: "one row for all skills", shape: "a row for each skill"}
        if self.scopes[name] == "student":
            return {}
        return {shape: "one for each item" if self.scopes[name] == "item" else "one for each skill"}


def declared_parameters(
    model: type[StudentModel], with_optional: bool
) -> dict[str, dict[str, Any]]:
    """Return the defaults of a model's parameters, by scope and then by name.

    Args:
        with_optional: include the level that a model has only if a scenario gives it.
    """
    of_student = dict(model.student_parameters)
    of_item = {}
    if model.combines == "logits":
        of_student = {"ability": 0.0} | of_student
        of_item = {"difficulty": model.item_difficulty}
    of_student_and_skill = dict(model.student_skill_parameters)
    optional_level = quirks_of(model).optional_level
    if with_optional and optional_level:
        of_student_and_skill[optional_level] = 0.0
    return {
        "skill": dict(model.skill_parameters),
        "student": of_student,
        "student and skill": of_student_and_skill,
        "item": of_item,
    }


def _options_of(model: type[StudentModel], given: Mapping[str, Any]) -> dict[str, Any]:
    """Return each argument of the model's constructor, from the scenario's keys or by default."""
    options = {}
    for key, argument in inspect.signature(model).parameters.items():
        value = given.get(key, argument.default)
        options[key] = model._parsers[key](value) if key in model._parsers else value
    return options


def _parse_known(value: Any, choices: Mapping[str, Any]) -> list[str]:
    names = value if isinstance(value, list) else [value]
    return [one_of("known parameter", str(name).strip().lower(), choices) for name in names]


def _parse_test_difficulty(value: Any) -> float:
    parsed = parse_parameter("test_difficulty", value)
    if np.ndim(parsed.written()) or isinstance(parsed, Distribution):
        raise InputError("Bad test_difficulty: expected one number.")
    return parsed.mean


def _parse_level_drift(value: Any) -> float:
    if not is_number(value) or not 0 <= value <= 1:
        raise InputError("Bad level_drift: expected one number from 0 to 1.")
    return float(value)


def _built(model: type[StudentModel], options: dict[str, Any]) -> StudentModel:
    """Construct the model, and turn its complaints about an option into a message."""
    try:
        return model(**options)
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError(f"Bad {' or '.join(options)} for {model.name}: {error}.") from error
