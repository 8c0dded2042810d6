"""A student model's parameters as scenario keys: how they are drawn, and what a tutor assumes."""

import inspect
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from teachenv.scenarios.calendar import Calendar
from teachenv.scenarios.card_types import Dealt, dealt_weights
from teachenv.scenarios.distributions import Distribution, Fixed, check_shape, parse_parameter
from teachenv.students.fast_paths import memory_class
from teachenv.students.model import StudentModel
from teachenv.students.offsets import Offsets, find_offsets
from teachenv.students.quirks import quirks_of
from teachenv.students.students import Students
from teachenv.support.arrays import Bits, Floats, Ints
from teachenv.support.errors import InputError, one_of
from teachenv.support.randomness import Purpose, subkeys

MAX_STUDENT_BYTES = 2**30


class Population:
    def __init__(
        self, model: type[StudentModel], given: Mapping[str, Any], defaults: Mapping[str, Any]
    ) -> None:
        """`given` are the scenario's keys, and `defaults` replace the model's own."""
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
        self._options = {
            key: model._parsers.get(key, lambda value: value)(given.get(key, argument.default))
            for key, argument in inspect.signature(model).parameters.items()
        }
        self.model = _built(model, self._options)
        self.keys = [*self.scopes, *self._options, "known"]
        if self.quirks.optional_level:
            self.keys.append(self.quirks.optional_level)
        dealt = {}
        if self.quirks.has_card_types:
            self.keys.append("card_types")
            dealt = dealt_weights(given, defaults.get("card_types"))
        self.parameters |= dealt
        self._rows = {name: self.model.parameter_shape(name) for name in self.scopes}
        # The paper's parameters and the slides' cards have keys of their own, which v0 fixes.
        self._purposes = dict(self.quirks.purposes) | dict.fromkeys(dealt, Purpose.CARD_ORDER)
        known = given.get("known", [])
        self._known = [
            one_of(
                "known parameter", str(name).strip().lower(), declared["skill"] | declared["item"]
            )
            for name in (known if isinstance(known, list) else [known])
        ]
        #: That of the one-skill item on which recall is read. Only logits depend on it.
        self.test_difficulty = self.assumed("difficulty").mean if self._adds_logits else 1.0
        self.keys += ["test_difficulty"] * self._adds_logits
        if self._adds_logits and "test_difficulty" in given:
            chosen = parse_parameter("test_difficulty", given["test_difficulty"])
            if np.ndim(chosen.written()) or isinstance(chosen, Distribution):
                raise InputError("Bad test_difficulty: expected one number.")
            self.test_difficulty = self._options["test_difficulty"] = chosen.mean

    @property
    def skill_features(self) -> dict[str, list[str]]:
        """The parameters that describe a student's skill, each with the names of its numbers."""
        apart = {self.quirks.optional_level}
        if self._adds_logits:
            apart |= {"ability", "difficulty"}
        return {
            name: [f"{name.removesuffix('s')}_{n}" for n in range(row[0])] if row else [name]
            for name, row in self._rows.items()
            if name not in apart
        }

    def written(self) -> dict[str, Any]:
        written = {
            "card_types" if isinstance(parameter, Dealt) else name: parameter.written()
            for name, parameter in self.parameters.items()
        }
        options = {key: value for key, value in self._options.items() if value is not None}
        return written | options | ({"known": self._known} if self._known else {})

    def rearranged(
        self, skills: list[str], items: list[str], new_skills: list[str], new_items: list[str]
    ) -> dict[str, Any]:
        """The keys in the order of another course's names. New items get the mean difficulty."""
        places = {name: skill for skill, name in enumerate(skills)}
        written = self.written()
        if missing := [name for name in new_skills if name not in places]:
            raise InputError(
                f"The teacher's model has no skill {missing[0]!r}. Give one fitted to this course."
            )
        for name, scope in self.scopes.items():
            if np.ndim(values := written.get(name, 0)) <= len(self._rows[name]):
                continue
            if scope == "item":
                by_name = dict(zip(items, values, strict=True))
                mean = float(np.mean(values))
                written[name] = [by_name.get(item, mean) for item in new_items]
            else:
                written[name] = [values[places[skill]] for skill in new_skills]
        return written

    def bytes_per_skill(self, calendar: Calendar) -> int:
        days = len(calendar.practice_days) + len(calendar.reading_days)
        return memory_class(self.model).bytes_per_skill(days)

    def check(self, skills: int, items: int, calendar: Calendar) -> None:
        if skills * self.bytes_per_skill(calendar) > MAX_STUDENT_BYTES:
            raise InputError(
                f"One {self.model.name} student would take over 1 GB. Use fewer skills x days of "
                "practice, or another student model."
            )
        shapes = {name: self._shape(name, skills, items) for name in self.scopes}
        for name, scope in self.scopes.items():
            lists = (
                {} if scope == "student" else {shapes[name]: f"one for each {scope.split()[-1]}"}
            )
            if row := self._rows[name]:
                lists = {row: "one row for all skills", shapes[name]: "a row for each skill"}
            check_shape(name, self.parameters[name], lists)
            if (other := self.parameters[name].times) and (
                (self.scopes.get(other), shapes.get(other)) != (scope, shapes[name])
                or self.parameters[other].times
            ):
                raise InputError(f"{name} cannot be multiplied by {other}. Remove that part.")

    def draw(self, runs: Bits, students: Bits, run: Ints, skills: int, items: int) -> Students:
        values = {}
        for number, (name, parameter) in enumerate(self.parameters.items()):
            scope = self.scopes[name]
            purpose = self._purposes.get(name)
            keys = runs if scope in ("skill", "item") else students
            if scope == "item" and isinstance(parameter, Fixed):
                keys = keys[:1]
            if purpose is None:
                keys = subkeys(keys, number)
                purpose = Purpose.MODEL
            values[name] = parameter.draw(keys, purpose, self._shape(name, skills, items))
        return self._students(values, (), run, skills, items)

    def average(self, truth: Students, trusting: bool) -> Students:
        """Return the students that a tutor first believes in: the means of all that is not known.

        If `trusting`, the scenario is itself the tutor's model, so its fixed values are known.
        """
        known = tuple(name for name in self.scopes if self.is_known(name, trusting))
        values = {}
        for name, scope in self.scopes.items():
            true = truth.item_difficulty if scope == "item" else truth.parameters[name]
            shape = true[:1].shape if scope == "item" else true.shape
            values[name] = true if name in known else np.full(shape, self.assumed(name).mean)
        items = truth.item_difficulty.shape[1]
        believed = self._students(values, known, truth.run, truth.skills, items)
        return believed._replace(rollover_hour=truth.rollover_hour)

    def is_known(self, name: str, trusting: bool) -> bool:
        """Return whether a tutor has a parameter's true values."""
        return name in self._known or (trusting and isinstance(self.parameters[name], Fixed))

    def assumed(self, name: str, trusting: bool = False) -> Distribution | Fixed | Dealt:
        """Return what a tutor takes a parameter to be drawn from.

        A fixed value is as hidden as a drawn one, so the model's default stands in for it, unless
        the tutor is `trusting`.
        """
        parameter = self.parameters[name]
        is_hidden = isinstance(parameter, Fixed) and not trusting
        return self._defaults[name] if is_hidden else parameter

    def unknown_variances(self, trusting: bool) -> dict[str, float]:
        """Return each parameter's variance in a tutor's eyes, which is 0 if it is known."""
        return {
            name: 0.0 if self.is_known(name, trusting) else self.assumed(name).variance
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
        """Multiplies the values that depend on others. Those that are `known` already were."""
        for name, parameter in self.parameters.items():
            if parameter.times and name not in known:
                values[name] *= values[parameter.times]
        difficulty = values.pop("difficulty") if self._adds_logits else np.zeros((1, items))
        return Students(self.model, values, difficulty, run, skills)

    def _shape(self, name: str, skills: int, items: int) -> tuple[int, ...]:
        scope = self.scopes[name]
        count = 1 if scope == "student" else items if scope == "item" else skills
        return (count, *self._rows[name])


def declared_parameters(
    model: type[StudentModel], with_optional: bool
) -> dict[str, dict[str, Any]]:
    adds_logits = model.combines == "logits"
    of_student_and_skill = dict(model.student_skill_parameters)
    optional_level = quirks_of(model).optional_level
    if with_optional and optional_level:
        of_student_and_skill[optional_level] = 0.0
    return {
        "skill": dict(model.skill_parameters),
        "student": ({"ability": 0.0} if adds_logits else {}) | dict(model.student_parameters),
        "student and skill": of_student_and_skill,
        "item": {"difficulty": model.item_difficulty} if adds_logits else {},
    }


def _built(model: type[StudentModel], options: dict[str, Any]) -> StudentModel:
    try:
        return model(**options)
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError(f"Bad {' or '.join(options)} for {model.name}: {error}.") from error
