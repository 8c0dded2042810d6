"""The keys of a study's TOML file, and how the file is read."""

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
    """Say whether a completion is an address to go to, and not a code to show."""
    return re.fullmatch(r"(?i)https?://\S+", completion) is not None


def _code_or_address(value: Any) -> Any:
    """Take a number for a code, and refuse what seems to be a mistyped address."""
    if isinstance(value, str) and "/" in value and not is_address(value):
        raise ValueError("an address starts with https:// and has no spaces")
    return str(value) if is_number(value) else value


def _named_arms(arms: Any) -> Any:
    """Return the arms as a table of specs by name. In a list, each is named after its spec."""
    arms = [arms] if isinstance(arms, str) else arms
    if not isinstance(arms, list):
        return arms
    if len(set(map(str, arms))) < len(arms):
        raise ValueError('to use a teacher twice, name the arms: {a = "greedy", b = "greedy"}')
    return {str(spec): spec for spec in arms}


Completion = Annotated[str, BeforeValidator(_code_or_address)]
Text = Annotated[str, Field(min_length=1, max_length=50_000)]
#: A type of card's weights for a right and a wrong answer, and perhaps its share of the cards.
TypeRow = Annotated[list[Real], Field(min_length=2, max_length=3)]


class DelayedTest(Section):
    """One more quiz, which opens so many `hours` after the second."""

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
    """The keys of a study's file. docs/real-courses/web-study.md explains each."""

    deck: str
    header: bool = False
    encoding: str | None = None
    arms: Annotated[
        dict[str, str], BeforeValidator(_named_arms), Field(min_length=1, max_length=MAX_ARMS)
    ]
    cards: Annotated[Whole, Field(ge=1, le=200)] = 15
    showings: Annotated[Whole, Field(ge=1, le=500)] = 40
    answer_seconds: Annotated[Real, Field(ge=1, le=600)] = 10.0
    feedback_seconds: Annotated[Real, Field(ge=0, le=60)] = 3.0
    card_types: dict[str, TypeRow] = Field(default={})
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


def read_settings(path: Path) -> StudySettings:
    """Read a study's file, and name the cause of any mistake in it."""
    table = read_toml(path, FORMAT_VERSION, 'arms = ["greedy", "random"]')
    try:
        _check_placement(table)
        _check_shapes(table)
        if "delayed_test" in table:
            delayed_test = with_normal_keys(table["delayed_test"], "[delayed_test]")
            table["delayed_test"] = DelayedTest.read(delayed_test)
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


def _check_placement(table: dict[str, Any]) -> None:
    """Refuse a key of the study's own that was typed below a section's line, and so is in it."""
    own_keys = StudySettings.model_fields.keys() | StudySettings.synonyms.keys()
    for name in ("arms", "teachers", "card_types", "set"):
        section = table.get(name)
        if not isinstance(section, dict):
            continue
        misplaced = own_keys & with_normal_keys(section, f"[{name}]").keys()
        if misplaced:
            key = min(misplaced)
            raise InputError(f"{key} is below the line [{name}]. Move it above every section.")


def _check_shapes(table: dict[str, Any]) -> None:
    """Refuse a missing or misshapen key with an example of what to write."""
    if "deck" not in table:
        raise InputError('It names no deck. Add a line such as deck = "words.csv" at the top.')
    if not table.keys() & {"arms", "teachers"}:
        raise InputError('It has no arms. Add a line such as arms = ["greedy", "random"].')
    if not isinstance(table.get("card_types", {}), dict):
        raise InputError(
            "Name the types as the deck does: card_types = {common = [10, 5], rare = [3, 1.5]}. "
            "For one kind of card, give right_weight and wrong_weight under [set]."
        )
    if "delayed_test" in table:
        delayed_test = table["delayed_test"]
        if not isinstance(delayed_test, dict) or not delayed_test:
            raise InputError("Give the delayed test its hours: delayed_test = {hours = 24}.")
