"""The roles that a log's columns play, their usual names, and finding a column by its name."""

from collections.abc import Iterable

import pandas as pd

from teachenv.logs.cells import has_no_value
from teachenv.logs.headers import key
from teachenv.support.errors import InputError

# All names are as `key` writes them, in order of preference.
RIGHT_OR_WRONG_NAMES = (
    *("correct", "iscorrect", "answeredcorrectly", "correctness", "outcome", "success"),
)
_NAMES = {
    "learner": "learner learnerid userid studentid anonstudentid user student username uid "
    "studentname learnername itestid pupil pupilid participant participantid subjectid",
    "item": "item itemid problemid questionid cardid exerciseid taskid contentid qid cid problem "
    "question card exercise task itemname problemname front word",
    "time": "timestamp datetime answeredat reviewtime reviewedat submittedat dateanswered "
    "starttime time date createdat answertime reviewdate endtime timestampms timems times timesec "
    "timeseconds timeminutes timehours timedays timeutc timestamputc unixtime ts seconds minutes "
    "hours day days week orderid problemlogid",
    "correct": " ".join(RIGHT_OR_WRONG_NAMES) + " score result recalled",
    "skills": "skills skill skillids skillid skillnames skillname listskillids kc kcs kcid "
    "knowledgecomponent knowledgecomponents concepts concept conceptid topics topic tags",
}
COMMON_NAMES = {role: names.split() for role, names in _NAMES.items()}

_DURATIONS = "responsetime rt reactiontime latency duration resultduration timetaken timespent"
#: Many logs lack these columns, and none is refused for what they hold unless it names them.
OPTIONAL_NAMES = {
    "grade": ["reviewrating", "rating", "ease", "grade"],
    "seconds": [
        *("seconds", "responseseconds", "responsems", "reviewduration", "msfirstresponse"),
        *(name + unit for name in _DURATIONS.split() for unit in ("seconds", "sec", "s", "ms", "")),
    ],
}
ROLES = (*COMMON_NAMES, *OPTIONAL_NAMES)
#: The columns that hold what an item says, where the item itself is only a number.
TEXT_NAMES = ("text", "itemtext", "cardtext", "questiontext", "front", "lexemestring")


def find(table: pd.DataFrame, keys: Iterable[str]) -> pd.Series | None:
    """Return the column with the first of these names that the table has."""
    present = [key(name) for name in table.columns]
    for wanted in keys:
        if wanted in present:
            return _only(table.loc[:, [name == wanted for name in present]])
    return None


def named(table: pd.DataFrame, name: str, role: str) -> pd.Series:
    """Return the column that a user gave for a role, however they spelled it."""
    column = _only(table[[name]]) if name in table.columns else find(table, [key(name)])
    if column is None:
        raise InputError(
            f"There is no column {name!r} (--{role}-column). Choose from: {listing(table.columns)}."
        )
    return column


def listing(names: Iterable[str]) -> str:
    """Return columns' names, short enough for a message."""
    short = [name[:40] for name in names]
    return ", ".join(short[:30]) + (", ..." if len(short) > 30 else "")


def joined(columns: list[pd.Series], separator: str) -> pd.Series:
    """Return several columns as one, under the name of the first."""
    text = columns[0]
    for column in columns[1:]:
        text = text + separator + column
    return text.rename(str(columns[0].name))


def with_time_of_day(table: pd.DataFrame, time: pd.Series, is_chosen: bool) -> pd.Series:
    """Return the column of times, joining a `date` and a `time` of day where there are both.

    Args:
        is_chosen: whether the user named this column, which settles any doubt.
    """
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


def _only(matches: pd.DataFrame) -> pd.Series:
    """Return the first of several columns with one name, provided that they are all equal."""
    first, *others = (column for _, column in matches.items())
    if not all(map(first.equals, others)):
        raise InputError(f"Several columns are called {first.name!r}. Rename all but one.")
    return first
