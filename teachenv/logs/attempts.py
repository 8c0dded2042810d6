"""Who made each attempt at a quiz, and when. An attempt is one row of a quiz export."""

import re

import pandas as pd

from teachenv.logs import columns, dates
from teachenv.logs.cells import has_no_value
from teachenv.logs.headers import key

# All names are as `key` writes them, in order of preference. Ids come first, as names may repeat.
_IDS = [
    *("learnerid", "userid", "studentid", "pupilid", "participantid", "studentnumber", "email"),
    *("emailaddress", "username", "idnumber", "id", "sisid", "sisuserid", "sisloginid"),
]
_NAMES = [*columns.COMMON_NAMES["learner"], "name", "fullname", "names", "students", "pupilname"]
_FIRST_NAMES = ["firstname", "givenname", "forename"]
_LAST_NAMES = ["lastname", "surname", "familyname"]
_ENDS = ["completed", "completiontime", "submitted", "finished", "datecompleted", "datesubmitted"]
_STARTS = ["startedon", "started", "starttime"]
QUIZ_NAMES = ["quiz", "quizname", "quiztitle", "quizid", "test", "assessment", "assignment"]
LEARNER_NAMES = {*_IDS, *_NAMES, *_FIRST_NAMES, *_LAST_NAMES}
TIME_NAMES = [*_ENDS, *columns.COMMON_NAMES["time"], *_STARTS]


def learners(table: pd.DataFrame, has_response_ids: bool) -> pd.Series | None:
    """Return each attempt's learner, by an id or else by a name. None if no column has either.

    Args:
        table: the attempts, without their marks.
        has_response_ids: whether a column `ID` numbers the attempts, and not the learners.
    """
    names = [name for name in _IDS + _NAMES if not (name == "id" and has_response_ids)]
    candidates = [columns.find(table, [name]) for name in names]
    first = columns.find(table, _FIRST_NAMES)
    last = columns.find(table, _LAST_NAMES)
    if first is not None and last is not None:
        candidates.append(columns.joined([first, last], " ").str.strip())
    for name, column in table.items():
        is_asked = re.search(
            r"(?i)^(?:what is )?(?:your|full|student'?s?) (?:full )?name", str(name)
        )
        if is_asked or column.str.fullmatch(r"\S+@\S+").any():
            candidates.append(column)
    candidates += [first, last]
    named = [each.mask(each == "anonymous", "") for each in candidates if each is not None]
    filled = [column for column in named if (column != "").any()]
    if not filled:
        return None
    learner = filled[0]
    for column in filled[1:]:
        learner = learner.mask(learner == "", column)
    return learner


def times(table: pd.DataFrame) -> pd.Series | None:
    """Return the time of each attempt, or None if the table does not say."""
    time = named_times(table)
    if time is not None:
        return columns.with_time_of_day(table, time, is_chosen=False)
    # In another language, the end is the last column of dates.
    dated = [column for _, column in table.items() if _holds_dates(column)]
    return dated[-1] if dated else None


def named_times(table: pd.DataFrame) -> pd.Series | None:
    """Return when each attempt ended, or else when it began, from columns with known names."""
    time = columns.find(table, TIME_NAMES)
    start = columns.find(table, _STARTS)
    if time is None or start is None or key(time.name) not in _ENDS:
        return time
    return time.mask(has_no_value(time), start)


def _holds_dates(column: pd.Series) -> bool:
    cells = column[~has_no_value(column)].head(20)
    return len(cells) > 0 and all(
        re.search(r"\d{4}.* \d\d?:\d\d", cell) or dates.starts_with_date(cell) for cell in cells
    )
