"""This module reads and checks an experiment's TOML file."""

import math
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import BeforeValidator, Field

from teachenv.scenarios.settings import OneOrMore, Settings, Whole, Word
from teachenv.support.errors import InputError, unknown
from teachenv.support.randomness import MAX_SEED
from teachenv.support.toml_files import read_toml, with_normal_keys

FORMAT_VERSION = 1
MAX_CELLS = 2_000
MAX_TRAININGS = 10_000


def _normal_table(value: Any) -> Any:
    return with_normal_keys(value, "it") if isinstance(value, dict) else value


Table = Annotated[dict[str, Any], BeforeValidator(_normal_table)]
Seed = Annotated[Whole, Field(ge=0, le=MAX_SEED)]


class Section(Settings):
    """A subclass declares the keys of one section of the file."""

    #: Other names that people give to a key.
    synonyms: ClassVar[dict[str, str]] = {}
    #: Where a key may belong that is not one of this section's.
    advice: ClassVar[str] = ""

    @classmethod
    def read(cls, table: dict[str, Any]) -> Self:
        """Validate a section whose keys may be synonyms, and refuse any unknown key."""
        named = {cls.synonyms.get(key, key): value for key, value in table.items()}
        if len(named) < len(table):
            twice = next(key for key in table if cls.synonyms.get(key) in table)
            raise InputError(f"Give either {twice} or {cls.synonyms[twice]}.")
        strangers = named.keys() - cls.model_fields.keys()
        if strangers:
            raise InputError(f"{unknown('key', min(strangers), cls.model_fields)} {cls.advice}")
        return cls.take(named)


class Trained(Section):
    """This is a teacher to train in each cell, or once on `scenario`. The rest is as in `train`."""

    seeds: Annotated[OneOrMore[Seed], Field(min_length=1)] = Field(default=[0])
    scenario: str | None = None
    algo: Word[str] | None = None
    actions: Word[str] | None = None
    knowledge: Word[str] | None = None
    observations: Word[str] | None = None
    reward: Word[str] | None = None
    network: Word[str] | None = None
    steps: Whole | None = None
    mix: OneOrMore[Table] | None = None
    hyper: Table | None = None
    validation_runs: Whole | None = None

    synonyms = {"seed": "seeds"}
    advice = "The experiment's own keys go above the first [section]."


class Definition(Section):
    """These are the keys at the top of the file, and its sections."""

    scenarios: Annotated[OneOrMore[str], Field(min_length=1)] = Field(default=["standard"])
    teachers: OneOrMore[str] | None = None
    runs: Whole = 100
    students: Whole = 500
    seed: Whole = 0
    tuning_runs: Whole | None = None
    baseline: str | None = None
    set: Table = Field(default={})
    grid: Annotated[dict[str, OneOrMore[Any]], BeforeValidator(_normal_table)] = Field(default={})
    train: dict[str, Trained] = Field(default={})

    synonyms = {"scenario": "scenarios", "teacher": "teachers", "settings": "set"}
    advice = "A scenario's keys go under [set] or [grid]."

    @property
    def axes(self) -> dict[str, list[Any]]:
        """Return the values along each axis of the grid. The scenarios are the first axis."""
        return {"scenario": self.scenarios} | self.grid


def read_definition(path: Path) -> Definition:
    """Read and check an experiment's file. An error names the file."""
    table = read_toml(path, FORMAT_VERSION, 'teachers = ["random", "greedy"]')
    try:
        definition = Definition.read(table | {"train": _read_trained(table.get("train", {}))})
        _check(definition)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return definition


def _read_trained(sections: Any) -> dict[str, Trained]:
    """Read the [train.NAME] sections."""
    is_table = isinstance(sections, dict)
    if not is_table or not all(isinstance(section, dict) for section in sections.values()):
        raise InputError("Give each teacher to train a section with its name: [train.my-ppo].")
    trained = {}
    for name, section in sections.items():
        try:
            trained[name] = Trained.read(with_normal_keys(section, "It"))
        except InputError as error:
            raise InputError(f"In [train.{name}]: {error}") from None
    return trained


def _check(definition: Definition) -> None:
    """Refuse keys in the wrong section, a grid that is too large, and values given twice."""
    own_keys = Definition.model_fields.keys() | Definition.synonyms.keys()
    for key in definition.set:
        if key in definition.grid:
            raise InputError(f"{key} is in both [set] and [grid]. Remove one.")
    for key in (*definition.set, *definition.grid):
        if key in own_keys:
            raise InputError(f"{key} is below a [section] line. Move it above the first one.")
    cells = math.prod(map(len, definition.axes.values()))
    if cells > MAX_CELLS:
        raise InputError(f"The grid has {cells:,} cells, and the limit is {MAX_CELLS:,}. Split it.")
    seeds = {f"[train.{name}] seeds": each.seeds for name, each in definition.train.items()}
    if cells * sum(map(len, seeds.values())) > MAX_TRAININGS:
        raise InputError(f"Cells x training seeds is over the limit of {MAX_TRAININGS:,}.")
    teachers = {"teachers": definition.teachers} if definition.teachers else {}
    for key, values in (definition.axes | seeds | teachers).items():
        if not values or len(set(map(repr, values))) < len(values):
            raise InputError(f"{key} needs one or more values, each once.")
