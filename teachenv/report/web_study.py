"""A web study as a section of a report, and as the researcher's page."""

import json
import math
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from teachenv.report.charts import Chart
from teachenv.report.page import Section, report_files
from teachenv.report.study_gains import gain_parts
from teachenv.report.tables import Code, Table
from teachenv.support.terminal import counted
from teachenv.web import analysis
from teachenv.web.analysis import DROPPED_OUT, FINISHED, UNDER_WAY
from teachenv.web.exports import export_files
from teachenv.web.phases import DELAYED_TEST, IDLE_MINUTES, SECOND_QUIZ
from teachenv.web.records import Records, read_records

_STATUS_NOTE = (
    "To finish is to complete the second quiz. Anyone else who has been idle for "
    f"{IDLE_MINUTES} minutes has dropped out, unless they return."
)
_RESTART_NOTE = (
    "A restart is a countdown that stood still or began again, as when a phone was locked."
)
_UNFAIR_NOTE = (
    "An answer is unfair if the participant had no fair chance, and trials.csv says why. A gain "
    "leaves out a card that was unfair in either of its quizzes."
)


def study_sections(folder: Path, name: str) -> list[Section]:
    """Return the one section of a report on the study in a folder, as it stands now."""
    records = read_records(folder)
    now = time.time()
    people = analysis.participants(records, now)
    parts: list[Table | Chart] = [_attendance(records, people)]
    parts += gain_parts(records, SECOND_QUIZ)
    parts += gain_parts(records, DELAYED_TEST)
    if len(people):
        parts.append(_participants(people))

    design = records.design
    summary = (
        f"{design['title']}: {design['cards']} cards from a deck of {len(design['deck']):,}, and "
        f"{design['showings']} showings. It began under teachenv {records.teachenv}."
    )
    settings = {key: value for key, value in design.items() if key != "deck"}
    section = Section(
        title=f"Web study: {name}" if name else "Web study",
        prefix=name,
        parts=parts,
        notes=[summary],
        details={"The design": json.dumps(settings, indent=2, ensure_ascii=False)},
        warnings=_warnings(people),
        data=export_files(records, now),
    )
    return [section]


def researcher_files(folder: Path, messages: Sequence[str]) -> dict[str, bytes]:
    """Return the researcher's page, headed by the messages, and the files that it links to."""
    sections = study_sections(folder, "")
    return report_files("The researcher's page", sections, "researcher.html", messages=messages)


def _warnings(people: pd.DataFrame) -> list[str]:
    dropped_out = _count(people, DROPPED_OUT)
    if not dropped_out:
        return []
    return [
        f"Of {len(people):,} who began, {dropped_out:,} dropped out. Gains count only those who "
        "finished, so an arm that loses its weakest participants looks better than it is."
    ]


def _attendance(records: Records, people: pd.DataFrame) -> Table:
    """Return a table of how far each arm's people have come. It has only columns that apply."""
    ever_assigned = records.participants
    has_unfair = people["unfair"].any()
    rows = []
    for arm, spec in records.design["arms"].items():
        own = people[people["arm"] == arm]
        row: dict[str, Any] = {"arm": Code(arm), "started": len(own)}
        for status in (FINISHED, DROPPED_OUT, UNDER_WAY):
            row[status] = _count(own, status)
        if "delayed_gain" in own:
            row["took the delayed test"] = int(own["delayed_gain"].count())
        if has_unfair:
            row["unfair answers"] = int(own["unfair"].sum())
        if len(ever_assigned) > len(people):
            row["deleted"] = int((ever_assigned["arm"] == arm).sum()) - len(own)
        if spec != arm:
            row["spec"] = Code(spec)
        rows.append(row)
    notes = [_STATUS_NOTE, _UNFAIR_NOTE] if has_unfair else [_STATUS_NOTE]
    progress = _progress(records.places, people)
    return Table("attendance", "Attendance", rows, notes=notes, findings=[progress])


def _progress(places: int | None, people: pd.DataFrame) -> str:
    """Say how far the study has come towards its number of participants."""
    finished = _count(people, FINISHED)
    under_way = _count(people, UNDER_WAY)
    if places is None:
        return f"{counted(finished, 'participant')} finished, and {under_way:,} under way."
    free = max(0, places - finished - under_way)
    return (
        f"{finished:,} of {counted(places, 'participant')} finished ({finished / places:.0%}), "
        f"{under_way:,} under way, and {counted(free, 'place')} free."
    )


def _participants(people: pd.DataFrame) -> Table:
    rows = [
        {
            "number": number,
            "id": person["id"],
            "arm": Code(person["arm"]),
            "status": person["status"],
            "last seen (UTC)": _to_the_minute(person["last_seen"]),
            "answers": person["answers"],
            "timed out": person["timed_out"],
            "restarts": person["restarts"],
            "unfair": person["unfair"],
            "gain": "" if math.isnan(person["gain"]) else f"{person['gain']:.3f}",
        }
        for number, person in people.to_dict("index").items()
    ]
    notes = [_RESTART_NOTE, _UNFAIR_NOTE]
    return Table("participants", "Participants", rows, text_columns=5, notes=notes)


def _count(people: pd.DataFrame, status: str) -> int:
    return int((people["status"] == status).sum())


def _to_the_minute(iso_time: str) -> str:
    date, clock = iso_time.split("T")
    return f"{date} {clock[:5]}"
