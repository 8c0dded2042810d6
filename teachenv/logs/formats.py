"""What each platform's log keeps where."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from teachenv.logs import anki, assistments, datashop, duolingo, ednet, events, jspsych, outcomes
from teachenv.logs.headers import key
from teachenv.logs.rows import Rows


@dataclass(frozen=True)
class Format:
    """One layout of a log. All column names are as `key` writes them."""

    name: str
    #: The columns by which a header is known to be of this format.
    telltales: set[str]
    #: For some roles, the column that is preferred to those with common names.
    own_names: Mapping[str, str] = field(default_factory=dict)
    #: For some roles, the columns that are used if none has a common name.
    fallback_names: Mapping[str, Sequence[str]] = field(default_factory=dict)
    #: What the numbers in some columns count, where their names do not say.
    units: Mapping[str, str] = field(default_factory=dict)
    #: The reader of the format's own column of outcomes.
    read_outcomes: Callable[[pd.Series], pd.Series] = outcomes.from_scores
    #: The reason for dropping a row to which that reader gives no outcome.
    ungraded: str = "not graded"
    #: Whether items are the steps of a tutor's problems, as in DataShop.
    is_tutor: bool = False
    has_skills: bool = True
    #: The platform's own rules for what counts as an answer.
    rules: Callable[[Rows], None] = lambda rows: None

    def names_for(self, role: str, common: Sequence[str]) -> list[str]:
        """Return the names that a role's column may have, in order of preference."""
        own = [self.own_names[role]] if role in self.own_names else []
        return [*own, *common, *self.fallback_names.get(role, ())]

    def is_own(self, role: str, column_name: object) -> bool:
        """Say whether a column is the one that the format has for a role."""
        return key(column_name) == self.own_names.get(role)


_MANUAL = "manual reschedule"
_MILLISECONDS = "milliseconds"

_DATASHOP = [
    Format(
        "kdd",
        telltales={"stepname", "correctfirstattempt"},
        own_names={"correct": "correctfirstattempt", "seconds": "stepdurationsec"},
        is_tutor=True,
    ),
    Format(
        "datashop-step",
        telltales={"stepname", "firstattempt"},
        own_names={"correct": "firstattempt", "seconds": "stepdurationsec"},
        read_outcomes=outcomes.from_tutor,
        is_tutor=True,
        rules=datashop.steps,
    ),
    Format(
        "datashop-transactions",
        telltales={"anonstudentid", "stepname", "outcome"},
        own_names={"correct": "outcome", "time": "time"},
        read_outcomes=outcomes.from_tutor,
        is_tutor=True,
        rules=datashop.transactions,
    ),
]
_FLASHCARDS = [
    Format(
        "fsrs",
        telltales={"reviewrating"},
        own_names={"correct": "reviewrating"},
        units={"reviewduration": _MILLISECONDS},
        read_outcomes=outcomes.from_ratings,
        ungraded=_MANUAL,
    ),
    Format(
        "fsrs",
        telltales={"cardid", "rating", "reviewdatetime"},
        own_names={"correct": "rating", "time": "reviewdatetime"},
        units={"reviewduration": _MILLISECONDS},
        read_outcomes=outcomes.from_ratings,
        ungraded=_MANUAL,
    ),
    Format(
        "anki",
        telltales={"id", "cid", "ease"},
        own_names={"item": "cid", "time": "id", "correct": "ease", "seconds": "time"},
        units={"time": _MILLISECONDS},
        read_outcomes=outcomes.from_ratings,
        ungraded=_MANUAL,
        has_skills=False,
        rules=anki.reviews,
    ),
    Format(
        "duolingo",
        telltales={"precall", "lexemeid"},
        own_names={"item": "lexemeid", "correct": "precall"},
        rules=duolingo.traces,
    ),
]
_ASSISTMENTS_ACTIONS = [
    Format(
        "assistments-2017",
        telltales={"problemid", "correct", "hint", "attemptcount", telltale},
        units={"timetaken": "seconds"},
        rules=assistments.actions,
    )
    for telltale in ("actionnum", "actionid", "hintcount", "scaffold")
]
_ASSISTMENTS_PROBLEMS = [
    Format(
        f"assistments-{year}",
        telltales={"problemid", "correct", telltale},
        own_names={"correct": "correct"},
        read_outcomes=outcomes.from_partial_credit,
        rules=assistments.problems,
    )
    for telltale, year in {"orderid": 2009, "problemlogid": 2012, "assistmentid": 2012}.items()
]
_EDNET = [
    Format(
        "ednet",
        telltales={"timestamp", "actiontype", "itemid", ednet.CHOICE},
        fallback_names={"correct": [ednet.CHOICE]},
        rules=ednet.actions,
    ),
    *(
        Format(
            "ednet",
            telltales={"timestamp", "questionid", ednet.CHOICE, telltale},
            own_names={"seconds": "elapsedtime"},
            fallback_names={"correct": [ednet.CHOICE]},
            units={"elapsedtime": _MILLISECONDS},
        )
        for telltale in ("elapsedtime", "solvingid")
    ),
]
_JSPSYCH = [
    Format(
        "jspsych",
        telltales={"timeelapsed", telltale},
        own_names={"seconds": "rt"},
        fallback_names={
            "learner": ["subject", "prolificpid", "workerid", "runid"],
            "item": ["stimulus"],
            "time": ["timeelapsed"],
        },
        units={"timeelapsed": _MILLISECONDS, "rt": _MILLISECONDS},
        rules=jspsych.trials,
    )
    for telltale in ("trialtype", "trialindex", "rt")
]
_FORMATS = [
    *_DATASHOP,
    *_FLASHCARDS,
    *_ASSISTMENTS_ACTIONS,
    *_ASSISTMENTS_PROBLEMS,
    *_EDNET,
    *_JSPSYCH,
]

#: The format of any other table with a row for each answer. Its fallbacks are xAPI's names.
TABLE = Format(
    "table",
    telltales=set(),
    fallback_names={
        "learner": ["actormbox", "actoraccountname", "actorid", "actorname", "actor"],
        "item": ["objectid", "activityid", "object", "activity"],
        "correct": ["resultsuccess", "resultscorescaled"],
    },
    rules=events.keep_answers,
)


def format_of(names: list[str]) -> Format:
    """Return the format that has such a header."""
    keys = set(map(key, names))
    return next((form for form in _FORMATS if form.telltales <= keys), TABLE)
