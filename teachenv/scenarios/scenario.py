"""The Scenario: everything that defines a teaching problem."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from numpy.typing import ArrayLike

from teachenv.scenarios import files
from teachenv.scenarios.calendar import CalendarSettings
from teachenv.scenarios.curriculum import CurriculumSettings
from teachenv.scenarios.population import Das3hPopulation
from teachenv.scenarios.settings import Settings, Word
from teachenv.support.assignments import normal_key
from teachenv.support.errors import InputError, unknown
from teachenv.support.storage import PathLike, write_atomically

PRESETS: dict[str, dict[str, Any]] = {
    "standard": {},
    "atypical": {"win_weights": "uniform(-1, 0) * attempt_weights"},  # equation 18
}


class Rules(Settings):
    answers: Word[Literal["deterministic", "drawn"]] = "deterministic"
    objective: Word[Literal["acp_r", "acp_l"]] = "acp_r"


_GROUPS = (CurriculumSettings, CalendarSettings, Das3hPopulation, Rules)
_KEYS = [key for group in _GROUPS for key in group.model_fields]


class Scenario:
    """A curriculum, a calendar, a population of students and an objective.

    `Scenario()` is the paper's standard protocol, and keywords change it: see
    docs/scenarios.md. A scenario is never modified; `replace` makes another.
    """

    def __init__(self, **settings: Any) -> None:
        given = {key: value for key, value in _clean(settings).items() if value is not None}
        self.curriculum = CurriculumSettings.take(given)
        self.population = Das3hPopulation.take(given)
        self.population.check(self.skills, self.items)
        self.rules = Rules.take(given)
        self._calendar_settings = CalendarSettings.take(given)
        self.calendar = self._calendar_settings.build(self.skills)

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
        """One fixed curriculum. With no `ability`, each student's is drawn from N(0, 1)."""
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
        """A preset by name, a TOML file, or a folder that holds scenario.toml."""
        if isinstance(source, Scenario):
            return source.replace(**changes) if changes else source
        if isinstance(source, str) and source.lower() in PRESETS:
            return cls(**_overridden(PRESETS[source.lower()], changes))
        if not isinstance(source, str | Path) and not hasattr(source, "__fspath__"):
            raise InputError(
                f"A scenario is a name, a path or a Scenario, not a {type(source).__name__}. "
                "Make one with teachenv.Scenario(**settings)."
            )
        path = Path(source).expanduser()
        if not path.exists():
            raise unknown("scenario", str(source), [*PRESETS, "the path of a TOML file"])
        path = path / files.FILE_NAME if path.is_dir() else path
        settings = files.read_settings(path)
        try:
            base = str(settings.pop("base", "standard")).lower()
            if base not in PRESETS:
                raise unknown("base", base, PRESETS)
            scenario = cls(**_overridden(PRESETS[base], settings))
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        return cls.load(scenario, **changes)

    def replace(self, **changes: Any) -> "Scenario":
        """A copy with some settings changed. None restores a default."""
        return Scenario(**_overridden(self.settings, changes))

    def save(self, path: PathLike) -> None:
        """Write a TOML file that `load` reads back exactly."""
        if Path(path).exists():
            raise InputError(f"{path} exists, and nothing is overwritten. Choose another name.")
        write_atomically(Path(path), files.format_settings(self.settings))

    @property
    def settings(self) -> dict[str, Any]:
        """Every setting in force, as plain data."""
        groups = (self.curriculum, self._calendar_settings, self.population, self.rules)
        written = {key: value for group in groups for key, value in group.written().items()}
        return {"skills": self.skills} | _clean(written)

    @property
    def skills(self) -> int:
        return self.curriculum.skill_count

    @property
    def items(self) -> int:
        return self.curriculum.item_count

    @property
    def steps(self) -> int:
        """The number of reviews that a teacher decides."""
        return self.calendar.steps

    @property
    def objective(self) -> str:
        return self.rules.objective

    @property
    def name(self) -> str:
        """The preset that this scenario equals, or "custom"."""
        return next((name for name in PRESETS if self == Scenario.load(name)), "custom")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Scenario) and self.settings == other.settings

    def __hash__(self) -> int:
        return hash((self.skills, self.items, self.steps))

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuilt, (self.settings,)

    def __deepcopy__(self, memo: object) -> "Scenario":
        return self

    def __repr__(self) -> str:
        sizes = f"{self.skills} skills, {self.items} items, {self.steps} reviews"
        return f"<Scenario {self.name}: {sizes}>"


ScenarioLike = Scenario | PathLike


def _rebuilt(settings: dict[str, Any]) -> Scenario:
    return Scenario(**settings)


def _overridden(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    changes = _clean(changes)
    given = {key: value for key, value in changes.items() if value is not None}
    displaced = set().union(*(group.displaced_by(given) for group in _GROUPS))
    if "item_skills" in given:
        displaced.add("skills")
    return {key: value for key, value in base.items() if key not in displaced} | changes


def _clean(settings: Mapping[str, Any]) -> dict[str, Any]:
    for key in settings:
        if normal_key(key) not in _KEYS:
            raise unknown("scenario key", key, _KEYS)
    return {normal_key(key): _plain(value) for key, value in settings.items()}


def _plain(value: Any) -> Any:
    """Arrays, tuples and sets as lists."""
    if isinstance(value, int | float | str) and not hasattr(value, "dtype"):
        return value
    if hasattr(value, "to_numpy"):
        value = value.to_numpy()
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple | range | set | frozenset):
        return [_plain(part) for part in value]
    return value
