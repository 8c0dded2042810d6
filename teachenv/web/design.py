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
from teachenv.support.errors import InputError, unknown
from teachenv.support.units import SECONDS_IN_DAY
from teachenv.teachers.protocol import Teacher
from teachenv.teachers.specs import names_code, read_spec
from teachenv.web.deck import WebCard, draw, read_deck, type_key
from teachenv.web.definition import read_definition

#: How the deck was found and how many may take part change nothing for a participant.
_FREE_KEYS: Any = {
    **dict.fromkeys(("deck", "header", "encoding", "participants", "completion"), True),
    "delayed_test": {"completion"},
}
_NOT_FOR_SET = ("card_names", "start_date", "start_time")


class StudyDesign:
    """Paths in the file at `path` are taken from its folder."""

    def __init__(self, path: Path, allow_code: bool = False) -> None:
        self.settings = settings = read_definition(path)
        try:
            file = path.parent / Path(settings.deck).expanduser()
            self.deck = read_deck(file, settings.header, settings.encoding)
            self.deck.remarks[:] = map(_with_keys, self.deck.remarks)
            self._weights = {type_key(name): row for name, row in settings.card_types.items()}
            self._check_model()
            #: How many cards of each type a participant gets.
            self.counts = self._counts()
            #: A draw of cards on which to try the teachers.
            self.sample = draw(self.deck.cards, self.counts, np.random.default_rng(0))
            self.teachers: dict[str, Teacher] = {}
            self._sources: dict[str, str] = {}
            with chdir(path.parent):
                for arm, spec in settings.arms.items():
                    self._add_arm(arm, spec, allow_code)
        except InputError as error:
            error.args = (f"{path}: {_with_keys(str(error))}",)
            raise

    @property
    def real_pace(self) -> float:
        """The days that a showing takes, if its answer takes half the time allowed."""
        return (self.settings.answer_seconds / 2 + self.settings.feedback_seconds) / SECONDS_IN_DAY

    def scenario(self, cards: Sequence[WebCard], teacher: Teacher | None = None) -> Scenario:
        """The teachers' model of someone who has these cards."""
        model = self.settings.set
        if teacher and isinstance(teacher.belief, Scenario):  # A fit counts real time.
            model = {"days_per_step": self.real_pace} | model
        if self._uses_types:
            rows = np.array([self._weights.get(card.type, CARD_TYPES[0])[:2] for card in cards])
            weights = dict(zip(TYPED_PARAMETERS, rows.T, strict=True))
            model = weights | {"known": TYPED_PARAMETERS} | model
        names = [card.name for card in cards]
        return Scenario(cards=len(cards), steps=self.settings.showings, card_names=names, **model)

    @property
    def record(self) -> dict[str, Any]:
        """All that may not change once someone has begun, as JSON gives it back."""
        record = self.settings.model_dump(exclude=_FREE_KEYS)
        record["deck"] = [card.as_record() for card in sorted(self.deck.cards)]
        record["teacher_files"] = self._sources
        return dict(json.loads(json.dumps(record, default=str)))

    @property
    def _uses_types(self) -> bool:
        return str(self.settings.set.get("student", "hlr")).strip().lower() == "hlr"

    def _check_model(self) -> None:
        model = self.settings.set
        types = sorted({card.type for card in self.deck.cards})
        for key in model.keys() & _NOT_FOR_SET:
            raise InputError(f"A study decides {key} itself. Remove it from [set].")
        if not self._weights:
            return
        if model.keys() & TYPED_PARAMETERS or not self._uses_types:
            raise InputError("[set] replaces the model of card_types. Give only one of them.")
        if types == [""]:
            raise InputError("card_types needs a deck with a header row and a column named type.")
        for name in sorted(self._weights.keys() - types):
            raise unknown("card type", name, types)
        for name in sorted(types - self._weights.keys()):
            raise InputError(f"card_types lacks the deck's type {name!r}. Add its [a, b].")

    def _counts(self) -> dict[str, int]:
        """Each type gets its share, as nearly as whole cards allow."""
        held = Counter(sorted(card.type for card in self.deck.cards))
        wanted = self.settings.cards
        shares = np.array(list(held.values()), float)
        if any(len(row) == 3 for row in self._weights.values()):
            shares = np.array([(*self._weights[kind], -1)[2] for kind in held])
            if shares.min() < 0 or not shares.sum():
                raise InputError("In card_types, give every type a share of 0 or more, or none.")
        ends = np.floor(wanted * shares.cumsum() / shares.sum() + 0.5).astype(int)
        counts = dict(zip(held, np.diff(ends, prepend=0).tolist(), strict=True))
        for kind, count in counts.items():
            if count > held[kind]:
                short = f"{held[kind]} of type {kind!r}, not {count}" if kind else held[kind]
                raise InputError(f"cards is {wanted}, and the deck has only {short}. Lower it.")
        return counts

    def _add_arm(self, arm: str, text: str, allow_code: bool) -> None:
        if names_code(text) and not allow_code:
            raise InputError(f"It names the code {text!r}. If you trust it, add --allow-code.")
        scenario = self.scenario(self.sample)
        spec = read_spec(text)
        self.teachers[arm] = teacher = spec.build(spec.settings, scenario)[0]
        files = filter(None, [spec.code, *getattr(teacher, "source_files", ())])
        source = b"".join(file.read_bytes() for file in files)
        if isinstance(teacher.belief, Scenario):
            names = [card.name for card in self.deck.cards]
            Scenario(cards=len(names), card_names=names).population_of(teacher.belief)
            source += json.dumps(teacher.belief.defining_settings, default=str).encode()
        if source:
            self._sources[arm] = hashlib.sha256(source).hexdigest()


def _with_keys(text: str) -> str:
    """The deck's reader speaks of the flags of `teachenv study`."""
    return text.replace("--header", "header = true").replace("--encoding", "the key encoding")
