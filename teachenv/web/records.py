"""Reading all that a study's store holds, for its analysis."""

import json
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from teachenv.web.schema import STORE_FILE, connect, explaining_errors, stored_version

_PARTICIPANTS = "select number as participant, arm, id, began from participants order by number"
_TRIALS = {
    1: "select *, answered - clock_started as response_seconds, null as unfair from trials",
    2: "select * from trials",
}
#: These are empty while a trial is open, so they are read as numbers that can be NaN.
_ANSWER_COLUMNS = ("answered", "correct", "timed_out", "response_seconds")


class Records(NamedTuple):
    """A study as it stood at one moment."""

    #: The settings and cards, as `StudyDesign.record` gives them.
    design: dict[str, Any]
    #: The version of teachenv under which the study began.
    teachenv: str
    #: How many participants the study is to have, if its file says so.
    places: int | None
    participants: pd.DataFrame
    trials: pd.DataFrame


def read_records(folder: Path) -> Records:
    """Read a store of any version without changing it, even while its study is being served."""
    file = folder / STORE_FILE
    trial_types = dict.fromkeys(("shown", "clock_started", *_ANSWER_COLUMNS), float)
    with explaining_errors(file), closing(connect(file, "ro")) as database:
        database.execute("begin")
        version = stored_version(database, file)
        design = dict(database.execute("select * from design").fetchone())
        database.row_factory = None
        participants = pd.read_sql(
            _PARTICIPANTS, database, dtype={"participant": int, "began": float}
        )
        trials = pd.read_sql(
            f"{_TRIALS[version]} order by participant, trial",
            database,
            dtype={"participant": int, "restarts": int, **trial_types},
        )
    return Records(
        design=json.loads(design["record"]),
        teachenv=design["teachenv"],
        places=design.get("places"),
        participants=participants,
        trials=trials.assign(unfair=trials["unfair"].fillna("").astype("str")),
    )
