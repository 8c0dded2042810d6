"""Each group of settings is a subclass of `Settings`, which validates it and explains errors."""

from collections import Counter
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Self, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError

from teachenv.support.errors import InputError

_Item = TypeVar("_Item")
_LONGEST_QUOTE = 40


def _not_a_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("expected a number")
    return value


def _lower_case(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _distinct(names: list[str]) -> list[str]:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"{name!r} is there twice; give each a name of its own")
    return names


Names = Annotated[list[Annotated[str, BeforeValidator(str)]], AfterValidator(_distinct)]
Whole = Annotated[int, BeforeValidator(_not_a_flag)]
Real = Annotated[float, BeforeValidator(_not_a_flag)]
Word = Annotated[_Item, BeforeValidator(_lower_case)]
OneOrMore = Annotated[list[_Item], BeforeValidator(_as_list)]


class Settings(BaseModel):
    """A subclass declares a group of keys, with the type, limits and default of each."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    #: Pairs of keys that say the same thing in two ways, so that only one may be given.
    alternatives: ClassVar[tuple[tuple[str, str], ...]] = ()

    @classmethod
    def displaced_by(cls, keys: Mapping[str, Any]) -> set[str]:
        """Return the keys that are the alternatives of the given ones."""
        displaced = set()
        for first, second in cls.alternatives:
            if first in keys:
                displaced.add(second)
            if second in keys:
                displaced.add(first)
        return displaced

    @classmethod
    def take(cls, settings: Mapping[str, Any]) -> Self:
        """Validate the settings that belong to this group."""
        own = {key: value for key, value in settings.items() if key in cls.model_fields}
        for first, second in cls.alternatives:
            if first in own and second in own:
                raise InputError(f"{first} and {second} contradict each other. Give only one.")
        try:
            return cls(**own)
        except ValidationError as error:
            raise InputError(_explain(error)) from None

    def written(self) -> dict[str, Any]:
        """Return every setting in force, defaults included."""
        displaced = self.displaced_by(dict.fromkeys(self.model_fields_set))
        return self.model_dump(exclude_none=True, exclude=displaced)


def _explain(error: ValidationError) -> str:
    """Return the first of pydantic's complaints, as a sentence that names the key."""
    first = error.errors()[0]
    reason = first["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if not first["loc"]:
        return reason
    key, *inside = first["loc"]
    place = f"{key}" + "".join(f"[{index}]" for index in inside if isinstance(index, int))
    given = repr(first["input"])
    if len(given) > _LONGEST_QUOTE:
        return f"Bad {place}: {reason}."
    return f"Bad {place} = {given}: {reason}."
