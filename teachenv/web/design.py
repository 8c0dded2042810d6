"""A study ready to run: its settings, deck and teachers, and the record that fixes them."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from contextlib import chdir
from pathlib import Path
from typing import Any

import numpy as np

from teachenv.scenarios.card_types import TYPED_PARAMETERS
from teachenv.scenarios.scenario import Scenario
from teachenv.study import CARD_TYPES
from teachenv.support.arrays import Floats
from teachenv.support.errors import InputError, unknown
from teachenv.support.units import SECONDS_IN_DAY
from teachenv.teachers.protocol import Teacher
from teachenv.teachers.specs import names_code, read_spec
from teachenv.web.deck import CardPool, WebCard, draw, read_pool, type_key
from teachenv.web.definition import read_settings

#: These keys may change during a study, as they change nothing in what a participant learns.
_FREE_KEYS: Any = {
    "deck": True,
    "header": True,
    "encoding": True,
    "participants": True,
    "completion": True,
    "delayed_test": {"completion"},
}
#: Scenario keys that a study decides itself.
_NOT_FOR_SET = ("card_names", "start_date", "start_time")


class StudyDesign:
    """All that a study's file describes, read and checked. Its paths start from its own folder.

    Args:
        path: the study's TOML file.
        allow_code: whether its arms may name Python files, which are then run.
    """

    def __init__(self, path: Path, allow_code: bool = False) -> None:
        self.settings = read_settings(path)
        #: Each arm's teacher.
        self.teachers: dict[str, Teacher] = {}
        #: A digest of the files behind each arm's teacher, for the arms that have such files.
        self._teacher_digests: dict[str, str] = {}
        #: Each type's row of `card_types`: two weights, and perhaps a share.
        self._type_rows = {type_key(name): row for name, row in self.settings.card_types.items()}
        try:
            self.deck = self._read_deck(path.parent)
            self._check_model()
            #: How many cards of each type a participant gets.
            self.counts = self._count_types()
            #: A draw of cards on which to try the teachers.
            self.sample = draw(self.deck.cards, self.counts, np.random.default_rng(0))
            with chdir(path.parent):
                for arm, spec in self.settings.arms.items():
                    self._add_arm(arm, spec, allow_code)
        except InputError as error:
            error.args = (f"{path}: {_flags_as_keys(str(error))}",)
            raise

    @property
    def real_pace(self) -> float:
        """The days that a showing takes, if its answer takes half the time allowed."""
        return (self.settings.answer_seconds / 2 + self.settings.feedback_seconds) / SECONDS_IN_DAY

    @property
    def record(self) -> dict[str, Any]:
        """All that may not change once someone has begun, as it comes back from JSON."""
        record = self.settings.model_dump(exclude=_FREE_KEYS)
        record["deck"] = [card.as_record() for card in sorted(self.deck.cards)]
        record["teacher_files"] = self._teacher_digests
        return dict(json.loads(json.dumps(record, default=str)))

    def scenario(self, cards: Sequence[WebCard], teacher: Teacher | None = None) -> Scenario:
        """Return the teachers' model of a participant who has these cards."""
        model = self.settings.set
        if teacher and isinstance(teacher.belief, Scenario):  # A fit counts real time.
            model = {"days_per_step": self.real_pace} | model
        if self._uses_types:
            rows = np.array([self._type_rows.get(card.type, CARD_TYPES[0])[:2] for card in cards])
            weights = dict(zip(TYPED_PARAMETERS, rows.T, strict=True))
            model = weights | {"known": TYPED_PARAMETERS} | model
        names = [card.name for card in cards]
        return Scenario(cards=len(cards), steps=self.settings.showings, card_names=names, **model)

    @property
    def _uses_types(self) -> bool:
        """Whether the teachers' model is the one whose weights `card_types` gives."""
        return str(self.settings.set.get("student", "hlr")).strip().lower() == "hlr"

    def _read_deck(self, folder: Path) -> CardPool:
        file = folder / Path(self.settings.deck).expanduser()
        deck = read_pool(file, self.settings.header, self.settings.encoding)
        return deck._replace(remarks=[_flags_as_keys(remark) for remark in deck.remarks])

    def _check_model(self) -> None:
        """Refuse a `[set]` or `card_types` that clashes with the study, the deck or the other."""
        model = self.settings.set
        for key in _NOT_FOR_SET:
            if key in model:
                raise InputError(f"A study decides {key} itself. Remove it from [set].")
        if not self._type_rows:
            return
        if model.keys() & TYPED_PARAMETERS or not self._uses_types:
            raise InputError("[set] replaces the model of card_types. Give only one of them.")

        deck_types = sorted({card.type for card in self.deck.cards})
        if deck_types == [""]:
            raise InputError("card_types needs a deck with a header row and a column named type.")
        for name in sorted(self._type_rows):
            if name not in deck_types:
                raise unknown("card type", name, deck_types)
        for name in deck_types:
            if name not in self._type_rows:
                raise InputError(f"card_types lacks the deck's type {name!r}. Add its [a, b].")

    def _count_types(self) -> dict[str, int]:
        """Return how many cards of each type make its share, as nearly as whole cards allow."""
        in_deck = Counter(sorted(card.type for card in self.deck.cards))
        wanted = self.settings.cards
        shares = self._shares(in_deck)
        # Rounding the running totals, and not each count, keeps their sum right.
        totals = np.floor(wanted * shares.cumsum() / shares.sum() + 0.5).astype(int)
        counts = dict(zip(in_deck, np.diff(totals, prepend=0).tolist(), strict=True))
        for card_type, count in counts.items():
            held = in_deck[card_type]
            if count > held:
                short = f"{held} of type {card_type!r}, not {count}" if card_type else held
                raise InputError(f"cards is {wanted}, and the deck has only {short}. Lower it.")
        return counts

    def _shares(self, in_deck: Counter[str]) -> Floats:
        """Return each type's weight in a draw: as `card_types` gives it, or else as in the deck."""
        given = {name: row[2] for name, row in self._type_rows.items() if len(row) == 3}
        if not given:
            return np.array(list(in_deck.values()), float)
        if len(given) < len(in_deck) or min(given.values()) < 0 or not sum(given.values()):
            raise InputError("In card_types, give every type a share of 0 or more, or none.")
        return np.array([given[card_type] for card_type in in_deck])

    def _add_arm(self, arm: str, spec_text: str, allow_code: bool) -> None:
        """Build an arm's teacher, and note what it was built from."""
        if names_code(spec_text) and not allow_code:
            raise InputError(f"It names the code {spec_text!r}. If you trust it, add --allow-code.")
        scenario = self.scenario(self.sample)
        spec = read_spec(spec_text)
        teacher = spec.build(spec.settings, scenario)[0]
        self.teachers[arm] = teacher

        files = [spec.code, *getattr(teacher, "source_files", ())]
        source = b"".join(file.read_bytes() for file in files if file)
        if isinstance(teacher.belief, Scenario):
            self._require_every_card(teacher.belief)
            source += json.dumps(teacher.belief.defining_settings, default=str).encode()
        if source:
            self._teacher_digests[arm] = hashlib.sha256(source).hexdigest()

    def _require_every_card(self, fitted: Scenario) -> None:
        """Raise an error unless a teacher's fitted model can be applied to the whole deck."""
        names = [card.name for card in self.deck.cards]
        Scenario(cards=len(names), card_names=names).population_of(fitted)


def _flags_as_keys(text: str) -> str:
    """Reword a message of the deck's reader, which names the flags of `teachenv study`."""
    return text.replace("--header", "header = true").replace("--encoding", "the key encoding")
