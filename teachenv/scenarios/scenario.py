"""A Scenario holds everything that defines a teaching problem."""

from collections.abc import Mapping, Sequence
from datetime import date
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from teachenv.scenarios import files, student_kinds, term
from teachenv.scenarios.calendar import USUAL_ROLLOVER_HOUR, CalendarSettings
from teachenv.scenarios.card_types import TYPED_PARAMETERS
from teachenv.scenarios.curriculum import CurriculumSettings
from teachenv.scenarios.deck import Steps
from teachenv.scenarios.population import Population
from teachenv.scenarios.prerequisites import Prerequisites
from teachenv.scenarios.presets import PRESETS as PRESETS
from teachenv.scenarios.protocols import protocol_of
from teachenv.scenarios.rules import Rules
from teachenv.scenarios.sessions import Sessions
from teachenv.students.log_recall import LOG_RECALL
from teachenv.support.arrays import Flags, Ints
from teachenv.support.assignments import normal_key
from teachenv.support.errors import InputError, one_of, unknown
from teachenv.support.file_names import warn_of_format
from teachenv.support.storage import PathLike, owned, write_atomically
from teachenv.support.units import SECONDS_IN_DAY

#: A deck has the keys of even steps or those of timed sessions, and never both.
_STEP_KEYS = Steps.model_fields.keys() - Sessions.model_fields.keys()
_SESSION_KEYS = Sessions.model_fields.keys() - Steps.model_fields.keys()
_NO_MEMORY = "The model is no better than having no memory. Do not rely on it."


class Scenario:
    """A scenario is a curriculum, a calendar, a population of students and an objective.

    It is never modified: `replace` gives a changed copy.

    Args:
        settings: changes to the paper's standard protocol. See docs/environments/scenarios.md.
    """

    def __init__(self, **settings: Any) -> None:
        given = _without_none(_clean(settings))
        protocol = protocol_of(given)
        self.protocol = protocol
        given = protocol.defaults | {"objective": protocol.objective} | given

        #: The keys of a deck's timed sessions, or None if it has none.
        self.sessions = Sessions.take(given) if protocol.calendar is Sessions else None
        self.student, preset = student_kinds.resolve(given.pop("student"))
        self.population = self._population(self.student, preset | given)
        self._check_keys(given)

        self.curriculum = protocol.curriculum.take(_overridden(preset, given))
        self._calendar_settings = self.sessions or protocol.calendar.take(given)
        self.calendar = self._calendar_settings.build(self.skills)
        self.population.check(self.skills, self.items, self.calendar)

        self.rules = Rules.take(given)
        readings = self.calendar.readings
        one_of("objective", self.objective, [*readings, LOG_RECALL])
        if self.objective == LOG_RECALL:
            readings[LOG_RECALL] = readings[protocol.objective]
        self._check_rules()
        self.prerequisites = Prerequisites(self.rules.prerequisites or [], self.skills)
        _check_names(self.curriculum.skill_names, self.skills)
        _check_names(self.curriculum.item_names, self.items)

    def _check_keys(self, given: Mapping[str, Any]) -> None:
        """Refuse a key that belongs neither to a group of settings nor to the student model."""
        groups = (self.protocol.curriculum, self.protocol.calendar, Rules)
        group_keys = dict.fromkeys(key for group in groups for key in group.model_fields)
        known = ["student", *group_keys, *self.population.keys]
        for key in given:
            if key in _STEP_KEYS and self.sessions:
                raise InputError(f"{key} and session_seconds contradict each other. Give only one.")
            if key in _SESSION_KEYS and not self.sessions:
                raise InputError(f"{key} is for timed sessions. Give cards and session_seconds.")
            if key not in known:
                what = f"key for a {self.protocol.name} of {self.student} students:"
                raise unknown(what, key, known)

    def _check_rules(self) -> None:
        """Refuse rules that name a kind of student or a skill that does not exist."""
        if self.sessions:
            self.sessions.check(self.rules)
        if self.rules.belief is not None:
            student_kinds.resolve(self.rules.belief)
        for key in ("related_skills", "prerequisites"):
            pairs = getattr(self.rules, key) or ()
            if any(max(pair) >= self.skills for pair in pairs):
                raise InputError(f"{key} must name skills from 0 to {self.skills - 1}.")

    def _population(self, name: str, given: Mapping[str, Any]) -> Population:
        defaults = self.protocol.student_defaults.get(name, {})
        return Population(student_kinds.model_class(name), given, defaults, self.sessions)

    @classmethod
    def from_das3h(
        cls,
        item_skills: Sequence[Sequence[int]],
        difficulty: ArrayLike,
        easiness: ArrayLike,
        win_weights: ArrayLike,
        attempt_weights: ArrayLike,
        ability: float | str | None = None,
        **settings: Any,
    ) -> "Scenario":
        """Make a scenario with one fixed curriculum and its DAS3H parameters.

        Args:
            item_skills, difficulty: each item's skills, and its difficulty.
            easiness, win_weights, attempt_weights: for each skill, with a weight for each window.
            ability, settings: every student's ability (by default "normal(0, 1)"), and other keys.
        """
        values = _plain(easiness)
        if isinstance(values, list) and values:
            settings.setdefault("skills", len(values))
        return cls(
            item_skills=item_skills,
            difficulty=difficulty,
            easiness=easiness,
            win_weights=win_weights,
            attempt_weights=attempt_weights,
            ability=ability,
            **settings,
        )

    @classmethod
    def load(cls, source: "ScenarioLike", /, **changes: Any) -> "Scenario":
        """Load a scenario from wherever it is kept.

        Args:
            source: a preset's name, a dictionary of keys, a TOML file, or a folder with one.
            changes: as for `replace`.
        """
        if isinstance(source, Scenario):
            return source.replace(**changes) if changes else source
        if isinstance(source, str) and source.lower() in PRESETS:
            preset = PRESETS[source.lower()]
            if "session_seconds" in preset:  # Its student's parameters go if the student does.
                return cls.load(cls(**preset), **changes)
            return cls(**_overridden(preset, changes))
        if isinstance(source, Mapping):
            settings = _clean(source)
            base = one_of("base", str(settings.pop("base", "standard")).lower(), PRESETS)
            return cls.load(cls.load(base, **settings), **changes)
        if not isinstance(source, str | Path) and not hasattr(source, "__fspath__"):
            kind = type(source).__name__
            raise InputError(f"A scenario is a name, path, dictionary or Scenario, not a {kind}.")
        return cls.load(cls._read(source), **changes)

    @classmethod
    def _read(cls, source: PathLike) -> "Scenario":
        """Read a TOML file, or the one in a folder. An error names the file."""
        path = Path(source).expanduser()
        if not path.exists():
            raise unknown("scenario", str(source), [*PRESETS, "the path of a TOML file"])
        if path.is_dir():
            path /= files.FILE_NAME
        settings = files.read_settings(path)
        try:
            return cls.load(settings)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    def replace(self, **changes: Any) -> "Scenario":
        """Return a copy with `changes` to its settings. None restores a default."""
        settings = self._live_settings()
        changes = _clean(changes)
        if "student" in changes:  # A new kind of student brings its own parameters.
            settings = {key: settings[key] for key in settings if key not in self.population.keys}
        return Scenario(**_overridden(settings, changes))

    def for_term(self, start: Any, exam: Any, per_day: int = term.USUAL_PER_DAY) -> "Scenario":
        """Return a copy whose calendar is a term, with reviews on each day before one exam.

        The skills keep their order, and all open within the term's first three quarters.

        Args:
            start, exam: two dates, or two days of the present calendar. `start` becomes day 0.
            per_day: the reviews in a day.
        """
        if self.sessions:
            raise InputError("A deck with timed sessions has its own calendar. Change their keys.")
        start, days = term.checked_term(start, exam, per_day)
        clock = term.clock_from(start, self.start_time, self.has_dates)
        if self.is_deck:
            return self.replace(**clock, **term.deck_term(days, per_day))
        return self.replace(**clock, **term.course_term(self.calendar, days, per_day))

    def population_of(self, student: "str | Scenario") -> Population:
        """Return the students that a teacher believes in, on this scenario's curriculum.

        `student` is the name of a kind, or a fitted scenario.
        """
        if isinstance(student, Scenario):
            name = student.student
            preset = student.population.rearranged(
                student.skill_names, student.item_names, self.skill_names, self.item_names
            )
        else:
            name, preset = student_kinds.resolve(student)
        population = self._population(name, preset)
        population.check(self.skills, self.items, self.calendar)
        return population

    def save(self, path: PathLike) -> None:
        """Write a TOML file at `path`, which `load` reads back exactly."""
        with owned(path) as file:
            if file.exists():
                raise InputError(f"{path} exists, and nothing is overwritten. Choose another name.")
            warn_of_format(file, "toml")
            write_atomically(file, files.format_settings(self.settings))

    @property
    def settings(self) -> dict[str, Any]:
        """Return every setting in force, as plain data."""
        written = self.curriculum.written() | self._calendar_settings.written()
        written |= {"student": self.student} | self.population.written() | self.rules.written()
        return {f"{self.protocol.unit}s": self.skills} | _clean(written)

    @property
    def defining_settings(self) -> dict[str, Any]:
        """Return the settings that decide what happens, which are all but a fit's warnings."""
        return {key: value for key, value in self.settings.items() if key != "fit_warnings"}

    @property
    def fit_warnings(self) -> list[str]:
        """Return the reasons to distrust the fit that this scenario came from, if there was one."""
        if self.rules.fit_warnings is not None:
            return list(self.rules.fit_warnings)
        # This is all that an older fit's file says, once it is copied out of its folder.
        return [_NO_MEMORY] if self.rules.shows_memory is False else []

    @property
    def is_deck(self) -> bool:
        return self.protocol.items_are_skills

    @cached_property
    def related_pairs(self) -> Ints:
        """Return each pair of related skills both ways round, as an array of (2, pairs).

        By default, skills are related to their neighbours in number.
        """
        pairs = self.rules.related_skills
        if pairs is None:
            pairs = list(pairwise(range(self.skills)))
        one_way = np.array(pairs, np.int64).reshape(-1, 2).T
        return np.hstack([one_way, one_way[::-1]])

    @cached_property
    def is_objective_day(self) -> Flags:
        """Say, for each of the calendar's reading days, whether the objective counts it."""
        return np.isin(self.calendar.reading_days, self.calendar.readings[self.objective])

    @cached_property
    def skills(self) -> int:
        return self.curriculum.skill_count

    @cached_property
    def items(self) -> int:
        return self.curriculum.item_count

    @cached_property
    def skill_names(self) -> list[str]:
        return self.curriculum.skill_names or list(map(str, range(self.skills)))

    @cached_property
    def item_names(self) -> list[str]:
        return self.curriculum.item_names or list(map(str, range(self.items)))

    @property
    def has_dates(self) -> bool:
        return self._calendar_settings.start_date is not None

    @cached_property
    def rollover_hour(self) -> float | None:
        """Return the hour at which a simulated student's day begins, if their clock has hours."""
        return self.rollover_hour_of(self.has_dates, None)

    def rollover_hour_of(self, has_dates: bool, stated: float | None) -> float | None:
        """Return that hour for a log, given whether it `has_dates` and any hour it `stated`."""
        for hour in (stated, self._calendar_settings.rollover_hour):
            if hour is not None:
                return hour
        return USUAL_ROLLOVER_HOUR if has_dates else None

    @property
    def start_time(self) -> float:
        """Return the time of day 0 in a log's seconds, which count from 1970 if it has dates."""
        clock = self._calendar_settings
        if clock.start_date is None:
            return clock.start_time or 0.0
        return float((clock.start_date - date(1970, 1, 1)).days * SECONDS_IN_DAY)

    @property
    def steps(self) -> int:
        """Return the number of reviews that a teacher decides, or in timed sessions, typically."""
        return self.calendar.steps

    @property
    def objective(self) -> str:
        return self.rules.objective

    @property
    def name(self) -> str:
        """Return the name of the preset that this scenario equals, or "custom"."""
        return next((name for name in PRESETS if self == Scenario.load(name)), "custom")

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Scenario)
            and hash(self) == hash(other)  # Spares writing out a large course.
            and self.defining_settings == other.defining_settings
        )

    def __hash__(self) -> int:
        return hash((self.skills, self.items, self.steps))

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuilt, (self._live_settings(),)

    def _live_settings(self) -> dict[str, Any]:
        """Return the settings with the student model's class, as a worker may not know its name."""
        return self.settings | {"student": type(self.population.model)}

    def __deepcopy__(self, memo: object) -> "Scenario":
        return self

    def __repr__(self) -> str:
        sizes = f"{self.skills} skills, {self.items} items, {self.steps} reviews"
        return f"<Scenario {self.name}: {sizes}>"


ScenarioLike = Scenario | PathLike | Mapping[str, Any]


def _rebuilt(settings: dict[str, Any]) -> Scenario:
    return Scenario(**settings)


def _overridden(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Return `base` with `changes`, less any key that a change says in another way."""
    changes = _clean(changes)
    given = _without_none(changes)
    displaced = CurriculumSettings.displaced_by(given) | CalendarSettings.displaced_by(given)
    if "card_types" in given:
        displaced.update(TYPED_PARAMETERS)
    if given.keys() & TYPED_PARAMETERS:
        displaced.add("card_types")
    if "student" in given:
        displaced.update(student_kinds.resolve(given["student"])[1])
    if "item_skills" in given:
        displaced.add("skills")
    was_timed = "session_seconds" in base
    if "session_seconds" in changes and was_timed != ("session_seconds" in given):
        displaced.update(_SESSION_KEYS if was_timed else _STEP_KEYS, ["objective"])
    return {key: value for key, value in base.items() if key not in displaced} | changes


def _check_names(names: list[str] | None, count: int) -> None:
    if names is not None and len(names) != count:
        raise InputError(f"A list of names has {len(names)} of them. Give {count}.")


def _without_none(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if value is not None}


def _clean(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return the settings with their keys in one spelling, and their values as plain data."""
    return {normal_key(key): _plain(value) for key, value in settings.items()}


def _plain(value: Any) -> Any:
    """Turn arrays, tuples and sets into lists, at any depth."""
    if isinstance(value, int | float | str) and not hasattr(value, "dtype"):
        return value
    if hasattr(value, "to_numpy"):
        value = value.to_numpy()
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple | range | set | frozenset):
        return [_plain(part) for part in value]
    return value
