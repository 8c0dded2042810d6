"""Which column of a table plays which part."""

from collections.abc import Iterable

import pandas as pd

from teachenv.logs.headers import key
from teachenv.support.errors import InputError

# In order of preference, as `key` writes them.
_NAMES = {
    "learner": "learner learnerid userid studentid anonstudentid user student username uid "
    "studentname learnername itestid pupil pupilid participant participantid",
    "item": "item itemid problemid questionid cardid exerciseid taskid contentid qid cid problem "
    "question card exercise task itemname problemname front word",
    "time": "timestamp datetime answeredat reviewtime reviewedat submittedat dateanswered "
    "starttime time date createdat answertime reviewdate endtime timestampms timems times timesec "
    "timeseconds timeminutes timehours timedays timeutc timestamputc unixtime ts seconds minutes "
    "hours day days week orderid problemlogid",
    "correct": "correct iscorrect answeredcorrectly correctness outcome success score result "
    "recalled",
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
#: The columns that hold what an item says, where the item itself is only a number.
TEXT_NAMES = ("text", "itemtext", "cardtext", "questiontext", "front", "lexemestring")
ROLES = (*COMMON_NAMES, *OPTIONAL_NAMES)


def find(table: pd.DataFrame, keys: Iterable[str]) -> pd.Series | None:
    """The column with the first of these names that the table has."""
    present = [key(name) for name in table.columns]
    for wanted in keys:
        if wanted in present:
            return _only(table.loc[:, [name == wanted for name in present]])
    return None


def named(table: pd.DataFrame, name: str, role: str) -> pd.Series:
    column = _only(table[[name]]) if name in table.columns else find(table, [key(name)])
    if column is None:
        raise InputError(
            f"There is no column {name!r} (--{role}-column). Choose from: {listing(table)}."
        )
    return column


def listing(table: pd.DataFrame) -> str:
    names = [name[:40] for name in table.columns]
    return ", ".join(names[:30]) + (", ..." if len(names) > 30 else "")


def joined(columns: list[pd.Series], separator: str) -> pd.Series:
    text = columns[0]
    for column in columns[1:]:
        text = text + separator + column
    return text.rename(str(columns[0].name))


def _only(matches: pd.DataFrame) -> pd.Series:
    first, *others = (column for _, column in matches.items())
    if not all(map(first.equals, others)):
        raise InputError(f"Several columns are called {first.name!r}. Rename all but one.")
    return first
