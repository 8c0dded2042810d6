"""What each format keeps where."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import pandas as pd

from teachenv.logs import anki, assistments, datashop, duolingo, ednet, outcomes
from teachenv.logs.cells import has_no_value
from teachenv.logs.columns import COMMON_NAMES, OPTIONAL_NAMES, find, joined, listing, named
from teachenv.logs.headers import key
from teachenv.logs.rows import Rows
from teachenv.support.errors import InputError


@dataclass(frozen=True)
class Format:
    """Column names are written as `key` writes them. `own_names` come before the common ones."""

    name: str
    telltales: set[str]
    own_names: Mapping[str, str] = field(default_factory=dict)
    grade: Callable[[pd.Series], pd.Series] = outcomes.from_scores
    ungraded: str = "not graded"
    is_tutor: bool = False
    has_skills: bool = True
    #: The platform's own rules for what counts as an answer.
    rules: Callable[[Rows], None] = lambda rows: None
    #: What the format's own column of response times counts, if its name does not say.
    response_unit: str | None = None


#: The column in which EdNet logs the option that was chosen.
CHOICE = "useranswer"
_ACTION_COLUMNS = ("problemid", "correct", "hint", "attemptcount")
_MANUAL = "manual reschedule"
_FORMATS = (
    Format(
        "kdd",
        {"stepname", "correctfirstattempt"},
        {"correct": "correctfirstattempt", "seconds": "stepdurationsec"},
        is_tutor=True,
    ),
    Format(
        "datashop-step",
        {"stepname", "firstattempt"},
        {"correct": "firstattempt", "seconds": "stepdurationsec"},
        outcomes.from_tutor,
        is_tutor=True,
        rules=datashop.steps,
    ),
    Format(
        "datashop-transactions",
        {"anonstudentid", "stepname", "outcome"},
        {"correct": "outcome", "time": "time"},
        outcomes.from_tutor,
        is_tutor=True,
        rules=datashop.transactions,
    ),
    Format(
        "fsrs",
        {"reviewrating"},
        {"correct": "reviewrating", "seconds": "reviewduration"},
        outcomes.from_ratings,
        _MANUAL,
        response_unit="milliseconds",
    ),
    Format(
        "fsrs",
        {"cardid", "rating", "reviewdatetime"},
        {"correct": "rating", "time": "reviewdatetime", "seconds": "reviewduration"},
        outcomes.from_ratings,
        _MANUAL,
        response_unit="milliseconds",
    ),
    Format(
        "anki",
        {"id", "cid", "ease"},
        {"item": "cid", "time": "id", "correct": "ease", "seconds": "time"},
        outcomes.from_ratings,
        _MANUAL,
        has_skills=False,
        rules=anki.reviews,
        response_unit="milliseconds",
    ),
    Format(
        "duolingo",
        {"precall", "lexemeid"},
        {"item": "lexemeid", "correct": "precall"},
        rules=duolingo.traces,
    ),
    *(
        Format(
            "assistments-2017",
            {*_ACTION_COLUMNS, own},
            {"seconds": "timetaken"},
            rules=assistments.actions,
            response_unit="seconds",
        )
        for own in ("actionnum", "actionid", "hintcount", "scaffold")
    ),
    *(
        Format(
            name,
            {"problemid", "correct", *own},
            {"correct": "correct"},
            outcomes.from_partial_credit,
            rules=assistments.problems,
        )
        for name, own in (
            ("assistments-2009", ["orderid"]),
            ("assistments-2012", ["problemlogid"]),
            ("assistments-2012", ["assistmentid"]),
        )
    ),
    Format("ednet", {"timestamp", "actiontype", "itemid", CHOICE}, rules=ednet.actions),
    Format(
        "ednet",
        {"timestamp", "questionid", CHOICE, "elapsedtime"},
        {"seconds": "elapsedtime"},
        response_unit="milliseconds",
    ),
    Format("ednet", {"timestamp", "questionid", CHOICE, "solvingid"}),
)
_TABLE = Format("table", set())


def format_of(names: list[str]) -> Format:
    keys = set(map(key, names))
    return next((form for form in _FORMATS if form.telltales <= keys), _TABLE)


def is_log_header(names: list[str], columns: Mapping[str, str]) -> bool:
    """Three parts are asked for, since a title row may well hold `Student` or `Date`."""
    keys = set(map(key, names))
    parts = [{key(columns[r])} if r in columns else set(COMMON_NAMES[r]) for r in COMMON_NAMES]
    if "grade" in columns:
        parts.append({key(columns["grade"])})
    return format_of(names) is not _TABLE or sum(bool(keys & part) for part in parts) >= 3


def pick_columns(
    table: pd.DataFrame, form: Format, columns: Mapping[str, str], kc_model: str | None
) -> dict[str, pd.Series]:
    """By role. There may be no learner and no skills."""
    picked = {role: named(table, name, role) for role, name in columns.items()}
    free = table.drop(columns=[column.name for column in picked.values()])
    if "skills" not in picked and (skills := datashop.kc_column(table, kc_model)) is not None:
        picked["skills"] = skills
    if form.is_tutor:
        picked = datashop.step_columns(table) | picked
        if "item" in columns:
            picked.pop("short_item", None)
    for role, names in COMMON_NAMES.items():
        if role in picked or (role == "skills" and not form.has_skills):
            continue
        own = [form.own_names[role]] if role in form.own_names else []
        last = [CHOICE] if (form.name, role) == ("ednet", "correct") else []
        if (column := find(free, own + names + last)) is not None:
            picked[role] = column
    if "time" in picked and not form.own_names.get("time"):
        picked["time"] = _with_time_of_day(table, picked["time"], "time" in columns)
    if "grade" in columns:
        picked.setdefault("correct", picked["grade"])
    picked = _optional_columns(free, form, picked) | picked
    if missing := [role for role in ("item", "time", "correct") if role not in picked]:
        flags = " and ".join(f"--{role}-column" for role in missing)
        raise InputError(
            f"The log has no column for {' or '.join(map(repr, missing))}. "
            f"Choose with {flags} from: {listing(table)}."
        )
    return picked


def _optional_columns(
    table: pd.DataFrame, form: Format, picked: Mapping[str, pd.Series]
) -> dict[str, pd.Series]:
    """Find the grades and the response times, among the columns that have no other role."""
    taken = [column.name for column in picked.values()]
    free = table.loc[:, ~table.columns.isin(taken) & ~table.columns.map(key).duplicated(keep=False)]
    found = {}
    for role, names in OPTIONAL_NAMES.items():
        own = [form.own_names[role]] if role in form.own_names else []
        column = find(free, own + names)
        if column is not None:
            found[role] = column
    outcome = picked.get("correct")
    is_rated = form.grade is outcomes.from_ratings
    if is_rated and outcome is not None and key(outcome.name) == form.own_names["correct"]:
        found["grade"] = outcome
    return found


def _with_time_of_day(table: pd.DataFrame, time: pd.Series, is_chosen: bool) -> pd.Series:
    """Spreadsheets often keep the date in one column and the time of day in another."""
    if key(time.name) not in ("date", "time"):
        return time
    day = find(table, ["date"])
    clock = find(table, ["time"])
    if day is None or clock is None:
        return time
    if clock.str.match(r"\d\d?:\d\d|$").all():
        day = day.str.replace(r"[ T]00:00:00$", "", regex=True)
        return joined([day, clock], " ").str.strip().mask(has_no_value(day), "")
    if is_chosen:
        return time
    raise InputError(
        f"Both {day.name!r} and {clock.name!r} may say when an answer was given. "
        "Choose one with --time-column."
    )
