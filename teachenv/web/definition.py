"""A study's TOML file."""

import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from teachenv.experiments.definition import Section, Table
from teachenv.scenarios.settings import Real, Whole
from teachenv.support.errors import InputError, is_number
from teachenv.support.toml_files import read_toml, with_normal_keys

FORMAT_VERSION = 1
EXAMPLE = Path(__file__).parent / "example" / "example-study.toml"
MAX_ARMS = 10
MAX_PARTICIPANTS = 10_000
#: In a completion, this stands for the id in the participant's link.
ID_PLACEHOLDER = "{id}"
#: The part of a link that holds the id, unless the file names another.
DEFAULT_ID_PARAMETER = "PROLIFIC_PID"
_CONSENT = (
    "In this study you learn some flashcards and are quizzed on them. Your answers and their "
    "times are stored for research. You may stop at any time by closing this page."
)


def is_address(completion: str) -> bool:
    return re.fullmatch(r"(?i)https?://\S+", completion) is not None


def _code_or_address(value: Any) -> Any:
    if isinstance(value, str) and "/" in value and not is_address(value):
        raise ValueError("an address starts with https:// and has no spaces")
    return str(value) if is_number(value) else value


def _named(arms: Any) -> Any:
    """A list of specs names each arm after its teacher."""
    arms = [arms] if isinstance(arms, str) else arms
    if not isinstance(arms, list):
        return arms
    if len(set(map(str, arms))) < len(arms):
        raise ValueError('to use a teacher twice, name the arms: {a = "greedy", b = "greedy"}')
    return {str(spec): spec for spec in arms}


Completion = Annotated[str, BeforeValidator(_code_or_address)]
Text = Annotated[str, Field(min_length=1, max_length=50_000)]
Weights = Annotated[list[Real], Field(min_length=2, max_length=3)]


class DelayedTest(Section):
    hours: Annotated[Real, Field(gt=0, le=24 * 365)]
    completion: Completion = ""

    advice = "The study's own keys go above the first [section]."


class Instructions(Section):
    """The researcher's own words for the page that opens each phase."""

    #: Is shown on each of those pages, above the phase's own text.
    general: Text | None = None
    # Each of these replaces teachenv's text for one phase.
    first_quiz: Text | None = None
    learning: Text | None = None
    second_quiz: Text | None = None
    delayed_test: Text | None = None

    advice = "The study's own keys go above the first [section]."


class StudySettings(Section):
    deck: str
    header: bool = False
    encoding: str | None = None
    arms: Annotated[
        dict[str, str], BeforeValidator(_named), Field(min_length=1, max_length=MAX_ARMS)
    ]
    cards: Annotated[Whole, Field(ge=1, le=200)] = 15
    showings: Annotated[Whole, Field(ge=1, le=500)] = 40
    answer_seconds: Annotated[Real, Field(ge=1, le=600)] = 10.0
    feedback_seconds: Annotated[Real, Field(ge=0, le=60)] = 3.0
    card_types: dict[str, Weights] = Field(default={})
    set: Table = Field(default={})
    title: str = "A study of learning"
    consent: Text = _CONSENT
    instructions: Instructions | None = None
    id_parameter: Annotated[str, Field(pattern=r"^[\w-]+$")] | None = None
    participants: Annotated[Whole, Field(ge=1, le=MAX_PARTICIPANTS)] | None = None
    completion: Completion = ""
    delayed_test: DelayedTest | None = None

    synonyms = {"teachers": "arms", "steps": "showings"}
    advice = "The keys of the teachers' model go under [set]."

    @property
    def required_id_parameter(self) -> str | None:
        """The part of the link that must hold an id, or None if people may come without one."""
        completions = [self.completion]
        if self.delayed_test:
            completions.append(self.delayed_test.completion)
        if any(ID_PLACEHOLDER in completion for completion in completions):
            return self.id_parameter or DEFAULT_ID_PARAMETER
        return self.id_parameter


def read_definition(path: Path) -> StudySettings:
    table = read_toml(path, FORMAT_VERSION, 'arms = ["greedy", "random"]')
    try:
        _check(table)
        if isinstance(delayed := table.get("delayed_test"), dict):
            table["delayed_test"] = DelayedTest.read(with_normal_keys(delayed, "[delayed_test]"))
        if "instructions" in table:
            table["instructions"] = _read_instructions(table["instructions"])
        return StudySettings.read(table)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _read_instructions(given: Any) -> Instructions:
    """Read the key `instructions`, which is one general text or a table of texts."""
    if isinstance(given, str):
        given = {"general": given}
    if not isinstance(given, dict):
        raise InputError('Give the instructions as text: instructions = "Type the German word."')
    try:
        return Instructions.read(with_normal_keys(given, "It"))
    except InputError as error:
        raise InputError(f"In the instructions: {error}") from None


def _check(table: dict[str, Any]) -> None:
    own = StudySettings.model_fields.keys() | StudySettings.synonyms.keys()
    for name in ("arms", "teachers", "card_types", "set"):
        if isinstance(section := table.get(name), dict):
            for key in sorted(own & with_normal_keys(section, f"[{name}]").keys()):
                raise InputError(f"{key} is below the line [{name}]. Move it above every section.")
    if "deck" not in table:
        raise InputError('It names no deck. Add a line such as deck = "words.csv" at the top.')
    if not table.keys() & {"arms", "teachers"}:
        raise InputError('It has no arms. Add a line such as arms = ["greedy", "random"].')
    if not isinstance(table.get("card_types", {}), dict):
        raise InputError(
            "Name the types as the deck does: card_types = {common = [10, 5], rare = [3, 1.5]}. "
            "For one kind of card, give right_weight and wrong_weight under [set]."
        )
    if not isinstance(delayed := table.get("delayed_test", {"hours": 1}), dict) or not delayed:
        raise InputError("Give the delayed test its hours: delayed_test = {hours = 24}.")
